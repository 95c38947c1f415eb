#include "model/formats/tvm/lift/lift_module.h"
#include "model/program/lifting.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

class RelaxLiftingTest : public QObject {
    Q_OBJECT

    using Numbers = std::vector<double>;

    static program::Program liftedFile(const QString& path, const program::ShapeOverrides& overrides = {})
    {
        return lifted(documentAt(path), overrides);
    }

    /// Each input repeats its numbers until it is full.
    static program::Arrays resultsFor(const program::Program& made, const std::vector<Numbers>& inputs)
    {
        program::Arrays arrays;
        for (const Index argument : made.entry().arguments) {
            const program::Type& type = made.values[argument].type;
            const Numbers& given = inputs[std::min(arrays.size(), inputs.size() - 1)];
            Numbers all(program::productOf(type.shape).number().value());
            for (std::size_t at = 0; at < all.size(); ++at)
                all[at] = given[at % given.size()];
            arrays.push_back(program::Array::ofReals(type.dtype, program::sizesOf(type.shape).value(), all));
        }
        Progress progress;
        return program::run(made, arrays, progress);
    }

    static QString differenceFromNumbers(const program::Array& actual, const Numbers& expected)
    {
        if (actual.size() != std::ssize(expected))
            return actual.type().text() + " has another number of elements";
        return differenceOf(actual, program::Array::ofReals(actual.dtype(), actual.shape(), expected), 1e-5);
    }

