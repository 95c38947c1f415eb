#include "model/analysis/accelerator.h"
#include "model/analysis/snapshot.h"
#include "model/analysis/verdict.h"
#include "model/formats/tvm/executor/params_document.h"
#include "tests/model/marvell/marvell_files.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>

using namespace irscope;
using namespace irscope::test;

namespace {

/// Relay text of a function of %x. conv(a) is a 1×1 convolution of four channels, and %w... are weights.
DocumentPtr relayOf(const QString& input, QString body, bool hasWeights = true)
{
    static const QMap<QString, QString> kWeights{{u"%wk"_s, u"4, 4, 1, 1"_s}, {u"%wg"_s, u"4, 2, 1, 1"_s},
                                                 {u"%wb"_s, u"4"_s},          {u"%wp"_s, u"1, 1, 6, 6"_s},
                                                 {u"%wd"_s, u"3, 144"_s},     {u"%wm"_s, u"4, 4"_s}};
    body.replace(QRegularExpression(uR"(\bconv\((%\w+)\))"_s), uR"(nn.conv2d(\1, %wk, kernel_size=[1, 1]))"_s);
    const QString dtype = input.contains(u'f') ? u"float16"_s : u"float32"_s;
    QString parameters = u"%x: Tensor[(%1), %2]"_s.arg(QString(input).remove(u'f'), dtype);
    for (const auto& [name, shape] : kWeights.asKeyValueRange()) {
        if (body.contains(name))
            parameters += u", "_s + name + u": Tensor[("_s + shape + u"), "_s + dtype + u']';
    }
    DocumentPtr text = documentOf(
        (u"#[version = \"0.0.5\"]\ndef @main("_s + parameters + u") {\n"_s + body + u"\n}\n"_s).toUtf8(), u"a.relay"_s);
    if (!hasWeights)
        return text;
    const program::Program unbound = lifted(text);
    std::vector<NamedTensor> tensors;
    for (const Index argument : std::span(unbound.entry().arguments).subspan(1)) {
        const program::SsaValue& weight = unbound.values[argument];
        const program::Array array = MarvellFiles::randomArray(weight.type, weight.name == u"wb" ? 0.5 : -1);
        tensors.push_back({weight.name, std::make_shared<const Tensor>(array.toTensor())});
    }
    return text->withCompanion(
        std::make_shared<const ParamsDocument>(Source::fromBytes({}), std::move(tensors), std::vector<Diagnostic>()));
}

DevicePlacement forecastFor(const DocumentPtr& model,
                            const std::shared_ptr<const OperatorRegistry>& operators = sharedOperators())
{
    Progress progress;
    const SnapshotPtr snapshot = takeSnapshot(model, operators, {}, progress);
    return marvellAccelerator().forecast({*model, snapshot->graph, snapshot->program->get(progress)},
                                         *snapshot->operators, progress);
}

/// "op: cause" for each operator on the host.
QString hostLinesOf(const DevicePlacement& placement)
{
    QString lines;
    for (const SupportMark& mark : placement.onHost())
        lines += mark.op + u": "_s + mark.condition + u'\n';
    return lines;
}

const QString kFeatureMap = u"1, 4, 6, 6"_s;
const QString kPadBy1 = u"pad_width=[[0, 0], [0, 0], [1, 1], [1, 1]]"_s;

} // namespace

class MarvellPartitionTest : public QObject {
    Q_OBJECT

    static QStringList sources()
    {
        return filesBelow(fixturePath("marvell"), "source.json")
               + filesBelow(sharedPath("corpus/marvell"), "source.json");
    }

