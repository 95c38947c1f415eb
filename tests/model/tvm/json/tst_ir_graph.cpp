#include "model/analysis/captures.h"
#include "tests/model/tvm/json/graph_support.h"
#include "tests/model/tvm/json/made_programs.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <QTest>
#include <QThread>

using namespace irscope;
using namespace irscope::test;

namespace {

QString listingOf(const Opened& opened)
{
    return opened.graph.functions.front().listing();
}

/// A .params file of one float32 tensor for each name.
QByteArray paramsOf(const QByteArrayList& names, const QList<qint64>& shape)
{
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    stream.setByteOrder(QDataStream::LittleEndian);
    stream << 0xF7E58D4F05049CB7ULL << 0ULL << quint64(names.size());
    for (const QByteArray& name : names) {
        stream << quint64(name.size());
        stream.writeRawData(name.data(), name.size());
    }
    stream << quint64(names.size());
    for (qsizetype tensor = 0; tensor < names.size(); ++tensor) {
        stream << 0xDD5E40F096B4A13FULL << 0ULL << 1 << 0 << int(shape.size()) << quint8(2) << quint8(32) << quint16(1);
        qint64 size = 4;
        for (const qint64 extent : shape) {
            stream << extent;
            size *= extent;
        }
        stream << size;
        stream.writeRawData(QByteArray(size, 0).data(), size);
    }
    return bytes;
}

} // namespace

class IrGraphTest : public QObject {
    Q_OBJECT

private slots:
    void readsRecursionLetAndIf()
    {
        const Opened opened(irFixture("recursion_0.9"));
        QCOMPARE(opened.graph.functions[opened.graph.entry].name, "main");
        QVERIFY(opened.lines("main").contains("sum_to_0 = call(n, const_0) {sum_to}: int32[]"));
        QVERIFY(opened.lines("sum_to").contains("if_0 = if(equal_0) {then} {else}: int32[]"));
        QCOMPARE(opened.lines("then"), QStringList{"output_1 <- acc"});
        QCOMPARE(
            opened.lines("else"),
            (QStringList{"const_2: int32[]", "next = subtract(i, const_2): int32[]", "add_0 = add(acc, i): int32[]",
                         "sum_to_1 = call(next, add_0) {sum_to}: int32[]", "output_2 <- sum_to_1"}));
        QCOMPARE(opened.graph.capturesOf[opened.graph.findFunction("else")].size(), 2U);
        QCOMPARE(opened.graph.mainValue(opened.node("const_2"))->tensor->leadingValues(2), std::vector<QString>{"1"});
    }

    void capturesGrowInProportionToALadder()
    {
        constexpr std::size_t kArms = 300;
        Program file;
        QList<int> inputs{file.variable("flag"), file.variable("last")};
        int ladder = inputs.back();
        for (std::size_t arm = 0; arm < kArms; ++arm) {
            inputs << file.variable("x" + QByteArray::number(arm));
            ladder = file.add("relay.If", {{"cond", inputs.front()},
                                           {"true_branch", file.call("exp", {inputs.back()})},
                                           {"false_branch", ladder}});
        }
        const Opened opened(file.bytes(file.function(inputs, ladder)));
        const Graph& graph = opened.graph;
        std::size_t listed = 0;
        for (Index function = 0; function < graph.functions.size(); ++function)
            listed += graph.capturesOf[function].size();
        QCOMPARE_LT(listed, 4 * kArms);

        // Each else takes the flag, and the inputs of the arms after it.
        Index function = graph.entry;
        for (std::size_t depth = 0; depth < 3; ++depth) {
            function = graph.bodiesOf(graph.nodes[graph.nodesOfKind(function, NodeKind::Control).at(0)])[1];
            QCOMPARE(allCapturesOf(graph, function).size(), kArms + 1 - depth);
        }
    }

    void readsReferences()
    {
        QCOMPARE(
            Opened(irFixture("references_0.19")).lines("main"),
            (QStringList{"x: float32[2,2]", "r = ref(x): ref(float32[2,2])", "ref_read_0 = ref_read(r): float32[2,2]",
                         "add_0 = add(ref_read_0, x): float32[2,2]", "u = ref_write(r, add_0): ()",
                         "ref_read_1 = ref_read(r): float32[2,2]", "output_0 <- ref_read_1"}));
    }

