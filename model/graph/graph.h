#pragma once

#include "model/core/index.h"
#include "model/graph/attribute.h"
#include "model/graph/value_type.h"

#include <QMap>

#include <functional>

namespace irscope {

enum class NodeKind : std::uint8_t {
    Input,     ///< a function's parameter, or a variable that nothing binds
    Constant,  ///< a tensor or another literal
    Operator,  ///< a call of the operator or kernel `op`; these are what `info` counts
    Call,      ///< a call of a function, a fused group, a closure or a constructor
    Structure, ///< packs, picks or names values: tuple, item, let, reference, function value
    Control,   ///< chooses or repeats its bodies: if, match, while
    Output,    ///< one result of its function; its only operand is that result
};

struct Node {
    NodeKind kind = NodeKind::Operator;
    /// Set by analysis, or by a reader that knows. A weight is drawn inside its users.
    bool isWeight = false;
    /// Its file lists it among the operators, as TOSA does a constant, so it is counted whatever its kind.
    bool isFileOperator = false;
    Index function = kNone;
    Index record = kNone; ///< in the document's Records
    /// Unique in the document and the same each time. GraphBuilder derives it from `name`, else from title().
    QString id;
    QString name;  ///< as in the file; may be empty or repeat
    QString op;    ///< an operator as the file spells it, or a word such as "tuple" or "if"
    QString label; ///< a better title than `op`, such as a call's callee; usually empty
    Range operands;
    Range results;
    Range attributes;
    Range bodies;

    const QString& title() const;
    bool computes() const { return kind == NodeKind::Operator || kind == NodeKind::Call || kind == NodeKind::Control; }
};

struct Operand {
    Index value = kNone; ///< kNone for an absent or dangling one
    QString role;        ///< "data", "weight"; if a reader leaves it empty, the registry names it
};

struct Value {
    Index producer = kNone;
    Index type = kNone;
    QString name; ///< only where the file names values apart from nodes
    std::shared_ptr<const Tensor> tensor;
    Range attributes;            ///< such as its storage or device
    bool isTypeInferred = false; ///< rather than stored in the file
};

enum class FunctionKind : std::uint8_t {
    Global, ///< stands alone in the file
    Group,  ///< a fused or composite group, or a local function
    Region, ///< a branch or loop body
    Kernel, ///< loops rather than dataflow: only inputs, outputs and a listing
};

struct Function {
    QString name; ///< GraphBuilder makes it unique
    FunctionKind kind = FunctionKind::Global;
    Index record = kNone;
    /// The node that holds a group or region. Set by GraphBuilder from the first node with it as a body.
    Index owner = kNone;
    Range attributes;
    /// Writes a kernel's readable source on demand, on any thread. It keeps what it reads alive.
    std::function<QString()> listing;
};

/// The one graph that every format is read into: flat arrays that refer to each other by index.
/// A function's Input and Output nodes are in the order of its signature. A nested function may
/// use values of the functions around it: it captures them. Made by GraphBuilder.
struct Graph {
    std::vector<Function> functions;
    std::vector<Node> nodes;
    std::vector<Operand> operands;
    std::vector<Value> values;
    std::vector<ValueType> types;
    std::vector<Attribute> attributes;
    std::vector<Index> bodies; ///< the functions that nodes call or hold
    Range modelAttributes;
    Index entry = kNone; ///< kNone only if there is no function

    IndexLists nodesOf;    ///< by function
    IndexLists usersOf;    ///< nodes by value, once a use
    IndexLists capturesOf; ///< by function: outer values that it uses, or hands inwards from the one just around it

    std::span<const Operand> operandsOf(const Node& node) const { return node.operands.of(operands); }
    std::span<const Value> resultsOf(const Node& node) const { return node.results.of(values); }
    std::span<const Attribute> attributesOf(const Node& node) const { return node.attributes.of(attributes); }
    std::span<const Index> bodiesOf(const Node& node) const { return node.bodies.of(bodies); }
    std::vector<Index> nodesOfKind(Index function, NodeKind kind) const;

    /// An Input's or Constant's own value, an Output's operand, else the first result. May be null.
    const Value* mainValue(const Node& node) const;
    /// Null or empty if the type is unknown.
    const ValueType* typeOf(const Value* value) const;
    QString typeText(const Value* value) const;

    Index findFunction(const QString& name) const;
    Index findNode(const QString& id) const;
    QMap<QString, qint64> operatorCounts() const;
};

} // namespace irscope
