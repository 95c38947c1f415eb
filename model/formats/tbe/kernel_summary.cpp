#include "model/formats/tbe/kernel_summary.h"

#include "model/core/text.h"
#include "model/formats/tbe/kernel_check.h"
#include "model/formats/tbe/kernel_document.h"
#include "model/formats/tbe/kernel_links.h"

namespace irscope {

std::optional<KernelSummary> summarizeKernel(const SourceDocument& document)
{
    using namespace tbe;
    const auto* own = dynamic_cast<const KernelDocument*>(&document);
    if (!own)
        return std::nullopt;
    const Kernel& kernel = own->kernel();

    QStringList operators;
    QStringList inputShapes;
    QStringList outputShapes;
    QStringList dtypes;
    QStringList formats;
    const auto add = [&](const Descriptor& tensor, QStringList& shapes) {
        shapes << (tensor.originalShape ? shapeText(*tensor.originalShape) : u"?"_s);
        dtypes << tensor.dtype;
        formats << tensor.format;
    };
    const KernelLinks links(kernel);
    for (const auto& [entry, tensor] : links.inputs())
        add(*tensor, inputShapes);
    for (const TensorPlace place : links.outputs())
        add(kernel.entries[place.entry].outputs[place.output], outputShapes);
    for (const KernelEntry& entry : kernel.entries) {
        if (!entry.isData)
            operators << entry.type;
    }
    dtypes.removeDuplicates();
    formats.removeDuplicates();

    const auto joined = [](const QStringList& parts) { return printable(parts.join(u", "_s)); };
    const bool matches = hasOwnName(kernel);
    return KernelSummary{.name = printable(kernel.name),
                         .operators = joined(operators),
                         .inputShapes = joined(inputShapes),
                         .outputShapes = joined(outputShapes),
                         .dtypes = joined(dtypes),
                         .formats = joined(formats),
                         .verdict = !kernel.rule ? u"edited"_s
                                    : matches    ? u"matches "_s + ruleName(*kernel.rule)
                                                 : u"wrong name"_s,
                         .hashMatches = matches};
}

} // namespace irscope
