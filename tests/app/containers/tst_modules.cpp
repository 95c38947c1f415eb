#include "app/window/batch_tab.h"
#include "tests/app/window_support.h"
#include "tests/support/archives.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// Archives, folders and databases, on the command line and in the window.
class ModulesTest : public QObject, private ScratchFolder {
    Q_OBJECT

    /// An old model, and a compiled one with its weights.
    static QByteArray twoModels()
    {
        return tarOf({{"model.json", fileBytes(oldModel())},
                      {"model_package.tar", fileBytes(fixturePath("containers/package.tar"))}});
    }

    static void writeUnpacked(const QString& folder)
    {
        QDir().mkpath(folder + "/parameters");
        QDir().mkpath(folder + "/executor-config/graph");
        writeFile(folder + "/metadata.json", R"({"model_name": "net", "memory": {}})");
        writeFile(folder + "/executor-config/graph/net.graph", fileBytes(fixturePath("executor/multi_output.json")));
        writeFile(folder + "/parameters/net.params", fileBytes(fixturePath("executor/multi_output.params")));
        writeFile(folder + "/old.json", fileBytes(oldModel()));
    }

private Q_SLOTS:
    void init()
    {
        renewFolder();
        writeFile(at("net.tar"), twoModels());
        for (const QString name : {"database_workload.json", "database_tuning_record.json"})
            writeFile(at(name), fileBytes(fixturePath("containers/" + name)));
    }

