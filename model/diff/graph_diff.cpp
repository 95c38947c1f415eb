#include "model/diff/graph_diff.h"

#include "model/analysis/weights.h"
#include "model/core/text.h"
#include "model/diff/matcher.h"
#include "model/diff/value_comparison.h"

#include <QHash>
#include <QRegularExpression>

#include <algorithm>
#include <map>

namespace irscope {
namespace {

using namespace diff;
using Attributes = std::span<const Attribute>;

/// What was found for one pair of nodes or functions.
struct Findings {
    std::vector<Difference> differences;
    std::vector<Difference> renamings;

    void addRenaming(const QString& subject, const QString& before, const QString& after)
    {
        if (before != after)
            renamings.push_back({DifferenceKind::Attribute, subject, before, after});
    }
    void moveTo(Pair pair, std::vector<PairDiff>& changed, std::vector<PairDiff>& renamed)
    {
        if (!differences.empty())
            changed.push_back({pair[0], pair[1], std::exchange(differences, {})});
        if (!renamings.empty())
            renamed.push_back({pair[0], pair[1], std::exchange(renamings, {})});
    }
};

/// Which names of one graph stand for which of the other, by how most of their uses line up.
class NameVotes {
public:
    void add(const QString& before, const QString& after) { m_votes.push_back({numberOf(before), numberOf(after)}); }
    QHash<QString, QString> winners() const
    {
        QHash<QString, QString> names;
        for (const Pair& pair : pairByVotes(m_votes))
            names.insert(m_names[pair[0]], m_names[pair[1]]);
        return names;
    }

private:
    Index numberOf(const QString& name)
    {
        Index& number = m_numbers[name];
        if (!number) {
            m_names << name;
            number = static_cast<Index>(m_names.size());
        }
        return number - 1;
    }

    QHash<QString, Index> m_numbers;
    QStringList m_names;
    std::vector<Pair> m_votes;
};

const QRegularExpression& symbolPattern()
{
    static const QRegularExpression kSymbol(uR"(\b[^\W\d]\w*+(?![(.]))"_s);
    return kSymbol;
}

QString attributeText(const AttributeValue& value)
{
    const auto* tensor = std::get_if<std::shared_ptr<const Tensor>>(&value.value);
    const QString text = tensor ? tensorText(**tensor) : value.text();
    return text.isEmpty() ? u"\"\""_s : text;
}

class GraphDiffer {
public:
    GraphDiffer(const Matching& matching, Progress& progress)
        : m_matching(matching)
        , m_before(matching.outline(0).graph())
        , m_after(matching.outline(1).graph())
        , m_progress(progress)
    {
    }

    GraphDiff run() &&
    {
        m_diff.afterOfNode = m_matching.partners(0);
        m_diff.beforeOfNode = m_matching.partners(1);
        m_diff.afterOfFunction = m_matching.functionPartners(0);
        m_diff.beforeOfFunction = m_matching.functionPartners(1);
        learnRenamedSymbols();
        listUnmatched(0, m_diff.removed, m_diff.removedFunctions);
        listUnmatched(1, m_diff.added, m_diff.addedFunctions);
        for (Index function = 0; function < m_after.functions.size(); ++function) {
            if (m_diff.beforeOfFunction[function] != kNone)
                compareFunctions({m_diff.beforeOfFunction[function], function});
        }
        compareAttributes(m_before.modelAttributes.of(m_before.attributes),
                          m_after.modelAttributes.of(m_after.attributes));
        m_diff.modelDifferences = std::move(m_found.differences);
        markStatus();
        return std::move(m_diff);
    }

private:
    const Outline& outline(int side) const { return m_matching.outline(side); }
    const Graph& graph(int side) const { return side ? m_after : m_before; }
    void add(DifferenceKind kind, const QString& subject, const QString& before, const QString& after)
    {
        m_found.differences.push_back({kind, subject, before, after});
    }

    void listUnmatched(int side, std::vector<Index>& nodes, std::vector<Index>& functions) const
    {
        for (Index function = 0; function < graph(side).functions.size(); ++function) {
            if (m_matching.functionPartners(side)[function] == kNone)
                functions.push_back(function);
            std::ranges::copy_if(outline(side).order(function), std::back_inserter(nodes),
                                 [&](Index node) { return m_matching.isFree(side, node); });
        }
    }

