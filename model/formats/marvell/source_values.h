#pragma once

#include "model/document/conversion.h"
#include "model/graph/graph.h"
#include "model/program/program.h"

namespace irscope::marvell {

/// The values of a program that its source has too: inputs, and the results of nodes. The others lie inside an
/// operator.
class SourceValues {
public:
    explicit SourceValues(const LiftedSource& source);

    /// The node's id; "id.1" for one of several tensors; "id#2" in its function's second call. Empty for any other
    /// value.
    const QString& nameOf(Index value) const { return m_names[value]; }
    /// What the file itself calls it, if it does.
    const QString& nameInFile(Index value) const { return m_namesInFile[value]; }
    /// These give kNone if there is none.
    Index find(const QString& name) const { return m_byName.value(name, kNone); }
    Index nodeOf(Index record) const { return record < m_nodes.size() ? m_nodes[record] : kNone; }
    /// The node that has to run for the operation. kNone if it only declares a shape, or is part of a constant.
    Index nodeRunning(const program::Operation& operation) const;

private:
    void add(Index value, const QString& name, const QString& fileName);

    const Graph& m_graph;
    std::vector<Index> m_nodes; ///< by record
    std::vector<QString> m_names;
    std::vector<QString> m_namesInFile;
    QHash<QString, Index> m_byName;
    QHash<QString, int> m_repeats;
};

} // namespace irscope::marvell
