#include "model/formats/tvm/text/type_parser.h"

#include <algorithm>

namespace irscope::relay_text {
namespace {

/// TVM's numbers for the kinds of type variable.
constexpr std::string_view kPlainKind = "0";
constexpr std::string_view kDataTypeKind = "5";
constexpr std::size_t kLongestSharedType = 256;
constexpr std::size_t kMostTypeVariables = 1000;

std::string_view withoutSpaces(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// Takes ":12" from the end, if it is there.
std::string_view takeLastNumber(std::string_view& text)
{
    const std::size_t colon = text.rfind(':');
    const std::string_view number = text.substr(colon + 1);
    if (colon == std::string_view::npos || !parseNumber<int>(number))
        return "0";
    text = text.substr(0, colon);
    return number;
}

} // namespace

TypeParser::TypeParser(RecordBuilder& builder)
    : m_builder(builder)
{
}

Index TypeParser::read(Scanner& scanner)
{
    const Scanner::Level level(scanner);
    if (scanner.peek() == 'T' && scanner.peekWord() == "Tensor")
        return readTensor(scanner);
    if (scanner.accept('('))
        return m_builder.make("TupleType", {{"fields", readList(scanner, ')')}});
    if (scanner.accept("Tuple["))
        return m_builder.make("TupleType", {{"fields", readList(scanner, ']')}});
    if (const auto reference = readMetaReference(scanner))
        return fromMetadata(*reference);
    if (scanner.acceptWord("_") || scanner.accept('?'))
        return m_builder.make("IncompleteType", {});
    if (scanner.accept("ref(")) {
        const Index value = read(scanner);
        scanner.expect(')');
        return m_builder.make("relay.RefType", {{"value", value}});
    }
    if (!scanner.acceptWord("fn"))
        return readNamed(scanner);
    const std::size_t outer = variableCount();
    const Index parameters = readParameters(scanner);
    scanner.expect('(');
    const Index arguments = readList(scanner, ')');
    if (!scanner.accept("->"))
        scanner.failExpecting(u"\"->\" and the function's result type"_s);
    const Index result = read(scanner);
    forgetVariablesSince(outer);
    return m_builder.make("FuncType", {{"arg_types", arguments},
                                       {"ret_type", result},
                                       {"type_params", parameters},
                                       {"type_constraints", m_builder.array({})}});
}

bool TypeParser::startsType(std::string_view text) const
{
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, isInWord));
    return isDtypeName(word) || word == "Tensor" || word == "fn" || word == "ref" || m_dataTypes.contains(word)
           || std::ranges::count(m_variables, word, &decltype(m_variables)::value_type::first) > 0;
}

Index TypeParser::readList(Scanner& scanner, char closing)
{
    std::vector<Index> types;
    while (scanner.hasItem(closing, types.empty()))
        types.push_back(read(scanner));
    return m_builder.array(types);
}

Index TypeParser::readTensor(Scanner& scanner)
{
    const std::size_t start = scanner.next();
    const std::string_view head = scanner.rest().substr(0, kLongestSharedType);
    const std::string_view text = head.substr(0, head.find(']') + 1);
    if (const auto known = m_tensorTypes.find(text); known != m_tensorTypes.end()) {
        scanner.skip(text.size());
        return known->second;
    }
    scanner.expectWord("Tensor");
    scanner.expect('[');
    scanner.expect('(');
    std::vector<Index> extents;
    while (scanner.hasItem(')', extents.empty()))
        extents.push_back(readExtent(scanner));
    scanner.expect(',');
    const std::size_t dtypeOffset = scanner.next();
    std::string dtype(scanner.peek() == ']' ? "void" : scanner.expectWord("a data type"));
    if (dtype == "custom" && scanner.accept('[')) { // custom[posit]32
        scanner.expectWord("a data type");
        scanner.expect(']');
        while (isDigit(scanner.peek()))
            scanner.skip();
        dtype = scanner.text().substr(dtypeOffset, scanner.offset() - dtypeOffset);
    } else if (!isDtypeName(dtype)) {
        throw SyntaxError(dtypeOffset, u"%1 is no data type"_s.arg(snippet(dtype)));
    }
    scanner.expect(']');
    const Index type = m_builder.make("relay.TensorType",
                                      {{"shape", m_builder.array(extents)}, {"dtype", dtype == "void" ? "" : dtype}});
    // Each ? stays an object of its own, as in TVM.
    if (scanner.offset() == start + text.size() && text.find('?') == std::string_view::npos)
        m_tensorTypes.emplace(text, type);
    return type;
}

