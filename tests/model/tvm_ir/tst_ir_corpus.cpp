#include "tests/model/tvm_ir/graph_support.h"

#include <QFileInfo>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

QJsonObject objectIn(const QString& path)
{
    return QJsonDocument::fromJson(fileBytes(path)).object();
}

QJsonObject operatorCounts(const Graph& graph)
{
    QJsonObject counts;
    const QMap<QString, qint64> found = graph.operatorCounts();
    for (auto count = found.begin(); count != found.end(); ++count)
        counts[count.key()] = count.value();
    return counts;
}

/// A tuple is a list there.
QString typeText(const QJsonValue& type)
{
    return type.isArray() ? '(' + type.toVariant().toStringList().join(", ") + ')' : type.toString();
}

QString resultType(const Graph& graph)
{
    QStringList types;
    for (const Index output : graph.nodesOfKind(graph.entry, NodeKind::Output))
        types << graph.typeText(graph.mainValue(graph.nodes[output]));
    return types.size() == 1 ? types.front() : '(' + types.join(", ") + ')';
}

} // namespace

#define COMPARE_IN(file, actual, expected)                                                                             \
    if (!QTest::qCompare(actual, expected, qPrintable(file), #expected, __FILE__, __LINE__))                           \
    return

class IrCorpusTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { REQUIRE_CORPUS(); }

    void relayFactsHold()
    {
        int files = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/tvm"), "facts.json")) {
            const QJsonObject facts = objectIn(path);
            for (auto fact = facts.begin(); fact != facts.end(); ++fact, ++files) {
                const QString file = QFileInfo(path).path() + '/' + fact.key() + ".json";
                const Opened opened(fileBytes(file));
                COMPARE_IN(file, operatorCounts(opened.graph), fact->toObject().value("operators").toObject());
                COMPARE_IN(file, resultType(opened.graph), typeText(fact->toObject().value("result")));
                COMPARE_IN(file, opened.document->formatName(), QString("TVM Relay"));
                COMPARE_IN(file, textOf(opened.notes) + opened.problems(Severity::Note), QString());
            }
        }
        QVERIFY(files > 1000);
    }

    void expectationsHold()
    {
        int files = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/relax"), "*.expect.json")
                                       + filesBelow(sharedPath("corpus/wild"), "*.expect.json")) {
            const QJsonObject expected = objectIn(path);
            if (expected["format"] != "tvm-ir")
                continue;
            ++files;
            const Opened opened(fileBytes(path.chopped(12)));
            COMPARE_IN(path, opened.document->formatId(), expected["format"].toString());
            COMPARE_IN(path, opened.document->version().value_or(""), expected["version"].toString());
            COMPARE_IN(path, int(opened.document->records().count()), expected["records"].toInt());
            COMPARE_IN(path, opened.brokenPromise(), QString());
            if (!expected.contains("functions"))
                continue;
            QStringList functions;
            for (const Function& function : opened.graph.functions) {
                if (function.kind == FunctionKind::Global || function.kind == FunctionKind::Kernel)
                    functions << function.name;
            }
            functions.sort();
            QJsonObject calls;
            for (const Node& node : opened.graph.nodes) {
                if (node.kind == NodeKind::Call)
                    calls[node.title()] = calls.value(node.title()).toInt() + 1;
            }
            COMPARE_IN(path, QJsonArray::fromStringList(functions), expected["functions"].toArray());
            COMPARE_IN(path, operatorCounts(opened.graph), expected["operators"].toObject());
            COMPARE_IN(path, calls, expected["other_calls"].toObject());
            COMPARE_IN(path, textOf(opened.notes), QString());
        }
        QVERIFY(files > 50);
    }
};

QTEST_GUILESS_MAIN(IrCorpusTest)
#include "tst_ir_corpus.moc"
