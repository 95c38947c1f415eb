#include "model/formats/tvm/to_relax/change_list.h"

#include "model/formats/tvm/to_relax/translation.h"

#include <QSet>

#include <algorithm>

namespace irscope::to_relax {
namespace {

const QString kStep = u"Relay → Relax"_s;
constexpr qsizetype kMostOperatorsNamed = 8;

/// A binding of the result.
struct Written {
    Index operation = kNone;
    Index record = kNone;
    std::string_view op; ///< empty for an item or a match_cast
    const char* note = nullptr;
};

class TranslationChanges : public ChangeList {
public:
    const std::vector<ChangeGroup>& groups() const override { return m_groups; }

    Change change(Index group, Index position) const override
    {
        const Members& members = m_members[group];
        if (members.nodes.empty())
            return members.others[position];
        const auto& [record, bindings] = members.nodes[position];
        const std::span<const Written> written = bindings.of(m_written);
        // The last call stands for the node in the result's drawing.
        const auto last =
            std::find_if(written.rbegin(), written.rend(), [](const Written& it) { return !it.op.empty(); });
        return {members.name, members.name, operatorsOf(written, false).join(u", "_s), record,
                last == written.rend() ? kNone : last->record};
    }

    void addNodes(const Program& program, const RecordTable& source, const RelaxFunction& function,
                  const std::vector<Index>& records)
    {
        for (std::size_t index = 0; index < records.size(); ++index) {
            const Expression& expression = function.expressions[index];
            if (records[index] != kNone && expression.isBound() && expression.operation != kNone)
                m_written.push_back({expression.operation, records[index], expression.op, expression.note});
        }
        if (!std::ranges::is_sorted(m_written, {}, &Written::operation))
            std::ranges::stable_sort(m_written, {}, &Written::operation);
        std::vector<Index> firstOf(program.operations.size() + 1);
        for (const Written& written : m_written)
            ++firstOf[written.operation + 1];
        for (std::size_t operation = 1; operation < firstOf.size(); ++operation)
            firstOf[operation] += firstOf[operation - 1];

        const Symbol ifType = source.findSymbol("relay.If");
        std::unordered_map<std::string, std::size_t> groupOf;
        std::string key;
        // The origins of the entry function come first, and end with its own.
        for (const Program::Origin& origin : program.origins) {
            const bool isInFile = origin.record < source.size();
            const std::string_view name = !isInFile                              ? ""
                                          : source.type(origin.record) == ifType ? "if"
                                                                                 : operatorName(source, origin.record);
            const Index first = firstOf[origin.operations.first];
            const Range bindings{first, firstOf[origin.operations.first + origin.operations.count] - first};
            if (!name.empty() || (!isInFile && bindings.count > 0)) {
                key.assign(name);
                for (const Written& written : bindings.of(m_written))
                    key.append(1, written.note ? '!' : ' ').append(written.op);
                const auto [group, isNew] = groupOf.try_emplace(key, m_groups.size());
                if (isNew)
                    addGroupOfNodes(printable(name), bindings.of(m_written));
                m_members[group->second].nodes.emplace_back(isInFile ? origin.record : kNone, bindings);
                ++m_groups[group->second].count;
            }
            if (origin.record == program.entry().record)
                break;
        }
    }

    void add(ChangeKind kind, const QString& reason, std::vector<Change> changes)
    {
        if (changes.empty())
            return;
        m_groups.push_back({kStep, reason, kind, static_cast<Index>(changes.size())});
        m_members.push_back({.others = std::move(changes)});
    }

private:
    struct Members {
        QString name;
        std::vector<std::pair<Index, Range>> nodes; ///< a record of the source, and its part of m_written
        std::vector<Change> others;
    };

    static QStringList operatorsOf(std::span<const Written> bindings, bool isDistinct)
    {
        QStringList names;
        for (const Written& written : bindings) {
            if (!written.op.empty())
                names << (written.op == "If" ? u"If"_s : u"relax."_s + decodedText(written.op));
        }
        if (isDistinct)
            names.removeDuplicates();
        return names;
    }

    void addGroupOfNodes(const QString& operatorText, std::span<const Written> bindings)
    {
        const QString name = operatorText.isEmpty() ? u"An operator that the upgrade to 0.19 adds"_s : operatorText;
        QStringList names = operatorsOf(bindings, true);
        const bool isOne = operatorsOf(bindings, false).size() == 1;
        if (const qsizetype more = names.size() - kMostOperatorsNamed; more > 1)
            names = names.first(kMostOperatorsNamed) << u"%1 more"_s.arg(more);
        QString reason = name + u" needs no operator: it changes nothing, is constant, or is not used."_s;
        if (!names.isEmpty())
            reason = u"%1 becomes %2."_s.arg(name, wordList(names));
        QStringList explanations;
        for (const Written& written : bindings) {
            if (written.note)
                explanations << QString::fromUtf8(written.note);
        }
        explanations.removeDuplicates();
        const bool keepsMeaning = !explanations.isEmpty();
        explanations.prepend(reason);
        m_groups.push_back({kStep, explanations.join(u' '),
                            isOne && !keepsMeaning ? ChangeKind::Renamed : ChangeKind::Rewritten, 0, keepsMeaning});
        m_members.push_back({name});
    }

