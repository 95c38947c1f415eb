#include "model/formats/marvell/marvell_export.h"

#include "model/core/text.h"
#include "model/formats/marvell/backend_steps.h"
#include "model/formats/marvell/file_text.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/partition_document.h"
#include "model/formats/marvell/partition_writer.h"
#include "model/formats/marvell/region_check.h"
#include "model/formats/marvell/region_document.h"
#include "model/formats/marvell/region_serializer.h"
#include "model/formats/marvell/support_forecast.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/ir_view.h"

#include <QSet>

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

using namespace marvell;

const QString kKeepFlag = u"keep-intermediate"_s;

bool isSerialized(const SourceDocument* document)
{
    return document && document->dialect() == Dialect::SerializerGraph;
}

/// Whether a global function of the module, or its root, is a region.
bool hasGlobalRegion(const SourceDocument& document)
{
    if (document.dialect() != Dialect::Relay)
        return false;
    const IrView& view = static_cast<const IrDocument&>(document).view();
    const auto isRegion = [&](Index function) {
        return view.name(view.entry(view.child(function, "attrs"), u"Compiler")) == "mrvl"_L1;
    };
    const Index root = view.table().header().root;
    return isRegion(root)
           || std::ranges::any_of(view.entries(view.form(root) == Form::Module ? view.child(root, "functions") : root),
                                  isRegion, &IrView::Entry::value);
}

std::vector<bool> recordsBelow(const Records& records, std::vector<Index> pending, Progress& progress)
{
    std::vector<bool> isReached(records.count());
    while (!pending.empty()) {
        progress.poll();
        const Index record = pending.back();
        pending.pop_back();
        if (record >= isReached.size() || isReached[record])
            continue;
        isReached[record] = true;
        records.appendTargets(record, pending);
    }
    return isReached;
}

class RegionExporter {
public:
    explicit RegionExporter(Progress& progress)
        : m_progress(progress)
    {
    }

    ConversionResult fromSerializerGraph(const RegionDocument& graph) &&
    {
        const NodeList& nodes = graph.nodes();
        std::vector<Index> records(nodes.size());
        std::iota(records.begin(), records.end(), 0);
        m_result.notes = contradictions(nodes, true, m_progress);
        const QString stem = claimStem(nodes);
        BackendFiles files =
            runBackendSteps(nodes, {.sourceRecords = records, .wantsBackendFile = true}, m_result.notes, m_progress);
        m_result.outputs.push_back(
            {stem + u".backend.json"_s, documentOf(std::move(files.backend), false), files.changes});
        m_result.notes.push_back({Severity::Note,
                                  {},
                                  u"a serializer graph holds no weights, so only the backend file can be made"_s,
                                  kNone,
                                  u"export the partitioned module to get the nodes and consts files that Marvell's "
                                  "compiler reads"_s});
        return std::move(m_result);
    }

    ConversionResult fromPartitionedModule(const PartitionedModule& module, const std::vector<Index>& regions,
                                           bool keepsIntermediate) &&
    {
        m_progress.beginStage(u"Exporting regions"_s);
        for (const Index region : regions)
            addRegion(serializeRegion(module, region, m_result.notes, m_progress), keepsIntermediate);
        return std::move(m_result);
    }

    ConversionResult fromPlainModel(const LiftedSource& source, bool keepsIntermediate,
                                    const OperatorRegistry& operators) &&
    {
        Partition partition(source, operators, Partition::Weights::AsGiven, m_progress);
        DevicePlacement placement = partition.placement();
        requireWorthExporting(partition, placement, operators, m_progress);
        if (const std::optional<Diagnostic> warning = warningOfMissingWeights(partition))
            m_result.notes.push_back(*warning);
        m_progress.beginStage(u"Exporting regions"_s);
        PartitionWriter writer(partition, m_progress);
        m_result.outputs.emplace_back();
        for (Index region = 0; region < partition.regionCount(); ++region)
            addRegion(writer.serialize(region), keepsIntermediate);
        const auto file = Source::fromBytes(indentedJson(writer.description(placement)));
        m_result.outputs.front() = {u"partition.json"_s, std::make_shared<const PartitionDocument>(file),
                                    std::make_shared<const PlacementChanges>(std::move(placement), source.graph)};
        return std::move(m_result);
    }

private:
    QString claimStem(const NodeList& region)
    {
        const QString symbol = symbolOf(region);
        QString stem = fileStem(symbol);
        if (stem.isEmpty())
            throw Failure(u"symbol"_s, u"is missing, and the files are named after it"_s);
        // Some file systems ignore case.
        if (m_stems.contains(stem.toLower()))
            throw Failure(u"region "_s + printable(symbol), u"another region's files would have the same names"_s);
        m_stems.insert(stem.toLower());
        if (stem != symbol)
            m_result.notes.push_back({Severity::Warning, u"region "_s + printable(symbol),
                                      u"the symbol is no safe file name, so its files start with %1"_s.arg(stem)});
        return stem;
    }

