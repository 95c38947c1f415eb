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
    if (replacesSource(result))
        replacement = takeSnapshot(result.outputs.front().document, source->operators, {}, progress);
    return std::make_shared<const Review>(Review{title, std::move(result), source, std::move(replacement)});
}

} // namespace irscope
