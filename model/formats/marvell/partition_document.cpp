#include "model/formats/marvell/partition_document.h"

#include "model/formats/marvell/source_values.h"
#include "model/formats/tvm/executor/node_list_document.h"
#include "model/passes/regions.h"

#include <QSet>

#include <algorithm>

namespace irscope::marvell {
namespace {

void requireCrossings(const QJsonValue& list, const QString& key, Index region)
{
    const auto isWhole = [](const QJsonValue& item) {
        return item["source"_L1].isString() && item["dtype"_L1].isString() && wholeNumbers(item["shape"_L1])
               && wholeNumbers(item["permutation"_L1]);
    };
    const QJsonArray items = list.toArray();
    if (!list.isArray() || !std::all_of(items.begin(), items.end(), isWhole))
        throw Failure(u"region %1"_s.arg(region),
                      u"its %1 must be a list, each with a source, a dtype, a shape and a permutation"_s.arg(key),
                      region);
}

ValueType crossingType(const QJsonValue& item)
{
    return ValueType::tensor(item["dtype"_L1].toString(), wholeNumbers(item["shape"_L1]).value_or(program::Ints()));
}

std::vector<passes::TransposedValue> crossingValues(const QJsonArray& items, const SourceValues& values)
{
    std::vector<passes::TransposedValue> tensors;
    for (const QJsonValue item : items) {
        const QString name = item["source"_L1].toString();
        if (values.find(name) == kNone)
            throw Failure(u"the model has no value named "_s + printable(name));
        tensors.push_back({values.find(name), wholeNumbers(item["permutation"_L1]).value_or(program::Ints())});
    }
    return tensors;
}

} // namespace

PartitionDocument::PartitionDocument(std::shared_ptr<const Source> source)
    : m_source(std::move(source))
{
    const QJsonDocument& root = m_source->json();
    if (root[QLatin1StringView(kPartitionKey)] != 1)
        throw Failure(QString::fromLatin1(kPartitionKey), u"irscope reads only version 1 of this file"_s);
    if (!root["regions"_L1].isArray() || !root["host"_L1].isArray())
        throw Failure(u"a partition needs the lists regions and host"_s);
    m_regions = root["regions"_L1].toArray();
    m_host = root["host"_L1].toArray();
    for (Index region = 0; region < m_regions.size(); ++region) {
        for (const QString& key : {u"inputs"_s, u"outputs"_s})
            requireCrossings(m_regions.at(region)[key], key, region);
    }
}

program::Program PartitionDocument::join(const LiftedSource& model, const RegionLifter& liftRegion,
                                         Progress& progress) const
{
    const SourceValues values(model);
    std::vector<passes::RegionCall> calls;
    QSet<Index> given;
    for (const QJsonValue region : m_regions) {
        calls.push_back({liftRegion(region["nodes_file"_L1].toString(), region["consts_file"_L1].toString()),
                         crossingValues(region["inputs"_L1].toArray(), values),
                         crossingValues(region["outputs"_L1].toArray(), values)});
        for (const Diagnostic& problem : calls.back().callee.problems)
            throw Failure(printable(region["nodes_file"_L1].toString()), problem.text());
        for (const passes::TransposedValue& output : calls.back().outputs)
            given.insert(output.value);
    }
    program::Program joined = passes::withRegions(model.program, calls, progress);

    // Or the source's own operators would stand in, unnoticed, for an output that the file leaves out.
    QSet<QString> listed;
    for (const QJsonValue item : m_host)
        listed.insert(item["node"_L1].toString());
    const passes::ConstantValues constants(joined, {}, progress);
    const std::vector<bool> isNeeded = passes::hostWork(joined, {}).isOnHost;
    for (const Index index : joined.entry().operations) {
        const program::Operation& operation = joined.operations[index];
        const Index node = values.nodeRunning(operation);
        const auto isSupplied = [&](Index value) { return given.contains(value) || constants.isConstant(value); };
        if (isNeeded[index] && node != kNone && !std::ranges::all_of(operation.results, isSupplied)
            && !listed.contains(model.graph.nodes[node].id))
            throw Failure(u"node "_s + printable(model.graph.nodes[node].id),
                          u"no region gives its result, and the host is not told to run it"_s, operation.record);
    }
    return joined;
}

QString PartitionDocument::formatId() const
{
    return u"marvell"_s;
}

QString PartitionDocument::formatName() const
{
    return u"Marvell partition"_s;
}

Graph PartitionDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                                    Progress& progress) const
{
    GraphBuilder builder;
    builder.addFunction({.name = u"main"_s});
    QHash<QString, Index> bySource;
    const auto define = [&](Index value, const QJsonValue& item) {
        const Index type = builder.addType(crossingType(item));
        builder.graph().values[value].type = type;
        bySource.insert(item["source"_L1].toString(), value);
    };
    for (Index record = 0; record < count(); ++record) {
        progress.poll();
        const QJsonValue region = m_regions.at(record);
        std::vector<Operand> operands;
        for (const QJsonValue input : region["inputs"_L1].toArray()) {
            const QString name = input["source"_L1].toString();
            if (!bySource.contains(name))
                define(builder.resultOf(builder.addNode({.kind = NodeKind::Input, .function = 0, .name = name})),
                       input);
            operands.push_back({bySource.value(name), input["name"_L1].toString()});
        }
        const QJsonArray outputs = region["outputs"_L1].toArray();
        const Index node = builder.addNode(
            {.function = 0, .record = record, .name = region["symbol"_L1].toString(), .op = u"region"_s},
            static_cast<Index>(outputs.size()));
        builder.setOperands(node, operands);
        for (Index position = 0; position < outputs.size(); ++position) {
            define(builder.resultOf(node, position), outputs[position]);
            builder.addOutput(0, builder.resultOf(node, position), outputs[position]["source"_L1].toString());
        }
    }
    return std::move(builder).finish(progress);
}

std::vector<Diagnostic> PartitionDocument::check(const QString& release, Progress& /*progress*/) const
{
    refuseRelease(*this, release);
    return {};
}

void PartitionDocument::write(QIODevice& device, Progress& /*progress*/) const
{
    writeAll(device, m_source->bytes());
}

QString PartitionDocument::typeName(Index /*record*/) const
{
    return u"region"_s;
}

QString PartitionDocument::summary(Index record) const
{
    return printable(m_regions.at(record)["symbol"_L1].toString());
}

Index PartitionDocument::entryCount(Index record) const
{
    return static_cast<Index>(m_regions.at(record).toObject().size());
}

RecordEntry PartitionDocument::entry(Index record, Index position) const
{
    const QJsonObject region = m_regions.at(record).toObject();
    const auto member = region.begin() + position;
    return {printable(member.key()), jsonText(member.value())};
}

bool holdsPartition(const Source& source)
{
    return source.looksLikeJson() && source.mentionsKey(kPartitionKey);
}

} // namespace irscope::marvell
