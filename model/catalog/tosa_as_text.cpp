#include "model/catalog/tosa_as_text.h"

#include "model/catalog/routes.h"
#include "model/catalog/typed_graph.h"
#include "model/formats/mlir/mlir_document.h"
#include "model/formats/tosa/module_document.h"
#include "model/formats/tosa/rewrites.h"

#include <QSet>

namespace irscope {
namespace {

DocumentPtr reopenedAsText(const SourceDocument& module, Progress& progress)
{
    QByteArray bytes = bytesWritten([&](QIODevice& device) { module.write(device, progress); });
    return mlirFormat().read(Source::fromBytes(std::move(bytes)), progress);
}

/// `records` are the source's, by the names that values have in the text.
void takeIdentities(Snapshot& text, const Snapshot& source, const QHash<QString, Index>& records)
{
    Graph& graph = text.graph;
    QSet<QString> ids;
    for (const Node& node : source.graph.nodes)
        ids.insert(node.id);
    text.nodeOfRecord.assign(source.nodeOfRecord.size(), kNone);
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        Node& node = graph.nodes[index];
        const Index record = node.results.count ? records.value(graph.values[node.results.first].name, kNone) : kNone;
        // A block that the file shares is written once for each use.
        const bool isFirst =
            record != kNone && source.nodeOfRecord[record] != kNone && text.nodeOfRecord[record] == kNone;
        node.record = record;
        if (isFirst) {
            text.nodeOfRecord[record] = index;
            node.id = source.graph.nodes[source.nodeOfRecord[record]].id;
            node.name = source.graph.nodes[source.nodeOfRecord[record]].name;
            continue;
        }
        while (ids.contains(node.id) && node.kind != NodeKind::Output)
            node.id += u"_mlir"_s;
    }
    for (Function& function : graph.functions)
        function.record = kNone;
}

} // namespace

SnapshotPtr drawnAsMlirText(const SnapshotPtr& snapshot, const SourceDocument& other, Progress& progress)
try {
    const DocumentPtr& document = snapshot->document;
    const auto file = std::dynamic_pointer_cast<const TosaDocument>(document);
    const bool isImport = document->dialect() == Dialect::Mlir && !mlir::tosaReleaseOf(*document);
    const std::optional<int> release = file || isImport ? mlir::tosaReleaseOf(other) : std::nullopt;
    if (!release)
        return snapshot;
    DocumentPtr module = document;
    if (file) {
        const int fitting = static_cast<int>(tosa::fittingMlir(file->program()));
        const ConversionSettings settings{{u"mlir-version"_s, QString::number(std::max(*release, fitting))}};
        module =
            convert(*findConversion(u"mlir"_s), file, settings, *snapshot->operators, progress).outputs[0].document;
    }
    // The user's shapes are for the program, whose inputs have the file's names.
    auto text =
        std::make_shared<Snapshot>(*takeSnapshot(reopenedAsText(*module, progress), snapshot->operators, {}, progress));
    takeIdentities(*text, *snapshot, tosa::recordsOfValues(*module, file != nullptr));
    text->document = document;
    text->notes = snapshot->notes;
    text->overrides = snapshot->overrides;
    text->program = snapshot->program;
    text->typeGaps = snapshot->typeGaps;
    text->referrersOf = snapshot->referrersOf;
    return text;
} catch (const Failure&) {
    return snapshot;
}

} // namespace irscope