    void markStatus()
    {
        m_diff.statusBefore.resize(m_before.nodes.size());
        m_diff.statusAfter.resize(m_after.nodes.size());
        for (const Index node : m_diff.removed)
            m_diff.statusBefore[node] = DiffStatus::Removed;
        for (const Index node : m_diff.added)
            m_diff.statusAfter[node] = DiffStatus::Added;
        for (const PairDiff& pair : m_diff.changed)
            m_diff.statusBefore[pair.before] = m_diff.statusAfter[pair.after] = DiffStatus::Changed;
    }

    /// A symbolic size or a kernel is only renamed if its other uses have the same new name.
    void learnRenamedSymbols()
    {
        NameVotes sizes;
        NameVotes kernels;
        for (Index node = 0; node < m_before.nodes.size(); ++node) {
            if (m_diff.afterOfNode[node] == kNone)
                continue;
            const Node& before = m_before.nodes[node];
            const Node& after = m_after.nodes[m_diff.afterOfNode[node]];
            if (outline(0).label(node)[OperatorOnly] == outline(1).label(m_diff.afterOfNode[node])[OperatorOnly])
                kernels.add(before.op, after.op);
            const ValueType* one = m_before.typeOf(m_before.mainValue(before));
            const ValueType* other = m_after.typeOf(m_after.mainValue(after));
            if (!one || !other || !one->shape || !other->shape || one->shape->size() != other->shape->size())
                continue;
            for (std::size_t axis = 0; axis < one->shape->size(); ++axis) {
                const QString& name = (*one->shape)[axis].symbol;
                const QString& newName = (*other->shape)[axis].symbol;
                if (!name.isEmpty() && !newName.isEmpty() && !name.contains(u' ') && !newName.contains(u' '))
                    sizes.add(name, newName);
            }
        }
        m_sizeNames = sizes.winners();
        m_kernelNames = kernels.winners();
    }

    QString withNewSizeNames(const QString& text) const
    {
        if (m_sizeNames.isEmpty())
            return text;
        QString renamed;
        qsizetype copied = 0;
        for (const QRegularExpressionMatch& word : symbolPattern().globalMatch(text)) {
            renamed += QStringView(text).sliced(copied, word.capturedStart() - copied);
            renamed += m_sizeNames.value(word.captured(), word.captured());
            copied = word.capturedEnd();
        }
        return renamed + text.sliced(copied);
    }

    void compareFunctions(Pair functions)
    {
        const Function& before = m_before.functions[functions[0]];
        const Function& after = m_after.functions[functions[1]];
        compareAttributes(before.attributes.of(m_before.attributes), after.attributes.of(m_after.attributes));
        m_found.addRenaming(u"name"_s, before.name, after.name);
        std::optional<Difference> code;
        if (before.listing && after.listing)
            code = compareListings(before.listing(), after.listing());
        // A kernel's code belongs to the one node that stands for it.
        const auto order = outline(1).order(functions[1]);
        const auto body = std::ranges::find_if(order, [&](Index node) {
            return m_after.nodes[node].kind == NodeKind::Structure && m_diff.beforeOfNode[node] != kNone;
        });
        if (code && body == order.end())
            m_found.differences.push_back(*code);
        m_found.moveTo(functions, m_diff.changedFunctions, m_diff.renamedFunctions);

        for (const Index& node : order) {
            m_progress.report(++m_comparedCount, m_after.nodes.size());
            const Pair nodes{m_diff.beforeOfNode[node], node};
            if (nodes[0] == kNone || m_matching.isWeight(1, node))
                continue;
            compareNodes(nodes);
            if (code && body != order.end() && node == *body)
                m_found.differences.push_back(*code);
            m_found.moveTo(nodes, m_diff.changed, m_diff.renamed);
        }
    }

    void compareNodes(Pair nodes)
    {
        const Node& before = m_before.nodes[nodes[0]];
        const Node& after = m_after.nodes[nodes[1]];
        m_found.addRenaming(u"name"_s, before.name, after.name);
        compareOperators(before, after);
        compareAttributes(m_before.attributesOf(before), m_after.attributesOf(after), &before, &after);
        compareBodies(m_before.bodiesOf(before), m_after.bodiesOf(after));
        compareOperands(nodes);
        compareResults(before, after);
    }

    void compareOperators(const Node& before, const Node& after)
    {
        if (before.op != after.op && m_kernelNames.value(before.op) == after.op && !after.op.isEmpty())
            m_found.addRenaming(u"kernel"_s, before.op, after.op);
        else if (before.op != after.op)
            add(DifferenceKind::Operator, u"operator"_s, before.op, after.op);
        if (before.label != after.label && externalCallee(before) != externalCallee(after))
            add(DifferenceKind::Operator, u"callee"_s, before.label, after.label);
    }

