#include "app/actions/convert.h"
#include "model/catalog/typed_graph.h"

namespace irscope {
namespace {

bool replacesSource(const ConversionResult& result)
{
    return result.outputs.size() == 1 && result.outputs.front().fileName.isEmpty();
}

} // namespace

ReviewPtr reviewOf(const QString& title, const SnapshotPtr& source, ConversionResult result, Progress& progress)
{
    SnapshotPtr replacement;
    if (replacesSource(result)) {
        const DocumentPtr& made = result.outputs.front().document;
        const bool keepsShapes = made->dialect() == source->document->dialect();
        replacement = takeSnapshot(made, source->operators, {}, progress,
                                   keepsShapes ? source->overrides : program::ShapeOverrides());
    }
    return std::make_shared<const Review>(Review{title, std::move(result), source, std::move(replacement)});
}

} // namespace irscope
