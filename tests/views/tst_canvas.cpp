#include "model/catalog/catalog.h"
#include "model/registry/operator_registry.h"
#include "tests/support/json_documents.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"
#include "tests/views/canvas_support.h"
#include "views/panels/inspector.h"

#include <QPainter>
#include <QRandomGenerator>
#include <QSemaphore>
#include <QSignalSpy>
#include <QTest>
#include <QThreadPool>

using namespace irscope;
using namespace irscope::test;

class CanvasTest : public QObject {
    Q_OBJECT

    static ScenePtr sceneOf(const QString& fixture, const SceneOptions& options = {})
    {
        const SnapshotPtr snapshot = snapshotOf(fileBytes(fixturePath(fixture)));
        Progress progress;
        return std::make_shared<const IndexedScene>(buildScene(snapshot, snapshot->graph.entry, options, progress));
    }

    static void showIn(Canvas& canvas, const ScenePtr& scene)
    {
        canvas.resize(600, 400);
        canvas.show();
        canvas.setScene(scene);
    }

    /// With nothing taken from an earlier one.
    static QImage freshPictureOf(Canvas& canvas)
    {
        canvas.setNodeColors({});
        return sharpPictureOf(canvas);
    }

    static int differingPixels(const QImage& one, const QImage& other)
    {
        int count = 0;
        for (int y = 0; y < one.height(); ++y) {
            for (int x = 0; x < one.width(); ++x)
                count += std::abs(qGray(one.pixel(x, y)) - qGray(other.pixel(x, y))) > 48;
        }
        return count;
    }

private Q_SLOTS:
    void weightsFoldIntoTheirUsers_data()
    {
        QTest::addColumn<QString>("fixture");
        QTest::newRow("directly") << "ir/small_cnn_0.9.json";
        QTest::newRow("through fused groups") << "ir/fused_0.6.json";
    }

    void weightsFoldIntoTheirUsers()
    {
        QFETCH(const QString, fixture);
        const auto count = [](const ScenePtr& scene, SceneBox::Style style) {
            return std::ranges::count(scene->boxes, style, &SceneBox::style);
        };
        const ScenePtr folded = sceneOf(fixture);
        QCOMPARE(count(folded, SceneBox::Style::Input), 1);
        QCOMPARE(count(folded, SceneBox::Style::Output), 1);
        QCOMPARE(count(folded, SceneBox::Style::Weight), 0);
        const auto rows = std::ranges::count_if(folded->rows, [](const SceneRow& row) { return row.weight != kNone; });
        QVERIFY(rows > 0);
        QCOMPARE(count(sceneOf(fixture, {.showsWeights = true}), SceneBox::Style::Weight), rows);
    }

