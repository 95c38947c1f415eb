#include "app/actions/save.h"
#include "model/catalog/catalog.h"
#include "tests/app/program_support.h"
#include "tests/app/report_support.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QImage>
#include <QRectF>
#include <QStandardPaths>
#include <QStringEncoder>
#include <QTest>
#include <QXmlStreamReader>

using namespace irscope;
using namespace irscope::test;

class CommandLineTest : public QObject, private ScratchFolder {
    Q_OBJECT

    static QStringList namesIn(const QString& folder)
    {
        return QDir(folder).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot);
    }

private Q_SLOTS:
    void init() { renewFolder(); }

    void helpNamesEveryCommandAndFormat()
    {
        const Run help = irscopeRun({"--help"});
        QCOMPARE(help.status, 0);
        for (const char* word :
             {"info", "check", "upgrade", "convert", "render", "--operators", "tvm-ir", "tosa", "tbe"})
            VERIFY_CONTAINS(help.out, word);
        VERIFY_CONTAINS(irscopeRun({"upgrade", "-h"}).out, "--rules");
        QVERIFY(QRegularExpression(R"(^irscope \d+\.\d+\.\d+\n$)").match(irscopeRun({"--version"}).out).hasMatch());
    }

    void wrongArgumentsAreNamed_data()
    {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("cause");
        const auto row = [](const QString& line, const QString& cause) {
            QTest::newRow(qPrintable(cause)) << line.split(' ', Qt::SkipEmptyParts) << cause;
        };
        row("", "no display");
        row("inof FILE", "inof");
        row("info", "usage: irscope info");
        row("info FILE --jsno", "jsno");
        row("info absent.json", "absent.json");
        row("info FILE --operators absent-operators.json", "absent-operators.json");
        row("check FILE --release 7", "7");
        row("upgrade FILE", "-o");
        row("upgrade FILE -o -", "standard output");
        row("upgrade FILE --to 0.5 -o OUT", "0.5");
        row("upgrade FILE --rules mine -o OUT", "mine");
        row("render FILE -o OUT", ".svg");
        row("render FILE --function nope -o OUT.svg", "main");
        row("convert FILE -o OUT", "marvell");
        row("convert FILE --to marvell --nodes a -o OUT", "--nodes goes with --to tbe");
        row("convert FILE --to mlir -o OUT", "TOSA");
    }

    void wrongArgumentsAreNamed()
    {
        QFETCH(QStringList, arguments);
        QFETCH(const QString, cause);
        const Run run = irscopeRun(arguments.replaceInStrings("FILE", oldModel()).replaceInStrings("OUT", at("out")));
        QCOMPARE(run.status, 2);
        QCOMPARE(run.out, "");
        VERIFY_CONTAINS(run.err, cause);
        QCOMPARE(namesIn(folder().path()), QStringList());
    }

    void infoGivesTheFacts()
    {
        const QString path = fixturePath("executor/multi_output.json");
        const QJsonObject expected = jsonFile(path + ".expect.json");
        const QJsonObject info = irscopeRun({"info", path, "--json"}).json();
        for (const char* key : {"format", "version", "records"})
            QCOMPARE(info[key], expected[key]);
        QJsonArray outputs;
        for (const QJsonValue output : info["outputs"].toArray())
            outputs << QJsonObject{{"shape", output["shape"]}, {"dtype", output["dtype"]}};
        QCOMPARE(outputs, expected["outputs"].toArray());
        QCOMPARE(info["inputs"].toArray().size(), 1);
        VERIFY_CONTAINS(irscopeRun({"info", path}).out, "int32[2,3]");
    }

    void infoCountsAsTvmDoes()
    {
        REQUIRE_CORPUS();
        for (const QString release : {"0.6", "0.7", "0.8", "0.9", "0.19"}) {
            const QString folder = sharedPath("corpus/tvm/" + release) + '/';
            const QJsonObject facts = jsonFile(folder + "facts.json");
            for (const QString& name : facts.keys().filter("nets/")) {
                const QJsonObject info = irscopeRun({"info", folder + name + ".json", "--json"}).json();
                QVERIFY2(info["operators"] == facts[name]["operators"], qPrintable(folder + name));
            }
        }
    }

    void filesAsPeopleSaveThemGiveTheSame()
    {
        const QByteArray clean = fileBytes(oldModel());
        QStringEncoder utf16(QStringConverter::Utf16LE, QStringConverter::Flag::WriteBom);
        const QMap<QString, QByteArray> variants{
            {"bom.txt", "\xEF\xBB\xBF" + QByteArray(clean).replace("\n", "\r\n")},
            {"powershell é.json", utf16(QString::fromUtf8(clean))},
            {"sorted", QJsonDocument::fromJson(clean).toJson(QJsonDocument::Compact)},
            {"string.json",
             QJsonDocument(QJsonArray{QString(clean)}).toJson(QJsonDocument::Compact).mid(1).chopped(1)}};
        for (const auto [name, bytes] : variants.asKeyValueRange()) {
            QCOMPARE(irscopeRun({"info", file(name, bytes), "--json"}).json(),
                     irscopeRun({"info", oldModel(), "--json"}).json());
            QCOMPARE(irscopeRun({"upgrade", at(name), "--to", "0.9", "-o", at("out/" + name)}).status, 0);
            QCOMPARE(referenceFaults(at("out/" + name), "0.9", oldModelsTwin()), "");
        }
        VERIFY_CONTAINS(irscopeRun({"info", at("string.json")}).err, "one JSON string");
    }

    void readsTextsAsPeopleSaveThem()
    {
        const QByteArray relay = "def @main(%x: Tensor[(2), int64]) {\n  abs(%x)\n}\n";
        const QByteArray mlir =
            "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
            "  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>\n  return %0 : tensor<2xf32>\n}\n";
        for (const QByteArray& clean : {relay, mlir}) {
            const QByteArray string =
                QJsonDocument(QJsonArray{QString(clean)}).toJson(QJsonDocument::Compact).mid(1).chopped(1);
            for (const QByteArray& saved : {string, QByteArray(clean).replace("\n  ", "\n\u00a0\u00a0")})
                QCOMPARE(irscopeRun({"diff", file("clean.txt", clean), file("saved.txt", saved)}).status, 0);
            VERIFY_CONTAINS(irscopeRun({"info", file("string.txt", string)}).err, "one JSON string");
        }

        // What the printers write and nothing reads back.
        for (const QByteArray& pretty : QByteArrayList{
                 "#loc2 = a.mlir:1:27\n" + mlir,
                 QByteArray(mlir).replace("xf32>) -> tensor<2xf32> {", "xf32> a.mlir:1:27) -> tensor<2xf32> {")}) {
            const Run run = irscopeRun({"check", file("pretty.mlir", pretty)});
            VERIFY_CONTAINS(run.out + run.err, "without --mlir-pretty-debuginfo");
        }
        const auto exported = [&](const QByteArray& body) {
            return irscopeRun({"convert", file("old.relay", QByteArray(relay).replace("abs(%x)", body)), "--to", "onnx",
                               "-o", at("old.onnx")});
        };
        VERIFY_CONTAINS(exported("add(%x, 0)").err, "write such a 0 as 0i64");
        QCOMPARE(exported("add(%x, 0i64)").status, 0);
    }

    void namesCannotSteerTheTerminal()
    {
        const QString path =
            file("escape.json", fileBytes(fixturePath("executor/multi_output.json")).replace("fused", "\\u001b[2J"));
        const Run run = irscopeRun({"info", path});
        VERIFY_CONTAINS(run.out, "[2J");
        QVERIFY(!run.out.contains('\x1b'));
    }

    void whatXmlBarsIsEscapedInAnSvg()
    {
        const QString path =
            file("barred.json", fileBytes(fixturePath("executor/multi_output.json")).replace("fused", "\\uffff"));
        QCOMPARE(irscopeRun({"render", path, "-o", at("barred.svg")}).status, 0);
        const QString svg = QString::fromUtf8(fileBytes(at("barred.svg")));
        QVERIFY(svg.contains("\\uffff"));
        QVERIFY(!svg.contains(QChar(0xffff)));
    }

    void anImportNeverReplacesItsSource()
    {
        const QByteArray bytes = fileBytes(":/samples/conv_net_0.80.tosa");
        const QString path = file("only.tosa", bytes);
        const Run run = irscopeRun({"convert", path, "--to", "mlir", "-o", path, "--force"});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "would replace");
        QCOMPARE(fileBytes(path), bytes);
    }

    void upgradesResNetForTvm()
    {
        REQUIRE_CORPUS();
        QCOMPARE(
            irscopeRun({"upgrade", sharedPath("corpus/tvm/0.6/nets/resnet18.json"), "--to", "0.9", "-o", at("r.json")})
                .status,
            0);
        const Run check = runProgram(pythonProgram(), {sharedPath("tools/tvm-check"), at("r.json"), "--same-as",
                                                       sharedPath("corpus/tvm/0.9/nets/resnet18.json")});
        QVERIFY2(check.status == 0, qPrintable(check.out + check.err));
    }

    void anOutputIsReplacedOnlyWithForce()
    {
        const QString output = file("out.json", "precious");
        const Run refused = irscopeRun({"upgrade", oldModel(), "-o", output});
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "--force");
        const Run broken =
            irscopeRun({"upgrade", file("cut.json", fileBytes(oldModel()).left(3000)), "-o", output, "--force"});
        QCOMPARE(broken.status, 2);
        VERIFY_CONTAINS(broken.err, "cut.json: line ");
        QCOMPARE(fileBytes(output), "precious");

        const Run forced = irscopeRun({"upgrade", oldModel(), "-o", output, "--force"});
        QCOMPARE(forced.status, 0);
        VERIFY_CONTAINS(forced.out, "0.8 → 0.9");
        QCOMPARE(referenceFaults(output, "0.19"), "");
    }

    void aPictureNeverReplacesItsModel()
    {
        const QString model = file("model.json", fileBytes(oldModel()));
        QCOMPARE(irscopeRun({"render", model, "-o", model, "--force"}).status, 2);
        QCOMPARE(fileBytes(model), fileBytes(oldModel()));
    }

    void aFullDiskLeavesTheOldFile()
    {
        const QString output = file("out.json", "precious");
        const Run run = runProgram("sh", {"-c", R"(trap '' XFSZ; ulimit -f 8; exec "$@")", "sh", irscopeProgram(),
                                          "upgrade", oldModel(), "-o", output, "--force"});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "out.json: cannot write");
        QCOMPARE(fileBytes(output), "precious");
        QCOMPARE(namesIn(folder().path()), QStringList{"out.json"});
    }

    void upstreamRulesWarnOfTheirResult()
    {
        const Run run = irscopeRun({"upgrade", oldModel(), "--rules", "upstream", "-o", at("out.json")});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "warning");
        QVERIFY(!referenceFaults(at("out.json"), "0.9").isEmpty());
        const Run check = irscopeRun({"check", at("out.json")});
        QCOMPARE(check.status, 1);
        VERIFY_CONTAINS(check.out, "an upgrade to 0.9 would mend this");
    }

    void oneBadFileDoesNotStopTheRest()
    {
        const Run run = irscopeRun({"upgrade", file("a/model.json", fileBytes(oldModel())), file("bad.json", "{"),
                                    file("b/model.json", fileBytes(oldModel())), "-o", at("new/folder"), "--json",
                                    "--list-changes"});
        QCOMPARE(run.status, 2);
        QCOMPARE(namesIn(at("new/folder")), (QStringList{"model-2.json", "model.json"}));
        const QJsonArray files = run.json()["files"].toArray();
        QVERIFY(files[0][u"error"].isNull() && files[1][u"error"].isObject());
        const QJsonValue group = files[2][u"outputs"][0][u"changes"][0];
        QCOMPARE(group[u"items"].toArray().size(), group[u"count"].toInt(-1));
    }

    void checkSaysWhetherAReleaseLoadsIt()
    {
        QCOMPARE(irscopeRun({"check", oldModelsTwin()}).status, 0);
        const Run run = irscopeRun({"check", oldModel(), "--release", "0.19", "--json"});
        QCOMPARE(run.status, 1);
        QVERIFY(run.json()["problems"][0][u"record"].isDouble());
        VERIFY_CONTAINS(run.out, "an upgrade to 0.19 would mend this");
    }

    void rendersEveryFormat()
    {
        const QString path = file("names.json", fileBytes(oldModelsTwin()).replace(":\"data\"", ":\"<b>&\\\"x\""));
        QVERIFY(fileBytes(path) != fileBytes(oldModelsTwin()));
        for (const char* name : {"g.svg", "g.PNG", "g.pdf", "g.dot", "g.json"}) {
            const Run run = irscopeRun({"render", path, "-o", at(name)});
            QCOMPARE(run.err, "");
            QCOMPARE(run.status, 0);
        }
        QStringList texts;
        QXmlStreamReader svg(fileBytes(at("g.svg")));
        while (!svg.atEnd()) {
            if (svg.readNext() == QXmlStreamReader::Characters)
                texts << svg.text().toString();
        }
        QVERIFY(!svg.hasError() && texts.contains("<b>&\"x") && texts.contains("nn.conv2d"));
        QVERIFY(!QImage(at("g.PNG"), "PNG").allGray());
        QVERIFY(fileBytes(at("g.pdf")).startsWith("%PDF"));
        VERIFY_CONTAINS(runProgram("dot", {"-Tsvg", at("g.dot")}).out, "&lt;b&gt;&amp;&quot;x");

        const QJsonObject geometry = jsonFile(at("g.json"));
        QMap<QString, QRectF> boxes;
        for (const QJsonValue node : geometry["nodes"].toArray()) {
            const QRectF box(node["x"].toDouble(), node["y"].toDouble(), node["width"].toDouble(),
                             node["height"].toDouble());
            QVERIFY(box.isValid()
                    && std::ranges::none_of(boxes, [&](const QRectF& other) { return other.intersects(box); }));
            boxes.insert(node["id"].toString(), box);
        }
        QVERIFY(boxes.size() > 5 && geometry["edges"].toArray().size() >= boxes.size() - 1);
        for (const QJsonValue edge : geometry["edges"].toArray()) {
            QCOMPARE(edge["points"][0][1].toDouble(), boxes.value(edge["from"].toString()).bottom());
            QCOMPARE(edge["points"].toArray().last()[1].toDouble(), boxes.value(edge["to"].toString()).top());
        }
    }

    void theLatestReleaseCanBeChecked()
    {
        const QString old = fixturePath("upgrade/small_cnn_0.6.json");
        QCOMPARE(irscopeRun({"upgrade", old, "--to", "latest", "-o", at("new.json")}).status, 0);
        QCOMPARE(irscopeRun({"check", at("new.json"), "--release", "latest"}).status, 0);
        QCOMPARE(irscopeRun({"check", old, "--release", "latest"}).status, 1);
    }

    void geometryOfALongChainKeepsItsOrder()
    {
        QStringList names;
        while (names.size() < 9'000)
            names << u"é%1"_s.arg(names.size());
        QCOMPARE(irscopeRun({"render", file("chain.json", chainOf(names)), "-o", at("g.json")}).status, 0);
        const QJsonObject geometry = jsonFile(at("g.json"));
        const QJsonArray nodes = geometry["nodes"].toArray();
        const QJsonArray edges = geometry["edges"].toArray();
        QCOMPARE(nodes.size(), names.size() + 2);
        QCOMPARE(edges.size(), names.size() + 1);
        for (int link = 0; link < names.size(); ++link) {
            QCOMPARE(nodes[link + 1]["id"].toString(), names[link]);
            QCOMPARE(edges[link]["to"].toString(), names[link]);
        }
    }

    void operatorFilesComeFromTheFlagAndTheSettings()
    {
        const auto colored = [&](const QString& name, const QByteArray& color) {
            return file(name, operatorFileColoringRelu(color));
        };
        file("config/irscope/irscope.ini", "[General]\noperatorFiles=" + colored("stored.json", "#123456").toUtf8());
        runProgram(irscopeProgram(), {"render", oldModel(), "-o", at("a.dot")}, at("config"));
        QVERIFY(fileBytes(at("a.dot")).contains("#123456"));
        runProgram(irscopeProgram(),
                   {"--operators", colored("given.json", "#654321"), "render", oldModel(), "-o", at("b.dot")},
                   at("config"));
        QVERIFY(fileBytes(at("b.dot")).contains("#654321"));
    }

    void anExportWritesAllOrNone()
    {
        const QString module = fixturePath("marvell/two_regions/module.json");
        QDir().mkpath(at("out/tvmgen_mrvl_main_1-nodes.json"));
        const QString old = file("out/tvmgen_mrvl_main_0-nodes.json", "precious");
        QCOMPARE(irscopeRun({"convert", module, "--to", "marvell", "-o", at("out"), "--force"}).status, 2);
        QCOMPARE(namesIn(at("out")).size(), 2);
        QCOMPARE(fileBytes(old), "precious");

        // The last name is too long, which shows only when the first files are already in place.
        Progress progress;
        const DocumentPtr document = readDocument(Source::fromFile(module, progress), progress);
        for (const QString& last : {QString(300, 'x'), QString("../escaped.json")}) {
            QVERIFY_THROWS_EXCEPTION(
                Failure, saveOutputs({{QFileInfo(old).fileName(), document}, {"new.json", document}, {last, document}},
                                     at("out"), {Existing::Replace, {}}, progress));
            QCOMPARE(namesIn(at("out")).size(), 2);
            QCOMPARE(namesIn(folder().path()), QStringList{"out"});
            QCOMPARE(fileBytes(old), "precious");
        }
    }

    void checkNamesABoundWeightWithNan()
    {
        // Eight characters of base64 are six bytes, which set every bit of one float.
        QByteArray model = fileBytes(fixturePath("ir/small_cnn_0.9.json"));
        writeFile(at("nan.json"), model.replace(model.indexOf("P6G0") + 96, 8, "////////"));
        const Run run = irscopeRun({"check", at("nan.json")});
        VERIFY_CONTAINS(run.out, "(weight of conv2d_0): the weight holds NaN in 1 of its 216 elements");
        QCOMPARE(run.status, 0);
    }

    void exportsTheMarvellCorpus()
    {
        REQUIRE_CORPUS();
        const QJsonObject edgeCases = jsonFile(sharedPath("corpus/marvell/edge/index.json"));
        const QStringList modules = filesBelow(sharedPath("corpus/marvell"), "module.json");
        QCOMPARE(modules.size(), 48);
        for (const QString& module : modules) {
            const QDir folder = QFileInfo(module).dir();
            const QString name = folder.dirName();
            const QString verdict = name == "no_region" ? "refuse" : edgeCases[name][u"product"].toString("export");
            const Run run = irscopeRun({"convert", module, "--to", "marvell", "-o", at(name)});
            QVERIFY2(run.status == (verdict == "refuse" ? 2 : 0), qPrintable(name + run.err));
            // TVM folds pool_pad's padding into an average pool, which changes the mean at the border.
            // The region of transpose was built by hand, and fails the support conditions.
            const bool warns = verdict == "export_with_warning" || name == "pool_pad" || name == "transpose";
            QVERIFY2(run.err.contains(": warning: ") == warns, qPrintable(name + run.err));
            const QDir expected(edgeCases.contains(name) ? folder.filePath("expected") : folder.path());
            QCOMPARE(namesIn(at(name)), expected.entryList({"*-nodes.json", "*-consts.json"}));
            for (const QString& output : namesIn(at(name)))
                QVERIFY2(jsonFile(at(name + '/' + output)) == jsonFile(expected.filePath(output)),
                         qPrintable(name + '/' + output));
        }
    }

    void writesMlirThatVerifies()
    {
        if (QStandardPaths::findExecutable("mlir-opt-22").isEmpty())
            QSKIP("mlir-opt-22 is not installed");
        const QString model = fixturePath("tosa/control_flow_0.80");
        QCOMPARE(
            irscopeRun({"convert", model + ".tosa", "--to", "mlir", "--mlir-version", "22", "-o", at("m.mlir")}).status,
            0);
        const Run ours = runProgram("mlir-opt-22", {at("m.mlir")});
        QCOMPARE(ours.status, 0);
        QCOMPARE(ours.out, runProgram("mlir-opt-22", {model + ".expected-22.mlir"}).out);
    }

    void checkTellsAnEditedKernel()
    {
        QCOMPARE(irscopeRun({"convert", oldModelsTwin(), "--to", "tbe", "--soc-version", "Ascend910B", "-o", at("out")})
                     .status,
                 0);
        const QString kernel = filesBelow(at("out"), "*.info").value(0);
        QVERIFY(fileBytes(kernel).contains("Ascend910B"));
        const Run sound = irscopeRun({"check", kernel});
        QCOMPARE(sound.status, 0);
        VERIFY_CONTAINS(sound.out, "rule");
        file("out/Initialize.info", R"({"job_type": "Initialize", "job_content": {"SocInfo": {}}})");
        QCOMPARE(irscopeRun({"check", at("out")}).status, 0);
        const QString edited = file("out/edited.info", fileBytes(kernel).replace("float32", "float16"));
        QCOMPARE(irscopeRun({"check", edited}).status, 1);
        const Run folder = irscopeRun({"check", at("out"), "--json"});
        QCOMPARE(folder.status, 1);
        QCOMPARE(folder.json()["errors"], 1);
    }
};

IRSCOPE_SUITE(CommandLineTest)
#include "tst_command_line.moc"
