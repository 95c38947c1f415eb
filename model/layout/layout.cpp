#include "model/layout/layout.h"

#include "model/core/parallel.h"
#include "model/layout/joiner.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

using namespace Qt::StringLiterals;

namespace irscope {
namespace {

using namespace layered;

Layout layOutRanked(const LayoutInput& input, const Ranks& ranks, const LayoutOptions& options, const Effort& effort)
{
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
LayoutInput partOf(const LayoutInput& whole, const Parts& parts, Index which, std::vector<Index>& numberInPart)
{
    LayoutInput part;
    part.boxes.reserve(parts.boxes[which].size());
    part.edges.reserve(parts.edges[which].size());
    for (const Index box : parts.boxes[which]) {
        numberInPart[box] = part.boxes.size();
        part.boxes.push_back(whole.boxes[box]);
        if (!whole.captionWidths.empty())
            part.captionWidths.push_back(whole.captionWidths[box]);
    }
    for (const Index id : parts.edges[which]) {
        const LayoutEdge& edge = whole.edges[id];
        part.edges.push_back({numberInPart[edge.from], numberInPart[edge.to], edge.port});
    }
    return part;
}

double shareOf(const LayoutInput& part, const LayoutInput& whole)
{
    return static_cast<double>(part.boxes.size() + part.edges.size())
           / static_cast<double>(whole.boxes.size() + whole.edges.size());
}

/// The boxes that are alone at the top and at the bottom, or kNone.
std::pair<Index, Index> loneEnds(const Ranks& ranks)
{
    const auto loneAt = [&](std::int32_t rank) {
        return std::ranges::count(ranks, rank) == 1 ? static_cast<Index>(std::ranges::find(ranks, rank) - ranks.begin())
                                                    : kNone;
    };
    return {loneAt(0), loneAt(std::ranges::max(ranks))};
}

/// Lays the sections out on all cores, and hangs each from the waist that it shares with the one before.
Layout layOutSections(const LayoutInput& input, const Parts& sections, const Ranks& roughRanks,
                      const LayoutOptions& options, const Effort& whole)
{
    // One for the even sections and one for the odd, since neighbours share a box.
    std::vector numberInPart(2, std::vector<Index>(input.boxes.size()));
    std::vector<Layout> layouts(sections.count);
    std::vector<std::pair<Index, Index>> waists(sections.count);
    std::vector<std::atomic<bool>> isDue(sections.count);

    Joiner joiner(input, sections);
    std::mutex joining;
    Index next = 0;
    QPointF waist;
    const auto joinThoseDone = [&] {
        const std::unique_lock lock(joining, std::try_to_lock);
        // Taking the mark away keeps the other threads from going on after an exception.
        for (; lock && next < sections.count && isDue[next].exchange(false); ++next) {
            const Layout layout = std::move(layouts[next]);
            const QPointF corner = next == 0 ? QPointF() : waist - layout.boxes[waists[next].first].topLeft();
            joiner.add(layout, corner);
            if (next + 1 < sections.count)
                waist = corner + layout.boxes[waists[next].second].topLeft();
        }
    };
    forEachInParallel(sections.count, [&](std::size_t section) {
        const LayoutInput part = partOf(input, sections, section, numberInPart[section % 2]);
        const Effort effort{whole.progress, whole.share * shareOf(part, input), shareOf(part, input)};
        Ranks rough;
        for (const Index box : sections.boxes[section])
            rough.push_back(roughRanks[box]);
        startAtZero(rough);
        waists[section] = loneEnds(rough);
        const Ranks shorter = rankBoxes(breakCycles(part), effort);
        const auto [top, bottom] = loneEnds(shorter);
        const bool keepsWaists = (section == 0 || top == waists[section].first)
                                 && (section + 1 == sections.count || bottom == waists[section].second);
        layouts[section] = layOutRanked(part, keepsWaists ? shorter : rough, options, effort);
        isDue[section] = true;
        joinThoseDone();
    });
    joinThoseDone();
    return std::move(joiner).finish();
}

Layout layOutConnected(const LayoutInput& input, const AcyclicGraph& graph, const LayoutOptions& options,
                       const Effort& effort)
{
    if (input.boxes.size() >= 2 * kLeastBoxesInSection) {
        const Ranks ranks = rankRoughly(graph);
        if (const Parts sections = findSections(input, ranks); sections.count > 1)
            return layOutSections(input, sections, ranks, options, effort);
    }
    return layOutRanked(input, rankBoxes(graph, effort), options, effort);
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
    Parts components;
    AcyclicGraph ifConnected;
    doBoth(
        input.boxes.size(), [&] { ifConnected = breakCycles(input); }, [&] { components = findComponents(input); });
    if (components.count == 1)
        return layOutConnected(input, ifConnected, options, whole);

    const std::size_t total = input.boxes.size() + input.edges.size();
    std::size_t done = 0;
    std::vector<Index> numberInPart(input.boxes.size());
    std::vector<Layout> parts;
    std::vector<QSizeF> sizes;
    for (Index component = 0; component < components.count; ++component) {
        progress.poll();
        const LayoutInput part = partOf(input, components, component, numberInPart);
        const Effort effort{progress, whole.share * shareOf(part, input)};
        parts.push_back(part.edges.empty() ? layOutLoneBox(part, options)
                                           : layOutConnected(part, breakCycles(part), options, effort));
        sizes.push_back(parts.back().size);
        progress.report(done += part.boxes.size() + part.edges.size(), total);
    }
    const std::vector<QPointF> corners = packComponents(sizes, std::max(options.boxGap, options.rankGap));
    Joiner joiner(input, components);
    for (Index component = 0; component < components.count; ++component)
        joiner.add(parts[component], corners[component]);
    return std::move(joiner).finish();
}

} // namespace irscope
