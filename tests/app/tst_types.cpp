#include "tests/app/window_support.h"
#include "tests/support/suite.h"

#include <QMenu>
#include <QRegularExpression>
#include <QTextBrowser>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class TypesTest : public QObject, private ScratchFolder {
    Q_OBJECT

    /// As an importer would have saved it.
    QString untyped(const QString& path) const { return file("untyped.json", withoutInferredTypes(fileBytes(path))); }
    QJsonObject reportOn(const QStringList& arguments) const
    {
        irscopeRun(QStringList{"report", "--force", "-o", at("report.json")} + arguments);
        return jsonFile(at("report.json"));
    }
    /// Each file's bytes by its name.
    QMap<QString, QByteArray> exported(const QString& target, const QStringList& arguments) const
    {
        const QTemporaryDir folder;
        irscopeRun(QStringList{"convert", "--to", target, "-o", folder.path()} + arguments);
        QMap<QString, QByteArray> files;
        for (const QString& path : filesBelow(folder.path(), "*"))
            files.insert(QFileInfo(path).fileName(), fileBytes(path));
        return files;
    }
    static QJsonValue infoOn(const QStringList& arguments)
    {
        return irscopeRun(QStringList{"info", "--json"} + arguments).json();
    }
    static QString decoder() { return fixturePath("relax/0.26/decoder_2.json"); }
    /// Away from its weights.
    QString mixer() const { return file("mixer.json", fileBytes(fixturePath("relay/run/onnx_mlp_mixer.json"))); }
    static QString mixersWeights() { return fixturePath("relay/run/onnx_mlp_mixer.params"); }
    static QString outputType(const User& user)
    {
        const Graph& graph = user.graph();
        return graph.typeText(graph.mainValue(graph.nodes[graph.nodesOfKind(graph.entry, NodeKind::Output).front()]));
    }

    /// Two layers of five projections, and the head; then the two products of each layer's attention.
    static constexpr int kMacsPerToken = 2 * 64 * (192 + 64 + 3 * 128) + 256 * 64;
    static constexpr int kMacsPerPair = 2 * 2 * 64;

