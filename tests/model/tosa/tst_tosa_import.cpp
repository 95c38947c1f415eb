#include "tests/model/tosa/tosa_support.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QJsonArray>
#include <QJsonObject>
#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>

#include <random>

using namespace irscope;
using namespace irscope::test;

#define REQUIRE_MLIR()                                                                                                 \
    if (QStandardPaths::findExecutable("mlir-opt-19").isEmpty()                                                        \
        || QStandardPaths::findExecutable("mlir-opt-22").isEmpty())                                                    \
    QSKIP("mlir-opt-19 and mlir-opt-22 are not installed")

namespace {

const QByteArray kSplit = "// -----\n";
const QStringList kPair{"a FP32 [2]", "b FP32 [2]"};
const QStringList kValidate{"--tosa-attach-target=specification_version=1.1.draft level=none profiles=pro_int,pro_fp "
                            "extensions=int16,int4,bf16,fp8e4m3,fp8e5m2,fft,variable,controlflow,doubleround,"
                            "inexactround,dynamic,int64,shape",
                            "--tosa-validate"};

struct MlirOptResult {
    QString errors;
    QStringList modules; ///< as mlir-opt prints them
};

/// One process for all modules, since starting mlir-opt takes longer than verifying them.
MlirOptResult mlirOpt(const QString& version, const QByteArrayList& modules, const QStringList& flags = {})
{
    QProcess process;
    process.start("mlir-opt-" + version,
                  QStringList{"--split-input-file", "--mlir-print-op-generic", "--mlir-disable-threading"} + flags);
    process.write(modules.join(kSplit));
    process.closeWriteChannel();
    const bool passed =
        process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit && !process.exitCode();
    return {passed ? QString() : "rejected: " + process.readAllStandardError().left(3000),
            QString::fromUtf8(process.readAllStandardOutput()).split(kSplit)};
}

QByteArray mlirOf(const DocumentPtr& file, const QString& version = {})
{
    return writtenBytes(imported(file, version).outputs.at(0).document);
}

DocumentPtr oneBlock(const QString& version, const QString& signature, const QStringList& tensors,
                     const QStringList& ops)
{
    return documentOf(model(version, {block("main", signature, tensors, ops)}));
}

/// What mlir-opt makes of the import, or its errors.
QString acceptedText(const DocumentPtr& file, const QString& version)
{
    const MlirOptResult verdict = mlirOpt(version, {mlirOf(file, version)});
    return verdict.errors.isEmpty() ? verdict.modules.join("") : "rejected " + verdict.errors.section('\n', 0, 0);
}

QString changesOf(const ConversionResult& result)
{
    const ChangeList& changes = *result.outputs.at(0).changes;
    QStringList rows;
    for (Index group = 0; group < changes.groups().size(); ++group) {
        rows << changes.groups()[group].step + ": " + changes.groups()[group].reason;
        for (Index position = 0; position < changes.groups()[group].count; ++position) {
            const Change change = changes.change(group, position);
            rows << change.subject + ": " + change.before + " => " + change.after;
        }
    }
    return rows.join('\n');
}

QString dataField(const QByteArray& bytes)
{
    QStringList numbers;
    for (const unsigned char byte : bytes)
        numbers << QString::number(byte);
    return "data: [" + numbers.join(',') + ']';
}

/// Cuts single operators out of a file's JSON, and changes one thing about each.
class Mutator {
public:
    explicit Mutator(const QByteArray& json)
        : m_root(QJsonDocument::fromJson(json).object())
        , m_block(m_root["regions"].toArray()[0].toObject()["blocks"].toArray()[0].toObject())
    {
    }

    QByteArray next()
    {
        const QJsonArray all = m_block["operators"].toArray();
        QJsonObject op;
        do
            op = all[below(all.size())].toObject();
        while (op["inputs"].toArray().isEmpty());

        QJsonArray ops;
        QJsonArray inputs;
        for (const QJsonValue name : op["inputs"].toArray()) {
            const auto isConstant = [&](const QJsonValue& it) {
                return it["inputs"].toArray().isEmpty() && it["outputs"][0] == name;
            };
            const auto constant = std::find_if(all.begin(), all.end(), isConstant);
            QJsonArray& list = constant == all.end() ? inputs : ops;
            if (const QJsonValue item = constant == all.end() ? name : QJsonValue(*constant); !list.contains(item))
                list << item;
        }
        const QVariantList names = op["inputs"].toArray().toVariantList() + op["outputs"].toArray().toVariantList();
        const int choice = below(4);
        if (choice == 0)
            op["attribute"] = changed(op["attribute"]);
        // The last choice gives all tensors the same change, which keeps many operators valid.
        const QVariant& victim = names[below(names.size())];
        const auto seed = m_random();
        QJsonObject cut{{"name", "main"}, {"operators", ops << op}, {"inputs", inputs}, {"outputs", op["outputs"]}};
        for (const char* list : {"tensors", "shapes"}) {
            QJsonArray kept;
            for (const QJsonValue it : m_block[list].toArray()) {
                const QVariant name = it["name"].toVariant();
                if (names.contains(name)) {
                    m_random.seed(seed);
                    kept << (choice == 3 || (choice && name == victim) ? changedTensor(it.toObject()) : it);
                }
            }
            if (!kept.isEmpty())
                cut[list] = kept;
        }
        return withEntry(cut);
    }

private:
    int below(qsizetype limit) { return static_cast<int>(m_random() % limit); }

