#include "views/compare/compare_search.h"

#include "model/analysis/search.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/panels/search_field.h"

#include <QHBoxLayout>
#include <QLabel>

namespace irscope {

CompareMatches findInBoth(const Comparison& comparison, const QString& text, Progress& progress)
{
    CompareMatches matches;
    std::vector<bool> isListed(comparison.before->graph.nodes.size());
    for (const Index node : findNodes(comparison.after->graph, text, progress)) {
        const Index partner = comparison.diff->beforeOfNode[node];
        matches.push_back({partner, node});
        if (partner != kNone)
            isListed[partner] = true;
    }
    for (const Index node : findNodes(comparison.before->graph, text, progress)) {
        if (!isListed[node])
            matches.push_back({node, comparison.diff->afterOfNode[node]});
    }
    return matches;
}

CompareSearch::CompareSearch(QWidget* parent)
    : QWidget(parent)
    , m_field(new SearchField(u"Search both graphs"_s,
                              u"Enter goes to the next match, and Shift+Enter to the one before"_s))
    , m_count(plainLabel())
{
    m_field->setObjectName(u"Search both"_s);
    m_count->setObjectName(u"Match count"_s);
    m_count->hide();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_field, 1);
    layout->addWidget(m_count);
    connect(m_field, &QLineEdit::textChanged, this, &CompareSearch::restart);
    connect(m_field, &SearchField::stepped, this, &CompareSearch::step);
    connect(m_field, &SearchField::dismissed, this, &CompareSearch::dismissed);
}

void CompareSearch::start()
{
    m_field->start();
}

void CompareSearch::restart()
{
    const QString text = m_field->text().trimmed();
    m_matches.clear();
    m_stepsWhenFound = false;
    m_isWaiting = !text.isEmpty();
    Q_EMIT matchesChanged(m_matches);
    if (m_isWaiting)
        Q_EMIT searchRequested(text);
    else
        m_count->hide();
}

void CompareSearch::setMatches(CompareMatches matches)
{
    if (!std::exchange(m_isWaiting, false))
        return;
    m_matches = std::move(matches);
    m_current = -1;
    m_count->setText(m_matches.empty() ? u"no node"_s : counted(std::ssize(m_matches), u"node"_s));
    m_count->show();
    Q_EMIT matchesChanged(m_matches);
    if (m_stepsWhenFound)
        step(1);
}

void CompareSearch::step(int direction)
{
    m_stepsWhenFound = m_isWaiting;
    const qsizetype count = std::ssize(m_matches);
    if (!count)
        return;
    m_current = m_current < 0 ? 0 : (m_current + count + direction) % count;
    m_count->setText(u"%L1 of %L2"_s.arg(m_current + 1).arg(count));
    Q_EMIT matchChosen(m_matches[m_current][0], m_matches[m_current][1]);
}

} // namespace irscope
