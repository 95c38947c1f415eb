#include "model/catalog/catalog.h"
#include "tests/model/tvm/upgrade/sketch.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

QByteArray relu(const QString& records, const QString& stamp = {})
{
    return sketched(R"({"call": "nn.relu", "args": [{"var": [2]}]})", records, stamp);
}

const RecordTable& tableIn(const DocumentPtr& document)
{
    return static_cast<const IrDocument&>(*document).table();
}

QStringList choicesOf(const ConversionOption& option)
{
    QStringList values;
    for (const ConversionOption::Choice& choice : option.choices)
        values << choice.value;
    return values;
}

} // namespace

class TestUpgrade : public QObject {
    Q_OBJECT

private slots:
    void isInTheCatalog() { QCOMPARE(findConversion("upgrade"), &tvmUpgrade()); }

    void offersWhatTheDocumentCanBeAskedFor()
    {
        const DocumentPtr document = documentOf(relu("0.17"));
        QCOMPARE(choicesOf(tvmUpgrade().options(document.get(), {})[0]), QStringList({"0.26", "0.19", "0.18", "0.17"}));
        QCOMPARE(tvmUpgrade().options(document.get(), {{"from", "0.6"}})[0].choices.size(), 14U);
        QCOMPARE(tvmUpgrade().options(nullptr, {})[0].defaultValue, "0.19");
        QCOMPARE(choicesOf(tvmUpgrade().options(nullptr, {{"rules", "upstream"}})[0]), QStringList{"0.9"});
        QCOMPARE(tvmUpgrade().unsupportedReason(*document), "");
        const DocumentPtr recent = documentOf(irFixture("closure_0.25"));
        QCOMPARE(choicesOf(tvmUpgrade().options(recent.get(), {})[0]), QStringList{"0.26"});
        QVERIFY(upgraded(recent, {}).refusal.contains("upgrades end at 0.19"));
    }

