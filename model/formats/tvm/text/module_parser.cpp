#include "model/formats/tvm/text/module_parser.h"

#include "model/formats/tvm/text/expression_parser.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::relay_text {
namespace {

constexpr std::size_t kRecognisedBytes = 400;

/// The last number of #[version = "0.0.5"] or v0.0.4, which is passed. Zero if neither is next.
int acceptHeader(Scanner& scanner)
{
    const bool isBracketed = scanner.accept("#[version");
    if (isBracketed)
        scanner.expect('=');
    if (!scanner.accept(isBracketed ? "\"0.0." : "v0.0.")) {
        if (isBracketed)
            throw SyntaxError(scanner.next(), u"the version of the text format must be 0.0.5 or an earlier one"_s);
        return 0;
    }
    const int version = scanner.peek() - '0';
    if (version < 1 || version > 5)
        throw SyntaxError(scanner.next(), u"the version of the text format must be 0.0.5 or an earlier one"_s);
    scanner.skip();
    if (isBracketed) {
        scanner.expect('"');
        scanner.expect(']');
    }
    return version;
}

/// Whether a line starts a second dump, as in a log.
bool holdsSeveralDumps(std::string_view text, bool startsWithFunction)
{
    bool hasMain = text.starts_with("def @main(");
    bool hasClosed = false;
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
        const std::string_view line = text.substr(end + 1);
        if (line.starts_with(' '))
            continue;
        if (line.starts_with("#[version") || line.starts_with("v0.0.")
            || (line.starts_with("def @main(") && std::exchange(hasMain, true))
            || (startsWithFunction && hasClosed && (line.starts_with("fn ") || line.starts_with("def @"))))
            return true;
        hasClosed = hasClosed || (line.starts_with('}') && line.substr(0, line.find('\n')).find(';') == line.npos);
    }
    return false;
}

class ModuleParser {
public:
    ModuleParser(std::string_view text, const MetadataSection& metadata, const Assumption& assumed, Findings& findings,
                 Progress& progress)
        : m_scanner(text.substr(0, metadata.start))
        , m_builder(metadata, assumed, findings)
        , m_types(m_builder)
        , m_expressions(m_scanner, m_builder, m_types, progress)
    {
    }

    RecordTable parse() &&
    {
        try {
            readHeader();
            while (!m_scanner.atEnd())
                readItem();
            if (m_lone == 0 && m_functions.empty() && !m_types.hasDefinitions())
                m_scanner.failExpecting(u"a function"_s);
        } catch (const SyntaxError& error) {
            m_expressions.giveUp(error);
        }
        m_expressions.finish();
        m_builder.table().header().root = makeRoot();
        reportUndefined();
        return std::move(m_builder.table());
    }

private:
    void readHeader()
    {
        constexpr Release kFirstWithBrackets{0, 7};
        const int version = acceptHeader(m_scanner);
        Evidence& evidence = m_builder.findings().evidence;
        if (version == 5)
            evidence.addSpelling("the header", kFirstWithBrackets, kNewestRelease);
        else if (version > 0) // builds printed 0.0.4 until shortly before 0.7
            evidence.addSpelling("the header", kOldestRelease, version == 4 ? kFirstWithBrackets : kOldestRelease);
    }

    void readItem()
    {
        const std::size_t offset = m_scanner.next();
        if (m_scanner.acceptWord("def")) {
            readDefinition(offset);
        } else if (m_scanner.acceptWord("type") || m_scanner.accept("extern type ")) {
            m_types.readDefinition(m_scanner);
        } else if (!m_functions.empty() && m_scanner.accept('@')) {
            skipItem(offset, "the TIR function @" + std::string(m_expressions.readGlobalName()));
        } else if (m_scanner.accept("attributes {")) {
            skipItem(offset, "the module's attributes");
        } else if (m_lone == 0 && (m_functions.empty() || (!m_functions.contains("main") && !isOtherOutput()))) {
            m_lone = m_expressions.readStatements();
            m_scanner.accept(';');
        } else if (isOtherOutput()) {
            m_builder.findings().otherOutput.add(offset);
            m_scanner.moveTo(m_scanner.text().size());
        } else {
            m_scanner.failExpecting(m_lone == 0 ? u"\"def\", \"type\" or the end of the text"_s
                                                : u"the end of the text"_s);
        }
    }

    /// Such as what the script printed next. A part of the module that went astray would show by its signs.
    bool isOtherOutput() const
    {
        const std::string_view rest = m_scanner.rest();
        for (std::size_t sign = rest.find('%'); sign != std::string_view::npos; sign = rest.find('%', sign + 1)) {
            if (sign + 1 < rest.size() && isInWord(rest[sign + 1]))
                return false;
        }
        return !m_scanner.isOnSameLine() && !rest.starts_with('@') && !rest.starts_with('}')
               && rest.find("def @") == std::string_view::npos;
    }

