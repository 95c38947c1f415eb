#pragma once

#include "model/formats/tvm/timings/timing_forms.h"

namespace irscope::timings {

/// What a line below a table's header is.
struct TableLine {
    enum class Kind : std::uint8_t {
        Other, ///< another program's output, or a damaged row
        Blank, ///< or a rule
        Row,
        Sum, ///< of the rows, which ends the table
        End,
    };

    Kind kind = Kind::Other;
    TimingRow row;
    /// The debug executor repeats a node's row for each of its outputs.
    qint64 outputs = 1;
    /// Of a line that is no row, and so is more likely a damaged one than other output.
    bool hasAllFields = false;
};

/// How to read the lines below a header. Both may start with anything, such as a time stamp.
struct TableHeader {
    Form form = Form::DebugTable;
    std::function<TableLine(const QString& line)> read;
};

/// The debug executor's table, the profiler's, or the statistics of the virtual machine of TVM 0.6 and 0.7.
std::optional<TableHeader> printedHeader(const QString& line);
/// With commas, semicolons or tabs.
std::optional<TableHeader> csvHeader(const QString& line);

} // namespace irscope::timings
