#pragma once

#include "app/actions/open.h"
#include "views/canvas/scene.h"

#include <QObject>
#include <QPalette>

#include <future>

namespace irscope {

struct LoadedOperators {
    OperatorsPtr registry;
    /// If the user's files could not be used; the registry then has the built-in data only.
    std::optional<Diagnostic> failure;
};

/// Jobs wait for it; the GUI thread never does.
using FutureOperators = std::shared_future<LoadedOperators>;

/// The choices that all tabs share. Setting one stores it.
class Preferences : public QObject {
    Q_OBJECT

public:
    /// The operator files come from the command line, and hold for this run only.
    explicit Preferences(QStringList extraOperatorFiles, QObject* parent = nullptr);

    const FutureOperators& operators() const { return m_operators; }
    void setOperatorFiles(const QStringList& paths);

    SceneOptions sceneOptions() const;
    void setSceneOptions(const SceneOptions& options);

    /// "light", "dark", or empty for the desktop's.
    QString theme() const;
    void setTheme(const QString& theme);

Q_SIGNALS:
    void operatorsChanged();
    void sceneOptionsChanged();

private:
    void loadOperators();

    QStringList m_extraOperatorFiles;
    FutureOperators m_operators;
};

} // namespace irscope
