#include "model/formats/mlir/parser.h"

#include "model/core/text.h"
#include "model/formats/mlir/constants.h"
#include "model/formats/mlir/custom_form.h"
#include "model/formats/mlir/scopes.h"
#include "model/formats/mlir/types.h"
#include "model/formats/mlir/vocabulary.h"

#include <QRegularExpression>

#include <algorithm>
#include <cstring>

namespace irscope::mlir {
namespace {

using TypeList = std::vector<Index>;

/// An operation while it is read.
struct Draft {
    Index index = kNone;
    OperationFacts facts;
    std::vector<std::pair<std::string_view, Index>> resultNames; ///< each with how many values it names
    std::size_t resultCount = 0;
    std::vector<Use> operands;
    std::vector<NamedAttribute> attributes;
    /// These two are absent unless the text has a function type or an arrow.
    std::optional<TypeList> operandTypes;
    std::optional<TypeList> resultTypes;

    // The rest is for a custom form.
    std::vector<Use> arguments; ///< of its regions, each with the value that it starts from
    TypeList colonTypes;
    TypeList targetTypes; ///< after "to", "into" or "outs"
    std::string syntax;
    bool syntaxSaysMore = false;
    std::string_view keyword; ///< the last word outside brackets
    std::string brackets;     ///< those that it awaits
    bool seemsComplete = false;

    bool isTosa() const { return facts.name.starts_with("tosa."); }
    bool isIsolated() const { return facts.role == Role::Module || facts.role == Role::Function; }
};

/// The parts between lines that are "// -----", as mlir-opt --split-input-file takes them.
std::vector<std::string_view> splitParts(std::string_view text)
{
    constexpr std::string_view kMarker = "\n// -----";
    std::vector<std::string_view> parts;
    const char* start = text.data();
    const char* end = start + text.size();
    for (const char* at = start;
         (at = static_cast<const char*>(::memmem(at, end - at, kMarker.data(), kMarker.size())));) {
        at += kMarker.size();
        const char* next = std::find_if(at, end, [](char it) { return it != ' ' && it != '\r'; });
        if (next == end || *next == '\n')
            parts.emplace_back(std::exchange(start, at), at);
    }
    parts.emplace_back(start, end);
    return parts;
}

/// A location without "loc(...)" around it is the printer's doing, and no slip of the user's.
QString causeOfSyntaxError(const SyntaxError& error, std::string_view text)
{
    static const QRegularExpression kPrettyLocation(uR"(^[^\s"(]*:\d+:\d+\b|^\[unknown\])"_s);
    const std::string_view rest = text.substr(std::min<std::size_t>(error.at - text.data(), text.size()), 1000);
    if (!QString::fromLatin1(rest.data(), std::ssize(rest)).contains(kPrettyLocation))
        return error.cause;
    return u"this is a pretty location, which not even mlir-opt reads back (print the module without "
           "--mlir-pretty-debuginfo)"_s;
}

class Parser {
public:
    Parser(Module& module, Progress& progress)
        : m_module(module)
        , m_progress(progress)
        , m_scanner(module.source->text())
        , m_scopes(module)
    {
    }

    void parse()
    {
        m_progress.beginStage(u"Reading the MLIR text"_s);
        for (const std::string_view part : splitParts(m_module.source->text())) {
            m_scanner = Scanner(part);
            const Index block = addBlock(addRegion(kNone), {}, {}, true);
            try {
                while (m_scanner.peek())
                    startsDefinition(m_scanner) ? definition() : operation(block, 0);
            } catch (const SyntaxError& error) {
                m_module.report(m_module.problems, error.at, causeOfSyntaxError(error, m_module.source->text()));
            }
            m_scopes.close();
        }
        checkUses();
        decodeConstants(m_module, m_progress);
    }

private:
    Operation& made(const Draft& draft) { return m_module.operations[draft.index]; }

    // Types, attributes and values

