#include "app/window/jobs.h"

#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"
#include "model/core/text.h"

#include <QCoreApplication>
#include <QFutureWatcher>
#include <QPromise>
#include <QThread>

#include <future>

namespace irscope {
namespace {

/// A thread for each job, which the thread sanitizer can follow, unlike QThreadPool's. On two cores, a search starts in
/// 0.05 ms beside two long jobs, where in Qt's pool it waits until one of them ends.
class Threads {
public:
    template <typename Work>
    void start(Work work)
    {
        const std::scoped_lock lock(m_mutex);
        std::erase_if(m_started, [](const std::future<void>& thread) {
            return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
        // Passed on by value, so that what the work owns is freed on its thread.
        m_started.push_back(std::async(
            std::launch::async,
            [](Work own) {
                lowerThreadPriority();
                own();
            },
            std::move(work)));
    }

    /// Also for those that the running ones start.
    void waitForAll()
    {
        while (!takeAll().empty()) {
        }
    }

private:
    /// Their destructors wait.
    std::vector<std::future<void>> takeAll()
    {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_started, {});
    }

    std::mutex m_mutex;
    std::vector<std::future<void>> m_started;
} threads;

} // namespace

Jobs::Jobs(QObject* parent)
    : QObject(parent)
{
    mergeFreedBlocksAtOnce();
}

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
        // Also of a dropped job: the thread sanitizer sees this lock, but not those that order the signal.
        const std::function<void()> outcome = watcher->result();
        const auto found = m_running.find(name);
        if (found == m_running.end() || found->second != progress)
            return;
        m_running.erase(found);
        outcome();
    });
    QPromise<std::function<void()>> report;
    report.start();
    watcher->setFuture(report.future());
    threads.start([this, name, progress, task = std::move(task), report = std::move(report)]() mutable {
        report.addResult(attempt(this, name, task, *progress));
        report.finish();
    });
}

std::function<void()> Jobs::attempt(Jobs* owner, const QString& name, const Task& task, Progress& progress)
{
    Diagnostic cause;
    try {
        return task(progress);
    } catch (const Cancelled&) {
        return [owner, name] { Q_EMIT owner->cancelled(name); };
    } catch (const Failure& failure) {
        cause = failure.diagnostic();
    } catch (const std::bad_alloc&) {
        cause.message = u"there is not enough memory"_s;
    } catch (const std::exception& error) {
        cause.message = u"internal error: "_s + QString::fromUtf8(error.what());
    }
    return [owner, name, cause] { Q_EMIT owner->failed(name, cause); };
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
    if (!qApp || QThread::currentThread() != qApp->thread())
        return;
    // After the current event, which would else wait for the allocator's locks.
    QMetaObject::invokeMethod(
        qApp, [object = std::move(object)]() mutable { threads.start([last = std::move(object)] {}); },
        Qt::QueuedConnection);
}

void Jobs::waitForAll()
{
    QCoreApplication::sendPostedEvents(qApp, QEvent::MetaCall);
    threads.waitForAll();
}

} // namespace irscope
