#pragma once

#include "views/report/report.h"

namespace irscope {

/// Each takes a report that writeReport() has fitted to its format: but for JSON, no text has a control character.
/// Its last section is about the report itself.
void writeHtmlReport(const Report& report, QIODevice& device, Progress& progress);
void writePdfReport(const Report& report, QIODevice& device, Progress& progress);
void writeMarkdownReport(const Report& report, QIODevice& device, Progress& progress);
void writeCsvReport(const Report& report, QIODevice& device, Progress& progress);
void writeJsonReport(const Report& report, QIODevice& device, Progress& progress);

/// "parameter_bytes" for "Parameter bytes".
QString reportKey(const QString& title);
/// Throws Failure.
void writeUtf8(QIODevice& device, const QString& text);
void forEachRow(const ReportTable& table, Progress& progress, const std::function<void(const ReportRow&)>& take);

} // namespace irscope
