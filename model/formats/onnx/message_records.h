#pragma once

#include "model/document/document.h"

#include <onnx/onnx_pb.h>

#include <unordered_map>

namespace irscope::onnx_format {

/// A model's graphs, functions, nodes, attributes, tensors and value infos, and the names of its functions' inputs.
/// Smaller messages are text in the entries of these. Equal models have equal numbers.
class MessageRecords final : public Records {
public:
    /// `describeRawData` gives the text for the elements that a tensor has outside the message, or an empty one.
    MessageRecords(const onnx::ModelProto& model, std::function<QString(const onnx::TensorProto&)> describeRawData);

    /// Of a message, or of the string that names a function's input. Else kNone.
    Index find(const void* item) const;
    /// Every tensor of the model, wherever it stands.
    const std::vector<const onnx::TensorProto*>& tensors() const { return m_tensors; }

    Index count() const override { return static_cast<Index>(m_items.size()); }
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index record, std::vector<Index>& targets) const override;

private:
    enum class Kind { Model, Graph, Function, Node, Attribute, Tensor, SparseTensor, ValueInfo, Name };
    struct Item {
        Kind kind = Kind::Model;
        const google::protobuf::Message* message = nullptr;
        const std::string* name = nullptr;
        Range children;
    };

    void add(Kind kind, const google::protobuf::Message& message, const std::string& name);
    void addChildren(Item item);
    QString rawDataText(const Item& item) const;

    std::vector<Item> m_items;
    std::vector<const onnx::TensorProto*> m_tensors;
    std::function<QString(const onnx::TensorProto&)> m_describeRawData;
    std::unordered_map<const void*, Index> m_records;
};

} // namespace irscope::onnx_format
