#include "app/window/compare_tab.h"
#include "tests/app/resnet_text.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/panels/inspector.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QTabBar>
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

    static const CompareView& compared(const User& user, const QString& before, const QString& after)
    {
        user.drop({before});
        user.press(Qt::CTRL | Qt::Key_K);
        user.chooseInFileDialog(after);
        return viewOf(user);
    }

    static const CompareView& comparedWithResNet(const User& user, const QString& edited)
    {
        writeFile(user.at("old.relay"), resNetText().toUtf8());
        writeFile(user.at("new.relay"), edited.toUtf8());
        return compared(user, user.at("old.relay"), user.at("new.relay"));
    }

    static const SceneBox& selectedBox(const CompareView& view, int side)
    {
        return view.canvas(side)->scene()->boxes.at(view.canvas(side)->selectedBox());
    }

    static QStringList differingRowsOf(const CompareView& view, int side)
    {
        QStringList rows;
        for (const SceneRow& row : selectedBox(view, side).rows.of(view.canvas(side)->scene()->rows)) {
            if (row.differs)
                rows << row.name + ' ' + row.value;
        }
        return rows;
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
        VERIFY_CONTAINS(irscopeRun({"diff", oldModelsTwin(), editedTwin(folder)}).out, "axis: -1 → 1");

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
        VERIFY_CONTAINS(run.err, "a.params");
    }

    void aDropOffersToOpenOrToCompare()
    {
        const User user;
        const QString edited = editedTwin(user.folder());
        user.drop({oldModelsTwin()});
        user.drop({edited});
        QCOMPARE(user.tab().title(), "edited.json");

        user.dropOn("Compare", {oldModelsTwin()});
        QCOMPARE(user.window->currentTab()->title(), "edited.json ↔ small_cnn_0.9.json");
        VERIFY_CONTAINS(user.find<QLabel>("Summary")->text(), "2 nodes changed");
        user.click(user.find<QToolButton>("Swap"));
        QCOMPARE(user.window->currentTab()->title(), "small_cnn_0.9.json ↔ edited.json");
    }

    void stepsThroughTheChangesSideBySide()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.click(user.toolButton("Compare"));
        user.chooseInFileDialog(editedTwin(user.folder()));
        const CompareView& view = viewOf(user);
        QCOMPARE(selectedOperator(view, 0), "nn.batch_flatten");
        QCOMPARE(selectedOperator(view, 1), "sigmoid");

        user.click(user.find<QToolButton>("Next"));
        QCOMPARE(selectedOperator(view, 0), "nn.softmax");
        QCOMPARE(user.column("Differences", 5).value(user.find<LazyTable>("Differences")->currentRow()), "1");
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
        user.chooseInFileDialog(editedTwin(user.folder()));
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

    void aLargeModelOpensFoldedOnItsChangedRow()
    {
        const User user;
        // A dilation of 1 is the default, which a box does not show by itself.
        const CompareView& view =
            comparedWithResNet(user, editedResNet(resNetText(), "stage3_unit2_conv1", "padding=[1, 1, 1, 1]",
                                                  "padding=[2, 2, 2, 2], dilation=[2, 2]"));
        QVERIFY(user.find<QCheckBox>("Fold unchanged")->isChecked());
        QVERIFY(view.canvas(1)->scene()->boxes.size() < 10);
        QCOMPARE(differingRowsOf(view, 0).filter("dilation"), QStringList{"dilation [1, 1]"});
        QCOMPARE(differingRowsOf(view, 1).filter("dilation"), QStringList{"dilation [2, 2]"});
        QCOMPARE(differingRowsOf(view, 1).size(), 2);
        for (const SceneRow& row : selectedBox(view, 1).rows.of(view.canvas(1)->scene()->rows))
            QCOMPARE(row.name.contains("padding") || row.name.contains("dilation"), row.differs);
        QCOMPARE(user.column("Differences", 2), QStringList(2, "stage3/unit2"));
        VERIFY_CONTAINS(view.canvas(1)->scene()->folds.at(0).title, "unchanged: stage1 … stage3");
        // Only what differs has a colour.
        for (const SceneBox& box : view.canvas(1)->scene()->boxes)
            QCOMPARE(QColor(box.color).hsvSaturationF() > 0.3F, &box == &selectedBox(view, 1));
    }

    void bothSidesFoldAlikeAroundAnAddedNode()
    {
        const User user;
        const QString edited = editedResNet(resNetText(), "stage2_unit3_conv1_relu", "nn.relu(", "nn.relu(tanh(");
        const CompareView& view =
            comparedWithResNet(user, editedResNet(edited, "stage2_unit3_conv1_relu", ") /*", ")) /*"));
        user.clickRow("Differences", 0);
        QCOMPARE(selectedOperator(view, 1), "tanh");
        QCOMPARE(view.canvas(1)->scene()->boxes.size(), view.canvas(0)->scene()->boxes.size() + 1);
    }

    void aTranspositionOfAWeightShowsIfItDiffers()
    {
        const User user;
        const QString text = editedResNet(resNetText(), "stage2_unit1_conv1", "%stage2_unit1_conv1_weight",
                                          "transpose(%stage2_unit1_conv1_weight, axes=[1, 0, 2, 3])");
        writeFile(user.at("a.relay"), text.toUtf8());
        writeFile(user.at("b.relay"), text.toUtf8().replace("[1, 0, 2, 3]", "[0, 1, 3, 2]"));
        const CompareView& view = compared(user, user.at("a.relay"), user.at("b.relay"));
        QCOMPARE(selectedBox(view, 1).title, "transpose");
        QCOMPARE(differingRowsOf(view, 1), QStringList{"axes [0, 1, 3, 2]"});
    }

    void theInspectorShowsEitherSide()
    {
        const User user;
        comparedWithResNet(user, resNetWithOtherPadding());
        VERIFY_CONTAINS(user.inspectorText(), "[0, 0, 2, 2]");
        VERIFY_CONTAINS(user.inspectorText(), "MACs\n");
        auto* sides = user.find<QTabBar>("Inspected side");
        QTest::mouseClick(sides, Qt::LeftButton, {}, sides->tabRect(0).center());
        user.settle();
        VERIFY_CONTAINS(user.inspectorText(), "[1, 1, 1, 1]");
    }

    void aSearchLooksInBothGraphsAndOpensFolds()
    {
        const User user;
        const CompareView& view =
            comparedWithResNet(user, editedResNet(resNetText(), "stage1_unit1_add", "add(", "subtract("));
        user.press(QKeySequence::Find);
        user.type("add_");
        QCOMPARE(user.find<QLabel>("Match count")->text(), "16 nodes"); // one of them only in the first graph
        user.press(QKeySequence::Find);
        user.type("global_avg");
        user.press(Qt::Key_Return);
        for (const int side : {0, 1}) {
            QCOMPARE(selectedOperator(view, side), "nn.global_avg_pool2d");
            QCOMPARE(selectedBox(view, side).fold, kNone);
        }
    }

    void aClickOnAnyRowGoesToItsPlace()
    {
        const User user;
        const QString helper = "def @helper(%x: Tensor[(2), float32]) {\n  tanh(%x)\n}\n";
        const CompareView& view = comparedWithResNet(user, resNetWithOtherPadding() + helper);
        const QStringList owners = user.column("Differences", 1);
        QVERIFY(owners.size() >= 3 && owners.contains("function helper"));
        const Graph& graph = view.comparison().after->graph;
        for (auto row = static_cast<int>(owners.size()); row-- > 0;) {
            user.clickRow("Differences", row);
            if (owners[row] == "function helper") {
                QCOMPARE(graph.functions[view.canvas(1)->scene()->function].name, "helper");
                continue;
            }
            QCOMPARE(graph.nodes[view.selection()[1]].id, owners[row]);
            QVERIFY(QRectF(view.canvas(1)->viewport()->rect()).contains(selectedRect(view, 1)));
        }
    }

    void aWeightTellsHowItDiffers()
    {
        const User user;
        const QString model = fixturePath("executor/multi_output.json");
        QByteArray weights = fileBytes(fixturePath("executor/multi_output.params"));
        const QString before = user.copy(model, "a.json");
        const QString after = user.copy(model, "b.json");
        // The file ends in the last element of a float32 weight.
        const auto endingIn = [&](float value) {
            return weights.chopped(4) + QByteArray(reinterpret_cast<const char*>(&value), 4);
        };
        writeFile(user.at("a.params"), endingIn(0.5F));
        writeFile(user.at("b.params"), endingIn(0.75F));
        const CompareView& view = compared(user, before, after);
        QCOMPARE(user.column("Differences", 3).filter(QRegularExpression("1 of \\d+ .* difference 0.25")).size(), 1);
        QVERIFY(user.column("Differences", 4).front().endsWith("] = 0.5"));
        QVERIFY(user.column("Differences", 5).front().endsWith("] = 0.75"));
        VERIFY_CONTAINS(differingRowsOf(view, 1).join(';'), " 1 of ");
    }

    void totalsSortAndLeadToTheirNode()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.press(Qt::ALT | Qt::Key_4);
        // Two 3 × 3 convolutions to 8 channels of 32 × 32, from 3 and from 8, and a dense layer from 8 to 10.
        const int convolutions = 8 * 32 * 32 * 9 * (3 + 8);
        const QLocale english(QLocale::English);
        VERIFY_CONTAINS(user.find<QLabel>("Model totals")->text(), "MACs: " + english.toString(convolutions + 80));
        QCOMPARE(user.column("Totals", 6).mid(0, 2), (QStringList{english.toString(convolutions), "80"}));

        QTest::keyClick(user.find<QComboBox>("Rows"), Qt::Key_Down);
        const QHeaderView* header = user.find<QTableView>("Totals")->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(6) + 20, 5});
        QCOMPARE(user.column("Totals", 6).back(), english.toString(8 * 32 * 32 * 9 * 8));
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(1) + 20, 5});
        const QStringList operators = user.column("Totals", 1);
        QVERIFY(std::ranges::is_sorted(operators) && operators.front() != operators.back());
        user.clickRow("Totals", 0);
        QCOMPARE(user.selectedOperator(), operators.front());

        const QImage byCategory = sharpPictureOf(user.canvas());
        QTest::keyClick(user.find<QComboBox>("Colour"), Qt::Key_End);
        QVERIFY(sharpPictureOf(user.canvas()) != byCategory);
    }

    void aWeightShowsItsStatisticsAndExports()
    {
        const User user;
        const QString path = fixturePath("executor/multi_output.json");
        const QJsonValue expected = jsonFile(path + ".expect.json").value("weights")["p1"];
        user.drop({path});
        user.press(Qt::ALT | Qt::Key_5);
        user.clickRow("Weights", static_cast<int>(user.column("Weights", 0).indexOf("p1")));
        for (const char* key : {"min", "max", "mean"})
            VERIFY_CONTAINS(user.find<QLabel>("Statistics")->text(), QString::number(expected[key].toDouble(), 'g', 6));
        user.find<QTabWidget>("Tensor")->setCurrentIndex(1);
        QCOMPARE(user.column("Values", 0).back(), "[0,23]");
        std::vector<float> values;
        for (const QString& text : user.column("Values", 1))
            values.push_back(text.toFloat());
        QCOMPARE(std::ranges::min(values), static_cast<float>(expected["min"].toDouble()));

        user.click(user.find<QPushButton>("Export npy"));
        user.chooseInFileDialog(user.at("weight"));
        const QByteArray saved = fileBytes(user.at("weight.npy"));
        QVERIFY(saved.contains("(1, 24)"));
        QCOMPARE(saved.right(96), QByteArray(reinterpret_cast<const char*>(values.data()), 96));
    }

    void theRegistryShowsPriorityAndOrigin()
    {
        const User user;
        writeFile(user.at("mine.json"), operatorFileColoringRelu("#123456"));
        user.window->preferences().setOperatorFiles({user.at("mine.json")});
        user.window->findChild<QAction*>("Operator Registry")->trigger();
        user.settle();
        QTest::keyClicks(user.find<QLineEdit>("Filter"), "123456");
        QCOMPARE(user.column("Operators", 0), QStringList{"nn.relu"});
        user.clickRow("Operators", 0);
        const qsizetype color = user.column("Cells", 0).indexOf("color");
        VERIFY_CONTAINS(user.column("Cells", 3).value(color), "mine.json");
        QVERIFY(user.column("Cells", 2).value(color).toInt() > 10);
        QCOMPARE(user.column("Cells", 2).front(), "10");
    }
};

IRSCOPE_SUITE(CompareTest)
#include "tst_compare.moc"
