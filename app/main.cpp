#include "app/actions/interrupts.h"
#include "app/cli/command_line.h"
#include "app/cli/console.h"
#include "app/window/main_window.h"
#include "model/core/fresh_memory.h"
#include "model/core/text.h"

#include <QApplication>
#include <QLoggingCategory>

#include <csignal>

namespace {

using namespace irscope;

/// Qt aborts when it finds none, so ask first.
bool hasDisplay()
{
#if defined(Q_OS_WIN) || defined(Q_OS_MACOS)
    return true;
#else
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")
           || !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
#endif
}

int runWindow(const CommandLine& line, char** argv)
{
    if (!hasDisplay()) {
        complain(u"there is no display for the window; irscope --help lists the commands that need none"_s);
        return kFailed;
    }
    int argumentCount = 1;
    const QApplication application(argumentCount, argv);
    QGuiApplication::setDesktopFileName(u"irscope"_s);
    MainWindow window(line.operatorFiles);
    window.show();
    window.openPaths(line.files);
    return QApplication::exec();
}

int runWithoutDisplay(const CommandLine& line, char** argv)
{
    // A reader that leaves, as head does, must not stop a batch halfway.
    std::signal(SIGPIPE, SIG_IGN);
    mergeFreedBlocksAtOnce();
    int argumentCount = 1;
    if (!line.command->draws && !line.flags.contains(u"report"_s)) {
        const QCoreApplication application(argumentCount, argv);
        return runCommand(line);
    }
    // The same picture on every desktop, and on none.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    QGuiApplication::setDesktopSettingsAware(false);
    QLoggingCategory::setFilterRules(u"default.warning=false"_s); // Qt's remarks on a desktop that is not used
    const QGuiApplication application(argumentCount, argv);
    return runCommand(line);
}

} // namespace

int main(int argc, char** argv)
{
    QCoreApplication::setApplicationName(u"irscope"_s);
    QCoreApplication::setApplicationVersion(QStringLiteral(IRSCOPE_VERSION));
    handleInterrupts();
    CommandLine line;
    try {
        // Which kind of application is needed depends on the arguments, which only an application decodes.
        const QCoreApplication decoder(argc, argv);
        line = parseCommandLine(QCoreApplication::arguments().mid(1));
    } catch (const UsageError& error) {
        complain(error.diagnostic().text() + u"; see irscope --help"_s);
        return kFailed;
    }
    if (line.wantsHelp)
        printHelp(line.command);
    else if (line.wantsVersion)
        printLine(u"irscope "_s + QCoreApplication::applicationVersion());
    else
        return line.command ? runWithoutDisplay(line, argv) : runWindow(line, argv);
    return finishOutput() ? kDone : kFailed;
}
