#include "model/catalog/routes.h"
#include "model/catalog/target_names.h"
#include "tests/app/window_support.h"
#include "tests/support/onnx_judge.h"
#include "tests/support/suite.h"
#include "views/panels/verdict_bar.h"

#include <QMenu>
#include <QToolButton>
#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class DroppingTest : public QObject {
    Q_OBJECT

    static QString sample(const QString& name) { return sourcePath("resources/samples/" + name); }
    static QString verdict(const User& user) { return user.find<VerdictBar>()->text(); }
    static QString summary(const User& user) { return user.find<QLabel>("Summary")->text(); }
    static int tabCount(const User& user) { return user.find<QTabWidget>("Documents")->count(); }

    static QStringList conversionButtons(const User& user)
    {
        QStringList titles;
        for (const Conversion* conversion : conversions()) {
            if (user.find<QToolBar>()->widgetForAction(user.action(conversion->title())))
                titles << conversion->title();
        }
        return titles;
    }

private Q_SLOTS:
    void theSampleThatIsDroppedOnOnnxRunsInOnnxRuntime()
    {
        const User user;
        const QString path = user.copy(sample("small_cnn_0.6.json"), "cnn.json");
        user.dropOn("ONNX", {path});
        VERIFY_CONTAINS(verdict(user), "Same results on 3 random inputs.");
        QVERIFY(!verdict(user).contains("load"));
        VERIFY_CONTAINS(summary(user), "Not applied yet");
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        QVERIFY(!user.window->isWindowModified());

        user.click(user.find<QPushButton>("Save result"));
        QTest::keyClick(user.find<QFileDialog>(), Qt::Key_Escape);
        user.settle();
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        user.click(user.find<QPushButton>("Save result"));
        QCOMPARE(user.find<QFileDialog>()->selectedFiles(), QStringList{user.at("cnn.onnx")});
        user.chooseInFileDialog(user.at("cnn.onnx"));
        QCOMPARE(fileBytes(path), fileBytes(sample("small_cnn_0.6.json")));

        REQUIRE_ONNX_RUNTIME();
        const QString expected = user.at("expected.npz");
        QCOMPARE(irscopeRun({"run", path, "--all", "-o", expected}).status, 0);
        OnnxJudge judge;
        judge.add("cnn", *documentAt(user.at("cnn.onnx")), arraysIn(expected), 1e-5);
        VERIFY_JUDGED(judge);
    }

    void aDropOnTheNewestTvmSaysThatItLoads()
    {
        const User user;
        user.dropOn("TVM 0.26", {user.copy(oldModel(), "model.json")});
        VERIFY_CONTAINS(verdict(user), "TVM 0.26 would load it. Same results on 3 random inputs.");
        user.click(user.find<QPushButton>("Save result"));
        user.chooseInFileDialog(user.at("new.json"));
        QCOMPARE(referenceFaults(user.at("new.json"), "0.26"), "");
    }

    void aResultThatWouldNotLoadIsNotSaidTo()
    {
        const User user;
        user.drop({user.copy(oldModel(), "model.json")});
        user.preview("Upgrade", {{"rules", "upstream"}});
        VERIFY_CONTAINS(verdict(user), "TVM 0.9 would not load it.");
        user.click(user.find<QPushButton>("Save result"));
        user.chooseInFileDialog(user.at("new.json"));
        VERIFY_CONTAINS(referenceFaults(user.at("new.json"), "0.9"), "refused");
    }

    void whatWasNotRunIsNotSaidToAgree()
    {
        const User user;
        user.dropOn("TVM 0.26", {fixturePath("upgrade/ffi/statements_0.19.json")});
        VERIFY_CONTAINS(verdict(user), "TVM 0.26 would load it. Results not compared: irscope cannot run");
        QVERIFY(!verdict(user).contains("Same results"));
    }

    void theVerdictSaysWhenTheWeightsWereRandom()
    {
        const User user;
        const QString model = user.copy(fixturePath("relay/run/onnx_mlp_mixer.json"), "mixer.json");
        user.dropOn("ONNX", {model});
        VERIFY_CONTAINS(verdict(user), "The file has no values for ");
        user.dropOn("ONNX", {model, user.copy(fixturePath("relay/run/onnx_mlp_mixer.params"), "weights.bin")});
        VERIFY_CONTAINS(verdict(user), "Same results");
        QVERIFY(!verdict(user).contains("no values"));
    }

    void everyConversionHasATargetThatSaysWhetherItSuits()
    {
        const User user;
        const auto dragged = user.dragOver({oldModel()});
        const DropTargets* overlay = user.find<DropTargets>();
        QTRY_COMPARE_WITH_TIMEOUT(overlay->heading(), "small_cnn_0.6.json · TVM Relay", 60'000);
        QCOMPARE(overlay->targets().size(), conversions().size() + 1);
        for (const Conversion* conversion : conversions()) {
            const QRect area = overlay->rectOf(user.dropTarget(targetName(*conversion)));
            QVERIFY(area.width() > 150 && area.height() > 150 && overlay->rect().contains(area));
        }
        QVERIFY(overlay->targets()[user.dropTarget("ONNX")].suits);
        QVERIFY(!overlay->targets()[user.dropTarget("MLIR")].suits);

        QDragLeaveEvent leave;
        QCoreApplication::sendEvent(user.window->windowHandle(), &leave);
        QVERIFY(!overlay->isVisible());
        QVERIFY(!user.window->currentTab());

        user.dropOn("MLIR", {oldModel()});
        QVERIFY(!overlay->isVisible());
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        VERIFY_CONTAINS(user.message(), "TOSA import takes only TOSA");
    }

    void weightsAreOfferedToTheirGraph()
    {
        const User user;
        user.drop({user.copy(fixturePath("executor/multi_output.json"), "graph.json")});
        const auto dragged = user.dragOver({fixturePath("executor/multi_output.params")});
        QTRY_COMPARE_WITH_TIMEOUT(user.find<DropTargets>()->targets().front().name, "Attach", 60'000);
    }

    void aDropConvertsTheFileAndNotWhatItsTabHasBecome()
    {
        const User user;
        user.drop({oldModel()});
        user.dropOn("ONNX", {oldModel()});
        QCOMPARE(tabCount(user), 1);
        user.click(user.find<QPushButton>("Apply"));
        user.dropOn("TVM 0.26", {oldModel()});
        QCOMPARE(tabCount(user), 2);
        VERIFY_CONTAINS(summary(user), "TVM Relay 0.6.0 → TVM Relax 0.26");
    }

    void twoFilesCanBeDroppedOnCompare()
    {
        const User user;
        user.dropOn("Compare", {oldModel(), oldModelsTwin()});
        QCOMPARE(user.window->currentTab()->title(), "small_cnn_0.6.json ↔ small_cnn_0.9.json");
    }

    void theToolbarShowsWhatAppliesAndTheMenuEveryRoute()
    {
        const User user;
        QCOMPARE(conversionButtons(user), QStringList());
        user.drop({oldModel()});
        QVERIFY(conversionButtons(user).contains("Upgrade") && !conversionButtons(user).contains("TOSA import"));
        user.drop({sample("conv_net_0.80.tosa")});
        QVERIFY(!conversionButtons(user).contains("Upgrade") && conversionButtons(user).contains("TOSA import"));

        user.click(user.toolButton("Convert"));
        auto* menu = user.find<QMenu>();
        QStringList entries;
        for (const QAction* entry : menu->actions())
            entries << entry->text();
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(user.action("ONNX export")).center());
        user.settle();
        QCOMPARE(entries.size(), std::ssize(conversions()));
        QVERIFY(entries.contains("TOSA import: writes an .mlir module…"));
        VERIFY_CONTAINS(summary(user), "→ ONNX");
    }

    void anImportIsPreviewedToo()
    {
        const User user;
        user.dropOn("MLIR", {sample("conv_net_0.80.tosa")});
        VERIFY_CONTAINS(user.format(), "TOSA flatbuffer");
        VERIFY_CONTAINS(verdict(user), "Same results");
        user.click(user.find<QPushButton>("Discard"));
        QVERIFY(!user.toolButton("Undo")->isEnabled());
    }

    void bookkeepingIsFoldedAndRowsNameNodes()
    {
        const User user;
        user.drop({oldModel()});
        user.preview("Upgrade", {{"to", "0.19"}});
        VERIFY_CONTAINS(verdict(user), "TVM 0.19 would load it. Same results on 3 random inputs.");
        auto* groups = user.find<QTreeWidget>("Steps and reasons");
        QTreeWidgetItem* bookkeeping = groups->topLevelItem(groups->topLevelItemCount() - 1);
        QCOMPARE(bookkeeping->text(0), "Bookkeeping");
        QVERIFY(!bookkeeping->isExpanded());
        VERIFY_CONTAINS(summary(user), bookkeeping->text(1));
        VERIFY_CONTAINS(summary(user), "bookkeeping");

        QTest::keyClick(groups, Qt::Key_End);
        QTest::keyClick(groups, Qt::Key_Right);
        QSet<QString> places;
        while (groups->itemBelow(groups->currentItem())) {
            QTest::keyClick(groups, Qt::Key_Down);
            for (const QString& place : user.column("Changes", 0))
                places << place;
        }
        QVERIFY(places.contains("conv2d_0"));
        for (const QString& place : std::as_const(places))
            QVERIFY2(QStringList({"", "main", "the file"}).contains(place) || user.graph().findNode(place) != kNone,
                     qPrintable(place));
    }
};

IRSCOPE_SUITE(DroppingTest)
#include "tst_dropping.moc"
