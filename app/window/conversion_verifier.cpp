#include "app/window/conversion_verifier.h"

#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "app/window/document_tab.h"
#include "model/core/text.h"
#include "views/conversion_verdict.h"
#include "views/panels/drag_handle.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"
#include "views/workspace.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

const QString kVerifyingResult = u"verify the result"_s;
constexpr int kSeedsForVerdict = 3;

QString unverifiableReason(const Review& review)
{
    const QString reason = unrunnableReason(*review.source->document);
    return reason.isEmpty() ? unrunnableReason(*review.result.outputs.front().document) : reason;
}

Verification verificationOf(const Review& review, Progress& progress)
{
    Verification verification;
    try {
        verification = verifyConversion(review.source, review.result, {.leastSeeds = kSeedsForVerdict}, progress);
    } catch (const Failure& failure) {
        // A result that cannot be read back is no less wrong than one that computes something else.
        verification = {.verdict = Verification::Verdict::Differ, .text = failure.diagnostic().text()};
    }
    // The verdict is kept for long, and these hold a second copy of the model.
    verification.comparison = {};
    verification.nodes = {};
    return verification;
}

/// Against the release that the result is stamped with, if irscope knows what that one loads.
void checkLoading(const SourceDocument& result, ConversionVerdict& verdict, Progress& progress)
{
    const QString release = result.version().value_or(QString()).section(u'.', 0, 1);
    if (!result.checkableReleases().contains(release))
        return;
    progress.beginStage(u"Checking the result"_s);
    verdict.loader = result.formatName().section(u' ', 0, 0) + u' ' + release;
    const std::vector<Diagnostic> problems = result.check(release, progress);
    if (const Diagnostic* error = firstError(problems))
        verdict.loadError = error->text();
}

qint64 seededWeightCount(const Graph& graph, const Verification& verification)
{
    QSet<QString> weights;
    for (const Node& node : graph.nodes) {
        if (node.kind == NodeKind::Input && node.isWeight && node.function == graph.entry)
            weights << node.name;
    }
    return std::ranges::count_if(verification.inputs, [&](const UsedInput& input) {
        return input.origin == UsedInput::Origin::Seed && weights.contains(input.name);
    });
}

std::shared_ptr<const ConversionVerdict> verdictOnResult(const Review& review, Progress& progress)
{
    ConversionVerdict verdict{.whyNotRun = unverifiableReason(review)};
    checkLoading(*review.result.outputs.front().document, verdict, progress);
    if (verdict.whyNotRun.isEmpty()) {
        verdict.verification = verificationOf(review, progress);
        verdict.seededWeights = seededWeightCount(review.source->graph, verdict.verification);
    }
    return Jobs::freedInBackground(std::make_shared<const ConversionVerdict>(std::move(verdict)));
}

} // namespace

ConversionVerifier::ConversionVerifier(DocumentTab& tab)
    : QObject(&tab)
    , m_tab(tab)
    , m_bar(*tab.workspace()->changesPanel()->verdictBar())
{
    connect(&tab.document(), &Document::reviewChanged, this, &ConversionVerifier::refresh);
    connect(&tab.jobs(), &Jobs::cancelled, this,
            [this](const QString& job) { showInterruption(job, u"it was cancelled"_s); });
    connect(&tab.jobs(), &Jobs::failed, this,
            [this](const QString& job, const Diagnostic& cause) { showInterruption(job, cause.text()); });
}

void ConversionVerifier::refresh()
{
    const ReviewPtr review = m_tab.document().review();
    if (review != m_review.lock() || !review)
        m_tab.jobs().drop(kVerifyingResult);
    if (std::exchange(m_postponedSave, {}))
        tellNotSaved();
    m_review = review;
    std::erase_if(m_verdicts, [](const auto& each) { return each.first.expired(); });
    if (m_tab.messages()->text() == std::exchange(m_alarm, {}))
        m_tab.messages()->hide();
    m_tab.workspace()->changesPanel()->dragHandle()->setWarning(disagreementOf(review));

    // An import into a module is meant to change what that computes.
    if (!review || review->title == Document::kImportTitle || review->result.outputs.empty())
        m_bar.hide();
    else if (const auto known = m_verdicts.find(review); known != m_verdicts.end())
        present(*known->second);
    else if (!m_tab.jobs().isRunning(kVerifyingResult))
        verify();
}

