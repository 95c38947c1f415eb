#pragma once

#include "model/program/interpreter.h"
#include "model/verify/run_options.h"
#include "model/verify/seeding.h"

namespace irscope {

/// A program beside the graph that it was lifted from.
struct Runnable {
    struct Input {
        QString name; ///< unique
        Index value = kNone;
        program::Type type; ///< static once the shapes are set, even where the program's is not
        Role role;
        bool isWeight = false;
    };
    /// The tensors of a node. It has one site for each call of its function.
    struct Site {
        Index node = kNone;
        std::vector<Index> values;
    };

    SnapshotPtr snapshot;
    program::Program program;
    std::vector<Input> inputs;
    std::vector<Site> sites; ///< producers before their users
    /// By value: the first node that has it. kNone for a step inside a node.
    std::vector<Index> nodeOfValue;

    const Graph& graph() const { return snapshot->graph; }
    /// kNone if there is none.
    Index nodeOf(const program::Operation& operation) const;
    /// Empty for kNone.
    QString idOf(Index node) const;
    /// Whether it is a node's value, and neither a weight nor a constant.
    bool isActivation(Index value) const;
    double inputBytes() const;
    /// Names the node in a Failure.
    program::Arrays run(program::Arrays arguments, Progress& progress, const program::Observer& observer) const;
};

/// Throws Failure with all that keeps it from running, except what may come from shapes that are still open.
Runnable liftToRun(const SnapshotPtr& snapshot, const LiftFunction& lift, Progress& progress);

/// Gives every input a static shape: its own in `shapes`, or else one with kDefaultSize, which `notes` then tells.
/// Throws Failure with all that keeps it from running.
void setInputShapes(Runnable& model, const QHash<QString, program::Ints>& shapes, const LiftFunction& lift,
                    std::vector<Diagnostic>& notes, Progress& progress);

/// "output_0".
QString outputName(std::size_t position);
/// The node's id, or "id.1" for one of its several tensors.
QString tensorName(const Node& node, std::size_t field, std::size_t fieldCount);
/// "a, b, c and 4 more".
QString someOf(const QStringList& names, qsizetype most = 5);

} // namespace irscope
