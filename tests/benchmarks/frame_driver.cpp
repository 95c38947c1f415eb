// Pans and zooms a 1920 by 1080 canvas over a file. Prints the milliseconds of each frame as JSON.

#include "app/actions/open.h"
#include "model/catalog/catalog.h"
#include "model/registry/operator_registry.h"
#include "views/canvas/canvas.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonObject>

#include <cmath>
#include <cstdio>
#include <thread>

using namespace irscope;

namespace {

constexpr QSize kScreen(1920, 1080);
constexpr int kFrames = 60;
constexpr std::chrono::microseconds kFrameTime(16'667);
constexpr double kPixelsPerFrame = 40;

double millisecondsOf(const std::function<void()>& work)
{
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void sharpen(Canvas& canvas)
{
    canvas.viewport()->repaint();
    while (!canvas.isSharp())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// At a display's pace, so that the thread which paints ahead has the time that it has in use, and no more.
QJsonObject frames(Canvas& canvas, const std::function<Canvas::View(int)>& viewAt)
{
    canvas.setView(viewAt(0));
    sharpen(canvas);
    const auto start = std::chrono::steady_clock::now();
    QJsonArray times;
    int sharp = 0;
    for (int frame = 1; frame <= kFrames; ++frame) {
        std::this_thread::sleep_until(start + frame * kFrameTime);
        times << millisecondsOf([&] {
            canvas.setView(viewAt(frame));
            canvas.viewport()->repaint();
        });
        sharp += canvas.isSharp();
    }
    return {{"times", times}, {"sharp", sharp}};
}

} // namespace

int main(int argc, char** argv)
try {
    const QApplication application(argc, argv);
    Progress progress;
    const SnapshotPtr snapshot = openFile(QApplication::arguments().value(1), makeOperatorRegistry(), progress);
    const auto scene = std::make_shared<const IndexedScene>(buildScene(snapshot, snapshot->graph.entry, {}, progress));
    Canvas canvas;
    canvas.show();
    canvas.resize(canvas.size() + kScreen - canvas.viewport()->size());
    canvas.setScene(scene);
    QApplication::processEvents();
    canvas.fit();
    const double leastZoom = canvas.view().zoom;
    const QPointF middle = scene->layout.boxes[scene->boxes.size() / 2].center();

    QJsonObject levels;
    for (const auto& [name, level] : {std::pair{"all text", 1.0},
                                      {"small text", 0.5},
                                      {"titles", 0.3},
                                      {"plain boxes", 0.12},
                                      {"specks", 0.02},
                                      {"whole graph", leastZoom}}) {
        levels[name] = frames(canvas, [&, zoom = std::max(level, leastZoom)](int frame) {
            const double pixels = (frame - kFrames / 2.0) * kPixelsPerFrame;
            return Canvas::View{middle + QPointF(pixels / 4, pixels) / zoom, zoom};
        });
    }
    levels["zooming"] = frames(canvas, [&](int frame) {
        return Canvas::View{middle, std::pow(leastZoom, static_cast<double>(frame) / kFrames)};
    });
    QJsonArray sharpening;
    for (const double zoom : {1.0, 0.3, 0.12, 0.02, leastZoom}) {
        canvas.setView({middle, zoom});
        sharpening << millisecondsOf([&] { sharpen(canvas); });
    }
    const QJsonObject result{{"levels", levels}, {"sharpening", sharpening}};
    std::fputs(QJsonDocument(result).toJson().constData(), stdout);
} catch (const Failure& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 2;
}