    void readsMatchAndDataTypes()
    {
        const Opened opened(irFixture("data_types_0.6"));
        QCOMPARE(opened.line(opened.node("Some_0")), "Some_0 = constructor(x): Option[float32[3]]");
        QCOMPARE(opened.line(opened.node("match_0")), "match_0 = match(Some_0) {Some(y)} {_}: float32[3]");
        QCOMPARE(opened.lines("Some(y)"), (QStringList{"y: float32[3]", "output_0 <- y"}));
        QCOMPARE(opened.graph.modelAttributes.of(opened.graph.attributes).front().value.text(), "Some(a) | None");
    }

    void readsFusedGroupsAndTypedAttributes()
    {
        const Opened opened(irFixture("fused_0.6"));
        const Function& group = opened.function("fused_conv2d_bias_add_relu");
        QCOMPARE(group.kind, FunctionKind::Group);
        QCOMPARE(opened.graph.nodes[group.owner].title(), "conv2d + bias_add + relu");
        QCOMPARE(opened.node("conv2d_expand_dims_multiply_0").title(), "conv2d + expand_dims + multiply + 7 more");
        QCOMPARE(opened.attribute("conv2d_0", "strides"), "list of int32 [1, 1]");
        QCOMPARE(opened.attribute("conv2d_0", "kernel_layout"), "string OIHW");
        QCOMPARE(opened.attribute("max_pool2d_0", "ceil_mode"), "bool false");
        QCOMPARE(Opened(irFixture("split_0.19")).attribute("split_0", "indices_or_sections"), "list of int64 [2, 5]");
    }

    void keepsEveryBitOfNumbers()
    {
        const Opened clip(edited(irFixture("clip_0.9"), "1e-08", "0.30000000000000004"));
        QCOMPARE(clip.attribute("clip_0", "a_min"), "double 0.30000000000000004");
        QCOMPARE(clip.attribute("clip_0", "a_max"), "double inf");
        const Opened bare(irFixture("nonfinite_0.25"));
        QCOMPARE(bare.attribute("nan_alpha", "alpha"), "double nan");
        QCOMPARE(bare.attribute("inf_alpha", "alpha"), "double inf");
        QCOMPARE(bare.attribute("literal_0", "value"), "double -inf");
    }

    void keepsNamesAndGivesPlainIds()
    {
        const Opened opened(irFixture("names_0.9"));
        QCOMPARE(opened.graph.nodes[0].name, "größe_入力");
        QVERIFY(opened.graph.nodes[1].name.contains("\"quoted\" <b>"));
        QCOMPARE(opened.graph.nodes[1].id, "a_quoted_b_name_0");
        const Opened raw(edited(irFixture("clip_0.9"), R"("x")", "\"x\xff\x1b\""));
        QCOMPARE(raw.graph.nodes[0].name, printable(std::string_view("x\xff\x1b")));
    }

    void readsRelaxAlikeInBothLayouts()
    {
        const Opened opened(irFixture("closure_0.25"));
        QCOMPARE(opened.document->formatName(), "TVM Relax");
        QCOMPARE(opened.line(opened.node("once")), "once = call(filled, shifted): float32[n,4]");
        QCOMPARE(opened.line(opened.node("filled")), "filled = relax.call_dps_packed(x): float32[n,4]");
        QCOMPARE(opened.node("filled").title(), "demo.fill");
        QCOMPARE(opened.line(opened.node("flat")), "flat = relax.reshape(square, shape_1): float32[n * 4]");
        QCOMPARE(opened.line(opened.node("unused")), "unused = relax.negative(x): float32[n,4]");
        QCOMPARE(opened.line(opened.node("moved")), "moved = relax.add(v, x): float32[n,4]");
        QCOMPARE(opened.graph.capturesOf[opened.graph.findFunction("shifted")].size(), 1U);
        QCOMPARE(Opened(irFixture("closure_0.19")).lines("main"), opened.lines("main"));
    }

    void readsRelaxControlFlow()
    {
        const Opened opened(irFixture("control_flow_0.25"));
        QCOMPARE(opened.line(opened.node("rows")), "rows = match_cast(x_0): float32[n,8]");
        QCOMPARE(opened.line(opened.node("picked")), "picked = if(flag) {then} {else}: float32[n,4]");
        QCOMPARE(opened.lines("then").front(), "summed = relax.add(a, b): float32[n,4]");
        QCOMPARE(opened.line(opened.node("distinct")).section(": ", -1), "float32[?]");
        QCOMPARE(opened.attribute("b", "index"), "int64 1");
    }