    static QByteArray restamped(const QString& path, const QString& key, const QString& stamp)
    {
        return QJsonDocument(withValueAt(jsonFile(path), key + "/tvm_version", stamp).toObject()).toJson();
    }

private Q_SLOTS:
    void recordedResultsAreReproduced_data()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("count");
        QTest::addColumn<QString>("withKernels");
        QTest::newRow("fixtures") << fixturePath("relax") << 4 << "";
        QTest::newRow("corpus") << sharedPath("corpus/relax") << 41
                                << "cnn_fuse_ops cnn_fuse_tir decoder_2_fuse_tir legalized_symbolic llm_packed "
                                   "scalar_arguments scheduled_cpu";
    }

    void recordedResultsAreReproduced()
    {
        QFETCH(const QString, folder);
        QFETCH(const int, count);
        QFETCH(const QString, withKernels);
        if (folder.startsWith(sharedPath("corpus")))
            REQUIRE_CORPUS();
        int compared = 0;
        QStringList refused;
        QStringList faults;
        for (const QString& recorded : filesBelow(folder + "/io", "*.io.npz")) {
            const QString name = QFileInfo(recorded).baseName();
            for (const char* release : {"0.19", "0.25", "0.26"}) {
                const QString path = folder + '/' + release + '/' + name + ".json";
                const DocumentPtr document = QFile::exists(path) ? documentAt(path) : nullptr;
                if (!document || document->dialect() != Dialect::Relax)
                    continue;
                const QString fault = failureOf([&] {
                    program::Program made = lifted(document);
                    if (obstacleLines(made).join(' ').contains("TIR kernel")) {
                        refused << name;
                        return;
                    }
                    // The twins of 0.26 have underscores for the dots in their parameters' names.
                    for (const QString& key : arraysIn(recorded).keys()) {
                        for (const Index argument : made.entry().arguments) {
                            if (made.values[argument].name == QString(key).replace('.', '_'))
                                made.values[argument].name = key;
                        }
                    }
                    ++compared;
                    const QString difference = obstacleLines(made).isEmpty()
                                                   ? differenceFromRecorded(made, recorded, 1e-5)
                                                   : obstacleLines(made).join('\n');
                    if (!difference.isEmpty())
                        throw Failure(difference);
                });
                if (!fault.isEmpty())
                    faults << path + ": " + fault;
            }
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        refused.removeDuplicates();
        refused.sort();
        QCOMPARE(refused.join(' '), withKernels);
        QCOMPARE(compared, count);
    }

    /// Every call's inferred type is compared with its stored one while it is lifted.
    void soundFilesHaveNoTypeErrors()
    {
        REQUIRE_CORPUS();
        int count = 0;
        QStringList faults;
        QStringList unlifted;
        for (const QString& path : filesBelow(sharedPath("corpus/relax"), "*.json")) {
            const DocumentPtr document = path.endsWith(".expect.json") ? nullptr : documentAt(path);
            if (!document || document->dialect() != Dialect::Relax)
                continue;
            ++count;
            const QString fault = failureOf([&] {
                const program::Program made = lifted(document);
                if (!made.problems.empty())
                    throw Failure(linesOf(made.problems));
                for (const QString& line : obstacleLines(made))
                    unlifted << line.section(':', 0, 0);
            });
            if (!fault.isEmpty())
                faults << path + ": " + fault;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        unlifted.removeDuplicates();
        unlifted.sort();
        QCOMPARE(unlifted.join(' '),
                 "demo.log relax.call_dps_packed relax.call_pure_packed relax.call_tir relax.call_tir_inplace "
                 "relax.vision.all_class_non_max_suppression relax.vision.multibox_transform_loc "
                 "relax.vision.roi_pool");
        QCOMPARE(count, 239);
    }

    /// Its MLC modules hold kernels alone, so what lifts there is Relay.
    void modulesFromTheWildHaveNoTypeErrors()
    {
        REQUIRE_CORPUS();
        int count = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/wild"), "*.json")) {
            const QByteArray bytes = fileBytes(path);
            const DocumentPtr document = bytes.contains("type_key") ? documentOf(bytes) : nullptr;
            if (!document || !canLift(document->dialect()))
                continue;
            ++count;
            QCOMPARE(path + linesOf(lifted(document).problems), path);
        }
        QCOMPARE(count, 7);
    }

    void everyOperatorButThreeRuns()
    {
        REQUIRE_CORPUS();
        int count = 0;
        QStringList faults;
        QStringList refused;
        for (const QString& path : filesBelow(sharedPath("corpus/relax/0.26/ops"), "*.json")) {
            const program::Program made = liftedFile(path);
            if (!obstacleLines(made).isEmpty()) {
                refused << QFileInfo(path).completeBaseName();
                continue;
            }
            ++count;
            if (const QString fault = failureOf([&] { resultsFor(made, {{path.contains("roi_align") ? 0.0 : 1.0}}); });
                !fault.isEmpty())
                faults << path + ": " + fault;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        refused.sort();
        QCOMPARE(refused.join(' '), "vision.all_class_non_max_suppression vision.multibox_transform_loc "
                                    "vision.roi_pool");
        QCOMPARE(count, 168);
    }

    /// For operators that are not Relay's and have no recorded result. The values follow from their definitions.
    void operatorsGiveValuesWorkedOutByHand()
    {
        REQUIRE_CORPUS();
        struct Case {
            const char* name;
            std::vector<Numbers> inputs;
            Numbers expected;
        };
        const auto twice = [](Numbers half) {
            const Numbers copy = half;
            half.insert(half.end(), copy.begin(), copy.end());
            return half;
        };
        const Case cases[]{
            {"atan2",
             {{1, -0.0, 0, -2}, {-1, -3, 0, 1}},
             {std::atan2(1, -1), std::atan2(-0.0, -3), 0, std::atan2(-2, 1)}},
            {"log_add_exp", {{0}, {0, 1, -1, 2}}, {0.6931472, 1.3132617, 0.3132617, 2.1269280}},
            {"nn.selu", {{-1, 0, 1, -20}}, {-1.1113307, 0, 1.0507010, -1.7580993}},
            {"nn.softplus", {{0, 1, 100, -1}}, {0.6931472, 1.3132617, 100, 0.3132617}},
            {"nn.gelu", {{-1, 0, 1, 2}}, twice({-0.1586553, 0, 0.8413447, 1.9544997})},
            {"nn.gelu_tanh", {{-1, 0, 1, 2}}, twice({-0.1588080, 0, 0.8411920, 1.9545977})},
            {"round", {{0.5, 1.5, -2.5, 2.6}}, twice({0, 2, -2, 3})},
            {"nn.layer_norm", {{1, 1, 5, 5}, {1, 2, 3, 4}, {10}}, twice({9, 8, 13, 14})},
            {"bucketize", {{0, 1, 2.5, 9}, {1, 2, 3}}, {0, 0, 2, 3}},
            {"unique", {{3, 1, 3, 2, 1, 7, 7, 2}}, {1, 2, 3, 7}},
            {"nonzero", {{0, 1, 0, 0, 1, 0, 0, 1}}, {0, 1, 1, 1, 0, 3}},
            {"argmin", {{4, 2, 2, 5, 3, 9, 1}}, {1, 0, 1}},
            {"eye_like", {{7}}, {0, 1, 0, 0, 0, 1, 0, 0, 0}},
            {"slice_scatter", {{0}, {1, 2, 3, 4, 5, 6}}, {1, 2, 3, 0, 0, 0, 4, 5, 6, 0, 0, 0}},
            {"scatter_nd", {{0}, {3, 1}, {1, 2, 3, 4, 5, 6}}, {0, 0, 0, 4, 5, 6, 0, 0, 0, 1, 2, 3}},
            {"index_tensor", {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {2, 0}, {1, 3}}, {9, 3}},
            {"multinomial_from_uniform", {{0.1, 0.2, 0.3, 0.4, 0.7, 0.1, 0.1, 0.1}, {0.65, 0.35}, {1, 0}}, {0, 2}},
            {"nn.cross_entropy_with_logits", {{-1, -2}, {1, 0}}, {2}},
            {"image.affine_grid", {{2, 0, 1, 0, 3, 0}}, {-1, 1, 3, -1, 1, 3, -3, -3, -3, 3, 3, 3}},
            // The bias gives each query the weights 1/2, 1/4 and 1/4, and a value is 8 times its position.
            {"nn.attention_bias",
             {{0},
              {0},
              {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16},
              {0.6931472, 0, 0}},
             Numbers(24, 6)}};
        for (const Case& each : cases) {
            const program::Program made = liftedFile(sharedPath("corpus/relax/0.26/ops") + '/' + each.name + ".json");
            const QString difference = differenceFromNumbers(resultsFor(made, each.inputs).front(), each.expected);
            QVERIFY2(difference.isEmpty(), qPrintable(each.name + (": " + difference)));
        }
    }

    /// No module holds these, so each is a module of another operator or mode, edited.
    void editedOperatorsGiveValuesWorkedOutByHand()
    {
        REQUIRE_CORPUS();
        const auto difference = [](const char* file, const std::vector<std::pair<QString, QString>>& edits,
                                   const std::vector<Numbers>& inputs, const Numbers& expected) {
            const QJsonObject module = jsonFile(sharedPath("corpus/relax/0.26/ops") + '/' + file + ".json");
            QString text = QJsonDocument(module).toJson(QJsonDocument::Compact);
            for (const auto& edit : edits)
                text.replace(QRegularExpression(edit.first),
                             QString(edit.second).replace("NEW", QString::number(module["nodes"].toArray().size())));
            return differenceFromNumbers(resultsFor(lifted(documentOf(text.toUtf8())), inputs).front(), expected);
        };
        const auto padded = [&](const char* mode, const Numbers& expected) {
            return difference("nn.pad", {{"constant", mode}}, {{1, 2, 3, 4, 5, 6}}, expected);
        };
        QCOMPARE(padded("circular", {2, 3, 1, 2, 3, 5, 6, 4, 5, 6, 2, 3, 1, 2, 3}), "");
        QCOMPARE(padded("reflect", {3, 2, 1, 2, 3, 6, 5, 4, 5, 6, 3, 2, 1, 2, 3}), "");
        QCOMPARE(padded("replicate", {1, 1, 1, 2, 3, 4, 4, 4, 5, 6, 4, 4, 4, 5, 6}), "");
        QCOMPARE(padded("edge", {1.5, 1.5, 1, 2, 3, 1.5, 1.5, 4, 5, 6, 1.5, 1.5, 1.5, 1.5, 1.5}), "");
        QCOMPARE(difference("mean", {{"relax.mean", "relax.median"}}, {{9, 0, 1, 5, 1, 7, 2, 5, 4, 3, 9, 0}},
                            {4, 3, 2, 5, 4, 3, 2, 5}),
                 "");
        QCOMPARE(difference("atan2", {{"relax.atan2", "relax.outer"}}, {{1, 0, 0, 2}, {1, 2, 3, 4}},
                            {1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 2, 4, 6, 8}),
                 "");
        QCOMPARE(difference("nn.group_norm",
                            {{"relax.nn.group_norm", "relax.nn.pixel_shuffle"},
                             {"GroupNormAttrs", "PixelShuffleAttrs"},
                             {"num_groups", "upscale_factor"}},
                            {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
                            {0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15}),
                 "");
        // Equal scores, so each query gives the mean of the values up to its own position.
        Numbers values;
        Numbers means;
        for (const double position : {0, 1, 2}) {
            values.insert(values.end(), 8, 8 * position);
            means.insert(means.end(), 8, 4 * position);
        }
        QCOMPARE(difference("nn.attention",
                            {{"\"causal_mask\":[0-9]+", "\"causal_mask\":NEW"},
                             {"],\"root_index", ",{\"type\":\"ffi.String\",\"data\":\"TopLeft\"}],\"root_index"}},
                            {{0}, {0}, values}, means),
                 "");
    }

    void fewOperatorsAreUnknown()
    {
        REQUIRE_CORPUS();
        const QStringList names =
            jsonFile(sharedPath("formats/tvm-ffi-schema/0.26.json"))["operators"].toObject().keys().filter(
                QRegularExpression("^relax[.]"));
        QStringList unknown;
        for (const QString& name : names) {
            if (!builtInOperators().map<program::Lifting>(kTvmLiftingColumn).get(name, {}).lift)
                unknown << name.section('.', 1);
        }
        unknown.sort();
        QCOMPARE(unknown.join(' '),
                 "grad.avg_pool2d_backward grad.max_pool2d_backward grad.nll_loss_backward grad.take_backward "
                 "nn.attention_var_len "
                 "vision.all_class_non_max_suppression vision.multibox_transform_loc");
        QCOMPARE(names.size(), 230);
    }

    void aLaterStampChangesTheMeaning()
    {
        const QString path = fixturePath("relax/0.19/changed_meaning.json");
        const QMap<QString, program::Array> recorded = arraysIn(fixturePath("relax/io/changed_meaning.io.npz"));
        const auto changedResults = [&](const QString& stamp) {
            Progress progress;
            const program::Arrays results = program::run(lifted(documentOf(restamped(path, "attrs", stamp))),
                                                         {recorded["ties"], recorded["image"]}, progress);
            int count = 0;
            for (std::size_t at = 0; at < results.size(); ++at)
                count += !differenceOf(results[at], recorded["output_" + QString::number(at)], 1e-5).isEmpty();
            return count;
        };
        QCOMPARE(changedResults("0.20.0"), 0);
        QCOMPARE(changedResults("0.21.0"), 1); // pad
        QCOMPARE(changedResults("0.24.0"), 4); // round, quantize and resize too
        const QStringList unsure = obstacleLines(lifted(documentOf(restamped(path, "attrs", "0.21.dev0"))));
        QCOMPARE(unsure, QStringList{"relax.nn.pad: its meaning changed in TVM 0.21, and the file does not say whether "
                                     "it was written before that"});
    }

    void laterPoolsDropAWindowThatStartsInThePadding()
    {
        REQUIRE_CORPUS();
        // Five elements, padded by one, in windows of two that are two apart: a fourth window would hold padding alone.
        QJsonValue module = jsonFile(sharedPath("corpus/relax/0.26/ops/nn.max_pool2d.json"));
        const QJsonArray records = module["nodes"].toArray();
        for (qsizetype record = 0; record < records.size(); ++record) {
            if (records[record]["type"] != "relax.attrs.Pool2DAttrs")
                continue;
            const QString fields = QString("nodes/%1/data/").arg(record);
            module = withValueAt(withValueAt(module, fields + "ceil_mode", true), fields + "pool_size",
                                 records[record]["data"]["strides"]);
        }
        QCOMPARE(linesOf(lifted(documentOf(module)).problems), "");
        const QString earlier =
            linesOf(lifted(documentOf(withValueAt(module, "metadata/tvm_version", "0.22.0"))).problems);
        QVERIFY2(earlier.contains("gives float32[1,2,4,4], but the file stores the type float32[1,2,3,3]"),
                 qPrintable(earlier));
    }

    void aDecodersMacsAreAFormula()
    {
        // Two layers, 64 wide, with a gated hidden layer of 128 and a vocabulary of 256.
        const auto expected = [](const program::Dim& tokens) {
            const program::Dim projections = tokens * 64 * (3 * 64 + 64 + 3 * 128);
            const program::Dim attention = tokens * tokens * 64 * 2;
            return (projections + attention) * 2 + tokens * 64 * 256;
        };
        const QString path = fixturePath("relax/0.26/decoder_2.json");
        QCOMPARE(totalMacs(liftedFile(path)).text(), expected(program::Dim::symbol("seq_len")).text());
        QCOMPARE(totalMacs(liftedFile(path, {.dims = {{"seq_len", 100}}})).number(), 12'390'400);
        QCOMPARE(totalMacs(liftedFile(path, {.shapes = {{"tokens", {1, 7}}}})).number(), expected(7).number());
    }

    void kernelsAreNamedAndTypesCarryOn()
    {
        const program::Program made = liftedFile(fixturePath("relax/0.26/llm_packed.json"));
        QCOMPARE(obstacleLines(made).join('\n'),
                 "relax.call_pure_packed: it calls the external function vm.builtin.reshape\n"
                 "relax.call_tir: it calls the TIR kernel dequantize\n"
                 "relax.call_tir_inplace: it calls the TIR kernel penalize\n"
                 "relax.call_dps_packed: it calls the external function greedy_token");
        QCOMPARE(linesOf(made.problems), "");
        QVERIFY(std::ranges::all_of(made.entry().results,
                                    [&](Index result) { return made.values[result].type.isKnown(); }));
    }
};

IRSCOPE_SUITE(RelaxLiftingTest)
#include "tst_relax_lifting.moc"
