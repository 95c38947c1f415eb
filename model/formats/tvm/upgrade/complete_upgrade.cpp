#include "model/formats/tvm/upgrade/complete_upgrade.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/result_checks.h"
#include "model/formats/tvm/upgrade/step_runner.h"

namespace irscope::upgrade {
namespace {

const QString kFileStep = u"Whole file"_s;
const QString kRestamped = u"The stamp names the release that the file is now for."_s;
const QString kEscapes = u"TVM reads no \\u escape, so such characters are now written as they are."_s;

/// One file on its way along the steps. Every file starts at the first, whatever its stamp, and the
/// steps that are behind it find nothing to do.
class Chain {
public:
    Chain(const RecordTable& source, const Origin& origin, Progress& progress,
          QHash<Index, QString>* refusals = nullptr)
        : m_source(source)
        , m_origin(origin)
        , m_progress(progress)
        , m_refusals(refusals)
    {
        start();
    }

    RecordEditor& editor() { return *m_editor; }

    /// Throws Refusal.
    void advanceTo(Release target)
    {
        const std::vector<Step>& steps = completeSteps();
        while (m_nextStep < steps.size() && steps[m_nextStep].to <= target) {
            m_progress.report(m_nextStep, steps.size());
            const Step& step = steps[m_nextStep++];
            const std::size_t groupsBefore = m_editor->log().groups().size();
            runStep(step, m_origin, m_source, *m_editor, m_progress);
            // The records are older than the stamp says, so it cannot vouch for the changes that leave no trace.
            if (m_editor->log().groups().size() > groupsBefore && step.to <= m_origin.earliest && !m_origin.isGiven) {
                m_origin.earliest = step.from;
                start();
            }
        }
    }

    /// Throws Refusal.
    void verifyFor(Release target)
    {
        if (const auto problem = firstLoadError(m_editor->table(), target, m_progress))
            throw Refusal(problem->record, u"That release would not load it: %1."_s.arg(problem->message));
        reportUnreadFields(*m_editor, target, m_progress);
        reportBuildOptions(*m_editor, target);
    }

private:
    void start()
    {
        m_editor.reset();
        m_editor = std::make_unique<RecordEditor>(m_source);
        m_editor->refusals = m_refusals;
        if (m_refusals)
            m_refusals->clear();
        m_nextStep = 0;
    }

    const RecordTable& m_source;
    Origin m_origin;
    Progress& m_progress;
    QHash<Index, QString>* m_refusals;
    std::unique_ptr<RecordEditor> m_editor;
    std::size_t m_nextStep = 0;
};

/// By trying each, since a type may be missing from one release and be there in a later one.
std::optional<Release> newestReachable(const RecordTable& source, const Origin& origin, Progress& progress)
{
    progress.beginStage(u"Finding how far the file can go"_s);
    std::optional<Release> newest;
    Chain chain(source, origin, progress);
    for (const Step& step : completeSteps()) {
        if (step.to < origin.nominal)
            continue;
        bool hasAdvanced = false;
        try {
            chain.advanceTo(step.to);
            hasAdvanced = true;
            dropForeignKeys(chain.editor(), progress);
            chain.verifyFor(step.to);
            newest = step.to;
        } catch (const Refusal&) {
            if (!hasAdvanced)
                break;
        }
    }
    return newest;
}

QString reachText(const RecordTable& source, const Origin& origin, Progress& progress)
{
    const std::optional<Release> newest = newestReachable(source, origin, progress);
    if (!newest && firstLoadError(source, origin.nominal, progress))
        return u"No release from %1 on can load this file"_s.arg(origin.nominal.text());
    return u"The newest release that this file can reach is %1%2"_s.arg(
        newest.value_or(origin.nominal).text(), newest > origin.nominal ? QString() : u", its own"_s);
}

ConversionResult finish(const std::shared_ptr<const IrDocument>& source, RecordEditor& editor, const Origin& origin,
                        Release target)
{
    const std::optional<std::string_view> stamp = source->table().stamp();
    const bool hasForeignEscape = source->table().header().firstForeignEscape.has_value();
    // Where --from settled what the stamp leaves open, a new stamp keeps that answer.
    const auto stamped = Origin::ofStamp(stamp.value_or(""));
    const bool stampHolds = stamped && stamped->nominal == target && (!origin.isGiven || stamped->earliest == target);
    if (editor.log().groups().empty() && !hasForeignEscape && stampHolds) {
        editor.remark(Severity::Note, kNone,
                      u"TVM %1 loads this file as it is, so nothing changed"_s.arg(target.text()));
        ConversionResult result = editor.finish();
        result.outputs.front() = {.document = source, .changes = std::make_shared<ChangeLog>(0)};
        return result;
    }
    if (hasForeignEscape) {
        editor.log().explain(kEscapes);
        editor.log().add(ChangeKind::Rewritten, kNone,
                         {"", "strings", Cell::literal("escaped"), Cell::literal("UTF-8")});
    }
    RecordTable& table = editor.table();
    table.setStamp(target.text().toStdString() + ".0");
    if (stamp != table.stamp()) {
        editor.log().explain(kRestamped);
        editor.log().add(
            ChangeKind::Rewritten, kNone,
            {"", "tvm_version", stamp ? Cell::literal(*stamp) : Cell(), Cell::literal(table.stamp().value_or(""))});
    }
    return editor.finish();
}

/// Throws Failure. A target beyond the chain is left to check the result.
std::unique_ptr<Chain> chainTo(Release target, const RecordTable& table, const Origin& origin, Progress& progress)
{
    progress.beginStage(u"Upgrading"_s);
    auto chain = std::make_unique<Chain>(table, origin, progress);
    try {
        chain->advanceTo(target);
        if (target <= completeSteps().back().to) {
            chain->editor().log().beginStep(kFileStep);
            dropForeignKeys(chain->editor(), progress);
            chain->verifyFor(target);
        }
    } catch (const Refusal& refusal) {
        const Index record = chain->editor().log().sourceRecord(refusal.record);
        chain.reset();
        const QString reason = refusal.asksForOrigin ? refusal.reason.chopped(1)
                                                     : refusal.reason + u' ' + reachText(table, origin, progress);
        throw Failure(record == kNone ? QString() : table.place(record),
                      u"cannot go to TVM %1. %2"_s.arg(target.text(), reason), record);
    }
    return chain;
}

} // namespace

ConversionResult upgradeCompletely(const std::shared_ptr<const IrDocument>& source, const Origin& origin,
                                   Release target, Progress& progress)
{
    return finish(source, chainTo(target, source->table(), origin, progress)->editor(), origin, target);
}

ConversionResult upgradeOnTheWayTo(Release target, const std::shared_ptr<const IrDocument>& source,
                                   const Origin& origin, Progress& progress)
{
    const std::unique_ptr<Chain> chain = chainTo(target, source->table(), origin, progress);
    chain->editor().table().setStamp(completeSteps().back().to.text().toStdString() + ".0");
    return chain->editor().finish();
}

ReadableTable upgradeForReading(const RecordTable& source, const Origin& origin, Progress& progress)
{
    requireSoundIndices(source, origin, progress);
    requireWholeAttributes(source, origin, progress);
    QHash<Index, QString> refusals;
    Chain chain(source, origin, progress, &refusals);
    try {
        chain.advanceTo(completeSteps().back().to);
    } catch (const Refusal& refusal) {
        throw Failure(refusal.reason.chopped(1));
    }
    chain.editor().table().setStamp(completeSteps().back().to.text().toStdString() + ".0");
    return {std::move(chain.editor().table()), refusals};
}

} // namespace irscope::upgrade
