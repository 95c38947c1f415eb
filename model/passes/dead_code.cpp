#include "model/passes/editing.h"
#include "model/passes/passes.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/movement.h"

#include <QSet>

namespace irscope::passes {
namespace {

using namespace program;

/// Whether the operation gives a symbol its value. `known` holds those of the values before it.
bool definesSizes(const Program& program, const Operation& operation, QSet<QString>& known)
{
    const qsizetype before = known.size();
    const auto add = [&](const Shape& shape) {
        for (const Dim& extent : shape) {
            if (!extent.isStatic() && !extent.symbolName().isEmpty())
                known.insert(extent.symbolName());
        }
    };
    for (const Index value : operation.operands)
        add(program.values[value].type.shape);
    const qsizetype withOperands = known.size() - before;
    for (const Index value : operation.results)
        add(program.values[value].type.shape);
    return known.size() > before + withOperands || operation.op->as<ReadSizes>() || operation.op->as<Assume>();
}

} // namespace

void removeDeadCode(Program& program, SizeDefinitions sizes)
{
    const std::vector<Index> regions = regionsOfEntry(program);
    program.functions.resize(1);
    std::vector<bool> isLive(program.operations.size());
    std::vector<Index> pending;
    const auto keep = [&](Index operation) {
        if (operation != kNone && !isLive[operation]) {
            isLive[operation] = true;
            pending.push_back(operation);
        }
    };
    std::vector<bool> isPinned(program.operations.size());
    QSet<QString> symbols;
    for (const Index operation :
         sizes == SizeDefinitions::Keep ? program.operationsIn(program.entry()) : std::vector<Index>())
        isPinned[operation] = definesSizes(program, program.operations[operation], symbols);
    const auto enter = [&](const Region& region) {
        for (const Index value : region.results)
            keep(program.values[value].producer);
        for (const Index operation : region.operations)
            keep(isPinned[operation] ? operation : kNone);
    };
    for (enter(program.entry()); !pending.empty();) {
        const Operation& operation = program.operations[pending.back()];
        pending.pop_back();
        for (const Index value : operation.operands)
            keep(program.values[value].producer);
        for (const Index region : operation.regions)
            enter(program.regions[region]);
    }
    for (const Index region : regions)
        std::erase_if(program.regions[region].operations, [&](Index operation) { return !isLive[operation]; });
}

} // namespace irscope::passes
