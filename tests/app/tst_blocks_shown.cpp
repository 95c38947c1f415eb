#include "tests/app/window_support.h"
#include "tests/support/staged_net.h"
#include "tests/support/suite.h"
#include "views/canvas/heat_legend.h"
#include "views/panels/inspector.h"

#include <QTreeView>

using namespace irscope;
using namespace irscope::test;

class BlocksShownTest : public QObject {
    Q_OBJECT

    static QString netIn(const QTemporaryDir& folder)
    {
        writeFile(folder.filePath("net.relay"), stagedNet("stage%1_unit%2_"));
        return folder.filePath("net.relay");
    }

    static const IndexedScene& sceneOf(const User& user) { return *user.canvas().scene(); }

    /// The closed blocks from top to bottom, and then the open ones in brackets.
    static QString blocksOnCanvas(const User& user)
    {
        const IndexedScene& scene = sceneOf(user);
        QMap<double, QString> titles;
        for (Index box = 0; box < scene.boxes.size(); ++box) {
            if (scene.blockOf(box) != kNone)
                titles.insert(scene.layout.boxes[box].top(), scene.boxes[box].title);
        }
        QStringList words = titles.values();
        for (const SceneFrame& frame : scene.frames)
            words << '[' + frame.title + ']';
        return words.join(' ');
    }

    static Index boxTitled(const User& user, const QString& title, const QString& note = {})
    {
        const std::vector<SceneBox>& boxes = sceneOf(user).boxes;
        const auto found = std::ranges::find_if(
            boxes, [&](const SceneBox& box) { return box.title == title && (note.isEmpty() || box.note == note); });
        User::require(found != boxes.end(), "no box is titled " + title);
        return static_cast<Index>(found - boxes.begin());
    }

    static QString rowsOf(const User& user, Index box)
    {
        QStringList lines;
        for (const SceneRow& row : sceneOf(user).boxes[box].rows.of(sceneOf(user).rows))
            lines << (row.name + ' ' + row.value).trimmed();
        return lines.join(" | ");
    }

    static void openBox(const User& user, const QString& title)
    {
        const Index box = boxTitled(user, title);
        const QPoint point = user.pointOf(sceneOf(user).boxes[box].node);
        QTest::mouseClick(user.canvas().viewport(), Qt::LeftButton, {}, point);
        QTest::mouseDClick(user.canvas().viewport(), Qt::LeftButton, {}, point);
        user.settle();
    }

    static QString outlineRow(const User& user)
    {
        return user.find<QTreeView>("Outline")->currentIndex().data().toString();
    }

private Q_SLOTS:
    void aLargeModelOpensAsItsBlocksOneAtATime()
    {
        const User user;
        user.drop({netIn(user.folder())});
        QCOMPARE(blocksOnCanvas(user), "stem stage1 stage2 stage3 head");
        QCOMPARE(sceneOf(user).boxes.size(), 7U);
        QCOMPARE(sceneOf(user).edges.size(), 6U);
        QVERIFY(user.canvas().visibleArea().contains(QRectF({}, sceneOf(user).layout.size)));
        // Three units with 2 × 8×8×3×3 + 4 × 8 parameters, and 16×16 MACs for each in a kernel.
        QCOMPARE(sceneOf(user).boxes[boxTitled(user, "stage2")].note, "3.55 k params · 885 kMACs · 81%");

        openBox(user, "stage2");
        QCOMPARE(blocksOnCanvas(user), "stem stage1 unit1 unit2 unit3 stage3 head [stage2]");
        QVERIFY(user.canvas().visibleArea().contains(sceneOf(user).layout.frames[0]));
        openBox(user, "unit2");
        QCOMPARE(blocksOnCanvas(user), "stem stage1 unit1 unit3 stage3 head [stage2] [unit2]");
        QCOMPARE(outlineRow(user), "unit2");
        user.press(Qt::CTRL | Qt::Key_Up);
        QCOMPARE(blocksOnCanvas(user), "stem stage1 unit1 unit2 unit3 stage3 head [stage2]");
        openBox(user, "stage3");
        QCOMPARE(blocksOnCanvas(user), "stem stage1 stage2 unit1 unit2 unit3 head [stage3]");
        user.press(Qt::ALT | Qt::Key_Left);
        QVERIFY(blocksOnCanvas(user).endsWith("[stage2]"));
        user.press(Qt::CTRL | Qt::Key_B);
        QCOMPARE(blocksOnCanvas(user), "");
    }

