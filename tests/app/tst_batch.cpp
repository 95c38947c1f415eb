#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/batch/batch_table.h"

#include <QDrag>
#include <QHeaderView>
#include <QMenu>
#include <QProgressBar>
#include <QTreeWidget>

#include <sys/stat.h>

using namespace irscope;
using namespace irscope::test;

namespace {

QString tosaModel()
{
    return fixturePath("tosa/clamp_pad_dtypes_0.80.tosa");
}

QStringList namesBelow(const QString& folder)
{
    QStringList names;
    for (const QString& path : filesBelow(folder, "*"))
        names << QDir(folder).relativeFilePath(path);
    return names;
}

QString stampIn(const QString& path)
{
    return jsonFile(path).value("attrs")["tvm_version"].toString();
}

class BatchUser : public User {
public:
    QString model(const QString& name) const { return file(name, fileBytes(oldModel())); }

    /// In the table's order: a.json, b.tosa, cut.json, notes.txt, sub/a.json.
    QString mixedFolder() const
    {
        model("in/a.json");
        file("in/b.tosa", fileBytes(tosaModel()));
        file("in/cut.json", fileBytes(oldModel()).left(3000));
        file("in/notes.txt", "Our models");
        file("in/sub/a.json", fileBytes(oldModelsTwin()));
        model("in/.git/hidden.json");
        return at("in");
    }

    QStringList cells(BatchTable::Column which) const { return column("Batch", which); }
    QStringList statuses() const { return cells(BatchTable::kStatus); }

    void typeOutputFolder(const QString& path) const
    {
        auto* edit = find<QLineEdit>("Output folder");
        edit->clear();
        QTest::keyClicks(edit, path);
    }
    void runInto(const QString& path) const
    {
        typeOutputFolder(path);
        click(find<QPushButton>("Run"));
    }

    QPoint cellPoint(int row, int which) const
    {
        const auto* view = find<QTableView>("Batch");
        return view->visualRect(view->model()->index(row, which)).center();
    }

    void chooseConversion(int row, const QString& title) const
    {
        QTest::mouseClick(find<QTableView>("Batch")->viewport(), Qt::LeftButton, {},
                          cellPoint(row, BatchTable::kConversion));
        pick(title);
    }

    /// A button's menu has an event loop of its own.
    void pickFrom(const QString& button, const QString& text) const
    {
        QTimer::singleShot(0, window.get(), [text] { pick(text); });
        click(find<QPushButton>(button));
    }

    void chooseUpgradeTarget(const QString& release) const
    {
        pickFrom("Options", "Upgrade");
        auto* combo = find<QComboBox>("to");
        QTest::keyClick(combo, Qt::Key_Home);
        while (combo->currentData() != release)
            QTest::keyClick(combo, Qt::Key_Down);
        click(find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
    }

    /// The files that a pull from the point offers to other programs.
    QStringList dragFrom(QWidget* widget, QPoint point) const
    {
        // Nothing takes a drop off screen, so the drag ends at once and only waits to be deleted.
        QStringList paths;
        const auto notice = [&] {
            if (const QDrag* drag = window->findChild<QDrag*>(); drag && paths.isEmpty()) {
                require(drag->supportedActions() == Qt::CopyAction, "the result could be moved away");
                for (const QUrl& url : drag->mimeData()->urls())
                    paths << url.toLocalFile();
            }
        };
        QTest::mousePress(widget, Qt::LeftButton, {}, point);
        for (const int distance : {2, 30, 40})
            QTest::mouseMove(widget, point + QPoint(distance, 0));
        for (notice(); window->currentTab()->jobs().isBusy(); notice())
            QCoreApplication::processEvents();
        QTest::mouseRelease(widget, Qt::LeftButton, {}, point + QPoint(40, 0));
        settle();
        return paths;
    }
};

} // namespace

class BatchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDroppedFolderIsListedAndConverted()
    {
        const BatchUser user;
        user.drop({user.mixedFolder()});
        QCOMPARE(user.cells(BatchTable::kFile),
                 (QStringList{"a.json", "b.tosa", "cut.json", "notes.txt", "sub/a.json"}));
        QCOMPARE(user.cells(BatchTable::kFormat)[0], "TVM Relay");
        QCOMPARE(user.cells(BatchTable::kVersion)[0], "0.6.0");
        QCOMPARE(user.cells(BatchTable::kConversion),
                 (QStringList{"Upgrade (to 0.26)", "TOSA import", "", "", "Upgrade (to 0.26)"}));
        QCOMPARE(user.statuses(), (QStringList{"ready", "ready", "failed", "skipped", "ready"}));
        VERIFY_CONTAINS(user.cells(BatchTable::kResult)[2], "line ");
        QCOMPARE(user.find<QTabWidget>("Documents")->count(), 1);

