#pragma once

#include "tests/support/paths.h"

#include <QFileInfo>
#include <QTemporaryDir>

namespace irscope::test {

/// A temporary folder for a suite's files.
class ScratchFolder {
public:
    const QTemporaryDir& folder() const { return m_folder; }
    QString at(const QString& name) const { return m_folder.path() + '/' + name; }

    /// Writes it, with the folders that lead to it, and gives its path.
    QString file(const QString& name, const QByteArray& bytes) const
    {
        QDir().mkpath(QFileInfo(at(name)).path());
        writeFile(at(name), bytes);
        return at(name);
    }

    void renewFolder() { m_folder = QTemporaryDir(); }

private:
    QTemporaryDir m_folder;
};

} // namespace irscope::test
