#include "views/panels/timings_panel.h"

#include "model/core/text.h"
#include "views/panels/filter_table.h"

#include <QComboBox>
#include <QToolButton>
#include <QVBoxLayout>

namespace irscope {
namespace {

QList<LazyTable::Column> timingColumns(bool hasGraph)
{
    return {{hasGraph ? u"Node"_s : u"Name"_s},
            {hasGraph ? u"Match"_s : u"Result shape"_s, 22},
            {u"Time (µs)"_s, 13, true},
            {u"Share (%)"_s, 12, true},
            {u"Calls"_s, 8, true}};
}

} // namespace

TimingRows timingRows(const TimedGraphPtr& timed)
{
    TimingRows content{timed};
    content.rows.reserve(timed->entries.size());
    for (const TimedEntry& entry : timed->entries) {
        const std::optional<QString>& shape = timed->table->rows[entry.row].shape;
        const QString detail = timed->snapshot ? entry.matchText() : shape ? u"[%1]"_s.arg(*shape) : QString();
        QColor Theme::*const color = entry.node != kNone ? &Theme::accent : &Theme::warning;
        // With a fixed number of decimals, the table's natural order of texts is that of the numbers.
        content.rows.push_back({{timed->nameOf(entry), detail, QString::number(entry.microseconds, 'f', 3),
                                 QString::number(timed->percentOf(entry), 'f', 2), QString::number(entry.calls)},
                                timed->snapshot ? color : nullptr});
    }
    return content;
}

TimingsPanel::TimingsPanel(TimingRows content, QWidget* parent)
    : QWidget(parent)
    , m_content(std::move(content))
    , m_table(new FilterTable(u"Timings"_s, timingColumns(m_content.timed->snapshot != nullptr)))
{
    const TimedGraph& timed = *m_content.timed;
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_table);
    m_table->setSummary(timed.summary() + u'.');
    if (timed.unmatchedRows && timed.timedNodes) {
        auto* choice = new QComboBox;
        choice->setObjectName(u"Timing rows"_s);
        choice->setAccessibleName(choice->objectName());
        choice->addItems({u"All rows"_s, u"Without a node"_s});
        connect(choice, &QComboBox::currentIndexChanged, this, [this](int index) { fill(index != 0); });
        m_table->addControl(choice);
    }
    if (timed.snapshot) {
        auto* remove = new QToolButton;
        remove->setText(u"Remove"_s);
        remove->setObjectName(u"Remove timings"_s);
        remove->setToolTip(u"Take the times and their colours off the graph"_s);
        connect(remove, &QToolButton::clicked, this, &TimingsPanel::removalRequested);
        m_table->addControl(remove);
    }
    connect(m_table, &FilterTable::rowChosen, this, [this](Index row) { Q_EMIT nodeChosen(m_nodeOfRow[row]); });
    fill(false);
}

void TimingsPanel::fill(bool isUnmatchedOnly)
{
    m_table->clear();
    m_nodeOfRow.clear();
    std::vector<LazyTable::Row> rows;
    for (std::size_t index = 0; index < m_content.rows.size(); ++index) {
        if (const Index node = m_content.timed->entries[index].node; node == kNone || !isUnmatchedOnly) {
            m_nodeOfRow.push_back(node);
            rows.push_back(m_content.rows[index]);
        }
    }
    m_table->appendRows(std::move(rows));
}

} // namespace irscope