Index TypeParser::readExtent(Scanner& scanner)
{
    using enum WrittenValue::Kind;
    const WrittenValue extent = readValue(scanner);
    if (extent.kind == Text)
        return sizeVariable(extent.text);
    if (extent.kind != Integer && extent.kind != Any && extent.kind != Meta)
        throw SyntaxError(extent.offset, u"an extent must be a whole number or \"?\""_s);
    if (extent.kind != Meta || m_builder.fromMetadata(extent) != kNone)
        return m_builder.value(extent);
    // Of a variable only the name is lost.
    if (extent.text.ends_with("Var") || extent.text == "Variable")
        return sizeVariable((extent.text.ends_with("SizeVar") ? "size" : "var") + std::to_string(extent.position));
    const Index any = m_builder.value({.kind = Any});
    if (!extent.text.ends_with("Any"))
        m_builder.addGap(Gap::Kind::Detail, extent.offset, any, extent.metaSpelling());
    return any;
}

Index TypeParser::sizeVariable(const std::string& name)
{
    const auto [known, isNew] = m_sizeVariables.try_emplace(name);
    if (isNew)
        known->second = m_builder.make("tir.Var", {{"dtype", "int32"}, {"name", name}});
    return known->second;
}

Index TypeParser::fromMetadata(const WrittenValue& reference)
{
    if (const Index stored = m_builder.fromMetadata(reference); stored != kNone)
        return stored;
    const Index unknown = m_builder.make("IncompleteType", {});
    if (!reference.text.ends_with("IncompleteType"))
        m_builder.addGap(Gap::Kind::Detail, reference.offset, unknown, reference.metaSpelling());
    return unknown;
}

Index TypeParser::scalarType(std::string_view dtype)
{
    const auto [known, isNew] = m_tensorTypes.try_emplace(dtype);
    if (isNew)
        known->second = m_builder.make("relay.TensorType", {{"shape", m_builder.array({})}, {"dtype", dtype}});
    return known->second;
}

Index TypeParser::readNamed(Scanner& scanner)
{
    const std::size_t offset = scanner.next();
    const std::string_view name = scanner.expectWord("a type");
    const bool hasArguments = scanner.at(scanner.offset()) == '[';
    if (!hasArguments && isDtypeName(name))
        return scalarType(name);
    const auto bound = std::find_if(m_variables.rbegin(), m_variables.rend(),
                                    [&](const auto& candidate) { return candidate.first == name; });
    if (!hasArguments && bound != m_variables.rend())
        return bound->second;
    if (hasArguments || m_dataTypes.contains(name)) {
        const Index arguments = scanner.accept('[') ? readList(scanner, ']') : m_builder.array({});
        return m_builder.make("TypeCall", {{"func", dataType(name, offset).variable}, {"args", arguments}});
    }
    const auto [known, isNew] = m_freeVariables.try_emplace(name);
    if (isNew) {
        known->second = variable("TypeVar", name, kPlainKind);
        m_builder.addGap(Gap::Kind::Detail, offset, known->second, "the type " + std::string(name));
    }
    return known->second;
}

Index TypeParser::variable(std::string_view type, std::string_view name, std::string_view kind)
{
    const bool wrapsName = m_builder.assumed().release == kOldestRelease;
    const Index inner = wrapsName ? m_builder.make("tir.Var", {{"dtype", "int32"}, {"name", name}}) : 0;
    return m_builder.make(type, {{"name_hint", name}, {"var", inner}, {"kind", kind}});
}

TypeParser::DataType& TypeParser::dataType(std::string_view name, std::size_t offset)
{
    const auto [known, isNew] = m_dataTypes.try_emplace(name);
    if (isNew)
        known->second = {variable("GlobalTypeVar", name, kDataTypeKind), offset};
    return known->second;
}

Index TypeParser::readParameters(Scanner& scanner)
{
    std::vector<Index> parameters;
    for (const bool hasList = scanner.accept('['); hasList && scanner.hasItem(']', parameters.empty());) {
        if (m_variables.size() == kMostTypeVariables)
            throw SyntaxError(scanner.next(), u"this is past the limit of %1 type variables"_s.arg(kMostTypeVariables));
        const std::string_view name = scanner.expectWord("a type variable");
        if (scanner.accept(':'))
            scanner.expectWord("the kind of a type variable");
        parameters.push_back(variable("TypeVar", name, kPlainKind));
        m_variables.emplace_back(name, parameters.back());
    }
    return m_builder.array(parameters);
}

