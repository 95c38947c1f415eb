#include "views/panels/inspector_pages.h"

#include "model/analysis/inferred_types.h"
#include "model/analysis/real_scale.h"
#include "model/analysis/signature.h"
#include "model/analysis/units.h"
#include "model/registry/operator_registry.h"
#include "views/panels/explanations.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

constexpr std::size_t kMostRows = 60;
constexpr std::size_t kValuesShown = 24;
constexpr std::size_t kScalesShown = 8;

class Page {
public:
    using Cell = AlignedPage::Cell;
    using Row = AlignedPage::Row;
    using Section = AlignedPage::Section;

    Page(const Snapshot& snapshot, AlignedPage heading)
        : m_snapshot(snapshot)
        , m_graph(snapshot.graph)
        , m_page(std::move(heading))
    {
    }

    AlignedPage take() { return std::move(m_page); }

    static Cell dim(const QString& text) { return {.text = text, .tone = Cell::Tone::Dim}; }
    static Cell link(QLatin1StringView scheme, Index index, const QString& text)
    {
        return {text, u"%1:%2"_s.arg(scheme, QString::number(index)), Cell::Fit::ElideMiddle};
    }
    Cell nodeLink(Index node) const { return link(kNodeLink, node, m_graph.nodes[node].id); }
    Cell recordLink(Index index) const
    {
        return link(kRecordLink, index, u"#%1 %2"_s.arg(index).arg(m_snapshot.document->records().typeName(index)));
    }

    /// The reference lasts until the next section.
    Section& section(const QString& title, std::size_t count = 0, const std::function<Row(std::size_t)>& rowAt = {})
    {
        Section& added = m_page.sections.emplace_back(Section{title});
        for (std::size_t position = 0; position < std::min(count, kMostRows); ++position)
            added.rows.push_back(rowAt(position));
        if (count > kMostRows)
            added.remarks << u"and %1 more"_s.arg(count - kMostRows);
        return added;
    }

    void attributes(const QString& title, std::span<const Attribute> all)
    {
        section(title, all.size(), [&](std::size_t position) {
            const AttributeValue& value = all[position].value;
            const QString text = value.text();
            return Row{
                all[position].name,
                {{.text = text.isEmpty() ? u"\"\""_s : text, .note = value.isNull() ? QString() : value.typeName()}}};
        });
    }

    Section& ports(const QString& title, const std::vector<Port>& all)
    {
        return section(title, all.size(), [&](std::size_t row) {
            Cell type = link(kNodeLink, all[row].node, all[row].typeText());
            type.fit = Cell::Fit::Wrap;
            return Row{all[row].name, {type}};
        });
    }

    void operands(const Node& node)
    {
        section(u"Inputs"_s, node.operands.count, [&](std::size_t position) {
            const Operand& operand = m_graph.operandsOf(node)[position];
            if (operand.value == kNone)
                return Row{roleOf(node, position), {dim(u"absent"_s)}};
            const Value& value = m_graph.values[operand.value];
            const Range results = m_graph.nodes[value.producer].results;
            Cell source = nodeLink(value.producer);
            if (results.count > 1)
                source.note = u"result %1"_s.arg(operand.value - results.first);
            return Row{roleOf(node, position), {typeOf(value), source}};
        });
    }

    void results(Index index)
    {
        const Node& node = m_graph.nodes[index];
        Section& added = section(u"Outputs"_s, node.results.count, [&](std::size_t position) {
            const Value& value = m_graph.resultsOf(node)[position];
            const QString number = node.results.count > 1 ? u"result %1"_s.arg(position) : u"result"_s;
            Row row{value.name.isEmpty() ? number : value.name, {typeOf(value)}};
            if (value.isTypeInferred)
                row.lines.front().note = u"inferred"_s;
            for (const Attribute& attribute : value.attributes.of(m_graph.attributes))
                row.lines.push_back(dim(attribute.name + u' ' + attribute.value.text()));
            return row;
        });
        const std::vector<Diagnostic>& gaps = m_snapshot.typeGaps;
        const auto own = std::ranges::find(gaps, node.record, &Diagnostic::record);
        if (std::ranges::count(m_graph.resultsOf(node), kNone, &Value::type))
            added.remarks << whyTypeIsUnknown(m_snapshot, index);
        else if (own != gaps.end() && node.record != kNone)
            added.remarks << own->message;
    }

