#include "model/formats/onnx/model_check.h"

#include "model/core/text.h"
#include "model/formats/onnx/linked_model.h"

#include <onnx/checker.h>
#include <onnx/common/version.h>

namespace irscope::onnx_format {
namespace {

constexpr std::size_t kMostFaultsListed = 200;

/// What in the model is newer than libonnx, or empty.
QString beyondLibrary(const onnx::ModelProto& model, const MessageRecords& records)
{
    if (model.ir_version() > onnx::IR_VERSION)
        return u"IR version %1"_s.arg(model.ir_version());
    const auto& known = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    for (const onnx::OperatorSetIdProto& each : model.opset_import()) {
        const auto range = known.find(each.domain() == "ai.onnx" ? std::string() : each.domain());
        if (range != known.end() && each.version() > range->second.second)
            return u"opset %1 %2"_s.arg(QString::number(each.version()), printable(each.domain())).trimmed();
    }
    for (const onnx::TensorProto* tensor : records.tensors()) {
        if (!onnx::TensorProto::DataType_IsValid(tensor->data_type()))
            return u"tensors of "_s + dataTypeName(tensor->data_type());
    }
    return {};
}

/// The checker asks only whether a tensor has elements, and would look for external ones in the working directory.
onnx::ModelProto withStandInElements(onnx::ModelProto model, const OnnxDocument& document)
{
    const auto& originals = static_cast<const MessageRecords&>(document.records()).tensors();
    const MessageRecords copies(model, {});
    for (std::size_t position = 0; position < originals.size(); ++position) {
        if (!document.isHeldApart(*originals[position]))
            continue;
        auto& tensor = const_cast<onnx::TensorProto&>(*copies.tensors()[position]);
        tensor.clear_external_data();
        tensor.clear_data_location();
        if (std::ranges::count(tensor.dims(), 0) == 0)
            tensor.set_raw_data("-");
    }
    return model;
}

bool hasSparseIndicesApart(const OnnxDocument& document)
{
    return std::ranges::any_of(document.linked().values, [&](const LinkedValue& value) {
        return value.sparse && document.isHeldApart(value.sparse->indices());
    });
}

} // namespace

std::vector<Diagnostic> checkModel(const OnnxDocument& document, Progress& progress)
{
    const LinkedModel& linked = document.linked();
    std::vector<Diagnostic> problems;
    if (linked.firstUnsorted != kNone) {
        const LinkedNode& node = linked.nodes[linked.firstUnsorted];
        problems.push_back(
            {Severity::Error, node.place(), u"it stands before a node whose result it uses"_s, node.record});
    }
    for (const LinkedNode& node : linked.nodes) {
        progress.poll();
        if (const QString fault = node.signatureFault(); !fault.isEmpty() && problems.size() < kMostFaultsListed)
            problems.push_back({Severity::Error, node.place(), fault, node.record});
    }
    if (!problems.empty())
        return problems;
    if (const std::int64_t opset = standardOpsetOf(document.model()); opset > newestOpset())
        return {
            {Severity::Note,
             {},
             u"opset %1 is newer than %2, the newest that irscope knows, so the operators are not checked"_s.arg(opset)
                 .arg(newestOpset())}};
    const QString checker = u"the checker of ONNX "_s + QString::fromLatin1(onnx::LAST_RELEASE_VERSION);
    QString beyond = beyondLibrary(document.model(), static_cast<const MessageRecords&>(document.records()));
    if (beyond.isEmpty() && hasSparseIndicesApart(document))
        beyond = u"sparse indices in external data"_s;
    if (!beyond.isEmpty())
        return {
            {Severity::Note, {}, u"%1 cannot judge %2, so only irscope's own checks were made"_s.arg(checker, beyond)}};
    try {
        onnx::checker::check_model(withStandInElements(document.model(), document));
    } catch (const std::runtime_error& error) {
        problems.push_back({Severity::Error,
                            {},
                            checker + u" says: "_s + elided(printable(decodedText(error.what()).simplified()), 600)});
    }
    return problems;
}

} // namespace irscope::onnx_format
