#include "model/catalog/routes.h"
#include "tests/model/tvm/upgrade/sketch.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

class RelayToRelaxTest : public QObject {
    Q_OBJECT

    using Numbers = std::vector<double>;

    static Upgraded toRelax(const DocumentPtr& document, ConversionSettings settings = {})
    {
        settings.insert("to", "0.26");
        return upgraded(document, settings, builtInOperators());
    }

    /// The parameters and the body are sketches, with single quotes. `ANY` is an extent that is not known.
    static DocumentPtr function(const QByteArray& parameters, const QByteArray& body)
    {
        QByteArray root = "{'_': 'relay.Function', 'params': [" + parameters + "], 'body': " + body + '}';
        return documentOf(
            sketched(root.replace("ANY", "{'_': 'tir.Any', 'dtype': 'int32'}").replace('\'', '"'), "0.19"));
    }

    static QByteArray parameter(const QByteArray& name, const QByteArray& shape, const QByteArray& dtype = "float32")
    {
        return "{'id': '" + name + "', 'vid': {'_': 'relay.Id', 'name_hint': '" + name + "'}, 'var': [" + shape
               + "], 'dtype': '" + dtype + "'}";
    }

    /// As a user gets it: written, and read back. Throws Failure for a refusal, and for a fault in the file.
    DocumentPtr readBack(const Upgraded& upgrade, const QString& name = "sketch")
    {
        if (!upgrade.refusal.isEmpty())
            throw Failure(upgrade.refusal);
        m_files.add(name, upgrade.bytes());
        const DocumentPtr document = documentOf(upgrade.bytes());
        Progress progress;
        if (const QString problems = linesOf(document->check("0.26", progress)); !problems.isEmpty())
            throw Failure(problems);
        const auto& weights = static_cast<const IrDocument&>(*upgrade.document()).weights();
        return std::make_shared<const IrDocument>(static_cast<const IrDocument&>(*document), weights);
    }

    static program::Program wellTyped(const DocumentPtr& document)
    {
        program::Program made = lifted(document);
        if (!made.problems.empty() || !obstacleLines(made).isEmpty())
            throw Failure(linesOf(made.problems) + obstacleLines(made).join('\n'));
        return made;
    }

    QString resultOf(const DocumentPtr& source, const program::Arrays& inputs)
    {
        Progress progress;
        const program::Array result = program::run(wellTyped(readBack(toRelax(source))), inputs, progress).at(0);
        QStringList elements;
        for (std::int64_t at = 0; at < result.size(); ++at)
            elements << QString::number(result.realAt(at), 'g', 10);
        return result.type().text() + ' ' + elements.join(' ');
    }

    static program::Array floats(const program::Ints& shape, const Numbers& numbers)
    {
        return program::Array::ofReals(DType::Float32, shape, numbers);
    }

    static QStringList namesOf(const Graph& graph, NodeKind kind)
    {
        QStringList names;
        for (const Index node : graph.nodesOfKind(graph.entry, kind))
            names << (kind == NodeKind::Input ? graph.nodes[node].name : graph.nodes[node].op.section('.', 1));
        return names;
    }