    void scales(const Node& node)
    {
        const std::vector<double> all = realScalesOf(m_graph, node, *m_snapshot.operators);
        if (all.empty())
            return;
        const auto text = [](double scale) { return QString::number(scale, 'g', 6); };
        std::vector<Row>& rows = section(u"Quantization"_s).rows;
        if (all.size() == 1)
            return rows.push_back({u"real scale"_s, {{text(all.front())}}});
        const auto [least, most] = std::ranges::minmax(all);
        QStringList first;
        for (const double scale : std::span(all).first(std::min(all.size(), kScalesShown)))
            first << text(scale);
        rows.push_back({u"real scale"_s, {{u"%1 to %2"_s.arg(text(least), text(most))}}});
        rows.push_back({counted(std::ssize(all), u"channel"_s),
                        {{first.join(u", "_s) + (all.size() > kScalesShown ? u", …"_s : QString())}}});
    }

    /// Of one node, or for kNone of a function or of the model.
    void costs(const QString& title, const Totals& totals, const Costs& own, Index node)
    {
        static const std::array kShown{
            std::pair{u"MACs"_s, &Costs::macs}, std::pair{u"parameters"_s, &Costs::parameters},
            std::pair{u"weights' size"_s, &Costs::parameterBytes}, std::pair{u"results' size"_s, &Costs::resultBytes}};
        Section& added = section(title);
        for (const auto& [name, measure] : kShown) {
            const Total& total = own.*measure;
            const Total& whole = totals.model.*measure;
            if (total == Total())
                continue;
            Cell cell{roundedCost(own, measure)};
            const bool isInEntry = node != kNone && m_graph.nodes[node].function == m_graph.entry;
            if (isInEntry && measure == &Costs::macs && total.isNumber() && whole.isNumber())
                cell.note = shareText(total.known, whole.known) + u" of all"_s;
            else if (total.isNumber() && total.known >= 1000)
                cell.note = total.text();
            added.rows.push_back({name, {cell}});
            const Index cause = !total.unknownNodes ? kNone : node != kNone ? node : firstUnknown(totals, measure);
            if (cause == kNone)
                continue;
            if (node == kNone) {
                Cell first = nodeLink(cause);
                first.note = total.unknownNodes > 1 ? u"and %1 more"_s.arg(total.unknownNodes - 1) : QString();
                added.rows.push_back({u"because of"_s, {first}});
            }
            added.remarks << whyCostIsUnknown(m_snapshot, cause, measure);
        }
        added.remarks.removeDuplicates();
    }

    void profiles(const ProfileNeeds& needs)
    {
        const auto linesOf = [&](const std::vector<ProfileNeed>& all, const QString& ifNone) {
            std::vector<Cell> lines;
            for (const ProfileNeed& need : all) {
                lines.push_back(link(kNodeLink, need.firstNode, need.name));
                lines.back().note = counted(need.nodeCount, u"node"_s);
            }
            return lines.empty() ? std::vector<Cell>{Cell{ifNone}} : lines;
        };
        Section& added = section(u"Needs of TOSA 1.0"_s);
        added.rows.push_back({u"profiles"_s, linesOf(needs.profiles, u"PRO-INT or PRO-FP"_s)});
        added.rows.push_back({u"extensions"_s, linesOf(needs.extensions, u"none"_s)});
        if (needs.outside.empty())
            return;
        added.rows.push_back({u"in no profile"_s, linesOf(needs.outside, {})});
        added.remarks << u"TOSA 1.0 does not have these operators with these types."_s;
    }

    /// The node's own elements, or the first of each constant that it takes.
    void constants(const Node& node)
    {
        std::vector<Row>& rows = section(u"Values"_s).rows;
        if (const Value* own = m_graph.mainValue(node); own && own->tensor) {
            const Tensor& tensor = *own->tensor;
            rows.push_back({u"elements"_s,
                            {{.text = Total{tensor.elementCount()}.text(),
                              .note = roundedBytes(static_cast<qint64>(tensor.byteCount))}}});
            return rows.push_back({u"values"_s, {{elementsOf(tensor)}}});
        }
        for (std::size_t position = 0; position < node.operands.count && rows.size() < kMostRows; ++position) {
            const Index value = m_graph.operandsOf(node)[position].value;
            if (const Tensor* tensor = value == kNone ? nullptr : m_graph.values[value].tensor.get())
                rows.push_back({roleOf(node, position), {{elementsOf(*tensor), {}, Cell::Fit::ElideEnd}}});
        }
    }

