#include "model/formats/onnx/export/nodes.h"

#include "model/core/source.h"
#include "model/passes/editing.h"

#include <QJsonArray>
#include <QJsonObject>

#include <bit>
#include <map>

namespace irscope::onnx_export {
namespace {

/// By operator, a bit for each DType::Id.
const std::map<std::string, std::uint64_t, std::less<>>& kernelTable()
{
    static const auto table = [] {
        std::map<std::string, std::uint64_t, std::less<>> kernels;
        const QJsonArray rows = jsonResource(u":/onnx/export_kernels.json"_s).object().value("kernels"_L1).toArray();
        for (const QJsonValue row : rows) {
            for (const QString& type : row["operators"_L1].toString().split(u' ')) {
                for (const QString& dtype : row["dtypes"_L1].toString().split(u' '))
                    kernels[type.toStdString()] |= std::uint64_t{1} << DType::parse(dtype).id();
            }
        }
        return kernels;
    }();
    return table;
}

} // namespace

DType carrierOf(DType dtype)
{
    if (dtype.isFloat())
        return dtype.bits() < 16 ? DType() : dtype;
    if (dtype.bits() == 4)
        return dtype.isUnsigned() ? DType::UInt8 : DType::Int8;
    return dtype == DType::Int48 ? DType(DType::Int64) : dtype;
}

bool hasKernel(std::string_view type, DType dtype)
{
    const auto kernel = kernelTable().find(type);
    return kernel == kernelTable().end() || (kernel->second >> dtype.id() & 1U);
}

DType kernelDType(std::string_view type, DType dtype)
{
    if (hasKernel(type, dtype))
        return dtype;
    const DType wider = dtype.isFloat() ? DType::Float32 : dtype.bits() < 32 ? DType::Int32 : DType::Int64;
    if (dtype != DType::Float64 && hasKernel(type, wider))
        return wider;
    throw Unsupported(u"ONNX Runtime has no %1 for %2"_s.arg(printable(type), dtype.name()));
}

Exprs addNodes(const char* type, const Exprs& inputs, const Types& results, NodeAttributes attributes,
               std::vector<Index> regions)
{
    Builder& builder = std::ranges::find_if(inputs, isPresent)->builder();
    Program& program = builder.program();
    OnnxNode node{{}, type, std::move(attributes)};
    Operation operation{.regions = std::move(regions)};
    operation.operands.reserve(inputs.size());
    for (std::size_t position = 0; position < inputs.size(); ++position) {
        if (isPresent(inputs[position]))
            operation.operands.push_back(inputs[position].value());
        else
            node.omittedInputs |= 1U << position;
    }
    operation.op = passes::operatorOf(std::move(node));
    Exprs made;
    made.reserve(results.size());
    for (const Type& result : results) {
        operation.results.push_back(static_cast<Index>(program.values.size()));
        made.emplace_back(builder, operation.results.back());
        program.values.push_back({result, static_cast<Index>(program.operations.size())});
    }
    program.operations.push_back(std::move(operation));
    return made;
}

Expr addNode(const char* type, const Exprs& inputs, const Type& result, NodeAttributes attributes)
{
    return addNodes(type, inputs, {result}, std::move(attributes)).front();
}

Expr addKernel(const char* type, Exprs inputs, const Type& result, NodeAttributes attributes, unsigned dataInputs)
{
    const DType own = inputs[std::countr_zero(dataInputs)].dtype();
    const DType dtype = kernelDType(type, own);
    if (dtype == own)
        return addNode(type, inputs, result, std::move(attributes));
    for (std::size_t position = 0; position < inputs.size(); ++position) {
        if (isPresent(inputs[position]) && (dataInputs >> position & 1U))
            inputs[position] = cast(inputs[position], dtype);
    }
    const Type computed{result.dtype == own ? dtype : result.dtype, result.shape};
    return cast(addNode(type, inputs, computed, std::move(attributes)), result.dtype);
}

} // namespace irscope::onnx_export
