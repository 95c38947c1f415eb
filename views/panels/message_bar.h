#pragma once

#include "model/core/failure.h"

#include <QFrame>

#include <functional>
#include <optional>

class QLabel;
class QPushButton;

namespace irscope {

/// A strip above a document that says what went wrong, or what was done, until it is dismissed.
class MessageBar : public QFrame {
    Q_OBJECT

public:
    enum class Lifetime { UntilDismissed, Lasting };

    explicit MessageBar(QWidget* parent = nullptr, Lifetime lifetime = Lifetime::UntilDismissed);

    /// Without a severity it is neither good news nor bad.
    void showMessage(std::optional<Severity> severity, const QString& title, const QString& detail = {});
    /// Adds a button to the message that is showing.
    void offer(const QString& text, std::function<void()> action);
    /// Empty while hidden.
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::optional<Severity> m_severity;
    QString m_text;
    QLabel* m_label;
    QPushButton* m_offer;
    std::function<void()> m_action;
};

} // namespace irscope
