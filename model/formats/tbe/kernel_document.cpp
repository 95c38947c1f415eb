#include "model/formats/tbe/kernel_document.h"

#include "model/core/text.h"
#include "model/formats/tbe/kernel_check.h"
#include "model/formats/tbe/kernel_graph.h"

namespace irscope {
namespace tbe {

KernelDocument::KernelDocument(std::shared_ptr<const Source> source, Progress& progress)
    : m_source(std::move(source))
    , m_kernel(readKernel(m_source->text(), progress))
    , m_links(m_kernel)
{
}

QString KernelDocument::formatId() const
{
    return u"tbe"_s;
}

QString KernelDocument::formatName() const
{
    static const QStringList kNames{u"MindSpore TBE kernel"_s, u"MindSpore TBE fusion kernel"_s,
                                    u"MindSpore TBE kernel (legacy form)"_s};
    return kNames[static_cast<int>(m_kernel.kind)];
}

Graph KernelDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& notes,
                                 Progress& progress) const
{
    const auto lacksShape = [](const Descriptor& tensor) { return isPresent(tensor) && !tensor.originalShape; };
    const auto damaged = std::ranges::find_if(m_kernel.entries, [&](const KernelEntry& entry) {
        return std::ranges::any_of(entry.inputs, lacksShape) || std::ranges::any_of(entry.outputs, lacksShape);
    });
    if (damaged != m_kernel.entries.end())
        notes.push_back({Severity::Warning, printable(damaged->name.isEmpty() ? damaged->type : damaged->name),
                         u"an ori_shape is missing or cannot be read, so its tensor has no shape"_s, damaged->record});
    return graphOfKernel(m_kernel, progress);
}

std::vector<Diagnostic> KernelDocument::check(const QString& release, Progress& /*progress*/) const
{
    if (!release.isEmpty())
        throw Failure(u"a TBE kernel cannot be checked against a release; every hash rule is tried"_s);
    return checkKernel(m_kernel);
}

void KernelDocument::write(QIODevice& device, Progress& /*progress*/) const
{
    writeAll(device, m_source->text());
}

QString KernelDocument::fileSuffix() const
{
    return u"info"_s;
}

std::optional<Listing> KernelDocument::listing() const
{
    Listing listing{indentedJson(m_source->text()), {}};
    QString entryStart; // while inside op_list
    Index record = kNone;
    for (const QStringView line : qTokenize(listing.text, u'\n')) {
        if (entryStart.isEmpty() && record == kNone && line.trimmed() == uR"("op_list": [)")
            entryStart = QString(line.indexOf(u'"') + kJsonIndent, u' ') + u'{';
        else if (!line.startsWith(QStringView(entryStart).chopped(!entryStart.isEmpty())))
            entryStart.clear();
        else if (!entryStart.isEmpty() && line == entryStart)
            record = record == kNone ? 0 : record + 1;
        listing.recordOfLine.push_back(!entryStart.isEmpty() && record < count() ? record : kNone);
    }
    return listing;
}

Index KernelDocument::count() const
{
    return static_cast<Index>(m_kernel.entries.size());
}

QString KernelDocument::typeName(Index record) const
{
    return printable(m_kernel.entries[record].type);
}

QString KernelDocument::summary(Index record) const
{
    return printable(m_kernel.entries[record].name);
}

Index KernelDocument::entryCount(Index record) const
{
    const KernelEntry& own = m_kernel.entries[record];
    return static_cast<Index>(own.inputs.size() + own.outputs.size() + own.stored.size());
}

RecordEntry KernelDocument::entry(Index record, Index position) const
{
    const KernelEntry& own = m_kernel.entries[record];
    if (position < own.inputs.size()) {
        const Descriptor& input = own.inputs[position];
        return {u"input %1"_s.arg(position), printable(input.stored), m_links.sourceOf(input).entry};
    }
    position -= static_cast<Index>(own.inputs.size());
    if (position < own.outputs.size())
        return {u"output %1"_s.arg(position), printable(own.outputs[position].stored)};
    const auto& [key, text] = own.stored[position - own.outputs.size()];
    return {printable(key), printable(text)};
}

void KernelDocument::appendTargets(Index record, std::vector<Index>& targets) const
{
    for (const Descriptor& input : m_kernel.entries[record].inputs) {
        if (const TensorPlace source = m_links.sourceOf(input); source.exists())
            targets.push_back(source.entry);
    }
}

} // namespace tbe

Format tbeFormat()
{
    return {.id = u"tbe"_s,
            .name = u"MindSpore TBE kernel JSON"_s,
            .filePatterns = {u"*.info"_s, u"*.json"_s},
            .recognises = tbe::isKernel,
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const tbe::KernelDocument>(source, progress);
            }};
}

} // namespace irscope
