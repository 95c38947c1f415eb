#pragma once

#include "model/formats/tvm/upgrade/ffi/object_graph.h"

/// The step to 0.26, in the order in which it runs. Each part goes by what a node holds, and throws Refusal.
namespace irscope::upgrade::ffi {

/// Reads what the root leads to, under the new names of types, fields, operators and dtypes.
void readObjects(const RecordTable& table, ObjectGraph& graph);
/// Gives every expression a `ty` and every variable a `name`, and takes scalars out of their PrimValues.
void upgradeExpressions(ObjectGraph& graph);
/// The calls of Relax's operators, and the arithmetic of kernels.
void upgradeOperators(ObjectGraph& graph);
/// Buffers, statements and the parameters of kernels.
void upgradeKernels(ObjectGraph& graph);
/// The sizes that call_tir passed apart, and the types of kernels.
void upgradeSignatures(ObjectGraph& graph);
/// The tables of attributes and annotations.
void upgradeAttributes(ObjectGraph& graph);
/// Gives each field the form that the schema declares. Finishes the list of changes.
RecordTable writeObjects(ObjectGraph& graph);

} // namespace irscope::upgrade::ffi
