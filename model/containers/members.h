#pragma once

#include "model/containers/collection.h"

#include <QMap>

namespace irscope::containers {

/// The files of an archive or a folder that could be a model or belong to one, by their paths inside it.
class Members {
public:
    /// An archive inside the archive counts as a folder. Both throw Failure, also past a limit.
    static Members ofArchive(const Source& source, const Limits& limits, Progress& progress);
    static Members ofFolder(const QString& folder, const Limits& limits, Progress& progress);

    /// Of the archive or the folder.
    const QString& path() const { return m_path; }
    bool isFolder() const { return m_isFolder; }
    /// Sorted.
    QStringList names() const { return m_sources.keys(); }
    bool contains(const QString& name) const { return m_sources.contains(name); }
    /// Throws Failure.
    SourcePtr read(const QString& name, Progress& progress) const;
    /// Whether it holds source code or compiled code, which is not kept.
    bool holdsCode() const { return m_holdsCode; }

private:
    /// What is left of the limits.
    class Allowance;

    void unpack(std::string_view bytes, const QString& prefix, Allowance& allowance, Progress& progress);
    bool keeps(const QString& name);

    QString m_path;
    bool m_isFolder = false;
    bool m_holdsCode = false;
    QMap<QString, SourcePtr> m_sources; ///< null for a folder's files, which are read when they are needed
};

/// A member as a source whose neighbours are the other members. Throws Failure.
SourcePtr withNeighbours(const std::shared_ptr<const Members>& members, const QString& name, Progress& progress);

} // namespace irscope::containers
