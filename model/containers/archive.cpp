#include "model/containers/archive.h"

#include "model/containers/database.h"
#include "model/containers/log.h"
#include "model/containers/members.h"
#include "model/core/text.h"
#include "model/graph/graph.h"
#include "model/registry/operator_registry.h"
#include "model/verify/runnable.h"

#include <QDir>
#include <QRegularExpression>
#include <QSet>

#include <algorithm>

namespace irscope::containers {
namespace {

const QString kWeightsFormat = u"tvm-params"_s;
/// What says more about a model comes first. The empty one stands for every other format.
const QStringList kFormatOrder{u"tvm-ir"_s,    u"relay-text"_s, u"onnx"_s, u"tosa"_s,     u"mlir"_s,
                               u"tvm-graph"_s, u"marvell"_s,    QString(), kWeightsFormat};
const QStringList kTakersOfWeights{u"tvm-ir"_s, u"relay-text"_s, u"tvm-graph"_s};

/// With its slash, or empty.
QString folderOfMember(const QString& name)
{
    return name.left(name.lastIndexOf(u'/') + 1);
}

/// From the nearest to the top, which is empty.
QStringList foldersAround(const QString& name)
{
    QStringList folders{folderOfMember(name)};
    while (!folders.back().isEmpty())
        folders << folderOfMember(folders.back().chopped(1));
    return folders;
}

QString stemOfMember(const QString& name)
{
    return QFileInfo(name).completeBaseName();
}

struct Listed {
    QString name;
    const Format* format = nullptr; ///< null for a graph that is broken before its format shows
    QString weights;
    /// A module of a log or a database among the members.
    CollectionPtr inner;
    Index innerModule = 0;

    QString formatId() const { return format ? format->id : QString(); }
    auto order() const
    {
        const qsizetype rank = kFormatOrder.indexOf(kFormatOrder.contains(formatId()) ? formatId() : QString());
        return std::tuple(rank, name.count(u'/'), name.endsWith("-consts.json"_L1));
    }
};

/// A graph takes the weights of its own stem, or else the only ones that no other graph is named after, from the
/// nearest folder around it that has any. That covers every layout of Model Library Format.
void pairWithWeights(std::vector<Listed>& graphs, const QStringList& weights)
{
    QSet<QString> graphStems;
    for (const Listed& graph : graphs)
        graphStems << folderOfMember(graph.name) + stemOfMember(graph.name);
    QHash<QString, QStringList> byStem;
    QHash<QString, QStringList> unclaimed;
    for (const QString& name : weights) {
        const QString place = folderOfMember(name) + stemOfMember(name);
        for (const QString& folder : foldersAround(name)) {
            if (!graphStems.contains(place) || folder == folderOfMember(name))
                byStem[folder + stemOfMember(name)] << name;
            if (!graphStems.contains(place))
                unclaimed[folder] << name;
        }
    }
    for (Listed& graph : graphs) {
        for (const QString& folder :
             kTakersOfWeights.contains(graph.formatId()) ? foldersAround(graph.name) : QStringList()) {
            const QString place = folder + stemOfMember(graph.name);
            QStringList found = byStem.value(place, unclaimed.value(folder));
            if (found.size() > 1 && found.contains(place + u".params"_s))
                found = {place + u".params"_s};
            if (found.size() == 1)
                graph.weights = found.front();
            if (!found.isEmpty())
                break;
        }
    }
}

bool fillsAnInput(const SourceDocument& whole, Progress& progress)
{
    std::vector<Diagnostic> ignored;
    const Graph graph = whole.buildGraph(OperatorRegistry(), ignored, progress);
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
        return node.kind == NodeKind::Input && graph.mainValue(node) && graph.mainValue(node)->tensor;
    });
}

