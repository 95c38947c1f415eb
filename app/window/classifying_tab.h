#pragma once

#include "app/window/preferences.h"
#include "app/window/tab.h"

namespace irscope {

class Conversion;

/// Stands in while a folder, or several files, are looked at, and then gives way to the tab that suits them.
class ClassifyingTab : public Tab {
    Q_OBJECT

public:
    /// The conversion, if not null, is the one that the user wants for them.
    ClassifyingTab(Preferences& preferences, const QStringList& paths, const Conversion* conversion);

    QString path() const override { return {}; }
    QString title() const override;

Q_SIGNALS:
    void superseded();
};

} // namespace irscope
