#include "model/catalog/common_release.h"
#include "model/catalog/typed_graph.h"
#include "model/formats/tvm/upgrade/ffi/table_builder.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <numeric>

using namespace irscope;
using namespace irscope::test;

class UpgradeLatestTest : public QObject {
    Q_OBJECT

    static QString pathOf(const QString& name) { return fixturePath("upgrade/ffi/" + name + ".json"); }
    static QByteArray module(const QString& name) { return fileBytes(pathOf(name)); }
    static Upgraded latest(const QByteArray& bytes) { return upgraded(bytes, {{"to", "latest"}}); }

    static QStringList modulesIn(const QString& folder)
    {
        QStringList paths = filesBelow(sharedPath("corpus/" + folder), "*.json");
        paths.removeIf([](const QString& path) { return path.contains(".expect.") || path.contains("/ops/"); });
        return paths;
    }

    static QString listingOf(const DocumentPtr& document) { return drawn(document).functions.front().listing(); }

    static Comparison compared(const QByteArray& before, const QByteArray& after)
    {
        Progress progress;
        return compareInCommonRelease(snapshotOf(before), snapshotOf(after), progress);
    }

    /// Gives the first record of the type, in the old layout, another value in a field.
    static QByteArray withField(const QByteArray& bytes, const QString& type, const QString& field,
                                const QJsonValue& value)
    {
        const QJsonObject top = QJsonDocument::fromJson(bytes).object();
        const QJsonArray nodes = top["nodes"].toArray();
        qsizetype record = 0;
        while (record < nodes.size() && nodes[record]["type_key"] != type)
            ++record;
        if (record == nodes.size())
            qFatal("the fixture lacks %s", qPrintable(type));
        const QJsonValue changed = withValueAt(top, QString("nodes/%1/attrs/%2").arg(record).arg(field), value);
        return QJsonDocument(changed.toObject()).toJson(QJsonDocument::Compact);
    }

    static QString firstRecordOf(const QByteArray& bytes, std::string_view type)
    {
        const RecordTable table = tableOf(bytes);
        Index record = 0;
        while (record < table.size() && table.typeName(record) != type)
            ++record;
        return QString::number(record);
    }

    static program::Arrays resultsOf(const DocumentPtr& document, const std::vector<std::vector<double>>& inputs)
    {
        const program::Program made = lifted(document);
        program::Arrays arrays;
        for (const Index argument : made.entry().arguments) {
            const program::Type& type = made.values[argument].type;
            arrays.push_back(
                program::Array::ofReals(type.dtype, program::sizesOf(type.shape).value(), inputs.at(arrays.size())));
        }
        Progress progress;
        return program::run(made, arrays, progress);
    }

private Q_SLOTS:
    void fixturesBecomeTheirTwins()
    {
        FfiCheck check;
        const std::pair<QByteArray, QString> cases[]{{module("statements_0.19"), "statements_0.26"},
                                                     {module("scalar_arguments_0.19"), "scalar_arguments_0.26"},
                                                     {irFixture("closure_0.19"), "closure_0.26"},
                                                     {irFixture("closure_0.25"), "closure_0.26"}};
        for (const auto& [bytes, twin] : cases) {
            const Upgraded result = latest(bytes);
            VERIFY_EMPTY(result.refusal);
            check.add(twin, result.bytes(), pathOf(twin));
            QVERIFY2(compared(bytes, module(twin)).diff->isEmpty(), qPrintable(twin));
        }
        for (const char* name : {"operators_0.19", "kernel_0.19", "size_parameter_0.19"})
            check.add(name, latest(module(name)).bytes());
        check.add("nonfinite", latest(irFixture("nonfinite_0.25")).bytes());
        QCOMPARE(check.count(), 8);
        VERIFY_EMPTY(check.faults());
    }

    void theCheckerCanFail()
    {
        FfiCheck check;
        check.add("another module", module("closure_0.26"), pathOf("statements_0.26"));
        check.add("not upgraded", irFixture("closure_0.25"));
        QVERIFY(check.faults().contains("0 of 2 pass"));
    }

