#include "model/formats/onnx/export/onnx_export.h"

#include "model/analysis/nodes_by_record.h"
#include "model/core/parallel.h"
#include "model/formats/onnx/export/export_log.h"
#include "model/verify/refusal.h"
#include "model/verify/runnable.h"

namespace irscope {
namespace onnx_export {
namespace {

/// Inside the model a wider dtype stands in for one that ONNX lacks, but its caller would notice.
std::vector<Diagnostic> faultsAtBorders(const Program& program)
{
    std::vector<Diagnostic> faults;
    const auto check = [&](const QString& what, const SsaValue& value) {
        if (const DType dtype = value.type.dtype; carrierOf(dtype) != dtype)
            faults.push_back(
                {.message = u"%1 is %2, which opset %3 lacks"_s.arg(what, dtype.name(), QString::number(kOpset)),
                 .record = value.record});
    };
    const Region& entry = program.entry();
    for (const Index argument : entry.arguments)
        check(u"the input "_s + printable(program.values[argument].name), program.values[argument]);
    for (std::size_t position = 0; position < entry.results.size(); ++position)
        check(outputName(position), program.values[entry.results[position]]);
    if (entry.results.empty())
        faults.push_back({.message = u"it has no result"_s});
    return faults;
}

class OnnxExport final : public Conversion {
public:
    QString id() const override { return u"onnx"_s; }
    QString title() const override { return u"ONNX export"_s; }
    QString description() const override
    {
        return u"Writes what a model computes as an ONNX file of opset %1."_s.arg(kOpset);
    }
    bool replacesSource() const override { return true; }
    std::vector<ConversionOption> options(const SourceDocument* /*document*/,
                                          const ConversionSettings& /*chosen*/) const override
    {
        return {};
    }
    bool writesProgram(const SourceDocument& /*document*/, const ConversionSettings& /*settings*/) const override
    {
        return true;
    }

    ConversionResult writeProgram(const LiftedSource& source, const ConversionSettings& /*settings*/,
                                  const OperatorRegistry& /*operators*/, Progress& progress) const override
    {
        // TOSA says what becomes of NaN. TVM leaves it to the target.
        const Dialect dialect = source.document.dialect();
        const bool isTosa = dialect == Dialect::Tosa || dialect == Dialect::Mlir;
        LoweredProgram lowered = lower(source.program, isTosa ? NanRule::Propagates : NanRule::Open, progress);

        const std::vector<Index> nodes = nodesByRecord(source.graph, source.document.records().count());
        const auto nodeOf = [&](Index record) {
            return record < nodes.size() && nodes[record] != kNone ? &source.graph.nodes[nodes[record]] : nullptr;
        };
        std::vector<Obstacle> obstacles;
        obstacles.reserve(lowered.refusals.size());
        for (const auto& [record, reason] : lowered.refusals)
            obstacles.push_back({nodeOf(record) ? nodeOf(record)->title() : QString(), reason, record});
        refuseAll(u"it cannot be written as ONNX"_s, faultsAtBorders(source.program),
                  describeObstacles(obstacles, source));

        const auto idOf = [&](Index record) { return nodeOf(record) ? nodeOf(record)->id : QString(); };
        WrittenModel written = writeModel(lowered, idOf, progress);
        letGoOf(std::make_shared<Program>(std::move(lowered.program)), written.parts.size());
        const DocumentPtr document = written.document;
        return {{{{}, document, logOf(source, std::move(written), std::move(lowered.mergedInto))}}};
    }
};

} // namespace
} // namespace onnx_export

const Conversion& onnxExport()
{
    static const onnx_export::OnnxExport conversion;
    return conversion;
}

} // namespace irscope
