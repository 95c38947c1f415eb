#include "views/compare/differences_panel.h"

#include "model/core/text.h"
#include "views/compare/difference_marks.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QVBoxLayout>

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

enum DifferenceColumn { kDiffKind, kDiffNode, kDiffBlock, kDiffWhat, kDiffBefore, kDiffAfter, kDiffColumnCount };
constexpr int kDifferencesMeasured = 40;
constexpr qsizetype kUsualValueLength = 36;

LazyTable::Row differenceRow(const DiffChangeList& changes, const DiffEntry& entry, const QString& block)
{
    const ChangeGroup& group = changes.groups()[entry.group];
    const auto value = [](const QString& text, const QString& other) {
        return text.isEmpty() ? u"—"_s : distinctPart(text, other, kUsualValueLength);
    };
    const auto [sign, color] = group.kind == ChangeKind::Filled    ? std::pair(u"+ "_s, &Theme::added)
                               : group.kind == ChangeKind::Dropped ? std::pair(u"− "_s, &Theme::error)
                               : group.kind == ChangeKind::Renamed ? std::pair(u"= "_s, &Theme::dimText)
                                                                   : std::pair(u"~ "_s, &Theme::warning);
    return {{sign + group.step.toLower(), entry.owner.isEmpty() ? u"the model"_s : entry.owner, block,
             entry.elements.isEmpty() ? entry.subject : entry.subject + u": "_s + entry.elements,
             value(entry.before, entry.after), value(entry.after, entry.before)},
            color};
}

} // namespace

DifferencesPanel::DifferencesPanel(QWidget* parent)
    : QWidget(parent)
    , m_summary(plainLabel())
    , m_kinds(new QComboBox)
    , m_verdict(new VerdictBar)
    , m_table(new LazyTable(
          u"Differences"_s,
          {{u"Change"_s, 1}, {u"Node"_s, 1}, {u"Block"_s, 1}, {u"What"_s, 1}, {u"Before"_s, 1}, {u"After"_s}}))
    , m_nothing(plainLabel(u"Operators, attributes, types, wiring and weights are the same in both files."_s))
{
    m_summary->setObjectName(u"Summary"_s);
    m_summary->setWordWrap(true);
    QFont bold = m_summary->font();
    bold.setBold(true);
    m_summary->setFont(bold);
    m_kinds->setObjectName(u"Kind of difference"_s);
    m_kinds->setAccessibleName(m_kinds->objectName());
    m_kinds->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_nothing->setAlignment(Qt::AlignCenter);
    m_nothing->setForegroundRole(QPalette::PlaceholderText);

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 3, 6, 3);
    top->addWidget(m_summary, 1);
    top->addWidget(m_kinds);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_verdict);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_nothing, 1);
    m_nothing->hide();
    m_kinds->hide();

    connect(m_kinds, &QComboBox::activated, this, [this] {
        fillTable();
        step(1);
    });
    connect(m_table, &LazyTable::rowChosen, this,
            [this](Index row) { Q_EMIT entryChosen(m_changes->entry(m_shown.first + row)); });
}

void DifferencesPanel::setComparison(const Comparison& comparison)
{
    m_changes = comparison.changes;
    m_blockOf = nullptr;
    m_summary->setText(sentence(diffSummary(*comparison.diff)));
    m_kinds->clear();
    m_kinds->addItem(u"All differences (%L1)"_s.arg(m_changes->rowCount()));
    for (const ChangeGroup& group : m_changes->groups())
        m_kinds->addItem(u"%1 (%L2)"_s.arg(group.reason.chopped(1)).arg(group.count));
    m_kinds->setVisible(m_changes->groups().size() > 1);
    m_table->setVisible(m_changes->rowCount() > 0);
    m_nothing->setVisible(m_changes->rowCount() == 0);
    fillTable();
}

void DifferencesPanel::setBlockNames(BlockOfEntry blockOf)
{
    const Index row = m_table->currentRow();
    m_blockOf = std::move(blockOf);
    fillTable();
    m_table->showRow(row);
}

void DifferencesPanel::fillTable()
{
    const int group = m_kinds->currentIndex() - 1;
    m_shown = group < 0 ? Range{0, m_changes->rowCount()}
                        : Range{m_changes->firstRowOf(group), m_changes->groups()[group].count};
    m_table->setRows(m_shown.count, [changes = m_changes, blockOf = m_blockOf, first = m_shown.first](Index row) {
        const DiffEntry entry = changes->entry(first + row);
        return differenceRow(*changes, entry, blockOf ? blockOf(entry) : QString());
    });
    m_table->setColumnHidden(kDiffBlock, !m_blockOf);
    fitColumns();
}

/// Each as wide as its first rows need. Where that is too much, the widest give way.
void DifferencesPanel::fitColumns()
{
    const QAbstractItemModel& model = *m_table->model();
    const QFontMetrics text = m_table->fontMetrics();
    const int gap = 4 * text.averageCharWidth();
    std::array<int, kDiffColumnCount> widths{};
    for (int row = -1; row < std::min(model.rowCount(), kDifferencesMeasured); ++row) {
        for (int column = 0; column < kDiffColumnCount; ++column) {
            const QVariant cell = row < 0 ? model.headerData(column, Qt::Horizontal) : model.index(row, column).data();
            if (!m_table->isColumnHidden(column))
                widths.at(column) = std::max(widths.at(column), text.horizontalAdvance(cell.toString()) + gap);
        }
    }
    const int room = std::max(width() - gap, 12 * gap);
    while (std::accumulate(widths.begin(), widths.end(), 0) > room)
        *std::ranges::max_element(widths) -= 1 + gap / 4;
    for (int column = 0; column < kDiffAfter; ++column) {
        if (!m_table->isColumnHidden(column))
            m_table->setColumnWidth(column, widths.at(column));
    }
}

void DifferencesPanel::resizeEvent(QResizeEvent* event)
{
    QWidget::resizeEvent(event);
    fitColumns();
}

void DifferencesPanel::step(int direction)
{
    if (!m_shown.count)
        return;
    const Index current = m_table->currentRow();
    const qint64 from = current != kNone ? qint64{current} : direction > 0 ? -1 : 0;
    m_table->chooseRow(static_cast<Index>((from + direction + m_shown.count) % m_shown.count));
}

void DifferencesPanel::showRow(Index row)
{
    if (row != kNone && (row < m_shown.first || row >= m_shown.first + m_shown.count)) {
        m_kinds->setCurrentIndex(0);
        fillTable();
    }
    m_table->showRow(row == kNone ? kNone : row - m_shown.first);
}

} // namespace irscope
