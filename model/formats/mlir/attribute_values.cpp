#include "model/formats/mlir/attribute_values.h"

#include "model/core/text.h"
#include "model/formats/mlir/constants.h"
#include "model/formats/mlir/scanner.h"
#include "model/formats/mlir/types.h"
#include "model/formats/tosa/attributes.h"

namespace irscope::mlir {
namespace {

constexpr int kDeepestList = 4;
constexpr std::int64_t kLongestDenseList = 64;
/// What aliases and splats may add to one attribute, so that a short text cannot grow without bound.
constexpr std::size_t kMostExpandedBytes = 8192;

class AttributeReader {
public:
    explicit AttributeReader(const Module& module)
        : m_module(module)
    {
    }

    AttributeValue read(std::string_view text, int depth)
    {
        if (const std::string_view whole = m_module.resolved(text);
            whole.data() != text.data() && whole.size() <= m_budget) {
            m_budget -= whole.size();
            text = whole;
        }
        try {
            if (std::optional<AttributeValue> value = typed(text, depth))
                return std::move(*value);
        } catch (const SyntaxError&) {
            // A dialect's own syntax is shown as it stands.
        }
        return {decodedText(text).simplified()};
    }

private:
    static AttributeValue elementOf(DType dtype, std::uint64_t bits)
    {
        if (dtype == DType::Bool)
            return {bits != 0};
        if (dtype == DType::Float64)
            return {dtype.realOf(bits)};
        return dtype == DType::UInt64 && bits >> 63 ? AttributeValue{bits} : tosa::elementValue(dtype, bits);
    }

    static std::optional<AttributeValue> numberOf(std::string_view literal, DType dtype)
    {
        const std::optional<std::uint64_t> bits = dtype.isKnown() ? bitsOfLiteral(literal, dtype) : std::nullopt;
        return bits ? std::optional(elementOf(dtype, *bits)) : std::nullopt;
    }

    /// The numbers of "array<i64: 1, 2>", or of "[:i64 1, 2]" as it was first written.
    static std::optional<AttributeValue> denseArray(Scanner& scanner, char closing)
    {
        const DType dtype = dtypeSpelt(scanner.word());
        scanner.take(':');
        AttributeValue::List items;
        while (!scanner.take(closing)) {
            std::optional<AttributeValue> item = numberOf(scanner.term(), dtype);
            if (!item || (!scanner.take(',') && scanner.peek() != closing))
                return {};
            items.push_back(std::move(*item));
        }
        return AttributeValue{std::move(items)};
    }

    std::optional<AttributeValue> list(Scanner& scanner, int depth)
    {
        AttributeValue::List items;
        while (!scanner.take(']')) {
            items.push_back(read(scanner.attribute(), depth + 1));
            if (!scanner.take(',') && scanner.peek() != ']')
                return {};
        }
        return scanner.peek() ? std::nullopt : std::optional(AttributeValue{std::move(items)});
    }

    std::optional<AttributeValue> elements(std::string_view text)
    {
        const Constant constant = decodeElements(m_module, text, nullptr, m_budget);
        if (!constant.tensor)
            return {};
        const Tensor& tensor = *constant.tensor;
        if (tensor.shape.size() != 1 || tensor.shape.front() > kLongestDenseList)
            return AttributeValue{constant.tensor};
        const DType dtype = constant.type.dtype;
        AttributeValue::List items(tensor.shape.front());
        for (std::size_t position = 0; position < items.size(); ++position)
            items[position] = elementOf(dtype, dtype.bitsAt(tensor.stored.data(), position));
        return AttributeValue{std::move(items)};
    }

    std::optional<AttributeValue> typed(std::string_view text, int depth)
    {
        if (text.empty() || text == "unit" || text == "true" || text == "false")
            return AttributeValue{text != "false"};
        Scanner scanner(text);
        if (scanner.take("array<"))
            return denseArray(scanner, '>');
        if (scanner.take("[:"))
            return denseArray(scanner, ']');
        if (depth < kDeepestList && scanner.take('['))
            return list(scanner, depth);
        if (scanner.peek() == '"')
            return AttributeValue{decodedText(unquoted(scanner.string()))};
        if (isDigit(text.front()) || text.front() == '-') {
            const std::string_view literal = scanner.term();
            const bool isReal = literal.find('.') != std::string_view::npos;
            return numberOf(literal, scanner.take(':') ? dtypeSpelt(scanner.word())
                                                       : DType(isReal ? DType::Float64 : DType::Int64));
        }
        if (text.starts_with("#tosa.") && !scanner.name().empty() && scanner.take('<')) {
            const std::string_view word = scanner.word();
            return scanner.take('>') ? std::optional(AttributeValue{decodedText(word)}) : std::nullopt;
        }
        return isElementsKeyword(scanner.word()) ? elements(text) : std::nullopt;
    }

    const Module& m_module;
    std::size_t m_budget = kMostExpandedBytes;
};

} // namespace

AttributeValue valueOf(const Module& module, std::string_view text)
{
    return AttributeReader(module).read(text, 0);
}

} // namespace irscope::mlir
