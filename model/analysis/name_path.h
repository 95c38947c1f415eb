#pragma once

#include <QString>

#include <vector>

namespace irscope {

/// The scopes in a name, outermost first: `layers.3` and `qkv` in "layers.3.qkv.weight". Slashes separate them if
/// there are any, else dots, else underscores. A number stays with the word before it, and the last word is no scope.
class NamePath {
public:
    explicit NamePath(QString name = {});

    const QString& name() const { return m_name; }
    std::size_t size() const { return m_scopes.size(); }
    /// Empty beyond the last.
    QStringView operator[](std::size_t level) const;
    /// The scopes from `first` to before `end`, as the name spells them. A bare number comes with the scope before it.
    QString text(std::size_t first, std::size_t end) const;
    /// How many of the outer scopes are the same in both.
    std::size_t sharedWith(const NamePath& other) const;

private:
    QString m_name;
    std::vector<std::pair<qsizetype, qsizetype>> m_scopes; ///< where each starts and ends
};

} // namespace irscope
