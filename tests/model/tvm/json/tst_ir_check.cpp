#include "model/formats/tvm/json/schema.h"
#include "tests/model/tvm/json/graph_support.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

QString errorsIn(const QByteArray& bytes, const QString& release)
{
    Progress progress;
    return textOf(IrDocument(tableOf(bytes)).check(release, progress), Severity::Error);
}

void addColumns()
{
    QTest::addColumn<QString>("fixture");
    QTest::addColumn<QByteArray>("before");
    QTest::addColumn<QByteArray>("after");
    QTest::addColumn<QString>("expected");
}

void row(const char* fixture, const char* before, const char* after, const char* expected)
{
    QTest::newRow(expected) << QString(fixture) << QByteArray(before) << QByteArray(after) << QString(expected);
}

struct Trial {
    QString release;
    QString path;
};

void compareWithReference(const QList<Trial>& trials)
{
    QProcess reference;
    reference.start(pythonProgram(),
                    {sourcePath("tests/model/tvm/json/reference_verdicts.py"), sharedPath("tools/tvm-check")});
    for (const Trial& trial : trials)
        reference.write((trial.release + ' ' + trial.path + '\n').toUtf8());
    reference.closeWriteChannel();
    QVERIFY(reference.waitForFinished(600'000));
    QVERIFY2(reference.exitCode() == 0, reference.readAllStandardError());
    const QByteArrayList verdicts = reference.readAllStandardOutput().simplified().split(' ');
    QCOMPARE(verdicts.size(), trials.size());
    QVERIFY(verdicts.count("0") > trials.size() / 10 && verdicts.count("1") > trials.size() / 10);
    for (qsizetype at = 0; at < trials.size(); ++at) {
        const QString errors = errorsIn(fileBytes(trials[at].path), trials[at].release);
        QVERIFY2(errors.isEmpty() == (verdicts[at] == "1"),
                 qPrintable(trials[at].path + " for " + trials[at].release + ": " + errors));
    }
}

} // namespace

class IrCheckTest : public QObject {
    Q_OBJECT

private slots:
    void soundFilesPassTheirRelease()
    {
        for (const QString& path : irFixturePaths())
            QCOMPARE(errorsIn(fileBytes(path), path.section('_', -1).chopped(5)), "");
    }

    void theNewestReleaseHasASchema()
    {
        QCOMPARE(Opened(irFixture("scalars_0.26")).problems(Severity::Note), "");
        VERIFY_CONTAINS(errorsIn(edited(irFixture("scalars_0.26"), "\"relax.call_tir\"", "\"tirx.odd\""), "0.26"),
                        "TVM 0.26 does not have the operator tirx.odd");
    }

    void namesEachFault_data()
    {
        addColumns();
        row("clip_0.9", R"("root":1)", R"("root":999)", "the root points outside");
        row("clip_0.9", R"("root":1)", R"("root":1,"extra":[1])", "top-level key extra");
        row("clip_0.9", R"("main")", R"("m\u0061in")", "an escape other than");
        row("clip_0.9", R"("clip")", R"("clap")", "TVM 0.9 does not have the operator clap");
        row("clip_0.9", R"("clip")", R"("add")", "add takes 2 arguments in TVM 0.9, but has 1");
        row("clip_0.9", R"("a_max")", R"("b_max")", "(relay.attrs.ClipAttrs): field a_max is missing");
        row("clip_0.9", R"("inf")", R"("nan")", "does not read as a number");
        row("clip_0.9", R"("span":"0")", R"("span":0)", "field span must be written as a JSON string");
        row("clip_0.9", R"("span":"0")", R"("span":"999")", "field span points to 999, outside");
        row("clip_0.9", R"("span":"0")", R"("span":"1")", "reference to record 1 (IRModule) closes a cycle");
        row("clip_0.9", "ClipAttrs", "ForkAttrs", "(relay.attrs.ForkAttrs): TVM 0.9 does not have this type");
        row("clip_0.9", "repr_str", "global_key", "does not know the key global_key");
        row("data_types_0.6", R"("global_type_var_map_")", R"("x")", "field global_type_var_map_ is missing");
        row("small_cnn_0.9", R"("data":"0")", R"("data":"99")", "points to tensor 99");
        row("small_cnn_0.9", R"(","P6G0)", R"(","Q6G0)", "(relay.Constant): in b64ndarrays[1]");
        row("split_0.19", "runtime.BoxInt", "runtime.String", "takes only runtime.BoxInt");
        row("closure_0.25", R"("ndim":2)", R"("ndim":"2")", "does not read as a whole number");
        row("closure_0.25", R"("vid":26)", R"("vid":27)", "record 27 (relax.expr.Var): its reference to record 27");
        row("closure_0.25", "relax.add", "relax.odd", "TVM 0.25 does not have the operator relax.odd");
    }

    void namesEachFault()
    {
        QFETCH(QString, fixture);
        QFETCH(QByteArray, before);
        QFETCH(QByteArray, after);
        QFETCH(QString, expected);
        const QString errors = errorsIn(edited(irFixture(fixture), before, after), fixture.section('_', -1));
        QVERIFY2(errors.contains(expected), qPrintable(errors));
    }

    void findsTensorsThatAreCutShort()
    {
        QByteArray bytes = irFixture("small_cnn_0.9");
        bytes.remove(bytes.indexOf("\"P6G0") + 101, 8);
        QVERIFY(errorsIn(bytes, "0.9").contains("the tensor holds"));
    }

    void warnsOfWhatLoadsButCannotCompile_data()
    {
        addColumns();
        row("clip_0.9", R"("params":"16")", R"("params":"9")",
            "field params holds record 9 (IntImm) where a list belongs");
        row("clip_0.9", R"("params":"16")", R"("params":"8")", "holds record 9 (IntImm) where an expression belongs");
        row("clip_0.9", R"("body":"22")", R"("body":"0")", "field body holds null where an expression belongs");
        row("recursion_0.9", "[17,24]", "[17]", "sum_to takes 1 argument, but has 2");
        row("closure_0.25", "relax.add", "relax.exp", "relax.exp takes 1 argument, but has 2");
        row("control_flow_0.25", R"("index":1)", R"("index":2)", "it takes item 2 of a tuple of 2 fields");
    }

    void warnsOfWhatLoadsButCannotCompile()
    {
        QFETCH(QString, fixture);
        QFETCH(QByteArray, before);
        QFETCH(QByteArray, after);
        QFETCH(QString, expected);
        QCOMPARE(Opened(irFixture(fixture)).problems(Severity::Note), "");
        const Opened opened(edited(irFixture(fixture), before, after));
        QCOMPARE(opened.problems(), "");
        VERIFY_CONTAINS(opened.problems(Severity::Warning), expected);
    }

    void saysWhenAnUpgradeHelps()
    {
        const Opened old(irFixture("fused_0.6"));
        QCOMPARE(old.problems(Severity::Note), "");
        VERIFY_CONTAINS(old.problems(Severity::Error, "0.12"), "(an upgrade to 0.12 mends this)");
        const Opened misstamped(edited(irFixture("clip_0.9"), R"(,"virtual_device_":"0")", ""));
        QCOMPARE(misstamped.problems(),
                 "record 3 (GlobalVar): field virtual_device_ is missing (an upgrade to 0.9 mends this)");

        const QString lowered = Opened(irFixture("matmul_0.6")).problems(Severity::Note, "0.19");
        QVERIFY(lowered.contains("an upgrade does not help") && !lowered.contains("mends"));
        const QString dangling = Opened(edited(irFixture("clip_0.9"), R"("span":"0")", R"("span":"99")")).problems();
        QVERIFY(dangling.contains("points to 99") && !dangling.contains("mends"));
        const QString newer = Opened(irFixture("split_0.19")).problems(Severity::Note, "0.9");
        QVERIFY(!newer.isEmpty() && !newer.contains("upgrade"));
    }

    void judgesDevelopmentBuildsByTheirRecords()
    {
        const Opened early(edited(irFixture("clip_0.9"), "0.9.0", "0.9.dev0").replace(R"(,"virtual_device_":"0")", ""));
        QCOMPARE(early.problems(), "");
        VERIFY_CONTAINS(early.problems(Severity::Warning), "release 0.9 would not load it: field virtual_device_");
        VERIFY_CONTAINS(early.problems(Severity::Error, "0.9"), "field virtual_device_ is missing");
    }

    void refusesUnknownReleases()
    {
        const Opened opened(irFixture("clip_0.9"));
        VERIFY_CONTAINS(failureOf([&] { opened.problems(Severity::Error, "0.5"); }),
                        "TVM 0.5; the supported releases are 0.6, 0.7,");
    }

    void refusesTheOtherLayout()
    {
        QVERIFY(errorsIn(irFixture("closure_0.19"), "0.25").contains("layout of releases before TVM 0.22"));
        QVERIFY(errorsIn(irFixture("closure_0.25"), "0.19").contains("layout of TVM 0.22 and later"));
    }

    void countsRepeatedProblems()
    {
        const QByteArray bytes = R"({"root":0,"nodes":[)" + QByteArray(R"({"type_key":"relay.Id"},)").repeated(1005)
                                 + R"({"type_key":""}]})";
        const QStringList rows = errorsIn(bytes, "0.9").split('\n');
        QCOMPARE(rows.size(), 6);
        QVERIFY(rows.last().startsWith("1,000 more problems"));
    }

    void agreesWithReferenceOnCorpus()
    {
        REQUIRE_CORPUS();
        QRandomGenerator random(1);
        QList<Trial> trials;
        for (const QString& path : filesBelow(sharedPath("corpus/tvm"), "*.json")) {
            if (path.endsWith("facts.json") || QFileInfo(path).size() > 60'000 || random.bounded(3))
                continue;
            const auto own = Release::parse(tableOf(fileBytes(path)).stamp().value_or("")).value_or(Release());
            for (const int minor : {own.minorNumber, own.minorNumber + 1, random.bounded(7, 20)})
                trials.append({QString("0.%1").arg(std::clamp(minor, 7, 19)), path});
        }
        QCOMPARE(trials.size(), 1239);
        compareWithReference(trials);
    }

    void agreesWithReferenceOnMutations()
    {
        REQUIRE_CORPUS();
        const QTemporaryDir folder;
        QRandomGenerator random(2);
        QList<Trial> trials;
        for (const QString fixture : {"clip_0.9", "recursion_0.9", "matmul_0.9", "split_0.19", "references_0.19"}) {
            for (int round = 0; round < 200; ++round) {
                trials.append({fixture.section('_', -1), folder.filePath(QString::number(trials.size()))});
                writeFile(trials.last().path, withOneFault(irFixture(fixture), random));
            }
        }
        compareWithReference(trials);
    }
};

IRSCOPE_SUITE(IrCheckTest)
#include "tst_ir_check.moc"
