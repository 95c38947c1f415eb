#pragma once

#include "model/core/failure.h"
#include "model/core/index.h"

#include <QHash>
#include <QStringList>
#include <QVariant>

#include <map>
#include <shared_mutex>

namespace irscope {

template <typename T>
class AttributeMap;

/// Named entries with dense indices, and named attribute maps: columns indexed by entry. Any thread
/// may register and read at any time. Every misuse throws Failure, naming entry and attribute.
class AttributeRegistry {
public:
    struct Cell {
        QVariant value;
        int priority = 0; ///< 0 if there is no value
        QString origin;
    };

    AttributeRegistry() = default;
    Q_DISABLE_COPY_MOVE(AttributeRegistry)
    ~AttributeRegistry() = default;

    Index registerOrGet(const QString& name);
    Index get(const QString& name) const;
    /// kNone for a name that is not registered, such as a callee that is no operator.
    Index find(const QString& name) const;
    QString nameOf(Index entry) const;
    /// In the order of their indices.
    QStringList names() const;

    /// Makes an empty map. Otherwise the first value makes it, and fixes its type.
    void declareMap(const QString& attribute, QMetaType type);
    /// The higher priority wins, whatever the order. No priority may be given twice, even one that lost.
    void set(Index entry, const QString& attribute, const QVariant& value, int priority, const QString& origin = {});
    /// Forgets the entry's value and every priority given for it.
    void reset(Index entry, const QString& attribute);

    bool hasMap(const QString& attribute) const;
    QStringList mapNames() const;
    QMetaType mapType(const QString& attribute) const;
    /// For showing a value of any type.
    Cell cell(Index entry, const QString& attribute) const;
    /// The map stays valid, and sees later changes, as long as the registry lives.
    template <typename T>
    AttributeMap<T> map(const QString& attribute) const
    {
        return {*this, typedColumn(attribute, QMetaType::fromType<T>())};
    }

private:
    template <typename T>
    friend class AttributeMap;

    struct Slot {
        Cell winner;
        QList<int> priorities;
    };
    struct Column {
        QString name;
        QMetaType type;
        std::vector<Slot> byEntry;
    };

    const Column& column(const QString& attribute) const;
    const Column& typedColumn(const QString& attribute, QMetaType type) const;
    Cell cell(Index entry, const Column& column) const;
    [[noreturn]] void throwMissing(Index entry, const Column& column) const;

    mutable std::shared_mutex m_mutex;
    QStringList m_names;
    QHash<QString, Index> m_indices;
    std::map<QString, Column> m_columns;
};

/// Typed access to one column in constant time.
template <typename T>
class AttributeMap {
public:
    bool contains(Index entry) const { return m_registry->cell(entry, *m_column).priority > 0; }
    T get(Index entry) const
    {
        const AttributeRegistry::Cell cell = m_registry->cell(entry, *m_column);
        if (!cell.priority)
            m_registry->throwMissing(entry, *m_column);
        return cell.value.value<T>();
    }
    /// Also takes kNone.
    T get(Index entry, const T& fallback) const
    {
        const AttributeRegistry::Cell cell = m_registry->cell(entry, *m_column);
        return cell.priority ? cell.value.value<T>() : fallback;
    }
    /// Also takes a callee that is no entry.
    T get(const QString& name, const T& fallback) const { return get(m_registry->find(name), fallback); }

private:
    friend class AttributeRegistry;
    AttributeMap(const AttributeRegistry& registry, const AttributeRegistry::Column& column)
        : m_registry(&registry)
        , m_column(&column)
    {
    }

    const AttributeRegistry* m_registry;
    const AttributeRegistry::Column* m_column;
};

} // namespace irscope
