#include "app/window/samples.h"
#include "tests/app/window_support.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"
#include "views/panels/inspector.h"
#include "views/panels/listing_view.h"

#include <QAccessible>
#include <QHeaderView>
#include <QMenu>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolButton>
#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class WindowTest : public QObject {
    Q_OBJECT

    static void upgradeAndApply(const User& user)
    {
        user.convert("Upgrade", {{"to", "0.9"}});
        user.click(user.find<QPushButton>("Apply"));
    }

    static void runMainStory(const QString& model, const QString& twin)
    {
        const User user;
        const QString path = user.copy(model, "old model é.json");
        user.drop({path});
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        VERIFY_CONTAINS(user.inspectorText(), "nn.conv2d");
        if (user.tab().workspace()->showsBlocks()) {
            user.clickNode(user.nodeOf("nn.conv2d"));
            user.press(Qt::Key_Space);
        }

        user.clickNode(user.nodeOf("nn.conv2d"));
        QCOMPARE(user.selectedOperator(), "nn.conv2d");
        for (const char* part : {"strides", "kernel_size", "weight", "MACs", "REGISTRY", "RAW RECORD"})
            VERIFY_CONTAINS(user.inspectorText(), part);

        user.convert("Upgrade", {{"to", "0.9"}});
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        const auto* steps = user.find<QTreeWidget>("Steps and reasons");
        for (const char* step : {"0.6 → 0.7", "0.7 → 0.8", "0.8 → 0.9"})
            QCOMPARE(steps->findItems(step, Qt::MatchRecursive).size(), 1);
        user.click(user.find<QPushButton>("Apply"));
        VERIFY_CONTAINS(user.format(), "TVM Relay 0.9");
        QVERIFY(user.window->isWindowModified());
        QCOMPARE(user.selectedOperator(), "nn.conv2d");

        user.press(QKeySequence::Undo);
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        QVERIFY(!user.window->isWindowModified());
        user.click(user.toolButton("Redo"));
        VERIFY_CONTAINS(user.format(), "TVM Relay 0.9");
        QCOMPARE(fileBytes(path), fileBytes(model));

        user.press(QKeySequence::Save);
        QVERIFY(!user.window->isWindowModified());
        QCOMPARE(referenceFaults(path, "0.9", twin), "");

        user.press(QKeySequence::Undo);
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_S);
        user.chooseInFileDialog(user.at("undone.json"));
        QCOMPARE(fileBytes(user.at("undone.json")), fileBytes(model));
    }