    void readDefinition(std::size_t offset)
    {
        m_scanner.expect('@');
        const std::string_view name = m_expressions.readGlobalName();
        if (m_functions.contains(name))
            throw SyntaxError(offset, u"the function @%1 is defined twice"_s.arg(snippet(name)));
        m_builder.globalVariable(name, offset);
        if (m_scanner.accept('='))
            return skipItem(offset, "the function @" + std::string(name));
        const Index function = m_expressions.readFunction();
        m_builder.annotate(function, m_types.readAnnotation(m_scanner));
        m_functions.emplace(name, function);
        m_builder.findings().marks.push_back({static_cast<Index>(offset), function, Mark::Kind::Statement});
    }

    /// Up to the next line that starts a function.
    void skipItem(std::size_t offset, std::string subject)
    {
        const std::string_view text = m_scanner.text();
        std::size_t end = text.find('\n', offset);
        const auto startsFunction = [](std::string_view line) {
            return line.starts_with("def @") || (line.starts_with('@') && line.find(" = ") != std::string_view::npos);
        };
        while (end != std::string_view::npos && !startsFunction(text.substr(end + 1, text.find('\n', end + 1) - end)))
            end = text.find('\n', end + 1);
        m_scanner.moveTo(std::min(end, text.size()));
        m_builder.addGap(Gap::Kind::Detail, offset, kNone, std::move(subject));
    }

    Index makeRoot()
    {
        if (m_functions.empty() && !m_types.hasDefinitions())
            return m_lone;
        if (m_lone != 0) {
            const bool isFunction = m_builder.table().typeName(m_lone) == "relay.Function";
            m_functions.emplace("main", isFunction ? m_lone : m_expressions.functionOfFreeVariables(m_lone));
        }
        std::vector<std::string_view> names;
        std::vector<Index> variables;
        std::vector<Index> pairs;
        for (const auto& [name, function] : m_functions) {
            names.push_back(name);
            variables.push_back(m_builder.globalVariable(name, 0));
            pairs.insert(pairs.end(), {variables.back(), function});
        }
        const auto [definitions, typeVariables] = m_types.moduleMaps();
        const auto& fields = m_builder.layoutOf("IRModule").fields;
        const auto has = [&](std::string_view name) {
            return std::ranges::count(fields, m_builder.table().findSymbol(name), &RecordBuilder::Slot::name) > 0;
        };
        const Index sources = has("source_map") ? m_builder.make("SourceMap", {{"source_map", m_builder.map({})}}) : 0;
        return m_builder.make("IRModule", {{"functions", m_builder.map(pairs)},
                                           {"global_var_map_", m_builder.map(names, variables)},
                                           {"type_definitions", definitions},
                                           {"global_type_var_map_", typeVariables},
                                           {"source_map", sources},
                                           {"attrs", m_builder.dictionary({})},
                                           {"global_infos", has("global_infos") ? m_builder.map({}) : 0}});
    }

    void reportUndefined()
    {
        m_types.reportUndefinedTypes();
        for (const auto& [name, mention] : m_builder.globalVariables()) {
            if (!m_functions.contains(name))
                m_builder.addGap(Gap::Kind::Detail, mention.second, mention.first, "the function @" + name);
        }
    }

    Scanner m_scanner;
    RecordBuilder m_builder;
    TypeParser m_types;
    ExpressionParser m_expressions;
    std::map<std::string_view, Index> m_functions;
    Index m_lone = 0; ///< the function or the statements that stand in place of main
};

} // namespace

bool looksLikeRelay(std::string_view text)
{
    // MLIR assigns to %0 too, but quotes an operation that takes parentheses.
    static const QRegularExpression kRelay(
        uR"(^(def\s+@|fn\s*(\[[\w, :]+\]\s*)?\(\s*([%)]|[\w.]+=)|(free_var|let)\s+%|)"
        uR"(%\d+ = (fn\s*[(\[]|meta\[|@?[\w.]+\((?![^\n]*\) : ))))"_s);
    static const QRegularExpression kTypeDefinition(uR"(^(extern )?type\s+\w+\s*[\[{\n])"_s);
    // TIR and TVMScript have been printed under the same header.
    static const QRegularExpression kTir(
        uR"(^(@[\w.]+ = |@(T|I|R|tvm)\.|primfn|PrimFunc|IRModule|attr |for |allocate|buffer_|block|from |import |class ))"_s);
    Scanner scanner(text);
    try {
        const bool hasHeader = scanner.rest().starts_with("#[version") || scanner.rest().starts_with("v0.0.");
        if (hasHeader)
            scanner.moveTo(std::min(text.find_first_of("]\n", scanner.next()), text.size() - 1) + 1);
        const std::string_view rest = scanner.rest();
        const QString head = QString::fromLatin1(rest.substr(0, kRecognisedBytes));
        const bool startsWell =
            hasHeader ? !head.contains(kTir)
                      : head.contains(kRelay) || (head.contains(kTypeDefinition) && rest.find("def @") != rest.npos);
        return startsWell && !holdsSeveralDumps(rest, rest.starts_with("fn"));
    } catch (const SyntaxError&) {
        return false;
    }
}

RecordTable parseModule(std::string_view text, const MetadataSection& metadata, const Assumption& assumed,
                        Findings& findings, Progress& progress)
{
    progress.beginStage(u"Reading the text"_s);
    return ModuleParser(text, metadata, assumed, findings, progress).parse();
}

} // namespace irscope::relay_text
