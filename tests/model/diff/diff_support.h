#pragma once

#include "model/core/text.h"
#include "model/diff/diff_output.h"
#include "model/graph/graph_builder.h"

#include <QRandomGenerator>

#include <algorithm>
#include <numeric>

namespace irscope::test {

template <typename Element>
std::shared_ptr<const Tensor> tensorOf(const QString& dtype, const std::vector<Element>& elements)
{
    const auto bytes = std::make_shared<const std::string>(reinterpret_cast<const char*>(elements.data()),
                                                           elements.size() * sizeof(Element));
    return std::make_shared<const Tensor>(Tensor{
        .dtype = dtype, .shape = {std::ssize(elements)}, .stored = *bytes, .owner = bytes, .byteCount = bytes->size()});
}

/// A graph of one function, in a form that is easy to edit.
struct DiffSketch {
    struct Step {
        QString op; ///< or "input", "parameter" (a weight), "constant", "output"; empty once removed
        std::vector<Index> operands;
        QString name;
        std::vector<Attribute> attributes;
        std::shared_ptr<const Tensor> tensor;
        std::int64_t width = 8;
    };
    std::vector<Step> steps;

    Index add(const QString& op, std::vector<Index> operands = {}, const QString& name = {})
    {
        const auto index = static_cast<Index>(steps.size());
        steps.push_back({op, std::move(operands), name.isEmpty() ? op + '_' + QString::number(index) + 'n' : name});
        return index;
    }
    Index addConstant(std::shared_ptr<const Tensor> tensor)
    {
        const Index index = add("constant");
        steps.back().tensor = std::move(tensor);
        return index;
    }

    enum class Names { Kept, None, ByPosition };

    /// Each node's record is its step. A generator shuffles the nodes, but for the outputs.
    Graph graph(Names names = Names::Kept, QRandomGenerator* random = nullptr) const
    {
        std::vector<Index> order(steps.size());
        std::iota(order.begin(), order.end(), 0);
        std::erase_if(order, [&](Index step) { return steps[step].op.isEmpty(); });
        const auto outputs =
            std::stable_partition(order.begin(), order.end(), [&](Index it) { return steps[it].op != u"output"; });
        if (random)
            std::shuffle(order.begin(), outputs, *random);

        static const QHash<QString, NodeKind> kKinds{{"input", NodeKind::Input},
                                                     {"parameter", NodeKind::Input},
                                                     {"constant", NodeKind::Constant},
                                                     {"output", NodeKind::Output}};
        GraphBuilder builder;
        builder.addFunction({.name = "main"});
        QHash<std::int64_t, Index> types;
        std::vector<Index> nodeOf(steps.size());
        for (Index position = 0; position < order.size(); ++position) {
            const Step& step = steps[order[position]];
            const NodeKind kind = kKinds.value(step.op, NodeKind::Operator);
            const QString name = names == Names::Kept   ? step.name
                                 : names == Names::None ? QString()
                                                        : 'p' + QString::number(position);
            nodeOf[order[position]] =
                builder.addNode({.kind = kind,
                                 .isWeight = kind == NodeKind::Constant || step.op == u"parameter",
                                 .function = 0,
                                 .record = order[position],
                                 .name = kind == NodeKind::Output ? QString() : name,
                                 .op = kind == NodeKind::Operator ? step.op : QString(),
                                 .attributes = builder.addAttributes(step.attributes)},
                                kind == NodeKind::Output ? 0 : 1);
            if (kind == NodeKind::Output)
                continue;
            if (!types.contains(step.width))
                types.insert(step.width, builder.addType(ValueType::tensor("float32", {&step.width, 1})));
            builder.graph().values.back().type =
                step.tensor ? builder.addType(ValueType::of(*step.tensor)) : types[step.width];
            builder.graph().values.back().tensor = step.tensor;
        }
        for (const Index step : order) {
            std::vector<Operand> operands;
            for (const Index operand : steps[step].operands)
                operands.push_back({builder.resultOf(nodeOf[operand])});
            builder.setOperands(nodeOf[step], operands);
        }
        Progress progress;
        return std::move(builder).finish(progress);
    }
};

inline GraphDiff diffOf(const Graph& before, const Graph& after)
{
    Progress progress;
    return diffGraphs(before, after, progress);
}

/// "+new; -old; ~conv attribute strides: 1 > 2", without the renamings.
inline QString textOf(const GraphDiff& diff, const Graph& before, const Graph& after)
{
    QStringList parts;
    const auto addDifferences = [&](const QString& owner, const std::vector<Difference>& differences) {
        for (const Difference& it : differences)
            parts << u"~%1 %2 %3: %4 > %5"_s.arg(owner, differenceKindName(it.kind), it.subject, it.before, it.after);
    };
    for (const Index node : diff.added)
        parts << '+' + after.nodes[node].id;
    for (const Index node : diff.removed)
        parts << '-' + before.nodes[node].id;
    for (const PairDiff& pair : diff.changed)
        addDifferences(after.nodes[pair.after].id, pair.differences);
    for (const Index function : diff.addedFunctions)
        parts << "+@" + after.functions[function].name;
    for (const Index function : diff.removedFunctions)
        parts << "-@" + before.functions[function].name;
    for (const PairDiff& pair : diff.changedFunctions)
        addDifferences('@' + after.functions[pair.after].name, pair.differences);
    addDifferences("model", diff.modelDifferences);
    return parts.join("; ");
}

inline QString textOfDiff(const Graph& before, const Graph& after)
{
    return textOf(diffOf(before, after), before, after);
}

} // namespace irscope::test
