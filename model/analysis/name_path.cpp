#include "model/analysis/name_path.h"

#include <algorithm>

namespace irscope {
namespace {

/// This also bounds how deep blocks nest.
constexpr std::size_t kMostScopesInName = 12;

bool isBareNumber(QStringView word)
{
    return std::ranges::all_of(word, [](QChar each) { return each.isDigit(); });
}

} // namespace

NamePath::NamePath(QString name)
    : m_name(std::move(name))
{
    const QChar separator = m_name.contains(u'/') ? u'/' : m_name.contains(u'.') ? u'.' : u'_';
    for (qsizetype start = 0; m_scopes.size() < kMostScopesInName;) {
        const qsizetype end = m_name.indexOf(separator, start);
        if (end < 0)
            break;
        const QStringView word = QStringView(m_name).sliced(start, end - start);
        const bool followsWord = !m_scopes.empty() && !m_name.at(m_scopes.back().second - 1).isDigit();
        if (!word.isEmpty() && followsWord && isBareNumber(word))
            m_scopes.back().second = end;
        else if (!word.isEmpty())
            m_scopes.emplace_back(start, end);
        start = end + 1;
    }
}

QStringView NamePath::operator[](std::size_t level) const
{
    if (level >= size())
        return {};
    const auto [start, end] = m_scopes[level];
    return QStringView(m_name).sliced(start, end - start);
}

QString NamePath::text(std::size_t first, std::size_t end) const
{
    if (first >= end)
        return {};
    const qsizetype start = m_scopes[first > 0 && isBareNumber((*this)[first]) ? first - 1 : first].first;
    return m_name.sliced(start, m_scopes[end - 1].second - start);
}

std::size_t NamePath::sharedWith(const NamePath& other) const
{
    std::size_t level = 0;
    while (level < size() && (*this)[level] == other[level])
        ++level;
    return level;
}

} // namespace irscope
