#include "tests/app/window_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"
#include "views/panels/rich_text.h"

#include <QDirIterator>
#include <QListView>
#include <QTextEdit>
#include <QXmlStreamReader>

using namespace irscope;
using namespace irscope::test;

/// A model's names, and its file's, stay text wherever they are written or shown.
class AwkwardNamesTest : public QObject {
    Q_OBJECT

    static inline const QString kMarkup = "<i>‡";
    static inline const QString kName = kMarkup + "</script>\"'&%1|`\n\x1b[31m";

    static QByteArray inJson(const QString& text)
    {
        return QJsonDocument(QJsonArray{text}).toJson(QJsonDocument::Compact).mid(2).chopped(2);
    }

    /// A convolution and a tanh. The result has that name, and the other tensors' names start with it.
    static QByteArray tosaNamed(const QString& name, const QByteArray& last = "TANH")
    {
        return QByteArray(R"({version: {_major: 0, _minor: 80, _patch: 0, _draft: false},
            regions: [{name: "main", blocks: [{name: "main", inputs: ["@i"], outputs: ["@"],
              tensors: [{name: "@i", type: FP32, shape: [1, 3, 3, 1]}, {name: "@/a/c", type: FP32, shape: [1, 3, 3, 1]},
                        {name: "@/a/w", type: FP32, shape: [1, 1, 1, 1], data: [0, 0, 0, 63]},
                        {name: "@/a/b", type: FP32, shape: [1], data: [0, 0, 0, 63]},
                        {name: "@", type: FP32, shape: [1, 3, 3, 1]}],
              operators: [{op: CONST, outputs: ["@/a/w"]}, {op: CONST, outputs: ["@/a/b"]},
                          {op: CONV2D, inputs: ["@i", "@/a/w", "@/a/b"], outputs: ["@/a/c"],
                           attribute_type: ConvAttribute, attribute: {pad: [0, 0, 0, 0], stride: [1, 1], dilation: [1, 1]}},
                          {op: LAST, inputs: ["@/a/c"], outputs: ["@"]}]}]}]})")
            .replace("LAST", last)
            .replace('@', inJson(name));
    }

    static QByteArray awkwardLog()
    {
        return fileBytes(fixturePath("containers/wrong_pass.log"))
            .replace("DoubleByMultiplying", kMarkup.toUtf8() + "&\a");
    }

    static bool hasControls(const QString& text)
    {
        static const QRegularExpression kControl(R"([\x00-\x08\x0b\x0c\x0e-\x1f])");
        return text.contains(kControl);
    }

    /// Gives what the command printed. Throws, which fails the test, if that would steer a terminal.
    static QString printed(const QStringList& arguments, int status = 0)
    {
        const Run run = irscopeRun(arguments);
        User::require(run.status == status && !hasControls(run.out + run.err),
                      arguments.front() + ": " + run.out + run.err);
        return run.out + run.err;
    }

    static QString firstInputOf(const QString& path)
    {
        return irscopeRun({"info", path, "--json"}).json()["inputs"][0]["name"].toString();
    }

    /// Counts the places in the window that show the markup as text. Throws for one that would obey it.
    class Shown {
    public:
        explicit Shown(const User& user)
        {
            for (const QWidget* widget : user.window->findChildren<QWidget*>()) {
                m_place = widget->metaObject()->className() + (' ' + widget->objectName());
                add(widget->toolTip(), true);
                if (const auto* label = qobject_cast<const QLabel*>(widget))
                    add(label->text(), label->textFormat() != Qt::PlainText);
                if (const auto* button = qobject_cast<const QAbstractButton*>(widget))
                    add(button->text(), false);
                if (const auto* page = qobject_cast<const QTextEdit*>(widget))
                    add(page->toPlainText(), false);
                if (const auto* view = qobject_cast<const QAbstractItemView*>(widget); view && view->model())
                    addRows(*view->model(), {}, qobject_cast<const QListView*>(view) != nullptr);
                for (const QAction* action : widget->actions())
                    add(action->toolTip(), true);
            }
        }

        int count = 0;

    private:
        void add(const QString& text, bool mayBeHtml)
        {
            const qsizetype asText = text.count(mayBeHtml ? kMarkup.toHtmlEscaped() : kMarkup);
            User::require(asText == text.count(kMarkup.back()) && !hasControls(text), m_place + ": " + text);
            count += asText > 0;
        }

        void addRows(const QAbstractItemModel& model, const QModelIndex& parent, bool isList)
        {
            for (int row = 0; row < model.rowCount(parent); ++row) {
                for (int column = 0; column < (isList ? 1 : model.columnCount(parent)); ++column) {
                    add(model.index(row, column, parent).data().toString(), false);
                    add(model.index(row, column, parent).data(Qt::ToolTipRole).toString(), true);
                }
                if (!isList)
                    addRows(model, model.index(row, 0, parent), false);
            }
        }

        QString m_place;
    };

    static int shownInEveryPanel(const User& user)
    {
        int count = Shown(user).count;
        for (const Qt::Key key : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_5}) {
            user.press(Qt::ALT | key);
            count += Shown(user).count;
        }
        return count;
    }

