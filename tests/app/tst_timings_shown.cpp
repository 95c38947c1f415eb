#include "tests/app/report_support.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/canvas/heat_legend.h"

#include <QHeaderView>
#include <QMenu>
#include <QToolButton>

namespace irscope::test {

class TimingsShownTest : public QObject {
    Q_OBJECT

    static QString fixture(const QString& name) { return fixturePath("timings/" + name); }
    static const Heat* heatOf(const User& user) { return user.tab().workspace()->legend()->heat(); }

private Q_SLOTS:
    void aGraphAndItsTimesOpenInOneTab()
    {
        const User user;
        user.window->openPaths({fixture("graph.json"), fixture("profile.csv")});
        user.settle();
        user.settle();
        QCOMPARE(user.window->findChildren<DocumentTab*>().size(), 1);
        QCOMPARE(user.column("Timings", 2).front(), "1200.500");
        QVERIFY(heatOf(user));
    }

    void aDropColoursTheGraphAndListsTheNodes()
    {
        User user;
        user.drop({fixture("graph.json")});
        user.drop({fixture("debug_table.txt")});
        QCOMPARE(user.column("Timings", 2),
                 QStringList({"1200.500", "20.250", "8.000", "4.000", "2.500", "2.500", "1.000"}));
        QCOMPARE(user.column("Timings", 1).count("guess: shared equally"), 2);
        VERIFY_CONTAINS(user.message(), "a guess (≈) for 2 nodes");
        QVERIFY(user.find<HeatLegend>());
        QCOMPARE(heatOf(user)->low + " to " + heatOf(user)->high, "1 µs to 10 ms");
        QCOMPARE(heatOf(user)->colors[3], heatColor(0));
        QVERIFY(heatOf(user)->colors[2].red() > heatOf(user)->colors[4].red());
        QVERIFY(!heatOf(user)->colors[0].isValid());
        QCOMPARE(user.canvas().scene()->timeOf(user.canvas().scene()->boxOfNode[5]), "≈ 2.50 µs");

        const QHeaderView* header = user.find<QTableView>("Timings")->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(2) + 20, 8});
        QCOMPARE(user.column("Timings", 2),
                 QStringList({"1.000", "2.500", "2.500", "4.000", "8.000", "20.250", "1200.500"}));
        user.clickRow("Timings", 3);
        QCOMPARE(user.tab().workspace()->selection(), std::vector<Index>{7});

        user.press(Qt::CTRL | Qt::Key_E);
        user.chooseInFileDialog(user.at("picture.svg"));
        VERIFY_CONTAINS(QString(fileBytes(user.at("picture.svg"))), "Time, log scale");
        user.press(Qt::CTRL | Qt::Key_R);
        user.chooseInFileDialog(user.at("report.json"));
        QCOMPARE(jsonFile(user.at("report.json")).value("timings")["timed_nodes"].toInt(), 7);

