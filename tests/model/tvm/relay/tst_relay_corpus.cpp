#include "model/program/graph_types.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

class RelayCorpusTest : public QObject {
    Q_OBJECT

    static void addFolders()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("count");
        QTest::addColumn<int>("refusals");
        QTest::newRow("fixtures") << fixturePath("relay/run") << 18 << 0;
        QTest::newRow("operators") << sharedPath("corpus/relay/ops") << 808 << 8;
        QTest::newRow("networks") << sharedPath("corpus/relay/nets") << 17 << 0;
    }

    static QString typesIn(const QJsonValue& entry)
    {
        QStringList types;
        for (const QJsonValue type : entry["types"].toArray()) {
            QStringList extents;
            for (const QJsonValue extent : type["shape"].toArray())
                extents << (extent.isNull() ? "?" : QString::number(extent.toInteger()));
            types << type["dtype"].toString() + '[' + extents.join(',') + ']';
        }
        return types.join(' ');
    }

    static Graph typedGraph(const DocumentPtr& document)
    {
        Progress progress;
        Graph graph = drawn(document);
        program::addInferredTypes(graph, lifted(document), false, progress);
        return graph;
    }

private Q_SLOTS:
    void resultsHaveTvmsTypesAndValues_data() { addFolders(); }

    void resultsHaveTvmsTypesAndValues()
    {
        QFETCH(const QString, folder);
        QFETCH(const int, count);
        QFETCH(const int, refusals);
        if (folder.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        const QJsonObject index = jsonFile(folder + "/index.json");
        QStringList faults;
        QStringList refused;
        for (const QString& name : index.keys()) {
            QString fault;
            const QString failure = failureOf([&] {
                const program::Program made = lifted(openWithCompanions(folder + '/' + name + ".json"));
                QStringList types;
                for (const Index result : made.entry().results)
                    types << made.values[result].type.text();
                if (!made.problems.empty() || types.join(' ') != typesIn(index[name]))
                    fault = linesOf(made.problems) + types.join(' ') + " instead of " + typesIn(index[name]);
                else if (!program::obstaclesIn(made).empty())
                    refused << name;
                else
                    fault = differenceFromRecorded(made, folder + '/' + name + ".io.npz",
                                                   index[name]["exact"].toBool() ? 0 : 1e-5);
            });
            if (!(fault + failure).isEmpty())
                faults << name + ": " + fault + failure;
        }
        for (const QString& fault : faults)
            qWarning("%s", qPrintable(fault));
        QCOMPARE(faults.size(), 0);
        QCOMPARE(index.size(), count);
        QVERIFY2(refused.size() == refusals, qPrintable(refused.join(' ')));
    }

    void illTypedModulesAreFound_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("count");
        QTest::newRow("fixtures") << fixturePath("relay/ill-typed") << 6;
        QTest::newRow("corpus") << sharedPath("corpus/relay/ill-typed") << 49;
    }

    void illTypedModulesAreFound()
    {
        QFETCH(const QString, folder);
        QFETCH(const int, count);
        if (folder.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        const QJsonObject index = jsonFile(folder + "/index.json");
        for (const QString& name : index.keys()) {
            const DocumentPtr document = openWithCompanions(folder + '/' + name + ".json");
            const program::Program made = lifted(document);
            QVERIFY2(made.problems.size() == 1 && made.problems[0].severity == Severity::Error,
                     qPrintable(name + linesOf(made.problems)));
            const Graph graph = drawn(document);
            const auto blamed = std::ranges::find(graph.nodes, made.problems[0].record, &Node::record);
            QVERIFY2(blamed != graph.nodes.end(), qPrintable(name));
            QCOMPARE(blamed->op, index[name]["operator"].toString(name.startsWith("if") ? "if" : "item"));
        }
        QCOMPARE(index.size(), count);
    }

    void strippedFilesGetTheirTypesBack_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("count");
        QTest::newRow("fixtures") << fixturePath("ir") << 8;
        int minor = 6;
        for (const int count : {83, 92, 92, 92, 80, 80, 80, 92, 80, 80, 80, 80, 80, 94}) {
            QTest::addRow("0.%d", minor) << sharedPath("corpus/tvm/0." + QString::number(minor)) << count;
            ++minor;
        }
    }

    void strippedFilesGetTheirTypesBack()
    {
        QFETCH(const QString, folder);
        QFETCH(const int, count);
        if (folder.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        int compared = 0;
        QStringList faults;
        for (const QString& path : filesBelow(folder, "*.json")) {
            const QByteArray bytes = fileBytes(path);
            if (!bytes.contains("relay.Function") || withoutInferredTypes(bytes) == bytes)
                continue;
            ++compared;
            const QString failure = failureOf([&] {
                const DocumentPtr typed = documentOf(bytes);
                if (const QString problems = linesOf(lifted(typed).problems); !problems.isEmpty())
                    throw Failure(problems);
                const Graph expected = drawn(typed);
                const Graph actual = typedGraph(documentOf(withoutInferredTypes(bytes)));
                for (std::size_t value = 0; value < expected.values.size(); ++value) {
                    const QString wanted = expected.typeText(&expected.values[value]);
                    const QString found = actual.typeText(&actual.values.at(value));
                    if (found != wanted && !wanted.isEmpty())
                        throw Failure(expected.nodes[expected.values[value].producer].id,
                                      found + " instead of " + wanted);
                }
            });
            if (!failure.isEmpty())
                faults << QFileInfo(path).fileName() + ": " + failure;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(compared, count);
    }
};

IRSCOPE_SUITE(RelayCorpusTest)
#include "tst_relay_corpus.moc"
