#include "app/actions/verify.h"

#include "app/actions/run.h"
#include "model/catalog/catalog.h"
#include "model/catalog/common_release.h"
#include "model/catalog/lifters.h"
#include "model/core/text.h"
#include "model/formats/marvell/partition_document.h"
#include "model/verify/function_program.h"

#include <QFileInfo>

namespace irscope {
namespace {

DocumentPtr writtenAndRead(const ConversionOutput& output, Progress& progress)
{
    progress.beginStage(u"Reading the result back"_s);
    const std::vector<DocumentFile> files =
        output.document->filesAs(output.fileName.isEmpty() ? u"result"_s : output.fileName, progress);
    QHash<QString, std::shared_ptr<const Source>> others;
    for (const DocumentFile& file : std::span(files).subspan(1))
        others.insert(file.name, Source::fromBytes(bytesWritten(file.write), file.name));
    const auto neighbours = [others](const QString& name, Progress& /*progress*/) {
        if (!others.contains(name))
            throw Failure(u"it refers to %1, which is not written with it"_s.arg(printable(name)));
        return others[name];
    };
    const auto source =
        Source::fromContainer(bytesWritten(files.front().write), output.fileName, {.neighbours = neighbours});
    try {
        return readDocument(source, progress);
    } catch (const Failure& failure) {
        throw Failure(u"the result cannot be read back: "_s + failure.diagnostic().text());
    }
}

/// With the other outputs that would lie beside it.
DocumentPtr readBack(const ConversionOutput& output, const ConversionResult& result, Progress& progress)
{
    DocumentPtr document = writtenAndRead(output, progress);
    for (const QString& path : document->companionPaths()) {
        const auto other = std::ranges::find(result.outputs, QFileInfo(path).fileName(), &ConversionOutput::fileName);
        if (other == result.outputs.end())
            continue;
        if (DocumentPtr whole = document->withCompanion(writtenAndRead(*other, progress)))
            return whole;
    }
    return document;
}

/// The function that an exported file is named after, if that is not the entry.
Index exportedFunction(const Graph& graph, const QString& fileName)
{
    const Index function = graph.findFunction(fileName.left(fileName.lastIndexOf(u'-')));
    return function == graph.entry ? kNone : function;
}

Verification verifyOutput(const SnapshotPtr& source, const DocumentPtr& written, Index function,
                          const VerifyOptions& options, Progress& progress)
{
    const bool isOneDialect = written->dialect() == source->document->dialect();
    const SnapshotPtr result = takeSnapshot(written, source->operators, {}, progress,
                                            isOneDialect ? source->overrides : program::ShapeOverrides());
    const auto lift = [&](const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& lifting) {
        // The conversion, or the drawing, may have lifted it already.
        const Snapshot& own = &document == written.get() ? *result : *source;
        const bool isKnown = own.program && &document == own.document.get() && overrides == own.overrides;
        program::Program whole =
            isKnown ? own.program->get(lifting) : liftDocument(document, operators, overrides, lifting);
        if (function == kNone || &document != source->document.get())
            return whole;
        return programOfFunction(std::move(whole), source->graph, function);
    };
    return verifyModels(compareInCommonRelease(source, result, progress), lift, options, progress);
}

/// Runs the written regions with the host's operators around them, joined as the written partition says.
Verification verifyPartition(const SnapshotPtr& source, const ConversionResult& result, const VerifyOptions& options,
                             Progress& progress)
{
    QHash<QString, const ConversionOutput*> outputs;
    for (const ConversionOutput& output : result.outputs)
        outputs.insert(output.fileName, &output);
    const auto read = [&](const QString& name) {
        if (!outputs.contains(name))
            throw Failure(u"the partition refers to %1, which is not written with it"_s.arg(printable(name)));
        return writtenAndRead(*outputs.value(name), progress);
    };
    const auto liftRegion = [&](const QString& nodesFile, const QString& constsFile) {
        const DocumentPtr region = read(nodesFile)->withCompanion(read(constsFile));
        if (!region)
            throw Failure(u"%1 does not go with %2"_s.arg(printable(constsFile), printable(nodesFile)));
        return liftDocument(*region, *source->operators, {}, progress);
    };
    // The host's operators are the source's own, so both sides have its drawing.
    const auto deployed = std::make_shared<Snapshot>(*source);
    deployed->document = writtenAndRead(result.outputs.front(), progress);
    const auto join = [&](const program::Program& model) {
        return dynamic_cast<const marvell::PartitionDocument&>(*deployed->document)
            .join({*source->document, source->graph, model}, liftRegion, progress);
    };
    // Here, so that files that do not fit together are a failure, and not just unverified.
    const program::Program joined = join(source->program->get(progress));
    const auto lift = [&](const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& lifting) {
        const bool isSource = &document == source->document.get();
        if (overrides == source->overrides)
            return isSource ? source->program->get(lifting) : joined;
        const program::Program model = liftDocument(*source->document, operators, overrides, lifting);
        return isSource ? model : join(model);
    };
    Comparison comparison = compare(source, source, progress);
    comparison.after = deployed;
    return verifyModels(comparison, lift, options, progress);
}

} // namespace

Verification verifyComparison(const Comparison& comparison, const VerifyOptions& options, Progress& progress)
{
    return verifyModels(comparison, liftDocument, options, progress);
}

Verification verifySnapshots(const SnapshotPtr& a, const SnapshotPtr& b, const VerifyOptions& options,
                             Progress& progress)
{
    return verifyComparison(compareInCommonRelease(a, b, progress), options, progress);
}

Verification verifyAgainstArrays(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                                 const VerifyOptions& options, Progress& progress)
{
    return verifyRecorded(snapshot, recorded, liftDocument, options, progress);
}

Verification verifyConversion(const SnapshotPtr& source, const ConversionResult& result, VerifyOptions options,
                              Progress& progress)
{
    using Verdict = Verification::Verdict;
    options.allowsOtherLayout = false; // a region takes its function's place as it is
    options.nameA = u"the source"_s;
    options.nameB = u"the result"_s;
    if (const QString reason = unrunnableReason(*source->document); !reason.isEmpty() || result.outputs.empty())
        return {.text = u"cannot tell: "_s + (reason.isEmpty() ? u"there is no result"_s : reason)};
    const Dialect target = result.outputs.front().document->dialect();
    if (!canLift(target))
        return {.text = u"cannot tell: "_s + unrunnableReason(*result.outputs.front().document)};
    if (dynamic_cast<const marvell::PartitionDocument*>(result.outputs.front().document.get()))
        return verifyPartition(source, result, options, progress);

    const auto rank = [](const Verification& each) {
        double error = 0;
        for (const Verification::Output& output : each.outputs)
            error = std::max(error, output.distance.largestAbsolute);
        return std::tuple(each.verdict == Verdict::Differ, each.verdict == Verdict::CannotTell, error);
    };
    Verification worst;
    for (const ConversionOutput& output : result.outputs) {
        const Index function = exportedFunction(source->graph, output.fileName);
        const bool isFirst = &output == result.outputs.data();
        if (!isFirst && (output.document->dialect() != target || function == kNone))
            continue;
        Verification own = verifyOutput(source, readBack(output, result, progress), function, options, progress);
        if (function != kNone && own.verdict != Verdict::Agree)
            own.text += u", in "_s + printable(output.fileName);
        if (isFirst || rank(own) > rank(worst))
            worst = std::move(own);
    }
    return worst;
}

} // namespace irscope
