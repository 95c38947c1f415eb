#include "tests/model/onnx_export/export_support.h"
#include "tests/model/tosa/tosa_support.h"
#include "tests/support/suite.h"

#include <random>

using namespace irscope;
using namespace irscope::test;

/// Exports each model that has recorded results, and holds ONNX Runtime's to those.
class OnnxExportCorpusTest : public QObject {
    Q_OBJECT

    using Recorded = QMap<QString, program::Array>;

    std::unique_ptr<OnnxJudge> m_judge;
    QStringList m_refused;

    static void addColumns()
    {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<int>("count");
        QTest::addColumn<QString>("refused");
    }

    static QString folderOrNothing()
    {
        QFETCH(const QString, folder);
        return folder.startsWith(sharedPath("corpus")) && !hasCorpus() ? QString() : folder;
    }

    void add(const QString& name, const DocumentPtr& document, const Recorded& recorded, double tolerance,
             const program::ShapeOverrides& overrides = {})
    {
        DocumentPtr model;
        const QString refusal = failureOf([&] { model = asOnnx(document, overrides).document; });
        if (model)
            m_judge->add(name, *model, recorded, tolerance);
        else
            m_refused << (refusal.startsWith("it cannot be ") ? name : name + ": " + refusal);
    }

    void judge()
    {
        VERIFY_JUDGED(*m_judge);
        m_refused.sort();
        m_refused.removeDuplicates();
        QFETCH(const QString, refused);
        QVERIFY2(m_refused.join(' ') == refused, qPrintable(m_refused.join(' ')));
        QTEST(static_cast<int>(m_judge->count()), "count");
    }

private Q_SLOTS:
    void init()
    {
        REQUIRE_ONNX_RUNTIME();
        if (folderOrNothing().isEmpty())
            REQUIRE_CORPUS();
        m_judge = std::make_unique<OnnxJudge>();
        m_refused.clear();
    }

    void relay_data()
    {
        addColumns();
        QTest::newRow("fixtures") << fixturePath("relay/run") << 18 << "";
        QTest::newRow("networks") << sharedPath("corpus/relay/nets") << 17 << "";
        QTest::newRow("operators")
            << sharedPath("corpus/relay/ops") << 786
            << "acos_f64 acosh_f64 asin_f64 asinh_f64 atan_f64 atanh_f64 deformable_conv2d_plain erf_f64 "
               "image_grid_sample_volume reinterpret_f32_i32 scatter_elements_max scatter_elements_mean_once "
               "scatter_elements_min scatter_nd_max scatter_nd_min unique_sorted vision_multibox_prior_clipped "
               "vision_multibox_prior_ratios vision_multibox_transform_loc_plain vision_roi_align_max "
               "vision_roi_pool_plain vision_roi_pool_scaled";
    }

    void relay()
    {
        const QString folder = folderOrNothing();
        const QJsonObject index = jsonFile(folder + "/index.json");
        for (const QString& name : index.keys()) {
            const QString stem = folder + '/' + name;
            add(name, openWithCompanions(stem + ".json"), arraysIn(stem + ".io.npz"),
                index[name]["exact"].toBool() ? 0 : 1e-5);
        }
        judge();
    }

    void relax_data()
    {
        addColumns();
        QTest::newRow("fixtures") << fixturePath("relax") << 4 << "";
        QTest::newRow("corpus") << sharedPath("corpus/relax") << 41
                                << "cnn_fuse_ops cnn_fuse_tir decoder_2_fuse_tir legalized_symbolic llm_packed "
                                   "scalar_arguments scheduled_cpu";
    }

    void relax()
    {
        const QString folder = folderOrNothing();
        for (const QString& path : filesBelow(folder + "/io", "*.io.npz")) {
            const QString name = QFileInfo(path).baseName();
            Recorded recorded = arraysIn(path);
            // The twins of 0.26 have underscores for the dots in their parameters' names.
            for (const QString& key : recorded.keys())
                recorded.insert(QString(key).replace('.', '_'), recorded.value(key));
            for (const QString release : {"0.19", "0.25", "0.26"}) {
                const QString file = folder + '/' + release + '/' + name + ".json";
                const DocumentPtr document = QFile::exists(file) ? documentAt(file) : nullptr;
                if (document && document->dialect() == Dialect::Relax)
                    add(name, document, recorded, 1e-5);
            }
        }
        judge();
    }