    /// With Any for each extent of main's first parameter.
    static QByteArray withOpenSizes(const QByteArray& bytes)
    {
        QJsonObject file = QJsonDocument::fromJson(bytes).object();
        QJsonArray nodes = file["nodes"].toArray();
        const auto append = [&](const QJsonValue& node) {
            nodes.append(node);
            return nodes.size() - 1;
        };
        const auto child = [&](const QJsonValue& node, const char* field) {
            return nodes.at(node["attrs"][field].toString().toInt());
        };
        const Graph graph = drawn(documentOf(bytes));
        const std::vector<Index> inputs = graph.nodesOfKind(graph.entry, NodeKind::Input);
        if (inputs.empty())
            return bytes;
        const Index variable = graph.nodes[inputs.front()].record;
        const QJsonValue type = child(nodes.at(variable), "type_annotation");
        if (type["type_key"] != "relay.TensorType")
            return bytes;
        QJsonArray extents = child(type, "shape")["data"].toArray();
        for (QJsonValueRef extent : extents)
            extent = append(jsonLiteral("{'type_key': 'tir.Any', 'attrs': {'dtype': 'int32', 'span': '0'}}"));
        const auto shape = append(QJsonObject{{"type_key", "Array"}, {"data", extents}});
        const auto open = append(withValueAt(type, "attrs/shape", QString::number(shape)));
        nodes[variable] = withValueAt(nodes.at(variable), "attrs/type_annotation", QString::number(open));
        file["nodes"] = nodes;
        return QJsonDocument(file).toJson(QJsonDocument::Compact);
    }

    FfiCheck m_files;

private Q_SLOTS:
    void cleanupTestCase() { VERIFY_EMPTY(m_files.faults()); }