        user.drop({fixture("trace.json")});
        QCOMPARE(user.message(), "");
        user.press(QKeySequence::Refresh);
        QCOMPARE(user.canvas().scene()->timeOf(user.canvas().scene()->boxOfNode[5]), "2.00 µs");
        user.tab().workspace()->showPanel(
            user.window->findChild<QTableView*>("Timings")->parentWidget()->parentWidget());
        user.click(user.find<QToolButton>("Remove timings"));
        QVERIFY(!heatOf(user));
        QVERIFY(user.canvas().scene()->times.isEmpty());
    }

    void rowsWithoutANodeAreListed()
    {
        User user;
        const QString log = user.at("run.log");
        writeFile(log, "def @main() {}\n" + fileBytes(fixture("profile.csv")) + ",1,cpu0,5,,<b>stranger,1\n");
        user.drop({fixture("graph.json")});
        user.press(Qt::ALT | Qt::Key_M);
        QTest::keyClick(user.find<QMenu>(), Qt::Key_G);
        user.settle();
        user.chooseInFileDialog(log);
        VERIFY_CONTAINS(user.message(), "no node for 1 row");
        QTest::keyClick(user.find<QComboBox>("Timing rows"), Qt::Key_Down);
        QCOMPARE(user.column("Timings", 0), QStringList{"<b>stranger"});
    }

    void timesOfAnotherModelColourNothing()
    {
        User user;
        user.drop({oldModelsTwin()});
        user.drop({fixture("profile.json")});
        VERIFY_CONTAINS(user.message(), "No row matches an operator of this graph");
        QVERIFY(!heatOf(user));
        QCOMPARE(user.column("Timings", 1).count("no node of that name"), 7);
    }

    void theFilesMayComeInAnyOrder()
    {
        User user;
        user.drop({fixture("profile.csv")});
        VERIFY_CONTAINS(user.message(), "drop that graph here");
        QCOMPARE(user.column("Timings", 0).first(2), QStringList({"fused_dense", "fused_split"}));
        user.drop({fixture("graph.json")});
        QCOMPARE(user.tab().path(), fixture("graph.json"));
        QVERIFY(heatOf(user));

        user.restart();
        user.drop({fixture("trace.json"), fixture("graph.json")});
        user.settle();
        QCOMPARE(user.column("Timings", 1).count("by order of calls"), 3);
    }

    void infoListsTheRows()
    {
        const Run run = irscopeRun({"info", fixture("profile.txt")});
        QCOMPARE(run.status, 0);
        for (const char* part : {"TVM profiler report (text)", "1.24 ms in 6 rows", "2 calls", "--timings"})
            VERIFY_CONTAINS(run.out, part);
        const QJsonValue json = irscopeRun({"info", fixture("trace.json"), "--json"}).json();
        QCOMPARE(json["records"].toInt(), 9);
        QCOMPARE(json["timings"]["rows"][0]["microseconds"].toDouble(), 1200.5);
    }

    void everyPictureAndReportHasTheTimes()
    {
        const QTemporaryDir folder;
        const QString timings = folder.filePath("times.csv");
        writeFile(timings, fileBytes(fixture("profile.csv")).replace("0d1e", "ffff") + ",1,cpu0,5,,=<b>|x,1\n");
        const auto written = [&](const QString& command, const QString& extension) {
            const QString output = folder.filePath(command + '.' + extension);
            const Run run = irscopeRun({command, fixture("graph.json"), "--timings", timings, "-o", output});
            User::require(run.status == 0 && run.err.contains("1 row without a node: =<b>|x"), run.err);
            return QString(fileBytes(output));
        };
        for (const char* extension : {"svg", "dot", "json"}) {
            const QString picture = written("render", extension);
            VERIFY_CONTAINS(picture, "≈ 1.20 ms");
            VERIFY_CONTAINS(picture, heatColor(0).name());
        }
        const QString page = written("report", "html");
        VERIFY_CONTAINS(page, "<td>=&lt;b&gt;|x</td>");
        VERIFY_CONTAINS(page, "≈ a guess (1 node)");
        const QString markdown = written("report", "md");
        VERIFY_CONTAINS(markdown, "| =\\<b\\>\\|x | 5.000 |");
        VERIFY_CONTAINS(markdown, "fill:" + heatColor(0).name());
        VERIFY_CONTAINS(written("report", "csv"), "\"'=<b>|x\",5,");
        QVERIFY(written("report", "pdf").startsWith("%PDF"));
        const QJsonDocument report = QJsonDocument::fromJson(written("report", "json").toUtf8());
        QCOMPARE(report["timings"]["rows"][0]["node"].toString(), "fused_dense");
        QCOMPARE(report["timings"]["rows"][0]["microseconds"].toDouble(), 1200.5);
        QVERIFY(report["timings"]["rows"][0]["guess"].toBool());
        QCOMPARE(report["rows_without_a_node"]["rows"][0]["name"].toString(), "=<b>|x");
    }

    void theFlagRefusesWhatItCannotUse()
    {
        const QTemporaryDir folder;
        const QString trace = folder.filePath("trace.json");
        writeFile(trace, fileBytes(fixture("trace.json")));
        for (const char* command : {"render", "report"}) {
            QCOMPARE(irscopeRun({command, fixture("graph.json"), "--timings", trace, "-o", trace, "--force"}).status,
                     2);
            QCOMPARE(fileBytes(trace), fileBytes(fixture("trace.json")));
        }
        const QString output = folder.filePath("out.dot");
        const Run wrong = irscopeRun({"render", fixture("graph.json"), "--timings", oldModel(), "-o", output});
        QCOMPARE(wrong.status, 2);
        VERIFY_CONTAINS(wrong.err, "it holds no times");
        const Run other = irscopeRun({"render", oldModelsTwin(), "--timings", trace, "-o", output});
        QCOMPARE(other.status, 0);
        VERIFY_CONTAINS(other.err, "nothing is coloured");
        QVERIFY(!fileBytes(output).contains("log scale"));
    }
};

IRSCOPE_SUITE(TimingsShownTest)

} // namespace irscope::test

#include "tst_timings_shown.moc"
