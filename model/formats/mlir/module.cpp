#include "model/formats/mlir/module.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::mlir {
namespace {

constexpr std::size_t kMostProblems = 100;
constexpr int kLongestAliasChain = 16;

} // namespace

std::optional<std::string_view> Module::attribute(const Operation& operation, std::string_view name) const
{
    for (const NamedAttribute& it : attributesOf(operation)) {
        if (it.name == name || (it.name.starts_with('"') && it.name.substr(1, it.name.size() - 2) == name))
            return resolved(it.text);
    }
    return {};
}

std::string_view Module::resolved(std::string_view text) const
{
    for (int step = 0; step < kLongestAliasChain && (text.starts_with('#') || text.starts_with('!')); ++step) {
        const auto found = aliases.find(text);
        if (found == aliases.end())
            break;
        const std::vector<std::string_view>& all = found->second;
        const auto later =
            std::ranges::lower_bound(all, text.data(), {}, [](std::string_view it) { return it.data(); });
        text = later == all.begin() ? *later : *(later - 1);
    }
    return text;
}

Index Module::declarationOf(const Operation& operation) const
{
    for (Index region = blocks[operation.block].region;;) {
        if (const auto found = symbols.find({region, operation.symbol}); found != symbols.end())
            return found->second;
        const Index owner = regions[region].owner;
        if (owner == kNone || operations[owner].role == Role::Module)
            return kNone;
        region = blocks[operations[owner].block].region;
    }
}

Index Module::entryFunction() const
{
    Index best = kNone;
    int bestRank = 0;
    for (Index index = 0; index < operations.size(); ++index) {
        const Operation& it = operations[index];
        if (it.role != Role::Function || it.regions.empty())
            continue;
        const int rank = it.symbol == "main" ? 3 : attribute(it, "sym_visibility") ? 1 : 2;
        if (rank > bestRank)
            std::tie(best, bestRank) = std::pair(index, rank);
    }
    return best;
}

Index Module::recordOf(Index value) const
{
    const SsaValue& it = values[value];
    return it.producer != kNone ? it.producer : static_cast<Index>(operations.size()) + it.argument;
}

QString Module::nameOf(Index value) const
{
    const SsaValue& it = values[value];
    const QString name = QString::fromLatin1(it.name.data(), std::ssize(it.name));
    return it.namesakes > 1 && !name.isEmpty() ? name + u'#' + QString::number(it.number) : name;
}

void Module::report(std::vector<Diagnostic>& list, const char* at, const QString& cause, Index record,
                    Severity severity) const
{
    // Warnings must not crowd out the errors.
    const auto count = static_cast<std::size_t>(std::ranges::count(list, severity, &Diagnostic::severity));
    if (count < kMostProblems)
        list.push_back({severity, placeOf(at), cause, record});
    else if (count == kMostProblems)
        list.push_back({severity, {}, u"only the first %1 problems of this severity are listed"_s.arg(kMostProblems)});
}

} // namespace irscope::mlir
