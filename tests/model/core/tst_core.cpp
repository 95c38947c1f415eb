#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"
#include "model/core/source.h"
#include "tests/support/suite.h"

#include <QTest>

#include <algorithm>
#include <array>
#include <future>
#include <stdexcept>
#include <thread>

using namespace irscope;

class TestCore : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void keysAreFoundAnywhereInALargeFile_data()
    {
        QTest::addColumn<int>("padding");
        for (const int padding : {0, (1 << 20) - 30, (1 << 20) - 22, (1 << 20) - 18, 3 << 20})
            QTest::addRow("%d", padding) << padding;
    }

    void keysAreFoundAnywhereInALargeFile()
    {
        QFETCH(int, padding);
        QByteArray text = "{'first': '" + QByteArray(padding, 'x')
                          + "', 'a_long_key': 1, 'op': 'a_long_value', 'spaced_key' \r\n\t: 2}";
        const auto source = Source::fromBytes(text.replace('\'', '"'));
        for (const char* key : {"first", "a_long_key", "op", "spaced_key"})
            QVERIFY2(source->mentionsKey(key), key);
        for (const char* other : {"a_long_value", "b_long_key", "long_key", "o", "absent_key"})
            QVERIFY2(!source->mentionsKey(other), other);
    }

    void parallelWorkDoesEachItemOnce()
    {
        for (const std::size_t count : {0, 1, 1000}) {
            std::vector<int> visits(count);
            forEachInParallel(count, [&](std::size_t item) { ++visits.at(item); });
            QCOMPARE(visits, std::vector(count, 1));
        }
    }

    void workInsideParallelWorkStaysOnItsThread()
    {
        std::atomic<int> stayed = 0;
        forEachInParallel(4, [&](std::size_t) {
            const std::thread::id outer = std::this_thread::get_id();
            const auto inner = [&] {
                std::this_thread::sleep_for(std::chrono::milliseconds(2)); // time for another thread to take a turn
                stayed += std::this_thread::get_id() == outer;
            };
            doBoth(1'000'000, inner, inner);
        });
        QCOMPARE(stayed.load(), 8);
    }

    void onlyALargeObjectIsFreedOnAnotherThread()
    {
        for (const std::size_t itemCount : {10, 1'000'000}) {
            const auto freer = std::make_shared<std::promise<std::thread::id>>();
            letGoOf({freer.get(), [freer](const void*) { freer->set_value(std::this_thread::get_id()); }}, itemCount);
            QCOMPARE(freer->get_future().get() == std::this_thread::get_id(), itemCount == 10);
        }
    }

    void mappingMemoryKeepsWhatItHolds()
    {
        std::vector<char> bytes(3'000'000, 'x');
        for (const std::size_t size : {0, 5, 100'000, 2'999'999})
            mapNow(bytes.data() + 1, size);
        QCOMPARE(std::ranges::count(bytes, 'x'), std::ssize(bytes));

        // The system refuses to map this for writing.
        static constexpr std::array<char, 200'000> kReadOnly{};
        mapNow(const_cast<char*>(kReadOnly.data()), kReadOnly.size());
        QCOMPARE(std::ranges::count(kReadOnly, 0), std::ssize(kReadOnly));
    }

    void parallelWorkPassesOnAnException()
    {
        for (std::size_t failing = 0; failing < 8; ++failing) {
            const auto work = [&](std::size_t item) {
                if (item == failing)
                    throw std::runtime_error("failed");
            };
            QVERIFY_THROWS_EXCEPTION(std::runtime_error, forEachInParallel(8, work));
        }
    }
};

IRSCOPE_SUITE(TestCore)
#include "tst_core.moc"
