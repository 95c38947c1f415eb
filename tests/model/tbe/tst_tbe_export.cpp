#include "model/catalog/catalog.h"
#include "model/formats/tbe/kernel_files.h"
#include "model/formats/tbe/kernel_summary.h"
#include "model/formats/tbe/tbe_export.h"
#include "tests/model/tbe/export_support.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

namespace irscope::test::tbe_kernels {
namespace {

DocumentPtr fixture(const QString& name)
{
    return documentAt(fixturePath(name));
}

/// Exports each node. Every kernel must verify, and every operator must have a kernel or be listed.
void exportEachNode(const QString& path, const QString& formats, QStringList& kernelNames)
{
    const DocumentPtr document = documentAt(path);
    ConversionResult result;
    const QString refusal = failureOf([&] { result = exported(document, {}, formats); });
    if (!refusal.isEmpty()) {
        QVERIFY2(refusal.contains(u" has no kernel: "_s) || refusal == u"the graph has no operator"_s,
                 qPrintable(path + refusal));
        return;
    }
    QSet<QString> computed;
    for (const ConversionOutput& output : result.outputs) {
        const DocumentPtr kernel = documentOf(writtenBytes(output.document));
        QVERIFY2(isSound(*kernel), qPrintable(path));
        QCOMPARE(output.fileName, summarizeKernel(*kernel).value_or(KernelSummary()).name + u".info"_s);
        for (Index position = 0; position < output.changes->groups()[0].count; ++position)
            computed << output.changes->change(0, position).subject;
    }
    const QString notes = linesOf(result.notes);
    const Graph graph = drawn(document);
    for (const Node& each : graph.nodes) {
        if (each.kind == NodeKind::Operator && !computed.contains(each.id))
            QVERIFY2(notes.contains(each.op + u" has no kernel: "_s), qPrintable(path + u' ' + each.id));
    }
    kernelNames = fileNames(result);
    kernelNames.sort();
}

const QString kConvolution =
    u"x in [8,128,32,32]; w in [64,128,1,1]; b in [64];"
    "c nn.conv2d [8,64,32,32] x,w {strides: [1,1], padding: [0,0], dilation: [1,1], groups: 1};"
    "a nn.bias_add [8,64,32,32] c,b {axis: 1}; t tanh [8,64,32,32] a"_s;
const QString kChannelsLast =
    u"x in [1,8,9,4]; p MAX_POOL2D [1,4,3,4] x {kernel: [2,3], stride: [2,3], pad: [0,0,0,0]};"_s;

} // namespace

class TestTbeExport : public QObject {
    Q_OBJECT

private slots:
    void oneNode_data()
    {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("expected");
        const QByteArrayList lines = fileBytes(fixturePath(u"tbe/export_cases.txt"_s)).split('\n');
        for (qsizetype line = 0; line + 2 < lines.size(); ++line) {
            if (lines[line].startsWith("# "))
                QTest::newRow(lines[line].mid(2))
                    << QString(lines[line + 1]).replace(u"NHWC:"_s, kChannelsLast) << QString(lines[line + 2]);
        }
        QCOMPARE(std::ranges::count_if(lines, [](const QByteArray& line) { return line.startsWith("# "); }), 60);
    }
    void oneNode()
    {
        QFETCH(QString, graph);
        QFETCH(QString, expected);
        QCOMPARE(kernelText(graph, u"y"_s), expected);
    }

    void theHashIsThatOfMindSporesManual()
    {
        QTemporaryDir folder;
        writeFile(folder.filePath(u"mine.json"_s),
                  R"({"format_version": 1, "operators": [{"name": "acme.square", "tbe_operator": "Square"}]})");
        Progress progress;
        const ConversionResult result =
            convert(tbeExport(), documentOf(programFile(u"x in [3]; y acme.square [3] x"_s)),
                    {{u"device-id"_s, u"2"_s}}, *makeOperatorRegistry({folder.filePath(u"mine.json"_s)}), progress);
        QCOMPARE(fileNames(result), {u"square_12484080525657478220_2.info"_s});
        QCOMPARE(linesOf(result.notes), QString());
    }

