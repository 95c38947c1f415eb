#include "app/actions/batch.h"
#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "tests/app/program_support.h"
#include "tests/support/programs.h"
#include "tests/support/record_editor.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope;
using namespace irscope::test;

class RunningTest : public QObject, private ScratchFolder {
    Q_OBJECT

    Progress m_progress;

    static QString net(const QString& ending = ".json") { return fixturePath("relay/run/residual_cnn" + ending); }
    QString netWithWrongEpsilon() const
    {
        RecordEditor editor(net());
        editor.setAttribute(editor.callsOf("nn.batch_norm").at(1), "epsilon", "0.001");
        return file("wrong.json", editor.bytes());
    }

private Q_SLOTS:
    void init() { renewFolder(); }

    void runWritesTheResults()
    {
        const Run run = irscopeRun({"run", net(), "--inputs", net(".io.npz"), "-o", at("out.npz")});
        QCOMPARE(run.err, "");
        QCOMPARE(run.status, 0);
        QCOMPARE(arraysIn(at("out.npz")).keys(), QStringList{"output_0"});
        QCOMPARE(differenceOf(arraysIn(at("out.npz"))["output_0"], arraysIn(net(".io.npz"))["output_0"], 1e-5), "");
        VERIFY_CONTAINS(irscopeRun({"run", net(), "-o", at("out.npz")}).err, "--force");
        const QByteArray kept = fileBytes(at("out.npz"));
        QCOMPARE(irscopeRun({"run", net(), "--inputs", at("out.npz"), "-o", at("out.npz"), "--force"}).status, 2);
        QCOMPARE(fileBytes(at("out.npz")), kept);

        const Run all = irscopeRun({"run", net(), "--all", "--seed", "3", "--json", "-o", at("all.npz")});
        VERIFY_CONTAINS(all.err, "filled from seed 3: data, stem_weight");
        QCOMPARE(all.json()["inputs"][0]["from"], "seed");
        QCOMPARE(all.json()["outputs"][0]["shape"], (QJsonArray{1, 5}));
        QCOMPARE(arraysIn(at("all.npz"))["conv2d_0"].type().text(), "float32[1,4,14,18]");
    }

    void anImportToMlirIsVerified()
    {
        for (const QString version : {"19", "22"}) {
            const Run run = irscopeRun({"convert", sourcePath("resources/samples/conv_net_0.80.tosa"), "--to", "mlir",
                                        "--mlir-version", version, "--verify", "-o", at(version + ".mlir")});
            QCOMPARE(run.status, 0);
            VERIFY_CONTAINS(run.out + run.err, "Verified");
        }
    }

    void runTakesSingleArraysAndShapes()
    {
        const QString branches = fixturePath("relay/run/if_branches");
        const auto recorded = arraysIn(branches + ".io.npz");
        for (const char* name : {"data", "flag"})
            saveTensor(recorded[name].toTensor(), at(name + QString(".npy")), {}, m_progress);
        QCOMPARE(irscopeRun({"run", branches + ".json", "--inputs", "data=" + at("data.npy"), "--inputs",
                             "flag=" + at("flag.npy"), "-o", at("out.npz")})
                     .err,
                 "");
        QCOMPARE(differenceOf(arraysIn(at("out.npz"))["output_0"], recorded["output_0"], 1e-5), "");
        VERIFY_CONTAINS(irscopeRun({"run", net(), "--shape", "data=3,3,8,8", "-o", at("three.npz")}).out,
                        "float32[3,5]");

        const auto refusal = [&](const QStringList& flags) {
            const Run run = irscopeRun(QStringList{"run", net(), "-o", at("no.npz")} + flags);
            return run.status == 2 && !QFileInfo::exists(at("no.npz")) ? run.err : QString();
        };
        VERIFY_CONTAINS(refusal({"--inputs", at("data.npy")}),
                        "data is float32[2,6], and the model takes float32[1,3,14,18]");
        VERIFY_CONTAINS(refusal({"--inputs", net()}), "neither an .npy file nor a whole .npz file");
        VERIFY_CONTAINS(refusal({"--inputs", "x=" + net(".io.npz")}), "takes a file of one array");
        VERIFY_CONTAINS(refusal({"--seed", "x"}), "--seed takes");
        VERIFY_CONTAINS(refusal({"--shape", "data=10000000000,3,14,18"}), "TB of memory");
    }