    Index typeOf(std::string_view text)
    {
        if (const auto known = m_types.find(text); known != m_types.end())
            return known->second;
        m_module.types.push_back(parseType(m_module, text));
        return m_types[text] = static_cast<Index>(m_module.types.size() - 1);
    }

    Index type() { return typeOf(m_scanner.type()); }

    /// "(a, b)". A custom form may have more in it, such as attributes.
    TypeList typeGroup(bool isStrict)
    {
        TypeList types;
        m_scanner.expect('(');
        while (m_scanner.peek() != ')') {
            types.push_back(isStrict || m_scanner.startsType() ? type() : kNone);
            while (!isStrict && m_scanner.peek() != ',' && m_scanner.peek() != ')')
                m_scanner.token();
            if (!m_scanner.take(','))
                break;
        }
        m_scanner.expect(')');
        return types;
    }

    /// "a, b".
    TypeList typeList()
    {
        TypeList types{type()};
        for (Scanner ahead = m_scanner; ahead.take(',') && ahead.startsType(); ahead = m_scanner) {
            if (Scanner key = ahead; !key.word().empty() && key.peek() == '=')
                break;
            m_scanner = ahead;
            types.push_back(type());
        }
        return types;
    }

    void dictionary(Draft& draft)
    {
        m_scanner.expect('{');
        while (m_scanner.peek() != '}') {
            const std::string_view name = m_scanner.peek() == '"' ? m_scanner.string() : m_scanner.word();
            if (name.empty())
                m_scanner.failExpecting(u"an attribute's name"_s);
            draft.attributes.push_back({name, m_scanner.take('=') ? m_scanner.attribute() : std::string_view()});
            if (!m_scanner.take(','))
                break;
        }
        if (!m_scanner.take('}'))
            m_scanner.failExpecting(u"',' or '}'"_s);
    }

    void properties(Draft& draft)
    {
        m_scanner.expect('<');
        dictionary(draft);
        m_scanner.expect('>');
    }

    std::string_view location()
    {
        Scanner ahead = m_scanner;
        const char* start = ahead.position();
        if (ahead.peek() != 'l' || ahead.word() != "loc" || ahead.peek() != '(')
            return {};
        ahead.brackets();
        m_scanner = ahead;
        return m_scanner.since(start);
    }

    std::string_view valueName()
    {
        if (m_scanner.peek() != '%')
            m_scanner.failExpecting(u"a value such as %0"_s);
        return m_scanner.name();
    }

    Use use()
    {
        std::string_view name = valueName();
        if (m_scanner.peek() == '#' && m_scanner.position() == name.data() + name.size())
            name = {name.data(), name.size() + m_scanner.name().size()};
        return {name, m_scopes.find(name)};
    }

    void definition()
    {
        if (m_scanner.take("{-#"))
            return resources();
        const std::string_view name = m_scanner.name();
        m_scanner.expect('=');
        m_scanner.take("type ");
        const std::string_view text = m_scanner.attribute();
        if (m_module.aliases.contains(name))
            m_types = {}; // the same text may now be another type
        m_module.aliases[name].push_back(text);
    }

    /// Of all its groups, the keys that have a string.
    void resources()
    {
        while (!m_scanner.take("#-}")) {
            if (m_scanner.take('{') || m_scanner.take('}') || m_scanner.take(','))
                continue;
            const std::string_view key = m_scanner.peek() == '"' ? m_scanner.string() : m_scanner.word();
            if (key.empty())
                m_scanner.failExpecting(u"a resource's name or '#-}'"_s);
            m_scanner.expect(':');
            const std::string_view content = m_scanner.peek() == '{' ? std::string_view() : m_scanner.token();
            if (content.starts_with('"'))
                m_module.resources[key].push_back(content);
        }
    }

    // Regions

    Index addRegion(Index owner)
    {
        m_module.regions.push_back({owner});
        const auto region = static_cast<Index>(m_module.regions.size() - 1);
        if (owner != kNone)
            m_module.operations[owner].regions.push_back(region);
        return region;
    }

