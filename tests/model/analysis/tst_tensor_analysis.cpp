#include "model/analysis/npy.h"
#include "model/analysis/tensor_statistics.h"
#include "model/core/text.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QBuffer>
#include <QTest>
#include <QtEndian>

#include <numeric>

using namespace irscope;
using namespace irscope::test;

namespace {

using Counts = std::vector<std::int64_t>;

Tensor storedTensor(const QString& dtype, Counts shape, const QByteArray& bytes)
{
    const auto owner = std::make_shared<const QByteArray>(bytes);
    return {dtype, std::move(shape), Tensor::Encoding::Raw, viewOf(*owner), owner, 0, viewOf(bytes).size()};
}

template <typename Number>
Tensor storedTensor(const QString& dtype, const std::vector<Number>& numbers)
{
    QByteArray bytes(numbers.size() * sizeof(Number), 0);
    qToLittleEndian<Number>(numbers.data(), std::ssize(numbers), bytes.data());
    return storedTensor(dtype, {std::ssize(numbers)}, bytes);
}

/// Behind a header, as TVM stores it.
Tensor inBase64(const Tensor& raw)
{
    Tensor tensor = storedTensor(raw.dtype, raw.shape, ("head:" + raw.bytes(0, raw.byteCount)).toBase64());
    tensor.encoding = Tensor::Encoding::Base64;
    tensor.offset = 5;
    tensor.byteCount = raw.byteCount;
    return tensor;
}

template <typename Number>
std::vector<Number> countingUpTo(std::size_t end)
{
    std::vector<Number> numbers(end);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TensorStatistics statistics(const Tensor& tensor, int mostBins = 64)
{
    Progress progress;
    return statisticsOf(tensor, progress, mostBins);
}

TensorStatistics::Summary summary(const Tensor& tensor)
{
    return statistics(tensor).finite.value_or(TensorStatistics::Summary{qQNaN(), qQNaN(), qQNaN(), qQNaN()});
}

QByteArray npy(const Tensor& tensor)
{
    Progress progress;
    return bytesWritten([&](QIODevice& device) { writeNpy(tensor, device, progress); });
}

} // namespace

class TestTensorAnalysis : public QObject {
    Q_OBJECT

private slots:
    void countsSpecialValuesApart()
    {
        const Tensor tensor = storedTensor<double>(u"float64"_s, {0, -0.0, qQNaN(), qInf(), -qInf(), 2, 6});
        const TensorStatistics found = statistics(tensor, 3);
        QCOMPARE((Counts{found.count, found.zeros, found.nans, found.infinities}), (Counts{7, 2, 1, 2}));
        QCOMPARE(found.histogram.counts, (Counts{2, 1, 1}));
        QCOMPARE(summary(tensor).minimum, 0.0);
        QCOMPARE(summary(tensor).maximum, 6.0);
        QCOMPARE(summary(tensor).mean, 2.0);
        QCOMPARE(summary(tensor).deviation, std::sqrt(6));
    }

    void hasNoSummaryWithoutFiniteElements()
    {
        QVERIFY(!statistics(storedTensor(u"float32"_s, {3, 0}, {})).finite);
        QVERIFY(!statistics(storedTensor<double>(u"float64"_s, {qQNaN(), qInf()})).finite);
    }

