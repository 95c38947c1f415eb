#include "model/formats/tbe/mapping.h"

#include "model/program/ops/control.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

const QString kDirectRule = u"direct"_s;
const QString kZerosColumn = u"tbe_zeros"_s;

} // namespace

Mapping::Mapping(const OperatorRegistry& operators)
    : m_operators(operators)
    , m_targets(operators.map<QString>(u"tbe_operator"_s))
    , m_ruleNames(operators.map<QString>(u"tbe_rule"_s))
    , m_liftingColumns(operators.mapNames())
    , m_rules(layerRules())
{
    m_rules.insert(poolRules());
    m_rules.insert(tensorRules());
    m_liftingColumns.removeIf(
        [&](const QString& name) { return operators.mapType(name) != QMetaType::fromType<program::Lifting>(); });
}

QString Mapping::ruleOf(const QString& op) const
{
    // A rule serves every dialect, and an operator file may still name one.
    QString name = m_ruleNames.get(op, kDirectRule);
    for (const QLatin1StringView prefix : {"relay_"_L1, "tosa_"_L1, "depthwise_"_L1}) {
        if (name.startsWith(prefix))
            name.remove(0, prefix.size());
    }
    return name;
}

bool Mapping::isLifted(const QString& op) const
{
    const Index entry = m_operators.find(op);
    return std::ranges::any_of(m_liftingColumns,
                               [&](const QString& name) { return m_operators.cell(entry, name).priority > 0; });
}

void Mapping::apply(const QString& op, NodePlan& plan, const NodeMatcher::Context& context) const
{
    const QString target = m_targets.get(op, {});
    const OperatorSpec* spec = findOperator(target);
    if (!spec)
        throw Failure(u"its tbe_operator \"%1\" is not in the operator table"_s.arg(printable(target)));
    const Rule rule = m_rules.value(ruleOf(op));
    if (!rule)
        throw Failure(u"its tbe_rule \"%1\" is not known"_s.arg(printable(m_ruleNames.get(op, {}))));

    NodeMatcher node(plan, *spec, context);
    // Only an operator that irscope does not know is taken at the word of its operator file.
    if (node.madeBy<program::Opaque>(node.result()) && isLifted(op))
        node.refuseOtherWork();
    if (m_operators.hasMap(kZerosColumn))
        takeZeros(op, node);
    rule(node);
}

void Mapping::takeZeros(const QString& op, NodeMatcher& node) const
{
    const QStringList roles = m_operators.map<QStringList>(column::kArguments).get(op, {});
    const program::Operation* call =
        node.madeBy<program::Opaque>(node.result()) ? node.producerOf(node.result()) : nullptr;
    for (const QString& name : m_operators.map<QStringList>(kZerosColumn).get(op, {})) {
        bool isZero = true;
        if (const qsizetype position = roles.indexOf(name);
            call && position > 0 && position < std::ssize(call->operands)) {
            isZero = node.scalarOf(call->operands[position]) == 0.0;
            node.zeroOperands.push_back(position);
        } else if (const AttributeValue* value = node.spelled(name)) {
            isZero = value->text() == "false"_L1 || parseNumber<double>(value->text().toStdString()) == 0.0;
        }
        if (!isZero)
            throw Failure(u"its %1 is not a constant zero"_s.arg(printable(name)));
    }
}

std::unique_ptr<OperatorRegistry> Mapping::borrowedLiftings() const
{
    const QStringList names = m_operators.names();
    QHash<QString, std::pair<QString, QString>> wanted;
    for (const QString& op : names) {
        const QString rule = ruleOf(op);
        if (has(op) && rule != kDirectRule && rule != "float_only"_L1 && !isLifted(op))
            wanted.insert(op, {m_targets.get(op, {}), rule});
    }
    if (wanted.isEmpty())
        return nullptr;
    auto borrowed = std::make_unique<OperatorRegistry>();
    for (const QString& name : m_liftingColumns) {
        QHash<std::pair<QString, QString>, QVariant> lenders;
        for (const QString& op : names) {
            const AttributeRegistry::Cell cell = m_operators.cell(m_operators.find(op), name);
            if (cell.priority > 0) {
                borrowed->set(borrowed->registerOrGet(op), name, cell.value, cell.priority);
                lenders.insert({m_targets.get(op, {}), ruleOf(op)}, cell.value);
            }
        }
        for (auto op = wanted.cbegin(); op != wanted.cend(); ++op) {
            if (lenders.contains(*op))
                borrowed->set(borrowed->registerOrGet(op.key()), name, lenders[*op],
                              OperatorRegistry::kBuiltInPriority);
        }
    }
    return borrowed;
}

} // namespace irscope::tbe
