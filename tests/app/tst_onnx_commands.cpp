#include "tests/app/window_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// The names, the order and the other files of an ONNX model, as the commands treat them.
class OnnxCommandsTest : public QObject, private ScratchFolder {
    Q_OBJECT

    static QString small(const QString& name) { return fixturePath("onnx/small/" + name); }

    /// Its external data has a name of the same length that an output could have.
    QString modelWithDataIn(const QByteArray& name) const
    {
        writeFile(at("m.onnx"), fileBytes(fixturePath("onnx/external.onnx")).replace("external.data", name));
        writeFile(at(name), fileBytes(fixturePath("onnx/external.data")));
        return at("m.onnx");
    }

private Q_SLOTS:
    void init() { renewFolder(); }

    void noOutputReplacesExternalData()
    {
        const QByteArray data = fileBytes(fixturePath("onnx/external.data"));
        const QList<std::pair<QByteArray, QStringList>> attempts{
            {"external.data", {"run", at("m.onnx"), "-o"}},
            {"externals.svg", {"render", at("m.onnx"), "-o"}},
            {"external.json", {"report", at("m.onnx"), "-o"}},
            {"external.json", {"convert", at("m.onnx"), "--to", "onnx", "-o", at("n.onnx"), "--report"}}};
        for (const auto& [name, command] : attempts) {
            modelWithDataIn(name);
            const Run run = irscopeRun(command + QStringList{at(name), "--force"});
            QCOMPARE(run.status, 2);
            VERIFY_CONTAINS(run.err, "would replace a file that it is about");
            QCOMPARE(fileBytes(at(name)), data);
        }
        User user;
        user.drop({modelWithDataIn("externals.svg")});
        user.press(Qt::CTRL | Qt::Key_E);
        user.willAnswer(QMessageBox::Yes);
        user.chooseInFileDialog(at("externals.svg"));
        VERIFY_CONTAINS(user.message(), "would replace a file that it is about");
        QCOMPARE(fileBytes(at("externals.svg")), data);
    }

    void diffSeesTheOrderOfInputsAndOutputs()
    {
        const Run run = irscopeRun({"diff", small("pair.onnx"), small("reordered.onnx"), "--json"});
        QCOMPARE(run.status, 1);
        QCOMPARE(
            run.json().value("functions")["changed"][0]["differences"].toArray(),
            (QJsonArray{
                QJsonObject{{"kind", "wiring"}, {"subject", "input order"}, {"before", "a, b"}, {"after", "b, a"}},
                QJsonObject{{"kind", "wiring"}, {"subject", "output order"}, {"before", "y, z"}, {"after", "z, y"}}}));
        QCOMPARE(irscopeRun({"diff", small("pair.onnx"), small("renamed.onnx")}).status, 0);

        writeFile(at("a.relay"), "def @main(%a: float32, %b: float32) { subtract(%a, %b) }");
        writeFile(at("b.relay"), "def @main(%b: float32, %a: float32) { subtract(%a, %b) }");
        VERIFY_CONTAINS(irscopeRun({"diff", at("a.relay"), at("b.relay")}).out, "input order");
    }

    void resultsGoByTheirNames()
    {
        const Run run = irscopeRun({"run", small("pair.onnx"), "--inputs", small("pair.io.npz"), "-o", at("out.npz")});
        QCOMPARE(run.err, "");
        QCOMPARE(arraysIn(at("out.npz")).keys(), QStringList({"y", "z"}));
        QCOMPARE(differenceOf(arraysIn(at("out.npz"))["y"], arraysIn(small("pair.io.npz"))["y"], 0), "");
        QCOMPARE(irscopeRun({"verify", small("pair.onnx"), small("pair.io.npz")}).status, 0);
        QCOMPARE(irscopeRun({"verify", small("exchanged.onnx"), small("pair.io.npz")}).status, 1);

        const Run exchanged = irscopeRun({"verify", small("pair.onnx"), small("exchanged.onnx"), "--json"});
        QCOMPARE(exchanged.status, 1);
        QCOMPARE(exchanged.json()["outputs"][0]["name"].toString(), "y");
        const Run reordered = irscopeRun({"verify", small("pair.onnx"), small("reordered.onnx")});
        QCOMPARE(reordered.status, 0);
        VERIFY_CONTAINS(reordered.err, "in another order: y, z against z, y");
        const Run renamed = irscopeRun({"verify", small("pair.onnx"), small("renamed.onnx")});
        QCOMPARE(renamed.status, 0);
        VERIFY_CONTAINS(renamed.err, "paired by position: y with p, z with q");
    }

    void anArrayThatIsNotUsedGetsAWarning()
    {
        for (const QStringList& command : {QStringList{"run", small("held.onnx"), "--force", "-o", at("out.npz")},
                                           QStringList{"verify", small("held.onnx"), small("held.onnx")}}) {
            VERIFY_CONTAINS(irscopeRun(command + QStringList{"--inputs", small("pair.io.npz")}).err,
                            "warning: what is given for b is not used: the model holds other values");
            // Here b has the model's own values.
            const QString said = irscopeRun(command + QStringList{"--inputs", small("stray.npz")}).err;
            VERIFY_CONTAINS(said, "warning: what is given for bias is not used: no input has that name");
            QCOMPARE(said.count("warning"), 1);
        }
    }

    /// The sizes are from the formulas in ONNX's description of the operators.
    void whereRuntimesDisagreeTheSpecificationHolds()
    {
        QCOMPARE(
            irscopeRun({"run", small("disputed.onnx"), "--inputs", small("disputed.npz"), "-o", at("out.npz")}).status,
            0);
        const auto results = arraysIn(at("out.npz"));
        const auto pooled = [](const std::vector<double>& numbers) {
            return program::Array::ofReals(DType::Float32, {1, 1, 2}, numbers);
        };
        QCOMPARE(differenceOf(results["most"], pooled({3, 8}), 0), "");
        QCOMPARE(differenceOf(results["mean"], pooled({2, 6}), 0), "");
        QCOMPARE(results["none"].type().text(), "float32[1,1,0]");
    }

    void textFormsAreNamed()
    {
        const QList<std::pair<QByteArray, QString>> forms{
            {"ir_version: 8\ngraph {\n  name: \"g\"\n}\n", "textproto"},
            {"<\n   ir_version: 8,\n   opset_import: [\"\" : 17]\n>\ng () => () {}\n", "onnxtxt"},
            {"{\"ir_version\": \"8\", \"graph\": {}}", "json"},
            {"{\"irVersion\": \"8\", \"graph\": {}}", "json"}};
        for (const auto& [text, form] : forms) {
            writeFile(at("model"), text);
            const QString said = irscopeRun({"info", at("model")}).err;
            VERIFY_CONTAINS(said, "this is an ONNX model");
            VERIFY_CONTAINS(said, "format=\"" + form + '"');
        }
    }
};

IRSCOPE_SUITE(OnnxCommandsTest)
#include "tst_onnx_commands.moc"
