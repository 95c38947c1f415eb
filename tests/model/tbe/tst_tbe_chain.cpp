#include "tests/model/tbe/export_support.h"
#include "tests/model/tbe/launched_model.h"
#include "tests/support/suite.h"

#include <QTest>

namespace irscope::test::tbe_kernels {
namespace {

QString operatorsOf(const ConversionResult& result)
{
    QStringList types;
    for (const ConversionOutput& output : result.outputs)
        types << entriesOf(writtenBytes(output.document)).last()["type"].toString();
    return types.join(' ');
}

const QString kImageConvolution = "x in [1,16,8,8]; w in [16,16,3,3]; c nn.conv2d [1,16,8,8] x,w {padding: [1,1]};";
const QString kNhwcBoundary =
    "x in [1,5,6,3]; w in [1,1,3,4]; g in [4]; m in [10,120];"
    "c nn.conv2d [1,5,6,4] x,w {data_layout: NHWC, kernel_layout: HWIO}; r nn.relu [1,5,6,4] c;"
    "t transpose [1,4,5,6] r {axes: [0,3,1,2]}; n nn.layer_norm [1,5,6,4] r,g,g {axis: -1, epsilon: 0.25};"
    "f nn.batch_flatten [1,120] r; d nn.dense [1,10] f,m";

} // namespace

class TestTbeChain : public QObject {
    Q_OBJECT

private slots:
    void aPaddedMeanOnTheDeviceSumsAndThenDivides()
    {
        const QString graph = "x in [1,16,8,8]; y nn.avg_pool2d [1,16,8,8] x {pool_size: [3,3], padding: [1,1]}";
        QCOMPARE(kernelText(graph, {}, "ascend"),
                 "AvgPool float16[1,16,8,8]NC1HWC0 float16[16,1,3,3]FRACTAL_Z -> float16[1,16,8,8]NC1HWC0 "
                 "[[1,1,3,3],[1,1,1,1],SAME,NCHW,0]; "
                 "Mul float16[1,16,8,8]NC1HWC0 float16[1,16,8,8]NC1HWC0 -> float16[1,16,8,8]NC1HWC0 []");
        VERIFY_CONTAINS(linesOf(exported(graph, {}, "ascend").notes), "a filter of ones");
        QCOMPARE(resultsComparedIn(soundProgram(graph)), 2);
        QCOMPARE(operatorsOf(exported(graph)), "AvgPool");
        VERIFY_CONTAINS(kernelText(graph + "; r nn.relu [1,16,8,8] y", "y,r", "ascend"),
                        "-> float16[1,16,8,8]NC1HWC0 []; Relu");
    }

    void anUnpaddedMeanSaysWhatItsFilterHolds()
    {
        const QString graph = "x in [1,16,8,8]; y nn.avg_pool2d [1,16,%1] x {pool_size: [%2]}";
        VERIFY_CONTAINS(linesOf(exported(graph.arg("7,6", "2,3"), {}, "ascend").notes), "fill it with 1/6");
        QCOMPARE(kernelText(graph.arg("1,1", "8,8"), {}, "ascend"),
                 "AvgPool float16[1,16,8,8]NC1HWC0 -> float16[1,16,1,1]NC1HWC0 [[1,1,8,8],[1,1,1,1],VALID,NCHW,0]");
    }

    void dataGoesBackToItsOwnOrderWhereChannelsLastEnds()
    {
        const ConversionResult result = exported(kNhwcBoundary);
        QCOMPARE(operatorsOf(result), "Conv2D Relu Transpose Transpose LayerNorm MatMul");
        VERIFY_CONTAINS(kernelText(kNhwcBoundary, {}), "Transpose [1,4,5,6] int32[4]=[0,2,3,1] -> [1,5,6,4]");
        VERIFY_CONTAINS(linesOf(result.notes), "f: nn.batch_flatten has no kernel: it follows kernels that put");
        QVERIFY(!linesOf(result.notes).contains("as it is"));
        QCOMPARE(resultsComparedIn(soundProgram(kNhwcBoundary)), 14);
    }