    /// TVM leaves `units` empty where the source does, and an input's name has a gap after one with two readers.
    static QJsonObject withoutIncidentals(QJsonObject file)
    {
        QJsonArray nodes;
        for (const QJsonValue node : file.value("nodes").toArray()) {
            const QJsonValue undefined = QJsonValue::Undefined;
            nodes << withValueAt(node, node["op"] == "input" ? "name" : "attrs/units", undefined);
        }
        file.insert("nodes", nodes);
        return file;
    }

private Q_SLOTS:
    void givesTvmsFilesAndItsRecordedResults_data()
    {
        QTest::addColumn<QString>("folder");
        QCOMPARE(sources().size(), 1 + (hasCorpus() ? 39 : 0));
        for (const QString& source : sources()) {
            if (!source.contains("no_region"))
                QTest::newRow(qPrintable(source.section('/', -4, -2))) << QFileInfo(source).path();
        }
    }
    void givesTvmsFilesAndItsRecordedResults()
    {
        QFETCH(const QString, folder);
        const QString name = folder.section('/', -1);
        const MarvellFiles files(documentAt(folder + "/source.json"));
        QCOMPARE(differenceFromRecorded(files.joined(), folder + "/source.io.npz", 1e-5), QString());
        QCOMPARE(linesOf(files.result.notes).contains("warning"), name == "batch_16" || name == "variable_weight");

        // TVM puts these into a layer that cannot hold them.
        const QMap<QString, QString> kOnHost{{"pad_nonzero", "layout_transform Conv2D | Conv2D; nn.pad"},
                                             {"pad_channels", "Conv2D; nn.pad"},
                                             {"pad_reflect", "Conv2D; nn.pad"},
                                             {"reshape_rank_3", "FC; reshape"},
                                             {"squeeze_rank_5", "Conv2D; squeeze"}};
        if (kOnHost.contains(name)) {
            QCOMPARE(files.outline(), kOnHost[name]);
            return;
        }
        const QDir expected(folder + (folder.contains("/edge/") ? "/expected" : ""));
        const QStringList names = expected.entryList({"*-nodes.json", "*-consts.json"}, QDir::Files, QDir::Name);
        QCOMPARE(files.json.keys(), QStringList{"partition.json"} + names);
        for (const QString& file : names) {
            QJsonObject tvms = jsonFile(expected.filePath(file));
            if (name == "pool_pad" && file.contains("nodes")) // the pad's zeros count in the source's average
                tvms = withValueAt(tvms, "nodes/4/attrs/count_include_pad", QJsonArray{"1"}).toObject();
            const QJsonObject ours = withoutIncidentals(files.json[file]);
            tvms = withoutIncidentals(tvms);
            QVERIFY2(ours == tvms, qPrintable(file));
        }
    }

    void theForecastTakesWhatTvmTook()
    {
        const auto taken = [](const DocumentPtr& model) {
            QMap<QString, int> counts;
            for (const SupportMark& mark : forecastFor(model).marks) {
                if (mark.isTaken() && mark.op != "layout_transform")
                    ++counts[mark.op == "nn.bias_add" ? "add" : mark.op];
            }
            return counts;
        };
        int compared = 0;
        for (const QString& source : sources()) {
            if (source.contains(QRegularExpression("pad_(nonzero|channels|reflect)|_rank_")))
                continue;
            const DocumentPtr module = documentAt(source.chopped(11) + "module.json");
            // Counted without the forecast: whatever is not in main is in a region.
            const Graph partitioned = drawn(module);
            QMap<QString, int> inRegions;
            for (const Node& node : partitioned.nodes) {
                if (node.kind == NodeKind::Operator && node.function != partitioned.entry
                    && node.op != "layout_transform")
                    ++inRegions[node.op];
            }
            QVERIFY2(taken(documentAt(source)) == inRegions, qPrintable(source));
            QVERIFY2(taken(module) == inRegions, qPrintable(source));
            ++compared;
        }
        QCOMPARE(compared, 1 + (hasCorpus() ? 34 : 0));
    }

