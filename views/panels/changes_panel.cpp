#include "views/panels/changes_panel.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "views/panels/drag_handle.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"

#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <QVBoxLayout>

#include <numeric>

namespace irscope {
namespace {

constexpr int kOutputRole = Qt::UserRole;
constexpr int kGroupRole = Qt::UserRole + 1;
constexpr int kNotesItem = QTreeWidgetItem::UserType;

QTreeWidgetItem* addItem(QTreeWidgetItem* parent, const QString& text, qint64 count, Index output, int type = 0)
{
    auto* item = new QTreeWidgetItem(parent, {printable(text), count ? QLocale().toString(count) : QString()}, type);
    item->setToolTip(0, plainToolTip({text}));
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setData(0, kOutputRole, output);
    return item;
}

void embolden(QTreeWidgetItem* item)
{
    QFont font = item->font(0);
    font.setBold(true);
    item->setFont(0, font);
}

/// A tree view does not tell its delegate how wide a row's text may be.
class WrappingDelegate : public QStyledItemDelegate {
public:
    explicit WrappingDelegate(QTreeView& view)
        : QStyledItemDelegate(&view)
        , m_view(view)
    {
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        QStyleOptionViewItem wrapped = option;
        wrapped.rect = {0, 0, m_view.columnWidth(0) - 3 * m_view.indentation(), 1};
        return QStyledItemDelegate::sizeHint(wrapped, index) + QSize(0, 5);
    }

private:
    QTreeView& m_view;
};

QTreeWidgetItem* firstLeaf(QTreeWidgetItem* item)
{
    while (item && item->childCount())
        item = item->child(0);
    return item;
}

QPushButton* namedButton(const QString& text)
{
    auto* button = new QPushButton(text);
    button->setObjectName(QString(text).remove(u'&').remove(u'…'));
    return button;
}

} // namespace

ChangesPanel::ChangesPanel(QWidget* parent)
    : QWidget(parent)
    , m_summary(plainLabel())
    , m_verdict(new VerdictBar)
    , m_dragHandle(new DragHandle)
    , m_view(namedButton(u"View as &graph"_s))
    , m_export(namedButton(u"Save fi&les…"_s))
    , m_apply(namedButton(u"&Apply"_s))
    , m_discard(namedButton(u"&Discard"_s))
    , m_groups(new QTreeWidget)
    , m_reason(plainLabel())
    , m_changes(new LazyTable(u"Changes"_s, {{u"Where"_s, 15}, {u"What"_s}, {u"Before"_s}, {u"After"_s}}))
    , m_notes(new LazyTable(u"Notes"_s, {{u"Severity"_s, 10}, {u"Note"_s}}))
{
    m_summary->setObjectName(u"Summary"_s);
    m_summary->setWordWrap(true);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 6, 4);
    top->setSpacing(6);
    top->addWidget(m_summary, 1);
    top->addWidget(m_dragHandle);
    for (QPushButton* button : {m_view, m_export, m_apply, m_discard})
        top->addWidget(button);
    m_apply->setDefault(true);
    m_export->setDefault(true);

    m_groups->setObjectName(u"Steps and reasons"_s);
    m_groups->setAccessibleName(m_groups->objectName());
    m_groups->setHeaderLabels({u"Step and reason"_s, u"Count"_s});
    m_groups->setFrameShape(QFrame::NoFrame);
    m_groups->setWordWrap(true);
    m_groups->setItemDelegateForColumn(0, new WrappingDelegate(*m_groups));
    m_groups->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_groups->setIndentation(12);
    m_groups->setIconSize({14, 14});
    m_groups->header()->setStretchLastSection(false);
    m_groups->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_groups->header()->resizeSection(1, 8 * fontMetrics().horizontalAdvance(u'0'));
    m_reason->setWordWrap(true);
    m_reason->setMargin(6);
    m_reason->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* details = new QWidget;
    auto* detailsLayout = new QVBoxLayout(details);
    detailsLayout->addWidget(m_reason);
    detailsLayout->addWidget(m_changes, 1);
    detailsLayout->addWidget(m_notes, 1);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_groups);
    splitter->addWidget(details);
    splitter->setSizes({4600, 5400});

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(m_verdict);
    layout->addWidget(splitter, 1);
    for (QVBoxLayout* column : {layout, detailsLayout}) {
        column->setContentsMargins({});
        column->setSpacing(0);
    }

    connect(m_apply, &QPushButton::clicked, this, &ChangesPanel::applyRequested);
    connect(m_discard, &QPushButton::clicked, this, &ChangesPanel::discardRequested);
    connect(m_export, &QPushButton::clicked, this, &ChangesPanel::exportRequested);
    connect(m_view, &QPushButton::clicked, this, [this] { Q_EMIT viewRequested(m_output); });
    connect(m_groups->header(), &QHeaderView::sectionResized, m_groups, &QTreeWidget::doItemsLayout); // rewraps
    connect(m_groups, &QTreeWidget::currentItemChanged, this, &ChangesPanel::showGroup);
    connect(m_changes, &LazyTable::rowChosen, this, [this](Index row) {
        Q_EMIT changeChosen(firstLeaf(m_groups->currentItem())->data(0, kGroupRole).toUInt(), row);
        Q_EMIT recordChosen(m_recordOfRow(row));
    });
    connect(m_notes, &LazyTable::rowChosen, this, [this](Index row) {
        const Diagnostic& note = m_review->result.notes[row];
        m_reason->setText(printable(sentence(note.text())));
        Q_EMIT recordChosen(m_status == Status::Applied ? kNone : note.record);
    });
    setReview(nullptr, Status::Pending);
}

