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

class ReportTest : public QObject, private ScratchFolder {
    Q_OBJECT

    QString chain(const QStringList& names) const { return file("chain.json", chainOf(names)); }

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
        writeFile(at("old.relay"), resNetText().toUtf8());
        writeFile(at("new.relay"), edited.toUtf8());
        QStringList pages =
            pdfPages(reportOn(at("new.relay"), at("r.pdf"), QStringList{"--against", at("old.relay")} + options));
        for (QString& page : pages)
            page = page.simplified();
        return pages;
    }

    static QJsonObject reportFromWindow(const User& user, const QString& name)
    {
        user.click(user.toolButton("Report"));
        user.chooseInFileDialog(user.at(name));
        return jsonFile(user.at(name));
    }

private Q_SLOTS:
    void init() { renewFolder(); }

    void tellsWhatTheFileHolds()
    {
        const QJsonObject report = jsonFile(reportOn(oldModelsTwin(), at("new/report.json")));
        QCOMPARE(report["file"]["format_id"], "tvm-ir");
        QCOMPARE(report["file"]["version"], jsonFile(oldModelsTwin()).value("attrs")["tvm_version"]);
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
        writeFile(at("broken.json"), chainOf({"one"}).replace("\"heads\"", "\"heads\": [[9, 0, 0]], \"unused\""));
        const QJsonObject report = jsonFile(reportOn(at("broken.json"), at("report.json")));
        QVERIFY(columnOf(report["problems"], "severity").contains("error"));
        VERIFY_CONTAINS(report["file"]["check"].toString(), "error");
    }

    void unknownIsNeverZero()
    {
        const QString model = chain({"Convolution"});
        const QJsonObject report = jsonFile(reportOn(model, at("report.json")));
        QVERIFY(report["totals"]["macs"].isNull());
        QVERIFY(report["nodes"]["rows"][1]["macs"].isNull());
        const QStringList cells = csvCells(reportOn(model, at("report.csv")));
        QCOMPARE(cells.value(cells.indexOf("MACs") + 1), "unknown (1 node)");
    }

    void everyFormatHoldsTheDifference()
    {
        const QString edited = editedTwin(folder());
        const QStringList against{"--against", oldModelsTwin()};
        const QJsonValue differences = jsonFile(reportOn(edited, at("r.json"), against)).value("differences");
        QCOMPARE(differences["nodes_changed"].toInt(), 1);
        QCOMPARE(columnOf(differences, "before") + columnOf(differences, "after"), (QStringList{"-1", "1"}));
        VERIFY_CONTAINS(csvCells(reportOn(edited, at("r.csv"), against)).join(';'), "axis;'-1;1");
        VERIFY_CONTAINS(fileBytes(reportOn(edited, at("r.md"), against)), "| axis | -1 | 1 |");
        REQUIRE_PDFTOTEXT();
        VERIFY_CONTAINS(pdfPages(reportOn(edited, at("r.pdf"), against)).join(' ').simplified(), "axis -1 1");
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
            VERIFY_CONTAINS(pages[0], part);
        QCOMPARE(pages[0].count(macs), 2);
        // Once in the table, and once in the picture of its neighbourhood.
        QCOMPARE(pages.mid(0, 2).join(' ').count("[0, 0, 2, 2]"), 2);
        VERIFY_CONTAINS(pages.mid(0, 2).join(' '), "nn.relu");
    }

    void threeDifferencesAreDrawnOnTheFirstTwoPages()
    {
        REQUIRE_PDFTOTEXT();
        QString edited = editedResNet(resNetWithOtherPadding(), "stage1_unit2_conv1_relu", "nn.relu", "sigmoid");
        edited = editedResNet(edited, "stage4_unit3_add", "add(", "subtract(");
        const QString start = pagesAgainstResNet(edited, {"--no-verify"}).mid(0, 2).join(' ');
        VERIFY_CONTAINS(start, "The models were not run");
        const QString pictures = start.section("Where they differ", 1);
        for (const char* part : {"sigmoid", "subtract", "[0, 0, 2, 2]"})
            VERIFY_CONTAINS(pictures, part);
    }

    void typesThatFollowFromOneChangeAreOnlyCounted()
    {
        REQUIRE_PDFTOTEXT();
        const QStringList pages = pagesAgainstResNet(resNetText(2));
        QVERIFY(!pages.isEmpty() && pages.size() <= 4);
        VERIFY_CONTAINS(pages[0], "data result float32[1,4,8,8] float32[2,4,8,8]");
        VERIFY_CONTAINS(pages[0], "lists the 80 rows of this kind");
        VERIFY_CONTAINS(pages[0], "(+100.0%)");
    }

    void totalsAreGivenByBlock()
    {
        writeFile(at("net.relay"), resNetText().toUtf8());
        const QJsonValue blocks = jsonFile(reportOn(at("net.relay"), at("r.json"))).value("blocks");
        const QStringList names = columnOf(blocks, "block");
        QCOMPARE(names.filter(QRegularExpression("^stage\\d(/unit\\d)?$")).size(), 4 + 16);
        const QJsonValue stage = blocks["rows"][names.indexOf("stage2")];
        QCOMPARE(stage["parameters"].toInt(), 8 * 4 * 4 * 9);
        QCOMPARE(stage["macs"].toInt(), 8 * 4 * 4 * 9 * 64);
        QCOMPARE(stage["share_of_macs"].toDouble(), 0.25);
        // The input, the four stages, the pooling and the output, in a row.
        const QString overview = QString(fileBytes(reportOn(at("net.relay"), at("r.md")))).section("```", 1, 1);
        QCOMPARE(overview.count(QRegularExpression("\"stage\\d<br>")), 4);
        QCOMPARE(overview.count("-->"), 6);
    }

    void programsGetTheVerdictAndBothTotals()
    {
        writeFile(at("old.relay"), resNetText().toUtf8());
        writeFile(at("new.relay"), resNetWithOtherPadding().toUtf8());
        const QJsonObject report = jsonFile(reportOn(at("new.relay"), at("r.json"), {"--against", at("old.relay")}));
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
        writeFile(at("old.json"), model);
        writeFile(at("new.json"), QByteArray(model).replace("/alice/a", "/alice/b"));
        for (const QString extension : {"html", "md"}) {
            const QString text =
                fileBytes(reportOn(at("new.json"), at("r." + extension), {"--against", at("old.json"), "--no-paths"}));
            QVERIFY(text.contains("data_path") && !text.contains("alice"));
        }
    }

    void namesStayText()
    {
        const QString model = chain(awkwardNames());
        QCOMPARE(columnOf(jsonFile(reportOn(model, at("r.json"))).value("nodes"), "name").mid(1, awkwardNames().size()),
                 awkwardNames());

        const QStringList cells = csvCells(reportOn(model, at("r.csv")));
        QTextDocument markdown;
        markdown.setMarkdown(fileBytes(reportOn(model, at("r.md"))));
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
        const QString text = pdfPages(reportOn(model, at("r.pdf"))).join(' ');
        QVERIFY(text.contains("<b>bold</b>"));
        QVERIFY(text.contains("two\\nlines\\x1b[0m"));
    }

    void thePdfRunsOverPagesAndLosesNoRow()
    {
        REQUIRE_PDFTOTEXT();
        const QStringList names = numbered("step", 120);
        const QStringList pages = pdfPages(reportOn(chain(names), at("r.pdf")));
        const QStringList tablePages = pages.filter("note=");
        QVERIFY(tablePages.size() > 2);
        QCOMPARE(tablePages.filter("Attributes").size(), tablePages.size());
        const QString picture = pages.filter(QRegularExpression("\\b\\d+ of \\d+\\b")).join(' ').simplified() + ' ';
        for (const QString& name : names) {
            QCOMPARE(tablePages.join('\n').count("note=is " + name + '\n'), 1);
            QCOMPARE(picture.count(name + ' '), 1);
        }
        VERIFY_CONTAINS(pages.value(pages.size() - 1), QString("Page %1").arg(pages.size()));
    }

    void aHugeGraphIsCutAndSaysSo()
    {
        const QString model = chain(numbered("step", 20'000));
        const Run run = irscopeRun({"report", model, "-o", at("r.html"), "--json"});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.out, "only 5,000 of 20,002 rows");
        const QByteArray page = fileBytes(at("r.html"));
        QVERIFY(page.contains("Only 5,000 of 20,002 rows are listed"));
        QVERIFY(page.contains("one box stands for the last 18,003 nodes"));
        QCOMPARE(page.count("<rect class=\"node"), 2000);
        QCOMPARE(jsonFile(reportOn(model, at("r.json"))).value("nodes")["rows"].toArray().size(), 20'002);
    }

    void repeatedBlocksMakeRoomInThePicture()
    {
        const QString text = fileBytes(reportOn(chain(QStringList(3000, "relu")), at("r.md")));
        QVERIFY(text.contains("each run of repeated blocks is one box"));
        QCOMPARE(text.section("```", 1, 1).count("-->"), 2);
    }

    void aDifferenceDeepInAHugeGraphIsDrawn()
    {
        QStringList names = numbered("step", 3000);
        writeFile(at("old.json"), chainOf(names));
        names.insert(2900, "inserted");
        const QString text = fileBytes(reportOn(chain(names), at("r.md"), {"--against", at("old.json")}));
        VERIFY_CONTAINS(text.section("## Graph", 1).section("```", 1, 1), "inserted");
        QVERIFY(text.contains("each unchanged stretch is one box"));
    }

    void pathsCanBeLeftOut()
    {
        QByteArray model = chainOf({"one"}).replace("\"note\": \"is one\"", "\"span\": \"/home/alice/net.py:3\"");
        writeFile(at("new.json"), model);
        writeFile(at("old.json"), model.replace("\"one\"", "\"two\""));
        for (const QString extension : {"html", "md", "csv", "json"}) {
            for (const bool hides : {false, true}) {
                const QStringList options{"--against", at("old.json"), hides ? "--no-paths" : "--json", "--force"};
                const QString text = fileBytes(reportOn(at("new.json"), at("r." + extension), options));
                QCOMPARE(text.contains(QFileInfo(folder().path()).fileName()), !hides);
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
        writeFile(at("taken.md"), "mine");
        VERIFY_CONTAINS(refusal({}), "-o");
        VERIFY_CONTAINS(refusal({"-o", at("r.docx")}), ".html, .pdf, .md, .csv, .json");
        VERIFY_CONTAINS(refusal({"-o", at("taken.md")}), "--force");
        VERIFY_CONTAINS(refusal({"-o", model, "--force"}), "a file that it is about");
        VERIFY_CONTAINS(refusal({"-o", at("taken.md"), "--force", "--against", at("absent.json")}), "absent.json");
        QCOMPARE(fileBytes(at("taken.md")), "mine");
        QCOMPARE(fileBytes(model), chainOf({"one"}));
    }

    void theWindowReportsAConversionUntilItIsUndone()
    {
        const User user;
        QVERIFY(!user.toolButton("Report")->isEnabled());
        user.drop({oldModel()});
        user.convert("Upgrade", {{"to", "0.9"}});
        const QJsonObject pending = reportFromWindow(user, "pending.json");
        VERIFY_CONTAINS(user.message(), "pending.json");
        VERIFY_CONTAINS(pending["file"]["version"].toString(), "0.9");
        VERIFY_CONTAINS(pending["conversion"]["from"].toString(), "0.6");
        QCOMPARE(pending["conversion"]["state"], "not applied yet");
        QVERIFY(columnOf(pending["changes"], "before").contains("relay.Module"));
        QCOMPARE(pending["changes"]["rows"].toArray().size(), pending["conversion"]["changes"].toInt());

        user.click(user.toolButton("Report"));
        user.chooseInFileDialog(user.at("pending.md"));
        const QString start = QString(fileBytes(user.at("pending.md"))).section("\n## ", 0, 0);
        VERIFY_CONTAINS(start, "TVM 0.9 would load it.");
        VERIFY_CONTAINS(start, "The results agree");

        user.click(user.find<QPushButton>("Apply"));
        QCOMPARE(reportFromWindow(user, "applied.json").value("conversion")["state"], "applied");
        user.press(QKeySequence::Undo);
        const QJsonObject undone = reportFromWindow(user, "undone.json");
        VERIFY_CONTAINS(undone["file"]["version"].toString(), "0.6");
        QVERIFY(undone["conversion"].isUndefined());
    }

    void theWindowReportsAComparison()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.click(user.toolButton("Compare"));
        user.chooseInFileDialog(editedTwin(user.folder()));
        const QJsonObject report = reportFromWindow(user, "with.json");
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
