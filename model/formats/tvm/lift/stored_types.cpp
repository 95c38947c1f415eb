#include "model/formats/tvm/lift/stored_types.h"

#include "model/program/ops/movement.h"

#include <map>

namespace irscope::tvm {
namespace {

constexpr int kDeepestStoredType = 48;
constexpr qsizetype kLongestStoredType = 400;

using SizeOperator = Dim (*)(const Dim&, const Dim&);

/// Sizes are not negative, so a division that truncates is one that floors.
SizeOperator sizeOperatorOf(std::string_view type)
{
    const SizeOperator remainder = [](const Dim& a, const Dim& b) { return a - floorDiv(a, b) * b; };
    static const std::map<std::string_view, SizeOperator> kOperators{
        {"tir.Add", [](const Dim& a, const Dim& b) { return a + b; }},
        {"tir.Sub", [](const Dim& a, const Dim& b) { return a - b; }},
        {"tir.Mul", [](const Dim& a, const Dim& b) { return a * b; }},
        {"tir.Div", floorDiv},
        {"tir.FloorDiv", floorDiv},
        {"tir.Mod", remainder},
        {"tir.FloorMod", remainder},
        {"tir.Min", minOf},
        {"tir.Max", maxOf}};
    const auto found = kOperators.find(type);
    return found == kOperators.end() ? nullptr : found->second;
}

} // namespace

StoredTypes::StoredTypes(LiftContext& context)
    : m_context(context)
    , m_view(context.view)
    , m_builder(context.builder)
{
}

Index StoredTypes::storedOn(Index expression) const
{
    if (m_builder.program().isReshaped)
        return kNone;
    return m_view.child(expression, m_context.isRelax ? "struct_info_" : "_checked_type_");
}

Index StoredTypes::declaredOn(Index record) const
{
    if (m_builder.program().isReshaped)
        return kNone;
    if (m_view.form(record) == Form::Function)
        return m_view.child(record, "ret_type");
    const Index annotation = m_view.child(record, "type_annotation");
    return annotation == kNone || m_view.typeName(annotation) == "IncompleteType" ? storedOn(record) : annotation;
}

StoredTypes::Kind StoredTypes::kindOf(Index type) const
{
    const std::string_view name = m_view.typeName(type);
    if (name.ends_with("TensorType") || name == "relax.TensorStructInfo")
        return Kind::Tensor;
    if (name == "TupleType" || name == "relax.TupleStructInfo")
        return Kind::Tuple;
    if (name == "relax.ShapeStructInfo")
        return Kind::Shape;
    const bool isScalar = name == "relax.PrimStructInfo" || name == "PrimType";
    return isScalar && DType::parse(m_view.dtype(type)).isInteger() ? Kind::Integer : Kind::Other;
}

bool StoredTypes::isSizeVariable(Index record) const
{
    return m_view.form(record) == Form::TirVar || m_view.form(record) == Form::Var;
}

void StoredTypes::bind(Index variable, const Dim& value)
{
    m_sizes.insert(variable, value);
    m_bound.push_back(variable);
}

void StoredTypes::unbindSince(std::size_t mark)
{
    for (; m_bound.size() > mark; m_bound.pop_back()) {
        m_sizes.remove(m_bound.back());
        m_takenNames.remove(m_names.take(m_bound.back()));
    }
}

Dim StoredTypes::newSymbol(Index variable)
{
    // A variable is its record, and names repeat.
    const QString given = printable(elided(m_view.name(variable), 60));
    QString name = given.isEmpty() ? u"size"_s : given;
    for (int serial = 2; m_takenNames.contains(name); ++serial, m_context.spend())
        name = given + u'_' + QString::number(serial);
    m_takenNames.insert(name);
    m_names.insert(variable, name);
    m_builder.program().symbols << name;
    const auto& set = m_context.overrides.dims;
    return set.contains(name) ? Dim(set.value(name)) : Dim::symbol(name);
}

Dim StoredTypes::size(Index expression, int depth)
{
    if (const std::optional<std::int64_t> number = m_view.integer(expression))
        return *number;
    if (isSizeVariable(expression)) {
        if (!m_sizes.contains(expression))
            bind(expression, newSymbol(expression));
        return m_sizes.value(expression);
    }
    m_context.spend();
    if (depth < kDeepestStoredType && m_view.typeName(expression) == "tir.Cast")
        return size(m_view.child(expression, "value"), depth + 1);
    const SizeOperator apply = sizeOperatorOf(m_view.typeName(expression));
    if (!apply || depth >= kDeepestStoredType)
        return Dim::unknown();
    const Dim left = size(m_view.child(expression, "a"), depth + 1);
    return apply(left, size(m_view.child(expression, "b"), depth + 1));
}

Shape StoredTypes::sizes(std::span<const Index> expressions)
{
    m_context.spend(expressions.size() / 8);
    Shape shape;
    shape.reserve(expressions.size());
    for (const Index expression : expressions)
        shape.push_back(size(expression));
    return shape;
}

Index StoredTypes::extentsOf(Index type) const
{
    Index shape = kindOf(type) == Kind::Shape ? type : m_view.child(type, "shape");
    if (m_view.form(shape) == Form::Var)
        shape = m_view.child(shape, "struct_info_");
    return m_view.form(shape) == Form::Array ? shape : m_view.child(shape, "values");
}

std::optional<Shape> StoredTypes::shapeIn(Index type)
{
    const Index list = extentsOf(type);
    const std::int64_t rank =
        list == kNone ? m_view.integer(type, "ndim").value_or(-1) : std::ssize(m_view.items(list));
    if (rank < 0 || rank > Builder::kHighestRank)
        return std::nullopt;
    Shape shape = list == kNone ? Shape(rank, Dim::unknown()) : sizes(m_view.items(list));
    for (Dim& extent : shape)
        extent = mayReach(extent, 0) ? extent : Dim::unknown();
    return shape;
}

Type StoredTypes::tensorType(Index type)
{
    if (kindOf(type) != Kind::Tensor)
        return {};
    std::optional<Shape> shape = shapeIn(type);
    const bool isRanked = shape.has_value();
    return {DType::parse(m_view.dtype(type)), isRanked ? std::move(*shape) : Shape(), isRanked};
}

QString StoredTypes::text(Index type, int depth)
{
    if (kindOf(type) == Kind::Shape)
        return u"shape"_s + textOf(shapeIn(type).value_or(Shape()));
    if (kindOf(type) != Kind::Tuple)
        return tensorType(type).text();
    QString fields;
    for (const Index field : m_view.list(type, "fields")) {
        if (fields.size() < kLongestStoredType && depth < 3)
            fields += u", "_s + text(field, depth + 1);
    }
    return u'(' + fields.mid(2) + u')';
}

Index StoredTypes::prototypeOf(Index type, const TypeArguments& arguments, int depth)
{
    return instantiate(
        type, [&](Type it) { return m_builder.addPrototype(std::move(it)); }, arguments, depth + 1);
}

Index StoredTypes::applied(const QString& name, std::vector<Index> arguments)
{
    QStringList texts;
    for (const Index argument : arguments)
        texts << m_builder.program().typeText(argument);
    const QString list = elided(texts.join(u", "_s), kLongestStoredType);
    const QString whole = name == u"ref" ? u"ref(%1)"_s.arg(list) : list.isEmpty() ? name : name + u'[' + list + u']';
    return m_builder.addTerm({Term::Other{texts.contains(u"?") ? QString() : whole, std::move(arguments)}});
}

Index StoredTypes::instantiate(Index type, const MakeValue& make, const TypeArguments& arguments, int depth)
{
    m_context.spend();
    const std::string_view name = depth < kDeepestStoredType ? m_view.typeName(type) : "";
    const Kind kind = name.empty() ? Kind::Other : kindOf(type);
    if (arguments.contains(type))
        return imitate(arguments.value(type), make);
    if (kind == Kind::Tuple || name == "TypeCall") {
        std::vector<Index> parts;
        for (const Index part : m_view.list(type, kind == Kind::Tuple ? "fields" : "args"))
            parts.push_back(kind == Kind::Tuple ? instantiate(part, make, arguments, depth + 1)
                                                : prototypeOf(part, arguments, depth));
        return kind == Kind::Tuple ? m_builder.tupleOf(std::move(parts))
                                   : applied(m_view.name(m_view.child(type, "func")), std::move(parts));
    }
    if (name == "relay.RefType")
        return applied(u"ref"_s, {prototypeOf(m_view.child(type, "value"), arguments, depth)});
    if (name == "FuncType")
        return m_builder.addTerm(
            {Term::Other{.arguments = {prototypeOf(m_view.child(type, "ret_type"), arguments, depth)}}});
    const auto named = [&](const Dim& extent) { return extent.isUnknown() ? m_builder.newSymbol() : extent; };
    if (kind == Kind::Integer)
        return m_builder.addTerm({named(size(m_view.child(type, "value")))});
    if (std::optional<Shape> shape = kind == Kind::Shape ? shapeIn(type) : std::nullopt) {
        std::ranges::transform(*shape, shape->begin(), named);
        return m_builder.addTerm({std::move(*shape)});
    }
    return m_builder.termOf(make(tensorType(type)));
}

Index StoredTypes::imitate(Index term, const MakeValue& make)
{
    m_context.spend();
    const Term& model = m_builder.program().terms[term];
    if (const auto* tensor = model.as<Term::Tensor>())
        return m_builder.termOf(make(m_builder.program().values[tensor->value].type));
    if (const auto* other = model.as<Term::Other>())
        return m_builder.addTerm({Term::Other{other->typeText, other->arguments}});
    if (const auto* tuple = model.as<Term::Tuple>()) {
        std::vector<Index> fields = tuple->fields;
        for (Index& field : fields)
            field = imitate(field, make);
        return m_builder.tupleOf(std::move(fields));
    }
    if (!model.as<Shape>())
        return m_builder.addTerm({m_builder.newSymbol()});
    Shape shape(model.as<Shape>()->size());
    std::ranges::generate(shape, [&] { return m_builder.newSymbol(); });
    return m_builder.addTerm({std::move(shape)});
}

void StoredTypes::deduce(Index type, Index term, TypeArguments& arguments, int depth)
{
    m_context.spend();
    if (m_view.typeName(type) == "TypeVar" && m_builder.program().typeText(term) != u"?")
        arguments.insert(type, term);
    const Term& actual = m_builder.program().terms[term];
    const auto* tuple = actual.as<Term::Tuple>();
    if ((!tuple && !actual.as<Term::Other>()) || depth > kDeepestStoredType)
        return;
    const std::vector<Index>& parts = tuple ? tuple->fields : actual.as<Term::Other>()->arguments;
    const std::span<const Index> types = m_view.list(type, tuple ? "fields" : "args");
    for (std::size_t part = 0; part < std::min(parts.size(), types.size()); ++part)
        deduce(types[part], parts[part], arguments, depth + 1);
}

bool StoredTypes::agrees(Index term, Index type)
{
    m_context.spend();
    const Program& program = m_builder.program();
    const Kind kind = kindOf(type);
    if (const auto* tensor = program.terms[term].as<Term::Tensor>()) {
        const Type& own = program.values[tensor->value].type;
        return kind == Kind::Tuple ? own == Type() : mayEqual(own, tensorType(type));
    }
    if (const auto* tuple = program.terms[term].as<Term::Tuple>(); tuple && kind != Kind::Other) {
        const auto fieldAgrees = [&](Index field, Index fieldType) { return agrees(field, fieldType); };
        return kind == Kind::Tuple && std::ranges::equal(tuple->fields, m_view.list(type, "fields"), fieldAgrees);
    }
    const Shape* shape = program.terms[term].as<Shape>();
    return !shape || kind != Kind::Shape || mayEqual(*shape, shapeIn(type).value_or(*shape));
}

void StoredTypes::bindSizes(Index type, const Shape& shape)
{
    const Index value = m_view.child(type, "value");
    const std::span<const Index> extents =
        kindOf(type) == Kind::Integer ? std::span(&value, 1) : m_view.items(extentsOf(type));
    for (std::size_t axis = 0; axis < extents.size() && extents.size() == shape.size(); ++axis) {
        if (isSizeVariable(extents[axis]) && !m_sizes.contains(extents[axis]))
            bind(extents[axis], shape[axis]);
    }
}

void StoredTypes::bindSizesOf(Index variable, Index term)
{
    const Program& program = m_builder.program();
    const Term& value = program.terms[term];
    const Index type = m_view.child(variable, "struct_info_");
    if (const auto* tensor = value.as<Term::Tensor>(); tensor && program.isReshaped)
        bindSizes(type, program.values[tensor->value].type.shape);
    else if (value.as<Shape>())
        bindSizes(type, *value.as<Shape>());
    else if (value.as<Dim>() && isInteger(variable) && !m_sizes.contains(variable))
        bind(variable, *value.as<Dim>());
}

bool StoredTypes::isInteger(Index variable) const
{
    const Index type = m_view.child(variable, "struct_info_");
    return m_view.typeName(type) == "PrimType" && kindOf(type) == Kind::Integer;
}

Index StoredTypes::ascribe(Index term, Index type, bool forgets)
{
    m_context.spend();
    Program& program = m_builder.program();
    const Term& actual = program.terms[term];
    const auto requireAgreement = [&] {
        if (!agrees(term, type))
            throw TypeError(u"it is %1, and is declared as %2"_s.arg(program.typeText(term), text(type)));
    };
    if (const auto* tuple = actual.as<Term::Tuple>();
        tuple && tuple->fields.size() == m_view.list(type, "fields").size()) {
        std::vector<Index> fields = tuple->fields;
        for (std::size_t field = 0; field < fields.size(); ++field)
            fields[field] = ascribe(fields[field], m_view.list(type, "fields")[field], forgets);
        return fields == tuple->fields ? term : m_builder.tupleOf(std::move(fields));
    }
    if (actual.as<Shape>() || actual.as<Dim>())
        bindSizes(type, actual.as<Dim>() ? Shape{*actual.as<Dim>()} : *actual.as<Shape>());
    if (!actual.as<Term::Tensor>()) {
        requireAgreement();
        return term;
    }
    const Expr tensor(m_builder, actual.as<Term::Tensor>()->value);
    if (!tensor.type().isKnown()) {
        if (kindOf(type) == Kind::Other && m_view.typeName(type) != "TypeCall")
            return term;
        const Index value = tensor.value();
        m_builder.addOpaque(u"a declared type"_s, {}, {&value, 1}, {});
        return instantiate(type, [&](Type it) { return m_builder.addResult(std::move(it)); });
    }
    if (kindOf(type) == Kind::Tensor)
        bindSizes(type, tensor.shape());
    requireAgreement();
    Type declared = tensorType(type);
    if (!declared.isRanked)
        return term;
    for (std::int64_t axis = 0; axis < tensor.rank(); ++axis) {
        Dim& extent = declared.shape[axis];
        if (!(forgets && extent.isUnknown() && tensor.extent(axis).isStatic()))
            extent = moreSpecific(tensor.extent(axis), extent);
    }
    return declared.shape == tensor.shape() ? term : m_builder.termOf(m_builder.add(Assume{declared.shape}, {tensor}));
}

} // namespace irscope::tvm
