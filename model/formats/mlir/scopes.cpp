#include "model/formats/mlir/scopes.h"

#include "model/core/text.h"

namespace irscope::mlir {

void Scopes::open(bool isIsolated)
{
    const auto next = static_cast<Index>(m_module.values.size());
    m_scopes.push_back(
        {next, isIsolated ? next : m_scopes.back().firstVisible, m_shadowed.size(), m_deferred.size(), isIsolated});
}

void Scopes::close()
{
    const Scope scope = m_scopes.back();
    std::size_t kept = scope.firstDeferred;
    for (std::size_t at = kept; at < m_deferred.size(); ++at) {
        if (!resolve(m_deferred[at], scope.isIsolated))
            m_deferred[kept++] = m_deferred[at];
    }
    m_deferred.resize(kept);
    for (; m_shadowed.size() > scope.firstShadowed; m_shadowed.pop_back())
        *m_shadowed.back().first = m_shadowed.back().second;
    m_scopes.pop_back();
}

bool Scopes::resolve(const Deferred& deferred, bool isLastChance)
{
    Use& use = m_module.uses[deferred.use];
    const auto report = [&](const QString& cause) {
        m_module.report(m_module.problems, use.name.data(), printable(use.name) + cause, deferred.user);
    };
    const Index value = find(use.name);
    // An operation's own results are hidden from it and from its regions.
    if (value == kNone || m_module.values[value].producer <= deferred.user) {
        if (isLastChance)
            report(u" is not defined"_s);
        return isLastChance;
    }
    use.value = value;
    // Other regions may be graphs, which have no order.
    const Index block = m_module.values[value].block;
    const Index owner = m_module.regions[m_module.blocks[block].region].owner;
    if (block == m_module.operations[deferred.user].block && owner != kNone
        && m_module.operations[owner].role == Role::Function)
        report(u" is used before it is defined"_s);
    return true;
}

void Scopes::define(Index value)
{
    const SsaValue& it = m_module.values[value];
    Index& known = m_values.try_emplace(it.name, kNone).first->second;
    if (known != kNone && known >= m_scopes.back().firstValue)
        m_module.report(m_module.problems, it.name.data(), printable(it.name) + u" is defined twice"_s, it.producer);
    m_shadowed.emplace_back(&known, known);
    known = value;
}

Index Scopes::find(std::string_view name) const
{
    const std::size_t mark = name.find('#');
    const auto found = m_values.find(name.substr(0, mark));
    if (found == m_values.end() || found->second == kNone || found->second < m_scopes.back().firstVisible)
        return kNone;
    const Index number = mark == std::string_view::npos ? 0 : parseNumber<Index>(name.substr(mark + 1)).value_or(kNone);
    return number < m_module.values[found->second].namesakes ? found->second + number : kNone;
}

} // namespace irscope::mlir
