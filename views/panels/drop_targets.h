#pragma once

#include <QWidget>

#include <functional>
#include <vector>

namespace irscope {

/// Covers its parent with large targets while files are dragged over that. The parent takes the drag's events.
class DropTargets : public QWidget {
    Q_OBJECT

public:
    struct Target {
        QString name;
        QString caption;
        QString icon;
        std::function<void()> take;
        /// One that does not suit the file is dimmed. It takes a drop all the same, so that the user learns why.
        bool suits = true;
    };

    explicit DropTargets(QWidget* parent);

    /// `uses` must not be empty. Its first is the largest, and takes what is dropped beside all targets.
    void offer(const QString& heading, std::vector<Target> uses, const std::vector<Target>& conversions);
    void pointAt(QPoint point);
    const Target& targetAt(QPoint point) const;

    const QString& heading() const { return m_heading; }
    const std::vector<Target>& targets() const { return m_targets; }
    QRect rectOf(std::size_t target) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QRect board() const;
    int bandHeight() const;
    void paintTarget(QPainter& painter, std::size_t index) const;

    QString m_heading;
    std::vector<Target> m_targets; ///< the uses, and then the conversions
    std::size_t m_useCount = 0;
    QPoint m_pointer;
};

} // namespace irscope
