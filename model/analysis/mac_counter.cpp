#include "model/analysis/mac_counter.h"

#include "model/registry/operator_registry.h"

namespace irscope {
namespace {

const QString kMacs = u"macs"_s;
const QString kMacAxes = u"mac_axes"_s;
constexpr qsizetype kLongestSpelling = 80;
/// A longer number in a kernel's name is the hash that stands for the rest of a name cut short.
constexpr qsizetype kLongestSerial = 8;

/// By definition only convolutions and matrix products count. A runtime call, or an operator of a category that a
/// user added, may hide one.
const QStringList kCategoriesWithoutMacs{u"pooling"_s,   u"activation"_s, u"normalization"_s, u"elementwise"_s,
                                         u"reduction"_s, u"shape"_s,      u"indexing"_s,      u"quantization"_s,
                                         u"vision"_s,    u"creation"_s,   u"annotation"_s};

qsizetype leadingDigits(QStringView text)
{
    return std::ranges::find_if_not(text, [](QChar it) { return it.isDigit(); }) - text.begin();
}

/// A kernel's name does not say which operands are the factors: an addend may come first. So each pair is tried,
/// and all that fit the formula's conditions must agree.
std::optional<std::int64_t> evaluateOnAnyPair(const MacFormula& formula, const Graph& graph, const Node& node)
{
    std::optional<std::int64_t> agreed;
    for (Index first = 0; first < std::max<Index>(node.operands.count, 1); ++first) {
        const std::optional<std::int64_t> value = formula.evaluate(graph, node, first);
        if (value && agreed && value != agreed)
            return std::nullopt;
        if (value)
            agreed = value;
    }
    return agreed;
}

} // namespace

MacCounter::MacCounter(const OperatorRegistry& operators)
    : m_operators(operators)
{
}

MacCounter::Count MacCounter::count(const Graph& graph, const Node& node)
{
    const bool callsKernel = node.bodies.count > 0 && !hasFormula(node.op);
    const QString& name = callsKernel ? graph.functions[graph.bodies[node.bodies.first]].name : node.op;
    const Index entry = callsKernel ? kNone : m_operators.find(name);
    const bool isKernel = callsKernel || (entry == kNone && m_operators.shortKernelName(name) != name);
    const MacFormula* formula = isKernel ? formulaOfKernel(name) : formulaOf(entry);
    if (!formula)
        return {.isKernel = isKernel};
    return {isKernel ? evaluateOnAnyPair(*formula, graph, node) : formula->evaluate(graph, node), isKernel,
            !formula->isZero(), m_usersFormulas.contains(formula)};
}

bool MacCounter::hasFormula(const QString& op)
{
    return formulaOf(m_operators.find(op)) != nullptr;
}

const MacFormula* MacCounter::formulaOf(Index entry)
{
    const auto [known, isNew] = m_formulas.try_emplace(entry);
    std::optional<MacFormula>& formula = known->second;
    if (isNew && entry != kNone) {
        QStringList alternatives = m_operators.map<QStringList>(kMacs).get(entry, {});
        const QString category = m_operators.map<QString>(column::kCategory).get(entry, {});
        if (alternatives.isEmpty() && kCategoriesWithoutMacs.contains(category))
            alternatives << u"0"_s;
        const auto isUsers = [&](const QString& name) {
            const int priority = m_operators.cell(entry, name).priority;
            return priority > 0 && priority != OperatorRegistry::kBuiltInPriority;
        };
        try {
            if (!alternatives.isEmpty())
                formula.emplace(alternatives, m_operators.map<QStringList>(kMacAxes).get(entry, {}));
            if (formula && (isUsers(kMacs) || isUsers(kMacAxes)))
                m_usersFormulas.insert(&*formula);
        } catch (const Failure& failure) {
            m_problems.push_back({Severity::Warning, u"the MAC formula of "_s + printable(m_operators.nameOf(entry)),
                                  failure.diagnostic().message});
        }
    }
    return formula ? &*formula : nullptr;
}

const MacFormula* MacCounter::formulaOfKernel(const QString& name)
{
    if (const auto known = m_kernels.constFind(name); known != m_kernels.cend())
        return *known;
    if (m_bySpelling.isEmpty())
        indexSpellings();
    const QString words = m_operators.shortKernelName(name);
    const MacFormula* chosen = nullptr;
    for (QStringView rest = words; !rest.isEmpty();) {
        const Index entry = takeOperator(rest);
        const qsizetype digits = leadingDigits(rest);
        const bool hasProduct = chosen && !chosen->isZero();
        if (entry == kNone && (digits ? digits <= kLongestSerial : rest[0] == u'_')) {
            rest = rest.sliced(std::max<qsizetype>(digits, 1));
            continue;
        }
        // TVM fuses at most one convolution or product, so what follows it may stay unread.
        if (entry == kNone && hasProduct)
            break;
        const MacFormula* formula = formulaOf(entry);
        if (!formula || (hasProduct && !formula->isZero()))
            return m_kernels[name] = nullptr;
        if (!hasProduct)
            chosen = formula;
    }
    return m_kernels[name] = chosen;
}

Index MacCounter::takeOperator(QStringView& text) const
{
    for (qsizetype end = std::min(text.size(), kLongestSpelling); end > 0; --end) {
        if (end < text.size() && text[end] != u'_' && !text[end].isDigit())
            continue;
        if (const Index entry = m_bySpelling.value(text.first(end).toString(), kNone); entry != kNone) {
            text = text.sliced(end);
            return entry;
        }
    }
    return kNone;
}

/// Relay writes "nn_conv2d" in a kernel's name, and Relax only "conv2d".
void MacCounter::indexSpellings()
{
    Index entry = 0;
    for (QString name : m_operators.names()) {
        if (const QString last = name.section(u'.', -1); name.startsWith(u"relax.") && !m_bySpelling.contains(last))
            m_bySpelling.insert(last, entry);
        m_bySpelling.insert(name.replace(u'.', u'_'), entry++);
    }
}

} // namespace irscope
