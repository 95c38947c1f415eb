#include "model/formats/tvm/json/vocabulary.h"

#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace irscope {
namespace {

using Names = std::set<std::string, std::less<>>;
using Renames = std::map<std::string, std::string, std::less<>>;

struct Spellings {
    Renames types;
    Renames prefixes;
    Renames fields;
    Names packingOperators;
    Names operatorsWithOptions;
};

Renames renamesFrom(const QJsonValue& stored)
{
    Renames renames;
    const QJsonObject object = stored.toObject();
    for (auto entry = object.begin(); entry != object.end(); ++entry)
        renames.emplace(entry.key().toStdString(), entry.value().toString().toStdString());
    return renames;
}

Names namesFrom(const QJsonValue& stored)
{
    Names names;
    for (const QJsonValue name : stored.toArray())
        names.insert(name.toString().toStdString());
    return names;
}

const Spellings& spellings()
{
    static const Spellings loaded = [] {
        const QJsonDocument stored = jsonResource(u":/tvm/names.json"_s);
        return Spellings{renamesFrom(stored["types"_L1]), renamesFrom(stored["prefixes"_L1]),
                         renamesFrom(stored["fields"_L1]), namesFrom(stored["packed_arguments"_L1]),
                         namesFrom(stored["optional_arguments"_L1])};
    }();
    return loaded;
}

Form formOf(std::string_view commonName)
{
    static const std::map<std::string_view, Form> kForms{
        {"", Form::Null},
        {"Array", Form::Array},
        {"Map", Form::Map},
        {"DictAttrs", Form::DictAttrs},
        {"runtime.String", Form::String},
        {"IntImm", Form::Number},
        {"FloatImm", Form::Number},
        {"runtime.BoxInt", Form::Number},
        {"runtime.BoxFloat", Form::Number},
        {"runtime.BoxBool", Form::Number},
        {"runtime.ShapeTuple", Form::Leaf},
        {"ffi.Bytes", Form::Leaf},
        {"DataType", Form::Leaf},
        {"Device", Form::Leaf},
        {"EnvFunc", Form::Leaf},
        {"SourceName", Form::Leaf},
        {"runtime.NDArray", Form::NDArray},
        {"TypeVar", Form::Type},
        {"GlobalTypeVar", Form::Type},
        {"TypeCall", Form::Type},
        {"IRModule", Form::Module},
        {"tir.PrimFunc", Form::PrimFunc},
        {"LoweredFunc", Form::PrimFunc},
        {"tir.Var", Form::TirVar},
        {"tir.SizeVar", Form::TirVar},
        {"Range", Form::Tir},
        {"Op", Form::Op},
        {"GlobalVar", Form::GlobalVar},
        {"relay.Constructor", Form::Constructor},
        {"relay.Var", Form::Var},
        {"relay.Constant", Form::Constant},
        {"relay.Function", Form::Function},
        {"relay.Call", Form::Call},
        {"relay.Tuple", Form::Tuple},
        {"relay.TupleGetItem", Form::TupleItem},
        {"relay.Let", Form::Let},
        {"relay.If", Form::If},
        {"relay.Match", Form::Match},
        {"relay.Clause", Form::Clause},
        {"relay.RefCreate", Form::Reference},
        {"relay.RefRead", Form::Reference},
        {"relay.RefWrite", Form::Reference},
        {"relax.expr.ExternFunc", Form::ExternFunc},
        {"relax.expr.Var", Form::Var},
        {"relax.expr.DataflowVar", Form::Var},
        {"relax.expr.Constant", Form::Constant},
        {"relax.expr.ShapeExpr", Form::Literal},
        {"relax.expr.PrimValue", Form::Literal},
        {"relax.expr.StringImm", Form::Literal},
        {"relax.expr.DataTypeImm", Form::Literal},
        {"relax.expr.Function", Form::Function},
        {"relax.expr.Call", Form::Call},
        {"relax.expr.Tuple", Form::Tuple},
        {"relax.expr.TupleGetItem", Form::TupleItem},
        {"relax.expr.If", Form::If},
        {"relax.expr.SeqExpr", Form::Sequence},
        {"relax.expr.VarBinding", Form::Binding},
        {"relax.expr.MatchCast", Form::MatchCast},
    };
    if (const auto known = kForms.find(commonName); known != kForms.end())
        return known->second;
    if (commonName.ends_with("Type") || commonName.ends_with("StructInfo"))
        return Form::Type;
    return commonName.starts_with("tir.") ? Form::Tir : Form::Other;
}

} // namespace

std::string commonTypeName(std::string_view key)
{
    if (const auto renamed = spellings().types.find(key); renamed != spellings().types.end())
        return renamed->second;
    for (const auto& [prefix, replacement] : spellings().prefixes) {
        if (key.starts_with(prefix))
            return replacement + std::string(key.substr(prefix.size()));
    }
    return std::string(key);
}

bool packsArguments(std::string_view op)
{
    return spellings().packingOperators.contains(op);
}

bool hasOptionalArguments(std::string_view op)
{
    return spellings().operatorsWithOptions.contains(op);
}

Dialect dialectOf(const RecordTable& table)
{
    // Functions decide before anything else, since a TIR function's type can be a Relax or Relay one.
    static constexpr std::array<std::pair<std::string_view, Dialect>, 6> kSigns{{
        {"relax.expr.Function", Dialect::Relax},
        {"relay.Function", Dialect::Relay},
        {"tir.PrimFunc", Dialect::Tir},
        {"relax.", Dialect::Relax},
        {"relay.", Dialect::Relay},
        {"tir.", Dialect::Tir},
    }};
    const auto* best = kSigns.end();
    for (Symbol symbol = 0; symbol < table.symbolCount(); ++symbol) {
        const std::string_view spelt = table.nameOf(symbol);
        const std::string name = spelt.starts_with("relay.") ? std::string(spelt) : commonTypeName(spelt);
        best = std::find_if(kSigns.begin(), best, [&](const auto& sign) { return name.starts_with(sign.first); });
    }
    return best == kSigns.end() ? Dialect::OtherTvmIr : best->second;
}

Vocabulary::Vocabulary(const RecordTable& table)
{
    const Renames& fields = spellings().fields;
    for (Symbol symbol = 0; symbol < table.symbolCount(); ++symbol) {
        const std::string_view spelt = table.nameOf(symbol);
        const auto renamed = fields.find(spelt);
        Word word{commonTypeName(spelt), renamed == fields.end() ? spelt : renamed->second};
        word.form = formOf(word.asType);
        m_words.push_back(std::move(word));
    }
}

} // namespace irscope
