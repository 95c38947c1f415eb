#include "views/panels/verdict_bar.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "model/verify/verification.h"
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

} // namespace

VerdictBar::VerdictBar(QWidget* parent)
    : MessageBar(parent, Lifetime::Lasting)
{
}

void VerdictBar::showWaiting()
{
    setToolTip({});
    showMessage(std::nullopt, u"Verifying…"_s, u"Both models are being run on the same inputs."_s);
}

void VerdictBar::showUnverified(const QString& reason)
{
    setToolTip({});
    showMessage(std::nullopt, u"Not verified:"_s, reason + u'.');
}

void VerdictBar::showVerdict(const Verification& verification)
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
    details << inputsText(verification);

    QStringList tip{whole};
    for (std::size_t at = 0; at < std::min(verification.outputs.size(), kMostOutputsInTip); ++at)
        tip << figuresText(verification.outputs[at]);
    for (const Diagnostic& note : verification.notes) {
        tip << sentence(note.message);
        if (note.severity != Severity::Note)
            details << sentence(note.message);
    }
    details.removeAll(QString());
    setToolTip(plainToolTip(tip));
    const bool isClear = verification.verdict == Verdict::Agree && !problemCount(verification.notes);
    showMessage(isClear                                   ? Severity::Note
                : verification.verdict == Verdict::Differ ? Severity::Error
                                                          : Severity::Warning,
                title, elided(details.join(u' '), kLongestVerdictDetail));
}

} // namespace irscope
