// Uses the real window on a TVM 0.6 file and an edited copy. Prints each step's longest event, in milliseconds, as
// JSON.

#include "tests/app/window_support.h"

#include <QElapsedTimer>
#include <QScrollBar>
#include <QTreeWidget>

#include <cstdio>

using namespace irscope;
using namespace irscope::test;

namespace {

/// All that the GUI thread does, it does inside some event.
class TimedApplication : public QApplication {
public:
    using QApplication::QApplication;

    bool notify(QObject* receiver, QEvent* event) override
    {
        if (QThread::currentThread() != thread())
            return QApplication::notify(receiver, event);
        QElapsedTimer timer;
        timer.start();
        const bool isHandled = QApplication::notify(receiver, event);
        longest = std::max(longest, timer.nsecsElapsed());
        return isHandled;
    }

    qint64 longest = 0;
};

void scroll(const User& user, const QString& table)
{
    QScrollBar* bar = user.find<QTableView>(table)->verticalScrollBar();
    for (const Qt::Key key : {Qt::Key_PageDown, Qt::Key_End, Qt::Key_PageUp, Qt::Key_Home}) {
        QTest::keyClick(bar, key);
        user.settle();
    }
    if (user.find<QTableView>(table)->model()->rowCount())
        user.clickRow(table, 0);
}

} // namespace

int main(int argc, char** argv)
try {
    TimedApplication application(argc, argv);
    const QStringList files = QApplication::arguments().mid(1);
    const User user;
    user.window->resize(1920, 1080);
    user.settle();
    QJsonObject stalls;
    const auto step = [&](const char* name, const std::function<void()>& act) {
        application.longest = 0;
        act();
        QTest::qWait(100);
        stalls[name] = static_cast<double>(application.longest) / 1e6;
    };
    step("opening", [&] { user.drop({files.value(0)}); });
    step("blocks", [&] {
        for (const Qt::Key key : {Qt::Key_Home, Qt::Key_Down, Qt::Key_Down, Qt::Key_Space, Qt::Key_Space})
            user.press(key);
    });
    step("outline", [&] {
        for (const Qt::Key key : {Qt::Key_Home, Qt::Key_Right, Qt::Key_Down, Qt::Key_PageDown, Qt::Key_End}) {
            QTest::keyClick(user.find<QTreeView>("Outline"), key);
            user.settle();
        }
    });
    step("leaving the blocks", [&] { user.press(Qt::CTRL | Qt::Key_B); });
    step("selecting", [&] {
        user.clickNode(user.nodeOf("add"));
        for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Right, Qt::Key_Down, Qt::Key_End, Qt::Key_Escape})
            user.press(key);
    });
    step("searching", [&] {
        user.press(QKeySequence::Find);
        user.type("float32");
        scroll(user, "Matches");
        user.press(Qt::CTRL | Qt::Key_0);
        user.press(QKeySequence::Find);
        user.press(Qt::Key_Escape);
    });
    step("records", [&] {
        user.press(Qt::ALT | Qt::Key_3);
        scroll(user, "Records");
    });
    step("totals", [&] {
        user.press(Qt::ALT | Qt::Key_4);
        QTest::keyClick(user.find<QComboBox>("Rows"), Qt::Key_Down);
        scroll(user, "Totals");
    });
    step("changes", [&] {
        user.convert("Upgrade", {{"to", "0.19"}});
        for (const Qt::Key key : {Qt::Key_End, Qt::Key_Right}) // unfolds the bookkeeping
            QTest::keyClick(user.find<QTreeWidget>("Steps and reasons"), key);
        for (int group = 0; group < 8; ++group) {
            QTest::keyClick(user.find<QTreeWidget>("Steps and reasons"), Qt::Key_Down);
            scroll(user, "Changes");
        }
        user.click(user.find<QPushButton>("Apply"));
        user.press(QKeySequence::Undo);
    });
    step("comparing", [&] {
        user.dropOn("Compare", {files.value(1)});
        user.press(Qt::Key_F7);
        scroll(user, "Differences");
    });
    step("closing", [&] {
        user.press(Qt::CTRL | Qt::Key_W);
        user.press(Qt::CTRL | Qt::Key_W);
    });
    std::fputs(QJsonDocument(stalls).toJson().constData(), stdout);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
