#pragma once

#include "model/program/operator.h"
#include "model/program/shape_overrides.h"

#include <QStringList>

#include <deque>
#include <variant>

namespace irscope::program {

struct SsaValue {
    Type type;
    Index producer = kNone; ///< an operation; kNone for a region's argument
    QString name;           ///< where the source names it
    Index record = kNone;   ///< of an argument, in the source document
};

struct Operation {
    std::shared_ptr<const Operator> op;
    std::vector<Index> operands;
    std::vector<Index> results;
    std::vector<Index> regions;
    Index record = kNone; ///< what it was lifted from, in the source document. One record may give many operations.
};

/// A function, a branch or a loop's body. Its operations may use the values of the regions around it.
struct Region {
    QString name;
    std::vector<Index> arguments;
    std::vector<Index> operations; ///< each after those that it uses
    std::vector<Index> results;
    Index record = kNone;
};

/// What an expression of the source became. Only tensors remain at run time.
struct Term {
    struct Tensor {
        Index value = kNone;
    };
    struct Tuple {
        std::vector<Index> fields; ///< terms
        int depth = 1;             ///< bounded, so that a walk may recurse
        std::size_t size = 1;      ///< of the whole tree; bounded too
    };
    /// A function, a string, a reference, a value of a data type or the like.
    struct Other {
        QString typeText;             ///< empty if not known
        std::vector<Index> arguments; ///< terms that have the types of its type's arguments
        Index record = kNone;         ///< of a function or a literal
        Index scope = kNone;          ///< the lifter's number for the call in which a function was made
    };

    /// A Shape and a Dim are Relax's shapes and integers.
    std::variant<Other, Tensor, Tuple, Shape, Dim> content;

    template <typename Content>
    const Content* as() const
    {
        return std::get_if<Content>(&content);
    }
};

/// Typed SSA over the core operators, made by Builder. Calls are inlined, so no function calls another. A symbol
/// gets its value from the first value that has it as an extent, or from a ReadSizes.
/// The deques keep references valid while it grows.
struct Program {
    struct Origin {
        Index record = kNone;
        Index term = kNone;
        Range operations; ///< those that were made for it, with its callee's and without its operands' or branches'
    };

    std::deque<SsaValue> values;
    std::deque<Operation> operations;
    std::deque<Region> regions;
    /// Regions. The first is the entry; the others are what it does not call.
    std::vector<Index> functions;

    std::deque<Term> terms;
    /// In the order of lifting. A record is here once for each time that its function was inlined.
    std::vector<Origin> origins;
    /// Errors where the source is ill typed, and notes where its meaning is not known.
    std::vector<Diagnostic> problems;
    /// Whether the user's shapes contradict the file's, so that the types stored in it no longer hold.
    bool isReshaped = false;
    /// The symbols that the source names, whether the user has set them or not.
    QStringList symbols;

    /// Throws Failure if there is no function.
    const Region& entry() const;
    /// Unknown for an opaque operation that has operands.
    Dim macsOf(const Operation& operation) const;
    /// The tensors in a term, depth first.
    std::vector<Index> valuesIn(Index term) const;
    /// "float32[2]", "(float32[2], int32[])".
    QString typeText(Index term) const;
    /// The operations of a region and of those inside it, each before those of its own regions.
    std::vector<Index> operationsIn(const Region& region) const;
};

/// Why the program is no valid SSA, or its types are not those of its operators. Empty if it is sound.
QString verify(const Program& program);

} // namespace irscope::program
