#include "app/window/input_files.h"

#include "app/actions/run.h"
#include "model/analysis/signature.h"
#include "model/core/text.h"

#include <QFileInfo>

#include <algorithm>

namespace irscope {

bool areArrayFiles(const QStringList& paths)
{
    return !paths.isEmpty() && std::ranges::all_of(paths, [](const QString& path) {
        return path.endsWith(".npz"_L1, Qt::CaseInsensitive) || path.endsWith(".npy"_L1, Qt::CaseInsensitive);
    });
}

std::vector<NamedArray> readInputFiles(const QStringList& paths, const Graph& graph, Progress& progress)
{
    const Signature signature = signatureOf(graph, graph.entry);
    std::vector<NamedArray> arrays;
    for (const QString& path : paths) {
        const QFileInfo file(path);
        const QString name = file.completeBaseName();
        const bool namesInput = std::ranges::count(signature.inputs, name, &Port::name) > 0
                                || std::ranges::count(signature.weights, name, &Port::name) > 0;
        try {
            for (NamedArray& each : readArrays(path, progress)) {
                if (each.name.isEmpty() && namesInput)
                    each.name = name;
                if (each.name.isEmpty() && (signature.inputs.size() > 1 || paths.size() > 1))
                    throw Failure(u"it is not clear which input it is for, so name the file after that input"_s);
                arrays.push_back(std::move(each));
            }
        } catch (const Failure& failure) {
            throw Failure(u"the file "_s + printable(file.fileName()), failure.diagnostic().text());
        }
    }
    return arrays;
}

} // namespace irscope
