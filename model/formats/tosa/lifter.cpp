#include "model/formats/tosa/lifter.h"

#include "model/formats/tosa/rewrites.h"
#include "model/formats/tosa/tosa_call.h"
#include "model/program/expressions.h"
#include "model/program/ops/creation.h"
#include "model/registry/operator_registry.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

using program::Expr;
using program::Exprs;

/// A block is lifted once for each use.
constexpr std::size_t kStepsPerValue = 32;
constexpr std::size_t kFreeSteps = 500'000;
constexpr std::size_t kListedErrors = 500;

/// Turns a program of TosaOperators into one of core operators. Variables become values that branches and loops pass
/// on.
class ProgramLifter {
public:
    /// `rules` are those to check each operation by, unless it has passed them already.
    ProgramLifter(const TosaProgram& source, std::optional<Mlir> rules, const OperatorRegistry& operators,
                  Progress& progress)
        : m_source(source)
        , m_rules(rules)
        , m_operators(operators)
        , m_progress(progress)
        , m_program(m_builder.program())
        , m_lifted(source.values.size())
        , m_state(source.variables.size())
    {
    }

    /// Inputs and results have the dtypes of those of `file`.
    program::Program lift(const TosaProgram& file, const program::ShapeOverrides& overrides) &&
    {
        m_progress.beginStage(u"Lifting the TOSA graph"_s);
        const Region& entry = m_source.entry();
        const Index function = m_builder.addFunction(entry.name, entry.record);
        addInputs(file, overrides);
        for (Index variable = 0; variable < m_state.size(); ++variable)
            initialize(variable);
        Exprs results = liftOperations(entry, 0);
        m_builder.beginNode(entry.record, {});
        for (std::size_t position = 0; position < results.size(); ++position) {
            const SsaValue& declared = file.values[file.entry().results[position]];
            results[position] = named(signless(results[position], declared.type.dtype), declared.name);
        }
        m_builder.setResults(function, valuesOf(results));
        return std::move(m_builder).finish();
    }

private:
    static Expr signless(Expr x, DType dtype) { return x.type().isKnown() ? cast(x, storageOf(dtype)) : x; }

    Expr named(Expr x, const QString& name)
    {
        if (QString& own = m_program.values[x.value()].name; own.isEmpty())
            own = name;
        return x;
    }

    /// The file's extents no longer hold once the user has changed an input's.
    Type declaredType(Index value) const
    {
        Type type = m_source.values[value].type;
        if (m_program.isReshaped && !isShape(type))
            std::ranges::fill(type.shape, Dim::unknown());
        type.dtype = storageOf(type.dtype);
        return type;
    }

    void addInputs(const TosaProgram& file, const program::ShapeOverrides& overrides)
    {
        if (!overrides.dims.isEmpty())
            throw Failure(u"the model has no size named %1: TOSA does not name its sizes, so give an input's whole "
                          "shape"_s.arg(quoted(overrides.dims.firstKey())));
        QMap<QString, Ints> unused = overrides.shapes;
        for (std::size_t position = 0; position < m_source.entry().arguments.size(); ++position) {
            const Index value = m_source.entry().arguments[position];
            const SsaValue& input = m_source.values[value];
            Type type = input.type;
            if (unused.remove(input.name)) {
                type = {type.dtype, program::shapeOf(overrides.shapes[input.name]), true};
                m_program.isReshaped = m_program.isReshaped || !mayEqual(type, input.type);
            }
            type.dtype = storageOf(file.values[file.entry().arguments[position]].type.dtype);
            const Expr argument = m_builder.addArgument(type, input.name, input.record);
            m_builder.beginNode(input.record, {});
            m_lifted[value] = signless(argument, input.type.dtype);
            m_builder.endNode(m_builder.termOf(m_lifted[value]));
        }
        if (!unused.isEmpty())
            throw Failure(u"the model has no input named %1"_s.arg(quoted(unused.firstKey())));
    }

