#include "model/formats/tvm/timings/timings_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/executor/node_list_document.h"
#include "model/formats/tvm/timings/timing_forms.h"
#include "model/graph/graph_builder.h"

#include <QJsonObject>

#include <algorithm>
#include <array>
#include <cstring>

namespace irscope::timings {
namespace {

/// How far into a file of unknown kind a table is looked for.
constexpr std::size_t kBytesSearched = 16 << 20;

/// By Form: the id and the name.
constexpr std::array<std::pair<const char*, const char*>, 5> kFormNames{
    {{"debug-trace", "Execution trace"},
     {"debug-table", "TVM debug executor table"},
     {"profiler-json", "TVM profiler report (JSON)"},
     {"profiler-csv", "TVM profiler report (CSV)"},
     {"profiler-table", "TVM profiler report (text)"}}};

bool holds(std::string_view text, std::string_view part)
{
    return ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

bool holdsIr(std::string_view text)
{
    static constexpr std::array kSigns{"def @",        "fn (%",        "#[version = ", "IR Dump ",  "func.func ",
                                       "@I.ir_module", "@T.prim_func", "@R.function",  " = primfn("};
    return std::ranges::any_of(kSigns, [text](const char* sign) { return holds(text, sign); });
}

/// The form of a file that is one JSON document. A log can start with a bracket too.
std::optional<Form> jsonFormOf(std::string_view head)
{
    constexpr std::string_view kSpace = " \t\r\n";
    const std::size_t first = head.find_first_not_of(kSpace);
    const std::size_t second = head.find_first_not_of(kSpace, first + 1);
    if (second == std::string_view::npos)
        return {};
    if (head[first] == '[' && head[second] == '{')
        return holds(head, "\"ph\"") && holds(head, "\"ts\"") ? std::optional(Form::DebugTrace) : std::nullopt;
    if (head[first] != '{' || head[second] != '"')
        return {};
    if (holds(head, "\"traceEvents\""))
        return Form::DebugTrace;
    const bool isProfile =
        holds(head, "\"calls\"") && (holds(head, "\"microseconds\"") || holds(head, "\"device_metrics\""));
    return isProfile ? std::optional(Form::ProfilerJson) : std::nullopt;
}

class RowRecords : public Records {
public:
    explicit RowRecords(const std::vector<TimingRow>& rows)
        : m_rows(rows)
    {
    }

    Index count() const override { return static_cast<Index>(m_rows.size()); }
    QString typeName(Index record) const override { return printable(m_rows[record].name()); }
    QString summary(Index record) const override { return durationText(m_rows[record].microseconds); }
    Index entryCount(Index record) const override { return static_cast<Index>(entriesOf(record).size()); }
    RecordEntry entry(Index record, Index position) const override { return entriesOf(record).at(position); }
    void appendTargets(Index /*record*/, std::vector<Index>& /*targets*/) const override {}

private:
    std::vector<RecordEntry> entriesOf(Index record) const
    {
        const TimingRow& row = m_rows[record];
        std::vector<RecordEntry> entries{{u"node"_s, printable(row.node)},
                                         {u"kernel"_s, printable(row.kernel)},
                                         {u"microseconds"_s, numberText(row.microseconds)},
                                         {u"calls"_s, QString::number(row.calls)},
                                         {u"result shape"_s, row.shape ? u"[%1]"_s.arg(*row.shape) : QString()},
                                         {u"device"_s, printable(row.device)},
                                         {u"hash"_s, printable(row.hash)}};
        std::erase_if(entries, [](const RecordEntry& each) { return each.text.isEmpty(); });
        return entries;
    }

    const std::vector<TimingRow>& m_rows;
};

class TvmTimingsDocument : public TimingsDocument {
public:
    TvmTimingsDocument(std::shared_ptr<const Source> source, Tables content)
        : m_source(std::move(source))
        , m_content(std::move(content))
        , m_records(m_content.tables.back().rows)
    {
    }

    QString formatId() const override { return QLatin1StringView(names().first); }
    QString formatName() const override { return QLatin1StringView(names().second); }
    std::optional<QString> version() const override { return {}; }
    const Records& records() const override { return m_records; }
    const std::vector<TimingTable>& tables() const override { return m_content.tables; }

    Graph buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                     Progress& progress) const override
    {
        return GraphBuilder().finish(progress);
    }

    std::vector<Diagnostic> check(const QString& release, Progress& /*progress*/) const override
    {
        refuseRelease(*this, release);
        std::vector<Diagnostic> problems;
        for (const TimingTable& table : tables())
            problems.insert(problems.end(), table.problems.begin(), table.problems.end());
        return problems;
    }

    void write(QIODevice& device, Progress& /*progress*/) const override { writeAll(device, m_source->bytes()); }

private:
    const std::pair<const char*, const char*>& names() const
    {
        return kFormNames.at(static_cast<std::size_t>(m_content.form));
    }

    std::shared_ptr<const Source> m_source;
    Tables m_content;
    RowRecords m_records;
};

bool recognises(const Source& source)
{
    const std::string_view head = source.text().substr(0, kBytesSearched);
    return jsonFormOf(head) || (holdsTableHeader(head) && !holdsIr(source.text()));
}

TimingsPtr read(const std::shared_ptr<const Source>& source, Progress& progress)
{
    progress.beginStage(u"Reading the times"_s);
    const std::optional<Form> json = jsonFormOf(source->text().substr(0, kBytesSearched));
    // Reports that were printed one after another are no single document.
    const bool isPrinted = !json || (json == Form::ProfilerJson && holds(source->text(), "\n{\"calls\":["));
    Tables content = isPrinted ? readPrinted(*source, progress)
                     : json == Form::DebugTrace
                         ? Tables{Form::DebugTrace, {readTrace(source->json(), progress)}}
                         : Tables{Form::ProfilerJson, {readProfile(source->json().object(), progress)}};
    if (content.tables.empty() || content.tables.back().rows.empty())
        throw Failure(isPrinted ? u"it has the header of a table of times, but no row that can be read"_s
                                : u"it is a trace or a profile, but nothing in it has a name and a time"_s);
    return std::make_shared<const TvmTimingsDocument>(source, std::move(content));
}

} // namespace
} // namespace irscope::timings

namespace irscope {

Format tvmTimingsFormat()
{
    return {.id = u"tvm-timings"_s,
            .name = u"TVM timings"_s,
            .filePatterns = {u"*trace*.json"_s, u"*prof*.json"_s, u"*prof*.csv"_s},
            .recognises = timings::recognises,
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return timings::read(source, progress);
            }};
}

TimingsPtr findTvmTimings(const std::shared_ptr<const Source>& source, Progress& progress)
{
    const bool holdsAny = timings::recognises(*source) || timings::holdsTableHeader(source->text());
    return holdsAny ? timings::read(source, progress) : nullptr;
}

} // namespace irscope