        user.click(user.find<QPushButton>("Run"));
        user.chooseInFileDialog(user.at("out"));
        QCOMPARE(user.statuses(), (QStringList{"converted", "converted", "failed", "skipped", "converted"}));
        VERIFY_CONTAINS(user.message(), "3 files converted into the folder “out”. 2 results verified. 1 file failed.");
        QCOMPARE(namesBelow(user.at("out")), (QStringList{"a.json", "b.mlir", "sub/a.json"}));
        QCOMPARE(referenceFaults(user.at("out/a.json"), "0.26"), "");
        VERIFY_CONTAINS(fileBytes(user.at("out/b.mlir")), "tosa.clamp");
        QCOMPARE(fileBytes(user.at("in/a.json")), fileBytes(oldModel()));
    }

    void equalNamesDoNotCollideOverSeveralRuns()
    {
        const BatchUser user;
        user.drop({user.model("x/net.json"), user.model("y/net.json")});
        user.runInto("out");
        user.drop({user.model("z/NET.json")});
        QCOMPARE(user.cells(BatchTable::kFile), (QStringList{"x/net.json", "y/net.json", "z/NET.json"}));
        user.click(user.find<QPushButton>("Run"));
        QCOMPARE(user.cells(BatchTable::kOutput), (QStringList{"net.json", "net-2.json", "NET-3.json"}));
        QCOMPARE(namesBelow(user.at("out")).size(), 3);
    }

    void anExistingFileIsReplacedOnlyWhenAskedTo()
    {
        const BatchUser user;
        user.file("out/b.json", "precious");
        user.drop({user.model("a.json"), user.model("b.json")});
        user.runInto(user.at("out"));
        QCOMPARE(user.statuses(), (QStringList{"converted", "not replaced"}));
        QCOMPARE(fileBytes(user.at("out/b.json")), "precious");
        user.click(user.window->currentTab()->messages()->findChild<QPushButton*>());
        QCOMPARE(user.statuses(), (QStringList{"converted", "converted"}));
        QCOMPARE(referenceFaults(user.at("out/b.json"), "0.26"), "");
    }

