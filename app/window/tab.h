#pragma once

#include "app/actions/open.h"
#include "app/window/jobs.h"

#include <QWidget>

namespace irscope {

class Canvas;
class MessageBar;

/// One page of the main window, with its own jobs and messages.
class Tab : public QWidget {
    Q_OBJECT

public:
    explicit Tab(QWidget* parent = nullptr);

    /// The file or folder that it shows.
    virtual QString path() const = 0;
    virtual QString title() const;
    /// The files that it shows, which nothing that it exports may replace.
    virtual QStringList sourceFiles() const { return {path()}; }
    virtual bool isModified() const { return false; }
    /// The one that the zoom actions work on, if it has one.
    virtual Canvas* canvas() const { return nullptr; }
    virtual void fit() {}
    /// Empty if runOn() may be called.
    virtual QString whyNotRunnable() const;
    /// Runs what it shows on the arrays of these files, and on seeded ones for the inputs that they leave open.
    virtual void runOn(const QStringList& /*inputPaths*/) {}
    /// May ask the user. If it must save first, it says no and calls `retry` afterwards.
    virtual bool confirmClose(const std::function<void()>& /*retry*/) { return true; }

    Jobs& jobs() { return m_jobs; }
    MessageBar* messages() const { return m_messages; }

Q_SIGNALS:
    /// Its title, or what can be done with it.
    void stateChanged();
    void openRequested(const QString& path);
    /// The receiver takes the tab over and shows it.
    void tabCreated(irscope::Tab* tab);

protected:
    void setContent(QWidget* content);
    virtual void showFailure(const QString& job, const Diagnostic& cause);

private:
    Jobs m_jobs;
    MessageBar* m_messages;
};

} // namespace irscope
