#include "views/batch/batch_file.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"

#include <QLocale>

#include <algorithm>

namespace irscope {

using State = BatchFile::State;

void BatchFile::choose(const Conversion* chosen)
{
    conversion = chosen;
    outcome = {.state = chosen ? State::Ready : State::Skipped};
    if (!chosen)
        outcome.cause.message = applicable.empty() ? u"no conversion applies"_s : u"left out"_s;
}

qint64 BatchFile::changeCount() const
{
    qint64 total = 0;
    for (const ChangeGroup& group : outcome.changes)
        total += group.count;
    return total;
}

QString BatchFile::resultText() const
{
    if (outcome.isBlockedBySource)
        return u"the result would replace its source, which is kept"_s;
    if (outcome.state == State::Blocked)
        return u"%1 was there already, and is kept"_s.arg(outcome.outputName);
    if (outcome.state != State::Converted)
        return outcome.cause.text();
    QStringList parts{outcome.made};
    if (changeCount() || conversion->replacesSource())
        parts << counted(changeCount(), u"change"_s);
    if (const qint64 warnings = problemCount(outcome.notes))
        parts << counted(warnings, u"warning"_s);
    return parts.join(u", "_s);
}

QString stateName(State state)
{
    switch (state) {
    case State::Ready:
        return u"ready"_s;
    case State::Skipped:
        return u"skipped"_s;
    case State::Converted:
        return u"converted"_s;
    case State::Blocked:
        return u"not replaced"_s;
    case State::Failed:
        return u"failed"_s;
    case State::Unread:
        break;
    }
    return u"not read"_s;
}

qint64 countIn(std::span<const BatchFile> files, State state)
{
    return std::ranges::count(files, state, [](const BatchFile& file) { return file.outcome.state; });
}

QString batchSummary(std::span<const BatchFile> files)
{
    QStringList parts;
    for (const State state :
         {State::Converted, State::Ready, State::Failed, State::Blocked, State::Skipped, State::Unread}) {
        if (const qint64 count = countIn(files, state))
            parts << QLocale(QLocale::English).toString(count) + u' ' + stateName(state);
    }
    return files.empty() ? u"no files"_s : counted(std::ssize(files), u"file"_s) + u": "_s + parts.join(u", "_s);
}

QString conversionText(const Conversion* conversion, const BatchSettings& settings)
{
    if (!conversion)
        return {};
    const ConversionSettings own = settings.value(conversion->id());
    QStringList parts;
    for (const ConversionOption& option : conversion->options(nullptr, own)) {
        const QString value = own.value(option.flag);
        if (!value.isEmpty() && value != option.defaultValue)
            parts << (option.isSwitch ? option.flag : option.flag + u' ' + value);
    }
    return conversion->title() + (parts.isEmpty() ? QString() : u" (%1)"_s.arg(parts.join(u", "_s)));
}

} // namespace irscope
