#pragma once

#include "model/diff/graph_diff.h"
#include "model/verify/distance.h"
#include "model/verify/runnable.h"

namespace irscope {

/// A run with its inner values. Of a value that is made several times it has the first.
struct Trace {
    program::Arrays results;
    program::Arrays activations; ///< by value; null for the others
    std::vector<Index> order;    ///< by value: when it was made, or kNone
};

Trace traceOf(const Runnable& model, program::Arrays arguments, Progress& progress);
double traceBytes(const Runnable& model);

/// A value of A, and what it was compared with.
struct ValuePair {
    Index node = kNone;
    Index otherNode = kNone;  ///< kNone for a recorded array
    Index otherValue = kNone; ///< the same
    QString otherName;
    Distance distance;
};

/// By A's value.
using ValuePairs = QHash<Index, ValuePair>;

struct TracedModel {
    const Runnable& model;
    const Trace& trace;
};

/// By the diff's matching. Where that has no partner of the same operator, a value of B that agrees will do.
ValuePairs pairValues(const TracedModel& a, const TracedModel& b, const GraphDiff& diff, const Tolerance& tolerance,
                      Progress& progress);

/// Visits each value that the roots are made from once, the roots included. It goes on past a value only if `visit`
/// gives true. `user` is the value from which it came, or kNone.
void walkBack(const program::Program& program, const std::vector<Index>& roots,
              const std::function<bool(Index value, Index user)>& visit);

/// The earliest value from which a difference leads to the roots, or kNone.
Index firstDivergingValue(const TracedModel& a, const ValuePairs& pairs, const std::vector<Index>& roots);

} // namespace irscope
