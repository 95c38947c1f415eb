#include "model/catalog/catalog.h"
#include "model/catalog/lifters.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QRandomGenerator>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

const QString kSymbol = u"tvmgen_mrvl_main_0"_s;

QString marvellFixture(const QString& relative)
{
    return fixturePath(u"marvell/"_s + relative);
}

QString corpus(const QString& relative)
{
    return sharedPath(u"corpus/marvell/"_s + relative);
}

ConversionResult exportedRegions(const DocumentPtr& document, bool keepsIntermediate = true)
{
    const ConversionSettings settings{{u"keep-intermediate"_s, keepsIntermediate ? u"true"_s : u"false"_s}};
    return convertedTo("marvell", document, settings);
}

QJsonObject jsonOf(const ConversionOutput& output)
{
    return QJsonDocument::fromJson(writtenBytes(output.document)).object();
}

/// The first place where two values differ, or nothing.
QString difference(const QJsonValue& actual, const QJsonValue& expected)
{
    if (actual == expected)
        return {};
    for (const QString& key : actual.toObject().keys() + expected.toObject().keys()) {
        if (actual[key] != expected[key])
            return key + u'/' + difference(actual[key], expected[key]);
    }
    for (qsizetype item = 0; item < actual.toArray().size(); ++item) {
        if (actual[item] != expected[item])
            return QString::number(item) + u'/' + difference(actual[item], expected[item]);
    }
    return QString::fromUtf8(QJsonDocument(QJsonArray{actual, expected}).toJson(QJsonDocument::Compact));
}

void compareFiles(const ConversionResult& result, const QString& folder)
{
    QStringList names;
    for (const ConversionOutput& output : result.outputs) {
        names << output.fileName;
        const QString differs = difference(jsonOf(output), jsonFile(folder + u'/' + output.fileName));
        QVERIFY2(differs.isEmpty(), qPrintable(output.fileName + u": "_s + differs));
    }
    names.sort();
    QCOMPARE(names, QDir(folder).entryList({u"tvmgen_*"_s}, QDir::Files, QDir::Name));
}

/// Adds a row for each case folder below the fixtures and the corpus that has the file.
void addCases(const QString& file, bool isEdge, int inFixtures, int inCorpus)
{
    int count = 0;
    QTest::addColumn<QString>("folder");
    for (const QString& root : {marvellFixture({}), corpus({})}) {
        for (const QString& path : filesBelow(root, file)) {
            const QString folder = QFileInfo(path).path();
            if (folder.contains("/edge/"_L1) == isEdge && !folder.endsWith("no_region"_L1)) {
                QTest::newRow(qPrintable(folder.section(u'/', isEdge ? -4 : -3))) << folder;
                ++count;
            }
        }
    }
    QCOMPARE(count, inFixtures + (hasCorpus() ? inCorpus : 0));
}

/// A module with each text replaced in turn.
DocumentPtr editedModule(const QString& name, const QList<std::pair<QByteArray, QByteArray>>& edits)
{
    QByteArray text = QJsonDocument(jsonFile(marvellFixture(name + u"/module.json"_s))).toJson(QJsonDocument::Compact);
    for (const auto& [before, after] : edits)
        text.replace(before, after);
    return documentOf(text);
}

} // namespace

class TestMarvell : public QObject {
    Q_OBJECT

private slots:
    void theWholeCorpusIsRun()
    {
        REQUIRE_CORPUS();
        QCOMPARE(filesBelow(corpus({}), u"module.json"_s).size(), 48);
    }

    void exportEqualsTvm_data() { addCases(u"module.json"_s, false, 2, 24); }
    void exportEqualsTvm()
    {
        QFETCH(QString, folder);
        const ConversionResult result = exportedRegions(openWithCompanions(folder + u"/module.json"_s));
        compareFiles(result, folder);
        // The region of transpose was built by hand, with two layers that no partitioner would take.
        QCOMPARE(linesOf(result.notes).count("would leave it on the host"_L1), folder.endsWith("transpose"_L1) ? 2 : 0);
        QCOMPARE(std::ssize(result.notes), folder.endsWith("pool_pad"_L1)    ? 1
                                           : folder.endsWith("transpose"_L1) ? 2
                                                                             : 0);
        for (const ConversionOutput& output : result.outputs)
            QCOMPARE(problemLines(output.document), QString());
    }

