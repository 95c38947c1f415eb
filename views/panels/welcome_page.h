#pragma once

#include <QWidget>

namespace irscope {

struct Sample {
    QString path;
    QString title;
};

/// What the window shows with nothing open.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(const QList<Sample>& samples, QWidget* parent = nullptr);

    void setRecentFiles(const QStringList& paths);

Q_SIGNALS:
    void browseRequested();
    void fileChosen(const QString& path);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void fillList(QWidget* list, const QString& title, const QList<Sample>& files);

    QWidget* m_dropZone;
    QWidget* m_recent;
};

} // namespace irscope
