#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/panels/listing_view.h"

#include <QScrollBar>
#include <QTextBlock>

namespace irscope::test {

class RelayTextShownTest : public QObject {
    Q_OBJECT

    static QString fixture(const QString& name) { return fixturePath("relay_text/" + name); }

private Q_SLOTS:
    void theTextAndTheGraphSelectEachOther()
    {
        const User user;
        user.drop({fixture("small_net.relay")});
        QCOMPARE(user.format(), "Relay text 0.19 (assumed)");
        auto* listing = user.find<ListingView>();
        user.clickNode(user.nodeOf("nn.max_pool2d"));
        VERIFY_CONTAINS(listing->textCursor().block().text(), "%4 = nn.max_pool2d(");

        const QTextCursor line = listing->document()->find("%5 = ");
        listing->verticalScrollBar()->setValue(line.blockNumber());
        QTest::mouseClick(listing->viewport(), Qt::LeftButton, {}, listing->cursorRect(line).center());
        user.settle();
        QCOMPARE(user.selectedOperator(), "nn.dense");
    }

    void anUpgradeIsSavedBesideTheText()
    {
        const User user;
        const QString path = user.copy(fixture("small_net.relay"), "net.relay");
        user.drop({path});
        user.convert("Upgrade", {{"from", "0.8"}, {"to", "0.19"}});
        QCOMPARE(user.format(), "TVM Relay 0.19.0");
        user.press(QKeySequence::Save);
        user.chooseInFileDialog(user.at("net.json"));
        QCOMPARE(fileBytes(path), fileBytes(fixture("small_net.relay")));
        QCOMPARE(referenceFaults(user.at("net.json"), "0.19"), "");
    }

    void theCommandLineNeverReplacesATextWithJson()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath("net.relay");
        writeFile(path, fileBytes(fixture("small_net.relay")));
        QCOMPARE(irscopeRun({"upgrade", path, "-o", path, "--force"}).status, 2);
        const Run batch = irscopeRun({"upgrade", folder.path(), "-o", folder.path(), "--force"});
        QCOMPARE(batch.status, 0);
        VERIFY_CONTAINS(batch.err, "the defaults of TVM 0.19");
        QCOMPARE(fileBytes(path), fileBytes(fixture("small_net.relay")));
        QCOMPARE(irscopeRun({"verify", path, folder.filePath("net.json")}).status, 0);
    }

    void aRunSaysWhatItAssumesAndWhatIsMissing()
    {
        const QTemporaryDir folder;
        const Run run =
            irscopeRun({"run", fixture("small_net.relay"), "--from", "0.9", "-o", folder.filePath("a.npz")});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "the defaults of TVM 0.9, as --from says");

        const QString lacking = fixture("constant_without_metadata.relay");
        const Run refused = irscopeRun({"run", lacking, "-o", folder.filePath("b.npz")});
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "meta[relay.Constant][0] is missing");
        const Run check = irscopeRun({"check", lacking});
        QCOMPARE(check.status, 1);
        QCOMPARE(check.out.count("is missing"), 1);
    }
};

IRSCOPE_SUITE(RelayTextShownTest)

} // namespace irscope::test

#include "tst_relay_text_shown.moc"
