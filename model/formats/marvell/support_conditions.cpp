#include "model/formats/marvell/support_conditions.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <algorithm>

namespace irscope::marvell {
namespace {

using Numbers = QList<qsizetype>;

QString setting(const Candidate& call, QStringView name)
{
    return attributeText(call.graph.attributesOf(call.node), name);
}

const ValueType* weightOf(const Candidate& call)
{
    const auto operands = call.graph.operandsOf(call.node);
    return operands.size() < 2 || operands[1].value == kNone ? nullptr
                                                             : call.graph.typeOf(&call.graph.values[operands[1].value]);
}

/// -1 if unknown.
std::int64_t extentAt(const ValueType* type, qsizetype axis)
{
    return type && type->shape && axis >= 0 && axis < std::ssize(*type->shape) ? (*type->shape)[axis].size : -1;
}

QString wrongRank(const QString& subject, const std::vector<const ValueType*>& types, const Numbers& ranks)
{
    QStringList allowed;
    for (const qsizetype rank : ranks)
        allowed << QString::number(rank);
    for (const ValueType* type : types) {
        if (type && type->shape && !ranks.contains(std::ssize(*type->shape)))
            return u"its %1 has rank %2, not %3"_s.arg(subject).arg(type->shape->size()).arg(allowed.join(u" or "_s));
    }
    return {};
}

QString wrongBatch(const Candidate& call, qsizetype largest, bool mayBeDynamic)
{
    const qsizetype axis = std::max<qsizetype>(0, layoutOf(call.graph, call.node).indexOf(u'N'));
    for (const ValueType* type : call.data) {
        const std::int64_t batch = extentAt(type, axis);
        if (batch > largest)
            return u"its batch is %1, above %2"_s.arg(batch).arg(largest);
        if (batch < 0 && !mayBeDynamic && type && type->shape)
            return u"its batch is not static"_s;
    }
    return {};
}

QString notFloat(const Candidate& call, const Numbers& /*numbers*/)
{
    std::vector<const ValueType*> types = call.data;
    types.push_back(weightOf(call));
    for (const ValueType* type : types) {
        if (type && !type->dtype.isEmpty() && type->dtype != "float32"_L1)
            return u"it works on %1, not float32"_s.arg(printable(type->dtype));
    }
    return {};
}

QString wrongOutputType(const Candidate& call, const Numbers& /*numbers*/)
{
    const QString dtype = setting(call, u"out_dtype");
    return dtype.isEmpty() || dtype == "float32"_L1 ? QString()
                                                    : u"its out_dtype is %1, not float32"_s.arg(printable(dtype));
}

QString wrongGroups(const Candidate& call, const Numbers& /*numbers*/)
{
    const std::int64_t groups = setting(call, u"groups").toLongLong();
    const qsizetype axis = layoutOf(call.graph, call.node).indexOf(u'C');
    const std::int64_t outputs = extentAt(call.graph.typeOf(call.graph.mainValue(call.node)), axis);
    for (const std::int64_t channels : {extentAt(call.data.empty() ? nullptr : call.data.front(), axis), outputs}) {
        if (groups > 1 && channels >= 0 && channels != groups)
            return u"it has %1 groups and is not depthwise"_s.arg(groups);
    }
    return {};
}

QString notNhwc(const Candidate& call, const Numbers& /*numbers*/)
{
    return call.channelAxis >= 0 || layoutOf(call.graph, call.node) == "NHWC"_L1
               ? QString()
               : u"it is not in NHWC, and follows no layer that is converted to it"_s;
}

QString notAlongChannels(const Candidate& call, const Numbers& /*numbers*/)
{
    const int axis = setting(call, u"axis").toInt();
    const bool isRight = call.channelAxis < 0 ? axis == 3 : axis == call.channelAxis || axis + 4 == call.channelAxis;
    return isRight ? QString() : u"its axis would not be 3 once the layers are in NHWC"_s;
}

QString notToNhwc(const Candidate& call, const Numbers& /*numbers*/)
{
    return setting(call, u"src_layout") == "NCHW"_L1 && setting(call, u"dst_layout") == "NHWC"_L1
               ? QString()
               : u"it does not go from NCHW to NHWC"_s;
}

} // namespace

QString attributeText(std::span<const Attribute> attributes, QStringView name)
{
    const AttributeValue* value = findAttribute(attributes, name);
    return value && !value->isNull() ? value->text() : QString();
}

QString layoutOf(const Graph& graph, const Node& node)
{
    return attributeText(graph.attributesOf(node), u"data_layout") + attributeText(graph.attributesOf(node), u"layout");
}

QString unmetCondition(const QString& condition, const Candidate& candidate)
{
    using Call = const Candidate&;
    static const QMap<QString, QString (*)(Call, const Numbers&)> kChecks{
        {u"always"_s, [](Call, const Numbers&) { return QString(); }},
        {u"float32"_s, notFloat},
        {u"rank"_s, [](Call call, const Numbers& ranks) { return wrongRank(u"input"_s, call.data, ranks); }},
        {u"weight_rank"_s,
         [](Call call, const Numbers& ranks) { return wrongRank(u"weight"_s, {weightOf(call)}, ranks); }},
        {u"result_rank"_s,
         [](Call call, const Numbers& ranks) {
             return wrongRank(u"result"_s, {call.graph.typeOf(call.graph.mainValue(call.node))}, ranks);
         }},
        {u"batch"_s, [](Call call, const Numbers& most) { return wrongBatch(call, most.value(0), false); }},
        {u"any_or_batch"_s, [](Call call, const Numbers& most) { return wrongBatch(call, most.value(0), true); }},
        {u"operands"_s,
         [](Call call, const Numbers& least) {
             return std::ssize(call.data) < least.value(0) ? u"it has fewer than %1 operands"_s.arg(least.value(0))
                                                           : QString();
         }},
        {u"out_dtype"_s, wrongOutputType},
        {u"groups"_s, wrongGroups},
        {u"nhwc"_s, notNhwc},
        {u"along_channels"_s, notAlongChannels},
        {u"to_nhwc"_s, notToNhwc}};
    const QStringList words = condition.split(u' ');
    Numbers numbers;
    for (const QString& word : words.sliced(1))
        numbers << word.toInt();
    const auto check = kChecks.value(words.first());
    if (!check)
        throw Failure(u"\"marvell_conditions\" of \"%1\""_s.arg(printable(candidate.node.op)),
                      u"there is no condition \"%1\"; there are %2"_s.arg(printable(words.first()),
                                                                          kChecks.keys().join(u", "_s)));
    return check(candidate, numbers);
}

} // namespace irscope::marvell
