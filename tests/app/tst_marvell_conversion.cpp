#include "app/actions/verify.h"
#include "model/catalog/catalog.h"
#include "tests/app/window_support.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"
#include "views/panels/verdict_bar.h"
#include "views/theme.h"

#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class MarvellConversionTest : public QObject, private ScratchFolder {
    Q_OBJECT

    static QString plainModel() { return fixturePath("marvell/two_regions/source.json"); }
    static QStringList filesIn(const QString& folder) { return QDir(folder).entryList(QDir::Files, QDir::Name); }

    /// At the corner of the operator's first box, where a mark has its sign.
    static bool showsColorAt(const User& user, const QString& op, const QColor& color)
    {
        const Index node = user.nodeOf(op);
        user.pointOf(node);
        const QPoint corner = user.canvas().rectOf(user.canvas().scene()->boxOfNode[node]).topLeft().toPoint();
        const QImage image = user.canvas().viewport()->grab(QRect(corner - QPoint(8, 8), QSize(16, 16))).toImage();
        for (int pixel = 0; pixel < image.width() * image.height(); ++pixel) {
            if (image.pixelColor(pixel % image.width(), pixel / image.width()) == color)
                return true;
        }
        return false;
    }

private Q_SLOTS:
    void aPlainUntypedResNetThatIsDroppedLeavesAsVerifiedFiles()
    {
        const User user;
        user.copy(fixturePath("onnx/onnx_resnet.params"), "resnet.params");
        user.drop({user.copy(fixturePath("onnx/onnx_resnet.json"), "resnet.json")});
        QVERIFY(user.tab().document().snapshot()->hasInferredTypes);
        user.convert("Marvell export");
        user.settle();
        VERIFY_CONTAINS(user.find<VerdictBar>()->text(), "Same results on 3 random inputs");

        const QTreeWidgetItem* first = user.find<QTreeWidget>("Steps and reasons")->currentItem();
        QCOMPARE(first->parent()->text(0), "Stays on the host");
        user.clickRow("Changes", 0);
        QVERIFY(first->text(0).startsWith(user.selectedOperator() + ": "));
        QVERIFY(showsColorAt(user, "nn.softmax", Theme::light().error));
        QVERIFY(showsColorAt(user, "nn.conv2d", QColor(0x1a7f37)));

        QDir(user.folder().path()).mkdir("out");
        user.click(user.find<QPushButton>("Save files"));
        user.chooseInFileDialog(user.at("out"));
        const QStringList names = filesIn(user.at("out"));
        QCOMPARE(names.mid(0, 3),
                 (QStringList{"partition.json", "tvmgen_mrvl_main_0-consts.json", "tvmgen_mrvl_main_0-nodes.json"}));
        for (const QString& name : names)
            QCOMPARE(irscopeRun({"check", user.at("out/" + name)}).status, 0);

        user.click(user.find<QPushButton>("Discard"));
        QVERIFY(!showsColorAt(user, "nn.conv2d", QColor(0x1a7f37)));
    }

    void theCommandLineVerifiesByDefaultAndSaysWhatStays()
    {
        const Run run = irscopeRun({"convert", plainModel(), "--to", "marvell", "-o", at("two")});
        QCOMPARE(run.err, "");
        VERIFY_CONTAINS(run.out, "Marvell takes 8 of 10 operators, in 2 regions\nOn the host:\n");
        VERIFY_CONTAINS(run.out.simplified(), "1 sigmoid Marvell has no such layer");
        VERIFY_CONTAINS(run.out, "Verified: the results agree");
        QCOMPARE(filesIn(at("two")).size(), 5);
        QVERIFY(!irscopeRun({"convert", plainModel(), "--to", "marvell", "--no-verify", "-o", at("no")})
                     .out.contains("Verified"));
    }

    void takesOldRelayAndOtherDialects()
    {
        for (const QString& model :
             {oldModel(), fixturePath("onnx/resnet.onnx"), sourcePath("resources/samples/conv_net_0.80.tosa")}) {
            const Run run = irscopeRun({"convert", model, "--to", "marvell", "-o", at(QFileInfo(model).fileName())});
            VERIFY_CONTAINS(run.out + run.err, "Verified: the results agree");
        }
    }

    void weightsComeFromParamsOrAreAskedFor()
    {
        writeFile(at("alone.json"), fileBytes(fixturePath("onnx/onnx_resnet.json")));
        const QStringList command{"convert", at("alone.json"), "--to", "marvell", "-o", at("alone")};
        const Run refused = irscopeRun(command);
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "use --params");
        QVERIFY(!QFileInfo::exists(at("alone")));
        VERIFY_CONTAINS(irscopeRun(command + QStringList{"--params", fixturePath("onnx/onnx_resnet.params")}).out,
                        "Verified");
    }

    void aWrongLayerFileDoesNotVerify()
    {
        Progress progress;
        const SnapshotPtr source = snapshotAt(plainModel());
        ConversionResult result = convert(*findConversion("marvell"), *source, {}, progress);
        QCOMPARE(verifyConversion(source, result, {}, progress).verdict, Verification::Verdict::Agree);
        DocumentPtr& nodes = result.outputs.at(3).document;
        nodes = documentOf(writtenBytes(nodes).replace("weights_need_transform", "unknown"));
        VERIFY_CONTAINS(failureOf([&] { verifyConversion(source, result, {}, progress); }),
                        "tvmgen_mrvl_main_1-nodes.json");
        nodes = documentOf(
            writtenBytes(nodes).replace("unknown", "weights_need_transform").replace("activation_type", "unknown"));
        QCOMPARE(verifyConversion(source, result, {}, progress).verdict, Verification::Verdict::Differ);
    }

    void theForecastIsOnTheCommandLine()
    {
        const Run run = irscopeRun({"forecast", plainModel(), "--all"});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.out, "Marvell would take 8 of 10 operators, in 2 regions");
        VERIFY_CONTAINS(run.out.simplified(), "tvmgen_mrvl_main_1 relu_0 nn.relu fused into Conv2D");
        const QJsonValue json = irscopeRun({"forecast", plainModel(), "--json"}).json();
        QCOMPARE(json["taken"], 8);
        QCOMPARE(json["operators"][0], jsonLiteral("{'node': 'sigmoid_0', 'operator': 'sigmoid', 'region': null, "
                                                   "'reason': 'Marvell has no such layer'}"));
        const Run weights = irscopeRun({"forecast", fixturePath("onnx/onnx_resnet.params")});
        QCOMPARE(weights.status, 2);
        VERIFY_CONTAINS(weights.err, "no model that can be partitioned");
    }
};

IRSCOPE_SUITE(MarvellConversionTest)
#include "tst_marvell_conversion.moc"
