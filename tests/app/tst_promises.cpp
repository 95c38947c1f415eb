#include "app/window/preferences.h"
#include "tests/app/window_support.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

/// What was written against a release, or stored with it, keeps working.
class PromisesTest : public QObject {
    Q_OBJECT

    static QString released(const QString& name) { return fixturePath("releases/0.1.0/" + name); }

    static QStringList capturesIn(const QString& text, const QString& pattern)
    {
        QStringList found;
        for (const auto& match : QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(text))
            found << match.captured(1);
        found.sort();
        found.removeDuplicates();
        return found;
    }

private Q_SLOTS:
    void callsKeepTheirFlagsStatusesFilesAndKeys()
    {
        const Run run = runProgram(
            pythonProgram(), {sourcePath("tests/tools/release_answers.py"), irscopeProgram(), released("calls.txt")});
        QCOMPARE(run.err, "");
        const QJsonObject promised = jsonFile(released("answers.json"));
        const QJsonObject today = run.json();
        QStringList broken;
        for (const QString& call : promised.keys()) {
            const QJsonArray answers = today[call].toArray();
            for (const QJsonValue answer : promised[call].toArray()) {
                if (!answers.contains(answer))
                    broken << call + " => " + answer.toString();
            }
        }
        QVERIFY2(broken.isEmpty(), qPrintable(broken.join('\n')));
        QCOMPARE(promised.size(), 46);
    }

    void builtInSamplesOpenByTheirPath()
    {
        const QTemporaryDir folder;
        const QString sample = ":/samples/small_cnn_0.6.json";
        VERIFY_CONTAINS(irscopeRun({"info", sample}).out, "TVM Relay 0.6.0");
        QCOMPARE(irscopeRun({"upgrade", sample, "-o", folder.filePath("new.json")}).status, 0);
        VERIFY_CONTAINS(irscopeRun({"info", folder.filePath("new.json")}).out, "TVM Relay 0.19");
    }

    void settingsAndOperatorFilesOpenWhole()
    {
        User user;
        user.window = nullptr;
        const QString path = Settings().fileName();
        QDir().mkpath(QFileInfo(path).path());
        writeFile(path, fileBytes(released("irscope.ini")).replace("$ROOT", sourcePath({}).toUtf8()));
        user.restart();
        QCOMPARE(Settings().recentFiles(), QStringList{fixturePath("ir/clip_0.9.json")});
        QCOMPARE(user.window->preferences().theme(), "dark");
        QVERIFY(user.window->preferences().sceneOptions().showsWeights);
        QVERIFY(!user.window->preferences().sceneOptions().showsAttributes);
        QVERIFY(user.window->findChild<QAction*>("Leave Paths out of Reports")->isChecked());

        user.drop({oldModelsTwin()});
        QVERIFY(!user.canvas().showsMinimap());
        const QRectF first = user.canvas().rectOf(user.canvas().scene()->boxOfNode[user.nodeOf("nn.conv2d")]);
        const QRectF last = user.canvas().rectOf(user.canvas().scene()->boxOfNode[user.nodeOf("nn.dense")]);
        QVERIFY2(last.x() - first.x() > std::abs(last.y() - first.y()), "it runs from left to right");
        const OperatorRegistry& operators = *user.tab().document().snapshot()->operators;
        QCOMPARE(operators.colorOf("nn.conv2d"), "#8a3b5c");
        QCOMPARE(operators.colorOf("add"), "#b03a2e");
        QCOMPARE(operators.cell(operators.get("nn.relu"), "acme_cycles").value.toInt(), 1);
        QCOMPARE(operators.shortKernelName("acme_12_add"), "add");
        user.window->findChild<QAction*>("Desktop's Theme")->trigger();
    }

    void theManPageHasEveryCommandAndFlag()
    {
        const QString page = QString::fromUtf8(fileBytes(sourcePath("packaging/linux/irscope.1"))).replace("\\-", "-");
        const QString help = irscopeRun({"--help"}).out;
        const QStringList commands = capturesIn(help.section("Commands:", 1).section("\n\n", 0, 0), "^  ([a-z]+)");
        QCOMPARE(capturesIn(page.section(".SH COMMANDS", 1).section(".SH", 0, 0), "^\\.BI \"([a-z]+) "), commands);
        QString helps = help;
        for (const QString& command : commands)
            helps += irscopeRun({command, "--help"}).out;
        const QStringList flags = capturesIn(helps, "^  (?:-., )?(--[a-z-]+)");
        QVERIFY(flags.contains("--json"));
        QCOMPARE(capturesIn(page, "(--[a-z][a-z-]*)").join(' '), flags.join(' '));
    }
};

IRSCOPE_SUITE(PromisesTest)
#include "tst_promises.moc"
