#include "model/analysis/timed_graph.h"
#include "model/core/text.h"
#include "model/formats/tvm/timings/timings_document.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/failures.h"
#include "tests/support/json_documents.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

namespace irscope::test {

class TimingsTest : public QObject {
    Q_OBJECT

    static QByteArray fixture(const QString& name) { return fileBytes(fixturePath("timings/" + name)); }

    static TimedGraphPtr matched(const QByteArray& timings, const QByteArray& graph = fixture("graph.json"))
    {
        Progress progress;
        const TimingsPtr document = asTimings(documentOf(timings));
        if (!document)
            throw std::runtime_error("the file is read as another format");
        return matchTimings(document, {}, snapshotOf(graph), progress);
    }

    /// In the order of the nodes, with ~ before a guess.
    static QString timesOf(const TimedGraphPtr& timed)
    {
        QMap<Index, QString> times;
        for (const TimedEntry& entry : timed->entries) {
            if (entry.node != kNone)
                times[entry.node] = (entry.isGuess() ? "~" : "") + QString::number(entry.microseconds);
        }
        return times.values().join(' ');
    }

    static QByteArray withEachLine(const QByteArray& text, const QByteArray& before, const QByteArray& after = {})
    {
        return before + text.chopped(1).replace('\n', after + '\n' + before) + after + '\n';
    }

    static QByteArray replaced(const QByteArray& text, const QString& pattern, const QString& replacement)
    {
        return QString(text).replace(QRegularExpression(pattern), replacement).toUtf8();
    }

    const QString kExact = "1200.5 1 20.25 2 8 4 3";
    const QString kFromTable = "1200.5 1 20.25 ~2.5 8 4 ~2.5";
    const QString kFromSummedTable = "1200.5 1 20.25 ~2.5 ~6 ~6 ~2.5";

private Q_SLOTS:
    void eachFormAsPeopleSaveIt_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("format");
        QTest::addColumn<QString>("times");
        QTest::newRow("trace") << "trace.json"
                               << "debug-trace" << kExact;
        QTest::newRow("table") << "debug_table.txt"
                               << "debug-table" << kFromTable;
        QTest::newRow("json") << "profile.json"
                              << "profiler-json" << kExact;
        QTest::newRow("csv") << "profile.csv"
                             << "profiler-csv" << kExact;
        QTest::newRow("text") << "profile.txt"
                              << "profiler-table" << kFromSummedTable;
    }

    void eachFormAsPeopleSaveIt()
    {
        QFETCH(QString, file);
        QFETCH(QString, format);
        QFETCH(QString, times);
        const QByteArray clean = fixture(file);
        QByteArrayList variants{clean, "\xef\xbb\xbf" + withEachLine(clean, "", "\r"), clean.trimmed()};
        if (file != "trace.json") {
            variants << "Tuning took 12.50 (us)\n\n" + clean + "\nDone in 3 s\nBye\n"
                     << withEachLine(clean, "\x1b[32m", "\x1b[0m") << withEachLine(clean, "[12:00:01] ")
                     << withEachLine(clean, "[0]") << withEachLine(clean, "2024-03-01 12:00:01,123 INFO ")
                     << "INFO:root:" + clean << withEachLine(clean, "INFO:root:")
                     << withEachLine(clean, "2024-03-01 12:00:01,123 WARNING:worker-7|");
        }
        if (file.endsWith(".txt")) {
            variants << replaced(clean, " +", " ");
            QCOMPARE(timesOf(matched(replaced(clean, "  +", "\t"))), times);
        }
        for (const QByteArray& variant : variants) {
            const TimedGraphPtr timed = matched(variant);
            QVERIFY2(timesOf(timed) == times, qPrintable(timesOf(timed) + " from " + variant));
            QCOMPARE(timed->document->formatId(), format);
            QCOMPARE(timed->microseconds, 1238.75);
            QCOMPARE(timed->unmatchedRows, 0);
            QCOMPARE(problemLines(timed->document), "");
            QCOMPARE(linesOf(timed->notes).contains("guess"), times.contains('~'));
            QCOMPARE(writtenBytes(timed->document), variant);
        }
    }

    void numbersOfOtherLocales()
    {
        for (const char* spelling : {"1200.50", "1.200,50", "1 200,50", "1'200.50"})
            QCOMPARE(timesOf(matched(fixture("profile.txt").replace("1,200.50", spelling))), kFromSummedTable);
        const QByteArray semicolons = fixture("profile.csv").replace(',', ';').replace("; ", ", ").replace('.', ',');
        QCOMPARE(timesOf(matched(semicolons)), kExact);
        QCOMPARE(timesOf(matched(fixture("profile.csv").replace("1200.5", "\"1,200.5\""))), kExact);
        QCOMPARE(failureOf([] { matched(fixture("profile.csv").replace("1200.5", "\"1,200\"")); }),
                 "line 2: the comma in 1,200 may mark decimals or thousands; save the file with decimal points");
    }