    /// The partitioner has already put the pad into the layer, so the files are TVM's although the mean differs.
    void aPadInAPartitionedAverageKeepsTvmsFilesAndIsWarnedOf()
    {
        const ConversionResult result = exportedRegions(openWithCompanions(marvellFixture(u"pool_pad/module.json"_s)));
        compareFiles(result, marvellFixture(u"pool_pad"_s));
        QVERIFY(linesOf(result.notes).startsWith("warning: "_L1));
        VERIFY_CONTAINS(linesOf(result.notes), "count_include_pad is 0");
    }

    void edgeCasesDoWhatTheIndexSays_data() { addCases(u"module.json"_s, true, 6, 23); }
    void edgeCasesDoWhatTheIndexSays()
    {
        QFETCH(QString, folder);
        const QString name = folder.section(u'/', -1);
        const QString product = jsonFile(folder + u"/../index.json"_s).value(name)["product"_L1].toString();
        const DocumentPtr module = openWithCompanions(folder + u"/module.json"_s);
        if (product == "refuse"_L1) {
            static const QMap<QString, QString> kCauses{
                {u"head_is_constant"_s, u"_const_1): output 1 is this constant"_s},
                {u"pad_nonzero"_s, u"(mrvl.conv2d_nhwc2nhwc): its pad fills with 1.5"_s},
                {u"pad_channels"_s, u"(mrvl.conv2d_nhwc2nhwc): its pad has the widths"_s},
                {u"pad_reflect"_s, u"(mrvl.conv2d_nhwc2nhwc): its pad has the mode \"reflect\""_s},
                {u"reshape_rank_3"_s, u"(mrvl.reshape): its input has the shape"_s},
                {u"squeeze_rank_5"_s, u"(mrvl.squeeze): its input has the shape"_s}};
            VERIFY_CONTAINS(failureOf([&] { exportedRegions(module); }), kCauses.value(name, kSymbol));
            return;
        }
        const ConversionResult result = exportedRegions(module);
        compareFiles(result, folder + u"/expected"_s);
        QCOMPARE(linesOf(result.notes).contains("warning: "_L1), product == "export_with_warning"_L1);
        const QString problems = problemLines(result.outputs.front().document);
        QCOMPARE(problems, name == "batch_16"_L1
                               ? u"error: batch_size: the batch is 16, but Marvell's backend takes at most 8\n"_s
                               : QString());
    }

    void serializerGraphGivesTheBackendFile_data() { addCases(u"*0.graph.json"_s, false, 2, 24); }
    void serializerGraphGivesTheBackendFile()
    {
        QFETCH(QString, folder);
        for (const QString& path : filesBelow(folder, u"*.graph.json"_s)) {
            const ConversionResult result = exportedRegions(openWithCompanions(path));
            QCOMPARE(result.outputs.size(), 1U);
            QVERIFY(result.outputs[0].fileName.endsWith(".backend.json"_L1));
            QCOMPARE(difference(jsonOf(result.outputs[0]), jsonFile(folder + u'/' + result.outputs[0].fileName)),
                     QString());
            VERIFY_CONTAINS(linesOf(result.notes), "holds no weights");
        }
    }

