#include "model/analysis/real_scale.h"
#include "tests/app/program_support.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/suite.h"

#include <QStandardPaths>

using namespace irscope;
using namespace irscope::test;

class QuantizationTest : public QObject {
    Q_OBJECT

    static std::vector<std::vector<double>> scalesIn(const Graph& graph)
    {
        std::vector<std::vector<double>> all;
        for (const Node& node : graph.nodes) {
            if (std::vector<double> scales = realScalesOf(graph, node, builtInOperators()); !scales.empty())
                all.push_back(std::move(scales));
        }
        return all;
    }

    static QStringList needsOf(const QString& fixture)
    {
        const QJsonValue needs = irscopeRun({"info", fixturePath("tosa/" + fixture), "--json"}).json().value("tosa");
        QStringList names;
        for (const char* key : {"profiles", "extensions", "outside"})
            names << needs[key].toVariant().toStringList();
        return names;
    }

    static bool mlirValidates(const QString& fixture, const QStringList& needs)
    {
        QString target = "--tosa-attach-target=specification_version=1.0 level=none profiles="
                         + needs.filter("PRO-").join(',').toLower().replace('-', '_');
        if (const QStringList extensions = needs.filter("EXT-"); !extensions.isEmpty())
            target += " extensions=" + extensions.join(',').remove("EXT-").toLower();
        const QString validate = "--tosa-validate=strict-op-spec-alignment";
        return runProgram("mlir-opt-22", {fixturePath("tosa/" + fixture), target, validate}).status == 0;
    }

private Q_SLOTS:
    void aScaleIsTheSameAsAttributesAndAsOperands()
    {
        const auto ofFile = scalesIn(graphOfFile(fixturePath("tosa/quant_net_i8_0.80.tosa")));
        QCOMPARE(ofFile.size(), 10U);
        QCOMPARE(ofFile[0], std::vector{1769167388.0 / 8589934592.0});
        QCOMPARE(ofFile[1].size(), 8U);
        QCOMPARE(ofFile[1][0], 1189690674.0 / 137438953472.0);
        QCOMPARE(ofFile[1][1], 2054376750.0 / 2147483648.0);
        QCOMPARE(scalesIn(graphOfFile(fixturePath("tosa/quant_net_i8_0.80.expected-22.mlir"))), ofFile);
    }

    void relaysShiftGoesTheOtherWayAndAComputedFactorGivesNoScale()
    {
        GraphSketch sketch;
        const Index data = sketch.input();
        sketch.op("fixed_point_multiply", {data}, {4}, {{"multiplier", {1 << 30}}, {"shift", {-2}}});
        sketch.op("qnn.requantize", {data, data, data, data, data});
        QCOMPARE(scalesIn(sketch.finish()), std::vector<std::vector<double>>{{0.125}});
    }

    void whatAModelNeedsIsEnoughAndNecessaryForMlir_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("module");
        for (const char* name : {"quant_net_i8_0.80", "variables_0.80", "clamp_pad_dtypes_0.80"})
            QTest::newRow(name) << name + QString(".tosa") << name + QString(".expected-22.mlir");
        QTest::newRow("const_dtypes_1.0") << "const_dtypes_1.0.tosa"
                                          << "const_dtypes_1.0.expected.mlir";
    }

    void whatAModelNeedsIsEnoughAndNecessaryForMlir()
    {
        QFETCH(QString, file);
        QFETCH(QString, module);
        const QStringList needs = needsOf(file);
        QVERIFY(needs.size() > 1);
        QCOMPARE(needsOf(module), needs);
        if (QStandardPaths::findExecutable("mlir-opt-22").isEmpty())
            QSKIP("mlir-opt-22 is not installed");
        QVERIFY2(mlirValidates(module, needs), qPrintable(needs.join(' ')));
        for (const QString& need : needs) {
            QStringList fewer = needs;
            fewer.removeAll(need);
            QVERIFY2(!mlirValidates(module, fewer), qPrintable(need));
        }
    }

    void anOperatorOutsideTheProfilesIsNamed()
    {
        QVERIFY(needsOf("conv2d_fp8_f32_accumulator.json").contains("CONV2D"));
        QVERIFY(needsOf("conv2d_fp8_f32_accumulator.expected.mlir").contains("tosa.conv2d"));
        QVERIFY(needsOf("control_flow_0.80.tosa").contains("EXT-CONTROLFLOW"));
        QVERIFY(!irscopeRun({"info", oldModel(), "--json"}).json().contains("tosa"));
    }
};

IRSCOPE_SUITE(QuantizationTest)
#include "tst_quantization.moc"
