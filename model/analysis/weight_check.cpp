#include "model/analysis/weight_check.h"

#include "model/core/tensor_elements.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr qint64 kMostNanNotes = 100;

/// 0 also where the elements cannot be read, which the document's own check reports.
qint64 countNans(const Tensor& tensor, Progress& progress)
{
    qint64 count = 0;
    try {
        if (ElementFormat::of(tensor.dtype).isFloat())
            readNumbers(tensor, progress, [&](std::span<const double> numbers) {
                count += std::ranges::count_if(numbers, [](double number) { return std::isnan(number); });
            });
    } catch (const Failure&) {
        return 0;
    }
    return count;
}

/// With its first user, since a constant's own id says little.
QString weightPlace(const Graph& graph, Index value)
{
    const Node& weight = graph.nodes[graph.values[value].producer];
    QString place = weight.name.isEmpty() ? weight.id : weight.name;
    if (!graph.usersOf[value].empty()) {
        const Node& user = graph.nodes[graph.usersOf[value].front()];
        const QString& role = std::ranges::find(graph.operandsOf(user), value, &Operand::value)->role;
        place += u" (%1 of %2)"_s.arg(role.isEmpty() ? u"operand"_s : role, user.id);
    }
    return printable(place);
}

} // namespace

std::vector<Diagnostic> weightsWithNan(const Graph& graph, Progress& progress)
{
    progress.beginStage(u"Reading weights"_s);
    std::vector<Diagnostic> notes;
    qint64 found = 0;
    for (Index value = 0; value < graph.values.size(); ++value) {
        progress.poll();
        const Tensor* tensor = graph.values[value].tensor.get();
        const qint64 count = tensor ? countNans(*tensor, progress) : 0;
        if (count == 0 || ++found > kMostNanNotes)
            continue;
        const qint64 total = tensor->elementCount() * ElementFormat::of(tensor->dtype).lanes;
        notes.push_back({Severity::Note, weightPlace(graph, value),
                         u"the weight holds NaN in %1 of its %2"_s.arg(count).arg(counted(total, u"element"_s)),
                         graph.nodes[graph.values[value].producer].record});
    }
    if (found > kMostNanNotes)
        notes.push_back(
            {Severity::Note, {}, u"NaN is also in %1"_s.arg(counted(found - kMostNanNotes, u"more weight"_s))});
    return notes;
}

} // namespace irscope
