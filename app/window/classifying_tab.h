#pragma once

#include "app/window/preferences.h"
#include "app/window/tab.h"

namespace irscope {

/// Stands in while a folder, or several files, are looked at, and then gives way to the tab that suits them.
class ClassifyingTab : public Tab {
    Q_OBJECT

public:
    ClassifyingTab(Preferences& preferences, const QStringList& paths);

    QString path() const override { return {}; }
    QString title() const override;

Q_SIGNALS:
    void superseded();
};

} // namespace irscope
