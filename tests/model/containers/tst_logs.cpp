#include "model/catalog/common_release.h"
#include "model/catalog/lifters.h"
#include "model/containers/stand_ins.h"
#include "tests/model/containers/container_support.h"
#include "tests/support/archives.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

class LogsTest : public QObject {
    Q_OBJECT

    using Step = containers::PassStep;

    static QByteArray logFixture(const QString& name) { return fileBytes(fixturePath("containers/" + name + ".log")); }

    /// For each dump its baseline, and * if it changed, o if the pass around it did, and = if nothing did.
    static QString timelineOf(const containers::CollectionPtr& log)
    {
        QStringList steps;
        for (const containers::Module& module : log->modules) {
            const Step& step = module.step;
            steps << (step.baseline == kNone ? QString() : QString::number(step.baseline))
                         + "?=*o"[static_cast<int>(step.change)];
        }
        return steps.join(' ');
    }

    static QByteArray withEachLine(const QByteArray& log, const QByteArray& before, const QByteArray& after)
    {
        QByteArray whole;
        int number = 0;
        for (const QByteArray& line : log.split('\n'))
            whole += QByteArray(before).replace("NN", QByteArray::number(10 + ++number % 50)) + line + after + '\n';
        return whole;
    }

    /// Its errors, but for what was not printed.
    static QString damageIn(const DocumentPtr& document)
    {
        Progress progress;
        std::vector<Diagnostic> problems = document->structuralProblems(progress);
        std::erase_if(problems, [](const Diagnostic& problem) {
            return problem.severity != Severity::Error || problem.remedy.contains("show_meta_data");
        });
        return linesOf(problems);
    }

    /// Of two bodies, in which A and B are constants without data.
    static Verification verdictOnBodies(const QByteArray& first, const QByteArray& second)
    {
        Progress progress;
        const auto snapshot = [&](QByteArray body) {
            body.replace("A", "meta[relay.Constant][0] /* ty=Tensor[(4, 4), float32] */");
            body.replace("B", "meta[relay.Constant][1] /* ty=Tensor[(4, 4), float32] */");
            return snapshotOf(QByteArray("def @main(%x: Tensor[(4, 4), float32]) {\n  " + body + "\n}\n"));
        };
        return containers::verifyWithStandIns(compareInCommonRelease(snapshot(first), snapshot(second), progress),
                                              liftDocument, {}, progress);
    }

private Q_SLOTS:
    void aChangeIsCreditedToThePassThatMadeIt()
    {
        const QByteArray text = logFixture("tvm_passes");
        const auto log = collectionOf(text);
        QCOMPARE(moduleNames(log).mid(0, 4), QStringList({"Before SimplifyInference", "Before InferType",
                                                          "After InferType", "After SimplifyInference"}));
        QCOMPARE(timelineOf(log), "? 0o 1* 0* 3= 4o 5* 4* 7* 8o 9* 8*");
        QCOMPARE(log->modules[1].step.depth, 1);
        QCOMPARE(log->defaultModule, 11U);
        // As PrintAfterAll alone prints it.
        const QRegularExpression before("(?s)Before Running Pass.*?\n}\n");
        QCOMPARE(timelineOf(collectionOf(QString(text).remove(before).toUtf8())), "? 0= 1o 1* 3o 3*");
    }

    void aFunctionIsComparedWithItselfInAnEarlierModule()
    {
        const auto log = collectionOf(logFixture("mlir_passes"));
        QCOMPARE(timelineOf(log), "? 0* 0= 0= 3*");
        QCOMPARE(log->modules[1].step.scope, "twice");
        QCOMPARE(log->modules[4].name, "After Broken (failed)");
        QCOMPARE(log->modules[4].step.flag, "broken");
        QCOMPARE(operatorsOfModule(log, 1), (QJsonObject{{"tosa.abs", 1}, {"tosa.add", 1}}));
    }