    void tvmsOwnEdgeGraphsAreMendedOrReported()
    {
        REQUIRE_CORPUS();
        const QMap<QString, QString> reports{{u"head_is_constant"_s, u"output 1 is this constant"_s},
                                             {u"shared_constant"_s, u"so that is written"_s},
                                             {u"concat_same_operand"_s, u"its inputs have 3 channels"_s},
                                             {u"concat_five"_s, u"from_tuple_idx has 1 item for 5 inputs"_s},
                                             {u"pad_and_padding"_s, u"its window and padding do not turn"_s},
                                             {u"pad_channels"_s, u"its kernel"_s},
                                             {u"squeeze_rank_5"_s, u"it expects [1]"_s}};
        const QStringList paths = filesBelow(corpus(u"edge"_s), u"*.graph.json"_s);
        QCOMPARE(paths.size(), 38);
        for (const QString& path : paths) {
            const QString name = path.section(u'/', -3, -3);
            if (name == "pad_nonzero"_L1) // the value is gone without a trace
                continue;
            ConversionResult result;
            const QString failure = failureOf([&] { result = exportedRegions(openWithCompanions(path)); });
            if (path.contains("/tvm/"_L1) && reports.contains(name)) {
                VERIFY_CONTAINS(failure + linesOf(result.notes), reports[name]);
                continue;
            }
            QCOMPARE(failure, QString());
            const QString expected = corpus(u"edge/%1/expected/%2"_s.arg(name, result.outputs[0].fileName));
            QCOMPARE(difference(jsonOf(result.outputs[0]), jsonFile(expected)), QString());
        }
    }

    void checkFindsTvmsMiscompilations()
    {
        REQUIRE_CORPUS();
        const QMap<QString, QString> findings{
            {u"input_used_twice/tvm/tvmgen_mrvl_main_0-nodes.json"_s, u"its input_id is not its position"_s},
            {u"inputs_out_of_order/tvm/tvmgen_mrvl_main_0-nodes.json"_s, u"it expects [1,4], but node 1 gives [1,6]"_s},
            {u"multi_output_node/tvm/tvmgen_mrvl_main_0-nodes.json"_s, u"its kernel"_s},
            {u"multi_output_node/tvm/tvmgen_mrvl_main_0.graph.json"_s, u"is none of its inputs"_s},
            {u"rename_collision/tvm/tvmgen_mrvl_main_1-nodes.json"_s, u"_1_const_2 is missing from"_s},
            {u"batch_16/tvm/tvmgen_mrvl_main_0.graph.json"_s, u"the batch is 16"_s}};
        for (const QString& file : findings.keys())
            VERIFY_CONTAINS(problemLines(openWithCompanions(corpus(u"edge/"_s + file))), findings[file]);
    }

    void intermediateFilesAreOptionalAndChangesAreListed()
    {
        const DocumentPtr module = openWithCompanions(marvellFixture(u"two_regions/module.json"_s));
        const ConversionResult result = exportedRegions(module, false);
        QCOMPARE(result.outputs.size(), 4U);
        QCOMPARE(result.outputs[2].fileName, u"tvmgen_mrvl_main_1-nodes.json"_s);
        QVERIFY(writtenBytes(result.outputs[0].document).startsWith("{\n  \"arg_nodes\": [\n    0\n"));
        const ChangeList& changes = *result.outputs[2].changes;
        QString listed;
        for (Index group = 0; group < changes.groups().size(); ++group) {
            const Change last = changes.change(group, changes.groups()[group].count - 1);
            listed +=
                u"%1 %2: %3 > %4\n"_s.arg(changes.groups()[group].count).arg(last.subject, last.before, last.after);
        }
        VERIFY_CONTAINS(listed, "7 tvmgen_mrvl_main_1_const_6: float32[1,5] > \n");
        VERIFY_CONTAINS(listed, "2 nn.fc_ni2no: nn.fc_ni2no > tvmgen_mrvl_main_1\n");
        VERIFY_CONTAINS(listed, "2 heads[0]: [9, 0, 0] > [2, 0, 0]\n");
        VERIFY_CONTAINS(listed, "3 nn.fc_ni2no attrs: shape: [[[1,5]]]");
        VERIFY_CONTAINS(listed, "4 num_subgraph_outputs:  > \"1\"");
        const Change renamed = changes.change(1, 1);
        QCOMPARE(module->records().typeName(renamed.sourceRecord), u"relay.Call"_s);
        QCOMPARE(result.outputs[2].document->records().summary(renamed.resultRecord), renamed.after);
    }

