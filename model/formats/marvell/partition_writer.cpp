#include "model/formats/marvell/partition_writer.h"

#include "model/formats/marvell/partition_document.h"
#include "model/passes/editing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/verify/runnable.h"

#include <algorithm>
#include <set>

namespace irscope::marvell {
namespace {

QString regionInputName(Index region, std::size_t position)
{
    return u"mrvl_%1_i%2"_s.arg(region).arg(position);
}

Shape staticSizes(const program::Type& type)
{
    return program::sizesOf(type.shape).value_or(Shape());
}

QString layoutName(std::size_t rank, bool isChannelsLast)
{
    return rank == 2 ? u"NC"_s : rank == 4 && isChannelsLast ? u"NHWC"_s : QString();
}

QJsonValue textOrNull(const QString& text)
{
    return text.isEmpty() ? QJsonValue() : QJsonValue(text);
}

} // namespace

PartitionWriter::PartitionWriter(Partition& partition, Progress& progress)
    : m_partition(partition)
    , m_program(partition.source().program)
    , m_progress(progress)
    , m_layersOf(partition.regionCount(),
                 [&](auto add) {
                     for (Index layer = 0; layer < partition.layers().size(); ++layer)
                         add(partition.regionOf(layer), layer);
                 })
    , m_inputs(partition.regionCount())
    , m_outputs(partition.regionCount())
{
    for (Index region = 0; region < partition.regionCount(); ++region)
        findInputs(region);
    std::vector<bool> isResult(m_program.values.size());
    for (const Index result : m_program.entry().results)
        isResult[result] = true;
    for (Index index = 0; index < partition.layers().size(); ++index) {
        const passes::FusedLayer& layer = partition.layers()[index];
        if (partition.hostWork().isOperandOnHost[layer.result.value] || isResult[layer.result.value]
            || m_laterReaders.contains(layer.result.value))
            m_outputs[partition.regionOf(index)].push_back(
                {layer.result, layoutName(layer.result.order.size(), layer.isChannelsLast)});
    }
}

void PartitionWriter::findInputs(Index region)
{
    std::set<passes::TransposedValue> seen;
    for (const Index index : m_layersOf[region]) {
        const passes::FusedLayer& layer = m_partition.layers()[index];
        const bool isWeighted =
            layer.kind == passes::FusedLayer::Convolution || layer.kind == passes::FusedLayer::Dense;
        for (const passes::FusedLayer::Input& input : layer.inputs) {
            const Index producer = m_partition.layerOf(input.read.value);
            if (input.isConstant || (producer != kNone && m_partition.regionOf(producer) == region)
                || !seen.insert(input.read).second)
                continue;
            QString layout =
                input.conversion.empty() ? layoutName(input.read.order.size(), input.isChannelsLast) : u"NCHW"_s;
            if (isWeighted && &input == &layer.inputs.back())
                layout = layer.kind == passes::FusedLayer::Dense ? u"OI"_s : u"OHWI"_s;
            m_inputs[region].push_back({input.read, layout});
            if (producer != kNone)
                m_laterReaders[input.read.value] << regionSymbol(region);
        }
    }
    // The backend takes its batch size from the last input, so that must not be one that is broadcast.
    std::ranges::stable_sort(m_inputs[region], {}, [&](const Crossing& input) {
        const Shape shape = staticSizes(passes::typeOf(m_program, input.tensor));
        return shape.empty() ? 0 : shape.front();
    });
}

GraphWriter::Output PartitionWriter::outputFor(const program::Type& type) const
{
    return {type.dtype.name(), staticSizes(type)};
}

SerializedRegion PartitionWriter::serialize(Index region)
{
    GraphWriter writer(regionSymbol(region));
    std::map<passes::TransposedValue, OutputRef> known;
    for (std::size_t position = 0; position < m_inputs[region].size(); ++position) {
        const passes::TransposedValue& tensor = m_inputs[region][position].tensor;
        const program::SsaValue& value = m_program.values[tensor.value];
        known[tensor] =
            writer
                .addInput(regionInputName(region, position), {outputFor(passes::typeOf(m_program, tensor))},
                          value.producer == kNone ? value.record : m_program.operations[value.producer].record)
                .front();
    }
    for (const Index index : m_layersOf[region]) {
        m_progress.report(index, m_partition.layers().size());
        const passes::FusedLayer& layer = m_partition.layers()[index];
        try {
            addLayer(layer, writer, known);
        } catch (const Failure& failure) {
            throw Failure(u"node "_s + printable(m_partition.values().nameOf(layer.result.value)),
                          failure.diagnostic().message, m_program.operations[layer.core].record);
        }
    }
    std::vector<OutputRef> heads;
    heads.reserve(m_outputs[region].size());
    for (const Crossing& output : m_outputs[region])
        heads.push_back(known.at(output.tensor));
    return std::move(writer).finish(heads);
}

void PartitionWriter::addLayer(const passes::FusedLayer& fused, GraphWriter& writer,
                               std::map<passes::TransposedValue, OutputRef>& known)
{
    const Index record = m_program.operations[fused.core].record;
    const auto dataFor = [&](const passes::FusedLayer::Input& input) {
        if (input.conversion.empty())
            return known.at(input.read);
        const passes::TransposedValue converted{input.read.value, passes::permuted(input.read.order, input.conversion)};
        if (!known.contains(converted)) {
            const GraphWriter::Output output = outputFor(passes::typeOf(m_program, converted));
            Layer transform{.inputs = {{.shape = staticSizes(passes::typeOf(m_program, input.read))}}};
            transform.set(u"src_layout"_s, u"NCHW"_s);
            transform.set(u"dst_layout"_s, u"NHWC"_s);
            transform.complete(*findRuleOfOperator(u"layout_transform"_s), output.shape, false);
            known[converted] = writer.addKernel(std::move(transform), {known.at(input.read)}, {output}, record).front();
        }
        return known.at(converted);
    };
    Layer layer;
    std::vector<OutputRef> references;
    const auto addConstant = [&](const QString& role, const program::Array& array) {
        layer.inputs.push_back({.role = role, .shape = array.shape()});
        references.push_back(writer.addConstant(std::make_shared<const Tensor>(array.toTensor()), record, role, layer));
    };
    for (const passes::FusedLayer::Input& input : fused.inputs) {
        if (input.isConstant) {
            addConstant(fused.kind == passes::FusedLayer::Sum ? u"input"_s : u"kernel"_s,
                        m_partition.constants().elementsOf(input.read));
        } else {
            layer.inputs.push_back({.shape = staticSizes(passes::typeOf(m_program, input))});
            references.push_back(dataFor(input));
        }
    }
    for (const auto& [role, array] : partConstants(fused))
        addConstant(role, array);
    setOwnAttributes(fused, layer);
    const GraphWriter::Output output = outputFor(passes::typeOf(m_program, fused.result));
    if (m_partition.target().isBare(fused))
        layer.name = m_partition.target().operatorOf(fused);
    else
        layer.complete(*m_partition.target().ruleOf(fused), output.shape, fused.flattens);
    known[fused.result] = writer.addKernel(std::move(layer), references, {output}, record).front();
}

std::vector<std::pair<QString, program::Array>> PartitionWriter::partConstants(const passes::FusedLayer& fused)
{
    std::vector<std::pair<QString, program::Array>> constants;
    if (fused.bias != kNone) {
        Shape shape = staticSizes(passes::typeOf(m_program, fused.result));
        std::fill(shape.begin(), shape.end() - 1, 1);
        const program::Array bias = m_partition.constants().elementsOf(fused.bias);
        constants.emplace_back(
            u"bias"_s, bias.size() == shape.back()
                           ? bias.reshaped(shape)
                           : program::Array::ofReals(bias.dtype(), shape, std::vector(shape.back(), bias.realAt(0))));
    }
    if (fused.batchNorm != kNone) {
        auto operand = m_program.operations[fused.batchNorm].operands.begin();
        for (const QString& role : {u"gamma"_s, u"beta"_s, u"mean"_s, u"var"_s})
            constants.emplace_back(role, m_partition.constants().elementsOf(*++operand));
    }
    return constants;
}

void PartitionWriter::setOwnAttributes(const passes::FusedLayer& fused, Layer& layer) const
{
    const program::Operation& core = m_program.operations[fused.core];
    if (fused.kind == passes::FusedLayer::Other) {
        const Graph& graph = m_partition.source().graph;
        return layer.copyAttributes(graph.attributesOf(graph.nodes[m_partition.values().nodeOf(core.record)]));
    }
    for (const auto& [key, allowed] : m_partition.target().ruleOf(fused)->required.asKeyValueRange())
        layer.set(key, allowed.first());
    if (const program::Window& window = fused.window; !window.empty()) {
        layer.set(u"strides"_s, Shape{window[0].stride, window[1].stride});
        layer.set(u"dilation"_s, Shape{window[0].dilation, window[1].dilation});
        layer.setPadding(window);
    }
    if (const auto* conv = core.op->as<program::Conv>()) {
        const Shape kernel = layer.inputs[1].shape;
        layer.set(u"groups"_s, Shape{conv->groups});
        layer.set(u"channels"_s, Shape{kernel[0]});
        layer.set(u"kernel_size"_s, Shape{kernel[1], kernel[2]});
        layer.set(u"out_dtype"_s, u""_s);
    } else if (const auto* pool = core.op->as<program::Pool>()) {
        layer.set(u"pool_size"_s, pool->kernel);
        layer.set(u"ceil_mode"_s, QString::number(pool->isCeil));
        if (!pool->isMax)
            layer.set(u"count_include_pad"_s, QString::number(fused.countsPadding));
    } else if (fused.kind == passes::FusedLayer::Dense) {
        layer.set(u"units"_s, Shape{layer.inputs[1].shape[0]});
        layer.set(u"out_dtype"_s, u""_s);
    } else if (fused.kind == passes::FusedLayer::Concat) {
        layer.set(u"axis"_s, Shape{fused.axis});
    }
    if (fused.batchNorm != kNone) {
        layer.set(u"axis"_s, u"3"_s);
        layer.set(u"epsilon"_s, realText(m_program.operations[fused.batchNorm].op->as<program::BatchNorm>()->epsilon));
        layer.set(u"center"_s, u"1"_s);
        layer.set(u"scale"_s, u"1"_s);
    }
    if (fused.hasRelu)
        layer.set(u"activation_type"_s, u"relu"_s);
}

QJsonObject PartitionWriter::crossingJson(const Crossing& crossing) const
{
    const auto& [value, order] = crossing.tensor;
    const program::Type type = passes::typeOf(m_program, crossing.tensor);
    QString sourceLayout = crossing.layout;
    for (qsizetype axis = 0; axis < sourceLayout.size(); ++axis)
        sourceLayout[order[axis]] = crossing.layout[axis];
    return {{u"dtype"_s, type.dtype.name()},
            {u"shape"_s, numbersJson(staticSizes(type))},
            {u"layout"_s, textOrNull(crossing.layout)},
            {u"permutation"_s, numbersJson(order)},
            {u"source"_s, m_partition.values().nameOf(value)},
            {u"source_name"_s, textOrNull(m_partition.values().nameInFile(value))},
            {u"source_shape"_s, numbersJson(staticSizes(m_program.values[value].type))},
            {u"source_layout"_s, textOrNull(sourceLayout)}};
}

QJsonObject PartitionWriter::regionJson(Index region, const QHash<Index, QStringList>& modelOutputs) const
{
    QJsonArray inputs;
    for (const Crossing& input : m_inputs[region]) {
        const Index producer = m_partition.layerOf(input.tensor.value);
        QJsonObject item = crossingJson(input);
        item.insert("name"_L1, regionInputName(region, inputs.size()));
        item.insert("from"_L1, producer != kNone ? regionSymbol(m_partition.regionOf(producer))
                               : m_program.values[input.tensor.value].producer == kNone ? u"input"_s
                                                                                        : u"host"_s);
        inputs.append(item);
    }
    QJsonArray outputs;
    for (const Crossing& output : m_outputs[region]) {
        const Index value = output.tensor.value;
        QStringList readers = modelOutputs.value(value) + m_laterReaders.value(value);
        if (m_partition.hostWork().isOperandOnHost[value])
            readers << u"host"_s;
        readers.removeDuplicates();
        QJsonObject item = crossingJson(output);
        item.insert("to"_L1, QJsonArray::fromStringList(readers));
        outputs.append(item);
    }
    const QString symbol = regionSymbol(region);
    return {{u"symbol"_s, symbol},
            {u"nodes_file"_s, QString(symbol + u"-nodes.json"_s)},
            {u"consts_file"_s, QString(symbol + u"-consts.json"_s)},
            {u"inputs"_s, inputs},
            {u"outputs"_s, outputs}};
}

QJsonObject PartitionWriter::description(const DevicePlacement& placement) const
{
    const Graph& graph = m_partition.source().graph;
    QHash<Index, QStringList> modelOutputs;
    const std::vector<Index>& results = m_program.entry().results;
    for (std::size_t position = 0; position < results.size(); ++position)
        modelOutputs[results[position]] << outputName(position);
    QJsonArray host;
    std::vector<QJsonArray> taken(m_partition.regionCount());
    for (const SupportMark& mark : placement.marks) {
        const QString& id = graph.nodes[mark.node].id;
        if (mark.isTaken())
            taken[mark.region].append(id);
        else
            host.append(QJsonObject{{u"node"_s, id}, {u"operator"_s, mark.op}, {u"reason"_s, mark.condition}});
    }
    QJsonArray regions;
    for (Index region = 0; region < m_partition.regionCount(); ++region) {
        QJsonObject item = regionJson(region, modelOutputs);
        item.insert("source_nodes"_L1, taken[region]);
        regions.append(item);
    }
    return {{QString::fromLatin1(kPartitionKey), 1}, {u"regions"_s, regions}, {u"host"_s, host}};
}

} // namespace irscope::marvell
