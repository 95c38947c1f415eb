#pragma once

#include "model/core/index.h"
#include "model/program/array.h"

#include <deque>
#include <string>
#include <variant>

namespace irscope::to_relax {

using namespace program;

/// The attributes of a call. A field that is left out is null.
struct Attributes {
    /// A boolean is an integer, and a dtype is a text.
    using Value = std::variant<std::int64_t, double, std::string, Ints, std::vector<double>>;

    std::string_view type; ///< "Conv2D" for relax.attrs.Conv2DAttrs; empty if there are none
    std::vector<std::pair<std::string_view, Value>> fields;
};

/// One expression of a Relax function.
struct Expression {
    enum Kind : std::uint8_t {
        Parameter,
        // These stand inline among arguments.
        Constant,
        Tuple,
        ShapeLiteral,
        Integer, ///< the one extent of its type
        Real,
        // These are bound to a variable.
        Call,
        Item,
        Match, ///< gives its argument the shape of its type, and defines the symbols that are new in that
        If,
        Refused, ///< 0.26 cannot express it, which matters only if it is used
    };
    enum Holds : std::uint8_t { Tensor, Fields, Sizes };

    Kind kind = Call;
    Holds holds = Tensor;
    bool definesSymbols = false;
    Type type;
    std::vector<Index> fields; ///< of a tuple: expressions that have its fields' types
    std::vector<Index> arguments;
    std::string_view op; ///< without "relax."
    Attributes attributes;
    Index position = 0; ///< an item's field, or the first of an If's two scopes
    double real = 0;
    QString text; ///< a parameter's name, or why it is refused
    std::shared_ptr<const irscope::Tensor> tensor;

    Index scope = 0;
    Index block = 0;            ///< no dataflow block reaches across an If
    Index operation = kNone;    ///< of the typed program
    const char* note = nullptr; ///< why the plain counterpart would compute something else

    bool isBound() const { return kind >= Call; }
};

/// A Relax function before it is made records. Each expression comes after those that it uses, and many are not used.
struct RelaxFunction {
    /// The function's body, or a branch.
    struct Scope {
        std::vector<Index> bindings;
        Index result = kNone;
    };

    QString name;
    std::deque<Expression> expressions;
    std::vector<Index> parameters;
    std::vector<Scope> scopes{1};
};

} // namespace irscope::to_relax