void TypeParser::readDefinition(Scanner& scanner)
{
    const std::size_t offset = scanner.next();
    const std::string_view name = scanner.expectWord("the name of a type");
    DataType& defined = dataType(name, offset);
    if (std::exchange(defined.isDefined, true))
        throw SyntaxError(offset, u"the type %1 is defined twice"_s.arg(snippet(name)));
    const std::size_t outer = variableCount();
    const Index parameters = readParameters(scanner);
    std::vector<Index> constructors;
    for (const bool hasBody = scanner.accept('{'); hasBody && scanner.hasItem('}', constructors.empty());) {
        const std::string_view constructor = scanner.expectWord("a constructor");
        const std::size_t start = scanner.offset();
        const Index inputs = scanner.accept('(') ? readList(scanner, ')') : m_builder.array({});
        // As in TVM, a tag's high byte tells the types of a module apart.
        const std::string tag = std::to_string((m_definitions.size() / 2 % 128) << 24 | constructors.size());
        constructors.push_back(m_builder.make(
            "relay.Constructor",
            {{"name_hint", constructor}, {"inputs", inputs}, {"belong_to", defined.variable}, {"tag", tag}}));
        m_constructors[constructor] = {constructors.back(), m_builder.table().items(inputs).size(),
                                       scanner.text().substr(start, scanner.offset() - start)};
    }
    forgetVariablesSince(outer);
    m_definitions.push_back(defined.variable);
    m_definitions.push_back(m_builder.make(
        "relay.TypeData",
        {{"header", defined.variable}, {"type_vars", parameters}, {"constructors", m_builder.array(constructors)}}));
}

const TypeParser::Constructor* TypeParser::findConstructor(std::string_view name) const
{
    const auto found = m_constructors.find(name);
    return found == m_constructors.end() ? nullptr : &found->second;
}

Index TypeParser::assumeConstructor(std::string_view name, std::size_t inputCount, std::size_t offset)
{
    if (const Constructor* known = findConstructor(name))
        return known->record;
    const std::vector<Index> inputs(inputCount, m_builder.make("IncompleteType", {}));
    const Index record =
        m_builder.make("relay.Constructor", {{"name_hint", name}, {"inputs", m_builder.array(inputs)}});
    m_builder.addGap(Gap::Kind::Detail, offset, record, "the constructor " + std::string(name));
    m_constructors[name] = {record, inputCount};
    return record;
}

std::pair<Index, Index> TypeParser::moduleMaps()
{
    std::vector<std::string_view> names;
    std::vector<Index> variables;
    for (const auto& [name, type] : m_dataTypes) {
        if (!type.isDefined)
            continue;
        names.push_back(name);
        variables.push_back(type.variable);
    }
    return {m_builder.map(m_definitions), m_builder.map(names, variables)};
}

void TypeParser::reportUndefinedTypes()
{
    for (const auto& [name, type] : m_dataTypes) {
        if (!type.isDefined)
            m_builder.addGap(Gap::Kind::Detail, type.offset, type.variable, "the type " + std::string(name));
    }
}

Index TypeParser::spanOf(std::string_view text)
{
    const auto [known, isNew] = m_spans.try_emplace(text);
    if (isNew) {
        const std::string_view column = takeLastNumber(text);
        const std::string_view line = takeLastNumber(text);
        const Index source = m_builder.leaf("SourceName", text);
        known->second = m_builder.make("Span", {{"source_name", source},
                                                {"source", source},
                                                {"line", line},
                                                {"column", column},
                                                {"end_line", line},
                                                {"end_column", column}});
    }
    return known->second;
}

RecordBuilder::Annotation TypeParser::readAnnotation(Scanner& scanner)
{
    static constexpr std::string_view kType = "ty=";
    static constexpr std::string_view kSpan = "span=";
    RecordBuilder::Annotation annotation;
    const std::string_view text = scanner.text();
    for (std::size_t start = scanner.offset();;) {
        while (scanner.at(start) == ' ')
            ++start;
        const std::string_view opening = text.substr(start, 2);
        // Before 0.6 the type ends the line, behind # or //.
        const bool isBlock = opening == "/*";
        if (!isBlock && opening != "//" && opening != "# ")
            return annotation;
        const std::size_t end = isBlock ? text.find("*/", start + 2) : std::min(text.find('\n', start), text.size());
        if (end == std::string_view::npos)
            return annotation;
        std::string_view body = withoutSpaces(text.substr(start + 2, end - start - 2));
        start = end + (isBlock ? 2 : 0);
        if (!body.starts_with(kType) && !body.starts_with(kSpan))
            continue;
        scanner.moveTo(start);
        if (body.starts_with(kType)) {
            Scanner inner(text.substr(0, end), body.data() - text.data() + kType.size());
            const std::size_t outer = variableCount();
            try {
                annotation.type = read(inner);
            } catch (const SyntaxError&) {
                forgetVariablesSince(outer);
                continue;
            }
            body = withoutSpaces(inner.text().substr(inner.offset()));
        }
        if (body.starts_with(kSpan))
            annotation.span = spanOf(body.substr(kSpan.size()));
    }
}

} // namespace irscope::relay_text
