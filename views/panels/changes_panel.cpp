#include "views/panels/changes_panel.h"

#include "model/analysis/accelerator.h"
#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "views/panels/drag_handle.h"
#include "views/panels/lazy_table.h"
#include "views/panels/record_places.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"

#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope {
namespace {

constexpr int kOutputRole = Qt::UserRole;
constexpr int kGroupRole = Qt::UserRole + 1;
constexpr int kNotesItem = QTreeWidgetItem::UserType;
constexpr int kBookkeepingItem = QTreeWidgetItem::UserType + 1;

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
        wrapped.rect = {0, 0, m_view.columnWidth(0), 1};
        for (QModelIndex level = index; level.isValid(); level = level.parent())
            wrapped.rect.adjust(0, 0, -m_view.indentation(), 0);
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

/// Whether the model stays in its language, so that a change either guards its meaning or is bookkeeping.
bool staysInItsDialect(const Review& review)
{
    return review.replacement && review.replacement->document->dialect() == review.source->document->dialect()
           && review.source->document->dialect() != Dialect::Mlir; // an import into a module changes what it computes
}

qint64 countThatAffectMeaning(const ChangeList* changes)
{
    qint64 count = 0;
    for (const ChangeGroup& group : changes ? std::span(changes->groups()) : std::span<const ChangeGroup>())
        count += group.keepsMeaning ? group.count : 0;
    return count;
}

/// "2 changes affect meaning, 1,040 are bookkeeping".
QString tallyOfChanges(const Review& review)
{
    const ChangeList* changes = review.result.outputs.front().changes.get();
    const qint64 weighty = countThatAffectMeaning(changes);
    const qint64 rest = changeCount(changes) - weighty;
    const QString others = QLocale().toString(rest);
    const bool isBookkeeping = staysInItsDialect(review) && rest > 0;
    if (!weighty)
        return counted(rest, u"change"_s) + (isBookkeeping ? u", only bookkeeping"_s : QString());
    const QString first = counted(weighty, u"change"_s) + (weighty == 1 ? u" affects meaning"_s : u" affect meaning"_s);
    if (!isBookkeeping)
        return rest ? u"%1, of %2"_s.arg(first, QLocale().toString(weighty + rest)) : first;
    return u"%1, %2 %3 bookkeeping"_s.arg(first, others, rest == 1 ? u"is"_s : u"are"_s);
}

} // namespace

ChangesPanel::ChangesPanel(QWidget* parent)
    : QWidget(parent)
    , m_summary(plainLabel())
    , m_verdict(new VerdictBar)
    , m_dragHandle(new DragHandle)
    , m_view(namedButton(u"View as &graph"_s))
    , m_save(new QPushButton)
    , m_apply(namedButton(u"&Apply"_s))
    , m_discard(namedButton(u"&Discard"_s))
    , m_hint(plainLabel(u"Choose a conversion from Convert, or drag a file onto one. Its verdict and its changes show "
                        "here before anything is applied or saved."_s))
    , m_lists(new QSplitter)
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
    for (QPushButton* button : {m_view, m_save, m_apply, m_discard})
        top->addWidget(button);
    m_apply->setDefault(true);
    m_hint->setAlignment(Qt::AlignCenter);
    m_hint->setWordWrap(true);
    m_hint->setForegroundRole(QPalette::PlaceholderText);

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
    m_changes->setTextElideMode(Qt::ElideMiddle); // a field's name ends its subject
    m_reason->setObjectName(u"Reason"_s);
    m_reason->setWordWrap(true);
    m_reason->setMargin(6);
    m_reason->setAlignment(Qt::AlignTop);
    m_reason->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* details = new QWidget;
    auto* detailsLayout = new QVBoxLayout(details);
    detailsLayout->addWidget(m_reason);
    detailsLayout->addWidget(m_changes, 1);
    detailsLayout->addWidget(m_notes, 1);
    m_lists->addWidget(m_groups);
    m_lists->addWidget(details);
    m_lists->setSizes({4600, 5400});

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_verdict);
    layout->addLayout(top);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_lists, 1);
    for (QVBoxLayout* column : {layout, detailsLayout}) {
        column->setContentsMargins({});
        column->setSpacing(0);
    }

    connect(m_apply, &QPushButton::clicked, this, &ChangesPanel::applyRequested);
    connect(m_discard, &QPushButton::clicked, this, &ChangesPanel::discardRequested);
    connect(m_save, &QPushButton::clicked, this, &ChangesPanel::saveRequested);
    connect(m_view, &QPushButton::clicked, this, [this] { Q_EMIT viewRequested(m_output); });
    connect(m_groups->header(), &QHeaderView::sectionResized, m_groups, &QTreeWidget::doItemsLayout); // rewraps
    connect(m_groups, &QTreeWidget::currentItemChanged, this, &ChangesPanel::showGroup);
    connect(m_changes, &LazyTable::rowChosen, this, [this](Index row) { Q_EMIT recordChosen(m_recordOfRow(row)); });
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
    const bool isExport = review && !review->replacement;
    m_save->setText(isExport ? u"Save fi&les…"_s : u"Save resu&lt…"_s);
    m_save->setObjectName(isExport ? u"Save files"_s : u"Save result"_s);
    m_save->setDefault(isExport);
    m_save->setVisible(isPending);
    m_hint->setVisible(!review);
    m_lists->setVisible(review != nullptr);
    m_view->setVisible(isPending && isExport);
    m_dragHandle->setVisible(isPending || (review && status == Status::Applied));
    m_discard->setVisible(isPending);
    m_summary->setText(summary());
    if (isNew)
        fillGroups();
    showGroup(m_groups->currentItem());
}