    void theCorpusBecomesItsTwins()
    {
        REQUIRE_CORPUS();
        // The passes of 0.25 made other kernels than those of 0.19.
        const QStringList unlike{"0.25/cnn_fuse_ops.json", "0.25/cnn_fuse_tir.json", "0.25/decoder_2_fuse_tir.json"};
        FfiCheck check;
        for (const QString& path : modulesIn("relax/0.19") + modulesIn("relax/0.25")) {
            const Upgraded result = latest(fileBytes(path));
            QVERIFY2(result.refusal.isEmpty(), qPrintable(path + ": " + result.refusal));
            const QString twin = sharedPath("corpus/relax/0.26/" + QFileInfo(path).fileName());
            const QString name = path.section('/', -2);
            check.add(name, result.bytes(), QFile::exists(twin) && !unlike.contains(name) ? twin : QString());
        }
        QCOMPARE(check.count(), 29 + 19);
        QCOMPARE(check.twinCount(), 26 + 14);
        VERIFY_EMPTY(check.faults());
    }

    void olderKernelsUpgradeOrAreRefusedByRecord()
    {
        REQUIRE_CORPUS();
        FfiCheck check;
        int refused = 0;
        for (const QString& path :
             modulesIn("wild").filter("/mlc_") + modulesIn("tvm").filter(QRegularExpression("tvm/0\\.\\d+/tir/"))) {
            const Upgraded result = latest(fileBytes(path));
            if (result.refusal.isEmpty())
                check.add(path.section('/', -3), result.bytes());
            else
                QVERIFY2(++refused && result.refusal.contains(QRegularExpression("^record \\d+ .* can reach is 0\\.")),
                         qPrintable(result.refusal));
        }
        QCOMPARE(check.count(), 6 + 12);
        QCOMPARE(refused, 6);
        VERIFY_EMPTY(check.faults());
    }

    void twinsShowNoRespellings()
    {
        REQUIRE_CORPUS();
        int count = 0;
        for (const QString& twin : modulesIn("relax/0.26")) {
            const QString name = QFileInfo(twin).fileName();
            if (name.contains("_edit_"))
                continue;
            const Comparison found = compared(fileBytes(sharedPath("corpus/relax/0.19/" + name)), fileBytes(twin));
            QVERIFY2(found.diff->isEmpty(), qPrintable(name));
            ++count;
        }
        QCOMPARE(count, 20);
    }

    void aComparisonKeepsToTheFilesOwnRecords()
    {
        const QByteArray old = module("operators_0.19");
        const RecordTable table = tableOf(old);
        const SnapshotPtr shown = compared(old, latest(old).bytes()).before;
        QCOMPARE(shown->document->version(), "0.19.0");
        int own = 0;
        for (const Node& node : shown->graph.nodes) {
            if (node.kind == NodeKind::Operator && node.record != kNone) {
                QCOMPARE(table.typeName(node.record), "relax.expr.Call");
                QCOMPARE(&shown->graph.nodes[shown->nodeOfRecord[node.record]], &node);
                ++own;
            }
        }
        QCOMPARE(own, 13);
    }

    void changedOperatorsKeepTheirResultsAndLead()
    {
        const Upgraded result = latest(fileBytes(fixturePath("relax/0.19/changed_meaning.json")));
        VERIFY_EMPTY(differenceFromRecorded(lifted(documentOf(result.bytes())),
                                            fixturePath("relax/io/changed_meaning.io.npz"), 1e-4));
        const std::vector<ChangeGroup>& groups = result.changes().groups();
        QStringList subjects;
        for (Index group = 0; groups.at(group).step == groups.front().step; ++group) {
            QVERIFY(groups[group].keepsMeaning);
            const Change change = result.changes().change(group, 0);
            QCOMPARE(static_cast<const IrDocument&>(*result.document()).table().typeName(change.resultRecord),
                     "ir.Call");
            subjects << change.subject;
        }
        QCOMPARE(subjects, QStringList({"relax.nn.batch_norm.training", "relax.round", "relax.quantize",
                                        "relax.nn.pad.pad_mode", "relax.image.resize2d.rounding_method"}));
    }

    void edgesOfOperatorsKeepTheirResults_data()
    {
        QTest::addColumn<QString>("name");
        QTest::newRow("0.19") << "operators_0.19";
        QTest::newRow("0.21") << "operators_0.21";
    }

