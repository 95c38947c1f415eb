#include "model/program/program.h"

#include "model/program/ops/control.h"

#include <algorithm>

namespace irscope::program {
namespace {

constexpr qsizetype kLongestTypeText = 400;

std::vector<const Type*> typesOf(const Program& program, std::span<const Index> values)
{
    std::vector<const Type*> types;
    types.reserve(values.size());
    for (const Index value : values)
        types.push_back(&program.values[value].type);
    return types;
}

void appendValues(const Program& program, Index term, std::vector<Index>& values)
{
    if (const auto* tensor = program.terms[term].as<Term::Tensor>())
        values.push_back(tensor->value);
    if (const auto* tuple = program.terms[term].as<Term::Tuple>()) {
        for (const Index field : tuple->fields)
            appendValues(program, field, values);
    }
}

void requireOwnTypes(const Program& program, const Operation& operation)
{
    if (!operation.regions.empty() || operation.op->as<Opaque>())
        return;
    const Types types = operation.op->resultTypes(OperandTypes(typesOf(program, operation.operands)));
    const auto agrees = [&](const Type& type, Index value) { return mayEqual(type, program.values[value].type); };
    require(std::ranges::equal(types, operation.results, agrees), "%1 has other result types", *operation.op);
}

} // namespace

const Region& Program::entry() const
{
    if (functions.empty())
        throw Failure(u"the file holds no function"_s);
    return regions[functions.front()];
}

Dim Program::macsOf(const Operation& operation) const
{
    if (operation.op->as<Opaque>())
        return operation.operands.empty() && operation.regions.empty() ? 0 : Dim::unknown(); // such as a missing weight
    if (operation.results.empty())
        return 0;
    return operation.op->macs(OperandTypes(typesOf(*this, operation.operands)), values[operation.results[0]].type);
}

std::vector<Index> Program::valuesIn(Index term) const
{
    std::vector<Index> found;
    appendValues(*this, term, found);
    return found;
}

QString Program::typeText(Index term) const
{
    const Term& content = terms[term];
    if (const auto* tensor = content.as<Term::Tensor>())
        return values[tensor->value].type.text();
    if (const auto* shape = content.as<Shape>())
        return u"shape"_s + textOf(*shape);
    if (const auto* other = content.as<Term::Other>())
        return other->typeText.isEmpty() ? u"?"_s : other->typeText;
    const auto* tuple = content.as<Term::Tuple>();
    if (!tuple)
        return u"int64"_s;
    QString fields;
    for (auto field = tuple->fields.begin(); field != tuple->fields.end() && fields.size() <= kLongestTypeText; ++field)
        fields += u", "_s + typeText(*field);
    return u'(' + elided(fields.mid(2), kLongestTypeText) + u')';
}

std::vector<Index> Program::operationsIn(const Region& region) const
{
    std::vector<Index> found;
    for (std::vector<Index> pending(region.operations.rbegin(), region.operations.rend()); !pending.empty();) {
        found.push_back(pending.back());
        pending.pop_back();
        const std::vector<Index>& inner = operations[found.back()].regions;
        for (auto next = inner.rbegin(); next != inner.rend(); ++next)
            pending.insert(pending.end(), regions[*next].operations.rbegin(), regions[*next].operations.rend());
    }
    return found;
}

QString verify(const Program& program)
{
    struct Visit {
        const Region* region = nullptr;
        std::size_t next = 0;
        std::size_t nextInner = 0;
    };
    std::vector<bool> isInScope(program.values.size());
    const auto setScope = [&](std::span<const Index> values, bool isIn) {
        for (const Index value : values)
            isInScope[value] = isIn;
    };
    const auto requireInScope = [&](std::span<const Index> values) {
        for (const Index value : values)
            require(value < isInScope.size() && isInScope[value], "value %1 is used outside its scope", value);
    };
    std::vector<Visit> stack;
    stack.reserve(program.functions.size());
    for (const Index function : program.functions)
        stack.push_back({&program.regions[function]});
    try {
        while (!stack.empty()) {
            Visit& visit = stack.back();
            const Region& region = *visit.region;
            if (visit.next == 0)
                setScope(region.arguments, true);
            if (visit.next == region.operations.size()) {
                requireInScope(region.results);
                setScope(region.arguments, false);
                for (const Index operation : region.operations)
                    setScope(program.operations[operation].results, false);
                stack.pop_back();
                continue;
            }
            const Operation& operation = program.operations[region.operations[visit.next]];
            if (visit.nextInner < operation.regions.size()) {
                stack.push_back({&program.regions[operation.regions[visit.nextInner++]]});
                continue;
            }
            requireInScope(operation.operands);
            requireOwnTypes(program, operation);
            setScope(operation.results, true);
            visit = {&region, visit.next + 1};
        }
    } catch (const Failure& fault) {
        return fault.diagnostic().text();
    }
    return {};
}

} // namespace irscope::program
