#pragma once

#include "model/document/document.h"
#include "model/formats/tvm/executor/node_list.h"
#include "model/graph/graph_builder.h"

namespace irscope {

/// What the formats with a NodeList share: each node is a record, and saving keeps the file's bytes.
class NodeListDocument : public SourceDocument {
public:
    /// Throws Failure.
    NodeListDocument(std::shared_ptr<const Source> source, Progress& progress);

    const NodeList& nodes() const { return *m_nodes; }
    const Source& source() const { return *m_source; }

    std::optional<QString> version() const override { return std::nullopt; }
    const Records& records() const override { return *m_records; }
    void write(QIODevice& device, Progress& progress) const override;

protected:
    /// The root's members, but for the wiring, as the model's attributes.
    void addModelAttributes(GraphBuilder& builder) const;
    /// These two need a builder whose first nodes are the list's, with the list's output counts.
    void appendOperands(Index node, std::vector<Operand>& operands) const;
    void addOutputs(GraphBuilder& builder) const;
    void addSourceNotes(std::vector<Diagnostic>& notes) const;
    /// For a format that gives every output a shape: one warning if the graph lacks any.
    void noteMissingShapes(const Graph& graph, std::vector<Diagnostic>& notes) const;
    /// The wiring's problems, and one for each top-level key that is neither wiring nor known.
    std::vector<Diagnostic> checkWiring(const QStringList& argumentOps, const QStringList& knownKeys,
                                        Severity ofUnknownKeys = Severity::Warning) const;

private:
    std::shared_ptr<const Source> m_source;
    std::shared_ptr<const NodeList> m_nodes;
    std::shared_ptr<const Records> m_records;
};

/// Whether the source is a JSON object with a list of such nodes. Throws Failure for broken JSON that may be one.
bool holdsNodeList(const Source& source);
/// A setting with the type that its text shows: "3" is a number, "(3, 3)" and "[5L, 5L]" are lists.
AttributeValue settingValue(const QJsonValue& value);
/// For formats that name no release. Throws Failure unless `release` is empty.
void refuseRelease(const SourceDocument& document, const QString& release);

} // namespace irscope
