#pragma once

#include "views/canvas/canvas.h"

#include <QThread>

namespace irscope::test {

/// Waits for the thread that paints it.
inline QImage sharpPictureOf(const Canvas& canvas)
{
    for (;; QThread::msleep(1)) {
        QImage picture = canvas.viewport()->grab().toImage();
        if (canvas.isSharp())
            return picture;
    }
}

} // namespace irscope::test
