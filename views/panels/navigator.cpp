#include "views/panels/navigator.h"

#include "model/core/text.h"
#include "views/panels/lazy_table.h"
#include "views/panels/outline_view.h"
#include "views/panels/rich_text.h"
#include "views/panels/search_field.h"

#include <QHeaderView>
#include <QLabel>
#include <QToolButton>
#include <QVBoxLayout>

namespace irscope {

Navigator::Navigator(QWidget* parent)
    : QWidget(parent)
    , m_search(new SearchField(u"Search"_s, u"All words must match, as in: conv strides=[2,2] 1x64"_s))
    , m_isExpression(new QToolButton)
    , m_heading(plainLabel())
    , m_outline(new OutlineView)
    , m_matches(new LazyTable(u"Matches"_s, {{u"Node"_s}, {u"Operator"_s}}))
{
    m_search->setObjectName(u"Search"_s);
    m_isExpression->setObjectName(u"Regular expression"_s);
    m_isExpression->setAccessibleName(m_isExpression->objectName());
    m_isExpression->setToolTip(u"Search by regular expression"_s);
    m_isExpression->setText(u".*"_s);
    m_isExpression->setCheckable(true);
    m_isExpression->setFocusPolicy(Qt::TabFocus);
    m_heading->setWordWrap(true);
    m_heading->setForegroundRole(QPalette::PlaceholderText);

    auto* query = new QHBoxLayout;
    query->setSpacing(3);
    query->addWidget(m_search);
    query->addWidget(m_isExpression);
    auto* top = new QVBoxLayout;
    top->setContentsMargins(6, 6, 6, 4);
    top->addLayout(query);
    top->addSpacing(6);
    top->addWidget(m_heading);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_outline, 1);
    layout->addWidget(m_matches, 1);
    m_matches->horizontalHeader()->hide();
    m_matches->hide();

    connect(m_search, &QLineEdit::textChanged, this, &Navigator::search);
    connect(m_search, &SearchField::stepped, this, &Navigator::chooseNextMatch);
    connect(m_search, &SearchField::dismissed, this, &Navigator::searchDismissed);
    connect(m_isExpression, &QToolButton::toggled, this, &Navigator::search);
    connect(m_outline, &OutlineView::blockChosen, this, &Navigator::blockChosen);
    connect(m_matches, &LazyTable::rowChosen, this, [this](Index row) { Q_EMIT nodeChosen(m_matchingNodes[row]); });
}

void Navigator::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_outline->setOutline(snapshot, nullptr);
    showMatches({});
    search();
}

void Navigator::setBlocks(const BlockTreePtr& blocks)
{
    m_outline->setOutline(m_snapshot, blocks);
}

void Navigator::setCurrentBlock(Index block)
{
    m_outline->showBlock(block);
}

void Navigator::focusSearch()
{
    m_search->start();
}

void Navigator::search()
{
    const QString text = m_search->text().trimmed();
    m_outline->setVisible(text.isEmpty());
    m_matches->setVisible(!text.isEmpty());
    const SearchSyntax syntax = m_isExpression->isChecked() ? SearchSyntax::RegularExpression : SearchSyntax::Words;
    const QString fault = patternError(text, syntax);
    m_isSearching = !text.isEmpty() && fault.isEmpty();
    m_choosesFirstMatch = false;
    if (m_isSearching) {
        Q_EMIT searchRequested(text, syntax);
        return;
    }
    showMatches({});
    if (!fault.isEmpty())
        m_heading->setText(u"Not a regular expression: "_s + fault);
    else if (m_snapshot)
        m_heading->setText(u"Outline · "_s + counted(std::ssize(m_snapshot->graph.functions), u"function"_s));
}

void Navigator::setMatches(std::vector<Index> nodes)
{
    if (!std::exchange(m_isSearching, false))
        return;
    m_heading->setText(nodes.empty() ? u"No node matches"_s : counted(std::ssize(nodes), u"matching node"_s));
    showMatches(std::move(nodes));
    if (m_choosesFirstMatch)
        chooseNextMatch(1);
}

void Navigator::showMatches(std::vector<Index> nodes)
{
    m_matchingNodes = std::move(nodes);
    m_matches->setRows(static_cast<Index>(m_matchingNodes.size()), [this](Index row) {
        const Node& node = m_snapshot->graph.nodes[m_matchingNodes[row]];
        return LazyTable::Row{{node.id, node.isWeight ? u"weight"_s : node.op}};
    });
    Q_EMIT matchesChanged(m_matchingNodes);
}

void Navigator::chooseNextMatch(int step)
{
    m_choosesFirstMatch = m_isSearching;
    const auto count = static_cast<Index>(m_matchingNodes.size());
    if (m_isSearching || !count || m_matches->isHidden())
        return;
    const Index current = m_matches->currentRow();
    m_matches->chooseRow(current == kNone ? 0 : (current + count + step) % count);
}

} // namespace irscope