    /// A region's first block opens its scope.
    Index addBlock(Index region, std::string_view label, std::span<const Use> arguments, bool isIsolated)
    {
        if (m_module.regions[region].blocks.empty())
            m_scopes.open(isIsolated);
        const auto block = static_cast<Index>(m_module.blocks.size());
        const Range range{static_cast<Index>(m_module.values.size()), static_cast<Index>(arguments.size())};
        m_module.blocks.push_back({label, region, range});
        m_module.regions[region].blocks.push_back(block);
        for (const Use& argument : arguments) {
            const bool isGuessed = argument.type == kNone && argument.value != kNone;
            m_module.arguments.push_back(static_cast<Index>(m_module.values.size()));
            m_module.values.push_back({.name = argument.name,
                                       .type = isGuessed ? m_module.values[argument.value].type : argument.type,
                                       .block = block,
                                       .argument = static_cast<Index>(m_module.arguments.size() - 1),
                                       .isTypeGuessed = isGuessed});
            m_scopes.define(m_module.arguments.back());
        }
        return block;
    }

    /// "(%a: f32 {attributes} loc(...), ...)". A function without a body has only types.
    std::vector<Use> argumentList()
    {
        std::vector<Use> arguments;
        m_scanner.expect('(');
        while (m_scanner.peek() != ')') {
            if (m_scanner.peek() == '%') {
                const std::string_view name = m_scanner.name();
                m_scanner.expect(':');
                arguments.push_back({name, kNone, type()});
            } else if (!m_scanner.take("...")) {
                type();
            }
            if (m_scanner.peek() == '{')
                m_scanner.brackets();
            location();
            if (!m_scanner.take(','))
                break;
        }
        m_scanner.expect(')');
        return arguments;
    }

    void region(const Draft& draft, std::size_t depth)
    {
        if (depth >= kDeepestNesting)
            throw SyntaxError{m_scanner.position(), u"regions are nested more than %1 deep"_s.arg(kDeepestNesting)};
        m_scanner.expect('{');
        Index index = kNone;
        Index block = kNone;
        const auto startBlock = [&] {
            const std::string_view label = m_scanner.peek() == '^' ? m_scanner.name() : std::string_view();
            const bool hasOwn = !label.empty() && m_scanner.peek() == '(';
            const std::vector<Use> own = hasOwn ? argumentList() : std::vector<Use>();
            if (!label.empty())
                m_scanner.expect(':');
            const bool inherits = index == kNone && !hasOwn;
            index = index == kNone ? addRegion(draft.index) : index;
            block = addBlock(index, label, inherits ? draft.arguments : own, draft.isIsolated());
        };
        startBlock();
        try {
            while (m_scanner.peek() != '}') {
                if (!m_scanner.peek())
                    m_scanner.failExpecting(u"'}'"_s);
                m_scanner.peek() == '^' ? startBlock() : operation(block, depth + 1);
            }
        } catch (const SyntaxError&) {
            m_scopes.close();
            throw;
        }
        m_module.regions[index].end = m_scanner.position();
        m_scanner.take('}');
        m_scopes.close();
    }

    // Operations

    void resultNames(Draft& draft)
    {
        do {
            const std::string_view name = valueName();
            const char* start = m_scanner.position();
            const Index count = m_scanner.take(':') ? parseNumber<Index>(m_scanner.token()).value_or(0) : 1;
            draft.resultCount += count;
            // Each value takes at least a few bytes of a text that is valid.
            if (count == 0 || m_module.values.size() + draft.resultCount > m_module.source->text().size())
                throw SyntaxError{start, u"this is no possible number of results"_s};
            draft.resultNames.emplace_back(name, count);
        } while (m_scanner.take(','));
        m_scanner.expect('=');
    }

