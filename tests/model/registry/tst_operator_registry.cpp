#include "model/catalog/catalog.h"
#include "model/core/source.h"
#include "model/registry/operator_registry.h"
#include "tests/support/failures.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace irscope;

namespace {

/// WCAG 2's contrast ratio.
double contrast(const QString& lighter, const QString& darker)
{
    const auto luminance = [](const QString& color) {
        const auto channel = [&](int at) {
            const double level = color.mid(at, 2).toInt(nullptr, 16) / 255.0;
            return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
        };
        return 0.2126 * channel(1) + 0.7152 * channel(3) + 0.0722 * channel(5);
    };
    return (luminance(lighter) + 0.05) / (luminance(darker) + 0.05);
}

/// The operators that a corpus file names, found without irscope's readers.
void collectOperators(const QString& path, QSet<QString>& names)
{
    const QJsonObject root = QJsonDocument::fromJson(test::fileBytes(path)).object();
    for (const QString& name : root["operators"_L1].toObject().keys())
        names << name;
    for (const QJsonValue model : path.endsWith("facts.json"_L1) ? root : QJsonObject()) {
        for (const QString& name : model["operators"_L1].toObject().keys())
            names << name;
    }
    for (const QJsonValue node : root["nodes"_L1].toArray()) {
        const QString op = node["op"_L1].toString();
        if (node["type_key"_L1] == "Op"_L1 || node["type_key"_L1] == "relay.Op"_L1)
            names << node["repr_str"_L1].toString(node["global_key"_L1].toString());
        else if (op == "kernel"_L1)
            names << node["name"_L1].toString();
        else if (node["attrs"_L1]["mrvl_nodes_idx"_L1].isArray())
            names << node["attrs"_L1]["layer_name"_L1][0].toString();
        else
            names << op;
    }
}

} // namespace

class TestOperatorRegistry : public QObject {
    Q_OBJECT

    std::shared_ptr<const OperatorRegistry> m_builtIn = makeOperatorRegistry();
    QTemporaryDir m_folder;

    QString fileWith(const QByteArray& content, const QString& name = u"mine.json"_s)
    {
        test::writeFile(m_folder.filePath(name), content);
        return m_folder.filePath(name);
    }
    QString text(const QString& op, const QString& attribute) const
    {
        return cellText(m_builtIn->cell(m_builtIn->get(op), attribute).value);
    }

private slots:
    void schemasFillTheColumns()
    {
        const QString conv = u"nn.conv2d"_s;
        QCOMPARE(text(conv, column::kArguments), u"data, weight"_s);
        QCOMPARE(text(conv, column::kInputCount), u"2"_s);
        QCOMPARE(text(conv, column::kAttributeType), u"relay.attrs.Conv2DAttrs"_s);
        QCOMPARE(text(conv, column::kSupportLevel), u"2"_s);
        QVERIFY(text(conv, column::kTypeRelation).endsWith(u"Conv2D"_s));
        QCOMPARE(text(conv, column::kFusionPattern), u"output-fusable"_s);
        QCOMPARE(text(conv, column::kReleases), u"0.6 to 0.19"_s);
        QCOMPARE(text(u"add"_s, column::kStateful), u"false"_s);
        QCOMPARE(text(u"image.resize"_s, column::kReleases), u"0.6 to 0.7"_s);

        const auto pad = m_builtIn->cell(m_builtIn->get(u"nn.pad"_s), column::kInputCount);
        QCOMPARE(pad.value.toInt(), 2); // 1 until 0.7
        QCOMPARE(pad.priority, 10);
        QCOMPARE(pad.origin, u"TVM 0.19"_s);
        QCOMPARE(text(u"scatter"_s, column::kInputCount), u"3"_s);
    }

    void builtInFilesCorrectTheSchemas()
    {
        QCOMPARE(text(u"qnn.conv2d"_s, column::kArguments),
                 u"data, weight, input_zero_point, kernel_zero_point, input_scale, kernel_scale"_s);
        QCOMPARE(text(u"BatchNorm"_s, column::kWeightOperands), u"1, 2, 3, 4"_s);
    }

