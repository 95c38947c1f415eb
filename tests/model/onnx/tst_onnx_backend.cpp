// ONNX's own backend tests, run as `irscope run --inputs` and `irscope check` would.

#include "model/analysis/verdict.h"
#include "tests/model/verify/verify_support.h"

#include <QDir>

namespace irscope::test::onnx_backend {

using namespace running;

const QString kDebianData = "/usr/share/libonnx-testdata/data";

/// A protobuf field that holds a string or a message.
QByteArray delimited(char number, const QByteArray& payload)
{
    QByteArray field(1, static_cast<char>(number << 3 | 2));
    qsizetype length = payload.size();
    for (; length >= 128; length >>= 7)
        field += static_cast<char>(length | 128);
    return field + static_cast<char>(length) + payload;
}

/// A serialized TensorProto, read as the initializer of a model. Null for anything else, such as a sequence.
Array tensorInFile(const QString& path, DType wanted)
{
    try {
        const Graph graph = drawn(documentOf("\x08\x08" + delimited(7, delimited(5, fileBytes(path)))));
        if (!graph.values.at(0).tensor)
            return {};
        Tensor tensor = *graph.values.at(0).tensor;
        // NumPy had no such type, so old tests hold its bits.
        if (wanted == DType::BFloat16 && tensor.dtype == "uint16")
            tensor.dtype = wanted.name();
        Progress progress;
        return Array::of(tensor, progress);
    } catch (const Failure&) {
        return {};
    }
}

/// By the tolerance of ONNX's own runner.
QString deviation(const Array& actual, const Array& expected)
{
    if (expected.isNull() || actual.type() != expected.type())
        return actual.type().text() + " instead of " + expected.type().text();
    for (std::int64_t at = 0; at < actual.size(); ++at) {
        const double wanted = expected.realAt(at);
        const double got = actual.realAt(at);
        const bool agrees = !actual.dtype().isFloat()
                                ? actual.data<std::int64_t>()[at] == expected.data<std::int64_t>()[at]
                            : std::isfinite(wanted) ? std::abs(got - wanted) <= 1e-7 + 1e-3 * std::abs(wanted)
                                                    : got == wanted || (std::isnan(got) && std::isnan(wanted));
        if (!agrees)
            return QString("element %1 is %2 instead of %3").arg(at).arg(actual.textAt(at), expected.textAt(at));
    }
    return {};
}

struct Tally {
    int passed = 0;
    QStringList refused;
    QStringList wrong;
    QStringList blamed; ///< valid models in which the check finds an error
};

void runCase(const QDir& folder, Tally& tally)
{
    const QString name = folder.dirName();
    const SnapshotPtr model = snapshotAt(folder.filePath("model.onnx"));
    Progress progress;
    for (const auto& problems : {model->document->check({}, progress), model->program->problems(progress)}) {
        if (problemCount(problems) > 0)
            tally.blamed << name + ": " + linesOf(problems);
    }
    const auto data = [&](const char* kind, std::size_t position) {
        return folder.filePath(QString("test_data_set_0/%1_%2.pb").arg(kind).arg(position));
    };
    RunOptions options;
    for (const Index input : model->graph.nodesOfKind(0, NodeKind::Input)) {
        const Node& node = model->graph.nodes[input];
        const ValueType* type = model->graph.typeOf(model->graph.mainValue(node));
        const DType dtype = DType::parse(type ? type->dtype : QString());
        const Array array = dtype.isKnown() ? tensorInFile(data("input", options.inputs.size()), dtype) : Array();
        options.inputs.push_back({array.isNull() ? "no tensor" : node.name, array});
    }
    RunResult result;
    if (const QString refusal = failureOf([&] { result = ran(model, options, {false}); }); !refusal.isEmpty()) {
        tally.refused << name + ": " + refusal;
        return;
    }
    QString fault = QFile::exists(data("output", result.outputs.size())) ? "too few results" : "";
    for (std::size_t position = 0; position < result.outputs.size() && fault.isEmpty(); ++position) {
        const Array& actual = result.outputs[position].array;
        fault = deviation(actual, tensorInFile(data("output", position), actual.dtype()));
    }
    if (fault.isEmpty())
        ++tally.passed;
    else
        tally.wrong << name + ": " + fault;
}

Tally runAll(const QDir& set)
{
    Tally tally;
    for (const QString& name : set.entryList(QDir::Dirs | QDir::NoDotAndDotDot))
        runCase(set.filePath(name), tally);
    if (qEnvironmentVariableIsSet("IRSCOPE_ONNX_TESTS"))
        qInfo().noquote() << tally.passed << "pass, and these are refused:\n" << tally.refused.join('\n');
    for (const QString& line : tally.wrong + tally.blamed)
        qWarning().noquote() << line;
    return tally;
}

class OnnxBackendTest : public QObject {
    Q_OBJECT

private slots:
    void debianSetsPassOrAreRefused_data()
    {
        QTest::addColumn<int>("passed");
        QTest::addColumn<int>("refused");
        QTest::newRow("node") << 845 << 87;
        QTest::newRow("pytorch-converted") << 82 << 0;
        QTest::newRow("pytorch-operator") << 35 << 0;
        QTest::newRow("simple") << 7 << 16;
    }

    void debianSetsPassOrAreRefused()
    {
        if (!QFile::exists(kDebianData))
            QSKIP("libonnx-testdata is not installed");
        const Tally tally = runAll(QDir(kDebianData).filePath(QTest::currentDataTag()));
        QCOMPARE(tally.wrong.size(), 0);
        QCOMPARE(tally.blamed.size(), 0);
        QTEST(tally.passed, "passed");
        QTEST(static_cast<int>(tally.refused.size()), "refused");
    }

    void noneOfAnotherSetIsWrong()
    {
        if (!qEnvironmentVariableIsSet("IRSCOPE_ONNX_TESTS"))
            QSKIP("IRSCOPE_ONNX_TESTS names no further folder of ONNX's backend tests");
        const Tally tally = runAll(qEnvironmentVariable("IRSCOPE_ONNX_TESTS"));
        QCOMPARE(tally.wrong.size(), 0);
        QCOMPARE(tally.blamed.size(), 0);
        QVERIFY(tally.passed > 0);
    }
};

IRSCOPE_SUITE(OnnxBackendTest)

} // namespace irscope::test::onnx_backend

#include "tst_onnx_backend.moc"
