#include "tests/model/tvm/json/graph_support.h"
#include "tests/support/suite.h"

#include <QStringEncoder>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

/// Through the writer, as after an edit.
QByteArray rewritten(const QByteArray& bytes)
{
    return writtenBytes(std::make_shared<IrDocument>(tableOf(bytes)));
}

QString randomText(QRandomGenerator& random)
{
    static const QStringList kParts{"a", "\"", "\\", "\n", "\r",      "\t",    "/",
                                    "ß", "入", "😀",  " ",  "\\u0041", "1e-08", "{"};
    QString text;
    for (int length = random.bounded(random.bounded(8) ? 5 : 90); length > 0; --length)
        text += kParts[random.bounded(kParts.size())];
    return text;
}

QJsonObject randomRecord(QRandomGenerator& random)
{
    QJsonObject record{{"type_key", randomText(random)}};
    QJsonObject fields;
    QJsonArray items;
    QJsonArray keys;
    for (int count = random.bounded(4); count > 0; --count) {
        fields[randomText(random)] = random.bounded(5) ? QJsonValue(randomText(random)) : random.generateDouble();
        items << random.bounded(100);
        keys << randomText(random);
    }
    const QJsonObject optional{{"attrs", fields},
                               {"data", items},
                               {"keys", keys},
                               {random.bounded(2) ? "repr_str" : "global_key", randomText(random)},
                               {"fork" + randomText(random), QJsonArray{fields, 1.5, QJsonValue()}}};
    for (auto member = optional.begin(); member != optional.end(); ++member) {
        if (random.bounded(2))
            record[member.key()] = member.value();
    }
    return record;
}

QStringList entriesOf(const Records& records, Index record)
{
    QStringList lines;
    for (Index position = 0; position < records.entryCount(record); ++position) {
        const RecordEntry entry = records.entry(record, position);
        lines << entry.name + (entry.target == kNone ? " = " : " -> ") + entry.text;
    }
    return lines;
}

} // namespace

class IrRecordsTest : public QObject {
    Q_OBJECT

private slots:
    void tellsReferencesFromNumbers()
    {
        const Opened opened(irFixture("clip_0.9"));
        const Records& records = opened.document->records();
        QCOMPARE(records.count(), 33U);
        QCOMPARE(entriesOf(records, 10), (QStringList{"dtype = int32", "span = 0 (null)", "value = 4"}));
        QCOMPARE(entriesOf(records, 7), (QStringList{"dtype = float32", "shape -> 8", "span = 0 (null)"}));
        QCOMPARE(entriesOf(records, 29), QStringList{"main -> 3"});
        QCOMPARE(records.typeName(22) + ' ' + records.summary(22), "relay.Call clip");
        for (const QString& path : irFixturePaths())
            QCOMPARE(Opened(fileBytes(path)).brokenPromise(), "");
    }

    void savesAnUneditedFileByteForByte()
    {
        for (const QString& path : irFixturePaths())
            QCOMPARE(writtenBytes(Opened(fileBytes(path)).document), fileBytes(path));
    }

    void writingChangesNoValue()
    {
        QRandomGenerator random(4);
        for (int round = 0; round < 300; ++round) {
            QJsonArray nodes;
            for (int count = random.bounded(12); count > 0; --count)
                nodes << randomRecord(random);
            QJsonObject top{{"root", random.bounded(12)}, {"nodes", nodes}};
            if (random.bounded(2))
                top["b64ndarrays"] = QJsonArray{randomText(random), randomText(random)};
            if (random.bounded(2))
                top["attrs"] = QJsonObject{{"tvm_version", randomText(random)}};
            if (random.bounded(2))
                top["extra"] = randomRecord(random);
            const QByteArray once = rewritten(QJsonDocument(top).toJson());
            QCOMPARE(QJsonDocument::fromJson(once).object(), top);
            QCOMPARE(rewritten(once), once);
        }
    }

    void keepsTheTextOfNumbersAndRawBytes()
    {
        const QByteArray odd = "\"x\xff\x01\"";
        const QByteArray saved =
            rewritten(edited(edited(irFixture("clip_0.9"), "1e-08", "0.100000000000000010"), R"("x")", odd));
        QVERIFY(saved.contains(odd) && saved.contains(R"("0.100000000000000010")") && saved.contains(R"("inf")"));
    }

    void savesEscapesAsTvmReadsThem()
    {
        const Opened opened(edited(irFixture("clip_0.9"), R"("x")", R"("\u00df\/\ud83d\ude00")"));
        QCOMPARE(opened.graph.nodes[0].name, "ß/😀");
        QVERIFY(writtenBytes(opened.document).contains("\"ß/😀\""));
        QCOMPARE(Opened(writtenBytes(opened.document)).problems(), "");
    }