    void verifyEndsWithItsVerdict()
    {
        const Run same = irscopeRun({"verify", oldModel(), oldModelsTwin(), "--json"});
        QCOMPARE(same.status, 0);
        QVERIFY(same.json()["equal"] == true && same.json()["first_divergence"].isNull());
        QCOMPARE(same.json()["outputs"][0]["cosine"], 1);
        QCOMPARE(irscopeRun({"verify", net(), net(".io.npz")}).status, 0);

        const QString wrong = netWithWrongEpsilon();
        const Run differing = irscopeRun({"verify", net(), wrong, "--json"});
        QCOMPARE(differing.status, 1);
        QCOMPARE(differing.json()["equal"], false);
        QVERIFY(differing.json()["outputs"][0]["max_abs_error"].toDouble() > 0);
        const QString blamed = differing.json().value("first_divergence")["b"].toString();
        QVERIFY2(blamed.startsWith("batch_norm"), qPrintable(differing.out));
        VERIFY_CONTAINS(irscopeRun({"verify", net(), wrong}).out, "The results differ, first at " + blamed);
        QCOMPARE(irscopeRun({"verify", net(), wrong, "--rtol", "0.01"}).status, 0);
        VERIFY_CONTAINS(irscopeRun({"verify", net(), wrong, "--atol", "-1"}).err, "--atol takes");

        const Run open = irscopeRun({"verify", net(), fixturePath("ir/recursion_0.9.json"), "--json"});
        QCOMPARE(open.status, 2);
        QVERIFY(open.json()["equal"].isNull());
        VERIFY_CONTAINS(open.err, "recursion_0.9.json: it cannot run");
        VERIFY_CONTAINS(irscopeRun({"verify", net(), at("absent.npz")}).err, "absent.npz: ");
    }

    void conversionsTellTheirVerdicts()
    {
        VERIFY_CONTAINS(irscopeRun({"upgrade", oldModel(), "--verify", "-o", at("new.json")}).out,
                        "Verified: the results agree");
        VERIFY_CONTAINS(irscopeRun({"upgrade", oldModel(), "--seed", "1", "-o", at("no.json")}).err,
                        "--seed goes with --verify");
        const Run batch = irscopeRun({"upgrade", oldModel(), fixturePath("ir/recursion_0.9.json"), "--verify", "--json",
                                      "-o", at("out"), "--report", at("report.md")});
        QCOMPARE(batch.status, 0);
        QCOMPARE(batch.json()["files"][0]["verification"]["equal"], true);
        QCOMPARE(batch.json()["files"][1]["verification"]["verdict"], "cannot tell");
        VERIFY_CONTAINS(batch.err, "warning: not verified: the source: it cannot run");
        QVERIFY(QFileInfo::exists(at("out/recursion_0.9.json")));
        VERIFY_CONTAINS(QString(fileBytes(at("report.md"))), "the results agree exactly");
    }

    void aResultThatDisagreesIsNotWritten()
    {
        /// Holds the right graph, and writes another.
        struct Miswritten : SourceDocument {
            DocumentPtr right;
            QByteArray wrong;

            QString formatId() const override { return right->formatId(); }
            QString formatName() const override { return right->formatName(); }
            Dialect dialect() const override { return right->dialect(); }
            std::optional<QString> version() const override { return right->version(); }
            const Records& records() const override { return right->records(); }
            Graph buildGraph(const OperatorRegistry&, std::vector<Diagnostic>&, Progress&) const override
            {
                return drawn(right);
            }
            std::vector<Diagnostic> check(const QString&, Progress&) const override { return {}; }
            void write(QIODevice& device, Progress&) const override { device.write(wrong); }
        };
        const SnapshotPtr source = openFile(net(), {OperatorsPtr(), &builtInOperators()}, m_progress);
        const auto output = std::make_shared<Miswritten>();
        output->right = source->document;
        output->wrong = fileBytes(netWithWrongEpsilon());
        const ConversionResult result{{{{}, output}}};
        VERIFY_CONTAINS(verifyConversion(source, result, {}, m_progress).text,
                        "the results differ, first at batch_norm");
        output->wrong.chop(9);
        VERIFY_CONTAINS(failureOf([&] { verifyConversion(source, result, {}, m_progress); }), "cannot be read back");

        // This layer graph drops the zeros that its source pads with.
        const Run refused = irscopeRun({"convert", fixturePath("marvell/pool_pad/module.json"), "--to", "marvell",
                                        "--verify", "--json", "-o", at("out")});
        QCOMPARE(refused.status, 2);
        QCOMPARE(refused.json()["files"][0]["verification"]["equal"], false);
        VERIFY_CONTAINS(refused.err, "nothing is written");
        VERIFY_CONTAINS(refused.err, "avgpool2d");
        QVERIFY(!QFileInfo::exists(at("out")));
    }

    void verifiesMarvellRegionsAndLayouts()
    {
        const auto exported = [&](const QString& module, const QString& folder) {
            return irscopeRun({"convert", fixturePath(module), "--to", "marvell", "--verify", "-o", at(folder)}).out;
        };
        VERIFY_CONTAINS(exported("marvell/two_regions/module.json", "two"), "Verified: the results agree");
        REQUIRE_CORPUS();
        const QString folder = sharedPath("corpus/marvell/conv_bias_relu") + '/';
        const Run run = irscopeRun({"verify", folder + "source.json", folder + "tvmgen_mrvl_main_0-nodes.json"});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "NCHW on one side and NHWC on the other");
    }
};

IRSCOPE_SUITE(RunningTest)
#include "tst_running.moc"
