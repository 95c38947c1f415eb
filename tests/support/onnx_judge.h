#pragma once

#include "tests/support/programs.h"

#include <QFileInfo>
#include <QProcess>
#include <QTemporaryDir>

namespace irscope::test {

/// A Python with ONNX Runtime, ONNX and NumPy.
inline QString onnxPython()
{
    return qEnvironmentVariable("IRSCOPE_ONNX_PYTHON", sourcePath("build/onnxruntime/bin/python"));
}

/// Collects ONNX models, and has ONNX's checker and ONNX Runtime judge them all in one process.
class OnnxJudge {
public:
    /// `arrays` holds the inputs by name, and output_0, output_1... Floats of 16 bits agree within 4e-3.
    void add(const QString& name, const SourceDocument& model, const QMap<QString, program::Array>& arrays,
             double tolerance)
    {
        Progress progress;
        const QString stem = QString::number(m_cases.size());
        for (const DocumentFile& each : model.filesAs(stem + ".onnx", progress))
            save(each.name, each.write);
        std::vector<NamedArray> inputs;
        program::Arrays expected;
        for (const QString& key : arrays.keys())
            inputs.push_back({key, arrays[key]});
        while (arrays.contains(outputKey(expected.size())))
            expected.push_back(arrays[outputKey(expected.size())]);
        save(stem + ".in.npz", [&](QIODevice& device) { writeNpz(inputs, device, progress); });
        m_cases.push_back({name, expected, tolerance});
    }

    qsizetype count() const { return std::ssize(m_cases); }

    /// A line for each model that is invalid, does not run or gives other results.
    QString faults() const
    {
        QProcess python;
        python.start(onnxPython(), {sourcePath("tests/tools/onnx_judge.py"), m_folder.path()});
        const bool hasEnded =
            python.waitForFinished(-1) && python.exitStatus() == QProcess::NormalExit && !python.exitCode();
        QString lines = hasEnded ? QString() : "the judge failed: " + python.readAllStandardError() + '\n';
        for (std::size_t position = 0; position < m_cases.size(); ++position) {
            const QString stem = m_folder.filePath(QString::number(position));
            const QString fault = QFileInfo::exists(stem + ".error") ? QString(fileBytes(stem + ".error")).left(500)
                                  : hasEnded ? differenceIn(m_cases[position], arraysIn(stem + ".out.npz"))
                                             : QString();
            lines += fault.isEmpty() ? fault : m_cases[position].name + ": " + fault.simplified() + '\n';
        }
        return lines;
    }

    static QString outputKey(std::size_t position) { return "output_" + QString::number(position); }

private:
    struct Case {
        QString name;
        program::Arrays expected;
        double tolerance = 0;
    };

    void save(const QString& name, const std::function<void(QIODevice&)>& write) const
    {
        QFile file(m_folder.filePath(name));
        file.open(QIODevice::WriteOnly);
        write(file);
    }

    static QString differenceIn(const Case& each, const QMap<QString, program::Array>& results)
    {
        if (results.size() != std::ssize(each.expected) || results.isEmpty())
            return "it has another number of results";
        for (std::size_t result = 0; result < each.expected.size(); ++result) {
            const bool isCoarse = each.tolerance > 0 && each.expected[result].dtype().bits() <= 16;
            const QString difference =
                differenceOf(results[outputKey(result)], each.expected[result], isCoarse ? 4e-3 : each.tolerance);
            if (!difference.isEmpty())
                return outputKey(result) + ": " + difference;
        }
        return {};
    }

    QTemporaryDir m_folder;
    std::vector<Case> m_cases;
};

} // namespace irscope::test

#define REQUIRE_ONNX_RUNTIME()                                                                                         \
    if (!QFileInfo::exists(irscope::test::onnxPython()))                                                               \
    QSKIP("ONNX Runtime is absent (see IRSCOPE_ONNX_PYTHON)")

/// QtTest would cut a long message short.
#define VERIFY_JUDGED(judge)                                                                                           \
    do {                                                                                                               \
        const QStringList judged = (judge).faults().split('\n', Qt::SkipEmptyParts);                                   \
        for (const QString& line : judged)                                                                             \
            qWarning("%s", qPrintable(line));                                                                          \
        QCOMPARE(judged.size(), 0);                                                                                    \
    } while (false)
