#include "model/core/text.h"
#include "model/formats/tvm/timings/timing_forms.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <cmath>
#include <map>

namespace irscope::timings {
namespace {

/// What adding up starts and durations can lose, in microseconds.
constexpr double kTraceRounding = 1e-3;

struct Span {
    QString name;
    QString thread;
    double start = 0;
    double length = NAN; ///< until it has ended
    qsizetype event = 0;
};

bool anyOverlap(const std::vector<Span>& sorted)
{
    std::map<QString, double> endOfThread;
    return std::ranges::any_of(sorted, [&](const Span& span) {
        double& end = endOfThread.try_emplace(span.thread, span.start).first->second;
        return span.start + kTraceRounding < std::exchange(end, std::max(end, span.start + span.length))
               && span.length > 0;
    });
}

} // namespace

TimingTable readTrace(const QJsonDocument& trace, Progress& progress)
{
    const QJsonArray events = trace.isArray() ? trace.array() : trace["traceEvents"_L1].toArray();
    std::vector<Span> spans;
    std::map<QString, std::vector<std::size_t>> openOfThread;
    for (qsizetype index = 0; index < events.size(); ++index) {
        progress.report(index, events.size());
        const QJsonValue event = events[index];
        const QString phase = event["ph"_L1].toString();
        const QString thread = event["pid"_L1].toVariant().toString() + u'/' + event["tid"_L1].toVariant().toString();
        // The unit is always the microsecond: displayTimeUnit only advises a viewer.
        const double time = event["ts"_L1].toDouble(NAN);
        const QString name = event["name"_L1].toString();
        std::vector<std::size_t>& open = openOfThread[thread];
        if (phase == u"E" && !open.empty() && (name.isEmpty() || name == spans[open.back()].name)) {
            Span& span = spans[open.back()];
            span.length = time - span.start;
            open.pop_back();
        } else if (phase == u"B" || phase == u"E" || phase == u"X" || phase.isEmpty()) {
            if (phase == u"B")
                open.push_back(spans.size());
            spans.push_back({name, thread, time, phase == u"X" ? event["dur"_L1].toDouble(NAN) : NAN, index});
        }
    }

    TimingTable table{.isInRunOrder = true};
    const auto isBroken = [](const Span& span) {
        return span.name.isEmpty() || std::isnan(span.start) || !isDuration(span.length);
    };
    if (const auto first = std::ranges::find_if(spans, isBroken); first != spans.end()) {
        const QString place = u"traceEvents[%1]"_s.arg(first->event);
        warnOfUnread(table, place, static_cast<qint64>(std::erase_if(spans, isBroken)), u"event"_s);
    }
    std::ranges::stable_sort(spans, [](const Span& left, const Span& right) { return left.start < right.start; });
    if (anyOverlap(spans))
        table.problems.push_back(
            {Severity::Note, {}, u"events lie inside others, so their sum counts some time twice"_s});
    table.rows.reserve(spans.size());
    for (const Span& span : spans)
        table.rows.push_back({.node = span.name, .microseconds = span.length});
    return table;
}

TimingTable readProfile(const QJsonObject& report, Progress& progress)
{
    const QJsonArray calls = report["calls"_L1].toArray();
    TimingTable table{.isInRunOrder = true, .hasLastShapes = true};
    qsizetype firstUnread = -1;
    for (qsizetype index = 0; index < calls.size(); ++index) {
        progress.report(index, calls.size());
        const QJsonValue call = calls[index];
        const auto textOf = [&](QLatin1StringView metric) { return call[metric]["string"_L1].toString(); };
        TimingRow row = profiledCall(textOf("Name"_L1), textOf("Argument Shapes"_L1));
        row.hash = textOf("Hash"_L1);
        row.device = textOf("Device"_L1);
        row.microseconds = call["Duration (us)"_L1]["microseconds"_L1].toDouble(NAN);
        row.calls = std::max(1, call["Count"_L1]["count"_L1].toInt());
        if (!row.name().isEmpty() && isDuration(row.microseconds))
            table.rows.push_back(std::move(row));
        else if (firstUnread < 0)
            firstUnread = index;
    }
    warnOfUnread(table, u"calls[%1]"_s.arg(firstUnread), calls.size() - std::ssize(table.rows), u"call"_s);
    return table;
}

} // namespace irscope::timings