private Q_SLOTS:
    void exportsKeepThemAndStayInTheirFolder_data()
    {
        QTest::addColumn<QString>("name");
        QTest::newRow("markup") << kName;
        QTest::newRow("path") << "../x";
    }

    void exportsKeepThemAndStayInTheirFolder()
    {
        QFETCH(const QString, name);
        const ScratchFolder folder;
        const QString tosa = folder.file("a.json", tosaNamed(name));
        const QString relay =
            folder.file("b.json", fileBytes(oldModelsTwin()).replace(":\"data\"", ":\"" + inJson(name) + '"'));
        for (const QString target : {"onnx", "mlir", "marvell", "tbe"})
            printed({"convert", tosa, "--to", target, "--list-changes", "-o", folder.at(target)});
        printed({"upgrade", relay, "--to", "latest", "--no-verify", "-o", folder.at("relax")});

        QCOMPARE(firstInputOf(folder.at("onnx")), name + 'i');
        QCOMPARE(firstInputOf(folder.at("relax")), name);
        QVERIFY(!hasControls(fileBytes(folder.at("mlir"))));
        printed({"verify", tosa, folder.at("mlir")});
        QCOMPARE(jsonFile(folder.at("marvell/partition.json")).value("regions")[0]["inputs"][0]["source_name"],
                 name + 'i');
        static const QRegularExpression kSafePath(R"(^/((marvell|tbe)/)?\w[\w.-]*$)");
        int files = 0;
        for (QDirIterator each(folder.folder().path(), QDir::Files, QDirIterator::Subdirectories); each.hasNext();
             ++files)
            QVERIFY2(each.next().mid(folder.folder().path().size()).contains(kSafePath), qPrintable(each.filePath()));
        QCOMPARE(files, 10);
    }

    void everyArrayOfARunHasANameThatAZipHolds_data()
    {
        exportsKeepThemAndStayInTheirFolder_data();
        QTest::newRow("NUL") << QString("a") + QChar(0) + 'b';
        QTest::newRow("long") << QString(70'000, 'x');
    }

    void everyArrayOfARunHasANameThatAZipHolds()
    {
        QFETCH(const QString, name);
        const ScratchFolder folder;
        const QString onnx = folder.at("a.onnx");
        const QString arrays = folder.at("a.npz");
        printed({"convert", folder.file("a.json", tosaNamed(name)), "--to", "onnx", "-o", onnx});
        const QString wrote = printed({"run", onnx, "--all", "-o", arrays});
        const QStringList members = arraysIn(arrays).keys();
        VERIFY_CONTAINS(wrote, QString("1 result and %1 node values").arg(members.size() - 1));
        QVERIFY(members.contains("output_0"));
        for (const QString& member : members)
            QVERIFY2(member.size() < 100 && !hasControls(member) && !member.contains("../"), qPrintable(member));
        QVERIFY(!printed({"verify", onnx, arrays}).contains("warning"));
    }

    void terminalsReportsAndPicturesShowThem()
    {
        const ScratchFolder folder;
        const QString model = folder.file(kMarkup + "\x1b.json", tosaNamed(kName));
        const QString other = folder.file("b.json", tosaNamed(kName, "ABS"));
        VERIFY_CONTAINS(printed({"info", model, "--totals", "--blocks"}), "`\\n\\x1b[31m");
        VERIFY_CONTAINS(printed({"weights", model}) + printed({"forecast", model, "--all"}), "Marvell");
        VERIFY_CONTAINS(printed({"verify", model, other}, 1), kMarkup);
        VERIFY_CONTAINS(printed({"bisect", folder.file("a.log", awkwardLog())}, 1), kMarkup);

        const QMap<QString, QString> kSpellings{{"html", "&lt;i&gt;‡"}, {"md", "\\<i\\>‡"}, {"csv", kMarkup}};
        for (const auto& [format, spelling] : kSpellings.asKeyValueRange()) {
            printed({"report", model, "--against", other, "-o", folder.at("a." + format)});
            const QString text = QString::fromUtf8(fileBytes(folder.at("a." + format)));
            QVERIFY2(text.contains(spelling) && !hasControls(text), qPrintable(format));
            QCOMPARE(text.count(kMarkup), text.count(spelling) * (format == "csv"));
        }

        for (const QString format : {"svg", "dot"})
            printed({"render", model, "--show-weights", "-o", folder.at("a." + format)});
        const QString dot = QString::fromUtf8(fileBytes(folder.at("a.dot")));
        QVERIFY2(dot.contains("</script>\\\"'&amp;") && !hasControls(dot), qPrintable(dot));
        QXmlStreamReader svg(fileBytes(folder.at("a.svg")));
        QString texts;
        for (; !svg.atEnd(); svg.readNext())
            texts += svg.text();
        QVERIFY(texts.contains(kMarkup) && !svg.hasError());
    }

    void theWindowShowsThem()
    {
        const User user;
        user.drop({user.file(kMarkup + "\x1b.json", tosaNamed(kName))});
        user.click(user.toolButton("Run"));
        user.clickNode(user.nodeOf("CONV2D"));
        QVERIFY(shownInEveryPanel(user) > 10);
        user.press(QKeySequence::Find);
        user.type("script");
        QVERIFY(Shown(user).count > 3);
        for (const char* title : {"ONNX export", "Marvell export", "TBE export"}) {
            user.action(title)->trigger();
            user.settle();
            if (user.window->findChild<ConversionDialog*>())
                user.click(user.find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
            QVERIFY(user.tab().document().review() && Shown(user).count > 3);
        }
    }

    void aComparisonAndALogShowThem()
    {
        const User user;
        user.drop({user.file(kMarkup + "\x1b.json", tosaNamed(kName))});
        user.dropOn("Compare", {user.file(kMarkup + "b.json", tosaNamed(kName, "ABS"))});
        QVERIFY(!user.window->currentDocumentTab() && Shown(user).count > 3);

        user.dropOn("Open", {user.file("a.log", awkwardLog())});
        user.click(user.find<QPushButton>("Find pass"));
        VERIFY_CONTAINS(user.find<QLabel>("Outcome")->text(), kMarkup);
        QVERIFY(Shown(user).count > 3);
    }

    void aSentenceLeavesANameAsItIs()
    {
        QCOMPARE(sentence("irscope cannot run it"), "irscope cannot run it.");
        QCOMPARE(sentence("nn.conv2d has no kernel"), "nn.conv2d has no kernel.");
        QCOMPARE(sentence("first, a non-finite value"), "First, a non-finite value.");
    }
};

IRSCOPE_SUITE(AwkwardNamesTest)
#include "tst_awkward_names.moc"