    void initialize(Index index)
    {
        const Variable& variable = m_source.variables[index];
        const SsaValue& declared = m_source.values[variable.value];
        if (!variable.initial)
            return;
        m_builder.beginNode(declared.record, {});
        m_state[index] =
            isBlockScaled(declared.type.dtype)
                ? m_builder.addOpaque(u"VARIABLE"_s, u"its initial value cannot be decoded"_s, {}, {declared.type})
                      .front()
                : m_builder.add(program::Constant{variable.initial});
        m_builder.endNode(m_builder.termOf(named(m_state[index], declared.name)));
    }

    /// What a variable holds at this point.
    Expr current(Index variable)
    {
        if (m_state[variable].value() != kNone)
            return m_state[variable];
        if (!m_stateInputs.contains(variable)) {
            const Index value = m_source.variables[variable].value;
            const Index region = m_builder.region();
            m_builder.setRegion(m_program.functions.front());
            m_stateInputs[variable] =
                m_builder.addArgument(declaredType(value), m_source.values[value].name, m_source.values[value].record);
            m_builder.setRegion(region);
        }
        return m_stateInputs[variable];
    }

    Exprs read(std::span<const Index> values)
    {
        spend(values.size());
        Exprs tensors;
        tensors.reserve(values.size());
        for (const Index value : values)
            tensors.push_back(m_source.isVariable(value) ? current(m_source.variableOf(value)) : m_lifted[value]);
        return tensors;
    }

    void define(std::span<const Index> values, std::span<const Expr> tensors)
    {
        spend(values.size());
        for (std::size_t position = 0; position < values.size(); ++position) {
            const Index value = values[position];
            (m_source.isVariable(value) ? m_state[m_source.variableOf(value)] : m_lifted[value]) =
                named(tensors[position], m_source.values[value].name);
        }
    }

    void spend(std::size_t steps)
    {
        m_progress.poll();
        m_steps += steps + 1;
        if (m_steps > m_source.values.size() * kStepsPerValue + kFreeSteps)
            throw Failure(u"the file shares its blocks or variables so often that the program is too large"_s);
    }

    Exprs liftOperations(const Region& region, int depth)
    {
        if (depth > kDeepestNesting)
            throw Failure(u"block "_s + quoted(region.name), u"is nested more than %1 deep"_s.arg(kDeepestNesting),
                          region.record);
        for (const Index index : region.operations) {
            const Operation& operation = m_source.operations[index];
            const TosaOperator& op = operatorOf(operation);
            const Exprs operands = read(operation.operands);
            const QString error = m_rules ? typeError(m_source, operation, *m_rules) : QString();
            if (!error.isEmpty())
                node(operation, operands, operation.results, {}, [&]() -> Exprs { throw program::TypeError(error); });
            else if (op.is("COND_IF"))
                liftBranches(operation, operands, depth + 1);
            else if (op.is("WHILE_LOOP"))
                liftLoop(operation, operands, depth + 1);
            else if (!op.is("VARIABLE"))
                node(operation, operands, operation.results, {}, [&] { return liftCall(operation, operands); });
        }
        return read(region.results);
    }

