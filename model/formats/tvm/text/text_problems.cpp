#include "model/formats/tvm/text/text_problems.h"

#include <algorithm>

namespace irscope::relay_text {
namespace {

constexpr std::size_t kMostGapsNamed = 3;
const QString kPrintAgain = u"print the module with astext(show_meta_data=True)"_s;

std::vector<const Gap*> gapsOf(const Findings& findings, Gap::Kind kind)
{
    std::vector<const Gap*> gaps;
    for (const Gap& gap : findings.gaps) {
        if (gap.kind == kind)
            gaps.push_back(&gap);
    }
    std::ranges::stable_sort(gaps, {}, &Gap::offset);
    return gaps;
}

/// "a, b, c and 2 more".
QString firstOf(QStringList names)
{
    names.removeDuplicates();
    const qsizetype others = names.size() - static_cast<qsizetype>(kMostGapsNamed);
    if (others > 0)
        return names.first(kMostGapsNamed).join(u", "_s) + u" and %1 more"_s.arg(others);
    return wordList(names);
}

QString subjectsOf(const std::vector<const Gap*>& gaps)
{
    QStringList subjects;
    for (const Gap* gap : gaps)
        subjects << snippet(gap->subject);
    return firstOf(subjects);
}

Diagnostic assumptionNote(const Findings& findings, const Assumption& assumed, Basis basis)
{
    const QString release = (assumed.isDevelopment ? u"a build before TVM "_s : u"TVM "_s) + assumed.release.text();
    const QStringList signs = findings.evidence.signsOfAge();
    QString why = u"as --from says"_s;
    if (basis == Basis::Metadata)
        why = u"which wrote its metadata"_s;
    else if (basis == Basis::Evidence && assumed.release < kNewestRelease && !signs.isEmpty())
        why = u"going by "_s + firstOf(signs);
    else if (basis == Basis::Evidence)
        why = u"since nothing in it rules that release out"_s;
    return {.severity = Severity::Note,
            .message =
                u"the attributes that the text omits are assumed to have the defaults of %1, %2"_s.arg(release, why),
            .remedy = basis == Basis::Evidence ? u"--from names another release"_s : QString()};
}

void addGaps(const Source& source, const Findings& findings, bool hasMetadata, TextProblems& problems)
{
    const auto add = [&](const Gap& gap, const QString& message, bool isInMetadata) {
        problems.errors.push_back({Severity::Error, source.placeOf(gap.offset), message, gap.record,
                                   isInMetadata && !hasMetadata ? kPrintAgain : QString()});
    };
    if (const auto constants = gapsOf(findings, Gap::Kind::Constant); !constants.empty())
        add(*constants.front(), u"the data of %1 is missing from the text"_s.arg(subjectsOf(constants)), true);
    const auto calls = gapsOf(findings, Gap::Kind::Attributes);
    // One row for each operator and cause, whatever the position in the metadata.
    std::set<std::string> causes;
    for (const Gap* gap : calls) {
        std::string cause = gap->subject;
        std::erase_if(cause, isDigit);
        if (causes.size() < 4 * kMostGapsNamed && causes.insert(std::move(cause)).second)
            add(*gap, elided(printable(gap->subject), 300), gap->subject.find("meta[") != std::string::npos);
    }
    if (const auto details = gapsOf(findings, Gap::Kind::Detail); !details.empty()) {
        problems.missingDetail = {Severity::Note, source.placeOf(details.front()->offset),
                                  u"%1 cannot be read from the text"_s.arg(subjectsOf(details)),
                                  details.front()->record};
    }
}

} // namespace

TextProblems problemsOf(const Source& source, const Findings& findings, const Assumption& assumed, Basis basis,
                        bool hasMetadata)
{
    TextProblems problems;
    if (findings.error) {
        problems.errors.push_back({Severity::Error, source.placeOf(findings.error->offset), findings.error->cause});
        return problems;
    }
    addGaps(source, findings, hasMetadata, problems);
    problems.remarks.push_back(assumptionNote(findings, assumed, basis));
    if (basis == Basis::Evidence && findings.evidence.leavesProductOpen(assumed)) {
        problems.remarks.push_back({.severity = Severity::Warning,
                                    .message = u"nn.batch_matmul without attributes is read as a plain product, but up "
                                               "to TVM 0.7 it transposed its second operand"_s,
                                    .remedy = u"--from says which release printed the text"_s});
    }
    const auto remark = [&](Severity severity, const Occurrences& found, const QString& message) {
        if (found.count == 0)
            return;
        const QString others = found.count > 1 ? u"; the same holds for %1 more"_s.arg(found.count - 1) : QString();
        problems.remarks.push_back({severity, source.placeOf(found.offset), message + others});
    };
    remark(Severity::Warning, findings.unusedValues, u"nothing uses this value, so it is no part of the graph"_s);
    remark(Severity::Warning, findings.otherOutput, u"what follows the module is not Relay, and is passed over"_s);
    remark(Severity::Note, findings.roundedNumbers,
           u"TVM prints six digits of a number, so the model may have had more than this one shows"_s);
    return problems;
}

} // namespace irscope::relay_text
