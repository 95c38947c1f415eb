#pragma once

#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// Gives uses their values while a text is read, and reports what is undefined or defined twice.
class Scopes {
public:
    explicit Scopes(Module& module)
        : m_module(module)
    {
    }

    /// An isolated region does not see the values around it.
    void open(bool isIsolated);
    /// Gives the region's uses of what it defined later their values.
    void close();
    /// The value, and any after it of the same name.
    void define(Index value);
    /// kNone if "%3" or "%3#1" is not defined so far.
    Index find(std::string_view name) const;
    /// For one of the module's uses that find() did not know.
    void defer(Index use, Index user) { m_deferred.push_back({use, user}); }

private:
    struct Scope {
        Index firstValue = 0;
        Index firstVisible = 0;
        std::size_t firstShadowed = 0;
        std::size_t firstDeferred = 0;
        bool isIsolated = false;
    };
    struct Deferred {
        Index use = kNone;
        Index user = kNone;
    };

    bool resolve(const Deferred& deferred, bool isLastChance);

    Module& m_module;
    std::unordered_map<std::string_view, Index> m_values;
    std::vector<std::pair<Index*, Index>> m_shadowed; ///< an entry of m_values, and what it held before
    std::vector<Deferred> m_deferred;
    std::vector<Scope> m_scopes;
};

} // namespace irscope::mlir
