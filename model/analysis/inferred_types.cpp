#include "model/analysis/inferred_types.h"

#include "model/core/text.h"

namespace irscope {
namespace {

constexpr std::size_t kMostGapsRemarked = 3;

} // namespace

QString markedTypeText(const Graph& graph, const Value* value)
{
    return value && value->isTypeInferred ? graph.typeText(value) + kInferredMark : graph.typeText(value);
}

QString explainedTypeText(const Graph& graph, const Value* value)
{
    return value && value->isTypeInferred ? graph.typeText(value) + u", inferred"_s : graph.typeText(value);
}

QStringList remarksOnTypes(const Snapshot& snapshot)
{
    QStringList remarks;
    if (!snapshot.overrides.isEmpty())
        remarks << u"shapes are set: "_s + snapshot.overrides.text();
    if (snapshot.hasInferredTypes)
        remarks << u"types marked %1 are inferred, and not stored in the file"_s.arg(kInferredMark);
    const std::span<const Diagnostic> gaps = snapshot.typeGaps;
    for (const Diagnostic& gap : gaps.first(std::min(gaps.size(), kMostGapsRemarked)))
        remarks << gap.text();
    if (gaps.size() > kMostGapsRemarked)
        remarks << u"a check lists %1 more"_s.arg(gaps.size() - kMostGapsRemarked);
    return remarks;
}

std::optional<Diagnostic> clashWithOverrides(const Snapshot& snapshot)
{
    const Diagnostic* error = firstError(snapshot.typeGaps);
    if (!error || snapshot.overrides.isEmpty())
        return std::nullopt;
    return Diagnostic{Severity::Warning, error->place, u"with %1, %2"_s.arg(snapshot.overrides.text(), error->message),
                      error->record};
}

} // namespace irscope
