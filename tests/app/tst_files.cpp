#include "app/actions/batch.h"
#include "app/actions/interrupts.h"
#include "app/actions/render.h"
#include "app/actions/report.h"
#include "app/actions/run.h"
#include "tests/app/program_support.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"
#include "views/export/picture.h"
#include "views/report/model_report.h"

#include <QDirIterator>
#include <QScopeGuard>

#include <csignal>
#include <filesystem>

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace irscope;
using namespace irscope::test;

namespace {

using Tree = QMap<QString, QByteArray>;
/// Writes one kind of output into the folder.
using SaveInto = std::function<void(const QString& folder)>;

const Overwrite kForced{Existing::Replace, {}};

/// Hidden files and folders too.
Tree treeOf(const QString& folder)
{
    Tree tree;
    for (QDirIterator entries(folder, QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot,
                              QDirIterator::Subdirectories);
         entries.hasNext();) {
        const QFileInfo entry = entries.nextFileInfo();
        tree.insert(entry.filePath().mid(folder.size() + 1), entry.isFile() ? fileBytes(entry.filePath()) : "");
    }
    return tree;
}

OutputFile fileSaying(const QString& path, const QByteArray& bytes)
{
    return {path, [bytes](QIODevice& device) { device.write(bytes); }};
}

QString partitionedModule()
{
    return fixturePath("marvell/two_regions/module.json");
}

/// Of every conversion, picture and report, and of a tensor.
QMap<QString, SaveInto> everyKindOfOutput()
{
    static Progress progress;
    const OperatorsPtr operators(OperatorsPtr(), &builtInOperators());
    const QMap<QString, QString> inputs{{"upgrade", oldModel()},
                                        {"marvell", partitionedModule()},
                                        {"mlir", fixturePath("tosa/clamp_pad_dtypes_0.80.tosa")},
                                        {"onnx", oldModel()},
                                        {"tbe", oldModelsTwin()}};
    QMap<QString, SaveInto> kinds;
    for (const Conversion* conversion : conversions()) {
        kinds["conversion " + conversion->id()] = [=](const QString& folder) {
            BatchFile file{.path = inputs.value(conversion->id()), .conversion = conversion};
            convertFile(file, {.operators = operators, .overwrite = kForced, .soleOutput = folder + "/result"},
                        progress);
            if (file.outcome.state != BatchFile::State::Converted)
                throw Failure(file.outcome.cause.text());
        };
    }
    const SnapshotPtr snapshot = openFile(fixturePath("ir/clip_0.9.json"), operators, progress);
    for (const PictureFormat& format : pictureFormats()) {
        kinds["picture " + format.extension] = [=](const QString& folder) {
            savePicture(buildScene(snapshot, 0, {}, progress), folder + "/a." + format.extension, kForced, progress);
        };
    }
    for (const ReportFormat& format : reportFormats()) {
        kinds["report " + format.extension] = [=](const QString& folder) {
            saveModelReport({"clip.json", snapshot}, folder + "/a." + format.extension, kForced, progress);
        };
    }
    kinds["tensor"] = [](const QString& folder) {
        static const std::string bytes(100'000, 'x');
        const Tensor tensor{.dtype = "uint8", .shape = {100'000}, .stored = bytes, .byteCount = bytes.size()};
        saveTensor(tensor, folder + "/a.npy", kForced, progress);
    };
    kinds["run"] = [=](const QString& folder) {
        saveRun(runSnapshot(snapshot, {}, {.arrays = true}, progress), folder + "/a.npz", kForced, progress);
    };
    return kinds;
}

/// The stage's calls fail from the `first` on, counted from 0.
QString failureAt(WriteStage stage, int first, const std::function<void()>& work)
{
    int calls = 0;
    setWriteFaults([&](WriteStage now) { return now == stage && calls++ >= first ? ENOSPC : 0; });
    const auto reset = qScopeGuard([] { setWriteFaults({}); });
    return failureOf(work);
}

/// With the system's own limit on a file's size.
QString failureWithin(qint64 bytes, const std::function<void()>& work)
{
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{static_cast<rlim_t>(bytes), usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const auto reset = qScopeGuard([&] {
        setrlimit(RLIMIT_FSIZE, &usual);
        std::signal(SIGXFSZ, handler);
    });
    return failureOf(work);
}

} // namespace

class FilesTest : public QObject, private ScratchFolder {
    Q_OBJECT

    QMap<QString, SaveInto> m_kinds;
    Progress m_progress;

    Tree tree() const { return treeOf(folder().path()); }
    QString copy(const QString& source, const QString& name) const { return file(name, fileBytes(source)); }
    /// In the test's folder, where $0 is the program.
    Run shell(const QString& script) const
    {
        return runProgram("bash", {"-c", "cd \"$1\" && " + script, irscopeProgram(), folder().path()});
    }
    void writeThree()
    {
        writeFiles({fileSaying(at("a"), "new"), fileSaying(at("sub/b"), "new"), fileSaying(at("c"), "new")}, kForced,
                   m_progress);
    }

private Q_SLOTS:
    void initTestCase() { m_kinds = everyKindOfOutput(); }
    void init() { renewFolder(); }

    void aFailureAtAnyStageLeavesAllAsItWas_data()
    {
        QTest::addColumn<QString>("kind");
        QCOMPARE_GE(m_kinds.size(), 15);
        for (const QString& kind : m_kinds.keys())
            QTest::newRow(qPrintable(kind)) << kind;
    }

    void aFailureAtAnyStageLeavesAllAsItWas()
    {
        QFETCH(QString, kind);
        const auto save = [&] { m_kinds[kind](at("new/out")); };
        for (const WriteStage stage : {WriteStage::Folder, WriteStage::Rename}) {
            VERIFY_CONTAINS(failureAt(stage, stage == WriteStage::Folder ? 1 : 0, save), "No space left on device");
            QCOMPARE(tree(), Tree());
        }

        QMap<WriteStage, int> calls;
        save();
        setWriteFaults([&](WriteStage stage) { return ++calls[stage], 0; });
        save();
        setWriteFaults({});
        QVERIFY(calls.contains(WriteStage::Write) || calls.contains(WriteStage::Flush));
        for (const WriteStage stage :
             {WriteStage::Create, WriteStage::Mode, WriteStage::Sync, WriteStage::Close, WriteStage::Rename})
            QVERIFY(calls.contains(stage));
        qint64 largest = 0;
        for (const QString& path : filesBelow(at("new"), "*")) {
            largest = std::max(largest, QFileInfo(path).size());
            writeFile(path, "precious");
        }
        const Tree before = tree();
        // At a stage's last call, most has been done that must be undone.
        for (const WriteStage stage : calls.keys()) {
            VERIFY_CONTAINS(failureAt(stage, calls[stage] - 1, save), "cannot write the file: No space left on device");
            QCOMPARE(tree(), before);
        }
        // A PDF's size varies a little with its date and id.
        for (const qint64 limit : {qint64{1}, largest - (kind.endsWith("pdf") ? 64 : 1)}) {
            VERIFY_CONTAINS(failureWithin(limit, save), "File too large");
            QCOMPARE(tree(), before);
        }
    }

    void anErrorIsKeptAlthoughLaterWritesSucceed()
    {
        file("a", "precious");
        bool isFirst = true;
        setWriteFaults(
            [&](WriteStage stage) { return stage == WriteStage::Write && std::exchange(isFirst, false) ? EIO : 0; });
        const auto careless = [](QIODevice& device) {
            for (int part = 0; part < 3; ++part)
                device.write(QByteArray(100'000, 'x'));
        };
        const QString failure = failureOf([&] { writeFiles({{at("a"), careless}}, kForced, m_progress); });
        setWriteFaults({});
        VERIFY_CONTAINS(failure, "Input/output error");
        QCOMPARE(tree(), (Tree{{"a", "precious"}}));
    }

    void aFileSystemWithoutLinksIsServedToo()
    {
        file("a", "old");
        file("c", "old");
        const Tree before = tree();
        for (const bool fails : {true, false}) {
            // Each of the two is tried with a link first, and then without.
            QMap<WriteStage, int> calls;
            setWriteFaults([&](WriteStage stage) {
                const int call = calls[stage]++;
                if (stage == WriteStage::Create || stage == WriteStage::Backup)
                    return call % 2 ? 0 : ENOTSUP;
                return fails && stage == WriteStage::Rename && call == 2 ? EIO : 0;
            });
            const QString failure = failureOf([&] { writeThree(); });
            setWriteFaults({});
            QCOMPARE(failure.isEmpty(), !fails);
            QCOMPARE(tree(), fails ? before : (Tree{{"a", "new"}, {"sub", ""}, {"sub/b", "new"}, {"c", "new"}}));
        }
    }

    void anOldFileThatCannotBePutBackIsKeptAndNamed()
    {
        file("a", "precious");
        int renames = 0;
        setWriteFaults([&](WriteStage stage) {
            return stage == WriteStage::Restore || (stage == WriteStage::Rename && renames++) ? EROFS : 0;
        });
        const QString failure = failureOf([&] { writeThree(); });
        setWriteFaults({});
        QCOMPARE(fileBytes(failure.section("is now ", 1)), "precious");
    }

    void modesAndLinksAreKept()
    {
        QCOMPARE(chmod(qPrintable(file("a", "old")), 0640), 0);
        QVERIFY(QFile::link(file("elsewhere/c", "old"), at("c")));
        QVERIFY(QDir().mkdir(at("sub")) && QFile::link("../elsewhere/b", at("sub/b")));
        writeThree();
        QCOMPARE(std::filesystem::status(at("a").toStdString()).permissions(), std::filesystem::perms(0640));
        QVERIFY(QFileInfo(at("c")).isSymLink() && QFileInfo(at("sub/b")).isSymLink());
        QCOMPARE(treeOf(at("elsewhere")), (Tree{{"b", "new"}, {"c", "new"}}));
        QCOMPARE(QFile::permissions(at("elsewhere/b")), QFile::permissions(file("usual", "")));
    }

    void twoOutputsNeverShareAFile()
    {
        QVERIFY(QFile::link("a", at("c")));
        VERIFY_CONTAINS(failureOf([&] { writeThree(); }), "two outputs");
        QCOMPARE(tree().keys(), QStringList{"c"});
    }

    void aFileThatAppearsMeanwhileIsKept()
    {
        const auto racing = [&](QIODevice&) { file("a", "theirs"); };
        QVERIFY_THROWS_EXCEPTION(OutputExists, writeFiles({{at("a"), racing}}, {Existing::Refuse, {}}, m_progress));
        QCOMPARE(tree(), (Tree{{"a", "theirs"}}));
    }

    void aCancelWritesNothing()
    {
        Progress progress;
        const auto cancelling = [&](QIODevice&) { progress.cancel(); };
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, writeFiles({fileSaying(at("sub/a"), "new"), {at("b"), cancelling}}, kForced, progress));
        QCOMPARE(tree(), Tree());
    }

    void anInterruptLeavesAllOrNone()
    {
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            for (const WriteStage stage : {WriteStage::Flush, WriteStage::Close, WriteStage::Rename}) {
                init();
                file("a", "old");
                const pid_t child = fork();
                if (child == 0) {
                    ::close(STDERR_FILENO);
                    std::signal(number, SIG_DFL);
                    handleInterrupts();
                    int calls = 0;
                    setWriteFaults([&](WriteStage now) { return now == stage && calls++ ? std::raise(number) : 0; });
                    try {
                        writeThree();
                    } catch (...) {
                        _exit(1);
                    }
                    _exit(0);
                }
                int status = 0;
                QCOMPARE(waitpid(child, &status, 0), child);
                QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == number);
                const Tree all{{"a", "new"}, {"sub", ""}, {"sub/b", "new"}, {"c", "new"}};
                QCOMPARE(tree(), stage == WriteStage::Rename ? all : (Tree{{"a", "old"}}));
            }
        }
    }

    void theProgramEndsAtOnceWhileItWritesNothing()
    {
        // The pipe opens once the program is reading it.
        const Run run = shell(R"(mkfifo in; "$0" upgrade in -o out & exec 3>in; kill $!; wait $!)");
        QCOMPARE(run.status, 128 + SIGTERM);
        VERIFY_CONTAINS(run.err, "irscope: cancelled");
    }

    void aBatchGoesOnWhenItsReaderLeaves()
    {
        copy(oldModel(), "in/a.json");
        copy(oldModel(), "in/b.json");
        const Run run = shell(R"(mkfifo pipe; exec 3<>pipe 4>pipe 3<&-
                                 env --default-signal=PIPE "$0" upgrade in -o out --list-changes >&4 2>&4)");
        QCOMPARE(run.status, 0);
        QCOMPARE(treeOf(at("out")).keys(), (QStringList{"a.json", "b.json"}));
    }

    void aFullStandardOutputIsAFailure()
    {
        copy(oldModel(), "a.json");
        for (const char* arguments : {"--version", "info a.json --json", "upgrade a.json -o b.json --list-changes"}) {
            const Run run = shell(QString("\"$0\" %1 >/dev/full").arg(arguments));
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.err, "standard output: No space left on device");
        }
    }

    void noOutputReplacesASourceOrAnotherOutput_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const char* arguments, const char* cause = "would replace") {
            QTest::newRow(name) << QString(arguments) << QString(cause);
        };
        row("an export, its source", "convert m/tvmgen_mrvl_main_1-nodes.json --to marvell -o m");
        row("an export, by a link", "convert m/tvmgen_mrvl_main_1-nodes.json --to marvell -o linked");
        row("an upgrade, the weights", "upgrade in/report.json -o in/report.params");
        row("an upgrade, an operator file", "upgrade in/report.json --operators ops.json -o ops.json");
        row("a picture, the constants", "render r/tvmgen_mrvl_main_0-nodes.json -o r/tvmgen_mrvl_main_0-consts.json");
        row("a report, the constants", "report r/tvmgen_mrvl_main_0-nodes.json -o r/tvmgen_mrvl_main_0-consts.json");
        row("a report, a result", "upgrade in -o out --report out/report.json", "a file of its own");
        row("a report, a damaged model", "upgrade cut -o out --report cut/a.json", "a file of its own");
        row("a report, an export", "convert m.json --to marvell -o out --report out/tvmgen_mrvl_main_0-nodes.json",
            "a file of its own");
    }

