#pragma once

#include "model/containers/collection.h"

namespace irscope::containers {

/// The two tables of a MetaSchedule database. Both are quick.
bool holdsWorkloads(const Source& source);
bool holdsTuningRecords(const Source& source);

/// The workloads of a MetaSchedule database, one a line. A tuning record names its workload by position.
class Database : public Collection {
public:
    /// `records` may be null. Throws only Cancelled: a damaged line fails when it is opened.
    Database(SourcePtr workloads, const SourcePtr& records, const Readers& readers, Progress& progress);

    Kind kind() const override { return Kind::Database; }
    OpenedModule open(Index module, bool attachesWeights, Progress& progress) const override;

    const QString& workloadsPath() const { return m_source->path(); }
    /// The line of that workload with another module in it, and the same hash. Throws Failure.
    QByteArray lineWith(Index module, const QByteArray& savedJson) const;

private:
    /// The hash and the base64. Throws Failure.
    std::pair<QByteArray, QByteArray> fieldsOf(Index module) const;
    void describe(Index module, Progress& progress);
    void addRecords(const Source& records, Progress& progress);

    SourcePtr m_source;
    Readers m_readers;
    std::vector<std::string_view> m_lines;
};

/// From either table, with the other if it lies beside it. Throws Failure.
CollectionPtr listDatabase(const SourcePtr& source, const Readers& readers, Progress& progress);

} // namespace irscope::containers