    void eachStepDrawsWithItsConstants()
    {
        const QString stem = marvellFixture(u"two_regions/tvmgen_mrvl_main_1"_s);
        const QJsonObject consts = jsonFile(stem + u"-consts.json"_s);
        for (const QString& ending : {u".graph.json"_s, u".backend.json"_s, u"-nodes.json"_s}) {
            const DocumentPtr document = openWithCompanions(stem + ending);
            const bool isGraph = ending.startsWith(".graph"_L1);
            QCOMPARE(document->formatId(), isGraph ? u"tvm-byoc"_s : u"marvell"_s);
            QCOMPARE(document->records().count(), isGraph ? 10U : 3U);
            QCOMPARE(problemLines(document), QString());
            const Graph graph = drawn(document);
            QCOMPARE(std::ranges::count_if(graph.values, [](const Value& value) { return !!value.tensor; }), 7);
            const Node& dense = *std::ranges::find(graph.nodes, isGraph ? u"nn.fc_ni2no"_s : u"FC"_s, &Node::op);
            QCOMPARE(graph.typeText(graph.mainValue(dense)), u"float32[1,5]"_s);
            QCOMPARE(findAttribute(graph.attributesOf(dense), u"units")->typeName(), u"int64"_s);
            const Operand& bias = graph.operandsOf(dense).back();
            QCOMPARE(bias.role, u"bias"_s);
            QCOMPARE(QString::fromLatin1(graph.values[bias.value].tensor->bytes(0, 100).toBase64()),
                     consts["tvmgen_mrvl_main_1_const_1"_L1]["data_base64"_L1].toString());
        }
        QCOMPARE(drawn(openWithCompanions(stem + u"-consts.json"_s)).nodes.size(), 7U);
        QCOMPARE(documentOf("{}", u"x-consts.json"_s)->formatId(), u"marvell"_s);
    }

