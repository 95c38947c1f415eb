#pragma once

#include <QPushButton>

namespace irscope {

/// A button to drag files out of the window by. It asks for them when it is pressed, since writing them takes time.
class DragHandle : public QPushButton {
    Q_OBJECT

public:
    explicit DragHandle(QWidget* parent = nullptr);

    /// Starts the drag if the user is still pulling. With none, the next press asks again.
    void setFiles(const QStringList& paths);
    /// Says on the button why the files are doubtful. Empty if they are not.
    void setWarning(const QString& warning);

Q_SIGNALS:
    void filesRequested();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void dragIfReady();

    QStringList m_paths;
    std::optional<QPoint> m_pressedAt;
    bool m_isPulled = false;
};

} // namespace irscope