    void readsFilesAsPeopleSaveThem()
    {
        for (const char* fixture : {"small_cnn_0.9", "names_0.9", "closure_0.25"}) {
            const QByteArray plain = irFixture(fixture);
            const QByteArray sorted = QJsonDocument::fromJson(plain).toJson();
            const QByteArray asString =
                QJsonDocument(QJsonArray{QString(sorted)}).toJson(QJsonDocument::Compact).mid(1).chopped(1);
            const QByteArray wide =
                QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(QString(plain));
            const QByteArrayList forms{"\xEF\xBB\xBF" + plain, QByteArray(sorted).replace("\n", "\r\n"),
                                       "\n " + plain + "\n\n", wide, asString};
            for (const QByteArray& bytes : forms) {
                const Opened opened(bytes);
                QCOMPARE(opened.lines("main"), Opened(plain).lines("main"));
                QCOMPARE(opened.problems(Severity::Note), "");
                QCOMPARE(textOf(opened.notes), "");
            }
        }
    }

    void brokenFilesGivePlaceAndCause_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("expected");
        const auto row = [](const QByteArray& rest, const char* expected) {
            QTest::newRow(expected) << R"({"root":0,"nodes":[{"type_key":""},)"
                                       "\n" + rest
                                    << QString(expected);
        };
        row(R"({"type_key":5}]})", "line 2, column 13: type_key must be a string");
        row(R"({"attrs":{}}]})", "line 2, column 1: record 1 does not name its type");
        row(R"(7]})", "line 2, column 1: a record must be an object");
        row(R"({"type_key":"Array","data":[1.5]}]})", "line 2, column 29: data takes whole numbers only");
        row(R"({"type_key":"a","attrs":{"b":"1","b":"2"}}]})", "line 2, column 38: the key b stands twice");
        row(R"({"type_key":"a","attrs":{"b":oops}}]})", "line 2, column 30: not valid JSON");
        row(R"({"type_key":"\ud800"}]})", "line 2, column 14: not valid JSON: this escape stands for no character");
        row(R"({"type_key":""} {"type_key":""}]})", "line 2, column 17: not valid JSON");
        row(R"({"type_key":""}]} {})", "line 2, column 19: not valid JSON: text follows");
        row(R"({"type_key":""}],"root_index":0})", "top level: exactly one of the keys root and root_index");
    }

    void brokenFilesGivePlaceAndCause()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, expected);
        const QString failure = failureOf([&] { const Opened opened(bytes); });
        QVERIFY2(failure.startsWith(expected), qPrintable(failure));
    }

    void refusesEveryTruncation()
    {
        for (const char* fixture : {"clip_0.9", "nonfinite_0.25"}) {
            const QByteArray whole = irFixture(fixture).trimmed();
            for (qsizetype size = 1; size < whole.size(); size += 1 + whole.size() / 3000) {
                const QString failure = failureOf([&] { const Opened opened(whole.left(size)); });
                QVERIFY2(failure.startsWith("line 1, column ") && failure.contains("cut short"),
                         qPrintable(whole.left(size).right(30) + ' ' + failure));
            }
        }
    }

    void survivesChangedBytes()
    {
        QRandomGenerator random(5);
        for (const char* fixture : {"recursion_0.9", "nonfinite_0.25"}) {
            const QByteArray whole = irFixture(fixture);
            for (int round = 0; round < 1000; ++round) {
                QByteArray bytes = whole;
                bytes[random.bounded(20, int(bytes.size()))] = "{}[]\",:\\0-\xff\n"[random.bounded(13)];
                const QString failure = failureOf([&] { QCOMPARE(Opened(bytes).brokenPromise(), ""); });
                QVERIFY2(failure.isEmpty() || failure.startsWith("line ") || failure.startsWith("top level"),
                         qPrintable(failure));
            }
        }
    }

    void aCopiedRecordGainsOneFieldWithoutMoving()
    {
        RecordTable original;
        for (int record = 0; record < 2; ++record)
            original.setField(original.append(original.intern("relay.Var")), original.intern("span"), "0");
        RecordTable copy = original;
        const RecordTable::Field* place = copy.fields(0).data();
        copy.setField(0, copy.intern("vid"), "1");
        QCOMPARE(copy.fields(0).data(), place);
        copy.setField(0, copy.intern("type_annotation"), "1");
        QCOMPARE(copy.fields(0).size(), 3U);
        QCOMPARE(copy.fields(1).size(), 1U);
        QCOMPARE(copy.reference(1, "span"), 0U);
    }

    void aFieldKeepsItsTextAndItsNumber()
    {
        const std::vector<std::pair<std::string_view, Index>> cases{{"0", 0},
                                                                    {"007", 7},
                                                                    {"999999999", 999'999'999},
                                                                    {"4000000000", 4'000'000'000},
                                                                    {"0000000000012", 12},
                                                                    {"4294967296", kNone},
                                                                    {"", kNone},
                                                                    {"-1", kNone},
                                                                    {"1.0", kNone},
                                                                    {"1 ", kNone},
                                                                    {"float32", kNone},
                                                                    {"1234567890x", kNone}};
        for (const auto& [text, number] : cases) {
            const RecordTable::Field field(5, text);
            QVERIFY(field.text() == text);
            QCOMPARE(field.number(), number);
            QCOMPARE(field.name(), 5U);
        }
    }
};

IRSCOPE_SUITE(IrRecordsTest)
#include "tst_ir_records.moc"
