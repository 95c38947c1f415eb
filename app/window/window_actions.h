#pragma once

#include <QKeySequence>
#include <QObject>

#include <functional>
#include <vector>

class QAction;
class QMenu;
class QToolBar;

namespace irscope {

class Conversion;
class DocumentTab;
class MainWindow;

/// For themedIcon().
QString iconNameOf(const Conversion& conversion);

/// The menus and the toolbar. An action that does not apply is disabled, and its tooltip says why. Of the
/// conversions, the toolbar shows only those that apply.
class WindowActions : public QObject {
public:
    explicit WindowActions(MainWindow& window);

    void refresh();

    struct Description {
        QString text;
        QString icon;
        QList<QKeySequence> keys;
        QString tip;
    };
    /// Empty if the action applies.
    using UnsupportedReason = std::function<QString(DocumentTab& tab)>;

    QAction* add(QMenu* menu, const Description& description, const std::function<void()>& run);
    QAction* addForDocument(QMenu* menu, const Description& description, const std::function<void(DocumentTab&)>& run,
                            UnsupportedReason unsupportedReason = {});

private:
    struct DocumentAction {
        QAction* action;
        QString tip;
        UnsupportedReason unsupportedReason;
    };

    void addFileMenu();
    void addEditMenu();
    void addViewMenu();
    void addConvertMenu();
    void addConvertButton();
    void showConversionsThatApply();
    void addModelMenu();
    void addSettingsMenu();
    void addHelpMenu();

    MainWindow& m_window;
    QToolBar* m_toolBar;
    QMenu* m_convertMenu = nullptr;
    QAction* m_endOfButtons = nullptr;
    QAction* m_closeTab = nullptr;
    QAction* m_find = nullptr;
    QList<QAction*> m_zooming;
    QList<QAction*> m_running;
    QAction* m_support = nullptr;
    QAction* m_report = nullptr;
    std::vector<DocumentAction> m_documentActions;
};

} // namespace irscope
