#include "model/formats/tvm/json/schema_columns.h"

#include "model/formats/tvm/json/schema.h"
#include "model/registry/operator_registry.h"

namespace irscope {
namespace {

QString fusionPatternName(int pattern)
{
    static const QHash<int, QString> kNames{{0, u"element-wise"_s}, {1, u"broadcast"_s},      {2, u"injective"_s},
                                            {3, u"reduction"_s},    {4, u"output-fusable"_s}, {7, u"tuple"_s},
                                            {8, u"opaque"_s}};
    return kNames.value(pattern, QString::number(pattern));
}

/// What the schemas say of one operator.
struct OperatorHistory {
    const OperatorSchema* facts = nullptr;
    Release factsRelease;
    std::vector<std::pair<std::size_t, std::size_t>> runs; ///< first and last position in knownReleases()

    void add(std::size_t position, const OperatorSchema& op)
    {
        // A release can keep the bare name of an operator that it no longer defines.
        const auto isBareName = [](const OperatorSchema& it) { return it.inputCount < 0 && it.arguments.empty(); };
        if (!facts || !isBareName(op) || isBareName(*facts)) {
            facts = &op;
            factsRelease = knownReleases()[position];
        }
        if (runs.empty() || runs.back().second + 1 != position)
            runs.emplace_back(position, position);
        runs.back().second = position;
    }

    QString releasesText() const
    {
        QStringList parts;
        for (const auto& [first, last] : runs) {
            const QString start = knownReleases()[first].text();
            parts << (first == last ? start : start + u" to "_s + knownReleases()[last].text());
        }
        return parts.join(u", "_s);
    }
};

QList<std::pair<QString, QVariant>> cellsOf(const OperatorSchema& op)
{
    const auto text = [](const std::string& it) { return it.empty() ? QVariant() : QString::fromStdString(it); };
    QStringList arguments;
    for (const std::string& argument : op.arguments)
        arguments << QString::fromStdString(argument);
    return {{column::kArguments, arguments.isEmpty() ? QVariant() : arguments},
            {column::kInputCount, op.inputCount},
            {column::kAttributeType, text(op.attrsType)},
            {column::kTypeRelation, text(op.typeRelation)},
            {column::kSupportLevel, op.supportLevel ? *op.supportLevel : QVariant()},
            {column::kFusionPattern, op.fusionPattern ? fusionPatternName(*op.fusionPattern) : QVariant()},
            {column::kStateful, op.isStateful ? *op.isStateful : QVariant()}};
}

} // namespace

void addSchemaColumns(OperatorRegistry& registry)
{
    std::map<std::string_view, OperatorHistory> histories;
    for (std::size_t position = 0; position < knownReleases().size(); ++position) {
        for (const auto& [name, op] : schemaOf(knownReleases()[position])->operators) {
            // These respell the tir. operators, and never stand in a graph.
            if (!name.starts_with("tirx."))
                histories[name].add(position, *op);
        }
    }
    const QString allSchemas = u"TVM's schemas"_s;
    for (const auto& [name, history] : histories) {
        const Index entry = registry.registerOrGet(decodedText(name));
        const QString origin = u"TVM "_s + history.factsRelease.text();
        // The built-in files come first, since they correct the schemas.
        for (const auto& [attribute, value] : cellsOf(*history.facts)) {
            if (value.isValid() && !registry.cell(entry, attribute).priority)
                registry.set(entry, attribute, value, OperatorRegistry::kBuiltInPriority, origin);
        }
        registry.set(entry, column::kReleases, history.releasesText(), OperatorRegistry::kBuiltInPriority, allSchemas);
    }
}

} // namespace irscope
