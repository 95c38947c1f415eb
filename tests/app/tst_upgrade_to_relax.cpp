#include "tests/app/window_support.h"
#include "tests/support/suite.h"

#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class UpgradeToRelaxTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theSampleBecomesRelaxInTheWindow()
    {
        const User user;
        const QString sample = sourcePath("resources/samples/small_cnn_0.6.json");
        const QString path = user.copy(sample, "model.json");
        user.drop({path});
        user.convert("Upgrade", {{"to", "0.26"}});
        const auto* steps = user.find<QTreeWidget>("Steps and reasons");
        QCOMPARE(steps->findItems("nn.conv2d becomes relax.nn.conv2d", Qt::MatchStartsWith | Qt::MatchRecursive).size(),
                 1);
        user.click(user.find<QPushButton>("Apply"));
        QCOMPARE(user.format(), "TVM Relax 0.26.0");
        user.clickNode(user.nodeOf("relax.nn.conv2d"));
        QCOMPARE(user.selectedOperator(), "relax.nn.conv2d");

        user.press(QKeySequence::Save);
        const QString result = user.at("model-relax.json");
        QCOMPARE(user.find<QFileDialog>()->selectedFiles(), QStringList{result});
        user.chooseInFileDialog(result);
        QVERIFY(!user.window->isWindowModified());
        QCOMPARE(fileBytes(path), fileBytes(sample));
        QCOMPARE(irscopeRun({"check", result, "--release", "0.26"}).status, 0);
        QCOMPARE(irscopeRun({"verify", sample, result}).status, 0);
        user.press(QKeySequence::Undo);
        QCOMPARE(user.format(), "TVM Relay 0.6.0");
    }

    void theCommandVerifiesUnlessToldNotTo()
    {
        const QTemporaryDir folder;
        const auto verdict = [&](const QString& source, const QStringList& flags) {
            const QStringList command{"upgrade", source,  "--to", "latest", "-o", folder.filePath("relax.json"),
                                      "--force", "--json"};
            return irscopeRun(command + flags).json()["files"][0]["verification"]["verdict"].toString("none");
        };
        QCOMPARE(verdict(oldModel(), {}), "agree");
        QCOMPARE(verdict(oldModel(), {"--no-verify"}), "none");
        writeFile(folder.filePath("unstamped.json"), fileBytes(oldModel()).replace("\"0.6.0\"", "\"ours\""));
        QCOMPARE(verdict(folder.filePath("unstamped.json"), {"--from", "0.6"}), "agree");
    }
};

IRSCOPE_SUITE(UpgradeToRelaxTest)
#include "tst_upgrade_to_relax.moc"
