#include "model/formats/tvm/text/expression_parser.h"

#include <algorithm>
#include <array>

namespace irscope::relay_text {
namespace {

struct Infix {
    std::string_view symbol;
    std::string_view op;
    int precedence = 0;
};

constexpr std::array<Infix, 10> kInfixes{{
    {"==", "equal", 1},
    {"!=", "not_equal", 1},
    {"<=", "less_equal", 2},
    {">=", "greater_equal", 2},
    {"<", "less", 2},
    {">", "greater", 2},
    {"+", "add", 3},
    {"-", "subtract", 3},
    {"*", "multiply", 4},
    {"/", "divide", 4},
}};

constexpr Release kLastWithoutWidths{0, 8};
constexpr Release kFirstWithFunctionDevices{0, 9};

const Infix* nextInfix(const Scanner& scanner)
{
    const std::string_view rest = scanner.rest();
    if (rest.empty() || rest[0] == ',' || rest[0] == ')' || rest[0] == ';')
        return nullptr;
    const auto* found =
        std::ranges::find_if(kInfixes, [&](const Infix& each) { return rest.starts_with(each.symbol); });
    // A line that starts with -1 or with a rule of dashes does not continue the one before.
    const bool continues =
        found != kInfixes.end() && (scanner.isOnSameLine() || rest.substr(found->symbol.size()).starts_with(' '));
    return continues ? found : nullptr;
}

/// A lone function uses the constructors of TVM's prelude without their types.
bool isPreludeConstructor(std::string_view name)
{
    return name == "Cons" || name == "Nil" || name == "Some" || name == "None" || name == "Rose"
           || name.starts_with("tensor_nil") || name.starts_with("tensor_constructor_")
           || (name.starts_with("tensor") && name.size() > 7 && isDigit(name[6]) && name[7] == '_');
}

} // namespace

ExpressionParser::ExpressionParser(Scanner& scanner, RecordBuilder& builder, TypeParser& types, Progress& progress)
    : m_scanner(scanner)
    , m_builder(builder)
    , m_types(types)
    , m_progress(progress)
    , m_variables(scanner, builder, types)
    , m_attributes(scanner, builder)
{
}

void ExpressionParser::giveUp(const SyntaxError& error)
{
    if (!m_scanner.hasGivenUp())
        m_builder.findings().error = error;
    m_scanner.giveUp();
}

void ExpressionParser::finish()
{
    Findings& findings = m_builder.findings();
    if (auto undefined = m_variables.firstUndefined())
        findings.error = std::move(undefined);
    for (const Index number : m_assignments) {
        if (m_variables.binding(number).firstUse == std::string_view::npos && !findings.error)
            findings.unusedValues.add(m_variables.binding(number).offset);
    }
}

void ExpressionParser::mark(Mark::Kind kind, std::size_t offset, Index record)
{
    m_builder.findings().marks.push_back({static_cast<Index>(offset), record, kind});
}

Index ExpressionParser::readStatements()
{
    const Index result = block(false);
    const RecordTable& table = m_builder.table();
    const bool isEmpty =
        table.typeName(result) == "relay.Tuple" && table.items(table.reference(result, "fields")).empty();
    return isEmpty && m_scanner.hasGivenUp() ? 0 : result;
}

Index ExpressionParser::block(bool isEnclosed)
{
    const std::size_t outer = m_variables.mark();
    Block open{isEnclosed};
    Index result = kNone;
    std::size_t start = m_scanner.offset();
    try {
        for (; result == kNone && !m_scanner.hasGivenUp(); start = m_scanner.offset())
            result = statement(open);
    } catch (const SyntaxError& error) {
        m_lostFrom = std::min(m_lostFrom, start);
        giveUp(error);
    }
    if (m_scanner.hasGivenUp())
        result = unusedValues(open, result);
    for (auto let = open.lets.rbegin(); let != open.lets.rend(); ++let)
        result = m_builder.make("relay.Let", {{"var", let->first}, {"value", let->second}, {"body", result}});
    m_variables.unbindSince(outer);
    return result;
}

Index ExpressionParser::blockInBraces()
{
    m_scanner.expect('{');
    const Index result = block(true);
    try {
        m_scanner.expect('}');
    } catch (const SyntaxError& error) {
        giveUp(error);
    }
    return result;
}

/// As the results of a block that breaks off, they keep all of it in the drawing.
Index ExpressionParser::unusedValues(const Block& open, Index result)
{
    std::vector<Index> values;
    for (const Index number : open.bindings) {
        if (m_variables.binding(number).firstUse >= m_lostFrom)
            values.push_back(m_variables.binding(number).record);
    }
    if (result != kNone)
        values.push_back(result);
    return values.size() == 1 ? values.front() : tuple(values);
}

Index ExpressionParser::statement(Block& open)
{
    const std::size_t offset = m_scanner.next();
    m_progress.report(offset, m_scanner.text().size());
    if (m_scanner.acceptWord("let")) {
        letStatement(open, offset);
        return kNone;
    }
    if (m_scanner.acceptWord("free_var")) {
        const auto [name, variable] = m_variables.readDeclaration();
        open.bindings.push_back(m_variables.bind(name, variable, offset, Variables::Reach::Text));
        m_freeVariables.push_back(variable);
        mark(Mark::Kind::Statement, offset, variable);
        m_scanner.accept(';');
        return kNone;
    }
    const std::string_view name = m_variables.acceptAssignment();
    const bool isMention = m_scanner.peek() == '%';
    const Index firstNew = m_builder.table().size();
    const Index value = expression();
    if (value >= firstNew || !isMention)
        mark(Mark::Kind::Statement, offset, value);
    if (!name.empty()) {
        open.bindings.push_back(m_variables.bind(name, value, offset, Variables::Reach::Text));
        m_assignments.push_back(open.bindings.back());
        endStatement(open);
        return kNone;
    }
    if (!open.allowsSequence || !(m_scanner.accept(";;") || m_scanner.accept(';')) || m_scanner.peek() == '}'
        || m_scanner.peek() == ')')
        return value;
    open.lets.emplace_back(m_builder.make("relay.Var", {{"vid", m_builder.make("relay.Id", {{"name_hint", ""}})}}),
                           value);
    return kNone;
}

/// Before 0.6 a statement ends with its line.
void ExpressionParser::endStatement(Block& open)
{
    if (m_scanner.accept(';') || m_scanner.hasGivenUp())
        return;
    if (m_scanner.isOnSameLine())
        m_scanner.failExpecting(u"\";\""_s);
    open.allowsSequence = false; // or the rest of this statement could pass for one of its own
}

void ExpressionParser::letStatement(Block& open, std::size_t offset)
{
    const auto [name, variable] = m_variables.readDeclaration(true);
    m_scanner.expect('=');
    const bool mayRecur = m_scanner.peekWord() == "fn";
    if (mayRecur)
        open.bindings.push_back(m_variables.bind(name, variable, offset));
    const Index value = expression();
    if (!mayRecur)
        open.bindings.push_back(m_variables.bind(name, variable, offset));
    m_variables.settleEarlyUse(name, value);
    RecordTable& table = m_builder.table();
    if (table.typeName(value) == "relay.Constant" && !table.field(value, "data"))
        m_builder.fill(value, "_checked_type_", table.reference(variable, "type_annotation"));
    open.lets.emplace_back(variable, value);
    mark(Mark::Kind::Statement, offset, value);
    endStatement(open);
}

Index ExpressionParser::expression(int precedence)
{
    const Scanner::Level level(m_scanner);
    Index left = postfix();
    for (const Infix* infix = nextInfix(m_scanner); infix && infix->precedence > precedence;
         infix = nextInfix(m_scanner)) {
        const std::size_t offset = m_scanner.next();
        m_scanner.skip(infix->symbol.size());
        const std::array operands{left, expression(infix->precedence)};
        left = makeCall(m_attributes.operatorNamed(infix->op).record, operands, 0, offset);
    }
    return left;
}

Index ExpressionParser::postfix()
{
    const std::size_t offset = m_scanner.next();
    for (Index value = primary();;) {
        m_builder.annotate(value, m_types.readAnnotation(m_scanner));
        const char symbol = m_scanner.peek();
        if ((symbol != '(' && symbol != '.' && symbol != '^') || !m_scanner.isOnSameLine())
            return value;
        m_scanner.skip();
        if (symbol == '(') {
            value = call(value, nullptr, offset);
        } else if (symbol == '^') {
            value = m_builder.make("relay.RefRead", {{"ref", value}});
        } else {
            const std::string_view rest = m_scanner.rest();
            const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, isDigit));
            if (!parseNumber<int>(digits))
                m_scanner.failExpecting(u"the number of a tuple's field"_s);
            m_scanner.skip(digits.size());
            value = m_builder.make("relay.TupleGetItem", {{"tuple_value", value}, {"index", digits}});
        }
    }
}