    void readsReleasesWithoutSchema()
    {
        const QStringList expected = Opened(irFixture("closure_0.25")).lines("main");
        QByteArray mixed = edited(irFixture("closure_0.19"), "0.19.0", "0.21.0");
        for (const QByteArray type : {"IRModule", "GlobalVar", "Op", "IntImm", "FloatImm", "DictAttrs"})
            mixed.replace(":\"" + type + '"', ":\"ir." + type + '"');
        mixed.replace(R"("runtime.String")", R"("ffi.String")").replace(R"("Array")", R"("ffi.Array")");
        mixed.replace(R"("Map")", R"("ffi.Map")").replace(R"("span":"0")", R"("span":"null")");
        const QByteArray earlier = edited(irFixture("closure_0.25"), "0.25.0", "0.22.0").replace("tirx.", "tir.");
        for (const QByteArray& bytes : {mixed, earlier, edited(irFixture("closure_0.25"), "0.25.0", "0.31.0")}) {
            const Opened opened(bytes);
            QCOMPARE(opened.lines("main"), expected);
            QCOMPARE(opened.problems(Severity::Warning), "");
            QVERIFY(opened.problems(Severity::Note).contains("no schema for the file's TVM"));
        }
    }

    void readsTheUnifiedTypesOfLaterReleases()
    {
        const Opened opened(kUnifiedTypes);
        QCOMPARE(opened.lines("main"),
                 (QStringList{"x: float32[n,4]", "y = relax.exp(x): float32[n,4]", "output_0 <- y"}));
        QCOMPARE(opened.problems(Severity::Warning), "");
    }

    void listsTir()
    {
        const Opened opened(irFixture("matmul_0.9"));
        QCOMPARE(opened.document->formatName(), "TVM TIR");
        QCOMPARE(opened.lines("main"), (QStringList{"A: float32[256]", "B: float32[256]",
                                                    "loops_0 = loops(A, B): float32[256]", "C <- loops_0"}));
        const QString listing = listingOf(opened);
        QVERIFY(listing.contains(R"(def main(A: T.Buffer((256,), "float32"), B: )"));
        QVERIFY(listing.contains("\n    for i, j in T.grid(16, 16):\n        C[i * 16 + j] = T.float32(0)\n"));
        QVERIFY(listingOf(Opened(irFixture("matmul_0.6")))
                    .contains("C[i * 16 + j] = C[i * 16 + j] + A[i * 16 + k] * B[k * 16 + j]"));
        QCOMPARE(listingOf(Opened(irFixture("expression_0.6"))),
                 "T.Cast(\"float32\", T.Select(x < y and x > 0, T.min(x * 2 + y, y - 1), x % y))\n");
    }

    void bracketsTirWhereItMatters()
    {
        Program program;
        const int a = program.add("tir.Var", {{"name", program.string("a")}});
        const int other = program.add("tir.Var", {{"name", program.string("a")}});
        const int difference = program.add("tir.Sub", {{"a", a}, {"b", other}});
        const int outer = program.add("tir.Sub", {{"a", difference}, {"b", difference}});
        QCOMPARE(listingOf(Opened(program.bytes(program.add("tir.Mul", {{"a", outer}, {"b", a}})))),
                 "(a - a_1 - (a - a_1)) * a\n");
    }

    void writesTirThatHoldsItselfOnce()
    {
        Program program;
        const int a = program.add("tir.Var", {{"name", program.string("a")}});
        const int loop = program.add("tir.Sub", {{"a", a + 1}, {"b", a}});
        QCOMPARE(loop, a + 1);
        QCOMPARE(listingOf(Opened(program.bytes(loop))), "… - a\n");

        const int binding = program.add("tir.LetStmt", {{"var", a}, {"value", a}, {"body", loop + 1}});
        QCOMPARE(binding, loop + 1);
        QCOMPARE(listingOf(Opened(program.bytes(binding))).count('\n'), 2);
    }

    void readsAnyRoot()
    {
        Program program;
        const int x = program.variable("x");
        const int sum = program.call("add", {x, x});
        const Opened expression(program.bytes(sum));
        QCOMPARE(expression.lines("main"), (QStringList{"x", "add_0 = add(x, x)", "output_0 <- add_0"}));
        QCOMPARE(textOf(expression.notes), "");

        const int members = program.list(
            {program.string("f"), program.function({x}, sum), program.string("note"), program.string("text")}, "Map");
        const Opened map(program.bytes(members));
        QCOMPARE(map.lines("f"), expression.lines("main"));
        QCOMPARE(map.graph.modelAttributes.of(map.graph.attributes).front().name, "note");

        const Opened text(program.bytes(program.string("alone")));
        QCOMPARE(text.graph.entry, kNone);
        QVERIFY(textOf(text.notes).contains("nothing to draw"));
    }

