#pragma once

#include "model/core/progress.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnx {
class ModelProto;
}

// Protobuf's library copies every byte that it parses or serializes. These work on the encoding around the weights, so
// that it never sees them.
namespace irscope::onnx_format {

/// Also for one that is cut short.
bool looksLikeModel(std::string_view bytes);

/// Gives the raw data of the main graph's initializers, by position, which it leaves out of the message. Throws
/// Failure.
std::vector<std::optional<std::string_view>> parseModel(std::string_view bytes, onnx::ModelProto& model,
                                                        Progress& progress);

/// Cuts a serialized model where raw data of these lengths belongs, for the main graph's initializers by position.
/// One piece goes before each data, and the last at the end.
std::vector<std::string> piecesAroundRawData(std::string_view serialized,
                                             const std::vector<std::optional<std::size_t>>& lengths);

} // namespace irscope::onnx_format
