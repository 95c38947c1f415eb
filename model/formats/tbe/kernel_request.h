#pragma once

#include "model/core/index.h"
#include "model/core/text.h"
#include "model/formats/tbe/device_shape.h"
#include "model/formats/tbe/kernel_hash.h"
#include "model/formats/tbe/operator_table.h"

#include <optional>

namespace irscope::tbe {

struct TensorRequest {
    QString dtype;
    QString format;
    Shape shape; ///< the logical one; empty for a scalar
    std::int64_t groups = 1;
    /// Written only where the operator table says that the input carries its value.
    std::optional<AttributeValue::List> constant;

    // These matter in a fusion scope only.
    QString producer;             ///< of an input: a node of the scope, or anything outside it
    Index outputIndex = 0;        ///< of an input: which of the producer's outputs it is
    bool hasSeveralUsers = false; ///< of an output, in the whole graph
};

/// Flat, in the order of the slots. Optional tensors that are empty or left out at the end are absent.
using TensorRequests = std::vector<std::optional<TensorRequest>>;

struct NodeRequest {
    const OperatorSpec* op = nullptr;
    QString name;
    TensorRequests inputs;
    TensorRequests outputs;
    std::vector<Attribute> attributes;
    bool isDynamicImplementation = false; ///< written under rule B only
};

struct KernelRequest {
    /// One node is a single-operator kernel. Several are a fusion scope, producers first.
    std::vector<NodeRequest> nodes;
    QString socVersion = u"Ascend910A"_s;
    std::uint32_t deviceId = 0;
    QString modulePath = u"/usr/local/Ascend/opp/op_impl/built-in/ai_core/tbe"_s;
    HashRule rule = HashRule::A; ///< A or B
    /// Whether output_data_desc has the form that the toolchain's pre-build sends back.
    bool isPrebuilt = false;
    std::uint32_t scopeId = 0;
};

struct CreatedKernel {
    QString name;
    std::uint64_t hash = 0;
    std::string hashInput;
    QByteArray json; ///< a whole .info file
};

/// Throws Failure, whose place names the node.
CreatedKernel createKernel(const KernelRequest& request);

} // namespace irscope::tbe
