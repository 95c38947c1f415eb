#pragma once

#include "model/core/text.h"
#include "model/formats/tosa/tosa_document.h"
#include "model/formats/tosa/type_rules.h"

#include <unordered_map>

namespace irscope::tosa {

/// What one record of a module stands for.
struct Part {
    enum class Kind { Module, Variable, Region, Argument, Operation, End };
    Kind kind = Kind::Module;
    Index index = kNone;  ///< of the value, region or operation; an End has its region's
    bool isAdded = false; ///< whether it is an operation that the file does not have
};

/// A TOSA file in the terms of one MLIR release. Each region has one owner, variables are touched only
/// by VARIABLE_READ and VARIABLE_WRITE, and operands and attributes are that release's.
struct Module {
    std::shared_ptr<const TosaDocument> source; ///< holds the bytes of constants and attributes
    Mlir mlir = Mlir::V22;
    TosaProgram program;
    std::vector<Part> parts;                                  ///< by record, in the order of the text
    std::unordered_map<const Definition*, std::string> names; ///< "tosa.conv2d"
    std::vector<std::string> ssaNames;                        ///< by value: "%3". Empty for a variable.
    std::vector<Index> fileRecords; ///< by value, the record that gives it in the file. kNone if it was added.
    std::vector<Index> endRecords;  ///< by region, the record of its return or yield

    const std::string& nameOf(const Operation& operation) const { return names.at(operatorOf(operation).definition); }
    QString target() const { return u"MLIR %1"_s.arg(static_cast<int>(mlir)); }
    QString description() const { return source->isJson() ? u"Tosa JSON Converted"_s : u"Tosa FBS Converted"_s; }
};

} // namespace irscope::tosa