    QByteArray withEntry(const QJsonObject& entry) const
    {
        QJsonObject root = m_root;
        QJsonArray regions = root["regions"].toArray();
        QJsonObject region = regions[0].toObject();
        QJsonArray blocks = region["blocks"].toArray();
        blocks[0] = entry;
        region["blocks"] = blocks;
        regions[0] = region;
        root["regions"] = regions;
        return QJsonDocument(root).toJson(QJsonDocument::Compact);
    }

    QJsonValue changed(const QJsonValue& value)
    {
        if (QJsonObject object = value.toObject(); !object.isEmpty()) {
            const QString key = object.keys()[below(object.size())];
            object[key] = key.startsWith("acc") ? anyType() : changed(object[key]);
            return object;
        }
        if (value.isArray()) {
            QJsonArray items = value.toArray();
            if (const int choice = below(8); choice == 0 || items.isEmpty()) {
                items << 1;
            } else if (choice == 1) {
                items.removeLast();
            } else {
                const int position = below(items.size());
                items[position] = changed(items[position]);
            }
            return items;
        }
        if (value.isBool())
            return !value.toBool();
        return value.isDouble() ? QJsonValue(below(7) - 1) : value;
    }

    QString anyType()
    {
        QStringList types{"BOOL", "INT4", "INT8", "INT16", "INT32", "INT48", "FP16", "BF16", "FP32", "SHAPE"};
        types << (m_root["version"].toObject()["_major"] == 0 ? QStringList{"UINT8", "UINT16"}
                                                              : QStringList{"FP8E4M3", "FP8E5M2", "INT64"});
        return types[below(types.size())];
    }

    QJsonObject changedTensor(QJsonObject tensor)
    {
        const int choice = below(8);
        if (tensor.contains("data") && (choice < 3 || !tensor.contains("type")))
            tensor["data"] = changed(tensor["data"]);
        else if (choice % 2)
            tensor["type"] = anyType();
        else if (choice == 0)
            tensor["is_unranked"] = true;
        else
            tensor["shape"] = changed(tensor["shape"].toArray());
        return tensor;
    }

    QJsonObject m_root;
    QJsonObject m_block;
    std::mt19937 m_random{7};
};

} // namespace

class TestTosaImport : public QObject {
    Q_OBJECT

private slots:
    void modulesEqualTheExpectedOnes_data() { addFileSets({6, 15}, {29, 38}); }
    void modulesEqualTheExpectedOnes()
    {
        REQUIRE_MLIR();
        FETCH_FILE_SET();
        QMap<QString, QStringList> paths;
        QMap<QString, QByteArrayList> modules;
        for (const QString suffix : {"expected.mlir", "expected-22.mlir", "corrected.mlir", "corrected-22.mlir"}) {
            for (const QString& path : filesBelow(tosaFolder(ofCorpus), "*." + suffix)) {
                if (suffix.startsWith("expected")
                    && QFileInfo::exists(QString(path).replace(".expected", ".corrected")))
                    continue;
                const DocumentPtr file = documentAt(modelBeside(path, suffix));
                const QString version = suffix.contains("22") || file->version()->startsWith('1') ? "22" : "19";
                paths[version] << path;
                modules[version] << mlirOf(file, version) << fileBytes(path);
            }
        }
        for (const QString& version : paths.keys()) {
            const MlirOptResult verdict = mlirOpt(version, modules[version]);
            QVERIFY2(verdict.errors.isEmpty(), qPrintable(verdict.errors));
            QCOMPARE(verdict.modules.size(), modules[version].size());
            for (qsizetype position = 0; position < paths[version].size(); ++position) {
                [&] {
                    QCOMPARE(verdict.modules[2 * position].trimmed().split('\n'),
                             verdict.modules[2 * position + 1].trimmed().split('\n'));
                }();
                QVERIFY2(!QTest::currentTestFailed(), qPrintable(paths[version][position]));
            }
        }
        QCOMPARE((QList<int>{int(paths["19"].size()), int(paths["22"].size())}), counts);
    }