    void everyTvmOperatorIsDescribedAndHasAKnownCategory()
    {
        int described = 0;
        for (const QString& op : m_builtIn->names()) {
            if (text(op, column::kReleases).isEmpty())
                continue;
            ++described;
            QVERIFY2(!text(op, column::kDescription).isEmpty(), qPrintable(op));
            QVERIFY2(m_builtIn->categories().contains(m_builtIn->categoryOf(op)), qPrintable(op));
        }
        QCOMPARE(described, 702);
    }

    void colorsAreDistinctAndReadable()
    {
        QStringList colors{m_builtIn->colorOf(u"no such operator"_s)};
        for (const QString& category : m_builtIn->categories())
            colors << m_builtIn->colorOfCategory(category);
        QVERIFY(colors.size() > 12);
        QCOMPARE(colors.removeDuplicates(), 0);
        for (const QString& color : colors) {
            QVERIFY2(contrast(u"#ffffff"_s, color) >= 4.5, qPrintable(color));
            QVERIFY2(contrast(color, u"#1e2127"_s) >= 2.5, qPrintable(color));
        }
    }

    void kernelsTakeAfterTheirFirstOperator()
    {
        const QList<QStringList> rows{
            {u"tvmgen_default_fused_nn_conv2d_add_1"_s, u"nn_conv2d_add_1"_s, u"nn.conv2d"_s},
            {u"tvmgen_my_net_fused_nn_conv2d_transpose"_s, u"nn_conv2d_transpose"_s, u"nn.conv2d_transpose"_s},
            {u"fused_expand_dims_exp"_s, u"expand_dims_exp"_s, u"expand_dims"_s},
            {u"fused_matmul1_add2"_s, u"matmul1_add2"_s, u"matmul"_s},
            {u"fuse___add_scalar___sqrt"_s, u"__add_scalar___sqrt"_s, u"__add_scalar__"_s}};
        for (const QStringList& row : rows) {
            QCOMPARE(m_builtIn->shortKernelName(row[0]), row[1]);
            QCOMPARE(m_builtIn->findOperatorOrKernel(row[0]), m_builtIn->get(row[2]));
            QCOMPARE(m_builtIn->colorOf(row[0]), m_builtIn->colorOf(row[2]));
        }
        QCOMPARE(m_builtIn->findOperatorOrKernel(u"fused_address"_s), kNone);
        QCOMPARE(m_builtIn->findOperatorOrKernel(u"add_things"_s), kNone);
        QCOMPARE(m_builtIn->shortKernelName(u"fused_"_s), u"fused_"_s);
    }

    void userFilesAddAndOverride();
    void badUserFilesNameFileAndPlace_data();
    void badUserFilesNameFileAndPlace()
    {
        QFETCH(QByteArray, content);
        QFETCH(QString, expected);
        const QString path = fileWith(content);
        const QString message = test::failureOf([&] { makeOperatorRegistry({path}); });
        QVERIFY2(message.startsWith(path + u": "_s + expected), qPrintable(message));
    }

    void everyCorpusOperatorIsDescribed()
    {
        REQUIRE_CORPUS();
        QSet<QString> names;
        const QList<std::pair<QString, QString>> folders{{u"tvm"_s, u"facts.json"_s},
                                                         {u"relax"_s, u"*.expect.json"_s},
                                                         {u"executor"_s, u"*.json"_s},
                                                         {u"wild"_s, u"*.json"_s},
                                                         {u"marvell"_s, u"*.json"_s}};
        for (const auto& [folder, pattern] : folders) {
            for (const QString& path : test::filesBelow(test::sharedPath(u"corpus/"_s + folder), pattern))
                collectOperators(path, names);
        }
        names -= {{}, u"null"_s, u"param"_s, u"input"_s, u"const"_s, u"tvm_op"_s};
        QCOMPARE(names.size(), 262);
        const auto descriptions = m_builtIn->map<QString>(column::kDescription);
        for (const QString& name : names) {
            const bool isKernel = name.startsWith("tvmgen_"_L1) || name.startsWith("fused_"_L1);
            QVERIFY2(isKernel || !descriptions.get(name, {}).isEmpty(), qPrintable(name));
        }
    }
};