    void decoratedLogsReadLikeCleanOnes_data()
    {
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QByteArray>("after");
        const QList<std::pair<QByteArray, QByteArray>> forms{{"", "\r"},
                                                             {"", "  "},
                                                             {"\x1b[1;32m", "\x1b[0m\x1b[K\r"},
                                                             {"2024-12-17T13:19:NN.2729990Z ", ""},
                                                             {"[2024-12-17T13:19:NN.272+01:00] ", ""},
                                                             {"2024-12-17 13:19:NN,272 ", ""},
                                                             {"2024-12-17 13:19:NN.272999: ", ""},
                                                             {"\x1b[2m[13:19:NN]\x1b[0m ", "\r"},
                                                             {"Dec  3 13:19:NN ", ""},
                                                             {"13:19:NN\t", ""},
                                                             {"[   NN.345678] ", ""},
                                                             {"2024-12-17 13:19:NN INFO worker-1 | ", ""},
                                                             {"(Tuner pid=4NN) ", ""}};
        for (const auto& [before, after] : forms)
            QTest::newRow(QByteArray(before + after).toPercentEncoding(" :[]").constData()) << before << after;
    }

    void decoratedLogsReadLikeCleanOnes()
    {
        QFETCH(const QByteArray, before);
        QFETCH(const QByteArray, after);
        for (const char* name : {"wrong_pass", "mlir_passes"}) {
            const auto clean = collectionOf(logFixture(name));
            const auto log = collectionOf("\xEF\xBB\xBF" + withEachLine(logFixture(name), before, after));
            QCOMPARE(moduleNames(log), moduleNames(clean));
            QCOMPARE(timelineOf(log), timelineOf(clean));
            for (Index dump = 0; dump < log->modules.size(); ++dump) {
                QCOMPARE(log->modules[dump].line, clean->modules[dump].line);
                QCOMPARE(writtenBytes(moduleOf(log, dump).document), writtenBytes(moduleOf(clean, dump).document));
            }
        }
    }

