#include "app/actions/convert.h"
#include "app/actions/verify.h"
#include "model/catalog/catalog.h"
#include "tests/app/window_support.h"
#include "tests/support/onnx_judge.h"
#include "tests/support/suite.h"
#include "views/batch/batch_table.h"
#include "views/panels/verdict_bar.h"

#include <QMenu>
#include <QMenuBar>
#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class OnnxConversionTest : public QObject, private ScratchFolder {
    Q_OBJECT

    static QString mixerFile(const QString& ending) { return fixturePath("relay/run/onnx_mlp_mixer" + ending); }

    static void exportFromTheMenu(const User& user)
    {
        auto* bar = user.window->menuBar();
        for (QAction* title : bar->actions()) {
            if (title->text() == "&Convert")
                QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(title).center());
        }
        User::pick("ONNX export");
    }

private Q_SLOTS:
    void anExportIsVerifiedUnlessThatIsDeclined()
    {
        const Run usual = irscopeRun({"convert", oldModel(), "--to", "onnx", "--seed", "3", "-o", at("a.onnx")});
        VERIFY_CONTAINS(usual.out, "nn.conv2d becomes Conv.");
        VERIFY_CONTAINS(usual.out, "Verified: the results agree");
        QCOMPARE(usual.err, "");
        const Run quick =
            irscopeRun({"convert", oldModel(), "--to", "onnx", "--no-verify", "--json", "-o", at("b.onnx")});
        QCOMPARE(quick.json()["files"][0]["outputs"][0]["format"], "onnx");
        QVERIFY(quick.json()["files"][0]["verification"].isUndefined());
        QCOMPARE(fileBytes(at("b.onnx")), fileBytes(at("a.onnx")));
        VERIFY_CONTAINS(
            irscopeRun({"convert", oldModel(), "--to", "onnx", "--no-verify", "--verify", "-o", at("c.onnx")}).err,
            "contradict");
        VERIFY_CONTAINS(
            irscopeRun({"convert", oldModel(), "--to", "onnx", "--no-verify", "--seed", "1", "-o", at("c.onnx")}).err,
            "--seed goes with --verify");
    }

    void aResultThatDisagreesIsNotWritten()
    {
        // This normalization is written as several nodes, which round otherwise.
        const Run run = irscopeRun({"convert", fixturePath("relay/run/layer_norm_axis1.json"), "--to", "onnx", "--atol",
                                    "0", "--rtol", "0", "-o", at("strict.onnx")});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "the results differ, first at layer_norm_0");
        QVERIFY(!QFileInfo::exists(at("strict.onnx")));
    }

    void aResultThatCannotBeCheckedIsWrittenWithAWarning()
    {
        const Run run = irscopeRun({"convert", fixturePath("relay/run/dynamic_batch.json"), "--to", "onnx", "--shape",
                                    "data=10000000000,2,6,8", "-o", at("huge.onnx")});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "warning: not verified");
        QVERIFY(QFileInfo::exists(at("huge.onnx")));
    }

    void aResultOfSeveralFilesIsReadBackAndSavedWhole()
    {
        Progress progress;
        const SnapshotPtr source = openFile(fixturePath("onnx/external.onnx"), makeOperatorRegistry({}), progress);
        VERIFY_CONTAINS(verifyConversion(source, {{{.document = source->document}}}, {}, progress).text,
                        "agree exactly");
        QDir().mkpath(at("split"));
        writeFile(at("split/net.onnx.data"), "another's");
        const auto save = [&](Existing existing) {
            saveDocument(*source->document, at("split/net.onnx"), {existing, {}}, progress);
        };
        VERIFY_CONTAINS(failureOf([&] { save(Existing::Refuse); }), "net.onnx.data");
        QVERIFY(!QFileInfo::exists(at("split/net.onnx")));
        save(Existing::Replace);
        QCOMPARE(irscopeRun({"verify", fixturePath("onnx/external.onnx"), at("split/net.onnx")}).status, 0);
    }

    void weightsAreAttachedFromAnywhere()
    {
        writeFile(at("alone.json"), fileBytes(mixerFile(".json")));
        QCOMPARE(irscopeRun({"convert", at("alone.json"), "--to", "onnx", "--params", mixerFile(".params"), "-o",
                             at("mixer.onnx")})
                     .status,
                 0);
        QCOMPARE(irscopeRun({"info", at("mixer.onnx"), "--json"}).json()["inputs"].toArray().size(), 1);
        VERIFY_CONTAINS(
            irscopeRun({"convert", at("alone.json"), "--to", "onnx", "--force", "-o", at("alone.json")}).err,
            "alone.json");
        QCOMPARE(fileBytes(at("alone.json")), fileBytes(mixerFile(".json")));
    }

    void anOldNetworkThatIsDroppedComesOutAsOnnx()
    {
        const User user;
        user.drop({user.copy(oldModel(), "model.json")});
        exportFromTheMenu(user);
        user.settle();
        VERIFY_CONTAINS(user.format(), "Relay");
        user.click(user.find<QPushButton>("Apply"));
        QCOMPARE(user.format().left(4), "ONNX");
        VERIFY_CONTAINS(user.find<VerdictBar>()->text(), "The results agree");
        auto* groups = user.find<QTreeWidget>("Steps and reasons");
        QTreeWidgetItem* convolutions = groups->findItems("nn.conv2d becomes Conv.", Qt::MatchRecursive).value(0);
        QVERIFY(convolutions);
        groups->scrollToItem(convolutions);
        QTest::mouseClick(groups->viewport(), Qt::LeftButton, {}, groups->visualItemRect(convolutions).center());
        user.clickRow("Changes", 0);
        QCOMPARE(user.selectedOperator(), "Conv");
        QVERIFY(!user.action("ONNX export")->isEnabled());

        user.click(user.toolButton("Save"));
        user.chooseInFileDialog(user.at("model.onnx"));
        QCOMPARE(fileBytes(user.at("model.json")), fileBytes(oldModel()));
        user.click(user.toolButton("Undo"));
        VERIFY_CONTAINS(user.format(), "Relay");

        REQUIRE_ONNX_RUNTIME();
        QCOMPARE(irscopeRun({"run", oldModel(), "--all", "-o", at("expected.npz")}).status, 0);
        OnnxJudge judge;
        judge.add("model", *documentAt(user.at("model.onnx")), arraysIn(at("expected.npz")), 1e-5);
        VERIFY_JUDGED(judge);
    }

    void savingWaitsForTheVerdictOnATranslation()
    {
        User user;
        user.drop({user.copy(oldModel(), "model.json")});
        Progress progress;
        const DocumentPtr other = documentOf(fileBytes(oldModelsTwin()).replace("1.0000000000000001e-05", "0.5"));
        const ConversionResult wrong = convert(*findConversion("onnx"), other, {}, builtInOperators(), progress);
        user.tab().document().propose(reviewOf("ONNX export", user.tab().document().snapshot(),
                                               {{{.document = wrong.outputs[0].document}}}, progress));
        user.willAnswer(QMessageBox::Cancel);
        user.tab().saveAs();
        // Without the event loop, so that the verdict cannot have arrived.
        auto* name = user.find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        name->setText(user.at("wrong.onnx"));
        QTest::keyClick(name, Qt::Key_Return);
        VERIFY_CONTAINS(user.message(), "It is saved once that is done");
        user.settle();
        VERIFY_CONTAINS(user.lastQuestion, "does not compute the same");
        QVERIFY(!QFileInfo::exists(user.at("wrong.onnx")));
    }

    void anUndoneExportHasItsSourcesName()
    {
        const User user;
        user.drop({user.copy(oldModel(), "a.json")});
        user.convert("ONNX export");
        user.press(QKeySequence::Save);
        user.chooseInFileDialog(user.at("a.onnx"));
        QCOMPARE(user.tab().path(), user.at("a.onnx"));
        user.press(QKeySequence::Undo);
        QCOMPARE(user.tab().path(), user.at("a.json"));
        user.press(QKeySequence::Redo);
        QCOMPARE(user.tab().path(), user.at("a.onnx"));
    }

    void aBatchExportsAndVerifies()
    {
        const User user;
        user.drop(
            {user.copy(oldModel(), "a.json"), user.copy(sourcePath("resources/samples/conv_net_0.80.tosa"), "b.tosa")});
        user.settle();
        QCOMPARE(user.column("Batch", BatchTable::kConversion), (QStringList{"Upgrade (to 0.26)", "TOSA import"}));
        user.press(QKeySequence::SelectAll);
        QTimer::singleShot(0, user.window.get(), [] { User::pick("ONNX export"); });
        user.click(user.find<QPushButton>("Conversion"));
        QTest::keyClicks(user.find<QLineEdit>("Output folder"), "out");
        user.click(user.find<QPushButton>("Run"));
        VERIFY_CONTAINS(user.message(), "2 results verified");
        QCOMPARE(QDir(user.at("out")).entryList(QDir::Files), (QStringList{"a.onnx", "b.onnx"}));
    }
};

IRSCOPE_SUITE(OnnxConversionTest)
#include "tst_onnx_conversion.moc"
