#include "model/formats/tbe/kernel_files.h"

#include "model/core/text.h"
#include "model/formats/tbe/kernel_document.h"

#include <QRegularExpression>

namespace irscope {
namespace {

using namespace tbe;

/// All that tells two kernels apart. Unlike the hash, it covers the wiring and the chip.
QStringList identityOf(const Kernel& kernel)
{
    QStringList parts;
    const auto addAll = [&](const std::vector<Attribute>& attributes, const QString& prefix = {}) {
        for (const Attribute& attribute : attributes) {
            if (attribute.name.startsWith(prefix))
                parts << attribute.name << attribute.value.text();
        }
    };
    addAll(kernel.attributes, u"SocInfo."_s);
    const KernelLinks links(kernel);
    for (const KernelEntry& entry : kernel.entries) {
        parts << entry.type;
        addAll(entry.attributes);
        for (const Descriptor& input : entry.inputs) {
            const TensorPlace source = links.sourceOf(input);
            parts << QString::number(source.entry) << QString::number(source.output);
            addAll(input.fields);
        }
        for (const Descriptor& output : entry.outputs)
            addAll(output.fields);
    }
    return parts;
}

/// A name lists every operator of its scope. One that no file can have loses its middle, and keeps its hash.
QString kernelFileName(const QString& stem, const QString& ending)
{
    constexpr qsizetype kLongestFileName = 255;
    constexpr qsizetype kKeptStart = 80;
    if (stem.size() + ending.size() <= kLongestFileName)
        return stem + ending;
    return stem.first(stem.lastIndexOf(u'_', kKeptStart) + 1) + u"etc_"_s + stem.section(u'_', -2) + ending;
}

} // namespace

void keepDistinctKernels(ConversionResult& result)
{
    static const QRegularExpression kUnsafe(u"[^A-Za-z0-9_]"_s);
    QHash<QString, std::vector<const Kernel*>> byStem;
    std::vector<ConversionOutput> kept;
    for (ConversionOutput& output : result.outputs) {
        if (const auto* document = dynamic_cast<const KernelDocument*>(output.document.get())) {
            const Kernel& kernel = document->kernel();
            const QString stem = QString(kernel.name).replace(kUnsafe, u"_"_s);
            std::vector<const Kernel*>& namesakes = byStem[stem];
            if (std::ranges::any_of(namesakes, [&](const Kernel* it) { return identityOf(*it) == identityOf(kernel); }))
                continue;
            namesakes.push_back(&kernel);
            const QString fileName =
                kernelFileName(stem, namesakes.size() == 1 ? u".info"_s : u".%1.info"_s.arg(namesakes.size()));
            if (!fileName.startsWith(stem) && fileName != output.fileName)
                result.notes.push_back({Severity::Note, fileName,
                                        u"the kernel's name is too long for a file, and stands whole inside it"_s});
            if (namesakes.size() > 1 && fileName != output.fileName)
                result.notes.push_back(
                    {Severity::Warning, stem,
                     u"two different kernels have this name, since the hash leaves out wiring and chip; the later one is written as %1"_s
                         .arg(fileName)});
            output.fileName = fileName;
        }
        kept.push_back(std::move(output));
    }
    result.outputs = std::move(kept);
}

} // namespace irscope
