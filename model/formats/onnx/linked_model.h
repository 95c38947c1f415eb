#pragma once

#include "model/formats/onnx/message_records.h"
#include "model/formats/onnx/operator_table.h"

#include <deque>

namespace irscope::onnx_format {

struct LinkedValue {
    const std::string* name = nullptr;
    Index record = kNone; ///< of its input, initializer or node
    Index body = kNone;
    Index node = kNone;                    ///< kNone for an input or an initializer
    const onnx::TypeProto* type = nullptr; ///< if the file declares one
    const onnx::TensorProto* tensor = nullptr;
    const onnx::SparseTensorProto* sparse = nullptr;
};

struct LinkedNode {
    struct Subgraph {
        std::string_view attribute;
        Index body = kNone;
    };

    const onnx::NodeProto* message = nullptr;
    Index record = kNone;
    /// "Conv", or "com.microsoft.Attention" for another domain than ONNX's own.
    QString op;
    bool isStandard = false; ///< of ONNX's own domain
    std::int64_t opset = 0;  ///< of its domain; 0 if that is not imported
    const OperatorVersion* version = nullptr;
    Index callee = kNone; ///< the body of a function of the model
    /// kNone for one that is left out or dangles. Neither of the two ends in one that is left out.
    std::vector<Index> operands;
    Range results;
    std::vector<Subgraph> subgraphs;

    /// "Conv "conv1"".
    QString place() const;
    /// How it contradicts the signature of its operator, or empty.
    QString signatureFault() const;
};

/// The main graph, a subgraph or a function.
struct LinkedBody {
    struct Output {
        const std::string* name = nullptr;
        Index value = kNone;
        Index record = kNone;
    };

    QString name;
    Index record = kNone;
    bool isSubgraph = false;
    /// Values. In the main graph, an input that has an initializer is only among the initializers.
    std::vector<Index> inputs;
    std::vector<Index> initializers;
    std::vector<Index> nodes; ///< each after those that it uses, whatever the file's order
    std::vector<Output> outputs;
    std::vector<onnx::AttributeProto> defaults; ///< of a function's attributes
};

/// A model whose names are resolved. Subgraphs nest no deeper than protobuf parses, so a walk may recurse into them.
struct LinkedModel {
    std::deque<LinkedBody> bodies; ///< the main graph, then the functions, then the subgraphs
    std::deque<LinkedNode> nodes;
    std::vector<LinkedValue> values;
    /// Names that dangle or are defined twice, and cycles.
    std::vector<Diagnostic> damage;
    /// The first node that stands before one that it uses, or kNone.
    Index firstUnsorted = kNone;
};

LinkedModel linkModel(const onnx::ModelProto& model, const MessageRecords& records);

/// Of ONNX's own domain; 0 if the model imports none.
std::int64_t standardOpsetOf(const onnx::ModelProto& model);

} // namespace irscope::onnx_format