private Q_SLOTS:
    void init() { renewFolder(); }

    void anUntypedFileShowsItsTwinsTypesAsInferred()
    {
        const QString path = untyped(oldModelsTwin());
        const QJsonValue typed = infoOn({oldModelsTwin()});
        const QJsonValue inferred = infoOn({path});
        QCOMPARE(typed["types_inferred"], false);
        QCOMPARE(inferred["types_inferred"], true);
        QCOMPARE(inferred["outputs"][0]["shape"], (QJsonArray{1, 10}));
        QCOMPARE(inferred["outputs"][0]["inferred"], true);
        QVERIFY(typed["macs"].toInteger() > 0);
        QCOMPARE(inferred["macs"], typed["macs"]);
        const Run text = irscopeRun({"info", path});
        VERIFY_CONTAINS(text.out, "float32[1,10]†");
        QCOMPARE(text.err, "");

        const QJsonValue stored = reportOn({oldModelsTwin()})["nodes"];
        const QJsonArray rows = QJsonValue(reportOn({path}))["nodes"]["rows"].toArray();
        QCOMPARE(rows.size(), 16);
        for (qsizetype row = 0; row < rows.size(); ++row) {
            QCOMPARE(rows[row]["type"], stored["rows"][row]["type"]);
            QCOMPARE(rows[row]["type_inferred"], rows[row]["operator"] != "input");
        }
        for (const auto& [command, name] : {std::pair{"render", "a.svg"}, {"render", "a.dot"}, {"report", "a.html"}}) {
            QCOMPARE(irscopeRun({command, path, "-o", at(name)}).status, 0);
            VERIFY_CONTAINS(QString::fromUtf8(fileBytes(at(name))), "float32[1,10]†");
        }
    }

    void whereInferenceStopsIsSaidQuietly()
    {
        const QString path = untyped(oldModelsTwin());
        writeFile(path, fileBytes(path).replace("nn.softmax", "acme.final"));
        const Run run = irscopeRun({"info", path});
        QCOMPARE(run.status, 0);
        QCOMPARE(run.err, "");
        VERIFY_CONTAINS(run.out, "node final_0");
        VERIFY_CONTAINS(run.out, "type inference stops here, at acme.final");
    }

    void inferredTypesAddNoDifference()
    {
        const QString path = untyped(oldModelsTwin());
        QCOMPARE(irscopeRun({"diff", path, oldModelsTwin()}).status, 0);
        QCOMPARE(irscopeRun({"diff", oldModel(), path}).status, 0);

        // The first of the file's sizes is the batch's.
        QByteArray wider = fileBytes(mixer());
        const qsizetype batch = wider.indexOf(R"("value":"2")");
        writeFile(at("wider.json"), wider.replace(batch, 11, R"("value":"1")"));
        QCOMPARE(infoOn({at("wider.json")})["inputs"][0]["shape"], (QJsonArray{1, 5, 6}));
        const QJsonArray changed =
            irscopeRun({"diff", mixer(), at("wider.json"), "--json"}).json()["changed"].toArray();
        QCOMPARE(changed.size(), 1);
        QCOMPARE(changed[0]["id"], "patches");
    }

    void checkNamesTheIllTypedNodeOnce()
    {
        const QString folder = hasCorpus() ? sharedPath("corpus/relay/ill-typed") : fixturePath("relay/ill-typed");
        const QJsonObject cases = jsonFile(folder + "/index.json");
        QVERIFY(cases.size() >= (hasCorpus() ? 45 : 6));
        for (const QString& name : cases.keys()) {
            const Run run = irscopeRun({"check", folder + "/" + name + ".json", "--json"});
            const QJsonArray problems = run.json()["problems"].toArray();
            QVERIFY2(run.status == 1 && run.json()["errors"] == 1 && problems.size() == 1, qPrintable(run.out));
            VERIFY_CONTAINS(problems[0]["place"].toString(), "node " + problems[0]["node"].toString() + ",");
        }
        const Run loads = irscopeRun({"check", folder + "/add_dtypes.json", "--release", "0.19"});
        QCOMPARE(loads.status, 1);
        VERIFY_CONTAINS(loads.out, "1 warning; release 0.19 would load this file");
    }

    void checkFindsAStaleType()
    {
        REQUIRE_CORPUS();
        const QJsonValue found =
            irscopeRun({"check", sharedPath("corpus/faults/tvm/stale_types.json"), "--json"}).json();
        QCOMPARE(found["errors"], 1);
        VERIFY_CONTAINS(found["problems"][0]["node"].toString(), "conv2d_");
        VERIFY_CONTAINS(found["problems"][0]["message"].toString(), "but the file stores the type");
    }

    void onlyAnUpgradeTakesAnIllTypedModule()
    {
        const QString path = fixturePath("relay/ill-typed/conv2d_channels.json");
        for (const char* target : {"tbe", "marvell"}) {
            const Run run = irscopeRun({"convert", path, "--to", target, "-o", at("out")});
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.err, "node conv2d_0");
            VERIFY_CONTAINS(run.err, "ill typed");
            QVERIFY(!QFileInfo::exists(at("out")));
        }
        QCOMPARE(irscopeRun({"upgrade", path, "-o", at("new.json")}).status, 0);
    }

    void exportsWorkFromInferredAndSetShapes()
    {
        for (const auto& [target, path] :
             {std::pair{"tbe", oldModelsTwin()}, {"marvell", fixturePath("marvell/two_regions/module.json")}}) {
            const QMap<QString, QByteArray> expected = exported(target, {path});
            QVERIFY(expected.size() > 2);
            QCOMPARE(exported(target, {untyped(path)}), expected);
        }
        const QByteArrayList kernels = exported("tbe", {oldModelsTwin(), "--shape", "data=7,3,32,32"}).values();
        const QByteArray all = kernels.join().simplified().replace(" ", "");
        QVERIFY(all.contains("[7,3,32,32]") && all.contains("[7,10]") && !all.contains("[1,10]"));
    }

    void shapesAndMacsFollowTheFlags()
    {
        const QJsonValue wider = infoOn({oldModelsTwin(), "--shape", "data=4x3x32x32"});
        QCOMPARE(wider["outputs"][0]["shape"], (QJsonArray{4, 10}));
        QCOMPARE(wider["macs"], 4 * infoOn({oldModelsTwin()})["macs"].toInteger());

        const QJsonValue open = infoOn({decoder()});
        QCOMPARE(open["macs"], QJsonValue());
        VERIFY_CONTAINS(open["macs_formula"].toString(), QString("%1 * seq_len").arg(kMacsPerToken));
        VERIFY_CONTAINS(open["macs_formula"].toString(), QString("%1 * seq_len * seq_len").arg(kMacsPerPair));
        QCOMPARE(QJsonValue(reportOn({decoder()}))["totals"]["macs_formula"], open["macs_formula"]);
        for (const QStringList& flags : {QStringList{"--dim", "seq_len=128"}, {"--shape", "tokens=1,128"}}) {
            const QJsonValue set = infoOn(QStringList{decoder()} + flags);
            QCOMPARE(set["outputs"][0]["shape"], (QJsonArray{1, 128, 256}));
            QCOMPARE(set["macs"], 128 * kMacsPerToken + 128 * 128 * kMacsPerPair);
            QCOMPARE(QJsonValue(reportOn(QStringList{decoder()} + flags))["totals"]["macs"], set["macs"]);
        }
    }

    void aUsersFormulaWinsOverTheProgram()
    {
        writeFile(at("mine.json"), R"({"format_version": 1, "operators": [{"name": "nn.dense", "macs": ["1000"]}]})");
        const QString calls = fixturePath("relay/run/let_and_call.json");
        QCOMPARE(infoOn({calls})["macs"], 2 * 6 * 4 + 2 * (2 * 4 * 4));
        QCOMPARE(infoOn({calls, "--operators", at("mine.json")})["macs"], 3000);
    }

    void aTransposedWeightCountsForItsLayer()
    {
        QMap<QString, QJsonValue> parameters;
        for (const QJsonValue row : QJsonValue(reportOn({decoder()}))["operators"]["rows"].toArray())
            parameters.insert(row["operator"].toString(), row["parameters"]);
        QCOMPARE(parameters["relax.matmul"], kMacsPerToken);
        QCOMPARE(parameters["relax.permute_dims"], 0);
    }

    void paramsAttachAndAreNotOverwritten()
    {
        QVERIFY(infoOn({mixer()})["inputs"].toArray().size() > 1);
        QCOMPARE(infoOn({mixer(), "--params", mixersWeights()})["inputs"].toArray().size(), 1);
        writeFile(at("weights.json"), fileBytes(mixersWeights()));
        QCOMPARE(
            irscopeRun({"render", mixer(), "--params", at("weights.json"), "--force", "-o", at("weights.json")}).status,
            2);
        QCOMPARE(fileBytes(at("weights.json")), fileBytes(mixersWeights()));
    }

    void wrongFlagsAreRefusedWithTheCause()
    {
        const QList<std::pair<QStringList, QString>> cases{
            {{"info", decoder(), "--dim", "seq=1"}, "no symbolic size named seq; it has seq_len"},
            {{"check", decoder(), "--shape", "ids=1,2"}, "no input named ids; it has tokens"},
            {{"info", decoder(), "--dim", "seq_len=-1"}, "\"-1\" is no size"},
            {{"info", decoder(), "--shape", "1,2"}, "write it as NAME=SIZES"},
            {{"info", decoder(), "--dim", "seq_len=1", "--dim", "seq_len=2"}, "set twice"},
            {{"info", mixer(), "--params", at("none.params")}, "cannot attach"},
            {{"info", mixer(), "--params", decoder()}, "takes no weights"},
            {{"info", fixturePath("executor/multi_output.json"), "--dim", "n=1"}, "cannot be set"},
            {{"upgrade", oldModel(), "--shape", "data=2,3,32,32", "-o", at("new.json")},
             "keeps the file's own shapes"}};
        for (const auto& [arguments, cause] : cases) {
            const Run run = irscopeRun(arguments);
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.err, cause);
        }
        const Run clash = irscopeRun({"info", oldModelsTwin(), "--shape", "data=1,5,32,32"});
        QCOMPARE(clash.status, 0);
        VERIFY_CONTAINS(clash.err, "with data = 1×5×32×32, nn.conv2d is ill typed");
    }

    void theWindowSetsASizeAndResetsIt()
    {
        const User user;
        user.drop({decoder()});
        user.press(Qt::ALT | Qt::Key_4);
        VERIFY_CONTAINS(user.find<QLabel>("Model totals")->text(), "* seq_len");
        user.click(user.find<QToolButton>("Set shapes"));
        QTest::keyClicks(user.find<QLineEdit>("seq_len"), "10k");
        VERIFY_CONTAINS(user.find<QLabel>("Fault")->text(), "\"10k\" is no size");
        QVERIFY(!user.find<QDialogButtonBox>()->button(QDialogButtonBox::Ok)->isEnabled());
        QTest::keyClick(user.find<QLineEdit>("seq_len"), Qt::Key_Backspace);
        user.click(user.find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
        QCOMPARE(outputType(user), "float32[1,10,256]");
        QCOMPARE(user.find<QToolButton>("Set shapes")->text(), "seq_len = 10");
        VERIFY_CONTAINS(user.find<QLabel>("Model totals")->text().remove(','),
                        QString::number(10 * kMacsPerToken + 100 * kMacsPerPair));
        QVERIFY(!user.tab().isModified());

        user.click(user.find<QToolButton>("Back to the file's shapes"));
        QCOMPARE(outputType(user), "float32[1,seq_len,256]");
    }

    void aBatchSizeLastsThroughAnUpgradeAndIsNotSaved()
    {
        const User user;
        const QString path = user.copy(oldModel(), "old.json");
        user.drop({path});
        user.press(Qt::CTRL | Qt::Key_G);
        QTest::keyClicks(user.find<QLineEdit>("Batch size"), "8,x");
        QCOMPARE(user.find<QLineEdit>("data")->text(), "8, 3, 32, 32");
        user.click(user.find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
        user.convert("Upgrade", {{"to", "0.19"}});
        user.press(Qt::CTRL | Qt::Key_G);
        user.click(user.find<QDialogButtonBox>()->button(QDialogButtonBox::Cancel));
        user.click(user.find<QPushButton>("Apply"));
        VERIFY_CONTAINS(user.format(), "0.19");
        QCOMPARE(outputType(user), "float32[8,10]");
        user.press(Qt::CTRL | Qt::Key_S);
        QCOMPARE(infoOn({path})["outputs"][0]["shape"], (QJsonArray{1, 10}));

        user.press(Qt::CTRL | Qt::Key_G);
        user.find<QLineEdit>("data")->selectAll();
        QTest::keyClicks(user.find<QLineEdit>("data"), "1,5,32,32");
        user.click(user.find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
        VERIFY_CONTAINS(user.message(), "nn.conv2d is ill typed");
        user.press(Qt::ALT | Qt::Key_2);
        VERIFY_CONTAINS(user.column("Problems", 1).front(), "node conv2d_0");
        user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_G);
        QCOMPARE(outputType(user), "float32[1,10]");
    }

    void weightsAttachFromTheMenuAndByADrop()
    {
        for (const bool byDrop : {false, true}) {
            const User user;
            const auto tensorCount = [&] {
                return std::ranges::count_if(user.graph().values, [](const Value& it) { return it.tensor != nullptr; });
            };
            user.drop({mixer()});
            const auto before = tensorCount();
            if (byDrop) {
                user.drop({mixersWeights()});
            } else {
                user.press(Qt::ALT | Qt::Key_M);
                QTest::keyClick(user.find<QMenu>(), Qt::Key_W);
                user.settle();
                user.chooseInFileDialog(mixersWeights());
            }
            QVERIFY2(tensorCount() == before + 12, qPrintable((byDrop ? "drop: " : "menu: ") + user.message()));
            user.clickNode(user.nodeOf("nn.dense"));
            VERIFY_CONTAINS(user.find<QTextBrowser>()->toPlainText(), "inferred");
        }
    }
};

IRSCOPE_SUITE(TypesTest)
#include "tst_types.moc"
