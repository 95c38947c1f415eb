#include "views/panels/inspector_pages.h"

#include "model/analysis/inferred_types.h"
#include "model/analysis/signature.h"
#include "model/registry/operator_registry.h"
#include "views/panels/rich_text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostRows = 60;
constexpr qsizetype kLongestUsualName = 15;
constexpr qsizetype kLongestNameBeside = 22;
constexpr qsizetype kLongestTypeBeside = 26;
constexpr std::size_t kValuesShown = 24;

QString dim(const QString& text)
{
    return text.isEmpty() ? text : u"<span class=dim>%1</span>"_s.arg(htmlText(text));
}

QString link(QLatin1StringView scheme, Index index, const QString& text)
{
    return u"<a href=\"%1:%2\">%3</a>"_s.arg(scheme, QString::number(index), htmlText(text));
}

QString below(const QString& html, const QString& remark)
{
    return remark.isEmpty() ? html : html + u"<br>"_s + dim(remark);
}

class Page {
public:
    /// A name as text, and its value as HTML.
    using Row = std::pair<QString, QString>;

    explicit Page(const Snapshot& snapshot)
        : m_snapshot(snapshot)
        , m_graph(snapshot.graph)
    {
    }

    QString html() const { return m_html; }
    void append(const QString& html) { m_html += html; }

    void heading(const QString& title, const QString& subtitle)
    {
        m_html += u"<h2>%1</h2><p>%2</p>"_s.arg(htmlText(title), dim(subtitle));
    }

    void paragraph(const QString& text)
    {
        if (!text.isEmpty())
            m_html += u"<p>%1</p>"_s.arg(htmlText(text));
    }

    void remark(const QString& clause)
    {
        // A capital would change a name that the clause starts with.
        m_html += u"<p>%1</p>"_s.arg(dim(clause));
    }

    void section(const QString& title, std::size_t count, const std::function<Row(std::size_t)>& rowAt,
                 bool hasLongValues = false)
    {
        if (!count)
            return;
        m_html += u"<h3>%1</h3><table width=100% cellspacing=0>"_s.arg(title.toUpper());
        std::vector<Row> rows;
        qsizetype longestName = 0;
        for (std::size_t position = 0; position < std::min(count, kMostRows); ++position)
            longestName = std::max(longestName, rows.emplace_back(rowAt(position)).first.size());
        // Long names take the whole width, so that they need not break in mid-word.
        const QString format = hasLongValues                      ? u"<tr><td>%1<br>%2</td></tr>"_s
                               : longestName > kLongestNameBeside ? u"<tr><td>%1 &nbsp;%2</td></tr>"_s
                               : longestName > kLongestUsualName  ? u"<tr><td width=58%>%1</td><td>%2</td></tr>"_s
                                                                  : u"<tr><td width=44%>%1</td><td>%2</td></tr>"_s;
        for (const auto& [name, value] : rows)
            m_html += format.arg(htmlText(name), value);
        m_html += u"</table>"_s;
        if (count > kMostRows)
            m_html += u"<p>%1</p>"_s.arg(dim(u"and %1 more"_s.arg(count - kMostRows)));
    }

    void section(const QString& title, const std::vector<Row>& rows)
    {
        section(title, rows.size(), [&](std::size_t row) { return rows[row]; });
    }

    QString nodeLink(Index node) const { return link(kNodeLink, node, m_graph.nodes[node].id); }

    void attributes(const QString& title, std::span<const Attribute> all)
    {
        section(title, all.size(), [&](std::size_t position) {
            const AttributeValue& value = all[position].value;
            const QString text = value.text();
            const QString type = value.isNull() ? QString() : value.typeName().replace(u' ', QChar::Nbsp);
            return Row(all[position].name,
                       htmlText(text.isEmpty() ? u"\"\""_s : text) + u" &nbsp;<small>"_s + dim(type) + u"</small>"_s);
        });
    }

