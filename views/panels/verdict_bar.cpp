#include "views/panels/verdict_bar.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "model/verify/verification.h"
#include "views/conversion_verdict.h"
#include "views/panels/rich_text.h"

#include <algorithm>

namespace irscope {
namespace {

/// The tooltip has the rest.
constexpr qsizetype kLongestVerdictDetail = 260;
constexpr std::size_t kMostOutputsInTip = 12;

QString figuresText(const Verification::Output& output)
{
    const Distance& distance = output.distance;
    if (!distance.mismatch.isEmpty())
        return u"%1 is %2."_s.arg(output.name, distance.mismatch);
    return u"%1: largest error %2, relative %3, cosine %4."_s.arg(output.name)
        .arg(distance.largestAbsolute, 0, 'g', 2)
        .arg(distance.largestRelative, 0, 'g', 2)
        .arg(distance.cosine, 0, 'g', 6);
}

QString inputsText(const Verification& verification)
{
    const auto has = [&](UsedInput::Origin origin) {
        return std::ranges::count(verification.inputs, origin, &UsedInput::origin) > 0;
    };
    if (!has(UsedInput::Origin::Given))
        return has(UsedInput::Origin::Seed) ? u"Both ran on seeded inputs."_s : QString();
    return has(UsedInput::Origin::Seed) ? u"Both ran on your inputs, and seeded ones for the rest."_s
                                        : u"Both ran on your inputs."_s;
}

struct VerdictWording {
    std::optional<Severity> severity;
    QString title;
    QStringList details;
    QStringList tip;
};

/// `inputs` says what the two ran on, and may be empty.
VerdictWording wordingOfVerdict(const Verification& verification, const QString& inputs)
{
    using Verdict = Verification::Verdict;
    // The verdict's first clause stands out, and its reasons follow.
    const QString whole = sentence(verification.text);
    const qsizetype end = whole.indexOf(verification.verdict == Verdict::CannotTell ? u": "_s : u"; "_s);
    const QString title = end < 0 ? whole : whole.left(end + 1);
    QStringList details{whole.mid(title.size()).trimmed()};
    const auto differing = std::ranges::find_if(
        verification.outputs, [](const Verification::Output& output) { return !output.distance.agrees(); });
    if (differing != verification.outputs.end())
        details << figuresText(*differing);
    details << inputs;

    QStringList tip{whole};
    for (std::size_t at = 0; at < std::min(verification.outputs.size(), kMostOutputsInTip); ++at)
        tip << figuresText(verification.outputs[at]);
    for (const Diagnostic& note : verification.notes) {
        tip << sentence(note.message);
        if (note.severity != Severity::Note)
            details << sentence(note.message);
    }
    const bool isClear = verification.verdict == Verdict::Agree && !problemCount(verification.notes);
    return {isClear                                   ? Severity::Note
            : verification.verdict == Verdict::Differ ? Severity::Error
                                                      : Severity::Warning,
            title, details, tip};
}

VerdictWording wordingOfRun(const ConversionVerdict& verdict)
{
    const Verification& verification = verdict.verification;
    if (!verdict.whyNotRun.isEmpty())
        return {.title = u"Results not compared:"_s, .details = {verdict.whyNotRun + u'.'}};
    if (verification.verdict != Verification::Verdict::Agree)
        return wordingOfVerdict(verification, inputsText(verification));
    VerdictWording wording = wordingOfVerdict(
        verification, verdict.seededWeights ? u"The file has no values for %1, so the runs used random ones."_s.arg(
                          counted(verdict.seededWeights, u"weight"_s))
                                            : QString());
    const bool isSeeded = std::ranges::count(verification.inputs, UsedInput::Origin::Seed, &UsedInput::origin) > 0;
    wording.details.prepend(wording.title);
    wording.title = isSeeded ? u"Same results on %1."_s.arg(counted(verification.agreeingSeeds, u"random input"_s))
                             : u"Same results."_s;
    wording.tip
        << u"Both ran in irscope's own interpreter, the result as read back from the bytes that it is saved as."_s;
    return wording;
}

void showWording(VerdictBar& bar, VerdictWording wording)
{
    wording.details.removeAll(QString());
    bar.setToolTip(wording.tip.isEmpty() ? QString() : plainToolTip(wording.tip));
    bar.showMessage(wording.severity, wording.title, elided(wording.details.join(u' '), kLongestVerdictDetail));
}

} // namespace

VerdictBar::VerdictBar(QWidget* parent)
    : MessageBar(parent, Lifetime::Lasting)
{
}

void VerdictBar::showWaiting()
{
    showWording(*this, {.title = u"Verifying…"_s, .details = {u"Both models are being run on the same inputs."_s}});
}

void VerdictBar::showUnverified(const QString& reason)
{
    showWording(*this, {.title = u"Not verified:"_s, .details = {reason + u'.'}, .tip = {sentence(reason)}});
}

void VerdictBar::showVerdict(const Verification& verification)
{
    showWording(*this, wordingOfVerdict(verification, inputsText(verification)));
}

void VerdictBar::showVerdictOnResult(const ConversionVerdict& verdict)
{
    VerdictWording wording = wordingOfRun(verdict);
    if (!verdict.loadError.isEmpty()) {
        wording.details = QStringList{sentence(verdict.loadError), wording.title} + wording.details;
        wording.title = verdict.loader + u" would not load it."_s;
        wording.severity = Severity::Error;
        wording.tip << sentence(verdict.loadError);
    } else if (!verdict.loader.isEmpty() && wording.severity != Severity::Error) {
        wording.title.prepend(verdict.loader + u" would load it. "_s);
    }
    if (!verdict.loader.isEmpty())
        wording.tip << u"Its records were checked against the schema of %1, which itself was not run."_s.arg(
            verdict.loader);
    showWording(*this, std::move(wording));
}

} // namespace irscope
