#include "tests/app/program_support.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTest>
#include <QtEndian>

using namespace irscope::test;

class LimitsTest : public QObject {
    Q_OBJECT

    static QByteArray words(std::initializer_list<quint64> numbers)
    {
        QByteArray bytes(static_cast<qsizetype>(numbers.size() * sizeof(quint64)), 0);
        qToLittleEndian<quint64>(numbers.begin(), static_cast<qsizetype>(numbers.size()), bytes.data());
        return bytes;
    }

private Q_SLOTS:
    void refusedUnderAMemoryCap_data()
    {
        QTest::addColumn<QByteArray>("start");
        QTest::addColumn<qint64>("size");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const QByteArray& start, const QString& cause, qint64 size = 0) {
            QTest::newRow(name) << start << std::max<qint64>(size, start.size()) << cause;
        };
        const QByteArray nested = QByteArray(200'000, '[') + QByteArray(200'000, ']') + '}';
        const quint64 weights = 0xF7E58D4F05049CB7;
        row("past the largest file", "{", "larger than the limit", 5'000'000'000);
        row("past the memory", "{", "not enough memory", 3'000'000'000);
        row("nested executor graph", R"({"arg_nodes": [], "heads": [], "nodes":)" + nested, "too deeply nested");
        row("nested IR", R"({"root": 0, "nodes": [{"type_key": ""}], "x":)" + nested, "too deeply nested");
        row("nested TOSA", R"({"version": {"_major": 0, "_minor": 80, "_patch": 0}, "regions":)" + nested, "line 1");
        row("nested kernel", R"({"SocInfo": {}, "op_list":)" + nested, "too deeply nested");
        row("a count of a trillion", words({weights, 0, 1ULL << 40}), "ends inside its list of names");
        row("a tensor of a terabyte",
            words({weights, 0, 1, 8}) + "a weight"
                + words({1, 0xDD5E40F096B4A13F, 0, 1, 0x0001200200000001, 1ULL << 38, 1ULL << 40}),
            "takes 1099511627776");
    }

    void refusedUnderAMemoryCap()
    {
        if (qEnvironmentVariableIsSet("ASAN_OPTIONS") || qEnvironmentVariableIsSet("TSAN_OPTIONS"))
            QSKIP("a sanitizer cannot run under a memory cap");
        QFETCH(const QByteArray, start);
        QFETCH(const qint64, size);
        QFETCH(const QString, cause);
        const QTemporaryDir folder;
        const QString path = folder.filePath("model");
        writeFile(path, start);
        QVERIFY(QFile::resize(path, size));
        const Run run =
            runProgram("sh", {"-c", R"(ulimit -v 2000000; exec "$@")", "sh", irscopeProgram(), "info", path});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, cause);
    }

    void aKillDuringASaveLeavesTheOldFile()
    {
        const QTemporaryDir folder;
        const QString output = folder.filePath("out.json");
        writeFile(output, "precious");
        // The system kills a program that writes past this size.
        const Run run = runProgram("sh", {"-c", R"(ulimit -c 0; ulimit -f 8; exec "$@")", "sh", irscopeProgram(),
                                          "upgrade", oldModel(), "-o", output, "--force"});
        QCOMPARE(run.status, -1);
        QCOMPARE(fileBytes(output), "precious");
    }

    void aDiskThatFillsAtTheLastByteLeavesTheOldFile()
    {
        const QTemporaryDir folder;
        const QString output = folder.filePath("out.svg");
        const QStringList render{irscopeProgram(), "render", oldModel(), "-o", output, "--force"};
        QCOMPARE(runProgram("env", render).status, 0);
        const QString limit = "--fsize=" + QString::number(QFileInfo(output).size() - 1);
        writeFile(output, "precious");
        const Run run = runProgram("env", QStringList{"--ignore-signal=XFSZ", "prlimit", limit} + render);
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "File too large");
        QCOMPARE(fileBytes(output), "precious");
    }

    void aFileReadInHalvesIsWhole()
    {
        const QTemporaryDir folder;
        QByteArray spread = fileBytes(oldModel());
        const qsizetype records = spread.count("},");
        writeFile(folder.filePath("large.json"), spread.replace("},", "}," + QByteArray(70'000'001 / records, ' ')));
        for (const QString& input : {oldModel(), folder.filePath("large.json")})
            QCOMPARE(irscopeRun({"upgrade", input, "-o", folder.filePath(input == oldModel() ? "a" : "b")}).status, 0);
        QVERIFY(QFileInfo(folder.filePath("large.json")).size() > 64'000'000);
        QCOMPARE(fileBytes(folder.filePath("b")), fileBytes(folder.filePath("a")));
    }

    void aDecimalCommaChangesNothing()
    {
        const QTemporaryDir folder;
        if (runProgram("localedef", {"-i", "de_DE", "-f", "UTF-8", folder.filePath("de_DE.UTF-8")}).status != 0)
            QSKIP("localedef cannot make a German locale; Debian's package locales has its source");
        const QStringList german{"LOCPATH=" + folder.path(), "LC_ALL=de_DE.UTF-8"};
        QCOMPARE(runProgram("env", german + QStringList{"printf", "%.1f", "1"}).out, "1,0");
        const QList<QStringList> jobs{
            {"upgrade", oldModel(), "a.json"},
            {"render", oldModel(), "a.svg"},
            {"report", oldModel(), "a.csv"},
            {"convert", "--to", "mlir", fixturePath("tosa/every_operator_0.80.json"), "a.mlir"},
            {"convert", "--to", "tbe", oldModelsTwin(), "tbe"},
            {"convert", "--to", "marvell", fixturePath("marvell/two_regions/module.json"), "marvell"}};
        QMap<QString, QByteArrayList> outputs;
        for (const QString side : {"C", "German"}) {
            for (QStringList job : jobs) {
                const QString output = folder.filePath(side + '/' + job.takeLast());
                const QStringList locale = side == "C" ? QStringList{"LC_ALL=C.UTF-8"} : german;
                QCOMPARE(runProgram("env", locale + QStringList{irscopeProgram()} + job << "-o" << output).status, 0);
            }
            for (const QString& path : filesBelow(folder.filePath(side), "*"))
                outputs[side] << fileBytes(path);
        }
        QCOMPARE(outputs["C"].size(), 19);
        QCOMPARE(outputs["German"], outputs["C"]);
    }
};

IRSCOPE_SUITE(LimitsTest)
#include "tst_limits.moc"
