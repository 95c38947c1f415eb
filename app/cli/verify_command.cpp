#include "app/actions/pass_search.h"
#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/module_flags.h"
#include "app/cli/run_flags.h"
#include "model/catalog/common_release.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

namespace irscope {
namespace {

QString figureText(double real, int digits = 3)
{
    return QString::number(real, 'g', digits);
}

QString agreementText(const Distance& distance)
{
    if (!distance.mismatch.isEmpty())
        return distance.mismatch;
    return distance.agrees()
               ? u"agrees"_s
               : u"%1 of %2 beyond the tolerance"_s.arg(distance.differing).arg(counted(distance.count, u"element"_s));
}

void printVerification(const Verification& verification)
{
    std::vector<QStringList> rows{{u"Result"_s, u"Type"_s, u"Largest error"_s, u"Relative"_s, u"Cosine"_s, {}}};
    for (const Verification::Output& output : verification.outputs) {
        const Distance& distance = output.distance;
        const QStringList figures{figureText(distance.largestAbsolute), figureText(distance.largestRelative),
                                  figureText(distance.cosine, 9)};
        rows.push_back(QStringList{output.name, output.type.text()}
                       + (distance.mismatch.isEmpty() ? figures : QStringList(figures.size(), u"-"_s))
                       + QStringList{agreementText(distance)});
    }
    if (!verification.outputs.empty())
        printTable(std::move(rows));
    if (const auto& first = verification.firstDivergence) {
        const Distance& distance = first->distance;
        const QString error =
            distance.mismatch.isEmpty() ? u"largest error %1, "_s.arg(figureText(distance.largestAbsolute)) : QString();
        printLine(u"First divergence: %1 against %2: %3%4"_s.arg(first->idA, first->idB, error,
                                                                 distance.agrees() ? u"which later nodes amplify"_s
                                                                                   : agreementText(distance)));
    }
    if (verification.verdict != Verification::Verdict::CannotTell)
        printLine(sentence(verification.text));
}

/// In another dialect, the names after --shape, --dim and --params may mean nothing. It then gets those values from A.
SnapshotPtr openReference(const QString& path, const ReadOptions& options, const Invocation& invocation)
{
    try {
        return openWithWeights(path, options, invocation);
    } catch (const Failure&) {
        if (options.paramsPath.isEmpty() && options.overrides.isEmpty())
            throw;
        return openWithWeights(path, {.modules = options.modules}, invocation);
    }
}

ExitStatus runVerify(const Invocation& invocation)
{
    VerifyOptions options = verifyOptionsOf(invocation);
    options.nameA = printable(invocation.files[0]);
    options.nameB = printable(invocation.files[1]);
    if (holdsArrays(invocation.files[0]))
        throw UsageError(u"the model comes first, and the file of results second"_s);
    const auto reading = optionsForBoth(invocation.files[0], invocation.files[1], invocation);
    const containers::CollectionPtr& shared = reading[0].modules.listed;
    if (shared) {
        options.nameA = u"module %1"_s.arg(reading[0].modules.wanted.value_or(0));
        options.nameB = u"module %1"_s.arg(reading[1].modules.wanted.value_or(0));
    }
    const SnapshotPtr a = openWithWeights(invocation.files[0], reading[0], invocation);
    SnapshotPtr b;
    std::vector<NamedArray> recorded;
    try {
        if (holdsArrays(invocation.files[1])) {
            recorded = readArrays(invocation.files[1], invocation.progress);
        } else {
            b = openReference(invocation.files[1], reading[1], invocation);
        }
    } catch (const Failure& failure) {
        complain(invocation.files[1], failure);
        return kFailed;
    }
    const Verification verification =
        shared && shared->kind() == containers::Kind::Log
            ? verifyDumps(compareInCommonRelease(a, b, invocation.progress), options, invocation.progress)
        : b ? verifySnapshots(a, b, options, invocation.progress)
            : verifyAgainstArrays(a, recorded, options, invocation.progress);
    printNotes(invocation.files[0], verification.notes);
    invocation.wantsJson() ? printJson(jsonOf(verification)) : printVerification(verification);
    if (verification.verdict != Verification::Verdict::CannotTell)
        return verification.verdict == Verification::Verdict::Agree ? kDone : kFound;
    flushOutput();
    complain(verification.text);
    return kFailed;
}

} // namespace

Command verifyCommand()
{
    std::vector<Flag> flags = verifyFlags();
    flags.push_back(jsonFlag());
    return {.name = u"verify"_s,
            .usage = u"A B [--inputs X.npz] [--seed N] [--json]"_s,
            .summary = u"Runs two models on the same inputs, or one against an .npz of results. The status is 1 if "
                       "they differ, and 2 if it cannot tell."_s,
            .flags = std::move(flags),
            .fileCount = 2,
            .run = runVerify};
}

} // namespace irscope