    void users(const Node& node)
    {
        std::vector<Index> all;
        for (Index result = 0; result < node.results.count; ++result)
            std::ranges::unique_copy(m_graph.usersOf[node.results.first + result], std::back_inserter(all));
        section(u"Used by"_s, all.size(), [&](std::size_t position) {
            const Node& user = m_graph.nodes[all[position]];
            return Row{user.kind == NodeKind::Output ? u"output"_s : user.title(), {nodeLink(all[position])}};
        });
    }

    void bodies(const Node& node)
    {
        section(u"Opens"_s, node.bodies.count, [&](std::size_t position) {
            const Index body = m_graph.bodiesOf(node)[position];
            return Row{counted(static_cast<qint64>(m_graph.nodesOf[body].size()), u"node"_s),
                       {link(kFunctionLink, body, m_graph.functions[body].name)}};
        });
    }

    void registryColumns(const QString& op)
    {
        const OperatorRegistry& operators = *m_snapshot.operators;
        const Index entry = operators.find(op);
        Section& added = section(u"Registry"_s);
        added.folds = true;
        for (const QString& column : operators.mapNames()) {
            const AttributeRegistry::Cell cell = operators.cell(entry, column);
            const QString text = cellText(cell.value);
            const bool isUsers = cell.priority > OperatorRegistry::kBuiltInPriority;
            if (text.isEmpty() || (column == column::kDescription && !isUsers))
                continue;
            added.rows.push_back({column, {{text}}});
            if (isUsers)
                added.rows.back().lines.push_back(dim(u"from "_s + cell.origin));
        }
    }

    void record(Index index, bool folds)
    {
        const Records& records = m_snapshot.document->records();
        if (index >= records.count())
            return;
        const auto rowAt = [&](std::size_t position) {
            if (position == 0)
                return Row{u"record"_s, {recordLink(index)}};
            const RecordEntry entry = records.entry(index, static_cast<Index>(position - 1));
            return Row{entry.name, {entry.target == kNone ? Cell{entry.text} : recordLink(entry.target)}};
        };
        section(u"Raw record"_s, records.entryCount(index) + 1, rowAt).folds = folds;
    }

private:
    QString roleOf(const Node& node, std::size_t position) const
    {
        const QString& role = m_graph.operandsOf(node)[position].role;
        return role.isEmpty() ? u"operand %1"_s.arg(position) : role;
    }

    Cell typeOf(const Value& value) const
    {
        return value.type == kNone ? Cell{.text = u"unknown type"_s, .tone = Cell::Tone::Warning}
                                   : Cell{markedTypeText(m_graph, &value)};
    }

    static QString elementsOf(const Tensor& tensor)
    {
        const std::vector<QString> values = tensor.leadingValues(kValuesShown);
        if (values.empty())
            return tensor.elementCount() ? u"unreadable"_s : u"none"_s;
        return QStringList(values.begin(), values.end()).join(u", "_s)
               + (tensor.elementCount() > std::ssize(values) ? u", …"_s : QString());
    }

    /// One of the entry function that computes, if there is one.
    Index firstUnknown(const Totals& totals, Total Costs::*measure) const
    {
        const std::span<const Index> nodes = m_graph.nodesOf[m_graph.entry];
        const auto found =
            std::ranges::find_if(nodes, [&](Index node) { return (totals.nodes[node].*measure).unknownNodes > 0; });
        return found == nodes.end() ? kNone : *found;
    }

    const Snapshot& m_snapshot;
    const Graph& m_graph;
    AlignedPage m_page;
};

QString roleText(const Node& node)
{
    if (node.kind == NodeKind::Constant)
        return u"constant"_s;
    if (node.kind == NodeKind::Input)
        return node.isWeight ? u"weight"_s : u"input"_s;
    return node.kind == NodeKind::Output ? u"output"_s : node.op;
}

} // namespace

