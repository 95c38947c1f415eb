// Lays out the graph on standard input: the counts of boxes and edges, each box's size, then each edge's ends and port.
// Prints the picture's size, then a line of points for each edge.

#include "model/layout/layout.h"

#include <iostream>

using namespace irscope;

int main()
{
    std::size_t boxCount = 0;
    std::size_t edgeCount = 0;
    std::cin >> boxCount >> edgeCount;
    LayoutInput input;
    input.boxes.resize(boxCount);
    input.edges.resize(edgeCount);
    for (QSizeF& box : input.boxes)
        std::cin >> box.rwidth() >> box.rheight();
    for (LayoutEdge& edge : input.edges)
        std::cin >> edge.from >> edge.to >> edge.port;

    Progress progress;
    const Layout layout = layOut(input, {.allowStubs = false}, progress);
    std::cout << std::fixed << layout.size.width() << ' ' << layout.size.height() << '\n';
    for (const EdgeRoute& route : layout.edges) {
        for (const QPointF& point : route.points.of(layout.points))
            std::cout << point.x() << ' ' << point.y() << ' ';
        std::cout << '\n';
    }
}