    void showsExternalFunctions()
    {
        Program program;
        const int name = program.add("GlobalVar", {{"name_hint", program.string("log")}});
        const int external = program.add("relax.expr.ExternFunc", {{"global_symbol", program.string("demo.log")}});
        const Opened opened(
            program.bytes(program.add("IRModule", {{"functions", program.list({name, external}, "Map")}})));
        QCOMPARE(opened.graph.nodes.at(0).title(), "demo.log");
        QCOMPARE(listingOf(opened), "log = R.ExternFunc(\"demo.log\")\n");
    }

    void putsSharedValuesOutsideBranches()
    {
        Program program;
        const int x = program.variable("x");
        const int shared = program.call("exp", {x});
        const int choice = program.add(
            "relay.If", {{"cond", x}, {"true_branch", program.call("tanh", {shared})}, {"false_branch", shared}});
        const Opened opened(program.bytes(program.function({x}, choice)));
        QVERIFY(opened.lines("main").contains("exp_0 = exp(x)"));
        QCOMPARE(opened.lines("then"), (QStringList{"tanh_0 = tanh(exp_0)", "output_0 <- tanh_0"}));
    }

    void readsLocalRecursion()
    {
        Program program;
        const int x = program.variable("x");
        const int i = program.variable("i");
        const int loop = program.variable("loop");
        const int body = program.function({i}, program.call(loop, {program.call("exp", {i})}));
        const int let = program.add("relay.Let", {{"var", loop}, {"value", body}, {"body", program.call(loop, {x})}});
        const Opened opened(program.bytes(program.function({x}, let)));
        QCOMPARE(textOf(opened.notes) + opened.brokenPromise(), "");
        QVERIFY(opened.lines("main").contains("loop = function() {loop}"));
        QVERIFY(opened.lines("loop").contains("loop_0 = call(exp_0, loop)"));
    }

    void opensAndReportsForkTypes()
    {
        const Opened attributes(edited(irFixture("clip_0.9"), "ClipAttrs", "ForkAttrs"));
        QCOMPARE(attributes.attribute("clip_0", "a_min"), "double 1e-08");
        QVERIFY(textOf(attributes.notes).contains("relay.attrs.ForkAttrs"));

        Program program;
        const int x = program.variable("x");
        const int foreign = program.add("fork.Delay", {{"input", program.call("exp", {x})}});
        const Opened expression(edited(program.bytes(program.function({x}, foreign)), R"("input")", R"("attrs")"));
        QCOMPARE(expression.lines("main").at(2), "fork.Delay_0 = fork.Delay(exp_0)");
        QVERIFY(expression.problems().contains("(fork.Delay): TVM 0.19 does not have this type"));

        const Opened newer(
            edited(irFixture("control_flow_0.25"), "0.25.0", "0.30.0").replace("SplitAttrs", "NewAttrs"));
        QCOMPARE(newer.attribute("parts", "indices_or_sections"), "int64 2");
        QCOMPARE(newer.problems(), "");
        QVERIFY(newer.problems(Severity::Warning).contains("NewAttrs): no release that irscope knows has this type"));
    }

    void attachesWeights()
    {
        const QTemporaryDir folder;
        writeFile(folder.filePath("model.json"), irFixture("references_0.19"));
        writeFile(folder.filePath("model.params"), paramsOf({"x", "stray"}, {2, 2}));
        const DocumentPtr document = openWithCompanions(folder.filePath("model.json"));
        const Graph graph = drawn(document);
        QVERIFY(graph.nodes[0].isWeight && graph.mainValue(graph.nodes[0])->tensor);
        QCOMPARE(problemLines(document),
                 "warning: model.params, tensor 1 (stray): the graph has no input of this name\n");
    }

