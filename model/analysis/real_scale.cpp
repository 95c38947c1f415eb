#include "model/analysis/real_scale.h"

#include "model/core/failure.h"
#include "model/core/tensor_elements.h"
#include "model/registry/operator_registry.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

using ChannelNumbers = std::vector<double>;

/// So that a view may ask.
constexpr std::int64_t kMostScaledChannels = 1 << 16;

ChannelNumbers channelsOfAttribute(const AttributeValue& value)
{
    const auto* list = std::get_if<AttributeValue::List>(&value.value);
    ChannelNumbers numbers;
    if (list && std::ssize(*list) > kMostScaledChannels)
        return numbers;
    for (const AttributeValue& item : list ? std::span(*list) : std::span(&value, 1)) {
        const auto* flag = std::get_if<bool>(&item.value);
        const std::optional<double> number = flag ? *flag : parseNumber<double>(item.text().toStdString());
        if (!number)
            return {};
        numbers.push_back(*number);
    }
    return numbers;
}

ChannelNumbers channelsOfOperand(const Graph& graph, const Operand& operand)
try {
    const Tensor* tensor = operand.value == kNone ? nullptr : graph.values[operand.value].tensor.get();
    ChannelNumbers numbers;
    Progress progress;
    if (tensor && tensor->elementCount() <= kMostScaledChannels) {
        readNumbers(*tensor, progress,
                    [&](std::span<const double> part) { numbers.insert(numbers.end(), part.begin(), part.end()); });
    }
    return numbers;
} catch (const Failure&) {
    return {};
}

/// A number, an attribute, an operand's role, or "x1" for the operand at that position.
ChannelNumbers channelsOfTerm(const Graph& graph, const Node& node, const QString& term)
{
    if (const std::optional<double> number = parseNumber<double>(term.toStdString()))
        return {*number};
    if (const AttributeValue* attribute = findAttribute(graph.attributesOf(node), term))
        return channelsOfAttribute(*attribute);
    for (int position = 0; const Operand& operand : graph.operandsOf(node)) {
        if (operand.role == term || term == u"x%1"_s.arg(position++))
            return channelsOfOperand(graph, operand);
    }
    return {};
}

/// One number serves every channel. Empty if the two do not fit.
ChannelNumbers channelProduct(ChannelNumbers left, ChannelNumbers right)
{
    if (left.size() < right.size())
        std::swap(left, right);
    if (right.size() != 1 && right.size() != left.size())
        return {};
    for (std::size_t channel = 0; channel < left.size(); ++channel)
        left[channel] *= right[channel % right.size()];
    return left;
}

} // namespace

std::vector<double> realScalesOf(const Graph& graph, const Node& node, const OperatorRegistry& operators)
{
    const QStringList factors = operators.map<QStringList>(u"real_scale"_s).get(node.op, {});
    if (node.kind != NodeKind::Operator || factors.isEmpty())
        return {};
    ChannelNumbers scales{1};
    for (const QString& factor : factors) {
        const bool divides = factor.startsWith(u'/');
        const QString rest = factor.mid(divides ? 1 : 0);
        const bool isExponent = rest.startsWith(u"2^");
        ChannelNumbers numbers{1};
        for (const QString& term : rest.mid(isExponent ? 2 : 0).split(u'*'))
            numbers = channelProduct(std::move(numbers), channelsOfTerm(graph, node, term));
        for (double& number : numbers)
            number = std::pow(isExponent ? std::exp2(number) : number, divides ? -1 : 1);
        scales = channelProduct(std::move(scales), std::move(numbers));
    }
    return scales;
}

} // namespace irscope
