#include "app/actions/render.h"

#include "model/core/text.h"
#include "views/export/picture.h"

namespace irscope {

std::vector<Diagnostic> savePicture(Scene scene, const QString& path, const Overwrite& overwrite, Progress& progress)
{
    const PictureFormat& format = pictureFormatOf(path);
    std::vector<Diagnostic> notes;
    if (scene.refusedExpansions) {
        notes.push_back({Severity::Note,
                         {},
                         u"%1 not expanded, since calls nest too deep or repeat too often"_s.arg(
                             counted(scene.refusedExpansions, u"node"_s))});
    }
    progress.beginStage(u"Drawing"_s);
    const auto write = [&](QIODevice& device) { format.write(std::move(scene), device, notes, progress); };
    writeFiles({{path, write}}, overwrite, progress);
    return notes;
}

} // namespace irscope
