#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/normalization.h"

namespace irscope::onnx_liftings {
namespace {

Expr rotaryEmbedding(const OnnxCall& c)
{
    const Shape& given = c[0].shape();
    const std::int64_t heads = c.integerOr("num_heads", 0);
    require(given.size() == 4 || (given.size() == 3 && heads > 0),
            "the data must have rank 4, or rank 3 and num_heads");
    // [batch, positions, heads, channels]
    const Expr x = given.size() == 4 ? moveAxis(c[0], 1, 2)
                                     : reshape(c[0], {given[0], given[1], heads, floorDiv(given[2], heads)});
    const Dim width = c.integer("rotary_embedding_dim") > 0 ? Dim(c.integer("rotary_embedding_dim")) : x.extent(3);
    const Dim half = floorDiv(width, 2);
    const auto angles = [&](Expr cache) {
        return insertAxes(slice(c.hasOperand(3) ? take(cache, c[3], 0) : cache, -1, {0, half}), 2);
    };
    const Expr cosines = angles(c[1]);
    const Expr sines = angles(c[2]);
    const bool isInterleaved = c.flag("interleaved");
    const Expr first = slice(x, 3, {0, half, isInterleaved ? 2 : 1});
    const Expr second = slice(x, 3, {isInterleaved ? 1 : half, half, isInterleaved ? 2 : 1});
    const Expr pairs =
        stack({cosines * first - sines * second, sines * first + cosines * second}, isInterleaved ? 4 : 3);
    const Expr result =
        concat({reshape(pairs, partOf(x.shape(), 0, 3) + Shape{width}), slice(x, 3, {width, x.extent(3) - width})}, 3);
    return given.size() == 4 ? moveAxis(result, 2, 1) : reshape(result, given);
}

/// As [batch, heads, positions, channels].
Expr inHeads(const OnnxCall& c, std::size_t position, std::string_view countAttribute)
{
    const std::int64_t heads = c.integerOr(countAttribute, 0);
    const Shape& shape = c[position].shape();
    require(shape.size() == 4 || (shape.size() == 3 && heads > 0),
            "the data must have rank 4, or rank 3 and a number of heads");
    if (shape.size() == 4)
        return c[position];
    return moveAxis(reshape(c[position], {shape[0], shape[1], heads, floorDiv(shape[2], heads)}), 2, 1);
}

/// Neighbouring heads of the queries share one of the keys or values.
Expr forEachQueryHead(Expr x, const Dim& heads)
{
    const Shape& shape = x.shape();
    const Shape repeated{shape[0], shape[1], floorDiv(heads, shape[1]), shape[2], shape[3]};
    return shape[1] == heads ? x
                             : reshape(broadcast(insertAxes(x, 2), repeated), {shape[0], heads, shape[2], shape[3]});
}

/// Leaves out what ONNX has changed from one release to the next: a cap on the scores, the scores as an output, and
/// padded keys.
Exprs attention(const OnnxCall& c)
{
    enum { Queries, Keys, Values, Mask, PastKeys, PastValues, KeyCounts };
    c.ignore("qk_matmul_output_mode");
    c.ignore("softmax_precision");
    if (c.real("softcap") != 0 || c.hasOperand(KeyCounts))
        throw Unsupported(u"irscope does not run it with softcap or nonpad_kv_seqlen"_s);
    const Expr queries = widened(inHeads(c, Queries, "q_num_heads"));
    const auto withPast = [&](std::size_t position, std::size_t past) {
        const Expr own = inHeads(c, position, "kv_num_heads");
        return c.hasOperand(past) ? concat({c[past], own}, 2) : own;
    };
    const Expr keys = withPast(Keys, PastKeys);
    const Expr values = withPast(Values, PastValues);
    Expr scores = matmul(queries, forEachQueryHead(widened(keys), queries.extent(1)), true);
    scores = c.has("scale") ? scores * c.real("scale")
                            : scores / unary(Unary::Sqrt, cast(sizeOf(c.builder(), queries.extent(3)), scores.dtype()));
    const Expr excluded = like(scores, -INFINITY);
    if (c.hasOperand(Mask)) {
        if (!mayEqual(c[Mask].extent(-1), keys.extent(2)))
            throw Unsupported(u"irscope does not run it with a mask that is shorter than the keys"_s);
        scores =
            c[Mask].dtype() == DType::Bool ? select(c[Mask], scores, excluded) : scores + cast(c[Mask], scores.dtype());
    }
    if (c.flag("is_causal")) {
        const Expr past = sizeOf(c.builder(), c.hasOperand(PastKeys) ? c[PastKeys].extent(2) : 0);
        scores = select(lessEqual(positionsAlong(scores, 3), positionsAlong(scores, 2) + past), scores, excluded);
    }
    scores = refusedWhere(equal(reduce(Combiner::Max, scores, {3}), excluded), scores,
                          "a query has all its keys masked, for which runtimes give different results");
    const Expr weights = c.builder().add(Softmax{3}, {scores});
    Expr result =
        cast(matmul(weights, forEachQueryHead(cast(values, weights.dtype()), queries.extent(1))), c[Queries].dtype());
    if (c[Queries].rank() == 3)
        result =
            reshape(moveAxis(result, 1, 2), {result.extent(0), result.extent(2), result.extent(1) * result.extent(3)});
    return {result, keys, values};
}

} // namespace

void addAttention(Column& column)
{
    column.add("Attention", attention);
    column.add("RotaryEmbedding", rotaryEmbedding);
}

} // namespace irscope::onnx_liftings