    void operation(Index block, std::size_t depth)
    {
        const char* start = m_scanner.position();
        m_progress.report(start - m_module.source->text().data(), m_module.source->text().size());
        Draft draft;
        if (m_scanner.peek() == '%')
            resultNames(draft);
        else if (!startsOperation(m_scanner))
            m_scanner.failExpecting(u"an operation"_s);
        const bool isGeneric = m_scanner.peek() == '"';
        std::string_view spelling = isGeneric ? m_scanner.string() : m_scanner.word();
        if (isGeneric)
            spelling = spelling.substr(1, spelling.size() - 2);
        if (spelling.empty())
            m_scanner.failExpecting(u"an operation's name"_s);
        const auto [known, isNew] = m_facts.try_emplace(spelling);
        draft.facts = isNew ? known->second = factsOf(spelling) : known->second;
        draft.index = static_cast<Index>(m_module.operations.size());
        m_module.operations.push_back(
            {.name = draft.facts.name, .role = draft.facts.role, .isGeneric = isGeneric, .block = block});
        try {
            isGeneric ? genericForm(draft, depth) : customForm(draft, depth);
            made(draft).location = location();
        } catch (const SyntaxError&) {
            if (made(draft).regions.empty())
                m_module.operations.pop_back();
            else
                finish(draft, start);
            throw;
        }
        finish(draft, start);
        if (draft.facts.role == Role::Function && !made(draft).regions.empty())
            checkReturns(draft);
    }

    void genericForm(Draft& draft, std::size_t depth)
    {
        m_scanner.expect('(');
        if (m_scanner.peek() != ')') {
            do
                draft.operands.push_back(use());
            while (m_scanner.take(','));
        }
        m_scanner.expect(')');
        if (m_scanner.peek() == '[') {
            const std::string_view list = m_scanner.brackets();
            for (Scanner inner(list.substr(1, list.size() - 2)); inner.peek();) {
                if (const std::string_view token = inner.token(); token.starts_with('^'))
                    made(draft).successors.push_back(token);
            }
        }
        if (m_scanner.rest().starts_with("<{"))
            properties(draft);
        else if (m_scanner.peek() == '<')
            draft.attributes.push_back({"properties", m_scanner.brackets()});
        if (m_scanner.take('(')) {
            do
                region(draft, depth);
            while (m_scanner.take(','));
            m_scanner.expect(')');
        }
        if (m_scanner.peek() == '{')
            dictionary(draft);
        m_scanner.expect(':');
        const char* start = m_scanner.position();
        draft.operandTypes = typeGroup(true);
        if (!m_scanner.take("->"))
            m_scanner.failExpecting(u"'->'"_s);
        draft.resultTypes = m_scanner.peek() == '(' ? typeGroup(true) : TypeList{type()};
        if (draft.resultNames.empty() && !draft.resultTypes->empty()) {
            draft.resultCount = draft.resultTypes->size();
            draft.resultNames.emplace_back(std::string_view(), draft.resultCount);
        }
        checkCounts(draft, start);
        // A global's type is an attribute here.
        const auto declared = std::ranges::find(draft.attributes, "type", &NamedAttribute::name);
        if (declared != draft.attributes.end() && draft.facts.role == Role::Plain
            && (declared->text.starts_with("tensor<") || declared->text.starts_with("memref<")))
            draft.colonTypes = {typeOf(declared->text)};
    }

    static void checkCounts(const Draft& draft, const char* at)
    {
        const auto compare = [&](const std::optional<TypeList>& types, std::size_t count, const char* noun) {
            if (types && types->size() != count)
                throw SyntaxError{at, u"the operation has %1, but its type has %2"_s.arg(
                                          counted(static_cast<qint64>(count), QString::fromLatin1(noun)),
                                          QString::number(types->size()))};
        };
        compare(draft.operandTypes, draft.operands.size(), "operand");
        compare(draft.resultTypes, draft.resultCount, "result");
    }

    // Custom forms

