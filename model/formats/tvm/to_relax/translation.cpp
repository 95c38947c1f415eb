#include "model/formats/tvm/to_relax/translation.h"

#include "model/program/dim_parts.h"
#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/movement.h"

#include <algorithm>

namespace irscope::to_relax {
namespace {

/// TVM's passes recurse at least as deep.
constexpr int kDeepestBranch = 200;

void translateRegion(Translation& translation, const Region& region);

bool isBuilt(DType dtype)
{
    return dtype == DType::Bool || (dtype.isFloat() ? dtype.bits() >= 16 : dtype.bits() >= 8 && dtype != DType::Int48);
}

Index writeIf(const Step& step, const If& /*op*/)
{
    Translation& translation = step.translation();
    Emitter& out = step.out();
    const Operation& operation = step.operation();
    if (operation.results.empty())
        return kNone;
    if (translation.depth >= kDeepestBranch)
        throw Unsupported(u"its branches nest more than %1 deep"_s.arg(kDeepestBranch));
    const Index own = translation.program.values[operation.results.front()].producer;
    const auto first = static_cast<Index>(out.function().scopes.size());
    out.function().scopes.resize(first + 2);
    ++translation.depth;
    for (const Index branch : {0, 1}) {
        const Region& region = translation.program.regions[operation.regions[branch]];
        const Index outer = out.enterScope(first + branch);
        translateRegion(translation, region);
        Emitter::Values results = region.results;
        for (Index& value : results)
            value = translation.expressions[value];
        out.leaveScope(outer, results.size() == 1 ? results.front() : out.tuple(results));
    }
    --translation.depth;
    out.beginOperation(own);
    const Index whole =
        out.add({.kind = Expression::If, .type = step.result(), .arguments = {step[0]}, .op = "If", .position = first});
    for (std::size_t position = 0; position < operation.results.size(); ++position) {
        const Type type = step.result(position);
        const Index result = operation.results.size() == 1 ? whole : out.nextItem(whole, type);
        // TVM forgets the sizes that a branch has defined.
        step.setResult(position, sizesOf(type.shape) ? result : out.match(result, type.shape));
    }
    return kNone;
}

Index writeReadSizes(const Step& step, const ReadSizes& op)
{
    Emitter& out = step.out();
    QHash<QString, Dim>& sizes = step.translation().sizes;
    if (const Array numbers = out.known(step[0]); !numbers.isNull()) {
        for (std::size_t at = 0; at < op.symbols.size(); ++at) {
            const std::int64_t number = numbers.data<std::int64_t>()[at];
            require(number >= 0 || !op.symbols[at].isNeverNegative(), "%1 is no size", number);
            sizes.insert(op.symbols[at].symbolName(), number);
        }
        return kNone;
    }
    const Index vector = out.astype(out.reshape(step[0], {std::ssize(op.symbols)}), DType::Int64);
    if (std::ranges::all_of(op.symbols, &Dim::isNeverNegative)) {
        out.readSizes(vector, op.symbols);
        return kNone;
    }
    // TVM's simplifier takes no size to be negative, so each is the difference of two.
    Shape parts(2 * op.symbols.size());
    std::ranges::generate(parts, [&] { return out.newSymbol(); });
    out.readSizes(out.apply("nn.relu", {out.concat({vector, out.apply("negative", {vector})}, 0)}), parts);
    for (std::size_t at = 0; at < op.symbols.size(); ++at)
        sizes.insert(op.symbols[at].symbolName(), parts[at] - parts[op.symbols.size() + at]);
    return kNone;
}

Index writeConstant(const Step& step, const Constant& op)
{
    // A weight from a file beside the model stays a parameter.
    const Index parameter = step.translation().expressions[step.operation().results.front()];
    return parameter == kNone ? step.out().constant(op.tensor) : parameter;
}

Index writeLiteral(const Step& step, const Literal& op)
{
    return step.out().constant(op.array);
}

Index writeIota(const Step& step, const Iota& op)
{
    return step.out().arange(step.size(op.length));
}

Index writeSizes(const Step& step, const Sizes& op)
{
    return step.out().sizes(step.sizes(op.extents));
}

/// setResult() checks whatever is new in the shape.
Index writeAssume(const Step& step, const Assume& /*op*/)
{
    return step[0];
}

const std::vector<OperatorWriter>& allWriters()
{
    static const std::vector<OperatorWriter> all = [] {
        std::vector<OperatorWriter> writers;
        for (const auto family :
             {elementwiseWriters, movementWriters, layerWriters, normalizationWriters, reductionWriters})
            std::ranges::copy(family(), std::back_inserter(writers));
        writers.insert(writers.end(), {writerOf<Constant, writeConstant>(), writerOf<Literal, writeLiteral>(),
                                       writerOf<Iota, writeIota>(), writerOf<Sizes, writeSizes>(),
                                       writerOf<ReadSizes, writeReadSizes>(), writerOf<Assume, writeAssume>(),
                                       writerOf<If, writeIf>()});
        return writers;
    }();
    return all;
}

void translateOperation(const Step& step)
{
    Emitter& out = step.out();
    const Operation& operation = step.operation();
    const Operator& op = *operation.op;
    for (const Index result : operation.results) {
        if (const DType dtype = step.translation().program.values[result].type.dtype; !isBuilt(dtype))
            throw Unsupported(u"irscope writes no Relax for the dtype %1"_s.arg(dtype.name()));
    }
    Index result = kNone;
    if (operation.results.size() == 1 && operation.regions.empty() && !operation.operands.empty()
        && out.at(step[0]).kind == Expression::Constant)
        result = out.folded(op, step.operands(), step.result());
    if (result == kNone) {
        const std::type_info* type = &typeid(op);
        // Comparing addresses is quick, and nearly always enough.
        auto writer = std::ranges::find(allWriters(), type, &OperatorWriter::type);
        if (writer == allWriters().end())
            writer = std::ranges::find_if(allWriters(), [&](const OperatorWriter& it) { return *it.type == *type; });
        if (writer == allWriters().end())
            refuse(u"has no operator for "_s + op.name());
        result = writer->write(step);
    }
    if (result != kNone)
        step.setResult(0, result);
}

void translateRegion(Translation& translation, const Region& region)
{
    Emitter& out = translation.out;
    for (const Index index : region.operations) {
        translation.progress.report(index, translation.program.operations.size());
        const Step step(translation, index);
        out.beginOperation(index);
        try {
            translateOperation(step);
        } catch (const Failure& failure) {
            const std::vector<Index>& results = step.operation().results;
            for (std::size_t position = 0; position < std::max<std::size_t>(results.size(), 1); ++position) {
                const Index refused = out.add({.kind = Expression::Refused,
                                               .definesSymbols = results.empty(),
                                               .type = results.empty() ? Type() : step.result(position),
                                               .arguments = step.operands(),
                                               .text = failure.diagnostic().message});
                out.define(out.shape(refused));
                if (!results.empty())
                    translation.expressions[results[position]] = refused;
            }
        }
    }
}

/// Gives a parameter, or an item of one, the type of the term.
void describeParameter(Translation& translation, Index expression, Index term)
{
    Emitter& out = translation.out;
    const Term& content = translation.program.terms[term];
    if (const auto* tuple = content.as<Term::Tuple>()) {
        out.at(expression).holds = Expression::Fields;
        for (const Index field : tuple->fields)
            describeParameter(translation, out.nextItem(expression, {}), field);
        return;
    }
    const auto* tensor = content.as<Term::Tensor>();
    const Type type = tensor ? translation.program.values[tensor->value].type : Type();
    if (!type.isKnown() || !isBuilt(type.dtype))
        throw Unsupported(u"irscope writes no Relax for an input of the type "_s + translation.program.typeText(term));
    out.at(expression).type = type;
    out.define(type.shape);
    translation.expressions[tensor->value] = expression;
}

QString variableName(const RecordTable& source, Index variable)
{
    const Index id = source.reference(variable, "vid");
    const Index holder = id == kNone ? variable : id;
    const RecordTable::Field* name = source.field(holder, "name_hint");
    const Index text = source.reference(name);
    // Until 0.7 the name was inline, and it may well be a number.
    const bool isInline = source.typeName(text) != "runtime.String";
    return decodedText(isInline ? std::string(name ? name->text() : "") : source.leafText(text));
}

/// Those of the source's function, and then the variables that it leaves free.
void addParameters(Translation& translation)
{
    const Program& program = translation.program;
    const RecordTable& source = translation.source;
    const std::span<const Index> declared = source.items(source.reference(program.entry().record, "params"));
    std::vector<Index> variables(declared.begin(), declared.end());
    for (const Index argument : program.entry().arguments)
        variables.push_back(program.values[argument].record);
    for (const Index index : program.entry().operations) {
        const Operation& operation = program.operations[index];
        if (operation.operands.empty() && !operation.results.empty()
            && !program.values[operation.results.front()].name.isEmpty())
            variables.push_back(operation.record);
    }
    std::vector<Index> terms(source.size(), kNone);
    for (auto origin = program.origins.rbegin(); origin != program.origins.rend(); ++origin) {
        if (origin->record < terms.size())
            terms[origin->record] = origin->term;
    }
    for (const Index variable : variables) {
        const Index term = variable < terms.size() ? std::exchange(terms[variable], kNone) : kNone;
        if (term == kNone)
            continue;
        const auto* tensor = program.terms[term].as<Term::Tensor>();
        const Index parameter =
            translation.out.add({.kind = Expression::Parameter,
                                 .text = tensor ? program.values[tensor->value].name : variableName(source, variable)});
        translation.out.function().parameters.push_back(parameter);
        try {
            describeParameter(translation, parameter, term);
        } catch (const Unsupported& refusal) {
            throw Failure(u"the input "_s + printable(translation.out.at(parameter).text), refusal.diagnostic().message,
                          variable);
        }
    }
    for (const Index argument : program.entry().arguments)
        require(translation.expressions[argument] != kNone, "an input is no variable of the file");
}

Index expressionOf(Translation& translation, Index term)
{
    const Term& content = translation.program.terms[term];
    if (const auto* tensor = content.as<Term::Tensor>())
        return translation.expressions[tensor->value];
    const auto* tuple = content.as<Term::Tuple>();
    if (!tuple)
        throw Failure(u"a result is no tensor"_s);
    Emitter::Values fields = tuple->fields;
    for (Index& field : fields)
        field = expressionOf(translation, field);
    return translation.out.tuple(fields);
}

/// The results of a region are flat, so their structure is that of the term which the source's function became.
Index resultTerm(const Program& program, const RecordTable& source)
{
    // A bare expression may be a let, which is its body.
    Index record = program.entry().record;
    for (Index step = 0; step < source.size() && source.typeName(record) == "relay.Let"; ++step)
        record = source.reference(record, "body");
    const auto origin = std::ranges::find(program.origins, record, &Program::Origin::record);
    if (origin == program.origins.end() || program.valuesIn(origin->term) != program.entry().results)
        throw Failure(u"the structure of the result is not known"_s);
    return origin->term;
}

} // namespace

std::string_view operatorName(const RecordTable& source, Index record)
{
    const RecordTable::Leaf* name = source.leaf(source.reference(record, "op"));
    return name ? name->text : "";
}

Emitter::Values Step::operands() const
{
    Emitter::Values values = m_operation->operands;
    for (Index& value : values)
        value = m_translation->expressions[value];
    return values;
}

std::optional<Step> Step::producer(std::size_t operand) const
{
    const Program& program = m_translation->program;
    const Index index = program.values[m_operation->operands[operand]].producer;
    if (index == kNone || program.operations[index].record != m_operation->record)
        return std::nullopt;
    return Step(*m_translation, index);
}

std::optional<std::pair<Index, std::int64_t>> Step::vectorAlong(std::size_t operand) const
{
    const std::optional<Step> shaping = producer<Reshape>(operand);
    const Index vector = shaping ? (*shaping)[0] : (*this)[operand];
    const Shape& shaped = out().shape((*this)[operand]);
    const Shape whole = result().shape;
    if (out().rank(vector) != 1 || shaped.empty() || shaped.front() != out().shape(vector).front()
        || shaped.front() != whole[whole.size() - shaped.size()])
        return std::nullopt;
    return std::pair(vector, std::ssize(whole) - std::ssize(shaped));
}

Dim Step::size(const Dim& extent) const
{
    if (extent.isStatic() || m_translation->sizes.isEmpty())
        return extent;
    const DimParts parts = partsOf(extent);
    if (parts.kind == DimParts::Leaf)
        return m_translation->sizes.value(extent.symbolName(), extent);
    const Dim left = size(parts.left);
    const Dim right = size(parts.right);
    switch (parts.kind) {
    case DimParts::Sum:
        return left + right;
    case DimParts::Product:
        return left * right;
    case DimParts::Quotient:
        return floorDiv(left, right);
    default:
        return parts.kind == DimParts::Minimum ? minOf(left, right) : maxOf(left, right);
    }
}

Shape Step::sizes(Shape extents) const
{
    for (Dim& extent : extents) {
        if (!extent.isStatic())
            extent = size(extent);
    }
    return extents;
}

Type Step::result(std::size_t position) const
{
    const Type& type = m_translation->program.values[m_operation->results[position]].type;
    return {type.dtype, sizes(type.shape)};
}

void Step::setResult(std::size_t position, Index expression) const
{
    const Index value = m_operation->results[position];
    const Shape& declared = m_translation->program.values[value].type.shape;
    const Shape& own = out().shape(expression);
    if (own != declared || !std::ranges::all_of(own, &Dim::isStatic)) {
        Shape wanted = sizes(declared);
        for (std::size_t axis = 0; axis < own.size(); ++axis) {
            if (!out().isDefined(own[axis]))
                throw Unsupported(u"the formula of one of its sizes is too long, or has a symbol that no input sets"_s);
            if (const QString symbol = wanted[axis].symbolName(); !symbol.isEmpty() && !out().isDefined(wanted[axis]))
                m_translation->sizes.insert(symbol, wanted[axis] = own[axis]);
        }
        require(mayEqual(own, wanted), "its result has the shape %1, and must have %2", own, wanted);
        expression = out().conform(expression, wanted);
    }
    m_translation->expressions[value] = expression;
}

RelaxFunction translate(const Program& program, const RecordTable& source, Progress& progress)
{
    Translation translation{program, source, progress, {}, std::vector<Index>(program.values.size(), kNone)};
    addParameters(translation);
    translateRegion(translation, program.entry());
    translation.out.leaveScope(0, expressionOf(translation, resultTerm(program, source)));
    translation.out.function().name = program.entry().name;
    return std::move(translation.out.function());
}

} // namespace irscope::to_relax
