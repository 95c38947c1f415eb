#pragma once

#include "model/diff/outline.h"

namespace irscope::diff {

/// An index on the first side and one on the second.
using Pair = std::array<Index, 2>;

/// The places of the equal items that the fewest insertions, deletions and replacements keep, in
/// order. Exact up to a thousand edits. Beyond that it is a close guess, so that time stays linear.
std::vector<Pair> alignSequences(std::span<const Hash> first, std::span<const Hash> second, Progress& progress);

/// The places of the keys that each side has exactly once, in the first side's order. 0 is no key.
std::vector<Pair> pairUniqueKeys(std::span<const Hash> first, std::span<const Hash> second);

/// Pairs each index with at most one of the other side. The more often a pair is listed, the sooner it wins.
std::vector<Pair> pairByVotes(const std::vector<Pair>& votes);

} // namespace irscope::diff
