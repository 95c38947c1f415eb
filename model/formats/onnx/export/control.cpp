#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/suppression.h"

namespace irscope::onnx_export {
namespace {

Types resultTypesOf(const Site& site)
{
    Types types(site.operation().results.size());
    for (std::size_t result = 0; result < types.size(); ++result)
        types[result] = site.type(result);
    return types;
}

Exprs tensorsOf(Builder& builder, const std::vector<Index>& values)
{
    Exprs tensors;
    tensors.reserve(values.size());
    for (const Index value : values)
        tensors.emplace_back(builder, value);
    return tensors;
}

Exprs joinedTo(Exprs first, const Exprs& rest)
{
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
}

/// What a Loop's body takes before the loop's values: the round, and whether to go on.
Types loopCounters()
{
    return {{DType::Int64, {}}, {DType::Bool, {}}};
}

Exprs lowerIf(const Site& site, const If& /*op*/)
{
    return addNodes("If", {site[0]}, resultTypesOf(site), {}, site.operation().regions);
}

/// A Loop tests after its body, so each round is the condition, and then an If with the body.
Exprs lowerWhile(const Site& site, const While& /*op*/)
{
    Builder& builder = site.builder();
    Program& program = builder.program();
    const Region& condition = program.regions[site.operation().regions[0]];
    const Region& body = program.regions[site.operation().regions[1]];
    const Exprs values = tensorsOf(builder, condition.arguments);
    const Index goOn = site.lowering().addRegion({}, [&](const Exprs&) {
        for (std::size_t position = 0; position < values.size(); ++position) {
            SsaValue& argument = program.values[body.arguments[position]];
            argument.producer = static_cast<Index>(program.operations.size());
            program.operations.push_back({passes::operatorOf(Assume{argument.type.shape}),
                                          {values[position].value()},
                                          {body.arguments[position]}});
        }
        return tensorsOf(builder, body.results);
    });
    std::ranges::copy(body.operations, std::back_inserter(program.regions[goOn].operations));
    const Index stop = site.lowering().addRegion({}, [&](const Exprs&) { return Exprs(values); });
    const Index round = site.lowering().addRegion(loopCounters(), [&](const Exprs&) {
        const Expr holds = reshape(Expr(builder, condition.results[0]), {});
        return joinedTo({holds}, addNodes("If", {holds}, resultTypesOf(site), {}, {goOn, stop}));
    });
    Region& region = program.regions[round];
    region.arguments.insert(region.arguments.end(), condition.arguments.begin(), condition.arguments.end());
    region.operations.insert(region.operations.begin(), condition.operations.begin(), condition.operations.end());
    return addNodes("Loop", joinedTo({{}, scalar(builder, DType::Bool, 1)}, site.operands()), resultTypesOf(site), {},
                    {round});
}

/// ONNX's NonMaxSuppression keeps a box whose overlap equals the threshold, and lets every box suppress. So this is a
/// Loop in which each box in turn strikes out the later ones.
Expr lowerSuppressOverlaps(const Site& site, const SuppressOverlaps& /*op*/)
{
    Builder& builder = site.builder();
    const Dim& count = site.type().shape[1];
    const Expr corners = cast(site[0], DType::Float32);
    const Expr one = slice(corners, 2, {0, 2});
    const Expr other = slice(corners, 2, {2, 2});
    const Expr starts = binary(Binary::Min, one, other);
    const Expr ends = binary(Binary::Max, one, other);
    const auto areaOf = [](Expr sides) { return reduce(Combiner::Product, sides, {2}); };
    const Expr areas = areaOf(ends - starts);
    const Expr zero = like(areas, 0);
    const Expr threshold = cast(site[3], DType::Float32);
    const Expr suppresses = cast(site[2], DType::Bool);
    const Expr positions = iota(builder, count);
    Types arguments = loopCounters();
    arguments.push_back(site.type());
    const Index round = site.lowering().addRegion(arguments, [&](const Exprs& in) {
        const Expr box = reshape(in[0], {1});
        const auto own = [&](Expr all) { return take(all, box, 1); };
        const Expr sides = binary(Binary::Min, ends, own(ends)) - binary(Binary::Max, starts, own(starts));
        const Expr shared = areaOf(binary(Binary::Max, sides, zero));
        const Expr whole = areas + own(areas) - shared;
        const Expr overlaps = lessEqual(threshold, select(less(zero, whole), shared / whole, zero));
        const Expr isStruck =
            overlaps & equal(site[1], own(site[1])) & less(box, positions) & own(in[2]) & own(suppresses);
        return Exprs{in[1], in[2] & unary(Unary::Not, isStruck)};
    });
    const Expr yes = scalar(builder, DType::Bool, 1);
    return addNodes("Loop", {sizeOf(builder, count), yes, broadcast(yes, site.type().shape)}, {site.type()}, {},
                    {round})
        .front();
}

} // namespace

void addControlRules(Rules& rules)
{
    rules.add(lowerIf);
    rules.add(lowerWhile);
    rules.add(lowerSuppressOverlaps);
}

} // namespace irscope::onnx_export