Index ExpressionParser::primary()
{
    const std::size_t offset = m_scanner.next();
    if (m_scanner.peek() == '%')
        return m_variables.readUse(m_openFunctions > 0);
    if (m_scanner.accept('('))
        return parenthesised();
    if (m_scanner.peek() == '{')
        return blockInBraces();
    if (m_scanner.accept('@')) {
        const Index global = m_builder.globalVariable(readGlobalName(), offset);
        if (m_scanner.at(m_scanner.offset()) == '<'
            && m_scanner.accept('<')) { // 0.5 prints the inferred type arguments
            for (bool isFirst = true; m_scanner.hasItem('>', isFirst); isFirst = false)
                m_types.read(m_scanner);
        }
        return global;
    }
    if (const auto number = readNumber(m_scanner))
        return literal(*number);
    if (const auto reference = readMetaReference(m_scanner))
        return m_builder.expressionFromMetadata(*reference);
    if (!m_scanner.accept('-'))
        return named();
    const std::array operand{expression(kInfixes.back().precedence)};
    return makeCall(m_attributes.operatorNamed("negative").record, operand, 0, offset);
}

std::string_view ExpressionParser::readGlobalName()
{
    const std::string_view rest = m_scanner.text().substr(m_scanner.offset());
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t\r\n()[]{}<,;="));
    if (name.empty())
        m_scanner.failExpecting(u"the name of a function"_s);
    m_scanner.moveTo(m_scanner.offset() + name.size());
    return name;
}

