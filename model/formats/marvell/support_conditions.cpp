#include "model/formats/marvell/support_conditions.h"

#include "model/core/failure.h"
#include "model/passes/layouts.h"
#include "model/registry/operator_registry.h"

#include <QMap>

namespace irscope::marvell {
namespace {

using Limits = QList<qsizetype>;

QString wrongRank(const QString& subject, std::span<const program::Type> types, const Limits& ranks)
{
    for (const program::Type& type : types) {
        if (ranks.contains(type.rank()))
            continue;
        QStringList allowed;
        for (const qsizetype rank : ranks)
            allowed << QString::number(rank);
        return u"its %1 has rank %2, not %3"_s.arg(subject).arg(type.rank()).arg(allowed.join(u" or "_s));
    }
    return {};
}

QString wrongBatch(const Candidate& call, qsizetype largest, bool mayBeDynamic)
{
    for (const program::Type& type : call.data) {
        const std::optional<std::int64_t> batch = type.shape.empty() ? 1 : type.shape.front().number();
        if (batch && *batch > largest)
            return u"its batch is %1, above %2"_s.arg(*batch).arg(largest);
        if (!batch && !mayBeDynamic)
            return u"its batch is not static"_s;
    }
    return {};
}

QString notFloat(const Candidate& call, const Limits& /*limits*/)
{
    program::Types types = call.data;
    if (call.weight)
        types.push_back(*call.weight);
    for (const program::Type& type : types) {
        if (type.dtype != DType::Float32)
            return u"it works on %1, not float32"_s.arg(type.dtype.name());
    }
    return {};
}

QString wrongOutputType(const Candidate& call, const Limits& /*limits*/)
{
    return call.result.dtype == DType::Float32 ? QString()
                                               : u"its out_dtype is %1, not float32"_s.arg(call.result.dtype.name());
}

QString wrongGroups(const Candidate& call, const Limits& /*limits*/)
{
    const auto hasOneEach = [&](const program::Type& type) { return type.shape.back() == call.groups; };
    return call.groups == 1 || (hasOneEach(call.data.front()) && hasOneEach(call.result))
               ? QString()
               : u"it has %1 groups and is not depthwise"_s.arg(call.groups);
}

} // namespace

const Support& SupportRules::of(const QString& op) const
{
    const auto [known, isNew] = m_known.try_emplace(op);
    if (isNew) {
        const auto list = [&](const QString& name) { return m_operators.map<QStringList>(name).get(op, {}); };
        const auto text = [&](const QString& name) { return m_operators.map<QString>(name).get(op, {}); };
        const QString pattern = text(column::kFusionPattern);
        known->second = {text(u"marvell_support"_s), list(u"marvell_conditions"_s),
                         text(u"marvell_part"_s),    list(u"marvell_fuses"_s),
                         list(u"marvell_traits"_s),  pattern == "element-wise"_L1 || pattern == "broadcast"_L1};
    }
    return known->second;
}

QString SupportRules::unmetCondition(const QString& op, const Candidate& candidate) const
{
    using Call = const Candidate&;
    const auto holds = [](Call, const Limits&) { return QString(); };
    static const QMap<QString, QString (*)(Call, const Limits&)> kChecks{
        {u"always"_s, holds},
        {u"nhwc"_s, holds}, // every layer is converted to it
        {u"float32"_s, notFloat},
        {u"rank"_s, [](Call call, const Limits& ranks) { return wrongRank(u"input"_s, call.data, ranks); }},
        {u"weight_rank"_s,
         [](Call call, const Limits& ranks) {
             return call.weight ? wrongRank(u"weight"_s, {&*call.weight, 1}, ranks) : QString();
         }},
        {u"result_rank"_s,
         [](Call call, const Limits& ranks) {
             return wrongRank(u"result"_s, {&call.result, 1}, ranks);
         }},
        {u"batch"_s, [](Call call, const Limits& most) { return wrongBatch(call, most.value(0), false); }},
        {u"any_or_batch"_s, [](Call call, const Limits& most) { return wrongBatch(call, most.value(0), true); }},
        {u"operands"_s,
         [](Call call, const Limits& least) {
             return std::ssize(call.data) < least.value(0) ? u"it has fewer than %1 operands"_s.arg(least.value(0))
                                                           : QString();
         }},
        {u"out_dtype"_s, wrongOutputType},
        {u"groups"_s, wrongGroups},
        {u"along_channels"_s,
         [](Call call, const Limits&) {
             return call.axis == 3 ? QString() : u"its axis is not 3 once the layers are in NHWC"_s;
         }},
        {u"to_nhwc"_s, [](Call call, const Limits&) {
             return call.permutation == passes::channelsLast(4) ? QString() : u"it does not go from NCHW to NHWC"_s;
         }}};
    if (of(op).conditions.isEmpty())
        return u"Marvell has no such layer"_s;
    for (const QString& condition : of(op).conditions) {
        const QStringList words = condition.split(u' ');
        Limits limits;
        for (const QString& word : words.sliced(1))
            limits << word.toInt();
        const auto check = kChecks.value(words.first());
        if (!check)
            throw Failure(u"\"marvell_conditions\" of \"%1\""_s.arg(printable(op)),
                          u"there is no condition \"%1\"; there are %2"_s.arg(printable(words.first()),
                                                                              kChecks.keys().join(u", "_s)));
        if (QString cause = check(candidate, limits); !cause.isEmpty())
            return cause;
    }
    return {};
}

} // namespace irscope::marvell
