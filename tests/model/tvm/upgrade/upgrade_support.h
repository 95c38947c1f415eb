#pragma once

#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "tests/model/tvm/json/ir_support.h"
#include "tests/support/json_documents.h"

#include <QProcess>
#include <QTemporaryDir>

namespace irscope::test {

/// An upgrade's result or its refusal.
struct Upgraded {
    ConversionResult result;
    QString refusal;

    const DocumentPtr& document() const { return result.outputs.at(0).document; }
    const ChangeList& changes() const { return *result.outputs.at(0).changes; }
    QByteArray bytes() const { return writtenBytes(document()); }

    /// A line "subject: before -> after" for each change.
    QStringList changeLines() const
    {
        QStringList lines;
        for (Index group = 0; group < changes().groups().size(); ++group) {
            for (Index position = 0; position < changes().groups()[group].count; ++position) {
                const Change change = changes().change(group, position);
                lines << change.subject + ": " + change.before + " -> " + change.after;
            }
        }
        return lines;
    }
};

inline Upgraded upgraded(const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators = {})
{
    Progress progress;
    try {
        return {convert(tvmUpgrade(), document, settings, operators, progress), {}};
    } catch (const Failure& failure) {
        return {{}, failure.diagnostic().text()};
    }
}

inline Upgraded upgraded(const QByteArray& bytes, const ConversionSettings& settings)
{
    return upgraded(documentOf(bytes), settings);
}

inline QString release(int minor)
{
    return "0." + QString::number(minor);
}

/// Collects files for one run of tests/tools/tvm_check.py, which shares no code or table with irscope.
class ReferenceCheck {
public:
    explicit ReferenceCheck(QString tool = "tvm_check.py")
        : m_tool(std::move(tool))
    {
    }

    void add(const QString& name, const QByteArray& bytes, const QString& release, const QString& twin = {})
    {
        const QString path =
            m_folder.filePath(QString("%1 to %2 #%3").arg(name, release).arg(++m_count).replace('/', ' '));
        writeFile(path, bytes);
        m_twinCount += !twin.isEmpty();
        m_jobs += QJsonDocument(QJsonArray{path, release, twin}).toJson(QJsonDocument::Compact) + '\n';
    }

    bool isEmpty() const { return m_count == 0; }
    int count() const { return m_count; }
    int twinCount() const { return m_twinCount; }

    /// Empty if there were files and all pass.
    QString faults() const
    {
        QProcess process;
        process.setProcessChannelMode(QProcess::MergedChannels);
        process.start(pythonProgram(), {sourcePath("tests/tools/" + m_tool), "--batch"});
        process.write(m_jobs);
        process.closeWriteChannel();
        process.waitForFinished(-1);
        const QString output = QString::fromUtf8(process.readAll()).remove(m_folder.path());
        return m_count > 0 && output.trimmed() == QString("%1 of %1 pass").arg(m_count) ? QString()
                                                                                        : "faults: " + output;
    }

private:
    QString m_tool;
    QTemporaryDir m_folder;
    QByteArray m_jobs;
    int m_count = 0;
    int m_twinCount = 0;
};

/// The same for files of TVM 0.26, with tests/tools/ffi_check.py.
class FfiCheck : public ReferenceCheck {
public:
    FfiCheck()
        : ReferenceCheck("ffi_check.py")
    {
    }

    void add(const QString& name, const QByteArray& bytes, const QString& twin = {})
    {
        ReferenceCheck::add(name, bytes, "0.26", twin);
    }
};

} // namespace irscope::test
