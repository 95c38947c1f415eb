#pragma once

#include "model/core/index.h"

#include <QRectF>

#include <functional>

namespace irscope {

/// A packed R-tree: finds what is on screen or under the cursor without looking at the rest.
class RectIndex {
public:
    /// Return true to have the group's members visited, or false once it has been dealt with as a whole.
    using GroupVisitor = std::function<bool(const QRectF& bounds, Index firstItem)>;

    RectIndex() = default;
    explicit RectIndex(const std::vector<QRectF>& rects);

    /// Visits each item whose rectangle touches the area. Lines, which have no width, count too.
    void visit(const QRectF& area, const std::function<void(Index item)>& visitItem,
               const GroupVisitor& visitGroup = nullptr) const;

private:
    std::vector<Index> m_items;
    std::vector<std::vector<QRectF>> m_levels; ///< the items' rectangles first, the root last
};

} // namespace irscope
