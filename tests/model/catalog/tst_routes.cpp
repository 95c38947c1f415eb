#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

QString refusalOf(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings = {})
{
    Progress progress;
    return failureOf([&] { convert(conversion, document, settings, builtInOperators(), progress); });
}

QString damageOf(const DocumentPtr& document)
{
    Progress progress;
    return linesOf(errorsAmong(document->structuralProblems(progress)));
}

DocumentPtr smallCnnWith(const QByteArray& before, const QByteArray& after)
{
    const QByteArray bytes =
        QJsonDocument(jsonFile(fixturePath(u"ir/small_cnn_0.9.json"_s))).toJson(QJsonDocument::Compact);
    return documentOf(QByteArray(bytes).replace(before, after));
}

} // namespace

class TestRoutes : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theManualListsEveryRoute()
    {
        QString table = u"| Conversion | Takes |\n|---|---|\n"_s;
        for (const Conversion* conversion : conversions())
            table += u"| `%1` | %2 |\n"_s.arg(conversion->id(), sourcesText(*conversion));
        VERIFY_CONTAINS(QString::fromUtf8(fileBytes(sourcePath(u"docs/command-line.md"_s))), table + u'\n');
    }

    void aDocumentWithoutARouteIsToldWhatHasOne()
    {
        const DocumentPtr relay = documentAt(fixturePath(u"ir/small_cnn_0.9.json"_s));
        QCOMPARE(relay->dialect(), Dialect::Relay);
        QCOMPARE(refusalOf(*findConversion(u"mlir"_s), relay),
                 u"this file's format is TVM Relay, and TOSA import takes only TOSA"_s);
    }

    void everyRouteRefusesDamage_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("cause");
        QTest::newRow("lost fields") << "missing_fields"
                                     << "is missing";
        QTest::newRow("a lost record") << "deleted_record"
                                       << "outside";
    }

    void everyRouteRefusesDamage()
    {
        QFETCH(QString, name);
        QFETCH(QString, cause);
        const DocumentPtr document = documentAt(fixturePath(u"damaged/%1.json"_s.arg(name)));
        int tried = 0;
        for (const Route& route : routes()) {
            if (route.source != document->dialect())
                continue;
            VERIFY_CONTAINS(refusalOf(*route.conversion, document), cause);
            ++tried;
        }
        QVERIFY(tried >= 3);
        VERIFY_CONTAINS(
            refusalOf(*findConversion(u"upgrade"_s), document, {{u"rules"_s, u"upstream"_s}, {u"from"_s, u"0.8"_s}}),
            "so the file is damaged");
    }

    void anExportRefusesEachKindOfDamage_data()
    {
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QByteArray>("after");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const char* before, const char* after, const char* cause) {
            QTest::newRow(name) << QByteArray(before) << QByteArray(after) << QString::fromUtf8(cause);
        };
        row("a lost attribute", R"("groups":)", R"("grups":)", "field groups is missing");
        row("a garbled number", R"("groups":"1")", R"("groups":"one")", "field groups is \"one\"");
        row("a reference to nothing", R"("span":"0")", R"("span":"9999")", "points to 9999");
        row("a lost operand", R"("nn.relu")", R"("add")", "add takes 2 arguments");
    }

    void anExportRefusesEachKindOfDamage()
    {
        QFETCH(QByteArray, before);
        QFETCH(QByteArray, after);
        QFETCH(QString, cause);
        VERIFY_CONTAINS(refusalOf(*findConversion(u"tbe"_s), smallCnnWith(before, after)), cause);
    }

    void whatOnlyTvmWouldNotLoadIsStillExported()
    {
        for (const DocumentPtr& document :
             {smallCnnWith(R"("nn.relu")", R"("acme.gate")"), smallCnnWith(R"("root":)", R"("by":"me","root":)"),
              smallCnnWith(R"("0.9.0")", R"("0.19.0")")}) {
            VERIFY_CONTAINS(problemLines(document), "error: ");
            QCOMPARE(refusalOf(*findConversion(u"tbe"_s), document), QString());
        }
    }

    void whatTvmWroteIsNoDamage()
    {
        REQUIRE_CORPUS();
        QStringList paths = filesBelow(sharedPath(u"corpus/wild"_s), u"*.json"_s);
        paths += filesBelow(sharedPath(u"corpus/tvm"_s), u"*.json"_s);
        paths += filesBelow(sharedPath(u"corpus/relax"_s), u"*.json"_s);
        int compared = 0;
        QString found;
        for (const QString& path : paths) {
            if (path.contains("upstream-tests"_L1) || QFileInfo(path).size() > 40'000)
                continue;
            const QByteArray bytes = fileBytes(path);
            if (path.endsWith(".expect.json"_L1)
                || !(bytes.contains("\"b64ndarrays\"") || bytes.contains("\"root_index\"")))
                continue;
            if (const QString damage = damageOf(documentOf(bytes)); !damage.isEmpty())
                found += path.section(u"corpus/"_s, 1) + u": "_s + damage.section(u'\n', 0, 0) + u'\n';
            ++compared;
        }
        QVERIFY2(found.isEmpty(), qPrintable(found));
        QVERIFY2(compared > 300, qPrintable(QString::number(compared)));
    }
};

IRSCOPE_SUITE(TestRoutes)
#include "tst_routes.moc"