    void drawsWhatIsLeftOfDamagedFiles()
    {
        const Opened dangling(edited(irFixture("clip_0.9"), R"([17]},{"type_key":"relay.attrs.ClipAttrs")",
                                     R"([99]},{"type_key":"relay.attrs.ClipAttrs")"));
        QCOMPARE(dangling.lines("main").at(1), "clip_0 = clip(?): float32[1,4,8,8]");
        const Opened cycle(edited(irFixture("clip_0.9"), R"([17]},{"type_key":"relay.attrs.ClipAttrs")",
                                  R"([22]},{"type_key":"relay.attrs.ClipAttrs")"));
        QCOMPARE(cycle.lines("main"), dangling.lines("main"));
        QVERIFY(textOf(cycle.notes).contains("record 22 (relay.Call): the edge that would close a cycle"));
    }

    void survivesDamage()
    {
        QRandomGenerator random(3);
        const int rounds =
            qEnvironmentVariableIsSet("IRSCOPE_ROUNDS") ? qEnvironmentVariableIntValue("IRSCOPE_ROUNDS") : 60;
        for (const QString& path : irFixturePaths()) {
            if (path.contains("nonfinite"))
                continue; // not JSON, which withOneFault() needs
            QByteArray bytes;
            for (int round = 0; round < rounds; ++round) {
                bytes = withOneFault(round % 12 ? bytes : fileBytes(path), random);
                const QString failure = failureOf([&] {
                    const Opened opened(bytes);
                    QCOMPARE(opened.brokenPromise(), "");
                    opened.problems();
                    for (const Function& function : opened.graph.functions)
                        QVERIFY(!function.listing || function.listing().size() < 10'000'000);
                });
                QVERIFY2(failure.isEmpty() || failure.startsWith("line 1, column "), qPrintable(failure));
            }
        }
    }

    void takesNoStackForDepth_data()
    {
        QTest::addColumn<QString>("shape");
        for (const char* shape : {"call", "let", "tuple", "if", "function", "type", "tir", "list"})
            QTest::newRow(shape) << shape;
    }

    /// Each level uses the one below twice where it can, so work that ignores sharing would never end.
    void takesNoStackForDepth()
    {
        QFETCH(QString, shape);
        constexpr int kDepth = 100'000;
        Program program;
        const int x = program.variable("x");
        const int add = program.leaf("Op", "add");
        const QHash<QString, std::function<int(int)>> levels{
            {"call",
             [&](int below) {
                 return program.call(add, {below, below});
             }},
            {"let",
             [&](int below) {
                 return program.add(
                     "relay.Let",
                     {{"var", program.variable("v")}, {"value", program.call(add, {x, x})}, {"body", below}});
             }},
            {"tuple",
             [&](int below) {
                 return program.add("relay.Tuple", {{"fields", program.list({below, below})}});
             }},
            {"if",
             [&](int below) {
                 return program.add("relay.If", {{"cond", x}, {"true_branch", x}, {"false_branch", below}});
             }},
            {"function", [&](int below) { return program.call(program.function({}, below), {}); }},
            {"type",
             [&](int below) {
                 return program.add("TupleType", {{"fields", program.list({below, below})}});
             }},
            {"tir",
             [&](int below) {
                 return program.add("tir.Add", {{"a", below}, {"b", below}});
             }},
            {"list", [&](int below) {
                 return program.list({below, below});
             }}};
        int top = x;
        for (int level = 0; level < kDepth; ++level)
            top = levels[shape](top);
        const bool isDataflow = shape != "type" && shape != "tir" && shape != "list";
        const QByteArray bytes = program.bytes(isDataflow ? program.function({x}, top) : top);

        std::size_t nodes = 0;
        QString problems;
        const std::unique_ptr<QThread> thread(QThread::create([&] {
            const Opened opened(bytes);
            nodes = opened.graph.nodes.size();
            problems = opened.problems();
            if (shape == "tir")
                problems += listingOf(opened).right(100);
        }));
        thread->setStackSize(1 << 20);
        thread->start();
        thread->wait();
        QVERIFY(isDataflow ? nodes > kDepth : nodes < 10);
        QVERIFY(problems.contains(shape == "tir" ? "The listing is cut here" : "field span is missing"));
    }

    void stopsWhenCancelled()
    {
        const Opened opened(irFixture("small_cnn_0.9"));
        Progress progress;
        progress.cancel();
        std::vector<Diagnostic> notes;
        QVERIFY_THROWS_EXCEPTION(Cancelled, opened.document->buildGraph(OperatorRegistry(), notes, progress));
        QVERIFY_THROWS_EXCEPTION(Cancelled, opened.document->check({}, progress));
    }
};

IRSCOPE_SUITE(IrGraphTest)
#include "tst_ir_graph.moc"
