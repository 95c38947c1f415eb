#include "app/window/tab.h"

#include "model/core/text.h"
#include "views/panels/explanations.h"
#include "views/panels/message_bar.h"

#include <QFileInfo>
#include <QVBoxLayout>

namespace irscope {

Tab::Tab(QWidget* parent)
    : QWidget(parent)
    , m_messages(new MessageBar)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_messages);
    connect(&m_jobs, &Jobs::failed, this, &Tab::showFailure);
    connect(&m_jobs, &Jobs::cancelled, this, [this](const QString& job) {
        showFailure(job, {Severity::Warning, {}, u"it was cancelled"_s});
    });
}

QString Tab::title() const
{
    return QFileInfo(path()).fileName();
}

QString Tab::whyNotRunnable() const
{
    return u"open a model first"_s;
}

void Tab::setContent(QWidget* content)
{
    static_cast<QVBoxLayout*>(layout())->addWidget(content, 1);
    content->show();
    setFocusProxy(content);
}

void Tab::showFailure(const QString& job, const Diagnostic& cause)
{
    m_messages->showMessage(cause.severity, u"Could not %1."_s.arg(job), causeFirst(cause));
}

} // namespace irscope
