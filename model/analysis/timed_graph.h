#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/timings.h"

namespace irscope {

/// Why a time belongs to its node, or why it has none.
enum class TimeMatch : std::uint8_t {
    Name,
    Hash,
    Order,
    Sum,
    // Guesses.
    Shared,
    OtherHash,
    NameAlone,
    // Without a node.
    UnknownName,
    OtherKernel,
    OtherShape,
    Overhead,
    NoGraph,
};

/// A node with its time, or a row that has no node.
struct TimedEntry {
    Index node = kNone;
    Index row = kNone; ///< the first that it is made from
    double microseconds = 0;
    qint64 calls = 1;
    TimeMatch match = TimeMatch::NoGraph;

    bool isGuess() const { return node != kNone && match >= TimeMatch::Shared; }
    QString matchText() const;
};

/// A file's times, matched to the nodes of a graph.
struct TimedGraph {
    SnapshotPtr snapshot; ///< null for a file of timings alone
    TimingsPtr document;
    QString path;
    const TimingTable* table = nullptr; ///< one of the document's
    std::vector<TimedEntry> entries;    ///< the slowest first
    std::vector<Index> untimed;         ///< nodes that compute, in functions where others have a time
    qint64 timedNodes = 0;
    qint64 guessedNodes = 0;
    qint64 unmatchedRows = 0;
    qint64 inputRows = 0;    ///< rows of inputs and weights, which have no entry
    double microseconds = 0; ///< of all entries
    /// What the user must be told about the file and the match.
    std::vector<Diagnostic> notes;

    /// The node's id, or else the row's name.
    const QString& nameOf(const TimedEntry& entry) const;
    double percentOf(const TimedEntry& entry) const;
    /// "5.65 ms on 356 nodes, 81 of them guessed; 2 rows without a node".
    QString summary() const;
};

using TimedGraphPtr = std::shared_ptr<const TimedGraph>;

/// Of several tables, it takes the one that fits best.
TimedGraphPtr matchTimings(const TimingsPtr& timings, const QString& path, const SnapshotPtr& snapshot,
                           Progress& progress);
/// The rows of the last table, without a graph.
TimedGraphPtr listTimings(const TimingsPtr& timings, const QString& path);

} // namespace irscope
