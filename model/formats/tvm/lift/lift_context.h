#pragma once

#include "model/formats/tvm/json/ir_view.h"
#include "model/program/builder.h"

namespace irscope {
class OperatorRegistry;
class WeightsDocument;
} // namespace irscope

namespace irscope::tvm {

using namespace program;

/// What the parts of one lifting share.
struct LiftContext {
    /// Calls are inlined and records are shared, so a small file can stand for a huge program.
    void spend(std::size_t count = 1)
    {
        progress.poll();
        steps += count;
        if (steps + 8 * builder.program().values.size() > kLeastSteps + kStepsPerRecord * view.table().size())
            throw Failure(u"with its calls inlined, the program is too large"_s);
    }

    static constexpr std::size_t kLeastSteps = 16'000'000;
    static constexpr std::size_t kStepsPerRecord = 16;

    const IrView& view;
    const RecordTable& source;             ///< as in the file; `view` may be of its upgrade, which only appends
    const QHash<Index, QString>& refusals; ///< the records that the upgrade could not bring along
    const WeightsDocument* weights;
    const OperatorRegistry& operators;
    const ShapeOverrides& overrides;
    Progress& progress;
    bool isRelax = false;
    Builder builder;
    std::size_t steps = 0;
};

} // namespace irscope::tvm
