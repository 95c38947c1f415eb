#include "views/panels/totals_panel.h"

#include "model/core/text.h"
#include "views/cost_heat.h"
#include "views/panels/empty_note.h"
#include "views/panels/explanations.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLocale>
#include <QVBoxLayout>

#include <algorithm>
#include <map>

namespace irscope {
namespace {

enum Column { kNodeColumn, kOperatorColumn, kCountColumn, kFirstMeasure };
enum TotalsGrouping { kByOperator, kByNode, kByBlock };
constexpr int kFormulaWidth = 38;

QList<LazyTable::Column> columns()
{
    QList<LazyTable::Column> all{{u"Name"_s}, {u"Operator"_s}, {u"Count"_s, 9, true}};
    for (const CostMeasure& measure : kCostMeasures)
        all.push_back({measure.title, 17, true});
    return all;
}

std::pair<qint64, Index> sortKey(const TotalsTable::Row& row, int column)
{
    if (column == kNodeColumn)
        return {row.block, row.node};
    if (column < kFirstMeasure)
        return {column == kOperatorColumn ? row.operatorRank : row.count, 0};
    // What is unknown counts for more than zero, since it may be.
    const Total& total = row.costs.*kCostMeasures.at(column - kFirstMeasure).total;
    return {total.known, !total.isNumber()};
}

/// Equal rows stay in the model's order. Only small keys move, since this runs on the GUI thread.
std::vector<Index> sortedOrder(const std::vector<TotalsTable::Row>& rows, int column, Qt::SortOrder direction)
{
    struct Key {
        qint64 major = 0;
        Index minor = 0;
        Index row = 0;
    };
    std::vector<Key> keys;
    keys.reserve(rows.size());
    for (const TotalsTable::Row& row : rows) {
        const auto [major, minor] = sortKey(row, column);
        const bool ascends = direction == Qt::AscendingOrder;
        keys.push_back({ascends ? major : ~major, ascends ? minor : ~minor, static_cast<Index>(keys.size())});
    }
    std::ranges::stable_sort(
        keys, [](const Key& a, const Key& b) { return a.major != b.major ? a.major < b.major : a.minor < b.minor; });
    std::vector<Index> order(keys.size());
    std::ranges::transform(keys, order.begin(), &Key::row);
    return order;
}

void rankOperators(std::vector<TotalsTable::Row>& rows, const Graph& graph)
{
    std::map<QString, Index> ranks;
    for (const TotalsTable::Row& row : rows)
        ranks.try_emplace(graph.nodes[row.node].op);
    for (Index next = 0; auto& [op, rank] : ranks)
        rank = next++;
    for (TotalsTable::Row& row : rows)
        row.operatorRank = ranks[graph.nodes[row.node].op];
}

/// "1,814,073,344 (1.81 G)".
QString exactAndRounded(const Total& total)
{
    return total.isNumber() && total.known >= 10'000 ? u"%1 (%2)"_s.arg(total.text(), total.roundedText())
                                                     : total.text();
}

QString totalsSummary(const Costs& model)
{
    const Total& bytes = model.parameterBytes;
    const QString size = QLocale(QLocale::English).formattedDataSize(bytes.known, 1);
    return u"MACs: %1. Parameters: %2%3."_s.arg(exactAndRounded(model.macs), exactAndRounded(model.parameters),
                                                bytes.isNumber() && bytes.known ? u" in "_s + size : QString());
}

} // namespace

TotalsTable totalsTable(const SnapshotPtr& snapshot, Progress& progress)
{
    const Graph& graph = snapshot->graph;
    TotalsTable table{.snapshot = snapshot, .totals = totalsOf(*snapshot, progress)};
    const Totals& totals = table.totals;
    table.blocks = findBlocks(*snapshot, totals, progress);
    for (Index index = graph.functions.size(); index < table.blocks.blocks.size(); ++index) {
        const ModelBlock& block = table.blocks.blocks[index];
        table.byBlock.push_back({block.firstNode, block.operators, block.costs, index});
    }
    QHash<QString, std::size_t> rowOfOperator;
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        if (node.computes())
            table.byNode.push_back({index, 1, totals.nodes[index]});
        if (node.kind != NodeKind::Operator)
            continue;
        if (!rowOfOperator.contains(node.op)) {
            rowOfOperator.insert(node.op, table.byOperator.size());
            table.byOperator.push_back({index, 0});
        }
        TotalsTable::Row& row = table.byOperator[rowOfOperator.value(node.op)];
        ++row.count;
        row.costs += totals.nodes[index];
    }
    for (auto* rows : {&table.byNode, &table.byOperator})
        rankOperators(*rows, graph);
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
    m_grouping->addItems({u"By operator"_s, u"By node"_s, u"By block"_s});
    m_grouping->setObjectName(u"Rows"_s);
    m_coloring->addItem(u"Colour by category"_s);
    for (const CostMeasure& measure : kCostMeasures)
        m_coloring->addItem(
            u"Colour by "_s
            + (measure.total == &Costs::macs ? QString(measure.title) : QString(measure.title).toLower()));
    m_coloring->setObjectName(u"Colour"_s);
    QHeaderView* header = m_view->horizontalHeader();
    m_view->makeSortable(header->count() - 1, Qt::DescendingOrder);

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
    connect(m_view, &LazyTable::rowChosen, this, [this](Index index) {
        const TotalsTable::Row& row = rows()[m_order[index]];
        if (row.block == kNone)
            Q_EMIT nodeChosen(row.node);
        else
            Q_EMIT blockChosen(row.block);
    });
}

