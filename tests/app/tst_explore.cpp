#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/canvas/box_metrics.h"
#include "views/canvas/minimap.h"

#include <QMenu>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class ExploreTest : public QObject {
    Q_OBJECT

    /// An executor graph: x, then `layers` times relu(dense(x) + x), then a softmax.
    static QString stack(const User& user, int layers)
    {
        QJsonArray nodes{QJsonObject{{"op", "null"}, {"name", "x"}, {"inputs", QJsonArray()}}};
        const auto add = [&](const QString& op, const QList<int>& stepsBack) {
            QJsonArray inputs;
            for (const int back : stepsBack)
                inputs << QJsonArray{nodes.size() - back, 0, 0};
            nodes << QJsonObject{{"op", op}, {"name", op + QString::number(nodes.size())}, {"inputs", inputs}};
        };
        for (int layer = 0; layer < layers; ++layer) {
            add("dense", {1});
            add("add", {1, 2});
            add("relu", {1});
        }
        add("softmax", {1});
        const QJsonObject graph{{"nodes", nodes},
                                {"arg_nodes", QJsonArray{0}},
                                {"heads", QJsonArray() << QJsonArray{nodes.size() - 1, 0, 0}}};
        return user.file("stack.json", QJsonDocument(graph).toJson());
    }

    static const IndexedScene& sceneOf(const User& user) { return *user.canvas().scene(); }

    static QString boxesOf(const User& user)
    {
        QStringList ids;
        for (const SceneBox& box : sceneOf(user).boxes)
            ids << user.graph().nodes[box.node].id;
        return ids.join(' ');
    }

    static int litPixels(QWidget* widget, const QRect& area)
    {
        const QImage image = widget->grab(area).toImage();
        int count = 0;
        for (int y = 0; y < image.height(); ++y) {
            for (int x = 0; x < image.width(); ++x)
                count += image.pixel(x, y) == qRgb(0xff, 0xb8, 0x1c);
        }
        return count;
    }

    static void clickButtonOf(const User& user, const QRectF& rect)
    {
        const QPointF point = user.canvas().toViewport(metrics::buttonOf(rect)).center();
        QTest::mouseClick(user.canvas().viewport(), Qt::LeftButton, {}, point.toPoint());
        user.settle();
    }

