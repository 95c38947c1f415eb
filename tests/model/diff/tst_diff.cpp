#include "model/analysis/snapshot.h"
#include "model/catalog/catalog.h"
#include "model/catalog/common_release.h"
#include "model/registry/operator_registry.h"
#include "tests/model/diff/diff_support.h"
#include "tests/model/tvm/upgrade/sketch.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/json_documents.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonArray>
#include <QTest>

#include <cmath>

using namespace irscope;
using namespace irscope::test;

namespace {

Graph graphOf(const QString& path)
{
    return snapshotOf(fileBytes(path))->graph;
}

QString textOfComparison(const SnapshotPtr& before, const SnapshotPtr& after)
{
    Progress progress;
    const Comparison found = compareInCommonRelease(before, after, progress);
    return textOf(*found.diff, found.before->graph, found.after->graph);
}

QString textOfComparison(const QByteArray& before, const QByteArray& after)
{
    return textOfComparison(snapshotOf(before), snapshotOf(after));
}

QString compared(const DiffSketch& before, const DiffSketch& after)
{
    return textOfDiff(before.graph(), after.graph());
}

/// x → conv(w) → relu → out.
struct Layer : DiffSketch {
    Index x = add("input", {}, "x");
    Index weight = addConstant(tensorOf<float>("float32", {1, 2, 3, 4}));
    Index conv = add("conv", {x, weight}, "conv");
    Index relu = add("relu", {conv}, "relu");
    Index output = add("output", {relu});
};

QString comparedAttributes(const AttributeValue& before, const AttributeValue& after)
{
    Layer first;
    Layer second;
    first.steps[first.relu].attributes = {{"a", before}};
    second.steps[second.relu].attributes = {{"a", after}};
    return compared(first, second);
}

/// main(x) calls each of `callees` in turn. A function f applies `bodies[f]` to its parameter.
Graph moduleOf(const QMap<QString, QString>& bodies, const QStringList& callees, bool areKernels = false)
{
    GraphBuilder builder;
    const auto addStep = [&](const Node& node, Index value) {
        const Index added = builder.addNode(node);
        builder.setOperands(added, std::vector<Operand>{{value}});
        return added;
    };
    const auto addInput = [&](Index function) {
        return builder.resultOf(builder.addNode({.kind = NodeKind::Input, .function = function}));
    };
    QMap<QString, Index> functions{{"main", builder.addFunction({.name = "main"})}};
    for (const QString& name : bodies.keys()) {
        const Index function = functions[name] = builder.addFunction({.name = name});
        Node node{.function = function, .op = bodies[name]};
        if (areKernels) {
            node = {.kind = NodeKind::Structure, .function = function, .op = "loops"};
            builder.graph().functions[function].kind = FunctionKind::Kernel;
            builder.graph().functions[function].listing = [code = bodies[name]] { return code; };
        }
        builder.addOutput(function, builder.resultOf(addStep(node, addInput(function))));
    }
    Index value = addInput(0);
    for (const QString& callee : callees) {
        const Index call = addStep({.kind = NodeKind::Call, .function = 0, .op = "call", .label = callee}, value);
        builder.setBodies(call, {&functions[callee], 1});
        value = builder.resultOf(call);
    }
    builder.addOutput(0, value);
    Progress progress;
    return std::move(builder).finish(progress);
}

} // namespace

