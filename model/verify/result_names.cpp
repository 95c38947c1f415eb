#include "model/verify/result_names.h"

#include "model/analysis/array_name.h"
#include "model/core/text.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

bool isOnnxModel(const Runnable& model)
{
    return model.snapshot->document->dialect() == Dialect::Onnx;
}

} // namespace

QStringList resultNamesInFile(const Runnable& model)
{
    const Graph& graph = model.graph();
    if ((!isOnnxModel(model) && model.snapshot->document->dialect() != Dialect::Tosa) || graph.entry == kNone)
        return {};
    const std::vector<Index> outputs = graph.nodesOfKind(graph.entry, NodeKind::Output);
    if (outputs.size() != model.program.entry().results.size())
        return {};
    QStringList names;
    QSet<QString> taken;
    for (const Index output : outputs) {
        QString name = graph.nodes[output].name.isEmpty() ? outputName(names.size()) : graph.nodes[output].name;
        while (taken.contains(name))
            name += u'_' + QString::number(names.size());
        taken.insert(name);
        names << name;
    }
    return names;
}

QStringList resultNames(const Runnable& model)
{
    QStringList names = isOnnxModel(model) ? resultNamesInFile(model) : QStringList();
    if (!std::ranges::all_of(names, servesAsArrayName))
        names.clear();
    while (names.size() < std::ssize(model.program.entry().results))
        names << outputName(names.size());
    return names;
}

ResultPairs pairByNameOrOrder(const QStringList& own, const QStringList& others)
{
    QHash<QString, qsizetype> positions;
    for (qsizetype other = 0; other < others.size(); ++other)
        positions.insert(others[other], other);
    positions.remove(QString());
    std::vector<qsizetype> partners;
    partners.reserve(own.size());
    std::vector<bool> isTaken(others.size());
    for (const QString& name : own) {
        partners.push_back(positions.value(name, -1));
        if (partners.back() >= 0)
            isTaken[partners.back()] = true;
    }
    ResultPairs pairs;
    qsizetype next = 0;
    for (std::size_t result = 0; result < partners.size(); ++result) {
        while (next < others.size() && isTaken[next])
            ++next;
        if (partners[result] >= 0)
            pairs.emplace_back(result, partners[result]);
        else if (next < others.size())
            pairs.emplace_back(result, next++);
    }
    return pairs;
}

ResultPairs pairResults(const Runnable& a, const Runnable& b, std::vector<Diagnostic>& notes)
{
    const QStringList ofA = resultNamesInFile(a);
    const QStringList ofB = resultNamesInFile(b);
    if (ofA.isEmpty() || ofB.isEmpty() || (!isOnnxModel(a) && !isOnnxModel(b))) {
        return pairByNameOrOrder(QStringList(std::ssize(a.program.entry().results)),
                                 QStringList(std::ssize(b.program.entry().results)));
    }
    ResultPairs pairs = pairByNameOrOrder(ofA, ofB);
    noteResultPairs(pairs, ofA, ofB, notes);
    if (!std::ranges::is_sorted(pairs, {}, &ResultPairs::value_type::second)) {
        notes.push_back({Severity::Warning,
                         {},
                         u"the results are paired by name, and stand in another order: %1 against %2"_s.arg(
                             someOf(ofA), someOf(ofB))});
    }
    return pairs;
}

void noteResultPairs(const ResultPairs& pairs, const QStringList& own, const QStringList& others,
                     std::vector<Diagnostic>& notes)
{
    QStringList renamed;
    for (const auto& [result, other] : pairs) {
        const QString& name = own[static_cast<qsizetype>(result)];
        const QString& otherName = others[static_cast<qsizetype>(other)];
        if (name != otherName && !otherName.isEmpty())
            renamed << name + u" with "_s + otherName;
    }
    if (!renamed.isEmpty())
        notes.push_back({Severity::Note, {}, u"results are paired by position: "_s + someOf(renamed)});
}

} // namespace irscope
