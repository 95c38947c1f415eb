#include "model/formats/marvell/region_check.h"

#include "model/core/text.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/program/ops/window.h"

#include <algorithm>

namespace irscope::marvell {
namespace {

using Shape = std::vector<std::int64_t>;
constexpr std::size_t kImageRank = 4;

QString shapeJsonText(const Shape& shape)
{
    return jsonText(numbersJson(shape));
}

/// A sum's shapes are padded with ones.
Shape withoutTrailingOnes(Shape shape)
{
    while (!shape.empty() && shape.back() == 1)
        shape.pop_back();
    return shape;
}

/// Copies only the attributes that are asked for, which are few of a layer's.
struct NodeSettings {
    NodeList::Parts parts;

    QJsonValue operator[](std::string_view key) const { return parts.setting(key).toValue(); }
    bool contains(std::string_view key) const { return !parts.setting(key).isUndefined(); }
};

/// By entry.
std::vector<JsonView> statedShapes(const NodeList& nodes, bool isSerializerGraph)
{
    std::vector<JsonView> all(nodes.entryCount());
    for (Index node = 0; node < nodes.size(); ++node) {
        const JsonView listed = nodes.partsOf(node).settings.front()["shape"];
        const auto shapes = (isSerializerGraph ? listed.at(0) : listed).items();
        std::copy_n(shapes.begin(), std::min<qsizetype>(shapes.size(), nodes.outputCount(node)),
                    all.begin() + nodes.entryOf({node, 0}));
    }
    return all;
}

QString wrongWindow(const NodeSettings& attributes, const Shape& data, const Shape& result)
{
    const Shape window =
        numbersOf(attributes.contains("pool_size") ? attributes["pool_size"] : attributes["kernel_size"]);
    const Shape padding = numbersOf(attributes["padding"]);
    const Shape strides = numbersOf(attributes["strides"]);
    const Shape dilation = numbersOf(attributes["dilation"]);
    if (window.size() != 2 || strides.size() != 2 || dilation.size() != 2 || padding.size() != 4
        || data.size() != kImageRank || result.size() != kImageRank || textOf(attributes["ceil_mode"]) == u"1")
        return {};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const program::WindowAxis steps{strides[axis], dilation[axis], padding[axis], padding[axis + 2]};
        if (steps.stride > 0 && steps.outputExtent(data[axis + 1], window[axis]) != result[axis + 1])
            return u"its window and padding do not turn %1 into %2"_s.arg(shapeJsonText(data), shapeJsonText(result));
    }
    return {};
}

/// The kernel is OHWI or OI, so it starts with the result's channels and ends with the data's.
QString wrongKernel(const NodeSettings& attributes, const Shape& kernel, const Shape& data, const Shape& result)
{
    const Shape groups = numbersOf(attributes["groups"]);
    const std::int64_t inputs = groups.size() == 1 && groups[0] > 0 ? data.back() / groups[0] : data.back();
    const bool flattens = attributes.contains("weights_need_transform");
    if (kernel.empty() || result.empty() || (kernel.front() == result.back() && (flattens || kernel.back() == inputs)))
        return {};
    return u"its kernel %1 cannot turn %2 into %3"_s.arg(shapeJsonText(kernel), shapeJsonText(data),
                                                         shapeJsonText(result));
}

QString contradictionIn(const NodeList& nodes, Index node, const std::vector<JsonView>& shapes)
{
    const NodeSettings attributes{nodes.partsOf(node)};
    const Shape first = numbersOf(attributes["data_layout_shape"]);
    if (first.empty())
        return {};
    const Shape result = numbersOf(attributes["out_layout_shape"]);
    // A sum's constant has a place among the operands, even once it is no input.
    Index place = attributes.contains("data_layout_shape_1") && !attributes.contains("data_layout_shape_0");
    qsizetype dataCount = 0;
    std::int64_t channels = 0;
    Shape kernel = wholeNumbers(attributes["kernel_const"]["shape"_L1]).value_or(Shape());
    for (const OutputRef input : nodes.inputsOf(node)) {
        if (input.node == kNone)
            return {};
        const NodeList::Parts producer = nodes.partsOf(input.node);
        const auto actual = wholeNumbers(shapes[nodes.entryOf(input)].toValue());
        if (producer.op.utf8() == "const") {
            if (actual && producer.name.toValue() == textOf(attributes["kernel_const_name"]))
                kernel = *actual;
            continue;
        }
        const QJsonValue numbered = attributes["data_layout_shape_" + std::to_string(place++)];
        const Shape stated = numbered.isUndefined() ? first : numbersOf(numbered);
        if (actual && withoutTrailingOnes(*actual) != withoutTrailingOnes(stated))
            return u"it expects %1, but node %2 gives %3"_s.arg(shapeJsonText(stated))
                .arg(input.node)
                .arg(shapeJsonText(*actual));
        channels += stated.empty() ? 0 : stated.back();
        ++dataCount;
    }
    if (const qsizetype listed = itemsOf(attributes["from_tuple_idx"]).size(); listed != dataCount)
        return u"from_tuple_idx has %1 for %2"_s.arg(counted(listed, u"item"_s), counted(dataCount, u"input"_s));
    const bool joinsChannels = textOf(attributes["layer_name"]) == "Concat"_L1 && result.size() == kImageRank
                               && textOf(attributes["axis"]) == u"3";
    if (joinsChannels && channels != result.back())
        return u"its inputs have %1, but its result has %2"_s.arg(counted(channels, u"channel"_s)).arg(result.back());
    const QString cause = wrongKernel(attributes, kernel, first, result);
    return cause.isEmpty() ? wrongWindow(attributes, first, result) : cause;
}

} // namespace

