#include "tests/fuzz/exercise.h"
#include "tests/fuzz/readers.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope::test;

/// Repeats what the fuzzer does, on its findings and on the other fixtures.
class FuzzFindingsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noPromiseIsBroken_data()
    {
        QTest::addColumn<QString>("path");
        for (const QString& path : filesBelow(fixturePath({}), "*"))
            QTest::newRow(qPrintable(path.section("/fixtures/", -1))) << path;
    }

    void noPromiseIsBroken()
    {
        QFETCH(const QString, path);
        QVERIFY_THROWS_NO_EXCEPTION(m_exercise.run(fileBytes(path)));
        QVERIFY_THROWS_NO_EXCEPTION(failureOf([&] { m_exercise.interpret(fileBytes(path)); }));
        for (const auto& [name, reader] : m_readers.all)
            QVERIFY_THROWS_NO_EXCEPTION(Readers::outcomeOf(reader, fileBytes(path)));
    }

private:
    Exercise m_exercise;
    Readers m_readers;
};

IRSCOPE_SUITE(FuzzFindingsTest)
#include "tst_fuzz_findings.moc"