    void edgesOfOperatorsKeepTheirResults()
    {
        QFETCH(const QString, name);
        constexpr double kInfinity = std::numeric_limits<double>::infinity();
        std::vector<double> image(40);
        std::iota(image.begin(), image.end(), 0);
        const std::vector<std::vector<double>> inputs{
            image, {0, 0, 0, 0, 1, 0}, {0.25, -1.25, 0.5, 0.49999997, -2.5, 5, 3e38, -kInfinity}};
        const Upgraded result = latest(module(name));
        VERIFY_EMPTY(result.refusal);
        const program::Arrays before = resultsOf(documentOf(module("operators_0.19")), inputs);
        const program::Arrays after = resultsOf(documentOf(result.bytes()), inputs);
        QCOMPARE(after.size(), 13U);
        for (std::size_t output = 0; output < after.size(); ++output)
            VERIFY_EMPTY(differenceOf(after[output], before.at(output), 0));
        const auto holds = [&](std::size_t output, const std::vector<double>& numbers) {
            return differenceOf(after[output], program::Array::ofReals(after[output].dtype(), {2, 4}, numbers), 0);
        };
        VERIFY_EMPTY(holds(5, {2, -2, 2, 2, -3, 1, 127, -128}));
        VERIFY_EMPTY(holds(6, {0, -1, 1, 0, -3, 5, 3e38, -kInfinity}));
        const QString changes = result.changeLines().join('\n');
        VERIFY_CONTAINS(changes, "relax.nn.avg_pool2d.padding: [1, 1, 1, 1] -> [1, 1, 2, 2]");
        QVERIFY(!changes.contains("max_pool2d"));
    }

    void aFileThatHasAChangeIsLeftAlone()
    {
        const QByteArray old = fileBytes(fixturePath("relax/0.19/changed_meaning.json"));
        const QString later = upgraded(old, {{"to", "0.26"}, {"from", "0.21"}}).changeLines().join('\n');
        QVERIFY(later.contains("relax.round") && !later.contains("pad_mode"));
        VERIFY_CONTAINS(latest(edited(old, "0.19.0", "0.21.dev0")).refusal,
                        "Say --from 0.20 if it was, and --from 0.21");
    }

    void kernelsAreListedIn026sForm()
    {
        QCOMPARE(listingOf(latest(module("kernel_0.19")).document())
                     .section('\n', 3)
                     .remove(QRegularExpression("T.Select.*")),
                 "    n = 8\n"
                 "    flat = T.decl_buffer((n,), \"float32\", data=A.data)\n"
                 "    alias = T.reinterpret(T.address_of(B[0]))\n"
                 "    out = T.decl_buffer((8,), \"float32\", data=alias)\n"
                 "    for i in range(n):\n"
                 "        out[i] = \n"
                 "    return 0\n");
        const QString listing = listingOf(documentOf(module("statements_0.26")));
        VERIFY_CONTAINS(listing, "assert limit[0] > 0, \"limit must be positive\"\n");
        VERIFY_CONTAINS(listing, "grid = T.decl_buffer((2, 4), \"float32\", data=result.data)\n");
        VERIFY_CONTAINS(listingOf(latest(module("kernel_0.19")).document()), "i < 7 or flat[i] < T.float32(0)");
    }

    void aChangedSignatureGetsAWarning()
    {
        const QString notes = textOf(latest(module("scalar_arguments_0.19")).result.notes, Severity::Warning);
        VERIFY_CONTAINS(notes, "the kernel iota now takes [n, O_] instead of [O_, n]");
        QVERIFY(!notes.contains("scale"));
        VERIFY_CONTAINS(latest(module("size_parameter_0.19")).changeLines().join('\n'), "ir.Var: count -> n");
    }

    void aFileThatIsThereStaysAsItIs()
    {
        for (const QByteArray& bytes : {module("closure_0.26"), latest(module("kernel_0.19")).bytes()}) {
            const DocumentPtr document = documentOf(bytes);
            const Upgraded result = upgraded(document, {{"to", "0.26"}});
            QVERIFY(result.document() == document);
            QCOMPARE(textOf(result.result.notes), "TVM 0.26 loads this file as it is, so nothing changed");
        }
        // A development build with the stamp of 0.26 and the records of 0.25.
        const QByteArray early = edited(irFixture("closure_0.25"), "0.25.0", "0.26.dev0");
        QCOMPARE(latest(early).bytes(), latest(irFixture("closure_0.25")).bytes());
    }

