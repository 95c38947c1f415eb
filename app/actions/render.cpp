#include "app/actions/render.h"

#include "model/core/text.h"
#include "views/export/picture.h"

namespace irscope {

std::vector<Diagnostic> savePicture(Scene scene, const QString& path, Existing existing, Progress& progress)
{
    const PictureFormat& format = pictureFormatOf(path);
    std::vector<Diagnostic> notes;
    progress.beginStage(u"Drawing"_s);
    saveFile(path, existing, [&](QIODevice& device) { format.write(std::move(scene), device, notes, progress); });
    return notes;
}

} // namespace irscope
