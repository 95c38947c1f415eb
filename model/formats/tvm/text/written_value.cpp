#include "model/formats/tvm/text/written_value.h"

#include <algorithm>

namespace irscope::relay_text {
namespace {

using Kind = WrittenValue::Kind;

std::size_t endOfDigits(const Scanner& scanner, std::size_t place)
{
    while (isDigit(scanner.at(place)))
        ++place;
    return place;
}

/// Empty for what is no suffix.
std::string dtypeOfSuffix(std::string_view suffix)
{
    if (suffix == "f" || suffix == "h")
        return suffix == "f" ? "float32" : "float16";
    const std::string family = suffix[0] == 'f' ? "float" : suffix[0] == 'i' ? "int" : suffix[0] == 'u' ? "uint" : "";
    const std::string_view bits = suffix.substr(1);
    const bool isWidth = bits == "16" || bits == "32" || bits == "64" || (bits == "8" && family != "float");
    return !family.empty() && isWidth ? family + std::string(bits) : std::string();
}

std::optional<WrittenValue> readPlainNumber(Scanner& scanner)
{
    const std::size_t start = scanner.next();
    const std::size_t first = start + (scanner.at(start) == '-');
    const std::string_view name = scanner.text().substr(first, 3);
    const bool isNamed = name == "inf" || name == "nan";
    std::size_t end = isNamed ? first + name.size() : endOfDigits(scanner, first);
    if (end == first)
        return std::nullopt;
    const std::size_t endOfWhole = end;
    if (!isNamed && scanner.at(end) == '.')
        end = endOfDigits(scanner, end + 1);
    const std::size_t exponent = end + 1 + (scanner.at(end + 1) == '-' || scanner.at(end + 1) == '+');
    if (!isNamed && (scanner.at(end) == 'e' || scanner.at(end) == 'E') && isDigit(scanner.at(exponent)))
        end = endOfDigits(scanner, exponent);
    std::size_t endOfSuffix = end;
    while (isInWord(scanner.at(endOfSuffix)))
        ++endOfSuffix;

    WrittenValue number{.offset = start, .text = std::string(scanner.text().substr(start, end - start))};
    if (endOfSuffix > end)
        number.dtype = dtypeOfSuffix(scanner.text().substr(end, endOfSuffix - end));
    const bool isFraction = isNamed || end > endOfWhole;
    number.kind = isFraction || number.dtype.starts_with("float") ? Kind::Real : Kind::Integer;
    if (endOfSuffix > end && (isFraction ? !number.dtype.starts_with("float") : number.dtype.empty())) {
        if (isNamed)
            return std::nullopt;
        throw SyntaxError(start, u"%1 is no number"_s.arg(snippet(scanner.text().substr(start, endOfSuffix - start))));
    }
    scanner.moveTo(endOfSuffix);
    return number;
}

/// The number in int64(2) or (bool)0.
WrittenValue readCast(Scanner& scanner, std::string_view dtype)
{
    const Scanner::Level level(scanner);
    std::optional<WrittenValue> number = readNumber(scanner);
    if (!number)
        scanner.failExpecting(u"a number"_s);
    number->dtype = dtype;
    if (dtype.find("float") != std::string_view::npos)
        number->kind = Kind::Real;
    else if (dtype == "bool" && (number->text == "0" || number->text == "1"))
        number->kind = Kind::Bool;
    return *number;
}

std::string readString(Scanner& scanner)
{
    static constexpr std::string_view kEscapes = "nrt";
    static constexpr std::string_view kMeanings = "\n\r\t";
    const std::size_t start = scanner.next();
    std::string text;
    std::size_t place = start + 1;
    for (; scanner.at(place) != scanner.at(start); ++place) {
        if (place >= scanner.text().size() || scanner.at(place) == '\n')
            throw SyntaxError(start, u"this string has no closing quote"_s);
        if (scanner.at(place) != '\\') {
            text += scanner.at(place);
            continue;
        }
        const char letter = scanner.at(++place);
        const std::string_view digits = scanner.text().substr(std::min(place + 1, scanner.text().size()), 2);
        unsigned byte = 0;
        if (letter == 'x' && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
            text += static_cast<char>(byte);
            place += digits.size();
        } else {
            text += kEscapes.find(letter) == std::string_view::npos ? letter : kMeanings[kEscapes.find(letter)];
        }
    }
    scanner.moveTo(place + 1);
    return text;
}

void readEntries(Scanner& scanner, char closing, WrittenValue& map)
{
    while (scanner.hasItem(closing, map.items.empty())) {
        map.items.push_back(readValue(scanner));
        if (!scanner.accept(':'))
            scanner.expect('=');
        map.items.push_back(readValue(scanner));
    }
}

/// From an opening parenthesis to the one that closes it.
void skipParentheses(Scanner& scanner)
{
    const std::size_t start = scanner.next();
    std::size_t open = 0;
    for (std::size_t place = start; place < scanner.text().size(); ++place) {
        open += scanner.at(place) == '(';
        if (scanner.at(place) == ')' && --open == 0)
            return scanner.moveTo(place + 1);
    }
    throw SyntaxError(start, u"this parenthesis is never closed"_s);
}

WrittenValue readNamedValue(Scanner& scanner)
{
    WrittenValue value{.offset = scanner.next()};
    const std::string_view word = scanner.expectWord("a value");
    if (word == "None")
        return value;
    if (scanner.at(scanner.offset()) != '(') {
        value.kind = Kind::Text;
        value.text = word;
    } else if (word == "VirtualDevice") {
        value.kind = Kind::Device;
        if (!scanner.accept("(?)") && scanner.accept('('))
            readEntries(scanner, ')', value);
    } else {
        skipParentheses(scanner);
        value.kind = Kind::Description;
        value.text = scanner.text().substr(value.offset, scanner.offset() - value.offset);
    }
    return value;
}

} // namespace

std::string WrittenValue::dtypeOrUsual() const
{
    if (!dtype.empty())
        return dtype;
    if (kind == Kind::Integer)
        return parseNumber<std::int32_t>(text) ? "int32" : "int64";
    return kind == Kind::Bool ? "bool" : "float32";
}

std::string WrittenValue::metaSpelling() const
{
    return "meta[" + text + "][" + std::to_string(position) + ']';
}

bool isDtypeName(std::string_view word)
{
    for (const std::string_view family : {"int", "uint", "float", "bfloat", "e4m3_float", "e5m2_float"}) {
        if (word.starts_with(family) && (word == family || isDigit(word[family.size()])))
            return true;
    }
    return word == "bool" || word == "handle" || word == "void";
}

std::optional<WrittenValue> readNumber(Scanner& scanner)
{
    if (auto number = readPlainNumber(scanner))
        return number;
    const std::size_t start = scanner.next();
    const std::string_view word = scanner.peekWord();
    if (word == "True" || word == "False" || word == "true" || word == "false") {
        scanner.skip(word.size());
        return WrittenValue{.kind = Kind::Bool, .offset = start, .text = word.size() == 4 ? "1" : "0"};
    }
    const std::string_view dtype = word.substr(word.starts_with("T.") ? 2 : 0);
    if (scanner.at(start + word.size()) != '(' || !isDtypeName(dtype))
        return std::nullopt;
    scanner.skip(word.size() + 1);
    WrittenValue number = readCast(scanner, dtype);
    scanner.expect(')');
    return number;
}

std::optional<WrittenValue> readMetaReference(Scanner& scanner)
{
    WrittenValue reference{.kind = Kind::Meta, .offset = scanner.next()};
    if (!scanner.accept("meta["))
        return std::nullopt;
    reference.text = scanner.expectWord("the name of a type");
    scanner.expect(']');
    scanner.expect('[');
    const std::size_t length = endOfDigits(scanner, scanner.next()) - scanner.next();
    const auto position = parseNumber<Index>(scanner.rest().substr(0, length));
    if (!position)
        scanner.failExpecting(u"a position in the metadata"_s);
    reference.position = *position;
    scanner.skip(length);
    scanner.expect(']');
    return reference;
}

WrittenValue readValue(Scanner& scanner)
{
    if (auto number = readNumber(scanner))
        return std::move(*number);
    if (auto reference = readMetaReference(scanner))
        return std::move(*reference);
    const Scanner::Level level(scanner);
    WrittenValue value{.offset = scanner.next()};
    const char first = scanner.peek();
    if (first == '"' || first == '\'') {
        value.kind = first == '"' ? Kind::Text : Kind::Global;
        value.text = readString(scanner);
    } else if (scanner.accept('?')) {
        value.kind = Kind::Any;
    } else if (scanner.accept('{')) {
        value.kind = Kind::Map;
        readEntries(scanner, '}', value);
    } else if (scanner.accept("(nullptr)")) {
        return value;
    } else if (scanner.accept('[') || scanner.accept('(')) {
        const std::string_view dtype = scanner.peekWord();
        if (first == '(' && isDtypeName(dtype) && scanner.accept(std::string(dtype) + ')'))
            return readCast(scanner, dtype);
        value.kind = Kind::List;
        while (scanner.hasItem(first == '[' ? ']' : ')', value.items.empty()))
            value.items.push_back(readValue(scanner));
    } else {
        return readNamedValue(scanner);
    }
    return value;
}

WrittenAttribute readAttribute(Scanner& scanner)
{
    const std::string_view rest = scanner.rest();
    const auto isInName = [](char letter) { return isInWord(letter) || letter == '.' || letter == '-'; };
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, isInName));
    if (name.empty())
        scanner.failExpecting(u"an attribute"_s);
    scanner.skip(name.size());
    scanner.expect('=');
    return {name, readValue(scanner)};
}

} // namespace irscope::relay_text