    void sourcesAreReplacedOnlyAfterAQuestionThatNamesThem()
    {
        BatchUser user;
        user.drop({user.model("a.json"), user.model("b.json"), user.file("c.tosa", fileBytes(tosaModel()))});
        user.chooseUpgradeTarget("0.9");
        user.runInto(".");
        QCOMPARE(user.statuses(), (QStringList{"not replaced", "not replaced", "converted"}));
        VERIFY_CONTAINS(user.message(), "would replace 2 source files");
        VERIFY_CONTAINS(user.cells(BatchTable::kResult)[0], "would replace its source");
        auto* replace = user.window->currentTab()->messages()->findChild<QPushButton*>();
        user.willAnswer(QMessageBox::Cancel);
        user.click(replace);
        VERIFY_CONTAINS(user.lastQuestion, "a.json, b.json");
        QCOMPARE(fileBytes(user.at("a.json")), fileBytes(oldModel()));
        QVERIFY(replace->isVisible());
        user.willAnswer(QMessageBox::Yes);
        user.click(replace);
        QCOMPARE(referenceFaults(user.at("a.json"), "0.9", oldModelsTwin()), "");

        const Run run = irscopeRun({"upgrade", user.at("a.json"), user.at("b.json"), "-o", user.folder().path()});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "it is the source itself");
    }

    void aFolderThatIsDroppedOnATargetGoesThere()
    {
        const BatchUser user;
        user.dropOn("MLIR", {user.mixedFolder()});
        QCOMPARE(user.statuses(), (QStringList{"skipped", "ready", "failed", "skipped", "skipped"}));
        VERIFY_CONTAINS(user.cells(BatchTable::kResult)[0], "TOSA import does not take this file");
        user.dropOn("ONNX", {user.at("in/a.json"), user.at("in/b.tosa")});
        user.runInto(user.at("out"));
        QCOMPARE(namesBelow(user.at("out")), (QStringList{"a.onnx", "b.onnx"}));
    }

    void aResultOfADropCanBeDraggedOut()
    {
        const BatchUser user;
        user.dropOn("ONNX", {user.model("net.json")});
        const QStringList files = user.dragFrom(user.find<QPushButton>("Drag out"), {5, 5});
        QCOMPARE(files.size(), 1);
        QCOMPARE(QFileInfo(files[0]).fileName(), "net.onnx");
        QCOMPARE(irscopeRun({"verify", oldModel(), files[0]}).status, 0);
    }

    void conversionsAndOptionsCanBeChanged()
    {
        const BatchUser user;
        user.drop({user.model("a.json"), user.file("m.json", fileBytes(fixturePath("marvell/two_regions/module.json"))),
                   user.model("unwanted.json")});
        user.chooseConversion(1, "Marvell export");
        user.chooseConversion(2, "None");
        user.chooseUpgradeTarget("0.9");
        QCOMPARE(user.cells(BatchTable::kConversion), (QStringList{"Upgrade (to 0.9)", "Marvell export", "None"}));
        user.runInto("out");
        QCOMPARE(referenceFaults(user.at("out/a.json"), "0.9", oldModelsTwin()), "");
        QCOMPARE(namesBelow(user.at("out")).size(), 5);
        QCOMPARE(jsonFile(user.at("out/m/tvmgen_mrvl_main_1-nodes.json")),
                 jsonFile(fixturePath("marvell/two_regions/tvmgen_mrvl_main_1-nodes.json")));

        user.chooseUpgradeTarget("0.12");
        QCOMPARE(user.statuses(), (QStringList{"ready", "converted", "skipped"}));
    }

    void aChoiceGoesToTheSelectedRowsThatItAppliesTo()
    {
        const BatchUser user;
        user.drop({user.mixedFolder()});
        user.press(QKeySequence::SelectAll);
        user.pickFrom("Conversion", "TBE export (for 3 of 5)");
        QCOMPARE(user.cells(BatchTable::kConversion), (QStringList{"TBE export", "TBE export", "", "", "TBE export"}));
    }

    void aSortedRowOpensItsOwnChanges()
    {
        const BatchUser user;
        user.drop({user.file("z.tosa", fileBytes(tosaModel())), user.model("a.json")});
        user.chooseUpgradeTarget("0.8");
        user.runInto("out");
        QTest::mouseClick(user.find<QTableView>("Batch")->horizontalHeader()->viewport(), Qt::LeftButton, {}, {20, 5});
        user.clickRow("Batch", 0, true);
        QCOMPARE(user.tab().title(), "a.json");
        const auto* steps = user.find<QTreeWidget>("Steps and reasons");
        QCOMPARE(steps->findItems("0.7 → 0.8", Qt::MatchRecursive).size(), 1);
        QCOMPARE(steps->findItems("0.8 → 0.9", Qt::MatchRecursive).size(), 0);
    }

    void cancelKeepsWhatIsDoneAndRunGoesOn()
    {
        const BatchUser user;
        user.drop({user.model("a.json"), user.model("b.json"), user.model("c.json")});
        // A pipe in the second file's place holds the run there for as long as it is open.
        QFile pipe(user.at("b.json"));
        QVERIFY(pipe.remove() && mkfifo(qPrintable(pipe.fileName()), 0600) == 0);
        user.typeOutputFolder("out");
        QTest::mouseClick(user.find<QPushButton>("Run"), Qt::LeftButton);
        QVERIFY(pipe.open(QIODevice::WriteOnly | QIODevice::Unbuffered));
        pipe.write(fileBytes(oldModel()));
        QTRY_COMPARE_WITH_TIMEOUT(user.window->currentTab()->findChild<QProgressBar*>()->text(), "1 of 3", 60'000);
        QTest::mouseClick(user.find<QPushButton>("Cancel"), Qt::LeftButton);
        pipe.remove();
        user.settle();
        VERIFY_CONTAINS(user.message(), "Cancelled");
        QCOMPARE(user.statuses(), (QStringList{"converted", "ready", "ready"}));
        QCOMPARE(namesBelow(user.at("out")), QStringList{"a.json"});

        user.model("b.json");
        user.click(user.find<QPushButton>("Run"));
        QCOMPARE(user.statuses(), (QStringList{"converted", "converted", "converted"}));
    }

    void theKeyboardIsEnough()
    {
        const BatchUser user;
        user.activate();
        QTest::keyClick(user.window.get(), Qt::Key_F, Qt::AltModifier);
        QVERIFY(QApplication::activePopupWidget());
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_B);
        user.settle();
        user.model("in/a.json");
        user.activate();
        QTest::keyClick(user.find<QPushButton>("Add folder"), Qt::Key_Space);
        // Off screen the dialog may lack the focus, and then rewrites a path while it is typed.
        auto* dialog = user.find<QFileDialog>();
        dialog->setDirectory(user.at("in"));
        QCOMPARE(dialog->selectedFiles(), QStringList{user.at("in")});
        QTest::keyClick(dialog, Qt::Key_Return);
        user.settle();
        QCOMPARE(user.cells(BatchTable::kFile), QStringList{"a.json"});
        user.press(Qt::ALT | Qt::Key_O);
        user.type("out");
        user.press(Qt::Key_Return);
        QCOMPARE(referenceFaults(user.at("in/out/a.json"), "0.26"), "");
        user.press(Qt::Key_Down);
        user.press(Qt::Key_Return);
        QCOMPARE(user.tab().title(), "a.json");
    }

    void aGraphWithItsWeightsIsOneDocument()
    {
        const BatchUser user;
        user.drop({user.copy(fixturePath("executor/multi_output.params"), "weights.bin"),
                   user.copy(fixturePath("executor/multi_output.json"), "graph.json")});
        QCOMPARE(user.find<QTabWidget>("Documents")->count(), 1);
        QCOMPARE(user.tab().title(), "graph.json");
        QCOMPARE(std::ranges::count_if(user.graph().values, [](const Value& value) { return bool(value.tensor); }), 4);
    }

    void kernelsOpenAsKernelsUnlessModelsLieAmongThem()
    {
        const BatchUser user;
        QCOMPARE(irscopeRun({"convert", oldModelsTwin(), "--to", "tbe", "-o", user.at("run/kernel_meta")}).status, 0);
        user.file("run/log.txt", "compiled");
        user.drop({user.at("run")});
        QVERIFY(!user.column("Kernels", 0).isEmpty());
        user.model("run/net.json");
        user.drop({user.at("run")});
        QCOMPARE(user.statuses().count("ready"), 1);
        user.drop({user.at("run/kernel_meta")});
        QVERIFY(!user.column("Kernels", 0).isEmpty());
    }

    void aConvertedRowCanBeDraggedOut()
    {
        const BatchUser user;
        user.drop({user.mixedFolder()});
        QWidget* rows = user.find<QTableView>("Batch")->viewport();
        QCOMPARE(user.dragFrom(rows, user.cellPoint(0, 0)), QStringList());
        user.runInto(user.at("out"));
        QCOMPARE(user.dragFrom(rows, user.cellPoint(1, 0)), QStringList{user.at("out/b.mlir")});
    }

    void weightsFollowInTheWindowToo()
    {
        const BatchUser user;
        user.model("in/net.json");
        const QString weights = user.file("in/net.params", fileBytes(fixturePath("executor/multi_output.params")));
        user.file("out/net.params", "precious");
        user.drop({user.at("in")});
        user.runInto(user.at("out"));
        VERIFY_CONTAINS(user.cells(BatchTable::kResult)[0], "net.params was there already");
        user.click(user.window->currentTab()->messages()->findChild<QPushButton*>());
        QCOMPARE(fileBytes(user.at("out/net.params")), fileBytes(weights));
        QCOMPARE(user.dragFrom(user.find<QTableView>("Batch")->viewport(), user.cellPoint(0, 0)),
                 (QStringList{user.at("out/net.json"), user.at("out/net.params")}));
    }

    void anUnsavedResultCanBeDraggedOut()
    {
        const BatchUser user;
        user.drop({user.model("net.json")});
        for (const char* release : {"0.9", "0.19"}) {
            user.convert("Upgrade", {{"to", release}});
            const QStringList files = user.dragFrom(user.find<QPushButton>("Drag out"), {5, 5});
            QCOMPARE(files.size(), 1);
            QCOMPARE(QFileInfo(files[0]).fileName(), "net.json");
            VERIFY_CONTAINS(stampIn(files[0]), release);
            QCOMPARE(referenceFaults(files[0], release), "");
        }
        QCOMPARE(fileBytes(user.at("net.json")), fileBytes(oldModel()));

        user.click(user.find<QPushButton>("Apply"));
        user.convert("TBE export");
        const QStringList kernels = user.dragFrom(user.find<QPushButton>("Drag out"), {5, 5});
        QCOMPARE(kernels.size(), 11);
        QVERIFY(jsonFile(kernels.back()).value("job_content")["op_list"].isArray());
    }

    void theWindowAndTheCommandLineReportAlike()
    {
        const BatchUser user;
        const QStringList files{user.model("<b>=a.json"), user.file("cut.json", "{")};
        user.drop(files);
        user.chooseUpgradeTarget("0.19");
        user.runInto("out");
        user.click(user.find<QPushButton>("Save report"));
        user.chooseInFileDialog(user.at("window.json"));
        const QJsonObject report = jsonFile(user.at("window.json"));
        QCOMPARE(report["summary"]["converted"].toInt(), 1);
        QCOMPARE(report["files"]["rows"][0]["version"].toString(), "0.6.0");
        QCOMPARE(report["files"]["rows"][1]["status"].toString(), "failed");
        QCOMPARE(report["changes"]["rows"][0]["step"].toString(), "0.6 → 0.7");

        for (const char* name : {"r.json", "r.html", "r.pdf"})
            QCOMPARE(
                irscopeRun({"upgrade", files[0], files[1], "-o", user.at("out"), "--force", "--report", user.at(name)})
                    .status,
                2);
        QCOMPARE(jsonFile(user.at("r.json")).value("files")["rows"][0], report["files"]["rows"][0]);
        QCOMPARE(jsonFile(user.at("r.json")).value("changes"), report["changes"]);
        VERIFY_CONTAINS(fileBytes(user.at("r.html")), "&lt;b&gt;=a.json");
        QVERIFY(!fileBytes(user.at("r.html")).contains(user.folder().path().toUtf8()));
        QVERIFY(fileBytes(user.at("r.pdf")).startsWith("%PDF"));
    }

    void aReportThatCannotBeWrittenIsRefusedFirst()
    {
        const BatchUser user;
        const QString model = user.model("a.json");
        for (const QStringList& rest : {QStringList{user.at("r.docx")}, QStringList{user.file("r.md", "precious")},
                                        QStringList{model, "--force"}, QStringList{user.at("out/a.json")}}) {
            QCOMPARE(irscopeRun(QStringList{"upgrade", model, "-o", user.at("out/"), "--report"} + rest).status, 2);
            QVERIFY(!QFileInfo::exists(user.at("out")));
        }

        const QString inFolder = user.model("in/b.json");
        const QByteArray original = fileBytes(inFolder);
        QCOMPARE(irscopeRun({"upgrade", user.at("in"), "-o", user.at("other"), "--report", inFolder, "--force"}).status,
                 2);
        QCOMPARE(fileBytes(inFolder), original);
    }

    void nothingThatTheWindowSavesReplacesASource()
    {
        BatchUser user;
        const auto saveOver = [&](const QString& path) {
            const QByteArray before = fileBytes(path);
            user.willAnswer(QMessageBox::Yes);
            user.chooseInFileDialog(path);
            return fileBytes(path) == before && user.message().contains("would replace");
        };
        user.drop({user.model("a.json"), user.model("b.json")});
        user.runInto("out");
        for (const char* name : {"a.json", "out/b.json"}) {
            user.click(user.find<QPushButton>("Save report"));
            QVERIFY(saveOver(user.at(name)));
        }

        user.restart();
        user.drop({user.file("c.tosa", fileBytes(tosaModel()))});
        user.convert("TOSA import");
        user.press(QKeySequence::Save);
        QVERIFY(saveOver(user.at("c.tosa")));
    }

    void theCommandLineTakesAFolder()
    {
        const BatchUser user;
        const QString folder = user.mixedFolder();
        QFile::link(folder, folder + "/sub/loop");
        const Run run = irscopeRun({"upgrade", folder, "-o", folder + "/out"});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.out, "5 files: 2 converted, 1 failed, 2 skipped");
        VERIFY_CONTAINS(run.err, "b.tosa: skipped");
        QCOMPARE(namesBelow(folder + "/out"), (QStringList{"a.json", "sub/a.json"}));

        QFile::remove(folder + "/cut.json");
        const Run refused = irscopeRun({"upgrade", folder, "-o", folder + "/out", "--json"});
        QCOMPARE(refused.status, 2);
        QCOMPARE(refused.json()["files"][0][u"status"].toString(), "not replaced");
        const Run again = irscopeRun({"upgrade", folder, "-o", folder + "/out", "--force"});
        QCOMPARE(again.status, 0);
        VERIFY_CONTAINS(again.out, "4 files: 2 converted, 2 skipped");
    }

    void theCommandLineFailsForWhatWasNamedOrForNothing()
    {
        const BatchUser user;
        const QString folder = user.mixedFolder();
        for (const char* name : {"/b.tosa", "/notes.txt", "/absent.json"}) {
            const Run run = irscopeRun({"upgrade", folder + name, folder + "/a.json", "-o", user.at("out"), "--force"});
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.out, "1 converted, 1 failed");
        }
        const Run nothing = irscopeRun({"convert", folder + "/sub", "--to", "mlir", "-o", user.at("mlir")});
        QCOMPARE(nothing.status, 2);
        VERIFY_CONTAINS(nothing.err, "no file that this applies to");
    }

    void aResultNeverReplacesAnotherSource()
    {
        const BatchUser user;
        const QString other = user.file("b/net.json", fileBytes(fixturePath("ir/clip_0.9.json")));
        QCOMPARE(irscopeRun({"upgrade", user.model("a/net.json"), other, "-o", user.at("a/../b"), "--force"}).status,
                 0);
        VERIFY_CONTAINS(fileBytes(other), "clip");
        QCOMPARE(referenceFaults(other, "0.19"), "");
        VERIFY_CONTAINS(fileBytes(user.at("b/net-2.json")), "nn.conv2d");
    }
};

IRSCOPE_SUITE(BatchTest)
#include "tst_batch.moc"
