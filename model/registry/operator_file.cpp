#include "model/registry/operator_file.h"

#include "model/registry/operator_registry.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <cctype>
#include <functional>

namespace irscope {
namespace {

bool isWhole(const QJsonValue& value)
{
    return value.toInt(0) == value.toInt(1);
}

template <typename T, typename Accepts>
QVariant listOf(const QJsonValue& value, const Accepts& accepts)
{
    QList<T> items;
    for (const QJsonValue item : value.toArray()) {
        if (!std::invoke(accepts, item))
            return {};
        items << item.toVariant().value<T>();
    }
    return value.isArray() ? QVariant::fromValue(items) : QVariant();
}

struct CellType {
    QMetaType type;
    QString wording;
    QVariant (*read)(const QJsonValue&); ///< invalid if the value is of another type
};

/// A new column takes the first type that reads its first value.
const std::vector<CellType>& cellTypes()
{
    using Json = const QJsonValue&;
    static const std::vector<CellType> types{
        {QMetaType::fromType<QString>(), u"a string"_s,
         [](Json v) { return v.isString() ? v.toVariant() : QVariant(); }},
        {QMetaType::fromType<bool>(), u"true or false"_s,
         [](Json v) { return v.isBool() ? v.toVariant() : QVariant(); }},
        {QMetaType::fromType<double>(), u"a number"_s, [](Json v) { return v.isDouble() ? v.toDouble() : QVariant(); }},
        {QMetaType::fromType<int>(), u"a whole number"_s, [](Json v) { return isWhole(v) ? v.toInt() : QVariant(); }},
        {QMetaType::fromType<QStringList>(), u"a list of strings"_s,
         [](Json v) { return listOf<QString>(v, &QJsonValue::isString); }},
        {QMetaType::fromType<QList<double>>(), u"a list of numbers"_s,
         [](Json v) { return listOf<double>(v, &QJsonValue::isDouble); }},
        {QMetaType::fromType<QList<int>>(), u"a list of positions, counted from 0"_s,
         [](Json v) { return listOf<int>(v, [](Json item) { return item.toInt(-1) >= 0; }); }},
    };
    return types;
}

/// Throws Failure without a place. An invalid `type` stands for any.
QVariant readCell(const QJsonValue& value, QMetaType type)
{
    for (const CellType& candidate : cellTypes()) {
        if (type.isValid() && type != candidate.type)
            continue;
        if (QVariant cell = candidate.read(value); cell.isValid())
            return cell;
        if (type.isValid())
            throw Failure(u"must be %1"_s.arg(candidate.wording));
    }
    throw Failure(u"must be a string, a number, true, false, or a list of strings or of numbers"_s);
}

QString readColor(const QJsonValue& value, const QString& place = {})
{
    const auto isHexDigit = [](unsigned char digit) { return std::isxdigit(digit) != 0; };
    const QByteArray text = value.toString().toLatin1();
    if (text.size() != 7 || text[0] != '#' || !std::all_of(text.begin() + 1, text.end(), isHexDigit))
        throw Failure(place, u"a colour must be written as \"#rrggbb\""_s);
    return value.toString().toLower();
}

class EntryReader {
public:
    explicit EntryReader(const AttributeRegistry& registry)
    {
        for (const QString& name : registry.mapNames())
            m_types.insert(name, registry.mapType(name));
    }

    OperatorFile::Entry read(const QJsonValue& value, std::size_t position)
    {
        const QJsonObject members = value.toObject();
        const QJsonValue name = members["name"_L1];
        OperatorFile::Entry entry;
        entry.names = name.isString() ? QStringList{name.toString()}
                                      : listOf<QString>(name, &QJsonValue::isString).toStringList();
        if (entry.names.isEmpty() || entry.names.contains(QString()))
            throw Failure(OperatorFile::placeOfEntry(position),
                          u"must be an object whose \"name\" is an operator's name or a list of names"_s);
        for (auto member = members.begin(); member != members.end(); ++member) {
            const QString key = member.key();
            if (key == "name"_L1)
                continue;
            try {
                const QVariant cell =
                    key == column::kColor ? readColor(member.value()) : readCell(member.value(), m_types.value(key));
                m_types.insert(key, cell.metaType());
                entry.cells.emplaceBack(key, cell);
            } catch (const Failure& failure) {
                throw Failure(u"%1, \"%2\" of \"%3\""_s.arg(OperatorFile::placeOfEntry(position), printable(key),
                                                            printable(entry.names.first())),
                              failure.diagnostic().message);
            }
        }
        return entry;
    }

private:
    QHash<QString, QMetaType> m_types;
};

void checkOutline(const QJsonObject& root)
{
    const QJsonValue version = root["format_version"_L1];
    if (version.isUndefined())
        throw Failure(u"this is no operator file: it must be a JSON object with \"format_version\": %1"_s.arg(
            OperatorFile::kFormatVersion));
    if (version != OperatorFile::kFormatVersion)
        throw Failure(u"format_version"_s, u"%1 is not supported; this irscope reads the number %2"_s
                                               .arg(printable(version.toVariant().toString()))
                                               .arg(OperatorFile::kFormatVersion));

    static const QMap<QString, std::pair<QJsonValue::Type, QString>> kMembers{
        {u"format_version"_s, {QJsonValue::Double, u"a number"_s}},
        {u"priority"_s, {QJsonValue::Double, u"a whole number above 0"_s}},
        {u"categories"_s, {QJsonValue::Object, u"an object that gives each category a colour"_s}},
        {u"kernel_prefixes"_s, {QJsonValue::Array, u"a list of regular expressions"_s}},
        {u"operators"_s, {QJsonValue::Array, u"a list of objects"_s}}};
    for (const QString& key : root.keys()) {
        if (!kMembers.contains(key))
            throw Failure(printable(key), u"unknown key; the keys are %1"_s.arg(kMembers.keys().join(u", "_s)));
        if (root[key].type() != kMembers[key].first || (key == "priority"_L1 && root[key].toInt() <= 0))
            throw Failure(key, u"must be %1"_s.arg(kMembers[key].second));
    }
}

} // namespace

QString OperatorFile::placeOfEntry(std::size_t position)
{
    return u"operators[%1]"_s.arg(position);
}

OperatorFile OperatorFile::parse(const QJsonDocument& json, const AttributeRegistry& registry)
{
    const QJsonObject root = json.object();
    checkOutline(root);
    OperatorFile file;
    if (root.contains("priority"_L1))
        file.priority = root["priority"_L1].toInt();

    const QJsonObject categories = root["categories"_L1].toObject();
    for (const QString& name : categories.keys())
        file.categoryColors.emplaceBack(name, readColor(categories[name], u"category \"%1\""_s.arg(printable(name))));
    for (const QJsonValue pattern : root["kernel_prefixes"_L1].toArray()) {
        const QRegularExpression prefix(u"^(?:%1)"_s.arg(pattern.toString()));
        if (!pattern.isString() || !prefix.isValid())
            throw Failure(u"kernel_prefixes[%1]"_s.arg(file.kernelPrefixes.size()), u"must be a regular expression"_s);
        file.kernelPrefixes << prefix;
    }
    EntryReader reader(registry);
    for (const QJsonValue entry : root["operators"_L1].toArray())
        file.entries.push_back(reader.read(entry, file.entries.size()));
    return file;
}

} // namespace irscope
