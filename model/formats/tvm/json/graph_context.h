#pragma once

#include "model/core/text.h"
#include "model/formats/tvm/json/attribute_reader.h"
#include "model/formats/tvm/json/problem_list.h"

namespace irscope {

enum class DrawingProblem { Cycle, Missing, NotExpression, FreeVariable, UnknownCallee };

/// What the readers of one document's functions share.
struct GraphContext {
    GraphContext(std::shared_ptr<const IrView> source, Progress& watcher)
        : sharedView(std::move(source))
        , progress(watcher)
    {
    }
    Q_DISABLE_COPY_MOVE(GraphContext)
    ~GraphContext() = default;

    /// Records that several functions share are drawn once for each. This keeps that in proportion.
    void spend(std::size_t steps)
    {
        m_steps += steps;
        progress.poll();
        if (m_steps > kLeastSteps + kStepsPerRecord * view.table().size())
            throw Failure(u"the file reuses its records so often that drawing it would take more than %1 steps"_s.arg(
                kLeastSteps + kStepsPerRecord * view.table().size()));
    }

    std::shared_ptr<const IrView> sharedView;
    const IrView& view = *sharedView;
    Progress& progress;
    GraphBuilder builder;
    TypeReader types{view, builder};
    AttributeReader attributes{view, types};
    ProblemList problems{view.table()};
    QHash<QString, Index> globals; ///< functions by name

private:
    static constexpr std::size_t kLeastSteps = 4'000'000;
    static constexpr std::size_t kStepsPerRecord = 8;

    std::size_t m_steps = 0;
};

} // namespace irscope
