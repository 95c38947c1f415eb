#include "app/window/preferences.h"

#include "app/settings.h"
#include "model/catalog/catalog.h"
#include "model/registry/operator_registry.h"
#include "views/theme.h"

#include <QApplication>

namespace irscope {
namespace {

const QString kShowsWeights = u"canvas/showWeights"_s;
const QString kShowsAttributes = u"canvas/showAttributes"_s;
const QString kTheme = u"theme"_s;

} // namespace

Preferences::Preferences(QStringList extraOperatorFiles, QObject* parent)
    : QObject(parent)
    , m_extraOperatorFiles(std::move(extraOperatorFiles))
{
    loadOperators();
    if (!theme().isEmpty())
        setTheme(theme());
}

void Preferences::loadOperators()
{
    m_operators = std::async(std::launch::async, [paths = Settings().operatorFiles() + m_extraOperatorFiles] {
        try {
            return LoadedOperators{makeOperatorRegistry(paths), std::nullopt};
        } catch (const Failure& failure) {
            return LoadedOperators{makeOperatorRegistry(), failure.diagnostic()};
        }
    });
}

void Preferences::setOperatorFiles(const QStringList& paths)
{
    Settings().setOperatorFiles(paths);
    loadOperators();
    Q_EMIT operatorsChanged();
}

SceneOptions Preferences::sceneOptions() const
{
    const Settings settings;
    return {.showsWeights = settings.value(kShowsWeights, false).toBool(),
            .showsAttributes = settings.value(kShowsAttributes, true).toBool()};
}

void Preferences::setSceneOptions(const SceneOptions& options)
{
    Settings settings;
    settings.setValue(kShowsWeights, options.showsWeights);
    settings.setValue(kShowsAttributes, options.showsAttributes);
    Q_EMIT sceneOptionsChanged();
}

QString Preferences::theme() const
{
    return Settings().value(kTheme).toString();
}

void Preferences::setTheme(const QString& theme)
{
    Settings().setValue(kTheme, theme);
    // A palette with nothing set takes every colour from the desktop.
    QPalette desktop;
    desktop.setResolveMask(0);
    QApplication::setPalette(theme.isEmpty() ? desktop : applicationPalette(theme == "dark"_L1));
    if (theme == "dark"_L1) {
        // A check box's outline is a darker window colour, which would not show.
        QPalette outlined = QApplication::palette();
        outlined.setColor(QPalette::Window, Theme::dark().dimText);
        QApplication::setPalette(outlined, "QCheckBox");
    }
}

} // namespace irscope
