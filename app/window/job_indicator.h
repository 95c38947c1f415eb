#pragma once

#include <QPointer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace irscope {

class Jobs;

/// The stage, progress and Cancel button of running jobs. Quick ones never show.
class JobIndicator : public QWidget {
public:
    explicit JobIndicator(QWidget* parent = nullptr);

    /// May be null.
    void watch(Jobs* jobs);

private:
    void refresh();

    QPointer<Jobs> m_jobs;
    bool m_wasBusy = false;
    QLabel* m_stage;
    QProgressBar* m_bar;
};

} // namespace irscope
