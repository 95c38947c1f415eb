#include "model/formats/tvm/json/ir_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/executor/params_document.h"
#include "model/formats/tvm/json/damage_check.h"
#include "model/formats/tvm/json/ir_graph.h"
#include "model/formats/tvm/json/ir_records.h"
#include "model/formats/tvm/json/load_check.h"
#include "model/formats/tvm/json/program_check.h"
#include "model/formats/tvm/json/record_reader.h"
#include "model/formats/tvm/json/record_writer.h"
#include "model/formats/tvm/json/stamp_check.h"

#include <QFileInfo>

namespace irscope {

IrDocument::IrDocument(RecordTable table, std::shared_ptr<const Source> source)
    : m_table(std::make_shared<const RecordTable>(std::move(table)))
    , m_source(std::move(source))
{
}

IrDocument::IrDocument(const IrDocument& graph, std::shared_ptr<const WeightsDocument> weights)
    : m_table(graph.m_table)
    , m_source(graph.m_source)
    , m_weights(std::move(weights))
{
}

Dialect IrDocument::dialect() const
{
    return dialectOf(*m_table);
}

QString IrDocument::formatId() const
{
    return u"tvm-ir"_s;
}

QString IrDocument::formatName() const
{
    const Dialect own = dialect();
    return own == Dialect::OtherTvmIr ? u"TVM IR"_s : u"TVM "_s + dialectName(own);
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

const IrView& IrDocument::view() const
{
    return *irRecords().view();
}

const Records& IrDocument::records() const
{
    return irRecords();
}

Graph IrDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& notes,
                             Progress& progress) const
{
    Graph graph = buildIrGraph(irRecords().view(), notes, progress);
    if (m_weights)
        m_weights->attachTo(graph);
    return graph;
}

std::vector<Diagnostic> IrDocument::check(const QString& release, Progress& progress) const
{
    std::vector<Diagnostic> rows = problemsFor(release, progress);
    std::ranges::move(programProblems(*irRecords().view(), progress), std::back_inserter(rows));
    if (m_weights) {
        std::vector<Diagnostic> ignored;
        const Graph graph = buildIrGraph(irRecords().view(), ignored, progress);
        std::ranges::move(m_weights->checkAgainst(graph), std::back_inserter(rows));
    }
    if (m_source && !release.isEmpty() && m_source->bytes().size() != m_source->text().size())
        rows.push_back(
            {Severity::Note,
             {},
             u"the JSON is wrapped in a byte-order mark, UTF-16 or one string, and TVM must be given it plain"_s});
    return rows;
}

std::vector<Diagnostic> IrDocument::structuralProblems(Progress& progress) const
{
    return damageIn(*irRecords().view(), progress);
}

std::vector<Diagnostic> IrDocument::problemsFor(const QString& release, Progress& progress) const
{
    if (release.isEmpty())
        return problemsByStamp(*irRecords().view(), progress);
    const auto parsed = release == u"latest" ? kLatestRelease : Release::parse(release.toStdString());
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

QStringList IrDocument::companionPaths() const
{
    if (!m_source || m_source->path().isEmpty())
        return {};
    const QFileInfo file(m_source->path());
    return {file.path() + u'/' + file.completeBaseName() + u".params"_s};
}

DocumentPtr IrDocument::withCompanion(const DocumentPtr& companion) const
{
    auto weights = std::dynamic_pointer_cast<const ParamsDocument>(companion);
    return weights ? std::make_shared<const IrDocument>(*this, std::move(weights)) : nullptr;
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
