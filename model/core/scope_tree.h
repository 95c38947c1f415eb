#pragma once

#include "model/core/index.h"

namespace irscope {

/// Nested scopes. Beside its parent, each keeps one longer jump outwards, which finds the scope around
/// two others in logarithmic time however deep they lie.
class ScopeTree {
public:
    void addRoot(Index scope) { at(scope) = {scope, scope, 0}; }

    void add(Index scope, Index parent)
    {
        const Scope outer = m_scopes[parent];
        const Scope jumped = m_scopes[outer.jump];
        const bool doubles = outer.depth - jumped.depth == jumped.depth - m_scopes[jumped.jump].depth;
        at(scope) = {parent, doubles ? jumped.jump : parent, outer.depth + 1};
    }

    /// The innermost scope that holds both, which must have one root.
    Index around(Index first, Index second) const
    {
        if (m_scopes[first].depth < m_scopes[second].depth)
            std::swap(first, second);
        for (const Index depth = m_scopes[second].depth; m_scopes[first].depth > depth;) {
            const Scope& inner = m_scopes[first];
            first = m_scopes[inner.jump].depth >= depth ? inner.jump : inner.parent;
        }
        while (first != second) {
            const bool overshoots = m_scopes[first].jump == m_scopes[second].jump;
            first = overshoots ? m_scopes[first].parent : m_scopes[first].jump;
            second = overshoots ? m_scopes[second].parent : m_scopes[second].jump;
        }
        return first;
    }

private:
    struct Scope {
        Index parent = kNone;
        Index jump = kNone;
        Index depth = 0;
    };

    Scope& at(Index scope)
    {
        if (scope >= m_scopes.size())
            m_scopes.resize(scope + 1);
        return m_scopes[scope];
    }

    std::vector<Scope> m_scopes;
};

} // namespace irscope