    Exprs liftCall(const Operation& operation, const Exprs& operands)
    {
        if (const std::optional<Diagnostic>& obstacle = operatorOf(operation).obstacle) {
            if (obstacle->severity == Severity::Error)
                throw program::TypeError(obstacle->message);
            throw program::Unsupported(obstacle->message);
        }
        const program::Lifting lifting =
            m_operators.map<program::Lifting>(kLiftingColumn).get(operation.op->name(), {});
        if (!lifting.lift) {
            throw program::Unsupported(
                operatorOf(operation).is("CUSTOM")
                    ? u"TOSA does not say what %1 computes"_s.arg(quoted(operatorOf(operation).word("operator_name")))
                    : u"irscope does not know what this operator of the 1.1 draft computes"_s);
        }
        std::vector<Index> terms(operands.size());
        std::ranges::transform(operands, terms.begin(), [&](Expr operand) { return m_builder.termOf(operand); });
        for (const Expr& operand : operands) {
            // What follows an opaque operation is not to blame, but what takes an input is.
            const SsaValue& value = m_program.values[operand.value()];
            if (value.producer == kNone && !value.type.isKnown())
                throw program::Unsupported((value.type.isRanked
                                                ? u"the dtype of %1 cannot be computed with"_s
                                                : u"the input %1 has no rank, so its shape must be given"_s)
                                               .arg(quoted(value.name)));
        }
        const Index result = program::liftCall(lifting, TosaCall(m_builder, m_source, operation, terms));
        Exprs results;
        for (const Index value : m_program.valuesIn(result))
            results.emplace_back(m_builder, value);
        return results;
    }

    /// Checks a result against the type that the file declares, whose extents may say more.
    Expr asDeclared(Expr result, Index value)
    {
        const Type declared = declaredType(value);
        program::require(mayEqual(result.type(), declared), "it gives %1, but the file declares %2", result.type(),
                         declared);
        if (!declared.isRanked || !result.type().isKnown())
            return result;
        Shape shape = result.shape();
        std::ranges::transform(shape, declared.shape, shape.begin(), program::moreSpecific);
        return shape == result.shape() ? result : m_builder.add(program::Assume{shape}, {result});
    }

    /// Lifts one operation, which gives `results`: its own, and then any variables. If `make` throws, it becomes
    /// opaque.
    void node(const Operation& operation, const Exprs& operands, const std::vector<Index>& results,
              const std::vector<Index>& regions, const std::function<Exprs()>& make)
    {
        m_builder.beginNode(operation.record, {});
        Exprs tensors;
        const auto giveUp = [&](const Failure& failure) {
            m_builder.abandonNode();
            program::Types types(results.size());
            std::ranges::transform(results, types.begin(), [&](Index value) { return declaredType(value); });
            tensors = m_builder.addOpaque(operation.op->name(), failure.diagnostic().message, valuesOf(operands),
                                          std::move(types), regions);
        };
        try {
            tensors = make();
            for (std::size_t position = 0; position < results.size(); ++position)
                tensors[position] = asDeclared(tensors[position], results[position]);
        } catch (const program::TypeError& error) {
            giveUp(error);
            const bool isNew = std::ranges::count(m_program.problems, operation.record, &Diagnostic::record) == 0;
            if (isNew && m_program.problems.size() < kListedErrors)
                m_program.problems.push_back(
                    {Severity::Error, m_source.describe(operation), error.diagnostic().message, operation.record});
        } catch (const program::Unsupported& unsupported) {
            giveUp(unsupported);
        }
        define(results, tensors);
        tensors.resize(operation.results.size());
        m_builder.endNode(tensors.size() == 1 ? m_builder.termOf(tensors.front()) : m_builder.tupleOf(tensors));
    }

    void liftBranches(const Operation& operation, const Exprs& operands, int depth)
    {
        const Index outer = m_builder.region();
        const Exprs before = m_state;
        std::vector<Index> regions;
        std::vector<Exprs> results;
        std::vector<Exprs> states;
        for (const Index index : operation.regions) {
            const Region& branch = m_source.regions[index];
            regions.push_back(m_builder.addRegion(branch.record));
            define(branch.arguments, std::span(operands).subspan(1));
            results.push_back(liftOperations(branch, depth));
            states.push_back(std::exchange(m_state, before));
            spend(before.size());
        }
        std::vector<Index> given = operation.results;
        for (Index variable = 0; variable < before.size(); ++variable) {
            const auto keeps = [&](const Exprs& state) { return state[variable].value() == before[variable].value(); };
            if (std::ranges::all_of(states, keeps))
                continue;
            given.push_back(m_source.variables[variable].value);
            for (std::size_t branch = 0; branch < regions.size(); ++branch)
                results[branch].push_back(keeps(states[branch]) ? current(variable) : states[branch][variable]);
        }
        for (std::size_t branch = 0; branch < regions.size(); ++branch)
            m_builder.setResults(regions[branch], valuesOf(results[branch]));
        m_builder.setRegion(outer);
        node(operation, operands, given, regions, [&] { return m_builder.addIf(operands[0], regions[0], regions[1]); });
    }