// Outside the class, since moc cannot read past raw strings.
void TestOperatorRegistry::userFilesAddAndOverride()
{
    const QString first = fileWith("\xEF\xBB\xBF"
                                   R"({"format_version": 1, "categories": {"npu": "#AA0000", "pooling": "#000011"},
            "kernel_prefixes": ["npu\\d_"], "operators": [
            {"name": ["acme.a", "acme.b"], "category": "npu", "cycles": 3, "weight_operands": [1]},
            {"name": "add", "description": "first", "color": "#123456", "cycles": 0.5}]})");
    const QString second =
        fileWith(R"({"format_version": 1, "operators": [{"name": "add", "description": "second"}]})", u"2.json"_s);
    const auto registry = makeOperatorRegistry({first, second});
    QCOMPARE(registry->colorOf(u"acme.b"_s), u"#aa0000"_s);
    QCOMPARE(registry->colorOf(u"npu0_acme_a_1"_s), u"#aa0000"_s);
    QCOMPARE(registry->colorOf(u"nn.max_pool2d"_s), u"#000011"_s);
    QCOMPARE(registry->colorOf(u"add"_s), u"#123456"_s);
    QCOMPARE(registry->map<double>(u"cycles"_s).get(u"add"_s, 0), 0.5);
    QCOMPARE(registry->map<QList<int>>(column::kWeightOperands).get(u"acme.a"_s, {}), QList<int>{1});
    const auto description = registry->cell(registry->get(u"add"_s), column::kDescription);
    QCOMPARE(description.value.toString(), u"second"_s);
    QCOMPARE(description.origin, second);
}

void TestOperatorRegistry::badUserFilesNameFileAndPlace_data()
{
    QTest::addColumn<QByteArray>("content");
    QTest::addColumn<QString>("expected");
    const auto row = [](const QByteArray& members, const char* expected) {
        QTest::newRow(members.constData()) << '{' + members + '}' << QString::fromUtf8(expected);
    };
    const auto entries = [&](const QByteArray& list, const char* expected) {
        row(R"("format_version": 1, "operators": [)" + list + ']', expected);
    };
    row("\n,,", "line 2");
    row(R"("nodes": [])", "this is no operator file");
    row(R"("format_version": 2)", "format_version: 2 is not supported");
    row(R"("format_version": 1, "ops": [])", "ops: unknown key");
    row(R"("format_version": 1, "operators": {})", "operators: must be a list");
    row(R"("format_version": 1, "priority": 0)", "priority: must be a whole number above 0");
    row(R"("format_version": 1, "categories": {"a": "red"})", R"(category "a": a colour must)");
    row(R"("format_version": 1, "kernel_prefixes": ["["])", "kernel_prefixes[0]: must be a regular");
    row(R"("format_version": 1, "priority": 10, "operators": [{"name": "add", "category": "x"}])",
        R"(operators[0], attribute "category" of "add": a value with priority 10 is already)");
    entries("3", "operators[0]: must be an object");
    entries(R"({"name": "a", "description": 1})", R"(operators[0], "description" of "a": must be a string)");
    entries(R"({"name": "a", "input_count": 1.5})", R"(operators[0], "input_count" of "a": must be a whole)");
    entries(R"({"name": "a", "weight_operands": [-1]})", R"(operators[0], "weight_operands" of "a": must be)");
    entries(R"({"name": "a", "x": null})", R"(operators[0], "x" of "a": must be)");
    entries(R"({"name": "a", "x": 1}, {"name": "b", "x": "1"})", R"(operators[1], "x" of "b": must be a number)");
    entries(R"({"name": "a", "x": 1}, {"name": "a", "x": 2})", R"(operators[1], attribute "x" of "a": a value)");
}

IRSCOPE_SUITE(TestOperatorRegistry)
#include "tst_operator_registry.moc"
