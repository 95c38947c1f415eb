#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <QObject>

#include <functional>
#include <map>
#include <memory>
#include <optional>

namespace irscope {

/// Runs work off the GUI thread and hands its result back on it. The work must own all that it
/// uses, since it may outlive whoever started it; `done` runs only while this object lives.
class Jobs : public QObject {
    Q_OBJECT

public:
    explicit Jobs(QObject* parent = nullptr);
    ~Jobs() override;

    /// Replaces a running job of the same name. The name completes "Could not …": "save the file".
    template <typename Work, typename Done>
    void start(const QString& name, Work work, Done done)
    {
        run(name, [work = std::move(work), done = std::move(done)](Progress& progress) -> std::function<void()> {
            return [done, result = std::make_shared<decltype(work(progress))>(work(progress))] {
                done(std::move(*result));
            };
        });
    }
    /// Stops the job and never reports on it.
    void drop(const QString& name);
    /// Asks all to stop. One that finishes all the same is still reported as done.
    void cancel();

    bool isBusy() const { return !m_running.empty(); }
    bool isRunning(const QString& name) const { return m_running.contains(name); }
    /// Of a running job that has named its stage, if there is one.
    Progress::State state() const;

    /// The same object, but its last owner leaves it to another thread to free, which for a large graph takes long.
    template <typename T>
    static std::shared_ptr<const T> freedInBackground(std::shared_ptr<const T> object)
    {
        const T* const address = object.get();
        return address ? std::shared_ptr<const T>(
                   address, [owner = std::move(object)](const T*) mutable { release(std::move(owner)); })
                       : nullptr;
    }

    /// Waits for the jobs of the whole program, which must not outlive the application.
    static void waitForAll();

Q_SIGNALS:
    void failed(const QString& name, const irscope::Diagnostic& cause);
    void cancelled(const QString& name);

private:
    using Task = std::function<std::function<void()>(Progress&)>;
    void run(const QString& name, Task task);
    /// Gives what the GUI thread is to do about the outcome. Only that uses `owner`, which may be gone meanwhile.
    static std::function<void()> attempt(Jobs* owner, const QString& name, const Task& task, Progress& progress);
    static void release(std::shared_ptr<const void> object);

    std::map<QString, std::shared_ptr<Progress>> m_running;
};

} // namespace irscope