class TestDiff : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void comparesNumbersByExactValue()
    {
        QCOMPARE(comparedAttributes({qQNaN()}, {-qQNaN()}), "");
        QCOMPARE(comparedAttributes({std::int32_t{-3}}, {std::int64_t{-3}}), "");
        QCOMPARE(comparedAttributes({0.5F}, {0.5}), "");
        QCOMPARE(comparedAttributes({0.1}, {std::nextafter(0.1, 1)}), "~relu attribute a: 0.1 > 0.10000000000000002");
        QCOMPARE(comparedAttributes({0.0}, {-0.0}), "~relu attribute a: 0 > -0");
        QCOMPARE(comparedAttributes({std::int64_t{-1}}, {~std::uint64_t{0}}),
                 "~relu attribute a: -1 > 18446744073709551615");
        QCOMPARE(comparedAttributes({std::int64_t{(1LL << 53) + 1}}, {std::int64_t{1LL << 53}}),
                 "~relu attribute a: 9007199254740993 > 9007199254740992");
        QCOMPARE(comparedAttributes({std::int32_t{1}}, {u"1"_s}), "~relu attribute a: 1 (int32) > 1 (string)");
    }

    void aPaddingEqualsItsLongForm()
    {
        const auto padded = [](const char* name, const QList<int>& numbers) {
            AttributeValue::List list;
            for (const int number : numbers)
                list.push_back({number});
            Layer layer;
            layer.steps[layer.conv].attributes = {{name, {list}}};
            return layer;
        };
        QCOMPARE(compared(padded("padding", {1, 2}), padded("padding", {1, 2, 1, 2})), "");
        QCOMPARE(compared(padded("padding", {1}), padded("padding", {1, 1, 1, 1})), "");
        QVERIFY(!compared(padded("padding", {1, 2}), padded("padding", {1, 1, 2, 2})).isEmpty());
        QVERIFY(!compared(padded("shape", {1, 2}), padded("shape", {1, 2, 1, 2})).isEmpty());
    }

    void measuresChangedWeights()
    {
        const Layer before;
        Layer after;
        after.steps[after.weight].tensor = tensorOf<float>("float32", {1, 2.5, 3, 2});
        const GraphDiff diff = diffOf(before.graph(), after.graph());
        QCOMPARE(compared(before, after), "~conv weight operand 1: float32[4] 1, 2, 3, 4 > float32[4] 1, 2.5, 3, 2");
        const TensorDistance distance = diff.changed[0].differences[0].distance.value_or(TensorDistance());
        QCOMPARE(distance.differingCount, 2);
        QCOMPARE(distance.largest, 2.0);
        QCOMPARE(distance.mean, 0.625);
        QCOMPARE(diff.afterOfNode[before.weight], after.weight);
    }

    void namesTheFirstElementThatDiffers()
    {
        const auto matrix = [](const std::vector<float>& elements) {
            Tensor tensor = *tensorOf("float32", elements);
            tensor.shape = {2, 3};
            return std::make_shared<const Tensor>(tensor);
        };
        Layer before;
        Layer after;
        before.steps[before.weight].tensor = matrix({1, 2, 3, 4, 5, 6});
        after.steps[after.weight].tensor = matrix({1, 2, 3, 4, 0.1F, 7});
        const Difference difference = diffOf(before.graph(), after.graph()).changed.at(0).differences.at(0);
        QCOMPARE(differingValue(difference, false), "[1,1] = 5");
        QCOMPARE(differingValue(difference, true), "[1,1] = 0.1");
    }

    void readsWeightsWhole()
    {
        Layer before;
        Layer after;
        std::vector<float> elements(300'000, std::nanf("1"));
        elements[200'000] = 1;
        before.steps[before.weight].tensor = tensorOf("float32", elements);
        elements[7] = std::nanf("2");
        after.steps[after.weight].tensor = tensorOf("float32", elements);
        QCOMPARE(compared(before, after), "");
        elements[200'000] = 4;
        after.steps[after.weight].tensor = tensorOf("float32", elements);
        const GraphDiff diff = diffOf(before.graph(), after.graph());
        QCOMPARE(diff.changed.size(), 1);
        QCOMPARE(diff.changed[0].differences[0].distance.value_or(TensorDistance()).mean, 1e-5);
        QCOMPARE(differingValue(diff.changed[0].differences[0], false), "[200000] = 1");

        before.steps[before.weight].tensor = tensorOf<std::int64_t>("int64", {1LL << 60});
        after.steps[after.weight].tensor = tensorOf<std::int64_t>("int64", {(1LL << 60) + 1});
        QCOMPARE(diffOf(before.graph(), after.graph()).changed.size(), 1);
    }

    void aWeightWithoutUsersStandsForItself()
    {
        DiffSketch before;
        before.addConstant(tensorOf<float>("float32", {1}));
        before.addConstant(tensorOf<float>("float32", {2}));
        DiffSketch after = before;
        after.steps[1].tensor = tensorOf<float>("float32", {3});
        after.addConstant(tensorOf<float>("float32", {5}));
        QCOMPARE(compared(before, after), "+constant_2n; ~constant_1n weight result: float32[1] 2 > float32[1] 3");
    }

    void aParameterThatBecomesAWeightIsNotRemoved()
    {
        Layer before;
        before.steps[before.weight] = {.op = "input", .name = "w", .width = 4};
        Layer after = before;
        after.steps[after.weight].op = "parameter";
        QCOMPARE(compared(before, after), "");
        QCOMPARE(compared(before, Layer()),
                 "~conv weight operand 1: float32[4] without values > float32[4] 1, 2, 3, 4");
    }

    void insertingIsNotRewiring()
    {
        const Layer before;
        Layer after;
        const Index cast = after.add("cast", {after.weight}, "cast");
        const Index pad = after.add("pad", {after.x}, "pad");
        after.steps[after.conv].operands = {pad, cast};
        QCOMPARE(compared(before, after), "+pad; +cast");
        QCOMPARE(compared(after, before), "-pad; -cast");
        after.steps[after.relu].operands = {pad};
        QCOMPARE(compared(before, after), "+pad; +cast; ~relu wiring operand 0: conv > pad");
    }

    void findsExchangedInputsAndOutputs()
    {
        for (const char* kind : {"input", "parameter"}) {
            DiffSketch before;
            const std::vector inputs{before.add(kind, {}, "x"), before.add(kind, {}, "y")};
            const Index difference = before.add("subtract", inputs, "d");
            before.add("output", {difference});
            DiffSketch after = before;
            after.steps[difference].operands = {inputs[1], inputs[0]};
            QCOMPARE(compared(before, after), "~d wiring operand 0: x > y; ~d wiring operand 1: y > x");
            after = before;
            std::swap(after.steps[0].name, after.steps[1].name);
            QCOMPARE(compared(before, after), "");
        }
        Layer before;
        const Index second = before.add("output", {before.conv});
        Layer after = before;
        std::swap(after.steps[after.output].operands, after.steps[second].operands);
        QCOMPARE(compared(before, after),
                 "~output_0 wiring operand 0: relu > conv; ~output_1 wiring operand 0: conv > relu");
    }

    void aFurtherOperandDoesNotShiftTheOthers()
    {
        Layer before;
        before.steps[before.output].operands = {before.add("concat", {before.x, before.relu}, "concat")};
        Layer after = before;
        after.steps.back().operands = {after.x, after.conv, after.relu};
        QCOMPARE(compared(before, after), "~concat wiring operand 1:  > conv");
    }

    void matchesFunctionsByContentAndCaller()
    {
        const Graph before = moduleOf({{"f", "exp"}, {"g", "log"}}, {"f", "g", "f"});
        const Graph renamed = moduleOf({{"g", "exp"}, {"h", "log"}}, {"g", "h", "g"});
        QCOMPARE(textOfDiff(before, renamed), "");
        QCOMPARE(diffOf(before, renamed).renamedFunctions.size(), 2);
        QCOMPARE(textOfDiff(before, moduleOf({{"f", "exp"}, {"g", "log"}}, {"f", "g", "g"})),
                 "~g_1 wiring function: f > g");
        QCOMPARE(textOfDiff(before, moduleOf({{"f", "exp"}, {"h", "tan"}}, {"f", "h", "f"})),
                 "~tan_0 operator operator: log > tan");
        QCOMPARE(textOfDiff(before, moduleOf({{"f", "exp"}, {"g", "log"}, {"h", "tan"}}, {"f", "g", "h", "f"})),
                 "+h_0; +value_2; +tan_0; +output_2; +@h");
    }

    void comparesKernelsWithoutTheirNames()
    {
        const auto kernel = [](const QString& name, const QString& code) {
            return moduleOf({{name, "def " + name + code}}, {name}, true);
        };
        const Graph before = kernel("f", "(A, B):\n  for i in range(4):\n    B[i] = T.exp(A[i])");
        QCOMPARE(textOfDiff(before, kernel("g", "(x, y):\n  for k in range(4):\n    y[k] = T.exp(x[k])")), "");
        QCOMPARE(textOfDiff(before, kernel("f", "(A, B):\n  for i in range(4):\n    B[i] = T.log(A[i])")),
                 "~loops_0 code from line 3: B[i] = T.exp(A[i]) > B[i] = T.log(A[i])");
        QCOMPARE(textOfDiff(before, kernel("f", "(A, B):\n  for i in range(4):\n    B[i] = T.exp(B[i])")),
                 "~loops_0 code from line 3: B[i] = T.exp(A[i]) > B[i] = T.exp(B[i])");
    }

    void kernelNumbersAndStorageAreNames()
    {
        const auto compiled = [](const QStringList& kernels, int storage) {
            DiffSketch sketch;
            Index value = sketch.add("input");
            for (const QString& kernel : kernels) {
                value = sketch.add(kernel, {value}, 'k' + QString::number(value));
                sketch.steps.back().attributes = {{"func_name", {kernel}}, {"storage_id", {storage++}}};
            }
            sketch.add("output", {value});
            return sketch;
        };
        const DiffSketch before = compiled({"fused_exp", "fused_exp_1", "fused_exp_1", "fused_exp_1"}, 0);
        QCOMPARE(compared(before, compiled({"fused_exp_2", "fused_exp", "fused_exp", "fused_exp"}, 5)), "");
        QCOMPARE(compared(before, compiled({"fused_exp", "fused_exp_1", "fused_exp", "fused_exp_1"}, 0)),
                 "~k2 operator operator: fused_exp_1 > fused_exp");
    }

    void symbolicSizesAreNames()
    {
        const auto sized = [](const QString& symbol, const QString& product) {
            Layer layer;
            layer.steps[layer.relu].width = 9;
            Graph graph = layer.graph();
            graph.types[graph.values[layer.x].type].shape = std::vector<Extent>{{-1, symbol}};
            graph.types[graph.values[layer.relu].type].shape = std::vector<Extent>{{-1, product}};
            return graph;
        };
        QCOMPARE(textOfDiff(sized("n", "n * 2"), sized("batch", "batch * 2")), "");
        QCOMPARE(textOfDiff(sized("n", "n"), sized("n", "m")), "~relu type result: float32[n] > float32[m]");
    }

    void takesEmptyAndCyclicGraphs()
    {
        Progress progress;
        const Graph empty = GraphBuilder().finish(progress);
        QVERIFY(diffOf(empty, empty).isEmpty());
        QCOMPARE(textOfDiff(empty, Layer().graph()), "+x; +conv; +relu; +output_0; +@main");
        Layer cyclic;
        cyclic.steps[cyclic.conv].operands[0] = cyclic.relu;
        QCOMPARE(compared(cyclic, cyclic), "");
        QCOMPARE(compared(Layer(), cyclic), "~conv wiring operand 0: x > relu");
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, diffGraphs(empty, empty, progress));
    }

    void saysWhereANanLeavesNoDistance()
    {
        Layer before;
        Layer after;
        before.steps[before.weight].tensor = tensorOf<float>("float32", {1, 2});
        after.steps[after.weight].tensor = tensorOf<float>("float32", {std::nanf(""), 3});
        const auto first = std::make_shared<const Graph>(before.graph());
        const auto second = std::make_shared<const Graph>(after.graph());
        const DiffChangeList list(std::make_shared<const GraphDiff>(diffOf(*first, *second)), first, second);
        QCOMPARE(list.change(0, 0).after, "[0] = nan (2 of 2 elements differ: at least one is NaN on one side only)");
    }

    void writesJsonAndRows()
    {
        Layer edited;
        edited.steps[edited.x].name = "image";
        edited.steps[edited.weight].tensor = tensorOf<float>("float32", {1, 2, 3, 6});
        const Index scale = edited.add("scale", {edited.relu}, "scale");
        edited.steps[edited.output].operands = {scale};
        const auto before = std::make_shared<const Graph>(Layer().graph());
        const auto after = std::make_shared<const Graph>(edited.graph());
        const auto diff = std::make_shared<const GraphDiff>(diffOf(*before, *after));
        QCOMPARE(diffSummary(*diff), "1 node added, 1 node changed, 1 node renamed");
        QCOMPARE(diffJson(*diff, *before, *after), QJsonDocument::fromJson(R"({
            "equal": false, "removed": [], "model": [],
            "functions": {"added": [], "removed": [], "changed": [], "renamed": []},
            "added": [{"id": "scale", "op": "scale", "function": "main"}],
            "changed": [{"id": "conv", "before_id": "conv", "op": "conv", "function": "main", "differences": [
                {"kind": "weight", "subject": "operand 1", "before": "float32[4] 1, 2, 3, 4",
                 "after": "float32[4] 1, 2, 3, 6", "elements": 4, "differing_elements": 1,
                 "largest_difference": 2, "mean_difference": 0.5,
                 "first_difference": {"index": [3], "before": "4", "after": "6"}}]}],
            "renamed": [{"id": "image", "before_id": "x", "op": "input", "function": "main",
                         "differences": [{"subject": "name", "before": "x", "after": "image"}]}]})")
                                                       .object());

        const DiffChangeList list(diff, before, after);
        QStringList rows;
        for (Index group = 0; group < list.groups().size(); ++group) {
            QCOMPARE(list.groups()[group].count, 1);
            const Change change = list.change(group, 0);
            rows << u"%1|%2|%3|%4"_s.arg(list.groups()[group].step, change.subject, change.before, change.after);
        }
        QCOMPARE(rows, QStringList({"Added|scale||scale float32[8]",
                                    "Changed|conv: operand 1|[3] = 4|[3] = 6 (1 of 4 "
                                    "elements differ: largest difference 2, mean 0.5)",
                                    "Renamed|image: name|x|image"}));
        QCOMPARE(list.change(0, 0).sourceRecord, kNone);
        QCOMPARE(list.change(0, 0).resultRecord, scale);
        QCOMPARE(list.change(1, 0).sourceRecord, edited.conv);
        QCOMPARE(after->nodes[list.nodesOf(0, 0).after].id, "scale");
    }

    void aConstantInsideAKernelOrAnAttributeMapIsAWeight()
    {
        const auto withArray = [](QByteArray root, float first) {
            const QByteArray array = R"({"_": "runtime.NDArray", "leaf": "DATA"})";
            root.replace("ARRAY", edited(array, "DATA", tvmTensorBytes<float>(2, {2}, {first, 2}).toBase64()));
            return sketched(root, "0.15");
        };
        const auto kernel = [&](float first) {
            return withArray(R"({"_": "tir.PrimFunc", "body": {"_": "tir.AllocateConst", "dtype": "float32",
                                 "extents": [2], "buffer_var": {"_": "tir.Var", "name": "k"}, "data": ARRAY}})",
                             first);
        };
        QCOMPARE(textOfComparison(kernel(1.5), kernel(1.5)), "");
        QCOMPARE(textOfComparison(kernel(1.5), kernel(2.5)),
                 "~loops_0 weight weight: float32[2] 1.5, 2 > float32[2] 2.5, 2");
        const auto module = [&](float first) {
            return withArray(R"({"_": "IRModule", "attrs": {"_": "DictAttrs", "__dict__": {"_": "Map",
                                 "keys": ["constants"], "items": [{"_": "Map", "keys": ["w"], "items": [ARRAY]}]}}})",
                             first);
        };
        QCOMPARE(textOfComparison(module(1.5), module(2.5)),
                 "~model attribute constants.w: float32[2] 1.5, 2 > float32[2] 2.5, 2");
    }

    void defaultsAndSpellingsOfAReleaseAreNoDifference()
    {
        const auto network = [](const QByteArray& padValue) {
            const QByteArray root = R"({"call": "nn.pad", "attrs": {"_": "@Pad", "pad_value": "VALUE"}, "args": [
                {"call": "image.resize", "attrs": {"_": "@Resize", "method": "bilinear"}, "args": [
                {"call": "nn.max_pool2d", "attrs": {"_": "@MaxPool2D", "padding": [1, 1]}, "args": [{"var": [4]}]}]}]})";
            return sketched(edited(root, "VALUE", padValue), "0.7");
        };
        const QByteArray later = upgraded(network("1"), {}).bytes();
        QCOMPARE(textOfComparison(network("1"), later), "");
        QCOMPARE(textOfComparison(later, network("1")), "");
        QCOMPARE(textOfComparison(network("2"), later), "~pad_0 weight pad_val: float32[] 2 > float32[] 1");

        // The comparison still shows the file's own records and release.
        Progress progress;
        const SnapshotPtr older = snapshotOf(network("1"));
        const SnapshotPtr shown = compareInCommonRelease(older, snapshotOf(later), progress).before;
        QVERIFY(shown->document == older->document);
        for (const Node& node : shown->graph.nodes)
            QVERIFY(node.record == kNone || node.record < older->document->records().count());
    }

    void aSpellingThatChangedItsMeaningIsADifference()
    {
        const QByteArray call =
            R"({"call": "nn.conv2d_transpose", "args": [{"var": [1, 4, 8, 8]}, {"var": [4, 4, 3, 3]}],
                                    "attrs": {"_": "@Conv2DTranspose", "kernel_layout": "OIHW"}})";
        VERIFY_CONTAINS(textOfComparison(sketched(call, "0.7"), sketched(call, "0.8")), "kernel_layout: IOHW > OIHW");
    }

    void everyCorpusFileEqualsItsUpgrade()
    {
        REQUIRE_CORPUS();
        int equal = 0;
        int refused = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/tvm"), "*.json")) {
            if (!path.contains(QRegularExpression("/0[.]([6-9]|13)/(ops|nets|tir)/")))
                continue;
            const SnapshotPtr source = snapshotOf(fileBytes(path));
            const Upgraded result = upgraded(source->document, {});
            if (result.refusal.isEmpty())
                QCOMPARE(path + textOfComparison(source, snapshotOf(result.bytes())), path);
            ++(result.refusal.isEmpty() ? equal : refused);
        }
        QCOMPARE(std::pair(equal, refused), std::pair(501, 13));
    }

    void fixturesEqualTheirRewrittenFiles()
    {
        for (const QString& path : irFixturePaths()) {
            const auto copy = std::make_shared<const IrDocument>(tableOf(fileBytes(path)));
            const bool isWritten = copy->table().header().layout == RecordTable::Layout::Classic;
            const QByteArray rewritten = isWritten ? writtenBytes(copy) : "\xEF\xBB\xBF" + fileBytes(path);
            QCOMPARE(path + textOfComparison(fileBytes(path), rewritten), path);
        }
        QCOMPARE(textOfDiff(graphOf(fixturePath("ir/closure_0.19.json")), graphOf(fixturePath("ir/closure_0.25.json"))),
                 "");
    }

    void relaxPairs_data()
    {
        QTest::addColumn<QString>("folder");
        for (const char* release : {"0.19", "0.25"})
            QTest::newRow(release) << sharedPath("corpus/relax") + '/' + release + '/';
    }
    void relaxPairs()
    {
        REQUIRE_CORPUS();
        QFETCH(QString, folder);
        const auto graph = [&](const char* name) { return graphOf(folder + name + ".json"); };
        const Graph mlp = graph("mlp");
        QCOMPARE(textOfDiff(mlp, graph("mlp_edit_operator")), "~act2 operator operator: relax.nn.relu > relax.nn.gelu");
        QCOMPARE(textOfDiff(mlp, graph("mlp_edit_insert")), "+scaled");
        QCOMPARE(textOfDiff(graph("mlp_edit_insert"), mlp), "-scaled");
        QCOMPARE(textOfDiff(graph("cnn"), graph("cnn_edit_attribute")),
                 "~conv2 attribute padding: [1, 1, 1, 1] > [2, 2, 2, 2]; ~conv2 attribute dilation: [1, 1] > [2, 2]");

        const QString weight = textOfDiff(mlp, graph("mlp_edit_weight"));
        QVERIFY2(weight.startsWith("~fc2 weight") && weight.contains("[32,16]") && !weight.contains(';'),
                 qPrintable(weight));
        const GraphDiff names = diffOf(mlp, graph("mlp_edit_names"));
        QVERIFY(names.isEmpty() && !names.renamed.empty());
        const GraphDiff batch = diffOf(mlp, graph("mlp_edit_batch"));
        QVERIFY(batch.added.empty() && batch.removed.empty() && !batch.changed.empty());
        for (const PairDiff& pair : batch.changed)
            QVERIFY(pair.differences.size() == 1 && pair.differences[0].kind == DifferenceKind::Type);

        for (const auto& [name, layerCount] : {std::pair("decoder_3", 1), std::pair("decoder_12", 10)}) {
            const Graph deeper = graph(name);
            const GraphDiff diff = diffOf(graph("decoder_2"), deeper);
            QCOMPARE(diff.removed.size() + diff.changed.size(), 0);
            QCOMPARE(
                std::ranges::count(diff.added, NodeKind::Operator, [&](Index it) { return deeper.nodes[it].kind; }),
                31 * layerCount);
        }
    }

    void twinsHaveNothingAddedOrRemoved()
    {
        REQUIRE_CORPUS();
        const QStringList notTwins{"0.6/nets/mobilenet.json", "tir/matmul.json", "tir/vectorized.json"};
        QMap<QString, QStringList> twins;
        for (const char* corpus : {"corpus/tvm", "corpus/relax"}) {
            const QDir folder(sharedPath(corpus));
            for (const QString& path : filesBelow(folder.path(), "*.json")) {
                const QString relative = folder.relativeFilePath(path);
                if (relative.startsWith("0.") && !relative.contains(".expect") && !relative.endsWith("facts.json")
                    && std::ranges::none_of(notTwins, [&](const QString& it) { return relative.endsWith(it); }))
                    twins[corpus + relative.mid(relative.indexOf('/'))] << path;
            }
        }
        QCOMPARE(twins.size(), 295);
        for (const QStringList& paths : std::as_const(twins)) {
            std::vector<Graph> graphs;
            std::ranges::transform(paths, std::back_inserter(graphs), graphOf);
            for (qsizetype one = 0; one < paths.size(); ++one) {
                for (qsizetype other = 0; other < paths.size(); ++other) {
                    const GraphDiff diff = diffOf(graphs[one], graphs[other]);
                    const bool holds = one == other ? diff.isEmpty() && diff.renamed.empty()
                                                    : diff.added.empty() && diff.removed.empty();
                    QVERIFY2(holds, qPrintable(paths[one] + ' ' + paths[other] + ' '
                                               + textOf(diff, graphs[one], graphs[other])));
                }
            }
        }
    }

    void tosaBinaryEqualsItsJson()
    {
        REQUIRE_CORPUS();
        int pairCount = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/tosa"), "*.tosa")) {
            const QString json = path.chopped(4) + "json";
            if (path.contains("/legacy/") || !QFile::exists(json))
                continue;
            // The JSON of these has lost half of each table.
            static const QRegularExpression kLossy(
                "/(0[.][67]0/quant_net_i8|0[.]70/every_operator|ops/table_[^/]*)[.]tosa$");
            const QString differences = textOfDiff(graphOf(path), graphOf(json));
            QVERIFY2(path.contains(kLossy) ? differences.contains(" attribute table: ") : differences.isEmpty(),
                     qPrintable(path + differences));
            ++pairCount;
        }
        QCOMPARE(pairCount, 161);
        for (const char* release : {"0.80", "1.0"}) {
            const QString folder = sharedPath("corpus/tosa") + '/' + release;
            QCOMPARE(textOfDiff(graphOf(folder + "/conv_net_f32.tosa"), graphOf(folder + "/shuffled_operators.tosa")),
                     "");
        }
    }
};

IRSCOPE_SUITE(TestDiff)
#include "tst_diff.moc"
