#pragma once

#include "model/analysis/timings.h"

class QJsonObject;

namespace irscope::timings {

enum class Form : std::uint8_t { DebugTrace, DebugTable, ProfilerJson, ProfilerCsv, ProfilerTable };

/// What a file holds. No table is empty.
struct Tables {
    Form form = Form::DebugTrace; ///< of the last
    std::vector<TimingTable> tables;
};

/// Chrome's trace events, as an object or a bare list.
TimingTable readTrace(const QJsonDocument& trace, Progress& progress);
/// What the profiler's `Report.json()` gives.
TimingTable readProfile(const QJsonObject& report, Progress& progress);

/// Whether a line of the text starts a table.
bool holdsTableHeader(std::string_view text);
/// The printed tables, CSV and one-line JSON reports among a program's output.
Tables readPrinted(const Source& source, Progress& progress);

/// A profiler's row. `arguments` is "float32[1, 3], int32[2]", which ends with the results.
TimingRow profiledCall(const QString& name, QStringView arguments);
/// "1,3" for "1, 3" or Python's "1L, 3L,". Empty if it is no list of sizes.
std::optional<QString> shapeOf(QStringView sizes);
/// Not negative, and small enough that sums stay finite.
bool isDuration(double microseconds);
/// Adds the warning that so many lines or events were passed over, if any were.
void warnOfUnread(TimingTable& table, const QString& firstPlace, qint64 count, const QString& noun);

} // namespace irscope::timings
