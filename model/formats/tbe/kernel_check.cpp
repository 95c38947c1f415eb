#include "model/formats/tbe/kernel_check.h"

#include "model/core/text.h"
#include "model/formats/tbe/kernel_links.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

bool namesAnotherKernel(const KernelEntry& entry, const Kernel& kernel)
{
    return entry.kernelName && entry.kernelName != kernel.name;
}

Diagnostic verdictOn(const Kernel& kernel)
{
    const QString key = kernel.kind == Kernel::Kind::Legacy ? u"kernel_name"_s : u"fusion_op_name"_s;
    const QString name = printable(kernel.name);
    const QString expected = printable(kernel.expectedName);
    if (name.isEmpty())
        return {Severity::Error, key,
                u"the kernel has no name; by %1 it would be %2"_s.arg(ruleName(kernel.likelyRule), expected)};
    if (!kernel.rule)
        return {Severity::Error, key,
                u"the hash in %1 matches the content by no rule, so the kernel was edited; by %2 it would be named %3"_s
                    .arg(name, ruleName(kernel.likelyRule), expected)};
    if (kernel.name != kernel.expectedName)
        return {Severity::Error, key,
                u"the hash in %1 matches by %2, but the kernel's operators and device give the name %3"_s.arg(
                    name, ruleName(*kernel.rule), expected)};
    return {Severity::Note,
            {},
            u"the hash and the name %1 match by %2 (MindSpore %3)"_s.arg(name, ruleName(*kernel.rule),
                                                                         releasesOf(*kernel.rule))};
}

} // namespace

bool hasOwnName(const Kernel& kernel)
{
    const auto disagrees = [&](const KernelEntry& entry) { return namesAnotherKernel(entry, kernel); };
    return kernel.rule && kernel.name == kernel.expectedName && std::ranges::none_of(kernel.entries, disagrees);
}

std::vector<Diagnostic> checkKernel(const Kernel& kernel)
{
    std::vector<Diagnostic> found{verdictOn(kernel)};
    found.insert(found.end(), kernel.problems.begin(), kernel.problems.end());
    if (kernel.kind == Kernel::Kind::Legacy)
        return found;

    // Names are not hashed, so the wiring needs a check of its own.
    const KernelLinks links(kernel);
    for (const KernelEntry& entry : kernel.entries) {
        const auto complain = [&](const QString& message, const QString& name) {
            found.push_back({Severity::Error, u"op_list[%1] (%2)"_s.arg(entry.record).arg(printable(entry.type)),
                             message.arg(printable(name)), entry.record});
        };
        if (namesAnotherKernel(entry, kernel))
            complain(u"op_name is \"%1\", not the kernel's name"_s, entry.kernelName.value_or(QString()));
        for (const Descriptor& input : entry.inputs) {
            if (!isPresent(input))
                continue;
            const TensorPlace source = links.sourceOf(input);
            if (!source.exists())
                complain(u"no entry gives the input \"%1\""_s, input.name);
            else if (source.entry >= entry.record && !kernel.entries[source.entry].isData)
                complain(u"the input \"%1\" is used before it is computed"_s, input.name);
        }
    }
    return found;
}

} // namespace irscope::tbe