    void ports(const QString& title, const std::vector<Port>& all)
    {
        const auto shown = std::span(all).first(std::min(all.size(), kMostRows));
        section(
            title, all.size(),
            [&](std::size_t row) { return Row(all[row].name, link(kNodeLink, all[row].node, all[row].typeText())); },
            std::ranges::any_of(shown, [&](const Port& port) { return port.typeText().size() > kLongestTypeBeside; }));
    }

    void operands(const Node& node)
    {
        section(u"Operands"_s, node.operands.count, [&](std::size_t position) {
            const Operand& operand = m_graph.operandsOf(node)[position];
            const QString role = operand.role.isEmpty() ? QString::number(position) : operand.role;
            if (operand.value == kNone)
                return Row(role, dim(u"absent"_s));
            const Value& value = m_graph.values[operand.value];
            const Range results = m_graph.nodes[value.producer].results;
            const QString which = results.count > 1 ? u" result %1"_s.arg(operand.value - results.first) : QString();
            return Row(role, below(nodeLink(value.producer) + dim(which), markedTypeText(m_graph, &value)));
        });
    }

    void results(const Node& node)
    {
        section(u"Results"_s, node.results.count, [&](std::size_t position) {
            const Value& value = m_graph.resultsOf(node)[position];
            QString html = value.type == kNone ? dim(u"unknown type"_s) : htmlText(m_graph.typeText(&value));
            html = below(html, value.isTypeInferred ? u"inferred"_s : QString());
            for (const Attribute& attribute : value.attributes.of(m_graph.attributes))
                html = below(html, attribute.name + u' ' + attribute.value.text());
            return Row(value.name.isEmpty() ? QString::number(position) : value.name, html);
        });
        const std::vector<Diagnostic>& gaps = m_snapshot.typeGaps;
        const auto own = std::ranges::find(gaps, node.record, &Diagnostic::record);
        if (own != gaps.end() && node.record != kNone)
            remark(own->message);
        else if (!gaps.empty() && node.results.count && !m_graph.typeOf(m_graph.mainValue(node)))
            remark(gaps.front().text());
    }

    void users(const Node& node)
    {
        std::vector<Index> all;
        for (Index result = 0; result < node.results.count; ++result)
            std::ranges::unique_copy(m_graph.usersOf[node.results.first + result], std::back_inserter(all));
        section(u"Used by"_s, all.size(), [&](std::size_t position) {
            const Node& user = m_graph.nodes[all[position]];
            return Row(user.kind == NodeKind::Output ? u"output"_s : user.title(), nodeLink(all[position]));
        });
    }

    void bodies(const Node& node)
    {
        section(u"Opens"_s, node.bodies.count, [&](std::size_t position) {
            const Index body = m_graph.bodiesOf(node)[position];
            return Row(counted(static_cast<qint64>(m_graph.nodesOf[body].size()), u"node"_s),
                       link(kFunctionLink, body, m_graph.functions[body].name));
        });
    }

    void tensor(const Tensor& constant)
    {
        const std::vector<QString> values = constant.leadingValues(kValuesShown);
        const bool hasMore = constant.elementCount() > static_cast<qint64>(values.size());
        m_html += u"<h3>VALUES</h3><p>%1</p>"_s.arg(dim(counted(constant.elementCount(), u"element"_s) + u", "_s
                                                        + counted(static_cast<qint64>(constant.byteCount), u"byte"_s)));
        if (!values.empty())
            paragraph(QStringList(values.begin(), values.end()).join(u", "_s) + (hasMore ? u", …"_s : QString()));
    }

    void registryColumns(const QString& op)
    {
        const OperatorRegistry& operators = *m_snapshot.operators;
        const Index entry = operators.find(op);
        std::vector<Row> rows;
        for (const QString& column : operators.mapNames()) {
            const AttributeRegistry::Cell cell = operators.cell(entry, column);
            const QString text = cellText(cell.value);
            const bool isUsers = cell.priority > OperatorRegistry::kBuiltInPriority;
            if (!text.isEmpty() && (column != column::kDescription || isUsers))
                rows.emplace_back(column, below(htmlText(text), isUsers ? u"from "_s + cell.origin : QString()));
        }
        section(u"Registry"_s, rows);
    }

