#include "model/formats/tvm/executor/weights_document.h"
#include "model/formats/tvm/lift/expression_lifter.h"
#include "model/program/expressions.h"
#include "model/program/ops/creation.h"

namespace irscope::tvm {
namespace {

/// Whatever the user's shapes are.
Index annotationOf(const IrView& view, Index variable)
{
    for (const std::string_view field : {"struct_info_", "type_annotation", "_checked_type_"}) {
        if (const Index type = view.child(variable, field); type != kNone && view.typeName(type) != "IncompleteType")
            return type;
    }
    return kNone;
}

} // namespace

void ExpressionLifter::liftFunction(const QString& name, Index record)
{
    const Index region = m_builder.addFunction(name, record);
    const bool isFunction = m_view.form(record) == Form::Function;
    const std::span<const Index> parameters = isFunction ? m_view.list(record, "params") : Terms();
    enter(record, false, {});
    if (m_program.functions.size() == 1)
        applyOverrides(parameters);
    for (const Index parameter : parameters) {
        if (m_view.form(parameter) == Form::Var)
            remember(parameter, addInput(parameter));
    }
    const Index body = lift(isFunction ? m_view.child(record, "body") : record);
    const Index declared = isFunction ? m_types.declaredOn(record) : kNone;
    std::vector<Index> results;
    // A wrong type that is stored on a node has been reported there.
    const auto checked = [&] {
        return declared == kNone || !m_suspects.isEmpty() ? body : m_types.ascribe(body, declared, false);
    };
    const Index result = isFunction ? node(record, u"the function's result"_s, {&body, 1}, checked) : body;
    m_builder.beginNode(record, {});
    appendResults(result, results);
    m_builder.setResults(region, std::move(results));
    leave(result);
    for (const Index variable : std::exchange(m_freeVariables, {}))
        m_memo[variable] = {};
}

/// Before any input is made, since a size variable that one input's shape sets holds for the others too.
void ExpressionLifter::applyOverrides(std::span<const Index> parameters)
{
    for (const Index parameter : m_context.overrides.shapes.isEmpty() ? Terms() : parameters) {
        const auto given = m_context.overrides.shapes.constFind(m_view.name(parameter));
        if (given != m_context.overrides.shapes.cend())
            m_types.bindSizes(annotationOf(m_view, parameter), shapeOf(*given));
    }
}

Index ExpressionLifter::addInput(Index variable)
{
    const QString name = m_view.name(variable);
    const Index declared = annotationOf(m_view, variable);
    const bool isOfEntry = m_program.functions.size() == 1;
    const Index outerRegion = m_builder.region();
    m_builder.setRegion(m_program.functions.back());
    const auto addArgument = [&](Type type) { return m_builder.addArgument(std::move(type), name, variable); };
    const Index weight = isOfEntry && m_context.weights ? m_context.weights->find(name) : kNone;
    const Index term = node(
        variable, u"the input "_s + name, {},
        [&] {
            if (weight != kNone) {
                const Expr constant = m_builder.add(Constant{m_context.weights->tensors()[weight].tensor});
                m_program.values[constant.value()].name = name;
                m_types.bindSizes(declared, constant.shape());
                if (!mayEqual(constant.type(), m_types.tensorType(declared)))
                    throw Unsupported(
                        u"it is %1, and its weight is %2"_s.arg(m_types.text(declared), constant.type().text()));
                return m_builder.termOf(constant);
            }
            if (isOfEntry && m_context.overrides.shapes.contains(name)) {
                const Type own = m_types.tensorType(declared);
                const Type given{own.dtype.isKnown() ? own.dtype : DType::Float32,
                                 shapeOf(m_context.overrides.shapes.value(name))};
                m_program.isReshaped = m_program.isReshaped || !mayEqual(own, given);
                return m_builder.termOf(addArgument(given));
            }
            const std::size_t first = m_program.regions[m_builder.region()].arguments.size();
            const Index made = m_types.isInteger(variable) ? m_builder.addTerm({m_types.size(variable)})
                                                           : m_types.instantiate(declared, addArgument);
            addSizeInputs(variable, made);
            const std::vector<Index>& arguments = m_program.regions[m_builder.region()].arguments;
            for (std::size_t field = first; field < arguments.size() && arguments.size() > first + 1; ++field)
                m_program.values[arguments[field]].name += u'.' + QString::number(field - first);
            return made;
        },
        declared);
    m_builder.setRegion(outerRegion);
    return term;
}

/// A shape or an integer comes in as a tensor, unless it is static.
void ExpressionLifter::addSizeInputs(Index variable, Index term)
{
    const Term& input = m_program.terms[term];
    const Shape sizes = input.as<Shape>() ? *input.as<Shape>() : input.as<Dim>() ? Shape{*input.as<Dim>()} : Shape();
    if (sizesOf(sizes))
        return;
    const Type type{DType::Int64, input.as<Shape>() ? Shape{std::ssize(sizes)} : Shape()};
    m_builder.addMany(ReadSizes{sizes}, {m_builder.addArgument(type, m_view.name(variable), variable)});
}

void ExpressionLifter::appendResults(Index term, std::vector<Index>& values)
{
    const Term& result = m_program.terms[term];
    if (const auto* tuple = result.as<Term::Tuple>()) {
        for (const Index field : tuple->fields)
            appendResults(field, values);
    } else if (const auto* tensor = result.as<Term::Tensor>()) {
        values.push_back(tensor->value);
    } else if (result.as<Term::Other>()) {
        values.push_back(addOpaque(u"a result"_s, u"it is no tensor"_s, {})({}).value());
    } else {
        values.push_back(
            (result.as<Dim>() ? sizeOf(m_builder, *result.as<Dim>()) : sizes(m_builder, *result.as<Shape>())).value());
    }
}

} // namespace irscope::tvm
