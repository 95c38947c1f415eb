#include "model/formats/marvell/layer.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <algorithm>
#include <array>

namespace irscope::marvell {
namespace {

constexpr std::size_t kHighestLayerRank = 4;

QString scalarText(const Attribute& attribute, const AttributeValue& item)
{
    if (std::holds_alternative<AttributeValue::List>(item.value)
        || std::holds_alternative<std::shared_ptr<const Tensor>>(item.value))
        throw Failure(u"the format cannot hold its attribute %1, which is a %2"_s.arg(printable(attribute.name),
                                                                                      attribute.value.typeName()));
    if (const bool* flag = std::get_if<bool>(&item.value))
        return QString::number(*flag);
    if (const float* real = std::get_if<float>(&item.value))
        return realText(*real);
    if (const double* real = std::get_if<double>(&item.value))
        return realText(*real);
    return item.isNull() ? u""_s : item.text();
}

QStringList textsOf(const Shape& numbers)
{
    QStringList texts;
    for (const std::int64_t number : numbers)
        texts << QString::number(number);
    return texts;
}

Shape withTrailingOnes(Shape shape)
{
    shape.resize(kHighestLayerRank, 1);
    return shape;
}

QString joinedText(const Layer& layer, const QString& key)
{
    return layer.attributes.value(key).join(u',');
}

bool isDataOperand(const Layer::Input& input)
{
    return input.role.isEmpty() || input.role == "input"_L1;
}

/// Gives the shape of the first operand that is no constant.
Shape describeShapes(Layer& layer, const LayerRule& rule, const Shape& result)
{
    const auto requireRank = [&](const Shape& shape, const QString& subject) {
        if (const QString cause = rankProblem(rule, shape, subject); !cause.isEmpty())
            throw Failure(cause);
    };
    const bool isSum = rule.operands == LayerRule::Operands::Summands;
    requireRank(result, u"result"_s);
    layer.set(u"out_layout_shape"_s, isSum ? withTrailingOnes(result) : result);
    const auto count = static_cast<std::size_t>(std::ranges::count_if(layer.inputs, isDataOperand));
    Shape data;
    QStringList tupleIndices;
    for (std::size_t position = 0; position < count; ++position) {
        const Layer::Input& input = layer.inputs[position];
        Shape shape = input.shape;
        requireRank(shape, u"input"_s);
        if (!input.role.isEmpty()) {
            shape.insert(shape.begin(), std::max(shape.size(), result.size()) - shape.size(), 1);
            layer.set(u"input_const_shape"_s, withTrailingOnes(shape));
            continue;
        }
        if (isSum && shape.size() != result.size())
            layer.warnings << u"the format pads the operand %1 with trailing ones, so it may be broadcast along "
                              "other axes than in Relay"_s.arg(layerShapeText(shape));
        shape = isSum ? withTrailingOnes(shape) : shape;
        if (tupleIndices.isEmpty())
            layer.set(u"data_layout_shape"_s, data = shape);
        if (count > 1)
            layer.set(u"data_layout_shape_%1"_s.arg(position), shape);
        tupleIndices << input.tupleIndex;
    }
    layer.attributes[u"from_tuple_idx"_s] = tupleIndices;
    return data;
}

void describeLayouts(Layer& layer, const LayerRule& rule, const Shape& data, const Shape& result)
{
    for (const auto& [key, allowed] : rule.required.asKeyValueRange()) {
        if (const QString stated = joinedText(layer, key); !allowed.contains(stated))
            throw Failure(u"its %1 is \"%2\", not %3"_s.arg(key, printable(stated), allowed.first()));
    }
    if (rule.hasLayoutsByRank) {
        layer.set(u"data_layout"_s, data.size() == kHighestLayerRank ? u"NHWC"_s : u"NC"_s);
        layer.set(u"out_layout"_s, result.size() == kHighestLayerRank ? u"NHWC"_s : u"NC"_s);
    }
    for (const auto& [key, original] : rule.repeated.asKeyValueRange())
        layer.set(key, joinedText(layer, original));
    for (const auto& [key, value] : rule.fixed.asKeyValueRange())
        layer.set(key, value);
    if (rule.pools)
        layer.attributes[u"kernel_layout_shape"_s] =
            layer.attributes.value(u"pool_size"_s, textsOf({data[1], data[2]}));
}

void describeConstants(Layer& layer, const LayerRule& rule, const Shape& result)
{
    for (const Layer::Input& input : layer.inputs) {
        if (isDataOperand(input) || input.role == "kernel"_L1)
            continue;
        const bool isBias = input.role == "bias"_L1;
        layer.set(input.role + u"_layout"_s, isBias ? rule.biasLayout : u"-O"_s);
        const Shape& shape = input.shape;
        if (isBias
            && (shape.empty() || shape.back() != result.back()
                || std::count(shape.begin(), shape.end() - 1, 1) != std::ssize(shape) - 1))
            layer.warnings << u"its bias has the shape %1, but the layout %2 means one value for each channel"_s.arg(
                layerShapeText(shape), rule.biasLayout);
    }
}

} // namespace

void Layer::set(const QString& key, const Shape& numbers)
{
    attributes[key] = textsOf(numbers);
}

void Layer::setPadding(const program::Window& window)
{
    set(u"padding"_s, Shape{window[0].before, window[1].before, window[0].after, window[1].after});
}

void Layer::copyAttributes(std::span<const Attribute> own)
{
    for (const Attribute& attribute : own) {
        if (attribute.name == "span"_L1 || attribute.name == "virtual_device"_L1)
            continue;
        const auto* items = std::get_if<AttributeValue::List>(&attribute.value.value);
        QStringList& texts = attributes[attribute.name] = {};
        for (const AttributeValue& item : items ? std::span(*items) : std::span(&attribute.value, 1))
            texts << scalarText(attribute, item);
    }
}

void Layer::complete(const LayerRule& rule, const Shape& result, bool flattens)
{
    describeLayouts(*this, rule, describeShapes(*this, rule, result), result);
    describeConstants(*this, rule, result);
    if (flattens) {
        set(u"data_layout"_s, u"NHWC"_s);
        set(u"weights_need_transform"_s, u"yes"_s);
    }
    if (!rule.composite.isEmpty())
        set(u"composite_name"_s, rule.composite);

    const QString groups = joinedText(*this, u"groups"_s);
    const bool isDepthwise = groups.toInt() > 1 && groups == joinedText(*this, u"channels"_s);
    name = isDepthwise ? rule.depthwiseName : rule.name;
    set(u"layer_name"_s, functionName = rule.layerName);
    const QString from = joinedText(*this, u"data_layout"_s);
    const QString to = joinedText(*this, u"out_layout"_s);
    if (!from.isEmpty() && !to.isEmpty())
        functionName += u'_' + from + (from == to ? QString() : u'2' + to);
    // A sum has layouts, but not in its func_name.
    if (rule.operands == LayerRule::Operands::Summands) {
        set(u"data_layout"_s, u"NHWC"_s);
        set(u"out_layout"_s, u"NHWC"_s);
    }
}

QString rankProblem(const LayerRule& rule, const Shape& shape, const QString& subject)
{
    const qsizetype rank = std::ssize(shape);
    const bool fits = shape.size() <= kHighestLayerRank && (rank > 0 || rule.operands == LayerRule::Operands::Summands);
    if (fits && (rule.ranks.isEmpty() || rule.ranks.contains(rank)))
        return {};
    const QString allowed = textsOf({rule.ranks.begin(), rule.ranks.end()}).join(u" or "_s);
    return u"its %1 has the shape %2, but the layer takes rank %3"_s.arg(subject, layerShapeText(shape),
                                                                         allowed.isEmpty() ? u"1 to 4"_s : allowed);
}

QString layerShapeText(const Shape& shape)
{
    return u'[' + textsOf(shape).join(u',') + u']';
}

QString realText(double value)
{
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 17).ptr;
    return QString::fromLatin1(text.data(), end - text.data());
}

} // namespace irscope::marvell