    void resultsAreTvms_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<bool>("hasOpenSizes");
        QTest::addColumn<int>("count");
        QTest::addColumn<QString>("refusals");
        const QString always = "deformable_conv2d_plain reinterpret_f32_i32 scatter_elements_mean_once unique_sorted "
                               "vision_multibox_prior_clipped vision_multibox_prior_ratios "
                               "vision_multibox_transform_loc_plain vision_roi_align_adaptive vision_roi_pool_plain "
                               "vision_roi_pool_scaled";
        // Their types depend on the first parameter's sizes.
        const QString ifOpen = " conv2d_depthwise_multiplier_split conv2d_nhwc_depthwise_multiplier "
                               "sparse_to_dense_matrix squeeze_all squeeze_scalar";
        QTest::newRow("fixtures") << fixturePath("relay/run") << false << 18 << "";
        QTest::newRow("fixtures with open sizes")
            << fixturePath("relay/run") << true << 17 << "conv2d_nhwc_depthwise_multiplier";
        QTest::newRow("networks") << sharedPath("corpus/relay/nets") << false << 17 << "";
        QTest::newRow("networks with open sizes") << sharedPath("corpus/relay/nets") << true << 15 << "";
        QTest::newRow("operators") << sharedPath("corpus/relay/ops") << false << 798 << always;
        QTest::newRow("operators with open sizes") << sharedPath("corpus/relay/ops") << true << 793 << always + ifOpen;
    }

    void resultsAreTvms()
    {
        QFETCH(const QString, folder);
        QFETCH(const bool, hasOpenSizes);
        QFETCH(const int, count);
        QFETCH(const QString, refusals);
        if (folder.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        const QJsonObject index = jsonFile(folder + "/index.json");
        QStringList faults;
        QStringList refused;
        int agreeing = 0;
        for (const QString& name : index.keys()) {
            const QString path = folder + '/' + name;
            if (hasOpenSizes && QFileInfo::exists(path + ".params")) // an edited file has no companion
                continue;
            const Upgraded upgrade = toRelax(hasOpenSizes ? documentOf(withOpenSizes(fileBytes(path + ".json")))
                                                          : openWithCompanions(path + ".json"));
            const QJsonArray operators = index[name]["operators"].toArray();
            if (std::ranges::any_of(operators,
                                    [&](const QJsonValue& it) { return upgrade.refusal.contains(it.toString()); })) {
                refused << name;
                continue;
            }
            QString fault;
            const QString failure = failureOf([&] {
                fault = differenceFromRecorded(wellTyped(readBack(upgrade, name)), path + ".io.npz",
                                               index[name]["exact"].toBool() ? 0 : 1e-5);
            });
            agreeing += (fault + failure).isEmpty();
            if (!(fault + failure).isEmpty())
                faults << name + ": " + fault + failure;
        }
        for (const QString& fault : faults)
            qWarning("%s", qPrintable(fault));
        QStringList expected = refusals.split(' ', Qt::SkipEmptyParts);
        expected.sort();
        QCOMPARE(refused, expected);
        QCOMPARE(faults.size(), 0);
        QCOMPARE(agreeing, count);
    }

    void theNetworksOfEveryReleaseConvert()
    {
        REQUIRE_CORPUS();
        int count = 0;
        for (int minor = 6; minor <= 19; ++minor) {
            const QString path = sharedPath("corpus/tvm/" + release(minor) + "/nets/resnet18.json");
            const DocumentPtr source = documentAt(path);
            const DocumentPtr result = readBack(toRelax(source), release(minor));
            QCOMPARE(namesOf(drawn(result), NodeKind::Input), namesOf(drawn(source), NodeKind::Input));
            QCOMPARE(totalMacs(wellTyped(result)).text(), totalMacs(lifted(source)).text());
            ++count;
        }
        QCOMPARE(count, 14);
    }

    void layersReadAsTheyDidInRelay_data()
    {
        QTest::addColumn<QString>("operators");
        QTest::newRow("layer_norm_axis1") << "nn.layer_norm";
        QTest::newRow("take_wrap") << "take";
        QTest::newRow("avg_pool2d_ceil_count_pad") << "nn.avg_pool2d";
        QTest::newRow("image_resize2d_align_corners_ties") << "image.resize2d";
        QTest::newRow("conv2d_nhwc_depthwise_multiplier") << "permute_dims reshape nn.conv2d";
        QTest::newRow("dynamic_batch") << "nn.conv2d reshape add nn.relu nn.max_pool2d reshape permute_dims matmul add "
                                          "nn.softmax";
    }

    void layersReadAsTheyDidInRelay()
    {
        QFETCH(const QString, operators);
        const Graph graph = drawn(readBack(toRelax(relayFixture(QTest::currentDataTag()))));
        QCOMPARE(namesOf(graph, NodeKind::Operator).join(' '), operators);
    }

    void aNetworkWithItsChannelsLastIsNotTransposed()
    {
        REQUIRE_CORPUS();
        const auto counts =
            drawn(readBack(toRelax(openWithCompanions(sharedPath("corpus/relay/nets/mobile_nhwc.json")))))
                .operatorCounts();
        QVERIFY(counts["relax.nn.conv2d"] > 2 && counts["relax.clip"] > 0);
        QCOMPARE(counts["relax.permute_dims"], counts["relax.matmul"]);
    }

    void weightsFromAnotherFileStayParameters()
    {
        const QString path = fixturePath("relay/run/onnx_mlp_mixer.json");
        const Upgraded upgrade = toRelax(openWithCompanions(path));
        QCOMPARE(upgrade.bytes(), toRelax(documentAt(path)).bytes());
        const QStringList names = namesOf(drawn(documentOf(upgrade.bytes())), NodeKind::Input);
        QVERIFY(names.size() > 5);
        QCOMPARE(names, namesOf(drawn(documentAt(path)), NodeKind::Input));
    }

    void tuplesAndUnusedParametersKeepTheirPlaces()
    {
        const QByteArray pair = "{'_': 'relay.Var', 'id': 'pair', 'vid': {'_': 'relay.Id', 'name_hint': 'pair'}, "
                                "'type_annotation': {'_': 'TupleType', 'fields': ["
                                "{'_': 'relay.TensorType', 'shape': [2], 'dtype': 'int8'},"
                                "{'_': 'relay.TensorType', 'shape': [], 'dtype': 'bool'}]}}";
        const DocumentPtr source = function(parameter("unused", "3") + ',' + pair + ',' + parameter("x", "1"),
                                            "{'_': 'relay.Tuple', 'fields': [{'_': 'relay.Tuple', 'fields': ["
                                            "{'call': 'exp', 'args': [{'same': 'x'}]}]}, {'same': 'pair'}]}");
        const DocumentPtr result = readBack(toRelax(source));
        QCOMPARE(namesOf(drawn(result), NodeKind::Input).join(' '), "unused pair x");
        const program::Program made = wellTyped(result);
        QCOMPARE(made.typeText(made.origins.back().term), "((float32[1]), (int8[2], bool[]))");
    }

    void branchesStayBranches() { QCOMPARE(toRelax(relayFixture("if_branches")).bytes().count("relax.expr.If"), 2); }

    void symbolicSizesKeepTheirNames()
    {
        const QByteArray length = "{'_': 'tir.SizeVar', 'name': 'seq_len', 'dtype': 'int32'}";
        const DocumentPtr source =
            function(parameter("x", length + ", ANY"), "{'call': 'nn.relu', 'args': [{'same': 'x'}]}");
        const program::Program made = wellTyped(readBack(toRelax(source)));
        QCOMPARE(made.values[made.entry().results.at(0)].type.text(), "float32[seq_len,x_dim1]");
    }

    void aSymbolicSizeOfOneStillBroadcasts()
    {
        const DocumentPtr source = function(parameter("a", "ANY") + ',' + parameter("b", "ANY"),
                                            "{'call': 'subtract', 'args': [{'same': 'a'}, {'same': 'b'}]}");
        QCOMPARE(resultOf(source, {floats({1}, {10}), floats({3}, {1, 2, 3})}), "float32[3] 9 8 7");
        QCOMPARE(resultOf(source, {floats({2}, {10, 20}), floats({1}, {1})}), "float32[2] 9 19");
        QCOMPARE(resultOf(source, {floats({2}, {10, 20}), floats({2}, {1, 2})}), "float32[2] 9 18");
        QCOMPARE(resultOf(source, {floats({1}, {10}), floats({0}, {})}), "float32[0] ");
    }

    void roundingHoldsAtTheEndsOfTheRange()
    {
        const DocumentPtr source = function(parameter("x", "7"), "{'call': 'round', 'args': [{'same': 'x'}]}");
        QCOMPARE(resultOf(source, {floats({7}, {0.49999997, 0.5, -2.5, 8388609, 4194304.5, 0x1p127, -INFINITY})}),
                 "float32[7] 0 1 -3 8388609 4194305 1.701411835e+38 -inf");
    }

    void theLogarithmOfAPowerIsWhole()
    {
        const DocumentPtr source = function(parameter("x", "4"), "{'call': 'log2', 'args': [{'same': 'x'}]}");
        QCOMPARE(resultOf(source, {floats({4}, {8, 0x1p13, 0x1p29, 0x1p-15})}), "float32[4] 3 13 29 -15");
    }

    /// TVM 0.26 computes the single operator wrongly, which no run in irscope would show.
    void anAverageWithEvenAndUnevenWindowsIsTakenInTwoSteps()
    {
        const DocumentPtr source = function(parameter("x", "1, 1, 2, 3"),
                                            "{'call': 'nn.adaptive_avg_pool2d', 'args': [{'same': 'x'}], 'attrs': "
                                            "{'_': '@AdaptivePool2D', 'output_size': [1, 2], 'layout': 'NCHW'}}");
        QCOMPARE(namesOf(drawn(readBack(toRelax(source))), NodeKind::Operator).join(' '),
                 "reshape mean nn.adaptive_avg_pool2d");
        QCOMPARE(resultOf(source, {floats({1, 1, 2, 3}, {1, 2, 4, 8, 16, 32})}), "float32[1,1,1,2] 6.75 13.5");
    }

    void everyRefusedOperatorIsNamed()
    {
        const QByteArray bits =
            "{'call': 'reinterpret', 'args': [{'same': 'x'}], 'attrs': {'_': '@Cast', 'dtype': 'int32'}}";
        const QString refusal =
            toRelax(function(parameter("x", "2"), "{'call': 'power', 'args': [" + bits + ',' + bits + "]}")).refusal;
        VERIFY_CONTAINS(refusal, "power (at power_0): TVM 0.26 has no power of integers");
        VERIFY_CONTAINS(refusal, "TVM 0.26 has no operator that reads the bits of float32 as int32");
        VERIFY_CONTAINS(toRelax(documentOf(irFixture("recursion_0.9"))).refusal, "it is recursive");
        VERIFY_CONTAINS(toRelax(function(parameter("x", "2", "int4"), "{'same': 'x'}")).refusal,
                        "the input x: irscope writes no Relax for an input of the type int4[2]");
    }

    void theChangesSayWhatEachNodeBecame()
    {
        const DocumentPtr source = relayFixture("let_and_call");
        const Upgraded upgrade = toRelax(source);
        const QStringList lines = upgrade.changeLines();
        QCOMPARE(lines.count("nn.dense: nn.dense -> relax.permute_dims, relax.matmul"), 3);
        QCOMPARE(lines.count("tanh: tanh -> relax.tanh"), 2);
        QCOMPARE(lines.count("function: block -> its operators"), 1);
        const Change first = upgrade.changes().change(0, 0);
        const auto operatorAt = [](const Graph& graph, Index record) {
            const auto node = std::ranges::find(graph.nodes, record, &Node::record);
            return node == graph.nodes.end() ? QString() : node->op;
        };
        QCOMPARE(operatorAt(drawn(source), first.sourceRecord), "nn.dense");
        QCOMPARE(operatorAt(drawn(upgrade.document()), first.resultRecord), "relax.matmul");

        const ChangeGroup tie = toRelax(relayFixture("image_resize2d_align_corners_ties")).changes().groups().at(0);
        QVERIFY(tie.keepsMeaning);
        VERIFY_CONTAINS(tie.reason, "round_prefer_ceil");
    }

    void whatIsLeftBehindIsListed()
    {
        const auto global = [](const QByteArray& name, const QByteArray& attributes) {
            return "{'_': 'GlobalVar', 'name_hint': '" + name + "'}, {'_': 'relay.Function', 'params': ["
                   + parameter(name + "_x", "2") + "], 'body': {'same': '" + name + "_x'}, 'attrs': " + attributes
                   + '}';
        };
        QByteArray module =
            "{'_': 'IRModule', 'functions': {'_': 'Map', 'items': [" + global("spare", "null") + ','
            + global("main",
                     "{'_': 'DictAttrs', '__dict__': {'_': 'Map', 'keys': ['output_tensor_names'], 'items': [1]}}")
            + "]}}";
        const Upgraded upgrade = toRelax(documentOf(sketched(module.replace('\'', '"'), "0.19")));
        VERIFY_EMPTY(upgrade.refusal);
        QCOMPARE(upgrade.changeLines().join('|'), "function: spare -> |function attribute: output_tensor_names -> ");
        QCOMPARE(linesOf(upgrade.result.notes), "warning: only main becomes Relax, so the result lacks spare\n");
    }

    void theGivenReleaseStandsForTheStamp()
    {
        const QByteArray bytes = fileBytes(fixturePath("upgrade/small_cnn_0.6.json"));
        const DocumentPtr unstamped = documentOf(QByteArray(bytes).replace("\"0.6.0\"", "\"ours\""));
        VERIFY_CONTAINS(toRelax(unstamped).refusal, "--from");
        const Upgraded given = toRelax(unstamped, {{"from", "0.6"}});
        VERIFY_EMPTY(given.refusal);
        QCOMPARE(given.bytes(), toRelax(documentOf(bytes)).bytes());
        VERIFY_CONTAINS(toRelax(unstamped, {{"from", "0.25"}}).refusal, "from 0.6 to 0.19, not 0.25");
    }
};

IRSCOPE_SUITE(RelayToRelaxTest)
#include "tst_relay_to_relax.moc"
