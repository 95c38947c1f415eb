#include "model/formats/tvm/to_relax/translation.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/reduction.h"
#include "model/program/ops/suppression.h"

namespace irscope::to_relax {
namespace {

/// 0.26 builds no reduction of booleans.
Index asNumbers(Emitter& out, Index x, DType dtype = DType::Int8)
{
    return out.dtype(x) == DType::Bool ? out.astype(x, dtype) : x;
}

Index writeReduce(const Step& step, const Reduce& op)
{
    static constexpr std::string_view kNames[]{"sum", "prod", "min", "max"};
    static constexpr std::string_view kNamesForBooleans[]{"max", "min", "min", "max"};
    Emitter& out = step.out();
    const DType dtype = out.dtype(step[0]);
    const Ints axes = checkedAxes(op.axes, out.rank(step[0]));
    if (op.isMean && dtype.isFloat())
        return out.reduce("mean", step[0], axes, op.keepsAxes);
    const std::string_view name = (dtype == DType::Bool ? kNamesForBooleans : kNames)[static_cast<int>(op.combiner)];
    // Of no elements, the least uint8 is false and the greatest is true.
    Index result = out.reduce(name, asNumbers(out, step[0], DType::UInt8), axes, op.keepsAxes);
    if (op.isMean) {
        Dim count = 1;
        for (const std::int64_t axis : axes)
            count = count * out.shape(step[0])[axis];
        const DType wide = dtype == DType::UInt64 ? dtype : DType::Int64;
        const Index total = out.astype(result, wide);
        result = out.binary(Binary::Divide, total, out.astype(out.size(count), wide));
    }
    return out.astype(result, dtype);
}

Index writeArgReduce(const Step& step, const ArgReduce& op)
{
    Emitter& out = step.out();
    Index x = asNumbers(out, step[0]);
    const std::int64_t axis = checkedAxis(op.axis, out.rank(x));
    if (op.prefersLast) {
        out.explain("Relax gives the first of equal elements, so the last is found in the flipped data.");
        x = out.apply("flip", {x}, {"Flip", {{"axis", axis}}});
    }
    const Index position = out.call(op.isMax ? "argmax" : "argmin", {x}, step.result(),
                                    {"ArgmaxArgmin", {{"axis", axis}, {"keepdims", 0}}});
    return op.prefersLast ? out.binary(Binary::Subtract, out.size(out.shape(x)[axis] - 1), position) : position;
}

Index writeScan(const Step& step, const Scan& op)
{
    if (op.combiner != Combiner::Sum && op.combiner != Combiner::Product)
        refuse(u"scans only sums and products"_s);
    Emitter& out = step.out();
    const Index x = asNumbers(out, step[0], DType::Int64);
    return out.astype(out.apply(op.combiner == Combiner::Sum ? "cumsum" : "cumprod", {x},
                                {"Scanop", {{"axis", op.axis}, {"exclusive", op.isExclusive ? 1 : 0}}}),
                      out.dtype(step[0]));
}

/// TVM's runtime sorts five dtypes.
DType sortable(DType dtype)
{
    if (dtype == DType::UInt64)
        refuse(u"does not sort uint64"_s);
    if (dtype.isFloat())
        return dtype == DType::BFloat16 ? DType::Float32 : dtype;
    return dtype.bits() < 32 || dtype == DType::Int32 ? DType::Int32 : DType::Int64;
}

Index writeTopK(const Step& step, const TopK& op)
{
    Emitter& out = step.out();
    const Index x = out.astype(step[0], sortable(out.dtype(step[0])));
    const std::int64_t axis = checkedAxis(op.axis, out.rank(x));
    const Dim count = step.size(op.count);
    const int descends = op.isDescending ? 1 : 0;
    std::array<Index, 2> results{};
    if (const std::int64_t k = count.number().value_or(0); k > 0 && count != out.shape(x)[axis]) {
        const Index both = out.call(
            "topk", {x}, {},
            {"TopK", {{"k", k}, {"axis", axis}, {"ret_type", "both"}, {"largest", descends}, {"dtype", "int64"}}});
        results = {out.nextItem(both, {out.dtype(x), step.result().shape}), out.nextItem(both, step.result(1))};
    } else {
        results = {out.apply("sort", {x}, {"Sort", {{"axis", axis}, {"descending", descends}}}),
                   out.call("argsort", {x}, {DType::Int64, out.shape(x)},
                            {"Argsort", {{"axis", axis}, {"descending", descends}, {"dtype", "int64"}}})};
        for (Index& result : results)
            result = out.slice(result, axis, 0, count);
    }
    step.setResult(0, out.astype(results[0], out.dtype(step[0])));
    step.setResult(1, results[1]);
    return kNone;
}

/// In Relay a box that competes and does not suppress has a negative class. So it yields to none, unless the classes
/// are disregarded.
bool mayYieldWithoutSuppressing(const Step& step)
{
    const std::optional<Step> both = step.producer<Binary>(2);
    const std::optional<Step> test = both ? both->producer<Compare>(1) : std::nullopt;
    return !test || test->operation().operands[1] != step.operation().operands[1];
}

/// For each box, whether an earlier one of the suppressors has its class and overlaps it.
Index isOverlapped(Emitter& out, Index corners, Index classes, Index suppressors, double threshold)
{
    // The earlier box goes along axis 1, and the later along axis 2.
    const auto along = [&](Index x, std::size_t axis) {
        return out.reshape(x, partOf(out.shape(x), 0, 3 - axis) + Shape{1} + partOf(out.shape(x), 3 - axis));
    };
    const auto pairwise = [&](Binary::Kind kind, Index x) {
        const Index earlier = along(x, 1);
        return out.binary(kind, earlier, along(x, 2));
    };
    const auto area = [&](Index starts, Index ends) {
        return out.reduce("prod", out.apply("nn.relu", {out.binary(Binary::Subtract, ends, starts)}),
                          {out.rank(ends) - 1}, false);
    };
    const Index one = out.slice(corners, 2, 0, 2);
    const Index other = out.slice(corners, 2, 2, 2);
    const Index starts = out.binary(Binary::Min, one, other);
    const Index ends = out.binary(Binary::Max, one, other);
    const Index sharedStarts = pairwise(Binary::Max, starts);
    const Index shared = area(sharedStarts, pairwise(Binary::Min, ends));
    const Index whole = out.binary(Binary::Subtract, pairwise(Binary::Add, area(starts, ends)), shared);
    const Index overlap = out.binary(Binary::Divide, shared, whole); // NaN for two empty boxes
    const Index position = out.reshape(out.arange(out.shape(corners)[1]), {1, out.shape(corners)[1]});
    Index yields = out.compare("greater_equal", overlap, out.like(overlap, threshold));
    for (const auto& [name, x] : {std::pair("less", position), std::pair("equal", classes)}) {
        const Index earlier = along(x, 1);
        yields = out.binary(Binary::And, yields, out.compare(name, earlier, along(x, 2)));
    }
    yields = out.binary(Binary::And, yields, along(suppressors, 1));
    return out.astype(out.reduce("max", asNumbers(out, yields, DType::UInt8), {1}, false), DType::Bool);
}

/// Equal scores keep the boxes in their order, and a box without area overlaps none.
Index writeSuppressOverlaps(const Step& step, const SuppressOverlaps& /*op*/)
{
    Emitter& out = step.out();
    const std::optional<double> threshold = out.knownNumber(step[3]);
    if (!threshold)
        refuse(u"takes only a constant iou_threshold"_s);
    out.explain("Relax's non_max_suppression treats low scores and negative classes otherwise, so it only finds the "
                "overlaps.");
    const Shape boxes = step.result().shape;
    const Shape column = boxes + Shape{1};
    const Index corners = out.astype(step[0], DType::Float32);
    const Index rows =
        out.concat({out.reshape(out.astype(step[1], DType::Float32), column), out.filled(DType::Float32, column, true),
                    out.where(out.reshape(step[2], column), corners, out.like(corners, 0))},
                   2);
    const Index counts = out.broadcast(out.astype(out.size(boxes[1]), DType::Int32), {boxes[0]});
    const Index kept = out.apply("vision.non_max_suppression", {rows, counts, out.filled(DType::Int32, boxes, false)},
                                 {"NonMaximumSuppression",
                                  {{"max_output_size", -1},
                                   {"iou_threshold", *threshold},
                                   {"force_suppress", 0},
                                   {"top_k", -1},
                                   {"coord_start", 2},
                                   {"score_index", 1},
                                   {"id_index", 0},
                                   {"return_indices", 0},
                                   {"invalid_to_bottom", 0},
                                   {"soft_nms_sigma", 0.0},
                                   {"score_threshold", 0.0}}});
    const Index scores = out.reshape(out.slice(kept, 2, 1, 1), boxes);
    const Index survives = out.compare("greater", scores, out.like(scores, 0));
    if (!mayYieldWithoutSuppressing(step))
        return survives;
    out.explain("With force_suppress and an id_index, every pair of boxes is compared, which takes memory for each.");
    const Index suppressors = out.binary(Binary::And, survives, step[2]);
    return out.apply("logical_not", {isOverlapped(out, corners, step[1], suppressors, *threshold)});
}

} // namespace

std::vector<OperatorWriter> reductionWriters()
{
    return {writerOf<Reduce, writeReduce>(), writerOf<ArgReduce, writeArgReduce>(), writerOf<Scan, writeScan>(),
            writerOf<TopK, writeTopK>(), writerOf<SuppressOverlaps, writeSuppressOverlaps>()};
}

} // namespace irscope::to_relax