    void formsOfOldReleases()
    {
        QCOMPARE(timesOf(matched("Node Name  Ops  Time(us)  Time(%)  Start Time  End Time  Shape  Inputs  Outputs\n"
                                 "fused_dense fused_dense 56.5 90.0 15:24:44.177475 15:24:44.177534 (1L, 8L) 2 1\n")),
                 "56.5");
        QCOMPARE(timesOf(matched("#OpName   \t#InvokeCount\t#Duration(us): Sum/Mean/Min/Max\n"
                                 "fused_dense \t3 \t30/10/9/11\nfused_relu\t2\t5/2.5/2/3\n\nTotal Duration: 35 us.\n")),
                 "30 ~2.5 ~2.5");
        QCOMPARE(timesOf(matched(R"([{"name": "fused_dense", "ph": "X", "ts": 5, "dur": 7}, {"ph": "M"}])")), "7");
    }

    void orderIsTrustedOnlyWhereTheRowsBearItOut()
    {
        const QByteArrayList lines = fixture("profile.csv").split('\n');
        for (const QList<int>& order : {QList{1, 3, 5, 6, 7, 4, 2}, QList{7, 6, 5, 4, 3, 2, 1}}) {
            QByteArray sorted = lines[0] + '\n';
            for (const int line : order)
                sorted += lines[line] + '\n';
            QCOMPARE(timesOf(matched(sorted)), kFromSummedTable);
        }
    }

    void rowsOfAnotherBuildAreNamed()
    {
        const TimedGraphPtr reshaped = matched(fixture("debug_table.txt").replace("(1, 8)", "(4, 8)"));
        QCOMPARE(reshaped->entries.front().matchText(), "no node: other shape");
        QCOMPARE(reshaped->untimed, std::vector<Index>{2});
        QCOMPARE(timesOf(reshaped), "~1 ~20.25 ~2.5 ~8 ~4 ~2.5");
        QVERIFY(linesOf(reshaped->notes).startsWith("warning: there is no node for 1 row and no time for 1 node"));

        QCOMPARE(timesOf(matched(fixture("profile.csv").replace("0d1e", "ffff"))), '~' + kExact);
        const TimedGraphPtr renamed = matched(fixture("profile.csv").replace("fused_dense", "other_dense"));
        QCOMPARE(timesOf(renamed), kExact);
        QCOMPARE(renamed->entries.front().matchText(), "by hash");

        const TimedGraphPtr overhead = matched(fixture("profile.csv") + ",1,cpu0,5,,VM::AllocStorage,1\n");
        QCOMPARE(overhead->summary(), "1.24 ms in all, 7 nodes timed, 1 row without a node");
        QCOMPARE(linesOf(overhead->notes), "");
    }

    void aKernelIsNotTheOperatorThatItIsNamedAfter()
    {
        const TimedGraphPtr timed =
            matched("Name,Duration (us)\nnn.relu,5\nadd,6\n", fileBytes(fixturePath("ir/small_cnn_0.9.json")));
        QCOMPARE(timed->timedNodes, 0);
        QCOMPARE(timed->unmatchedRows, 2);
        QVERIFY(linesOf(timed->notes).contains("no row matches an operator of this graph"));
    }

    void callsOfAKernelAreAddedUp()
    {
        GraphSketch sketch;
        const Index call = sketch.add(NodeKind::Operator, "relax.call_tir", {});
        auto snapshot = std::make_shared<Snapshot>();
        snapshot->graph = sketch.finish();
        snapshot->graph.nodes[call].label = "matmul7";
        Progress progress;
        const TimedGraphPtr timed = matchTimings(
            asTimings(documentOf(QByteArray("Name,Duration (us)\nmatmul7,5\nmatmul7,6\n"))), {}, snapshot, progress);
        QCOMPARE(timesOf(timed), "11");
        QCOMPARE(timed->entries.front().calls, 2);
        QCOMPARE(timed->entries.front().matchText(), "sum of its calls");
    }

    void ofSeveralTablesTheGraphGetsItsOwn()
    {
        const QByteArray own = fixture("debug_table.txt");
        const QByteArray other = QByteArray(own).replace("fused_", "melted_");
        const TimedGraphPtr timed = matched(other + own + other);
        QCOMPARE(timesOf(timed), kFromTable);
        QVERIFY(linesOf(timed->notes).contains("holds 3 tables; the one at line 14 is shown"));
        QCOMPARE(matched(fixture("profile.json") + fixture("profile.json"))->document->tables().size(), 2u);
    }