QString ChangesPanel::summary() const
{
    if (!m_review)
        return {};
    const std::vector<ConversionOutput>& outputs = m_review->result.outputs;
    const qint64 warnings = problemCount(m_review->result.notes);
    const QString andWarnings = warnings ? u", "_s + counted(warnings, u"warning"_s) : QString();
    if (const DevicePlacement* placement = placementIn(m_review->result))
        return u"%1: %2. %3%4."_s.arg(m_review->title, placement->share(), counted(std::ssize(outputs), u"file"_s),
                                      andWarnings);
    if (!m_review->replacement)
        return u"%1: %2%3."_s.arg(m_review->title, counted(std::ssize(outputs), u"file"_s), andWarnings);
    const QString status = m_status == Status::Pending   ? u"Not applied yet."_s
                           : m_status == Status::Applied ? u"Applied."_s
                                                         : u"Undone."_s;
    const QString from = m_review->source->formatAndVersion();
    QString to = m_review->replacement->formatAndVersion();
    if (const QString name = m_review->source->document->formatName() + u' '; to.startsWith(name))
        to.remove(0, name.size());
    return u"%1%2. %3 → %4. %5"_s.arg(tallyOfChanges(*m_review), andWarnings, from, to, status);
}

void ChangesPanel::fillGroups()
{
    m_groups->clear();
    m_output = 0;
    if (!m_review)
        return;
    QTreeWidgetItem* root = m_groups->invisibleRootItem();
    const ConversionResult& result = m_review->result;
    if (!result.notes.empty())
        addNotes();
    for (Index output = 0; output < result.outputs.size(); ++output) {
        const ConversionOutput& file = result.outputs[output];
        addChanges(file.fileName.isEmpty() ? root
                                           : addItem(root, file.fileName, changeCount(file.changes.get()), output),
                   output);
    }
    m_groups->expandAll();
    for (int row = 0; row < root->childCount(); ++row) {
        QTreeWidgetItem* item = root->child(row);
        const bool isPlainFile =
            result.outputs.size() > 1 && !(placementIn(result) && item->data(0, kOutputRole) == 0)
            && !countThatAffectMeaning(result.outputs[item->data(0, kOutputRole).toUInt()].changes.get());
        if (item->type() == kBookkeepingItem || isPlainFile)
            item->setExpanded(false);
    }
    QTreeWidgetItem* first = m_groups->topLevelItem(0);
    m_groups->setCurrentItem(first && first->isExpanded() ? firstLeaf(first) : first);
    m_groups->scrollToTop();
}

void ChangesPanel::addNotes()
{
    const std::vector<Diagnostic>& notes = m_review->result.notes;
    QTreeWidgetItem* item =
        addItem(m_groups->invisibleRootItem(), u"Warnings and notes"_s, std::ssize(notes), 0, kNotesItem);
    embolden(item);
    if (problemCount(notes))
        item->setForeground(0, Theme::of(palette()).warning);
}

void ChangesPanel::addChanges(QTreeWidgetItem* parent, Index output)
{
    const ChangeList* changes = m_review->result.outputs[output].changes.get();
    if (!changes)
        return;
    const qint64 weighty = countThatAffectMeaning(changes);
    QTreeWidgetItem* meaning = weighty ? addItem(parent, u"Changes that affect meaning"_s, weighty, output) : nullptr;
    std::vector<Index> rest;
    for (Index group = 0; group < changes->groups().size(); ++group) {
        if (meaning && changes->groups()[group].keepsMeaning)
            addGroup(meaning, output, group);
        else
            rest.push_back(group);
    }
    if (meaning)
        embolden(meaning);
    if (!rest.empty() && staysInItsDialect(*m_review)) {
        parent = addItem(parent, u"Bookkeeping"_s, changeCount(changes) - weighty, output, kBookkeepingItem);
        embolden(parent);
    }
    addSteps(parent, output, rest);
}

