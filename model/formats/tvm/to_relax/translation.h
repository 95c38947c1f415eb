#pragma once

#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/to_relax/emitter.h"
#include "model/program/program.h"

namespace irscope::to_relax {

/// The entry function of a program that was lifted from the table. It may hold expressions that are Refused.
RelaxFunction translate(const Program& program, const RecordTable& source, Progress& progress);

/// Of a call of an operator, and otherwise empty.
std::string_view operatorName(const RecordTable& source, Index record);

/// What the operations of one program share while they are translated.
struct Translation {
    const Program& program;
    const RecordTable& source;
    Progress& progress;
    Emitter out;
    std::vector<Index> expressions; ///< by value
    QHash<QString, Dim> sizes;      ///< the symbols that the result spells another way
    int depth = 0;                  ///< of branches
};

/// One core operation, whose operands have been translated.
class Step {
public:
    Step(Translation& translation, Index operation)
        : m_translation(&translation)
        , m_operation(&translation.program.operations[operation])
    {
    }

    Translation& translation() const { return *m_translation; }
    const Operation& operation() const { return *m_operation; }
    Emitter& out() const { return m_translation->out; }
    template <typename Core>
    const Core* as() const
    {
        return m_operation->op->as<Core>();
    }
    /// Of the source's operator that it is a part of.
    std::string_view sourceName() const { return operatorName(m_translation->source, m_operation->record); }

    Index operator[](std::size_t operand) const { return m_translation->expressions[m_operation->operands[operand]]; }
    Emitter::Values operands() const;
    /// What makes an operand, if it is a part of the same source node.
    std::optional<Step> producer(std::size_t operand) const;
    template <typename Core>
    std::optional<Step> producer(std::size_t operand) const
    {
        const std::optional<Step> step = producer(operand);
        return step && step->as<Core>() ? step : std::nullopt;
    }
    /// An operand that is a vector, shaped to lie along an axis of the result: the vector and the axis.
    std::optional<std::pair<Index, std::int64_t>> vectorAlong(std::size_t operand) const;

    /// Every extent of the typed program goes through these.
    Dim size(const Dim& extent) const;
    Shape sizes(Shape extents) const;
    Type result(std::size_t position = 0) const;
    /// For an operator with several results.
    void setResult(std::size_t position, Index expression) const;

private:
    Translation* m_translation;
    const Operation* m_operation;
};

/// Writes one core operator, and gives its result, or kNone if it has set them. Throws Failure to refuse.
struct OperatorWriter {
    const std::type_info* type;
    Index (*write)(const Step&);
};

template <typename Core, Index (*Write)(const Step&, const Core&)>
OperatorWriter writerOf()
{
    return {&typeid(CoreOperator<Core>), [](const Step& step) { return Write(step, *step.as<Core>()); }};
}

std::vector<OperatorWriter> elementwiseWriters();
std::vector<OperatorWriter> movementWriters();
std::vector<OperatorWriter> layerWriters();
std::vector<OperatorWriter> normalizationWriters();
std::vector<OperatorWriter> reductionWriters();

/// These see that a step ends a source operator which Relax has too, and otherwise give kNone.
Index layerInOwnLayout(const Step& transposition);
Index wholeNormalization(const Step& last);

} // namespace irscope::to_relax
