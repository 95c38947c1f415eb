#include "model/formats/onnx/export/export_log.h"

#include "model/graph/graph.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace irscope::onnx_export {
namespace {

constexpr std::size_t kMostPartsListed = 12;

/// In the order of the groups.
enum class Fate { OneNode, SeveralNodes, Merged, Computed, NoNode, Initializer, Input };

class ExportLog final : public ChangeList {
public:
    ExportLog(const LiftedSource& source, WrittenModel written, QHash<Index, Index> mergedInto)
        : m_written(std::move(written))
        , m_mergedInto(std::move(mergedInto))
        , m_recordCount(source.document.records().count())
    {
        m_partsOf = {m_recordCount, [&](auto add) {
                         for (Index part = 0; part < m_written.parts.size(); ++part) {
                             if (m_written.parts[part].record < m_recordCount)
                                 add(m_written.parts[part].record, part);
                         }
                     }};
        std::map<Key, std::vector<Entry>> entries;
        for (const Node& node : source.graph.nodes) {
            const bool isParameter = node.kind == NodeKind::Input && node.function != source.graph.entry;
            if (node.record < m_recordCount && node.kind != NodeKind::Output && !isParameter)
                entries[keyOf(node)].push_back({node.id, nameOf(node), node.record});
        }
        const QString step = dialectName(source.document.dialect()) + u" → ONNX"_s;
        for (auto& [key, group] : entries) {
            m_groups.push_back({step, reasonFor(key), ChangeKind::Rewritten, static_cast<Index>(group.size())});
            m_entries.emplace_back(std::get<Fate>(key), std::move(group));
        }
    }

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }

    Change change(Index group, Index position) const override
    {
        const Fate fate = m_entries[group].first;
        const Entry& entry = m_entries[group].second[position];
        const onnx::GraphProto& graph = m_written.document->model().graph();
        Change change{entry.id, entry.name, u"no node"_s, entry.record};
        const auto leadTo = [&](const QString& what, const auto& message) {
            change.after = what + u' ' + printable(message.name());
            change.resultRecord = m_written.document->recordOf(message);
        };
        if (fate == Fate::Input) {
            leadTo(u"input"_s, graph.input(m_written.inputs.value(entry.record)));
        } else if (fate == Fate::Initializer || fate == Fate::Computed) {
            leadTo(u"initializer"_s, graph.initializer(m_written.initializers.value(entry.record)));
        } else if (fate == Fate::Merged) {
            const onnx::NodeProto& node = *principalOf(m_mergedInto.value(entry.record));
            leadTo(u"part of "_s + printable(node.op_type()), node);
        } else if (fate != Fate::NoNode) {
            const std::span<const Index> parts = m_partsOf[entry.record];
            QStringList types;
            for (const Index part : parts.first(std::min(parts.size(), kMostPartsListed)))
                types << printable(m_written.parts[part].node->op_type());
            change.after = types.join(u", "_s);
            if (parts.size() > kMostPartsListed)
                change.after += u" and %1 more"_s.arg(parts.size() - kMostPartsListed);
            change.resultRecord = m_written.document->recordOf(*principalOf(entry.record));
        }
        return change;
    }

private:
    /// The source's operator and ONNX's, where the reason names them.
    using Key = std::tuple<Fate, QString, std::string_view>;
    struct Entry {
        QString id;
        QString name;
        Index record = kNone;
    };

    static QString nameOf(const Node& node)
    {
        return !node.op.isEmpty() ? node.op : node.kind == NodeKind::Input ? u"input"_s : u"constant"_s;
    }

    /// Null if the record has no ONNX node.
    const onnx::NodeProto* principalOf(Index record) const
    {
        for (const Index part : record < m_recordCount ? m_partsOf[record] : std::span<const Index>()) {
            if (m_written.parts[part].isPrincipal)
                return m_written.parts[part].node;
        }
        return nullptr;
    }

    Key keyOf(const Node& node) const
    {
        if (const onnx::NodeProto* host = principalOf(m_mergedInto.value(node.record, kNone)))
            return {Fate::Merged, nameOf(node), host->op_type()};
        if (m_written.inputs.contains(node.record))
            return {Fate::Input, {}, {}};
        const bool isStored = node.kind == NodeKind::Input || node.kind == NodeKind::Constant;
        const onnx::NodeProto* principal = principalOf(node.record);
        if ((isStored || !principal) && m_written.initializers.contains(node.record))
            return {isStored ? Fate::Initializer : Fate::Computed, {}, {}};
        if (!principal)
            return {Fate::NoNode, {}, {}};
        if (m_partsOf[node.record].size() == 1)
            return {Fate::OneNode, nameOf(node), principal->op_type()};
        return {Fate::SeveralNodes, nameOf(node),
                isLayerOrControl(principal->op_type()) ? std::string_view(principal->op_type()) : ""};
    }

    static QString reasonFor(const Key& key)
    {
        const QString from = printable(std::get<QString>(key));
        const QString to = printable(std::get<std::string_view>(key));
        switch (std::get<Fate>(key)) {
        case Fate::OneNode:
            return u"%1 becomes %2."_s.arg(from, to);
        case Fate::SeveralNodes:
            return to.isEmpty() ? from + u" becomes several nodes."_s
                                : u"%1 becomes %2, with other nodes around it."_s.arg(from, to);
        case Fate::Merged:
            return u"%1 becomes part of the %2 before it."_s.arg(from, to);
        case Fate::Computed:
            return u"What depends on no input is computed ahead, and becomes an initializer."_s;
        case Fate::NoNode:
            return u"No node is needed: it only passes values on, its neighbours do its work, or no result uses it."_s;
        case Fate::Initializer:
            return u"A weight or a constant becomes an initializer."_s;
        case Fate::Input:
            break;
        }
        return u"An input, or a weight without values, stays an input."_s;
    }

    WrittenModel m_written;
    QHash<Index, Index> m_mergedInto;
    Index m_recordCount;
    IndexLists m_partsOf; ///< by record
    std::vector<ChangeGroup> m_groups;
    std::vector<std::pair<Fate, std::vector<Entry>>> m_entries; ///< by group
};

} // namespace

std::shared_ptr<const ChangeList> logOf(const LiftedSource& source, WrittenModel written,
                                        QHash<Index, Index> mergedInto)
{
    return std::make_shared<const ExportLog>(source, std::move(written), std::move(mergedInto));
}

} // namespace irscope::onnx_export
