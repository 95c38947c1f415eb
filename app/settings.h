#pragma once

#include <QSettings>

namespace irscope {

/// What the user chose, kept between runs. A key never changes its meaning.
class Settings : public QSettings {
public:
    Settings();

    QStringList operatorFiles() const;
    void setOperatorFiles(const QStringList& paths);
    /// The newest first.
    QStringList recentFiles() const;
    void addRecentFile(const QString& path);
    void clearRecentFiles();
};

} // namespace irscope
