#include "model/formats/tosa/module_comparison.h"

#include <QHash>

#include <array>

namespace irscope::tosa {
namespace {

constexpr qsizetype kLongestText = 400;
constexpr std::size_t kLeadingValues = 6;

/// A part of a module, in terms that do not depend on its position.
struct Item {
    QString subject;
    QString text;
    const Tensor* data = nullptr;
    Index record = kNone;
};

class Inventory {
public:
    Inventory(const Module& module, Progress& progress)
        : m_module(module)
        , m_program(module.program)
    {
        add({u"MLIR release"_s, module.target(), nullptr, 0});
        add({u"tosa.description"_s, module.description(), nullptr, 0});
        add({u"tosa.fbs_version"_s, m_program.version.text(), nullptr, 0});
        for (const Variable& variable : m_program.variables) {
            const SsaValue& value = m_program.values[variable.value];
            add({u"variable "_s + quoted(value.name), qt(mlirText(value.type)), variable.initial.get(), value.record});
        }
        for (Index index = 0; index < m_program.regions.size(); ++index) {
            const Region& region = m_program.regions[index];
            const QString place = m_program.isNested(index) ? u" in "_s + quoted(region.name) : QString();
            add({u"inputs"_s + place, list(region.arguments, true), nullptr, region.record});
            for (const Index operation : region.operations) {
                progress.poll();
                addOperation(m_program.operations[operation], place);
            }
            add({u"outputs"_s + place, list(region.results, true), nullptr, module.endRecords[index]});
        }
    }

    /// The subject, and how many earlier items have it.
    using Key = std::pair<QString, int>;
    std::vector<std::pair<Key, Item>> items;

private:
    void add(Item item)
    {
        const int earlier = m_counts[item.subject]++;
        items.emplace_back(Key(item.subject, earlier), std::move(item));
    }

    bool isAdded(const Operation& operation) const { return m_module.parts[operation.record].isAdded; }

    /// What the import added has no name, and is spelt out where it is used.
    QString spell(Index index) const
    {
        const SsaValue& value = m_program.values[index];
        if (!value.name.isEmpty() || value.producer == kNone)
            return printable(value.name);
        if (const std::optional<Ints> numbers = m_program.constantOf(index))
            return listValue(*numbers).text();
        const Operation& producer = m_program.operations[value.producer];
        return isAdded(producer) ? call(producer) : producer.op->name();
    }

    QString list(const std::vector<Index>& values, bool withTypes) const
    {
        QStringList parts;
        for (const Index value : values)
            parts << (withTypes ? spell(value) + u": "_s + qt(mlirText(m_program.values[value].type)) : spell(value));
        return parts.join(u", "_s);
    }

    QString call(const Operation& operation) const
    {
        QString text = operation.op->name() + u'(' + list(operation.operands, false) + u')';
        for (const Attribute& attribute : operatorOf(operation).attributes)
            text += u' ' + attribute.name + u'=' + printable(readable(attribute.value).text());
        return text;
    }

    void addOperation(const Operation& operation, const QString& place)
    {
        const SsaValue* first = operation.results.empty() ? nullptr : &m_program.values[operation.results.front()];
        const bool isNamed = first && !first->name.isEmpty();
        if (!isNamed && isAdded(operation))
            return;
        QString text = call(operation);
        for (const Index result : operation.results)
            text += u" : "_s + qt(mlirText(m_program.values[result].type));
        add({(isNamed ? u"tensor "_s + quoted(first->name) : operation.op->name()) + place, text,
             operatorOf(operation).value.get(), operation.record});
    }

    const Module& m_module;
    const TosaProgram& m_program;
    QHash<QString, int> m_counts;
};

QString shown(const Item& item)
{
    QString text = elided(item.text, kLongestText);
    if (!item.data)
        return text;
    const std::vector<QString> values = item.data->leadingValues(kLeadingValues);
    return u"%1 = [%2%3]"_s.arg(text, QStringList(values.begin(), values.end()).join(u", "_s),
                                item.data->elementCount() > std::ssize(values) ? u", …"_s : QString());
}

class Differences final : public ChangeList {
public:
    enum Group { Attributes, Added, Removed, Changed, Values };

    void add(Group group, const Item* before, const Item* after)
    {
        m_changes[group].push_back({(after ? after : before)->subject, before ? shown(*before) : QString(),
                                    after ? shown(*after) : QString(), before ? before->record : kNone,
                                    after ? after->record : kNone});
    }

    void finish()
    {
        const std::array<std::pair<QString, ChangeKind>, 5> wordings{{
            {u"The module's attributes are those of the imported file."_s, ChangeKind::Rewritten},
            {u"Only the imported file has this."_s, ChangeKind::Filled},
            {u"The imported file no longer has this."_s, ChangeKind::Dropped},
            {u"The imported file has other operands, attributes or types here."_s, ChangeKind::Rewritten},
            {u"The imported file has other values for this constant."_s, ChangeKind::Rewritten},
        }};
        for (std::size_t group = 0; group < wordings.size(); ++group) {
            if (const auto count = static_cast<Index>(m_changes[group].size()))
                m_groups.push_back({u"Import"_s, wordings[group].first, wordings[group].second, count});
        }
        std::erase_if(m_changes, [](const std::vector<Change>& changes) { return changes.empty(); });
    }

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override { return m_changes[group][position]; }

private:
    std::vector<std::vector<Change>> m_changes{Values + 1};
    std::vector<ChangeGroup> m_groups;
};

} // namespace

std::shared_ptr<const ChangeList> compareModules(const Module& before, const Module& after, Progress& progress)
{
    progress.beginStage(u"Comparing the modules"_s);
    const Inventory old(before, progress);
    QHash<Inventory::Key, const Item*> unmatched;
    for (const auto& [key, item] : old.items)
        unmatched.insert(key, &item);

    const auto differences = std::make_shared<Differences>();
    const Inventory current(after, progress);
    for (const auto& [key, item] : current.items) {
        progress.poll();
        const Item* match = unmatched.take(key);
        if (!match)
            differences->add(Differences::Added, nullptr, &item);
        else if (match->text != item.text)
            differences->add(item.record == 0 ? Differences::Attributes : Differences::Changed, match, &item);
        else if (match->data && item.data ? match->data->stored != item.data->stored : match->data != item.data)
            differences->add(Differences::Values, match, &item);
    }
    for (const auto& [key, item] : old.items) {
        if (unmatched.contains(key))
            differences->add(Differences::Removed, &item, nullptr);
    }
    differences->finish();
    return differences;
}

} // namespace irscope::tosa
