#include "model/formats/mlir/constants.h"

#include "model/core/text.h"
#include "model/formats/mlir/scanner.h"
#include "model/formats/mlir/types.h"

#include <algorithm>
#include <array>

namespace irscope::mlir {
namespace {

/// For all splats of a text. Small ones are written out even then, since operators read their numbers.
constexpr std::size_t kSplatBytes = 256 << 20;
constexpr std::size_t kSmallSplatBytes = 1024;
/// A blob starts with its alignment.
constexpr std::size_t kBlobHeader = 4;

/// Elements as a Tensor has them, where two of four bits share a byte.
class Packer {
public:
    explicit Packer(DType dtype)
        : m_bits(dtype.bits())
    {
    }

    void add(std::uint64_t element)
    {
        if (m_bits < 8 && m_count % 2)
            m_bytes.back() = static_cast<char>(m_bytes.back() | (element & 15) << 4);
        else if (m_bits < 8)
            m_bytes += static_cast<char>(element & 15);
        for (int bit = 0; bit + 8 <= m_bits; bit += 8)
            m_bytes += static_cast<char>(element >> bit);
        ++m_count;
    }
    std::string bytes() && { return std::move(m_bytes); }

private:
    int m_bits;
    std::size_t m_count = 0;
    std::string m_bytes;
};

class ElementsDecoder {
public:
    ElementsDecoder(const Type& type, std::size_t& budget)
        : m_dtype(type.dtype)
        , m_shape(type.shape.value_or(std::vector<std::int64_t>()))
        , m_count(Tensor{.shape = m_shape}.elementCount())
        , m_budget(budget)
        , m_result{.type = type}
    {
    }

    Constant dense(std::string_view content) &&
    {
        Scanner scanner(content);
        if (scanner.peek() == '"')
            fromBytes(hexBytes(scanner.string(), 0), content.data(), true);
        else if (scanner.peek() == '[')
            fromLists(scanner);
        else if (scanner.peek() || m_count > 0)
            fromSplat(element(scanner));
        else
            m_result.tensor = tensorOf({}, m_shape);
        if (scanner.peek())
            scanner.failExpecting(u"'>'"_s);
        return std::move(m_result);
    }

    Constant blob(std::string_view string) &&
    {
        fromBytes(hexBytes(string, kBlobHeader), string.data(), false);
        return std::move(m_result);
    }

private:
    std::shared_ptr<const Tensor> tensorOf(std::string bytes, std::vector<std::int64_t> shape) const
    {
        const auto owner = std::make_shared<const std::string>(std::move(bytes));
        return std::make_shared<const Tensor>(Tensor{.dtype = m_dtype.name(),
                                                     .shape = std::move(shape),
                                                     .stored = *owner,
                                                     .owner = owner,
                                                     .byteCount = owner->size()});
    }

    /// QByteArray::fromHex() would pass over what is no digit.
    static std::string hexBytes(std::string_view string, std::size_t skipped)
    {
        static constexpr auto kDigits = [] {
            std::array<std::int16_t, 256> digits{};
            digits.fill(-1);
            for (std::int16_t digit = 0; digit < 16; ++digit)
                digits["0123456789abcdef"[digit]] = digits["0123456789ABCDEF"[digit]] = digit;
            return digits;
        }();
        const std::size_t start = 3 + 2 * skipped;
        int faults = string.starts_with("\"0x") && string.size() % 2 == 0 && string.size() > start ? 0 : -1;
        std::string bytes(faults ? 0 : (string.size() - start) / 2, '\0');
        const auto* digit = reinterpret_cast<const unsigned char*>(string.data()) + std::min(start, string.size());
        for (char& byte : bytes) {
            const int both = kDigits[digit[0]] * 16 | kDigits[digit[1]];
            faults |= both;
            byte = static_cast<char>(both);
            digit += 2;
        }
        if (faults < 0)
            throw SyntaxError{string.data(), u"this string is not 0x and pairs of hexadecimal digits"_s};
        return bytes;
    }