class Archive : public Collection {
public:
    Archive(std::shared_ptr<const Members> members, std::vector<Listed> listed, const Readers& readers)
        : m_members(std::move(members))
        , m_listed(std::move(listed))
        , m_readers(readers)
    {
        files << m_members->path();
        const QString stem = stemFor(m_members->path());
        for (const Listed& each : m_listed) {
            if (each.inner) {
                const Module& own = each.inner->modules[each.innerModule];
                modules.push_back({each.name + u": "_s + own.name, own.fileName, own.line, own.detail, {}, own.tuning});
                continue;
            }
            const QString fileName = each.name.section(u'/', -1);
            modules.push_back({.name = each.name,
                               .fileName = stemOfMember(fileName) == stem ? fileName : stem + u'-' + fileName,
                               .detail = each.format ? each.format->name.section(u" ("_s, 0, 0) : u"damaged"_s});
        }
    }

    Kind kind() const override { return Kind::Archive; }

    OpenedModule open(Index module, bool attachesWeights, Progress& progress) const override
    {
        const Listed& listed = m_listed.at(module);
        if (listed.inner)
            return listed.inner->open(listed.innerModule, attachesWeights, progress);
        OpenedModule opened{m_readers.read(withNeighbours(m_members, listed.name, progress), progress)};
        if (!attachesWeights)
            return opened;
        QString weights = listed.weights;
        for (const QString& path : weights.isEmpty() ? opened.document->companionPaths() : QStringList()) {
            const QString name = QDir::cleanPath(path.mid(m_members->path().size() + 1));
            if (m_members->contains(name) && (name.endsWith(".params"_L1) || name.endsWith(".json"_L1)))
                weights = name;
        }
        if (!weights.isEmpty() && weights != listed.name)
            attach(opened, weights, progress);
        return opened;
    }

private:
    void attach(OpenedModule& opened, const QString& name, Progress& progress) const
    {
        try {
            const DocumentPtr weights = m_readers.read(m_members->read(name, progress), progress);
            DocumentPtr whole = opened.document->withCompanion(weights);
            if (!whole || (weights->dialect() == Dialect::Weights && weights->records().count() == 0))
                return;
            // Model Library Format has the program as it was imported, and the weights as they were compiled.
            if (weights->formatId() == kWeightsFormat && !fillsAnInput(*whole, progress)) {
                opened.notes.push_back(
                    {Severity::Note,
                     {},
                     u"%1 is not attached, since none of its weights is named after an input of this module"_s.arg(
                         printable(name))});
                return;
            }
            opened.notes.push_back({Severity::Note, {}, u"%1 is attached"_s.arg(printable(name))});
            opened.document = std::move(whole);
            opened.weights = weights;
            opened.weightsPath = m_members->path() + u'/' + name;
        } catch (const Failure& failure) {
            opened.notes.push_back(
                {Severity::Warning, {}, u"%1 is not attached: %2"_s.arg(printable(name), failure.diagnostic().text())});
        }
    }

    std::shared_ptr<const Members> m_members;
    std::vector<Listed> m_listed;
    Readers m_readers;
};

/// Sorts the members into graphs, weights, and logs and databases.
class MemberSurvey {
public:
    MemberSurvey(Members members, const Readers& readers, const Limits& limits, Progress& progress)
        : m_members(std::make_shared<const Members>(std::move(members)))
        , m_readers(readers)
        , m_limits(limits)
        , m_progress(progress)
    {
    }

