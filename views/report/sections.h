#pragma once

#include "views/report/model_report.h"

namespace irscope {

/// The subject must have a comparison.
ReportSection differencesSection(const ReportSubject& subject, qint64 mostRows);
/// These two take a subject with a review: its changes counted by reason, and each single one.
ReportSection conversionSection(const ReportSubject& subject);
ReportSection changesSection(const ReportSubject& subject, qint64 mostRows);
/// The times of the nodes, and the rows that have no node.
std::vector<ReportSection> timingSections(const std::shared_ptr<const TimedGraph>& timed, bool hidesPaths);
/// The entry function. A comparison's differences are marked, and the old graph follows if nodes were removed.
std::vector<ReportSection> graphSections(const ReportSubject& subject, Index mostBoxes, Progress& progress);

} // namespace irscope