    void otherModelsGiveTheirRecordedResults()
    {
        QStringList exported;
        const QStringList recordings =
            filesBelow(fixturePath("onnx/run"), "*.io.npz") + filesBelow(sharedPath("corpus/relay/nets"), "*.io.npz");
        for (const QString& recorded : recordings) {
            const QString model = recorded.chopped(7) + (recorded.contains("/onnx/run/") ? ".onnx" : ".json");
            QString difference;
            const QString failure = failureOf([&] {
                difference = differenceFromRecorded(MarvellFiles(openWithCompanions(model)).joined(), recorded, 1e-4);
            });
            QVERIFY2(
                difference.isEmpty()
                    && (failure.isEmpty()
                        || failure.contains(QRegularExpression("^there is no region|^the model lacks the values"))),
                qPrintable(model + ": " + difference + failure));
            if (failure.isEmpty())
                exported << QFileInfo(model).fileName();
        }
        QVERIFY(exported.contains("cnn.onnx"));
        QCOMPARE(exported.size(), hasCorpus() ? 15 : 2);
    }

    void aResNetComesFromOnnxAndFromRelayWithParams()
    {
        const MarvellFiles onnx(openWithCompanions(fixturePath("onnx/resnet.onnx")));
        const MarvellFiles relay(openWithCompanions(fixturePath("onnx/onnx_resnet.json")));
        QCOMPARE(onnx.differenceFromModel() + relay.differenceFromModel(), QString());
        // The grouped convolution stays on the host. In Relay its bias is an operator of its own, and becomes a sum.
        const QString stem = "layout_transform Conv2D+bias+relu Maxpool2D Conv2D+bias+relu Conv2D+bias | ";
        QCOMPARE(onnx.outline(), stem + "Sum2D+relu GlobalAvgpool2D FC+bias; Conv Softmax");
        QCOMPARE(relay.outline(), stem + "Sum2D Sum2D+relu GlobalAvgpool2D FC+bias; nn.conv2d nn.softmax");
        QVERIFY(onnx.regions().at(0)["outputs"][0]["source_name"].isString());
    }