    bool endsCustomForm(const Draft& draft)
    {
        const char next = m_scanner.peek();
        if (!draft.brackets.empty()) {
            if (!next || (next == '}' && draft.brackets.back() != '}'))
                m_scanner.failExpecting(u"'%1'"_s.arg(QLatin1Char(draft.brackets.back())));
            return false;
        }
        if (!next || next == '}' || (draft.isIsolated() && !made(draft).regions.empty()))
            return true;
        if (next == 'l' && m_scanner.peekWord() == "loc")
            return true;
        if (m_scanner.previous() == ',' || m_scanner.previous() == '=')
            return false;
        if (m_scanner.startsLine())
            return next == '^' || startsDefinition(m_scanner) || startsOperation(m_scanner);
        return (draft.seemsComplete || (next == 'r' && m_scanner.peekWord() == "return")) && startsOperation(m_scanner);
    }

    void customForm(Draft& draft, std::size_t depth)
    {
        const char* start = m_scanner.position();
        if (draft.facts.role == Role::Function)
            functionHead(draft);
        while (!endsCustomForm(draft)) {
            if (m_scanner.peek() == '{')
                braces(draft, depth);
            else
                customToken(draft, m_scanner.position() == start);
        }
        if (!draft.isTosa())
            return;
        if (draft.resultCount == 0 && draft.resultTypes && !draft.resultTypes->empty()) {
            draft.resultCount = draft.resultTypes->size();
            draft.resultNames.emplace_back(std::string_view(), draft.resultCount);
        }
        checkCounts(draft, start);
    }

    void functionHead(Draft& draft)
    {
        for (std::string_view word; !(word = m_scanner.word()).empty();)
            draft.attributes.push_back(word == "private" || word == "public" || word == "nested"
                                           ? NamedAttribute{"sym_visibility", word}
                                           : NamedAttribute{word});
        if (m_scanner.peek() != '@')
            m_scanner.failExpecting(u"a function's name such as @main"_s);
        made(draft).symbol = unquoted(m_scanner.name());
        if (m_scanner.peek() == '(')
            draft.arguments = argumentList();
        draft.resultTypes.emplace();
    }

    static void addSyntax(Draft& draft, std::string_view token, bool saysMore)
    {
        const bool isTight = draft.syntax.empty() || draft.syntax.ends_with('(') || draft.syntax.ends_with('[')
                             || draft.syntax.ends_with('-') || token.find_first_of("([]),<") == 0;
        draft.syntax.append(isTight ? "" : " ").append(token);
        draft.syntaxSaysMore = draft.syntaxSaysMore || saysMore;
    }

    void braces(Draft& draft, std::size_t depth)
    {
        const bool isAnnounced = std::exchange(draft.keyword, {}) == "attributes";
        const Braces kind = isAnnounced ? Braces::Dictionary : bracesAhead(m_scanner);
        if (kind == Braces::Operands && !draft.isIsolated()) {
            m_scanner.take('{');
            draft.brackets += '}';
        } else if (isAnnounced || ((kind == Braces::Dictionary || kind == Braces::Empty) && !draft.isIsolated())) {
            dictionary(draft);
        } else {
            // What the operation has named and nothing defines can only be an argument of this region.
            const auto isArgument = [&](const Use& it) { return it.value == kNone || draft.isIsolated(); };
            std::ranges::copy_if(draft.operands, std::back_inserter(draft.arguments), isArgument);
            std::erase_if(draft.operands, isArgument);
            region(draft, depth);
            draft.seemsComplete = true;
        }
    }

    void mention(Draft& draft)
    {
        Use found = use();
        if (m_scanner.take('=')) {
            draft.arguments.push_back(
                {found.name, m_scanner.peek() == '%' ? m_scopes.find(Scanner(m_scanner).name()) : kNone});
            if (isDigit(m_scanner.peek()))
                draft.arguments.back().type = typeOf("index");
            return;
        }
        Scanner ahead = m_scanner;
        if (found.value == kNone && !draft.brackets.empty() && ahead.take(':') && ahead.startsType())
            found.type = typeOf(ahead.type());
        draft.operands.push_back(found);
        addSyntax(draft, "_", false);
    }

