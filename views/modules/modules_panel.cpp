#include "views/modules/modules_panel.h"

#include "model/core/text.h"
#include "views/modules/module_text.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QShortcut>
#include <QToolButton>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope::modules {
namespace {

constexpr int kLeastPanelWidth = 270;

QList<LazyTable::Column> columnsFor(const containers::Collection& collection)
{
    const auto digits = static_cast<int>(QString::number(collection.modules.size()).size());
    const LazyTable::Column number{u"#"_s, digits + 2, true};
    if (collection.kind() == containers::Kind::Log)
        return {{u"Changed"_s, 3}, number, {u"Pass"_s}, {u"Results"_s, 3}};
    if (collection.modules.back().tuning)
        return {number, {u"Workload"_s}, {u"Best"_s, 10, true}};
    return {number, {u"Module"_s}};
}

LazyTable::Row rowFor(const containers::Collection& collection, Index position, const QHash<Index, Severity>& searched)
{
    using Change = containers::PassStep::Change;
    const containers::Module& module = collection.modules[position];
    if (collection.kind() != containers::Kind::Log)
        return {{QString::number(position), module.name, bestTimeOf(module)}, &Theme::dimText};
    const Change change = module.step.change;
    const QString mark = change == Change::Changed       ? u"●"_s
                         : change == Change::ByOuterPass ? u"○"_s
                         : hidesItsPass(module)          ? u"–"_s
                                                         : QString();
    static const QStringList kOutcomes{u"✓"_s, u"?"_s, u"✗"_s};
    const QString outcome = searched.contains(position) ? kOutcomes[static_cast<int>(searched[position])] : QString();
    return {{mark, QString::number(position), indentedName(module), outcome}, &Theme::warning};
}

QToolButton* timelineButton(const QString& name, const QString& tip, const QKeySequence& keys = {})
{
    auto* button = new QToolButton;
    button->setText(name);
    button->setObjectName(name);
    button->setAutoRaise(true);
    // The button's own shortcut would wait for an animation, and drop the steps of a key that is held.
    if (!keys.isEmpty())
        QObject::connect(new QShortcut(keys, button), &QShortcut::activated, button, &QToolButton::click);
    button->setToolTip(keys.isEmpty() ? tip : u"%1 (%2)"_s.arg(tip, keys.toString(QKeySequence::NativeText)));
    return button;
}

} // namespace

ModulesPanel::ModulesPanel(containers::CollectionPtr collection, QWidget* parent)
    : QWidget(parent)
    , m_collection(std::move(collection))
    , m_table(new LazyTable(u"Modules"_s, columnsFor(*m_collection)))
    , m_outcome(plainLabel())
{
    const bool isTimeline = m_collection->kind() == containers::Kind::Log && m_collection->modules.size() > 1;
    QLabel* summary = plainLabel(summaryOf(*m_collection));
    summary->setObjectName(u"Modules summary"_s);
    summary->setForegroundRole(QPalette::PlaceholderText);
    m_table->horizontalHeader()->hide();
    m_table->setTextElideMode(m_collection->kind() == containers::Kind::Archive ? Qt::ElideMiddle : Qt::ElideRight);
    m_outcome->setObjectName(u"Outcome"_s);
    m_outcome->setWordWrap(true);
    m_outcome->hide();

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(6, 6, 6, 4);
    heading->addWidget(summary, 1);
    auto* footer = new QVBoxLayout;
    footer->setContentsMargins(6, 4, 6, 4);
    footer->setSpacing(4);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    if (isTimeline) {
        m_changesOnly = new QCheckBox(u"Changed only"_s);
        m_changesOnly->setObjectName(u"Only changes"_s);
        m_changesOnly->setToolTip(u"List only the passes that changed something"_s);
        connect(m_changesOnly, &QCheckBox::toggled, this, &ModulesPanel::fillRows);
        heading->addWidget(m_changesOnly);
        layout->addWidget(makeTimelineBar());
    }
    if (isTimeline || m_collection->kind() == containers::Kind::Database) {
        auto* button = new QPushButton(isTimeline ? u"Find Where the Results Change"_s : u"Upgrade All Workloads…"_s);
        button->setObjectName(isTimeline ? u"Find pass"_s : u"Upgrade all"_s);
        button->setToolTip(isTimeline ? u"Run each changed dump beside the one before its pass"_s
                                      : u"Rewrite the file of workloads line for line"_s);
        connect(button, &QPushButton::clicked, this,
                isTimeline ? &ModulesPanel::searchRequested : &ModulesPanel::upgradeRequested);
        footer->addWidget(button);
    }
    footer->addWidget(m_outcome);
    layout->addLayout(heading);
    layout->addWidget(m_table, 1);
    layout->addLayout(footer);
    setMinimumWidth(kLeastPanelWidth);
    setFocusProxy(m_table);
    // A short list leaves its room to what stands below.
    constexpr std::size_t kMostRowsFitted = 12;
    if (!isTimeline && m_collection->modules.size() <= kMostRowsFitted) {
        m_table->setFixedHeight(static_cast<int>(m_collection->modules.size())
                                * m_table->verticalHeader()->defaultSectionSize());
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    }

    connect(m_table, &LazyTable::rowChosen, this, [this](Index row) {
        m_current = m_rows[row];
        Q_EMIT moduleChosen(m_current);
    });
    fillRows();
}