    void splitsAndKeepsTheMeaning_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("outline");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const QString& body, const char* outline, const char* cause = "") {
            QTest::newRow(name) << QString(body).replace("PAD", kPadBy1) << outline << cause;
        };
        row("a pad's zeros count in an average",
            "%0 = conv(%x); %1 = nn.pad(%0, 0f, PAD); nn.avg_pool2d(%1, pool_size=[3, 3])",
            "layout_transform Conv2D Avgpool2D");
        row("but its own padding does not",
            "%0 = conv(%x); %1 = nn.pad(%0, 0f, PAD); nn.avg_pool2d(%1, pool_size=[3, 3], padding=[1, 1, 1, 1])",
            "layout_transform Conv2D; nn.pad nn.avg_pool2d", "nn.pad: as the pool's padding it would change");
        row("zeros beat negative data", "%0 = conv(%x); %1 = nn.pad(%0, 0f, PAD); nn.max_pool2d(%1, pool_size=[2, 2])",
            "layout_transform Conv2D; nn.pad nn.max_pool2d", "nn.pad: as the pool's padding it would change");
        row("but not a ReLU's",
            "%0 = conv(%x); %1 = nn.relu(%0); %2 = nn.pad(%1, 0f, PAD); nn.max_pool2d(%2, pool_size=[2, 2])",
            "layout_transform Conv2D+relu Maxpool2D");
        row("a window of nothing but the pad",
            "%0 = conv(%x); %1 = nn.relu(%0); %2 = nn.pad(%1, 0f, PAD); nn.max_pool2d(%2, pool_size=[1, 1])",
            "layout_transform Conv2D+relu; nn.pad nn.max_pool2d");
        row("a constant that is no bias", "%0 = conv(%x); add(%wp, %0)", "layout_transform Conv2D Sum2D");
        row("a vector along the width",
            "%0 = conv(%x); %1 = nn.max_pool2d(%0, pool_size=[3, 3]); %2 = conv(%1); add(%2, %wb)",
            "layout_transform Conv2D Maxpool2D Conv2D Sum2D");
        row("a scalar bias", "%0 = conv(%x); add(%0, 2f)", "layout_transform Conv2D+bias");
        row("computed weights", "%0 = exp(%wk); %1 = nn.conv2d(%x, %0); %2 = negative(%wb); nn.bias_add(%1, %2)",
            "layout_transform Conv2D+bias");
        row("a dropout", "%0 = conv(%x); %1 = nn.dropout(%0); %2 = %1.0; nn.relu(%2)", "layout_transform Conv2D+relu");
        row("a ReLU beside another reader", "%0 = conv(%x); %1 = nn.relu(%0); (%0, %1)",
            "layout_transform Conv2D; nn.relu", "nn.relu: Marvell takes it only as the one reader");
        row("a batch norm along the width",
            "%0 = conv(%x); %1 = nn.max_pool2d(%0, pool_size=[3, 3]); %2 = conv(%1); "
            "%3 = nn.batch_norm(%2, %wb, %wb, %wb, %wb, axis=3); %3.0",
            "layout_transform Conv2D Maxpool2D Conv2D; nn.batch_norm");
        row("a way over the host", "%0 = conv(%x); %1 = tanh(%0); %2 = add(%0, %1); conv(%2)",
            "layout_transform Conv2D | Sum2D Conv2D; tanh");
        row("a sum alone", "%0 = conv(%x); %1 = tanh(%0); add(%0, %1)", "layout_transform Conv2D; tanh add",
            "add: its region would have no convolution");
        row("a branch that can wait",
            "%0 = conv(%x); %1 = tanh(%0); %2 = conv(%1); %3 = nn.conv2d(%x, %wk, kernel_size=[1, 1], channels=4); "
            "add(%2, %3)",
            "layout_transform Conv2D | Conv2D layout_transform Conv2D Sum2D; tanh");
        row("a concatenation at the entry",
            "%0 = conv(%x); %1 = tanh(%0); %2 = conv(%1); %3 = (%1, %2); concatenate(%3, axis=1)",
            "layout_transform Conv2D | Conv2D; tanh concatenate", "concatenate: its region would read an input at");
        row("a concatenation of rows", "%0 = conv(%x); %1 = (%0, %0); concatenate(%1, axis=2)",
            "layout_transform Conv2D; concatenate", "concatenate: its axis is not 3");
        row("transpositions that cancel",
            "%0 = conv(%x); %1 = transpose(%0, axes=[0, 2, 3, 1]); %2 = nn.relu(%1); "
            "%3 = transpose(%2, axes=[0, 3, 1, 2]); conv(%3)",
            "layout_transform Conv2D+relu Conv2D");
        row("rows become columns", "%0 = conv(%x); %1 = transpose(%0, axes=[0, 1, 3, 2]); conv(%1)",
            "layout_transform Conv2D | Conv2D; transpose");
        row("a reshape of NCHW", "%0 = conv(%x); %1 = reshape(%0, newshape=[1, 4, 4, 9]); conv(%1)",
            "layout_transform Conv2D | reshape layout_transform Conv2D");
        row("a flattening behind the host",
            "%0 = conv(%x); %1 = tanh(%0); %2 = nn.batch_flatten(%1); nn.dense(%2, %wd)",
            "layout_transform Conv2D | FC; tanh");
        row("a mean is a global pool",
            "%0 = conv(%x); %1 = mean(%0, axis=[2, 3], keepdims=True); %2 = squeeze(%1, axis=[2, 3]); nn.matmul(%2, "
            "%wm)",
            "layout_transform Conv2D GlobalAvgpool2D squeeze FC");
        row("a pool inside an operator", "%0 = conv(%x); nn.lrn(%0, size=3)", "layout_transform Conv2D; nn.lrn",
            "nn.lrn: Marvell has no such layer");
        row("groups", "%0 = conv(%x); nn.conv2d(%0, %wg, groups=2)", "layout_transform Conv2D; nn.conv2d",
            "nn.conv2d: it has 2 groups and is not depthwise");
        row("a branch reads a region",
            "%0 = conv(%x); %1 = sum(%0); %2 = less(%1, 0f); %3 = if (%2) { conv(%0) } else { %0 }; conv(%3)",
            "layout_transform Conv2D | layout_transform Conv2D; sum less nn.conv2d if",
            "nn.conv2d: it is inside a branch");
    }
    void splitsAndKeepsTheMeaning()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, cause);
        const DocumentPtr model = relayOf(kFeatureMap, body);
        const MarvellFiles files(model);
        QCOMPARE(files.differenceFromModel(), QString());
        QTEST(files.outline(), "outline");
        QCOMPARE(problemCount(files.result.notes), 0);
        VERIFY_CONTAINS(hostLinesOf(forecastFor(model)), cause);
        QCOMPARE(hostLinesOf(*placementIn(files.result)), hostLinesOf(forecastFor(model)));
    }

    void anyTangleCanBeJoinedAndKeepsItsMeaning()
    {
        const QStringList steps{"conv(A)",
                                "conv(A)",
                                "tanh(A)",
                                "nn.relu(A)",
                                "add(A, B)",
                                "add(A, B)",
                                "nn.bias_add(A, %wb)",
                                "nn.bias_add(A, %wb, axis=3)",
                                "nn.max_pool2d(A, pool_size=[3, 3], padding=[1, 1, 1, 1])",
                                "nn.avg_pool2d(nn.pad(A, 0f, " + kPadBy1 + "), pool_size=[3, 3])",
                                "nn.max_pool2d(nn.pad(A, 0f, " + kPadBy1 + "), pool_size=[3, 3])",
                                "nn.conv2d(A, %wk, data_layout=\"NHWC\")",
                                "transpose(A, axes=[0, 2, 3, 1])",
                                "transpose(A, axes=[0, 3, 1, 2])",
                                "transpose(A, axes=[0, 1, 3, 2])",
                                "nn.max_pool2d(concatenate((A, B), axis=3), pool_size=[1, 2], strides=[1, 2])",
                                "add(A, nn.global_avg_pool2d(B))",
                                "reshape(nn.dense(reshape(A, newshape=[-1, 4]), %wm), newshape=[1, 4, 4, 4])"};
        QRandomGenerator random(3);
        qsizetype regions = 0;
        for (int trial = 0; trial < 80; ++trial) {
            QString body = "%0 = conv(%x);\n";
            constexpr int kLength = 14;
            for (int at = 1; at < kLength; ++at) {
                const auto earlier = [&](int reach) {
                    return '%' + QString::number(random.bounded(std::max(0, at - reach), at));
                };
                QString step = steps[random.bounded(steps.size())];
                step.replace("A", earlier(2)).replace("B", earlier(6));
                body += '%' + QString::number(at) + " = " + step + ";\n";
            }
            body += "(%13, %12, %7)";
            QString difference;
            const QString failure = failureOf([&] {
                const MarvellFiles files(relayOf("1, 4, 4, 4", body));
                regions += files.regions().size();
                difference = files.differenceFromModel();
            });
            QVERIFY2((failure + difference).isEmpty(), qPrintable(failure + difference + '\n' + body));
        }
        QVERIFY(regions > 120);
    }

    void thePartitionFileSaysHowToJoin()
    {
        const MarvellFiles files(documentAt(fixturePath("marvell/two_regions/source.json")));
        QCOMPARE(files.regions().at(0)["inputs"][0]["layout"], "NCHW");
        QCOMPARE(files.regions().at(0)["inputs"][0]["from"], "input");
        QCOMPARE(
            files.regions().at(0)["outputs"][0],
            jsonLiteral("{'dtype': 'float32', 'shape': [1, 8, 8, 4], 'layout': 'NHWC', 'permutation': [0, 2, 3, 1], "
                        "'source': 'bias_add_0', 'source_name': null, 'source_shape': [1, 4, 8, 8], "
                        "'source_layout': 'NCHW', 'to': ['host']}"));
        QCOMPARE(files.regions().at(1)["inputs"][0]["source"], "sigmoid_0");
        QCOMPARE(files.regions().at(1)["inputs"][0]["from"], "host");
        const ChangeList& changes = *files.result.outputs.front().changes;
        QCOMPARE(changes.groups().size(), 4U);
        QCOMPARE(changes.groups()[1].reason, "sigmoid: Marvell has no such layer.");
        QCOMPARE(changes.change(3, 0).after, "as Conv2D");
        QCOMPARE(drawn(files.result.outputs.front().document).operatorCounts().value("region"), 2);
    }

    void aWrongPartitionFileIsNoticed_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QByteArray>("value");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* path, const char* value, const char* expected) {
            QTest::addRow("%s=%s", path, value) << path << QByteArray(value) << expected;
        };
        row("regions/1/inputs/0/permutation", "[0, 3, 2, 1]", "element 0 is");
        row("regions/1/inputs/0/permutation", "[0, 2, 3, 9]", "in the order [0,2,3,9]");
        row("regions/1/inputs/0/source", "'bias_add_0'", "element 0 is");
        row("regions/1/inputs/0/source", "'nothing'", "no value named nothing");
        row("regions/1/outputs", "[]", "gives 1 tensors");
        row("regions/1/outputs", "3", "its outputs must be a list");
        row("regions", "[]", "no region gives its result");
        row("marvell_partition", "2", "only version 1");
    }
    void aWrongPartitionFileIsNoticed()
    {
        QFETCH(const QString, path);
        QFETCH(const QByteArray, value);
        QFETCH(const QString, expected);
        MarvellFiles files(documentAt(fixturePath("marvell/two_regions/source.json")));
        files.json["partition.json"] = withValueAt(files.json["partition.json"], path, jsonLiteral(value)).toObject();
        QString difference;
        const QString failure = failureOf([&] { difference = files.differenceFromModel(); });
        VERIFY_CONTAINS(failure + difference, expected);
    }

    void regionsInTheWrongOrderAreNoticed()
    {
        MarvellFiles files(documentAt(fixturePath("marvell/two_regions/source.json")));
        files.json["partition.json"]["regions"] = QJsonArray{files.regions().at(1), files.regions().at(0)};
        VERIFY_CONTAINS(failureOf([&] { files.joined(); }), "that of a later one");
    }

    void aRefusalSaysWhatWouldHelp()
    {
        const auto refusal = [](const DocumentPtr& model) { return failureOf([&] { MarvellFiles{model}; }); };
        VERIFY_CONTAINS(refusal(relayOf("9, 4, 6, 6", "conv(%x)")), "1 × nn.conv2d (its batch is 9, above 8)");
        VERIFY_CONTAINS(refusal(relayOf("f1, 4, 6, 6", "conv(%x)")), "it works on float16, not float32");
        const DocumentPtr open = relayOf("?, 4, 6, 6", "conv(%x)");
        VERIFY_CONTAINS(refusal(open), "(its batch is not static). An input has no static shape; --shape");
        QCOMPARE(MarvellFiles(open, builtInOperators(), {{{"x", {2, 4, 6, 6}}}}).differenceFromModel(), QString());

        const DocumentPtr unbound = relayOf(kFeatureMap, "%0 = conv(%x); nn.relu(%0)", false);
        VERIFY_CONTAINS(refusal(unbound), "lacks the values of 1 weight (wk), and with them Marvell would take 2 of 2");
        VERIFY_CONTAINS(forecastFor(unbound).assumption, "1 weight (wk)");
        QCOMPARE(forecastFor(unbound).share(), "2 of 2 operators, in 1 region");
    }

    void aKernelThatIsAnInputIsABareOperator()
    {
        const MarvellFiles files(relayOf(kFeatureMap, "conv(%x)", false));
        QCOMPARE(files.outline(), "layout_transform bare");
        QCOMPARE(files.regions().at(0)["inputs"][1]["layout"], "OHWI");
        QCOMPARE(files.differenceFromModel(), QString());
        VERIFY_CONTAINS(linesOf(files.result.notes),
                        "warning: region tvmgen_mrvl_main_0, node 3 (nn.conv2d): this is a bare");
    }

    void anUnknownOperatorStaysOnTheHost()
    {
        const QByteArray model = fileBytes(fixturePath("marvell/two_regions/source.json"));
        const MarvellFiles files(documentOf(QByteArray(model).replace("\"nn.softmax\"", "\"acme.vote\"")));
        VERIFY_CONTAINS(files.outline(), "FC+bias; sigmoid acme.vote");
        VERIFY_CONTAINS(hostLinesOf(*placementIn(files.result)), "acme.vote: irscope does not know");
    }

    void aBatchNormThatTrainsSaysSo()
    {
        VERIFY_CONTAINS(hostLinesOf(forecastFor(documentOf(fileBytes(fixturePath("relax/0.19/changed_meaning.json"))))),
                        "relax.nn.batch_norm: it takes the batch's own statistics");
    }

    void anOperatorFileChangesThePartition()
    {
        const QTemporaryDir folder;
        const auto with = [&](const QByteArray& entry) {
            writeFile(folder.filePath("ops.json"),
                      QByteArray("{'format_version': 1, 'operators': [{" + entry + "}]}").replace('\'', '"'));
            return makeOperatorRegistry({folder.filePath("ops.json")});
        };
        const DocumentPtr model = relayOf(kFeatureMap, "%0 = conv(%x); %1 = nn.relu(%0); %2 = tanh(%1); conv(%2)");
        const auto outline = [&](const QByteArray& entry) { return MarvellFiles(model, *with(entry)).outline(); };
        QCOMPARE(outline("'name': 'tanh', 'marvell_conditions': ['rank 4']"),
                 "layout_transform Conv2D+relu bare Conv2D");
        QCOMPARE(outline("'name': 'nn.conv2d', 'marvell_fuses': ['bias']"),
                 "layout_transform Conv2D | Conv2D; nn.relu tanh");
        QCOMPARE(hostLinesOf(forecastFor(model, with("'name': 'tanh', 'marvell_conditions': ['rank 2']"))),
                 "tanh: its input has rank 4, not 2\n");
        VERIFY_CONTAINS(failureOf([&] { outline("'name': 'tanh', 'marvell_conditions': ['rnak 4']"); }),
                        "there is no condition \"rnak\"");

        const DocumentPtr module = documentAt(fixturePath("marvell/two_regions/module.json"));
        const MarvellFiles tested(module, *with("'name': 'nn.dense', 'marvell_conditions': ['weight_rank 3']"));
        QCOMPARE(tested.json, MarvellFiles(module).json);
        VERIFY_CONTAINS(
            linesOf(tested.result.notes),
            "(mrvl.fc_ni2no): Marvell's conditions would leave it on the host: its weight has rank 2, not 3");
    }

    void aDeepModelNeedsNoStack()
    {
        constexpr int kDepth = 5'000;
        QString body = "%0 = exp(%wm); %1 = nn.dense(%x, %wm);\n";
        for (int at = 2; at < 2 * kDepth; at += 2)
            body += QString("#%1 = negative(#%2); #%3 = nn.dense(#%4, #%1);\n")
                        .arg(at)
                        .arg(at - 2)
                        .arg(at + 1)
                        .arg(at - 1)
                        .replace('#', '%');
        const DocumentPtr model = relayOf("1, 4", body + '%' + QString::number(2 * kDepth - 1));
        QCOMPARE(forecastFor(model).share(), "5,000 of 5,000 operators, in 1 region");
    }
};

IRSCOPE_SUITE(MarvellPartitionTest)
#include "tst_marvell_partition.moc"