    void dumpsAreFoundWhereverTheyStart_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("names");
        const QByteArray main = "def @main(%x: Tensor[(2), float32]) {\n  nn.relu(%x)\n}\n";
        const QByteArray mlir = "module {\n  func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
                                "    %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>\n"
                                "    return %0 : tensor<2xf32>\n  }\n}\n";
        const auto add = [](const char* row, const QByteArray& text, const char* names) {
            QTest::newRow(row) << text << QString(names);
        };
        add("printed twice", main + main, "Dump at line 1, Dump at line 4");
        add("behind a logger's words", "[10:00:00] a.cc:1: got " + main + "bye\n", "Dump at line 1");
        add("after a line of JSON", "{\"type_key\": 1}\n" + main, "Dump at line 2");
        add("PrintIR", "[10:00:00] a.cc:1: PrintIR(mine):\n#[version = \"0.0.5\"]\n" + main, "mine");
        add("with a message inside", "hi\n" + QByteArray(main).replace("{\n", "{\n[10:00:00] a.cc:1: note\n"),
            "Dump at line 2");
        add("bare statements", "hi\nfree_var %a: Tensor[(2), float32];\nnn.relu(%a)\nf(bye)\n", "Dump at line 2");
        add("an old release's header",
            "After Running Pass: The meta data of the pass: pass name: Aopt_level: 0required passes: [\n]\n" + main,
            "After A");
        add("after zero bytes", QByteArray(9, '\0') + "\nAfter Running Pass: A\n" + main, "After A");
        add("MLIR without a header", "Result:\n" + mlir + "bye\n", "Dump at line 2");
        add("MLIR with its last output",
            "// *** IR Dump Before CSE ***\n" + mlir + "\n#map = affine_map<(d0) -> (d0)>\n" + mlir,
            "Before CSE, Dump at line 9");
        add("in an archive", tarOf({{"build.log", "hi\n" + main}}), "Dump at line 2");
    }

    void dumpsAreFoundWhereverTheyStart()
    {
        QFETCH(const QByteArray, text);
        QFETCH(const QString, names);
        const auto log = collectionOf(text);
        QCOMPARE(moduleNames(log).join(", "), names);
        for (Index dump = 0; dump < log->modules.size(); ++dump) {
            QCOMPARE(operatorsOfModule(log, dump).size(), 1);
            QCOMPARE(damageIn(moduleOf(log, dump).document), "");
        }
    }

    void oneCleanDumpIsNoLog()
    {
        for (const char* text : {"// a comment\ndef @f(%x) { %x }\n\n\ndef @main(%x) {\n%0 = @f(%x);\n%0\n}\n",
                                 "def @main(%x,\n    %y)\n{\n  if (%x) {\n%y\n} else {\n%x\n}\n}\n",
                                 "def @f(%x) {\n  %x\n}\n@f(1)\n", "def @main(%x) {\n  add(%x,\n"})
            QVERIFY2(!collectionOf(text), text);
    }

    void placesAreThoseOfTheLog()
    {
        QByteArray text = logFixture("wrong_pass");
        const auto log = collectionOf(text.replace("multiply(%1, %1)", "multiply(%1, $)"));
        const qsizetype line = text.left(text.indexOf('$')).count('\n') + 1;
        QString said = failureOf([&] { moduleOf(log, 3); });
        if (said.isEmpty())
            said = problemLines(moduleOf(log, 3).document);
        VERIFY_CONTAINS(said, QString("line %1, column 16").arg(line));
        // A log that is cut short opens at its last whole dump.
        QCOMPARE(collectionOf(text.left(text.indexOf("power(")))->defaultModule, 3U);
    }

    void tirAndTvmScriptAreNamed()
    {
        const QByteArray tir = "#[version = \"0.0.5\"]\nprimfn(A: handle) -> ()\n  attr = {} {\n  A[0] = 0\n}\n";
        const QByteArray script = "# from tvm.script import ir as I\n\n@I.ir_module\nclass Module:\n    @T.prim_func\n";
        const QByteArray header = "After Running Pass: The meta data of the pass - pass name: A, opt_level: 0\n";
        for (const QByteArray& text : {tir, script})
            QVERIFY(!collectionOf(text));
        VERIFY_CONTAINS(failureOf([&] { documentOf(tir); }), "this is TIR's text format");
        VERIFY_CONTAINS(failureOf([&] { documentOf(script); }), "this is TVMScript");
        VERIFY_CONTAINS(failureOf([&] { collectionOf(header + script + header + script); }),
                        "it has only 2 dumps of TVMScript, which only TVM parses (save the module");
        VERIFY_CONTAINS(failureOf([&] { collectionOf("lowering\n" + tir); }), "only 1 function in TIR's text format");
        const auto mixed = collectionOf(tir + "(done)\n" + logFixture("wrong_pass") + header + script);
        QCOMPARE(mixed->modules.size(), 5U);
        VERIFY_CONTAINS(linesOf(mixed->notes), "line 2: not listed: 1 function in TIR's");
        VERIFY_CONTAINS(linesOf(mixed->notes), "not listed: 1 dump of TVMScript");
    }

    void aLogThatIsScannedInHalvesIsWhole()
    {
        const QByteArray part = logFixture("wrong_pass");
        const auto alone = collectionOf(part);
        const QByteArray text = part.repeated(800) + "primfn(A: handle) -> ()\n";
        const auto log = collectionOf(text);
        QCOMPARE(log->modules.size(), 4000U);
        for (Index dump = 0; dump < log->modules.size(); ++dump) {
            QCOMPARE(log->modules[dump].name, alone->modules[dump % 5].name);
            QCOMPARE(log->modules[dump].line, alone->modules[dump % 5].line + dump / 5 * part.count('\n'));
        }
        QCOMPARE(writtenBytes(moduleOf(log, 3999).document), writtenBytes(moduleOf(alone, 4).document));
        QCOMPARE(log->notes.at(0).place, QString("line %1").arg(text.count('\n')));
        VERIFY_CONTAINS(failureOf([&] { collectionOf(text, {.dumps = 3999}); }), "the limit of 3,999 dumps");
    }

    void theNumberOfDumpsIsLimited()
    {
        QCOMPARE(collectionOf(logFixture("wrong_pass"), {.dumps = 5})->modules.size(), 5U);
        QCOMPARE(failureOf([] { collectionOf(logFixture("wrong_pass"), {.dumps = 4}); }),
                 "the log holds more than the limit of 4 dumps");
    }

    void standInsBlameAPassOnlyIfItKeptTheConstants()
    {
        using Verdict = Verification::Verdict;
        const Verification same = verdictOnBodies("add(nn.dense(%x, A), B)", "add(B, nn.dense(copy(%x), A))");
        QVERIFY2(same.verdict == Verdict::Agree, qPrintable(same.text));
        VERIFY_CONTAINS(linesOf(same.notes), "seeded numbers stand in");
        QCOMPARE(verdictOnBodies("nn.relu(nn.dense(%x, A))", "tanh(nn.dense(%x, A))").verdict, Verdict::Differ);
        // Each of these may be right, with other numbers in the constant.
        QCOMPARE(verdictOnBodies("nn.dense(%x, transpose(A))", "nn.dense(%x, A)").verdict, Verdict::CannotTell);
        QCOMPARE(verdictOnBodies("subtract(%x, A)", "add(%x, A)").verdict, Verdict::CannotTell);
        QCOMPARE(verdictOnBodies("add(add(%x, A), B)", "add(%x, A)").verdict, Verdict::CannotTell);
    }

    void corpusLogsMeetTheirExpectations()
    {
        REQUIRE_CORPUS();
        int dumps = 0;
        const QStringList paths = filesWithExpectations("corpus/text/logs");
        for (const QString& path : paths) {
            const QJsonObject expected = jsonFile(path + ".expect.json");
            const auto log = collectionAt(path);
            QVERIFY2(std::ssize(log->modules) == expected["modules"].toInteger(), qPrintable(path));
            QMap<QString, QJsonArray> found;
            for (Index dump = 0; dump < log->modules.size(); ++dump, ++dumps) {
                const DocumentPtr document = moduleOf(log, dump).document;
                QCOMPARE(document->formatId(), expected["holds"].toString());
                QCOMPARE(path + damageIn(document), path);
                const Step& step = log->modules[dump].step;
                found["passes"] << step.pass;
                found["pass_flags"] << step.flag;
                found["when"] << (step.when == Step::When::Before ? "before" : "after");
                const QList<qint64> counts = drawn(document).operatorCounts().values();
                found["calls"] << std::accumulate(counts.begin(), counts.end(), qint64{0});
            }
            for (const auto [key, values] : found.asKeyValueRange())
                QCOMPARE(values, expected[key].toArray(values));
            if (expected.contains("operators"))
                QCOMPARE(operatorsOfModule(log, 0), expected["operators"].toObject());
            if (expected.contains("tir_functions"))
                VERIFY_CONTAINS(linesOf(log->notes),
                                QString(": %1 functions in TIR").arg(expected["tir_functions"].toInt()));
        }
        QCOMPARE(paths.size(), 11);
        QCOMPARE(dumps, 160);
    }

    void corpusTextsAreNoLogs()
    {
        REQUIRE_CORPUS();
        const QStringList paths = filesWithExpectations("corpus/text/relay") + filesWithExpectations("corpus/text/mlir")
                                  + filesBelow(sharedPath("corpus/relay"), "*.relay");
        QStringList taken;
        for (const QString& path : paths) {
            if (collectionOf(fileBytes(path)))
                taken << path;
        }
        QCOMPARE(taken.join(' '), "");
        QVERIFY(paths.size() > 51);
        const auto fault = [](const char* name) { return fileBytes(sharedPath("corpus/faults/files") + '/' + name); };
        for (const char* name :
             {"constant_without_metadata.relay", "free_var.txt", "old_func_syntax.mlir", "tir_text.txt"})
            QVERIFY2(!collectionOf(fault(name)), name);
        VERIFY_CONTAINS(failureOf([&] { documentOf(fault("tir_text.txt")); }), "TIR's text");
        VERIFY_CONTAINS(failureOf([&] { collectionOf(fault("log_starting_with_time.txt")); }),
                        "a log without a module");
    }
};

IRSCOPE_SUITE(LogsTest)
#include "tst_logs.moc"
