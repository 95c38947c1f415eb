#include "tests/model/tvm/json/graph_support.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

/// A tuple is a list there.
QString typeText(const QJsonValue& type)
{
    return type.isArray() ? '(' + type.toVariant().toStringList().join(", ") + ')' : type.toString();
}

QString resultType(const Graph& graph)
{
    QStringList types;
    for (const Index output : graph.nodesOfKind(graph.entry, NodeKind::Output))
        types << graph.typeText(graph.mainValue(graph.nodes[output]));
    return types.size() == 1 ? types.front() : '(' + types.join(", ") + ')';
}

} // namespace

#define COMPARE_IN(file, actual, expected)                                                                             \
    if (!QTest::qCompare(actual, expected, qPrintable(file), #expected, __FILE__, __LINE__))                           \
    return

class IrCorpusTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { REQUIRE_CORPUS(); }

    void relayFactsHold()
    {
        int files = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/tvm"), "facts.json")) {
            const QJsonObject facts = jsonFile(path);
            for (auto fact = facts.begin(); fact != facts.end(); ++fact, ++files) {
                const QString file = QFileInfo(path).path() + '/' + fact.key() + ".json";
                const Opened opened(fileBytes(file));
                COMPARE_IN(file, countsJson(opened.graph.operatorCounts()),
                           fact->toObject().value("operators").toObject());
                COMPARE_IN(file, resultType(opened.graph), typeText(fact->toObject().value("result")));
                COMPARE_IN(file, opened.document->formatName(), QString("TVM Relay"));
                COMPARE_IN(file, textOf(opened.notes) + opened.problems(Severity::Note), QString());
            }
        }
        QCOMPARE(files, 1185);
    }

    void expectationsHold()
    {
        int files = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/relax"), "*.expect.json")
                                       + filesBelow(sharedPath("corpus/wild"), "*.expect.json")) {
            const QJsonObject expected = jsonFile(path);
            if (expected["format"] != "tvm-ir")
                continue;
            ++files;
            const Opened opened(fileBytes(path.chopped(12)));
            COMPARE_IN(path, opened.document->formatId(), expected["format"].toString());
            COMPARE_IN(path, opened.document->version().value_or(""), expected["version"].toString());
            COMPARE_IN(path, int(opened.document->records().count()), expected["records"].toInt());
            COMPARE_IN(path, opened.brokenPromise(), QString());
            if (!expected.contains("functions"))
                continue;
            QStringList functions;
            for (const Function& function : opened.graph.functions) {
                if (function.kind == FunctionKind::Global || function.kind == FunctionKind::Kernel)
                    functions << function.name;
            }
            functions.sort();
            QJsonObject calls;
            for (const Node& node : opened.graph.nodes) {
                if (node.kind == NodeKind::Call)
                    calls[node.title()] = calls.value(node.title()).toInt() + 1;
            }
            COMPARE_IN(path, QJsonArray::fromStringList(functions), expected["functions"].toArray());
            COMPARE_IN(path, countsJson(opened.graph.operatorCounts()), expected["operators"].toObject());
            COMPARE_IN(path, calls, expected["other_calls"].toObject());
            COMPARE_IN(path, textOf(opened.notes), QString());
            // Each release loads its own files, except that 0.19 does not read the "nan" that it writes.
            COMPARE_IN(path, opened.problems(Severity::Note).isEmpty(), !path.contains("0.19/nonfinite"));
        }
        QCOMPARE(files, 88);
    }

    void relaxIsTheSameInBothLayouts()
    {
        const QStringList paths = filesBelow(sharedPath("corpus/relax/0.25"), "*.expect.json");
        QCOMPARE(paths.size(), 19);
        for (const QString& path : paths) {
            const Opened older(fileBytes(path.chopped(12).replace("/0.25/", "/0.19/")));
            const Opened newer(fileBytes(path.chopped(12)));
            const QString entry = older.graph.functions[older.graph.entry].name;
            COMPARE_IN(path, newer.lines(entry), older.lines(entry));
        }
    }

    void everyModuleOfTheNewestReleasePasses()
    {
        QStringList paths = filesBelow(sharedPath("corpus/relax/0.26"), "*.json");
        paths.removeIf([](const QString& path) { return path.endsWith(".expect.json"); });
        QCOMPARE(paths.size(), 197);
        for (const QString& path : paths) {
            const Opened opened(fileBytes(path));
            COMPARE_IN(path, textOf(opened.notes) + opened.problems(Severity::Note), QString());
            COMPARE_IN(path, opened.problems(Severity::Note, "0.26"), QString());
        }
    }

    void marksWeightsThatRelaxDeclares()
    {
        const Graph graph = Opened(fileBytes(sharedPath("corpus/relax/0.25/decoder_2.json"))).graph;
        const std::vector<Index> inputs = graph.nodesOfKind(graph.findFunction("forward"), NodeKind::Input);
        QVERIFY(!graph.nodes[inputs.front()].isWeight && graph.nodes[inputs.back()].isWeight);
    }

    void listsEveryKernelWhole()
    {
        int kernels = 0;
        QStringList paths = filesBelow(sharedPath("corpus/relax"), "*fuse_???.json")
                            + filesBelow(sharedPath("corpus/wild"), "mlc_*.json");
        paths += filesBelow(sharedPath("corpus/tvm"), "*.json").filter(QRegularExpression("/tvm/[0-9.]+/tir/"));
        for (const QString& path : paths) {
            if (path.endsWith(".expect.json"))
                continue;
            const Opened opened(fileBytes(path));
            for (const Function& function : opened.graph.functions) {
                if (function.kind != FunctionKind::Kernel)
                    continue;
                ++kernels;
                const QString listing = function.listing();
                QVERIFY2(!listing.isEmpty() && !listing.contains("…") && !listing.contains("None"),
                         qPrintable(path + '\n' + listing));
            }
        }
        QCOMPARE(kernels, 177);
    }

    void reportsFilesFromTheWild()
    {
        const auto wild = [](const QString& name) { return fileBytes(sharedPath("corpus/wild/" + name + ".json")); };
        VERIFY_CONTAINS(Opened(wild("mlc_no_purity")).problems(),
                        "record 14 (relax.FuncStructInfo): field purity is missing");
        QCOMPARE(Opened(wild("mlc_with_purity")).problems(), "");
        VERIFY_CONTAINS(Opened(wild("mlc_with_purity")).problems(Severity::Warning), "release 0.13 would not load it");

        const Opened fork(wild("3la_vendor_attrs"));
        VERIFY_CONTAINS(fork.problems(), "(relay.attrs.AcceleratorCallAttrs): no release that irscope knows");
        VERIFY_CONTAINS(fork.graph.attributes.front().value.text(), "func_name=flex-linear, output_shape=[4, 384]");
        QCOMPARE(writtenBytes(fork.document), wild("3la_vendor_attrs"));

        QCOMPARE(Opened(wild("maskrcnn_constants")).graph.nodesOfKind(0, NodeKind::Constant).size(), 18U);
        const DocumentPtr both =
            documentOf(wild("slicer_relay_module"))->withCompanion(documentOf(wild("slicer_relay_param_save")));
        QCOMPARE(std::ranges::count(drawn(both).nodes, true, &Node::isWeight), 4);
        QCOMPARE(problemLines(both), "");
    }

    void saysThatAnUpgradeMendsTvmsOwn()
    {
        const Opened opened(fileBytes(sharedPath("corpus/tvm/upstream-upgraded/0.6/nets/small_cnn.json")));
        VERIFY_CONTAINS(opened.problems(), "(an upgrade to 0.9 mends this)");
    }

    void readsAChainOfOneHundredThousand()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath("chain.json");
        QCOMPARE(QProcess::execute(pythonProgram(),
                                   {sharedPath("tools/make-large"), "chain", "100000", path, "--format", "ir"}),
                 0);
        const Opened opened(fileBytes(path));
        QCOMPARE(countsJson(opened.graph.operatorCounts()), (QJsonObject{{"add", 1}, {"tanh", 99'999}}));
        QCOMPARE(resultType(opened.graph), "float32[1,64]");
        QCOMPARE(textOf(opened.notes) + opened.problems(Severity::Note), "");
    }
};

IRSCOPE_SUITE(IrCorpusTest)
#include "tst_ir_corpus.moc"
