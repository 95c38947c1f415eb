#include "model/analysis/block_text.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostFieldsSpelled = 3;

QString briefTensorText(const ValueType& type, bool withDtype)
{
    if (type.kind == ValueType::Kind::Tuple)
        return u"tuple of %1"_s.arg(type.fields.size());
    if (type.kind != ValueType::Kind::Tensor || !type.shape)
        return type.text();
    QStringList extents;
    for (const Extent& extent : *type.shape) {
        const QString symbol = extent.symbol.contains(u' ') ? u'(' + extent.symbol + u')' : extent.symbol;
        extents << (extent.size >= 0 ? QString::number(extent.size) : symbol.isEmpty() ? u"?"_s : symbol);
    }
    QStringList words{withDtype ? type.dtype : QString(), extents.isEmpty() ? u"scalar"_s : extents.join(u'×'),
                      type.layout};
    words.removeAll(QString());
    return words.join(u' ');
}

} // namespace

QString briefTypeText(const Graph& graph, Index type, bool withDtype)
{
    if (type == kNone)
        return {};
    const std::vector<Index>& fields = graph.types[type].fields;
    if (fields.empty() || std::ranges::count(fields, kNone))
        return briefTensorText(graph.types[type], withDtype);
    if (fields.size() > 1 && std::ranges::count(fields, fields.front()) == std::ssize(fields))
        return u"%1 of %2"_s.arg(fields.size()).arg(briefTensorText(graph.types[fields.front()], withDtype));
    if (fields.size() > kMostFieldsSpelled)
        return briefTensorText(graph.types[type], withDtype);
    QStringList texts;
    for (const Index field : fields)
        texts << briefTensorText(graph.types[field], withDtype);
    return u'(' + texts.join(u", "_s) + u')';
}

QString blockShapeText(const Graph& graph, const ModelBlock& block)
{
    return block.result == kNone ? QString() : briefTypeText(graph, graph.values[block.result].type);
}

QString blockShareText(const ModelBlock& block)
{
    const double percent = 100 * block.share;
    return percent == 0     ? QString()
           : percent < 0.05 ? u"<0.1%"_s
                            : QString::number(percent, 'f', percent < 9.95 ? 1 : 0) + u'%';
}

QString blockCostText(const ModelBlock& block)
{
    const Total& macs = block.costs.macs;
    if (block.share == 0 || (macs.symbolic != 0 && block.parent == kNone))
        return counted(block.operators, u"operator"_s);
    if (macs.symbolic != 0)
        return u"≈ %1 of MACs"_s.arg(blockShareText(block));
    const QString count = macs.roundedText(u"MACs"_s);
    return block.parent == kNone ? count : count + u" · "_s + blockShareText(block);
}

QString blockParametersText(const ModelBlock& block)
{
    const Total& parameters = block.costs.parameters;
    return parameters.known ? parameters.roundedText() + u" params"_s : QString();
}

} // namespace irscope