    void noOutputReplacesASourceOrAnotherOutput()
    {
        QFETCH(QString, arguments);
        QFETCH(QString, cause);
        copy(partitionedModule(), "m.json");
        QVERIFY(QDir().mkdir(at("linked")));
        QVERIFY(QFile::link(copy(partitionedModule(), "m/tvmgen_mrvl_main_1-nodes.json"),
                            at("linked/tvmgen_mrvl_main_0-consts.json")));
        for (const QString& name : QStringList{"tvmgen_mrvl_main_0-nodes.json", "tvmgen_mrvl_main_0-consts.json"})
            copy(fixturePath("marvell/two_regions/" + name), "r/" + name);
        copy(oldModel(), "in/report.json");
        copy(fixturePath("executor/multi_output.params"), "in/report.params");
        file("cut/a.json", fileBytes(oldModel()).left(3000));
        file("ops.json", operatorFileColoringRelu("#123456"));
        const Tree before = tree();
        const Run run = shell("\"$0\" " + arguments + " --force");
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, cause);
        QCOMPARE(tree(), before);
    }

    void anExportNeverReplacesAnotherModelOfItsBatch()
    {
        const QString other = copy(oldModel(), "in/m/tvmgen_mrvl_main_0-nodes.json");
        copy(partitionedModule(), "in/m.json");
        VERIFY_CONTAINS(shell(R"("$0" convert in --to marvell -o in --force)").err, "another file of the batch");
        QCOMPARE(fileBytes(other), fileBytes(oldModel()));
    }

    void aNameThatIsNotUtf8IsListedAsFailed()
    {
        copy(oldModel(), "in/a.json");
        for (const char* name : {"/caf\xe9.json", "/caf\xe8.json"})
            std::filesystem::copy_file(oldModel().toStdString(), at("in").toStdString() + name);
        std::filesystem::create_directory(at("in").toStdString() + "/\xff");
        const auto clean = qScopeGuard([&] { std::filesystem::remove_all(at("in").toStdString()); });
        const Run run = shell(R"("$0" upgrade in -o out)");
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.out, "4 files: 1 converted, 3 failed");
        QCOMPARE(run.err.count("not UTF-8"), 3);
        VERIFY_CONTAINS(shell(R"("$0" upgrade in/a.json -o out/$'\xff'.json)").err, "not UTF-8");
        QCOMPARE(treeOf(at("out")).keys(), QStringList{"a.json"});
    }

    void aNameMayStartWithAColon()
    {
        copy(oldModel(), ":in/:sub/:a.json");
        copy(fixturePath("executor/multi_output.params"), ":in/:sub/:a.params");
        QCOMPARE(shell(R"("$0" upgrade :in -o :out --report :r.md && cd :out/:sub && "$0" upgrade :a.json -o :b.json)")
                     .status,
                 0);
        QCOMPARE(treeOf(at(":out")).keys(), (QStringList{":sub", ":sub/:a.json", ":sub/:a.params", ":sub/:b.json"}));
        QVERIFY(QFileInfo::exists(at(":r.md")));
    }

    void aModelThatDidNotArriveFails()
    {
        file("in/empty.json", "");
        file("in/pointer.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n");
        file("in/download.json", "<!DOCTYPE html><title>Sign in</title>");
        QVERIFY(QFile::link("absent", at("in/link.json")));
        file("in/__init__.py", "");
        file("in/index.html", "<!DOCTYPE html>");
        copy(oldModel(), "in/a.json");
        const Run run = shell(R"("$0" upgrade in -o out)");
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.out, "7 files: 1 converted, 4 failed, 2 skipped");
    }

    void weightsFollowTheirModel()
    {
        const QByteArray first = fileBytes(fixturePath("executor/multi_output.params"));
        QByteArray second = first;
        second.back() = static_cast<char>(~first.back());
        copy(oldModel(), "x/net.json");
        copy(oldModel(), "y/net.json");
        file("x/net.params", first);
        file("y/net.params", second);
        const Run run = shell(R"("$0" upgrade x/* y/net.json -o out)");
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "these weights went with x/net.json");
        QCOMPARE(treeOf(at("out")).keys(), (QStringList{"net-2.json", "net-2.params", "net.json", "net.params"}));
        QCOMPARE(fileBytes(at("out/net.params")), first);
        QCOMPARE(fileBytes(at("out/net-2.params")), second);

        // Both or neither.
        file("other/net.params", "precious");
        QCOMPARE(shell(R"("$0" upgrade x -o other)").status, 2);
        QCOMPARE(treeOf(at("other")), (Tree{{"net.params", "precious"}}));

        // Nor do they replace the weights of another model of the batch.
        QVERIFY(QFile::rename(at("x/net.json"), at("x/net.txt")));
        QCOMPARE(shell(R"("$0" upgrade x/net.txt y/net.json -o y --force)").status, 0);
        QCOMPARE(treeOf(at("y")).keys(), (QStringList{"net-2.params", "net-2.txt", "net.json", "net.params"}));
        QCOMPARE(fileBytes(at("y/net.params")), second);
    }

    void aBatchInPlaceMakesNoCopiesHoweverOftenItRuns()
    {
        copy(oldModel(), "in/net.json");
        copy(oldModel(), "in/NET.json");
        copy(fixturePath("tosa/clamp_pad_dtypes_0.80.tosa"), "in/t.tosa");
        for (int round = 0; round < 2; ++round) {
            QCOMPARE(shell(R"("$0" upgrade in -o in --force && "$0" convert in --to mlir -o in --force)").status, 0);
            QCOMPARE(treeOf(at("in")).keys(), (QStringList{"NET.json", "net.json", "t.mlir", "t.tosa"}));
        }
        for (const char* name : {"in/net.json", "in/NET.json"})
            QCOMPARE(jsonFile(at(name)).value("attrs")["tvm_version"].toString(), "0.19.0");
    }

    void whatLooksAtADamagedFileWorksAndWarnsOnce()
    {
        for (const QString& name : QStringList{"missing_fields", "deleted_record"}) {
            copy(fixturePath("damaged/" + name + ".json"), "a.json");
            for (const char* arguments : {"info a.json", "render a.json -o a.dot --force", "diff a.json whole.json"}) {
                copy(oldModelsTwin(), "whole.json");
                const Run run = shell(QString("\"$0\" ") + arguments);
                QCOMPARE(run.status, arguments[0] == 'd' ? 1 : 0);
                QCOMPARE(run.err.count("warning"), 1);
                VERIFY_CONTAINS(run.err, "a.json: warning: record ");
            }
        }
    }
};

IRSCOPE_SUITE(FilesTest)
#include "tst_files.moc"
