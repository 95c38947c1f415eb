#include "model/catalog/model_files.h"

#include "model/formats/onnx/onnx_document.h"

namespace irscope {

QStringList filesBelongingTo(const SourceDocument& document)
{
    const auto* model = dynamic_cast<const onnx_format::OnnxDocument*>(&document);
    return model ? model->externalFiles() : document.companionPaths();
}

} // namespace irscope
