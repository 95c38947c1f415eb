#include "model/analysis/units.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/panels/explanations.h"
#include "views/panels/inspector.h"
#include "views/panels/listing_view.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class ReadingTest : public QObject {
    Q_OBJECT

    static QRect placeOf(const User& user, const QString& text)
    {
        auto* inspector = user.find<Inspector>();
        QTextCursor cursor = inspector->document()->find(text, 0, QTextDocument::FindCaseSensitively);
        User::require(!cursor.isNull(), "the inspector lacks " + text);
        cursor.setPosition(cursor.selectionStart());
        inspector->setTextCursor(cursor);
        return inspector->cursorRect(cursor);
    }

    static void follow(const User& user, const QString& text)
    {
        const QPoint point = placeOf(user, text).center() + QPoint(8, 0);
        QTest::mouseClick(user.find<Inspector>()->viewport(), Qt::LeftButton, {}, point);
        user.settle();
    }

    static bool isInSight(const User& user, const QString& name)
    {
        return !user.window->findChild<QWidget*>(name)->visibleRegion().isEmpty();
    }

    static QString quantizedText() { return fixturePath("tosa/quant_net_i8_0.80.expected-22.mlir"); }

private Q_SLOTS:
    void theInspectorAlignsItsRowsAndFoldsTheRest()
    {
        const User user;
        user.drop({oldModel()});
        user.clickNode(user.nodeOf("nn.conv2d"));
        VERIFY_CONTAINS(user.inspectorText(), "MACs\n221 kMACs"); // 8 × 32 × 32 results of 3 × 3 × 3 products
        VERIFY_CONTAINS(user.inspectorText(), "parameters\n216");
        const int left = placeOf(user, "float32[1,3,32,32]").left();
        for (const char* value : {"float32[1,8,32,32]", "NCHW", "221 kMACs"})
            QCOMPARE(placeOf(user, value).left(), left);

        QVERIFY(!user.inspectorText().contains("category") && !user.inspectorText().contains("relay.Call"));
        follow(user, "REGISTRY");
        follow(user, "RAW RECORD");
        user.clickNode(user.nodeOf("nn.relu"));
        VERIFY_CONTAINS(user.inspectorText(), "category\nactivation");
        VERIFY_CONTAINS(user.inspectorText(), "relay.Call");
        follow(user, "REGISTRY");
        QVERIFY(!user.inspectorText().contains("category"));
    }

    void aLongNameLosesItsMiddleAndUnknownSaysWhy()
    {
        const User user;
        const QByteArray name = "encoder_" + QByteArray(80, 'x') + "_query";
        writeFile(user.at("long.json"), R"({"nodes": [{"op": "null", "name": ")" + name + R"(", "inputs": []},
            {"op": "acme_op", "name": "top", "inputs": [[0, 0, 0]]}], "arg_nodes": [0], "heads": [[1, 0, 0]]})");
        user.drop({user.at("long.json")});
        QVERIFY2(user.inspectorText().contains(QRegularExpression("\nenc\\w*…\\w*uery\n")),
                 qPrintable(user.inspectorText()));
        QCOMPARE(user.find<Inspector>()->horizontalScrollBar()->maximum(), 0);
        user.clickNode(user.nodeOf("acme_op"));
        VERIFY_CONTAINS(user.inspectorText(), "MACs\nunknown");
        VERIFY_CONTAINS(user.inspectorText(), "The file stores no type here");
        user.press(Qt::ALT | Qt::Key_4);
        const QAbstractItemModel* totals = user.find<QTableView>("Totals")->model();
        const QModelIndex macs = totals->index(0, totals->columnCount() - 1);
        QCOMPARE(macs.data().toString(), "unknown");
        VERIFY_CONTAINS(macs.data(Qt::ToolTipRole).toString(), "The file stores no type here");
    }

    void aQuantizedModelShowsItsNeedsAndScales()
    {
        const User user;
        user.drop({quantizedText()});
        QCOMPARE(user.format(), "MLIR text, from TOSA 0.80.1");
        VERIFY_CONTAINS(user.inspectorText(), "profiles\nPRO-INT");
        follow(user, "EXT-DOUBLEROUND");
        QCOMPARE(user.selectedOperator(), "tosa.rescale");
        VERIFY_CONTAINS(user.inspectorText(), "real scale\n0.205958"); // 1769167388 / 2^33
    }

    void theSidesGiveWayToTextAndComeBack()
    {
        User user;
        user.drop({quantizedText()});
        const auto* text = user.find<ListingView>();
        QVERIFY(!isInSight(user, "Search"));
        QVERIFY(text->viewport()->width() / text->fontMetrics().horizontalAdvance('0') >= 70);
        QVERIFY(user.canvas().width() >= 330);

        user.press(Qt::CTRL | Qt::Key_T);
        QTRY_VERIFY(isInSight(user, "Search"));
        user.press(Qt::CTRL | Qt::Key_T);
        QTRY_VERIFY(!isInSight(user, "Search"));
        user.window->resize(1920, 1080);
        QTRY_VERIFY(isInSight(user, "Search"));
        user.window->resize(1280, 720);
        QTRY_VERIFY(!isInSight(user, "Search"));

        // What gave way is not remembered as closed.
        user.window->close();
        user.restart();
        user.drop({oldModel()});
        QTRY_VERIFY(isInSight(user, "Search"));
    }

    void aSearchTakesItsRoomFromTheInspector()
    {
        const User user;
        user.drop({quantizedText()});
        user.press(QKeySequence::Find);
        QTRY_VERIFY(isInSight(user, "Search"));
        QTRY_VERIFY(user.canvas().width() >= 330);
    }

    void anImportLeavesRoomForGraphAndText()
    {
        const User user;
        user.drop({fixturePath("tosa/quant_net_i8_0.80.tosa")});
        user.convert("TOSA import", {{"mlir-version", "22"}});
        QCOMPARE(user.format(), "MLIR 22 module, from TOSA 0.80.1");
        const int height = user.canvas().height();
        QVERIFY(height > 400);
        QVERIFY(user.find<ListingView>()->width() > 550);
        user.press(Qt::ALT | Qt::Key_2);
        QVERIFY(user.canvas().height() < height);
    }

    void aPaneThatTheUserOpensStays()
    {
        const User user;
        user.drop({quantizedText()});
        user.click(user.find<QToolButton>("Show the outline"));
        user.tab().workspace()->toggleDirection();
        user.settle();
        QVERIFY(isInSight(user, "Search"));
        QVERIFY(!isInSight(user, "Show the outline"));
    }

    void anEmptyPanelSaysWhatWouldBeThere()
    {
        const User user;
        user.drop({user.copy(fixturePath("executor/multi_output.json"), "bare.json")});
        user.press(Qt::ALT | Qt::Key_2);
        VERIFY_CONTAINS(user.find<QLabel>("Empty note")->text(), "would be listed here");
        user.press(Qt::ALT | Qt::Key_5);
        VERIFY_CONTAINS(user.find<QLabel>("Empty note")->text(), "holds no values of weights");
        const auto* table = user.find<QTableView>("Weights");
        QTRY_COMPARE(table->childAt(20, 5), user.find<QLabel>("Empty note"));
        user.drop({fixturePath("executor/multi_output.params")});
        QTRY_COMPARE(table->childAt(20, 5), table->horizontalHeader()->viewport());
    }

    void amountsHaveUnitsAndCausesComeFirst()
    {
        QCOMPARE(roundedBytes(85'230'424), "81.3 MiB");
        QCOMPARE(roundedBytes(216), "216 B");
        QCOMPARE(roundedCost({.macs = {1'814'073'344}}, &Costs::macs), "1.81 GMACs");
        QCOMPARE(roundedCost({.macs = {999'999}}, &Costs::macs), "1.00 MMACs");
        QCOMPARE(shareText(1, 1'000'000), "<0.1%");
        QCOMPARE(causeFirst({Severity::Error, "record 3", "nn.relu takes one operand"}),
                 "nn.relu takes one operand. Where: record 3.");
    }
};

IRSCOPE_SUITE(ReadingTest)
#include "tst_reading.moc"