    void anOperatorFileMayNameARuleAndZeros()
    {
        QTemporaryDir folder;
        writeFile(folder.filePath(u"mine.json"_s), R"({"format_version": 1, "operators": [
            {"name": "acme.conv", "tbe_operator": "Conv2D", "tbe_rule": "relay_convolution"},
            {"name": "acme.abs", "tbe_operator": "Abs", "arguments": ["x", "zp"], "tbe_zeros": ["zp"]}]})");
        const auto operators = makeOperatorRegistry({folder.filePath(u"mine.json"_s)});
        const auto namesOf = [&](const QByteArray& file) {
            Progress progress;
            return fileNames(convert(tbeExport(), documentOf(file), {}, *operators, progress));
        };
        QCOMPARE(namesOf(programFile(kConvolution).replace("nn.conv2d", "acme.conv")),
                 fileNames(exported(kConvolution)));
        // An open document's program was lifted without that rule.
        Progress opening;
        const SnapshotPtr open = takeSnapshot(documentOf(programFile(kConvolution).replace("nn.conv2d", "acme.conv")),
                                              operators, {}, opening);
        QCOMPARE(fileNames(convert(tbeExport(), *open, {}, opening)), fileNames(exported(kConvolution)));
        const QString shifted = u"x in [3]; z const [] {value: [%1]}; y acme.abs [3] x,z"_s;
        QCOMPARE(namesOf(programFile(shifted.arg(0))), fileNames(exported(u"x in [3]; y abs [3] x"_s)));
        VERIFY_CONTAINS(failureOf([&] { namesOf(programFile(shifted.arg(2))); }), "its zp is not a constant zero");
    }

    void aLongScopeGetsAFileNameThatCanBeSaved()
    {
        QString graph = u"n0 in [4]"_s;
        QStringList ids;
        for (int link = 1; link <= 46; ++link) {
            ids << u"n%1"_s.arg(link);
            graph += u"; %1 nn.relu [4] n%2"_s.arg(ids.back()).arg(link - 1);
        }
        const ConversionResult result = exported(graph, ids.join(u','));
        const ConversionOutput& output = result.outputs.at(0);
        const QString name = summarizeKernel(*output.document).value_or(KernelSummary()).name;
        QCOMPARE(name.count(u"relu_"_s), 46);
        QVERIFY(output.fileName.endsWith(u"_relu_etc_%1.info"_s.arg(name.section(u'_', -2))));
        VERIFY_CONTAINS(linesOf(result.notes), "too long for a file");
        QTemporaryDir folder;
        writeFile(folder.filePath(output.fileName), writtenBytes(output.document));
        QVERIFY(isSound(*documentAt(folder.filePath(output.fileName))));

        const ConversionOutput shorter = exported(graph, ids.first(43).join(u',')).outputs.at(0);
        QCOMPARE(shorter.fileName, summarizeKernel(*shorter.document).value_or(KernelSummary()).name + u".info"_s);
    }

    void theHashedChoicesGiveTheNameOfARealKernel()
    {
        const DocumentPtr cast = soundProgram(u"x in [2048,2048]; y cast float16[2048,2048] x"_s);
        const auto namesWith = [&](const ConversionSettings& settings) {
            Progress progress;
            return fileNames(convert(tbeExport(), cast, settings, builtInOperators(), progress));
        };
        const QStringList real{u"cast_3354813500556329057_0.info"_s};
        QCOMPARE(namesWith({{u"output-data-desc"_s, u"prebuilt"_s}}), real);
        QCOMPARE_NE(namesWith({}), real);
        QCOMPARE_NE(namesWith({{u"output-data-desc"_s, u"prebuilt"_s}, {u"module-path"_s, u"/opt/tbe"_s}}), real);
    }

    void whatAKernelMayComputeOtherwiseGetsAWarning()
    {
        QVERIFY(
            linesOf(exported(u"x in [4]; y CAST int32[4] x"_s, u"y"_s).notes).startsWith(u"warning: y: CAST rounds"_s));
        QCOMPARE(linesOf(exported(u"x in [4]; y cast int32[4] x"_s).notes), QString());
        QCOMPARE(linesOf(exported(u"x in int8[4]; y MUL int32[4] x,x {shift: 0}"_s, u"y"_s).notes).trimmed(),
                 u"warning: y: the operator table does not list Mul from int8 ND to int32 ND"_s);
        QVERIFY(
            linesOf(exported(u"x in [2,3]; g in [3]; y nn.layer_norm [2,3] x,g,g {axis: 1, epsilon: 1, scale: false}"_s)
                        .notes)
                .contains(u"needs ones for that gamma"_s));
    }

    void theAscendPresetGivesTheTensorsOfARealScope()
    {
        QCOMPARE(kernelText(kConvolution, u"t, c,a,w"_s, u"ascend"_s),
                 u"Conv2D float16[8,128,32,32]NC1HWC0 float16[64,128,1,1]FRACTAL_Z -> float16[8,64,32,32]NC1HWC0 "
                 "[[1,1,1,1],[0,0,0,0],[1,1,1,1],1,NCHW,0]; "
                 "BiasAdd float16[8,64,32,32]NC1HWC0 float16[64] -> float16[8,64,32,32]NC1HWC0 [NCHW]; "
                 "Tanh float16[8,64,32,32]NC1HWC0 -> float16[8,64,32,32]NC1HWC0 []"_s);
        const ConversionResult result = exported(kConvolution, u"c,a,t"_s, u"ascend"_s);
        QVERIFY(!linesOf(result.notes).contains(u"warning"_s));
        QCOMPARE(result.outputs[0].changes->change(0, 1).subject, u"a"_s);
        QCOMPARE(result.outputs[0].changes->change(0, 1).resultRecord, 6U);
        QCOMPARE(linesOf(exported(kConvolution, u"c,a,t"_s).notes).trimmed(),
                 u"warning: c: the operator table does not list Conv2D from float32 NCHW to float32 NCHW"_s);
    }

    void elementWiseOperatorsFollowTheirNeighbours()
    {
        const auto sumWith = [](const QString& shape) {
            return kernelText(kConvolution + u"; z in %1; y add [8,64,32,32] z,t"_s.arg(shape), u"y"_s, u"ascend"_s)
                .section(u' ', 1, 2);
        };
        QCOMPARE(sumWith(u"[64,1,1]"_s), u"float16[64,1,1]NC1HWC0 float16[8,64,32,32]NC1HWC0"_s);
        QCOMPARE(sumWith(u"[]"_s), u"float16[1] float16[8,64,32,32]NC1HWC0"_s);
        QCOMPARE(sumWith(u"[32]"_s), u"float16[32] float16[8,64,32,32]"_s);
        QCOMPARE(kernelText(u"x in [3]; y exp [3] x"_s, u"y"_s, u"ascend"_s), u"Exp [3] -> [3] [-1,1,0]"_s);
        QCOMPARE(
            kernelText(u"x in [2,5]; w in [3,5]; d nn.dense [2,3] x,w; y nn.relu [2,3] d"_s, u"d,y"_s, u"ascend"_s),
            u"MatMul float16[2,5]FRACTAL_NZ float16[3,5]FRACTAL_NZ -> float16[2,3]FRACTAL_NZ [false,true,0]; "
            "Relu float16[2,3]FRACTAL_NZ -> float16[2,3]FRACTAL_NZ []"_s);
        QCOMPARE(kernelText(
                     u"x in [1,3,4,4]; y nn.avg_pool2d [1,3,2,2] x {pool_size: [2,2], strides: [2,2], padding: [0]}"_s,
                     u"y"_s, u"ascend"_s),
                 u"AvgPool float16[1,3,4,4]NC1HWC0 float16[3,1,2,2]FRACTAL_Z -> float16[1,3,2,2]NC1HWC0 "
                 "[[1,1,2,2],[1,1,2,2],VALID,NCHW,0]"_s);
    }

    void identicalKernelsAreWrittenOnceAndTheRestIsListed()
    {
        const ConversionResult result =
            exported(u"x in [4]; a exp [4] x; b exp [4] a; r reshape [2,2] b {newshape: [2,2]};"
                     "c exp [2,2] r; d erf [2,2] c; e erf [2,2] d"_s);
        QCOMPARE(result.outputs.size(), 2U);
        QCOMPARE(result.outputs[0].changes->groups()[0].count, 2U);
        QCOMPARE(linesOf(result.notes).trimmed(),
                 u"note: r: reshape has no kernel: it leaves the data as it is\n"
                 "warning: d, e: erf has no kernel: no TBE operator is mapped to it"_s);
        QCOMPARE(failureOf([] { exported(u"x in [4]; d erf [4] x"_s); }),
                 u"no node has a kernel; d: erf has no kernel: no TBE operator is mapped to it"_s);
    }

    void scopesThatDifferOnlyInWiringGetNumberedFiles()
    {
        const QString graph = u"x in [4]; z in [4]; a exp [4] x; b subtract [4] a,z; c exp [4] x; d subtract [4] z,c;"
                              "e exp [4] z; f subtract [4] e,x"_s;
        const ConversionResult result = exported(graph, u"a,b; c,d; e,f"_s);
        const QString name = summarizeKernel(*result.outputs[0].document).value_or(KernelSummary()).name;
        QCOMPARE(fileNames(result), QStringList({name + u".info"_s, name + u".2.info"_s}));
        QVERIFY(linesOf(result.notes).startsWith(u"warning: %1: two different kernels"_s.arg(name)));

        ConversionResult joined;
        for (const QString& scope : {u"a,b"_s, u"e,f"_s, u"c,d"_s})
            joined.outputs.push_back(exported(graph, scope).outputs[0]);
        keepDistinctKernels(joined);
        QCOMPARE(fileNames(joined), fileNames(result));
        QCOMPARE(linesOf(joined.notes), linesOf(result.notes));
    }

    void scopesMustBeConnectedAndConvex()
    {
        const QString diamond = u"x in [4]; a exp [4] x; b log [4] a; m erf [4] b; c add [4] a,m; d abs [4] x"_s;
        QCOMPARE(kernelText(diamond, u"a,d"_s),
                 u"d: the scope is disconnected: no edge inside it joins this node to a"_s);
        QCOMPARE(kernelText(diamond, u"a,c"_s), u"c: a path leaves the scope through b and re-enters it here"_s);
        QCOMPARE(kernelText(diamond, u"b,m"_s), u"m: erf has no kernel: no TBE operator is mapped to it"_s);
        QCOMPARE(kernelText(diamond, u"a,q"_s), u"no node has the id \"q\""_s);
        QCOMPARE(kernelText(diamond, u"x"_s), u"x: x has no kernel: it computes nothing"_s);
        const Graph scope = drawn(exported(diamond, u"b,a,a"_s).outputs[0].document);
        QCOMPARE(scope.nodesOfKind(0, NodeKind::Output).size(), 2U); // the stub tells that c needs a
    }

    void aScopeLooksThroughTuplesAndKeepsNamesApart()
    {
        const QString graph = u"s_1 in [4]; s split [2]&[2] s_1 {axis: 0, indices_or_sections: 2}; i item [2] s "
                              u"{index: 1}; j item [2] s {index: 0};"
                              "t tuple [2]&[2] i,j; y concatenate [4] t {axis: 0}"_s;
        QCOMPARE(kernelText(graph, u"s,y"_s), u"Split [4] -> [2] [2] [0,2]; ConcatD [2] [2] -> [4] [0]"_s);
        const ConversionResult result = exported(graph, u"s,i,j,t,y"_s);
        QVERIFY(linesOf(result.notes).contains(u"warning: s, y: this scope may not compile"_s));
        const Graph kernel = drawn(result.outputs[0].document);
        const std::vector<Index> operators = kernel.nodesOfKind(0, NodeKind::Operator);
        const Index first = kernel.nodes[operators.at(0)].results.first;
        const auto operands = kernel.operandsOf(kernel.nodes[operators.at(1)]);
        QCOMPARE(std::pair(operands[0].value, operands[1].value), std::pair(first + 1, first));
        QCOMPARE(kernel.nodesOfKind(0, NodeKind::Input).size(), 1U);
    }

    void nodesOfAScopeMustAgreeOnTheTensorsBetweenThem()
    {
        QCOMPARE(kernelText(kConvolution + u"; z in [32]; y subtract [8,64,32,32] t,z"_s, u"t,y"_s, u"ascend"_s),
                 u"y: it needs float16 NCHW and t writes float16 NC1HWC0, so the two cannot share a scope"_s);
        QCOMPARE(kernelText(kChannelsLast + u"y TRANSPOSE [1,4,4,3] p {perms: [0,3,1,2]}"_s, u"p,y"_s),
                 u"y: it needs the result of p with its axes in another order, so the two cannot share a scope"_s);
    }

    void aRelayConvolutionWithBiasAndReluIsOneScope()
    {
        const DocumentPtr net = fixture(u"ir/small_cnn_0.9.json"_s);
        const QString expected =
            u"Conv2D [1,3,32,32] [8,3,3,3] -> [1,8,32,32] [[1,1,1,1],[1,1,1,1],[1,1,1,1],1,NCHW,0]; "
            "BiasAdd [1,8,32,32] [8] -> [1,8,32,32] [NCHW]; Relu [1,8,32,32] -> [1,8,32,32] []"_s;
        QCOMPARE(kernelText(net, u"conv2d_0,bias_add_0,relu_0"_s), expected);
        QVERIFY(kernelText(net, u"conv2d_0,relu_0"_s).contains(u"is disconnected"_s));
        QCOMPARE(kernelText(net, u"relu_0,add_0"_s),
                 u"add_0: a path leaves the scope through conv2d_1 and re-enters it here"_s);

        const DocumentPtr fused = fixture(u"ir/fused_0.6.json"_s);
        const Graph graph = drawn(fused);
        const auto call = std::ranges::find(graph.nodes, u"conv2d + bias_add + relu"_s, &Node::label);
        QVERIFY(call != graph.nodes.end());
        QCOMPARE(kernelText(fused, call->id), expected);
    }

    void aRelayProgramHasTheSameKernelsInEveryRelease()
    {
        REQUIRE_CORPUS();
        qsizetype compared = 0;
        for (const QString& folder : {u"ops"_s, u"nets"_s}) {
            for (const QString& newest : filesBelow(sharedPath(u"corpus/tvm/0.19/"_s + folder), u"*.json"_s)) {
                QStringList expected;
                exportEachNode(newest, u"ascend"_s, expected);
                for (const QString& release : {u"/0.6/"_s, u"/0.8/"_s}) {
                    const QString twin = QString(newest).replace(u"/0.19/"_s, release);
                    // 0.6's MobileNet lacks a bias that later ones have.
                    if (!QFile::exists(twin) || twin.endsWith(u"0.6/nets/mobilenet.json"_s))
                        continue;
                    QStringList names;
                    exportEachNode(twin, u"ascend"_s, names);
                    QVERIFY2(names == expected, qPrintable(twin));
                    compared += names.size();
                }
            }
        }
        QCOMPARE(compared, 922);
    }

    void tosaSettingsAreFoundAsAttributesAndAsOperands()
    {
        for (const QString& version : {u"0.80"_s, u"0.90"_s, u"1.0"_s}) {
            const DocumentPtr all = fixture(u"tosa/every_operator_%1.tosa"_s.arg(version));
            const Graph graph = drawn(all);
            const auto kernelOf = [&](const QString& op) {
                const auto found = std::ranges::find(graph.nodes, op, &Node::op);
                return found == graph.nodes.end() ? QString() : kernelText(all, found->id);
            };
            QCOMPARE(kernelOf(u"SLICE"_s), u"Slice [1,4,4,2] -> [1,2,3,1] [[0,1,1,0],[1,2,3,1]]"_s);
            QCOMPARE(kernelOf(u"DEPTHWISE_CONV2D"_s),
                     u"Conv2D [1,2,4,4] [4,1,3,3] [4] -> [1,4,4,4] [[1,1,1,1],[1,1,1,1],[1,1,1,1],2,NCHW,0]"_s);
            QVERIFY(kernelOf(u"CONV2D"_s)
                        .endsWith(u"CONV2D has no kernel: an operand's zero point is not a constant zero"_s));
            QVERIFY(kernelOf(u"MUL"_s).contains(u"MUL has no kernel: it shifts and rounds integers"_s));
            QCOMPARE(linesOf(exported(all).notes).count(u"CONST has no kernel"_s), 1);
        }
    }

    void everyTosaFileIsExportedOrExplained()
    {
        REQUIRE_CORPUS();
        qsizetype kernels = 0;
        for (const QString& path : filesBelow(sharedPath(u"corpus/tosa"_s), u"*.tosa"_s)) {
            QStringList names;
            if (!path.contains(u"/legacy/"_s))
                exportEachNode(path, u"graph"_s, names);
            kernels += names.size();
        }
        QCOMPARE(kernels, 324);
        for (const QString& version : {u"0.60"_s, u"0.90"_s, u"1.0"_s}) {
            const QString net = sharedPath(u"corpus/tosa/%1/conv_net_f32.tosa"_s.arg(version));
            QCOMPARE(kernelText(documentAt(net), u"conv2d_4,clamp_5"_s),
                     u"Conv2D [1,3,32,32] [8,3,3,3] [8] -> [1,8,16,16] [[1,1,2,2],[0,1,0,1],[1,1,1,1],1,NCHW,0]; "
                     "Relu6 [1,8,16,16] -> [1,8,16,16] []"_s);
        }
    }

    void settingsAreChecked()
    {
        const DocumentPtr document = soundProgram(kConvolution);
        Progress progress;
        for (const QString& flag : {u"formats"_s, u"soc-version"_s, u"device-id"_s, u"output-data-desc"_s})
            QVERIFY(failureOf([&] {
                        convert(tbeExport(), document, {{flag, u"../x"_s}}, builtInOperators(), progress);
                    }).startsWith(u"--%1: must be"_s.arg(flag)));
        const ConversionResult result =
            convert(tbeExport(), document, {{u"soc-version"_s, u"Ascend310"_s}}, builtInOperators(), progress);
        QVERIFY(writtenBytes(result.outputs[0].document).contains("\"socVersion\": \"Ascend310\""));
        QVERIFY(!unsupportedReason(tbeExport(), *result.outputs[0].document).isEmpty());
        QCOMPARE(findConversion(u"tbe"_s), &tbeExport());
    }

    void aDeepChainNeedsNoStack()
    {
        // The one call is repeated on its own result.
        const QJsonValue file = QJsonDocument::fromJson(programFile(u"x in [4]; y exp [4] x"_s)).object();
        QJsonArray records = file["nodes"_L1].toArray();
        const auto recordOf = [&](const QString& type) {
            const auto hasIt = [&](const QJsonValue& record) { return record["type_key"_L1] == type; };
            return std::find_if(records.cbegin(), records.cend(), hasIt) - records.cbegin();
        };
        const QString letValue = u"%1/attrs/value"_s.arg(recordOf(u"relay.Let"_s));
        qint64 last = recordOf(u"relay.Call"_s);
        const QJsonValue call = records.at(last);
        for (int link = 1; link < 100'000; ++link) {
            records.append(QJsonObject{{u"type_key"_s, u"Array"_s}, {u"data"_s, QJsonArray{last}}});
            last = records.size();
            records.append(withValueAt(call, u"attrs/args"_s, QString::number(last - 1)));
        }
        const QJsonValue chain = withValueAt(file, u"nodes"_s, withValueAt(records, letValue, QString::number(last)));
        const ConversionResult result = exported(documentOf(chain), {}, u"ascend"_s);
        QCOMPARE(result.outputs.size(), 1U);
        QCOMPARE(result.outputs[0].changes->groups()[0].count, 100'000U);
    }
};

IRSCOPE_SUITE(TestTbeExport)

} // namespace irscope::test::tbe_kernels

#include "tst_tbe_export.moc"
