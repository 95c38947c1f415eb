#pragma once

#include "model/formats/tvm/lift/stored_types.h"
#include "model/program/lifting.h"

namespace irscope::tvm {

/// Lifts Relay and Relax expressions in one walk, on a stack of its own, and inlines every call on the way.
/// expression_lifter.cpp has the walk, lifted_nodes.cpp what each kind of expression becomes, and lifted_functions.cpp
/// the inputs and results of a function.
class ExpressionLifter {
public:
    /// `recursive` holds the functions that are known to call themselves, and gains those that are found to.
    ExpressionLifter(LiftContext& context, QSet<Index>& recursive);

    void addGlobal(const QString& name, Index function) { m_globals.insert(name, function); }
    void addDataType(Index definition);
    /// The record is a function, or an expression whose free variables are its inputs. The first is the entry.
    void liftFunction(const QString& name, Index record);
    bool wasInlined(Index function) const { return m_inlined.contains(function); }
    /// Ends the lifting.
    void reportStops();

private:
    struct Frame {
        Index record = kNone;
        std::size_t firstTerm = 0; ///< where its operands begin on the stack of terms
        std::size_t next = 0;
        Index outerRegion = kNone;
        std::vector<Index> parts; ///< its operands, or its regions
    };
    /// A function whose body is being inlined.
    struct Activation {
        Index function = kNone;
        Index serial = 0;
        std::size_t firstUndo = 0;
        std::size_t firstSize = 0;
        Index firstOperation = 0;
        Index barrier = 0;                       ///< what was lifted at a lesser depth is lifted anew, variables apart
        std::vector<std::size_t> recursiveCalls; ///< their origins
    };
    struct Memo {
        Index term = kNone;
        Index depth = 0;
    };
    /// Why types stop, with the first node at which they do.
    struct Stop {
        Index record = kNone;
        qint64 count = 0;
    };
    using Terms = std::span<const Index>;

    Index lift(Index root);
    void reach(Index record);
    void remember(Index record, Index term);
    void advance(Frame& frame);
    /// Pushes the next of the parts, or else gives true.
    bool hasReachedAll(Frame& frame);
    void advanceCall(Frame& frame);
    void advanceLet(Frame& frame);
    void advanceSequence(Frame& frame);
    void advanceIf(Frame& frame);
    void advanceMatch(Frame& frame);
    void finish(Index term);
    Terms operandsOf(const Frame& frame) const { return Terms(m_terms).subspan(frame.firstTerm); }
    Index bindVariable(Index variable, Index term, Index type, bool forgets = false);
    bool isTypedBySignature(Index function) const;
    void enter(Index function, bool isClosure, Terms arguments);
    void leave(Index result);

    /// Lifts one node. If `make` throws, the node becomes opaque, with its stored type or else `fallbackType`.
    Index node(Index record, const QString& name, Terms operands, const std::function<Index()>& make,
               Index fallbackType = kNone);
    Index unsupported(Index record, const QString& name, Terms operands, const QString& reason, Index type = kNone);
    std::vector<Index> valuesIn(Terms terms);
    StoredTypes::MakeValue addOpaque(const QString& name, const QString& reason, Terms operands,
                                     std::vector<Index> regions = {});
    void reportError(Index record, const QString& message);
    void compareWithStored(Index record, const QString& name, Terms operands, Index term);
    Index operatorCall(Index record, Terms operands);
    Index constructorCall(Index record, Terms operands);
    Index indirectCall(Index record, Index callee, Terms operands);
    Index tupleItem(Index record, Index tuple);
    Index reference(Index record, Terms operands);
    Index conditional(const Frame& frame);
    Index match(const Frame& frame);
    void bindPattern(Index pattern, Index term, int depth);
    Index leaf(Index record);
    /// The terms that a data type's variables stand for in a value of it.
    StoredTypes::TypeArguments typeArgumentsOf(Index constructor, Index term) const;

    void applyOverrides(std::span<const Index> parameters);
    Index addInput(Index variable);
    void addSizeInputs(Index variable, Index term);
    void appendResults(Index term, std::vector<Index>& values);

    LiftContext& m_context;
    const IrView& m_view;
    Builder& m_builder;
    Program& m_program;
    StoredTypes m_types;
    QSet<Index>& m_recursive;
    QHash<QString, Index> m_globals;
    QHash<QString, Index> m_dataTypes;
    QHash<Index, std::pair<QString, Lifting>> m_operators; ///< by record

    std::deque<Frame> m_stack;
    std::vector<Index> m_terms;
    std::vector<Memo> m_memo; ///< by record
    std::vector<std::pair<Index, Memo>> m_undo;
    std::vector<Index> m_freeVariables;
    std::vector<Activation> m_activations;
    std::vector<bool> m_isRunning;               ///< by serial
    QHash<Index, std::size_t> m_activeFunctions; ///< their activations
    QSet<Index> m_inlined;
    QSet<Index> m_suspects; ///< the values that follow from a node whose stored type is wrong
    QSet<Index> m_blamed;
    QMap<QString, Stop> m_stops;
};

} // namespace irscope::tvm
