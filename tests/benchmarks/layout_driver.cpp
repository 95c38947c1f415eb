// Lays out the graph on standard input, for layout_benchmark.py.
// In:  the counts of boxes and edges, "width height caption" for each box, "from to port" for each edge.
// Out: "seconds cut-edges width height peak-MiB", then with --geometry a line for each box and for each edge.
#include "model/layout/layout.h"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <string>

using namespace irscope;

namespace {

/// Not getrusage(), whose peak includes that of the parent from before exec().
double peakMebibytes()
{
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes / 1024;
}

} // namespace

int main(int argc, char**)
{
    std::ios::sync_with_stdio(false);
    std::size_t boxCount = 0;
    std::size_t edgeCount = 0;
    std::cin >> boxCount >> edgeCount;
    LayoutInput input;
    while (std::cin && input.boxes.size() < boxCount) {
        QSizeF& box = input.boxes.emplace_back();
        std::cin >> box.rwidth() >> box.rheight() >> input.captionWidths.emplace_back();
    }
    while (std::cin && input.edges.size() < edgeCount) {
        LayoutEdge& edge = input.edges.emplace_back();
        std::cin >> edge.from >> edge.to >> edge.port;
        if (std::max(edge.from, edge.to) >= boxCount)
            std::cin.setstate(std::ios::failbit);
    }
    if (!std::cin) {
        std::cerr << "standard input is no graph\n";
        return 2;
    }

    Progress progress;
    const std::clock_t start = std::clock();
    const Layout layout = layOut(input, {}, progress);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

    std::cout.precision(12);
    std::cout << seconds << ' ' << std::ranges::count_if(layout.edges, &EdgeRoute::isCut) << ' ' << layout.size.width()
              << ' ' << layout.size.height() << ' ' << peakMebibytes() << '\n';
    if (argc < 2)
        return 0;
    for (Index box = 0; box < boxCount; ++box)
        std::cout << layout.boxes[box].x() << ' ' << layout.boxes[box].y() << ' ' << layout.captions[box].x() << '\n';
    for (const EdgeRoute& route : layout.edges) {
        for (const QPointF point : route.points.of(layout.points))
            std::cout << point.x() << ' ' << point.y() << ' ';
        std::cout << '\n';
    }
}