    void textsAndNumbersSurviveWriting()
    {
        upgrade::ffi::TableBuilder builder;
        const std::string text = "größe \"q\" \\ \t \x01";
        const Index root = builder.array({builder.string(text), builder.real(-0.0), builder.real(1e300),
                                          builder.real(-std::numeric_limits<double>::infinity())});
        const QByteArray bytes = writtenBytes(std::make_shared<const IrDocument>(std::move(builder).finish(root)));
        VERIFY_CONTAINS(bytes, "\"größe \\\"q\\\" \\\\ \\t "
                               "\\u0001\"},{\"type\":\"float\",\"data\":-0.0},{\"type\":\"float\",\"data\":1e+300}");
        VERIFY_CONTAINS(
            bytes,
            "-Infinity},{\"type\":\"ffi.Array\",\"data\":[1,2,3,4]}],\"metadata\":{\"tvm_version\":\"0.26.0\"}}");
        QCOMPARE(tableOf(bytes).leafText(1), text);
    }

    void checkFindsWhatTheLoaderWouldDrop()
    {
        Progress progress;
        const auto problems = [&](const QByteArray& bytes) {
            return textOf(checkDocument(documentOf(bytes), "0.26", progress));
        };
        const QByteArray good = latest(module("operators_0.19")).bytes();
        QCOMPARE(problems(good), "");
        const QJsonObject top = QJsonDocument::fromJson(good).object();
        const auto with = [&](std::string_view type, const QString& field, std::string_view target) {
            const QString path = "nodes/" + firstRecordOf(good, type) + "/data/" + field;
            return QJsonDocument(withValueAt(top, path, firstRecordOf(good, target).toInt()).toObject()).toJson();
        };
        VERIFY_CONTAINS(problems(with("relax.attrs.Pool2DAttrs", "strides", "ffi.Array")),
                        "field strides must be ffi.Array<int>");
        VERIFY_CONTAINS(problems(with("ir.Call", "attrs", "None")),
                        "needs attributes of the type relax.attrs.Resize2DAttrs");
        VERIFY_CONTAINS(problems(module("kernel_0.19")), "an upgrade to 0.26 would mend this");
        VERIFY_CONTAINS(problems(irFixture("closure_0.25")), "an upgrade to 0.26 would mend this");
    }

    void everyFileOf026Passes()
    {
        REQUIRE_CORPUS();
        const QStringList paths =
            filesBelow(sharedPath("corpus/relax/0.26"), "*.json").filter(QRegularExpression("(?<!expect)\\.json$"));
        Progress progress;
        for (const QString& path : paths)
            VERIFY_EMPTY(textOf(documentAt(path)->check("0.26", progress), Severity::Warning));
        QCOMPARE(paths.size(), 26 + 171);
    }

