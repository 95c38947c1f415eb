#include "model/formats/tosa/mlir_text.h"

#include <algorithm>
#include <map>

namespace irscope::tosa {
namespace {

constexpr std::int64_t kLongestLiteral = 64; ///< elements; a larger constant is hexadecimal, or elided
constexpr std::size_t kLongestShownString = 200;
constexpr std::size_t kChunk = 1 << 18;

using Spellings = std::map<std::string_view, std::string_view>;

/// Integer attributes that are not i64, alone or in a list.
const Spellings kIntegerTypes{{"axis", "i32"},       {"input_zp", "i32"}, {"output_zp", "i32"},
                              {"multiplier", "i32"}, {"perms", "i32"},    {"shift", "i8"}};
/// Fields and enum values that MLIR calls something else.
const Spellings kNames{{"output_shape", "out_shape"}, {"input1_zp", "input_zp"}, {"NEAREST", "NEAREST_NEIGHBOR"}};
/// The fields that hold an enum, with its name.
const Spellings kEnumNames{{"mode", "resize_mode"},
                           {"nan_mode", "nan_mode"},
                           {"rounding_mode", "rounding_mode"},
                           {"block_size", "block_size"}};

std::string_view lookUp(const Spellings& spellings, std::string_view key, std::string_view fallback)
{
    const auto found = spellings.find(key);
    return found == spellings.end() ? fallback : found->second;
}

class Printer {
public:
    /// Without a device, it makes the listing.
    Printer(const Module& module, QIODevice* device, Progress& progress)
        : m_module(module)
        , m_program(module.program)
        , m_device(device)
        , m_progress(progress)
    {
    }

    Listing print() &&
    {
        put("module attributes {tf_saved_model.semantics, tosa.description = ");
        string(m_module.description().toStdString());
        put(", tosa.fbs_version = ");
        string(m_program.version.text().toStdString());
        put("} {");
        endLine(kNone);
        for (const Variable& declared : m_program.variables)
            variable(declared);
        function(m_program.entry());
        put("}");
        endLine(kNone);
        if (m_device)
            writeAll(*m_device, m_text);
        return {m_device ? QString() : QString::fromStdString(m_text), std::move(m_recordOfLine)};
    }

private:
    const SsaValue& value(Index index) const { return m_program.values[index]; }

    template <typename... Pieces>
    void put(const Pieces&... pieces)
    {
        (m_text.append(pieces), ...);
        if (m_device && m_text.size() >= kChunk) {
            m_progress.poll();
            writeAll(*m_device, m_text);
            m_text.clear();
        }
    }

    void indent(int level) { m_text.append(2 * static_cast<std::size_t>(level), ' '); }

    void endLine(Index record)
    {
        put("\n");
        if (!m_device)
            m_recordOfLine.push_back(record);
    }

    template <typename Items, typename Each>
    void commaList(const Items& items, const Each& each)
    {
        bool isFirst = true;
        for (const auto& item : items) {
            put(std::exchange(isFirst, false) ? "" : ", ");
            each(item);
        }
    }

    void names(const std::vector<Index>& values)
    {
        commaList(values, [&](Index it) { put(m_module.ssaNames[it]); });
    }

    void types(const std::vector<Index>& values)
    {
        commaList(values, [&](Index it) { put(mlirText(value(it).type)); });
    }

