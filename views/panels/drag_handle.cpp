#include "views/panels/drag_handle.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QApplication>
#include <QDrag>
#include <QMimeData>
#include <QMouseEvent>
#include <QToolTip>

namespace irscope {

DragHandle::DragHandle(QWidget* parent)
    : QPushButton(parent)
{
    setWarning({});
    setObjectName(text());
    setCursor(Qt::OpenHandCursor);
    setFocusPolicy(Qt::NoFocus);
    setFlat(true);
    connect(this, &QPushButton::clicked, this, [this] { QToolTip::showText(QCursor::pos(), toolTip(), this); });
}

void DragHandle::setWarning(const QString& warning)
{
    setText(warning.isEmpty() ? u"Drag out"_s : u"Drag out anyway"_s);
    setIcon(themedIcon(warning.isEmpty() ? u"file"_s : u"meaning"_s));
    setToolTip(plainToolTip({warning, u"Drag this into a folder or another program to copy the result there"_s}));
}

void DragHandle::setFiles(const QStringList& paths)
{
    m_paths = paths;
    dragIfReady();
}

void DragHandle::mousePressEvent(QMouseEvent* event)
{
    QPushButton::mousePressEvent(event);
    if (event->button() != Qt::LeftButton)
        return;
    m_pressedAt = event->pos();
    if (m_paths.isEmpty())
        Q_EMIT filesRequested();
}

void DragHandle::mouseMoveEvent(QMouseEvent* event)
{
    if (m_pressedAt && (event->pos() - *m_pressedAt).manhattanLength() >= QApplication::startDragDistance()) {
        m_isPulled = true;
        dragIfReady();
    }
}

void DragHandle::mouseReleaseEvent(QMouseEvent* event)
{
    m_pressedAt.reset();
    m_isPulled = false;
    QPushButton::mouseReleaseEvent(event);
}

void DragHandle::dragIfReady()
{
    if (!m_isPulled || m_paths.isEmpty())
        return;
    // The drag takes the release.
    m_pressedAt.reset();
    m_isPulled = false;
    setDown(false);
    QList<QUrl> urls;
    for (const QString& path : std::as_const(m_paths))
        urls << QUrl::fromLocalFile(path);
    auto* files = new QMimeData;
    files->setUrls(urls);
    auto* drag = new QDrag(this);
    drag->setMimeData(files);
    drag->setPixmap(icon().pixmap(32));
    drag->exec(Qt::CopyAction);
}

} // namespace irscope
