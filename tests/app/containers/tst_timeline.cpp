#include "tests/app/window_support.h"
#include "tests/support/suite.h"
#include "views/compare/compare_view.h"
#include "views/panels/verdict_bar.h"

#include <QCheckBox>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class TimelineTest : public QObject {
    Q_OBJECT

    const QString m_log = fixturePath("containers/wrong_pass.log");

    static Index dumpOnShow(const User& user) { return user.tab().document().origin().module; }
    static QString diffOnShow(const User& user) { return diffSummary(*user.find<CompareView>()->comparison().diff); }

private Q_SLOTS:
    void infoListsThePasses()
    {
        const QJsonObject info = irscopeRun({"info", m_log, "--json"}).json();
        QCOMPARE(info["format"].toString(), "relay-text");
        QCOMPARE(info["module"].toInt(), 4);
        QCOMPARE(info["modules"][2].toObject(), (QJsonObject{{"name", "After EliminateCommonSubexpr"},
                                                             {"pass", "EliminateCommonSubexpr"},
                                                             {"pass_flag", QJsonValue()},
                                                             {"when", "after"},
                                                             {"function", QJsonValue()},
                                                             {"line", 24},
                                                             {"baseline", 1},
                                                             {"changed", true}}));
    }

    void oneModuleIsComparedWithWhatItsPassStartedFrom()
    {
        QCOMPARE(irscopeRun({"diff", m_log, "--module", "1"}).status, 0);
        const Run run = irscopeRun({"diff", m_log, "--module", "2"});
        QCOMPARE(run.status, 1);
        VERIFY_CONTAINS(run.err, "module 1 (After Legalize) is compared with module 2");
        VERIFY_CONTAINS(run.out, "1 node removed");
        QCOMPARE(irscopeRun({"verify", m_log, "--module", "0", "--module", "2"}).status, 0);
        QCOMPARE(irscopeRun({"verify", m_log, "--module", "3"}).status, 1);
    }

    void bisectNamesTheFirstWrongPass()
    {
        const Run run = irscopeRun({"bisect", m_log, "--json"});
        QCOMPARE(run.status, 1);
        QCOMPARE(run.json()["first_change"].toObject()["pass"].toString(), "DoubleByMultiplying");
        QCOMPARE(run.json()["steps"][0]["verdict"].toString(), "agree");
        VERIFY_CONTAINS(run.err, "seeded numbers stand in");
        VERIFY_CONTAINS(irscopeRun({"bisect", fixturePath("containers/mlir_passes.log")}).out,
                        "first change in Broken");

        // The function alone is compared with the same function of the module, and not with its entry.
        QCOMPARE(irscopeRun({"diff", fixturePath("containers/mlir_passes.log"), "--module", "2"}).status, 0);

        const QTemporaryDir folder;
        const QByteArray text = fileBytes(m_log);
        writeFile(folder.filePath("right.log"), text.left(text.indexOf("DoubleByMultiplying")));
        QCOMPARE(irscopeRun({"bisect", folder.filePath("right.log")}).status, 0);
        VERIFY_CONTAINS(irscopeRun({"bisect", oldModel()}).err, "no log");
    }

    void bisectSaysWhereItCannotTell()
    {
        const Run run = irscopeRun({"bisect", fixturePath("containers/tvm_passes.log")});
        QCOMPARE(run.status, 2);
        VERIFY_CONTAINS(run.err, "cannot tell for ");
        VERIFY_CONTAINS(run.err, "FoldConstant");
    }

    void constantsWithoutDataAreKnownByTheirUsers()
    {
        const QTemporaryDir folder;
        const auto diffOf = [&](const QByteArrayList& numbers) {
            QByteArray log;
            for (const QByteArray& pair : numbers) {
                const auto constant = [&](int position) -> QByteArray {
                    return "meta[relay.Constant][" + pair.mid(position, 1) + "] /* ty=Tensor[(4), float32] */";
                };
                log += "After Running Pass: A\ndef @main(%x: Tensor[(4), float32]) {\n  multiply(add(%x, " + constant(0)
                       + "), " + constant(1) + ")\n}\n";
            }
            writeFile(folder.filePath("passes.log"), log);
            return irscopeRun({"diff", folder.filePath("passes.log"), "--module", "1"}).status;
        };
        QCOMPARE(diffOf({"01", "00"}), 1);
        QCOMPARE(diffOf({"00", "01"}), 1);
        QCOMPARE(diffOf({"01", "10"}), 0);
        QCOMPARE(diffOf({"00", "33"}), 0);
    }

    void theInlinerIsCreditedWithItsWork()
    {
        const QString log = fixturePath("containers/inliner.log");
        const QString ofModules = fixturePath("containers/inliner_module_scope.log");
        for (const QString& each : {log, ofModules}) {
            QStringList changed;
            for (const QJsonValue dump : irscopeRun({"info", each, "--json"}).json()["modules"].toArray()) {
                if (dump["changed"].toBool())
                    changed << dump["name"].toString();
            }
            QCOMPARE(changed, QStringList{"After Inliner"});
        }
        QCOMPARE(irscopeRun({"bisect", ofModules}).status, 0);
        QCOMPARE(irscopeRun({"info", log}).out.count("no earlier dump to compare with"), 2);
        const Run run = irscopeRun({"bisect", log});
        VERIFY_CONTAINS(run.out, "the text does not hold the function @helper");
        VERIFY_CONTAINS(run.err, "cannot tell for Inliner");
        VERIFY_CONTAINS(run.err, "--mlir-print-ir-module-scope");
        VERIFY_CONTAINS(run.err, "does not show @helper before CSE, @main before CSE");
    }

    void bisectNamesTheDumpsThatItSkips()
    {
        const QTemporaryDir folder;
        writeFile(folder.filePath("mixed.log"),
                  fileBytes(m_log) + "After Running Pass: Lower\n@I.ir_module\nclass Module:\n    pass\n");
        VERIFY_CONTAINS(irscopeRun({"bisect", folder.filePath("mixed.log")}).err, "1 dump of TVMScript");
    }

    void theWindowMarksWhatTheSearchCouldNotJudge()
    {
        User user;
        user.drop({fixturePath("containers/inliner.log")});
        user.click(user.find<QCheckBox>("Only changes"));
        // The last dump is on show, and has changed nothing.
        QCOMPARE(user.column("Modules", 0), QStringList({"●", ""}));
        QCOMPARE(user.find<LazyTable>("Modules")->currentRow(), 1U);
        user.click(user.find<QPushButton>("Find pass"));
        QCOMPARE(user.column("Modules", 3), QStringList({"?", ""}));
        VERIFY_CONTAINS(user.find<QLabel>("Outcome")->text(), "dumps whole modules)");
    }

    void theTimelineIsInSightBesideTheText()
    {
        User user;
        user.drop({m_log});
        QTRY_VERIFY(!user.find<LazyTable>("Modules")->viewport()->visibleRegion().isEmpty());
        user.window->resize(1270, 720);
        user.settle();
        QVERIFY(!user.find<LazyTable>("Modules")->viewport()->visibleRegion().isEmpty());
    }

    void theWindowStepsThroughALog()
    {
        User user;
        user.drop({m_log});
        QCOMPARE(user.column("Modules", 0), QStringList({"–", "", "●", "●", "●"}));
        QCOMPARE(user.column("Modules", 2).at(1), "After Legalize");
        QCOMPARE(dumpOnShow(user), 4U);
        QVERIFY(user.canvas().isVisible());

        user.clickRow("Modules", 1);
        QCOMPARE(diffOnShow(user), "no structural differences");
        user.press(Qt::Key_Down);
        QCOMPARE(dumpOnShow(user), 2U);
        VERIFY_CONTAINS(diffOnShow(user), "1 node removed");
        VERIFY_CONTAINS(user.find<CompareView>()->verdictBar()->text(), "agree");
        QVERIFY(user.find<CompareView>()->canvas(1)->scene());
        user.press(Qt::ALT | Qt::Key_PageDown);
        QCOMPARE(dumpOnShow(user), 3U);
        VERIFY_CONTAINS(user.find<CompareView>()->verdictBar()->text(), "differ");

        user.click(user.find<QCheckBox>("Only changes"));
        QCOMPARE(user.column("Modules", 1), QStringList({"2", "3", "4"}));
        user.click(user.find<QToolButton>("Graph"));
        for (int step = 0; step < 2; ++step)
            user.click(user.find<QToolButton>("Previous dump"));
        QCOMPARE(dumpOnShow(user), 2U);
        QVERIFY(user.canvas().isVisible());
        QCOMPARE(user.tab().document().snapshot()->operatorCounts.value("nn.relu"), 1);

        user.click(user.find<QPushButton>("Find pass"));
        VERIFY_CONTAINS(user.find<QLabel>("Outcome")->text(), "first change in DoubleByMultiplying");
        QCOMPARE(user.column("Modules", 3), QStringList({"✓", "✗", ""}));
        QCOMPARE(dumpOnShow(user), 3U);
        QCOMPARE(user.find<CompareView>()->comparison().after->operatorCounts.value("multiply"), 1);
    }

    void aReloadFollowsAGrowingLog()
    {
        User user;
        const QByteArray text = fileBytes(m_log);
        const QString path = user.at("growing.log");
        writeFile(path, text.left(text.indexOf("DoubleByMultiplying")));
        user.drop({path});
        user.press(Qt::Key_Up);
        QCOMPARE(diffOnShow(user), "no structural differences");
        writeFile(path, text);
        user.press(QKeySequence::Refresh);
        QCOMPARE(user.column("Modules", 1).size(), 5);
        QCOMPARE(dumpOnShow(user), 4U);
        QVERIFY(!user.tab().document().canSaveInPlace());
    }
};

IRSCOPE_SUITE(TimelineTest)
#include "tst_timeline.moc"
