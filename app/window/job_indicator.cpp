#include "app/window/job_indicator.h"

#include "app/window/jobs.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace irscope {

JobIndicator::JobIndicator(QWidget* parent)
    : QWidget(parent)
    , m_stage(plainLabel())
    , m_bar(new QProgressBar)
{
    // A long stage must not push the Cancel button off the toolbar.
    m_stage->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_stage->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_bar->setFixedSize(110, 10);
    m_bar->setTextVisible(false);
    m_bar->setAccessibleName(u"Progress"_s);
    auto* cancel = new QToolButton;
    cancel->setText(u"Cancel"_s);
    cancel->setObjectName(u"Cancel job"_s);
    cancel->setShortcut(Qt::CTRL | Qt::Key_Period);
    cancel->setToolTip(u"Stop what is running (Ctrl+.)"_s);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(8, 0, 6, 0);
    layout->addWidget(m_stage, 1);
    layout->addWidget(m_bar);
    layout->addWidget(cancel);
    connect(cancel, &QToolButton::clicked, this, [this] {
        if (m_jobs)
            m_jobs->cancel();
    });
    auto* timer = new QTimer(this);
    connect(timer, &QTimer::timeout, this, &JobIndicator::refresh);
    timer->start(120);
    hide();
}

void JobIndicator::watch(Jobs* jobs)
{
    m_jobs = jobs;
}

void JobIndicator::refresh()
{
    const bool isBusy = m_jobs && m_jobs->isBusy();
    setVisible(std::exchange(m_wasBusy, isBusy) && isBusy);
    if (!isBusy)
        return;
    const Progress::State state = m_jobs->state();
    layout()->activate();
    const QString stage = state.stage.isEmpty() ? u"Working…"_s : state.stage + u'…';
    m_stage->setText(fontMetrics().elidedText(stage, Qt::ElideRight, m_stage->width()));
    m_bar->setMaximum(state.percent < 0 ? 0 : 100);
    m_bar->setValue(state.percent);
}

} // namespace irscope