QWidget* ModulesPanel::makeTimelineBar()
{
    QToolButton* previous = timelineButton(u"Previous dump"_s, u"The previous dump"_s, Qt::ALT | Qt::Key_PageUp);
    QToolButton* next = timelineButton(u"Next dump"_s, u"The next dump"_s, Qt::ALT | Qt::Key_PageDown);
    previous->setIcon(themedIcon(u"up"_s));
    next->setIcon(themedIcon(u"down"_s));
    connect(previous, &QToolButton::clicked, this, [this] { step(-1); });
    connect(next, &QToolButton::clicked, this, [this] { step(1); });
    m_graph = timelineButton(u"Graph"_s, u"Show the dump alone"_s);
    m_diff = timelineButton(u"Diff"_s, u"Show the dump beside the one before its pass"_s);
    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(4, 3, 6, 0);
    layout->setSpacing(2);
    layout->addWidget(previous);
    layout->addWidget(next);
    layout->addStretch();
    for (QToolButton* view : {m_graph, m_diff}) {
        view->setCheckable(true);
        view->setAutoRaise(false);
        view->setMinimumWidth(60);
        connect(view, &QToolButton::clicked, this, [this, view] {
            setWantsDiff(view == m_diff);
            Q_EMIT viewChosen();
        });
        layout->addWidget(view);
    }
    setWantsDiff(false);
    return bar;
}

void ModulesPanel::fillRows()
{
    m_rows.clear();
    const bool listsAll = !m_changesOnly || !m_changesOnly->isChecked();
    for (Index module = 0; module < m_collection->modules.size(); ++module) {
        // The dump on show stays, or nothing would say which it is.
        if (listsAll || module == m_current
            || m_collection->modules[module].step.change == containers::PassStep::Change::Changed)
            m_rows.push_back(module);
    }
    m_table->setRows(static_cast<Index>(m_rows.size()),
                     [this](Index row) { return rowFor(*m_collection, m_rows[row], m_searched); });
    setCurrent(m_current);
}

void ModulesPanel::setCurrent(Index module)
{
    m_current = module;
    const auto row = std::ranges::lower_bound(m_rows, module);
    m_table->showRow(row != m_rows.end() && *row == module ? static_cast<Index>(row - m_rows.begin()) : kNone);
    // It has its size only once it is laid out.
    QMetaObject::invokeMethod(
        m_table, [table = m_table] { table->scrollTo(table->currentIndex()); }, Qt::QueuedConnection);
}

void ModulesPanel::step(int direction)
{
    const auto row = direction > 0 ? std::ranges::upper_bound(m_rows, m_current) - m_rows.begin()
                                   : std::ranges::lower_bound(m_rows, m_current) - m_rows.begin() - 1;
    if (row >= 0 && row < std::ssize(m_rows))
        m_table->chooseRow(static_cast<Index>(row));
}

bool ModulesPanel::wantsDiff() const
{
    return m_diff && m_diff->isChecked();
}

void ModulesPanel::setWantsDiff(bool wantsDiff)
{
    if (m_diff) {
        m_diff->setChecked(wantsDiff);
        m_graph->setChecked(!wantsDiff);
    }
}

void ModulesPanel::markSearched(QHash<Index, Severity> outcomes)
{
    m_searched = std::move(outcomes);
    fillRows();
}

void ModulesPanel::showOutcome(std::optional<Severity> severity, const QString& text, const QStringList& details)
{
    const Theme& theme = Theme::of(palette());
    QPalette colours;
    if (severity && severity != Severity::Note)
        colours.setColor(QPalette::WindowText, severity == Severity::Error ? theme.error : theme.warning);
    m_outcome->setPalette(colours);
    m_outcome->setText(text);
    m_outcome->setToolTip(plainToolTip(details));
    m_outcome->setVisible(!text.isEmpty());
}

} // namespace irscope::modules