    void modulesVerify_data() { addFileSets({8, 11, 11}, {145, 164, 161}); }
    void modulesVerify()
    {
        REQUIRE_MLIR();
        FETCH_FILE_SET();
        // mlir-opt takes attributes that it does not know, but prints them outside <{ }>.
        static const QRegularExpression kUnknown("\"tosa\\.\\w+\"\\([^)]*\\)( <\\{.*\\}>)? \\{");
        const QByteArray stray = mlirOf(oneBlock("1.0", "a > b", kPair, {"ABS a > b"})).replace(") : (", ") {x} : (");
        QList<int> verifiedCounts;
        QByteArrayList valid;
        for (const QString version : {"19", "22"}) {
            QStringList paths;
            QByteArrayList modules;
            for (const QString& path : tosaFiles(ofCorpus)) {
                const DocumentPtr file = documentAt(path);
                const QJsonValue facts = jsonFile(path.chopped(4) + "expect.json");
                if (!facts["mlir_opt_accepts"][version].toBool()) {
                    VERIFY_CONTAINS(failureOf([&] { imported(file, version); }), "choose MLIR 22");
                    continue;
                }
                const ConversionResult result = imported(file, version);
                paths << path;
                modules << writtenBytes(result.outputs.at(0).document);
                const bool isValid = version == "19" || facts["mlir_opt_22_tosa_validate"].toBool();
                QVERIFY2(linesOf(result.notes).contains("fails --tosa-validate") != isValid, qPrintable(path));
                QVERIFY2(!isValid || linesOf(result.notes) == problemLines(file), qPrintable(path));
                if (version == "22" && isValid)
                    valid << modules.last();
            }
            const MlirOptResult verdict = mlirOpt(version, modules << stray);
            QVERIFY2(verdict.errors.isEmpty(), qPrintable(verdict.errors));
            QCOMPARE(verdict.modules.size(), modules.size());
            QVERIFY(verdict.modules.last().contains(kUnknown));
            for (qsizetype position = 0; position < paths.size(); ++position)
                QVERIFY2(!verdict.modules[position].contains(kUnknown), qPrintable(paths[position]));
            verifiedCounts << int(paths.size());
        }
        const MlirOptResult strict = mlirOpt("22", valid, kValidate);
        QVERIFY2(strict.errors.isEmpty(), qPrintable(strict.errors));
        QCOMPARE(verifiedCounts << int(valid.size()), counts);
    }

    void anFp32AccumulatorOfFp8GetsAWarning()
    {
        const DocumentPtr file = documentOf(tosaFixture("conv2d_fp8_f32_accumulator.json"));
        QCOMPARE(problemsOf(file), "");
        VERIFY_CONTAINS(linesOf(imported(file).notes),
                        "warning: CONV2D \"y\": TOSA 1.0 accumulates 8-bit floats in FP16");
    }

    void aZeroPointOfUnsignedDataHasNoSign()
    {
        const auto rescale = [](int zeroPoint) {
            const QString fields = QString("multiplier: [1], shift: [2], input_unsigned: true, input_zp: %1");
            return oneBlock("0.80", "a > b", {"a UINT8 [2]", "b INT8 [2]"},
                            {"RESCALE a > b" + with("Rescale", fields.arg(zeroPoint))});
        };
        for (const QString version : {"19", "22"}) {
            QCOMPARE(mlirOf(rescale(-128), version), mlirOf(rescale(128), version));
            VERIFY_CONTAINS(failureOf([&] { imported(rescale(-129), version); }), "-129, which does not fit INT8");
        }
        VERIFY_CONTAINS(changesOf(imported(rescale(-128), "19")), "input_zp: -128 => 128");
    }

