#pragma once

#include "model/core/index.h"
#include "model/formats/tvm/json/schema.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// The rules in resources/tvm/upgrade, as read. docs/upgrade.md describes their notation.
namespace irscope::upgrade {

class RecordEditor;

/// When a file was written, relative to one change in TVM.
enum class Age { Older, Newer, Unknown };

using NamedTest = bool (*)(const RecordEditor& editor, Index record);
using NamedAction = void (*)(RecordEditor& editor, Index record);
/// Dates the whole file from the records that a rule is about.
using NamedEvidence = Age (*)(const RecordEditor& editor, std::span<const Index> records);

/// A field's or a type's name, numbered so that a table's symbol for it is found without hashing.
struct Name {
    std::string text;
    Index id = kNone;
};

/// A field of the record, or of the record that its field `via` refers to.
struct Path {
    std::optional<Name> via;
    Name field;
};

struct Condition {
    enum class Kind { Has, Lacks, Is, IsNot, IsNull, IsSet, ArgumentCount, Named, HasKey, Test };
    Kind kind = Kind::Has;
    Path path;
    std::vector<std::string> texts;
    Index count = 0;
    NamedTest test = nullptr;
};

/// A recipe for a field's value or for an argument.
struct Value {
    enum class Kind { Null, Text, Integer, Copy, Argument, Array, Record, Constant, ConstantTuple, Zeros };
    Kind kind = Kind::Null;
    std::string text;           ///< the literal, the record's type or the constant's dtype
    Path path;                  ///< what is copied, or taken out of the attributes
    Index number = 0;           ///< which argument, or how many zeros
    bool isCastToInput = false; ///< the operator converts the constant to its first argument's dtype
    std::vector<Value> parts;
    Name name; ///< as a part of a record
};

struct Action {
    enum class Kind { Fill, Set, Drop, Move, Map, Box, Retype, Rename, Append, Wrap, Run };
    Kind kind = Kind::Set;
    Path path;
    Value value;
    Name target; ///< the new name, wrapping operator or type; in a type, * stands for the old one's last part
    std::map<std::string, std::string, std::less<>> texts;
    NamedAction run = nullptr;
};

struct Rule {
    enum class Outcome { Change, Refuse, Warn };
    QString id;
    QString why;
    std::vector<std::string> types; ///< a trailing * matches any rest
    std::vector<std::string> calls; ///< operators, by their names before the step
    std::vector<Condition> conditions;
    Outcome outcome = Outcome::Change;
    std::vector<Action> actions;
    bool keepsMeaning = false;
    /// For a change that leaves no trace in the record: the day it reached TVM's main branch.
    std::string since;
    NamedEvidence evidence = nullptr;
    /// Leaves alone a file that is stamped with the step's own release.
    bool isForEarlierStamps = false;
    /// For a form that later releases still read, so that it dates no file: the rule runs in its own step and
    /// in every later one, except in those that are behind the file.
    bool repeats = false;

    bool coversType(std::string_view type) const;
    bool renamesType() const;
    bool startsWith(Action::Kind kind) const { return !actions.empty() && actions.front().kind == kind; }
};

struct Step {
    Release from;
    Release to;
    std::vector<Rule> rules;
    std::map<std::string, std::string, std::less<>> newTypeNames;

    QString label() const;
    std::string_view newTypeName(std::string_view type) const;
};

/// A record's form that TVM's main branch wrote only before, or only after, a known day.
struct Landmark {
    enum class Kind {
        GainedField, ///< records of the type lack the field before the day, and have it after
        GainedKeys,  ///< no record of the type has `keys` before the day
        LostText,    ///< no record of the type has words in the field after the day
        Gone,        ///< no record has the type after the day
    };
    Kind kind = Kind::Gone;
    std::string type;
    std::string field;
    std::string day;
};

/// Each chain is in order. Loaded on first use, from any thread.
const std::vector<Step>& completeSteps();
const std::vector<Step>& upstreamSteps();
const std::vector<Landmark>& landmarks();

std::string retyped(std::string_view type, std::string_view pattern);

} // namespace irscope::upgrade