    void refuses_data()
    {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<ConversionSettings>("settings");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* name, const QByteArray& file, const ConversionSettings& settings,
                            const char* message) { QTest::newRow(name) << file << settings << message; };
        const QByteArray old = relu("0.6");
        row("going down", relu("0.12"), {{"to", "0.9"}}, "from TVM 0.12 and cannot be taken down to 0.9");
        row("down from --from", old, {{"from", "0.10"}, {"to", "0.9"}}, "cannot be taken down");
        row("target 0.6", old, {{"to", "0.6"}}, "--to takes a release from 0.7 to 0.19, or 0.26 (latest), not 0.6");
        row("target 0.20", old, {{"to", "0.20"}}, "not 0.20");
        row("no release", old, {{"from", "old"}}, "--from takes a release from 0.6 to 0.19, not old");
        row("no such rules", old, {{"rules", "best"}}, "--rules takes complete or upstream");
        row("too old", relu("0.6", "0.5.0"), {}, "from TVM 0.5.0, and only files from 0.6 to 0.19");
        row("too new", relu("0.19", "0.21.dev0"), {}, "from TVM 0.21.dev0, and only files from 0.6 to 0.19");
        row("odd stamp", relu("0.6", "nightly"), {}, "say with --from");
        row("no stamp", edited(old, "tvm_version", "other"), {}, "has no tvm_version");
        row("upstream elsewhere", old, {{"rules", "upstream"}, {"to", "0.19"}}, "always end at 0.9, not 0.19");
        row("upstream of 0.9", relu("0.9"), {{"rules", "upstream"}}, "takes versions 0.6 to 0.8, not 0.9.0");
        row("upstream without a field", sketched(R"({"_": "relay.Id", "without": ["name_hint"]})", "0.6"),
            {{"rules", "upstream"}}, "record 1 (relay.Id): cannot be upgraded");
        row("nan", sketched(R"({"_": "@Clip", "a_min": "nan"})", "0.7"), {},
            "a_min is \"nan\", which TVM 0.19 does not read");
        row("a fork's type", sketched(R"([{"_": "fork.Thing"}])", "0.8"), {}, "record 2 (fork.Thing)");
        row("a fork's operator", sketched(R"({"call": "fork.op"})", "0.8"), {}, "does not have the operator fork.op");
        row("a later attribute", sketched(R"({"_": "@Reshape", "allowzero": "1"})", "0.8"), {{"to", "0.8"}},
            "attribute allowzero of a later release");
        row("a missing field", sketched(R"({"_": "@Conv2D", "without": ["strides"]})", "0.7"), {},
            "strides is missing");
        row("a missing field that a rule would fill",
            sketched(R"({"_": "@Resize", "without": ["align_corners"]})", "0.6"), {}, "align_corners is missing");
        row("a missing field that has a default",
            sketched(R"({"_": "@Resize", "without": ["coordinate_transformation_mode"]})", "0.7"), {},
            "coordinate_transformation_mode is missing");
        row("a --from that is too old",
            sketched(R"({"call": "nn.conv2d_transpose", "args": [{"var": [1, 4, 8, 8]}, {"var": [4, 6, 3, 3]}],
                         "attrs": {"_": "@Conv2DTranspose", "kernel_layout": "IOHW", "output_padding": [0, 0]}})",
                     "0.9"),
            {{"from", "0.7"}}, "has that change already");
        row("a scale beyond float32",
            sketched(R"({"call": "qnn.dequantize", "args": 1, "attrs": {"_": "@Dequantize", "input_scale": "1e-60"}})",
                     "0.6"),
            {}, "cannot hold 1e-60");
        row("one text among references",
            edited(sketched(R"([{"_": "@Conv2D"}, {"_": "@Conv2D"}])", "0.9"), R"("data_layout":"3")",
                   R"("data_layout":"NCHW")"),
            {}, "data_layout is \"NCHW\"");
        // The next record to be appended would have this index.
        row("a dangling field",
            edited(sketched(R"({"_": "relay.Module"})", "0.6"), R"("functions":"0")", R"("functions":"2")"), {},
            "its field functions points outside");
        for (const char* index : {"18446744073709551616", "4294967298", "-1"})
            row(index,
                edited(sketched(R"({"_": "TypeVar", "name_hint": "t"})", "0.8"), R"("name_hint":"2")",
                       edited(R"("name_hint":"N")", "N", index)),
                {}, "its field name_hint points outside");
        row("a dangling item", edited(sketched(R"([{"_": "relay.Id"}])", "0.6"), "[2]", "[3]"), {},
            "data points outside");
        row("a dangling root", edited(old, R"("root":1)", R"("root":99)"), {}, "root points outside");
        row("no null record", edited(old, R"({"type_key":""})", R"({"type_key":"Array"})"), {}, "not the null record");
        row("a cycle", edited(sketched("[[]]", "0.7"), "[2]", "[1]"), {}, "cycle");
    }
    void refuses()
    {
        QFETCH(QByteArray, file);
        QFETCH(ConversionSettings, settings);
        QFETCH(QString, message);
        const QString refusal = upgraded(file, settings).refusal;
        QVERIFY2(refusal.contains(message), qPrintable(refusal));
    }

    void wholeModelsEqualTheirTwins()
    {
        ReferenceCheck reference;
        const QByteArray source = fileBytes(fixturePath("upgrade/small_cnn_0.6.json"));
        const QString twin = fixturePath("ir/small_cnn_0.9.json");
        reference.add("complete", upgraded(source, {{"to", "0.9"}}).bytes(), "0.9", twin);
        const Upgraded upstream = upgraded(source, {{"rules", "upstream"}});
        QCOMPARE(upstream.document()->version(), "0.9");
        QVERIFY(textOf(upstream.result.notes, Severity::Warning).contains("TVM 0.9 would not load this result"));
        reference.add("repaired", upgraded(upstream.bytes(), {{"to", "0.9"}}).bytes(), "0.9", twin);
        for (const char* name : {"data_types_0.6", "expression_0.6", "fused_0.6", "matmul_0.9", "recursion_0.9"})
            reference.add(name, upgraded(irFixture(name), {}).bytes(), "0.19");
        VERIFY_EMPTY(reference.faults());

        ReferenceCheck unloadable;
        unloadable.add("upstream", upstream.bytes(), "0.9");
        QVERIFY(unloadable.faults().contains("field span is missing"));
    }

    void theReferenceTellsAShortPaddingFromItsTwin()
    {
        const QTemporaryDir folder;
        writeFile(folder.filePath("twin"), sketched(R"({"_": "@Conv2D", "padding": [1, 2, 1, 2]})", "0.9"));
        ReferenceCheck reference;
        reference.add("short", sketched(R"({"_": "@Conv2D", "padding": [1, 2]})", "0.9"), "0.9",
                      folder.filePath("twin"));
        VERIFY_CONTAINS(reference.faults(), "padding: [1.0, 2.0], the twin has [1.0, 2.0, 1.0, 2.0]");
    }

    void anOperatorOfSomeBuildsIsNamedSoAndUpgraded()
    {
        const QByteArray call = R"({"call": "torch_op", "args": 1,
            "attrs": {"_": "@TorchFunction", "serialized_function": "PK", "len": "2"}})";
        for (const char* stamp : {"0.9.0", "0.10.dev0"}) {
            const DocumentPtr source = documentOf(sketched(call, "0.9", stamp));
            VERIFY_CONTAINS(problemLines(source), "with the PyTorch backend (USE_LIBTORCH) have the operator torch_op");
            QVERIFY2(!problemLines(source).contains("error: "), qPrintable(problemLines(source)));
            const Upgraded result = upgraded(source, {});
            VERIFY_EMPTY(result.refusal);
            VERIFY_CONTAINS(textOf(result.result.notes, Severity::Warning), "only builds of TVM 0.19 with the PyTorch");
        }
        VERIFY_CONTAINS(problemLines(documentOf(sketched(call, "0.8"))), "TVM 0.8 does not have the operator torch_op");
    }

    void upstreamRulesKeepTheirFaults()
    {
        const QByteArray file = sketched(R"([{"_": "relay.SourceName", "leaf": "a"},
            {"_": "relay.TypeVar", "var": {"_": "Variable", "name": "t"}}, {"_": "relay.Id", "name_hint": "t"}])",
                                         "0.6", "0.61");
        const QByteArray expected = R"([{"type_key": ""}, {"type_key": "Array", "data": [2, 3, 5]},
            {"type_key": "SourceName", "global_key": "a"},
            {"type_key": "TypeVar", "attrs": {"kind": "0", "span": "0", "name_hint": "6"}},
            {"type_key": "", "attrs": {"dtype": "", "name": "t"}}, {"type_key": "relay.Id", "attrs": {"name_hint": "7"}},
            {"type_key": "runtime.String", "repr_str": "t"}, {"type_key": "runtime.String", "repr_str": "t"}])";
        QCOMPARE(QJsonDocument::fromJson(upgraded(file, {{"rules", "upstream"}}).bytes())["nodes"].toArray(),
                 QJsonDocument::fromJson(expected).array());
        QCOMPARE(textOf(upgraded(relu("0.9", "0.8.0"), {{"rules", "upstream"}, {"to", "0.9"}}).result.notes), "");
    }

    void aFileThatLoadsIsReturnedItself()
    {
        for (const char* stamp : {"0.9.0", "0.9", "0.9.dev0", "0.9.1"}) {
            const DocumentPtr source = documentOf(relu("0.9", stamp));
            const Upgraded result = upgraded(source, {{"to", "0.9"}});
            QVERIFY(result.document() == source && result.changes().groups().empty());
        }
        QCOMPARE(upgraded(relu("0.9"), {{"to", "0.10"}}).changeLines(), QStringList{"tvm_version: 0.9.0 -> 0.10.0"});
        QCOMPARE(upgraded(relu("0.6", "nightly"), {{"from", "0.6"}}).document()->version(), "0.19.0");
    }

    void changesSayWhatWhereAndWhy()
    {
        const QByteArray file =
            sketched(R"({"call": "nn.pad", "args": 1, "attrs": {"_": "@Pad", "pad_value": "1.5"}})", "0.7");
        const Upgraded result = upgraded(file, {{"to", "0.9"}});
        QCOMPARE(result.changeLines(),
                 QStringList({"relay.attrs.PadAttrs.pad_value: 1.5 -> float32 constant 1.5",
                              "relay.Call.args: [relay.Var (record 4)] -> [relay.Var (record 4), float32 constant 1.5]",
                              "relay.attrs.PadAttrs.pad_mode: constant -> String \"constant\"",
                              "relay.Call.virtual_device_:  -> null", "relay.Constant.virtual_device_:  -> null",
                              "relay.Var.virtual_device_:  -> null", "tvm_version: 0.7.0 -> 0.9.0"}));
        const std::vector<ChangeGroup>& groups = result.changes().groups();
        QCOMPARE(groups.size(), 4U);
        QVERIFY(groups[0].step == "0.7 → 0.8" && groups[0].keepsMeaning
                && groups[0].reason.contains("second argument"));
        QVERIFY(groups[2].step == "0.8 → 0.9" && groups[2].kind == ChangeKind::Filled && !groups[2].keepsMeaning);
        const Change onNewRecord = result.changes().change(2, 1);
        QCOMPARE(tableIn(result.document()).typeName(onNewRecord.resultRecord), "relay.Constant");
        QCOMPARE(onNewRecord.sourceRecord, 1U);
    }

    /// Whatever differs between a source record and its result is in the list, and nothing else is.
    void theListIsComplete()
    {
        for (const char* rules : {"complete", "upstream"}) {
            const DocumentPtr source = documentOf(irFixture("fused_0.6"));
            const Upgraded result = upgraded(source, {{"rules", rules}});
            std::set<Index> listed;
            for (Index group = 0; group < result.changes().groups().size(); ++group) {
                for (Index position = 0; position < result.changes().groups()[group].count; ++position)
                    listed.insert(result.changes().change(group, position).resultRecord);
            }
            const QJsonArray before = QJsonDocument::fromJson(writtenBytes(source))["nodes"].toArray();
            const QJsonArray after = QJsonDocument::fromJson(result.bytes())["nodes"].toArray();
            for (Index record = 0; record < before.size(); ++record)
                QCOMPARE(listed.contains(record), before[record] != after[record]);
        }
    }

    void weightsAndNumbersKeepTheirText()
    {
        const DocumentPtr source = documentAt(fixturePath("upgrade/small_cnn_0.6.json"));
        QVERIFY(!tableIn(source).header().tensors.empty());
        QVERIFY(tableIn(documentOf(upgraded(source, {}).bytes())).header().tensors == tableIn(source).header().tensors);
        for (const QByteArray number : {"-inf", "1e-08", "0.10000000000000001", "3.4028234663852886e+38"}) {
            const QByteArray file = edited(sketched(R"({"_": "@Clip", "a_min": "N"})", "0.6"), "N", number);
            QVERIFY(upgraded(file, {}).bytes().contains('"' + number + '"'));
        }
    }

    void namesSurviveByteForByte()
    {
        const std::initializer_list<std::pair<QByteArray, QByteArray>> names{{"größe", "größe"},
                                                                             {R"(a \"b\" \\<i>)", R"(a "b" \<i>)"},
                                                                             {"\xFF\x01", "\xFF\x01"},
                                                                             {R"(\u00e9\n)", "é\n"}};
        for (const auto& [stored, meant] : names) {
            const QByteArray file =
                edited(sketched(R"({"_": "relay.Id", "name_hint": "NAME"})", "0.6"), "NAME", stored);
            const QByteArray bytes = upgraded(file, {}).bytes();
            const RecordTable table = tableOf(bytes);
            QCOMPARE(table.leafText(table.reference(1, "name_hint")), meant.toStdString());
            QVERIFY(!bytes.contains("\\u"));
        }
        const Upgraded unescaped = upgraded(edited(sketched(R"("NAME")", "0.19"), "NAME", R"(\u0041)"), {});
        QVERIFY(unescaped.bytes().contains("\"A\"") && unescaped.changeLines().size() == 1);
    }

    /// Long texts are read and written in pieces, at whose borders an escape or the end may stand.
    void longTextsSurvive()
    {
        for (const int border : {32, 256, 32 + (16 << 10), 256 << 10, 512 << 10}) {
            for (int length = border - 2; length <= border + 1; ++length) {
                for (const char* tail : {"", R"(\"b)", R"(\\)"}) {
                    const QByteArray text = '"' + QByteArray(length, 'a') + tail + '"';
                    QVERIFY(
                        upgraded(edited(sketched(R"("NAME")", "0.18"), R"("NAME")", text), {}).bytes().contains(text));
                }
            }
        }
    }

    void unknownKeysAreDroppedAndListed()
    {
        const QByteArray file = edited(edited(relu("0.19"), R"("root")", R"("extra":[1],"root")"), R"("repr_str")",
                                       R"("note":"x","repr_str")");
        const Upgraded result = upgraded(file, {});
        QCOMPARE(result.changeLines(), QStringList({"extra: [1] -> ", "Op.note: \"x\" -> "}));
        QVERIFY(!result.bytes().contains("extra") && !result.bytes().contains("\"note\""));
        QVERIFY(textOf(result.result.notes, Severity::Warning).contains("were dropped"));
    }

    void unknownFieldsStayWithAWarning()
    {
        const Upgraded result = upgraded(sketched(R"({"_": "@MaxPool2D", "vendor": "7"})", "0.7"), {});
        QVERIFY(result.bytes().contains(R"("vendor": "7")"));
        QVERIFY(textOf(result.result.notes, Severity::Warning).contains("does not know the field vendor"));
    }

    void anUnusedRecordDoesNotStopAnUpgrade()
    {
        const QByteArray used = sketched(R"([{"_": "EnvFunc", "leaf": "tvm.relay.type_relation.InvokeTVMOP"}])", "0.6");
        QVERIFY(upgraded(used, {}).refusal.contains("no longer has the function"));
        QVERIFY(upgraded(edited(used, "[2]", "[]"), {})
                    .changeLines()
                    .contains("EnvFunc: tvm.relay.type_relation.InvokeTVMOP -> "));
    }

    void aDeepChainIsRefusedWithoutRecursion()
    {
        constexpr int kDepth = 100'000;
        QByteArray file = R"({"root": 1, "attrs": {"tvm_version": "0.11.0"}, "nodes": [{"type_key": ""})";
        for (int record = 1; record <= kDepth; ++record)
            file += R"(, {"type_key": "Array", "data": [)" + QByteArray::number(record + 1) + "]}";
        QCOMPARE(upgraded(file + R"(, {"type_key": "Array"}]})", {}).refusal, "");
        QVERIFY(upgraded(file + R"(, {"type_key": "tir.Load"}]})", {}).refusal.startsWith("record 100001 (tir.Load)"));
    }

    void canBeCancelled()
    {
        Progress progress;
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 tvmUpgrade().run(documentOf(relu("0.6")), {}, OperatorRegistry(), progress));
    }

    void damagedFilesAreRefusedOrLoad()
    {
        QRandomGenerator random(7);
        ReferenceCheck reference;
        for (const char* release : {"0.7", "0.8", "0.9", "0.11", "0.12", "0.16", "0.18"}) {
            const QString records = test::release(QString(release).section('.', 1).toInt() - 1);
            for (const QJsonValue example :
                 parseJson(viewOf(fileBytes(fixturePath(QString("upgrade/%1.json").arg(release))))).array()) {
                for (int round = 0; round < 8; ++round) {
                    const QByteArray file =
                        withOneFault(RecordSketch::file(example["root"], records,
                                                        round % 2 ? records + ".0" : release + QString(".dev0")),
                                     random);
                    for (const char* rules : {"upstream", "complete"}) {
                        const Upgraded result = upgraded(file, {{"rules", rules}});
                        if (!result.refusal.isEmpty())
                            continue;
                        QCOMPARE(result.changeLines().isEmpty(), result.changes().groups().empty());
                        if (rules == std::string_view("complete"))
                            reference.add(example["name"].toString(), result.bytes(), "0.19");
                    }
                }
            }
        }
        QCOMPARE_GT(reference.count(), 100); // most faults are refused, and the number follows the cases
        VERIFY_EMPTY(reference.faults());
    }
};

IRSCOPE_SUITE(TestUpgrade)
#include "tst_upgrade.moc"
