#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTest>

#include <array>

using namespace irscope;
using namespace irscope::test;

namespace {

constexpr int kOldest = 6;
constexpr int kNewest = 19;
/// By source release: how many of its networks and operators the later releases have too.
constexpr std::array kTwinCounts{947, 990, 898, 806, 720, 640, 560, 492, 400, 320, 240, 160, 80};

QString corpusPath(const QString& relative)
{
    return sharedPath("corpus/tvm/" + relative);
}

/// Names such as "ops/pad.json".
QStringList namesIn(const QString& folder, const QStringList& kinds)
{
    QStringList names;
    for (const QString& kind : kinds) {
        for (const QString& file : QDir(folder + '/' + kind).entryList({"*.json"}))
            names << kind + '/' + file;
    }
    const int minor = folder.section('.', -1).toInt();
    const bool isFull = minor <= 9 || minor == 13 || minor == kNewest;
    const QMap<QString, qsizetype> counts{{"nets", !isFull       ? 1
                                                   : minor == 13 ? 13
                                                                 : 15},
                                          {"ops", minor == kOldest ? 68
                                                  : minor <= 9     ? 77
                                                                   : 79},
                                          {"tir", isFull ? 3 : 0}};
    qsizetype expected = 0;
    for (const QString& kind : kinds)
        expected += counts[kind];
    QTest::qCompare(names.size(), expected, qPrintable(folder), "its count of files", __FILE__, __LINE__);
    return names;
}

/// Empty where the corpus has none. namesIn() makes sure that none has gone missing.
QString twinOf(const QString& name, int from, int to)
{
    const bool differs =
        (name == "nets/mobilenet.json" && from == 6) || (name.startsWith("tir/") && name != "tir/expression.json");
    const QString path = corpusPath(release(to) + '/' + name);
    return !differs && QFile::exists(path) ? path : QString();
}

void addReleases(int first, int last)
{
    QTest::addColumn<int>("from");
    for (int minor = first; minor <= last; ++minor)
        QTest::newRow(qPrintable(release(minor))) << minor;
}

} // namespace

class TestUpgradeCorpus : public QObject {
    Q_OBJECT

private slots:
    void init() { REQUIRE_CORPUS(); }

    void relayReachesEveryLaterRelease_data() { addReleases(kOldest, kNewest - 1); }
    void relayReachesEveryLaterRelease()
    {
        QFETCH(int, from);
        ReferenceCheck reference;
        for (const QString& name : namesIn(corpusPath(release(from)), {"nets", "ops"})) {
            QByteArray stepwise = fileBytes(corpusPath(release(from) + '/' + name));
            const DocumentPtr source = documentOf(stepwise);
            if (from == 6 && name == "ops/get_valid_counts.json") {
                QVERIFY(upgraded(source, {}).refusal.contains("returns three tensors"));
                continue;
            }
            for (int to = from + 1; to <= kNewest; ++to) {
                const Upgraded straight = upgraded(source, {{"to", release(to)}});
                QVERIFY2(straight.refusal.isEmpty(), qPrintable(name + ": " + straight.refusal));
                QCOMPARE(straight.document()->version(), release(to) + ".0");
                const bool roundsAnew = name == "ops/qnn_quantize.json" && from < 9 && to >= 9;
                const bool requantizes = name == "ops/qnn_add.json" && from < 9 && to >= 9;
                QCOMPARE(straight.result.notes.size(), roundsAnew || requantizes ? 1U : 0U);
                QCOMPARE(textOf(straight.result.notes).contains("requantize_config"), requantizes);
                QCOMPARE(textOf(straight.result.notes).contains("exactly halfway"), roundsAnew);
                stepwise = upgraded(stepwise, {{"to", release(to)}}).bytes();
                QVERIFY2(straight.bytes() == stepwise, qPrintable(name + " differs step by step at " + release(to)));
                reference.add(name, stepwise, release(to), twinOf(name, from, to));
            }
        }
        QCOMPARE(reference.twinCount(), kTwinCounts.at(from - kOldest));
        VERIFY_EMPTY(reference.faults());
    }

    void ownReleaseChangesNothing_data() { addReleases(kOldest + 1, kNewest); }
    void ownReleaseChangesNothing()
    {
        QFETCH(int, from);
        for (const QString& name : namesIn(corpusPath(release(from)), {"nets", "ops", "tir"})) {
            const DocumentPtr source = documentAt(corpusPath(release(from) + '/' + name));
            const Upgraded same = upgraded(source, {{"to", release(from)}});
            QVERIFY2(same.refusal.isEmpty() && same.document() == source, qPrintable(name + ": " + same.refusal));
        }
    }

    void tirGoesAsFarAsItCan()
    {
        ReferenceCheck reference;
        for (int from = kOldest; from < kNewest; ++from) {
            for (const QString& name : namesIn(corpusPath(release(from)), {"tir"})) {
                const QByteArray bytes = fileBytes(corpusPath(release(from) + '/' + name));
                const int limit = bytes.contains("\"ProducerConsumer\"") ? 6
                                  : bytes.contains("\"tir.Load\"")       ? 11
                                                                         : kNewest;
                for (int to = from + 1; to <= kNewest; ++to) {
                    const Upgraded result = upgraded(bytes, {{"to", release(to)}});
                    const QString expected = to > limit ? "this file can reach is " + release(limit) : QString();
                    QVERIFY2(result.refusal.contains(expected) && result.refusal.startsWith("record ") == (to > limit),
                             qPrintable(name + ": " + result.refusal));
                    if (to <= limit)
                        reference.add(name, result.bytes(), release(to), twinOf(name, from, to));
                }
            }
        }
        VERIFY_EMPTY(reference.faults());
    }

