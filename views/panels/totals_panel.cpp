#include "views/panels/totals_panel.h"

#include "model/core/text.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QVBoxLayout>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

struct Measure {
    QLatin1StringView title;
    Total Costs::*total;
};

constexpr std::array<Measure, 4> kMeasures{{{"Parameters"_L1, &Costs::parameters},
                                            {"Parameter bytes"_L1, &Costs::parameterBytes},
                                            {"Result bytes"_L1, &Costs::resultBytes},
                                            {"MACs"_L1, &Costs::macs}}};
enum Column { kNodeColumn, kOperatorColumn, kCountColumn, kFirstMeasure };
constexpr int kFormulaWidth = 38;

QList<LazyTable::Column> columns()
{
    QList<LazyTable::Column> all{{u"Node"_s}, {u"Operator"_s}, {u"Count"_s, 9, true}};
    for (const Measure& measure : kMeasures)
        all.push_back({measure.title, 17, true});
    return all;
}

/// What is unknown counts for more than zero, since it may be.
std::pair<qint64, bool> sortKey(const Total& total)
{
    return {total.known, !total.isNumber()};
}

} // namespace

TotalsTable totalsTable(const SnapshotPtr& snapshot, Progress& progress)
{
    const Graph& graph = snapshot->graph;
    const Totals totals = totalsOf(*snapshot, progress);
    TotalsTable table{snapshot, totals.model};
    QHash<QString, std::size_t> rowOfOperator;
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        if (node.kind == NodeKind::Operator || node.kind == NodeKind::Call || node.kind == NodeKind::Control)
            table.byNode.push_back({index, 1, totals.nodes[index]});
        if (node.kind != NodeKind::Operator)
            continue;
        if (!rowOfOperator.contains(node.op)) {
            rowOfOperator.insert(node.op, table.byOperator.size());
            table.byOperator.push_back({index, 0});
        }
        TotalsTable::Row& row = table.byOperator[rowOfOperator.value(node.op)];
        ++row.count;
        for (const Measure& measure : kMeasures)
            row.costs.*measure.total += totals.nodes[index].*measure.total;
    }
    return table;
}

TotalsPanel::TotalsPanel(QWidget* parent)
    : QWidget(parent)
    , m_summary(plainLabel())
    , m_grouping(new QComboBox)
    , m_coloring(new QComboBox)
    , m_view(new LazyTable(u"Totals"_s, columns()))
{
    m_summary->setObjectName(u"Model totals"_s);
    m_summary->setWordWrap(true);
    m_grouping->addItems({u"By operator"_s, u"By node"_s});
    m_grouping->setObjectName(u"Rows"_s);
    m_coloring->addItem(u"Colour by category"_s);
    for (const Measure& measure : kMeasures)
        m_coloring->addItem(
            u"Colour by "_s
            + (measure.total == &Costs::macs ? QString(measure.title) : QString(measure.title).toLower()));
    m_coloring->setObjectName(u"Colour"_s);
    QHeaderView* header = m_view->horizontalHeader();
    header->setSectionsClickable(true);
    header->setSortIndicatorShown(true);
    header->setSortIndicator(header->count() - 1, Qt::DescendingOrder);

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 6, 4);
    top->setSpacing(6);
    top->addWidget(m_summary, 1);
    for (QComboBox* choice : {m_grouping, m_coloring}) {
        choice->setAccessibleName(choice->objectName());
        top->addWidget(choice);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_view, 1);

    connect(header, &QHeaderView::sortIndicatorChanged, this, &TotalsPanel::arrange);
    connect(m_grouping, &QComboBox::currentIndexChanged, this, &TotalsPanel::arrange);
    connect(m_coloring, &QComboBox::currentIndexChanged, this, &TotalsPanel::color);
    connect(m_view, &LazyTable::rowChosen, this, [this](Index row) { Q_EMIT nodeChosen(rows()[row].node); });
}

void TotalsPanel::setTable(TotalsTable table)
{
    m_table = std::move(table);
    const Costs& model = m_table.model;
    m_summary->setText(!m_table.snapshot ? u"Counting…"_s
                                         : u"Parameters: %1. Their bytes: %2. MACs: %3."_s.arg(
                                             model.parameters.text(), model.parameterBytes.text(), model.macs.text()));
    arrange();
    color();
    if (!m_table.snapshot && (isVisible() || m_coloring->currentIndex()))
        Q_EMIT tableRequested();
}

void TotalsPanel::showEvent(QShowEvent* /*event*/)
{
    if (!m_table.snapshot)
        Q_EMIT tableRequested();
}

std::vector<TotalsTable::Row>& TotalsPanel::rows()
{
    return m_grouping->currentIndex() ? m_table.byNode : m_table.byOperator;
}

void TotalsPanel::arrange()
{
    using Row = TotalsTable::Row;
    const QHeaderView* header = m_view->horizontalHeader();
    const int column = header->sortIndicatorSection();
    const auto nodeOf = [this](const Row& row) -> const Node& { return m_table.snapshot->graph.nodes[row.node]; };
    const auto isLess = [&](const Row& left, const Row& right) {
        if (column == kOperatorColumn)
            return nodeOf(left).op < nodeOf(right).op;
        if (column < kFirstMeasure)
            return column == kNodeColumn ? left.node < right.node : left.count < right.count;
        const auto total = kMeasures.at(column - kFirstMeasure).total;
        return sortKey(left.costs.*total) < sortKey(right.costs.*total);
    };
    const bool descends = header->sortIndicatorOrder() == Qt::DescendingOrder;
    std::ranges::stable_sort(rows(), [&](const Row& left, const Row& right) {
        return descends ? isLess(right, left) : isLess(left, right);
    });

    // A formula needs the room that the first column otherwise takes.
    if (m_table.model.macs.symbolic != 0)
        m_view->setColumnWidth(header->count() - 1, std::max(header->sectionSize(header->count() - 1),
                                                             kFormulaWidth * fontMetrics().horizontalAdvance(u'0')));
    m_view->setColumnHidden(kNodeColumn, m_grouping->currentIndex() == 0);
    m_view->setColumnHidden(kCountColumn, m_grouping->currentIndex() != 0);
    m_view->setRows(static_cast<Index>(rows().size()), [this, nodeOf](Index index) {
        const Row& row = rows()[index];
        QStringList cells{nodeOf(row).id, nodeOf(row).op, Total{row.count}.text()};
        for (const Measure& measure : kMeasures)
            cells << (row.costs.*measure.total).shortText();
        return LazyTable::Row{cells, &Theme::accent};
    });
}

void TotalsPanel::color()
{
    Heat heat;
    if (m_table.snapshot && m_coloring->currentIndex()) {
        const auto measure = kMeasures.at(m_coloring->currentIndex() - 1).total;
        qint64 most = 1;
        for (const TotalsTable::Row& row : m_table.byNode)
            most = std::max<qint64>(most, (row.costs.*measure).known);
        heat = {kMeasures.at(m_coloring->currentIndex() - 1).title, u"0"_s, Total{most}.text()};
        heat.colors.resize(m_table.snapshot->graph.nodes.size());
        for (const TotalsTable::Row& row : m_table.byNode) {
            const auto value = (row.costs.*measure).value();
            if (!value)
                heat.keys = {{kUnknownHeat, u"unknown"_s}};
            heat.colors[row.node] =
                value ? heatColor(std::sqrt(static_cast<double>(*value) / static_cast<double>(most))) : kUnknownHeat;
        }
    }
    Q_EMIT heatChanged(heat);
}

} // namespace irscope
