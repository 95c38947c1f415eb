#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// What a user may set of a model, as its file has it.
struct SettableSizes {
    struct Input {
        QString name;
        ValueType type;
    };
    std::vector<Input> inputs;
    QStringList symbols;
};

/// Whether its other shapes follow from those of its inputs.
bool canSetShapes(const Snapshot& snapshot);
/// For such a snapshot, without overrides. Throws Failure if the program is refused.
SettableSizes settableSizesOf(const Snapshot& snapshot, Progress& progress);

} // namespace irscope
