#include "model/formats/tvm/text/variables.h"

#include <algorithm>

namespace irscope::relay_text {
namespace {

constexpr std::size_t kLongestName = 1000;
constexpr std::size_t kLongestOddName = 200;
constexpr Release kFirstWithVariableDevices{0, 9};
/// What the printer appends where a variable is bound a second time.
constexpr std::string_view kReboundSuffix = "-malformed-ir";

SyntaxError undefinedAt(std::size_t offset, std::string_view name)
{
    return {offset, u'%' + snippet(name) + u" is not defined"_s};
}

} // namespace

Variables::Variables(Scanner& scanner, RecordBuilder& builder, TypeParser& types)
    : m_scanner(scanner)
    , m_builder(builder)
    , m_types(types)
{
}

/// As far as a name can reach without a space.
std::string_view Variables::nameRunAt(std::size_t start) const
{
    static constexpr std::string_view kPunctuation = ".:-/;[]+*<>!$&'|~^@#?\\";
    std::size_t end = start;
    for (; end - start < kLongestName; ++end) {
        const char letter = m_scanner.at(end);
        const bool isPunctuation = !isInWord(letter) && kPunctuation.find(letter) != std::string_view::npos;
        if (isPunctuation ? letter == '/' && m_scanner.at(end + 1) == '*' : !isInWord(letter))
            break;
    }
    if (end > start && m_scanner.at(end - 1) == ';')
        --end;
    return m_scanner.text().substr(start, end - start);
}

std::string_view Variables::readNewName()
{
    if (m_scanner.peek() != '%' || nameRunAt(m_scanner.next() + 1).empty())
        m_scanner.failExpecting(u"a variable"_s);
    const std::size_t start = m_scanner.next() + 1;
    std::string_view name = nameRunAt(start);
    if (name.size() == kLongestName)
        throw SyntaxError(start, u"this name is longer than the limit of %1 bytes"_s.arg(kLongestName - 1));
    if (name.ends_with(':')) {
        name.remove_suffix(1);
    } else if (const char after = Scanner(m_scanner.text(), start + name.size()).peek(); after != ':' && after != '{') {
        // People write %x:int32, and importers make names such as %input:0 and %dense 1.
        std::size_t colon = name.find(':');
        while (colon != std::string_view::npos && !m_types.startsType(name.substr(colon + 1)))
            colon = name.find(':', colon + 1);
        const std::string_view line = m_scanner.text().substr(start, kLongestOddName);
        const std::size_t end = line.find(": ");
        if (colon != std::string_view::npos) {
            name = name.substr(0, colon);
        } else if ((after == '(' || isInWord(after)) && end < std::min(line.find_first_of("%=\n"), line.size())) {
            name = line.substr(0, end);
            m_oddLengths.insert(end);
        }
    }
    m_scanner.moveTo(start + name.size());
    return name.ends_with(kReboundSuffix) ? name.substr(0, name.size() - kReboundSuffix.size()) : name;
}

Index Variables::newVariable(std::string_view name)
{
    return m_builder.make("relay.Var", {{"vid", m_builder.make("relay.Id", {{"name_hint", name}})}});
}

std::pair<std::string_view, Index> Variables::readDeclaration(bool isLet)
{
    const std::string_view name = readNewName();
    const auto early = isLet ? m_earlyUses.find(name) : m_earlyUses.end();
    const Index variable = early == m_earlyUses.end() ? newVariable(name) : early->second.record;
    if (m_scanner.rest().starts_with("{virtual_device") && m_scanner.accept('{')) {
        m_builder.findings().evidence.addSpelling("virtual_device", kFirstWithVariableDevices, kNewestRelease);
        m_builder.fill(variable, "virtual_device_", m_builder.value(readAttribute(m_scanner).value));
        m_scanner.expect('}');
    }
    if (m_scanner.accept(':'))
        m_builder.fill(variable, "type_annotation", m_types.read(m_scanner));
    m_builder.annotate(variable, m_types.readAnnotation(m_scanner));
    return {name, variable};
}

std::string_view Variables::acceptAssignment()
{
    if (m_scanner.peek() != '%')
        return {};
    const std::string_view name = nameRunAt(m_scanner.next() + 1);
    Scanner ahead(m_scanner.text(), m_scanner.next() + 1 + name.size());
    if (name.empty() || !isInWord(name.back()) || !ahead.accept('=') || ahead.at(ahead.offset()) == '=')
        return {};
    m_scanner.moveTo(ahead.offset());
    return name;
}

std::optional<Index> Variables::use(std::string_view name, std::size_t start)
{
    const auto found = m_bindingOf.find(name);
    if (found == m_bindingOf.end())
        return std::nullopt;
    m_scanner.moveTo(start + name.size());
    Binding& used = m_bindings[found->second];
    used.firstUse = std::min(used.firstUse, start);
    return used.record;
}

Index Variables::readUse(bool mayBeDefinedLater)
{
    const std::size_t start = m_scanner.next() + 1;
    const std::string_view run = nameRunAt(start);
    for (const std::size_t length : m_oddLengths) {
        const bool canEnd = length > run.size() && !isInWord(m_scanner.at(start + length));
        if (const auto record = canEnd ? use(m_scanner.text().substr(start, length), start) : std::nullopt)
            return *record;
    }
    for (std::size_t length = run.size(); length > 0; --length) {
        const bool canEnd = length == run.size() || !isInWord(run[length]);
        if (const auto record = canEnd ? use(run.substr(0, length), start) : std::nullopt)
            return *record;
    }
    if (run.empty())
        m_scanner.failExpecting(u"an expression"_s);
    if (!mayBeDefinedLater || isDigit(run.front()))
        throw undefinedAt(start - 1, run);
    const auto [early, isNew] = m_earlyUses.try_emplace(run);
    if (isNew)
        early->second = {newVariable(run), start - 1};
    m_scanner.moveTo(start + run.size());
    return early->second.record;
}

void Variables::settleEarlyUse(std::string_view name, Index value)
{
    const auto early = m_earlyUses.find(name);
    if (early != m_earlyUses.end() && value > early->second.record
        && m_builder.table().typeName(value) == "relay.Function")
        m_earlyUses.erase(early);
}

std::optional<SyntaxError> Variables::firstUndefined() const
{
    const auto first = std::ranges::min_element(m_earlyUses, {}, [](const auto& early) { return early.second.offset; });
    return first == m_earlyUses.end() ? std::nullopt : std::optional(undefinedAt(first->second.offset, first->first));
}

Index Variables::bind(std::string_view name, Index record, std::size_t offset, Reach reach)
{
    const auto [entry, isNew] = m_bindingOf.try_emplace(name, kNone);
    if (!isNew || reach == Reach::Scope)
        m_shadowed.emplace_back(name, entry->second);
    m_bindings.push_back({record, offset});
    return entry->second = static_cast<Index>(m_bindings.size() - 1);
}

void Variables::unbindSince(std::size_t mark)
{
    for (; m_shadowed.size() > mark; m_shadowed.pop_back()) {
        const auto& [name, outer] = m_shadowed.back();
        if (outer == kNone)
            m_bindingOf.erase(name);
        else
            m_bindingOf[name] = outer;
    }
}

} // namespace irscope::relay_text
