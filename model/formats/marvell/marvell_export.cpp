#include "model/formats/marvell/marvell_export.h"

#include "model/analysis/weights.h"
#include "model/core/text.h"
#include "model/formats/marvell/backend_steps.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/region_check.h"
#include "model/formats/marvell/region_document.h"
#include "model/formats/marvell/region_serializer.h"
#include "model/formats/marvell/support_forecast.h"

#include <QSet>

#include <numeric>

namespace irscope {
namespace {

using namespace marvell;

const QString kKeepFlag = u"keep-intermediate"_s;

bool isSerialized(const SourceDocument* document)
{
    return document && document->dialect() == Dialect::SerializerGraph;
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
        const BackendSteps steps(nodes, std::move(records), m_result.notes, m_progress);
        m_result.outputs.push_back({stem + u".backend.json"_s, documentOf(steps.root(), false), steps.changes()});
        m_result.notes.push_back({Severity::Note,
                                  {},
                                  u"a serializer graph holds no weights, so only the backend file can be made"_s,
                                  kNone,
                                  u"export the partitioned module to get the nodes and consts files that Marvell's "
                                  "compiler reads"_s});
        return std::move(m_result);
    }

    ConversionResult fromModule(const SourceDocument& module, bool keepsIntermediate,
                                const OperatorRegistry& operators) &&
    {
        std::vector<Diagnostic> drawingNotes;
        Graph graph = module.buildGraph(operators, drawingNotes, m_progress);
        std::vector<Index> regions;
        for (Index function = 0; function < graph.functions.size(); ++function) {
            if (isMarvellRegion(graph, function))
                regions.push_back(function);
        }
        if (regions.empty()) {
            markWeights(graph, operators);
            throw Failure(u"the module has no Marvell region. Forecast: %1. Partition it with "
                          "tvm.relay.op.contrib.mrvl.partition_for_mrvl(mod, params), and save the result with "
                          "tvm.ir.save_json"_s.arg(
                              summarizeMarvellSupport(graph, forecastMarvellSupport(graph, operators, m_progress))));
        }
        m_progress.beginStage(u"Exporting regions"_s);
        for (const Index region : regions)
            addRegion(serializeRegion(graph, region, m_result.notes, m_progress), keepsIntermediate);
        return std::move(m_result);
    }

private:
    QString claimStem(const NodeList& region)
    {
        const QString symbol = region.root()["symbol"_L1].toString();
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

    DocumentPtr documentOf(const QJsonObject& root, bool isSerializerGraph) const
    {
        return std::make_shared<const RegionDocument>(Source::fromBytes(indentedJson(root)), isSerializerGraph,
                                                      m_progress);
    }

    void addRegion(SerializedRegion region, bool keepsIntermediate)
    {
        const NodeList nodes(region.root, m_progress);
        const QString stem = claimStem(nodes);
        for (Diagnostic problem : contradictions(nodes, true, m_progress)) {
            problem.place = u"region %1, %2"_s.arg(stem, problem.place);
            problem.record =
                problem.record < region.sourceRecords.size() ? region.sourceRecords[problem.record] : kNone;
            if (std::ranges::find(m_result.notes, problem.record, &Diagnostic::record) == m_result.notes.end())
                m_result.notes.push_back(std::move(problem));
        }
        BackendSteps steps(nodes, std::move(region.sourceRecords), m_result.notes, m_progress);
        const QJsonObject backend = keepsIntermediate ? steps.root() : QJsonObject();
        const DocumentPtr consts = readConsts(Source::fromBytes(steps.nameConstants(region.constants)), m_progress);
        // The tensors' base64 is decoded only now, so only now can it turn out to be damaged.
        for (const Diagnostic& problem : consts->check({}, m_progress))
            throw Failure(u"region %1, %2"_s.arg(stem, problem.place), problem.message);
        const auto add = [&](QLatin1StringView ending, const QJsonObject& root, bool isSerializerGraph) {
            m_result.outputs.push_back({stem + ending, documentOf(root, isSerializerGraph)->withCompanion(consts)});
        };
        add("-nodes.json"_L1, steps.root(), false);
        m_result.outputs.back().changes = steps.changes();
        m_result.outputs.push_back({stem + u"-consts.json"_s, consts});
        if (keepsIntermediate) {
            add(".graph.json"_L1, region.root, true);
            add(".backend.json"_L1, backend, false);
        }
    }

    Progress& m_progress;
    QSet<QString> m_stems;
    ConversionResult m_result;
};

class MarvellExport final : public Conversion {
public:
    QString id() const override { return u"marvell"_s; }
    QString title() const override { return u"Marvell export"_s; }
    QString description() const override
    {
        return u"Writes the files that Marvell's compiler reads, for each region of a partitioned Relay module."_s;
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

    ConversionResult run(const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress) const override
    {
        if (isSerialized(document.get()))
            return RegionExporter(progress).fromSerializerGraph(static_cast<const RegionDocument&>(*document));
        return RegionExporter(progress).fromModule(*document, settings.value(kKeepFlag) == "true"_L1, operators);
    }
};

} // namespace

std::vector<bool> recordsInMarvellRegions(const Records& records, const Graph& graph, Progress& progress)
{
    std::vector<Index> regions;
    for (Index function = 0; function < graph.functions.size(); ++function) {
        if (isMarvellRegion(graph, function))
            regions.push_back(graph.functions[function].record);
    }
    return regions.empty() ? std::vector<bool>() : recordsBelow(records, std::move(regions), progress);
}

const Conversion& marvellExport()
{
    static const MarvellExport conversion;
    return conversion;
}

} // namespace irscope
