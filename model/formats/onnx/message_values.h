#pragma once

#include "model/graph/attribute.h"
#include "model/graph/value_type.h"

#include <onnx/onnx_pb.h>

// What ONNX's messages say, in the terms of the drawing.
namespace irscope::onnx_format {

class OnnxDocument;

/// A name of the file, in quotes, for a message.
QString quotedName(std::string_view name);

/// The dtype and the shape, without elements.
Tensor headerOf(const onnx::TensorProto& tensor);
/// With the elements that the message holds, in whichever field. `owner` keeps the message alive.
Tensor inlineTensor(const onnx::TensorProto& tensor, std::shared_ptr<const void> owner);

ValueType valueTypeOf(const onnx::TypeProto& type);
ValueType valueTypeOf(const onnx::SparseTensorProto& tensor);

/// A graph is null, and a sparse tensor is the list of its values, indices and shape. Throws Failure for a damaged
/// tensor.
AttributeValue attributeValueOf(const onnx::AttributeProto& attribute, const OnnxDocument& document);
AttributeValue attributeValueOf(const onnx::SparseTensorProto& tensor, const OnnxDocument& document);

/// The strings or serialized messages in a field that is newer than libonnx.
std::vector<std::string> newerField(const google::protobuf::Message& message, int number);

} // namespace irscope::onnx_format
