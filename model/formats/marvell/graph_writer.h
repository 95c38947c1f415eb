#pragma once

#include "model/formats/marvell/layer.h"
#include "model/formats/tvm/executor/node_list.h"
#include "model/formats/tvm/executor/weights_document.h"

namespace irscope::marvell {

/// The export's first step: a region as TVM's JSON serializer would write it, were it right.
struct SerializedRegion {
    QByteArray text;
    std::vector<NamedTensor> constants;
    std::vector<Index> sourceRecords; ///< by node
};

/// Collects the nodes of a serializer graph: the inputs, and then each kernel after its constants.
class GraphWriter {
public:
    struct Output {
        QString dtype;
        Shape shape;
    };

    explicit GraphWriter(QString symbol)
        : m_symbol(std::move(symbol))
    {
    }

    std::vector<OutputRef> addInput(const QString& name, const std::vector<Output>& outputs, Index record);
    /// Each use gets a node of its own, since each kernel later renames its constants. With a role, the user names it.
    /// Throws Failure, without a place, unless the tensor is whole and float32.
    OutputRef addConstant(const std::shared_ptr<const Tensor>& tensor, Index record, const QString& role, Layer& user);
    std::vector<OutputRef> addKernel(Layer layer, const std::vector<OutputRef>& inputs,
                                     const std::vector<Output>& outputs, Index record);
    SerializedRegion finish(const std::vector<OutputRef>& heads) &&;

private:
    std::vector<OutputRef> addNode(QJsonObject node, QJsonObject attributes, const std::vector<Output>& outputs,
                                   Index record);

    QString m_symbol;
    Index m_layerCount = 0;
    QJsonArray m_arguments;
    QJsonArray m_rowPointers{0};
    SerializedRegion m_result{.text = R"({"nodes":[)"};
};

} // namespace irscope::marvell
