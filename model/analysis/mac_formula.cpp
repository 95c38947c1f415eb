#include "model/analysis/mac_formula.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QRegularExpression>
#include <QtNumeric>

#include <algorithm>

namespace irscope {
namespace {

/// Also bounds the parser's recursion.
constexpr qsizetype kLongestFormula = 500;

using Number = std::optional<std::int64_t>;
/// -1 stands for an item that is no number.
using Numbers = std::vector<std::int64_t>;

Number productOf(const Numbers& factors)
{
    std::int64_t product = 1;
    for (const std::int64_t factor : factors) {
        if (factor < 0 || qMulOverflow(product, factor, &product))
            return std::nullopt;
    }
    return product;
}

std::optional<Numbers> extentsOf(const ValueType* type)
{
    if (!type || type->kind != ValueType::Kind::Tensor || !type->shape)
        return std::nullopt;
    Numbers sizes;
    for (const Extent& extent : *type->shape)
        sizes.push_back(extent.size);
    return sizes;
}

/// Some formats wrap every attribute in lists of one.
const AttributeValue* unwrapped(const AttributeValue* value)
{
    const auto* list = value ? std::get_if<AttributeValue::List>(&value->value) : nullptr;
    return list && list->size() == 1 ? unwrapped(&list->front()) : value;
}

std::int64_t wholeNumber(const AttributeValue& value)
{
    if (const bool* truth = std::get_if<bool>(&value.value))
        return *truth ? 1 : 0;
    return parseNumber<std::int64_t>(value.text().toStdString()).value_or(-1);
}

} // namespace

class MacFormula::Parser {
public:
    explicit Parser(const QString& text)
        : m_text(text)
    {
        static const QRegularExpression kToken(u"\\w+|==|<=|\\S"_s);
        if (text.size() > kLongestFormula)
            throw Failure(u"a formula has at most %1 characters"_s.arg(kLongestFormula));
        for (auto tokens = kToken.globalMatch(text); tokens.hasNext();)
            m_tokens << tokens.next().captured();
    }

    Program parse() &&
    {
        sum();
        for (bool hasCondition = accept(u"if"); hasCondition; hasCondition = accept(u"and"))
            condition();
        if (!m_tokens.isEmpty())
            fail(u"an operator"_s);
        return std::move(m_program);
    }

private:
    [[noreturn]] void fail(const QString& wanted) const
    {
        const QString place = m_tokens.isEmpty() ? u"the end"_s : u'"' + printable(m_tokens.first()) + u'"';
        throw Failure(u"\"%1\" needs %2 at %3"_s.arg(printable(m_text), wanted, place));
    }

    bool accept(QStringView token)
    {
        const bool isNext = !m_tokens.isEmpty() && m_tokens.first() == token;
        if (isNext)
            m_tokens.removeFirst();
        return isNext;
    }

    void expect(QStringView token)
    {
        if (!accept(token))
            fail(u"\"%1\""_s.arg(token));
    }

    Number acceptNumber()
    {
        const Number number = parseNumber<std::int64_t>(m_tokens.value(0).toStdString());
        if (number)
            m_tokens.removeFirst();
        return number;
    }

    QString name()
    {
        if (m_tokens.isEmpty() || !(m_tokens.first()[0].isLetter() || m_tokens.first()[0] == u'_'))
            fail(u"a name or a number"_s);
        return m_tokens.takeFirst();
    }

    /// Reads an operator from the list and its right side, if one is next.
    bool operation(std::initializer_list<std::pair<QStringView, Action>> operators, void (Parser::*rightSide)())
    {
        const auto* found = std::ranges::find_if(operators, [&](const auto& it) { return accept(it.first); });
        if (found == operators.end())
            return false;
        (this->*rightSide)();
        m_program.push_back({found->second});
        return true;
    }

    void condition()
    {
        sum();
        operation({{u"==", Action::Equal}, {u"<=", Action::AtMost}}, &Parser::sum);
    }

    void sum()
    {
        for (product(); operation({{u"+", Action::Add}, {u"-", Action::Subtract}}, &Parser::product);) {
        }
    }

    void product()
    {
        for (atom();
             operation({{u"*", Action::Multiply}, {u"/", Action::Divide}, {u"%", Action::Remainder}}, &Parser::atom);) {
        }
    }

    void atom()
    {
        if (const Number number = acceptNumber()) {
            m_program.push_back({Action::Number, {}, *number});
        } else if (accept(u"(")) {
            sum();
            expect(u")");
        } else if (const QString word = name(); (word == u"rank" || word == u"has") && accept(u"(")) {
            m_program.push_back({word == u"rank" ? Action::Rank : Action::Has, name()});
            expect(u")");
        } else if (accept(u"[")) {
            m_program.push_back(subscript(word));
            expect(u"]");
        } else {
            m_program.push_back({Action::Whole, word});
        }
    }

    Step subscript(const QString& subject)
    {
        const bool isFromEnd = accept(u"-");
        if (const Number position = acceptNumber())
            return {Action::Item, subject, isFromEnd ? -*position : *position};
        if (isFromEnd || m_tokens.value(0).size() != 1 || !m_tokens.first()[0].isUpper())
            fail(u"a position or a capital letter"_s);
        return {Action::Axis, subject, m_tokens.takeFirst()[0].unicode()};
    }

    QString m_text;
    QStringList m_tokens;
    Program m_program;
};

class MacFormula::Evaluator {
public:
    Evaluator(const MacFormula& formula, const Graph& graph, const Node& node, Index firstOperand)
        : m_formula(formula)
        , m_graph(graph)
        , m_node(node)
        , m_firstOperand(firstOperand)
    {
    }

