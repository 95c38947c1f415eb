#include "model/formats/tbe/kernel_links.h"

#include <map>

namespace irscope::tbe {

KernelLinks::KernelLinks(const Kernel& kernel)
{
    findSources(kernel);
    findOutputs(kernel);
}

TensorPlace KernelLinks::sourceOf(const Descriptor& input) const
{
    return isPresent(input) ? m_sources.value(input.name) : TensorPlace();
}

void KernelLinks::findSources(const Kernel& kernel)
{
    const auto addOutputsOfEntries = [&](bool isData) {
        for (Index entry = 0; entry < kernel.entries.size(); ++entry) {
            const std::vector<Descriptor>& outputs = kernel.entries[entry].outputs;
            for (Index output = 0; kernel.entries[entry].isData == isData && output < outputs.size(); ++output) {
                if (!isPresent(outputs[output]) || m_sources.contains(outputs[output].name))
                    continue;
                m_sources.insert(outputs[output].name, {entry, output});
                if (isData)
                    m_inputs.emplace_back(entry, &outputs[output]);
            }
        }
    };
    if (kernel.kind == Kernel::Kind::Fusion)
        addOutputsOfEntries(false);
    addOutputsOfEntries(true);
    if (kernel.kind != Kernel::Kind::Legacy)
        return;
    for (const Descriptor& input : kernel.entries.front().inputs) {
        if (isPresent(input))
            m_inputs.emplace_back(0, &input);
    }
}

void KernelLinks::findOutputs(const Kernel& kernel)
{
    std::map<TensorPlace, int> uses;
    for (const KernelEntry& entry : kernel.entries) {
        for (const Descriptor& input : entry.inputs)
            ++uses[sourceOf(input)];
    }
    for (Index entry = 0; entry < kernel.entries.size(); ++entry) {
        const std::vector<Descriptor>& outputs = kernel.entries[entry].outputs;
        // An output with several consumers has its number twice, which shifts those behind it.
        QHash<Index, int> mentions;
        for (const Descriptor& output : outputs)
            ++mentions[output.outputIndex];
        for (Index output = 0; !kernel.entries[entry].isData && output < outputs.size(); ++output) {
            const int innerUses = uses[{entry, output}];
            if (isPresent(outputs[output]) && (innerUses == 0 || innerUses < mentions.value(output)))
                m_outputs.push_back({entry, output});
        }
    }
}

} // namespace irscope::tbe