    void compareBodies(std::span<const Index> before, std::span<const Index> after)
    {
        if (std::ranges::equal(before, after, {}, [&](Index body) { return m_diff.afterOfFunction[body]; }))
            return;
        const auto names = [](const Graph& graph, std::span<const Index> bodies) {
            QStringList list;
            for (const Index body : bodies)
                list << graph.functions[body].name;
            return list.join(u", "_s);
        };
        add(DifferenceKind::Wiring, u"function"_s, names(m_before, before), names(m_after, after));
    }

    /// An absent attribute equals a null one. `prefix` tells a result's attributes from its node's.
    void compareAttributes(Attributes before, Attributes after, const Node* beforeNode = nullptr,
                           const Node* afterNode = nullptr, const QString& prefix = {})
    {
        const auto compare = [&](const Attribute* one, const Attribute* other) {
            if (one && beforeNode && repeatsOperator(*beforeNode, *one))
                one = nullptr;
            if (other && afterNode && repeatsOperator(*afterNode, *other))
                other = nullptr;
            if (one || other)
                compareAttribute(prefix, one, other);
        };
        if (std::ranges::equal(before, after, {}, &Attribute::name, &Attribute::name)) {
            for (std::size_t at = 0; at < before.size(); ++at)
                compare(&before[at], &after[at]);
            return;
        }
        std::multimap<QString, const Attribute*> unpaired;
        for (const Attribute& attribute : after)
            unpaired.emplace(attribute.name, &attribute);
        for (const Attribute& attribute : before) {
            const auto found = unpaired.lower_bound(attribute.name);
            const bool isFound = found != unpaired.end() && found->first == attribute.name;
            compare(&attribute, isFound ? unpaired.extract(found).mapped() : nullptr);
        }
        for (const auto& [name, attribute] : unpaired)
            compare(nullptr, attribute);
    }

    void compareAttribute(const QString& prefix, const Attribute* before, const Attribute* after)
    {
        static const AttributeValue kAbsent;
        const AttributeValue& one = before ? before->value : kAbsent;
        const AttributeValue& other = after ? after->value : kAbsent;
        const QString& name = (before ? before : after)->name;
        if (meanTheSame(name, one, other, m_progress) || roleOf(name) == AttributeRole::Ignored)
            return;
        Difference difference{DifferenceKind::Attribute, prefix + name, before ? attributeText(one) : QString(),
                              after ? attributeText(other) : QString()};
        const auto* tensor = std::get_if<std::shared_ptr<const Tensor>>(&one.value);
        const auto* otherTensor = std::get_if<std::shared_ptr<const Tensor>>(&other.value);
        if (tensor && otherTensor) {
            difference.distance = distanceBetween(**tensor, **otherTensor, m_progress);
        } else if (difference.before == difference.after) {
            difference.before += u" (%1)"_s.arg(one.typeName());
            difference.after += u" (%1)"_s.arg(other.typeName());
        }
        (roleOf(name) == AttributeRole::Naming ? m_found.renamings : m_found.differences).push_back(difference);
    }

    bool areSameType(Pair types)
    {
        const auto [known, isNew] = m_sameTypes.try_emplace(types);
        if (!isNew)
            return known->second;
        if (types[0] == kNone || types[1] == kNone)
            return known->second = types[0] == types[1];
        const QString before = m_before.types[types[0]].text();
        return known->second = withNewSizeNames(before) == m_after.types[types[1]].text();
    }

    /// The difference in two values' elements, if there is one. Many nodes may share a weight.
    const std::optional<Difference>& elementDifference(Pair values)
    {
        const auto [known, isNew] = m_elementDifferences.try_emplace(values);
        const Tensor* before = m_before.values[values[0]].tensor.get();
        const Tensor* after = m_after.values[values[1]].tensor.get();
        if (isNew && !(before && after && areEqual(*before, *after, m_progress)))
            known->second = {DifferenceKind::Weight,
                             {},
                             weightText(0, values[0]),
                             weightText(1, values[1]),
                             before && after ? distanceBetween(*before, *after, m_progress) : std::nullopt};
        return known->second;
    }

    /// Whether it reported a difference.
    bool compareElements(Pair values, const QString& subject)
    {
        if (!m_before.values[values[0]].tensor && !m_after.values[values[1]].tensor)
            return false;
        const std::optional<Difference>& difference = elementDifference(values);
        if (difference)
            m_found.differences.emplace_back(*difference).subject = subject;
        return difference.has_value();
    }

