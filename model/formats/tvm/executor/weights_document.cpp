#include "model/formats/tvm/executor/weights_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/executor/node_list_document.h"

#include <QFileInfo>

namespace irscope {
namespace {

constexpr std::size_t kValuesShown = 8;
constexpr qsizetype kLongestWeightName = 200;

/// Whatever the graph leaves open agrees. Graphs may spell a boolean "uint1".
bool agrees(const ValueType& declared, const Tensor& tensor)
{
    const QString dtype = declared.dtype == "uint1"_L1 ? u"bool"_s : declared.dtype;
    const auto fits = [](const Extent& extent, std::int64_t size) { return extent.size < 0 || extent.size == size; };
    return declared.kind == ValueType::Kind::Tensor && (dtype.isEmpty() || dtype == tensor.dtype)
           && (!declared.shape || std::ranges::equal(*declared.shape, tensor.shape, fits));
}

std::shared_ptr<const Tensor> asDeclared(const NamedTensor& stored, const ValueType* declared)
{
    if (!declared || !stored.possibleDtypes.contains(declared->dtype))
        return stored.tensor;
    auto tensor = std::make_shared<Tensor>(*stored.tensor);
    tensor->dtype = declared->dtype;
    return tensor;
}

std::vector<Index> entryInputs(const Graph& graph)
{
    return graph.entry == kNone ? std::vector<Index>() : graph.nodesOfKind(graph.entry, NodeKind::Input);
}

} // namespace

WeightsDocument::WeightsDocument(std::shared_ptr<const Source> source, std::vector<NamedTensor> tensors,
                                 std::vector<Diagnostic> problems)
    : m_source(std::move(source))
    , m_tensors(std::move(tensors))
    , m_problems(std::move(problems))
{
    for (Index position = 0; position < m_tensors.size(); ++position) {
        const QString& name = m_tensors[position].name;
        if (m_byName.contains(name))
            m_problems.push_back({Severity::Warning, place(position, name),
                                  u"it hides tensor %1, which has the same name"_s.arg(m_byName[name]), position});
        m_byName.insert(name, position);
    }
}

QString WeightsDocument::place(Index position, const QString& name)
{
    return u"tensor %1 (%2)"_s.arg(position).arg(printable(elided(name, kLongestWeightName)));
}

QString WeightsDocument::fileName() const
{
    return m_source->path().isEmpty() ? formatName() : QFileInfo(m_source->path()).fileName();
}

std::vector<Diagnostic> WeightsDocument::problemsAsCompanion() const
{
    std::vector<Diagnostic> problems = m_problems;
    for (Diagnostic& problem : problems) {
        problem.place = problem.place.isEmpty() ? fileName() : fileName() + u", "_s + problem.place;
        problem.record = kNone;
    }
    return problems;
}

void WeightsDocument::attachTo(Graph& graph) const
{
    for (const Index input : entryInputs(graph)) {
        Node& node = graph.nodes[input];
        const Index position = find(node.name);
        if (position == kNone || !node.results.count)
            continue;
        node.isWeight = true;
        Value& value = graph.values[node.results.first];
        value.tensor = asDeclared(m_tensors[position], graph.typeOf(&value));
        if (value.type == kNone) {
            value.type = static_cast<Index>(graph.types.size());
            graph.types.push_back(ValueType::of(*value.tensor));
        }
    }
}

std::vector<Diagnostic> WeightsDocument::checkAgainst(const Graph& graph) const
{
    std::vector<Diagnostic> problems = problemsAsCompanion();
    const auto warn = [&](Index position, const QString& message, Index record) {
        problems.push_back(
            {Severity::Warning, fileName() + u", "_s + place(position, m_tensors[position].name), message, record});
    };
    std::vector<bool> isMatched(m_tensors.size());
    for (const Index input : entryInputs(graph)) {
        const Node& node = graph.nodes[input];
        const Index position = find(node.name);
        if (position == kNone)
            continue;
        isMatched[position] = true;
        const ValueType* declared = graph.typeOf(graph.mainValue(node));
        if (const auto tensor = asDeclared(m_tensors[position], declared); declared && !agrees(*declared, *tensor))
            warn(position, u"it is %1, but the graph expects %2"_s.arg(ValueType::of(*tensor).text(), declared->text()),
                 node.record);
    }
    for (Index position = 0; position < m_tensors.size(); ++position) {
        if (!isMatched[find(m_tensors[position].name)])
            warn(position, u"the graph has no input of this name"_s, kNone);
    }
    return problems;
}

Graph WeightsDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                                  Progress& progress) const
{
    GraphBuilder builder;
    const Index function = builder.addFunction({.name = u"weights"_s});
    for (Index position = 0; position < m_tensors.size(); ++position) {
        progress.report(position, m_tensors.size());
        const auto& [name, tensor, possibleDtypes] = m_tensors[position];
        const Index node =
            builder.addNode({.kind = NodeKind::Constant, .function = function, .record = position, .name = name});
        Value& value = builder.graph().values[builder.resultOf(node)];
        value.type = builder.addType(ValueType::of(*tensor));
        value.tensor = tensor;
    }
    return std::move(builder).finish(progress);
}

std::vector<Diagnostic> WeightsDocument::check(const QString& release, Progress& /*progress*/) const
{
    refuseRelease(*this, release);
    return m_problems;
}

void WeightsDocument::write(QIODevice& device, Progress& /*progress*/) const
{
    writeAll(device, m_source->text());
}

QString WeightsDocument::typeName(Index /*record*/) const
{
    return u"tensor"_s;
}

QString WeightsDocument::summary(Index record) const
{
    return printable(m_tensors[record].name + u' ' + ValueType::of(*m_tensors[record].tensor).text());
}

std::vector<RecordEntry> WeightsDocument::entriesOf(Index record) const
{
    const Tensor& tensor = *m_tensors[record].tensor;
    const std::vector<QString> leading = tensor.leadingValues(kValuesShown);
    QStringList values(leading.begin(), leading.end());
    if (values.size() < tensor.elementCount())
        values << u"…"_s;
    return {{u"name"_s, printable(m_tensors[record].name)},
            {u"type"_s, printable(ValueType::of(tensor).text())},
            {u"bytes"_s, QString::number(tensor.byteCount)},
            {u"values"_s, values.join(u", "_s)}};
}

} // namespace irscope