    /// MLIR gives an element whole bytes, except that a dense attribute may pack booleans into bits.
    void fromBytes(std::string bytes, const char* at, bool isDense)
    {
        const std::size_t width = std::max(m_dtype.bits() / 8, 1);
        const auto count = static_cast<std::size_t>(m_count);
        const bool isWhole = bytes.size() % width == 0 && bytes.size() / width == count;
        const bool isBool = m_dtype == DType::Bool;
        const bool isBits = isBool && !isWhole && bytes.size() == (count + 7) / 8;
        const bool isSplat = isDense && bytes.size() == width && (!isBool || bytes[0] == '\0' || bytes[0] == '\xff');
        if (!isWhole && !isBits && isSplat)
            return fromSplat(isBool ? bytes[0] & 1 : m_dtype.bitsAt(bytes.data(), 0));
        if (!isWhole && !isBits)
            throw SyntaxError{
                at, u"the constant holds %1, but its type has %2 of %3"_s.arg(
                        counted(std::ssize(bytes), u"byte"_s), counted(m_count, u"element"_s), m_dtype.name())};
        if (isBool || m_dtype.bits() < 8) {
            Packer packer(m_dtype);
            for (std::size_t position = 0; position < count; ++position) {
                const auto byte = static_cast<unsigned char>(bytes[isBits ? position / 8 : position]);
                packer.add(isBool ? byte >> (isBits ? position % 8 : 0) & 1 : byte);
            }
            bytes = std::move(packer).bytes();
        }
        m_result.tensor = tensorOf(std::move(bytes), m_shape);
    }

    void fromSplat(std::uint64_t bits)
    {
        Packer packer(m_dtype);
        packer.add(bits);
        const bool isHalf = m_dtype.bits() < 8;
        if (isHalf)
            packer.add(bits);
        std::string bytes = std::move(packer).bytes();
        const auto repeats = static_cast<std::size_t>(isHalf ? m_count / 2 + m_count % 2 : m_count);
        if (repeats > std::max(m_budget, kSmallSplatBytes) / bytes.size()) {
            m_result.splat = tensorOf(std::move(bytes), std::vector<std::int64_t>(m_shape.size(), 1));
            return;
        }
        const std::size_t size = repeats * bytes.size();
        m_budget -= std::min(size, m_budget);
        bytes.reserve(size);
        while (bytes.size() < size)
            bytes.append(bytes, 0, size - bytes.size());
        bytes.resize(size);
        if (isHalf && m_count % 2)
            bytes.back() = static_cast<char>(bytes.back() & 15);
        m_result.tensor = tensorOf(std::move(bytes), m_shape);
    }

    std::uint64_t element(Scanner& scanner) const
    {
        const std::string_view rest = scanner.rest();
        const auto ends = [](char it) { return it == ',' || it == ']' || it <= ' '; };
        const std::string_view literal(rest.begin(), std::ranges::find_if(rest, ends));
        const std::optional<std::uint64_t> bits = bitsOfLiteral(literal, m_dtype);
        if (!bits)
            throw SyntaxError{rest.data(),
                              u"'%1' is no value of %2"_s.arg(printable(literal.substr(0, 24)), m_dtype.name())};
        scanner.take(literal);
        return *bits;
    }

    void fromLists(Scanner& scanner)
    {
        Packer packer(m_dtype);
        std::vector<std::int64_t> counts; ///< of each open list's items
        const auto require = [&](bool holds) {
            if (!holds)
                throw SyntaxError{scanner.position(), u"the constant's lists do not have the shape of its type"_s};
        };
        do {
            while (counts.size() < m_shape.size() && (counts.empty() || scanner.peek() != ']')) {
                require(scanner.take('['));
                counts.push_back(0);
            }
            require(!counts.empty() && scanner.peek() != '[');
            if (scanner.peek() != ']') {
                packer.add(element(scanner));
                ++counts.back();
            }
            while (!counts.empty() && scanner.peek() == ']') {
                require(counts.back() == m_shape[counts.size() - 1]);
                scanner.take(']');
                counts.pop_back();
                if (!counts.empty())
                    ++counts.back();
            }
            if (!counts.empty())
                scanner.expect(',');
        } while (!counts.empty());
        m_result.tensor = tensorOf(std::move(packer).bytes(), m_shape);
    }

