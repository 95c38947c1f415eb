#pragma once

#include "model/diff/comparison.h"
#include "views/report/report.h"
#include "views/review.h"

namespace irscope {

struct ConversionVerdict;
struct TimedGraph;
struct Verification;

/// A document, and what it is held against, if anything.
struct ReportSubject {
    QString path;
    SnapshotPtr snapshot;
    /// Its `after` is the snapshot.
    std::optional<Comparison> comparison;
    QString beforePath;
    /// A conversion that made the snapshot, or exports it. May be null.
    ReviewPtr review;
    bool isReviewPending = false;
    bool hidesPaths = false;
    /// Matched to the snapshot. May be null.
    std::shared_ptr<const TimedGraph> timings;
    /// Of the comparison. May be null.
    std::shared_ptr<const Verification> verification;
    /// Whether saving the report runs both models, if there is no verification yet.
    bool verifies = false;
    /// On the review's result. May be null.
    std::shared_ptr<const ConversionVerdict> reviewVerdict;
};

/// As large as the format takes. Slow, so not for the GUI thread.
Report modelReport(const ReportSubject& subject, std::vector<Diagnostic> problems, const ReportFormat& format,
                   Progress& progress);

} // namespace irscope
