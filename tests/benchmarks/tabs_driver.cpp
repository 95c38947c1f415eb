// Opens the given files as tabs of the real window. Prints the seconds that the GUI thread worked until all were read.

#include "tests/app/window_support.h"

#include <QTabWidget>

#include <cstdio>
#include <ctime>

using namespace irscope;
using namespace irscope::test;

namespace {

double secondsOfThisThread()
{
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

bool allAreRead(const QTabWidget& tabs, qsizetype count)
{
    for (int index = 0; index < count; ++index) {
        auto* tab = dynamic_cast<DocumentTab*>(tabs.widget(index));
        if (!tab || !tab->document().snapshot())
            return false;
    }
    return true;
}

} // namespace

int main(int argc, char** argv)
try {
    const QApplication application(argc, argv);
    const QStringList files = QApplication::arguments().mid(1);
    const User user;
    user.settle();
    const double start = secondsOfThisThread();
    user.window->openPaths(files);
    const auto* tabs = user.find<QTabWidget>("Documents");
    User::require(QTest::qWaitFor([&] { return allAreRead(*tabs, files.size()); }, 120'000), "the files do not open");
    user.settle();
    std::printf("%f\n", secondsOfThisThread() - start);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
