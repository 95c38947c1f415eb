#include "model/formats/tvm_ir/ir_document.h"

#include "model/core/text.h"
#include "model/formats/tvm_ir/record_reader.h"
#include "model/formats/tvm_ir/record_writer.h"
#include "model/graph/graph.h"

namespace irscope {

IrDocument::IrDocument(RecordTable table, std::shared_ptr<const Source> source)
    : m_table(std::make_shared<const RecordTable>(std::move(table)))
    , m_source(std::move(source))
{
}

QString IrDocument::formatId() const
{
    return u"tvm-ir"_s;
}

QString IrDocument::formatName() const
{
    return u"TVM IR"_s;
}

std::optional<QString> IrDocument::version() const
{
    const auto stamp = m_table->stamp();
    return stamp ? std::optional(decodedText(*stamp)) : std::nullopt;
}

const Records& IrDocument::records() const
{
    throw Failure(u"records cannot be shown yet"_s);
}

Graph IrDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                             Progress& /*progress*/) const
{
    throw Failure(u"graphs cannot be built yet"_s);
}

std::vector<Diagnostic> IrDocument::check(const QString& /*release*/, Progress& /*progress*/) const
{
    throw Failure(u"files cannot be checked yet"_s);
}

void IrDocument::write(QIODevice& device, Progress& progress) const
{
    // An unedited file keeps its bytes, unless another tool gave it escapes that TVM cannot read.
    const RecordTable::Header& header = m_table->header();
    if (m_source && (header.layout == RecordTable::Layout::Ffi || !header.firstForeignEscape))
        writeAll(device, m_source->text());
    else
        writeRecordTable(*m_table, device, progress);
}

Format tvmIrFormat()
{
    return {.id = u"tvm-ir"_s,
            .name = u"TVM IR JSON (Relay, Relax, TIR)"_s,
            .filePatterns = {u"*.json"_s},
            .recognises =
                [](const Source& source) {
                    return source.looksLikeJson()
                           && (source.mentionsKey("type_key") || source.mentionsKey("root_index"));
                },
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const IrDocument>(readRecordTable(source, progress), source);
            }};
}

} // namespace irscope
