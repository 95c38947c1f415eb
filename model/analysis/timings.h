#pragma once

#include "model/document/document.h"

namespace irscope {

/// One measurement. It names a node, or the kernel that nodes call, or both.
struct TimingRow {
    QString node;
    QString kernel;
    QString hash;
    QString device;
    /// Of a result, as "1,3,8".
    std::optional<QString> shape;
    /// Of all its calls together.
    double microseconds = 0;
    qint64 calls = 1;
    /// The runtime's own work, such as an allocation, which need not be a node.
    bool isOverhead = false;

    const QString& name() const;
};

/// The times of one run, whichever profiler took them.
struct TimingTable {
    std::vector<TimingRow> rows;
    /// Its form keeps the rows in the order of the calls.
    bool isInRunOrder = false;
    /// Whether the rows' shapes are of a node's last result, rather than its first.
    bool hasLastShapes = false;
    QString place;
    std::vector<Diagnostic> problems;

    double microseconds() const;
};

class TimingsDocument : public SourceDocument {
public:
    Dialect dialect() const final { return Dialect::Timings; }
    /// At least one, and each has a row. The records are the rows of the last.
    virtual const std::vector<TimingTable>& tables() const = 0;
};

using TimingsPtr = std::shared_ptr<const TimingsDocument>;

/// Null for any other document.
TimingsPtr asTimings(const DocumentPtr& document);

/// "1.64 ms".
QString durationText(double microseconds);

} // namespace irscope
