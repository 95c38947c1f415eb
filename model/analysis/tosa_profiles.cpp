#include "model/analysis/tosa_profiles.h"

#include "model/registry/operator_registry.h"

#include <algorithm>
#include <map>

namespace irscope {
namespace {

/// "x0=int8 x1=int4|int8: PRO-INT EXT-INT4"
struct ProfileRule {
    struct Condition {
        QString subject;
        Index operand = kNone;
        QStringList accepted;
    };

    explicit ProfileRule(const QString& text)
        : needs(text.section(u':', 1).split(u' ', Qt::SkipEmptyParts))
    {
        for (const QString& word : text.section(u':', 0, 0).split(u' ', Qt::SkipEmptyParts)) {
            const QString subject = word.section(u'=', 0, 0);
            const auto position =
                subject.startsWith(u'x') ? parseNumber<Index>(subject.mid(1).toStdString()) : std::nullopt;
            conditions.push_back({subject, position.value_or(kNone), word.section(u'=', 1).split(u'|')});
        }
    }

    std::vector<Condition> conditions;
    QStringList needs;
};

struct ProfileRules {
    std::vector<ProfileRule> types;   ///< the first that holds counts
    std::vector<ProfileRule> options; ///< all that hold count
};

/// TOSA 1.0 holds unsigned data in its signless types.
QStringView signlessDtype(const Graph& graph, const Value* value)
{
    const ValueType* type = graph.typeOf(value);
    return type ? QStringView(type->dtype).mid(type->dtype.startsWith(u"uint") ? 1 : 0) : QStringView();
}

bool meetsCondition(const Graph& graph, const Node& node, const ProfileRule::Condition& condition)
{
    if (condition.subject == u"y")
        return condition.accepted.contains(signlessDtype(graph, graph.mainValue(node)));
    if (condition.operand == kNone) {
        const AttributeValue* attribute = findAttribute(graph.attributesOf(node), condition.subject);
        return attribute && condition.accepted.contains(attribute->text());
    }
    const Index value =
        condition.operand < node.operands.count ? graph.operandsOf(node)[condition.operand].value : kNone;
    if (value == kNone)
        return false;
    if (condition.accepted.contains(u"computed"))
        return graph.nodes[graph.values[value].producer].kind != NodeKind::Constant;
    return condition.accepted.contains(signlessDtype(graph, &graph.values[value]));
}

ProfileRules profileRulesOf(const OperatorRegistry& operators, const QString& op)
{
    ProfileRules rules;
    for (const QString& text : operators.map<QStringList>(u"tosa_types"_s).get(op, {}))
        rules.types.emplace_back(text);
    for (const QString& text : operators.map<QStringList>(u"tosa_options"_s).get(op, {}))
        rules.options.emplace_back(text);
    return rules;
}

void countNeed(std::vector<ProfileNeed>& needs, const QString& name, Index node)
{
    auto place = std::ranges::lower_bound(needs, name, std::less(), &ProfileNeed::name);
    if (place == needs.end() || place->name != name)
        place = needs.insert(place, {name, node});
    ++place->nodeCount;
}

} // namespace

std::optional<ProfileNeeds> profileNeedsOf(const Graph& graph, const OperatorRegistry& operators, Progress& progress)
{
    ProfileNeeds needs;
    bool isTosa = false;
    std::map<QString, ProfileRules> rulesOfOperator;
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        progress.poll();
        const Node& node = graph.nodes[index];
        // A TOSA file declares a variable where MLIR has an operator.
        const bool isDeclared = node.kind == NodeKind::Structure && node.op == u"variable";
        const auto [known, isNew] = rulesOfOperator.try_emplace(isDeclared ? node.op.toUpper() : node.op);
        if (isNew)
            known->second = profileRulesOf(operators, known->first);
        const ProfileRules& rules = known->second;
        if (rules.types.empty())
            continue;
        isTosa = isTosa || !isDeclared;
        const auto holds = [&](const ProfileRule& rule) {
            return std::ranges::all_of(rule.conditions,
                                       [&](const auto& it) { return meetsCondition(graph, node, it); });
        };
        const auto typed = std::ranges::find_if(rules.types, holds);
        QStringList names = typed == rules.types.end() ? QStringList{u"none"_s} : typed->needs;
        for (const ProfileRule& rule : rules.options)
            names += holds(rule) ? rule.needs : QStringList();
        names.removeDuplicates();
        for (const QString& name : std::as_const(names)) {
            if (name == u"none")
                countNeed(needs.outside, node.op, index);
            else if (name != u"either")
                countNeed(name.startsWith(u"PRO-") ? needs.profiles : needs.extensions, name, index);
        }
    }
    return isTosa ? std::optional(std::move(needs)) : std::nullopt;
}

QStringList namesOfNeeds(const std::vector<ProfileNeed>& needs)
{
    QStringList names;
    for (const ProfileNeed& need : needs)
        names << need.name;
    return names;
}

} // namespace irscope
