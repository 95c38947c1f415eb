#include "tests/app/report_support.h"
#include "tests/app/resnet_text.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"

#include <QStandardPaths>
#include <QTextBlock>
#include <QTextDocument>

using namespace irscope;
using namespace irscope::test;

#define REQUIRE_PDFTOTEXT()                                                                                            \
    if (QStandardPaths::findExecutable("pdftotext").isEmpty())                                                         \
    QSKIP("pdftotext is not on PATH")

class ReportTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    QString path(const QString& name) const { return m_folder->filePath(name); }

    QString chain(const QStringList& names) const
    {
        writeFile(path("chain.json"), chainOf(names));
        return path("chain.json");
    }

    static QStringList numbered(const QString& stem, int count)
    {
        QStringList names;
        for (int number = 0; number < count; ++number)
            names << stem + QString::number(number);
        return names;
    }

    static QStringList columnOf(const QJsonValue& section, const QString& key)
    {
        QStringList cells;
        for (const QJsonValue row : section["rows"].toArray())
            cells << row[key].toVariant().toString();
        return cells;
    }

    /// As Python's reader splits them.
    static QStringList csvCells(const QString& file)
    {
        const Run run = runProgram(pythonProgram(), {"-c",
                                                     "import csv, json, sys\n"
                                                     "file = open(sys.argv[1], encoding='utf-8-sig', newline='')\n"
                                                     "print(json.dumps(sum(csv.reader(file, strict=True), [])))",
                                                     file});
        return QJsonDocument::fromJson(run.out.toUtf8()).toVariant().toStringList();
    }

    static QStringList pdfPages(const QString& file)
    {
        return runProgram("pdftotext", {"-layout", file, "-"}).out.split('\f', Qt::SkipEmptyParts);
    }

    QStringList pagesAgainstResNet(const QString& edited, const QStringList& options = {}) const
    {
        writeFile(path("old.relay"), resNetText().toUtf8());
        writeFile(path("new.relay"), edited.toUtf8());
        QStringList pages =
            pdfPages(reportOn(path("new.relay"), path("r.pdf"), QStringList{"--against", path("old.relay")} + options));
        for (QString& page : pages)
            page = page.simplified();
        return pages;
    }

    static QJsonDocument reportFromWindow(const User& user, const QString& name)
    {
        user.click(user.toolButton("Report"));
        user.chooseInFileDialog(user.folder.filePath(name));
        return jsonIn(user.folder.filePath(name));
    }

