#include "model/formats/tvm/lift/expression_lifter.h"

namespace irscope::tvm {
namespace {

/// The term of a record whose operands are still being lifted.
constexpr Index kOpenTerm = kNone - 1;

} // namespace

ExpressionLifter::ExpressionLifter(LiftContext& context, QSet<Index>& recursive)
    : m_context(context)
    , m_view(context.view)
    , m_builder(context.builder)
    , m_program(context.builder.program())
    , m_types(context)
    , m_recursive(recursive)
    , m_memo(context.view.table().size())
{
}

Index ExpressionLifter::lift(Index root)
{
    reach(root);
    while (!m_stack.empty()) {
        m_context.spend();
        advance(m_stack.back());
    }
    const Index term = m_terms.back();
    m_terms.pop_back();
    return term;
}

void ExpressionLifter::reach(Index record)
{
    const Form form = m_view.form(record);
    const Index holder = m_stack.empty() ? kNone : m_stack.back().record;
    if (form == Form::Null)
        return m_terms.push_back(unsupported(kNone, u"an expression"_s, {}, u"it is missing"_s));
    const Memo memo = m_memo[record];
    if (memo.term != kNone && (form == Form::Var || memo.depth >= m_activations.back().barrier)) {
        const bool isCycle = memo.term == kOpenTerm;
        return m_terms.push_back(isCycle ? unsupported(holder, u"an expression"_s, {}, u"it holds itself"_s)
                                         : memo.term);
    }
    if (form == Form::Var && m_types.isInteger(record)) // from 0.26 a symbolic size can be an operand
        return m_terms.push_back(m_builder.addTerm({m_types.size(record)}));
    if (form == Form::Var) { // free, so it outlives the call in which it was met
        m_memo[record] = {addInput(record)};
        m_freeVariables.push_back(record);
        return m_terms.push_back(m_memo[record].term);
    }
    remember(record, kOpenTerm);
    Frame& frame = m_stack.emplace_back(Frame{record, m_terms.size(), 0, m_builder.region()});
    const auto append = [&](std::span<const Index> records) {
        frame.parts.insert(frame.parts.end(), records.begin(), records.end());
    };
    if (form == Form::Call || form == Form::Tuple)
        append(m_view.list(record, form == Form::Call ? "args" : "fields"));
    if (const Index callee = form == Form::Call ? m_view.child(record, "op") : kNone;
        form == Form::Call && m_view.form(callee) != Form::Op)
        frame.parts.push_back(callee);
    for (const Index block : form == Form::Sequence ? m_view.list(record, "blocks") : Terms())
        append(m_view.list(block, "bindings"));
    if (form == Form::TupleItem)
        frame.parts.push_back(m_view.child(record, "tuple_value"));
    for (const std::string_view field : {"ref", "value"}) {
        if (form == Form::Reference && m_view.field(record, field))
            frame.parts.push_back(m_view.child(record, field));
    }
    m_context.spend(frame.parts.size());
}

void ExpressionLifter::remember(Index record, Index term)
{
    m_undo.emplace_back(record, m_memo[record]);
    m_memo[record] = {term, static_cast<Index>(m_activations.size() - 1)};
}

void ExpressionLifter::finish(Index term)
{
    m_memo[m_stack.back().record].term = term;
    m_terms.resize(m_stack.back().firstTerm);
    m_terms.push_back(term);
    m_stack.pop_back();
}

bool ExpressionLifter::hasReachedAll(Frame& frame)
{
    if (frame.next >= frame.parts.size())
        return true;
    reach(frame.parts[frame.next++]);
    return false;
}

void ExpressionLifter::advance(Frame& frame)
{
    const Index record = frame.record;
    const Form form = m_view.form(record);
    switch (form) {
    case Form::Call:
        return advanceCall(frame);
    case Form::Let:
    case Form::Binding:
    case Form::MatchCast:
        return advanceLet(frame);
    case Form::Sequence:
        return advanceSequence(frame);
    case Form::If:
        return advanceIf(frame);
    case Form::Match:
        return advanceMatch(frame);
    default:
        break;
    }
    if (!hasReachedAll(frame))
        return;
    const Terms operands = operandsOf(frame);
    if (form == Form::Tuple)
        finish(node(record, u"a tuple"_s, {},
                    [&] { return m_builder.tupleOf(std::vector(operands.begin(), operands.end())); }));
    else if (form == Form::TupleItem)
        finish(tupleItem(record, operands.front()));
    else
        finish(form == Form::Reference ? reference(record, operands) : leaf(record));
}

void ExpressionLifter::advanceCall(Frame& frame)
{
    if (!hasReachedAll(frame))
        return;
    const Index record = frame.record;
    if (frame.next > frame.parts.size()) { // the callee's body has ended
        const Activation& callee = m_activations.back();
        const Index body = m_terms.back();
        const bool forgets = isTypedBySignature(callee.function);
        const Index declared = m_types.declaredOn(callee.function);
        const Index result = node(record, u"the function's result"_s, {&body, 1},
                                  [&] { return m_types.ascribe(body, declared, forgets); });
        m_program.origins.back().operations = {callee.firstOperation,
                                               static_cast<Index>(m_program.operations.size() - callee.firstOperation)};
        leave(result);
        return finish(result);
    }
    const Form form = m_view.form(m_view.child(record, "op"));
    if (form == Form::Op)
        return finish(operatorCall(record, operandsOf(frame)));
    const Terms arguments = operandsOf(frame).first(frame.parts.size() - 1);
    if (form == Form::Constructor)
        return finish(constructorCall(record, arguments));

    const auto* callee = m_program.terms[m_terms.back()].as<Term::Other>();
    const Index function = callee ? callee->record : kNone;
    if (m_view.form(function) != Form::Function || (callee->scope != kNone && !m_isRunning[callee->scope]))
        return finish(indirectCall(record, m_terms.back(), arguments));
    if (m_activeFunctions.contains(function)) {
        m_recursive.insert(function);
        m_activations[m_activeFunctions[function]].recursiveCalls.push_back(m_program.origins.size());
        return finish(unsupported(record, u"a call"_s, arguments, u"it is recursive"_s, m_types.declaredOn(function)));
    }
    if (const std::size_t count = m_view.list(function, "params").size(); count != arguments.size()) {
        return finish(node(record, u"a call"_s, arguments, [&]() -> Index {
            throw TypeError(
                u"it passes %1 to a function of %2"_s.arg(counted(std::ssize(arguments), u"argument"_s)).arg(count));
        }));
    }
    ++frame.next;
    enter(function, callee->scope != kNone, arguments);
    reach(m_view.child(function, "body"));
}

/// Relay forgets what a signature leaves open. But sizes that the user has set are to reach the callee, unless a
/// recursive call could pass others.
bool ExpressionLifter::isTypedBySignature(Index function) const
{
    return m_recursive.contains(function) || (!m_context.isRelax && m_context.overrides.isEmpty());
}

void ExpressionLifter::enter(Index function, bool isClosure, Terms arguments)
{
    const std::span<const Index> parameters = m_view.list(function, "params").first(arguments.size());
    const auto isBound = [&](Index variable) { return variable < m_memo.size() && m_memo[variable].term != kNone; };
    const bool seesOutside = isClosure && std::ranges::none_of(parameters, isBound);
    m_activations.push_back({function, static_cast<Index>(m_isRunning.size()), m_undo.size(), m_types.mark(),
                             static_cast<Index>(m_program.operations.size()),
                             seesOutside ? m_activations.back().barrier : static_cast<Index>(m_activations.size())});
    m_isRunning.push_back(true);
    m_activeFunctions.insert(function, m_activations.size() - 1);
    m_inlined.insert(function);
    const bool forgets = isTypedBySignature(function);
    for (std::size_t position = 0; position < parameters.size(); ++position)
        bindVariable(parameters[position], arguments[position], m_types.declaredOn(parameters[position]), forgets);
}

void ExpressionLifter::leave(Index result)
{
    const Activation& activation = m_activations.back();
    // A recursive call gives what the function does, which is known only now unless it is declared.
    for (const std::size_t call :
         m_types.declaredOn(activation.function) == kNone ? activation.recursiveCalls : std::vector<std::size_t>())
        m_program.origins[call].term = result;
    for (; m_undo.size() > activation.firstUndo; m_undo.pop_back())
        m_memo[m_undo.back().first] = m_undo.back().second;
    m_types.unbindSince(activation.firstSize);
    m_isRunning[activation.serial] = false;
    m_activeFunctions.remove(activation.function);
    m_activations.pop_back();
}

Index ExpressionLifter::bindVariable(Index variable, Index term, Index type, bool forgets)
{
    if (m_view.form(variable) != Form::Var)
        return term;
    const Index bound = node(
        variable, u"the variable "_s + m_view.name(variable), {&term, 1},
        [&] { return type == kNone ? term : m_types.ascribe(term, type, forgets); }, type);
    if (m_context.isRelax)
        m_types.bindSizesOf(variable, bound);
    remember(variable, bound);
    return bound;
}

void ExpressionLifter::advanceLet(Frame& frame)
{
    const Index record = frame.record;
    const Form form = m_view.form(record);
    const std::size_t stage = frame.next++;
    if (stage == 0)
        return reach(m_view.child(record, "value"));
    if (stage == 2)
        return finish(m_terms.back());
    const Index variable = m_view.child(record, "var");
    // Relax repeats a value's type on its variable, and the value has been compared with that.
    const bool addsNothing = form == Form::Binding && m_types.storedOn(m_view.child(record, "value")) != kNone;
    const Index bound = bindVariable(variable, m_terms.back(), addsNothing ? kNone : m_types.declaredOn(variable));
    if (form == Form::Let)
        return reach(m_view.child(record, "body"));
    m_program.origins.push_back({record, bound});
    finish(bound);
}

void ExpressionLifter::advanceSequence(Frame& frame)
{
    if (!hasReachedAll(frame))
        return;
    if (frame.next++ == frame.parts.size())
        reach(m_view.child(frame.record, "body"));
    else
        finish(m_terms.back());
}

void ExpressionLifter::advanceIf(Frame& frame)
{
    static constexpr std::array kFields{"cond", "true_branch", "false_branch"};
    if (frame.next == kFields.size()) {
        m_builder.setRegion(frame.outerRegion);
        return finish(conditional(frame));
    }
    const Index part = m_view.child(frame.record, kFields[frame.next]);
    if (frame.next++ > 0)
        frame.parts.push_back(m_builder.addRegion(part));
    reach(part);
}

void ExpressionLifter::advanceMatch(Frame& frame)
{
    const std::span<const Index> clauses = m_view.list(frame.record, "clauses");
    if (frame.next++ == 0)
        return reach(m_view.child(frame.record, "data"));
    if (frame.parts.size() == clauses.size()) {
        m_builder.setRegion(frame.outerRegion);
        return finish(match(frame));
    }
    const Index clause = clauses[frame.parts.size()];
    frame.parts.push_back(m_builder.addRegion(clause));
    bindPattern(m_view.child(clause, "lhs"), operandsOf(frame).front(), 0);
    reach(m_view.child(clause, "rhs"));
}

} // namespace irscope::tvm