    /// Every bit pattern once. The figures are from NumPy 2.5 and ml_dtypes 0.5.
    void decodesNarrowFloats_data()
    {
        QTest::addColumn<Counts>("zerosNansInfinities");
        QTest::addColumn<double>("maximum");
        QTest::addColumn<double>("deviation");
        QTest::newRow("float8_e3m4") << Counts{2, 30, 2} << 15.5 << 5.225472173000596;
        QTest::newRow("float8_e4m3") << Counts{2, 14, 2} << 240.0 << 55.93647183799985;
        QTest::newRow("float8_e4m3b11fnuz") << Counts{1, 1, 0} << 30.0 << 6.783293585636249;
        QTest::newRow("float8_e4m3fn") << Counts{2, 2, 0} << 448.0 << 100.05772608660494;
        QTest::newRow("e4m3_float8") << Counts{2, 2, 0} << 448.0 << 100.05772608660494;
        QTest::newRow("float8_e4m3fnuz") << Counts{1, 1, 0} << 240.0 << 54.266348685089994;
        QTest::newRow("float8_e5m2") << Counts{2, 6, 2} << 57344.0 << 9535.28639893304;
        QTest::newRow("e5m2_float8") << Counts{2, 6, 2} << 57344.0 << 9535.28639893304;
        QTest::newRow("float8_e5m2fnuz") << Counts{1, 1, 0} << 57344.0 << 9403.499203519306;
        QTest::newRow("float8_e8m0fnu") << Counts{0, 1, 0} << 1.7014118346046923e+38 << 1.2230350620187748e+37;
        QTest::newRow("bfloat16") << Counts{2, 254, 2} << 3.3895313892515355e+38 << 1.8745832858274596e+37;
        QTest::newRow("float16") << Counts{2, 2046, 2} << 65504.0 << 10377.446380316504;
    }

    void decodesNarrowFloats()
    {
        const QString dtype = QString::fromLatin1(QTest::currentDataTag());
        const Tensor tensor = dtype.endsWith(u"16") ? storedTensor(dtype, countingUpTo<quint16>(65536))
                                                    : storedTensor(dtype, countingUpTo<quint8>(256));
        const TensorStatistics found = statistics(tensor);
        QTEST((Counts{found.zeros, found.nans, found.infinities}), "zerosNansInfinities");
        QTEST(summary(tensor).maximum, "maximum");
        QTEST(summary(tensor).deviation, "deviation");
    }

    void decodesOtherTypes_data()
    {
        QTest::addColumn<int>("elements");
        QTest::addColumn<QString>("hex");
        QTest::addColumn<double>("minimum");
        QTest::addColumn<double>("maximum");
        QTest::newRow("bool") << 2 << "00ff" << 0.0 << 1.0;
        QTest::newRow("int4") << 3 << "9e0f" << -7.0 << -1.0;
        QTest::newRow("uint4") << 3 << "9e0f" << 9.0 << 15.0;
        QTest::newRow("float4_e2m1fn") << 2 << "f1" << -6.0 << 0.5;
        QTest::newRow("int8") << 2 << "807f" << -128.0 << 127.0;
        QTest::newRow("uint8") << 2 << "807f" << 127.0 << 128.0;
        QTest::newRow("int8x2") << 1 << "807f" << -128.0 << 127.0;
        QTest::newRow("int16") << 2 << "feff0001" << -2.0 << 256.0;
        QTest::newRow("uint16") << 2 << "feff0001" << 256.0 << 65534.0;
        QTest::newRow("int32") << 1 << "00000080" << -0x1p31 << -0x1p31;
        QTest::newRow("uint32") << 1 << "00000080" << 0x1p31 << 0x1p31;
        QTest::newRow("int48") << 2 << "feffffffffff000000000100" << -2.0 << 0x1p32;
        QTest::newRow("int64") << 1 << "0000000000000080" << -0x1p63 << -0x1p63;
        QTest::newRow("uint64") << 1 << "0000000000000080" << 0x1p63 << 0x1p63;
        QTest::newRow("float32") << 2 << "0000c03f000000c0" << -2.0 << 1.5;
    }

    void decodesOtherTypes()
    {
        QFETCH(int, elements);
        QFETCH(QString, hex);
        const Tensor tensor =
            storedTensor(QString::fromLatin1(QTest::currentDataTag()), {elements}, QByteArray::fromHex(hex.toLatin1()));
        QTEST(summary(tensor).minimum, "minimum");
        QTEST(summary(tensor).maximum, "maximum");
    }

