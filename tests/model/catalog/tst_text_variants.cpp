#include "model/catalog/collections.h"
#include "model/diff/graph_diff.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// A dump that was saved from a terminal or a build server reads like a clean one.
class TextVariantsTest : public QObject {
    Q_OBJECT

    /// As the window opens it: a file that holds modules gives its default one.
    static Graph graphOf(const QByteArray& bytes)
    {
        Progress progress;
        const auto collection = readCollection(Source::fromBytes(bytes), progress);
        return drawn(collection ? collection->open(collection->defaultModule, true, progress).document
                                : documentOf(bytes));
    }

private Q_SLOTS:
    void theGraphIsTheSame_data()
    {
        QTest::addColumn<QByteArray>("start");
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QByteArray>("after");
        const QByteArray none;
        QTest::newRow("byte-order mark") << QByteArray("\xEF\xBB\xBF") << none << none;
        QTest::newRow("CRLF") << none << none << QByteArray("\r");
        QTest::newRow("colours") << none << QByteArray("\x1b[1;32m") << QByteArray("\x1b[0m");
        QTest::newRow("time stamps") << none << QByteArray("2025-01-31T10:00:00.1234567Z ") << none;
        QTest::newRow("all") << QByteArray("\xEF\xBB\xBF") << QByteArray("\x1b[2m[13:19:07]\x1b[0m ")
                             << QByteArray("\r");
    }

    void theGraphIsTheSame()
    {
        QFETCH(const QByteArray, start);
        QFETCH(const QByteArray, before);
        QFETCH(const QByteArray, after);
        const QStringList paths =
            filesBelow(fixturePath("relay_text"), "*.relay") + filesBelow(fixturePath("relay_text"), "*.txt")
            + filesBelow(fixturePath("mlir"), "*.mlir") + filesBelow(fixturePath("containers"), "*.log");
        QStringList faults;
        for (const QString& path : paths) {
            QByteArray saved = start;
            for (const QByteArray& line : fileBytes(path).split('\n'))
                saved += before + line + after + '\n';
            // Decorated text is a log, in which each part of a split MLIR file is a dump, and the last is opened.
            const QString whole = QString::fromUtf8(fileBytes(path));
            const QByteArray clean = (before.isEmpty() ? whole : whole.section("// -----\n", -1)).toUtf8();
            const QString fault = failureOf([&] {
                Progress progress;
                if (!diffGraphs(graphOf(clean), graphOf(saved), progress).isEmpty())
                    throw Failure("it differs");
            });
            if (!fault.isEmpty())
                faults << QFileInfo(path).fileName() + ": " + fault;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(paths.size(), 20);
    }
};

IRSCOPE_SUITE(TextVariantsTest)
#include "tst_text_variants.moc"
