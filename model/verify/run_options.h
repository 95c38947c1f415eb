#pragma once

#include "model/analysis/npz.h"
#include "model/analysis/snapshot.h"
#include "model/program/program.h"

namespace irscope {

/// The catalog's liftDocument(), which this folder cannot name.
using LiftFunction = std::function<program::Program(const SourceDocument&, const OperatorRegistry&,
                                                    const program::ShapeOverrides&, Progress&)>;

/// For a size that neither the model, the user nor an input sets.
constexpr std::int64_t kDefaultSize = 2;

struct RunOptions {
    /// Matched by name, and the others are ignored. One without a name is for the only input that is no weight.
    std::vector<NamedArray> inputs;
    /// Fills the inputs that are left.
    std::uint64_t seed = 0;
    /// In bytes. Absent for all that the system has free.
    std::optional<double> memoryLimit;
};

struct UsedInput {
    enum class Origin { Given, Seed, OtherModel };

    QString name;
    program::Type type;
    Origin origin = Origin::Seed;
};

} // namespace irscope
