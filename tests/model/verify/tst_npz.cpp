#include "tests/model/verify/verify_support.h"

#include <QProcess>
#include <QTemporaryDir>

using namespace irscope;
using namespace irscope::test;
using namespace irscope::test::running;

namespace {

Array rampAs(DType dtype)
{
    std::vector<double> numbers(24);
    std::iota(numbers.begin(), numbers.end(), -5);
    return Array::ofReals(dtype, {2, 3, 4}, numbers);
}

std::vector<NamedArray> arraysOfBytes(const QByteArray& bytes)
{
    Progress progress;
    return readNumpyFile(*Source::fromBytes(bytes), progress);
}

} // namespace

class TestNpz : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsWhatNumpyWrites()
    {
        for (const char* name : {"numpy/stored.npz", "numpy/compressed.npz"}) {
            QVERIFY(startsLikeNumpyFile(viewOf(fileBytes(fixturePath(name)))));
            const std::vector<NamedArray> arrays = arraysAt(fixturePath(name));
            QCOMPARE(arrays.size(), 8U);
            const QMap<QString, DType> ramps{{"fortran", DType::Float32},
                                             {"big_endian", DType::Int16},
                                             {"big_fortran", DType::Float64},
                                             {"half", DType::Float16},
                                             {"größe/重み:0", DType::Int8}};
            for (auto ramp = ramps.begin(); ramp != ramps.end(); ++ramp)
                QCOMPARE(differenceOf(arrayNamed(arrays, ramp.key()), rampAs(*ramp), 0), "");
            const Array flags = arrayNamed(arrays, "flags");
            QCOMPARE(flags.type().text(), "bool[2,3,4]");
            QVERIFY(flags.realAt(5) == 0 && flags.realAt(6) == 1);
            QCOMPARE(arrayNamed(arrays, "scalar").textAt(0), "18446744073709551615");
            QCOMPARE(arrayNamed(arrays, "empty").type().text(), "float32[0,3]");
        }
        QCOMPARE(differenceOf(arrayNamed(arraysAt(fixturePath("numpy/version_2.npy")), {}), rampAs(DType::Int32), 0),
                 "");
    }

    void setsAsideAnArrayOfText()
    {
        const std::vector<NamedArray> arrays = arraysAt(fixturePath("numpy/with_text.npz"));
        QCOMPARE(differenceOf(arrayNamed(arrays, "x"), rampAs(DType::Float32), 0), "");
        QVERIFY(arrays.at(1).array.isNull());
        VERIFY_CONTAINS(arrays[1].refusal, "<U3");
    }

    void refusesFilesThatAreCutShortOrGarbled()
    {
        for (const char* name : {"numpy/stored.npz", "numpy/compressed.npz", "numpy/version_2.npy"}) {
            const QByteArray bytes = fileBytes(fixturePath(name));
            for (qsizetype size = 0; size < bytes.size(); size += 7)
                QVERIFY2(!failureOf([&] { arraysOfBytes(bytes.left(size)); }).isEmpty(),
                         qPrintable(QString("%1 %2").arg(name).arg(size)));
        }
        QByteArray flipped = fileBytes(fixturePath("numpy/stored.npz"));
        flipped[flipped.indexOf("NUMPY") + 140] ^= 1;
        VERIFY_CONTAINS(failureOf([&] { arraysOfBytes(flipped); }), "fortran.npy: ZIP bad CRC");
    }

    void writesWhatNumpyReads()
    {
        const QString python = "/usr/bin/python3";
        if (QProcess::execute(python, {"-c", "import numpy"}) != 0)
            QSKIP("NumPy is absent");
        std::vector<NamedArray> arrays = arraysAt(fixturePath("numpy/compressed.npz"));
        arrays.push_back({"wide", rampAs(DType::BFloat16)});
        const QTemporaryDir folder;
        QFile file(folder.filePath("out.npz"));
        QVERIFY(file.open(QIODevice::WriteOnly));
        Progress progress;
        writeNpz(arrays, file, progress);
        file.close();
        const QString script = R"(
import sys, numpy as np
ours, theirs = np.load(sys.argv[1]), np.load(sys.argv[2])
assert ours.files == theirs.files + ["wide"], ours.files
for name in theirs.files:
    assert np.array_equal(ours[name], theirs[name]) and ours[name].dtype.name == theirs[name].dtype.name, name
assert ours["wide"].dtype == np.float32 and np.array_equal(ours["wide"], theirs["half"])
)";
        QCOMPARE(QProcess::execute(python, {"-c", script, file.fileName(), fixturePath("numpy/stored.npz")}), 0);
    }
};

IRSCOPE_SUITE(TestNpz)
#include "tst_npz.moc"