    DType m_dtype;
    std::vector<std::int64_t> m_shape;
    std::int64_t m_count;
    std::size_t& m_budget;
    Constant m_result;
};

/// The blob that follows the use, since each part between split markers has its own.
std::optional<std::string_view> blobNamed(const Module& module, std::string_view name)
{
    const auto found = module.resources.find(name);
    if (found == module.resources.end())
        return {};
    const auto later =
        std::ranges::find_if(found->second, [&](std::string_view it) { return it.data() > name.data(); });
    return later == found->second.end() ? found->second.back() : *later;
}

} // namespace

bool isElementsKeyword(std::string_view word)
{
    return word == "dense" || word == "dense_resource" || word == "opaque" || word == "sparse";
}

bool holdsElements(const Module& module, const NamedAttribute& attribute)
{
    return (attribute.name == "value" || attribute.name == "values" || attribute.name == "initial_value")
           && isElementsKeyword(Scanner(module.resolved(attribute.text)).word());
}

std::optional<std::uint64_t> bitsOfLiteral(std::string_view literal, DType dtype)
{
    const bool isNegative = literal.starts_with('-');
    std::string_view digits = literal.substr(isNegative);
    const bool isHex = digits.starts_with("0x");
    if (dtype.isFloat() && !isHex) {
        const std::optional<double> real = parseNumber<double>(literal);
        return real && isDigit(digits.front()) ? std::optional(dtype.bitsOf(*real)) : std::nullopt;
    }
    if (dtype == DType::Bool && (literal == "true" || literal == "false"))
        return literal == "true";
    digits.remove_prefix(isHex ? 2 : 0);
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size, isHex ? 16 : 10);
    // An integer without a sign may be written as either kind.
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - (dtype == DType::Bool ? 1 : dtype.bits()));
    if (error != std::errc() || end != digits.data() + digits.size() || size > (isNegative ? mask / 2 + 1 : mask)
        || (isNegative && (dtype.isFloat() || dtype.isUnsigned())))
        return {};
    return (isNegative ? ~size + 1 : size) & mask;
}

Constant decodeElements(const Module& module, std::string_view text, const Type* declared, std::size_t& budget)
{
    Scanner scanner(text);
    const std::string_view keyword = scanner.word();
    if (scanner.peek() != '<')
        scanner.failExpecting(u"'<'"_s);
    std::string_view content = scanner.brackets();
    content = content.substr(1, content.size() - 2);
    const Type type = scanner.take(':') ? parseType(module, scanner.type()) : declared ? *declared : Type();

    const std::optional<std::string_view> blob =
        keyword == "dense_resource" ? blobNamed(module, content) : std::nullopt;
    const bool isElided = content == "__elided__" || content.starts_with("...") || content.starts_with("…")
                          || (keyword == "opaque" && content.ends_with("\"0xDEADBEEF\""));
    if (isElided || (keyword == "dense_resource" && !blob))
        return {.gap = isElided ? u"is elided"_s : u"is a resource that the text does not hold"_s,
                .isElided = true,
                .type = type};
    if (!blob && keyword != "dense")
        return {.gap = u"is %1, which irscope does not decode"_s.arg(printable(keyword)), .type = type};
    if (!type.dtype.isKnown() || type.kind == Type::Kind::Scalar)
        return {.gap = u"is of a type that irscope does not decode"_s, .type = type};
    if (!type.shape || Tensor{.shape = *type.shape}.elementCount() < 0)
        throw SyntaxError{text.data(), u"a constant's type must have a fixed number of elements"_s};
    return blob ? ElementsDecoder(type, budget).blob(*blob) : ElementsDecoder(type, budget).dense(content);
}

void decodeConstants(Module& module, Progress& progress)
{
    std::size_t budget = kSplatBytes;
    // Many operations may name one alias or one resource.
    std::map<std::pair<const char*, std::string_view>, Index> shared;
    for (Index index = 0; index < module.operations.size(); ++index) {
        progress.report(index, module.operations.size());
        Operation& operation = module.operations[index];
        const std::span<const NamedAttribute> attributes = module.attributesOf(operation);
        const auto found =
            std::ranges::find_if(attributes, [&](const NamedAttribute& it) { return holdsElements(module, it); });
        const bool isSource =
            operation.operands.count == 0 && operation.regions.empty() && operation.results.count <= 1;
        if (found == attributes.end() || !isSource
            || (operation.role != Role::Plain && operation.role != Role::Constant))
            continue;
        if (operation.results.count == 1)
            operation.role = Role::Constant;
        const std::string_view text = module.resolved(found->text);
        operation.constant = static_cast<Index>(module.constants.size());
        if (const bool isAlias = text.data() != found->text.data(); isAlias || text.starts_with("dense_resource<")) {
            const std::string_view name = isAlias ? "" : text.substr(0, text.find('>')).substr(text.find('<') + 1);
            const auto key = isAlias ? std::pair(text.data(), std::string_view())
                                     : std::pair(blobNamed(module, name).value_or(std::string_view()).data(), text);
            if (const auto [known, isNew] = shared.try_emplace(key, operation.constant); !isNew) {
                operation.constant = known->second;
                continue;
            }
        }
        const Type* declared = operation.declaredType == kNone ? nullptr : &module.types[operation.declaredType];
        try {
            module.constants.push_back(decodeElements(module, text, declared, budget));
        } catch (const SyntaxError& error) {
            module.report(module.problems, error.at, error.cause, index);
            module.constants.push_back({.gap = u"is malformed"_s});
        }
    }
}

} // namespace irscope::mlir