    /// An extent that the file leaves open may change from one round to the next.
    Type loopType(Expr start, Index argument) const
    {
        const Type& declared = m_source.values[argument].type;
        Type type = start.type();
        for (std::int64_t axis = 0; axis < type.rank(); ++axis) {
            if (axis >= declared.rank() || !declared.shape[axis].isStatic())
                type.shape[axis] = Dim::unknown();
        }
        return type;
    }

    /// A loop passes on every variable.
    void liftLoop(const Operation& operation, Exprs initial, int depth)
    {
        const Index outer = m_builder.region();
        std::vector<Index> variables(m_state.size());
        std::ranges::transform(m_source.variables, variables.begin(), &Variable::value);
        const auto withVariables = [&](std::vector<Index> values) {
            values.insert(values.end(), variables.begin(), variables.end());
            return values;
        };
        std::ranges::copy(read(variables), std::back_inserter(initial));
        std::vector<Index> regions;
        bool conditionWrites = false;
        for (const Index index : operation.regions) {
            const Region& region = m_source.regions[index];
            regions.push_back(m_builder.addRegion(region.record));
            const std::vector<Index> arguments = withVariables(region.arguments);
            Exprs tensors(arguments.size());
            for (std::size_t position = 0; position < arguments.size(); ++position)
                tensors[position] = m_builder.addArgument(loopType(initial[position], arguments[position]), {},
                                                          m_source.values[arguments[position]].record);
            define(arguments, tensors);
            const std::vector<Index> before = valuesOf(m_state);
            Exprs results = liftOperations(region, depth);
            if (regions.size() == 1)
                conditionWrites = valuesOf(m_state) != before;
            else
                std::ranges::copy(m_state, std::back_inserter(results));
            m_builder.setResults(regions.back(), valuesOf(results));
        }
        m_builder.setRegion(outer);
        node(operation, initial, withVariables(operation.results), regions, [&] {
            if (conditionWrites)
                throw program::Unsupported(u"its condition writes a variable"_s);
            return m_builder.addWhile(initial, regions[0], regions[1]);
        });
    }

    const TosaProgram& m_source;
    std::optional<Mlir> m_rules;
    const OperatorRegistry& m_operators;
    Progress& m_progress;
    program::Builder m_builder;
    program::Program& m_program;
    Exprs m_lifted;                   ///< by the source's value, what it last became
    Exprs m_state;                    ///< by variable; not set while it has neither an initial value nor been written
    QHash<Index, Expr> m_stateInputs; ///< by variable
    std::size_t m_steps = 0;
};

} // namespace

program::Program liftFile(const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& progress)
{
    for (const Diagnostic& problem : document.structuralProblems(progress)) {
        if (problem.severity == Severity::Error)
            throw Failure(problem.place, problem.message, problem.record);
    }
    const TosaProgram& file = static_cast<const TosaDocument&>(document).program();
    return ProgramLifter(file, fittingMlir(file), operators, progress).lift(file, overrides);
}

program::Program liftModule(const Module& module, const OperatorRegistry& operators,
                            const program::ShapeOverrides& overrides, Progress& progress)
{
    return ProgramLifter(module.program, {}, operators, progress).lift(module.source->program(), overrides);
}

program::Program liftProgram(const TosaProgram& source, const OperatorRegistry& operators,
                             const program::ShapeOverrides& overrides, Progress& progress)
{
    return ProgramLifter(source, {}, operators, progress).lift(source, overrides);
}

} // namespace irscope::tosa
