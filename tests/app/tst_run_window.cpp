#include "app/actions/convert.h"
#include "app/window/compare_tab.h"
#include "tests/app/window_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"
#include "views/panels/inspector.h"
#include "views/panels/verdict_bar.h"

#include <QCheckBox>
#include <QThread>
#include <QToolButton>

using namespace irscope;
using namespace irscope::test;

class RunWindowTest : public QObject {
    Q_OBJECT

    static QByteArray twinWithEpsilon(const QByteArray& epsilon)
    {
        return fileBytes(oldModelsTwin()).replace("1.0000000000000001e-05", epsilon);
    }

    static QString verdict(const User& user) { return user.find<VerdictBar>()->text(); }

private Q_SLOTS:
    void aRunShowsValuesUntilTheDocumentChanges()
    {
        const User user;
        QVERIFY(!user.toolButton("Run")->isEnabled());
        user.drop({oldModel()});
        user.click(user.toolButton("Run"));
        VERIFY_CONTAINS(user.message(), "Ran on seeded inputs. No value is NaN");
        VERIFY_CONTAINS(user.inspectorText(), "0.1 ± "); // the mean of a softmax over ten
        user.clickNode(user.nodeOf("nn.relu"));
        VERIFY_CONTAINS(user.inspectorText(), "range\n0 to ");
        const auto* legend = user.find<HeatLegend>();
        QCOMPARE(legend->heat()->title, "Largest magnitude");
        QVERIFY(legend->heat()->colors[user.nodeOf("nn.relu")] != legend->heat()->colors[user.nodeOf("nn.softmax")]);

        user.press(Qt::ALT | Qt::Key_4);
        QTest::keyClick(user.find<QComboBox>("Colour"), Qt::Key_End);
        QCOMPARE(legend->heat()->title, "MACs");
        QTest::keyClick(user.find<QComboBox>("Colour"), Qt::Key_Home);
        QCOMPARE(legend->heat()->title, "Largest magnitude");

        user.press(Qt::Key_F5);
        QVERIFY(!legend->isVisible());
        QVERIFY(!user.inspectorText().contains("THIS RUN"));
    }

    void droppedInputsGiveTheRecordedResults()
    {
        const User user;
        const QString recorded = fixturePath("relay/run/let_and_call.io.npz");
        user.drop({fixturePath("relay/run/let_and_call.json")});
        user.drop({recorded});
        VERIFY_CONTAINS(user.message(), "Ran on let_and_call.io.npz");
        user.click(user.tab().messages()->findChild<QPushButton*>());
        user.chooseInFileDialog(user.at("out"));
        const auto saved = arraysIn(user.at("out.npz"));
        QCOMPARE(saved.keys(), (QStringList{"output_0", "output_1"}));
        for (const QString& name : saved.keys())
            QCOMPARE(differenceOf(saved[name], arraysIn(recorded)[name], 1e-5), "");

        user.press(Qt::SHIFT | Qt::Key_F8);
        user.chooseInFileDialog(user.file("notes.npz", "no arrays"));
        VERIFY_CONTAINS(
            user.message(),
            "Could not run the model. This is neither an .npy file nor a whole .npz file. Where: the file notes.npz.");
        QVERIFY(!user.inspectorText().contains("THIS RUN"));
    }

    void aRunLandsOnTheFirstNan()
    {
        const User user;
        user.drop({user.file("negative.json", twinWithEpsilon("-2"))}); // the variances are 1
        user.press(Qt::Key_F8);
        QCOMPARE(user.selectedOperator(), "nn.batch_norm");
        VERIFY_CONTAINS(user.message(), "The first NaN or infinity is at batch_norm");
        VERIFY_CONTAINS(user.inspectorText(), "NaN\n" + QLocale().toString(8 * 32 * 32) + " of ");
    }

    void whatCannotRunSaysWhy()
    {
        const User user;
        user.drop({user.file(
            "fork.json",
            fileBytes(oldModelsTwin()).replace("nn.relu", "acme.relu").replace("nn.softmax", "acme.softmax"))});
        user.press(Qt::Key_F8);
        for (const char* part : {"Could not run the model.", "acme.relu", "acme.softmax"})
            VERIFY_CONTAINS(user.message(), part);

        user.window->openPaths({fixturePath("executor/multi_output.json")});
        user.settle();
        QVERIFY(!user.toolButton("Run")->isEnabled());
        VERIFY_CONTAINS(user.toolButton("Run")->toolTip(), "cannot run");
    }

