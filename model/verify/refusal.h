#pragma once

#include "model/document/conversion.h"
#include "model/program/program.h"

// One wording for all that keeps a program from being run or written.
namespace irscope {

/// An operation that cannot be run or written.
struct Obstacle {
    QString name;   ///< of the operator, as the source spells it
    QString reason; ///< a clause
    Index record = kNone;
};

/// The entry function's opaque operations that have a reason of their own.
std::vector<Obstacle> opaqueObstacles(const program::Program& program);

/// One for each operator and reason, with its nodes. An obstacle at the record of one of the errors is left out.
std::vector<Diagnostic> describeObstacles(const std::vector<Obstacle>& obstacles, const LiftedSource& source,
                                          const std::vector<Diagnostic>& errors = {});
/// Throws Failure unless both lists are empty: the lead, such as "it cannot run", the first errors, every obstacle and
/// then the remedy.
void refuseAll(const QString& lead, const std::vector<Diagnostic>& errors, const std::vector<Diagnostic>& obstacles,
               const QString& remedy = {});

/// Throws Failure unless the source is what Conversion::writeProgram() may rely on.
void requireWritable(const LiftedSource& source);

} // namespace irscope
