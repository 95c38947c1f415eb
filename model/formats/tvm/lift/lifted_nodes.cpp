#include "model/formats/tvm/json/written_attributes.h"
#include "model/formats/tvm/lift/expression_lifter.h"
#include "model/formats/tvm/lift/lift_module.h"
#include "model/formats/tvm/lift/record_call.h"
#include "model/program/expressions.h"
#include "model/program/ops/creation.h"
#include "model/registry/operator_registry.h"

namespace irscope::tvm {
namespace {

constexpr qsizetype kMostTypeErrors = 200;
constexpr int kDeepestMatchedPattern = 48;
const QString kHasDataType = u"data types are not run"_s;
/// Operators whose upgrade is refused only because they later gained results, and how many they had.
const QHash<QString, std::size_t> kResultsBeforeUpgrade{{u"vision.get_valid_counts"_s, 2}};

/// Whether no part of the term lacks a type.
bool isTyped(const Program& program, Index term)
{
    if (const auto* tuple = program.terms[term].as<Term::Tuple>())
        return std::ranges::all_of(tuple->fields, [&](Index field) { return isTyped(program, field); });
    const auto* tensor = program.terms[term].as<Term::Tensor>();
    return !tensor || program.values[tensor->value].type.isKnown();
}

} // namespace

std::vector<Index> ExpressionLifter::valuesIn(Terms terms)
{
    std::vector<Index> values;
    values.reserve(terms.size());
    for (const Index term : terms) {
        if (const auto* tensor = m_program.terms[term].as<Term::Tensor>()) {
            values.push_back(tensor->value);
        } else if (const auto* tuple = m_program.terms[term].as<Term::Tuple>()) {
            m_context.spend(tuple->size);
            std::ranges::copy(m_program.valuesIn(term), std::back_inserter(values));
        }
    }
    return values;
}

StoredTypes::MakeValue ExpressionLifter::addOpaque(const QString& name, const QString& reason, Terms operands,
                                                   std::vector<Index> regions)
{
    m_builder.addOpaque(name, reason, valuesIn(operands), {}, std::move(regions));
    return [this](Type type) { return m_builder.addResult(std::move(type)); };
}

void ExpressionLifter::reportError(Index record, const QString& message)
{
    if (m_blamed.contains(record) || m_blamed.size() > kMostTypeErrors)
        return;
    m_blamed.insert(record);
    if (m_blamed.size() > kMostTypeErrors)
        m_program.problems.push_back(
            {Severity::Note, {}, u"only the first %1 type errors are listed"_s.arg(kMostTypeErrors)});
    else if (record < m_context.source.size())
        m_program.problems.push_back({Severity::Error, m_context.source.place(record), message, record});
    else
        m_program.problems.push_back({Severity::Error, {}, message});
}

void ExpressionLifter::reportStops()
{
    for (const auto& [cause, stop] : m_stops.asKeyValueRange()) {
        const bool isInFile = stop.record < m_context.source.size();
        const QString others =
            stop.count > 1 ? u" and at %1"_s.arg(counted(stop.count - 1, u"other node"_s)) : QString();
        m_program.problems.push_back({Severity::Note, isInFile ? m_context.source.place(stop.record) : QString(),
                                      u"type inference stops here%1, at %2"_s.arg(others, cause),
                                      isInFile ? stop.record : kNone});
    }
}

Index ExpressionLifter::node(Index record, const QString& name, Terms operands, const std::function<Index()>& make,
                             Index fallbackType)
{
    m_builder.beginNode(record, valuesIn(operands));
    QString reason;
    bool isError = false;
    try {
        const Index term = make();
        m_builder.endNode(term);
        return term;
    } catch (const TypeError& error) {
        reason = error.diagnostic().message;
        isError = true;
        reportError(record, printable(name) + u" is ill typed: "_s + reason);
    } catch (const Unsupported& unknown) {
        reason = unknown.diagnostic().message;
    }
    m_builder.abandonNode();
    const Index stored = m_types.storedOn(record);
    const Index term = m_types.instantiate(stored == kNone ? fallbackType : stored, addOpaque(name, reason, operands));
    m_builder.endNode(term);
    if (!isError && !reason.isEmpty() && stored == kNone && !isTyped(m_program, term)) {
        Stop& stop = m_stops[printable(name) + u": "_s + reason];
        stop = {stop.count ? stop.record : record, stop.count + 1};
    }
    return term;
}

Index ExpressionLifter::unsupported(Index record, const QString& name, Terms operands, const QString& reason,
                                    Index type)
{
    return node(
        record, name, operands, [&]() -> Index { throw Unsupported(reason); }, type);
}

void ExpressionLifter::compareWithStored(Index record, const QString& name, Terms operands, Index term)
{
    const Index stored = m_types.storedOn(record);
    const auto isSuspect = [&](Index value) { return m_suspects.contains(value); };
    const bool followsFault = !m_suspects.isEmpty() && std::ranges::any_of(valuesIn(operands), isSuspect);
    if (!followsFault && (stored == kNone || m_types.agrees(term, stored)))
        return;
    if (!followsFault) {
        reportError(record, u"%1 gives %2, but the file stores the type %3"_s.arg(
                                printable(name), m_program.typeText(term), m_types.text(stored)));
    }
    for (const Index value : valuesIn({&term, 1}))
        m_suspects.insert(value);
}

Index ExpressionLifter::operatorCall(Index record, Terms operands)
{
    const Index op = m_view.child(record, "op");
    auto known = m_operators.find(op);
    if (known == m_operators.end()) {
        const QString name = m_view.name(op);
        known = m_operators.insert(op, {name, m_context.operators.map<Lifting>(kTvmLiftingColumn).get(name, {})});
    }
    const QString& name = known->first;
    const Lifting& lifting = known->second;
    const Index attributes = m_view.child(record, "attrs");
    const QHash<Index, QString>& refusals = m_context.refusals;
    const QString refusal = refusals.value(record, refusals.value(op, refusals.value(attributes)));
    const std::size_t fewerResults = refusal.isEmpty() ? 0 : kResultsBeforeUpgrade.value(name);
    if (!refusal.isEmpty() && !fewerResults)
        return unsupported(record, name, operands, u"it has no upgrade. "_s + refusal.chopped(1));
    if (!lifting.lift)
        return unsupported(record, name, operands, u"irscope does not know what this operator computes"_s);
    if (m_view.typeName(attributes) == kWrittenAttributesType)
        return unsupported(record, name, operands, u"the text does not give its attributes as a release has them"_s);
    if (attributes != kNone && !m_context.isRelax && m_view.schema().isForeign(m_view.table().type(attributes)))
        return unsupported(record, name, operands, u"its attributes are a fork's"_s);
    const Index term = node(record, name, operands, [&] {
        const Index result = liftCall(lifting, RecordCall(m_builder, name, operands, m_view, record));
        if (!fewerResults)
            return result;
        const std::vector<Index>& fields = m_program.terms[result].as<Term::Tuple>()->fields;
        return m_builder.tupleOf(std::vector(fields.data(), fields.data() + fewerResults));
    });
    compareWithStored(record, name, operands, term);
    return term;
}

void ExpressionLifter::addDataType(Index definition)
{
    m_dataTypes.insert(m_view.name(m_view.child(definition, "header")), definition);
}

Index ExpressionLifter::constructorCall(Index record, Terms operands)
{
    const Index constructor = m_view.child(record, "op");
    return node(record, m_view.name(constructor), operands, [&] {
        const QString dataType = m_view.name(m_view.child(constructor, "belong_to"));
        const std::span<const Index> inputs = m_view.list(constructor, "inputs");
        StoredTypes::TypeArguments deduced;
        for (std::size_t input = 0; input < std::min(inputs.size(), operands.size()); ++input)
            m_types.deduce(inputs[input], operands[input], deduced);
        std::vector<Index> arguments;
        for (const Index variable : m_view.list(m_dataTypes.value(dataType, kNone), "type_vars"))
            arguments.push_back(deduced.contains(variable) ? deduced.value(variable)
                                                           : m_builder.termOf(m_builder.addPrototype({})));
        addOpaque(m_view.name(constructor), kHasDataType, operands);
        return m_types.applied(dataType, std::move(arguments));
    });
}

Index ExpressionLifter::indirectCall(Index record, Index callee, Terms operands)
{
    const auto* function = m_program.terms[callee].as<Term::Other>();
    const QString name = m_view.name(m_view.child(record, "op"));
    if (function && function->arguments.size() == 1) {
        return node(record, name, operands, [&] {
            return m_types.imitate(function->arguments.front(),
                                   addOpaque(name, u"the function is not known"_s, operands));
        });
    }
    const Form form = m_view.form(function ? function->record : kNone);
    const QString reason = form == Form::PrimFunc     ? u"it is a TIR kernel"_s
                           : form == Form::ExternFunc ? u"it is an external function"_s
                                                      : u"the function is not known"_s;
    return unsupported(record, name.isEmpty() ? u"a call"_s : name, operands, reason);
}

Index ExpressionLifter::tupleItem(Index record, Index tuple)
{
    // A field does not depend on the others, so only an opaque tuple is an operand.
    const auto* fields = m_program.terms[tuple].as<Term::Tuple>();
    return node(record, u"an item of a tuple"_s, Terms(&tuple, fields ? 0 : 1), [&] {
        const std::int64_t position = m_view.integer(record, "index").value_or(-1);
        if (!fields && (!isTyped(m_program, tuple) || !m_program.terms[tuple].as<Term::Tensor>()))
            throw MissingType();
        if (!fields || position < 0 || position >= std::ssize(fields->fields))
            throw TypeError(u"%1 has no field %2"_s.arg(m_program.typeText(tuple), QString::number(position)));
        return fields->fields[position];
    });
}

Index ExpressionLifter::reference(Index record, Terms operands)
{
    const QString name = u"a reference"_s;
    return node(record, name, operands, [&] {
        const auto makeResult = addOpaque(name, u"references are not run"_s, operands);
        if (operands.size() != 1)
            return m_builder.tupleOf(Exprs());
        if (m_view.field(record, "value"))
            return m_types.applied(u"ref"_s, {operands.front()});
        const auto* cell = m_program.terms[operands.front()].as<Term::Other>();
        if (!cell || cell->arguments.size() != 1)
            throw Unsupported(u"what it refers to is not known"_s);
        return m_types.imitate(cell->arguments.front(), makeResult);
    });
}

Index ExpressionLifter::conditional(const Frame& frame)
{
    const Terms operands = operandsOf(frame);
    const QString name = u"if"_s;
    for (std::size_t branch = 0; branch < 2; ++branch)
        m_builder.setResults(frame.parts[branch], valuesIn(operands.subspan(branch + 1, 1)));
    m_builder.beginNode(frame.record, valuesIn(operands.first(1)));
    const auto asOpaque = [&](const QString& reason, Index model) {
        m_builder.abandonNode();
        const auto makeResult = addOpaque(name, reason, operands.first(1), frame.parts);
        return model == kNone ? m_types.instantiate(m_types.storedOn(frame.record), makeResult)
                              : m_types.imitate(model, makeResult);
    };
    const auto lifted = [&] {
        const Term& test = m_program.terms[operands[0]];
        if (!std::ranges::all_of(operands, [&](Index term) { return isTyped(m_program, term); })
            || test.as<Term::Other>()) {
            // Relay gives both branches one type.
            const Index model = operands[isTyped(m_program, operands[1]) ? 1 : 2];
            return asOpaque({}, m_context.isRelax || m_types.storedOn(frame.record) != kNone ? kNone : model);
        }
        if (!test.as<Dim>() && !test.as<Term::Tensor>())
            throw TypeError(u"the condition is %1, not one boolean"_s.arg(m_program.typeText(operands[0])));
        const Expr condition = test.as<Dim>() ? cast(sizeOf(m_builder, *test.as<Dim>()), DType::Bool)
                                              : Expr(m_builder, test.as<Term::Tensor>()->value);
        const auto agree = [&](Index one, Index other) {
            return mayEqual(m_program.values[one].type, m_program.values[other].type);
        };
        const bool isUniform = std::ranges::equal(m_program.regions[frame.parts[0]].results,
                                                  m_program.regions[frame.parts[1]].results, agree);
        if (!m_context.isRelax) {
            require(condition.rank() == 0, "the condition is %1, not a scalar", condition.type());
            if (!isUniform)
                throw TypeError(u"the branches give %1 and %2"_s.arg(m_program.typeText(operands[1]),
                                                                     m_program.typeText(operands[2])));
        }
        const Exprs results = m_builder.addIf(condition, frame.parts[0], frame.parts[1]);
        auto next = results.begin();
        return m_types.imitate(operands[1], [&](const Type&) { return *next++; });
    };
    Index term = kNone;
    try {
        term = lifted();
    } catch (const TypeError& error) {
        if (!m_context.isRelax) // whose branches may differ in anything
            reportError(frame.record, u"if is ill typed: "_s + error.diagnostic().message);
        term = asOpaque(error.diagnostic().message, kNone);
    }
    m_builder.endNode(term);
    return term;
}

Index ExpressionLifter::match(const Frame& frame)
{
    const Terms results = operandsOf(frame).subspan(1);
    for (std::size_t clause = 0; clause < results.size(); ++clause)
        m_builder.setResults(frame.parts[clause], valuesIn(results.subspan(clause, 1)));
    m_builder.beginNode(frame.record, {});
    const auto makeResult = addOpaque(u"match"_s, kHasDataType, operandsOf(frame).first(1), frame.parts);
    const auto model = std::ranges::find_if(results, [&](Index result) { return m_program.typeText(result) != u"?"; });
    const Index term = model == results.end() ? m_types.instantiate(m_types.storedOn(frame.record), makeResult)
                                              : m_types.imitate(*model, makeResult);
    m_builder.endNode(term);
    return term;
}

StoredTypes::TypeArguments ExpressionLifter::typeArgumentsOf(Index constructor, Index term) const
{
    const Index definition = m_dataTypes.value(m_view.name(m_view.child(constructor, "belong_to")), kNone);
    const std::span<const Index> variables = m_view.list(definition, "type_vars");
    const auto* value = m_program.terms[term].as<Term::Other>();
    StoredTypes::TypeArguments arguments;
    for (std::size_t position = 0; value && position < std::min(variables.size(), value->arguments.size()); ++position)
        arguments.insert(variables[position], value->arguments[position]);
    return arguments;
}

void ExpressionLifter::bindPattern(Index pattern, Index term, int depth)
{
    m_context.spend();
    if (const Index variable = m_view.child(pattern, "var"); variable != kNone) {
        const Index own = m_types.imitate(term, [&](Type type) { return m_builder.addArgument(std::move(type)); });
        bindVariable(variable, own, m_types.declaredOn(variable));
    }
    const Index constructor = m_view.child(pattern, "constructor");
    const std::span<const Index> inputs = m_view.list(constructor, "inputs");
    const std::span<const Index> parts = m_view.list(pattern, "patterns");
    const auto* tuple = m_program.terms[term].as<Term::Tuple>();
    const auto makePrototype = [&](Type type) { return m_builder.addPrototype(std::move(type)); };
    for (std::size_t part = 0; part < parts.size() && depth < kDeepestMatchedPattern; ++part) {
        const Index field = tuple && part < tuple->fields.size()
                                ? tuple->fields[part]
                                : m_types.instantiate(part < inputs.size() ? inputs[part] : kNone, makePrototype,
                                                      typeArgumentsOf(constructor, term));
        bindPattern(parts[part], field, depth + 1);
    }
}

Index ExpressionLifter::leaf(Index record)
{
    const Form form = m_view.form(record);
    const std::string_view type = m_view.typeName(record);
    const auto other = [&](Index meant, Index scope = kNone) {
        return m_builder.addTerm({Term::Other{.record = meant, .scope = scope}});
    };
    if (form == Form::Constant) {
        // One that an upgrade made has no record in the file.
        return node(record < m_context.source.size() ? record : kNone, u"a constant"_s, {}, [&] {
            std::shared_ptr<const Tensor> tensor = m_view.tensor(record);
            if (!tensor)
                throw Unsupported(m_view.field(record, "data") ? u"its tensor is damaged"_s : u"its data is missing"_s);
            return m_builder.termOf(m_builder.add(Constant{std::move(tensor)}));
        });
    }
    if (form == Form::Function)
        return other(record, m_activations.back().serial);
    if (form == Form::GlobalVar)
        return other(m_globals.value(m_view.name(record), record));
    if (type == "relax.expr.ShapeExpr")
        return m_builder.addTerm({m_types.sizes(m_view.list(record, "values"))});
    const Index scalar = type == "relax.expr.PrimValue" ? m_view.child(record, "value") : record;
    const Form scalarForm = m_view.form(scalar);
    if (scalarForm == Form::Number || scalarForm == Form::TirVar || scalarForm == Form::Tir) {
        const Dim size = DType::parse(m_view.dtype(scalar)).isFloat() ? Dim::unknown() : m_types.size(scalar);
        return size.isUnknown() ? other(scalar) : m_builder.addTerm({size});
    }
    if (isExpression(form) || form == Form::String)
        return other(record);
    return unsupported(record, decodedText(type.substr(0, 100)), {}, u"it is no expression that irscope knows"_s);
}

} // namespace irscope::tvm