    QString weightText(int side, Index index) const
    {
        const Value& value = graph(side).values[index];
        const Node& node = graph(side).nodes[value.producer];
        if (value.tensor)
            return tensorText(*value.tensor);
        if (node.kind == NodeKind::Constant && !node.label.isEmpty())
            return node.label;
        return (graph(side).typeText(&value) + u" without values"_s).trimmed();
    }

    /// A file may be saved without types, but for those of its inputs. An inferred type follows from what is compared
    /// anyway, so it only adds to a node that differs otherwise.
    bool areTypesCompared(const Value& before, const Value& after) const
    {
        const Node& node = m_after.nodes[after.producer];
        const bool areKnown = before.type != kNone && after.type != kNone;
        if (!before.isTypeInferred && !after.isTypeInferred)
            return areKnown || node.kind == NodeKind::Input;
        const bool isModelInput = node.kind == NodeKind::Input && node.function == m_after.entry;
        return areKnown && (isModelInput || !m_found.differences.empty());
    }

    void compareResults(const Node& before, const Node& after)
    {
        static const QString kResult = u"result"_s;
        if (before.results.count != after.results.count)
            add(DifferenceKind::Type, u"results"_s, QString::number(before.results.count),
                QString::number(after.results.count));
        for (Index result = 0; result < std::min(before.results.count, after.results.count); ++result) {
            const Pair values{before.results.first + result, after.results.first + result};
            const Value& one = m_before.values[values[0]];
            const Value& other = m_after.values[values[1]];
            const QString subject = after.results.count == 1 ? kResult : u"result %1"_s.arg(result);
            if (!compareElements(values, subject) && areTypesCompared(one, other)
                && !areSameType({one.type, other.type}))
                add(DifferenceKind::Type, subject, m_before.typeText(&one), m_after.typeText(&other));
            compareValueAttributes(one, other, subject);
            if (one.name != before.name || other.name != after.name)
                m_found.addRenaming(subject, one.name, other.name);
        }
    }

    void compareValueAttributes(const Value& before, const Value& after, const QString& subject)
    {
        if (before.attributes.count || after.attributes.count)
            compareAttributes(before.attributes.of(m_before.attributes), after.attributes.of(m_after.attributes),
                              nullptr, nullptr, subject + u'.');
    }

    void compareOperands(Pair nodes)
    {
        const auto isSame = [&](Index one, Index other) {
            return m_matching.areSameOperand({outline(0).value(nodes[0], one), outline(1).value(nodes[1], other)});
        };
        // An operand that was put in or taken out does not shift those behind it.
        const Pair counts{m_before.nodes[nodes[0]].operands.count, m_after.nodes[nodes[1]].operands.count};
        const Index shared = std::min(counts[0], counts[1]);
        Index tail = 0;
        if (counts[0] != counts[1]) {
            Index head = 0;
            while (head < shared && isSame(head, head))
                ++head;
            while (head + tail < shared && isSame(counts[0] - 1 - tail, counts[1] - 1 - tail))
                ++tail;
        }
        for (Index slot = 0; slot < std::max(counts[0], counts[1]) - tail; ++slot)
            compareOperand(nodes, {slot + tail < counts[0] ? slot : kNone, slot + tail < counts[1] ? slot : kNone});
        for (; tail > 0; --tail)
            compareOperand(nodes, {counts[0] - tail, counts[1] - tail});
    }

    void compareOperand(Pair nodes, Pair places)
    {
        const auto valueOn = [&](int side) {
            return places[side] == kNone ? kNone : outline(side).value(nodes[side], places[side]);
        };
        const Pair values{valueOn(0), valueOn(1)};
        const auto isWeight = [&](int side) { return m_matching.isWeight(side, outline(side).producer(values[side])); };
        const bool isSame = m_matching.areSameOperand(values);
        if (isSame && !(isWeight(0) && isWeight(1)))
            return;
        const int side = places[1] == kNone ? 0 : 1;
        const QString& role = graph(side).operandsOf(graph(side).nodes[nodes[side]])[places[side]].role;
        const bool isClear = !role.isEmpty() && !repeatsRole(graph(side), nodes[side], places[side]);
        const QString subject = isClear ? role : u"%1 %2"_s.arg(role.isEmpty() ? u"operand"_s : role).arg(places[side]);
        if (isSame)
            return compareWeights(values, subject);
        const bool gainsOrLosesWeight = (values[0] == kNone && isWeight(1)) || (values[1] == kNone && isWeight(0));
        add(gainsOrLosesWeight ? DifferenceKind::Weight : DifferenceKind::Wiring, subject, operandText(0, values[0]),
            operandText(1, values[1]));
    }