private Q_SLOTS:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void tellsWhatTheFileHolds()
    {
        const QJsonDocument report = jsonIn(reportOn(oldModelsTwin(), path("new/report.json")));
        QCOMPARE(report["file"]["format_id"], "tvm-ir");
        QCOMPARE(report["file"]["version"], jsonIn(oldModelsTwin())["attrs"]["tvm_version"]);
        QCOMPARE(columnOf(report["inputs"], "type"), QStringList{"float32[1,3,32,32]"});
        QCOMPARE(columnOf(report["outputs"], "type"), QStringList{"float32[1,10]"});
        // Two 3x3 convolutions to 8 channels, and a dense layer.
        QCOMPARE(report["totals"]["macs"].toInt(), 32 * 32 * 8 * 9 * (3 + 8) + 8 * 10);
        const qsizetype softmax = columnOf(report["nodes"], "operator").indexOf("nn.softmax");
        QCOMPARE(report["nodes"]["rows"][softmax]["attributes"]["axis"], "-1");
        QCOMPARE(report["graph"]["picture"]["nodes"].toArray().size(), report["nodes"]["rows"].toArray().size());
    }

    void listsProblems()
    {
        writeFile(path("broken.json"), chainOf({"one"}).replace("\"heads\"", "\"heads\": [[9, 0, 0]], \"unused\""));
        const QJsonDocument report = jsonIn(reportOn(path("broken.json"), path("report.json")));
        QVERIFY(columnOf(report["problems"], "severity").contains("error"));
        VERIFY_HOLDS(report["file"]["check"].toString(), "error");
    }

    void unknownIsNeverZero()
    {
        const QString model = chain({"Convolution"});
        const QJsonDocument report = jsonIn(reportOn(model, path("report.json")));
        QVERIFY(report["totals"]["macs"].isNull());
        QVERIFY(report["nodes"]["rows"][1]["macs"].isNull());
        const QStringList cells = csvCells(reportOn(model, path("report.csv")));
        QCOMPARE(cells.value(cells.indexOf("MACs") + 1), "unknown (1 node)");
    }

    void everyFormatHoldsTheDifference()
    {
        const QString edited = editedTwin(*m_folder);
        const QStringList against{"--against", oldModelsTwin()};
        const QJsonValue differences = jsonIn(reportOn(edited, path("r.json"), against))["differences"];
        QCOMPARE(differences["nodes_changed"].toInt(), 1);
        QCOMPARE(columnOf(differences, "before") + columnOf(differences, "after"), (QStringList{"-1", "1"}));
        VERIFY_HOLDS(csvCells(reportOn(edited, path("r.csv"), against)).join(';'), "axis;'-1;1");
        VERIFY_HOLDS(fileBytes(reportOn(edited, path("r.md"), against)), "| axis | -1 | 1 |");
        REQUIRE_PDFTOTEXT();
        VERIFY_HOLDS(pdfPages(reportOn(edited, path("r.pdf"), against)).join(' ').simplified(), "axis -1 1");
    }

    void oneChangedAttributeOfAResNetTakesAtMostFourPages()
    {
        REQUIRE_PDFTOTEXT();
        const QStringList pages = pagesAgainstResNet(resNetWithOtherPadding());
        QVERIFY2(!pages.isEmpty() && pages.size() <= 4, qPrintable(QString::number(pages.size())));
        // 32 convolutions from 4 channels to 4, by 3 × 3, on 8 × 8.
        const QString macs = QLocale(QLocale::English).toString(32 * 4 * 4 * 9 * 64);
        for (const char* part :
             {"1 node changed, in stage3/unit2", "The results differ", "padding [1, 1, 1, 1] [0, 0, 2, 2]"})
            VERIFY_HOLDS(pages[0], part);
        QCOMPARE(pages[0].count(macs), 2);
        // Once in the table, and once in the picture of its neighbourhood.
        QCOMPARE(pages.mid(0, 2).join(' ').count("[0, 0, 2, 2]"), 2);
        VERIFY_HOLDS(pages.mid(0, 2).join(' '), "nn.relu");
    }

    void threeDifferencesAreDrawnOnTheFirstTwoPages()
    {
        REQUIRE_PDFTOTEXT();
        QString edited = editedResNet(resNetWithOtherPadding(), "stage1_unit2_conv1_relu", "nn.relu", "sigmoid");
        edited = editedResNet(edited, "stage4_unit3_add", "add(", "subtract(");
        const QString start = pagesAgainstResNet(edited, {"--no-verify"}).mid(0, 2).join(' ');
        VERIFY_HOLDS(start, "The models were not run");
        const QString pictures = start.section("Where they differ", 1);
        for (const char* part : {"sigmoid", "subtract", "[0, 0, 2, 2]"})
            VERIFY_HOLDS(pictures, part);
    }

    void typesThatFollowFromOneChangeAreOnlyCounted()
    {
        REQUIRE_PDFTOTEXT();
        const QStringList pages = pagesAgainstResNet(resNetText(2));
        QVERIFY(!pages.isEmpty() && pages.size() <= 4);
        VERIFY_HOLDS(pages[0], "data result float32[1,4,8,8] float32[2,4,8,8]");
        VERIFY_HOLDS(pages[0], "lists the 80 rows of this kind");
        VERIFY_HOLDS(pages[0], "(+100.0%)");
    }

    void totalsAreGivenByBlock()
    {
        writeFile(path("net.relay"), resNetText().toUtf8());
        const QJsonValue blocks = jsonIn(reportOn(path("net.relay"), path("r.json")))["blocks"];
        const QStringList names = columnOf(blocks, "block");
        QCOMPARE(names.filter(QRegularExpression("^stage\\d(/unit\\d)?$")).size(), 4 + 16);
        const QJsonValue stage = blocks["rows"][names.indexOf("stage2")];
        QCOMPARE(stage["parameters"].toInt(), 8 * 4 * 4 * 9);
        QCOMPARE(stage["macs"].toInt(), 8 * 4 * 4 * 9 * 64);
        QCOMPARE(stage["share_of_macs"].toDouble(), 0.25);
        // The input, the four stages, the pooling and the output, in a row.
        const QString overview = QString(fileBytes(reportOn(path("net.relay"), path("r.md")))).section("```", 1, 1);
        QCOMPARE(overview.count(QRegularExpression("\"stage\\d<br>")), 4);
        QCOMPARE(overview.count("-->"), 6);
    }

    void programsGetTheVerdictAndBothTotals()
    {
        writeFile(path("old.relay"), resNetText().toUtf8());
        writeFile(path("new.relay"), resNetWithOtherPadding().toUtf8());
        const QJsonDocument report =
            jsonIn(reportOn(path("new.relay"), path("r.json"), {"--against", path("old.relay")}));
        QCOMPARE(report["verification"]["verdict"], "differ");
        QCOMPARE(columnOf(report["before_and_after"], "parameters"), (QStringList{"4608", "4608", "0"}));
        for (const char* key : {"file", "totals", "differences", "graph", "inputs", "outputs", "problems", "operators",
                                "nodes", "weights", "about_this_report"})
            QVERIFY2(report[key].isObject(), key);
        for (const char* key : {"change", "node", "subject", "before", "after", "reason"})
            QVERIFY2(report["differences"]["rows"][0][key].isString(), key);
    }

    void aChangedPathIsLeftOutOfThePicturesToo()
    {
        const QByteArray model = chainOf({"one"}).replace("\"note\": \"is one\"", "\"data_path\": \"/alice/a\"");
        writeFile(path("old.json"), model);
        writeFile(path("new.json"), QByteArray(model).replace("/alice/a", "/alice/b"));
        for (const QString extension : {"html", "md"}) {
            const QString text = fileBytes(
                reportOn(path("new.json"), path("r." + extension), {"--against", path("old.json"), "--no-paths"}));
            QVERIFY(text.contains("data_path") && !text.contains("alice"));
        }
    }

    void namesStayText()
    {
        const QString model = chain(awkwardNames());
        QCOMPARE(columnOf(jsonIn(reportOn(model, path("r.json")))["nodes"], "name").mid(1, awkwardNames().size()),
                 awkwardNames());

        const QStringList cells = csvCells(reportOn(model, path("r.csv")));
        QTextDocument markdown;
        markdown.setMarkdown(fileBytes(reportOn(model, path("r.md"))));
        QStringList blocks;
        for (QTextBlock block = markdown.begin(); block.isValid(); block = block.next())
            blocks << block.text();
        for (const QString& name : awkwardNames()) {
            const bool isRisky = QStringList{"=1+1", "@SUM(A1)", "007"}.contains(name);
            QVERIFY2(cells.contains((isRisky ? "'" : "") + escapedName(name)), qPrintable(name));
            QVERIFY2(blocks.contains(escapedName(name)), qPrintable(name));
        }
        QCOMPARE(cells.filter(QRegularExpression("^[-=+@]")), QStringList());

        REQUIRE_PDFTOTEXT();
        const QString text = pdfPages(reportOn(model, path("r.pdf"))).join(' ');
        QVERIFY(text.contains("<b>bold</b>"));
        QVERIFY(text.contains("two\\nlines\\x1b[0m"));
    }

    void thePdfRunsOverPagesAndLosesNoRow()
    {
        REQUIRE_PDFTOTEXT();
        const QStringList names = numbered("step", 120);
        const QStringList pages = pdfPages(reportOn(chain(names), path("r.pdf")));
        const QStringList tablePages = pages.filter("note=");
        QVERIFY(tablePages.size() > 2);
        QCOMPARE(tablePages.filter("Attributes").size(), tablePages.size());
        const QString picture = pages.filter(QRegularExpression("\\b\\d+ of \\d+\\b")).join(' ').simplified() + ' ';
        for (const QString& name : names) {
            QCOMPARE(tablePages.join('\n').count("note=is " + name + '\n'), 1);
            QCOMPARE(picture.count(name + ' '), 1);
        }
        VERIFY_HOLDS(pages.value(pages.size() - 1), QString("Page %1").arg(pages.size()));
    }

    void aHugeGraphIsCutAndSaysSo()
    {
        const QString model = chain(numbered("step", 20'000));
        const Run run = irscopeRun({"report", model, "-o", path("r.html"), "--json"});
        QCOMPARE(run.status, 0);
        VERIFY_HOLDS(run.out, "only 5,000 of 20,002 rows");
        const QByteArray page = fileBytes(path("r.html"));
        QVERIFY(page.contains("Only 5,000 of 20,002 rows are listed"));
        QVERIFY(page.contains("one box stands for the last 18,003 nodes"));
        QCOMPARE(page.count("<rect class=\"node"), 2000);
        QCOMPARE(jsonIn(reportOn(model, path("r.json")))["nodes"]["rows"].toArray().size(), 20'002);
    }

    void repeatedBlocksMakeRoomInThePicture()
    {
        const QString text = fileBytes(reportOn(chain(QStringList(3000, "relu")), path("r.md")));
        QVERIFY(text.contains("each run of repeated blocks is one box"));
        QCOMPARE(text.section("```", 1, 1).count("-->"), 2);
    }

    void aDifferenceDeepInAHugeGraphIsDrawn()
    {
        QStringList names = numbered("step", 3000);
        writeFile(path("old.json"), chainOf(names));
        names.insert(2900, "inserted");
        const QString text = fileBytes(reportOn(chain(names), path("r.md"), {"--against", path("old.json")}));
        VERIFY_HOLDS(text.section("## Graph", 1).section("```", 1, 1), "inserted");
        QVERIFY(text.contains("each unchanged stretch is one box"));
    }

    void pathsCanBeLeftOut()
    {
        QByteArray model = chainOf({"one"}).replace("\"note\": \"is one\"", "\"span\": \"/home/alice/net.py:3\"");
        writeFile(path("new.json"), model);
        writeFile(path("old.json"), model.replace("\"one\"", "\"two\""));
        for (const QString extension : {"html", "md", "csv", "json"}) {
            for (const bool hides : {false, true}) {
                const QStringList options{"--against", path("old.json"), hides ? "--no-paths" : "--json", "--force"};
                const QString text = fileBytes(reportOn(path("new.json"), path("r." + extension), options));
                QCOMPARE(text.contains(QFileInfo(m_folder->path()).fileName()), !hides);
                QCOMPARE(text.contains("alice"), !hides);
                QVERIFY(text.contains("new.json") && text.contains("old.json"));
            }
        }
    }

    void refusesClearly()
    {
        const QString model = chain({"one"});
        const auto refusal = [&](const QStringList& arguments) {
            const Run run = irscopeRun(QStringList{"report", model} + arguments);
            return run.status == 2 ? run.err : QString();
        };
        writeFile(path("taken.md"), "mine");
        VERIFY_HOLDS(refusal({}), "-o");
        VERIFY_HOLDS(refusal({"-o", path("r.docx")}), ".html, .pdf, .md, .csv, .json");
        VERIFY_HOLDS(refusal({"-o", path("taken.md")}), "--force");
        VERIFY_HOLDS(refusal({"-o", model, "--force"}), "a file that it is about");
        VERIFY_HOLDS(refusal({"-o", path("taken.md"), "--force", "--against", path("absent.json")}), "absent.json");
        QCOMPARE(fileBytes(path("taken.md")), "mine");
        QCOMPARE(fileBytes(model), chainOf({"one"}));
    }

    void theWindowReportsAConversionUntilItIsUndone()
    {
        const User user;
        QVERIFY(!user.toolButton("Report")->isEnabled());
        user.drop({oldModel()});
        user.convert("Upgrade", {{"to", "0.9"}});
        const QJsonDocument pending = reportFromWindow(user, "pending.json");
        VERIFY_HOLDS(user.message(), "pending.json");
        VERIFY_HOLDS(pending["file"]["version"].toString(), "0.9");
        VERIFY_HOLDS(pending["conversion"]["from"].toString(), "0.6");
        QCOMPARE(pending["conversion"]["state"], "not applied yet");
        QVERIFY(columnOf(pending["changes"], "before").contains("relay.Module"));
        QCOMPARE(pending["changes"]["rows"].toArray().size(), pending["conversion"]["changes"].toInt());

        user.click(user.toolButton("Report"));
        user.chooseInFileDialog(user.folder.filePath("pending.md"));
        const QString start = QString(fileBytes(user.folder.filePath("pending.md"))).section("\n## ", 0, 0);
        VERIFY_HOLDS(start, "TVM 0.9 would load it.");
        VERIFY_HOLDS(start, "The results agree");

        user.click(user.find<QPushButton>("Apply"));
        QCOMPARE(reportFromWindow(user, "applied.json")["conversion"]["state"], "applied");
        user.press(QKeySequence::Undo);
        const QJsonDocument undone = reportFromWindow(user, "undone.json");
        VERIFY_HOLDS(undone["file"]["version"].toString(), "0.6");
        QVERIFY(undone["conversion"].isUndefined());
    }

    void theWindowReportsAComparison()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.click(user.toolButton("Compare"));
        user.chooseInFileDialog(editedTwin(user.folder));
        const QJsonDocument report = reportFromWindow(user, "with.json");
        QCOMPARE(report["differences"]["against"], oldModelsTwin());
        QCOMPARE(report["verification"]["verdict"], "agree"); // the last axis of two is axis 1

        user.press(Qt::ALT | Qt::Key_M);
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_L);
        const QJsonValue differences = reportFromWindow(user, "without.json")["differences"];
        QCOMPARE(differences["against"], "small_cnn_0.9.json");
        QCOMPARE(columnOf(differences, "subject"), QStringList{"axis"});
    }
};

IRSCOPE_SUITE(ReportTest)
#include "tst_report.moc"