    void chosenScopesAreJoinedToo()
    {
        QCOMPARE(operatorsOf(exported(kNhwcBoundary, "c,r")), "Relu");
        QCOMPARE(operatorsOf(exported(kNhwcBoundary, "d; c,r")), "Transpose MatMul Relu");
        QCOMPARE(operatorsOf(exported(kNhwcBoundary, "c,r; d", "ascend")), "TransData Transpose Relu TransData MatMul");
    }

    void eachChangeOfADtypeIsListed()
    {
        const QString wide = "x in float16[1,16,8,8]; w in float16[16,16,3,3];"
                             "c nn.conv2d [1,16,6,6] x,w {out_dtype: float32}";
        QCOMPARE(linesOf(exported(wide, {}, "ascend").notes),
                 "note: c: with the Ascend preset the kernel writes float16 where the graph has float32\n");

        const QString narrowed = kImageConvolution + "h cast float16[1,16,8,8] c; r nn.relu float16[1,16,8,8] h";
        const ConversionResult result = exported(narrowed, {}, "ascend");
        QCOMPARE(operatorsOf(result), "Conv2D Relu");
        VERIFY_CONTAINS(linesOf(result.notes), "h: cast has no kernel: the kernel before it already writes float16");
        QVERIFY(fileNames(exported(narrowed, "c,h,r", "ascend")).at(0).startsWith("te_fusion_conv2d_relu_"));
        VERIFY_CONTAINS(kernelText(kImageConvolution + "i cast int32[1,16,8,8] c", {}, "ascend"),
                        "Cast float16[1,16,8,8]NC1HWC0 -> int32[1,16,8,8]NC1HWC0 [3]");
    }

    void everyDataEntryOfAnAddsOutsideInputIsFlattened()
    {
        const ConversionResult result = exported(kImageConvolution + "a add [1,16,8,8] c,x", "c,a", "ascend");
        QStringList shapes;
        for (const QJsonValue entry : entriesOf(writtenBytes(result.outputs.at(0).document))) {
            if (entry["name"] == "x")
                shapes << compact(entry["output_desc"][0]["shape"]);
        }
        QCOMPARE(shapes, QStringList({"[1,1,64,16]", "[1,1,64,16]"}));
        QCOMPARE(kernelText(kImageConvolution + "r nn.relu [1,16,8,8] c; a add [1,16,8,8] c,r", "c,r,a"),
                 "a: in a scope with a convolution, MindSpore needs Add to take an input from outside");
    }

    void aBiasIsNotAddedInFractalNz()
    {
        const QString graph = "x in [4,20]; w in [10,20]; b in [10]; d nn.dense [4,10] x,w; y nn.bias_add [4,10] d,b";
        QCOMPARE(kernelText(graph, {}, "ascend").section("; ", 1),
                 "TransData float16[4,10]FRACTAL_NZ -> float16[4,10] [FRACTAL_NZ,NCHW,1]; "
                 "BiasAdd float16[4,10] float16[10] -> float16[4,10] [NCHW]");
        VERIFY_CONTAINS(kernelText(graph, "d,y", "ascend"), "cannot share a scope");
    }

    void aDepthwiseConvolutionHasItsOwnOperatorOnTheDevice()
    {
        const QString graph = "x in [1,20,8,8]; w in [20,1,3,3]; y nn.conv2d [1,20,6,6] x,w {groups: 20}";
        QCOMPARE(kernelText(graph, {}, "ascend"),
                 "DepthwiseConv2D float16[1,20,8,8]NC1HWC0 float16[1,20,3,3]C1HWNCoC0 -> float16[1,20,6,6]NC1HWC0 "
                 "[[1,1,1,1],[1,1,1,1],[0,0,0,0],NCHW,0]");
        const ConversionResult result = exported(graph, {}, "ascend");
        const QJsonValue entry = entriesOf(writtenBytes(result.outputs.at(0).document)).last();
        QCOMPARE(compact(entry["input_desc"][1]["shape"]), "[2,3,3,1,16,16]");
        QVERIFY(!linesOf(result.notes).contains("warning"));
    }

