#include "model/formats/tvm/json/dataflow_reader.h"
#include "model/formats/tvm/json/tir_expression.h"

#include <QSet>

#include <array>

namespace irscope {
namespace {

constexpr std::size_t kMostOperatorsInLabel = 4;
constexpr qsizetype kLongestLabel = 60;
constexpr int kDeepestPattern = 8;

/// A word for the node, and the role of each operand.
struct Wording {
    QLatin1StringView op;
    std::array<QLatin1StringView, 2> roles;
};

const std::map<std::string_view, Wording> kWordings{
    {"relay.TupleGetItem", {"item"_L1, {"tuple"_L1}}},
    {"relax.expr.TupleGetItem", {"item"_L1, {"tuple"_L1}}},
    {"relay.RefCreate", {"ref"_L1, {"value"_L1}}},
    {"relay.RefRead", {"ref_read"_L1, {"ref"_L1}}},
    {"relay.RefWrite", {"ref_write"_L1, {"ref"_L1, "value"_L1}}},
    {"relax.expr.ShapeExpr", {"shape"_L1}},
    {"relax.expr.StringImm", {"string"_L1}},
    {"relax.expr.DataTypeImm", {"dtype"_L1}},
};

/// "Cons(x, _)".
void appendPattern(const IrView& view, Index pattern, int depth, QString& text)
{
    if (depth > kDeepestPattern) {
        text += u'…';
    } else if (view.field(pattern, "patterns")) {
        const auto parts = view.list(pattern, "patterns");
        text += view.name(view.child(pattern, "constructor"));
        for (std::size_t at = 0; at < parts.size() && text.size() <= kLongestLabel; ++at) {
            text += at ? u", "_s : u"("_s;
            appendPattern(view, parts[at], depth + 1, text);
        }
        text += parts.empty() ? QString() : u")"_s;
    } else {
        text += view.field(pattern, "var") ? view.name(view.child(pattern, "var")) : u"_"_s;
    }
}

} // namespace

Index DataflowReader::addNode(Index visit, NodeKind kind, const QString& op, std::vector<Attribute> attributes)
{
    const Index record = m_visits[visit].record;
    const Index device = m_view.child(record, "virtual_device_");
    if (m_view.integer(device, "device_type_int") > 0)
        attributes.push_back({u"virtual_device"_s, m_context.attributes.value(device)});
    if (const Index span = m_view.child(record, "span"); span != kNone) {
        if (const QString place = m_context.attributes.spanText(span); !place.isEmpty())
            attributes.push_back({u"span"_s, {place}});
    }
    const Index node = m_builder.addNode({.kind = kind,
                                          .function = m_function,
                                          .record = record,
                                          .op = op,
                                          .attributes = m_builder.addAttributes(std::move(attributes))});
    m_builder.setOperands(node, m_operands);
    m_operands.clear();
    graph().values.back().type = m_context.types.ofExpression(record);
    return m_visits[visit].node = node;
}

void DataflowReader::appendOperands(std::span<const Use> uses, const QString& role)
{
    // valueOf() may add a node, which takes m_operands.
    std::vector<Operand> operands;
    operands.swap(m_operands);
    for (const Use& use : uses)
        operands.push_back({valueOf(use.visit), role});
    operands.swap(m_operands);
}

Index DataflowReader::valueOf(Index visit)
{
    visit = resultOf(visit);
    if (visit == kNone)
        return kNone;
    if (m_visits[visit].node == kNone && formOf(visit) == Form::Tuple) {
        appendOperands(usesOf(visit), u"field"_s);
        ValueType type{.kind = ValueType::Kind::Tuple};
        for (const Operand& field : m_operands)
            type.fields.push_back(field.value == kNone ? kNone : graph().values[field.value].type);
        addNode(visit, NodeKind::Structure, u"tuple"_s);
        if (graph().values.back().type == kNone && std::ranges::count(type.fields, kNone) == 0)
            graph().values.back().type = m_builder.addType(std::move(type));
    } else if (m_visits[visit].node == kNone && formOf(visit) == Form::Function) {
        m_builder.setBodies(addNode(visit, NodeKind::Structure, u"function"_s), {&m_visits[visit].body, 1});
    }
    return m_visits[visit].node == kNone ? kNone : m_builder.resultOf(m_visits[visit].node);
}

Index DataflowReader::addInput(Index function, Index variable)
{
    const auto visit = static_cast<Index>(m_visits.size());
    m_context.spend(1);
    m_visits.push_back({.record = variable, .result = visit, .isOpen = false});
    Node& node = graph().nodes[addNode(visit, NodeKind::Input, {})];
    node.function = function;
    node.name = m_view.name(variable);
    if (m_view.form(variable) != Form::Var) {
        node.record = variable < m_visitOf.size() ? variable : kNone;
        return visit;
    }
    if (knownVisit(variable) != kNone)
        m_shadowed.emplace_back(variable, m_visitOf[variable]);
    return m_visitOf[variable] = visit;
}

void DataflowReader::addParameters(Index function, Index record)
{
    const Index attributes = m_view.child(record, "attrs");
    std::vector<Attribute> settings = m_context.attributes.read(attributes);
    const auto inputCount =
        findAttribute(settings, u"num_input") ? m_view.integer(m_view.entry(attributes, u"num_input")) : std::nullopt;
    graph().functions[function].attributes = m_builder.addAttributes(std::move(settings));
    std::int64_t position = 0;
    for (const Index parameter : m_view.list(record, "params")) {
        addInput(function, parameter);
        graph().nodes.back().isWeight = inputCount && position++ >= *inputCount;
    }
}

Index DataflowReader::addRegion(const QString& name, Index record)
{
    return m_builder.addFunction({.name = name, .kind = FunctionKind::Region, .record = record});
}

Index DataflowReader::addClauseRegion(Index clause)
{
    std::vector<Index> pending{m_view.child(clause, "lhs")};
    QString name;
    appendPattern(m_view, pending.front(), 0, name);
    const Index region = addRegion(elided(name, kLongestLabel), clause);
    for (QSet<Index> seen; !pending.empty();) {
        const Index pattern = pending.back();
        pending.pop_back();
        if (seen.contains(pattern))
            continue;
        seen.insert(pattern);
        if (m_view.field(pattern, "var"))
            addInput(region, m_view.child(pattern, "var"));
        const auto parts = m_view.list(pattern, "patterns");
        m_context.spend(parts.size());
        pending.insert(pending.end(), parts.rbegin(), parts.rend());
    }
    return region;
}

void DataflowReader::addOutputs(Index function, Index visit, Index declaredType)
{
    const Index result = resultOf(visit);
    if (formOf(result) != Form::Tuple || m_visits[result].node != kNone || usesOf(result).empty())
        return addOutput(function, visit, m_context.types.read(declaredType));
    const auto types = m_view.list(declaredType, "fields");
    const auto fields = usesOf(result);
    for (std::size_t at = 0; at < fields.size(); ++at)
        addOutput(function, fields[at].visit, m_context.types.read(at < types.size() ? types[at] : kNone));
}

void DataflowReader::addOutput(Index function, Index visit, Index type, const QString& name)
{
    const Index value = valueOf(visit);
    if (value != kNone && graph().values[value].type == kNone)
        graph().values[value].type = type;
    m_builder.addOutput(function, value, name, value == kNone ? kNone : m_visits[resultOf(visit)].record);
}

void DataflowReader::bind(Index visit)
{
    const Index variable = m_view.child(m_visits[visit].record, "var");
    const auto bound = usesOf(visit).first(1);
    const Form form = formOf(visit);
    const Index value = valueOf(bound.front().visit);
    Index holder = resultOf(bound.front().visit);
    Index node = value == kNone ? kNone : graph().values[value].producer;
    const bool takesName = node != kNone && graph().nodes[node].kind != NodeKind::Input
                           && graph().nodes[node].name.isEmpty() && m_view.form(bound.front().record) != Form::Var;
    if (form == Form::MatchCast || node == kNone || (form == Form::Binding && !takesName)) {
        appendOperands(bound, u"value"_s);
        node = addNode(visit, NodeKind::Structure, form == Form::MatchCast ? u"match_cast"_s : u"alias"_s);
        graph().values.back().type = kNone;
        graph().nodes[node].name = m_view.name(variable);
        holder = static_cast<Index>(m_visits.size());
        m_visits.push_back({.record = variable, .result = holder, .node = node, .isOpen = false});
    } else if (takesName) {
        graph().nodes[node].name = m_view.name(variable);
    }
    Index& type = graph().values[m_builder.resultOf(node)].type;
    if (type == kNone)
        type = m_context.types.ofExpression(variable);
    if (formOf(holder) == Form::Function && takesName) {
        graph().functions[m_visits[holder].body].name = graph().nodes[node].name;
        graph().nodes[node].label = u"fn "_s + graph().nodes[node].name;
    }
    if (m_view.form(variable) == Form::Var)
        m_visitOf[variable] = holder;
}

void DataflowReader::finishGroup(Index visit, std::size_t firstOperator)
{
    const Index function = m_visits[visit].body;
    const Index record = m_visits[visit].record;
    addOutput(function, usesOf(visit).front().visit, m_context.types.read(m_view.child(record, "ret_type")));
    if (formOf(visit) != Form::Function)
        return;

    const auto attributes = graph().functions[function].attributes.of(graph().attributes);
    const auto operators = std::span(m_operatorNodes).subspan(firstOperator);
    const std::size_t shown = operators.size() > kMostOperatorsInLabel ? kMostOperatorsInLabel - 1 : operators.size();
    QStringList words;
    for (const Index node : operators.first(shown))
        words << graph().nodes[node].op.section(u'.', -1);
    QString label = words.join(u" + "_s);
    if (shown < operators.size())
        label += u" + %1 more"_s.arg(operators.size() - shown);
    words.prepend(findAttribute(attributes, u"Primitive") ? u"fused"_s : u"fn"_s);
    QString name = words.join(u'_');
    for (const QStringView key : {u"global_symbol", u"Composite"}) {
        if (const AttributeValue* given = findAttribute(attributes, key))
            name = label = given->text();
    }
    graph().functions[function].name = elided(name, kLongestLabel);
    m_groupLabels[function] = elided(label, kLongestLabel);
}

const QString& DataflowReader::operatorName(Index op)
{
    const auto [known, isNew] = m_operatorNames.try_emplace(op);
    if (isNew)
        known->second = m_view.name(op);
    return known->second;
}

/// From 0.26 TIR's arithmetic on sizes has the same record as a call on tensors.
bool DataflowReader::isScalarCall(Index record) const
{
    return m_view.typeName(m_view.child(record, "struct_info_")) == "PrimType"
           && m_view.name(m_view.child(record, "op")).startsWith(u"tir");
}

Index DataflowReader::globalFunction(Index record, Index holder)
{
    if (m_view.form(record) != Form::GlobalVar)
        return kNone;
    const Index function = m_context.globals.value(m_view.name(record), kNone);
    if (function == kNone)
        m_context.problems.add(Severity::Note, DrawingProblem::UnknownCallee, holder, {}, [&] {
            return u"the file does not hold the function %1"_s.arg(printable(m_view.name(record)));
        });
    return function;
}

void DataflowReader::addCall(Index visit)
{
    const Index record = m_visits[visit].record;
    const Index callee = m_view.child(record, "op");
    if (m_view.form(callee) == Form::Op)
        return addOperatorCall(visit, callee);
    const auto uses = usesOf(visit);
    const auto arguments = uses.first(m_view.list(record, "args").size());
    const Index calleeVisit = arguments.size() < uses.size() ? uses.back().visit : kNone;
    const bool isInline = m_view.form(callee) == Form::Function && calleeVisit != kNone;
    appendOperands(arguments);
    if (!isInline)
        appendOperands(uses.subspan(arguments.size()), u"callee"_s);
    const Index body = isInline ? m_visits[calleeVisit].body : globalFunction(callee, record);
    const QString op = m_view.form(callee) == Form::Constructor ? u"constructor"_s : u"call"_s;
    const Index node = addNode(visit, NodeKind::Call, op, m_context.attributes.read(m_view.child(record, "attrs")));
    graph().nodes[node].label = isInline ? m_groupLabels[body] : m_view.name(callee);
    if (body != kNone)
        m_builder.setBodies(node, {&body, 1});
}

void DataflowReader::addOperatorCall(Index visit, Index op)
{
    const Index record = m_visits[visit].record;
    const auto arguments = m_view.list(record, "args");
    auto uses = usesOf(visit);
    const Index callee = uses.size() < arguments.size() ? arguments.front() : kNone;
    if (callee == kNone) {
        appendOperands(uses);
    } else {
        // The registry's roles count the callee and the tuple, so they would not fit these operands.
        const bool isPacked = !uses.empty() && m_view.form(uses.front().record) == Form::Tuple
                              && uses.front().visit != kNone && packsArguments(operatorName(op).toStdString());
        if (isPacked) {
            m_context.spend(usesOf(uses.front().visit).size());
            appendOperands(usesOf(uses.front().visit), u"argument"_s);
        }
        appendOperands(uses.subspan(isPacked ? 1 : 0), isPacked ? u"extra"_s : u"argument"_s);
    }
    const Index node =
        addNode(visit, NodeKind::Operator, operatorName(op), m_context.attributes.read(m_view.child(record, "attrs")));
    m_operatorNodes.push_back(node);
    if (callee == kNone)
        return;
    graph().nodes[node].label = m_view.name(callee);
    if (const Index body = globalFunction(callee, record); body != kNone)
        m_builder.setBodies(node, {&body, 1});
}

void DataflowReader::addControl(Index visit)
{
    const bool isIf = formOf(visit) == Form::If;
    std::vector<Index> bodies;
    for (const Use& use : usesOf(visit).subspan(1)) {
        if (isIf) {
            addOutput(use.scope, use.visit, kNone);
            bodies.push_back(use.scope);
        } else if (m_view.form(use.record) == Form::Clause && use.visit != kNone) {
            bodies.push_back(m_visits[use.visit].body);
        }
    }
    appendOperands(usesOf(visit).first(1), isIf ? u"condition"_s : u"data"_s);
    m_builder.setBodies(addNode(visit, NodeKind::Control, isIf ? u"if"_s : u"match"_s), bodies);
}

void DataflowReader::addStructure(Index visit)
{
    const Index record = m_visits[visit].record;
    const auto uses = usesOf(visit);
    const auto wording = kWordings.find(m_view.typeName(record));
    if (wording == kWordings.end()) {
        m_context.problems.add(Severity::Warning, DrawingProblem::NotExpression, record, {}, [] {
            return u"this is no expression that irscope knows, and is drawn as a plain box"_s;
        });
        appendOperands(uses, u"input"_s);
        addNode(visit, NodeKind::Structure, excerpt(m_view.table().typeName(record)),
                m_context.attributes.read(record));
        return;
    }
    for (std::size_t at = 0; at < uses.size(); ++at)
        appendOperands(uses.subspan(at, 1), wording->second.roles.at(at));
    const auto position = formOf(visit) == Form::TupleItem ? m_view.integer(record, "index") : std::nullopt;
    if (!position) {
        addNode(visit, NodeKind::Structure, wording->second.op);
        return;
    }
    const Index tuple = m_operands.front().value;
    addNode(visit, NodeKind::Structure, wording->second.op, {{u"index"_s, {*position}}});
    const ValueType* whole = tuple == kNone ? nullptr : graph().typeOf(&graph().values[tuple]);
    if (whole && graph().values.back().type == kNone && static_cast<std::size_t>(*position) < whole->fields.size())
        graph().values.back().type = whole->fields[*position];
}

void DataflowReader::addLeaf(Index visit)
{
    const Index record = m_visits[visit].record;
    const Form form = formOf(visit);
    if (form == Form::Constant || form == Form::NDArray) {
        std::vector<Attribute> attributes;
        if (m_view.typeName(record) == "relay.Constant" && !m_view.field(record, "data"))
            attributes.push_back({u"data"_s, {u"missing"_s}});
        addNode(visit, NodeKind::Constant, {}, std::move(attributes));
        Value& value = graph().values.back();
        value.tensor = m_view.tensor(record);
        if (value.tensor)
            value.type = m_context.types.ofTensor(*value.tensor);
    } else if (form == Form::GlobalVar || form == Form::ExternFunc || form == Form::Op || form == Form::Constructor) {
        const Index node = addNode(visit, NodeKind::Structure, u"function"_s);
        graph().nodes[node].label = m_view.name(record);
        if (const Index body = globalFunction(record, record); body != kNone)
            m_builder.setBodies(node, {&body, 1});
    } else {
        const auto wording = kWordings.find(m_view.typeName(record));
        const Index scalar = m_view.typeName(record) == "relax.expr.PrimValue" ? m_view.child(record, "value") : record;
        const AttributeValue value = m_view.form(scalar) == Form::Number ? m_context.attributes.value(scalar)
                                                                         : AttributeValue{shortTirText(m_view, record)};
        const QString op = wording == kWordings.end() ? "literal"_L1 : wording->second.op;
        const Index node = addNode(visit, NodeKind::Constant, op, {{u"value"_s, value}});
        graph().nodes[node].label = elided(value.text(), kLongestLabel);
    }
}

} // namespace irscope