    void everyRoundingIsListed_data()
    {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("op");
        QTest::addColumn<QString>("version");
        QTest::addColumn<QString>("change");
        const QString billion = "[40, 107, 110, 206]"; // -1e9
        const QString tenth = "[205, 204, 204, 61]";
        const auto pad = [](const QString& field) { return "PAD a > b" + with("Pad", "padding: [0, 0], " + field); };
        const auto row = [](const QString& type, const QString& op, const QString& version, const QString& change) {
            QTest::addRow("%s", qPrintable(type + ' ' + version + ' ' + change)) << type << op << version << change;
        };
        for (const QString version : {"19", "22"}) {
            row("FP16", pad("pad_const_fp: " + billion), version, "pad_const_fp: -1e+09 => operand -inf");
            row("BF16", pad("pad_const_fp: " + tenth), version, "pad_const_fp: 0.1 => operand 0.100097656");
            row("BOOL", pad("pad_const_int: 5"), version, "pad_const_int: 5 => operand [1]");
            row("FP32", pad("pad_const_fp: " + tenth), version, "");
        }
        row("FP16", "CLAMP a > b" + with("Clamp", "min_fp: [0, 0, 0, 0], max_fp: " + tenth), "22",
            "max_fp: 0.1 => max_val = 0.099975586");
        row("INT8", "CLAMP a > b" + with("Clamp", "max_int: 300"), "22", "max_int: 300 => max_val = 127");
    }
    void everyRoundingIsListed()
    {
        QFETCH(const QString, type);
        QFETCH(const QString, op);
        QFETCH(const QString, version);
        QFETCH(const QString, change);
        const DocumentPtr file = oneBlock("0.80", "a > b", {"a " + type + " [2]", "b " + type + " [2]"}, {op});
        const QString listed = changesOf(imported(file, version)).section("the nearest that it can.\n", 1);
        QCOMPARE(listed.section('\n', 0, 0).section("\".", 1).section(" : ", 0, 0), change);
    }

