#pragma once

#include "model/diff/graph_diff.h"
#include "model/verify/inputs.h"

namespace irscope {

/// How two models get the same values. All names are those of inputs.
struct InputMatching {
    QHash<QString, QString> aOfB;
    /// For an input of one that the other holds as a weight.
    InputArrays borrowedByA, borrowedByB;
    std::vector<Diagnostic> notes;
};

struct NamedModel {
    const Runnable& model;
    QString name; ///< for messages
};

/// By name, then with the other's weights, then by position or type. Throws Failure if an input that is used is left
/// over, or if partners' types differ.
InputMatching matchInputs(const NamedModel& a, const NamedModel& b, const GraphDiff& diff, Progress& progress);

/// Whether the format holds feature maps as NHWC, whatever its source model did.
bool hasOwnLayout(const Runnable& model);
/// The shape with its channels moved, if only that makes it fit the type.
program::Shape shapeToFit(const program::Shape& shape, const program::Type& type);

} // namespace irscope