    void zoomingKeepsThePointUnderTheCursor()
    {
        Canvas canvas;
        showIn(canvas, sceneOf("ir/small_cnn_0.9.json"));
        const QRectF before = canvas.rectOf(1);
        QWheelEvent wheel(before.center(), before.center(), {}, {0, 240}, Qt::NoButton, Qt::ControlModifier,
                          Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(canvas.viewport(), &wheel);
        QVERIFY(canvas.rectOf(1).width() > 1.4 * before.width());
        QVERIFY((canvas.rectOf(1).center() - before.center()).manhattanLength() < 2);
    }

    void draggingPansAndChoosesNothing()
    {
        Canvas canvas;
        showIn(canvas, sceneOf("ir/small_cnn_0.9.json"));
        const QSignalSpy chosen(&canvas, &Canvas::nodeChosen);
        const QRectF before = canvas.rectOf(1);
        QTest::mousePress(canvas.viewport(), Qt::LeftButton, {}, {20, 300});
        QTest::mouseMove(canvas.viewport(), {20, 200});
        QTest::mouseRelease(canvas.viewport(), Qt::LeftButton, {}, {20, 200});
        QVERIFY(std::abs(canvas.rectOf(1).top() - (before.top() - 100)) < 1);
        QCOMPARE(chosen.size(), 0);
    }

    void fitShowsEveryBoxAndEachCanBeClicked()
    {
        Canvas canvas;
        showIn(canvas, sceneOf("ir/small_cnn_0.9.json", {.showsAttributes = false}));
        canvas.fit();
        QSignalSpy chosen(&canvas, &Canvas::nodeChosen);
        for (Index box = 0; box < canvas.scene()->boxes.size(); ++box) {
            const QRectF rect = canvas.rectOf(box);
            QVERIFY(QRectF(canvas.viewport()->rect()).contains(rect));
            QTest::mouseClick(canvas.viewport(), Qt::LeftButton, {},
                              QPointF(rect.center().x(), rect.top() + 2).toPoint());
            QCOMPARE(chosen.takeLast().front().value<Index>(), canvas.scene()->boxes[box].node);
        }
    }

    void aMovedPictureEndsUpAsAFreshOne()
    {
        const ScenePtr scene = sceneOf("ir/small_cnn_0.9.json");
        Canvas moved;
        showIn(moved, scene);
        QRandomGenerator random(5);
        for (int round = 0; round < 12; ++round) {
            for (int step = 0; step < 4; ++step) {
                const QPointF way(random.bounded(120.0) - 60, random.bounded(300.0) - 110);
                moved.setView(
                    {moved.view().centre + way, step || round % 2 ? moved.view().zoom : 0.2 + random.bounded(1.3)});
                moved.viewport()->grab();
            }
            const QImage picture = sharpPictureOf(moved);
            Canvas fresh;
            showIn(fresh, scene);
            fresh.setView(moved.view());
            const int wrong = differingPixels(picture, freshPictureOf(fresh));
            // Smoothing depends a little on where a line is clipped.
            QVERIFY2(wrong < 10, qPrintable(QString("round %1: %2 pixels").arg(round).arg(wrong)));
        }
    }

    void aJumpAndAResizeEndUpAsAFreshPicture()
    {
        const ScenePtr scene = sceneOf("ir/small_cnn_0.9.json");
        Canvas moved;
        showIn(moved, scene);
        moved.setView({scene->layout.boxes.front().center(), 4});
        sharpPictureOf(moved);
        moved.setView({scene->layout.boxes.back().center(), 4});
        moved.viewport()->grab();
        QVERIFY(!moved.isSharp());
        moved.resize(moved.size() + QSize(700, 0));
        const QImage picture = sharpPictureOf(moved);

        Canvas fresh;
        showIn(fresh, scene);
        fresh.resize(moved.size());
        fresh.setView(moved.view());
        QVERIFY(differingPixels(picture, freshPictureOf(fresh)) < 10);
    }

    void theLastPictureStaysUntilASlowOneIsDone()
    {
        const PictureCache::View view{{0, 0, 40, 40}, 1, 1, Qt::white};
        QSemaphore mayPaint(1);
        PictureCache cache;
        const auto shown = [&](const QColor& color) {
            QImage image(40, 40, QImage::Format_RGB32);
            QPainter screen(&image);
            cache.draw(screen, view, [&mayPaint, color](QPainter& painter, const QRectF& area) {
                mayPaint.acquire();
                mayPaint.release();
                painter.fillRect(QRectF({}, area.size()), color);
            });
            return image.pixelColor(20, 20);
        };
        QTRY_COMPARE_WITH_TIMEOUT(shown(Qt::red), QColor(Qt::red), 60'000);

        cache.outdate();
        mayPaint.acquire();
        const QColor meanwhile = shown(Qt::blue);
        const bool wasSharp = cache.isSharp();
        mayPaint.release();
        QCOMPARE(meanwhile, QColor(Qt::red));
        QVERIFY(!wasSharp);
        QTRY_COMPARE_WITH_TIMEOUT(shown(Qt::blue), QColor(Qt::blue), 60'000);
        QVERIFY(cache.isSharp());
    }

    void aLongLineDoesNotWaitForQtsPool()
    {
        QThreadPool& pool = *QThreadPool::globalInstance();
        // Not captured, since the thread sanitizer cannot see the lock under which the pool hands a task over.
        static QSemaphore started;
        static QSemaphore painted;
        static std::atomic<bool> gaveUp = false;
        for (int thread = 0; thread < pool.maxThreadCount(); ++thread) {
            pool.start([] {
                started.release();
                if (!painted.tryAcquire(1, 60'000))
                    gaveUp = true;
            });
        }
        started.acquire(pool.maxThreadCount());
        QImage image(2000, 2000, QImage::Format_RGB32);
        QPainter painter(&image);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.drawLine(QLineF(0.5, 0.5, 1900, 1990));
        painted.release(pool.maxThreadCount());
        pool.waitForDone();
        QVERIFY(!gaveUp);
    }

    void thePiecesFromABoxAreThoseThatAScanFinds()
    {
        const ScenePtr scene = sceneOf("ir/small_cnn_0.9.json");
        for (Index box = 0; box < scene->boxes.size(); ++box) {
            const auto leavesBox = [&](const EdgePiece& piece) { return scene->edges[piece.edge].from == box; };
            QVERIFY(std::ranges::all_of(scene->piecesFrom(box), leavesBox));
            QCOMPARE(std::ssize(scene->piecesFrom(box)), std::ranges::count_if(scene->pieces, leavesBox));
        }
    }

    void theIndexFindsWhatAScanFinds()
    {
        QRandomGenerator random(7);
        const auto anyRect = [&](double size) {
            return QRectF(random.bounded(1000.0), random.bounded(1000.0), 1 + random.bounded(size),
                          1 + random.bounded(size));
        };
        std::vector<QRectF> rects(700);
        std::ranges::generate(rects, [&] { return anyRect(40); });
        const RectIndex index(rects);
        for (int query = 0; query < 200; ++query) {
            const QRectF area = anyRect(200);
            std::vector<Index> expected;
            for (Index item = 0; item < rects.size(); ++item) {
                if (rects[item].intersects(area))
                    expected.push_back(item);
            }
            std::vector<Index> found;
            index.visit(area, [&](Index item) { found.push_back(item); });
            std::ranges::sort(found);
            QCOMPARE(found, expected);
        }
    }

    void theInspectorLinksToOperandsAndKeepsTextAsText()
    {
        const SnapshotPtr snapshot = snapshotOf(R"({"nodes": [{"op": "null", "name": "<img src=x>", "inputs": []},
            {"op": "relu", "name": "<b>bold", "inputs": [[0, 0, 0]]}], "arg_nodes": [0], "heads": [[1, 0, 0]]})");
        Inspector inspector;
        inspector.resize(360, 700);
        inspector.show();
        inspector.showNode(snapshot, snapshot->nodeOfRecord[1]);
        QCoreApplication::processEvents();
        QVERIFY(inspector.toPlainText().contains("<b>bold"));
        const QSignalSpy chosen(&inspector, &Inspector::nodeChosen);
        QTextCursor link = inspector.document()->find(snapshot->graph.nodes[snapshot->nodeOfRecord[0]].id);
        link.setPosition(link.selectionStart() + 2);
        QTest::mouseClick(inspector.viewport(), Qt::LeftButton, {}, inspector.cursorRect(link).center());
        QCoreApplication::processEvents();
        QCOMPARE(chosen.value(0).value(0).value<Index>(), snapshot->nodeOfRecord[0]);
        QCOMPARE(chosen.size(), 1);
    }
};

IRSCOPE_SUITE(CanvasTest)
#include "tst_canvas.moc"