    CollectionPtr collection() &&
    {
        for (const QString& name : m_members->names()) {
            m_progress.beginStage(u"Looking for models"_s);
            try {
                sort(name);
            } catch (const NoModule&) {
                continue;
            } catch (const Failure&) {
                keepIfNamedAsGraph(name);
            }
        }
        if (m_graphs.empty() && m_weights.isEmpty() && m_inner.size() == 1)
            return m_inner.front().inner;
        std::vector<Listed> listed = ordered();
        if (listed.empty())
            refuse();
        return std::make_shared<const Archive>(m_members, std::move(listed), m_readers);
    }

private:
    void sort(const QString& name)
    {
        const SourcePtr source = m_members->read(name, m_progress);
        if (holdsTuningRecords(*source))
            return;
        const CollectionPtr inner =
            holdsWorkloads(*source) ? listDatabase(withNeighbours(m_members, name, m_progress), m_readers, m_progress)
                                    : listLog(source, m_readers, m_progress, m_limits);
        if (inner) {
            m_inner.push_back({.name = name, .inner = inner});
            return;
        }
        const Format* format = m_readers.formatOf(*source);
        if (name.endsWith(".params"_L1) || (format && format->id == kWeightsFormat))
            m_weights << name;
        else if (format)
            m_graphs.push_back({name, format});
        else
            keepIfNamedAsGraph(name);
    }

    /// So that opening it tells what is wrong, rather than its weights or another model standing in for it.
    void keepIfNamedAsGraph(const QString& name)
    {
        static const QRegularExpression kGraphName(
            uR"((\.graph|\.relay|(^|/)(graph\.json|mod\.json|model\.json|relay\.txt))$)"_s);
        if (name.contains(kGraphName))
            m_graphs.push_back({name});
    }

    std::vector<Listed> ordered()
    {
        std::vector<Listed> listed = std::move(m_graphs);
        pairWithWeights(listed, m_weights);
        std::ranges::stable_sort(listed, {}, &Listed::order);
        // Weights are a module of their own unless they surely go with another.
        QSet<QString> taken;
        for (const Listed& graph : listed) {
            if (graph.formatId() != "relay-text"_L1)
                taken << graph.weights;
        }
        for (const Listed& each : m_inner) {
            for (Index module = 0; module < each.inner->modules.size(); ++module)
                listed.push_back({.name = each.name, .inner = each.inner, .innerModule = module});
        }
        for (const QString& name : std::as_const(m_weights)) {
            if (taken.contains(name))
                continue;
            if (const Format* format = m_readers.claimant(*m_members->read(name, m_progress)))
                listed.push_back({name, format});
        }
        return listed;
    }

    [[noreturn]] void refuse() const
    {
        QStringList names = m_members->names();
        if (m_members->holdsCode())
            names.prepend(u"code"_s);
        const QString subject = m_members->isFolder() ? u"folder"_s : u"archive"_s;
        throw NoModule(names.isEmpty() ? u"this %1 is empty"_s.arg(subject)
                                       : u"this %1 holds no model that irscope reads, only %2"_s.arg(
                                           subject, elided(printable(someOf(names)), 300)));
    }

    std::shared_ptr<const Members> m_members;
    const Readers& m_readers;
    const Limits& m_limits;
    Progress& m_progress;
    std::vector<Listed> m_graphs;
    QStringList m_weights;
    std::vector<Listed> m_inner;
};

} // namespace

CollectionPtr listArchive(const SourcePtr& source, const Readers& readers, Progress& progress, const Limits& limits)
{
    return MemberSurvey(Members::ofArchive(*source, limits, progress), readers, limits, progress).collection();
}

CollectionPtr listFolder(const QString& folder, const Readers& readers, Progress& progress, const Limits& limits)
{
    return MemberSurvey(Members::ofFolder(folder, limits, progress), readers, limits, progress).collection();
}

bool isUnpackedArchive(const QString& folder)
{
    const QDir top(folder);
    if (top.exists(u"metadata.json"_s) && (top.exists(u"parameters"_s) || top.exists(u"codegen"_s)))
        return true;
    // Other models beside it make it a folder of models.
    return std::ranges::any_of(QStringList{u"model"_s, u"mod"_s}, [&](const QString& stem) {
        return top.exists(stem + u".params"_s)
               && top.entryList({u"*.json"_s}, QDir::Files | QDir::AllDirs | QDir::NoDotAndDotDot)
                      == QStringList{stem + u".json"_s};
    });
}

} // namespace irscope::containers
