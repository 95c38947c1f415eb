// Qt hands each long line to its thread pool and waits, unless the painting thread belongs to that pool. The wait takes
// longer than the line: a third of a frame, and far more while jobs hold the cores. Qt 6.4 has no switch for it, so
// the dynamic linker gives Qt's painting this answer in place of the pool's own.

#include <QThreadPool>

#if defined(Q_OS_LINUX) && defined(QT_SHARED)

bool QThreadPool::contains(const QThread* /*thread*/) const
{
    return true;
}

#endif