    DocumentPtr documentOf(QByteArray text, bool isSerializerGraph) const
    {
        return std::make_shared<const RegionDocument>(Source::fromBytes(std::move(text)), isSerializerGraph,
                                                      m_progress);
    }

    struct RegionFiles : BackendFiles {
        QString stem;
        QByteArray graph;
    };

    /// The serializer graph is freed on return, before the files are read back.
    RegionFiles filesOf(SerializedRegion region, bool keepsIntermediate)
    {
        const NodeList nodes(Source::fromBytes(std::move(region.text)), m_progress);
        const QString stem = claimStem(nodes);
        for (Diagnostic problem : contradictions(nodes, true, m_progress)) {
            problem.place = u"region %1, %2"_s.arg(stem, problem.place);
            problem.record =
                problem.record < region.sourceRecords.size() ? region.sourceRecords[problem.record] : kNone;
            for (; m_notesSeen < m_result.notes.size(); ++m_notesSeen)
                m_notedRecords.insert(m_result.notes[m_notesSeen].record);
            if (!m_notedRecords.contains(problem.record))
                m_result.notes.push_back(std::move(problem));
        }
        return {runBackendSteps(nodes, {region.sourceRecords, region.constants, keepsIntermediate}, m_result.notes,
                                m_progress),
                stem, keepsIntermediate ? indentedJson(nodes, m_progress) : QByteArray()};
    }

    void addRegion(SerializedRegion region, bool keepsIntermediate)
    {
        RegionFiles files = filesOf(std::move(region), keepsIntermediate);
        const QString& stem = files.stem;
        const DocumentPtr consts = readConsts(Source::fromBytes(std::move(files.consts)), m_progress);
        // The tensors' base64 is decoded only now, so only now can it turn out to be damaged.
        for (const Diagnostic& problem : consts->check({}, m_progress))
            throw Failure(u"region %1, %2"_s.arg(stem, problem.place), problem.message);
        const auto add = [&](QLatin1StringView ending, QByteArray& text, bool isSerializerGraph) {
            m_result.outputs.push_back(
                {stem + ending, documentOf(std::move(text), isSerializerGraph)->withCompanion(consts)});
        };
        add("-nodes.json"_L1, files.nodes, false);
        m_result.outputs.back().changes = files.changes;
        m_result.outputs.push_back({stem + u"-consts.json"_s, consts});
        if (keepsIntermediate) {
            add(".graph.json"_L1, files.graph, true);
            add(".backend.json"_L1, files.backend, false);
        }
    }

    Progress& m_progress;
    QSet<QString> m_stems;
    QSet<Index> m_notedRecords;
    std::size_t m_notesSeen = 0;
    ConversionResult m_result;
};

class MarvellExport final : public Conversion {
public:
    QString id() const override { return u"marvell"_s; }
    QString title() const override { return u"Marvell export"_s; }
    QString description() const override
    {
        return u"Writes the files that Marvell's compiler reads, for each region that Marvell can take of a model."_s;
    }
    bool replacesSource() const override { return false; }

    std::vector<ConversionOption> options(const SourceDocument* document,
                                          const ConversionSettings& /*chosen*/) const override
    {
        if (isSerialized(document))
            return {};
        return {{.flag = kKeepFlag,
                 .label = u"Keep intermediate files"_s,
                 .help = u"Also write each region's .graph.json and .backend.json."_s,
                 .isSwitch = true}};
    }

    ConversionResult run(const DocumentPtr& document, const ConversionSettings& /*settings*/,
                         const OperatorRegistry& /*operators*/, Progress& progress) const override
    {
        return RegionExporter(progress).fromSerializerGraph(dynamic_cast<const RegionDocument&>(*document));
    }

    /// A partitioned module gives TVM's files, even where those compute something else.
    bool writesProgram(const SourceDocument& document, const ConversionSettings& /*settings*/) const override
    {
        return !isSerialized(&document) && !hasGlobalRegion(document);
    }

    bool takesOpaqueOperations() const override { return true; }

    ConversionResult writeProgram(const LiftedSource& source, const ConversionSettings& settings,
                                  const OperatorRegistry& operators, Progress& progress) const override
    {
        const bool keepsIntermediate = settings.value(kKeepFlag) == "true"_L1;
        const std::vector<Index> regions = marvellRegionsIn(source.graph);
        if (regions.empty())
            return RegionExporter(progress).fromPlainModel(source, keepsIntermediate, operators);
        return RegionExporter(progress).fromPartitionedModule({source, operators}, regions, keepsIntermediate);
    }
};

} // namespace

std::vector<bool> recordsInMarvellRegions(const Records& records, const Graph& graph, Progress& progress)
{
    std::vector<Index> regions = marvellRegionsIn(graph);
    for (Index& region : regions)
        region = graph.functions[region].record;
    return regions.empty() ? std::vector<bool>() : recordsBelow(records, std::move(regions), progress);
}

const Conversion& marvellExport()
{
    static const MarvellExport conversion;
    return conversion;
}

} // namespace irscope
