#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/run_flags.h"
#include "model/core/text.h"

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
        printLine(verification.text.front().toUpper() + verification.text.mid(1) + u'.');
}

/// In another dialect, the names after --shape, --dim and --params may mean nothing. It then gets those values from A.
SnapshotPtr openReference(const QString& path, const Invocation& invocation)
{
    try {
        return openWithWeights(path, invocation.readOptions, invocation);
    } catch (const Failure&) {
        if (invocation.readOptions.paramsPath.isEmpty() && invocation.readOptions.overrides.isEmpty())
            throw;
        return openWithWeights(path, {}, invocation);
    }
}

ExitStatus runVerify(const Invocation& invocation)
{
    VerifyOptions options = verifyOptionsOf(invocation);
    options.nameA = printable(invocation.files[0]);
    options.nameB = printable(invocation.files[1]);
    if (holdsArrays(invocation.files[0]))
        throw UsageError(u"the model comes first, and the file of results second"_s);
    const SnapshotPtr a = openWithWeights(invocation.files[0], invocation.readOptions, invocation);
    SnapshotPtr b;
    std::vector<NamedArray> recorded;
    try {
        if (holdsArrays(invocation.files[1])) {
            recorded = readArrays(invocation.files[1], invocation.progress);
        } else {
            b = openReference(invocation.files[1], invocation);
        }
    } catch (const Failure& failure) {
        complain(invocation.files[1], failure);
        return kFailed;
    }
    const Verification verification = b ? verifySnapshots(a, b, options, invocation.progress)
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
