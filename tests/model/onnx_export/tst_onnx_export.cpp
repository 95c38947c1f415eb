#include "tests/model/onnx_export/export_support.h"
#include "tests/model/tosa/tosa_support.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// What an exported model looks like.
class OnnxExportTest : public QObject {
    Q_OBJECT

    /// Of the file as it is read back.
    static Graph exportedGraph(const DocumentPtr& source, const program::ShapeOverrides& overrides = {})
    {
        return drawn(documentOf(writtenBytes(asOnnx(source, overrides).document)));
    }

    static QStringList signatureOf(const Graph& graph, NodeKind kind)
    {
        QStringList lines;
        for (const Index node : graph.nodesOfKind(graph.entry, kind))
            lines << graph.nodes[node].name + ' ' + graph.typeText(graph.mainValue(graph.nodes[node]));
        return lines;
    }

private Q_SLOTS:
    void layersAreOneNodeEach_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QString>("counts");
        QTest::newRow("Relay 0.6") << fixturePath("upgrade/small_cnn_0.6.json")
                                   << "Add 1, BatchNormalization 1, Conv 2, Flatten 1, Gemm 1, GlobalAveragePool 1, "
                                      "MaxPool 1, Relu 2, Softmax 1";
        QTest::newRow("residual") << fixturePath("relay/run/residual_cnn.json")
                                  << "Add 2, BatchNormalization 5, Conv 6, Flatten 1, Gemm 1, GlobalAveragePool 1, "
                                     "MaxPool 1, Relu 5, Softmax 1";
        QTest::newRow("any batch") << fixturePath("relay/run/dynamic_batch.json")
                                   << "Conv 1, Flatten 1, Gemm 1, MaxPool 1, Relu 1, Softmax 1";
        QTest::newRow("quantized") << fixturePath("relay/run/qnn_conv2d_padded.json") << "ConvInteger 1";
    }

    void layersAreOneNodeEach()
    {
        QFETCH(const QString, path);
        QTEST(countsText(exportedGraph(openWithCompanions(path)).operatorCounts()), "counts");
    }

    void channelsLastHasOneTranspositionAndIfStays()
    {
        const auto counts = [](const DocumentPtr& source) { return exportedGraph(source).operatorCounts(); };
        const QMap<QString, qint64> network = counts(documentAt(sourcePath("resources/samples/conv_net_0.80.tosa")));
        QCOMPARE(network["Conv"], 7);
        QCOMPARE(network["Transpose"], 1);
        const auto isIf = [](const Node& node) { return node.op.toLower() == "if"; };
        QCOMPARE(std::ranges::count_if(exportedGraph(relayFixture("if_branches")).nodes, isIf), 2);
    }

    void symbolicSizesStayUnlessTheyAreSet()
    {
        const DocumentPtr decoder = documentAt(sourcePath("resources/samples/decoder_relax.json"));
        const Graph open = exportedGraph(decoder);
        QCOMPARE(signatureOf(open, NodeKind::Input).first(), "tokens int32[1,seq_len]");
        VERIFY_CONTAINS(signatureOf(open, NodeKind::Output).first(), "seq_len");
        program::ShapeOverrides overrides;
        overrides.dims.insert("seq_len", 5);
        const Graph set = exportedGraph(decoder, overrides);
        QCOMPARE(signatureOf(set, NodeKind::Input).first(), "tokens int32[1,5]");
        QVERIFY(!set.operatorCounts().contains("Shape"));
    }

    void boundWeightsAreInitializersOfTheirNamesAndOthersStayInputs()
    {
        const DocumentPtr unbound = documentAt(fixturePath("relay/run/onnx_mlp_mixer.json"));
        const QStringList inputs = signatureOf(drawn(unbound), NodeKind::Input);
        QCOMPARE(signatureOf(exportedGraph(unbound), NodeKind::Input), inputs);
        const Graph bound = exportedGraph(relayFixture("onnx_mlp_mixer"));
        QCOMPARE(signatureOf(bound, NodeKind::Input), inputs.first(1));
        const QString weights = '\n' + signatureOf(bound, NodeKind::Constant).join('\n').remove("/folded");
        QVERIFY(inputs.size() > 5);
        for (const QString& input : inputs.mid(1))
            VERIFY_CONTAINS(weights, '\n' + input.section(' ', 0, 0) + ' ');
    }

    void theChangesSayWhatEachNodeBecame()
    {
        const DocumentPtr source = documentAt(fixturePath("upgrade/small_cnn_0.6.json"));
        const ConversionOutput output = asOnnx(source);
        QMap<QString, Change> changes;
        for (Index group = 0; group < output.changes->groups().size(); ++group) {
            for (Index position = 0; position < output.changes->groups()[group].count; ++position)
                changes.insert(output.changes->change(group, position).subject,
                               output.changes->change(group, position));
        }
        const Graph made = drawn(output.document);
        int named = 0;
        for (const Node& node : drawn(source).nodes) {
            QVERIFY2(changes.contains(node.id) == (node.kind != NodeKind::Output), qPrintable(node.id));
            if (node.op != "nn.conv2d")
                continue;
            QCOMPARE(changes[node.id].after, "Conv");
            QCOMPARE(changes[node.id].sourceRecord, node.record);
            QCOMPARE(changes[node.id].resultRecord, made.nodes.at(made.findNode(node.id)).record);
            ++named;
        }
        QVERIFY(named > 0);
        VERIFY_CONTAINS(changes["bias_add_0"].after, "part of ");
    }

    void aRefusalNamesEveryOperatorAtOnce()
    {
        QByteArray bytes = fileBytes(fixturePath("ir/small_cnn_0.9.json"));
        const QString unknown = failureOf([&] {
            asOnnx(documentOf(bytes.replace("\"nn.relu\"", "\"acme.a\"").replace("\"nn.softmax\"", "\"acme.b\"")));
        });
        VERIFY_CONTAINS(unknown, "it cannot be converted: acme.a (at a_0");
        VERIFY_CONTAINS(unknown, "; acme.b (at b_0)");
        const QString inexpressible =
            failureOf([&] { asOnnx(documentAt(fixturePath("tosa/conv2d_fp8_f32_accumulator.json"))); });
        VERIFY_CONTAINS(inexpressible, "it cannot be written as ONNX: the input");
        VERIFY_CONTAINS(inexpressible, "CONV2D (at CONV2D_0): opset 17 has no float8");
        VERIFY_CONTAINS(failureOf([&] { asOnnx(asOnnx(relayFixture("take_wrap")).document); }),
                        "already in ONNX's format");
    }

    void anImportedModuleExportsAsItsFileDoes()
    {
        const DocumentPtr file = documentAt(sourcePath("resources/samples/conv_net_0.80.tosa"));
        QCOMPARE(countsText(exportedGraph(imported(file, "19").outputs.at(0).document).operatorCounts()),
                 countsText(exportedGraph(file).operatorCounts()));
    }

    void aBatchExportsOnlyWhenItIsToldTo()
    {
        const DocumentPtr layers = openWithCompanions(fixturePath("marvell/pool_pad/tvmgen_mrvl_main_0-nodes.json"));
        QCOMPARE(unsupportedReason(onnxExport(), *layers), QString());
        QCOMPARE(usualConversion(*layers), nullptr);
        QCOMPARE(usualConversion(*relayFixture("take_wrap"))->id(), "upgrade");
    }
};

IRSCOPE_SUITE(OnnxExportTest)
#include "tst_onnx_export.moc"
