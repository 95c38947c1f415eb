#pragma once

#include "model/formats/onnx/export/lowering.h"
#include "model/formats/onnx/onnx_document.h"

namespace onnx {
class NodeProto;
}

namespace irscope::onnx_export {

struct WrittenModel {
    /// An ONNX node, and the source's record that it was made for.
    struct Part {
        Index record = kNone;
        const onnx::NodeProto* node = nullptr;
        bool isPrincipal = false; ///< it bears the name of the source's node
    };

    std::shared_ptr<const onnx_format::OnnxDocument> document;
    std::vector<Part> parts;
    /// By record: a position among the main graph's initializers, or its inputs.
    QHash<Index, int> initializers;
    QHash<Index, int> inputs;
};

/// Whether the ONNX operator is what a source node is about, however many others it becomes.
bool isLayerOrControl(std::string_view type);

/// `idOf` gives the id of a record's node in the source, or nothing.
WrittenModel writeModel(const LoweredProgram& lowered, const std::function<QString(Index record)>& idOf,
                        Progress& progress);

} // namespace irscope::onnx_export
