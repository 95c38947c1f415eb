#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/panels/conversion_dialog.h"

#include <QTreeWidget>

using namespace irscope;
using namespace irscope::test;

class UpgradeDialogTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theNewestReleaseComesFirst()
    {
        const User user;
        user.drop({oldModel()});
        user.click(user.toolButton("Upgrade"));
        const auto* target = user.find<QComboBox>("to");
        QCOMPARE(target->currentIndex(), 0);
        QCOMPARE(target->currentText(), "TVM 0.26");
        QCOMPARE(target->itemText(1), "TVM 0.19");
        QString words;
        for (const QLabel* label : user.find<ConversionDialog>()->findChildren<QLabel*>())
            words += label->text();
        VERIFY_CONTAINS(words, "it becomes Relax");

        QTest::keyClick(user.find<QComboBox>("rules"), Qt::Key_Down);
        QCOMPARE(target->currentText(), "TVM 0.9");
        QTest::keyClick(user.find<QComboBox>("rules"), Qt::Key_Up);
        QCOMPARE(target->currentText(), "TVM 0.26");
    }

    void relaxGoesToTheNewestByDefault()
    {
        const User user;
        const QString path = user.copy(fixturePath("relax/0.19/changed_meaning.json"), "model.json");
        user.drop({path});
        user.convert("Upgrade");
        VERIFY_CONTAINS(user.find<QTreeWidget>("Steps and reasons")->topLevelItem(0)->text(0), "affect meaning");
        VERIFY_CONTAINS(user.find<QLabel>("Reason")->text(), "Operators whose meaning changed");
        user.click(user.find<QPushButton>("Apply"));
        QCOMPARE(user.format(), "TVM Relax 0.26.0");
        user.press(QKeySequence::Save);
        QCOMPARE(referenceFaults(path, "0.26"), "");
    }

    void theCommandLineKeepsItsDefault()
    {
        const User user;
        QDir().mkdir(user.at("in"));
        const QString old = user.copy(fixturePath("ir/closure_0.19.json"), "in/old.json");
        const QString recent = user.copy(fixturePath("ir/closure_0.25.json"), "in/recent.json");
        const auto upgrade = [&](const QString& source, const QString& output, const QStringList& flags = {}) {
            return irscopeRun(QStringList{"upgrade", source, "-o", user.at(output)} + flags);
        };
        const Run usual = upgrade(user.at("in"), "usual");
        QCOMPARE(usual.status, 0);
        VERIFY_CONTAINS(usual.out, "2 files: 1 converted, 1 skipped");
        QCOMPARE(fileBytes(user.at("usual/old.json")), fileBytes(old));
        VERIFY_CONTAINS(upgrade(recent, "no.json").err, "upgrades end at 0.19 without --to 0.26");

        VERIFY_CONTAINS(upgrade(user.at("in"), "latest", {"--to", "latest"}).out, "2 files: 2 converted");
        for (const char* name : {"latest/old.json", "latest/recent.json"})
            QCOMPARE(referenceFaults(user.at(name), "0.26", fixturePath("upgrade/ffi/closure_0.26.json")), "");
    }
};

IRSCOPE_SUITE(UpgradeDialogTest)
#include "tst_upgrade_dialog.moc"