Index ExpressionParser::literal(const WrittenValue& number)
{
    const RecordBuilder::Annotation annotation = m_types.readAnnotation(m_scanner);
    const RecordTable& table = m_builder.table();
    // Before 0.9 only the comment tells an int64 from an int32.
    const RecordTable::Field* stated = number.dtype.empty() ? table.field(annotation.type, "dtype") : nullptr;
    const std::string dtype = stated ? std::string(stated->text()) : number.dtypeOrUsual();
    if (stated && dtype == "int64")
        m_builder.findings().evidence.addSpelling("int64 without i64", kOldestRelease, kLastWithoutWidths);
    const Index constant = m_builder.scalar(number, dtype);
    m_builder.annotate(constant, annotation);
    return constant;
}

Index ExpressionParser::named()
{
    if (m_scanner.peekWord() == "let" || m_scanner.peekWord() == "free_var")
        return block(false);
    const std::size_t offset = m_scanner.next();
    const std::string_view word = m_scanner.expectWord("an expression");
    if (word == "fn")
        return readFunction();
    if (word == "if")
        return conditional();
    if (word == "match")
        return match();
    if (word == "ref")
        return m_builder.make("relay.RefCreate", {{"value", arguments(1)[0]}});
    if (word == "ref_read")
        return m_builder.make("relay.RefRead", {{"ref", arguments(1)[0]}});
    if (word == "ref_write") {
        const std::vector<Index> operands = arguments(2);
        return m_builder.make("relay.RefWrite", {{"ref", operands[0]}, {"value", operands[1]}});
    }

    const TypeParser::Constructor* constructor = m_types.findConstructor(word);
    if (!constructor && !isPreludeConstructor(word)) {
        const bool isCalled = m_scanner.accept('(');
        if (!isCalled && !m_builder.assumed().schemaWithOperator(word))
            throw SyntaxError(offset, u"%1 is no operator or constructor, and is not called"_s.arg(snippet(word)));
        CallAttributes::Operator& op = m_attributes.operatorNamed(word);
        return isCalled ? call(op.record, &op, offset) : op.record;
    }
    // Where a constructor is passed as a value, the printer may repeat its definition.
    if (constructor && !constructor->inputsText.empty() && constructor->inputCount > 0
        && m_scanner.accept(constructor->inputsText))
        return constructor->record;
    if (m_scanner.rest().starts_with("(Tensor[") && m_scanner.accept('(')) {
        m_types.read(m_scanner);
        m_scanner.expect(')');
        return m_types.assumeConstructor(word, 1, offset);
    }
    std::vector<Index> operands;
    const bool isCalled = m_scanner.accept('(');
    while (isCalled && m_scanner.hasItem(')', operands.empty()))
        operands.push_back(expression());
    if (!isCalled && constructor && constructor->inputCount > 0)
        return constructor->record;
    return makeCall(m_types.assumeConstructor(word, operands.size(), offset), operands, 0, offset);
}

