#include "model/layout/layout.h"

#include "model/layout/phases.h"

#include <algorithm>
#include <utility>

using namespace Qt::StringLiterals;

namespace irscope {
namespace {

using namespace layered;

Layout layOutConnected(const LayoutInput& input, const LayoutOptions& options, const Effort& effort)
{
    const Ranks ranks = rankBoxes(breakCycles(input), effort);
    const Values values = findValues(input);
    const std::vector<bool> isCut = chooseCuts(input, values, ranks, options.allowStubs, effort);
    LayeredGraph graph = buildLayers(input, values, ranks, isCut, effort);
    graph = applyOrder(graph, orderLayers(graph, effort));
    Outlets outlets = placeOutlets(input, values);
    const std::vector<double> centres = placeNodes(input, options, outlets, graph, effort);
    slideOutlets(input, options, values, graph, centres, outlets);
    return routeEdges(input, options, values, outlets, graph, centres, effort);
}

/// Spares a box without edges the set-up of every phase.
Layout layOutLoneBox(const LayoutInput& input, const LayoutOptions& options)
{
    const QRectF box({0, 0}, input.boxes[0]);
    Layout layout{.boxes = {box}, .size = box.size()};
    for (const float width : input.captionWidths) {
        const QRectF caption(box.center().x() + kCaptionIndent, box.bottom(), width,
                             width > 0 ? options.captionHeight : 0);
        layout.captions.push_back(caption);
        layout.size = layout.size.expandedTo({caption.right(), caption.bottom()});
    }
    return layout;
}

/// `numberInPart` is scratch space with an entry for each box of the whole.
LayoutInput partOf(const LayoutInput& whole, const Components& components, Index component,
                   std::vector<Index>& numberInPart)
{
    LayoutInput part;
    for (const Index box : components.boxes[component]) {
        numberInPart[box] = part.boxes.size();
        part.boxes.push_back(whole.boxes[box]);
        if (!whole.captionWidths.empty())
            part.captionWidths.push_back(whole.captionWidths[box]);
    }
    for (const Index id : components.edges[component]) {
        const LayoutEdge& edge = whole.edges[id];
        part.edges.push_back({numberInPart[edge.from], numberInPart[edge.to], edge.port});
    }
    return part;
}

void insertPart(Layout& whole, const Layout& part, QPointF corner, std::span<const Index> boxes,
                std::span<const Index> edges)
{
    for (Index box = 0; box < part.boxes.size(); ++box)
        whole.boxes[boxes[box]] = part.boxes[box].translated(corner);
    for (Index box = 0; box < part.captions.size(); ++box)
        whole.captions[boxes[box]] = part.captions[box].translated(corner);
    for (Index edge = 0; edge < part.edges.size(); ++edge) {
        EdgeRoute& route = whole.edges[edges[edge]] = part.edges[edge];
        for (Range* range : {&route.points, &route.leavingStub, &route.enteringStub})
            range->first += whole.points.size();
    }
    for (const QPointF point : part.points)
        whole.points.push_back(point + corner);
    whole.size = whole.size.expandedTo(part.size + QSizeF(corner.x(), corner.y()));
}

Layout layOutTopDown(const LayoutInput& input, const LayoutOptions& options, Progress& progress)
{
    return input.frames.empty() ? layOutFlat(input, options, {progress}) : layOutNested(input, options, progress);
}

/// Mirrors a top-down layout in its diagonal. The gaps beside the boxes grow to hold the captions.
Layout layOutLeftToRight(LayoutInput input, LayoutOptions options, Progress& progress)
{
    const std::vector<float> captionWidths = std::exchange(input.captionWidths, {});
    const double captionHeight = captionWidths.empty() ? 0 : options.captionHeight;
    options.edgeGap = std::max(options.edgeGap, captionHeight * 1.25);
    options.boxGap = std::max(options.boxGap, captionHeight * 2);
    for (QSizeF& size : input.boxes)
        size.transpose();
    Layout layout = layOutTopDown(input, options, progress);
    for (auto* rectangles : {&layout.boxes, &layout.frames}) {
        for (QRectF& rectangle : *rectangles)
            rectangle = {rectangle.topLeft().transposed(), rectangle.size().transposed()};
    }
    for (QPointF& point : layout.points)
        point = point.transposed();
    layout.size = layout.size.transposed() + QSizeF(0, captionHeight);
    for (Index box = 0; box < captionWidths.size(); ++box) {
        const QRectF& rectangle = layout.boxes[box];
        layout.captions.emplace_back(rectangle.center().x() - captionWidths[box] / 2, rectangle.bottom(),
                                     captionWidths[box], captionWidths[box] > 0 ? captionHeight : 0);
    }
    return layout;
}

} // namespace

Layout layOut(const LayoutInput& input, const LayoutOptions& options, Progress& progress)
{
    progress.beginStage(u"Laying out"_s);
    return options.isLeftToRight ? layOutLeftToRight(input, options, progress)
                                 : layOutTopDown(input, options, progress);
}

Layout layered::layOutFlat(const LayoutInput& input, const LayoutOptions& options, const Effort& whole)
{
    Progress& progress = whole.progress;
    const Components components = findComponents(input);
    if (components.count == 1)
        return layOutConnected(input, options, whole);

    const std::size_t total = input.boxes.size() + input.edges.size();
    std::size_t done = 0;
    std::vector<Index> numberInPart(input.boxes.size());
    std::vector<Layout> parts;
    std::vector<QSizeF> sizes;
    for (Index component = 0; component < components.count; ++component) {
        progress.poll();
        const LayoutInput part = partOf(input, components, component, numberInPart);
        const std::size_t size = part.boxes.size() + part.edges.size();
        const Effort effort{progress, whole.share * static_cast<double>(size) / static_cast<double>(total)};
        parts.push_back(part.edges.empty() ? layOutLoneBox(part, options) : layOutConnected(part, options, effort));
        sizes.push_back(parts.back().size);
        progress.report(done += size, total);
    }

    Layout layout{.size = {0, 0}};
    layout.boxes.resize(input.boxes.size());
    layout.captions.resize(input.captionWidths.size());
    layout.edges.resize(input.edges.size());
    const std::vector<QPointF> corners = packComponents(sizes, std::max(options.boxGap, options.rankGap));
    for (Index component = 0; component < components.count; ++component)
        insertPart(layout, parts[component], corners[component], components.boxes[component],
                   components.edges[component]);
    return layout;
}

} // namespace irscope
