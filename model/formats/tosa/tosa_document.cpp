#include "model/formats/tosa/tosa_document.h"

#include "model/core/text.h"
#include "model/formats/tosa/drawing.h"
#include "model/formats/tosa/json_form.h"
#include "model/formats/tosa/linker.h"
#include "model/formats/tosa/rewrites.h"
#include "model/graph/graph.h"

namespace irscope {
namespace {

using namespace tosa;

const QStringList kReleases{u"0.60"_s, u"0.70"_s, u"0.80"_s, u"0.90"_s, u"1.0"_s, u"1.1"_s};

bool isBinary(const Source& source)
{
    return source.bytes().size() >= 8 && source.bytes().substr(4, 4) == "TOSA" && !isTosaJson(source.text());
}

bool isNewer(const Version& version)
{
    return !version.isBefore(1, 2);
}

QString supported()
{
    return u"irscope reads TOSA %1"_s.arg(kReleases.join(u", "_s));
}

/// Empty for an empty version table, which is how releases up to 0.60 wrote their own number.
std::optional<Version> readVersion(std::string_view buffer, Progress& progress)
{
    const WireTree tree(buffer, Schema::Before1, "Header", progress);
    const std::vector<WireTable> tables = tree.root().tables("version");
    if (tables.empty())
        throw Failure(u"version"_s, u"the TOSA file has no version table"_s);
    const WireTable& it = tables.front();
    if (it.isEmpty())
        return {};
    return Version{it.number("_major"), it.number("_minor"), it.number("_patch"), it.number("_draft") != 0};
}

/// An empty version table is also what the first files with variables have. Their tensors' data is
/// in a slot that 0.60 does not have.
bool hasFirstVariablesSchema(std::string_view buffer, Progress& progress)
try {
    const WireTree tree(buffer, Schema::FirstVariables, "TosaGraph", progress);
    for (Index record = 0; record < tree.count(); ++record) {
        if (tree.table(record).has("data"))
            return true;
    }
    return false;
} catch (const Failure&) {
    return false;
}

} // namespace

TosaDocument::TosaDocument(std::shared_ptr<const Source> source, Progress& progress)
    : m_source(std::move(source))
    , m_isJson(!isBinary(*m_source))
{
    progress.beginStage(u"Reading the TOSA graph"_s);
    const std::optional<Version> written = m_isJson ? readVersion(viewOf(encodeJsonVersion(m_source->text())), progress)
                                                    : readVersion(m_source->bytes(), progress);
    const Version version = written.value_or(Version());
    if (!kReleases.contains(version.release()) && !isNewer(version))
        throw Failure(
            u"version"_s,
            u"TOSA %1 is not supported%2; %3"_s.arg(
                version.text(), version.isDraft ? u", as it has an older draft layout"_s : QString(), supported()));
    const bool isIrregular = !written && !m_isJson && hasFirstVariablesSchema(m_source->bytes(), progress);
    try {
        decode(version, isIrregular ? Schema::FirstVariables : version.schema(), progress);
    } catch (const Failure& failure) {
        // None of these versions fixes the schema, so a file that does not decode need not be damaged.
        const Diagnostic& cause = failure.diagnostic();
        if (isNewer(version))
            throw Failure(cause.place, u"TOSA %1 is newer than irscope knows, and the file does not read as TOSA %2 "
                                       "(%3)"_s.arg(version.text(), kReleases.last(), cause.message));
        if (!written)
            throw Failure(cause.place, u"the version table is empty and the file does not read as TOSA 0.60.0 (%1), so "
                                       "it has the older layout without regions, or is damaged; %2"_s.arg(cause.message,
                                                                                                          supported()));
        if (version.schema() == Schema::From1 && version.isDraft)
            throw Failure(cause.place, u"this TOSA %1 file has an older draft layout, or is damaged (%2); %3, with 1.x "
                                       "as written since April 2025"_s.arg(version.text(), cause.message, supported()));
        throw;
    }
}

void TosaDocument::decode(const Version& version, Schema schema, Progress& progress)
{
    m_binary = m_isJson ? Source::fromBytes(encodeJson(m_source->text(), schema, progress)) : m_source;
    m_tree = std::make_unique<const WireTree>(m_binary->bytes(), schema, "TosaGraph", progress);
    for (const WireTable& region : m_tree->root().tables("regions")) {
        if (region.hasUnknownFields())
            throw Failure(u"region "_s + quoted(region.bytes("name")), u"has the fields of a block"_s);
    }

    Problems problems;
    // JSON has no bytes behind the flatbuffer that a tensor's offset could mean.
    Decoder decoder(version, m_isJson ? std::string_view() : m_binary->bytes(), m_binary, problems);
    m_program = link(*m_tree, version, decoder, problems, progress);
    if (isNewer(version))
        problems.add({Severity::Warning, u"version"_s,
                      u"TOSA %1 is newer than irscope knows, so the file is read as TOSA %2"_s.arg(version.text(),
                                                                                                   kReleases.last())});
    else if (const std::optional<Diagnostic> doubt = decoder.doubtAboutTypes(); doubt && !m_isJson)
        problems.add(*doubt); // JSON gives types by name
    m_problems = problems.rows();
    if (version.schema() == Schema::Before1 || !(version.isDraft || isNewer(version)))
        return;
    if (const std::optional<Diagnostic>& sign = problems.firstSchemaMismatch())
        throw Failure(sign->place, sign->message);
    if (!isNewer(version) && !decoder.hasConfirmedSchema() && !m_program.operations.empty())
        throw Failure(u"no operator has the attribute table that the final layout gives each one"_s);
}

bool TosaDocument::hasBlockScales(const SsaValue& value) const
{
    const WireTable& table = m_tree->table(value.record);
    return table.number("scale_type") || table.number("block_shape") || !table.bytes("scale_data").empty();
}

QString TosaDocument::formatId() const
{
    return u"tosa"_s;
}

QString TosaDocument::formatName() const
{
    return m_isJson ? u"TOSA JSON"_s : u"TOSA flatbuffer"_s;
}

Graph TosaDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                               Progress& progress) const
{
    return drawFile(m_program, progress);
}

std::vector<Diagnostic> TosaDocument::check(const QString& release, Progress& progress) const
{
    if (!release.isEmpty())
        throw Failure(
            u"a TOSA file is checked against its own version, not against release %1"_s.arg(printable(release)));
    if (firstError(m_problems))
        return m_problems;

    const Mlir mlir = fittingMlir(m_program);
    Problems problems;
    for (Index region = 0; region < m_program.usedRegionCount(); ++region) {
        for (const Index index : m_program.regions[region].operations) {
            progress.poll();
            const Operation& operation = m_program.operations[index];
            if (const QString cause = typeError(m_program, operation, mlir); !cause.isEmpty())
                problems.add({Severity::Error, m_program.describe(operation), cause, operation.record});
        }
    }
    std::vector<Diagnostic> rows = problems.rows();
    rows.insert(rows.end(), m_problems.begin(), m_problems.end());
    return rows;
}

void TosaDocument::write(QIODevice& device, Progress& /*progress*/) const
{
    writeAll(device, m_source->bytes());
}

Format tosaFormat()
{
    return {.id = u"tosa"_s,
            .name = u"TOSA flatbuffer or JSON"_s,
            .filePatterns = {u"*.tosa"_s, u"*.json"_s},
            .recognises = [](const Source& source) { return isBinary(source) || isTosaJson(source.text()); },
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const TosaDocument>(source, progress);
            }};
}

} // namespace irscope