    void upstreamRulesEqualTvms()
    {
        QList<std::pair<QString, QString>> pairs;
        for (const QString& expected : filesBelow(corpusPath("upstream-upgraded"), "*.json"))
            pairs.append({QString(expected).remove("upstream-upgraded/"), expected});
        for (const QString& expected : filesBelow(corpusPath("upstream-tests"), "*.upgraded.json"))
            pairs.append({QString(expected).remove(".upgraded"), expected});
        QCOMPARE(pairs.size(), 61);
        for (const auto& [source, expected] : pairs) {
            const Upgraded result = upgraded(fileBytes(source), {{"rules", "upstream"}});
            VERIFY_EMPTY(result.refusal);
            const QJsonDocument ours = QJsonDocument::fromJson(result.bytes());
            QVERIFY2(ours.isObject() && ours == QJsonDocument::fromJson(fileBytes(expected)), qPrintable(source));
            if (source.contains("/0.6/") || source.contains("/0.7/"))
                QVERIFY2(textOf(result.result.notes).contains("would not load"), qPrintable(source));
        }
    }

    /// Also for the files that the corpus has no upstream result of.
    void whatUpstreamLeftIsRepaired_data() { addReleases(6, 8); }
    void whatUpstreamLeftIsRepaired()
    {
        QFETCH(int, from);
        ReferenceCheck reference;
        for (const QString& name : namesIn(corpusPath(release(from)), {"nets", "ops"})) {
            const QString stored = corpusPath("upstream-upgraded/" + release(from) + '/' + name);
            const QByteArray source = fileBytes(corpusPath(release(from) + '/' + name));
            const QByteArray bytes =
                QFile::exists(stored) ? fileBytes(stored) : upgraded(source, {{"rules", "upstream"}}).bytes();
            for (const int to : {9, kNewest}) {
                const Upgraded result = upgraded(bytes, {{"to", release(to)}});
                if (from == 6 && name == "ops/get_valid_counts.json") {
                    QVERIFY(result.refusal.contains("returns three tensors"));
                    continue;
                }
                QVERIFY2(result.refusal.isEmpty(), qPrintable(name + ": " + result.refusal));
                reference.add(name, result.bytes(), release(to), twinOf(name, from, to));
            }
        }
        VERIFY_EMPTY(reference.faults());
    }

    /// A build just after a release writes that release's records, and one just before the next writes the next's.
    void devStampsGoByTheRecords_data() { addReleases(kOldest, kNewest); }
    void devStampsGoByTheRecords()
    {
        QFETCH(int, from);
        ReferenceCheck reference;
        for (const QString& name : namesIn(corpusPath(release(from)), {"ops"})) {
            const QByteArray bytes = fileBytes(corpusPath(release(from) + '/' + name));
            const QByteArray stamp = '"' + documentOf(bytes)->version().value_or("").toUtf8() + '"';
            for (int minor = from; minor <= std::min(from + 1, kNewest); ++minor) {
                const Upgraded result = upgraded(edited(bytes, stamp, '"' + release(minor).toUtf8() + ".dev0\""), {});
                if (name == "ops/get_valid_counts.json" && from == 6 && result.refusal.contains("three tensors"))
                    continue;
                QVERIFY2(result.refusal.isEmpty(), qPrintable(name + ": " + result.refusal));
                reference.add(name, result.bytes(), release(kNewest), twinOf(name, from, kNewest));
            }
        }
        VERIFY_EMPTY(reference.faults());
    }

    void filesBetweenReleasesLoad()
    {
        QStringList paths = filesBelow(corpusPath("upstream-tests"), "*.json");
        for (const char* name :
             {"gemm_metadata", "glenside_metadata", "maskrcnn_alloc_attrs", "maskrcnn_constants", "mlc_no_purity",
              "mlc_op_pattern_a", "mlc_op_pattern_b", "mlc_redpajama", "mlc_rwkv_large", "mlc_with_purity",
              "slicer_constants", "slicer_relay_module", "snu_constant"})
            paths << sharedPath(QString("corpus/wild/%1.json").arg(name));
        QCOMPARE(paths.size(), 39);
        ReferenceCheck reference;
        for (const QString& path : paths) {
            const Upgraded result = upgraded(fileBytes(path), {});
            QVERIFY2(result.refusal.isEmpty(), qPrintable(path + ": " + result.refusal));
            reference.add(QFileInfo(path).fileName(), result.bytes(), release(kNewest));
        }
        VERIFY_EMPTY(reference.faults());
    }

    void missingPurityIsFilledInAndListed()
    {
        const QByteArray bytes = fileBytes(sharedPath("corpus/wild/mlc_no_purity.json"));
        QVERIFY(upgraded(bytes, {}).changeLines().contains("relax.FuncStructInfo.purity:  -> 0"));
        QVERIFY(upgraded(bytes, {{"to", "0.14"}}).refusal.endsWith("this file can reach is 0.19"));
    }

    void aForksTypeIsRefusedByName()
    {
        const QString refusal = upgraded(fileBytes(sharedPath("corpus/wild/3la_vendor_attrs.json")), {}).refusal;
        QVERIFY2(refusal.startsWith("record 3 (relay.attrs.AcceleratorCallAttrs)"), qPrintable(refusal));
        QVERIFY2(refusal.endsWith("No release from 0.8 on can load this file"), qPrintable(refusal));
    }
};

IRSCOPE_SUITE(TestUpgradeCorpus)
#include "tst_upgrade_corpus.moc"
