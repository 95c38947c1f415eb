#include "model/formats/onnx/liftings/liftings.h"

namespace irscope::onnx_liftings {
namespace {

Combiner scatterCombiner(const OnnxCall& c)
{
    if (!c.has("reduction"))
        return Combiner::Replace;
    return c.choice<Combiner>("reduction", {{"none", Combiner::Replace},
                                            {"add", Combiner::Sum},
                                            {"mul", Combiner::Product},
                                            {"min", Combiner::Min},
                                            {"max", Combiner::Max}});
}

Expr oneHot(const OnnxCall& c)
{
    const Dim depth = sizeIn(c, c[1]);
    const std::int64_t axis = checkedAxis(c.integer("axis"), c[0].rank() + 1);
    Expr indices = insertAxes(cast(c[0], DType::Int64), axis);
    indices = select(less(indices, like(indices, 0)), indices + sizeOf(c.builder(), depth), indices);
    const Expr classes = insertAxes(iota(c.builder(), depth), 1, c[0].rank() - axis);
    const Expr values = reshape(c[2], {2});
    return select(equal(indices, classes), pick(values, 0, 1), pick(values, 0, 0));
}

Expr compress(const OnnxCall& c)
{
    require(c[1].rank() == 1, "the condition %1 is no vector", c[1].type());
    const Expr kept = flatten(c.builder().add(NonZero(), {c[1]}));
    return c.has("axis") ? take(c[0], kept, c.integer("axis")) : take(flatten(c[0]), kept, 0);
}

Expr reverseSequence(const OnnxCall& c)
{
    const std::int64_t time = c.flag("time_axis");
    require(c.flag("batch_axis") != c.flag("time_axis"), "time_axis and batch_axis are the same");
    const Expr steps = positionsAlong(c[0], time);
    const Expr lengths = alongAxis(sequenceLengths(c[1], c[0].extent(time)), c[0], 1 - time, "sequence_lens");
    const Expr sources = select(less(steps, lengths), lengths - steps - 1, steps);
    return c.builder().add(GatherElements{time}, {c[0], broadcast(sources, c[0].shape())});
}

} // namespace

void addIndexing(Column& column)
{
    column.add("Gather", [](const OnnxCall& c) { return take(c[0], c[1], c.integer("axis")); });
    column.add("GatherElements", [](const OnnxCall& c) {
        return c.builder().add(GatherElements{c[0].axis(c.integer("axis"))}, {c[0], c[1]});
    });
    column.add("GatherND", [](const OnnxCall& c) {
        return c.builder().add(GatherNd{c.integerOr("batch_dims", 0)}, {c[0], c[1]});
    });
    column.add("Scatter ScatterElements", [](const OnnxCall& c) {
        return c.builder().add(ScatterElements{c[0].axis(c.integer("axis")), scatterCombiner(c)}, c.operandsFrom(0));
    });
    column.add("ScatterND",
               [](const OnnxCall& c) { return c.builder().add(ScatterNd{scatterCombiner(c)}, c.operandsFrom(0)); });
    column.add("NonZero", [](const OnnxCall& c) {
        if (c[0].rank() == 0)
            throw Unsupported(u"runtimes disagree on its result for a scalar"_s);
        return swapLastAxes(c.builder().add(NonZero(), {c[0]}));
    });
    column.add("OneHot", oneHot);
    column.add("Compress", compress);
    column.add("ReverseSequence", reverseSequence);
}

} // namespace irscope::onnx_liftings
