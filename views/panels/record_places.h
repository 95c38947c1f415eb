#pragma once

#include "model/analysis/snapshot.h"

#include <QHash>

namespace irscope {

/// Names a record after the part of the model that it belongs to.
class RecordPlaces {
public:
    struct Place {
        QString name; ///< a node's id, a function's name, or a word for the file; empty for no record
        Index record; ///< the one to show: the same, or its node's where that lies too far to be found from it
    };

    /// The snapshot may be null.
    explicit RecordPlaces(SnapshotPtr snapshot);

    Place placeOf(Index record) const;

private:
    SnapshotPtr m_snapshot;
    QHash<Index, Index> m_functionOfRecord;
};

} // namespace irscope
