#pragma once

#include "model/core/text.h"
#include "model/formats/tosa/tosa_document.h"
#include "model/formats/tosa/type_rules.h"

#include <unordered_map>

namespace irscope::tosa {

/// What one record of a module stands for.
struct Part {
    enum class Kind { Module, Variable, Body, Argument, Operation, End };
    Kind kind = Kind::Module;
    Index index = kNone; ///< of the value, body or operation; an End has its body's
};

/// A TOSA file in the terms of one MLIR release. Each body has one owner, variables are touched only
/// by VARIABLE_READ and VARIABLE_WRITE, and operands and attributes are that release's.
struct Module {
    std::shared_ptr<const TosaDocument> source; ///< holds the names and the constants' bytes
    Mlir mlir = Mlir::V22;
    Program program;
    std::vector<Part> parts;                                 ///< by record, in the order of the text
    std::unordered_map<const Signature*, std::string> names; ///< "tosa.conv2d"
    std::deque<std::string> newNames;                        ///< of variables that could not keep theirs

    QString target() const { return u"MLIR %1"_s.arg(static_cast<int>(mlir)); }
    QString description() const { return source->isJson() ? u"Tosa JSON Converted"_s : u"Tosa FBS Converted"_s; }
};

} // namespace irscope::tosa