void ChangesPanel::setReview(const ReviewPtr& review, Status status)
{
    const bool isNew = review != m_review;
    m_review = review;
    m_status = status;
    const bool isPending = review && status == Status::Pending;
    m_apply->setVisible(isPending && review->replacement);
    m_export->setVisible(isPending && !review->replacement);
    m_view->setVisible(isPending && !review->replacement);
    m_dragHandle->setVisible(isPending || (review && status == Status::Applied));
    m_discard->setVisible(isPending);
    m_summary->setText(summary());
    if (isNew)
        fillGroups();
    showGroup(m_groups->currentItem());
}

void ChangesPanel::setComparison(const QString& summary, std::shared_ptr<const ChangeList> changes)
{
    m_changes->setColumnHidden(0, true); // a difference names its own node
    m_groups->setHeaderLabels({u"Difference"_s, u"Count"_s});
    setReview(std::make_shared<const Review>(Review{summary, {{{.changes = std::move(changes)}}}}), Status::Compared);
}

std::vector<QTreeWidgetItem*> ChangesPanel::groupItems() const
{
    std::vector<QTreeWidgetItem*> items;
    for (QTreeWidgetItemIterator item(m_groups); *item; ++item) {
        if ((*item)->data(0, kGroupRole).isValid())
            items.push_back(*item);
    }
    return items;
}

void ChangesPanel::step(int direction)
{
    const std::vector<QTreeWidgetItem*> items = groupItems();
    if (items.empty())
        return;
    const auto rowCount = [this] { return m_changes->model()->rowCount(); };
    const auto current = std::ranges::find(items, m_groups->currentItem());
    qint64 row = m_changes->currentRow() != kNone ? qint64{m_changes->currentRow()} + direction
                 : direction > 0                  ? 0
                                                  : -1;
    if (current == items.end() || row < 0 || row >= rowCount()) {
        const auto next = current == items.end() ? 0 : current - items.begin() + direction + std::ssize(items);
        m_groups->setCurrentItem(items[next % std::ssize(items)]);
        row = direction > 0 ? 0 : rowCount() - 1;
    }
    m_changes->chooseRow(static_cast<Index>(row));
}

void ChangesPanel::showChange(Index group, Index position)
{
    const std::vector<QTreeWidgetItem*> items = groupItems();
    const auto found =
        std::ranges::find(items, group, [](const auto* item) { return item->data(0, kGroupRole).toUInt(); });
    if (found != items.end()) {
        m_groups->setCurrentItem(*found);
        m_changes->showRow(position);
    }
}

QString ChangesPanel::summary() const
{
    if (!m_review)
        return u"An upgrade or an export shows here what it changes, before anything is saved."_s;
    if (m_status == Status::Compared)
        return m_review->title;
    const std::vector<ConversionOutput>& outputs = m_review->result.outputs;
    const qint64 warnings = problemCount(m_review->result.notes);
    const QString andWarnings = warnings ? u", "_s + counted(warnings, u"warning"_s) : QString();
    if (!m_review->replacement)
        return u"%1: %2%3."_s.arg(m_review->title, counted(std::ssize(outputs), u"file"_s), andWarnings);
    const QString status = m_status == Status::Pending   ? u"Not applied yet."_s
                           : m_status == Status::Applied ? u"Applied."_s
                                                         : u"Undone."_s;
    return u"%1 → %2: %3%4. %5"_s.arg(m_review->source->formatAndVersion(), m_review->replacement->formatAndVersion(),
                                      counted(changeCount(outputs.front().changes.get()), u"change"_s), andWarnings,
                                      status);
}

