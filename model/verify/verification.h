#pragma once

#include "model/diff/comparison.h"
#include "model/verify/distance.h"
#include "model/verify/run_options.h"

namespace irscope {

struct VerifyOptions {
    RunOptions run;
    Tolerance tolerance;
    /// Whether a result may be NCHW on one side and NHWC on the other, where one is a Marvell graph.
    bool allowsOtherLayout = true;
    /// How messages call the two.
    QString nameA = QStringLiteral("the first model");
    QString nameB = QStringLiteral("the second model");
    /// How many seeds are tried at least, where an input is seeded and the results agree.
    int leastSeeds = 1;
};

/// Whether two models, A and B, compute the same. B is the reference.
struct Verification {
    enum class Verdict { Agree, Differ, CannotTell };

    struct Output {
        QString name; ///< "output_0"
        program::Type type;
        Distance distance;
    };
    /// A node of A and its partner. Against recorded results, `b` is kNone and `idB` names the array.
    struct NodeError {
        Index a = kNone;
        Index b = kNone;
        QString idA;
        QString idB;
        Distance distance; ///< of the worst of its tensors
    };

    Verdict verdict = Verdict::CannotTell;
    /// One line, as a lower-case clause: "the results differ, first at batch_norm_2".
    QString text;
    std::vector<UsedInput> inputs; ///< of A
    std::uint64_t seed = 0;        ///< of the run that the figures are from
    std::vector<Output> outputs;   ///< empty if nothing was run
    /// Each matched node that ran in both, weights aside.
    std::vector<NodeError> nodes;
    /// The first node that differs although its inputs agree. Absent if the verdict is Agree.
    std::optional<NodeError> firstDivergence;
    std::vector<Diagnostic> notes;
    /// Whose graphs the nodes are of. Against recorded results it has only `before`.
    Comparison comparison;
    /// On how many of the least number of seeds they agree. The figures are those of the worst of these runs.
    int agreeingSeeds = 1;
};

/// "agree", "differ" or "cannot tell".
QString verdictName(Verification::Verdict verdict);

/// Runs `before` as A and `after` as B on the same inputs. What keeps either from running becomes the verdict
/// CannotTell, so it throws only Cancelled and std::bad_alloc.
Verification verifyModels(const Comparison& comparison, const LiftFunction& lift, const VerifyOptions& options,
                          Progress& progress);
/// The same against the arrays output_0, output_1... of a run elsewhere. Arrays that are named after inputs fill those
/// that the options leave open, and arrays that are named after nodes are compared with them.
Verification verifyRecorded(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                            const LiftFunction& lift, const VerifyOptions& options, Progress& progress);

} // namespace irscope