    void damageIsReported_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QByteArray>("value");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* path, const char* value, const char* expected) {
            QTest::addRow("%s=%s", path, value) << path << QByteArray(value) << expected;
        };
        row("graph/nodes/2/inputs/0", "[7, 0, 0]", "input 0 refers to node 7, but the file has 3 nodes");
        row("graph/heads/0", "[2, 1, 0]", "head 0 refers to output 1 of node 2");
        row("graph/batch_size", "'9'", "error: batch_size: the batch is 9");
        row("graph/num_subgraph_inputs", "1", "num_subgraph_inputs: must be \"1\"");
        row("graph/nodes/1/attrs/shape", "", "output 0 has no static shape");
        row("graph/nodes/2/attrs/shape", "[[1, '5']]", "the shape of output 0 has a number written as text");
        row("consts/tvmgen_mrvl_main_1_const_1/shape", "[1, '5']", "its shape has a number written as text");
        row("graph/nodes/2/attrs/bias_const_name", "", "num_inputs is \"3\", but should be \"2\"");
        row("consts/tvmgen_mrvl_main_1_const_1", "", "error: node 2 (tvmgen_mrvl_main_1): its bias constant");
        row("consts/tvmgen_mrvl_main_1_const_1/data_base64", "'AAAA'", "it holds 3 bytes, but float32[1,5] takes 20");
        row("consts/tvmgen_mrvl_main_1_const_1/data_base64", "'A?'", "not base64");
        row("consts/tvmgen_mrvl_main_1_const_0/shape", "[48, 5]", "is float32[5,48], but");
    }
    void damageIsReported()
    {
        QFETCH(QString, path);
        QFETCH(QByteArray, value);
        QFETCH(QString, expected);
        const QString stem = marvellFixture(u"two_regions/tvmgen_mrvl_main_1"_s);
        const QJsonObject pair{{u"graph"_s, jsonFile(stem + u"-nodes.json"_s)},
                               {u"consts"_s, jsonFile(stem + u"-consts.json"_s)}};
        const QJsonValue damaged = withValueAt(pair, path, jsonLiteral(value));
        const DocumentPtr alone = documentOf(damaged["graph"_L1]);
        VERIFY_CONTAINS(problemLines(alone), "its consts file is missing");
        const DocumentPtr both = alone->withCompanion(documentOf(damaged["consts"_L1]));
        VERIFY_CONTAINS(problemLines(both), expected);
        QVERIFY(drawn(both).nodes.size() >= 10);
    }

    void anExtentIsShownHoweverItIsWrittenOrElseAWarning()
    {
        for (const QString& ending : {u".graph.json"_s, u"-nodes.json"_s}) {
            const QByteArray file =
                QJsonDocument(jsonFile(marvellFixture(u"two_regions/tvmgen_mrvl_main_1"_s + ending)))
                    .toJson(QJsonDocument::Compact);
            const auto shown = [&](const QByteArray& shape) {
                Progress progress;
                std::vector<Diagnostic> notes;
                const Graph graph = documentOf(QByteArray(file).replace("[1,5]", shape))
                                        ->buildGraph(builtInOperators(), notes, progress);
                const Node& output = graph.nodes[graph.nodesOfKind(0, NodeKind::Output).front()];
                return linesOf(notes) + graph.typeText(graph.mainValue(output));
            };
            QCOMPARE(shown(R"([1.0,"7"])"), u"float32[1,7]"_s);
            VERIFY_CONTAINS(shown(R"([1,"x"])"), "its type is missing or cannot be read");
        }
    }

    void anyValueInARegionFileIsSurvived()
    {
        const QJsonArray values = jsonLiteral("[null, -1, 2147483647, '0', 'const', [], {}, [['x']]]").toArray();
        QRandomGenerator random(1);
        int exports = 0;
        for (const QString& ending : {u".graph.json"_s, u"-nodes.json"_s, u"-consts.json"_s}) {
            const QJsonObject whole = jsonFile(marvellFixture(u"two_regions/"_s + kSymbol + ending));
            for (const QString& path : pathsIn(whole)) {
                failureOf([&] {
                    const DocumentPtr document =
                        documentOf(withValueAt(whole, path, values[random.bounded(values.size())]));
                    problemLines(document);
                    drawn(document);
                    const DocumentPtr backend = exportedRegions(document).outputs.at(0).document;
                    ++exports;
                    QCOMPARE(std::ranges::count(drawn(backend).operands, kNone, &Operand::value), 0);
                });
            }
        }
        QVERIFY(exports > 50);
    }

    void anyReferenceInAModuleIsSurvived()
    {
        const QJsonObject whole = jsonFile(marvellFixture(u"edge/pad_and_padding/module.json"_s));
        const QStringList paths = pathsIn(whole).filter(QRegularExpression(u"^nodes/\\d+/(attrs|data)/"_s));
        QRandomGenerator random(2);
        int refusals = 0;
        constexpr int kTrials = 400;
        for (int trial = 0; trial < kTrials; ++trial) {
            const QString& path = paths[random.bounded(paths.size())];
            const qint64 target = random.bounded(whole["nodes"_L1].toArray().size());
            const QJsonValue damaged =
                withValueAt(whole, path, path.contains("/data/"_L1) ? QJsonValue(target) : QString::number(target));
            refusals += !failureOf([&] { exportedRegions(documentOf(damaged), false); }).isEmpty();
        }
        QVERIFY(refusals > 0 && refusals < kTrials);
    }

    void whatTheFormatCannotHoldIsRefused_data()
    {
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QByteArray>("after");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* before, const char* after, const char* expected) {
            QTest::newRow(after) << QByteArray(before) << QByteArray(after) << expected;
        };
        row("\"nn.relu\"", "\"tanh\"", "its body has tanh where nn.conv2d should be");
        row("\"mrvl.fc_ni2no\"", "\"acme.fc\"", "its Composite, \"acme.fc\", is none of Marvell's");
        row("\"OHWI\"", "\"HWIO\"", "its kernel_layout is \"HWIO\", not OHWI");
        row("\"nn.batch_flatten\"", "\"copy\"", "its body holds copy, which the layer would lose");
        row("\"tvmgen_mrvl_main_1\"", "\"TVMGEN_mrvl_main_0\"", "another region's files would have the same names");
    }
    void whatTheFormatCannotHoldIsRefused()
    {
        QFETCH(QByteArray, before);
        QFETCH(QByteArray, after);
        QFETCH(QString, expected);
        // Past the route's check, which would refuse some of these as ill typed.
        const DocumentPtr module = editedModule(u"two_regions"_s, {{before, after}});
        Progress progress;
        const Graph graph = drawn(module);
        const program::Program lifted = liftDocument(*module, builtInOperators(), {}, progress);
        const Conversion& marvell = *findConversion(u"marvell"_s);
        VERIFY_CONTAINS(failureOf([&] {
                            marvell.writeProgram({*module, graph, lifted}, {}, builtInOperators(), progress);
                        }),
                        expected);
    }

    void aDeepRegionNeedsNoStack()
    {
        constexpr int kDepth = 20'000;
        // The last dense layer is called again and again, on its own result.
        QJsonObject module = jsonFile(marvellFixture(u"edge/shared_constant/module.json"_s));
        QJsonArray records = module.value("nodes"_L1).toArray();
        const Graph graph = drawn(documentOf(module));
        const Index region = graph.findFunction(kSymbol);
        qint64 last = graph.nodes[graph.nodesOfKind(region, NodeKind::Call).back()].record;
        const QJsonValue call = records.at(last);
        for (int added = 2; added < kDepth; ++added) {
            records.append(QJsonObject{{u"type_key"_s, u"Array"_s}, {u"data"_s, QJsonArray{last}}});
            last = records.size();
            records.append(withValueAt(call, u"attrs/args"_s, QString::number(last - 1)));
        }
        module.insert("nodes"_L1, withValueAt(records, u"%1/attrs/body"_s.arg(graph.functions[region].record),
                                              QString::number(last)));
        const ConversionResult result = exportedRegions(documentOf(module), false);
        QCOMPARE(result.outputs[0].document->records().count(), kDepth + 1U);
        QCOMPARE(result.outputs[1].document->records().count(), kDepth + 0U);
    }

    void aDamagedWeightIsRefused()
    {
        const QJsonObject module = jsonFile(marvellFixture(u"edge/shared_constant/module.json"_s));
        const QString weight = module["b64ndarrays"_L1][0].toString();
        for (const QString& damaged :
             {weight.chopped(8), QString(weight).replace(weight.size() - 20, 8, u"????????"_s)}) {
            const DocumentPtr document = documentOf(withValueAt(module, u"b64ndarrays/0"_s, damaged));
            QVERIFY(!failureOf([&] { exportedRegions(document); }).isEmpty());
        }
    }

    void aFaultOnTheHostIsOnlyAWarning()
    {
        const ConversionResult result =
            exportedRegions(editedModule(u"two_regions"_s, {{"\"sigmoid\"", "\"acme.gate\""}}));
        compareFiles(result, marvellFixture(u"two_regions"_s));
        VERIFY_CONTAINS(linesOf(result.notes), "outside the regions");
    }

    void aSymbolCannotLeaveTheFolder()
    {
        const ConversionResult result =
            exportedRegions(editedModule(u"two_regions"_s, {{"tvmgen_mrvl_main_0", "../up/x"}}));
        QCOMPARE(result.outputs[0].fileName, u"_._up_x-nodes.json"_s);
        QCOMPARE(jsonOf(result.outputs[0]).value("symbol"_L1).toString(), u"../up/x"_s);
        VERIFY_CONTAINS(linesOf(result.notes), "no safe file name");
    }

    void aModuleOfWhichMarvellTakesNothingIsRefusedWithTheCauses()
    {
        const QString failure =
            failureOf([] { exportedRegions(openWithCompanions(marvellFixture(u"no_region/module.json"_s))); });
        VERIFY_CONTAINS(failure, "would take 0 of 2 operators");
        VERIFY_CONTAINS(failure, "nn.max_pool2d (its region would have no convolution and no dense layer)");
        VERIFY_CONTAINS(failureOf([] {
                            exportedRegions(
                                openWithCompanions(marvellFixture(u"two_regions/"_s + kSymbol + u"-nodes.json"_s)));
                        }),
                        "already in Marvell's format");
    }
};

IRSCOPE_SUITE(TestMarvell)
#include "tst_marvell.moc"
