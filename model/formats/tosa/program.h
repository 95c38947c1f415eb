#pragma once

#include "model/formats/tosa/signature.h"

#include <deque>

namespace irscope::tosa {

constexpr int kDeepestNesting = 200;

struct Value {
    std::string_view name; ///< the file's; empty for one that a conversion added
    Type type;
    std::shared_ptr<const Tensor> data; ///< packed as in TOSA 1.0
    Index producer = kNone;             ///< an operation; kNone for an argument
    Index body = kNone;
    Index variable = kNone; ///< set if this is a variable, as declared or after a write
    Index record = kNone;
    std::string ssaName; ///< "%3", in a module
};

struct Operation {
    const Signature* signature = nullptr; ///< null for an unknown operator
    const Form* form = nullptr;           ///< null if the release lacks the operator
    QString name;                         ///< "CONV2D"
    std::vector<Index> operands;          ///< kNone for an undefined name
    std::vector<Index> results;
    std::vector<Setting> settings;
    std::vector<Index> bodies;
    Index record = kNone;
    Index sourceRecord = kNone; ///< in the file, also once `record` is a module's

    bool is(std::string_view op) const { return signature && signature->name == op; }
    bool isConstant() const { return is("CONST") || is("CONST_SHAPE"); }
    const Setting* find(std::string_view field) const;
    /// Zero, false or empty if there is no such setting.
    template <typename T>
    T get(std::string_view field) const
    {
        const Setting* setting = find(field);
        const T* value = setting ? std::get_if<T>(&setting->value) : nullptr;
        return value ? *value : T{};
    }
    /// An integer setting's items, or its one number.
    Integers numbers(std::string_view field) const;
    /// The operand or result whose element type a moved field has.
    Index ownerOf(const MovedField& moved) const;
    /// Roughly how much the settings hold.
    std::size_t settingBytes() const;

    /// Makes it another operator, in its form of TOSA 1.0.
    void become(std::string_view op);
    void set(std::string_view field, Setting::Variant value);
    /// Removes the setting.
    std::optional<Setting> take(std::string_view field);
};

/// A block. Several operations may hold the same one.
struct Body {
    std::string_view name;
    bool isNested = false;
    std::vector<Index> arguments;
    std::vector<Index> operations; ///< in dependency order
    std::vector<Index> results;
    Index record = kNone;
    Index endRecord = kNone; ///< in a module, that of its return or yield
};

/// A file's graph with its names resolved, or the module made of one. Body 0 is the entry.
/// The deques keep references valid while a conversion adds to them.
struct Program {
    Stamp stamp;
    std::deque<Value> values;
    std::deque<Operation> operations;
    std::deque<Body> bodies;
    std::vector<Index> variables; ///< each one's value as declared, named as in its source

    /// The entry and the bodies inside it, which stand before all that nothing uses.
    std::size_t usedBodyCount() const;
    Index addValue(Value value);
    Index addOperation(Operation operation);
    /// "CONV2D \"layer_3\"", for messages.
    QString describe(const Operation& operation) const;
    /// The elements of a value that a constant gives.
    std::optional<Integers> constantOf(Index value) const;
    Graph toGraph(std::vector<Attribute> modelAttributes, Progress& progress) const;
};

/// A name from a file, quoted for a message.
QString quoted(std::string_view name);

} // namespace irscope::tosa
