#include "tests/app/program_support.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/panels/listing_view.h"

#include <QAction>
#include <QScrollBar>
#include <QTextBlock>

namespace irscope::test::mlir_text {

class MlirTextTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aReportSaysWhoseVersionAModuleHas()
    {
        const QTemporaryDir folder;
        const QString module = fixturePath("tosa/quant_net_i8_0.80.expected-22.mlir");
        QCOMPARE(irscopeRun({"report", module, "-o", folder.filePath("a.md")}).status, 0);
        VERIFY_CONTAINS(fileBytes(folder.filePath("a.md")), "MLIR text, from TOSA 0.80.1");
    }

    void theTextAndTheGraphSelectTogether()
    {
        const User user;
        user.drop({user.copy(fixturePath("mlir/old_tosa.mlir"), "model.txt")});
        VERIFY_CONTAINS(user.format(), "MLIR text");
        auto* listing = user.find<ListingView>();
        QVERIFY(listing->isVisible());
        const QList<QAction*> actions = listing->window()->findChildren<QAction*>();
        const auto import = std::ranges::find(actions, u"TOSA import"_s, &QAction::iconText);
        QVERIFY(import != actions.end() && !(*import)->isEnabled());

        user.clickNode(user.nodeOf("tosa.reluN"));
        VERIFY_CONTAINS(listing->textCursor().block().text(), "tosa.reluN");
        QTextCursor pad = listing->document()->find("tosa.pad");
        pad.movePosition(QTextCursor::StartOfBlock);
        listing->verticalScrollBar()->setValue(pad.blockNumber());
        QTest::mouseClick(listing->viewport(), Qt::LeftButton, {}, listing->cursorRect(pad).center());
        user.settle();
        QCOMPARE(user.selectedOperator(), "tosa.pad");
    }

    void anImportEqualsItsSourceAndARunNamesWhatItLacks()
    {
        const QTemporaryDir folder;
        const QString source = fixturePath("tosa/control_flow_0.80.tosa");
        for (const QString version : {"19", "22"}) {
            const QString text = folder.filePath(version + ".mlir");
            QCOMPARE(irscopeRun({"convert", source, "--to", "mlir", "--mlir-version", version, "-o", text}).status, 0);
            QCOMPARE(irscopeRun({"diff", source, text}).status, 0);
            QCOMPARE(irscopeRun({"verify", text, source}).status, 0);
        }
        const Run run = irscopeRun({"run", fixturePath("mlir/other_dialects.mlir"), "-o", folder.filePath("out.npz")});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "stablehlo.convolution (at convolution_0)");
    }
};

IRSCOPE_SUITE(MlirTextTest)

} // namespace irscope::test::mlir_text

#include "tst_mlir_text.moc"
