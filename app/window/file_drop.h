#pragma once

#include "app/window/jobs.h"
#include "views/panels/drop_targets.h"

#include <QHash>

class QDropEvent;

namespace irscope {

class Conversion;
class MainWindow;

/// What can be done with files that are dragged over the window: shows the targets, and acts on the drop.
class FileDrop : public QObject {
public:
    explicit FileDrop(MainWindow& window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// What a single file has turned out to be. It is read while it is dragged, and no drop waits for that.
    struct Sighting {
        QString format;
        QHash<const Conversion*, QString> obstacles;
        bool attaches = false;
        bool canBeImported = true;
    };
    using Targets = std::vector<DropTargets::Target>;

    void enter(QDropEvent& event);
    void drop(QDropEvent& event);
    void leave();
    void lookAtFile();
    void offer();
    bool isOneFile() const;
    bool areInputs() const;
    DropTargets::Target usualUse() const;
    Targets uses() const;
    Targets conversionTargets() const;

    MainWindow& m_window;
    DropTargets* m_targets;
    Jobs m_jobs;
    QStringList m_paths;
    Sighting m_sighting;
};

} // namespace irscope
