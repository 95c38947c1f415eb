#include "model/containers/database_upgrade.h"

#include "model/core/text.h"
#include "model/graph/graph.h"

#include <QVersionNumber>

#include <algorithm>

namespace irscope::containers {
namespace {

/// From here on, TVM computes each hash anew when it loads a database. Before, it refuses one that differs.
const QVersionNumber kFirstToRehash(0, 12);

QVersionNumber releaseNumber(const std::optional<QString>& version)
{
    return QVersionNumber::fromString(version.value_or(QString()));
}

/// Only there to be written.
class WorkloadFile : public SourceDocument, private Records {
public:
    WorkloadFile(QByteArray lines, std::optional<QString> release)
        : m_lines(std::move(lines))
        , m_release(std::move(release))
    {
    }

    QString formatId() const override { return u"metaschedule-workloads"_s; }
    QString formatName() const override { return u"MetaSchedule workloads"_s; }
    Dialect dialect() const override { return Dialect::OtherTvmIr; }
    std::optional<QString> version() const override { return m_release; }
    const Records& records() const override { return *this; }
    Graph buildGraph(const OperatorRegistry&, std::vector<Diagnostic>&, Progress&) const override { return {}; }
    std::vector<Diagnostic> check(const QString&, Progress&) const override { return {}; }
    void write(QIODevice& device, Progress&) const override { writeAll(device, viewOf(m_lines)); }

private:
    Index count() const override { return 0; }
    QString typeName(Index) const override { return {}; }
    QString summary(Index) const override { return {}; }
    Index entryCount(Index) const override { return 0; }
    RecordEntry entry(Index, Index) const override { return {}; }
    void appendTargets(Index, std::vector<Index>&) const override {}

    QByteArray m_lines;
    std::optional<QString> m_release;
};

/// The changes of all workloads, with those of one step and reason together.
class WorkloadChanges : public ChangeList {
public:
    explicit WorkloadChanges(std::vector<std::shared_ptr<const ChangeList>> lists)
        : m_lists(std::move(lists))
    {
        std::vector<Share> shares;
        for (Index workload = 0; workload < m_lists.size(); ++workload) {
            for (Index group = 0; m_lists[workload] && group < m_lists[workload]->groups().size(); ++group)
                shares.push_back({workload, group});
        }
        std::ranges::stable_sort(shares, std::less(), [&](const Share& share) {
            const ChangeGroup& group = groupOf(share);
            return std::tuple(releaseNumber(group.step), group.step, !group.keepsMeaning, group.reason);
        });
        for (Share& share : shares) {
            const ChangeGroup& group = groupOf(share);
            if (m_groups.empty() || m_groups.back().step != group.step || m_groups.back().reason != group.reason) {
                m_groups.push_back(group);
                m_groups.back().count = 0;
                m_shares.emplace_back();
            }
            share.first = m_groups.back().count;
            m_groups.back().count += group.count;
            m_shares.back().push_back(share);
        }
    }

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override
    {
        const Share& share = *std::prev(std::ranges::upper_bound(m_shares[group], position, {}, &Share::first));
        Change own = m_lists[share.workload]->change(share.group, position - share.first);
        own.subject.prepend(u"workload %1: "_s.arg(share.workload));
        return own;
    }

private:
    struct Share {
        Index workload = 0;
        Index group = 0;
        Index first = 0; ///< the position of its first change in the joint group
    };

    const ChangeGroup& groupOf(const Share& share) const { return m_lists[share.workload]->groups()[share.group]; }

    std::vector<std::shared_ptr<const ChangeList>> m_lists;
    std::vector<ChangeGroup> m_groups;
    std::vector<std::vector<Share>> m_shares;
};

void noteWhatStays(const QVersionNumber& oldest, const QVersionNumber& target, std::vector<Diagnostic>& notes)
{
    notes.push_back({Severity::Note,
                     {},
                     u"every workload keeps its line, so the file of tuning records, which is not rewritten, still "
                     "points at the right ones"_s});
    if (target >= kFirstToRehash) {
        notes.push_back({Severity::Note,
                         {},
                         u"the stored hashes are kept as they were: only TVM can compute them, and from 0.12 on it "
                         "does so again whenever it loads the database"_s});
    } else {
        notes.push_back({Severity::Warning,
                         {},
                         u"the stored hashes are kept as they were, since only TVM can compute them, and before 0.12 "
                         "it refuses a workload whose hash has changed"_s,
                         kNone,
                         u"upgrade to 0.12 or later"_s});
    }
    if (oldest.minorVersion() < target.minorVersion()) {
        notes.push_back({Severity::Warning,
                         {},
                         u"the tuning records keep their release's schedule instructions and target options, and TVM "
                         "refuses those that it has changed since, such as link-params from 0.10 on and GetBlock from "
                         "0.24 on"_s});
    }
}

} // namespace

ConversionResult upgradeWorkloads(const Database& database,
                                  const std::function<ConversionResult(const DocumentPtr&)>& upgrade,
                                  Progress& progress)
{
    ConversionResult whole;
    QByteArray lines;
    std::vector<std::shared_ptr<const ChangeList>> changes;
    std::optional<QString> release;
    QVersionNumber oldest;
    QSet<QString> said;
    for (Index workload = 0; workload < database.modules.size(); ++workload) {
        const QString line = u"line %1"_s.arg(database.modules[workload].line);
        const auto onLine = [&](const QString& place) { return place.isEmpty() ? line : line + u", "_s + place; };
        const DocumentPtr source = database.open(workload, false, progress).document;
        oldest = workload ? std::min(oldest, releaseNumber(source->version())) : releaseNumber(source->version());
        try {
            const ConversionResult result = upgrade(source);
            const ConversionOutput& output = result.outputs.front();
            lines += database.lineWith(workload,
                                       bytesWritten([&](QIODevice& json) { output.document->write(json, progress); }));
            changes.push_back(output.changes);
            release = output.document->version();
            for (const Diagnostic& note : result.notes) {
                if (note.severity != Severity::Note || !said.contains(note.message))
                    whole.notes.push_back({note.severity, onLine(note.place), note.message, kNone, note.remedy});
                said << note.message;
            }
        } catch (const Failure& failure) {
            throw Failure(onLine(failure.diagnostic().place), failure.diagnostic().message);
        }
    }
    noteWhatStays(oldest, releaseNumber(release), whole.notes);
    whole.outputs.push_back({{},
                             std::make_shared<const WorkloadFile>(std::move(lines), std::move(release)),
                             std::make_shared<const WorkloadChanges>(std::move(changes))});
    return whole;
}

} // namespace irscope::containers
