#pragma once

#include "tests/model/tvm/json/ir_support.h"
#include "tests/support/json_documents.h"

#include <QSet>

namespace irscope::test {

/// A file as the window would hold it.
struct Opened {
    explicit Opened(const QByteArray& bytes)
    {
        Progress progress;
        document = documentOf(bytes);
        graph = document->buildGraph(OperatorRegistry(), notes, progress);
    }

    QString problems(Severity lowest = Severity::Error, const QString& release = {}) const
    {
        Progress progress;
        return textOf(checkDocument(document, release, progress), lowest);
    }

    const Node& node(const QString& id) const { return graph.nodes.at(graph.findNode(id)); }
    const Function& function(const QString& name) const { return graph.functions.at(graph.findFunction(name)); }

    /// "int32 3".
    QString attribute(const QString& id, const QString& name) const
    {
        const AttributeValue* value = findAttribute(graph.attributesOf(node(id)), name);
        return value ? value->typeName() + ' ' + value->text() : "absent";
    }

    /// "id = op(operands) {bodies}: type".
    QString line(const Node& shown) const
    {
        QStringList operands;
        for (const Operand& operand : graph.operandsOf(shown))
            operands << (operand.value == kNone ? "?" : graph.nodes[graph.values[operand.value].producer].id);
        QString text = shown.id;
        if (shown.kind == NodeKind::Output)
            return text + " <- " + operands.join(", ");
        if (!shown.op.isEmpty())
            text += " = " + shown.op + '(' + operands.join(", ") + ')';
        for (const Index body : graph.bodiesOf(shown))
            text += " {" + graph.functions[body].name + '}';
        const QString type = graph.typeText(graph.mainValue(shown));
        return type.isEmpty() ? text : text + ": " + type;
    }

    QStringList lines(const QString& functionName) const
    {
        QStringList all;
        if (const Index found = graph.findFunction(functionName); found != kNone) {
            for (const Index shown : graph.nodesOf[found])
                all << line(graph.nodes[shown]);
        }
        return all;
    }

    /// The first promise of Graph or Records that does not hold, or empty.
    QString brokenPromise() const
    {
        const Records& records = document->records();
        const auto isRecord = [&](Index record) { return record == kNone || record < records.count(); };
        QSet<QString> ids;
        for (const Node& each : graph.nodes) {
            if (each.id.isEmpty() || ids.contains(each.id) || !isRecord(each.record)
                || each.function >= graph.functions.size())
                return "the id, record or function of " + each.id;
            ids << each.id;
        }
        for (const Operand& operand : graph.operands) {
            if (operand.value != kNone && operand.value >= graph.values.size())
                return "an operand";
        }
        for (Index at = 0; at < graph.functions.size(); ++at) {
            std::size_t depth = 0;
            for (Index owner = graph.functions[at].owner; owner != kNone && depth < 1000; ++depth)
                owner = graph.functions[graph.nodes[owner].function].owner;
            if (depth > graph.functions.size() || !isRecord(graph.functions[at].record))
                return "the owners or record of " + graph.functions[at].name;
        }
        for (Index record = 0; record < records.count(); ++record) {
            std::vector<Index> listed;
            std::vector<Index> appended;
            for (Index position = 0; position < records.entryCount(record); ++position) {
                if (const Index target = records.entry(record, position).target; target != kNone)
                    listed.push_back(target);
            }
            records.appendTargets(record, appended);
            if (listed != appended || records.typeName(record).isEmpty() || records.summary(record).contains('\n'))
                return "record " + QString::number(record);
        }
        return {};
    }

    DocumentPtr document;
    Graph graph;
    std::vector<Diagnostic> notes;
};

} // namespace irscope::test