    /// Operands of one role, such as a tuple's fields, are neighbours.
    static bool repeatsRole(const Graph& graph, Index node, Index slot)
    {
        const auto operands = graph.operandsOf(graph.nodes[node]);
        return (slot > 0 && operands[slot - 1].role == operands[slot].role)
               || (slot + 1 < operands.size() && operands[slot + 1].role == operands[slot].role);
    }

    QString operandText(int side, Index value) const
    {
        if (value == kNone)
            return {};
        const Node& node = graph(side).nodes[outline(side).producer(value)];
        if (node.kind == NodeKind::Constant && node.name.isEmpty())
            return weightText(side, value);
        return node.results.count == 1 ? node.id : u"%2[%1]"_s.arg(outline(side).resultNumber(value)).arg(node.id);
    }

    void compareWeights(Pair values, const QString& subject)
    {
        const Value& one = m_before.values[values[0]];
        const Value& other = m_after.values[values[1]];
        const Node& before = m_before.nodes[one.producer];
        const Node& after = m_after.nodes[other.producer];
        m_found.addRenaming(subject, before.name, after.name);
        const std::size_t known = m_found.differences.size();
        const bool isRebound = before.kind != after.kind && !one.tensor && !other.tensor;
        if (isRebound || (!compareElements(values, subject) && !areSameType({one.type, other.type})))
            add(DifferenceKind::Weight, subject, weightText(0, values[0]), weightText(1, values[1]));
        if (m_found.differences.size() > known)
            return;
        if (before.attributes.count || after.attributes.count)
            compareAttributes(m_before.attributesOf(before), m_after.attributesOf(after), nullptr, nullptr,
                              subject + u'.');
        compareValueAttributes(one, other, subject);
        // A literal, such as a shape, may be written in symbolic sizes.
        const auto found = std::remove_if(
            m_found.differences.begin() + static_cast<std::ptrdiff_t>(known), m_found.differences.end(),
            [&](const Difference& it) { return it.before != it.after && withNewSizeNames(it.before) == it.after; });
        m_found.differences.erase(found, m_found.differences.end());
        if (m_found.differences.size() == known && isOtherMissingConstant(one, other))
            add(DifferenceKind::Wiring, subject, before.id,
                before.id == after.id ? u"another constant, now %1"_s.arg(after.id) : after.id);
    }

    /// Constants without data are known only by their users, since their numbers change from one dump to the next.
    bool isOtherMissingConstant(const Value& before, const Value& after) const
    {
        const auto isMissing = [](const Graph& owner, const Value& value) {
            const Node& node = owner.nodes[value.producer];
            return node.kind == NodeKind::Constant && !value.tensor && !isLiteral(owner, node);
        };
        return isMissing(m_before, before) && isMissing(m_after, after)
               && m_matching.partner(0, before.producer) != after.producer
               && !(m_matching.isFree(0, before.producer) && m_matching.isFree(1, after.producer));
    }

    const Matching& m_matching;
    const Graph& m_before;
    const Graph& m_after;
    Progress& m_progress;
    GraphDiff m_diff;
    Findings m_found;
    std::size_t m_comparedCount = 0;
    QHash<QString, QString> m_sizeNames;
    QHash<QString, QString> m_kernelNames;
    std::map<Pair, bool> m_sameTypes;
    std::map<Pair, std::optional<Difference>> m_elementDifferences;
};

} // namespace

QString differenceKindName(DifferenceKind kind)
{
    static constexpr std::array kNames{"operator"_L1, "attribute"_L1, "type"_L1, "wiring"_L1, "weight"_L1, "code"_L1};
    return kNames.at(static_cast<std::size_t>(kind));
}

bool GraphDiff::isEmpty() const
{
    return added.empty() && removed.empty() && changed.empty() && addedFunctions.empty() && removedFunctions.empty()
           && changedFunctions.empty() && modelDifferences.empty();
}

GraphDiff diffGraphs(const Graph& before, const Graph& after, Progress& progress)
{
    progress.beginStage(u"Matching nodes"_s);
    const Outline first(before, progress);
    const Outline second(after, progress);
    const Matching matching = matchGraphs(first, second, progress);
    progress.beginStage(u"Comparing"_s);
    return GraphDiffer(matching, progress).run();
}

} // namespace irscope