InspectorFacts inspectorFactsOf(const SnapshotPtr& snapshot, Progress& progress)
{
    return {snapshot, totalsOf(*snapshot, progress), profileNeedsOf(snapshot->graph, *snapshot->operators, progress)};
}

AlignedPage modelPage(const Snapshot& snapshot, Index function, const InspectorFacts* facts, const QString& values)
{
    const Graph& graph = snapshot.graph;
    std::vector<std::pair<QString, qint64>> counts(snapshot.operatorCounts.keyValueBegin(),
                                                   snapshot.operatorCounts.keyValueEnd());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& count) { return count.second; });
    qint64 total = 0;
    for (const auto& count : counts)
        total += count.second;

    const QStringList sizes{counted(total, u"operator"_s), counted(std::ssize(graph.functions), u"function"_s),
                            counted(snapshot.document->records().count(), u"record"_s)};
    Page page(snapshot, {snapshot.formatAndVersion(), sizes.join(u" · "_s)});
    page.section({}).html = values;
    const Signature signature = signatureOf(graph, function);
    page.ports(u"Inputs"_s, signature.inputs);
    page.ports(u"Outputs"_s, signature.outputs).remarks << remarksOnTypes(snapshot);
    if (facts && function != kNone) {
        if (function != graph.entry && facts->totals.functions[function].macs.isNumber())
            page.costs(u"Cost of this function"_s, facts->totals, facts->totals.functions[function], kNone);
        page.costs(u"Cost of the model"_s, facts->totals, facts->totals.model, kNone);
    }
    if (facts && facts->needs)
        page.profiles(*facts->needs);
    const auto countAt = [&](std::size_t row) {
        return Page::Row{counts[row].first, {{Total{counts[row].second}.text()}}};
    };
    page.section(u"Operators in the model"_s, counts.size(), countAt).hasWideNames = true;
    if (function != kNone)
        page.attributes(u"Function attributes"_s, graph.functions[function].attributes.of(graph.attributes));
    page.attributes(u"Model attributes"_s, graph.modelAttributes.of(graph.attributes));
    page.ports(u"Weights"_s, signature.weights).hasWideNames = true;
    return page.take();
}

AlignedPage nodePage(const Snapshot& snapshot, Index index, const InspectorFacts* facts, const QString& values)
{
    static constexpr qsizetype kLongestWholeTitle = 24;
    const Graph& graph = snapshot.graph;
    const Node& node = graph.nodes[index];
    // A long title is elided, so it stands here once in full.
    QStringList names{node.id, roleText(node), node.name};
    names.removeAll(node.title());
    if (node.title().size() > kLongestWholeTitle)
        names << node.title();
    names.removeDuplicates();
    names.removeAll(QString());
    const bool isOperator = node.kind == NodeKind::Operator;

    Page page(snapshot,
              {node.title(), names.join(u" · "_s),
               isOperator ? snapshot.operators->map<QString>(column::kDescription).get(node.op, {}) : QString()});
    page.section({}).html = values;
    page.scales(node);
    page.operands(node);
    page.results(index);
    page.bodies(node);
    page.attributes(u"Attributes"_s, graph.attributesOf(node));
    if (facts && (isOperator || node.kind == NodeKind::Call || node.kind == NodeKind::Control))
        page.costs(u"Cost"_s, facts->totals, facts->totals.nodes[index], index);
    page.constants(node);
    page.users(node);
    if (isOperator)
        page.registryColumns(node.op);
    page.record(node.record, true);
    return page.take();
}

AlignedPage recordPage(const Snapshot& snapshot, Index record)
{
    const Records& records = snapshot.document->records();
    Page page(snapshot, {records.typeName(record), u"record %1"_s.arg(record), records.summary(record)});
    page.record(record, false);
    const std::span<const Index> holders = snapshot.referrersOf[record];
    page.section(u"Referred to by"_s, holders.size(), [&](std::size_t row) {
        return Page::Row{records.summary(holders[row]), {page.recordLink(holders[row])}};
    });
    return page.take();
}

} // namespace irscope
