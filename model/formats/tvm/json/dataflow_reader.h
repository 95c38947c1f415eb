#pragma once

#include "model/core/scope_tree.h"
#include "model/formats/tvm/json/graph_context.h"

namespace irscope {

/// Reads Relay and Relax expressions into nodes. One walk, on a stack of its own, adds and wires them;
/// a second pass puts each into the innermost function or branch that holds all its uses.
/// dataflow_reader.cpp has the walk, and dataflow_nodes.cpp what each kind of expression becomes.
class DataflowReader {
public:
    struct Result {
        Index expression = kNone;
        QString name;
    };

    explicit DataflowReader(GraphContext& context);

    void readFunction(Index function, Index record);
    /// Fills a function that the file does not have: the expressions are its results, and their free
    /// variables its inputs.
    void readExpressions(Index function, std::span<const Result> results);

private:
    /// A record as it was met in one global function.
    struct Visit {
        Index record = kNone;
        Index result = kNone; ///< the visit whose value this one has: itself, unless it is a let or a sequence
        Index node = kNone;
        Index body = kNone; ///< the function that it opens; an if opens the next one too
        Index scope = kNone;
        Range uses;
        bool isOpen = true;
    };
    struct Use {
        Index record = kNone;
        Index scope = kNone; ///< the function that it lies in, if not its user's
        Index visit = kNone;
    };
    struct Frame {
        Index visit = kNone;
        Index nextUse = 0;
        std::size_t firstShadowed = 0;
        std::size_t firstOperator = 0;
    };

    void begin(Index function, bool expectsFreeVariables);
    Index walk(Index record, Index holder);
    /// The record's visit, which is new and open unless the record was met before.
    Index reach(Index record, Index holder, bool isBinding);
    Index enter(Index record);
    void listUses(Index visit);
    void listCallUses(Index call);
    void listForeignUses(Index record);
    void addUses(std::span<const Index> records);
    void addUse(Index record, std::string_view field, Index scope = kNone);
    void leave(const Frame& frame);
    void assignScopes();

    Index addInput(Index function, Index variable);
    void addParameters(Index function, Index record);
    Index addRegion(const QString& name, Index record);
    Index addClauseRegion(Index clause);
    void addOutputs(Index function, Index visit, Index declaredType);
    void addOutput(Index function, Index visit, Index type, const QString& name = {});
    void bind(Index visit);
    void finishGroup(Index visit, std::size_t firstOperator);
    void addCall(Index visit);
    void addOperatorCall(Index visit, Index op);
    void addControl(Index visit);
    void addLeaf(Index visit);
    void addStructure(Index visit);
    Index addNode(Index visit, NodeKind kind, const QString& op, std::vector<Attribute> attributes = {});
    void appendOperands(std::span<const Use> uses, const QString& role = {});
    /// Adds the node of a tuple or a function only now, since a result or a callee needs none.
    Index valueOf(Index visit);
    Index globalFunction(Index record, Index holder);
    bool isScalarCall(Index record) const;
    const QString& operatorName(Index op);

    std::span<const Use> usesOf(Index visit) const { return m_visits[visit].uses.of(m_uses); }
    Index resultOf(Index visit) const { return visit == kNone ? kNone : m_visits[visit].result; }
    Form formOf(Index visit) const { return visit == kNone ? Form::Null : m_view.form(m_visits[visit].record); }
    Index knownVisit(Index record) const;
    Graph& graph() { return m_builder.graph(); }

    GraphContext& m_context;
    const IrView& m_view;
    GraphBuilder& m_builder;

    Index m_function = kNone;
    bool m_expectsFreeVariables = false;
    Index m_firstVisit = 0; ///< earlier visits are of other global functions
    std::vector<Visit> m_visits;
    std::vector<Use> m_uses;
    std::vector<Index> m_visitOf; ///< by record; a variable has the visit of what it is bound to
    std::vector<Frame> m_stack;
    std::vector<Index> m_finished;
    std::vector<std::pair<Index, Index>> m_shadowed;
    std::vector<Index> m_operatorNodes;
    std::vector<Operand> m_operands; ///< of the node that is added next
    std::unordered_map<Index, QString> m_groupLabels;
    std::unordered_map<Index, QString> m_operatorNames;
    ScopeTree m_scopes;
};

} // namespace irscope
