#include "views/keyboard.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QApplication>
#include <QHeaderView>
#include <QMenu>
#include <QPainter>
#include <QTableView>

#include <algorithm>
#include <functional>

namespace irscope {
namespace {

/// Lies over the edge of its parent until that loses the focus.
class FocusRing : public QWidget {
public:
    explicit FocusRing(QAbstractScrollArea* pane)
        : QWidget(pane)
        , m_viewport(pane->viewport())
    {
        setObjectName(u"Focus ring"_s);
        setAttribute(Qt::WA_TransparentForMouseEvents);
        pane->installEventFilter(this);
        m_viewport->installEventFilter(this);
        fit();
        show();
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (event->type() == QEvent::Resize)
            fit();
        if (event->type() == QEvent::FocusOut && !parentWidget()->hasFocus()) {
            hide();
            deleteLater();
        }
        return false;
    }

    void paintEvent(QPaintEvent* /*event*/) override { QPainter(this).fillRect(rect(), Theme::of(palette()).accent); }

private:
    void fit()
    {
        setGeometry({QPoint(), m_viewport->geometry().bottomRight()}); // the scroll bars would cover it
        setMask(QRegion(rect()) - (rect() - QMargins(2, 2, 2, 2)));
    }

    QWidget* m_viewport;
};

QList<QWidget*> childrenInReadingOrder(const QWidget& parent)
{
    QList<QWidget*> children = parent.findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
    children.removeIf(
        [](const QWidget* child) { return child->isWindow() || !child->isVisible() || !child->isEnabled(); });
    std::ranges::stable_sort(children, {}, &QWidget::y);
    for (auto row = children.begin(); row != children.end();) {
        const int bottom = (*row)->geometry().bottom();
        const auto end =
            std::find_if(row + 1, children.end(), [&](const QWidget* child) { return child->y() >= bottom; });
        std::ranges::stable_sort(row, end, {}, &QWidget::x);
        row = end;
    }
    return children;
}

QTableView* sortableTable(QWidget* widget)
{
    auto* table = qobject_cast<QTableView*>(widget);
    return table && table->horizontalHeader()->isSortIndicatorShown() ? table : nullptr;
}

bool isPane(const QWidget* stop)
{
    return qobject_cast<const QAbstractScrollArea*>(stop) != nullptr;
}

/// The controls inside that Tab can reach, in reading order. Qt's own order is that of their making, and a container
/// that hands its focus on cuts it short.
QList<QWidget*> tabStopsIn(const QWidget& container)
{
    QList<QWidget*> stops;
    for (QList<QWidget*> waiting = childrenInReadingOrder(container); !waiting.isEmpty();) {
        QWidget* widget = waiting.takeFirst();
        if (widget->focusPolicy() & Qt::TabFocus && !widget->focusProxy())
            stops << widget;
        waiting = childrenInReadingOrder(*widget) + waiting;
    }
    return stops;
}

} // namespace

QList<QWidget*> panesIn(const QWidget& container)
{
    QList<QWidget*> stops = tabStopsIn(container);
    stops.removeIf(std::not_fn(isPane));
    return stops;
}

bool stepFocus(QWidget& window, Stops wanted, bool goesForward)
{
    QList<QWidget*> stops = tabStopsIn(window);
    if (!goesForward)
        std::ranges::reverse(stops);
    std::rotate(stops.begin(), stops.begin() + (stops.indexOf(window.focusWidget()) + 1), stops.end());
    const auto next = wanted == Stops::Panes ? std::ranges::find_if(stops, isPane) : stops.begin();
    if (next == stops.end())
        return false;
    window.setAttribute(Qt::WA_KeyboardFocusChange);
    (*next)->setFocus(goesForward ? Qt::TabFocusReason : Qt::BacktabFocusReason);
    return true;
}

void showFocusIn(QWidget& window)
{
    QObject::connect(qApp, &QApplication::focusChanged, &window, [&window](QWidget* /*old*/, QWidget* now) {
        auto* pane = qobject_cast<QAbstractScrollArea*>(now);
        if (pane && pane->window() == &window && window.testAttribute(Qt::WA_KeyboardFocusChange))
            new FocusRing(pane);
    });
}

void offerSorting(const QWidget& container)
{
    const QList<QWidget*> panes = QList{container.focusWidget()} + panesIn(container);
    const auto found = std::ranges::find_if(panes, sortableTable);
    if (found == panes.end())
        return;
    QHeaderView* header = sortableTable(*found)->horizontalHeader();
    auto* menu = new QMenu(*found);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (int column = 0; column < header->count(); ++column) {
        if (header->isSectionHidden(column))
            continue;
        const bool turns =
            column == header->sortIndicatorSection() && header->sortIndicatorOrder() == Qt::AscendingOrder;
        const QString title = menuText(header->model()->headerData(column, Qt::Horizontal).toString());
        menu->addAction(turns ? title + u", descending"_s : title, header,
                        [=] { header->setSortIndicator(column, turns ? Qt::DescendingOrder : Qt::AscendingOrder); });
    }
    menu->setActiveAction(menu->actions().value(0));
    menu->popup(header->mapToGlobal(header->rect().bottomLeft()));
}

} // namespace irscope
