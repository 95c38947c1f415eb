#include "model/formats/tvm/text/text_document.h"

#include "model/formats/tvm/executor/params_document.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/ir_view.h"
#include "model/formats/tvm/json/written_attributes.h"
#include "model/formats/tvm/text/module_parser.h"
#include "model/formats/tvm/text/text_listing.h"
#include "model/formats/tvm/text/text_problems.h"
#include "model/graph/graph.h"

#include <QFileInfo>

#include <algorithm>

namespace irscope {
namespace relay_text {
namespace {

const QString kFormatId = u"relay-text"_s;

/// What does not depend on the release.
struct Text {
    std::shared_ptr<const Source> source;
    MetadataSection metadata;
};

struct Reading {
    std::shared_ptr<const Text> text;
    Assumption assumed;
    Basis basis = Basis::Evidence;
    Findings findings;
    TextProblems problems;
};

class TextDocument : public IrDocument {
public:
    TextDocument(RecordTable records, std::shared_ptr<const Reading> reading)
        : IrDocument(std::move(records))
        , m_reading(std::move(reading))
    {
    }
    TextDocument(const TextDocument& graph, std::shared_ptr<const WeightsDocument> attached)
        : IrDocument(graph, std::move(attached))
        , m_reading(graph.m_reading)
    {
    }

    const Reading& reading() const { return *m_reading; }
    const Source& file() const { return *m_reading->text->source; }
    /// With the same weights.
    std::shared_ptr<const TextDocument> readAs(const Assumption& assumed, Basis basis, Progress& progress) const;

    Dialect dialect() const override { return Dialect::Relay; }
    QString formatId() const override { return kFormatId; }
    QString formatName() const override { return u"Relay text"_s; }
    std::optional<QString> version() const override
    {
        const QString stamp = IrDocument::version().value_or(QString());
        if (m_reading->basis != Basis::Evidence)
            return stamp;
        return (m_reading->assumed.isDevelopment ? stamp : m_reading->assumed.release.text()) + u" (assumed)"_s;
    }

    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override
    {
        std::vector<Diagnostic> own;
        Graph graph = IrDocument::buildGraph(operators, own, progress);
        const TextProblems& problems = m_reading->problems;
        for (const Diagnostic& error : problems.errors)
            notes.emplace_back(error).severity = Severity::Warning;
        notes.insert(notes.end(), problems.remarks.begin(), problems.remarks.end());
        if (problems.missingDetail)
            notes.push_back(*problems.missingDetail);
        // Whatever else is odd about an invalid text follows from its error.
        std::erase_if(own, [&](const Diagnostic& note) {
            return m_reading->findings.error || table().typeName(note.record) == kWrittenAttributesType;
        });
        std::ranges::move(placedInText(std::move(own)), std::back_inserter(notes));
        return graph;
    }

    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override
    {
        const auto asked = Release::parse(release.toStdString());
        if (asked && *asked >= kOldestRelease && *asked <= kNewestRelease && m_reading->assumed != Assumption{*asked}) {
            std::vector<Diagnostic> rows = readAs({*asked}, Basis::User, progress)->check(release, progress);
            for (Diagnostic& row : rows)
                row.record = kNone;
            return rows;
        }
        // This also refuses a release that is not known.
        std::vector<Diagnostic> rows = IrDocument::check(release, progress);
        if (!m_reading->problems.errors.empty())
            return structuralProblems(progress);
        std::erase_if(rows,
                      [&](const Diagnostic& row) { return table().typeName(row.record) == kWrittenAttributesType; });
        return placedInText(std::move(rows));
    }

    std::vector<Diagnostic> structuralProblems(Progress& progress) const override
    {
        const TextProblems& problems = m_reading->problems;
        std::vector<Diagnostic> rows =
            problems.errors.empty() ? placedInText(IrDocument::structuralProblems(progress)) : problems.errors;
        rows.insert(rows.end(), problems.remarks.begin(), problems.remarks.end());
        return rows;
    }

    void write(QIODevice& device, Progress& /*progress*/) const override { writeAll(device, file().text()); }

    /// The text may have come out of a log or an archive.
    QString fileSuffix() const override
    {
        const QString own = QFileInfo(file().path()).suffix();
        return own == u"txt" || own == u"rly" ? own : u"relay"_s;
    }

    std::optional<Listing> listing() const override
    {
        return listText(file().text(), m_reading->text->metadata, m_reading->findings.marks);
    }

    QStringList companionPaths() const override
    {
        const QFileInfo own(file().path());
        return file().path().isEmpty() ? QStringList()
                                       : QStringList{own.path() + u'/' + own.completeBaseName() + u".params"_s};
    }

