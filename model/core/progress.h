#pragma once

#include <QString>

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

namespace irscope {

class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// Shared by a job, which reports to it, and a watcher on any thread, which reads it and may cancel.
class Progress {
public:
    struct State {
        QString stage;
        int percent = -1; ///< -1 while the stage's length is unknown
    };

    /// These three throw Cancelled once cancel() was called, and are cheap enough for inner loops.
    void beginStage(const QString& stage)
    {
        poll();
        const std::scoped_lock lock(m_mutex);
        m_stage = stage;
        m_percent = -1;
    }
    void report(std::size_t done, std::size_t total)
    {
        poll();
        m_percent.store(total ? static_cast<int>(100 * done / total) : -1, std::memory_order_relaxed);
    }
    void poll() const
    {
        if (isCancelled())
            throw Cancelled();
    }

    void cancel() { m_cancelled = true; }
    bool isCancelled() const { return m_cancelled.load(std::memory_order_relaxed); }
    State state() const
    {
        const std::scoped_lock lock(m_mutex);
        return {m_stage, m_percent};
    }

private:
    mutable std::mutex m_mutex;
    QString m_stage;
    std::atomic<int> m_percent = -1;
    std::atomic<bool> m_cancelled = false;
};

} // namespace irscope
