#include "model/catalog/catalog.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/suite.h"
#include "views/canvas/scene.h"

#include <QTest>

using namespace irscope;
using namespace irscope::test;

class SceneTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyBoxOfARegionHasItsText_data()
    {
        QTest::addColumn<Index>("length");
        QTest::newRow("on one thread") << Index{5};
        QTest::newRow("on two") << Index{21'000};
    }

    void everyBoxOfARegionHasItsText()
    {
        QFETCH(Index, length);
        GraphSketch sketch;
        Nodes outer(length);
        std::ranges::generate(outer, [&] { return sketch.input({2}); });
        const Index region = sketch.beginFunction(FunctionKind::Region);
        Index sum = sketch.op("zeros", {}, {3});
        for (const Index input : outer)
            sum = sketch.op("add", {sum, input}, {3});
        sketch.function = 0;
        sketch.holder(NodeKind::Control, {region}, {});
        const auto snapshot =
            std::make_shared<const Snapshot>(Snapshot{.operators = makeOperatorRegistry({}), .graph = sketch.finish()});

        Progress progress;
        const Scene scene = buildScene(snapshot, region, {}, progress);
        QCOMPARE(scene.boxes.size(), 2 * length + 1);
        QCOMPARE(scene.edges.size(), 2 * length);
        for (Index box = 0; box < scene.boxes.size(); ++box) {
            const Node& node = scene.nodeOf(box);
            const bool isOuter = node.function == 0;
            QCOMPARE(scene.boxes[box].style == SceneBox::Style::Captured, isOuter);
            QCOMPARE(scene.boxes[box].title, isOuter ? node.id : node.op);
            QCOMPARE(scene.boxes[box].caption, isOuter ? u"float32[2]"_s : u"float32[3]"_s);
        }
    }
};

IRSCOPE_SUITE(SceneTest)
#include "tst_scene.moc"
