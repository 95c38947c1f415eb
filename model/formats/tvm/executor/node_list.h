#pragma once

#include "model/core/failure.h"
#include "model/core/json_tree.h"
#include "model/core/progress.h"
#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>

namespace irscope {

/// One output of one node, which the file writes as [node, output, version].
struct OutputRef {
    Index node = kNone; ///< kNone if the reference is malformed or dangles
    Index output = 0;
};

/// The wiring of a JSON graph with `nodes`, `heads` and perhaps `arg_nodes` and `node_row_ptr`: an
/// executor graph, an NNVM or MXNet symbol, or a BYOC graph. Every OutputRef in it is valid or kNone.
class NodeList {
public:
    /// The members of a node that every format has.
    struct Parts {
        JsonView op;
        JsonView name;
        JsonView inputs;
        /// `attrs`, and the names that the key had before. Later ones override earlier ones.
        std::array<JsonView, 3> settings;

        JsonView setting(std::string_view key) const;
    };

    /// Throws Failure if there is no list of nodes. All other damage goes to problems().
    NodeList(std::shared_ptr<const Source> source, Progress& progress);

    Index size() const { return static_cast<Index>(m_inputsOf.size()); }
    JsonView rootView() const { return m_root; }
    JsonView nodeView(Index node) const { return m_nodes[node]; }
    JsonView inputView(Index node, Index input) const { return m_inputViews[m_inputsOf[node].first + input]; }
    Parts partsOf(Index node) const;

    /// Copies, for checking and editing.
    QJsonObject node(Index node) const { return m_nodes[node].toValue().toObject(); }
    QJsonObject rootWithoutNodes() const;
    /// A node's `attrs`, under any of the names that the key has had.
    static QJsonObject settingsOf(const QJsonObject& node);

    std::span<const OutputRef> inputsOf(Index node) const { return m_inputsOf[node].of(m_inputs); }
    std::size_t inputCount() const { return m_inputs.size(); }
    std::span<const OutputRef> heads() const { return m_heads; }
    Index outputCount(Index node) const { return m_firstEntries[node + 1] - m_firstEntries[node]; }
    /// The position of an output in the lists that run over all outputs of all nodes.
    Index entryOf(OutputRef ref) const { return m_firstEntries[ref.node] + ref.output; }
    Index entryCount() const { return m_firstEntries.back(); }
    /// Whether inputs are given by name, as in a debug dump, so that the edges are guesses.
    bool hasNamedInputs() const { return m_hasNamedInputs; }

    const std::vector<Diagnostic>& problems() const { return m_problems; }
    /// A diagnostic at "node 3 (conv0)", or at `heads` for kNone.
    Diagnostic problemAt(Index node, const QString& message, Severity severity = Severity::Error) const;
    /// Appends what is wrong with `arg_nodes`, given the values of `op` that mark an argument.
    void checkArgumentNodes(const QStringList& argumentOps, std::vector<Diagnostic>& problems) const;

private:
    void readNodes(Progress& progress);
    OutputRef readReference(JsonView value, Index user, qsizetype position);
    bool takeRowPointers(const std::vector<std::int64_t>& numbers);
    void deriveOutputCounts();
    void guessNamedInputs(Progress& progress);
    void dropMissingOutputs(std::span<OutputRef> references, Index user);
    void checkOrder(Progress& progress);
    std::size_t entryLimit() const;

    std::shared_ptr<const Source> m_source;
    JsonView m_root;
    QVarLengthArray<JsonView, 8> m_nodes;
    std::vector<Range> m_inputsOf;
    std::vector<OutputRef> m_inputs;
    std::vector<JsonView> m_inputViews;
    std::vector<OutputRef> m_heads;
    std::vector<Index> m_firstEntries;
    bool m_hasNamedInputs = false;
    std::vector<Diagnostic> m_problems;
};

/// Compact JSON for a value of any type, fit for one line and shortened if long.
QString jsonText(const QJsonValue& value);
/// The numbers of a list of whole numbers; nothing for any other value.
std::optional<std::vector<std::int64_t>> wholeNumbers(const QJsonValue& value);
/// For drawing a shape: as wholeNumbers(), but a number may also be written as text.
std::optional<std::vector<std::int64_t>> extentsIn(const QJsonValue& value);
QJsonArray numbersJson(const std::vector<std::int64_t>& numbers);

} // namespace irscope
