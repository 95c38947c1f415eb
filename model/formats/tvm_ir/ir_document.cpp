#include "model/formats/tvm_ir/ir_document.h"

#include "model/core/text.h"
#include "model/formats/tvm_ir/ir_graph.h"
#include "model/formats/tvm_ir/ir_records.h"
#include "model/formats/tvm_ir/load_check.h"
#include "model/formats/tvm_ir/record_reader.h"
#include "model/formats/tvm_ir/record_writer.h"
#include "model/formats/tvm_ir/stamp_check.h"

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
    return u"TVM "_s + dialectOf(*m_table);
}

std::optional<QString> IrDocument::version() const
{
    const auto stamp = m_table->stamp();
    return stamp ? std::optional(decodedText(*stamp)) : std::nullopt;
}

const IrRecords& IrDocument::irRecords() const
{
    std::call_once(m_recordsOnce,
                   [&] { m_records = std::make_shared<const IrRecords>(std::make_shared<const IrView>(m_table)); });
    return *m_records;
}

const Records& IrDocument::records() const
{
    return irRecords();
}

Graph IrDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& notes,
                             Progress& progress) const
{
    if (m_source && m_source->wasOneJsonString())
        notes.push_back({Severity::Note, {}, u"the whole document was saved as one JSON string"_s});
    return buildIrGraph(irRecords().view(), notes, progress);
}

std::vector<Diagnostic> IrDocument::check(const QString& release, Progress& progress) const
{
    if (release.isEmpty())
        return problemsByStamp(*irRecords().view(), progress);
    const auto parsed = Release::parse(release.toStdString());
    const Schema* schema = parsed ? schemaOf(*parsed) : nullptr;
    if (!schema)
        throw Failure(u"cannot be checked for TVM %1; the supported releases are %2"_s.arg(
            printable(release), checkableReleases().join(u", "_s)));
    return loadProblems(*m_table, *schema, progress);
}

QStringList IrDocument::checkableReleases() const
{
    QStringList releases;
    for (const Release release : knownReleases())
        releases << release.text();
    return releases;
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