    void record(Index index)
    {
        const Records& records = m_snapshot.document->records();
        if (index >= records.count())
            return;
        section(u"Raw record"_s, records.entryCount(index) + 1, [&](std::size_t position) {
            if (position == 0)
                return Row(u"record"_s, link(kRecordLink, index, recordTitle(index)));
            const RecordEntry entry = records.entry(index, static_cast<Index>(position - 1));
            return Row(entry.name, entry.target == kNone ? htmlText(entry.text)
                                                         : link(kRecordLink, entry.target, recordTitle(entry.target)));
        });
    }

    QString recordTitle(Index index) const
    {
        return u"#%1 %2"_s.arg(index).arg(m_snapshot.document->records().typeName(index));
    }

private:
    const Snapshot& m_snapshot;
    const Graph& m_graph;
    QString m_html;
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

QString modelPage(const Snapshot& snapshot, Index function, const QString& values)
{
    const Graph& graph = snapshot.graph;
    std::vector<std::pair<QString, qint64>> counts(snapshot.operatorCounts.keyValueBegin(),
                                                   snapshot.operatorCounts.keyValueEnd());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& count) { return count.second; });
    qint64 total = 0;
    for (const auto& count : counts)
        total += count.second;

    Page page(snapshot);
    page.heading(snapshot.formatAndVersion(),
                 QStringList{counted(total, u"operator"_s), counted(std::ssize(graph.functions), u"function"_s),
                             counted(snapshot.document->records().count(), u"record"_s)}
                     .join(u" · "_s));
    page.append(values);
    const Signature signature = signatureOf(graph, function);
    page.ports(u"Inputs"_s, signature.inputs);
    page.ports(u"Outputs"_s, signature.outputs);
    for (const QString& remark : remarksOnTypes(snapshot))
        page.remark(remark);
    if (function != kNone)
        page.attributes(u"Function attributes"_s, graph.functions[function].attributes.of(graph.attributes));
    page.attributes(u"Model attributes"_s, graph.modelAttributes.of(graph.attributes));
    page.section(u"Operators in the model"_s, counts.size(),
                 [&](std::size_t row) { return Page::Row(counts[row].first, QString::number(counts[row].second)); });
    page.ports(u"Weights"_s, signature.weights);
    return page.html();
}

QString nodePage(const Snapshot& snapshot, Index index, const QString& values)
{
    const Graph& graph = snapshot.graph;
    const Node& node = graph.nodes[index];
    QStringList facts{node.id, roleText(node), node.name};
    facts.removeDuplicates();
    facts.removeAll(node.title());
    facts.removeAll(QString());

    Page page(snapshot);
    page.heading(node.title(), facts.join(u" · "_s));
    if (node.kind == NodeKind::Operator)
        page.paragraph(snapshot.operators->map<QString>(column::kDescription).get(node.op, {}));
    page.append(values);
    page.attributes(u"Attributes"_s, graph.attributesOf(node));
    page.bodies(node);
    page.operands(node);
    page.results(node);
    if (const Value* value = graph.mainValue(node); value && value->tensor)
        page.tensor(*value->tensor);
    page.users(node);
    if (node.kind == NodeKind::Operator)
        page.registryColumns(node.op);
    page.record(node.record);
    return page.html();
}

QString recordPage(const Snapshot& snapshot, Index record)
{
    const Records& records = snapshot.document->records();
    Page page(snapshot);
    page.heading(records.typeName(record), u"record %1"_s.arg(record));
    page.paragraph(records.summary(record));
    page.record(record);
    const std::span<const Index> holders = snapshot.referrersOf[record];
    page.section(u"Referred to by"_s, holders.size(), [&](std::size_t row) {
        return Page::Row(records.summary(holders[row]),
                         link(kRecordLink, holders[row], page.recordTitle(holders[row])));
    });
    return page.html();
}

} // namespace irscope