    void afterColon(Draft& draft)
    {
        const bool isOutside = draft.brackets.empty();
        if (m_scanner.startsType()) {
            TypeList types = typeList();
            if (isOutside)
                draft.colonTypes = std::move(types);
            else if (draft.keyword == "outs" && draft.targetTypes.empty())
                draft.targetTypes = std::move(types);
        } else if (!isOutside) {
            return addSyntax(draft, ":", false);
        } else if (draft.isTosa() && m_scanner.peek() != '(') {
            m_scanner.failExpecting(u"a type"_s);
        }
        if (isOutside && m_scanner.peek() == '(') {
            const TypeList more = typeGroup(draft.isTosa());
            // Not every dialect lists the types in the order of the operands.
            if (draft.isTosa() || draft.facts.role == Role::Call) {
                draft.operandTypes = draft.colonTypes;
                draft.operandTypes->insert(draft.operandTypes->end(), more.begin(), more.end());
            }
        }
        draft.seemsComplete = draft.seemsComplete || isOutside;
    }

    void literal(Draft& draft)
    {
        std::string_view suffix;
        draft.attributes.push_back({"value", m_scanner.attribute(&suffix)});
        if (!suffix.empty() && draft.brackets.empty()) {
            draft.colonTypes = {typeOf(suffix)};
            draft.seemsComplete = true;
        }
    }

    void customWord(Draft& draft, bool isFirst)
    {
        Scanner ahead = m_scanner;
        const std::string_view word = ahead.word();
        if ((isElementsKeyword(word) && ahead.peek() == '<') || (isFirst && (word == "true" || word == "false")))
            return literal(draft);
        if (ahead.take('=')) {
            if (const std::string_view text = ahead.term(); text.find('%') == std::string_view::npos) {
                draft.attributes.push_back({word, text});
                m_scanner = ahead;
                return;
            }
        }
        if (!location().empty())
            return;
        m_scanner.word();
        if (draft.brackets.empty())
            draft.keyword = word;
        if ((word == "to" || word == "into") && draft.brackets.empty() && m_scanner.startsType())
            draft.targetTypes = typeList();
        else if (word != "attributes")
            addSyntax(draft, word, !isSeparator(word));
    }

    void customToken(Draft& draft, bool isFirst)
    {
        const char next = m_scanner.peek();
        const std::string_view rest = m_scanner.rest();
        if (next == '%') {
            mention(draft);
        } else if (next == '^') {
            made(draft).successors.push_back(m_scanner.name());
        } else if (next == '@' && made(draft).symbol.empty()) {
            const char* start = m_scanner.position();
            do
                m_scanner.name();
            while (m_scanner.take("::"));
            made(draft).symbol = unquoted(m_scanner.since(start));
        } else if (m_scanner.take(':')) {
            afterColon(draft);
        } else if (m_scanner.take("->")) {
            if (draft.brackets.empty() && (m_scanner.peek() == '(' || m_scanner.startsType() || draft.isTosa()))
                draft.resultTypes = m_scanner.peek() == '(' ? typeGroup(false) : typeList();
        } else if (next == '(' || next == '[') {
            m_scanner.take(next);
            draft.brackets += next == '(' ? ')' : ']';
            addSyntax(draft, rest.substr(0, 1), false);
        } else if (!draft.brackets.empty() && m_scanner.take(draft.brackets.back())) {
            draft.brackets.pop_back();
            addSyntax(draft, next == '}' ? "" : rest.substr(0, 1), false);
        } else if (rest.starts_with("<{")) {
            properties(draft);
        } else if (rest.starts_with("<%")) {
            m_scanner.take('<');
        } else if (!m_scanner.peekWord().empty()) {
            customWord(draft, isFirst);
        } else if (isFirst && draft.facts.role == Role::Constant && next != '<') {
            literal(draft);
        } else {
            const std::string_view token = m_scanner.token();
            addSyntax(draft, m_module.resolved(token).substr(0, std::max<std::size_t>(token.size(), 400)),
                      token != "," && token != "=");
        }
    }