void TotalsPanel::setTable(TotalsTable table)
{
    m_table = std::move(table);
    m_summary->setText(m_table.snapshot ? totalsSummary(m_table.totals.model) : u"Counting…"_s);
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

const std::vector<TotalsTable::Row>& TotalsPanel::rows() const
{
    const int grouping = m_grouping->currentIndex();
    return grouping == kByBlock ? m_table.byBlock : grouping == kByNode ? m_table.byNode : m_table.byOperator;
}

void TotalsPanel::arrange()
{
    using Row = TotalsTable::Row;
    const QHeaderView* header = m_view->horizontalHeader();
    const auto nodeOf = [this](const Row& row) -> const Node& { return m_table.snapshot->graph.nodes[row.node]; };
    m_order = sortedOrder(rows(), header->sortIndicatorSection(), header->sortIndicatorOrder());

    // A formula needs the room that the first column otherwise takes.
    if (m_table.totals.model.macs.symbolic != 0)
        m_view->setColumnWidth(header->count() - 1, std::max(header->sectionSize(header->count() - 1),
                                                             kFormulaWidth * fontMetrics().horizontalAdvance(u'0')));
    m_view->setColumnHidden(kNodeColumn, m_grouping->currentIndex() == kByOperator);
    m_view->setColumnHidden(kOperatorColumn, m_grouping->currentIndex() == kByBlock);
    m_view->setColumnHidden(kCountColumn, m_grouping->currentIndex() == kByNode);
    sayWhenEmpty(*m_view, m_grouping->currentIndex() == kByBlock
                              ? u"The cost of each block would be here, but none was found. Choose By node."_s
                              : u"The cost of each operator will be here, if the file has any."_s);
    m_view->setRows(static_cast<Index>(rows().size()), [this, nodeOf](Index index) {
        const Row& row = rows()[m_order[index]];
        const Graph& graph = m_table.snapshot->graph;
        QString name = row.block == kNone ? nodeOf(row).id : m_table.blocks.pathOf(row.block);
        if (row.block != kNone && nodeOf(row).function != graph.entry)
            name.prepend(graph.functions[nodeOf(row).function].name + u": "_s);
        QStringList cells{name, nodeOf(row).op, Total{row.count}.text()};
        QStringList toolTips(cells.size());
        for (const CostMeasure& measure : kCostMeasures) {
            cells << (row.costs.*measure.total).shortText();
            toolTips << costToolTip(*m_table.snapshot, m_table.totals, row.costs, row.node, measure.total);
        }
        return LazyTable::Row{cells, &Theme::accent, toolTips};
    });
}

void TotalsPanel::color()
{
    const int choice = m_coloring->currentIndex();
    Q_EMIT heatChanged(m_table.snapshot && choice
                           ? costHeat(m_table.snapshot->graph, m_table.totals, kCostMeasures.at(choice - 1))
                           : Heat());
}

} // namespace irscope