    void infoListsTheModulesAndNamesItsDefault()
    {
        const Run usual = irscopeRun({"info", at("net.tar"), "--json"});
        VERIFY_CONTAINS(usual.err, "holds 2 modules, and module 0 (model.json) is opened (--module N picks another)");
        QCOMPARE(usual.json()["format"].toString(), "tvm-ir");
        QCOMPARE(usual.json()["modules"][1]["name"].toString(), "model_package.tar/mod.json");
        const QJsonObject second = irscopeRun({"info", at("net.tar"), "--module", "1", "--json"}).json();
        QCOMPARE(second["format"].toString(), "tvm-graph");
        QCOMPARE(second["module"].toInt(), 1);
        QCOMPARE(irscopeRun({"info", at("database_workload.json"), "--json"})
                     .json()["modules"][0]["best_seconds"]
                     .toDouble(),
                 0.0025);
        VERIFY_CONTAINS(irscopeRun({"info", at("database_workload.json")}).out, "4 records  best 2.5 ms");
        const QList<std::pair<QStringList, QString>> refusals{
            {{at("net.tar"), "--module", "2"}, "there is no module 2: the archive holds 2 modules, counted from 0"},
            {{at("net.tar"), "--module", "-1"}, "--module takes a number from 0"},
            {{at("net.tar"), "--module", "0", "--module", "1"}, "more often than there are models"},
            {{oldModel(), "--module", "1"}, "the file is one model"}};
        for (const auto& [arguments, cause] : refusals) {
            const Run run = irscopeRun(QStringList{"info"} + arguments);
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.err, cause);
        }
    }

    void twoModulesOfOneFileAreCompared()
    {
        writeFile(at("twins.tar"), tarOf({{"a.json", fileBytes(oldModelsTwin())},
                                          {"b.json", fileBytes(oldModelsTwin())},
                                          {"c.json", fileBytes(oldModelsTwin()).replace("nn.relu", "sigmoid")}}));
        for (const char* command : {"diff", "verify"}) {
            QCOMPARE(irscopeRun({command, at("twins.tar"), "--module", "0", "--module", "1"}).status, 0);
            QCOMPARE(irscopeRun({command, at("twins.tar"), at("twins.tar"), "--module", "0", "--module", "2"}).status,
                     1);
        }
        QCOMPARE(irscopeRun({"diff", oldModelsTwin(), at("twins.tar"), "--module", "2"}).status, 1);
        QCOMPARE(irscopeRun({"diff", at("twins.tar"), oldModelsTwin(), "--module", "1"}).status, 0);
        VERIFY_CONTAINS(irscopeRun({"diff", at("twins.tar"), "--module", "1"}).err, "give --module twice");
        QCOMPARE(irscopeRun({"diff", oldModel(), "--module", "0"}).status, 2);
    }

    void noModuleReplacesItsContainer()
    {
        QVERIFY(QFile::link(at("net.tar"), at("link.json")));
        writeUnpacked(at("unpacked"));
        const QString workloads = at("database_workload.json");
        const QString records = at("database_tuning_record.json");
        const QList<QStringList> attempts{{"upgrade", at("net.tar"), "-o", at("net.tar")},
                                          {"upgrade", at("net.tar"), "-o", at("link.json")},
                                          {"render", at("net.tar"), "-o", at("link.json")},
                                          {"run", at("net.tar"), "-o", at("net.tar")},
                                          {"upgrade", workloads, "--module", "0", "-o", workloads},
                                          {"upgrade", workloads, "-o", records},
                                          {"upgrade", records, "-o", records},
                                          {"upgrade", records, "--module", "0", "-o", workloads},
                                          {"render", records, "-o", workloads},
                                          {"render", at("unpacked"), "-o", at("unpacked/old.json")}};
        for (const QStringList& attempt : attempts) {
            const QByteArray before = fileBytes(attempt.back());
            const Run run = irscopeRun(attempt + QStringList{"--force"});
            QVERIFY2(run.status == 2 && (run.err.contains("would replace") || run.err.contains("stay as they are")),
                     qPrintable(attempt.join(' ') + run.err));
            QCOMPARE(fileBytes(attempt.back()), before);
        }
    }

    void aModuleIsWrittenUnderItsOwnName()
    {
        QCOMPARE(irscopeRun({"upgrade", at("net.tar"), "-o", at(""), "--force"}).status, 0);
        QCOMPARE(referenceFaults(at("net-model.json"), "0.19"), "");
        QCOMPARE(fileBytes(at("net.tar")), twoModels());
    }

    void weightsThatStayBehindAreMentioned()
    {
        const QString model = fixturePath("onnx/onnx_resnet.json");
        writeFile(at("resnet.tar"), tarOf({{"model.json", fileBytes(model)},
                                           {"model.params", fileBytes(fixturePath("onnx/onnx_resnet.params"))}}));
        const auto said = [&](const QString& source, const QString& release, const QString& output) {
            return irscopeRun({"upgrade", source, "--to", release, "--no-verify", "--force", "-o", output}).err;
        };
        for (const QString release : {"0.19", "latest"}) {
            VERIFY_CONTAINS(said(at("resnet.tar"), release, at("m.json")),
                            "the weights stay in the archive, and are not part of the result (with -o FOLDER/");
            VERIFY_CONTAINS(said(model, release, at("m.json")), "onnx_resnet.params, and are not part of the result");
            VERIFY_CONTAINS(said(at("resnet.tar"), release, at("out") + '/'), "its weights are copied");
        }
        const Run bound = irscopeRun({"convert", at("resnet.tar"), "--to", "onnx", "--no-verify", "-o", at("m.onnx")});
        QCOMPARE(bound.status, 0);
        QVERIFY(!bound.err.contains("stay"));
    }

    void aPasswordIsNoDamage()
    {
        VERIFY_CONTAINS(irscopeRun({"info", fixturePath("containers/locked.zip")}).err,
                        "locked.zip: the archive is protected by a password");
    }

    void aDatabaseIsUpgradedWhole()
    {
        const QString path = at("database_workload.json");
        const Run run = irscopeRun({"upgrade", path, "-o", path, "--force"});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "the stored hashes are kept");
        const QJsonArray modules = irscopeRun({"info", path, "--json"}).json()["modules"].toArray();
        QCOMPARE(modules.size(), 2);
        QCOMPARE(modules[1]["version"].toString(), "0.19.0");
        QCOMPARE(modules[0]["records"].toInt(), 4);
    }

    void aFolderIsAnArchiveExceptToABatch()
    {
        writeUnpacked(at("in"));
        writeFile(at("in/broken.tgz"), "\x1f\x8b\x08");
        const QJsonObject info = irscopeRun({"info", at("in"), "--module", "1", "--json"}).json();
        QCOMPARE(info["modules"].toArray().size(), 2);
        QCOMPARE(info["weights"].toArray().size(), 4);
        QCOMPARE(irscopeRun({"check", at("in"), "--module", "1"}).status, 0);

        writeFile(at("in/net.tar"), twoModels());
        writeFile(at("in/passes.log"), fileBytes(fixturePath("containers/wrong_pass.log")));
        const Run batch = irscopeRun({"upgrade", at("in"), "-o", at("out")});
        QCOMPARE(batch.status, 0);
        VERIFY_CONTAINS(batch.err, "net.tar: skipped: this is an archive");
        VERIFY_CONTAINS(batch.err, "passes.log: skipped: this is a log");
        QCOMPARE(filesBelow(at("out"), "*"), QStringList{at("out/old.json")});
        QCOMPARE(irscopeRun({"upgrade", at("in"), "--module", "0", "-o", at("one.json")}).status, 0);
        QCOMPARE(fileBytes(at("one.json")), fileBytes(at("out/old.json")));
    }

    void corpusArchivesComputeWhatTvmDid()
    {
        REQUIRE_CORPUS();
        const QString corpus = sharedPath("corpus/relay") + '/';
        for (const QString name : {"onnx_resnet", "onnx_mlp_mixer"}) {
            const QString archive = corpus + "archives/" + name + ".model.tar";
            const QString results = corpus + "nets/" + name + ".io.npz";
            QCOMPARE(irscopeRun({"verify", archive, results}).status, 0);
            // Its weights follow it.
            QCOMPARE(irscopeRun({"upgrade", archive, "-o", at(name) + '/'}).status, 0);
            QCOMPARE(irscopeRun({"verify", at(name + '/' + name + ".model-model.json"), results}).status, 0);
        }
    }

    void theWindowListsAnArchiveAndNeverSavesOverIt()
    {
        User user;
        user.drop({at("net.tar")});
        QCOMPARE(user.column("Modules", 1), QStringList({"model.json", "model_package.tar/mod.json"}));
        user.clickRow("Modules", 1);
        VERIFY_CONTAINS(user.format(), "executor");
        user.press(Qt::Key_Up);
        VERIFY_CONTAINS(user.format(), "Relay");

        user.convert("Upgrade", {{"to", "0.19"}});
        user.press(QKeySequence::Save);
        QCOMPARE(user.find<QFileDialog>()->selectedFiles(), QStringList{at("net-model.json")});
        user.willAnswer(QMessageBox::Yes);
        user.chooseInFileDialog(at("net.tar"));
        VERIFY_CONTAINS(user.message(), "would replace a file that it is about");
        QCOMPARE(fileBytes(at("net.tar")), twoModels());

        // The upgrade is not saved, so another module does not just take its place.
        user.willAnswer(QMessageBox::Cancel);
        user.clickRow("Modules", 1);
        VERIFY_CONTAINS(user.format(), "0.19");
        QCOMPARE(user.find<LazyTable>("Modules")->currentRow(), 0U);
    }

    void theReportOfAComparisonSparesADatabasesRecords()
    {
        User user;
        const QString records = at("database_tuning_record.json");
        const QByteArray before = fileBytes(records);
        user.drop({at("database_workload.json")});
        user.dropOn("Compare", {oldModel()});
        user.press(Qt::CTRL | Qt::Key_R);
        user.willAnswer(QMessageBox::Yes);
        user.chooseInFileDialog(records);
        VERIFY_CONTAINS(user.message(), "would replace a file that it is about");
        QCOMPARE(fileBytes(records), before);
    }

    void anArchiveDroppedWithWeightsIsStillAnArchive()
    {
        User user;
        user.drop({at("net.tar"), fixturePath("executor/multi_output.params")});
        user.settle();
        QCOMPARE(user.column("Modules", 1).size(), 2);
        QVERIFY(!user.tab().document().canSaveInPlace());
    }

    void theWindowOpensAFolderAndADatabase()
    {
        User user;
        writeUnpacked(at("unpacked"));
        user.drop({at("unpacked")});
        QCOMPARE(user.column("Modules", 1), QStringList({"old.json", "executor-config/graph/net.graph"}));
        user.press(Qt::CTRL | Qt::Key_W);

        user.drop({at("database_workload.json")});
        QCOMPARE(user.column("Modules", 2), QStringList({"2.5 ms", ""}));
        user.clickRow("Modules", 1);
        QCOMPARE(user.tab().document().snapshot()->operatorCounts.value("clip"), 1);
        user.click(user.find<QPushButton>("Upgrade all"));
        QVERIFY(qobject_cast<BatchTab*>(user.window->currentTab()));
    }
};

IRSCOPE_SUITE(ModulesTest)
#include "tst_modules.moc"