    /// Only printable ASCII stands for itself, so no name can end the string or the line.
    void string(std::string_view bytes)
    {
        const std::string_view shown = m_device ? bytes : bytes.substr(0, kLongestShownString);
        m_text += '"';
        for (const unsigned char byte : shown) {
            if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
                m_text += static_cast<char>(byte);
            else
                m_text += {'\\', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        }
        put(shown.size() < bytes.size() ? "…\"" : "\"");
    }

    void nestedLists(DType dtype, const Tensor& data)
    {
        const Ints& shape = data.shape;
        Ints position(shape.size());
        std::size_t open = shape.size();
        for (std::int64_t element = 0, count = data.elementCount(); element < count; ++element) {
            put(element ? ", " : "", std::string(open, '['),
                mlirLiteral(dtype, dtype.bitsAt(data.stored.data(), element)));
            for (open = 0; open < shape.size() && ++position.rbegin()[open] == shape.rbegin()[open]; ++open)
                position.rbegin()[open] = 0;
            m_text.append(open, ']');
        }
    }

    void dense(const Type& type, const Tensor& data)
    {
        const std::int64_t count = data.elementCount();
        // MLIR's own packing of these differs from TOSA's.
        const bool isPacked = type.dtype.bits() % 8 != 0 || type.dtype == DType::Bool;
        put("dense<");
        if (count > kLongestLiteral && !m_device) {
            put("… ", counted(count, u"element"_s).toStdString());
        } else if (count <= kLongestLiteral || isPacked) {
            nestedLists(storageOf(type.dtype), data);
        } else {
            put("\"0x");
            for (std::size_t start = 0; start < data.stored.size(); start += kChunk) {
                const std::string_view chunk = data.stored.substr(start, kChunk);
                put(viewOf(QByteArray::fromRawData(chunk.data(), std::ssize(chunk)).toHex()));
            }
            put("\"");
        }
        put("> : ", isShape(type) ? "tensor<" + std::to_string(count) + "xindex>" : mlirText(type));
    }

    void element(DType dtype, const AttributeValue& content)
    {
        const auto* real = std::get_if<float>(&content.value);
        put(mlirLiteral(dtype, real ? dtype.bitsOf(*real) : integersOf(content).front()));
        if (dtype != DType::Bool)
            put(" : ", mlirName(dtype));
    }

    void list(std::string_view field, const Ints& numbers)
    {
        put("array<", lookUp(kIntegerTypes, field, "i64"), numbers.empty() ? "" : ": ");
        if (std::ssize(numbers) > kLongestLiteral && !m_device)
            put("… ", counted(std::ssize(numbers), u"item"_s).toStdString());
        else
            commaList(numbers, [&](std::int64_t number) { put(std::to_string(number)); });
        put(">");
    }

    void enumerator(std::string_view enumName, const std::string& word)
    {
        if (m_module.mlir == Mlir::V19)
            string(lookUp(kNames, word, word));
        else
            put("#tosa.", enumName, "<", lookUp(kNames, word, word), ">");
    }

    void attribute(const Operation& operation, const std::string& field, const AttributeValue& content)
    {
        put(lookUp(kNames, field, field), " = ");
        if (const auto* flag = std::get_if<bool>(&content.value))
            put(*flag ? "true" : "false");
        else if (std::holds_alternative<AttributeValue::List>(content.value))
            list(field, integersOf(content));
        else if (field.ends_with("_fp") || field.ends_with("_val"))
            element(field.ends_with("_fp") ? DType::Float32 : value(operation.operands.front()).type.dtype, content);
        else if (const Ints number = integersOf(content); !number.empty())
            put(std::to_string(number.front()), " : ", lookUp(kIntegerTypes, field, "i64"));
        else if (field == "acc_type")
            put(mlirName(dtypeNamed(content.text())));
        else if (kEnumNames.contains(field))
            enumerator(kEnumNames.at(field), content.text().toStdString());
        else
            string(viewOf(bytesOf(content)));
    }

    void attributes(const Operation& operation)
    {
        const TosaOperator& op = operatorOf(operation);
        if (op.isConstant()) {
            put(m_module.mlir == Mlir::V19 ? " {value = " : " {values = ");
            dense(value(operation.results.front()).type, *op.value);
            put("}");
            return;
        }
        if (op.attributes.empty())
            return;
        std::vector<const Attribute*> plain;
        std::vector<const Attribute*> zeroPoints;
        for (const Attribute& it : op.attributes)
            (!op.definition->quantization.empty() && it.name.endsWith(u"_zp") ? zeroPoints : plain).push_back(&it);
        put(" {");
        commaList(plain, [&](const Attribute* it) { attribute(operation, it->name.toStdString(), it->value); });
        if (!zeroPoints.empty()) {
            put(plain.empty() ? "" : ", ", "quantization_info = #tosa.", op.definition->quantization, "<");
            commaList(zeroPoints, [&](const Attribute* it) {
                const std::string field = it->name.toStdString();
                put(lookUp(kNames, field, field), " = ", it->value.text().toStdString());
            });
            put(">");
        }
        put("}");
    }

    void variable(const Variable& variable)
    {
        put("  tosa.variable @");
        string(variable.name);
        const SsaValue& declared = value(variable.value);
        if (variable.initial) {
            put(" = ");
            dense(declared.type, *variable.initial);
        } else {
            put(" : ", mlirText(declared.type));
        }
        endLine(declared.record);
    }

    /// These have a custom form, since their generic one differs between releases.
    void variableAccess(const Operation& operation)
    {
        const Index operand = operation.operands.front();
        const Index result = operation.results.front();
        const bool isRead = m_program.isVariable(operand);
        put(isRead ? m_module.ssaNames[result] + " = " : "", m_module.nameOf(operation), " @");
        string(m_program.variables[m_program.variableOf(isRead ? operand : result)].name);
        put(isRead ? "" : ", " + m_module.ssaNames[operand], " : ", mlirText(value(isRead ? result : operand).type));
    }

    void genericForm(const Operation& operation, int level)
    {
        names(operation.results);
        put(operation.results.empty() ? "" : " = ");
        string(m_module.nameOf(operation));
        put("(");
        names(operation.operands);
        put(operation.regions.empty() ? ")" : ") (");
        commaList(operation.regions, [&](Index body) {
            put("{");
            endLine(operation.record);
            region(body, level);
            indent(level);
            put("}");
        });
        put(operation.regions.empty() ? "" : ")");
        attributes(operation);
        put(" : (");
        types(operation.operands);
        put(") -> (");
        types(operation.results);
        put(")");
    }

    void operations(const Region& body, int level)
    {
        for (const Index index : body.operations) {
            const Operation& operation = m_program.operations[index];
            m_progress.report(operation.record, m_module.parts.size());
            indent(level);
            if (operatorOf(operation).is("VARIABLE_READ") || operatorOf(operation).is("VARIABLE_WRITE"))
                variableAccess(operation);
            else
                genericForm(operation, level);
            endLine(operation.record);
        }
        indent(level);
    }

    /// One a line, so that each can be selected.
    void arguments(const Region& body, int level)
    {
        const bool isNested = &body != &m_program.entry();
        Index record = kNone;
        for (std::size_t position = 0; position < body.arguments.size(); ++position) {
            const SsaValue& argument = value(body.arguments[position]);
            put(position ? "," : "");
            endLine(std::exchange(record, argument.record));
            indent(level + 2);
            put(m_module.ssaNames[body.arguments[position]], ": ", mlirText(argument.type));
            if (!isNested)
                indexPath("input_", position);
        }
        put(isNested ? "):" : ")");
        endLine(record);
    }

    void region(Index index, int level)
    {
        const Region& body = m_program.regions[index];
        if (!body.arguments.empty()) {
            indent(level);
            put("^bb0(");
            arguments(body, level);
        }
        operations(body, level + 1);
        put("\"tosa.yield\"(");
        names(body.results);
        put(") : (");
        types(body.results);
        put(") -> ()");
        endLine(m_module.endRecords[index]);
    }

    void indexPath(std::string_view prefix, std::size_t position)
    {
        put(" {tf_saved_model.index_path = [\"", prefix, std::to_string(position), "\"]}");
    }

    void entryNames(std::string_view side, std::size_t count)
    {
        for (std::size_t position = 0; position < count; ++position) {
            put(position ? "," : std::string(side) + "s = \"", "tosa_deserialized_", side, "_",
                std::to_string(position), position + 1 < count ? ":0" : ":0\"");
        }
    }

    void function(const Region& body)
    {
        put("  func.func @main(");
        arguments(body, 1);
        for (std::size_t position = 0; position < body.results.size(); ++position) {
            put(position ? "          " : "      -> (", mlirText(value(body.results[position]).type));
            indexPath("output_", position);
            put(position + 1 < body.results.size() ? "," : ")");
            endLine(kNone);
        }
        put("      attributes {tf.entry_function = {");
        entryNames("input", body.arguments.size());
        put(body.arguments.empty() || body.results.empty() ? "" : ", ");
        entryNames("output", body.results.size());
        put("}, tf_saved_model.exported_names = [\"tosa_deserialized\"]} {");
        endLine(kNone);
        operations(body, 2);
        put(body.results.empty() ? "return" : "return ");
        names(body.results);
        put(body.results.empty() ? "" : " : ");
        types(body.results);
        endLine(m_module.endRecords.front());
        put("  }");
        endLine(kNone);
    }

    const Module& m_module;
    const TosaProgram& m_program;
    QIODevice* m_device;
    Progress& m_progress;
    std::string m_text;
    std::vector<Index> m_recordOfLine;
};

} // namespace

void writeMlir(const Module& module, QIODevice& device, Progress& progress)
{
    progress.beginStage(u"Writing MLIR"_s);
    Printer(module, &device, progress).print();
}

Listing listMlir(const Module& module)
{
    Progress unwatched;
    return Printer(module, nullptr, unwatched).print();
}

} // namespace irscope::tosa
