// Reads two files and compares them. Prints the diff's JSON with the seconds that each part took.

#include "model/analysis/snapshot.h"
#include "model/diff/diff_output.h"
#include "model/formats/catalog.h"
#include "model/registry/operator_registry.h"

#include <QElapsedTimer>
#include <QFile>

#include <cstdio>

using namespace irscope;

int main(int argc, char** argv)
{
    if (argc != 3) {
        std::fputs("usage: diff_driver BEFORE AFTER\n", stderr);
        return 2;
    }
    try {
        Progress progress;
        const auto operators = OperatorRegistry::create();
        const auto read = [&](const char* path) {
            return takeSnapshot(readDocument(Source::fromFile(QFile::decodeName(path), progress), progress), operators,
                                {}, progress);
        };
        QElapsedTimer timer;
        timer.start();
        const SnapshotPtr before = read(argv[1]);
        const SnapshotPtr after = read(argv[2]);
        const qint64 reading = timer.restart();
        QJsonObject result = diffJson(diffGraphs(before->graph, after->graph, progress), before->graph, after->graph);
        result.insert("diff_seconds", timer.elapsed() / 1000.0);
        result.insert("read_seconds", reading / 1000.0);
        std::fputs(QJsonDocument(result).toJson().constData(), stdout);
    } catch (const Failure& failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 2;
    }
}