    void everyWayToPadAPoolGivesItsValues()
    {
        int compared = 0;
        for (const char* pool : {"nn.max_pool2d %1 x {", "nn.max_pool2d %1 r {", "nn.avg_pool2d %1 x {",
                                 "nn.avg_pool2d %1 x {count_include_pad: true,"}) {
            for (const auto& [shape, window] :
                 {std::pair{"[1,2,4,5]", "pool_size: [3,3], strides: [2,2], padding: [1,1]}"},
                  {"[1,2,8,5]", "pool_size: [2,3], strides: [1,2], padding: [0,1,1,1]}"},
                  {"[1,2,3,3]", "pool_size: [5,4], strides: [3,3], padding: [2,1]}"},
                  {"[1,2,4,5]", "pool_size: [3,2], strides: [2,2], ceil_mode: true}"}}) {
                const QString graph =
                    "x in [1,2,8,9]; r nn.relu [1,2,8,9] x; y " + QString(pool).arg(QString(shape)) + window;
                const QString failure = failureOf([&] {
                    const DocumentPtr document = soundProgram(graph);
                    exported(document, "y");
                    compared += resultsComparedIn(document) >= 4;
                });
                QVERIFY2(failure.isEmpty(), qPrintable(graph + ": " + failure));
            }
        }
        QCOMPARE(compared, 16);
    }

    void aWholeResNetIsExported()
    {
        REQUIRE_CORPUS();
        for (const char* name :
             {"tvm/0.6/nets/resnet18.json", "tvm/0.19/nets/resnet50.json", "relay/nets/onnx_resnet.json"}) {
            const DocumentPtr document = documentAt(sharedPath(QString("corpus/") + name));
            for (const char* formats : {"graph", "ascend"}) {
                const ConversionResult result = exported(document, {}, formats);
                for (const Diagnostic& note : result.notes)
                    QVERIFY2(!note.message.contains("has no kernel") || note.message.contains("flatten"),
                             qPrintable(note.text()));
                VERIFY_CONTAINS(operatorsOf(result), "MaxPool");
                VERIFY_CONTAINS(operatorsOf(result), "ReduceMean");
            }
        }
    }

    void whatOneKernelWritesTheNextReads()
    {
        REQUIRE_CORPUS();
        int models = 0;
        int links = 0;
        for (const QString& path :
             filesBelow(sharedPath("corpus"), "*.json") + filesBelow(sharedPath("corpus"), "*.tosa")) {
            DocumentPtr document;
            program::Program source;
            Progress progress;
            const QString unreadable = failureOf([&] {
                document = documentAt(path);
                if (document->dialect() == Dialect::Relay || document->dialect() == Dialect::Tosa)
                    source = liftDocument(*document, builtInOperators(), {}, progress);
            });
            // A link needs two operations.
            if (!unreadable.isEmpty() || source.operations.size() < 2)
                continue;
            const Graph graph = drawn(document);
            const int before = links;
            for (const bool isAscend : {false, true}) {
                const QString failure = failureOf([&] {
                    links += comparedLinks({*document, graph, source, isAscend});
                });
                QVERIFY2(failure.isEmpty() || failure.startsWith("no node has a kernel")
                             || failure == "the graph has no operator",
                         qPrintable(path + ": " + failure));
            }
            models += links > before;
        }
        QCOMPARE(QString("%1 links in %2 models").arg(links).arg(models), "17127 links in 225 models");
    }

    void theKernelsComputeWhatTheModelDoes()
    {
        REQUIRE_CORPUS();
        int models = 0;
        int results = 0;
        QStringList faults;
        for (const QString& recorded : filesBelow(sharedPath("corpus/relay"), "*.io.npz")) {
            const DocumentPtr document = openWithCompanions(QString(recorded).replace(".io.npz", ".json"));
            if (!obstacleLines(lifted(document)).isEmpty())
                continue;
            const QString failure = failureOf([&] { results += resultsComparedIn(document, arraysIn(recorded)); });
            models += failure.isEmpty();
            if (!failure.isEmpty() && !failure.startsWith("no node has a kernel"))
                faults << recorded + ": " + failure;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(QString("%1 results in %2 models").arg(results).arg(models), "1579 results in 198 models");
    }
};

IRSCOPE_SUITE(TestTbeChain)

} // namespace irscope::test::tbe_kernels

#include "tst_tbe_chain.moc"
