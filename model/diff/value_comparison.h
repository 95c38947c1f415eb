#pragma once

#include "model/diff/graph_diff.h"
#include "model/diff/outline.h"

namespace irscope::diff {

enum class AttributeRole {
    Structural,
    Naming,  ///< a name or a running number: listed with the renamings
    Ignored, ///< a place in the author's source
};

AttributeRole roleOf(const QString& attribute);

/// Numbers are equal by exact value, whatever their width. NaN equals NaN, and -0 is not 0.
bool areEqual(const AttributeValue& first, const AttributeValue& second, Progress& progress);
/// As areEqual(), but a padding also equals itself repeated: [1, 2] is short for [1, 2, 1, 2].
bool meanTheSame(const QString& attribute, const AttributeValue& first, const AttributeValue& second,
                 Progress& progress);
/// 0 for an attribute that is null or not structural, so that a sum of these ignores it.
Hash hashOf(const Attribute& attribute);

/// Of the size and both ends only: enough to tell weights apart without reading them.
Hash sampleHash(const Tensor& tensor);
bool areEqual(const Tensor& first, const Tensor& second, Progress& progress);
/// Absent unless the shapes are equal and all elements can be decoded.
std::optional<TensorDistance> distanceBetween(const Tensor& first, const Tensor& second, Progress& progress);
/// "float32[32,16] 0.5, -1, 2, …".
QString tensorText(const Tensor& tensor);

/// The first line in which two kernels' listings differ by more than the names of their variables.
std::optional<Difference> compareListings(const QString& before, const QString& after);

} // namespace irscope::diff