void ChangesPanel::addSteps(QTreeWidgetItem* parent, Index output, std::span<const Index> groups)
{
    const std::vector<ChangeGroup>& all = m_review->result.outputs[output].changes->groups();
    for (std::size_t first = 0, end = 0; first < groups.size(); first = end) {
        const QString& name = all[groups[first]].step;
        qint64 count = 0;
        for (; end < groups.size() && all[groups[end]].step == name; ++end)
            count += all[groups[end]].count;
        QTreeWidgetItem* step = addItem(parent, name, count, output);
        embolden(step);
        for (const Index group : groups.subspan(first, end - first))
            addGroup(step, output, group);
    }
}

void ChangesPanel::addGroup(QTreeWidgetItem* parent, Index output, Index group)
{
    const ChangeGroup& changes = m_review->result.outputs[output].changes->groups()[group];
    QTreeWidgetItem* item = addItem(parent, changes.reason, changes.count, output);
    item->setData(0, kGroupRole, group);
    item->setIcon(0,
                  themedIcon(changes.keepsMeaning ? u"meaning"_s : changeKindName(changes.kind).section(u' ', 0, 0)));
}

Index ChangesPanel::shownRecord(const Change& change) const
{
    return m_status == Status::Applied ? change.resultRecord : change.sourceRecord;
}

void ChangesPanel::showNotes()
{
    m_reason->setText(u"Choose a row to read all of it."_s);
    m_notes->setRows(static_cast<Index>(m_review->result.notes.size()), [review = m_review](Index row) {
        // A long list of nodes would push the message out of the row.
        constexpr qsizetype kLongestPlace = 24;
        Diagnostic note = review->result.notes[row];
        if (note.place.count(u", "_s) > 1)
            note.place = elided(note.place, kLongestPlace);
        return LazyTable::Row{{severityName(note.severity), note.text()},
                              note.severity == Severity::Note ? &Theme::dimText : &Theme::warning};
    });
}

void ChangesPanel::showGroup(const QTreeWidgetItem* item)
{
    const bool isNotes = m_review && item && item->type() == kNotesItem;
    const bool isBookkeeping = m_review && item && item->type() == kBookkeepingItem;
    m_notes->setVisible(isNotes);
    m_changes->setVisible(!isNotes && !isBookkeeping);
    m_notes->setRows(0, nullptr);
    m_changes->setRows(0, nullptr);
    m_reason->clear();
    if (!m_review || !item)
        return;
    m_output = item->data(0, kOutputRole).toUInt();
    if (isNotes)
        return showNotes();
    if (isBookkeeping) {
        return m_reason->setText(u"These changes give the file's records the names and the form that the later "
                                 "release reads. Unfold the row to see them, step by step."_s);
    }
    if (item->childCount())
        item = firstLeaf(item->child(0));
    if (!item->data(0, kGroupRole).isValid())
        return m_reason->setText(item->text(0));
    showChanges(item->data(0, kGroupRole).toUInt());
}

void ChangesPanel::showChanges(Index group)
{
    const auto changes = m_review->result.outputs[m_output].changes;
    const ChangeGroup& shown = changes->groups()[group];
    const bool isPlacement = m_output == 0 && placementIn(m_review->result);
    const QString kind = isPlacement ? QString() : u", "_s + changeKindName(shown.kind);
    m_reason->setText(printable(u"%1%2: %3"_s.arg(shown.step, kind, shown.reason)));
    const RecordPlaces places(m_status == Status::Applied ? m_review->replacement : m_review->source);
    m_recordOfRow = [=, this](Index row) { return places.placeOf(shownRecord(changes->change(group, row))).record; };
    m_changes->setRows(shown.count, [=, this](Index row) {
        const Change change = changes->change(group, row);
        const auto orAbsent = [](const QString& text) { return text.isEmpty() ? u"—"_s : text; };
        return LazyTable::Row{
            {places.placeOf(shownRecord(change)).name, change.subject, orAbsent(change.before), orAbsent(change.after)},
            &Theme::accent};
    });
    // The subject of a translation is the node or the operator that stands beside it anyway.
    if (shown.count) {
        const Change first = changes->change(group, 0);
        m_changes->setColumnHidden(1, first.subject == first.before
                                          || first.subject == places.placeOf(shownRecord(first)).name);
    }
}

} // namespace irscope