    std::vector<ChangeGroup> m_groups;
    std::vector<Members> m_members;
    std::vector<Written> m_written;
};

QString textOfKey(const RecordTable& source, Index key)
{
    const RecordTable::Field* name = source.field(key, "name_hint");
    if (!name)
        return printable(source.leafText(key));
    const Index text = source.reference(name);
    return printable(source.typeName(text) == "runtime.String" ? source.leafText(text) : std::string(name->text()));
}

/// Of a map, or of a DictAttrs.
std::vector<Change> entriesOf(const RecordTable& source, Index holder, const QString& subject)
{
    const Index inner = source.reference(holder, "__dict__");
    const Index map = inner == kNone ? holder : inner;
    const std::span<const Index> items = source.items(map);
    const std::vector<std::string_view>* keys = source.keys(map);
    std::vector<Change> entries(keys ? std::min(keys->size(), items.size()) : items.size() / 2);
    for (std::size_t at = 0; at < entries.size(); ++at) {
        entries[at] = {subject,
                       keys ? printable((*keys)[at]) : textOfKey(source, items[2 * at]),
                       {},
                       keys ? items[at] : items[2 * at + 1]};
    }
    return entries;
}

void addFunctions(TranslationChanges& changes, const Program& program, const RecordTable& source,
                  std::vector<Diagnostic>& notes)
{
    // What the entry function's own nodes reach.
    std::vector<bool> isCalled(source.size());
    for (const Program::Origin& origin : program.origins) {
        if (origin.record == program.entry().record)
            break;
        if (const Index callee = source.reference(origin.record, "op"); callee != kNone)
            isCalled[callee] = true;
    }
    const Index root = source.header().root;
    const Index functions = source.reference(root, "functions");
    QSet<QString> called;
    std::vector<Change> inlined;
    for (Index record = 0; record < source.size(); ++record) {
        if (isCalled[record] && source.typeName(record).ends_with("GlobalVar"))
            called.insert(textOfKey(source, record));
        else if (isCalled[record] && source.typeName(record) == "relay.Function")
            inlined.push_back({u"function"_s, u"a fused or local function"_s, u"its operators"_s, record});
    }
    std::vector<Change> dropped;
    QStringList names;
    for (Change& function : entriesOf(source, functions == kNone ? root : functions, u"function"_s)) {
        if (called.contains(function.before)) {
            function.after = u"its operators"_s;
            inlined.push_back(std::move(function));
        } else if (function.sourceRecord != program.entry().record) {
            names << function.before;
            dropped.push_back(std::move(function));
        }
    }
    const QString entry = printable(program.entry().name);
    changes.add(ChangeKind::Rewritten, u"A function that %1 calls is written out at each call."_s.arg(entry),
                std::move(inlined));
    changes.add(ChangeKind::Dropped, u"Only %1 is carried over, and no other global function."_s.arg(entry),
                std::move(dropped));
    if (!names.isEmpty()) {
        notes.push_back(
            {Severity::Warning,
             {},
             u"only %1 becomes Relax, so the result lacks %2"_s.arg(entry, elided(names.join(u", "_s), 200))});
    }
}

/// One change for all the records of a type, since they are as many as the nodes.
void addCount(TranslationChanges& changes, qint64 count, const QString& noun, const QString& reason)
{
    if (count > 0)
        changes.add(ChangeKind::Dropped, reason, {{noun, counted(count, noun)}});
}

void addLosses(TranslationChanges& changes, const Program& program, const RecordTable& source)
{
    const Index root = source.header().root;
    std::vector<Change> attributes =
        entriesOf(source, source.reference(program.entry().record, "attrs"), u"function attribute"_s);
    std::erase_if(attributes, [](const Change& it) { return it.before == u"global_symbol"; });
    if (source.reference(root, "functions") != kNone)
        std::ranges::move(entriesOf(source, source.reference(root, "attrs"), u"module attribute"_s),
                          std::back_inserter(attributes));
    changes.add(ChangeKind::Dropped, u"The attributes of the module and of its functions are not carried over."_s,
                std::move(attributes));
    changes.add(ChangeKind::Dropped, u"Relax has no data types, and the result uses none."_s,
                entriesOf(source, source.reference(root, "type_definitions"), u"data type"_s));

    std::vector<qint64> counts(source.symbolCount());
    for (Index record = 0; record < source.size(); ++record)
        ++counts[source.type(record)];
    const auto countOf = [&](std::string_view type) {
        const Symbol symbol = source.findSymbol(type);
        return symbol == kNone ? 0 : counts[symbol];
    };
    addCount(changes, countOf("Span") + countOf("relay.Span"), u"span"_s,
             u"Spans, which place a node in a text or in an imported model, are not carried over."_s);
    addCount(changes, countOf("Target"), u"target"_s, u"Devices and targets are not carried over."_s);
}

} // namespace

std::shared_ptr<const ChangeList> listChanges(const Program& program, const RecordTable& source,
                                              const RelaxFunction& function, const std::vector<Index>& records,
                                              std::vector<Diagnostic>& notes)
{
    auto changes = std::make_shared<TranslationChanges>();
    changes->addNodes(program, source, function, records);
    addFunctions(*changes, program, source, notes);
    addLosses(*changes, program, source);
    return changes;
}

} // namespace irscope::to_relax