    DocumentPtr withCompanion(const DocumentPtr& companion) const override
    {
        auto attached = std::dynamic_pointer_cast<const ParamsDocument>(companion);
        return attached ? std::make_shared<const TextDocument>(*this, std::move(attached)) : nullptr;
    }

    /// A line says more to the user than the number of a record that the file does not have.
    std::vector<Diagnostic> placedInText(std::vector<Diagnostic> rows) const
    {
        const std::vector<Mark>& marks = m_reading->findings.marks;
        for (Diagnostic& row : rows) {
            const bool isOperator = row.record != kNone && view().form(row.record) == Form::Op;
            const auto mark = std::ranges::find_if(marks, [&](const Mark& each) {
                return isOperator ? table().reference(each.record, "op") == row.record : each.record == row.record;
            });
            if (mark != marks.end())
                row.place = file().placeOf(mark->offset);
        }
        return rows;
    }

private:
    std::shared_ptr<const Reading> m_reading;
};

/// The result of an upgrade, which must not be saved under the text's name.
class JsonOfText : public IrDocument {
public:
    using IrDocument::IrDocument;

    QString fileSuffix() const override { return u"json"_s; }
    DocumentPtr withCompanion(const DocumentPtr& companion) const override
    {
        auto attached = std::dynamic_pointer_cast<const ParamsDocument>(companion);
        return attached ? std::make_shared<const JsonOfText>(*this, std::move(attached)) : nullptr;
    }
};

/// For an upgrade of another reading than the one on show, whose records have other numbers.
class ChangesWithoutSource : public ChangeList {
public:
    explicit ChangesWithoutSource(std::shared_ptr<const ChangeList> changes)
        : m_changes(std::move(changes))
    {
    }