    /// Where a custom form has no arrow.
    TypeList guessResultTypes(const Draft& draft)
    {
        if (draft.targetTypes.size() == draft.resultCount)
            return draft.targetTypes;
        if (draft.facts.result == ResultRule::Position)
            return {typeOf("index")};
        if (draft.colonTypes.empty())
            return {};
        const Type& stated = m_module.types[draft.colonTypes.front()];
        switch (draft.facts.result) {
        case ResultRule::Same:
            return draft.colonTypes;
        case ResultRule::Last:
            return {draft.colonTypes.back()};
        case ResultRule::Element:
            return {stated.dtype.isKnown() && !stated.element.empty() ? typeOf(stated.element) : kNone};
        case ResultRule::Boolean:
            return {stated.kind == Type::Kind::Scalar ? typeOf("i1") : kNone};
        default:
            return {};
        }
    }

    // What is left when an operation has been read

    /// Takes out the attributes that a custom form spells otherwise.
    void extractSymbol(Draft& draft)
    {
        Operation& it = made(draft);
        const bool isVariable = it.name.starts_with("tosa.variable");
        std::erase_if(draft.attributes, [&](const NamedAttribute& attribute) {
            const auto& [name, text] = attribute;
            if (name == "sym_name" || (name == "callee" && it.role == Role::Call) || (name == "name" && isVariable)) {
                it.symbol = unquoted(text);
                return true;
            }
            const bool isSignature = name == "function_type" || name == "type" || name == "arg_attrs"
                                     || name == "res_attrs" || name == "var_shape";
            return (isSignature && (isVariable || it.role == Role::Function))
                   || (name == "sym_visibility" && unquoted(text) == "public");
        });
    }

    void addResults(const Draft& draft)
    {
        const bool isStated = draft.resultTypes && draft.resultTypes->size() == draft.resultCount;
        const TypeList guessed = isStated || draft.resultCount == 0 ? TypeList() : guessResultTypes(draft);
        const TypeList& types = isStated ? *draft.resultTypes : guessed;
        const auto first = static_cast<Index>(m_module.values.size());
        made(draft).results = {first, static_cast<Index>(draft.resultCount)};
        for (const auto& [name, count] : draft.resultNames) {
            for (Index number = 0; number < count; ++number) {
                const Index type = types.size() == draft.resultCount ? types[m_module.values.size() - first] : kNone;
                m_module.values.push_back(
                    {name, number, count, type, made(draft).block, draft.index, kNone, !isStated});
            }
            if (!name.empty())
                m_scopes.define(static_cast<Index>(m_module.values.size()) - count);
        }
    }

    void addOperands(Draft& draft)
    {
        if (draft.facts.role == Role::Terminator && !draft.operandTypes)
            draft.operandTypes = draft.colonTypes;
        const bool isStated = draft.operandTypes && draft.operandTypes->size() == draft.operands.size();
        made(draft).operands = {static_cast<Index>(m_module.uses.size()), static_cast<Index>(draft.operands.size())};
        for (std::size_t position = 0; position < draft.operands.size(); ++position) {
            const Use& operand = draft.operands[position];
            if (operand.value == kNone)
                m_scopes.defer(static_cast<Index>(m_module.uses.size()), draft.index);
            m_module.uses.push_back({operand.name, operand.value, isStated ? (*draft.operandTypes)[position] : kNone});
        }
    }