    void refuses_data()
    {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* name, const QByteArray& file, const char* message) {
            QTest::newRow(name) << file << message;
        };
        const QByteArray kernel = module("kernel_0.19");
        const QByteArray statements = module("statements_0.19");
        const QByteArray operators = module("operators_0.19");
        row("a removed intrinsic", edited(kernel, "tir.address_of", "tir.ptx_mma"),
            "(Op): cannot go to TVM 0.26. That release does not have the operator tirx.ptx_mma");
        row("a fork's type", edited(kernel, "tir.LT", "fork.LT"), "(fork.LT): cannot go to TVM 0.26");
        row("a removed statement", edited(kernel, "tir.BufferStore", "tir.Prefetch"), "tensor-expression schedules");
        row("a broadcasting buffer", withField(kernel, "tir.Buffer", "buffer_type", "2"), "no longer broadcast");
        row("axis separators",
            withField(
                kernel, "tir.Buffer", "axis_separators",
                QString::number(tableOf(kernel).reference(firstRecordOf(kernel, "tir.Buffer").toUInt(), "shape"))),
            "nothing that stands for its field axis_separators");
        row("a conditional allocation",
            withField(statements, "tir.Allocate", "condition", firstRecordOf(statements, "tir.GT")), "on a condition");
        row("a handle in use", withField(statements, "tir.BufferStore", "value", "45"), "uses the handle of a buffer");
        row("a custom dtype", withField(kernel, "tir.LT", "dtype", "custom[posit]8"), "does not have the dtype");
        row("a missing field", withField(kernel, "tir.For", "kind", QJsonValue::Undefined), "needs the field kind");
        row("a word for a number", withField(kernel, "tir.For", "kind", "serial"), "the file is damaged");
        row("a cycle", withField(kernel, "tir.For", "body", firstRecordOf(kernel, "tir.For")), "closes a cycle");
        row("a reference of the wrong type", withField(kernel, "tir.For", "min", firstRecordOf(kernel, "Op")),
            "field min must be ir.Expr");
        row("an average that counts its padding",
            withField(operators, "relax.attrs.Pool2DAttrs", "count_include_pad", "1"), "would count that too");
        row("a number that may be an index", edited(module("operators_0.21"), "0.21.0", "0.21.dev0"),
            "its field axis is a number or still the index of one");
        row("older Relax", edited(operators, "0.19.0", "0.18.0"), "can reach is 0.18");
        row("a later release", edited(module("closure_0.26"), "0.26.dev0", "0.27.0"), "only files from 0.6 to 0.26");
        row("the other layout", edited(irFixture("closure_0.25"), "0.25.0", "0.19.0"), "the JSON layout of TVM 0.19");
    }

    void refuses()
    {
        QFETCH(const QByteArray, file);
        QFETCH(const QString, message);
        VERIFY_CONTAINS(latest(file).refusal, message);
    }

    void whatTvmNeverReadIsDroppedAndListed()
    {
        const QByteArray kernel = module("kernel_0.19");
        const Upgraded result =
            latest(edited(withField(kernel, "tir.For", "note", "mine"), "\"root\"", "\"by\":1,\"root\""));
        QCOMPARE(result.bytes(), latest(kernel).bytes());
        QVERIFY(result.changeLines().contains("tir.For.note: mine -> ") && result.changeLines().contains("by: 1 -> "));
        VERIFY_CONTAINS(textOf(result.result.notes, Severity::Warning), "were dropped");
    }

    void aLongChainOfBindingsTakesNoStack()
    {
        constexpr int kDepth = 20'000;
        QByteArray nodes = "{\"type_key\":\"\"},{\"type_key\":\"IntImm\",\"attrs\":{\"dtype\":\"int32\",\"value\":"
                           "\"1\",\"span\":\"0\"}},{\"type_key\":\"runtime.String\",\"repr_str\":\"v\"},{\"type_key\":"
                           "\"tir.Evaluate\",\"attrs\":{\"value\":\"1\",\"span\":\"0\"}}";
        for (int link = 0; link < kDepth; ++link) {
            nodes += ",{\"type_key\":\"tir.Var\",\"attrs\":{\"dtype\":\"int32\",\"name\":\"2\",\"type_annotation\":"
                     "\"0\",\"span\":\"0\"}}"
                     ",{\"type_key\":\"tir.LetStmt\",\"attrs\":{\"value\":\"1\",\"span\":\"0\",\"var\":\""
                     + QByteArray::number(4 + 2 * link) + "\",\"body\":\"" + QByteArray::number(3 + 2 * link) + "\"}}";
        }
        const Upgraded result = latest("{\"root\":" + QByteArray::number(3 + 2 * kDepth) + ",\"nodes\":[" + nodes
                                       + "],\"b64ndarrays\":[],\"attrs\":{\"tvm_version\":\"0.19.0\"}}");
        VERIFY_EMPTY(result.refusal);
        const RecordTable& table = static_cast<const IrDocument&>(*result.document()).table();
        QCOMPARE(table.items(table.reference(table.header().root, "seq")).size(), kDepth + 1U);
    }

    void damageIsRefusedOrHarmless()
    {
        QRandomGenerator random(26);
        FfiCheck check;
        int refused = 0;
        for (const QByteArray& bytes :
             {module("kernel_0.19"), module("operators_0.19"), module("scalar_arguments_0.19"),
              module("operators_0.21"), irFixture("closure_0.25")}) {
            for (int round = 0; round < 40; ++round) {
                const Upgraded result = latest(withOneFault(bytes, random));
                if (!result.refusal.isEmpty())
                    ++refused;
                else if (!result.changeLines().isEmpty())
                    check.add("damaged", result.bytes());
            }
        }
        QCOMPARE(check.count() + refused, 200);
        QVERIFY(refused > 50);
        VERIFY_EMPTY(check.faults());
    }
};

IRSCOPE_SUITE(UpgradeLatestTest)
#include "tst_upgrade_latest.moc"
