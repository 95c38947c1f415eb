#include "views/panels/message_bar.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace irscope {

MessageBar::MessageBar(QWidget* parent, Lifetime lifetime)
    : QFrame(parent)
    , m_label(new QLabel)
    , m_offer(new QPushButton)
{
    m_label->setTextFormat(Qt::RichText);
    m_label->setWordWrap(true);
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_offer->setAccessibleName(u"Offered action"_s); // until it has a text
    auto* dismiss = new QToolButton;
    dismiss->setIcon(themedIcon(u"close"_s));
    dismiss->setAutoRaise(true);
    dismiss->setAccessibleName(u"Dismiss"_s);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    connect(m_offer, &QPushButton::clicked, this, [this, lifetime] {
        setVisible(lifetime == Lifetime::Lasting);
        const std::function<void()> action = m_action; // it may offer another
        action();
    });
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(14, 6, 6, 6);
    layout->addWidget(m_label, 1);
    layout->addWidget(m_offer, 0, Qt::AlignTop);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    if (lifetime == Lifetime::Lasting) {
        dismiss->hide();
        layout->setContentsMargins(12, 4, 6, 4);
    }
    hide();
}

void MessageBar::showMessage(std::optional<Severity> severity, const QString& title, const QString& detail)
{
    m_severity = severity;
    m_text = title + u' ' + detail;
    m_label->setText(u"<b>%1</b> %2"_s.arg(htmlText(title), htmlText(detail)));
    setAccessibleName(m_text);
    m_offer->hide();
    show();
    update();
}

void MessageBar::offer(const QString& text, std::function<void()> action)
{
    m_action = std::move(action);
    m_offer->setText(text);
    m_offer->setAccessibleName({});
    m_offer->show();
}

QString MessageBar::text() const
{
    return isHidden() ? QString() : m_text;
}

void MessageBar::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QColor color = !m_severity                       ? theme.dimText
                   : m_severity == Severity::Error   ? theme.error
                   : m_severity == Severity::Warning ? theme.warning
                                                     : theme.added;
    QPainter painter(this);
    painter.fillRect(QRect(0, 0, 4, height()), color);
    color.setAlpha(34);
    painter.fillRect(rect(), color);
}

} // namespace irscope
