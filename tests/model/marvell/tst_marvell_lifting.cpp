#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/ir_view.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QFileInfo>

using namespace irscope;
using namespace irscope::test;

class MarvellLiftingTest : public QObject {
    Q_OBJECT

    /// What one region takes and gives while its module runs on the recorded inputs.
    struct RegionRun {
        program::Arrays arguments;
        program::Arrays results;
    };

    static QMap<QString, RegionRun> regionRunsIn(const QString& folder)
    {
        const DocumentPtr module = documentAt(folder + "/module.json");
        const program::Program made = lifted(module);
        const QMap<QString, program::Array> recorded = arraysIn(folder + "/source.io.npz");
        program::Arrays inputs;
        for (const Index argument : made.entry().arguments)
            inputs.push_back(recorded[made.values[argument].name]);
        QHash<Index, program::Array> seen;
        Progress progress;
        program::run(made, inputs, progress,
                     [&](Index value, const program::Array& array) { seen.insert(value, array); });
        const auto append = [&](Index record, program::Arrays& arrays) {
            const auto origin = std::ranges::find(made.origins, record, &program::Program::Origin::record);
            for (const Index value : made.valuesIn(origin->term))
                arrays.push_back(seen.value(value));
        };
        QMap<QString, RegionRun> runs;
        const IrView& view = static_cast<const IrDocument&>(*module).view();
        for (Index call = 0; call < view.table().size(); ++call) {
            if (view.form(call) != Form::Call || view.form(view.child(call, "op")) != Form::GlobalVar)
                continue;
            RegionRun& run = runs[view.name(view.child(call, "op"))];
            for (const Index argument : view.list(call, "args"))
                append(argument, run.arguments);
            append(call, run.results);
        }
        return runs;
    }

    static QString differenceFrom(const RegionRun& expected, const DocumentPtr& layers)
    {
        const program::Program made = lifted(layers);
        if (!obstacleLines(made).isEmpty() || made.entry().results.size() != expected.results.size())
            return "it cannot run, or has other results: " + obstacleLines(made).join('\n');
        Progress progress;
        const program::Arrays results = program::run(made, expected.arguments, progress);
        QString differences;
        for (std::size_t result = 0; result < results.size(); ++result)
            differences += differenceOf(results[result], expected.results[result], 1e-5);
        return differences;
    }

    static QString poolFile(const QString& ending)
    {
        return fixturePath("marvell/pool_pad/tvmgen_mrvl_main_0" + ending);
    }

    static DocumentPtr editedPools(const QString& path, const QJsonValue& value)
    {
        return documentOf(withValueAt(jsonFile(poolFile("-nodes.json")), path, value))
            ->withCompanion(documentAt(poolFile("-consts.json")));
    }

private Q_SLOTS:
    void layerGraphsAndModulesGiveTheRecordedResults_data()
    {
        QTest::addColumn<QString>("root");
        QTest::addColumn<int>("modules");
        QTest::addColumn<int>("graphs");
        QTest::newRow("fixtures") << fixturePath("marvell") << 3 << 4;
        QTest::newRow("corpus") << sharedPath("corpus/marvell") << 78 << 68;
    }

