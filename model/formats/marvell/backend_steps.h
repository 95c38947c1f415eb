#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/executor/node_list.h"
#include "model/formats/tvm/executor/weights_document.h"

namespace irscope::marvell {

class ExportChanges;

/// The export's second and third steps for one region, and the list of what they change.
class BackendSteps {
public:
    /// Runs the second step on a serializer graph that has no malformed node. `sourceRecords` gives each
    /// node's record in the user's file, for changes and messages. Throws Failure to refuse.
    BackendSteps(const NodeList& graph, std::vector<Index> sourceRecords, std::vector<Diagnostic>& notes,
                 Progress& progress);

    /// The backend file, or the nodes file after nameConstants().
    QJsonObject root() const;
    /// The third step. Returns the text of the consts file.
    QByteArray nameConstants(const std::vector<NamedTensor>& constants);
    std::shared_ptr<const ChangeList> changes() const;

private:
    struct Kernel {
        Index source = kNone;
        QStringList constants; ///< the names of its const inputs
    };

    void numberNodes();
    void addInput(Index node);
    void addKernel(Index node);
    QJsonObject flattenedAttributes(Index node);
    void nameConstantsUsed(const Kernel& kernel, QJsonObject& attributes);
    QJsonValue renumbered(OutputRef ref, Index user, const QString& subject);
    void addRootFields();
    Change changeAt(Index node, const QString& field, const QString& before, const QString& after) const;
    Diagnostic noteAt(Index node, const QString& message) const;
    [[noreturn]] void refuse(Index node, const QString& cause) const;

    const NodeList& m_graph;
    std::vector<Index> m_sourceRecords;
    std::vector<Diagnostic>& m_notes;
    Progress& m_progress;
    std::shared_ptr<ExportChanges> m_changes;
    std::vector<Index> m_order;     ///< the graph's inputs, then its kernels
    std::vector<Index> m_positions; ///< by node of the graph; kNone for a constant
    Index m_inputCount = 0;
    std::vector<Kernel> m_kernels;
    QJsonArray m_nodes;
    QJsonObject m_root;
};

/// Indented by two spaces, as TVM writes the final files.
QByteArray indentedJson(const QJsonObject& root);

} // namespace irscope::marvell