private Q_SLOTS:
    void searchFinds_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<bool>("isExpression");
        QTest::addColumn<QStringList>("operators");
        QTest::newRow("operator") << "CONV2D" << false << QStringList{"nn.conv2d", "nn.conv2d"};
        QTest::newRow("attribute") << "axis=-1" << false << QStringList{"nn.softmax"};
        QTest::newRow("operator, dtype and shape") << "flatten float32 1x8" << false << QStringList{"nn.batch_flatten"};
        QTest::newRow("another dtype") << "flatten int8" << false << QStringList();
        QTest::newRow("expression") << "^nn\\.(dense|softmax)$" << true << QStringList{"nn.dense", "nn.softmax"};
        QTest::newRow("the same as text") << "^nn\\.(dense|softmax)$" << false << QStringList();
        QTest::newRow("broken expression") << "conv(" << true << QStringList();
    }

    void searchFinds()
    {
        QFETCH(const QString, text);
        QFETCH(const bool, isExpression);
        QFETCH(const QStringList, operators);
        const User user;
        user.drop({oldModelsTwin()});
        if (isExpression)
            user.click(user.find<QToolButton>("Regular expression"));
        user.press(QKeySequence::Find);
        user.type(text);
        QCOMPARE(user.column("Matches", 1), operators);
    }

    void matchesAreLitOnCanvasAndMinimap()
    {
        const User user;
        user.drop({stack(user, 20)});
        user.press(Qt::CTRL | Qt::Key_B); // the whole graph
        QWidget* map = user.find<QWidget>("Minimap");
        const auto isLit = [&](const char* id) {
            const QRect rect = user.canvas().rectOf(sceneOf(user).boxOfNode[user.graph().findNode(id)]).toRect();
            return litPixels(user.canvas().viewport(), rect.adjusted(-6, -6, 6, 6)) > 0;
        };
        QCOMPARE(litPixels(map, map->rect()), 0);
        user.press(QKeySequence::Find);
        user.type("relu");
        QCOMPARE(user.column("Matches", 0).size(), 20);
        QVERIFY(isLit("relu3") && !isLit("dense1"));
        QVERIFY(litPixels(map, map->rect().adjusted(0, map->height() * 3 / 4, 0, 0)) > 0);
        user.press(Qt::Key_Escape);
        QVERIFY(!isLit("relu3"));
        QCOMPARE(litPixels(map, map->rect()), 0);
    }

    void theMinimapMovesTheView()
    {
        const User user;
        user.drop({stack(user, 20)});
        user.press(Qt::CTRL | Qt::Key_B); // the whole graph
        const QRectF last = sceneOf(user).rectOfNode(user.nodeOf("softmax"));
        QVERIFY(!user.canvas().visibleArea().intersects(last));
        auto* map = static_cast<Minimap*>(user.find<QWidget>("Minimap"));
        QTest::mouseClick(map, Qt::LeftButton, {}, map->toMap(last.center()).toPoint());
        QVERIFY(user.canvas().visibleArea().contains(last));
    }

    void theSidesMakeRoomUntilASearch()
    {
        const User user;
        user.drop({stack(user, 3)});
        user.press(Qt::Key_F9);
        QVERIFY(user.canvas().width() > user.window->width() - 20);
        user.press(QKeySequence::Find);
        QVERIFY(!user.find<QLineEdit>("Search")->visibleRegion().isEmpty());
    }

    void goesBackAndForward()
    {
        const User user;
        user.drop({stack(user, 20)});
        user.press(Qt::CTRL | Qt::Key_B); // the whole graph
        user.clickNode(user.nodeOf("dense"));
        const QRectF start = user.canvas().visibleArea();
        user.press(QKeySequence::Find);
        user.type("softmax");
        user.press(Qt::Key_Return);
        QVERIFY(!user.canvas().visibleArea().intersects(start));
        user.click(user.find<QToolButton>("Back"));
        QCOMPARE(user.selectedOperator(), "dense");
        QCOMPARE(user.canvas().visibleArea(), start);
        user.press(Qt::Key_Escape);
        user.press(Qt::ALT | Qt::Key_Right);
        QCOMPARE(user.selectedOperator(), "softmax");
    }

    void showsAPartAlone()
    {
        const User user;
        user.drop({stack(user, 3)});
        const QString whole = boxesOf(user);
        user.clickNode(user.graph().findNode("relu6"));
        user.press(Qt::ALT | Qt::Key_Up);
        QCOMPARE(boxesOf(user), "x dense1 add2 relu3 dense4 add5 relu6");
        user.press(Qt::ALT | Qt::Key_Down);
        QVERIFY(boxesOf(user).startsWith("relu6 dense7 add8 relu9 softmax10 "));
        user.press(Qt::ALT | Qt::Key_N);
        user.press(Qt::CTRL | Qt::Key_BracketLeft);
        QCOMPARE(boxesOf(user), "add5 relu6 dense7 add8");
        user.click(user.find<QToolButton>("Show the whole function"));
        QCOMPARE(boxesOf(user), whole);
    }

    void runsLeftToRight()
    {
        const User user;
        user.drop({stack(user, 3)});
        user.press(Qt::CTRL | Qt::Key_L);
        for (const LayoutEdge& edge : sceneOf(user).edges)
            QVERIFY(sceneOf(user).layout.boxes[edge.from].right() < sceneOf(user).layout.boxes[edge.to].left());
        user.clickNode(user.nodeOf("dense"));
        user.press(Qt::Key_Right);
        QCOMPARE(user.selectedOperator(), "add");
    }

    void repeatedBlocksCollapseToOneBox()
    {
        const User user;
        user.drop({stack(user, 12)});
        const std::size_t whole = sceneOf(user).boxes.size();
        user.press(Qt::CTRL | Qt::Key_B);
        QCOMPARE(sceneOf(user).boxes.size(), 4U); // with the input, the softmax and the output
        const Index box = sceneOf(user).boxOfNode[user.nodeOf("relu")];
        QCOMPARE(sceneOf(user).boxes[box].title, "12 × block of 3 nodes");

        clickButtonOf(user, sceneOf(user).layout.boxes[box]);
        QCOMPARE(sceneOf(user).boxes.size(), whole);
        QCOMPARE(sceneOf(user).frames.size(), 1U);
        clickButtonOf(user, sceneOf(user).layout.frames[0]);
        QCOMPARE(sceneOf(user).boxes.size(), 4U);
    }

    void bodiesExpandInPlace_data()
    {
        QTest::addColumn<QString>("file");
        QTest::newRow("fused group") << "ir/fused_0.6.json";
        QTest::newRow("TOSA region") << "tosa/control_flow_0.80.tosa";
        QTest::newRow("recursive function") << "ir/recursion_0.9.json";
        QTest::newRow("Relax If") << "ir/control_flow_0.25.json";
    }

    void bodiesExpandInPlace()
    {
        QFETCH(const QString, file);
        const User user;
        user.drop({fixturePath(file)});
        const QString closed = boxesOf(user);
        const Graph& graph = user.graph();
        const Index holder = std::ranges::find_if(sceneOf(user).boxes, &SceneBox::canExpand)->node;
        user.clickNode(holder);
        user.press(Qt::Key_Space);
        QCOMPARE(sceneOf(user).function, graph.entry);
        const QRectF frame = sceneOf(user).rectOfNode(holder);
        int shown = 0;
        for (const Index node : graph.nodesOf[graph.bodiesOf(graph.nodes[holder]).front()]) {
            if (graph.nodes[node].kind != NodeKind::Input && graph.nodes[node].kind != NodeKind::Output) {
                QVERIFY(frame.contains(sceneOf(user).rectOfNode(node)));
                ++shown;
            }
        }
        QVERIFY(shown > 0);
        user.press(Qt::CTRL | Qt::Key_Up);
        QCOMPARE(boxesOf(user), closed);

        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Down);
        const std::vector<QRectF>& boxes = sceneOf(user).layout.boxes;
        QVERIFY(!sceneOf(user).frames.empty());
        for (const QRectF& one : boxes)
            QCOMPARE(std::ranges::count_if(boxes, [&](const QRectF& other) { return one.intersects(other); }), 1);
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Up);
        QCOMPARE(boxesOf(user), closed);
    }

    void theContextMenuActsOnItsNode()
    {
        const User user;
        user.drop({stack(user, 3)});
        const QPoint point = user.pointOf(user.graph().findNode("add2"));
        QContextMenuEvent click(QContextMenuEvent::Mouse, point, user.canvas().viewport()->mapToGlobal(point));
        QCoreApplication::sendEvent(user.canvas().viewport(), &click);
        QTest::keyClick(user.find<QMenu>("Canvas Menu"), Qt::Key_D);
        user.settle();
        QCOMPARE(boxesOf(user), "x dense1 add2");
    }
};

IRSCOPE_SUITE(ExploreTest)
#include "tst_explore.moc"
