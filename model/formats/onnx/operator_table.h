#pragma once

#include "model/graph/attribute.h"

#include <QStringList>

#include <map>
#include <string>

namespace irscope::onnx_format {

/// The signature that an operator of ONNX's own domain has from one opset on.
struct OperatorVersion {
    std::int64_t since = 1;
    QStringList inputs;
    std::vector<std::size_t> requiredInputs; ///< positions
    bool isVariadic = false;                 ///< its last input repeats
    int mostOutputs = 1;                     ///< -1 for any number
    /// With their defaults, which may be null.
    std::map<std::string, AttributeValue, std::less<>> attributes;
    std::vector<std::string> requiredAttributes;

    /// Empty for a position that it does not have.
    QString inputAt(std::size_t position) const;
};

/// The newest opset that resources/onnx/operators.json covers.
std::int64_t newestOpset();
/// Null if that opset has no such operator. For a newer opset than the table's, it is the newest known version.
const OperatorVersion* findOperator(std::string_view type, std::int64_t opset);

} // namespace irscope::onnx_format
