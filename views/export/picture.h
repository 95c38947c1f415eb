#pragma once

#include "views/canvas/scene.h"

#include <QStringList>

class QIODevice;

namespace irscope {

struct PictureFormat {
    QString extension;
    QString name;
    /// Adds a note if the picture had to be scaled or split. Throws Failure.
    void (*write)(Scene scene, QIODevice& device, std::vector<Diagnostic>& notes, Progress& progress) = nullptr;
};

const std::vector<PictureFormat>& pictureFormats();
/// By the path's extension. Throws Failure, which lists the known ones.
const PictureFormat& pictureFormatOf(const QString& path);

} // namespace irscope