    void aSelectedBlockStandsForAllItsNodes()
    {
        const User user;
        user.drop({netIn(user.folder())});
        const auto page = [&] { return user.inspectorText().simplified(); };
        user.clickNode(sceneOf(user).boxes[boxTitled(user, "stem")].node);
        VERIFY_CONTAINS(page(), "stem block of 3 operators");
        VERIFY_CONTAINS(page(), "tanh 1");
        QCOMPARE(user.tab().workspace()->selectionWithBlocks().size(), 4U); // with its weight
        user.press(Qt::Key_Space);
        QVERIFY(page().startsWith("nn.conv2d"));
        user.press(Qt::Key_Space);
        QVERIFY(page().startsWith("stem"));
    }

    void weightsDrawnAsBoxesStayInTheirBlocks()
    {
        const User user;
        user.drop({netIn(user.folder())});
        user.press(Qt::CTRL | Qt::Key_I);
        QCOMPARE(sceneOf(user).boxes.size(), 7U);
        openBox(user, "stem");
        QCOMPARE(sceneOf(user).boxes[boxTitled(user, "first")].frame, 0U);
    }

    void theOutlineOpensBlocksByMouseAndKey()
    {
        const User user;
        user.drop({netIn(user.folder())});
        user.click(user.find<QWidget>("Show the outline")); // it gave way to the text
        const auto* outline = user.find<QTreeView>("Outline");
        const QModelIndex stage = outline->model()->index(2, 0, outline->model()->index(0, 0));
        VERIFY_CONTAINS(stage.data(Qt::AccessibleTextRole).toString(), "stage2, 1×8×16×16, 18 operators");
        QTest::mouseClick(outline->viewport(), Qt::LeftButton, {}, outline->visualRect(stage).center());
        user.settle();
        QVERIFY(blocksOnCanvas(user).endsWith("[stage2]"));
        user.press(Qt::Key_Down);
        QVERIFY(blocksOnCanvas(user).endsWith("[stage2] [unit1]"));
        user.press(Qt::Key_Home);
        QCOMPARE(blocksOnCanvas(user), "stem stage1 stage2 stage3 head");
    }

    void aMatchOpensItsBlock()
    {
        const User user;
        user.drop({netIn(user.folder())});
        user.press(QKeySequence::Find);
        user.type("stage3_unit2_bn_beta");
        user.press(Qt::Key_Return);
        QVERIFY(blocksOnCanvas(user).endsWith("[stage3] [unit2]"));
        QVERIFY(user.canvas().visibleArea().contains(sceneOf(user).layout.boxes[boxTitled(user, "nn.batch_norm")]));
    }

    void boxesAreCompact()
    {
        const User user;
        user.drop({netIn(user.folder())});
        user.press(Qt::CTRL | Qt::Key_B);
        const IndexedScene& scene = sceneOf(user);
        QCOMPARE(scene.boxes.size(), 3 + 9 * 6 + 4 + 2U); // no pick and no transpose
        QCOMPARE(rowsOf(user, boxTitled(user, "nn.conv2d", "stage1_unit1_conv1")),
                 "weight ⟨8×8×1×1⟩ | kernel_size=[1,1]");
        QCOMPARE(rowsOf(user, boxTitled(user, "nn.conv2d", "stage2_unit1_conv1")),
                 "weight ⟨8×8×3×3⟩ | kernel_size=[3,3]  padding=[1,1,1,1]");
        QCOMPARE(rowsOf(user, boxTitled(user, "nn.dense")), "weight transpose ⟨8×10⟩ | units=10");
        const Index norm = boxTitled(user, "nn.batch_norm");
        QCOMPARE(rowsOf(user, norm), "gamma and 3 more ⟨8⟩");
        QCOMPARE(scene.boxes[norm].caption, "1×8×16×16†");
        QCOMPARE(scene.boxes[scene.edges[scene.edgesFrom[norm][0]].to].title, "nn.relu");
        QCOMPARE(scene.boxOfNode[user.nodeOf("item")], norm);
        QCOMPARE(scene.boxes[boxTitled(user, "data")].caption, "float32 1×3×16×16");
    }