std::shared_ptr<const ConversionVerdict> ConversionVerifier::verdictFor(const ReviewPtr& review) const
{
    const auto known = m_verdicts.find(review);
    return known == m_verdicts.end() ? nullptr : known->second;
}

void ConversionVerifier::verify()
{
    m_bar.showWaiting();
    m_tab.jobs().start(
        kVerifyingResult,
        [review = m_tab.document().review()](Progress& progress) { return verdictOnResult(*review, progress); },
        [this](std::shared_ptr<const ConversionVerdict> verdict) {
            m_verdicts[m_review] = std::move(verdict);
            const std::function<void()> save = std::exchange(m_postponedSave, {});
            refresh();
            if (save)
                save();
        });
}

bool ConversionVerifier::postpones(std::function<void()> save)
{
    const ReviewPtr review = m_review.lock();
    const Dialect dialect = m_tab.document().snapshot()->document->dialect();
    return review && review->replacement == m_tab.document().snapshot()
           && review->source->document->dialect() != dialect && dialect != Dialect::Mlir
           && postponesExport(std::move(save));
}

bool ConversionVerifier::postponesExport(std::function<void()> save)
{
    if (!m_tab.jobs().isRunning(kVerifyingResult))
        return false;
    m_postponedSave = std::move(save);
    m_tab.messages()->showMessage(Severity::Note, u"Verifying the result."_s, u"It is saved once that is done."_s);
    return true;
}

void ConversionVerifier::tellNotSaved()
{
    m_tab.messages()->showMessage(Severity::Warning, u"Not saved."_s,
                                  u"The verification that it waited for did not end."_s);
}

void ConversionVerifier::showInterruption(const QString& job, const QString& reason)
{
    if (job != kVerifyingResult)
        return;
    if (std::exchange(m_postponedSave, {}))
        tellNotSaved();
    m_bar.showUnverified(reason);
    m_bar.offer(u"Verify"_s, [this] {
        m_tab.messages()->hide();
        verify();
    });
}

void ConversionVerifier::present(const ConversionVerdict& verdict)
{
    const Verification& verification = verdict.verification;
    m_bar.showVerdictOnResult(verdict);
    if (verification.verdict != Verification::Verdict::Differ)
        return;
    if (verification.firstDivergence)
        m_bar.offer(u"Show the node"_s, [this, &verification] { showDivergence(verification); });
    if (m_tab.document().reviewStatus() == ChangesPanel::Status::Undone)
        return;
    // The panel may be closed, or on another tab.
    m_tab.messages()->showMessage(Severity::Error, u"The result does not compute the same as its source."_s,
                                  u"The Changes panel tells where the two part."_s);
    m_tab.messages()->offer(u"Show Changes"_s,
                            [workspace = m_tab.workspace()] { workspace->showPanel(workspace->changesPanel()); });
    m_alarm = m_tab.messages()->text();
}

void ConversionVerifier::showDivergence(const Verification& verification)
{
    const Document& document = m_tab.document();
    const Verification::NodeError& first = verification.firstDivergence.value();
    const bool showsResult = document.reviewStatus() == ChangesPanel::Status::Applied;
    m_tab.workspace()->showNode(document.snapshot()->graph.findNode(showsResult ? first.idB : first.idA));
}

ReviewPtr ConversionVerifier::reviewThatMade(const SnapshotPtr& snapshot) const
{
    for (const auto& each : m_verdicts) {
        if (ReviewPtr review = each.first.lock(); review && review->replacement == snapshot)
            return review;
    }
    return nullptr;
}

QString ConversionVerifier::disagreementOf(ReviewPtr review) const
{
    for (; review; review = reviewThatMade(review->source)) {
        const auto known = m_verdicts.find(review);
        if (known != m_verdicts.end() && known->second->verification.verdict == Verification::Verdict::Differ)
            return u"The converted model does not compute the same as its source: %1."_s.arg(
                known->second->verification.text);
    }
    return {};
}

QString ConversionVerifier::disagreement() const
{
    const Document& document = m_tab.document();
    return disagreementOf(document.reviewStatus() == ChangesPanel::Status::Applied
                              ? document.review()
                              : reviewThatMade(document.snapshot()));
}

} // namespace irscope