    const std::vector<ChangeGroup>& groups() const override { return m_changes->groups(); }
    Change change(Index group, Index position) const override
    {
        Change found = m_changes->change(group, position);
        found.sourceRecord = kNone;
        return found;
    }

private:
    std::shared_ptr<const ChangeList> m_changes;
};

/// Throws Failure if there is nothing to draw.
std::shared_ptr<const TextDocument> parseAs(const std::shared_ptr<const Text>& text, const Assumption& assumed,
                                            Basis basis, Progress& progress)
{
    auto reading = std::make_shared<Reading>(Reading{text, assumed, basis});
    const std::string_view whole = text->source->text();
    const MetadataSection& metadata = text->metadata;
    Findings& findings = reading->findings;
    RecordTable table = parseModule(whole, metadata, assumed, findings, progress);
    if (basis != Basis::Metadata)
        table.setStamp(assumed.stamp());
    if (!findings.error)
        findings.error = metadata.error;
    if (const std::size_t rest = whole.find_first_not_of(" \t\r\n\"", metadata.end); rest != std::string_view::npos)
        findings.otherOutput.add(rest);
    reading->problems = problemsOf(*text->source, findings, assumed, basis, metadata.table.has_value());
    if (table.header().root == 0 && findings.error)
        throw Failure(text->source->placeOf(findings.error->offset), findings.error->cause);
    return std::make_shared<const TextDocument>(std::move(table), std::move(reading));
}

std::shared_ptr<const TextDocument> TextDocument::readAs(const Assumption& assumed, Basis basis,
                                                         Progress& progress) const
{
    return std::make_shared<const TextDocument>(*parseAs(m_reading->text, assumed, basis, progress), weights());
}

/// The evidence is gathered while reading, so an older text is read twice.
DocumentPtr readText(const std::shared_ptr<const Source>& source, Progress& progress)
{
    // A comment would run to the end of such a file.
    if (source->text().find('\n') == std::string_view::npos && source->text().find('\r') != std::string_view::npos)
        throw Failure(u"the lines end with a carriage return alone; save the file with LF or CRLF line ends"_s);
    const auto text = std::make_shared<const Text>(Text{source, readMetadata(source->text(), progress)});
    const std::string_view stamp = text->metadata.table ? text->metadata.table->stamp().value_or("") : "";
    Assumption assumed;
    const std::optional<Release> stamped = Release::parse(stamp);
    if (stamped) {
        assumed.release = std::clamp(*stamped, kOldestRelease, kNewestRelease);
        assumed.isDevelopment = assumed.release == *stamped && stamp.find("dev") != std::string_view::npos;
    }
    const Basis basis = stamped ? Basis::Metadata : Basis::Evidence;
    auto document = parseAs(text, assumed, basis, progress);
    const Evidence& evidence = document->reading().findings.evidence;
    const Assumption better = !stamped                ? evidence.choose(kNewestRelease)
                              : assumed.isDevelopment ? evidence.developmentBuildOf(assumed.release)
                                                      : assumed;
    if (better == assumed)
        return document;
    document.reset();
    return parseAs(text, better, basis, progress);
}

Release releaseNamed(const QString& name)
{
    const auto release = Release::parse(name.toStdString());
    if (!release || *release < kOldestRelease || *release > kNewestRelease) {
        throw Failure(u"--from takes a release from %1 to %2, not %3"_s.arg(kOldestRelease.text(),
                                                                            kNewestRelease.text(), printable(name)));
    }
    return *release;
}

/// The reading that an upgrade starts from. A text that fits its target as well need not come from a later release.
std::shared_ptr<const TextDocument> readingToUpgrade(const std::shared_ptr<const TextDocument>& text,
                                                     const ConversionSettings& settings, Progress& progress)
{
    if (const QString from = settings.value(u"from"_s); !from.isEmpty())
        return std::static_pointer_cast<const TextDocument>(withDefaultsOf(text, from, progress));
    const Reading& reading = text->reading();
    const auto target = Release::parse(settings.value(u"to"_s).toStdString());
    if (reading.basis != Basis::Evidence || !target || *target >= reading.assumed.release)
        return text;
    return text->readAs(reading.findings.evidence.choose(*target), Basis::Evidence, progress);
}

void requireWhole(const TextProblems& problems)
{
    const std::optional<Diagnostic> gap = problems.errors.empty() ? problems.missingDetail : problems.errors.front();
    if (gap)
        throw Failure(gap->place, Diagnostic{.message = gap->message, .remedy = gap->remedy}.text());
}

} // namespace

DocumentPtr withDefaultsOf(const DocumentPtr& document, const QString& release, Progress& progress)
{
    const auto* text = dynamic_cast<const TextDocument*>(document.get());
    if (!text)
        return document;
    const Assumption given{releaseNamed(release)};
    const bool isSame = text->reading().basis == Basis::User && text->reading().assumed == given;
    return isSame ? document : text->readAs(given, Basis::User, progress);
}

bool isText(const SourceDocument& document)
{
    return dynamic_cast<const TextDocument*>(&document) != nullptr;
}

std::vector<Diagnostic> remarksOn(const SourceDocument& document)
{
    const auto* text = dynamic_cast<const TextDocument*>(&document);
    return text ? text->reading().problems.remarks : std::vector<Diagnostic>();
}

void explainTypeErrors(const SourceDocument& document, std::vector<Diagnostic>& problems)
{
    const auto* text = dynamic_cast<const TextDocument*>(&document);
    constexpr int kMostPlaced = 20;
    int placed = 0;
    for (Diagnostic& problem : problems) {
        if (!text || placed == kMostPlaced || !problem.message.contains("dtypes differ"_L1)
            || !problem.message.contains("int32"_L1) || !problem.message.contains("int64"_L1))
            continue;
        problem = text->placedInText({problem}).front();
        if (placed++ == 0)
            problem.remedy = u"before 0.9, TVM printed an int64 scalar like an int32 one; write such a 0 as 0i64"_s;
    }
}

bool comesFromText(const SourceDocument& document)
{
    return isText(document) || dynamic_cast<const JsonOfText*>(&document);
}

ConversionResult upgradeAsJson(const DocumentPtr& document, const ConversionSettings& settings,
                               const std::function<ConversionResult(const DocumentPtr&)>& upgrade, Progress& progress)
{
    auto text = std::dynamic_pointer_cast<const TextDocument>(document);
    if (text) {
        text = readingToUpgrade(text, settings, progress);
        requireWhole(text->reading().problems);
    }
    const IrDocument& source = text ? *text : static_cast<const IrDocument&>(*document);
    ConversionResult result = upgrade(std::make_shared<const IrDocument>(source, source.weights()));
    const bool isOtherReading = text && text != document;
    for (ConversionOutput& output : result.outputs) {
        if (const auto* json = dynamic_cast<const IrDocument*>(output.document.get()))
            output.document = std::make_shared<const JsonOfText>(*json, json->weights());
        if (isOtherReading && output.changes)
            output.changes = std::make_shared<const ChangesWithoutSource>(output.changes);
    }
    if (text) {
        std::erase_if(result.notes,
                      [](const Diagnostic& note) { return note.message.endsWith(u"so nothing changed"); });
        const std::vector<Diagnostic>& remarks = text->reading().problems.remarks;
        result.notes.insert(result.notes.begin(), remarks.begin(), remarks.end());
    }
    return result;
}

} // namespace relay_text

Format relayTextFormat()
{
    return {.id = relay_text::kFormatId,
            .name = u"Relay text"_s,
            .filePatterns = {u"*.relay"_s, u"*.rly"_s},
            .recognises = [](const Source& source) { return relay_text::looksLikeRelay(source.text()); },
            .read = relay_text::readText};
}

} // namespace irscope
