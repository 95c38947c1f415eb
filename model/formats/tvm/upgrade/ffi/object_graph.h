#pragma once

#include "model/formats/tvm/upgrade/ffi/step_changes.h"

#include <deque>

namespace irscope::upgrade::ffi {

constexpr Index kNull = 0;

/// A file's objects on their way to 0.26, free of either layout. Every value is a node, a number in a field too, so a
/// rule need not know which releases stored it inline. Record r of the table that was read is node r + 1.
/// Any accessor takes any node, and gives null or nothing where the node lacks what is asked for.
class ObjectGraph {
public:
    struct Member {
        std::string_view name;
        Index value = kNull;
    };
    /// The release that wrote the file.
    struct Writer {
        Release release;
        bool isDevelopment = false; ///< so it may lack what that release changed
    };

    ObjectGraph(const std::shared_ptr<const IrDocument>& source, const Writer& writer, const QString& step,
                std::shared_ptr<const ChangeLog> earlier, Progress& progress);

    const Writer& writer() const { return m_writer; }
    Progress& progress() const { return m_progress; }
    /// Keeps alive every text of the graph.
    std::shared_ptr<const void> textOwner() const { return m_texts; }
    /// Other texts that are put in must be literals, facts, or the source's.
    std::string_view keep(std::string_view text);

    Index size() const { return static_cast<Index>(m_nodes.size()); }
    Index root() const { return resolved(m_root); }
    void setRoot(Index node) { m_root = node; }
    /// The record that the node is, or was made for.
    Index recordOf(Index node) const { return m_nodes[node].record; }
    /// Those that have the type now, oldest first.
    std::vector<Index> ofType(std::string_view type) const;

    std::string_view type(Index node) const { return m_nodes[node].type; }
    bool is(Index node, std::string_view typeName) const { return type(node) == typeName; }
    std::string_view text(Index node) const { return m_nodes[node].text; }
    /// Their values may have been replaced since: see resolved().
    const std::vector<Member>& members(Index node) const { return m_nodes[node].members; }
    bool has(Index node, std::string_view name) const;
    Index field(Index node, std::string_view name) const;
    std::vector<Index> items(Index node) const;
    bool isEmpty(Index node) const;
    std::vector<Index> list(Index node, std::string_view name) const { return items(field(node, name)); }
    std::string_view textIn(Index node, std::string_view name) const { return text(field(node, name)); }
    /// Of a plain number, a boolean or an IntImm.
    std::optional<std::int64_t> integer(Index node) const;
    /// Of a scalar or a tensor, by its `ty`. Empty if that does not say.
    std::string_view dtypeOf(Index expression) const;
    /// Empty unless it calls an operator.
    std::string_view operatorOf(Index call) const;

    /// Making nodes. A new one counts as made for the node named here last.
    void workFor(Index node);
    void define(Index node, std::string_view type, std::string_view text = {});
    Index object(std::string_view type, std::vector<Member> members = {});
    Index copy(Index node);
    Index array(std::vector<Index> items);
    Index map(std::vector<Index> items);
    /// Equal ones share a node.
    Index leaf(std::string_view type, std::string_view text);
    Index string(std::string_view text) { return leaf("ffi.String", text); }
    Index number(std::int64_t value) { return leaf("int", std::to_string(value)); }
    Index boolean(bool value) { return leaf("bool", value ? "true" : "false"); }
    Index primType(std::string_view dtype);
    Index immediate(std::int64_t value, std::string_view dtype);
    Index call(std::string_view op, std::vector<Index> arguments, Index ty, Index attrs = kNull);
    Index tuple(std::vector<Index> fields);
    Index shape(std::vector<Index> extents);
    Index tensorType(Index shape, std::string_view dtype, std::int64_t rank, Index device = kNull);

    void set(Index node, std::string_view name, Index value);
    /// Gives the value that it had.
    Index take(Index node, std::string_view name);
    void setItems(Index node, std::vector<Index> items) { m_nodes[node].items = std::move(items); }
    /// Everything that refers to the node now refers to the other.
    void replace(Index node, Index other);
    Index resolved(Index node) const;

    /// The node must not reach the result, or else the file is refused for this reason.
    void veto(Index node, const QString& reason) { m_vetoes.emplace(node, reason); }
    void requireNoVeto(Index node) const;
    /// Throws Refusal. The reason is whole sentences.
    [[noreturn]] void refuse(Index node, const QString& reason) const;
    /// Whether the file is from before a change that leaves no trace. Throws Refusal if its stamp cannot tell.
    bool predates(std::string_view reason, Index node) const;

    /// The subject is the node's type, or the operator that it calls, and the field if that is not empty.
    void log(std::string_view reason, Index node, std::string_view fieldName, std::string_view before,
             std::string_view after);
    /// A value as the list of changes shows it.
    std::string_view shown(Index node);
    void warn(Index node, const QString& message);
    const std::shared_ptr<StepChanges>& changes() const { return m_changes; }
    /// Their records are those of the table that was read.
    const std::vector<Diagnostic>& warnings() const { return m_warnings; }

private:
    struct Node {
        std::string_view type = "None";
        std::string_view text;
        std::vector<Member> members;
        std::vector<Index> items;
        Index record = kNone;
        Index replacement = kNone;
    };
    struct Texts {
        std::shared_ptr<const IrDocument> source;
        std::set<std::string, std::less<>> own;
    };

    Writer m_writer;
    Progress& m_progress;
    std::shared_ptr<Texts> m_texts;
    std::shared_ptr<StepChanges> m_changes;
    std::vector<Diagnostic> m_warnings;
    std::deque<Node> m_nodes;
    std::unordered_map<std::string_view, std::vector<Index>> m_byType;
    std::unordered_map<std::string_view, std::unordered_map<std::string_view, Index>> m_shared; ///< by type and text
    std::unordered_map<Index, QString> m_vetoes;
    Index m_root = kNull;
    Index m_owner = kNone;
};

} // namespace irscope::upgrade::ffi