    void readsAcrossChunksOfBase64()
    {
        const Tensor tensor = inBase64(storedTensor(u"int32"_s, countingUpTo<qint32>(100'000)));
        QCOMPARE(statistics(tensor, 4).histogram.counts, Counts(4, 25'000));
        QCOMPARE(summary(tensor).mean, 49'999.5);
        QCOMPARE(summary(tensor).deviation, std::sqrt((1e10 - 1) / 12));
        QCOMPARE(npy(tensor).sliced(128), tensor.bytes(0, 400'000));
    }

    void keepsPrecisionAtTheExtremes()
    {
        const Tensor widest = storedTensor<double>(u"float64"_s, {-1.7e308, 1.7e308});
        QCOMPARE(summary(widest).deviation, 1.7e308);
        QCOMPARE(statistics(widest, 2).histogram.counts, (Counts{1, 1}));
        QCOMPARE(summary(storedTensor<double>(u"float64"_s, {1e-310, 3e-310})).deviation / 1e-310, 1.0);
        QCOMPARE(summary(storedTensor<double>(u"float64"_s, {1e12, 1e12 + 2})).deviation, 1.0);
        QCOMPARE(statistics(storedTensor<float>(u"float32"_s, {0, 0})).histogram.counts, Counts{2});
    }

    void fewIntegersGetABinEach()
    {
        const auto histogram = statistics(storedTensor<qint8>(u"int8"_s, {-1, 2, 2, 0})).histogram;
        QCOMPARE(histogram.counts, (Counts{1, 1, 0, 2}));
        QCOMPARE(histogram.low, -1.5);
        QCOMPARE(histogram.high, 2.5);
    }

    void refusesWhatIsNotAllThere()
    {
        Tensor cutShort = storedTensor(u"int8"_s, {4}, "abcd");
        cutShort.stored = cutShort.stored.substr(0, 3);
        Tensor damaged = storedTensor(u"int8"_s, {6}, "Y!!jZGVm");
        damaged.encoding = Tensor::Encoding::Base64;
        damaged.byteCount = 6;
        const QList<std::pair<Tensor, QString>> cases{
            {storedTensor(u"int16"_s, {4}, "abcd"), u"the tensor holds 4 bytes, but int16[4] takes 8 bytes"_s},
            {storedTensor(u"int8"_s, {1LL << 62, 4}, "abcd"),
             u"the size of int8[4611686018427387904,4] is not known"_s},
            {cutShort, u"the file ends inside the tensor"_s},
            {damaged, u"the tensor's base64 text is damaged"_s}};
        for (const auto& pair : cases) {
            QCOMPARE(failureOf([&] { statistics(pair.first); }), pair.second);
            QCOMPARE(failureOf([&] { npy(pair.first); }), pair.second);
        }
        QCOMPARE(failureOf([] { statistics(storedTensor(u"handle"_s, {1}, "abcdefgh")); }),
                 u"elements of type \"handle\" cannot be decoded"_s);
    }

    /// As numpy.save() writes them.
    void writesNpy()
    {
        const auto file = [](const QByteArray& header, const QByteArray& data) {
            return "\x93NUMPY\x01\x00v\x00"_ba + header.leftJustified(117) + '\n' + data;
        };
        const QByteArray data = "abcdefghijklmnopqrstuvwx";
        QCOMPARE(npy(storedTensor(u"float32"_s, {2, 3}, data)),
                 file("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }", data));
        QCOMPARE(npy(storedTensor(u"float32x3"_s, {2}, data)), npy(storedTensor(u"float32"_s, {2, 3}, data)));
        QCOMPARE(npy(storedTensor(u"int64"_s, {3}, data)),
                 file("{'descr': '<i8', 'fortran_order': False, 'shape': (3,), }", data));
        QCOMPARE(npy(storedTensor(u"bool"_s, {}, "\x01")),
                 file("{'descr': '|b1', 'fortran_order': False, 'shape': (), }", "\x01"));
    }

    void refusesWhatNpyCannotHold()
    {
        QCOMPARE(npyRefusal(storedTensor(u"bfloat16"_s, {1}, "ab")), u"the .npy format has no type for \"bfloat16\""_s);
        QCOMPARE(npyRefusal(storedTensor(u"int8"_s, Counts(65, 1), "a")), u"an array of NumPy has at most 64 axes"_s);
        QCOMPARE(npyRefusal(storedTensor(u"int8"_s, Counts(64, 1), "a")), QString());
    }

    void stopsWhenCancelled()
    {
        Progress progress;
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, statisticsOf(storedTensor(u"int8"_s, {1}, "a"), progress));
    }
};

IRSCOPE_SUITE(TestTensorAnalysis)
#include "tst_tensor_analysis.moc"