    void damageIsReported()
    {
        QCOMPARE(problemLines(documentOf(fixture("debug_table.txt").replace("1200.5 ", "12o0.5 "))),
                 "warning: the rows add up to 38.3 µs, but the table's total is 1.24 ms, so rows may be missing\n"
                 "warning: line 4: this line gives no name with a time, and is left out\n");
        QCOMPARE(problemLines(documentOf(fixture("profile.csv").chopped(20))),
                 "warning: line 8: this line gives no name with a time, and is left out\n");
        QCOMPARE(problemLines(documentOf(fixture("trace.json").replace("1238.75", "-1"))),
                 "warning: traceEvents[16]: this event gives no name with a time, and is left out\n");
        QVERIFY(failureOf([] { documentOf(fixture("trace.json").left(300)); }).startsWith("line 1, column"));
        QVERIFY(failureOf([] { documentOf(QByteArray("Name,Duration (us)\n")); }).contains("no row"));
        QVERIFY(failureOf([] { documentOf(QByteArray(R"({"traceEvents": []})")); }).contains("nothing in it"));
    }

    void aLogWithIrIsReadOnlyWhenAskedFor()
    {
        const auto log = Source::fromBytes(fixture("debug_table.txt") + "def @main(%x) {\n  %x\n}\n");
        Progress progress;
        QVERIFY(!tvmTimingsFormat().recognises(*log));
        QCOMPARE(findTvmTimings(log, progress)->records().count(), 7u);
        QVERIFY(!findTvmTimings(Source::fromBytes(fixture("graph.json")), progress));
    }

    void realFilesMeetTheirExpectations()
    {
        REQUIRE_CORPUS();
        const QString folder = sharedPath("corpus/text/timing") + '/';
        int compared = 0;
        for (const QString& path : filesBelow(folder, "*.expect.json")) {
            const QJsonObject expected = jsonFile(path);
            const QByteArray bytes = fileBytes(path.chopped(12));
            const DocumentPtr document = documentOf(bytes);
            QCOMPARE(document->formatId(), expected["format"].toString());
            QCOMPARE(qint64{document->records().count()},
                     expected["records"].toInteger(expected["timed_nodes"].toInt()));
            ++compared;
            if (!expected.contains("slowest"))
                continue;
            QCOMPARE(problemLines(document), "");
            const TimedGraphPtr alone = listTimings(asTimings(document), {});
            QCOMPARE(alone->nameOf(alone->entries.front()), expected["slowest"].toString());
            if (expected["graph"].isNull())
                continue;
            const TimedGraphPtr timed = matched(bytes, fileBytes(folder + expected["graph"].toString()));
            QCOMPARE(timed->timedNodes, expected["timed_operators"].toInteger());
            QCOMPARE(timed->timedNodes + timed->inputRows, expected["timed_nodes"].toInteger());
            QCOMPARE(timed->unmatchedRows + std::ssize(timed->untimed), 0);
            QCOMPARE(timed->nameOf(timed->entries.front()), expected["slowest"].toString());
            // Those of MobileNet's nodes that have the name and the shape of another.
            QCOMPARE(timed->guessedNodes, path.contains("mobilenet_table") ? 54 : 0);
        }
        QCOMPARE(compared, 7);
        const TimedGraphPtr crossed =
            matched(fileBytes(folder + "vgg16_trace.json"), fileBytes(folder + "mobilenet_graph.json"));
        QVERIFY(crossed->timedNodes > 0);
        QCOMPARE(crossed->guessedNodes, crossed->timedNodes);
    }

    void realProfilesAgreeOnBothGraphs()
    {
        REQUIRE_CORPUS();
        const auto file = [](const QString& name) { return fileBytes(sharedPath("corpus/relay/profiles/" + name)); };
        for (const char* graph : {"onnx_resnet.graph.json", "_tvmdbg_graph_dump.json"}) {
            QCOMPARE(documentOf(file(graph))->dialect(), Dialect::ExecutorGraph);
            // The sums that TVM printed in the two tables.
            const QMap<QString, double> sums{{"_tvmdbg_execution_trace.json", 117.047},
                                             {"onnx_resnet.debug_table.txt", 117.047},
                                             {"onnx_resnet.report.json", 61.07},
                                             {"onnx_resnet.report.csv", 61.07},
                                             {"onnx_resnet.report.txt", 61.07}};
            for (const QString& name : sums.keys()) {
                const TimedGraphPtr timed = matched(file(name), file(graph));
                QCOMPARE(timed->timedNodes, 13);
                QCOMPARE(std::ssize(timed->entries), 13);
                // The printed report has one row for the two calls of a kernel.
                const bool isSummed = name.endsWith("report.txt");
                QCOMPARE(timed->guessedNodes, isSummed ? 2 : 0);
                QCOMPARE(std::ssize(timed->notes), isSummed ? 1 : 0);
                QVERIFY2(std::abs(timed->microseconds - sums[name]) < 0.03, qPrintable(name));
                QCOMPARE(timed->nameOf(timed->entries.front()), name.contains("report")
                                                                    ? "tvmgen_default_fused_layout_transform"
                                                                    : "tvmgen_default_fused_nn_max_pool2d");
            }
        }
    }
};

IRSCOPE_SUITE(TimingsTest)

} // namespace irscope::test

#include "tst_timings.moc"
