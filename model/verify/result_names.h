#pragma once

#include "model/verify/runnable.h"

namespace irscope {

/// The names that an ONNX or a TOSA file gives the results, made unique. Empty for a model of another dialect.
QStringList resultNamesInFile(const Runnable& model);
/// As a run writes them: ONNX's own if an .npz can hold them all, and otherwise output_0, output_1...
QStringList resultNames(const Runnable& model);

/// The positions of a result and of its reference.
using ResultPairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// Pairs equal names, and then the rest in order. The pairs are in the order of `own`. An empty name equals none.
ResultPairs pairByNameOrOrder(const QStringList& own, const QStringList& others);
/// By name where one is an ONNX model, whose runtimes give results by name, and otherwise by position.
ResultPairs pairResults(const Runnable& a, const Runnable& b, std::vector<Diagnostic>& notes);
/// Says which results were paired although their names differ.
void noteResultPairs(const ResultPairs& pairs, const QStringList& own, const QStringList& others,
                     std::vector<Diagnostic>& notes);

} // namespace irscope
