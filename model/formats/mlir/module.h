#pragma once

#include "model/core/dtype.h"
#include "model/core/failure.h"
#include "model/core/source.h"
#include "model/core/tensor.h"

#include <deque>
#include <map>
#include <unordered_map>

// What a text says, in flat arrays. Attributes stay text until they are asked for.
namespace irscope::mlir {

struct Type {
    /// A Buffer is a memref or a vector, and a Shape is TOSA's.
    enum class Kind { Other, Scalar, Tensor, Buffer, Shape };

    Kind kind = Kind::Other;
    std::string_view text;
    std::string_view element;
    DType dtype; ///< of a quantized type, how it is stored
    std::optional<std::vector<std::int64_t>> shape;
    bool saysMore = false; ///< such as an encoding or a scale
};

struct SsaValue {
    std::string_view name; ///< "%3", also for its second result "%3#1". May be empty.
    Index number = 0;      ///< among the values of that name
    Index namesakes = 1;
    Index type = kNone;
    Index block = kNone;
    Index producer = kNone; ///< an operation
    Index argument = kNone; ///< or else its place in Module::arguments
    /// Only convention says that the type in a custom form is this value's.
    bool isTypeGuessed = false;
};

struct Use {
    std::string_view name; ///< "%3#1"
    Index value = kNone;
    Index type = kNone; ///< where the user states one
};

struct NamedAttribute {
    std::string_view name; ///< as written, so perhaps in quotes
    std::string_view text; ///< empty for a unit attribute
};

/// An elements attribute.
struct Constant {
    std::shared_ptr<const Tensor> tensor;
    /// The one element of a splat that is too large to be written out.
    std::shared_ptr<const Tensor> splat;
    /// Why there is neither: "is elided".
    QString gap;
    bool isElided = false;
    Type type;
};

enum class Role : std::uint8_t { Plain, Module, Function, Call, Constant, Control, Terminator };

struct Operation {
    std::string_view name; ///< in full: "func.return" for "return"
    std::string_view text; ///< all of it, with its regions
    std::string_view location;
    std::string symbol; ///< that it declares or refers to
    Role role = Role::Plain;
    bool isGeneric = false;
    Index block = kNone;
    Range operands;
    Range results;
    Range attributes;
    std::vector<Index> regions;
    std::vector<std::string_view> successors;
    Index declaredType = kNone; ///< of a global
    Index constant = kNone;
};

struct Block {
    std::string_view label;
    Index region = kNone;
    Range arguments;
    std::vector<Index> operations;
};

struct Region {
    Index owner = kNone; ///< kNone for the top of the text, or of a part between split markers
    const char* end = nullptr;
    std::vector<Index> blocks; ///< at least one
};

/// The name of the attribute that holds what a custom form says besides operands, types and named attributes.
constexpr std::string_view kSyntaxAttribute = "syntax";

/// A record is an operation, or after those a block's argument.
struct Module {
    /// In the order of the text, since each part between split markers may define a name anew.
    using Definitions = std::unordered_map<std::string_view, std::vector<std::string_view>>;

    std::shared_ptr<const Source> source;
    std::vector<Operation> operations; ///< each before those of its regions
    std::vector<Region> regions;
    std::vector<Block> blocks;
    std::vector<SsaValue> values;
    std::vector<Index> arguments; ///< values
    std::vector<Use> uses;
    std::vector<NamedAttribute> attributes;
    std::vector<Type> types;
    std::vector<Constant> constants;
    Definitions aliases;
    Definitions resources;
    std::map<std::pair<Index, std::string>, Index> symbols; ///< operations by region and name
    std::deque<std::string> madeTexts;                      ///< for views of what the source does not spell
    std::vector<Diagnostic> problems;

    std::span<const Use> operandsOf(const Operation& operation) const { return operation.operands.of(uses); }
    std::span<const NamedAttribute> attributesOf(const Operation& it) const { return it.attributes.of(attributes); }
    /// The text of an attribute, or of the alias that it names.
    std::optional<std::string_view> attribute(const Operation& operation, std::string_view name) const;
    /// What an alias in the text stands for. Anything else stays.
    std::string_view resolved(std::string_view text) const;
    const Block& entryOf(Index region) const { return blocks[regions[region].blocks.front()]; }
    /// The operation that declares what the given one refers to, or kNone.
    Index declarationOf(const Operation& operation) const;
    /// The function that runs: main, or else the first public one. kNone if none has a body.
    Index entryFunction() const;

    Index recordOf(Index value) const;
    /// "%3#1".
    QString nameOf(Index value) const;
    QString placeOf(const char* at) const { return source->placeOf(at - source->text().data()); }
    /// Adds to a list of problems, unless that is full.
    void report(std::vector<Diagnostic>& list, const char* at, const QString& cause, Index record = kNone,
                Severity severity = Severity::Error) const;
};

/// "conv2d" for "tosa.conv2d".
inline std::string_view lastPartOf(std::string_view name)
{
    return name.substr(name.rfind('.') + 1);
}

} // namespace irscope::mlir
