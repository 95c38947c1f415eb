#include "model/core/text.h"
#include "model/registry/attribute_registry.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <atomic>
#include <thread>

using namespace irscope;
using test::failureOf;

class TestAttributeRegistry : public QObject {
    Q_OBJECT

    const QString kCost = u"cost"_s;

private slots:
    void entriesHaveDenseIndicesAndAreListed()
    {
        AttributeRegistry registry;
        QCOMPARE(registry.registerOrGet(u"b"_s), 0U);
        QCOMPARE(registry.registerOrGet(u"a"_s), 1U);
        QCOMPARE(registry.registerOrGet(u"b"_s), 0U);
        QCOMPARE(registry.get(u"a"_s), 1U);
        QCOMPARE(registry.nameOf(1), u"a"_s);
        QCOMPARE(registry.names(), (QStringList{u"b"_s, u"a"_s}));
        QCOMPARE(registry.find(u"c"_s), kNone);
    }

    void higherPriorityWinsInAnyOrder()
    {
        std::vector priorities{1, 10, 11};
        do {
            AttributeRegistry registry;
            const Index entry = registry.registerOrGet(u"add"_s);
            for (const int priority : priorities)
                registry.set(entry, kCost, 2 * priority, priority, QString::number(priority));
            QCOMPARE(registry.map<int>(kCost).get(entry), 22);
            QCOMPARE(registry.cell(entry, kCost).priority, 11);
            QCOMPARE(registry.cell(entry, kCost).origin, u"11"_s);
        } while (std::next_permutation(priorities.begin(), priorities.end()));
    }

    void badValuesNameEntryAndAttributeAndChangeNothing()
    {
        AttributeRegistry registry;
        const Index entry = registry.registerOrGet(u"add"_s);
        registry.set(entry, kCost, 1, 10);
        registry.set(entry, kCost, 2, 20);
        const auto setting = [&](const QVariant& value, int priority) {
            return failureOf([&] { registry.set(entry, kCost, value, priority); });
        };
        const QString place = u"attribute \"cost\" of \"add\": "_s;
        QCOMPARE(setting(3, 20), place + u"a value with priority 20 is already registered"_s);
        QCOMPARE(setting(3, 10), place + u"a value with priority 10 is already registered"_s);
        QCOMPARE(setting({}, 30), place + u"the value is null"_s);
        QCOMPARE(setting(QVariant::fromValue(nullptr), 30), place + u"the value is null"_s);
        QCOMPARE(setting(3, 0), place + u"the priority must be above 0, not 0"_s);
        QCOMPARE(setting(3, -1), place + u"the priority must be above 0, not -1"_s);
        QCOMPARE(setting(u"3"_s, 30), place + u"the attribute holds int, not QString"_s);
        QCOMPARE(registry.map<int>(kCost).get(entry), 2);
    }

    void resetForgetsValueAndPriorities()
    {
        AttributeRegistry registry;
        const Index entry = registry.registerOrGet(u"add"_s);
        registry.set(entry, kCost, 1, 10);
        registry.set(entry, kCost, 2, 20);
        const auto costs = registry.map<int>(kCost);
        registry.reset(entry, kCost);
        registry.reset(registry.registerOrGet(u"never set"_s), kCost);
        QVERIFY(!costs.contains(entry));
        QVERIFY(registry.hasMap(kCost));
        registry.set(entry, kCost, 3, 10);
        QCOMPARE(costs.get(entry), 3);
    }

    void defaultsCoverMissingValuesAndOtherCallees()
    {
        AttributeRegistry registry;
        QVERIFY(!registry.hasMap(kCost));
        registry.set(registry.registerOrGet(u"add"_s), kCost, 0, 10);
        const Index bare = registry.registerOrGet(u"bare"_s);
        const auto costs = registry.map<int>(kCost);
        QVERIFY(costs.contains(0));
        QVERIFY(!costs.contains(bare));
        QCOMPARE(costs.get(u"add"_s, 7), 0);
        QCOMPARE(costs.get(bare, 7), 7);
        QCOMPARE(costs.get(kNone, 7), 7);
        QCOMPARE(costs.get(u"@main"_s, 7), 7);
        QCOMPARE(failureOf([&] { costs.get(bare); }), u"attribute \"cost\" of \"bare\": there is no value"_s);
    }

    void unknownEntriesMapsAndTypesAreErrors()
    {
        AttributeRegistry registry;
        registry.declareMap(kCost, QMetaType::fromType<int>());
        const Index entry = registry.registerOrGet(u"add"_s);
        QCOMPARE(registry.mapNames(), QStringList{kCost});
        QCOMPARE(failureOf([&] { registry.get(u"x"_s); }), u"entry \"x\" is not registered"_s);
        QCOMPARE(failureOf([&] { registry.set(5, kCost, 1, 10); }), u"no entry has the index 5"_s);
        QCOMPARE(failureOf([&] { registry.reset(5, kCost); }), u"no entry has the index 5"_s);
        const QString unknownMap = u"attribute \"x\" is not registered"_s;
        QCOMPARE(failureOf([&] { registry.map<int>(u"x"_s); }), unknownMap);
        QCOMPARE(failureOf([&] { registry.reset(entry, u"x"_s); }), unknownMap);
        const QString wrongType = u"cost: the attribute holds int, not bool"_s;
        QCOMPARE(failureOf([&] { registry.map<bool>(kCost); }), wrongType);
        QCOMPARE(failureOf([&] { registry.declareMap(kCost, QMetaType::fromType<bool>()); }), wrongType);
    }

    void threadsRegisterAndReadAtOnce()
    {
        constexpr int kThreads = 6;
        constexpr int kEntries = 400;
        AttributeRegistry registry;
        std::atomic<int> refused = 0;
        std::atomic<int> staleReads = 0;
        const auto work = [&](int priority) {
            for (int number = 0; number < kEntries; ++number) {
                const Index entry = registry.registerOrGet(QString::number(number));
                registry.set(entry, kCost, priority, priority);
                staleReads += registry.map<int>(kCost).get(entry) < priority;
                refused += !failureOf([&] { registry.set(entry, u"contested"_s, true, 10); }).isEmpty();
            }
        };
        {
            std::vector<std::jthread> threads(kThreads);
            for (int thread = 0; thread < kThreads; ++thread)
                threads[thread] = std::jthread(work, thread + 1);
        }
        QCOMPARE(registry.names().size(), kEntries);
        QCOMPARE(staleReads.load(), 0);
        QCOMPARE(refused.load(), kEntries * (kThreads - 1));
        for (Index entry = 0; entry < kEntries; ++entry) {
            QCOMPARE(registry.get(registry.nameOf(entry)), entry);
            QCOMPARE(registry.map<int>(kCost).get(entry), kThreads);
        }
    }
};

IRSCOPE_SUITE(TestAttributeRegistry)
#include "tst_attribute_registry.moc"
