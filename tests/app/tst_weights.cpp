#include "model/analysis/npz.h"
#include "tests/app/window_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QHeaderView>

using namespace irscope;
using namespace irscope::test;

class WeightsTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    QString m_model = m_folder.filePath("model.mlir");

    static void clickHeader(const User& user, int column)
    {
        const QHeaderView* header = user.find<QTableView>("Weights")->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionViewportPosition(column) + header->sectionSize(column) / 2, 8});
        user.settle();
    }

private Q_SLOTS:
    void initTestCase()
    {
        writeFile(m_model, R"(func.func @main() -> (tensor<4xf32>, tensor<3xi32>, tensor<2xbf16>) {
  %w10 = arith.constant dense<[-0.5, 0.0, 0x7FC00000, 9.0]> : tensor<4xf32>
  %w2 = arith.constant dense<[-20, 0, 100]> : tensor<3xi32>
  %half = arith.constant dense<[-3.0, 1.5]> : tensor<2xbf16>
  return %w10, %w2, %half : tensor<4xf32>, tensor<3xi32>, tensor<2xbf16>
})");
    }

    void theCommandListsEveryWeight()
    {
        const QJsonArray weights = irscopeRun({"weights", m_model, "--json"}).json().value("weights").toArray();
        QCOMPARE(weights.size(), 3);
        QCOMPARE(weights[0].toObject(), QJsonDocument::fromJson(R"({"name": "w10", "node": "w10", "dtype": "float32",
            "shape": [4], "bytes": 16, "min": -0.5, "max": 9, "zeros": 1, "nans": 1, "infinities": 0, "error": null})")
                                            .object());
        VERIFY_CONTAINS(irscopeRun({"weights", m_model}).out.simplified(), "w2 int32[3] 12 B -20 100 1 0 0");
    }

    void theCommandExportsAllOrOne()
    {
        const QString all = m_folder.filePath("all.npz");
        const Run run = irscopeRun({"weights", m_model, "-o", all});
        QCOMPARE(run.status, 0);
        VERIFY_CONTAINS(run.err, "NumPy has no bfloat16");
        const auto arrays = arraysIn(all);
        QCOMPARE(arrays.keys(), QStringList({"half", "w10", "w2"}));
        QCOMPARE(arrays["half"].type().text(), "float32[2]");
        QCOMPARE(arrays["half"].realAt(1), 1.5);

        const QString one = m_folder.filePath("one.npy");
        QCOMPARE(irscopeRun({"weights", m_model, "--name", "w2", "-o", one}).status, 0);
        QCOMPARE(fileBytes(one).right(12).toHex(), "ecffffff0000000064000000");
        QCOMPARE(irscopeRun({"weights", m_model, "--name", "w10", "-o", one}).status, 2);
        QCOMPARE(irscopeRun({"weights", m_model, "--name", "w10", "-o", one, "--force"}).status, 0);
    }

    void theCommandRefusesAndWritesNothing()
    {
        const auto refusal = [&](const QStringList& arguments, const QString& name) {
            const Run run = irscopeRun(QStringList{"weights", "-o", m_folder.filePath(name)} + arguments);
            return run.status == 2 && !QFile::exists(m_folder.filePath(name)) ? run.err : QString();
        };
        VERIFY_CONTAINS(refusal({m_model}, "many.npy"), "holds one tensor, not 3");
        VERIFY_CONTAINS(refusal({m_model}, "other.bin"), "must end in .npy or .npz");
        VERIFY_CONTAINS(refusal({m_model, "--name", "w2", "--name", "w3"}, "some.npz"), "no weight named \"w3\"");
        writeFile(m_folder.filePath("bare.json"), fileBytes(fixturePath("executor/multi_output.json")));
        VERIFY_CONTAINS(refusal({m_folder.filePath("bare.json")}, "none.npz"), "holds no values of weights");

        const QString disguised = m_folder.filePath("source.npz");
        writeFile(disguised, fileBytes(m_model));
        QCOMPARE(irscopeRun({"weights", disguised, "-o", disguised, "--force"}).status, 2);
        QCOMPARE(fileBytes(disguised), fileBytes(m_model));
    }

    void theTableSortsByNumberFiltersAndExports()
    {
        const User user;
        user.drop({m_model});
        user.press(Qt::ALT | Qt::Key_5);
        QCOMPARE(user.find<QLabel>("Weights summary")->text(), "3 weights · 32 B · 1 with NaN or Inf");
        QCOMPARE(user.column("Weights", 5), QStringList({"25.0%", "33.3%", "0%"}));
        QCOMPARE(user.column("Weights", 6), QStringList({"1", "0", "0"}));
        clickHeader(user, 3);
        QCOMPARE(user.column("Weights", 3), QStringList({"-20", "-3", "-0.5"}));
        clickHeader(user, 0);
        QCOMPARE(user.column("Weights", 0), QStringList({"half", "w2", "w10"}));
        user.clickRow("Weights", 1);
        QCOMPARE(user.graph().nodes[user.tab().workspace()->selection().at(0)].id, "w2");
        VERIFY_CONTAINS(user.find<QLabel>("Statistics")->text(), "-20 to 100");

        QTest::keyClicks(user.find<QLineEdit>("Filter weights"), "32");
        user.click(user.find<QPushButton>("Export npz"));
        user.chooseInFileDialog(user.at("some"));
        const QString byCommand = user.at("command.npz");
        QCOMPARE(irscopeRun({"weights", m_model, "--name", "w2", "--name", "w10", "-o", byCommand}).status, 0);
        QCOMPARE(arraysIn(user.at("some.npz")).keys(), QStringList({"w10", "w2"}));
        QCOMPARE(arraysIn(user.at("some.npz"))["w2"].realAt(2), arraysIn(byCommand)["w2"].realAt(2));
    }
};

IRSCOPE_SUITE(WeightsTest)
#include "tst_weights.moc"
