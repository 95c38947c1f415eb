#include "model/formats/tvm/to_relax/module_records.h"

#include "model/formats/tvm/upgrade/ffi/table_builder.h"
#include "model/program/dim_parts.h"
#include "model/program/errors.h"

#include <QDataStream>
#include <QIODevice>
#include <QSet>
#include <QVarLengthArray>

#include <algorithm>

namespace irscope::to_relax {
namespace {

using upgrade::ffi::TableBuilder;

template <typename Plain>
void appendBytes(std::string& key, const Plain& value)
{
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Whether it has a quotient, a minimum or a maximum. TVM proves equal only what has none.
bool isCompound(const Dim& extent)
{
    if (extent.isStatic() || !extent.symbolName().isEmpty())
        return false;
    const DimParts parts = partsOf(extent);
    return parts.kind > DimParts::Product
           || (parts.kind != DimParts::Leaf && (isCompound(parts.left) || isCompound(parts.right)));
}

/// What precedes the elements of a serialized tensor.
QByteArray tensorHeader(const Tensor& tensor, DType dtype)
{
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    stream.setByteOrder(QDataStream::LittleEndian);
    const int code = dtype == DType::Bool ? 6 : dtype == DType::BFloat16 ? 4 : dtype.isFloat() ? 2 : dtype.isUnsigned();
    stream << quint64{0xDD5E40F096B4A13F} << quint64{0} << qint32{1} << qint32{0}
           << static_cast<qint32>(tensor.shape.size()) << static_cast<quint8>(code) << static_cast<quint8>(dtype.bits())
           << quint16{1};
    for (const qint64 extent : tensor.shape)
        stream << extent;
    stream << static_cast<qint64>(tensor.byteCount);
    return bytes;
}

/// Equal types, sizes and attributes share one record.
class ModuleWriter {
public:
    ModuleWriter(const RelaxFunction& function, const std::vector<Use>& uses, Progress& progress)
        : m_function(function)
        , m_uses(uses)
        , m_progress(progress)
        , m_builder(m_owners)
        , m_records(uses.size(), kNone)
        , m_variables(uses.size(), kNone)
    {
    }

    ModuleRecords write() &&
    {
        for (const Index parameter : m_function.parameters)
            nameSymbols(at(parameter), at(parameter).text);
        std::vector<Index> parameters;
        std::vector<Index> types;
        for (const Index parameter : m_function.parameters) {
            types.push_back(typeOf(at(parameter)));
            parameters.push_back(m_variables[parameter] = m_records[parameter] =
                                     variable(at(parameter).text.toStdString(), types.back(), Use::BeyondBlock));
        }
        const Index body = sequence(m_function.scopes.front());
        const Index result = typeOf(at(m_function.scopes.front().result), true);
        const Index type =
            m_builder.object("relax.FuncType", {{"params", m_builder.array(types)}, {"ret", result}, {"purity", true}});
        const Index name = m_builder.string(m_function.name.toStdString());
        const Index attributes =
            m_builder.object("ir.DictAttrs", {{"__dict__", m_builder.map({m_builder.string("global_symbol"), name})}});
        const Index function = m_builder.object("relax.expr.Function", {{"ty", type},
                                                                        {"attrs", attributes},
                                                                        {"params", m_builder.array(parameters)},
                                                                        {"body", body},
                                                                        {"ret_ty", result},
                                                                        {"is_pure", true}});
        const Index global = m_builder.object("ir.GlobalVar", {{"ty", type}, {"name_hint", name}});
        const Index root = m_builder.object("ir.IRModule", {{"functions", m_builder.map({global, function})},
                                                            {"global_var_map_", m_builder.map({name, global})},
                                                            {"source_map", m_builder.object("ir.SourceMap")},
                                                            {"attrs", m_builder.object("ir.DictAttrs")}});
        return {std::move(m_builder).finish(root), std::move(m_records)};
    }

private:
    const Expression& at(Index expression) const { return m_function.expressions[expression]; }

    /// The record that was made for the same kind and parts, or else a place for it that holds kNone.
    Index& shared(char kind, std::span<const Index> parts)
    {
        m_key.assign(1, kind);
        for (const Index part : parts)
            appendBytes(m_key, part);
        return m_shared.try_emplace(m_key, kNone).first->second;
    }

    Index sharedArray(std::span<const Index> items)
    {
        Index& record = shared('a', items);
        return record == kNone ? record = m_builder.array(items) : record;
    }

    Index primType(DType dtype)
    {
        Index& record = m_primTypes[dtype.id()];
        return record ? record : record = m_builder.primType(dtype.name().toStdString());
    }

    Index variable(std::string_view name, Index type, Use use)
    {
        return m_builder.object(use == Use::InBlock ? "relax.expr.DataflowVar" : "ir.Var",
                                {{"ty", type}, {"name", name}});
    }

    static QString keyOf(const Dim& extent)
    {
        const QString symbol = extent.symbolName();
        return symbol.isEmpty() ? uniqueText(extent) : symbol;
    }

    /// Gives a variable to each symbol and compound formula of the type that has none.
    void nameSymbols(const Expression& expression, const QString& owner)
    {
        for (const Index field : expression.fields)
            nameSymbols(at(field), owner);
        const Shape& shape = expression.type.shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const Dim& extent = shape[axis];
            const bool isSymbol = !extent.symbolName().isEmpty();
            if ((!isSymbol && !isCompound(extent)) || m_symbols.contains(keyOf(extent)))
                continue;
            const QString wanted = isSymbol && extent.isNamed() ? extent.text()
                                   : owner.isEmpty()            ? u"size"_s + QString::number(m_symbolNames.size())
                                                                : owner + u"_dim"_s + QString::number(axis);
            QString name = wanted;
            for (qsizetype serial = m_symbolNames.size(); m_symbolNames.contains(name); ++serial)
                name = wanted + u'_' + QString::number(serial);
            m_symbolNames.insert(name);
            m_symbols.insert(keyOf(extent), variable(name.toStdString(), primType(DType::Int64), Use::BeyondBlock));
        }
    }

    bool isInScope(const Dim& extent) const
    {
        if (extent.isStatic() || m_symbols.contains(keyOf(extent)))
            return true;
        const DimParts parts = partsOf(extent);
        return parts.kind != DimParts::Leaf && isInScope(parts.left) && isInScope(parts.right);
    }

    Index size(const Dim& extent)
    {
        static constexpr std::string_view kTypes[]{"", "tirx.Add", "tirx.Mul", "tirx.FloorDiv", "tirx.Min", "tirx.Max"};
        if (const std::optional<std::int64_t> number = extent.number()) {
            Index& record = m_numbers[*number];
            return record
                       ? record
                       : record = m_builder.object("ir.IntImm", {{"ty", primType(DType::Int64)}, {"value", *number}});
        }
        if (const Index symbol = m_symbols.value(keyOf(extent), kNone); symbol != kNone)
            return symbol;
        const DimParts parts = partsOf(extent);
        if (parts.kind == DimParts::Leaf)
            throw Failure(u"the formula of a size is too long, or has a symbol that no input sets"_s);
        const std::array<Index, 3> key{size(parts.left), size(parts.right), parts.kind};
        Index& record = shared('s', key);
        if (record == kNone)
            record =
                m_builder.object(kTypes[parts.kind], {{"ty", primType(DType::Int64)}, {"a", key[0]}, {"b", key[1]}});
        return record;
    }

    Index sizes(const Shape& shape)
    {
        QVarLengthArray<Index, 8> records(std::ssize(shape));
        std::ranges::transform(shape, records.begin(), [&](const Dim& extent) { return size(extent); });
        return sharedArray({records.data(), shape.size()});
    }

    /// `values` is null if only their number is known.
    Index shapeType(Index values, Index rank)
    {
        Index& record = shared('y', std::array{values, rank});
        return record == kNone ? record = m_builder.object("relax.ShapeType", {{"values", values}, {"ndim", rank}})
                               : record;
    }

    Index shapeExpression(Index values, Index rank)
    {
        Index& record = shared('x', std::array{values});
        if (record == kNone)
            record = m_builder.object("relax.expr.ShapeExpr", {{"ty", shapeType(values, rank)}, {"values", values}});
        return record;
    }

    /// A shape with a symbol that is not in scope leaves only its rank. So does a compound formula in the type of a
    /// result, as when TVM infers that.
    Index typeOf(const Expression& expression, bool isResult = false)
    {
        if (expression.holds == Expression::Fields) {
            std::vector<Index> fields = expression.fields;
            for (Index& field : fields)
                field = typeOf(at(field), isResult);
            Index& record = shared('u', fields);
            return record == kNone ? record = m_builder.object("ir.TupleType", {{"fields", sharedArray(fields)}})
                                   : record;
        }
        if (expression.kind == Expression::Integer)
            return primType(DType::Int64);
        const Type& type = expression.type;
        const auto rank = static_cast<Index>(type.rank());
        const bool isKnown = std::ranges::all_of(
            type.shape, [&](const Dim& extent) { return isInScope(extent) && !(isResult && isCompound(extent)); });
        const Index values = isKnown ? sizes(type.shape) : TableBuilder::kNull;
        if (expression.holds == Expression::Sizes)
            return shapeType(values, rank);
        Index& record = shared('t', std::array<Index, 3>{values, rank, type.dtype.id()});
        if (record == kNone) {
            record = m_builder.object("relax.TensorType", {{"shape", isKnown ? shapeExpression(values, rank) : values},
                                                           {"dtype", primType(type.dtype)},
                                                           {"ndim", rank}});
        }
        return record;
    }

    Index real(DType dtype, double number)
    {
        return m_builder.object("ir.FloatImm", {{"ty", primType(dtype)}, {"value", number}});
    }

    TableBuilder::Member member(const FieldSchema& field, const Attributes::Value& value)
    {
        const bool isReference = field.kind == FieldKind::Ref;
        if (const auto* number = std::get_if<std::int64_t>(&value))
            return {field.name, isReference ? std::int64_t{m_builder.integer(*number)} : *number};
        if (const auto* number = std::get_if<double>(&value))
            return {field.name, *number};
        if (const auto* text = std::get_if<std::string>(&value)) {
            if (isReference && field.declared.find("DataType") != std::string::npos)
                return {field.name, m_builder.dataType(*text)};
            return {field.name, std::string_view(*text)};
        }
        if (const auto* numbers = std::get_if<Ints>(&value))
            return {field.name, m_builder.integers(*numbers)};
        std::vector<Index> items;
        for (const double number : std::get<std::vector<double>>(value))
            items.push_back(real(DType::Float32, number));
        return {field.name, m_builder.array(items)};
    }

    Index attributesOf(const Attributes& attributes)
    {
        if (attributes.type.empty())
            return TableBuilder::kNull;
        m_key.assign(1, '@').append(attributes.type);
        for (const auto& field : attributes.fields) {
            m_key.append(field.first);
            std::visit(
                [&]<typename Value>(const Value& value) {
                    if constexpr (std::is_arithmetic_v<Value>) {
                        appendBytes(m_key, value);
                    } else {
                        appendBytes(m_key, value.size());
                        for (const auto item : value)
                            appendBytes(m_key, item);
                    }
                },
                field.second);
        }
        Index& record = m_shared[m_key];
        if (record)
            return record;
        const std::string type = "relax.attrs." + std::string(attributes.type) + "Attrs";
        std::vector<TableBuilder::Member> members;
        for (const FieldSchema& field : schemaOf(kLatestRelease)->type(type)->fields) {
            const auto given =
                std::ranges::find_if(attributes.fields, [&](const auto& it) { return it.first == field.name; });
            if (given != attributes.fields.end())
                members.push_back(member(field, given->second));
        }
        return record = m_builder.object(type, members);
    }

    /// A tensor of the source stays in the file's bytes, unless 0.26 would serialize it otherwise.
    Index constant(const Expression& expression)
    {
        const Tensor& tensor = *expression.tensor;
        const DType dtype = expression.type.dtype;
        if (tensor.elementCount() < 0
            || static_cast<std::size_t>(tensor.elementCount()) * (dtype.bits() / 8) != tensor.byteCount)
            throw Failure(u"a constant of the type %1 is cut short"_s.arg(expression.type.text()));
        const QByteArray header = tensorHeader(tensor, dtype);
        const auto headerSize = static_cast<std::size_t>(header.size());
        const Tensor whole{.encoding = tensor.encoding, .stored = tensor.stored, .byteCount = headerSize};
        std::string_view text = tensor.stored;
        if (tensor.encoding == Tensor::Encoding::Base64 && tensor.offset == headerSize
            && text.size() == (headerSize + tensor.byteCount + 2) / 3 * 4 && whole.bytes(0, headerSize) == header) {
            if (m_owners->empty() || m_owners->back() != tensor.owner)
                m_owners->push_back(tensor.owner);
        } else {
            text = m_builder.table().keep(viewOf((header + tensor.bytes(0, tensor.byteCount)).toBase64()));
        }
        // Scalars repeat, and looking a weight up would read it.
        Index unshared = TableBuilder::kNull;
        Index& record = tensor.shape.empty() ? m_scalars[text] : unshared;
        if (!record)
            record =
                m_builder.object("relax.expr.Constant", {{"ty", typeOf(expression)}, {"data", m_builder.tensor(text)}});
        return record;
    }

    Index argumentList(const Expression& expression)
    {
        std::vector<Index> records = expression.arguments;
        for (Index& record : records)
            record = argument(record);
        return m_builder.array(records);
    }

    Index argument(Index index)
    {
        const Expression& expression = at(index);
        switch (expression.kind) {
        case Expression::Constant:
            return m_records[index] == kNone ? m_records[index] = constant(expression) : m_records[index];
        case Expression::Tuple:
            return m_builder.object("relax.expr.Tuple",
                                    {{"ty", typeOf(expression)}, {"fields", argumentList(expression)}});
        case Expression::ShapeLiteral:
            return shapeExpression(sizes(expression.type.shape), static_cast<Index>(expression.type.rank()));
        case Expression::Integer:
            return size(expression.type.shape.front());
        case Expression::Real:
            return real(DType::Float64, expression.real);
        default:
            return m_variables[index];
        }
    }

    Index value(const Expression& expression, Index type)
    {
        if (expression.kind == Expression::Item) {
            return m_builder.object("relax.expr.TupleGetItem", {{"ty", type},
                                                                {"tuple_value", argument(expression.arguments.front())},
                                                                {"index", expression.position}});
        }
        if (expression.kind == Expression::If) {
            return m_builder.object("relax.expr.If",
                                    {{"ty", type},
                                     {"cond", argument(expression.arguments.front())},
                                     {"true_branch", sequence(m_function.scopes[expression.position])},
                                     {"false_branch", sequence(m_function.scopes[expression.position + 1])}});
        }
        Index& op = m_operators[expression.op];
        op = op ? op : m_builder.op("relax." + std::string(expression.op));
        return m_builder.object("ir.Call", {{"ty", type},
                                            {"op", op},
                                            {"args", argumentList(expression)},
                                            {"attrs", attributesOf(expression.attributes)}});
    }

    bool hasExtent(const Expression& expression, const Dim& extent) const
    {
        return std::ranges::any_of(expression.arguments, [&](Index it) {
            return at(it).kind == Expression::Tuple ? hasExtent(at(it), extent)
                                                    : std::ranges::count(at(it).type.shape, extent) > 0;
        });
    }

    /// TVM derives a formula of its own for such an extent, and could not prove it equal to the next. A symbol can be.
    bool makesCompoundExtent(const Expression& expression) const
    {
        return expression.kind == Expression::Call && expression.holds == Expression::Tensor
               && std::ranges::any_of(expression.type.shape, [&](const Dim& extent) {
                      return isCompound(extent)
                             && !(m_symbols.contains(keyOf(extent)) && hasExtent(expression, extent));
                  });
    }

    static std::string_view variableName(const Expression& expression)
    {
        if (expression.kind != Expression::Call)
            return expression.kind == Expression::Item ? "item"
                   : expression.kind == Expression::If ? "chosen"
                                                       : "sized";
        return expression.op.substr(expression.op.rfind('.') + 1);
    }

    void bind(Index index, std::vector<Index>& bindings)
    {
        const Expression& expression = at(index);
        const std::string_view name = variableName(expression);
        Index matched = expression.kind == Expression::Match ? argument(expression.arguments.front()) : kNone;
        if (matched == kNone) {
            const bool isMatched = makesCompoundExtent(expression);
            const Index type = typeOf(expression);
            m_records[index] = value(expression, type);
            matched = m_variables[index] = variable(name, type, isMatched ? Use::InBlock : m_uses[index]);
            bindings.push_back(
                m_builder.object("relax.expr.VarBinding", {{"var", matched}, {"value", m_records[index]}}));
            if (!isMatched)
                return;
        }
        const auto isKnown = [&](const Dim& extent) { return isInScope(extent); };
        const Expression& given = expression.kind == Expression::Match ? at(expression.arguments.front()) : expression;
        const bool hasShape = std::ranges::all_of(given.type.shape, isKnown);
        const qsizetype symbolCount = m_symbols.size();
        nameSymbols(expression, {});
        const auto matchCast = [&](Index type, Use use) {
            const Index earlier = std::exchange(matched, variable(name, type, use));
            bindings.push_back(
                m_builder.object("relax.expr.MatchCast", {{"var", matched}, {"value", earlier}, {"ty", type}}));
        };
        // TVM replaces a new symbol by its formula, but not the symbols inside that, and then fails to build. So the
        // formula is hidden from it.
        if (hasShape && m_symbols.size() > symbolCount) {
            const Type open{expression.type.dtype, Shape(expression.type.shape.size(), Dim::unknown())};
            matchCast(typeOf({.holds = expression.holds, .type = open}), Use::InBlock);
        }
        matchCast(typeOf(expression), m_uses[index]);
        m_variables[index] = matched;
        m_records[index] = m_records[index] == kNone ? bindings.back() : m_records[index];
    }

    Index sequence(const RelaxFunction::Scope& scope)
    {
        const QHash<QString, Index> outerSymbols = m_symbols;
        std::vector<Index> blocks;
        std::vector<Index> bindings;
        const Expression* last = nullptr;
        const auto endBlock = [&] {
            if (!last)
                return;
            blocks.push_back(
                m_builder.object(last->kind == Expression::If ? "relax.expr.BindingBlock" : "relax.expr.DataflowBlock",
                                 {{"bindings", m_builder.array(bindings)}}));
            bindings.clear();
        };
        for (const Index index : scope.bindings) {
            if (m_uses[index] == Use::None)
                continue;
            m_progress.report(index, m_uses.size());
            if (last && (last->kind == Expression::If) != (at(index).kind == Expression::If))
                endBlock();
            last = &at(index);
            bind(index, bindings);
        }
        endBlock();
        const Index body = argument(scope.result);
        m_symbols = outerSymbols;
        return m_builder.object(
            "relax.expr.SeqExpr",
            {{"ty", typeOf(at(scope.result), true)}, {"blocks", m_builder.array(blocks)}, {"body", body}});
    }

    const RelaxFunction& m_function;
    const std::vector<Use>& m_uses;
    Progress& m_progress;
    std::shared_ptr<std::vector<std::shared_ptr<const void>>> m_owners =
        std::make_shared<std::vector<std::shared_ptr<const void>>>();
    TableBuilder m_builder;
    std::vector<Index> m_records;
    std::vector<Index> m_variables;

    std::string m_key;
    std::unordered_map<std::string, Index> m_shared;
    std::unordered_map<std::int64_t, Index> m_numbers;
    std::unordered_map<std::string_view, Index> m_operators;
    std::unordered_map<std::string_view, Index> m_scalars;
    std::array<Index, DType::Float64 + 1> m_primTypes{};
    QHash<QString, Index> m_symbols; ///< the variables in scope, by symbol or formula
    QSet<QString> m_symbolNames;
};

} // namespace

std::vector<Use> usesIn(const RelaxFunction& function)
{
    std::vector<Use> uses(function.expressions.size());
    std::vector<bool> isScopeUsed(function.scopes.size());
    const auto useScope = [&](Index scope) {
        isScopeUsed[scope] = true;
        uses[function.scopes[scope].result] = Use::BeyondBlock;
    };
    useScope(0);
    for (std::size_t index = uses.size(); index-- > 0;) {
        const Expression& expression = function.expressions[index];
        if (expression.definesSymbols && isScopeUsed[expression.scope])
            uses[index] = std::max(uses[index], Use::InBlock);
        if (uses[index] == Use::None)
            continue;
        if (expression.kind == Expression::If) {
            uses[index] = Use::BeyondBlock;
            useScope(expression.position);
            useScope(expression.position + 1);
        }
        const bool passesOn = expression.kind == Expression::Tuple && uses[index] == Use::BeyondBlock;
        for (const Index argument : expression.arguments) {
            const bool isNear = !passesOn && function.expressions[argument].block == expression.block;
            uses[argument] = std::max(uses[argument], isNear ? Use::InBlock : Use::BeyondBlock);
        }
    }
    return uses;
}

ModuleRecords writeModule(const RelaxFunction& function, const std::vector<Use>& uses, Progress& progress)
{
    return ModuleWriter(function, uses, progress).write();
}

} // namespace irscope::to_relax
