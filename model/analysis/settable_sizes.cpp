#include "model/analysis/settable_sizes.h"

#include "model/analysis/signature.h"
#include "model/program/program.h"

namespace irscope {

bool canSetShapes(const Snapshot& snapshot)
{
    // Each of Marvell's layers states its own shape.
    return snapshot.program && snapshot.document->dialect() != Dialect::Marvell;
}

SettableSizes settableSizesOf(const Snapshot& snapshot, Progress& progress)
{
    SettableSizes sizes{.symbols = snapshot.program->get(progress).symbols};
    for (const Port& input : signatureOf(snapshot.graph, snapshot.graph.entry).inputs) {
        if (!input.type || input.type->kind == ValueType::Kind::Tensor)
            sizes.inputs.push_back({input.name, input.type ? *input.type : ValueType()});
    }
    return sizes;
}

} // namespace irscope