    void tosa_data()
    {
        addColumns();
        QTest::newRow("fixtures") << tosaFolder(false) << 7 << "";
        QTest::newRow("corpus")
            << tosaFolder(true) << 140
            << "0.70/ops/rescale_5_i48_outi32_sc0_dr0_pc1 0.80/ops/const_3x8_i48 "
               "0.80/ops/conv2d_3x3_1x8x7x7_i16xi8_acci48_st11_pad0001_dilat22 "
               "0.80/ops/rescale_5x3x2_i48_outi16_sc0_dr0_pc1 0.80/ops/rescale_7x7_i48_outi8_sc0_dr0_pc0 "
               "0.80/ops/transpose_conv2d_3x3_1x8x7x7_i16xi8_acci48_st11_pad1-210_os1x9x10x7";
    }

    void tosa()
    {
        const QString folder = folderOrNothing();
        for (const QString& path : filesBelow(folder, "*.io.npz")) {
            const Recorded recorded = arraysIn(path);
            const DocumentPtr document = documentAt(modelBeside(path, "io.npz"));
            const program::Program made = lifted(document);
            program::ShapeOverrides unranked;
            for (const Index argument : made.entry().arguments) {
                if (const program::SsaValue& input = made.values[argument]; !input.type.isRanked)
                    unranked.shapes[input.name] = recorded[input.name].shape();
            }
            add(path.mid(folder.size() + 1).chopped(7), document, recorded, 1e-5, unranked);
        }
        judge();
    }

    void marvell_data()
    {
        addColumns();
        QTest::newRow("fixtures") << fixturePath("marvell") << 9 << "";
        QTest::newRow("corpus") << sharedPath("corpus/marvell") << 148 << "";
    }

    /// Only the modules have recorded results. A layer graph is held to irscope's run, which its own test holds to
    /// those.
    void marvell()
    {
        std::mt19937 random(1);
        for (const QString& path : filesBelow(folderOrNothing(), "source.io.npz")) {
            const QString folder = QFileInfo(path).path();
            for (const QString& module : {folder + "/source.json", folder + "/module.json"}) {
                if (QFile::exists(module))
                    add(module, documentAt(module), arraysIn(path), 1e-5);
            }
            for (const QString& layers : filesBelow(folder, "*-nodes.json") + filesBelow(folder, "*.backend.json")) {
                if (layers.contains("/edge/") && !layers.contains("/expected/")) // TVM's faulty ones
                    continue;
                const DocumentPtr document = openWithCompanions(layers);
                const program::Program made = lifted(document);
                Recorded arrays;
                program::Arrays inputs;
                for (const Index argument : made.entry().arguments) {
                    const program::Type& type = made.values[argument].type;
                    std::vector<double> numbers(*productOf(type.shape).number());
                    std::ranges::generate(numbers, [&] { return static_cast<double>(random() % 200) / 100 - 1; });
                    inputs.push_back(program::Array::ofReals(type.dtype, *sizesOf(type.shape), numbers));
                    arrays.insert(made.values[argument].name, inputs.back());
                }
                Progress progress;
                const program::Arrays results =
                    obstacleLines(made).isEmpty() ? program::run(made, inputs, progress) : program::Arrays();
                for (std::size_t result = 0; result < results.size(); ++result)
                    arrays.insert(OnnxJudge::outputKey(result), results[result]);
                // On these inputs the sums of the deepest graph reach 1e10, and cancel in part.
                add(layers.section("marvell/", -1), document, arrays, 1e-4);
            }
        }
        judge();
    }
};

IRSCOPE_SUITE(OnnxExportCorpusTest)
#include "tst_onnx_export_corpus.moc"