    void picksAndDtypesShowWhereTheyMatter()
    {
        const User user;
        writeFile(user.at("split.relay"),
                  "def @main(%x: Tensor[(4, 6), float32]) {\n  %0 = split(%x, indices_or_sections=2, axis=1);\n"
                  "  %1 = %0.1;\n  %2 = %0.0;\n  %3 = subtract(%1, %2);\n  cast(%3, dtype=\"int8\")\n}\n");
        user.drop({user.at("split.relay")});
        QCOMPARE(sceneOf(user).boxes[boxTitled(user, "split")].caption, "2 of 4×3†");
        QCOMPARE(rowsOf(user, boxTitled(user, "subtract")), "lhs item 1 | rhs item 0");
        QCOMPARE(sceneOf(user).boxes[boxTitled(user, "cast")].caption, "int8 4×3†");
    }

    void totalsAndHeatAddUpOverBlocks()
    {
        const User user;
        user.drop({netIn(user.folder())});
        user.press(Qt::ALT | Qt::Key_4);
        QTest::keyClick(user.find<QComboBox>("Colour"), Qt::Key_End);
        const auto* legend = user.find<HeatLegend>();
        QCOMPARE(legend->heat()->high, "885 k");
        QCOMPARE(legend->heat()->colors[sceneOf(user).boxes[boxTitled(user, "stage2")].node], heatColor(1));

        QTest::keyClick(user.find<QComboBox>("Rows"), Qt::Key_End);
        QCOMPARE(user.column("Totals", 0).mid(0, 2), (QStringList{"stage2", "stage2/unit1"}));
        QCOMPARE(user.column("Totals", 6).front(), "884,736");
        user.clickRow("Totals", 0);
        QVERIFY(blocksOnCanvas(user).endsWith("[stage2]"));
        QCOMPARE(legend->heat()->high, "295 k");
    }

    void infoListsTheBlocks()
    {
        const QTemporaryDir folder;
        const QString net = netIn(folder);
        QVERIFY(!irscopeRun({"info", net, "--json"}).json().contains("blocks"));
        const QJsonArray blocks = irscopeRun({"info", net, "--blocks", "--json"}).json().value("blocks").toArray();
        QCOMPARE(blocks.size(), 5 + 9);
        const QJsonObject unit = blocks.at(6).toObject();
        QCOMPARE(unit.value("path").toString(), "stage2/unit1");
        QCOMPARE(blocks.at(unit.value("parent").toInt()).toObject().value("name").toString(), "stage2");
        QCOMPARE(unit.value("macs").toInt(), 2 * 8 * 8 * 9 * 16 * 16);
        QCOMPARE(unit.value("type").toString(), "float32[1,8,16,16]");
        VERIFY_CONTAINS(irscopeRun({"info", net, "--blocks"}).out.simplified(),
                        "stage2 1×8×16×16 18 3,552 884,736 81%");
    }

    void renderDrawsBlocksOnlyWhenAsked()
    {
        const QTemporaryDir folder;
        const QString net = netIn(folder);
        const QString output = folder.filePath("net.json");
        const auto render = [&](const QStringList& flags) {
            return irscopeRun(QStringList{"render", net, "-o", output, "--force"} + flags);
        };
        const auto listOf = [&](const char* key) { return jsonFile(output).value(key).toArray(); };
        QCOMPARE(render({}).status, 0);
        QCOMPARE(listOf("nodes").size(), 3 + 9 * 7 + 5 + 2);
        QCOMPARE(render({"--compact"}).status, 0);
        QCOMPARE(listOf("nodes").size(), 3 + 9 * 6 + 4 + 2);
        QCOMPARE(render({"--blocks", "--color-by", "macs"}).status, 0);
        QMap<QString, QString> colors;
        for (const auto& node : listOf("nodes"))
            colors.insert(node.toObject().value("block").toString(), node.toObject().value("color").toString());
        QCOMPARE(colors.keys(), (QStringList{"", "head", "stage1", "stage2", "stage3", "stem"}));
        QCOMPARE(colors.key(heatColor(1).name()), "stage2");
        QCOMPARE(render({"--open", "stage2/unit3"}).status, 0);
        QCOMPARE(listOf("groups").last().toObject().value("block").toString(), "stage2/unit3");

        VERIFY_CONTAINS(render({"--open", "stage9"}).err, "there is no block \"stage9\"");
        VERIFY_CONTAINS(render({"--color-by", "watts"}).err, "takes one of parameters");
    }
};

IRSCOPE_SUITE(BlocksShownTest)
#include "tst_blocks_shown.moc"
