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
/// Enums that are not named after their field.
const Spellings kEnumNames{{"mode", "resize_mode"}};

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
        string(m_program.stamp.text().toStdString());
        put("} {");
        endLine(kNone);
        for (const Index index : m_program.variables)
            variable(value(index));
        function(m_program.bodies.front());
        put("}");
        endLine(kNone);
        if (m_device)
            writeAll(*m_device, m_text);
        return {m_device ? QString() : QString::fromStdString(m_text), std::move(m_recordOfLine)};
    }

private:
    const Value& value(Index index) const { return m_program.values[index]; }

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
        commaList(values, [&](Index it) { put(value(it).ssaName); });
    }

    void types(const std::vector<Index>& values)
    {
        commaList(values, [&](Index it) { put(value(it).type.text()); });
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

    void nestedLists(const Value& constant)
    {
        const Integers& shape = constant.type.shape;
        Integers position(shape.size());
        std::size_t open = shape.size();
        for (std::int64_t element = 0, count = constant.type.elementCount(); element < count; ++element) {
            put(element ? ", " : "", std::string(open, '['),
                Scalar::read(*constant.type.element, constant.data->stored, element).literal());
            for (open = 0; open < shape.size() && ++position.rbegin()[open] == shape.rbegin()[open]; ++open)
                position.rbegin()[open] = 0;
            m_text.append(open, ']');
        }
    }

    void dense(const Value& constant)
    {
        const Type& type = constant.type;
        const std::int64_t count = type.elementCount();
        // MLIR's own packing of these differs from TOSA's.
        const bool isPacked = type.element->bits % 8 != 0 || type.element->kind == Element::Kind::Bool;
        put("dense<");
        if (count > kLongestLiteral && !m_device) {
            put("… ", counted(count, u"element"_s).toStdString());
        } else if (count <= kLongestLiteral || isPacked) {
            nestedLists(constant);
        } else {
            put("\"0x");
            for (std::size_t start = 0; start < constant.data->stored.size(); start += kChunk) {
                const std::string_view chunk = constant.data->stored.substr(start, kChunk);
                put(viewOf(QByteArray::fromRawData(chunk.data(), std::ssize(chunk)).toHex()));
            }
            put("\"");
        }
        put("> : ", type.isShape() ? "tensor<" + std::to_string(count) + "xindex>" : type.text());
    }

    void attributeValue(std::string_view /*field*/, bool flag) { put(flag ? "true" : "false"); }
    void attributeValue(std::string_view /*field*/, Text text) { string(text.bytes); }
    void attributeValue(std::string_view /*field*/, Bytes bytes) { string(bytes.bytes); }

    void attributeValue(std::string_view /*field*/, Scalar scalar)
    {
        put(scalar.literal());
        if (scalar.element->kind != Element::Kind::Bool)
            put(" : ", scalar.element->mlir);
    }

    void attributeValue(std::string_view field, std::int64_t number)
    {
        put(std::to_string(number), " : ", lookUp(kIntegerTypes, field, "i64"));
    }

    void attributeValue(std::string_view field, const Integers& numbers)
    {
        put("array<", lookUp(kIntegerTypes, field, "i64"), numbers.empty() ? "" : ": ");
        if (std::ssize(numbers) > kLongestLiteral && !m_device)
            put("… ", counted(std::ssize(numbers), u"item"_s).toStdString());
        else
            commaList(numbers, [&](std::int64_t number) { put(std::to_string(number)); });
        put(">");
    }

    void attributeValue(std::string_view field, Word word)
    {
        const std::string_view name = lookUp(kNames, word.name, word.name);
        if (const Element* element = findElement(name))
            put(element->mlir);
        else if (m_module.mlir == Mlir::V19)
            string(name);
        else
            put("#tosa.", lookUp(kEnumNames, field, field), "<", name, ">");
    }

    void attributes(const Operation& operation)
    {
        if (operation.isConstant()) {
            put(m_module.mlir == Mlir::V19 ? " {value = " : " {values = ");
            dense(value(operation.results.front()));
            put("}");
            return;
        }
        std::vector<const Setting*> plain;
        std::vector<const Setting*> zeroPoints;
        for (const Setting& setting : operation.settings) {
            const bool isGrouped = !operation.signature->quantization.empty() && setting.name.ends_with("_zp");
            (isGrouped ? zeroPoints : plain).push_back(&setting);
        }
        if (operation.settings.empty())
            return;
        put(" {");
        commaList(plain, [&](const Setting* setting) {
            put(lookUp(kNames, setting->name, setting->name), " = ");
            std::visit([&](const auto& content) { attributeValue(setting->name, content); }, setting->value);
        });
        if (!zeroPoints.empty()) {
            put(plain.empty() ? "" : ", ", "quantization_info = #tosa.", operation.signature->quantization, "<");
            commaList(zeroPoints, [&](const Setting* setting) {
                put(lookUp(kNames, setting->name, setting->name), " = ",
                    std::to_string(std::get<std::int64_t>(setting->value)));
            });
            put(">");
        }
        put("}");
    }

    void symbol(const Value& variable)
    {
        put(" @");
        string(value(m_program.variables[variable.variable]).name);
    }

    void variable(const Value& variable)
    {
        put("  tosa.variable");
        symbol(variable);
        if (variable.data) {
            put(" = ");
            dense(variable);
        } else {
            put(" : ", variable.type.text());
        }
        endLine(variable.record);
    }

    /// These have a custom form, since their generic one differs between releases.
    void variableAccess(const Operation& operation)
    {
        const Value& operand = value(operation.operands.front());
        const Value& result = value(operation.results.front());
        const bool isRead = operand.variable != kNone;
        put(isRead ? result.ssaName + " = " : "", m_module.names.at(operation.signature));
        symbol(isRead ? operand : result);
        put(isRead ? "" : ", " + operand.ssaName, " : ", (isRead ? result : operand).type.text());
    }

    void genericForm(const Operation& operation, int level)
    {
        names(operation.results);
        put(operation.results.empty() ? "" : " = ");
        string(m_module.names.at(operation.signature));
        put("(");
        names(operation.operands);
        put(operation.bodies.empty() ? ")" : ") (");
        commaList(operation.bodies, [&](Index body) {
            put("{");
            endLine(operation.record);
            region(m_program.bodies[body], level);
            indent(level);
            put("}");
        });
        put(operation.bodies.empty() ? "" : ")");
        attributes(operation);
        put(" : (");
        types(operation.operands);
        put(") -> (");
        types(operation.results);
        put(")");
    }

    void operations(const Body& body, int level)
    {
        for (const Index index : body.operations) {
            const Operation& operation = m_program.operations[index];
            m_progress.report(operation.record, m_module.parts.size());
            indent(level);
            if (operation.is("VARIABLE_READ") || operation.is("VARIABLE_WRITE"))
                variableAccess(operation);
            else
                genericForm(operation, level);
            endLine(operation.record);
        }
        indent(level);
    }

    /// One a line, so that each can be selected.
    void arguments(const Body& body, int level)
    {
        Index record = kNone;
        for (std::size_t position = 0; position < body.arguments.size(); ++position) {
            const Value& argument = value(body.arguments[position]);
            put(position ? "," : "");
            endLine(std::exchange(record, argument.record));
            indent(level + 2);
            put(argument.ssaName, ": ", argument.type.text());
            if (!body.isNested)
                indexPath("input_", position);
        }
        put(body.isNested ? "):" : ")");
        endLine(record);
    }

    void region(const Body& body, int level)
    {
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
        endLine(body.endRecord);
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

    void function(const Body& body)
    {
        put("  func.func @main(");
        arguments(body, 1);
        for (std::size_t position = 0; position < body.results.size(); ++position) {
            put(position ? "          " : "      -> (", value(body.results[position]).type.text());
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
        endLine(body.endRecord);
        put("  }");
        endLine(kNone);
    }

    const Module& m_module;
    const Program& m_program;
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
