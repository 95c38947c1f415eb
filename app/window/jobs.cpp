#include "app/window/jobs.h"

#include "model/core/text.h"

#include <QFutureWatcher>
#include <QThreadPool>
#include <QtConcurrentRun>

namespace irscope {
namespace {

/// More than most machines have cores, so that a search does not queue behind two long jobs.
constexpr int kLeastThreads = 8;

QThreadPool* pool()
{
    static QThreadPool threads;
    threads.setMaxThreadCount(std::max(kLeastThreads, QThread::idealThreadCount()));
    return &threads;
}

} // namespace

Jobs::~Jobs()
{
    cancel();
}

void Jobs::run(const QString& name, Task task)
{
    drop(name);
    const auto progress = m_running[name] = std::make_shared<Progress>();
    auto* watcher = new QFutureWatcher<std::function<void()>>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, name, progress, watcher] {
        watcher->deleteLater();
        const auto found = m_running.find(name);
        if (found == m_running.end() || found->second != progress)
            return;
        m_running.erase(found);
        watcher->result()();
    });
    // `this` is only carried here. It is used in what is returned, which the watcher above calls.
    watcher->setFuture(
        QtConcurrent::run(pool(), [this, name, progress, task = std::move(task)]() -> std::function<void()> {
            Diagnostic cause;
            try {
                return task(*progress);
            } catch (const Cancelled&) {
                return [this, name] { Q_EMIT cancelled(name); };
            } catch (const Failure& failure) {
                cause = failure.diagnostic();
            } catch (const std::bad_alloc&) {
                cause.message = u"there is not enough memory"_s;
            } catch (const std::exception& error) {
                cause.message = u"internal error: "_s + QString::fromUtf8(error.what());
            }
            return [this, name, cause] { Q_EMIT failed(name, cause); };
        }));
}

void Jobs::drop(const QString& name)
{
    if (const auto job = m_running.extract(name))
        job.mapped()->cancel();
}

void Jobs::cancel()
{
    for (const auto& [name, progress] : m_running)
        progress->cancel();
}

Progress::State Jobs::state() const
{
    for (const auto& [name, progress] : m_running) {
        if (Progress::State state = progress->state(); !state.stage.isEmpty())
            return state;
    }
    return {};
}

void Jobs::release(std::shared_ptr<const void> object)
{
    // In a box, since a task is copied, and the last copy might go on this thread.
    pool()->start([box = std::make_shared<std::shared_ptr<const void>>(std::move(object))] { box->reset(); });
}

void Jobs::waitForAll()
{
    pool()->waitForDone();
}

} // namespace irscope
