#pragma once

#include "views/compare/difference_marks.h"
#include "views/report/report.h"

namespace irscope {

/// Draws one side of a comparison in a report as the window does.
class ComparedDrawing {
public:
    ComparedDrawing(const Comparison& comparison, int side, bool hidesPaths);

    /// For the scene's options.
    const DifferingRows& rows() const { return m_rows; }
    /// Whether the node differs, or something inside it.
    bool differs(Index node) const { return m_marks[node].color.isValid(); }
    ReportPicture pictureOf(Scene scene) const;

private:
    std::vector<NodeMark> m_marks;
    DifferingRows m_rows;
    bool m_hidesPaths;
};

} // namespace irscope