    /// The host's operators stand around a region, so it is held to its function in a module that gives those results.
    void layerGraphsAndModulesGiveTheRecordedResults()
    {
        QFETCH(const QString, root);
        if (root.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        int moduleCount = 0;
        int graphCount = 0;
        QStringList faults;
        const auto note = [&](const QString& path, const std::function<QString()>& compare) {
            QString difference;
            const QString failure = failureOf([&] { difference = compare(); });
            if (!(difference + failure).isEmpty())
                faults << path + ": " + difference + failure;
        };
        for (const QString& recorded : filesBelow(root, "source.io.npz")) {
            const QString folder = QFileInfo(recorded).path();
            for (const QString& path : {folder + "/source.json", folder + "/module.json"}) {
                if (!QFile::exists(path))
                    continue;
                ++moduleCount;
                note(path, [&] { return differenceFromRecorded(lifted(documentAt(path)), recorded, 1e-5); });
            }
            if (folder.endsWith("pool_pad")) // the format cannot say what it computes, as the next test shows
                continue;
            const QMap<QString, RegionRun> runs = regionRunsIn(folder);
            for (const QString& symbol : runs.keys()) {
                for (const char* ending : {"-nodes.json", ".backend.json"}) {
                    const QString path = folder + (folder.contains("/edge/") ? "/expected/" : "/") + symbol + ending;
                    if (!QFile::exists(path))
                        continue;
                    ++graphCount;
                    note(path, [&] { return differenceFrom(runs[symbol], openWithCompanions(path)); });
                }
            }
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QTEST(moduleCount, "modules");
        QTEST(graphCount, "graphs");
    }

    void aPadInAPoolLosesItsZeros()
    {
        const RegionRun source = regionRunsIn(fixturePath("marvell/pool_pad")).first();
        QVERIFY(differenceFrom(source, openWithCompanions(poolFile("-nodes.json"))).startsWith("element"));
        QCOMPARE(differenceFrom(source, editedPools("nodes/4/attrs/count_include_pad", QJsonArray{"1"})), "");
    }

    void missingConstantsNameTheirFile()
    {
        const program::Program made = lifted(documentAt(poolFile("-nodes.json")));
        QStringList reasons = obstacleLines(made);
        reasons.removeDuplicates();
        QCOMPARE(reasons, QStringList{"a constant: its file, tvmgen_mrvl_main_0-consts.json, is missing"});
        const QJsonValue layer = jsonFile(poolFile("-nodes.json"))["nodes"][2]["attrs"];
        const QJsonValue kernel = layer["kernel_const"]["shape"];
        QCOMPARE(layer["shape"], jsonLiteral("[[1, 10, 10, 4]]"));
        QCOMPARE(totalMacs(made).number(), 10 * 10 * 4 * kernel[1].toInt() * kernel[2].toInt() * kernel[3].toInt());
        QCOMPARE(obstacleLines(lifted(documentAt(poolFile(".backend.json")))),
                 QStringList{
                     "Conv2D: its kernel constant is not known: its file, tvmgen_mrvl_main_0-consts.json, is missing"});
    }

    void layersThatCannotRunSayWhy()
    {
        const auto reasonWith = [](const QString& path, const QJsonValue& value) {
            return obstacleLines(lifted(editedPools(path, value))).join('\n');
        };
        QCOMPARE(reasonWith("nodes/3/attrs/strides", QJsonArray{"1", "1"}),
                 "Maxpool2D: it gives float32[1,9,9,4], which is not the shape and dtype that it states");
        QCOMPARE(reasonWith("nodes/3/attrs/layer_name", QJsonArray{"Softmax"}),
                 "Softmax: irscope does not know this kind of layer");
        QCOMPARE(reasonWith("nodes/2/attrs/activation_type", QJsonArray{"gelu"}),
                 "Conv2D: its activation gelu is not understood");
        QCOMPARE(reasonWith("nodes/2/attrs/kernel_const_name", QJsonArray{"other"}).section(' ', -8),
                 "not hold other as the layer describes it");
        const QString bare = fixturePath("marvell/edge/multi_output_node/expected/tvmgen_mrvl_main_0-nodes.json");
        QCOMPARE(obstacleLines(lifted(openWithCompanions(bare))),
                 QStringList{"a bare operator: the file does not name its operator"});
    }

    void damageAndShapesAreRefused()
    {
        QVERIFY(failureOf([] { lifted(editedPools("nodes/3/inputs/0/0", 99)); }).contains("node 3"));
        QVERIFY(failureOf([] {
                    lifted(openWithCompanions(poolFile("-nodes.json")), {.dims = {{"n", 2}}});
                }).contains("cannot be set"));
        QVERIFY(failureOf([] {
                    lifted(documentAt(poolFile("-consts.json")));
                }).contains("Marvell constants, does not say"));
    }

    void noEditOfALayerGraphGivesAnUnsoundProgram()
    {
        const QStringList paths = pathsIn(jsonFile(poolFile("-nodes.json"))).filter("nodes/");
        const QJsonValue values[]{QJsonValue::Undefined, "0", -1, QJsonArray(), "2147483647"};
        QVERIFY(paths.size() > 200);
        for (qsizetype at = 0; at < paths.size(); ++at) {
            const QString failure = failureOf([&] {
                if (const DocumentPtr edited = editedPools(paths[at], values[at % std::size(values)]))
                    lifted(edited);
            });
            QVERIFY2(!failure.contains("not sound"), qPrintable(paths[at] + ": " + failure));
        }
    }
};

IRSCOPE_SUITE(MarvellLiftingTest)
#include "tst_marvell_lifting.moc"