    /// MLIR 19 verifies each of these, and would compute something that the file does not say.
    void contradictionsAreErrors_data()
    {
        QTest::addColumn<QStringList>("tensors");
        QTest::addColumn<QString>("op");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const QStringList& tensors, const QString& op, const char* cause) {
            QTest::newRow(name) << tensors << op << cause;
        };
        const QStringList bytes{"a INT8 [3]", "b INT8 [3]"};
        const auto rescale = [](const QString& fields) { return "RESCALE a > b" + with("Rescale", fields); };
        const QString convolution =
            "CONV2D a w c > b" + with("Conv", "pad: [0, 0, 0, 0], stride: [1, 1], dilation: [1, 1]");
        row("not per channel", bytes, rescale("multiplier: [4, 2, 1], shift: [3, 3, 3]"), "multiplier must have one");
        row("too few channels", bytes, rescale("multiplier: [4, 2, 1], shift: [3], per_channel: true"), "shift must");
        row("double round", bytes, rescale("multiplier: [4], shift: [3], double_round: true"), "needs scale32");
        row("shift", bytes, "MUL a a > b" + with("Mul", "shift: 1"), "shift must be 0 unless");
        row("clamp", bytes, "CLAMP a > b" + with("Clamp", "min_int: 2, max_int: 1"), "must not exceed the upper");
        row("cast", {bytes[0], "b FP32 [4]"}, "CAST a > b", "must have the input's shape");
        row("slice", bytes, "SLICE a > b" + with("Slice", "start: [0], size: [2]"), "should be tensor<2xi8>");
        row("tile", bytes, "TILE a > b" + with("Tile", "multiples: [2]"), "should be tensor<6xi8>");
        row("pad", bytes, "PAD a > b" + with("Pad", "padding: [1, 0]"), "should be tensor<4xi8>");
        row("matmul", {"a FP32 [1,2,3]", "b FP32 [1,2,3]"}, "MATMUL a a > b", "as many columns as B has rows");
        row("window", {"a FP32 [1,4,4,1]", "w FP32 [1,3,3,1]", "c FP32 [1]", "b FP32 [1,4,4,1]"}, convolution,
            "should be tensor<?x2x2x?xf32>");
        row("channels", {"a FP32 [1,4,4,2]", "w FP32 [1,3,3,1]", "c FP32 [1]", "b FP32 [1,2,2,1]"}, convolution,
            "the same number of input channels");
    }
    void contradictionsAreErrors()
    {
        QFETCH(const QStringList, tensors);
        QFETCH(const QString, op);
        QFETCH(const QString, cause);
        const DocumentPtr file = oneBlock("0.80", tensors.size() == 2 ? "a > b" : "a w c > b", tensors, {op});
        VERIFY_CONTAINS(problemLines(file), "error: ");
        VERIFY_CONTAINS(problemLines(file), cause);
        for (const QString version : {"19", "22"})
            VERIFY_CONTAINS(failureOf([&] { imported(file, version); }), cause);
    }

    void changedOperatorsAreRefusedOrVerify_data()
    {
        QTest::addColumn<QString>("fixture");
        QTest::addColumn<QString>("version");
        QTest::newRow("0.80 for 19") << "every_operator_0.80.json"
                                     << "19";
        QTest::newRow("0.80 for 22") << "every_operator_0.80.json"
                                     << "22";
        QTest::newRow("1.0 for 22") << "every_operator_1.0.json"
                                    << "22";
    }
    void changedOperatorsAreRefusedOrVerify()
    {
        REQUIRE_MLIR();
        QFETCH(const QString, fixture);
        QFETCH(const QString, version);
        constexpr int kRounds = 1000;
        Mutator mutator(tosaFixture(fixture));
        QByteArrayList modules;
        for (int round = 0; round < kRounds; ++round)
            failureOf([&] { modules << mlirOf(documentOf(mutator.next()), version); });
        QVERIFY(modules.size() > kRounds / 5 && modules.size() < kRounds * 4 / 5);
        const MlirOptResult verdict = mlirOpt(version, modules);
        QVERIFY2(verdict.errors.isEmpty(), qPrintable(verdict.errors));
    }

    void jsonDiffersOnlyInItsDescription()
    {
        QCOMPARE(mlirOf(documentOf(tosaFixture("control_flow_0.80.json"))),
                 mlirOf(documentOf(tosaFixture("control_flow_0.80.tosa"))).replace("Tosa FBS", "Tosa JSON"));
    }

    void theDefaultFitsTheFile()
    {
        const auto release = [](const DocumentPtr& file) {
            const QString offered = findConversion("mlir")->options(file.get(), {}).at(0).defaultValue;
            return offered + ' ' + imported(file).outputs.at(0).document->formatName();
        };
        const DocumentPtr dim = oneBlock("0.80", "a > b", {kPair[0], "b SHAPE []"}, {"DIM a > b" + with("Axis", "")});
        QCOMPARE(release(documentOf(tosaFixture("every_operator_0.90.tosa"))), "19 MLIR 19 module");
        QCOMPARE(release(documentOf(tosaFixture("every_operator_1.0.tosa"))), "22 MLIR 22 module");
        QCOMPARE(release(dim), "22 MLIR 22 module");
        VERIFY_CONTAINS(failureOf([&] { imported(dim, "18"); }), "must be 19 or 22");
        VERIFY_CONTAINS(unsupportedReason(*findConversion("mlir"), *imported(dim).outputs.at(0).document),
                        "already in MLIR's format");
    }

    void refusals_data()
    {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("version");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* cause, const QString& release, const QString& version,
                            const QStringList& tensors, const QStringList& ops) {
            QTest::newRow(cause) << model(release, {block("main", "a > b", tensors, ops)}) << version << cause;
        };
        const QStringList bytes{"a INT8 [2]", "b INT8 [2]"};
        const QString rescale = "multiplier: [70000], shift: [30], ";
        row("COS \"b\": MLIR 19 has only the operators of TOSA 0.x", "1.0", "19", kPair, {"COS a > b"});
        row("DIM \"b\": computes a shape", "0.80", "19", {kPair[0], "b SHAPE []"}, {"DIM a > b"});
        row("ARGMIN \"b\": MLIR 22 has no such operator", "1.1", "22", {kPair[0], "b INT32 []"}, {"ARGMIN a > b"});
        row("CAST \"b\": computes on UINT8", "0.80", "22", {"a UINT8 [2]", kPair[1]}, {"CAST a > b"});
        row("sets input_unsigned, which", "1.1", "22", bytes, {"CAST a > b" + with("Cast", "input_unsigned: true")});
        row("sets input_unsigned for a signed tensor", "0.80", "19", bytes,
            {"RESCALE a > b" + with("Rescale", rescale + "input_unsigned: true")});
        row("70000, which does not fit INT16", "0.80", "22", bytes, {"RESCALE a > b" + with("Rescale", rescale)});
        row("200, which does not fit INT8", "0.80", "22", bytes, {"NEGATE a > b" + with("Negate", "output_zp: 200")});
        row("must be 0 for a floating", "0.80", "19", kPair, {"NEGATE a > b" + with("Negate", "output_zp: 1")});
        row("no more indices than there are rows", "0.80", "22",
            {"a FP32 [1,1,1]", "b FP32 [1,1,1]", "i INT32 [1,2] data: [0,0,0,0,0,0,0,0]",
             "u FP32 [1,2,1] data: [0,0,0,0,0,0,0,0]"},
            {"CONST > i", "CONST > u", "SCATTER a i u > b"});
        row("does not know how those are packed", "1.1", "22", {kPair[0], "b FP4E2M1 [2] data: [1]"}, {"CONST > b"});
        row("carries block scales", "1.1", "22", {kPair[0], "b FP32 [2] scale_type: FP8UE8M0"}, {"ABS a > b"});
        row("the slice must lie inside", "0.80", "19", kPair, {"SLICE a > b" + with("Slice", "start: [1], size: [2]")});
        row("must have 256 entries", "0.80", "19", bytes, {"TABLE a > b" + with("Table", "table: [1, 2, 3]")});
        row("min_fp holds 0 bytes", "0.80", "19", kPair, {"CLAMP a > b" + with("Clamp", "max_int: 6")});
        row("stride must be positive", "0.80", "19", {"a FP32 [1,2,2,1]", "b FP32 [1,2,2,1]"},
            {"MAX_POOL2D a > b" + with("Pool", "kernel: [1, 1], stride: [0, 1], pad: [0, 0, 0, 0]")});
        row("MLIR 19 takes this operator", "0.80", "22", kPair + QStringList{"k FP32 [] data: [0,0,0,0]"},
            {"CONST > k", "ADD a k > b"});
        row("uses the undefined name", "0.80", "19", kPair, {"ABS x > b"});
        row("the result should be tensor<2xf32>", "1.0", "22", {kPair[0], "b FP32 [3]"}, {"ABS a > b"});
    }
    void refusals()
    {
        QFETCH(const QByteArray, file);
        QFETCH(const QString, version);
        QFETCH(const QString, cause);
        const DocumentPtr document = documentOf(file);
        VERIFY_CONTAINS(failureOf([&] { imported(document, version); }), cause);
    }

    void theOperatorsOfTheDraftVerify()
    {
        REQUIRE_MLIR();
        const QString blocks = "block_size: BLOCK_SIZE_32";
        QStringList tensors{
            "a FP32 [1,4,32]", "d FP4E2M1 [1,4,32]", "s FP8UE8M0 [1,4,1]",          "b FP32 [1,4,32]", "p FP32 [1,4,4]",
            "n SHAPE [1]",     "m SHAPE [2]",        "k INT32 [1] data: [1,0,0,0]", "c SHAPE [1]"};
        QStringList ops{"CAST_TO_BLOCK_SCALED a > d s" + with("CastToBlockScaled", blocks),
                        "CAST_FROM_BLOCK_SCALED d s > b" + with("CastFromBlockScaled", blocks),
                        "MATMUL_T_BLOCK_SCALED d s d s > p" + with("MatMulTBlockScaled", blocks),
                        "DIM a > n",
                        "CONCAT_SHAPE n n > m",
                        "CONST > k",
                        "SLICE_SHAPE m k k > c"};
        for (const QString op :
             {"ADD", "SUB", "MUL", "MAX", "MIN", "MOD", "DIV_CEIL", "DIV_FLOOR", "EXP2", "LOG2_CEIL", "LOG2_FLOOR"}) {
            tensors << op + " SHAPE [2]";
            ops << op + (op.contains('2') ? "_SHAPE m > " : "_SHAPE m m > ") + op;
        }
        QCOMPARE(acceptedText(oneBlock("1.1", "a > b", tensors, ops), "22").count("\"tosa."), ops.size());
    }

    void checkReportsTypes()
    {
        VERIFY_CONTAINS(problemsOf(oneBlock("1.0", "a > b", {kPair[0], "b INT8 [2]"}, {"ABS a > b"})),
                        "ABS \"b\": the result must have the input's element type");
    }

    void constantsKeepTheirBits()
    {
        REQUIRE_MLIR();
        std::mt19937 random(3);
        QStringList tensors;
        QStringList ops;
        QStringList expected;
        for (const auto& [type, width] : QList<std::pair<QString, int>>{{"FP32", 4},
                                                                        {"FP16", 2},
                                                                        {"BF16", 2},
                                                                        {"FP8E4M3", 1},
                                                                        {"FP8E5M2", 1},
                                                                        {"INT8", 1},
                                                                        {"INT48", 6},
                                                                        {"INT64", 8}}) {
            // Short constants are written as numbers, and long ones in hexadecimal.
            for (const int count : {64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 65, 300}) {
                QByteArray bytes(count * width, 0);
                std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
                tensors << QString("c%1 %2 [%3,1] %4").arg(ops.size()).arg(type).arg(count).arg(dataField(bytes));
                ops << QString("CONST > c%1").arg(ops.size());
                expected << bytes.toHex().toUpper();
            }
        }
        const MlirOptResult verdict = mlirOpt("22", {mlirOf(oneBlock("1.1", ">", tensors, ops))},
                                              {"--mlir-print-elementsattrs-with-hex-if-larger=1"});
        QStringList found;
        for (const QRegularExpressionMatch& match : QRegularExpression("\"0x(\\w+)").globalMatch(verdict.modules[0]))
            found << match.captured(1);
        QCOMPARE(found, expected);

        const DocumentPtr packed = oneBlock("0.80", ">",
                                            {"n INT4 [2,35] " + dataField(QByteArray(35, '\x79')),
                                             "f BOOL [70] " + dataField(QByteArray("\0\1", 2).repeated(35))},
                                            {"CONST > n", "CONST > f"});
        VERIFY_CONTAINS(acceptedText(packed, "19"), "7, -7], [7, -7, 7");
        VERIFY_CONTAINS(acceptedText(packed, "22"), QString("false, true, ").repeated(34));
    }

    void namesStayText()
    {
        REQUIRE_MLIR();
        const QString name = "\\\"}\\n//\\\\\\u0000é%0";
        const DocumentPtr file = oneBlock("0.80", "a > b",
                                          kPair
                                              + QStringList{"v FP32 [2] variable: true, variable_name: \"" + name + '"',
                                                            "main FP32 [2] variable: true"},
                                          {"CUSTOM v main > b" + with("Custom", "operator_name: \"" + name + '"')});
        for (const QString version : {"19", "22"}) {
            const QString text = acceptedText(file, version);
            VERIFY_CONTAINS(text, "operator_name = \"\\22}\\0A//\\\\\\00\\C3\\A9%0\"");
            VERIFY_CONTAINS(text, "main_");
            QCOMPARE(text.count("\"tosa."), 5);
        }
    }

    void anyOperatorMayTouchAVariable()
    {
        REQUIRE_MLIR();
        const QString state = "v FP32 [2] variable: true";
        const DocumentPtr file = documentOf(
            model("0.80", {block("main", "a c > v", {kPair[0], state, "c BOOL []", "w FP32 [2] variable: true"},
                                 {"ADD v a > v", "COND_IF c >" + with("CondIf", "then_branch: 't', else_branch: 't'"),
                                  "IDENTITY v > w"}),
                           block("t", ">", {state}, {"ABS v > v"})}));
        for (const QString version : {"19", "22"}) {
            QStringList order;
            for (const QRegularExpressionMatch& match :
                 QRegularExpression("\"tosa\\.(variable.)?(\\w+)\"").globalMatch(acceptedText(file, version)))
                order << match.captured(2);
            QCOMPARE(order.join(' '), "variable variable read add write cond_if read abs write yield read abs write "
                                      "yield read write read");
        }
    }

    void sharedBlocksCannotExplode()
    {
        const DocumentPtr file = exponentiallySharedBlocks();
        VERIFY_CONTAINS(failureOf([&] { imported(file); }), "shares its blocks or constants so often");
    }

    void theUpgradeGivesItsReasons()
    {
        const ConversionResult result = imported(documentOf(tosaFixture("every_operator_0.80.tosa")), "22");
        for (const char* part :
             {"TOSA 0.80 → 1.0: Zero points are operands", ".input_zp: -3 => operand [-3] : tensor<1xi8>",
              "FULLY_CONNECTED is gone", ".double_round: true => rounding_mode = DOUBLE_ROUND",
              ".nan_mode:  => PROPAGATE", ".new_shape: [8, 4] => operand [8, 4] : !tosa.shape<2>",
              ".output_shape: [1, 8, 8, 3] => \n"})
            VERIFY_CONTAINS(changesOf(result) + '\n', part);
        const QMap<QString, qint64> counts = drawn(result.outputs.at(0).document).operatorCounts();
        QVERIFY(!counts.contains("FULLY_CONNECTED"));
        QCOMPARE(counts["CONV2D"], 2);

        const QString quantized = changesOf(imported(documentOf(tosaFixture("quant_net_i8_0.80.tosa")), "22"));
        VERIFY_CONTAINS(quantized, "tensor<1x16x16x3xui8> => tensor<1x16x16x3xi8>");
        VERIFY_CONTAINS(quantized, ".input_zp: 128 => operand [-128] : tensor<1xi8>");
        QCOMPARE(changesOf(imported(documentOf(tosaFixture("shape_ops_1.1.tosa")))), "");
    }

    void linesAndNodesAreLinked()
    {
        QCOMPARE(tosaFiles(false).size(), 11);
        for (const QString& path : tosaFiles(false)) {
            const DocumentPtr module = imported(documentAt(path), "22").outputs.at(0).document;
            QCOMPARE(module->fileSuffix(), "mlir");
            const Listing listing = module->listing().value_or(Listing());
            const QStringList lines = listing.text.chopped(1).split('\n');
            QCOMPARE(lines.size(), writtenBytes(module).count('\n'));
            QCOMPARE(lines.size(), std::ssize(listing.recordOfLine));
            const Graph graph = drawn(module);
            const Records& records = module->records();
            for (const Node& node : graph.nodes) {
                const QString line =
                    lines.value(std::ranges::find(listing.recordOfLine, node.record) - listing.recordOfLine.begin());
                VERIFY_CONTAINS(line, node.kind == NodeKind::Input ? graph.mainValue(node)->name + ':'
                                                                   : records.typeName(node.record).remove("func."));
            }
            for (const Index record : listing.recordOfLine)
                QVERIFY(record == kNone || std::ranges::count(graph.nodes, record, &Node::record));

            std::vector<Index> targets;
            std::vector<Index> fromEntries;
            for (Index record = 0; record < records.count(); ++record) {
                records.appendTargets(record, targets);
                for (Index position = 0; position < records.entryCount(record); ++position)
                    fromEntries.push_back(records.entry(record, position).target);
            }
            std::erase(fromEntries, kNone);
            QVERIFY(targets.size() >= records.count() - 1);
            QCOMPARE(fromEntries, targets);
        }
    }

    void onlyTheListingElides()
    {
        const DocumentPtr module =
            imported(oneBlock("1.0", "> b", {"b INT8 [2000] " + dataField(QByteArray(2000, 'U'))}, {"CONST > b"}))
                .outputs.at(0)
                .document;
        VERIFY_CONTAINS(module->listing().value_or(Listing()).text, "dense<… 2,000 elements> : tensor<2000xi8>");
        QVERIFY(writtenBytes(module).contains("\"0x" + QByteArray(4000, '5') + '"'));
    }

    void aNewerBuildReplacesTheModule()
    {
        const DocumentPtr older =
            oneBlock("0.70", "a > b", kPair + QStringList{"k INT8 [1] data: [1]", "t FP32 [2]", "gone FP32 [2]"},
                     {"CONST > k", "ABS a > t", "EXP t > b", "LOG a > gone"});
        const DocumentPtr newer =
            oneBlock("0.80", "a > b", kPair + QStringList{"k INT8 [1] data: [2]", "t FP32 [2]", "new FP32 [2]"},
                     {"CEIL a > new", "CONST > k", "ABS a > t", "EXP new > b"});
        const DocumentPtr module = imported(older, "22").outputs.at(0).document;
        QVERIFY(module->canImport(*newer) && !module->canImport(*module));
        Progress progress;
        const auto importedInto = [&](const DocumentPtr& into, const DocumentPtr& file) {
            return into->importFrom(file, builtInOperators(), progress).value_or(ConversionResult());
        };
        const ConversionResult result = importedInto(module, newer);
        QCOMPARE(writtenBytes(result.outputs.at(0).document), mlirOf(newer, "22"));
        QCOMPARE(changesOf(result).split('\n').filter(" => "),
                 (QStringList{"tosa.fbs_version: 0.70.0 => 0.80.0", "tensor \"new\":  => CEIL(a) : tensor<2xf32>",
                              "tensor \"gone\": LOG(a) : tensor<2xf32> => ",
                              "tensor \"b\": EXP(t) : tensor<2xf32> => EXP(new) : tensor<2xf32>",
                              "tensor \"k\": CONST() : tensor<1xi8> = [1] => CONST() : tensor<1xi8> = [2]"}));
        QCOMPARE(changesOf(importedInto(module, older)), "");

        const ConversionResult moved =
            importedInto(imported(older).outputs.at(0).document, oneBlock("1.0", "a > b", kPair, {"COS a > b"}));
        VERIFY_CONTAINS(changesOf(moved), "MLIR release: MLIR 19 => MLIR 22");
        QCOMPARE(moved.notes.size(), 1U);
    }

    void damagedBuffersFailCleanly()
    {
        std::mt19937 random(11);
        int converted = 0;
        for (const char* name : {"every_operator_0.90.tosa", "every_operator_1.0.tosa", "variables_0.80.tosa"}) {
            for (int round = 0; round < 400; ++round) {
                QByteArray bytes = tosaFixture(name);
                bytes[random() % (bytes.size() / 4) * 4] = static_cast<char>(random() % 16);
                converted += failureOf([&] { mlirOf(documentOf(bytes), round % 2 ? "22" : ""); }).isEmpty();
            }
        }
        QVERIFY(converted > 100 && converted < 1100);
    }
};

IRSCOPE_SUITE(TestTosaImport)
#include "tst_tosa_import.moc"
