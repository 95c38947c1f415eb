#include "model/analysis/search.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>

namespace irscope {
namespace {

/// Lists read the same with and without spaces, and shapes as the canvas writes them.
QStringList wordsOf(QString text)
{
    static const QRegularExpression kLooseMark(uR"(\s*([,=])\s*)"_s);
    return text.replace(kLooseMark, u"\\1"_s)
        .replace(u'×', u'x')
        .remove(u'⟨')
        .remove(u'⟩')
        .split(u' ', Qt::SkipEmptyParts);
}

class Searcher {
public:
    Searcher(const Graph& graph, const QString& text, SearchSyntax syntax)
        : m_graph(graph)
        , m_text(text)
        , m_words(wordsOf(text))
        , m_typeTexts(graph.types.size())
    {
        if (syntax == SearchSyntax::RegularExpression)
            m_expression.emplace(text, QRegularExpression::CaseInsensitiveOption);
    }

    std::vector<Index> run(Progress& progress)
    {
        std::array<std::vector<Index>, 3> byRank;
        const auto equals = [&](const QString& name) { return name.compare(m_text, Qt::CaseInsensitive) == 0; };
        QStringList texts;
        for (Index index = 0; index < m_graph.nodes.size(); ++index) {
            progress.poll();
            const Node& node = m_graph.nodes[index];
            texts.clear();
            texts << node.id << node.name << node.op << node.label;
            if (matches(texts)) {
                byRank[std::ranges::any_of(texts, equals) ? 0 : 1].push_back(index);
                continue;
            }
            addDetails(node, texts);
            if (matches(texts))
                byRank[2].push_back(index);
        }
        for (const std::vector<Index>& later : std::span(byRank).subspan(1))
            byRank[0].insert(byRank[0].end(), later.begin(), later.end());
        return std::move(byRank[0]);
    }

private:
    bool matches(const QStringList& texts) const
    {
        if (m_expression) {
            return std::ranges::any_of(
                texts, [&](const QString& text) { return !text.isEmpty() && m_expression->match(text).hasMatch(); });
        }
        const auto occurs = [&](const QString& word) {
            return std::ranges::any_of(texts,
                                       [&](const QString& text) { return text.contains(word, Qt::CaseInsensitive); });
        };
        return occurs(m_text) || (!m_words.isEmpty() && std::ranges::all_of(m_words, occurs));
    }

    void addDetails(const Node& node, QStringList& texts)
    {
        const auto addAttributes = [&](Range attributes) {
            for (const Attribute& attribute : attributes.of(m_graph.attributes))
                texts << attribute.name + u'=' + attribute.value.text().replace(u", "_s, u","_s);
        };
        addAttributes(node.attributes);
        for (const Value& result : m_graph.resultsOf(node)) {
            texts << result.name << textsOfType(result.type);
            addAttributes(result.attributes);
        }
        if (const Value* value = node.kind == NodeKind::Output ? m_graph.mainValue(node) : nullptr)
            texts << textsOfType(value->type);
    }

    QStringList textsOfType(Index index)
    {
        if (index == kNone)
            return {};
        QStringList& texts = m_typeTexts[index];
        if (texts.isEmpty()) {
            const ValueType& type = m_graph.types[index];
            const QString text = type.text().replace(u", "_s, u","_s);
            texts << text << type.dtype << type.layout;
            if (type.kind == ValueType::Kind::Tensor && type.shape)
                texts << text.mid(text.indexOf(u'[') + 1).chopped(1).replace(u',', u'x');
        }
        return texts;
    }

    const Graph& m_graph;
    QString m_text;
    QStringList m_words;
    std::optional<QRegularExpression> m_expression;
    std::vector<QStringList> m_typeTexts;
};

} // namespace

std::vector<Index> findNodes(const Graph& graph, const QString& text, Progress& progress, SearchSyntax syntax)
{
    if (const QString cause = patternError(text, syntax); !cause.isEmpty())
        throw Failure(cause);
    return Searcher(graph, text, syntax).run(progress);
}

QString patternError(const QString& text, SearchSyntax syntax)
{
    const QRegularExpression expression(syntax == SearchSyntax::RegularExpression ? text : QString());
    return expression.isValid() ? QString() : expression.errorString();
}

} // namespace irscope
