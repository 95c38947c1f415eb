#include "model/formats/tvm/json/dataflow_reader.h"

namespace irscope {
namespace {

bool bindsVariable(Form form)
{
    return form == Form::Let || form == Form::Binding;
}

bool isNamedCallee(Form form)
{
    return form == Form::Op || form == Form::GlobalVar || form == Form::ExternFunc || form == Form::Constructor;
}

} // namespace

DataflowReader::DataflowReader(GraphContext& context)
    : m_context(context)
    , m_view(context.view)
    , m_builder(context.builder)
    , m_visitOf(context.view.table().size(), kNone)
{
}

void DataflowReader::begin(Index function, bool expectsFreeVariables)
{
    m_function = function;
    m_expectsFreeVariables = expectsFreeVariables;
    m_firstVisit = static_cast<Index>(m_visits.size());
    m_uses.clear();
    m_finished.clear();
    m_shadowed.clear();
    m_scopes.addRoot(function);
}

void DataflowReader::readFunction(Index function, Index record)
{
    begin(function, false);
    addParameters(function, record);
    addOutputs(function, walk(m_view.child(record, "body"), record), m_view.child(record, "ret_type"));
    assignScopes();
}

void DataflowReader::readExpressions(Index function, std::span<const Result> results)
{
    begin(function, true);
    for (const Result& result : results) {
        const Index visit = walk(result.expression, kNone);
        result.name.isEmpty() ? addOutputs(function, visit, kNone) : addOutput(function, visit, kNone, result.name);
    }
    assignScopes();
}

Index DataflowReader::walk(Index record, Index holder)
{
    const Index root = reach(record, holder, false);
    if (root != kNone)
        m_visits[root].scope = m_function;
    while (!m_stack.empty()) {
        const Frame frame = m_stack.back();
        const Visit user = m_visits[frame.visit];
        const bool binds = bindsVariable(m_view.form(user.record));
        if (binds && frame.nextUse == 1)
            bind(frame.visit);
        if (frame.nextUse == user.uses.count) {
            m_stack.pop_back();
            leave(frame);
            continue;
        }
        ++m_stack.back().nextUse;
        const Index use = user.uses.first + frame.nextUse;
        const Index used = reach(m_uses[use].record, user.record, m_view.form(user.record) == Form::Binding);
        m_uses[use].visit = used;
        // A local function may call itself, so its name is bound before its body is read.
        if (binds && frame.nextUse == 0 && formOf(used) == Form::Function) {
            if (const Index variable = m_view.child(user.record, "var"); m_view.form(variable) == Form::Var)
                m_visitOf[variable] = used;
        }
    }
    return root;
}

Index DataflowReader::knownVisit(Index record) const
{
    return m_visitOf[record] != kNone && m_visitOf[record] >= m_firstVisit ? m_visitOf[record] : kNone;
}

Index DataflowReader::reach(Index record, Index holder, bool isBinding)
{
    const auto warn = [&](DrawingProblem problem, Index place, const QString& message) {
        m_context.problems.add(Severity::Warning, problem, place, {}, [&] { return message; });
        return kNone;
    };
    const Form form = m_view.form(record);
    if (form == Form::Null)
        return warn(DrawingProblem::Missing, holder, u"an expression is missing here, so its edge is not drawn"_s);
    const Index known = knownVisit(record);
    if (form == Form::Var) {
        if (known != kNone)
            return known;
        if (m_view.typeName(m_view.child(record, "struct_info_")) == "PrimType")
            return enter(record); // a symbolic size, which 0.26 passes as it is
        if (!m_expectsFreeVariables)
            warn(DrawingProblem::FreeVariable, record, u"nothing binds this variable, so it is drawn as an input"_s);
        return addInput(m_function, record);
    }
    if (known == kNone)
        return enter(record);
    if (m_visits[known].isOpen)
        return warn(DrawingProblem::Cycle, holder, u"the edge that would close a cycle is not drawn"_s);
    // Relax runs a call once for each binding of it.
    return isBinding && form == Form::Call ? enter(record) : known;
}

Index DataflowReader::enter(Index record)
{
    const auto visit = static_cast<Index>(m_visits.size());
    const auto firstUse = static_cast<Index>(m_uses.size());
    m_visits.push_back({.record = record, .result = visit});
    m_visitOf[record] = visit;
    m_stack.push_back({visit, 0, m_shadowed.size(), m_operatorNodes.size()});
    listUses(visit);
    m_visits[visit].uses = {firstUse, static_cast<Index>(m_uses.size() - firstUse)};
    m_context.spend(1 + m_visits[visit].uses.count);
    return visit;
}

void DataflowReader::addUse(Index record, std::string_view field, Index scope)
{
    m_uses.push_back({m_view.child(record, field), scope});
}

void DataflowReader::addUses(std::span<const Index> records)
{
    for (const Index record : records)
        m_uses.push_back({record});
}

void DataflowReader::listUses(Index visit)
{
    const Index record = m_visits[visit].record;
    switch (m_view.form(record)) {
    case Form::Call:
        return listCallUses(record);
    case Form::Tuple:
        return addUses(m_view.list(record, "fields"));
    case Form::TupleItem:
        return addUse(record, "tuple_value");
    case Form::Binding:
    case Form::MatchCast:
        return addUse(record, "value");
    case Form::Let:
        addUse(record, "value");
        return addUse(record, "body");
    case Form::Sequence:
        for (const Index block : m_view.list(record, "blocks")) {
            m_context.spend(1 + m_view.list(block, "bindings").size());
            addUses(m_view.list(block, "bindings"));
        }
        return addUse(record, "body");
    case Form::Reference:
        for (const std::string_view field : {"ref", "value"}) {
            if (m_view.field(record, field))
                addUse(record, field);
        }
        return;
    case Form::If:
        m_visits[visit].body = addRegion(u"then"_s, m_view.child(record, "true_branch"));
        addUse(record, "cond");
        addUse(record, "true_branch", m_visits[visit].body);
        return addUse(record, "false_branch", addRegion(u"else"_s, m_view.child(record, "false_branch")));
    case Form::Match:
        addUse(record, "data");
        return addUses(m_view.list(record, "clauses"));
    case Form::Clause: {
        const Index region = addClauseRegion(record);
        m_visits[visit].body = region;
        return addUse(record, "rhs", region);
    }
    case Form::Function: {
        const Index group = m_builder.addFunction({.kind = FunctionKind::Group, .record = record});
        m_visits[visit].body = group;
        addParameters(group, record);
        return addUse(record, "body", group);
    }
    case Form::Other:
        return listForeignUses(record);
    default:
        return;
    }
}

void DataflowReader::listCallUses(Index call)
{
    if (isScalarCall(call))
        return;
    const Index callee = m_view.child(call, "op");
    auto arguments = m_view.list(call, "args");
    const Form first = arguments.empty() ? Form::Null : m_view.form(arguments.front());
    if (m_view.form(callee) == Form::Op && (first == Form::GlobalVar || first == Form::ExternFunc))
        arguments = arguments.subspan(1);
    addUses(arguments);
    if (!isNamedCallee(m_view.form(callee)))
        addUse(call, "op");
}

/// A fork's or a newer release's expression uses the expressions in its fields and their lists.
void DataflowReader::listForeignUses(Index record)
{
    std::vector<Index> targets;
    m_view.appendTargets(record, targets);
    for (const Index& target : targets) {
        const auto items = m_view.form(target) == Form::Array ? m_view.items(target) : std::span(&target, 1);
        m_context.spend(items.size());
        for (const Index item : items) {
            const bool isSameType = item < m_view.table().size() && m_view.typeName(item) == m_view.typeName(record);
            if (isExpression(m_view.form(item)) || isSameType)
                m_uses.push_back({item});
        }
    }
}

void DataflowReader::leave(const Frame& frame)
{
    const Index visit = frame.visit;
    const auto uses = usesOf(visit);
    switch (formOf(visit)) {
    case Form::Call:
        isScalarCall(m_visits[visit].record) ? addLeaf(visit) : addCall(visit);
        break;
    case Form::Let:
    case Form::Sequence:
        m_visits[visit].result = resultOf(uses.back().visit);
        break;
    case Form::Binding:
        break;
    case Form::MatchCast:
        bind(visit);
        break;
    case Form::Tuple:
        for (const Use& use : uses)
            valueOf(use.visit);
        break;
    case Form::Function:
    case Form::Clause:
        finishGroup(visit, frame.firstOperator);
        for (; m_shadowed.size() > frame.firstShadowed; m_shadowed.pop_back())
            m_visitOf[m_shadowed.back().first] = m_shadowed.back().second;
        break;
    case Form::If:
    case Form::Match:
        addControl(visit);
        break;
    case Form::TupleItem:
    case Form::Reference:
    case Form::Other:
        addStructure(visit);
        break;
    default:
        addLeaf(visit);
    }
    m_visits[visit].isOpen = false;
    m_finished.push_back(visit);
    if (m_finished.size() % 4096 == 0)
        m_context.progress.report(m_visits.size(), std::max<std::size_t>(m_visits.size(), m_visitOf.size() / 4));
}

void DataflowReader::assignScopes()
{
    // Backwards, every user comes before what it uses.
    for (std::size_t place = m_finished.size(); place-- > 0;) {
        const Index index = m_finished[place];
        m_context.progress.poll();
        Visit& visit = m_visits[index];
        if (visit.scope == kNone)
            visit.scope = m_function;
        if (visit.node != kNone)
            graph().nodes[visit.node].function = visit.scope;
        for (const Use& use : usesOf(index)) {
            if (use.scope != kNone)
                m_scopes.add(use.scope, visit.scope);
            if (use.visit == kNone || m_view.form(use.record) == Form::Var)
                continue;
            const Index scope = use.scope == kNone ? visit.scope : use.scope;
            Index& known = m_visits[use.visit].scope;
            known = known == kNone ? scope : m_scopes.around(known, scope);
        }
    }
}

} // namespace irscope