    void finish(Draft& draft, const char* start)
    {
        Operation& it = made(draft);
        it.text = m_scanner.since(start);
        m_module.blocks[it.block].operations.push_back(draft.index);
        addOperands(draft);
        addResults(draft);
        // The generic form gives a function without a body an empty region.
        if (it.role == Role::Function && it.isGeneric && it.regions.size() == 1
            && m_module.entryOf(it.regions.front()).operations.empty()
            && m_module.entryOf(it.regions.front()).arguments.count == 0)
            it.regions.clear();
        const bool isLeaf = it.regions.empty() && it.successors.empty();
        if ((it.role == Role::Terminator && (!isLeaf || draft.resultCount > 0))
            || (it.role == Role::Constant && (!isLeaf || draft.resultCount != 1 || !draft.operands.empty()))
            || (it.role == Role::Control && it.regions.empty()) || (it.role == Role::Call && !it.regions.empty())
            || (draft.isIsolated() && (draft.resultCount > 0 || !draft.operands.empty() || it.regions.size() > 1)))
            it.role = Role::Plain;

        if (draft.syntaxSaysMore)
            draft.attributes.push_back({kSyntaxAttribute, m_module.madeTexts.emplace_back(std::move(draft.syntax))});
        extractSymbol(draft);
        it.attributes = {static_cast<Index>(m_module.attributes.size()), static_cast<Index>(draft.attributes.size())};
        m_module.attributes.insert(m_module.attributes.end(), draft.attributes.begin(), draft.attributes.end());

        const Index region = m_module.blocks[it.block].region;
        const Index owner = m_module.regions[region].owner;
        const bool isGlobal = owner == kNone || m_module.operations[owner].role == Role::Module;
        const bool declares = it.role == Role::Function || it.name == "tosa.variable"
                              || (isGlobal && it.role == Role::Plain && draft.resultCount == 0);
        if (it.symbol.empty() || !declares)
            return;
        const bool isNew = m_module.symbols.try_emplace({region, it.symbol}, draft.index).second;
        if (!isNew && it.role == Role::Function)
            m_module.report(m_module.problems, start,
                            u"@%1 is defined twice"_s.arg(printable(std::string_view(it.symbol))), draft.index);
        if (it.role == Role::Plain && draft.colonTypes.size() == 1)
            it.declaredType = draft.colonTypes.front();
    }

    QString typeText(Index type) const { return elided(printable(m_module.types[type].text.substr(0, 400)), 100); }

    bool differ(Index one, Index other) const
    {
        return one != other && one != kNone && other != kNone && contradict(m_module.types[one], m_module.types[other]);
    }

    void checkReturns(const Draft& draft)
    {
        if (made(draft).name != "func.func" || made(draft).regions.empty())
            return;
        for (const Index block : m_module.regions[made(draft).regions.front()].blocks) {
            const std::vector<Index>& all = m_module.blocks[block].operations;
            if (all.empty() || m_module.operations[all.back()].results.count > 0) {
                m_module.report(m_module.problems, made(draft).text.data(),
                                u"a block of this function ends without a return or a branch"_s, draft.index);
                continue;
            }
            const Operation& last = m_module.operations[all.back()];
            const auto agrees = [&](const Use& given, Index wanted) { return !differ(given.type, wanted); };
            if (last.name == "func.return" && !made(draft).isGeneric && draft.resultTypes
                && !std::ranges::equal(m_module.operandsOf(last), *draft.resultTypes, agrees))
                m_module.report(m_module.problems, last.text.data(),
                                u"this does not return the types that its function declares"_s, all.back());
        }
    }

    /// A type that a use states replaces a guess, and must agree with a definition.
    void checkUses()
    {
        for (Index index = 0; index < m_module.operations.size(); ++index) {
            for (const Use& it : m_module.operandsOf(m_module.operations[index])) {
                if (it.value == kNone || it.type == kNone)
                    continue;
                SsaValue& value = m_module.values[it.value];
                if (value.type == kNone || std::exchange(value.isTypeGuessed, false))
                    value.type = it.type;
                else if (differ(value.type, it.type))
                    m_module.report(m_module.problems, it.name.data(),
                                    u"%1 is defined as %2, but used as %3"_s.arg(
                                        printable(it.name), typeText(value.type), typeText(it.type)),
                                    index);
            }
        }
    }

    Module& m_module;
    Progress& m_progress;
    Scanner m_scanner;
    Scopes m_scopes;
    std::unordered_map<std::string_view, Index> m_types;
    std::unordered_map<std::string_view, OperationFacts> m_facts; ///< by spelling
};

} // namespace

std::shared_ptr<const Module> parseModule(std::shared_ptr<const Source> source, Progress& progress)
{
    const auto module = std::make_shared<Module>();
    module->source = std::move(source);
    Parser(*module, progress).parse();
    return module;
}

} // namespace irscope::mlir