    void aRunCanBeCancelled()
    {
        const User user;
        QByteArray large = fileBytes(oldModelsTwin());
        large.replace("\"value\":\"32\"", "\"value\":\"1024\"").replace("\"value\":\"16\"", "\"value\":\"512\"");
        user.drop({user.file("large.json", large)});
        // The button comes only after a while, which another job spends.
        user.tab().jobs().start(
            "wait",
            [](Progress& progress) {
                while (!progress.isCancelled())
                    QThread::msleep(1);
                return true;
            },
            [](bool) {});
        auto* cancel = user.window->findChild<QToolButton*>("Cancel job");
        QTRY_VERIFY_WITH_TIMEOUT(cancel->isVisible(), 60'000);
        QTest::mouseClick(user.toolButton("Run"), Qt::LeftButton);
        user.click(cancel);
        QCOMPARE(user.message(), "Could not run the model. It was cancelled.");
        QVERIFY(!user.tab().workspace()->legend()->heat());
    }

    void aComparisonLandsOnAWrongEpsilon()
    {
        const User user;
        // The list of differences starts at the softmax, whose other axis is the same one.
        const QByteArray planted = twinWithEpsilon("0.5").replace("\"axis\":\"-1\"", "\"axis\":\"1\"");
        user.drop({oldModel()});
        user.click(user.toolButton("Compare"));
        user.chooseInFileDialog(user.file("planted.json", planted));
        const CompareView& view = *user.find<CompareView>();
        const Graph& after = view.comparison().after->graph;
        VERIFY_CONTAINS(verdict(user), "The results differ, first at batch_norm");
        const Index node = view.selection()[1];
        QCOMPARE(after.nodes[node].op, "nn.batch_norm");
        QVERIFY(view.canvas(1)->visibleArea().contains(view.canvas(1)->scene()->rectOfNode(node)));

        const auto* legend = view.canvas(1)->findChild<HeatLegend*>();
        QVERIFY(!legend->isVisible()); // its colours would mix with the marks'
        user.click(user.find<QCheckBox>("Colour by error"));
        const Heat::Key identical = legend->heat()->keys.at(0);
        QCOMPARE(identical.meaning, "identical");
        QCOMPARE(legend->heat()->colors[after.findNode("conv2d_0")], identical.color);
        QVERIFY(legend->heat()->colors[node] != identical.color);
        user.click(user.find<QCheckBox>("Colour by error"));
        QVERIFY(!legend->isVisible());

        user.click(user.find<QToolButton>("Next"));
        QCOMPARE(after.nodes[view.selection()[1]].op, "nn.softmax");
        user.click(user.find<VerdictBar>()->findChild<QPushButton*>());
        QCOMPARE(view.selection()[1], node);
    }

    void anUpgradeIsVerified()
    {
        const User user;
        user.drop({oldModel()});
        user.convert("Upgrade");
        VERIFY_CONTAINS(verdict(user), "The results agree");
        user.click(user.find<QPushButton>("Apply"));
        VERIFY_CONTAINS(verdict(user), "The results agree");
        QCOMPARE(user.message(), "");
    }

    void aWrongConversionIsHardToMiss()
    {
        User user;
        const QString path = user.copy(oldModel(), "model.json");
        user.drop({path});
        const ConversionResult faulty{{{.document = documentOf(twinWithEpsilon("0.5"))}},
                                      {{Severity::Warning, {}, "it is faulty"}}};
        Progress progress;
        user.tab().document().propose(reviewOf("Upgrade", user.tab().document().snapshot(), faulty, progress));
        user.settle();
        VERIFY_CONTAINS(verdict(user), "The results differ, first at batch_norm");
        QCOMPARE(user.find<QPushButton>("Drag out")->text(), "Drag out anyway");
        user.click(user.find<QPushButton>("Apply"));
        VERIFY_CONTAINS(user.message(), "does not compute the same");
        user.click(user.find<VerdictBar>()->findChild<QPushButton*>());
        QCOMPARE(user.selectedOperator(), "nn.batch_norm");

        user.willAnswer(QMessageBox::Cancel);
        user.click(user.toolButton("Save"));
        VERIFY_CONTAINS(user.lastQuestion, "first at batch_norm");
        QCOMPARE(fileBytes(path), fileBytes(oldModel()));
        user.click(user.toolButton("Undo"));
        QCOMPARE(user.message(), "");
    }

    void aBatchOffersToVerify()
    {
        const User user;
        user.drop({user.copy(oldModel(), "a.json"), user.copy(oldModelsTwin(), "b.json")});
        user.settle();
        QTest::keyClicks(user.find<QLineEdit>("Output folder"), "out");
        user.click(user.find<QCheckBox>("Verify"));
        user.click(user.find<QPushButton>("Run"));
        VERIFY_CONTAINS(user.message(), "2 results verified");
        user.clickRow("Batch", 0);
        VERIFY_CONTAINS(user.find<QLabel>("Details")->text(), "The results agree");
    }
};

IRSCOPE_SUITE(RunWindowTest)
#include "tst_run_window.moc"
