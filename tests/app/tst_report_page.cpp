#include "tests/app/browser.h"
#include "tests/app/report_support.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope::test;

class ReportPageTest : public QObject {
    Q_OBJECT

    const QString m_picture = "document.querySelector('figure svg')";
    QTemporaryDir m_folder;
    std::unique_ptr<Browser> m_browser;

    void open(const QString& model, const QStringList& options = {})
    {
        const QString path = m_folder.filePath(QString(QTest::currentTestFunction()) + ".html");
        m_browser->open(reportOn(model, path, options));
        m_browser->scrollTo(m_picture);
    }

    static QString withText(const QString& selector, const QString& text)
    {
        return QString("[...document.querySelectorAll('%1')].find(each => each.textContent.includes('%2'))")
            .arg(selector, text);
    }

    QStringList textsOf(const QString& selector)
    {
        const QString script = "[...document.querySelectorAll('%1')].map(each => each.textContent)";
        return m_browser->evaluate(script.arg(selector)).toVariant().toStringList();
    }

    QString detail(const QString& name) { return textsOf("aside dd").value(textsOf("aside dt").indexOf(name)); }

private Q_SLOTS:
    void initTestCase()
    {
        if (Browser::program().isEmpty())
            QSKIP("chromium is not on PATH");
        m_browser = std::make_unique<Browser>();
    }

    void cleanup()
    {
        QCOMPARE(std::exchange(m_browser->errors, {}), QStringList());
        QCOMPARE(std::exchange(m_browser->requests, {}).size(), 1); // the page itself
    }

    void thePictureIsPannedAndZoomed()
    {
        open(oldModelsTwin());
        const QString label = withText("svg text", "nn.conv2d");
        const QRectF start = m_browser->rectOf(label);
        const QRectF frame = m_browser->rectOf(m_picture);
        QVERIFY(frame.contains(start) && start.height() > 10);

        m_browser->drag(frame.center(), frame.center() + QPointF(60, 40));
        const QRectF moved = m_browser->rectOf(label);
        QVERIFY((moved.center() - start.center() - QPointF(60, 40)).manhattanLength() < 1);
        QCOMPARE(textsOf("aside h3"), QStringList());

        m_browser->turnWheel(moved.center(), -240);
        const QRectF zoomed = m_browser->rectOf(label);
        QVERIFY(zoomed.width() > 1.5 * moved.width());
        QVERIFY((zoomed.center() - moved.center()).manhattanLength() < 3);
        m_browser->type("-");
        QVERIFY(m_browser->rectOf(label).width() < 0.9 * zoomed.width());

        m_browser->click(withText(".tools button", "Fit"));
        QVERIFY(frame.contains(m_browser->rectOf(label)));
        QVERIFY(frame.contains(m_browser->rectOf(withText("svg text", "nn.softmax"))));
    }

    void aNodeShowsItsAttributes()
    {
        open(oldModelsTwin());
        m_browser->click(withText("svg text", "nn.conv2d"));
        QCOMPARE(detail("operator"), "nn.conv2d");
        QCOMPARE(detail("kernel_size"), "[3, 3]");
        QCOMPARE(detail("data_layout"), "NCHW");

        const QString link = withText("#nodes a", "softmax");
        m_browser->scrollTo(link);
        m_browser->click(link);
        QCOMPARE(detail("axis"), "-1");
        QVERIFY(m_browser->rectOf(m_picture).contains(m_browser->rectOf(withText("svg text", "nn.softmax"))));
    }

    void aDifferenceIsMarkedAndInView()
    {
        open(editedTwin(m_folder), {"--against", oldModelsTwin()});
        QCOMPARE(textsOf("#differences td").mid(2, 3), (QStringList{"axis", "-1", "1"}));
        QCOMPARE(textsOf("#verdict div").value(0), "1 node changed.");
        QCOMPARE(textsOf("#where_they_differ span"), (QStringList{"Before", "After"}));
        QCOMPARE(textsOf("#where_they_differ g[fill=\"#ffdd7a\"]").size(), 2); // the yellow row on each side
        QCOMPARE(textsOf(".marked").size(), 1);
        m_browser->click("document.querySelector('.marked')");
        QCOMPARE(detail("operator"), "nn.softmax");
        QCOMPARE(detail("difference"), "changed");
    }

    void aTableIsSortedAndFiltered()
    {
        QStringList names;
        for (int number = 20; number > 0; --number)
            names << QString("step%1").arg(number);
        writeFile(m_folder.filePath("steps.json"), chainOf(names));
        open(m_folder.filePath("steps.json"));
        const QString filter = "document.querySelector('#nodes input')";
        m_browser->scrollTo(filter);
        m_browser->click(withText("#nodes th button", "Id"));
        m_browser->click(filter);
        m_browser->type("is step2");
        QCOMPARE(textsOf("#nodes tbody tr:not([hidden]) td:first-child"), (QStringList{"step2", "step20"}));
    }

    void namesStayText()
    {
        writeFile(m_folder.filePath("<i>&amp;.json"), chainOf(awkwardNames()));
        open(m_folder.filePath("<i>&amp;.json"));
        QCOMPARE(textsOf("head title, h1"), QStringList(2, "<i>&amp;.json"));
        m_browser->click(m_picture);
        QStringList notes;
        for (qsizetype box = 0; box < textsOf(".node").size(); ++box) {
            m_browser->type("n");
            notes << detail("note");
        }
        for (const QString& name : awkwardNames()) {
            QVERIFY2(textsOf("#nodes td").contains(escapedName(name)), qPrintable(name));
            QVERIFY2(notes.contains("is " + escapedName(name)), qPrintable(name));
        }
        QVERIFY(textsOf("svg text").contains(awkwardNames()[1]));
        QCOMPARE(textsOf("script, b, i").size(), 1);
    }
};

IRSCOPE_SUITE(ReportPageTest)
#include "tst_report_page.moc"
