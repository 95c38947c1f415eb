#include "model/registry/attribute_registry.h"

#include "model/core/text.h"

#include <mutex>

namespace irscope {
namespace {

QString placeOf(const QString& entry, const QString& attribute)
{
    return u"attribute \"%1\" of \"%2\""_s.arg(attribute, entry);
}

QString typeMismatch(QMetaType held, QMetaType asked)
{
    return u"the attribute holds %1, not %2"_s.arg(QLatin1StringView(held.name()), QLatin1StringView(asked.name()));
}

} // namespace

Index AttributeRegistry::registerOrGet(const QString& name)
{
    const std::unique_lock lock(m_mutex);
    if (const auto known = m_indices.constFind(name); known != m_indices.cend())
        return *known;
    m_names << name;
    return *m_indices.insert(name, static_cast<Index>(m_names.size() - 1));
}

Index AttributeRegistry::get(const QString& name) const
{
    const Index entry = find(name);
    if (entry == kNone)
        throw Failure(u"entry \"%1\" is not registered"_s.arg(name));
    return entry;
}

Index AttributeRegistry::find(const QString& name) const
{
    const std::shared_lock lock(m_mutex);
    return m_indices.value(name, kNone);
}

QString AttributeRegistry::nameOf(Index entry) const
{
    const std::shared_lock lock(m_mutex);
    if (entry >= m_names.size())
        throw Failure(u"no entry has the index %1"_s.arg(entry));
    return m_names[entry];
}

QStringList AttributeRegistry::names() const
{
    const std::shared_lock lock(m_mutex);
    return m_names;
}

void AttributeRegistry::declareMap(const QString& attribute, QMetaType type)
{
    const std::unique_lock lock(m_mutex);
    const Column& declared = m_columns.try_emplace(attribute, Column{attribute, type}).first->second;
    if (declared.type != type)
        throw Failure(attribute, typeMismatch(declared.type, type));
}

void AttributeRegistry::set(Index entry, const QString& attribute, const QVariant& value, int priority,
                            const QString& origin)
{
    const QString name = nameOf(entry);
    const auto failure = [&](const QString& cause) { return Failure(placeOf(name, attribute), cause); };
    if (value.isNull())
        throw failure(u"the value is null"_s);
    if (priority <= 0)
        throw failure(u"the priority must be above 0, not %1"_s.arg(priority));

    const std::unique_lock lock(m_mutex);
    Column& target = m_columns.try_emplace(attribute, Column{attribute, value.metaType()}).first->second;
    if (target.type != value.metaType())
        throw failure(typeMismatch(target.type, value.metaType()));
    if (entry >= target.byEntry.size())
        target.byEntry.resize(entry + 1);
    Slot& slot = target.byEntry[entry];
    if (slot.priorities.contains(priority))
        throw failure(u"a value with priority %1 is already registered"_s.arg(priority));
    slot.priorities << priority;
    if (priority > slot.winner.priority)
        slot.winner = {value, priority, origin};
}

void AttributeRegistry::reset(Index entry, const QString& attribute)
{
    nameOf(entry);
    column(attribute);
    const std::unique_lock lock(m_mutex);
    std::vector<Slot>& byEntry = m_columns.at(attribute).byEntry;
    if (entry < byEntry.size())
        byEntry[entry] = {};
}

bool AttributeRegistry::hasMap(const QString& attribute) const
{
    const std::shared_lock lock(m_mutex);
    return m_columns.contains(attribute);
}

QStringList AttributeRegistry::mapNames() const
{
    const std::shared_lock lock(m_mutex);
    QStringList all;
    for (const auto& named : m_columns)
        all << named.first;
    return all;
}

QMetaType AttributeRegistry::mapType(const QString& attribute) const
{
    return column(attribute).type;
}

AttributeRegistry::Cell AttributeRegistry::cell(Index entry, const QString& attribute) const
{
    return cell(entry, column(attribute));
}

AttributeRegistry::Cell AttributeRegistry::cell(Index entry, const Column& column) const
{
    if (entry == kNone)
        return {};
    const std::shared_lock lock(m_mutex);
    return entry < column.byEntry.size() ? column.byEntry[entry].winner : Cell();
}

const AttributeRegistry::Column& AttributeRegistry::column(const QString& attribute) const
{
    const std::shared_lock lock(m_mutex);
    const auto found = m_columns.find(attribute);
    if (found == m_columns.end())
        throw Failure(u"attribute \"%1\" is not registered"_s.arg(attribute));
    return found->second;
}

const AttributeRegistry::Column& AttributeRegistry::typedColumn(const QString& attribute, QMetaType type) const
{
    const Column& found = column(attribute);
    if (found.type != type)
        throw Failure(attribute, typeMismatch(found.type, type));
    return found;
}

void AttributeRegistry::throwMissing(Index entry, const Column& column) const
{
    throw Failure(placeOf(nameOf(entry), column.name), u"there is no value"_s);
}

} // namespace irscope