void ChangesPanel::fillGroups()
{
    m_groups->clear();
    m_output = 0;
    if (!m_review)
        return;
    QTreeWidgetItem* root = m_groups->invisibleRootItem();
    const ConversionResult& result = m_review->result;
    if (!result.notes.empty()) {
        QTreeWidgetItem* notes = addItem(root, u"Warnings and notes"_s, std::ssize(result.notes), 0, kNotesItem);
        embolden(notes);
        if (problemCount(result.notes))
            notes->setForeground(0, Theme::of(palette()).warning);
    }
    for (Index output = 0; output < result.outputs.size(); ++output) {
        const ConversionOutput& file = result.outputs[output];
        addGroups(file.fileName.isEmpty() ? root
                                          : addItem(root, file.fileName, changeCount(file.changes.get()), output),
                  output);
    }
    m_groups->expandAll();
    m_groups->setCurrentItem(firstLeaf(m_groups->topLevelItem(0)));
    m_groups->scrollToTop();
}

void ChangesPanel::addGroups(QTreeWidgetItem* parent, Index output)
{
    const ChangeList* changes = m_review->result.outputs[output].changes.get();
    if (!changes)
        return;
    const std::vector<ChangeGroup>& groups = changes->groups();
    for (Index first = 0, end = 0; first < groups.size(); first = end) {
        qint64 count = 0;
        for (; end < groups.size() && groups[end].step == groups[first].step; ++end)
            count += groups[end].count;
        QTreeWidgetItem* step = addItem(parent, groups[first].step, count, output);
        embolden(step);
        std::vector<Index> order(end - first);
        std::iota(order.begin(), order.end(), first);
        std::stable_partition(order.begin(), order.end(), [&](Index group) { return groups[group].keepsMeaning; });
        for (const Index group : order) {
            QTreeWidgetItem* item = addItem(step, groups[group].reason, groups[group].count, output);
            item->setData(0, kGroupRole, group);
            item->setIcon(0, themedIcon(groups[group].keepsMeaning
                                            ? u"meaning"_s
                                            : changeKindName(groups[group].kind).section(u' ', 0, 0)));
        }
    }
}

Index ChangesPanel::shownRecord(const Change& change) const
{
    return m_status == Status::Applied ? change.resultRecord : change.sourceRecord;
}

void ChangesPanel::showNotes()
{
    m_reason->setText(u"Choose a row to read all of it."_s);
    m_notes->setRows(static_cast<Index>(m_review->result.notes.size()), [review = m_review](Index row) {
        const Diagnostic& note = review->result.notes[row];
        return LazyTable::Row{{severityName(note.severity), note.text()},
                              note.severity == Severity::Note ? &Theme::dimText : &Theme::warning};
    });
}

void ChangesPanel::showGroup(const QTreeWidgetItem* item)
{
    const bool isNotes = m_review && item && item->type() == kNotesItem;
    m_notes->setVisible(isNotes);
    m_changes->setVisible(!isNotes);
    m_notes->setRows(0, nullptr);
    m_changes->setRows(0, nullptr);
    m_reason->clear();
    if (!m_review || !item)
        return;
    m_output = item->data(0, kOutputRole).toUInt();
    if (isNotes)
        return showNotes();
    if (item->childCount())
        item = firstLeaf(item->child(0));
    if (!item->data(0, kGroupRole).isValid())
        return m_reason->setText(item->text(0));

    const Index index = item->data(0, kGroupRole).toUInt();
    const auto changes = m_review->result.outputs[m_output].changes;
    const ChangeGroup& group = changes->groups()[index];
    const QString kind = m_status == Status::Compared ? QString() : u", "_s + changeKindName(group.kind);
    m_reason->setText(printable(u"%1%2: %3"_s.arg(group.step, kind, group.reason)));
    m_recordOfRow = [=, this](Index row) { return shownRecord(changes->change(index, row)); };
    const SnapshotPtr shown = m_status == Status::Applied ? m_review->replacement : m_review->source;
    m_changes->setRows(group.count, [=, this](Index row) {
        const Change change = changes->change(index, row);
        const Index record = shownRecord(change);
        const Index node = shown ? shown->nodeHolding(record) : kNone;
        const QString where = node != kNone     ? shown->graph.nodes[node].id
                              : record != kNone ? u"#%1"_s.arg(record)
                                                : QString();
        const auto orAbsent = [](const QString& text) { return text.isEmpty() ? u"—"_s : text; };
        return LazyTable::Row{{where, change.subject, orAbsent(change.before), orAbsent(change.after)}, &Theme::accent};
    });
}

} // namespace irscope
