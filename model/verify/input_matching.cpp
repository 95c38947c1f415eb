#include "model/verify/input_matching.h"

#include "model/diff/common_form.h"
#include "model/program/ops/creation.h"

#include <algorithm>

namespace irscope {
namespace {

using InputList = std::vector<const Runnable::Input*>;

InputList usedAmong(InputList inputs, const program::Program& program)
{
    std::vector<bool> isUsed(program.values.size());
    for (const program::Operation& operation : program.operations) {
        for (const Index value : operation.operands)
            isUsed[value] = true;
    }
    for (const program::Region& region : program.regions) {
        for (const Index value : region.results)
            isUsed[value] = true;
    }
    std::erase_if(inputs, [&](const Runnable::Input* input) { return !isUsed[input->value]; });
    return inputs;
}

class InputMatcher {
public:
    InputMatcher(const NamedModel& a, const NamedModel& b, const GraphDiff& diff, Progress& progress)
        : m_a(a)
        , m_b(b)
        , m_diff(diff)
        , m_progress(progress)
    {
    }

    InputMatching match() &&
    {
        pairByName();
        m_matching.borrowedByA = borrow(m_leftA, m_a, m_b, m_diff.afterOfNode);
        m_matching.borrowedByB = borrow(m_leftB, m_b, m_a, m_diff.beforeOfNode);
        if (!pairByPosition()) {
            m_leftA = usedAmong(m_leftA, m_a.model.program);
            m_leftB = usedAmong(m_leftB, m_b.model.program);
            if (!pairByPosition())
                pairByType();
        }
        refuseLeftOver();
        if (!m_renamed.isEmpty())
            m_matching.notes.push_back(
                {Severity::Note, {}, u"inputs are matched by position or type: "_s + someOf(m_renamed)});
        return std::move(m_matching);
    }

private:
    bool fits(const Runnable::Input* a, const Runnable::Input* b) const
    {
        program::Type type = a->type;
        if (hasOwnLayout(m_a.model) != hasOwnLayout(m_b.model))
            type.shape = shapeToFit(type.shape, b->type);
        return mayEqual(type, b->type);
    }

    void pair(const Runnable::Input* a, const Runnable::Input* b)
    {
        if (!fits(a, b)) {
            throw Failure(u"the input %1 is %2 in %3 and %4 in %5"_s.arg(printable(a->name), a->type.text(), m_a.name,
                                                                         b->type.text(), m_b.name));
        }
        m_matching.aOfB.insert(b->name, a->name);
        if (a->name != b->name)
            m_renamed << a->name + u" with "_s + b->name;
    }

    void pairByName()
    {
        QHash<QString, const Runnable::Input*> ofB;
        for (const Runnable::Input& input : m_b.model.inputs)
            ofB.insert(input.name, &input);
        for (const Runnable::Input& input : m_a.model.inputs) {
            if (const Runnable::Input* partner = ofB.take(input.name))
                pair(&input, partner);
            else
                m_leftA.push_back(&input);
        }
        for (const Runnable::Input& input : m_b.model.inputs) {
            if (ofB.contains(input.name))
                m_leftB.push_back(&input);
        }
    }

    /// An attached weight has the input's name. A bound one has none, and is the partner that the diff has found.
    InputArrays borrow(InputList& left, const NamedModel& own, const NamedModel& other,
                       const std::vector<Index>& partners)
    {
        QHash<QString, const Tensor*> byName;
        QMultiHash<QString, const Tensor*> byIdentifier;
        QHash<Index, const Tensor*> byNode;
        for (const program::Operation& operation : other.model.program.operations) {
            if (const auto* constant = operation.op->as<program::Constant>()) {
                const QString& name = other.model.program.values[operation.results[0]].name;
                byName.insert(name, constant->tensor.get());
                byIdentifier.insert(diff::asIdentifier(name), constant->tensor.get());
                byNode.insert(other.model.nodeOf(operation), constant->tensor.get());
            }
        }
        byNode.remove(kNone);
        InputArrays borrowed;
        std::erase_if(left, [&](const Runnable::Input* input) {
            const Index node = own.model.nodeOfValue[input->value];
            const QList<const Tensor*> alike = byIdentifier.values(diff::asIdentifier(input->name));
            const Tensor* named = byName.value(input->name, alike.size() == 1 ? alike.front() : nullptr);
            const Tensor* tensor = named || node == kNone ? named : byNode.value(partners[node]);
            if (!tensor || !mayEqual(input->type, {DType::parse(tensor->dtype), program::shapeOf(tensor->shape)}))
                return false;
            borrowed.insert(input->name, program::Array::of(*tensor, m_progress));
            return true;
        });
        if (!borrowed.isEmpty()) {
            m_matching.notes.push_back(
                {Severity::Note,
                 {},
                 u"%1 gets %2 from %3"_s.arg(own.name, counted(borrowed.size(), u"weight"_s), other.name)});
        }
        return borrowed;
    }

    bool pairByPosition()
    {
        if (!std::ranges::equal(m_leftA, m_leftB, [&](auto* a, auto* b) { return fits(a, b); }))
            return false;
        for (std::size_t position = 0; position < m_leftA.size(); ++position)
            pair(m_leftA[position], m_leftB[position]);
        m_leftA.clear();
        m_leftB.clear();
        return true;
    }

    /// Those whose type no other has.
    void pairByType()
    {
        for (const Runnable::Input* a : InputList(m_leftA)) {
            const auto fitsA = [&](const Runnable::Input* b) { return fits(a, b); };
            if (std::ranges::count_if(m_leftB, fitsA) != 1)
                continue;
            const Runnable::Input* b = *std::ranges::find_if(m_leftB, fitsA);
            if (std::ranges::count_if(m_leftA, [&](const Runnable::Input* other) { return fits(other, b); }) != 1)
                continue;
            pair(a, b);
            std::erase(m_leftA, a);
            std::erase(m_leftB, b);
        }
    }

    void refuseLeftOver() const
    {
        QStringList clauses;
        const auto add = [&](const InputList& left, const QString& model) {
            QStringList names;
            for (const Runnable::Input* input : left)
                names << input->name + u' ' + input->type.text();
            if (!names.isEmpty())
                clauses << u"only %1 takes %2"_s.arg(model, someOf(names));
        };
        add(m_leftA, m_a.name);
        add(m_leftB, m_b.name);
        if (!clauses.isEmpty())
            throw Failure(u"the inputs cannot be matched: "_s + clauses.join(u"; "_s));
    }

    const NamedModel& m_a;
    const NamedModel& m_b;
    const GraphDiff& m_diff;
    Progress& m_progress;
    InputList m_leftA;
    InputList m_leftB;
    QStringList m_renamed;
    InputMatching m_matching;
};

} // namespace

InputMatching matchInputs(const NamedModel& a, const NamedModel& b, const GraphDiff& diff, Progress& progress)
{
    return InputMatcher(a, b, diff, progress).match();
}

bool hasOwnLayout(const Runnable& model)
{
    const Dialect dialect = model.snapshot->document->dialect();
    return dialect == Dialect::Marvell || dialect == Dialect::SerializerGraph;
}

program::Shape shapeToFit(const program::Shape& shape, const program::Type& type)
{
    if (shape.size() != 4)
        return shape;
    for (const program::Shape& moved : {shape, program::Shape{shape[0], shape[2], shape[3], shape[1]},
                                        program::Shape{shape[0], shape[3], shape[1], shape[2]}}) {
        if (program::mayEqual(moved, type.shape))
            return moved;
    }
    return shape;
}

} // namespace irscope
