#pragma once

#include "tests/support/json_documents.h"
#include "tests/support/scratch_folder.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace irscope::test {

struct Run {
    int status = -1; ///< -1 after a crash
    QString out;
    QString err;

    QJsonObject json() const { return QJsonDocument::fromJson(out.toUtf8()).object(); }
};

/// Without a display, and without the user's settings.
inline Run runProgram(const QString& program, const QStringList& arguments, const QString& settingsFolder = {})
{
    static const QTemporaryDir noSettings;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    environment.insert("XDG_CONFIG_HOME", settingsFolder.isEmpty() ? noSettings.path() : settingsFolder);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(program, arguments);
    const bool hasEnded = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
    return {hasEnded ? process.exitCode() : -1, QString::fromUtf8(process.readAllStandardOutput()),
            QString::fromUtf8(process.readAllStandardError())};
}

inline Run irscopeRun(const QStringList& arguments)
{
    return runProgram(irscopeProgram(), arguments);
}

/// Empty if that TVM release would load the file and it is the same program as the twin.
inline QString referenceFaults(const QString& path, const QString& release, const QString& twin = {})
{
    QStringList arguments = release == "0.26"
                                ? QStringList{sourcePath("tests/tools/ffi_check.py"), path}
                                : QStringList{sourcePath("tests/tools/tvm_check.py"), path, "--release", release};
    if (!twin.isEmpty())
        arguments << "--same-as" << twin;
    const Run run = runProgram(pythonProgram(), arguments);
    return run.status == 0 ? QString() : "refused: " + run.out + run.err;
}

inline QByteArray operatorFileColoringRelu(const QByteArray& color)
{
    return R"({"format_version": 1, "operators": [{"name": "nn.relu", "color": ")" + color + R"("}]})";
}

inline QString oldModel()
{
    return fixturePath("upgrade/small_cnn_0.6.json");
}

/// The same network as TVM 0.9 saved it.
inline QString oldModelsTwin()
{
    return fixturePath("ir/small_cnn_0.9.json");
}

} // namespace irscope::test
