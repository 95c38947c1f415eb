#pragma once

#include "app/window/preferences.h"
#include "app/window/tab.h"
#include "model/core/text.h"
#include "views/panels/registry_view.h"

namespace irscope {

/// The operator registry, as the operator files of the moment make it.
class RegistryTab : public Tab {
public:
    explicit RegistryTab(const Preferences& preferences)
    {
        const auto load = [this, &preferences] {
            jobs().start(
                u"list the operators"_s,
                [operators = preferences.operators()](Progress&) { return registryTable(operators.get().registry); },
                [this](RegistryTable table) {
                    delete std::exchange(m_view, new RegistryView(std::move(table)));
                    setContent(m_view);
                    if (isVisible())
                        setFocus();
                });
        };
        connect(&preferences, &Preferences::operatorsChanged, this, load);
        load();
    }

    QString path() const override { return {}; }
    QString title() const override { return u"Operators"_s; }

private:
    RegistryView* m_view = nullptr;
};

} // namespace irscope