    Number run(const Program& program) const
    {
        Numbers stack;
        for (const Step& step : program) {
            const bool isOperation = step.action >= Action::Add;
            const Number value = isOperation ? combine(step.action, stack.end()[-2], stack.back()) : load(step);
            if (!value || *value < 0)
                return std::nullopt;
            stack.resize(stack.size() - (isOperation ? 2 : 0));
            stack.push_back(*value);
        }
        return std::count(stack.begin() + 1, stack.end(), 0) == 0 ? Number(stack.front()) : std::nullopt;
    }

private:
    static Number combine(Action action, std::int64_t left, std::int64_t right)
    {
        switch (action) {
        case Action::Add:
            return qAddOverflow(left, right, &left) ? std::nullopt : Number(left);
        case Action::Subtract:
            return left - right;
        case Action::Multiply:
            return productOf({left, right});
        case Action::Divide:
            return right > 0 && left % right == 0 ? Number(left / right) : std::nullopt;
        case Action::Remainder:
            return right > 0 ? Number(left % right) : std::nullopt;
        default:
            return (action == Action::Equal ? left == right : left <= right) ? 1 : 0;
        }
    }

    Number load(const Step& step) const
    {
        if (step.action == Action::Number)
            return step.number;
        const std::optional<Numbers> items = itemsOf(step.name);
        if (step.action == Action::Has)
            return items ? 1 : 0;
        if (!items)
            return std::nullopt;
        const std::int64_t size = std::ssize(*items);
        if (step.action == Action::Rank)
            return size;
        if (step.action == Action::Whole)
            return productOf(*items);
        if (step.action == Action::Axis)
            return axisExtent(step, *items);
        const std::int64_t position = step.number + (step.number < 0 ? size : 0);
        return position >= 0 && position < size ? Number((*items)[position]) : std::nullopt;
    }

    /// Null if it is absent, null or empty.
    const AttributeValue* attribute(const QString& name) const
    {
        const AttributeValue* value = unwrapped(findAttribute(m_graph.attributesOf(m_node), name));
        const QString* text = value ? std::get_if<QString>(&value->value) : nullptr;
        return value && !value->isNull() && !(text && text->isEmpty()) ? value : nullptr;
    }

    /// A tensor's extents or an attribute's numbers.
    std::optional<Numbers> itemsOf(const QString& name) const
    {
        if (name == u"y")
            return extentsOf(m_graph.typeOf(m_graph.mainValue(m_node)));
        if (name.size() == 2 && name[0] == u'x' && name[1].isDigit()) {
            const Index position = m_firstOperand + name[1].digitValue();
            const Index value = position < m_node.operands.count ? m_graph.operandsOf(m_node)[position].value : kNone;
            return value == kNone ? std::nullopt : extentsOf(m_graph.typeOf(&m_graph.values[value]));
        }
        const AttributeValue* value = attribute(name);
        if (!value)
            return std::nullopt;
        const auto* list = std::get_if<AttributeValue::List>(&value->value);
        Numbers numbers;
        for (const AttributeValue& item : list ? std::span(*list) : std::span(value, 1))
            numbers.push_back(wholeNumber(item));
        return numbers;
    }

    /// One letter an axis, or empty. What the node says is final; only without it is a default chosen by rank.
    QString axesOf(const QString& tensor, qsizetype rank) const
    {
        for (const QString& source : m_formula.m_layoutSources.value(tensor)) {
            if (source[0].isUpper() && source.size() == rank)
                return source;
            if (const AttributeValue* stated = attribute(source)) {
                const QString letters = stated->text().removeIf([](QChar it) { return it.isDigit(); });
                return letters.size() == rank ? letters : QString();
            }
        }
        return {};
    }

    /// In "NCHW4c", the channels are spread over two axes.
    Number axisExtent(const Step& step, const Numbers& extents) const
    {
        const QString axes = axesOf(step.name, std::ssize(extents)).toUpper();
        Numbers parts;
        for (qsizetype axis = 0; axis < std::min(axes.size(), qsizetype{std::ssize(extents)}); ++axis) {
            if (axes[axis].unicode() == step.number)
                parts.push_back(extents[axis]);
        }
        return parts.empty() ? std::nullopt : productOf(parts);
    }

    const MacFormula& m_formula;
    const Graph& m_graph;
    const Node& m_node;
    Index m_firstOperand;
};

MacFormula::MacFormula(const QStringList& alternatives, const QStringList& axes)
    : m_isZero(alternatives == QStringList{u"0"_s})
{
    for (const QString& text : alternatives)
        m_alternatives.push_back(Parser(text).parse());
    for (const QString& line : axes) {
        const QStringList sides = line.split(u':');
        if (sides.size() != 2)
            throw Failure(u"\"%1\" must read like \"x0: data_layout NCHW\""_s.arg(printable(line)));
        m_layoutSources.insert(sides[0].trimmed(), sides[1].split(u' ', Qt::SkipEmptyParts));
    }
}

std::optional<std::int64_t> MacFormula::evaluate(const Graph& graph, const Node& node, Index firstOperand) const
{
    const Evaluator evaluator(*this, graph, node, firstOperand);
    for (const Program& program : m_alternatives) {
        if (const Number value = evaluator.run(program))
            return value;
    }
    return std::nullopt;
}

std::optional<std::int64_t> elementCountOf(const ValueType* type)
{
    const std::optional<Numbers> extents = extentsOf(type);
    return extents ? productOf(*extents) : std::nullopt;
}

} // namespace irscope
