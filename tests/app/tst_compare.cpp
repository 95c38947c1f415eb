#include "app/window/compare_tab.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QMenu>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class CompareTest : public QObject {
    Q_OBJECT

    /// The twin with another axis for its softmax, and a sigmoid where its global pooling's result is flattened.
    static QString editedTwin(const QTemporaryDir& folder)
    {
        QByteArray bytes = fileBytes(oldModelsTwin());
        bytes.replace("\"axis\":\"-1\"", "\"axis\":\"1\"").replace("nn.batch_flatten", "sigmoid");
        writeFile(folder.filePath("edited.json"), bytes);
        return folder.filePath("edited.json");
    }

    static CompareView& viewOf(const User& user) { return *user.find<CompareView>(); }

    static QString selectedOperator(const CompareView& view, int side)
    {
        const Index node = view.selection().at(side);
        return node == kNone ? QString()
                             : (side ? view.comparison().after : view.comparison().before)->graph.nodes[node].op;
    }

    static QRectF selectedRect(const CompareView& view, int side)
    {
        return view.canvas(side)->rectOf(view.canvas(side)->scene()->boxOfNode[view.selection().at(side)]);
    }

private Q_SLOTS:
    void theCommandGivesItsVerdictAsStatus()
    {
        const QTemporaryDir folder;
        QCOMPARE(irscopeRun({"diff", oldModelsTwin(), oldModelsTwin()}).status, 0);
        const Run run = irscopeRun({"diff", oldModelsTwin(), editedTwin(folder), "--json"});
        QCOMPARE(run.status, 1);
        QCOMPARE(run.json()["added"], QJsonArray());
        QCOMPARE(run.json()["removed"], QJsonArray());
        QCOMPARE(run.json()["changed"].toArray().size(), 2);
        VERIFY_HOLDS(irscopeRun({"diff", oldModelsTwin(), editedTwin(folder)}).out, "axis: -1 → 1");

        const Run broken = irscopeRun({"diff", oldModelsTwin(), folder.filePath("absent.json")});
        QCOMPARE(broken.status, 2);
        QVERIFY(broken.err.contains("absent.json") && !broken.err.contains("small_cnn"));
    }

    void unreadableWeightsAreNeverCalledEqual()
    {
        const QTemporaryDir folder;
        const QString graph = folder.filePath("a.json");
        writeFile(graph, fileBytes(fixturePath("executor/multi_output.json")));
        writeFile(folder.filePath("a.params"), fileBytes(fixturePath("executor/multi_output.params")).left(200));
        const Run run = irscopeRun({"diff", graph, graph});
        QCOMPARE(run.status, 2);
        VERIFY_HOLDS(run.err, "a.params");
    }

    void aDropOffersToOpenOrToCompare()
    {
        const User user;
        const QString edited = editedTwin(user.folder);
        user.drop({oldModelsTwin()});
        user.drop({edited});
        QTest::keyClick(user.find<QMenu>(), Qt::Key_Return);
        user.settle();
        QCOMPARE(user.tab().title(), "edited.json");

        user.drop({oldModelsTwin()});
        QTest::keyClick(user.find<QMenu>(), Qt::Key_C);
        user.settle();
        QCOMPARE(user.window->currentTab()->title(), "edited.json ↔ small_cnn_0.9.json");
        VERIFY_HOLDS(user.find<QLabel>("Summary")->text(), "2 nodes changed");
        user.click(user.find<QToolButton>("Swap"));
        QCOMPARE(user.window->currentTab()->title(), "small_cnn_0.9.json ↔ edited.json");
    }

    void stepsThroughTheChangesSideBySide()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.click(user.toolButton("Compare"));
        user.chooseInFileDialog(editedTwin(user.folder));
        const CompareView& view = viewOf(user);
        QCOMPARE(selectedOperator(view, 0), "nn.batch_flatten");
        QCOMPARE(selectedOperator(view, 1), "sigmoid");

        user.click(user.find<QToolButton>("Next"));
        QCOMPARE(selectedOperator(view, 0), "nn.softmax");
        QCOMPARE(user.column("Changes", 3), QStringList{"1"});
        QVERIFY(QRectF(view.canvas(0)->viewport()->rect()).contains(selectedRect(view, 0)));
        user.click(user.find<QToolButton>("Previous"));
        QCOMPARE(selectedOperator(view, 1), "sigmoid");

        const QRectF before = selectedRect(view, 1);
        QTest::keyClick(view.canvas(0), Qt::Key_Minus);
        QVERIFY(selectedRect(view, 1).width() < before.width());
        QVERIFY((selectedRect(view, 0).center() - selectedRect(view, 1).center()).manhattanLength() < 3);
        user.press(Qt::CTRL | Qt::Key_1);
        QCOMPARE(view.canvas(0)->view().zoom, 1);
        user.press(Qt::CTRL | Qt::Key_0);
        QVERIFY(view.canvas(0)->visibleArea().contains(view.canvas(0)->scene()->layout.boxes.front()));
        QVERIFY(view.canvas(0)->visibleArea().contains(view.canvas(0)->scene()->layout.boxes.back()));
    }

    void foldsWhatIsUnchanged()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.press(Qt::CTRL | Qt::Key_K);
        user.chooseInFileDialog(editedTwin(user.folder));
        const CompareView& view = viewOf(user);
        const auto boxCounts = [&] {
            return std::pair(view.canvas(0)->scene()->boxes.size(), view.canvas(1)->scene()->boxes.size());
        };
        const auto unfolded = boxCounts();
        QTest::keyClick(user.find<QCheckBox>("Fold unchanged"), Qt::Key_Space);
        user.settle();
        // The input, one fold, the five nodes from the global pooling on, and the output.
        QCOMPARE(boxCounts(), (std::pair<std::size_t, std::size_t>(8, 8)));

        Canvas& canvas = *view.canvas(1);
        const auto fold =
            std::ranges::find_if(canvas.scene()->boxes, [](const SceneBox& box) { return box.fold != kNone; });
        canvas.fit();
        QTest::mouseDClick(canvas.viewport(), Qt::LeftButton, {},
                           canvas.rectOf(fold - canvas.scene()->boxes.begin()).center().toPoint());
        user.settle();
        QCOMPARE(boxCounts(), unfolded);
    }

    void totalsSortAndLeadToTheirNode()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.press(Qt::ALT | Qt::Key_4);
        // Two 3 × 3 convolutions to 8 channels of 32 × 32, from 3 and from 8, and a dense layer from 8 to 10.
        const int convolutions = 8 * 32 * 32 * 9 * (3 + 8);
        const QLocale english(QLocale::English);
        VERIFY_HOLDS(user.find<QLabel>("Model totals")->text(), "MACs: " + english.toString(convolutions + 80));
        QCOMPARE(user.column("Totals", 6).mid(0, 2), (QStringList{english.toString(convolutions), "80"}));

        QTest::keyClick(user.find<QComboBox>("Rows"), Qt::Key_Down);
        const QHeaderView* header = user.find<QTableView>("Totals")->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(6) + 20, 5});
        QCOMPARE(user.column("Totals", 6).back(), english.toString(8 * 32 * 32 * 9 * 8));
        user.clickRow("Totals", 0);
        QCOMPARE(user.selectedOperator(), user.column("Totals", 1).front());

        const QImage byCategory = user.canvas().viewport()->grab().toImage();
        QTest::keyClick(user.find<QComboBox>("Colour"), Qt::Key_End);
        QVERIFY(user.canvas().viewport()->grab().toImage() != byCategory);
    }

    void aWeightShowsItsStatisticsAndExports()
    {
        const User user;
        const QString path = fixturePath("executor/multi_output.json");
        const QJsonValue expected = jsonIn(path + ".expect.json")["weights"]["p1"];
        user.drop({path});
        user.press(Qt::ALT | Qt::Key_5);
        user.clickRow("Weights", static_cast<int>(user.column("Weights", 0).indexOf("p1")));
        for (const char* key : {"min", "max", "mean"})
            VERIFY_HOLDS(user.find<QLabel>("Statistics")->text(), QString::number(expected[key].toDouble(), 'g', 6));
        user.find<QTabWidget>("Tensor")->setCurrentIndex(1);
        QCOMPARE(user.column("Values", 0).back(), "[0,23]");
        std::vector<float> values;
        for (const QString& text : user.column("Values", 1))
            values.push_back(text.toFloat());
        QCOMPARE(std::ranges::min(values), static_cast<float>(expected["min"].toDouble()));

        user.click(user.find<QPushButton>("Export npy"));
        user.chooseInFileDialog(user.folder.filePath("weight"));
        const QByteArray saved = fileBytes(user.folder.filePath("weight.npy"));
        QVERIFY(saved.contains("(1, 24)"));
        QCOMPARE(saved.right(96), QByteArray(reinterpret_cast<const char*>(values.data()), 96));
    }

    void theRegistryShowsPriorityAndOrigin()
    {
        const User user;
        writeFile(user.folder.filePath("mine.json"), operatorFileColoringRelu("#123456"));
        user.window->preferences().setOperatorFiles({user.folder.filePath("mine.json")});
        user.window->findChild<QAction*>("Operator Registry")->trigger();
        user.settle();
        QTest::keyClicks(user.find<QLineEdit>("Filter"), "123456");
        QCOMPARE(user.column("Operators", 0), QStringList{"nn.relu"});
        user.clickRow("Operators", 0);
        const qsizetype color = user.column("Cells", 0).indexOf("color");
        VERIFY_HOLDS(user.column("Cells", 3).value(color), "mine.json");
        QVERIFY(user.column("Cells", 2).value(color).toInt() > 10);
        QCOMPARE(user.column("Cells", 2).front(), "10");
    }
};

IRSCOPE_SUITE(CompareTest)
#include "tst_compare.moc"
