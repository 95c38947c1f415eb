#pragma once

#include "app/settings.h"
#include "app/window/document_tab.h"
#include "app/window/main_window.h"
#include "tests/app/program_support.h"
#include "tests/views/canvas_support.h"
#include "views/panels/conversion_dialog.h"
#include "views/panels/drop_targets.h"
#include "views/panels/inspector.h"
#include "views/panels/lazy_table.h"
#include "views/panels/message_bar.h"
#include "views/workspace.h"

#include <QApplication>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QTest>
#include <QTimer>
#include <QToolBar>

namespace irscope::test {

/// A real main window with settings of its own, used through mouse and key events.
/// A step that cannot be taken throws, which fails the test.
class User : public ScratchFolder {
public:
    User()
    {
        QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, at("settings"));
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
        restart();
    }

    void restart()
    {
        window = nullptr;
        window = std::make_unique<MainWindow>();
        window->resize(1280, 720);
        window->show();
        activate();
    }

    static void require(bool holds, const QString& what)
    {
        if (!holds) {
            qWarning("%s", qPrintable(what));
            throw std::runtime_error(what.toStdString());
        }
    }

    /// Waits for the current tab's jobs.
    void settle() const
    {
        const auto isIdle = [this] { return !window->currentTab() || !window->currentTab()->jobs().isBusy(); };
        QCoreApplication::processEvents();
        require(QTest::qWaitFor(isIdle, 300'000), "the jobs do not end");
        QCoreApplication::sendPostedEvents(nullptr, QEvent::MetaCall);
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }

    void activate() const
    {
        window->activateWindow();
        require(QTest::qWaitForWindowActive(window.get(), 60'000), "the window is not active");
    }

    /// A writable copy in the user's folder.
    QString copy(const QString& source, const QString& name) const { return file(name, fileBytes(source)); }

    /// In the middle of the window.
    void drop(const QStringList& paths) const { dropOn({}, paths); }

    /// On the target of that name, among those that appear.
    void dropOn(const QString& target, const QStringList& paths) const
    {
        const std::unique_ptr<QMimeData> data = dragOver(paths);
        const QPoint point =
            target.isEmpty() ? window->rect().center() : find<DropTargets>()->rectOf(dropTarget(target)).center();
        QDragMoveEvent move(point, Qt::CopyAction | Qt::MoveAction, data.get(), Qt::LeftButton, {});
        QDropEvent release(point, Qt::CopyAction | Qt::MoveAction, data.get(), Qt::LeftButton, {});
        QCoreApplication::sendEvent(window->windowHandle(), &move);
        QCoreApplication::sendEvent(window->windowHandle(), &release);
        require(release.isAccepted() && release.dropAction() == Qt::CopyAction, "the drop is not taken as a copy");
        settle();
    }

    /// Gives what is being dragged.
    std::unique_ptr<QMimeData> dragOver(const QStringList& paths) const
    {
        QList<QUrl> urls;
        for (const QString& path : paths)
            urls << QUrl::fromLocalFile(path);
        auto data = std::make_unique<QMimeData>();
        data->setUrls(urls);
        QDragEnterEvent enter(window->rect().center(), Qt::CopyAction | Qt::MoveAction, data.get(), Qt::LeftButton, {});
        QCoreApplication::sendEvent(window->windowHandle(), &enter);
        return data;
    }

    std::size_t dropTarget(const QString& name) const
    {
        const std::vector<DropTargets::Target>& targets = find<DropTargets>()->targets();
        const auto found = std::ranges::find(targets, name, &DropTargets::Target::name);
        require(found != targets.end(), "no target is named " + name);
        return found - targets.begin();
    }

    /// The visible widget of that type and name.
    template <typename Widget>
    Widget* find(const QString& name = {}) const
    {
        for (Widget* widget : window->findChildren<Widget*>(name)) {
            if (widget->isVisible())
                return widget;
        }
        require(false, "nothing visible is named " + name);
        return nullptr;
    }

    QWidget* toolButton(const QString& name) const
    {
        QWidget* button = find<QToolBar>()->widgetForAction(window->findChild<QAction*>(name));
        require(button && button->isVisible(), "the toolbar has no " + name);
        return button;
    }

    QAction* action(const QString& name) const
    {
        auto* found = window->findChild<QAction*>(name);
        require(found, "no action is named " + name);
        return found;
    }

    void click(QWidget* widget) const
    {
        require(widget->isEnabled(), widget->objectName() + " is disabled: " + widget->toolTip());
        QTest::mouseClick(widget, Qt::LeftButton);
        settle();
    }

    void press(const QKeySequence& keys) const
    {
        if (!QApplication::activeModalWidget())
            activate();
        QTest::keySequence(QApplication::focusWidget() ? QApplication::focusWidget() : window.get(), keys);
        settle();
    }

    /// From the menu that is open, by how the item's text starts.
    static void pick(const QString& text)
    {
        auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
        require(menu, "no menu is open");
        for (QAction* action : menu->actions()) {
            if (action->text().startsWith(text)) {
                QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
                return;
            }
        }
        menu->close();
        require(false, "the menu has no " + text);
    }

    void type(const QString& text) const
    {
        QTest::keyClicks(QApplication::focusWidget(), text);
        settle();
    }

    void clickRow(const QString& table, int row, bool twice = false) const
    {
        const auto* view = find<QTableView>(table);
        require(row < view->model()->rowCount(), table + " has too few rows");
        const QPoint point = view->visualRect(view->model()->index(row, 0)).center();
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, point);
        if (twice)
            QTest::mouseDClick(view->viewport(), Qt::LeftButton, {}, point);
        settle();
    }

    QStringList column(const QString& table, int column) const
    {
        const QAbstractItemModel* model = find<QTableView>(table)->model();
        QStringList cells;
        for (int row = 0; row < model->rowCount(); ++row)
            cells << model->index(row, column).data().toString();
        return cells;
    }

    DocumentTab& tab() const
    {
        require(window->currentDocumentTab(), "no document is open");
        return *window->currentDocumentTab();
    }
    Canvas& canvas() const { return *tab().workspace()->canvas(); }
    const Graph& graph() const { return tab().document().snapshot()->graph; }
    QString inspectorText() const { return find<Inspector>()->toPlainText(); }
    QString format() const { return find<QLabel>("Format")->text(); }
    QString message() const { return window->currentTab()->messages()->text(); }

    /// The first node of that operator in the function on show.
    Index nodeOf(const QString& op) const
    {
        for (const Index node : graph().nodesOf[tab().workspace()->function()]) {
            if (graph().nodes[node].op == op)
                return node;
        }
        require(false, "the function has no " + op);
        return kNone;
    }

    /// Scrolls to the node and gives the middle of its title.
    QPoint pointOf(Index node) const
    {
        canvas().reveal(node);
        const QRectF rect = canvas().rectOf(canvas().scene()->boxOfNode[node]);
        return QPointF(rect.center().x(), rect.top() + 8 * canvas().view().zoom).toPoint();
    }

    void clickNode(Index node, Qt::KeyboardModifiers modifiers = {}) const
    {
        QTest::mouseClick(canvas().viewport(), Qt::LeftButton, modifiers, pointOf(node));
        settle();
    }

    QString selectedOperator() const
    {
        const std::vector<Index> nodes = tab().workspace()->selection();
        return nodes.empty() ? QString() : graph().nodes[nodes.back()].op;
    }

    /// Presses the conversion's button, makes the choices, and asks for the changes.
    void preview(const QString& title, const QMap<QString, QString>& choices = {}) const
    {
        click(toolButton(title));
        if (choices.isEmpty() && !window->findChild<ConversionDialog*>())
            return;
        for (const auto [flag, value] : choices.asKeyValueRange()) {
            auto* combo = find<QComboBox>(flag);
            require(combo->findData(value) >= 0, value + " is not offered");
            QTest::keyClick(combo, Qt::Key_Home);
            while (combo->currentData() != value)
                QTest::keyClick(combo, Qt::Key_Down);
        }
        click(find<QDialogButtonBox>()->button(QDialogButtonBox::Ok));
    }

    /// The same, and applies a result in another format. One in the source's own is left on show.
    void convert(const QString& title, const QMap<QString, QString>& choices = {}) const
    {
        preview(title, choices);
        const ReviewPtr review = tab().document().review();
        if (review && review->replacement && tab().document().reviewStatus() == ChangesPanel::Status::Pending
            && review->replacement->document->formatId() != review->source->document->formatId())
            click(find<QPushButton>("Apply"));
    }

    void chooseInFileDialog(const QString& path) const
    {
        auto* name = find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        name->clear();
        QTest::keyClicks(name, path);
        QTest::keyClick(name, Qt::Key_Return);
        settle();
    }

    /// Presses that button in the question that the next step will ask.
    void willAnswer(QMessageBox::StandardButton answer)
    {
        auto* timer = new QTimer(window.get());
        QObject::connect(timer, &QTimer::timeout, timer, [this, timer, answer] {
            if (const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
                timer->stop();
                lastQuestion = box->text();
                QTest::mouseClick(box->button(answer), Qt::LeftButton);
            }
        });
        timer->start(5);
    }

    std::unique_ptr<MainWindow> window;
    QString lastQuestion;
};

} // namespace irscope::test