private Q_SLOTS:
    void dropSelectUpgradeUndoRedoSave() { runMainStory(oldModel(), oldModelsTwin()); }

    void theSameWithResNet()
    {
        REQUIRE_CORPUS();
        runMainStory(sharedPath("corpus/tvm/0.6/nets/resnet18.json"), sharedPath("corpus/tvm/0.9/nets/resnet18.json"));
    }

    void anyWalkThroughTheHistoryRestoresTheBytes()
    {
        const User user;
        user.drop({oldModel()});
        const auto written = [&] { return writtenBytes(user.tab().document().snapshot()->document); };
        std::vector<std::pair<int, QByteArray>> history{{6, fileBytes(oldModel())}}; // by minor release
        std::size_t now = 0;
        QRandomGenerator random(3);
        for (int step = 0; step < 40; ++step) {
            const int choice = random.bounded(4);
            if (const int release = history[now].first + random.bounded(1, 4); choice == 0 && release <= 19) {
                user.convert("Upgrade", {{"to", "0." + QString::number(release)}});
                user.press(Qt::ALT | Qt::Key_A);
                QTRY_VERIFY_WITH_TIMEOUT(written() != history[now].second, 60'000);
                history.resize(++now);
                history.emplace_back(release, written());
            } else if (choice == 1) {
                user.press(QKeySequence::Undo);
                now -= now > 0;
            } else {
                user.press(Qt::CTRL | Qt::Key_Y);
                now += now + 1 < history.size();
            }
            QCOMPARE(written(), history[now].second);
            QCOMPARE(user.window->isWindowModified(), now > 0);
        }
        QVERIFY(history.size() > 2);
    }

    void aChangeShowsItsNode()
    {
        const User user;
        user.drop({oldModel()});
        user.convert("Upgrade", {{"to", "0.9"}});
        auto* steps = user.find<QTreeWidget>("Steps and reasons");
        QTest::keyClick(steps, Qt::Key_End);
        QTest::keyClick(steps, Qt::Key_Right); // unfolds the bookkeeping
        QTest::keyClick(steps, Qt::Key_Down);
        for (int step = 0; step < 60 && !user.column("Changes", 1).value(0).contains("Conv2DAttrs"); ++step)
            QTest::keyClick(steps, Qt::Key_Down);
        user.clickRow("Changes", 0);
        QCOMPARE(user.selectedOperator(), "nn.conv2d");
        QVERIFY(user.column("Changes", 2).front() != user.column("Changes", 3).front());

        user.click(user.find<QPushButton>("Discard"));
        QVERIFY(!user.toolButton("Save")->isEnabled());
        QVERIFY(!user.toolButton("Undo")->isEnabled());
    }

    void closingWithUnsavedChangesAsks()
    {
        User user;
        const QString path = user.copy(oldModel(), "model.json");
        user.drop({path});
        upgradeAndApply(user);
        user.willAnswer(QMessageBox::Cancel);
        QVERIFY(!user.window->close());
        VERIFY_CONTAINS(user.lastQuestion, "model.json");

        user.willAnswer(QMessageBox::Discard);
        user.press(Qt::CTRL | Qt::Key_W);
        QVERIFY(!user.window->currentTab());
        QCOMPARE(fileBytes(path), fileBytes(oldModel()));

        user.click(user.find<QToolButton>("model.json")); // among the recent files
        upgradeAndApply(user);
        user.willAnswer(QMessageBox::Save);
        user.press(Qt::CTRL | Qt::Key_W);
        QVERIFY(!user.window->currentTab());
        QCOMPARE(referenceFaults(path, "0.9", oldModelsTwin()), "");
    }

    void aFailedSaveKeepsTheChanges()
    {
        const User user;
        QDir(user.folder().path()).mkdir("gone");
        const QString path = user.copy(oldModel(), "gone/model.json");
        user.drop({path});
        upgradeAndApply(user);
        QDir(user.at("gone")).removeRecursively();
        QTRY_VERIFY_WITH_TIMEOUT(user.message().contains("gone from the disk"), 60'000);
        writeFile(user.at("gone"), "now a file");
        user.press(QKeySequence::Save);
        VERIFY_CONTAINS(user.message(), "Could not save");
        QVERIFY(user.window->isWindowModified());
    }

    void aChangedFileCanBeReloaded()
    {
        const User user;
        const QString path = user.copy(oldModel(), "model.json");
        user.drop({path});
        writeFile(path, fileBytes(oldModelsTwin()));
        QTRY_VERIFY_WITH_TIMEOUT(user.message().contains("changed on disk"), 60'000);
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
        user.click(user.tab().messages()->findChild<QPushButton*>());
        VERIFY_CONTAINS(user.format(), "TVM Relay 0.9");
    }

    void aFileThatComesBackCanBeReloaded()
    {
        const User user;
        const QString path = user.copy(oldModel(), "model.json");
        user.drop({path});
        QVERIFY(QFile::remove(path));
        QTRY_VERIFY_WITH_TIMEOUT(user.message().contains("gone from the disk"), 60'000);
        writeFile(path, fileBytes(oldModelsTwin()));
        QTRY_VERIFY_WITH_TIMEOUT(user.message().contains("changed on disk"), 60'000);
        QCOMPARE(user.find<MessageBar>()->findChild<QPushButton*>()->text(), "Reload");
    }

    void tabReachesEveryControlAndF6EveryPane()
    {
        const User user;
        user.drop({oldModel()});
        QVERIFY(!user.window->findChild<QWidget*>("Focus ring"));
        user.press(Qt::ALT | Qt::Key_3);
        QWidget* const start = user.find<QTableView>("Records");
        QCOMPARE(QApplication::focusWidget(), start);
        const auto round = [&](const QKeySequence& key) {
            QStringList names;
            for (int step = 0; step < 300 && (step == 0 || QApplication::focusWidget() != start); ++step) {
                user.press(key);
                names << QApplication::focusWidget()->accessibleName();
            }
            names.removeDuplicates();
            return names;
        };
        const QStringList panes = round(Qt::Key_F6);
        QCOMPARE(panes, QStringList({"Record tree", "Inspector", "Outline", "Graph", "Records"}));
        const QStringList controls = round(Qt::Key_Tab);
        for (const QString& name : panes + QStringList{"Zoom in", "Fit", "Go to a record number"})
            QVERIFY2(controls.contains(name), qPrintable(name));
        QCOMPARE(user.find<QWidget>("Focus ring")->parentWidget(), start);
        user.press(Qt::CTRL | Qt::Key_J);
        QCOMPARE(QApplication::focusWidget(), &user.canvas());
    }

    void keysSortATableAndSelectSeveralNodes()
    {
        const User user;
        user.drop({oldModel()});
        user.clickNode(user.nodeOf("nn.conv2d"));
        user.press(Qt::SHIFT | Qt::Key_Space);
        user.press(Qt::SHIFT | Qt::Key_Space);
        QCOMPARE(user.selectedOperator(), "nn.relu");
        QCOMPARE(user.tab().workspace()->selection().size(), 3);

        user.press(Qt::ALT | Qt::Key_4);
        const auto isSorted = [&] {
            const QStringList names = user.column("Totals", 0);
            return std::ranges::is_sorted(names);
        };
        QVERIFY(!isSorted());
        user.press(Qt::Key_F4);
        QTest::keyClick(user.find<QMenu>(), Qt::Key_Return);
        QVERIFY(isSorted());
    }

    void savingAsksBeforeItDestroysAnything()
    {
        User user;
        const QString path = user.copy(oldModel(), "model.json");
        user.drop({path});
        user.convert("Upgrade", {{"to", "0.9"}});
        user.press(QKeySequence::Save); // not applied yet
        user.chooseInFileDialog(user.at("new.json"));
        QCOMPARE(fileBytes(path), fileBytes(oldModel()));

        user.press(QKeySequence::Undo);
        writeFile(user.at("new.json"), "another program's");
        user.willAnswer(QMessageBox::Cancel);
        user.press(QKeySequence::Save);
        VERIFY_CONTAINS(user.lastQuestion, "Another program");
        QCOMPARE(fileBytes(user.at("new.json")), "another program's");
    }

    void aBrokenFileSaysWhereAndWhy()
    {
        const User user;
        writeFile(user.at("<b>cut.json"), fileBytes(oldModel()).left(3000));
        user.drop({user.at("<b>cut.json")});
        const QString text = user.find<QLabel>("Placeholder")->text();
        VERIFY_CONTAINS(text, "&lt;b&gt;cut.json");
        VERIFY_CONTAINS(text.toLower(), "line ");
        QVERIFY(!user.action("Upgrade")->isEnabled());
    }

    void aRefusalChangesNothing()
    {
        const User user;
        QByteArray unknown = fileBytes(oldModel());
        writeFile(user.at("fork.json"), unknown.replace("nn.relu", "fork.relu"));
        user.drop({user.at("fork.json")});
        user.convert("Upgrade");
        VERIFY_CONTAINS(user.message(), "fork.relu");
        QVERIFY(!user.window->isWindowModified());
    }

    void everySampleOpensFromTheWelcomePage()
    {
        const User user;
        QVERIFY(samples().size() >= 3);
        for (const Sample& sample : samples()) {
            user.click(user.find<QToolButton>(QFileInfo(sample.path).fileName()));
            QVERIFY2(user.canvas().scene()->boxes.size() > 3, qPrintable(sample.path));
            user.press(Qt::CTRL | Qt::Key_W);
        }
    }

    void anActionThatDoesNotApplySaysWhy()
    {
        const User user;
        user.press(QKeySequence::Open);
        user.chooseInFileDialog(fixturePath("executor/multi_output.json"));
        QVERIFY(!user.action("Upgrade")->isEnabled());
        VERIFY_CONTAINS(user.action("Upgrade")->toolTip(), "Upgrade takes only Relay, Relax, TIR or other TVM IR");
    }

    void searchAndKeysMoveTheSelection()
    {
        const User user;
        user.drop({oldModel()});
        user.press(QKeySequence::Find);
        user.type("softmax");
        user.press(Qt::Key_Return);
        QCOMPARE(user.selectedOperator(), "nn.softmax");
        user.press(Qt::Key_Escape);
        const Index softmax = user.nodeOf("nn.softmax");
        user.press(Qt::Key_Up);
        const Value& operand = user.graph().values[user.graph().operandsOf(user.graph().nodes[softmax])[0].value];
        QCOMPARE(user.tab().workspace()->selection(), std::vector{operand.producer});
    }

    void groupsAndRegionsCanBeEntered_data()
    {
        QTest::addColumn<QString>("file");
        QTest::newRow("fused group") << "ir/fused_0.6.json";
        QTest::newRow("TOSA region") << "tosa/control_flow_0.80.tosa";
    }

    void groupsAndRegionsCanBeEntered()
    {
        QFETCH(const QString, file);
        const User user;
        user.drop({fixturePath(file)});
        const Graph& graph = user.graph();
        const auto nodes = graph.nodesOf[graph.entry];
        const Index holder =
            *std::ranges::find_if(nodes, [&](Index node) { return graph.nodes[node].bodies.count > 0; });
        user.clickNode(holder);
        QTest::mouseDClick(user.canvas().viewport(), Qt::LeftButton, {}, user.pointOf(holder));
        user.settle();
        QCOMPARE(user.canvas().scene()->function, graph.bodiesOf(graph.nodes[holder]).front());
        user.press(Qt::Key_Backspace);
        QCOMPARE(user.canvas().scene()->function, graph.entry);
        QCOMPARE(user.tab().workspace()->selection(), std::vector{holder});
    }

    void aProblemJumpsToItsRecord()
    {
        const User user;
        QJsonObject model = jsonFile(oldModelsTwin());
        QJsonArray records = model["nodes"].toArray();
        int call = 0;
        while (records[call].toObject()["type_key"] != "relay.Call")
            ++call;
        QJsonObject record = records[call].toObject();
        QJsonObject fields = record["attrs"].toObject();
        fields.remove("span");
        record["attrs"] = fields;
        records[call] = record;
        model["nodes"] = records;
        writeFile(user.at("lacking.json"), QJsonDocument(model).toJson());

        user.drop({user.at("lacking.json")});
        user.press(Qt::ALT | Qt::Key_2);
        user.clickRow("Problems", 0);
        QCOMPARE(user.graph().nodes[user.tab().workspace()->selection().at(0)].record, Index(call));
        user.press(Qt::ALT | Qt::Key_3);
        QCOMPARE(user.find<LazyTable>("Records")->currentRow(), Index(call));
    }

    void droppedWeightsAttach()
    {
        const User user;
        user.drop({user.copy(fixturePath("executor/multi_output.json"), "graph.json")});
        const auto tensors = [&] {
            return std::ranges::count_if(user.graph().values, [](const Value& value) { return bool(value.tensor); });
        };
        QCOMPARE(tensors(), 0);
        user.drop({user.copy(fixturePath("executor/multi_output.params"), "weights.bin")});
        QCOMPARE(user.tab().title(), "graph.json");
        QCOMPARE(tensors(), 4);
    }

    void theThemeAndOperatorFilesAreRemembered()
    {
        User user;
        writeFile(user.at("mine.json"), operatorFileColoringRelu("#123456"));
        user.window->preferences().setOperatorFiles({user.at("mine.json")});
        user.window->findChild<QAction*>("Dark Theme")->trigger();
        QApplication::setPalette(applicationPalette(false));
        user.restart();
        user.drop({oldModel()});
        const IndexedScene& scene = *user.canvas().scene();
        QCOMPARE(scene.boxes[scene.boxOfNode[user.nodeOf("nn.relu")]].color, qRgb(0x12, 0x34, 0x56));
        QVERIFY(sharpPictureOf(user.canvas()).pixelColor(2, 2).lightness() < 64);
        user.window->findChild<QAction*>("Desktop's Theme")->trigger();
        user.settle();
        QVERIFY(sharpPictureOf(user.canvas()).pixelColor(2, 2).lightness() > 192);
    }

    void everyControlHasAName()
    {
        const User user;
        user.drop({oldModel()});
        user.convert("Upgrade");
        user.press(Qt::CTRL | Qt::Key_M);
        user.dropOn("Compare", {oldModelsTwin()});
        user.window->findChild<QAction*>("Operator Registry")->trigger();
        user.settle();
        user.drop({fixturePath("tbe/kernels")});
        user.drop({fixturePath("ir")});
        QStringList nameless;
        for (QWidget* widget : user.window->findChildren<QWidget*>()) {
            const bool isControl =
                widget->focusPolicy() & Qt::TabFocus && !widget->focusProxy() && widget->window() == user.window.get();
            const bool awaitsItsText = qobject_cast<QPushButton*>(widget) && widget->parentWidget()->isHidden();
            if (isControl && !awaitsItsText
                && QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
                nameless << widget->metaObject()->className()
                                + (" in " + QString(widget->parent()->metaObject()->className()));
        }
        QCOMPARE(nameless.join(", "), "");
    }

    void manyFilesOpenBehindTheFirst()
    {
        const User user;
        QStringList paths;
        for (int number = 0; number < 12; ++number)
            paths << user.copy(oldModel(), QString("m%1.json").arg(number));
        user.window->openPaths(paths + QStringList{paths[3]});
        auto* tabs = user.find<QTabWidget>("Documents");
        QCOMPARE(tabs->count(), 1); // the window is back at its events before the others are made
        const auto tabAt = [&](int index) { return static_cast<DocumentTab*>(tabs->widget(index)); };
        QTRY_VERIFY_WITH_TIMEOUT(tabs->count() == 12 && tabAt(11)->document().snapshot(), 120'000);
        for (int index = 0; index < tabs->count(); ++index)
            QCOMPARE(tabs->tabText(index), QFileInfo(paths[index]).fileName());
        QCOMPARE(user.tab().title(), "m0.json");
        QVERIFY(!tabAt(11)->canvas()->scene());

        user.press(Qt::CTRL | Qt::Key_PageUp);
        QCOMPARE(user.tab().title(), "m11.json");
        QVERIFY(user.canvas().scene());
        QCOMPARE(tabs->count(), 12);
    }

    void closingDuringAJobIsSafe()
    {
        const User user;
        for (int pause = 0; pause < 12; ++pause) {
            user.window->openPaths({oldModel()});
            QTest::qWait(pause);
            user.window->closeTab(user.window->currentTab());
        }
        user.window->openPaths({oldModel()});
        user.settle();
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
    }

    void exportsADroppedModuleToMarvell()
    {
        const User user;
        user.drop({fixturePath("marvell/two_regions/module.json")});
        user.convert("Marvell export");
        const auto* steps = user.find<QTreeWidget>("Steps and reasons");
        for (const char* region : {"tvmgen_mrvl_main_0-nodes.json", "tvmgen_mrvl_main_1-nodes.json"})
            QCOMPARE(steps->findItems(region, Qt::MatchExactly).size(), 1);

        user.click(user.find<QPushButton>("View as graph"));
        QCOMPARE(user.tab().document().snapshot()->document->formatId(), "marvell");
        user.press(Qt::CTRL | Qt::Key_W);

        user.click(user.find<QPushButton>("Save files"));
        user.chooseInFileDialog(user.at("out")); // which does not exist yet
        const QStringList names =
            QDir(user.at("out")).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot);
        QCOMPARE(names.size(), 4);
        for (const QString& name : names)
            QCOMPARE(jsonFile(user.at("out/" + name)), jsonFile(fixturePath("marvell/two_regions/" + name)));
    }

    void forecastsMarvellSupport()
    {
        const User user;
        user.drop({oldModelsTwin()});
        user.press(Qt::CTRL | Qt::Key_M);
        const QStringList operators = user.column("Support", 2);
        QCOMPARE(user.column("Support", 0).value(operators.indexOf("nn.conv2d")), "Marvell region 0");
        QCOMPARE(user.column("Support", 0).value(operators.indexOf("nn.softmax")), "host");
        user.clickRow("Support", 0);
        QCOMPARE(user.selectedOperator(), operators.front());
    }

    void importsADroppedTosaFile()
    {
        const User user;
        const QString path = user.copy(fixturePath("tosa/control_flow_0.80.tosa"), "model.tosa");
        user.drop({path});
        user.convert("TOSA import", {{"mlir-version", "19"}});
        auto* listing = user.find<ListingView>();
        VERIFY_CONTAINS(listing->toPlainText(), "tosa.cond_if");

        user.clickNode(user.nodeOf("COND_IF"));
        VERIFY_CONTAINS(listing->textCursor().block().text(), "tosa.cond_if");
        const QTextCursor loop = listing->document()->find("tosa.while_loop");
        listing->verticalScrollBar()->setValue(loop.blockNumber());
        QTest::mouseClick(listing->viewport(), Qt::LeftButton, {}, listing->cursorRect(loop).center());
        user.settle();
        QCOMPARE(user.selectedOperator(), "WHILE_LOOP");

        user.press(QKeySequence::Save); // asks for a name, since the MLIR must not replace the TOSA file
        user.chooseInFileDialog(user.at("model.mlir"));
        QCOMPARE(fileBytes(path), fileBytes(fixturePath("tosa/control_flow_0.80.tosa")));
        const Run saved = runProgram("mlir-opt-19", {user.at("model.mlir")});
        QCOMPARE(saved.status, 0);
        QCOMPARE(saved.out, runProgram("mlir-opt-19", {fixturePath("tosa/control_flow_0.80.expected.mlir")}).out);

        user.dropOn("Import", {fixturePath("tosa/quant_net_i8_0.80.tosa")});
        user.click(user.find<QPushButton>("Apply"));
        QVERIFY(listing->toPlainText().contains("tosa.rescale") && !listing->toPlainText().contains("tosa.cond_if"));
        user.press(QKeySequence::Undo);
        VERIFY_CONTAINS(listing->toPlainText(), "tosa.cond_if");
    }

    void theTosaUpgradeShowsItsReasons()
    {
        const User user;
        user.drop({fixturePath("tosa/quant_net_i8_0.80.tosa")});
        user.convert("TOSA import", {{"mlir-version", "22"}});
        const auto* listing = user.find<ListingView>();
        VERIFY_CONTAINS(listing->toPlainText(), "tosa.rounding_mode");
        const auto* steps = user.find<QTreeWidget>("Steps and reasons");
        QCOMPARE(steps->findItems("Zero points are operands", Qt::MatchStartsWith | Qt::MatchRecursive).size(), 1);
        user.click(user.find<QToolButton>("Show the text"));
        QVERIFY(!listing->isVisible());
        user.press(QKeySequence::Undo);
        VERIFY_CONTAINS(user.format(), "TOSA flatbuffer");
    }

    void exportsASelectionAsOneTbeScope()
    {
        const User user;
        user.drop({fixturePath("marvell/conv_bias_relu_source.json")});
        for (const char* op : {"nn.conv2d", "nn.bias_add", "nn.relu"})
            user.clickNode(user.nodeOf(op), Qt::ControlModifier);
        user.convert("TBE export");
        user.click(user.find<QPushButton>("View as graph"));
        const auto* json = user.find<ListingView>();
        user.clickNode(user.nodeOf("BiasAdd"));
        const QString fromCursor = json->toPlainText().mid(json->textCursor().position());
        VERIFY_CONTAINS(QRegularExpression("\"func_name\": .*").match(fromCursor).captured(), "bias_add");
        user.press(Qt::CTRL | Qt::Key_W);

        const QString folder = user.at("kernel_meta");
        QDir().mkdir(folder);
        user.click(user.find<QPushButton>("Save files"));
        user.chooseInFileDialog(folder);
        const QStringList files = filesBelow(folder, "*");
        QCOMPARE(files.size(), 1);
        const QJsonObject info = irscopeRun({"info", files.front(), "--json"}).json();
        QCOMPARE(info["format"], "tbe");
        QCOMPARE(info["operators"].toObject().size() - info["operators"].toObject().contains("Data"), 3);
        QCOMPARE(irscopeRun({"check", files.front()}).status, 0);
    }

    void aKernelFolderBecomesATable()
    {
        const User user;
        const QString folder = user.at("kernel_meta");
        QCOMPARE(irscopeRun({"convert", oldModelsTwin(), "--to", "tbe", "-o", folder}).status, 0);
        const QStringList files = filesBelow(folder, "*.info");
        writeFile(folder + "/edited.info", fileBytes(files.front()).replace("float32", "float16"));
        writeFile(folder + "/cut.info", fileBytes(files.front()).left(200));
        user.drop({folder});
        QCOMPARE(user.column("Kernels", 0).size(), files.size() + 2);

        const QHeaderView* header = user.find<QTableView>("Kernels")->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(6) + 20, 5});
        QCOMPARE(user.column("Kernels", 6).front(), "edited");
        QCOMPARE(user.column("Kernels", 6).back(), "unreadable");
        QTest::keyClicks(user.find<QLineEdit>("Filter"), "softmax matches");
        QCOMPARE(user.column("Kernels", 0).size(), 1);
        user.clickRow("Kernels", 0, true);
        VERIFY_CONTAINS(user.tab().title().toLower(), "softmax");
    }
};

IRSCOPE_SUITE(WindowTest)
#include "tst_window.moc"
