#pragma once

#include "model/analysis/blocks.h"
#include "views/report/model_report.h"

namespace irscope {

struct ComparedBlocks;

qint64 operatorCountOf(const Snapshot& snapshot);
ReportCell totalCell(const Total& total);
ReportCell changeOfTotal(const Total& before, const Total& after);

/// For Report::verdict. The costs and the problems are those of the subject's snapshot.
std::vector<ReportCell> verdictOf(const ReportSubject& subject, const ComparedBlocks* blocks, const Costs& costs,
                                  std::span<const Diagnostic> problems);
ReportSection verificationSection(const Verification& verification);
ReportSection beforeAndAfterSection(const ReportSubject& subject, const Snapshot& before, const Costs& costsBefore,
                                    const Costs& costsAfter);
/// The subject must have a comparison.
ReportSection differencesSection(const ReportSubject& subject, const std::shared_ptr<const ComparedBlocks>& blocks,
                                 const ReportFormat& format);
/// Each difference with the nodes around it, before and after.
ReportSection neighbourhoodSection(const Comparison& comparison, const ComparedBlocks& blocks, bool hidesPaths,
                                   std::size_t mostPlaces, Progress& progress);
/// The totals and a picture of the entry function's blocks, if it has any. `compared` is null without a comparison.
std::optional<ReportSection> blocksSection(const ReportSubject& subject, const BlockTreePtr& blocks,
                                           const ComparedBlocks* compared, const ReportFormat& format,
                                           Progress& progress);
/// These two take a subject with a review: its changes counted by reason, and each single one.
ReportSection conversionSection(const ReportSubject& subject);
ReportSection changesSection(const ReportSubject& subject, qint64 mostRows);
/// The times of the nodes, and the rows that have no node.
std::vector<ReportSection> timingSections(const std::shared_ptr<const TimedGraph>& timed, bool hidesPaths);
/// The entry function. A comparison's differences are marked, and the old graph follows if nodes were removed.
std::vector<ReportSection> graphSections(const ReportSubject& subject, const ReportFormat& format, Progress& progress);

} // namespace irscope
