#include "views/panels/records_panel.h"

#include "model/core/text.h"
#include "views/panels/empty_note.h"
#include "views/panels/lazy_table.h"

#include <QEvent>
#include <QHeaderView>
#include <QLineEdit>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace irscope {
namespace {

constexpr int kRecordRole = Qt::UserRole;
constexpr int kContentRole = Qt::UserRole + 1;
constexpr Index kChildrenAtOnce = 200;

QString shown(const QString& text)
{
    return printable(elided(text, 400));
}

} // namespace

RecordsPanel::RecordsPanel(QWidget* parent)
    : QSplitter(parent)
    , m_goTo(new QLineEdit)
    , m_table(new LazyTable(u"Records"_s, {{u"#"_s, 8}, {u"Type"_s}, {u"Summary"_s}}))
    , m_tree(new QTreeWidget)
{
    m_goTo->setPlaceholderText(u"Go to a record number"_s);
    m_goTo->setAccessibleName(m_goTo->placeholderText());
    m_goTo->setFrame(false);
    auto* left = new QWidget;
    auto* layout = new QVBoxLayout(left);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addWidget(m_table);
    layout->addWidget(m_goTo);

    m_tree->setObjectName(u"Record tree"_s);
    m_tree->setAccessibleName(m_tree->objectName());
    m_tree->setHeaderLabels({u"Field"_s, u"Value (double-click to follow)"_s});
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setUniformRowHeights(true);
    m_tree->setExpandsOnDoubleClick(false);
    m_tree->header()->resizeSection(0, 24 * fontMetrics().horizontalAdvance(u'0'));
    sayWhenEmpty(*m_table, u"The file's raw table would be here, but it has no records."_s);
    sayWhenEmpty(*m_tree, u"Choose a record or a node to see its fields, and the records that refer to it."_s);
    addWidget(left);
    addWidget(m_tree);
    setSizes({450, 550});

    connect(m_table, &LazyTable::rowChosen, this, [this](Index record) {
        showTree(record);
        Q_EMIT recordChosen(record);
    });
    connect(m_goTo, &QLineEdit::textEdited, this, [this](const QString& text) {
        if (const auto record = parseNumber<Index>(text.trimmed().remove(u'#').toStdString()))
            m_table->chooseRow(*record);
    });
    connect(m_tree, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
        if (!item->childCount())
            addChildren(item);
    });
    connect(m_tree, &QTreeWidget::itemActivated, this, &RecordsPanel::follow);
}

void RecordsPanel::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_tree->clear();
    m_table->setRows(snapshot->document->records().count(), [snapshot](Index record) {
        const Records& records = snapshot->document->records();
        return LazyTable::Row{{QString::number(record), records.typeName(record), records.summary(record)},
                              &Theme::dimText};
    });
}

void RecordsPanel::showRecord(Index record)
{
    if (record >= m_snapshot->document->records().count() || record == m_table->currentRow())
        return;
    m_table->showRow(record);
    showTree(record);
}

void RecordsPanel::changeEvent(QEvent* event)
{
    QSplitter::changeEvent(event);
    if (event->type() != QEvent::PaletteChange)
        return;
    for (QTreeWidgetItemIterator item(m_tree); *item; ++item) {
        if ((*item)->data(1, Qt::ForegroundRole).isValid())
            (*item)->setForeground(1, palette().link());
    }
}

void RecordsPanel::showTree(Index record)
{
    m_tree->clear();
    addRecordItem(m_tree->invisibleRootItem(), u"This record"_s, record)->setExpanded(true);
    const auto count = std::ssize(m_snapshot->referrersOf[record]);
    auto* referrers = new QTreeWidgetItem(m_tree, {u"Referred to by"_s, counted(count, u"record"_s)});
    referrers->setData(0, kRecordRole, record);
    referrers->setData(0, kContentRole, static_cast<int>(Content::Referrers));
    addChildren(referrers);
    referrers->setExpanded(true);
}

QTreeWidgetItem* RecordsPanel::addRecordItem(QTreeWidgetItem* parent, const QString& name, Index record)
{
    const Records& records = m_snapshot->document->records();
    const QString text =
        u"#%1 %2  %3"_s.arg(QString::number(record), records.typeName(record), records.summary(record));
    auto* item = new QTreeWidgetItem(parent, {shown(name), shown(text)});
    item->setData(0, kRecordRole, record);
    item->setData(0, kContentRole, static_cast<int>(Content::Entries));
    item->setForeground(1, palette().link());
    if (records.entryCount(record))
        item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    return item;
}

void RecordsPanel::addChildren(QTreeWidgetItem* parent)
{
    const Records& records = m_snapshot->document->records();
    const Index record = parent->data(0, kRecordRole).toUInt();
    const bool listsReferrers = parent->data(0, kContentRole).toInt() == static_cast<int>(Content::Referrers);
    const std::span<const Index> referrers = m_snapshot->referrersOf[record];
    const Index count = listsReferrers ? static_cast<Index>(referrers.size()) : records.entryCount(record);
    const auto first = static_cast<Index>(parent->childCount());
    const Index end = std::min(count, first + kChildrenAtOnce);
    for (Index position = first; position < end; ++position) {
        const RecordEntry entry =
            listsReferrers ? RecordEntry{{}, {}, referrers[position]} : records.entry(record, position);
        if (entry.target == kNone)
            new QTreeWidgetItem(parent, {shown(entry.name), shown(entry.text)});
        else
            addRecordItem(parent, entry.name, entry.target);
    }
    if (end < count)
        new QTreeWidgetItem(parent, {u"…"_s, u"Show more of the %1 left"_s.arg(count - end)},
                            QTreeWidgetItem::UserType);
}

void RecordsPanel::follow(QTreeWidgetItem* item)
{
    // Later, since both remove the item whose signal is being handled.
    const auto later = [this](auto action) { QMetaObject::invokeMethod(this, action, Qt::QueuedConnection); };
    if (item->type() == QTreeWidgetItem::UserType) {
        later([this, more = QPersistentModelIndex(m_tree->indexFromItem(item))] {
            if (!more.isValid())
                return;
            QTreeWidgetItem* parent = m_tree->itemFromIndex(more.parent());
            delete parent->takeChild(more.row());
            addChildren(parent);
        });
    } else if (const QVariant record = item->data(0, kRecordRole); record.isValid()) {
        later([this, record] { m_table->chooseRow(record.toUInt()); });
    }
}

} // namespace irscope
