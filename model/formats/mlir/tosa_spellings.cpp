#include "model/formats/mlir/tosa_spellings.h"

#include "model/formats/tosa/tosa_call.h"
#include "model/registry/operator_registry.h"

#include <QJsonObject>

#include <set>

namespace irscope::mlir {
namespace {

struct Spellings {
    std::map<std::string, std::string, std::less<>> operators; ///< those that are not TOSA's name in lower case
    std::map<std::string, std::vector<Field>, std::less<>> fields;
    std::map<std::string, std::string, std::less<>> obsolete;
    QJsonObject defaults;
    std::set<std::string, std::less<>> signsOf1;
};

Field fieldOf(QString name, const QJsonDocument& file)
{
    const bool isOptional = name.endsWith(u'?');
    name.remove(u'?');
    Field field{.name = name.toStdString(),
                .otherName = file["other_names"_L1][name].toString().toStdString(),
                .isOptional = isOptional};
    using Kind = Field::Kind;
    for (const auto& [key, kind] :
         {std::pair("flag"_L1, Kind::Flag), std::pair("integer"_L1, Kind::Integer),
          std::pair("number"_L1, Kind::Number), std::pair("type"_L1, Kind::Type), std::pair("text"_L1, Kind::Text)}) {
        if (file["kinds"_L1][key].toString().split(u' ').contains(name))
            field.kind = kind;
    }
    const QJsonObject words = file["words"_L1][name].toObject();
    for (const QString& word : words.keys()) {
        field.kind = Kind::Word;
        field.words.insert(word, words[word].toString());
    }
    return field;
}

Spellings loadSpellings()
{
    const QJsonDocument file = jsonResource(u":/mlir/tosa.json"_s);
    Spellings all{.defaults = file["defaults"_L1].toObject()};
    const QJsonObject operators = file["operators"_L1].toObject();
    for (const QString& op : operators.keys()) {
        for (const QString& spelling : operators[op].toString().split(u' '))
            all.operators.emplace(spelling.toStdString(), op.toStdString());
    }
    const QJsonObject fields = file["fields"_L1].toObject();
    for (const QString& ops : fields.keys()) {
        for (const QString& name : fields[ops].toString().split(u' ')) {
            const Field field = fieldOf(name, file);
            for (const QString& op : ops.split(u' '))
                all.fields[op.toStdString()].push_back(field);
        }
    }
    const QJsonObject obsolete = file["obsolete"_L1].toObject();
    for (const QString& op : obsolete.keys())
        all.obsolete.emplace(op.toStdString(), obsolete[op].toString().toStdString());
    for (const QString& name : file["signs_of_1"_L1].toString().split(u' '))
        all.signsOf1.insert(name.toStdString());
    return all;
}

const Spellings& spellings()
{
    static const Spellings all = loadSpellings();
    return all;
}

} // namespace

TosaSpelling tosaSpellingOf(std::string_view name)
{
    const Spellings& all = spellings();
    TosaSpelling spelling;
    if (const auto found = all.operators.find(name); found != all.operators.end())
        spelling.definition = tosa::findDefinition(found->second);
    else if (name.starts_with("tosa."))
        spelling.definition = tosa::findDefinition(tosa::qt(name.substr(5)).toUpper().toStdString());
    if (!spelling.definition)
        return spelling;
    if (const auto found = all.fields.find(spelling.definition->name); found != all.fields.end())
        spelling.fields = found->second;
    if (const auto found = all.obsolete.find(spelling.definition->name); found != all.obsolete.end())
        spelling.obsolete = found->second;
    return spelling;
}

bool isTosaDefault(const Attribute& attribute)
{
    const QJsonValue usual = spellings().defaults.value(attribute.name);
    return usual.isString() && usual.toString() == attribute.value.text();
}

bool isTosa1(const Module& module)
{
    const auto isSign = [&signs = spellings().signsOf1](const auto& it) { return signs.contains(it.name); };
    return std::ranges::any_of(module.operations, [&](const Operation& it) {
        return it.name.starts_with("tosa.") && (isSign(it) || std::ranges::any_of(module.attributesOf(it), isSign));
    });
}

void addTosaSpellings(OperatorRegistry& registry)
{
    std::map<QString, QString> operatorOfName;
    for (const QString& column : {u"mlir_19"_s, u"mlir_22"_s}) {
        const AttributeMap<QString> names = registry.map<QString>(column);
        for (const QString& op : registry.names()) {
            if (const QString name = names.get(op, {}); !name.isEmpty())
                operatorOfName[name] = op;
        }
    }
    for (const auto& [name, op] : spellings().operators) {
        if (name.starts_with("tosa."))
            operatorOfName[tosa::qt(name)] = tosa::qt(op);
    }
    const QStringList columns{
        column::kDescription, column::kCategory, column::kKeyAttributes, column::kWeightOperands, column::kStateful,
        u"rearranges"_s,      u"macs"_s,         u"real_scale"_s,        u"tosa_types"_s,         u"tosa_options"_s};
    for (const auto& [name, op] : operatorOfName) {
        const Index source = registry.get(op);
        const Index entry = registry.registerOrGet(name);
        for (const QString& column : columns) {
            if (const AttributeRegistry::Cell cell = registry.cell(source, column); cell.priority)
                registry.set(entry, column, cell.value, cell.priority, cell.origin);
        }
    }
}

} // namespace irscope::mlir
