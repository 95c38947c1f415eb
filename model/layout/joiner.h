#pragma once

#include "model/layout/phases.h"

namespace irscope::layered {

/// Makes one layout of those of its parts. A part can be freed once it is added, so the next finds its memory mapped.
class Joiner {
public:
    Joiner(const LayoutInput& input, const Parts& parts);

    /// The parts come in their order. A corner may lie left of the origin.
    void add(const Layout& part, QPointF corner);
    Layout finish() &&;

private:
    void makeRoom();

    const LayoutInput& m_input;
    const Parts& m_parts;
    Index m_added = 0;
    double m_left = 0;
    Layout m_whole{.size = {0, 0}};
};

} // namespace irscope::layered