std::vector<Index> ExpressionParser::arguments(std::size_t count)
{
    std::vector<Index> operands(count);
    for (std::size_t at = 0; at < count; ++at) {
        m_scanner.expect(at == 0 ? '(' : ',');
        operands[at] = expression();
    }
    m_scanner.expect(')');
    return operands;
}

Index ExpressionParser::parenthesised()
{
    if (m_scanner.accept(')'))
        return tuple({});
    std::vector<Index> fields{block(true)};
    if (m_scanner.accept(":=")) {
        const Index value = expression();
        m_scanner.expect(')');
        return m_builder.make("relay.RefWrite", {{"ref", fields.front()}, {"value", value}});
    }
    if (m_scanner.accept(')') || m_scanner.hasGivenUp())
        return fields.front();
    while (m_scanner.hasItem(')', false))
        fields.push_back(expression());
    return tuple(fields);
}

Index ExpressionParser::tuple(std::span<const Index> fields)
{
    return m_builder.make("relay.Tuple", {{"fields", m_builder.array(fields)}});
}

Index ExpressionParser::call(Index callee, CallAttributes::Operator* op, std::size_t offset)
{
    std::vector<Index> operands;
    operands.reserve(2);
    while (m_scanner.peek() != ')' && !m_attributes.areNext()) {
        operands.push_back(expression());
        if (!m_scanner.accept(',') && m_scanner.peek() != ')')
            m_scanner.failExpecting(u"\",\" or \")\""_s);
    }
    return makeCall(callee, operands, m_attributes.read(op, operands, offset), offset);
}

Index ExpressionParser::makeCall(Index callee, std::span<const Index> arguments, Index attributes, std::size_t offset)
{
    const Index record = m_builder.make("relay.Call", {{"op", callee},
                                                       {"args", m_builder.array(arguments)},
                                                       {"attrs", attributes},
                                                       {"type_args", m_builder.array({})}});
    mark(Mark::Kind::Part, offset, record);
    return record;
}

Index ExpressionParser::conditional()
{
    const Scanner::Level level(m_scanner);
    const Index condition = arguments(1)[0];
    const Index whenTrue = blockInBraces();
    if (!m_scanner.acceptWord("else") && !m_scanner.hasGivenUp())
        m_scanner.failExpecting(u"\"else\""_s);
    const Index whenFalse = m_scanner.acceptWord("if") ? conditional() : blockInBraces();
    return m_builder.make("relay.If", {{"cond", condition}, {"true_branch", whenTrue}, {"false_branch", whenFalse}});
}

Index ExpressionParser::match()
{
    const bool isComplete = !m_scanner.accept('?');
    const Index data = m_scanner.peek() == '(' ? primary() : expression();
    m_scanner.expect('{');
    std::vector<Index> clauses;
    while (!m_scanner.hasGivenUp() && !m_scanner.accept('}')) {
        const std::size_t outer = m_variables.mark();
        m_scanner.accept('|');
        const Index left = pattern();
        if (!m_scanner.accept("=>"))
            m_scanner.failExpecting(u"\"=>\""_s);
        clauses.push_back(m_builder.make("relay.Clause", {{"lhs", left}, {"rhs", block(false)}}));
        m_variables.unbindSince(outer);
        m_scanner.accept(',');
    }
    return m_builder.make(
        "relay.Match", {{"data", data}, {"clauses", m_builder.array(clauses)}, {"complete", isComplete ? "1" : "0"}});
}

