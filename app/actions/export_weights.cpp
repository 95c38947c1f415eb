#include "app/actions/export_weights.h"

#include "app/actions/save.h"
#include "model/analysis/npz.h"
#include "model/core/text.h"

#include <QFileInfo>

#include <map>

namespace irscope {

std::optional<NumpyFormat> numpyFormatOf(const QString& path)
{
    const QString suffix = QFileInfo(path).suffix().toLower();
    if (suffix == u"npy")
        return NumpyFormat::Npy;
    return suffix == u"npz" ? std::optional(NumpyFormat::Npz) : std::nullopt;
}

std::vector<Diagnostic> exportWeights(std::span<const StoredWeight> weights, NumpyFormat format, const QString& path,
                                      const Overwrite& overwrite, Progress& progress)
{
    if (weights.empty())
        throw Failure(u"the file holds no values of weights"_s);
    if (format == NumpyFormat::Npy && weights.size() > 1)
        throw Failure(
            u"an .npy file holds one tensor, not %1; choose one, or write an .npz file"_s.arg(weights.size()));
    requireRoomFor(path, overwrite);

    // Before any is written, so that a weight's fault is not blamed on the output.
    std::vector<NpzMember> tensors;
    std::map<std::pair<QString, QString>, qint64> widened;
    for (const StoredWeight& weight : weights) {
        progress.poll();
        try {
            tensors.push_back({weight.name, widenedForNumpy(*weight.tensor, progress)});
        } catch (const Failure& failure) {
            throw Failure(u"weight "_s + printable(weight.name), failure.diagnostic().message);
        }
        if (tensors.back().tensor.dtype != weight.tensor->dtype)
            ++widened[{weight.tensor->dtype, tensors.back().tensor.dtype}];
    }
    if (format == NumpyFormat::Npy) {
        saveTensor(tensors.front().tensor, path, overwrite, progress);
    } else {
        const auto tensorAt = [&](std::size_t position) { return tensors[position]; };
        writeFiles({{path, [&](QIODevice& device) { writeNpz(tensors.size(), tensorAt, device, progress); }}},
                   overwrite, progress);
    }
    std::vector<Diagnostic> notes;
    notes.reserve(widened.size());
    for (const auto& [dtypes, count] : widened) {
        notes.push_back({.severity = Severity::Note,
                         .message = u"NumPy has no %1, so the same values were written as %2 (%3)"_s.arg(
                             dtypes.first, dtypes.second, counted(count, u"weight"_s))});
    }
    return notes;
}

} // namespace irscope