std::vector<Diagnostic> malformedNodes(const NodeList& nodes, bool isSerializerGraph, Progress& progress)
{
    const QStringList ops =
        isSerializerGraph ? QStringList{u"input"_s, u"const"_s, u"kernel"_s} : QStringList{u"input"_s, u"tvm_op"_s};
    std::vector<Diagnostic> problems;
    for (Index node = 0; node < nodes.size(); ++node) {
        progress.report(node, nodes.size());
        const auto report = [&](const QString& message) { problems.push_back(nodes.problemAt(node, message)); };
        const QJsonObject members = nodes.node(node);
        const QJsonObject attributes = members["attrs"_L1].toObject();
        if (!ops.contains(members["op"_L1].toString()))
            report(u"its op is %1, not one of %2"_s.arg(jsonText(members["op"_L1]), ops.join(u", "_s)));
        else if (members["op"_L1] != ops.last() && !nodes.inputsOf(node).empty())
            report(u"only a kernel can have inputs"_s);
        for (Index output = 0; output < std::max<Index>(1, nodes.outputCount(node)); ++output) {
            const QJsonValue shape = (isSerializerGraph ? attributes["shape"_L1][0] : attributes["shape"_L1])[output];
            const bool isDrawn = outputTypeOf(attributes, output, isSerializerGraph).has_value();
            if (isDrawn && wholeNumbers(shape))
                continue;
            report((isDrawn ? u"the shape of output %1 has a number written as text"_s
                            : u"output %1 has no static shape or no dtype"_s)
                       .arg(output));
            break;
        }
        const QJsonValue stated = attributes["num_inputs"_L1];
        const std::size_t count = nodes.inputsOf(node).size() + (isSerializerGraph ? 0 : rolesOf(attributes).size());
        // A bare operator's constants leave no trace in a backend file.
        const bool isCountable = isSerializerGraph || attributes.contains("layer_name"_L1);
        if (members["op"_L1] == ops.last() && isCountable && stated != QString::number(count))
            report(u"num_inputs is %2, but should be \"%1\""_s.arg(count).arg(stated.isUndefined() ? u"missing"_s
                                                                                                   : jsonText(stated)));
    }
    return problems;
}

std::vector<Diagnostic> contradictions(const NodeList& nodes, bool isSerializerGraph, Progress& progress)
{
    const std::vector<JsonView> shapes = statedShapes(nodes, isSerializerGraph);
    std::vector<Diagnostic> problems;
    for (Index node = 0; node < nodes.size(); ++node) {
        progress.report(node, nodes.size());
        if (const QString cause = contradictionIn(nodes, node, shapes); !cause.isEmpty())
            problems.push_back(nodes.problemAt(node, cause, Severity::Warning));
    }
    return problems;
}

std::vector<Diagnostic> wrongRootFields(const NodeList& nodes)
{
    std::vector<Diagnostic> problems;
    const QJsonObject root = nodes.rootWithoutNodes();
    const auto checkCount = [&](const QString& key, QLatin1StringView list) {
        const QString count = QString::number(root[list].toArray().size());
        if (root[key] != count)
            problems.push_back({Severity::Error, key, u"must be \"%1\", the length of %2"_s.arg(count, list)});
    };
    checkCount(u"num_subgraph_inputs"_s, "arg_nodes"_L1);
    checkCount(u"num_subgraph_outputs"_s, "heads"_L1);
    const QString batchKey = u"batch_size"_s;
    bool isNumber = false;
    const QString tooLarge = batchProblem(root[batchKey].toString().toLongLong(&isNumber));
    if (!isNumber || !tooLarge.isEmpty())
        problems.push_back({Severity::Error, batchKey, isNumber ? tooLarge : u"must be a number in a string"_s});
    for (const auto key : {"shape"_L1, "dltype"_L1}) {
        if (root["attrs"_L1][key][1].toArray().size() != nodes.size())
            problems.push_back({Severity::Error, u"attrs."_s + key, u"must list one item for each node"_s});
    }
    for (Index node = 0; node < nodes.size(); ++node) {
        const JsonView members = nodes.nodeView(node);
        if (members["op"].utf8() == "input" && textOf(members["input_id"].toValue()) != QString::number(node))
            problems.push_back(nodes.problemAt(node, u"its input_id is not its position, so references miss it"_s));
    }
    return problems;
}

QString batchProblem(std::int64_t batch)
{
    return batch > kLargestBatch
               ? u"the batch is %1, but Marvell's backend takes at most %2"_s.arg(batch).arg(kLargestBatch)
               : QString();
}

} // namespace irscope::marvell