Index ExpressionParser::pattern()
{
    const Scanner::Level level(m_scanner);
    const std::size_t offset = m_scanner.next();
    if (m_scanner.acceptWord("_"))
        return m_builder.make("relay.PatternWildcard", {});
    if (m_scanner.accept('('))
        return m_builder.make("relay.PatternTuple", {{"patterns", patterns()}});
    if (m_scanner.peek() == '%') {
        const auto [name, variable] = m_variables.readDeclaration();
        m_variables.bind(name, variable, offset);
        mark(Mark::Kind::Statement, offset, variable);
        return m_builder.make("relay.PatternVar", {{"var", variable}});
    }
    const std::string_view name = m_scanner.expectWord("a pattern");
    const Index parts = m_scanner.accept('(') ? patterns() : m_builder.array({});
    const Index constructor = m_types.assumeConstructor(name, m_builder.table().items(parts).size(), offset);
    return m_builder.make("relay.PatternConstructor", {{"constructor", constructor}, {"patterns", parts}});
}

Index ExpressionParser::patterns()
{
    std::vector<Index> parts;
    while (m_scanner.hasItem(')', parts.empty()))
        parts.push_back(pattern());
    return m_builder.array(parts);
}

Index ExpressionParser::readFunction()
{
    const std::size_t outer = m_variables.mark();
    const std::size_t outerTypes = m_types.variableCount();
    std::vector<Index> parameters;
    std::vector<WrittenAttribute> attributes;
    Index typeParameters = m_builder.array({});
    Index resultType = 0;
    Index body = kNone;
    ++m_openFunctions;
    try {
        typeParameters = m_types.readParameters(m_scanner);
        m_scanner.expect('(');
        while (m_scanner.hasItem(')', parameters.empty() && attributes.empty())) {
            const std::size_t offset = m_scanner.next();
            if (isLetter(m_scanner.peek())) {
                attributes.push_back(readAttribute(m_scanner));
                continue;
            }
            const auto [name, variable] = m_variables.readDeclaration();
            m_variables.bind(name, variable, offset);
            parameters.push_back(variable);
            mark(Mark::Kind::Parameter, offset, variable);
        }
        if (m_scanner.accept("->"))
            resultType = m_types.read(m_scanner);
        body = blockInBraces();
    } catch (const SyntaxError& error) {
        giveUp(error);
    }
    --m_openFunctions;
    m_variables.unbindSince(outer);
    m_types.forgetVariablesSince(outerTypes);
    return makeFunction(parameters, body == kNone ? tuple({}) : body, m_scanner.hasGivenUp() ? 0 : resultType,
                        typeParameters, std::move(attributes));
}

Index ExpressionParser::functionOfFreeVariables(Index body)
{
    return makeFunction(m_freeVariables, body, 0, m_builder.array({}), {});
}

Index ExpressionParser::makeFunction(std::span<const Index> parameters, Index body, Index resultType,
                                     Index typeParameters, std::vector<WrittenAttribute> attributes)
{
    Index device = 0;
    if (const auto given = std::ranges::find(attributes, "virtual_device", &WrittenAttribute::name);
        given != attributes.end()) {
        m_builder.findings().evidence.addSpelling("virtual_device", kFirstWithFunctionDevices, kNewestRelease);
        device = m_builder.value(given->value);
        attributes.erase(given);
    }
    return m_builder.make("relay.Function", {{"params", m_builder.array(parameters)},
                                             {"body", body},
                                             {"ret_type", resultType},
                                             {"type_params", typeParameters},
                                             {"attrs", m_builder.dictionary(attributes)},
                                             {"virtual_device_", device}});
}

} // namespace irscope::relay_text
