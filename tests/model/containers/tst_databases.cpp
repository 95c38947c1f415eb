#include "model/containers/database_upgrade.h"
#include "tests/model/containers/container_support.h"
#include "tests/support/archives.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <QtEndian>

using namespace irscope;
using namespace irscope::test;

class DatabasesTest : public QObject {
    Q_OBJECT

    const QByteArray m_workloads = fileBytes(fixturePath("containers/database_workload.json"));
    const QByteArray m_records = fileBytes(fixturePath("containers/database_tuning_record.json"));

    static ConversionResult upgradedModule(const DocumentPtr& document, const QString& release)
    {
        return convertedTo("upgrade", document, {{"to", release}});
    }

    static ConversionResult upgradedDatabase(const containers::CollectionPtr& database, const QString& release)
    {
        Progress progress;
        return upgradeWorkloads(
            dynamic_cast<const containers::Database&>(*database),
            [&](const DocumentPtr& document) { return upgradedModule(document, release); }, progress);
    }

private Q_SLOTS:
    void theBestTimeIsTheLeastMeanOfARecordThatRan()
    {
        const QByteArray packed =
            tarOf({{"t/database_workload.json", m_workloads}, {"t/database_tuning_record.json", m_records}});
        for (const auto& database :
             {collectionAt(fixturePath("containers/database_workload.json")),
              collectionAt(fixturePath("containers/database_tuning_record.json")), collectionOf(packed)}) {
            QCOMPARE(database->kind(), containers::Kind::Database);
            QCOMPARE(database->modules.size(), 2U);
            const auto first = database->modules[0].tuning.value_or(containers::Tuning());
            const auto second = database->modules[1].tuning.value_or(containers::Tuning());
            QCOMPARE(first.records, 4);
            QCOMPARE(first.bestSeconds.value_or(0), 0.0025);
            QCOMPARE(second.records, 1);
            QVERIFY(!second.bestSeconds);
            QCOMPARE(moduleOf(database, 0).document->dialect(), Dialect::Tir);
            QCOMPARE(operatorsOfModule(database, 1)["clip"].toInt(), 1);
        }
        QVERIFY(!collectionOf(m_workloads)->modules[0].tuning);
        VERIFY_CONTAINS(failureOf([&] { collectionOf(m_records); }), "do not lie beside them");
    }

    void damageIsNamedByItsLine()
    {
        const QTemporaryDir folder;
        const QByteArray lines =
            m_workloads + "[\"1\",\"@@@@\"]\n[\"1\",\"/wAAAAAAAAB7fQ==\"]\n" + m_workloads.left(99);
        writeFile(folder.filePath("a_workload.json"), "\xEF\xBB\xBF" + QByteArray(lines).replace("\n", "\r\n"));
        writeFile(folder.filePath("a_tuning_record.json"), m_records + "[7,[[],[1.0]]]\n[0,[[[");
        const auto database = collectionAt(folder.filePath("a_workload.json"));
        QCOMPARE(database->modules.size(), 5U);
        QCOMPARE(failureOf([&] { moduleOf(database, 1); }), "");
        VERIFY_CONTAINS(failureOf([&] { moduleOf(database, 2); }), "line 3: the module is not valid base64");
        VERIFY_CONTAINS(failureOf([&] { moduleOf(database, 3); }), "line 4: the module is shorter");
        VERIFY_CONTAINS(failureOf([&] { moduleOf(database, 4); }), "line 5: this is not a hash and a module");
        VERIFY_CONTAINS(linesOf(database->notes), "a_tuning_record.json, line 6: 2 records are left out");
        VERIFY_CONTAINS(failureOf([&] { upgradedDatabase(database, "0.19"); }), "line 3");
    }

    void anUpgradeKeepsEachLineAndItsHash()
    {
        const auto database = collectionOf(m_workloads);
        const ConversionResult result = upgradedDatabase(database, "0.19");
        const QByteArrayList lines = writtenBytes(result.outputs.front().document).split('\n');
        QCOMPARE(lines.size(), 3);
        QCOMPARE(lines[2], "");
        qint64 changes = 0;
        for (const Index line : {0, 1}) {
            const QJsonArray fields = QJsonDocument::fromJson(lines[line]).array();
            QCOMPARE(fields[0].toString(), line ? "18446744073709551615" : "111");
            const QByteArray bytes = QByteArray::fromBase64(fields[1].toString().toLatin1());
            const ConversionOutput alone = upgradedModule(moduleOf(database, line).document, "0.19").outputs.front();
            QCOMPARE(qFromLittleEndian<qint64>(bytes.constData()), bytes.size() - 8);
            QCOMPARE(bytes.mid(8), writtenBytes(alone.document));
            changes += changeCount(alone.changes.get());
        }
        const ChangeList& all = *result.outputs.front().changes;
        QCOMPARE(changeCount(&all), changes);
        VERIFY_CONTAINS(all.change(0, all.groups()[0].count - 1).subject, "workload 1: ");
        VERIFY_CONTAINS(linesOf(result.notes), "warning: the tuning records keep their release's");
        VERIFY_CONTAINS(linesOf(result.notes), "note: the stored hashes are kept");
        VERIFY_CONTAINS(linesOf(upgradedDatabase(database, "0.11").notes), "warning: the stored hashes are kept");
    }

    void corpusDatabasesMeetTheirExpectations()
    {
        REQUIRE_CORPUS();
        int workloads = 0;
        const QStringList paths = filesWithExpectations("corpus/text/databases");
        for (const QString& path : paths) {
            const QJsonObject expected = jsonFile(path + ".expect.json");
            const auto database = collectionAt(path);
            if (expected.contains("records")) {
                QVERIFY(database->files.front().endsWith('/' + expected["workload_file"].toString()));
                QJsonArray counts;
                for (const containers::Module& module : database->modules)
                    counts << module.tuning.value_or(containers::Tuning()).records;
                QCOMPARE(counts, expected["records_per_workload"].toArray());
                continue;
            }
            QJsonObject versions;
            for (Index module = 0; module < database->modules.size(); ++module, ++workloads) {
                const DocumentPtr document = moduleOf(database, module).document;
                const QString version = document->version().value_or(QString());
                versions[version] = versions[version].toInt() + 1;
                QVERIFY(!drawn(document).functions.empty());
            }
            QCOMPARE(std::ssize(database->modules), expected["workloads"].toInteger());
            QCOMPARE(versions, expected["versions"].toObject());
        }
        QCOMPARE(paths.size(), 5);
        QCOMPARE(workloads, 30);
        QCOMPARE(
            moduleOf(collectionAt(sharedPath("corpus/faults/files/database_workload.json")), 0).document->formatId(),
            "tvm-ir");
    }

    void corpusDatabasesLoadAfterAnUpgrade()
    {
        REQUIRE_CORPUS();
        Progress progress;
        int loaded = 0;
        for (const QString name : {"learning_two_versions", "mlc_vicuna"}) {
            const auto old = collectionAt(sharedPath("corpus/text/databases/" + name + "_workload.json"));
            const auto made = collectionOf(writtenBytes(upgradedDatabase(old, "0.19").outputs.front().document));
            QCOMPARE(moduleNames(made), moduleNames(old));
            for (Index module = 0; module < made->modules.size(); ++module, ++loaded)
                QCOMPARE(linesOf(moduleOf(made, module).document->check("0.19", progress)), "");
        }
        QCOMPARE(loaded, 24);
    }
};

IRSCOPE_SUITE(DatabasesTest)
#include "tst_databases.moc"
