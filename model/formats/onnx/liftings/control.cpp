#include "model/formats/onnx/liftings/liftings.h"

namespace irscope::onnx_liftings {
namespace {

Exprs exprsBetween(const Exprs& all, std::size_t first, std::size_t last)
{
    return {all.begin() + static_cast<std::ptrdiff_t>(first), all.begin() + static_cast<std::ptrdiff_t>(last)};
}

Exprs typedResults(const OnnxCall& c, std::string_view subgraph, const Exprs& arguments)
{
    Exprs results = c.liftSubgraph(subgraph, arguments);
    if (std::ranges::any_of(results, [](Expr result) { return !result.type().isKnown(); }))
        throw MissingType();
    return results;
}

Exprs branch(const OnnxCall& c)
{
    Builder& builder = c.builder();
    const Expr condition = reshape(c[0], {});
    // Exporters ask about ranks and extents this way, and then the other branch need not even be well typed.
    if (const std::optional<Ints> known = constantIntegers(c, c[0]))
        return c.liftSubgraph(known->front() ? "then_branch" : "else_branch", {});
    const Index outer = builder.region();
    std::vector<Index> regions;
    std::vector<Exprs> results;
    for (const char* name : {"then_branch", "else_branch"}) {
        regions.push_back(builder.addRegion(kNone));
        builder.setResults(regions.back(), valuesOf(results.emplace_back(c.liftSubgraph(name, {}))));
    }
    builder.setRegion(outer);
    for (std::size_t result = 0; result < std::min(results[0].size(), results[1].size()); ++result) {
        const Type& one = results[0][result].type();
        const Type& other = results[1][result].type();
        if (one.isKnown() && other.isKnown() && one.rank() != other.rank())
            throw Unsupported(u"its branches give %1 and %2, which differ in rank"_s.arg(one.text(), other.text()));
    }
    return builder.addIf(condition, regions[0], regions[1]);
}

/// A run checks that the value keeps the extents which the loop's body relies on.
Expr carriedOn(Expr next, const Type& type)
{
    if (!mayEqual(next.type(), type))
        throw Unsupported(u"a value of the loop changes from %1 to %2"_s.arg(type.text(), next.type().text()));
    Shape shape = next.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = type.shape[axis].isUnknown() ? shape[axis] : type.shape[axis];
    return shape == next.shape() ? next : next.builder().add(Assume{shape}, {next});
}

Exprs loop(const OnnxCall& c)
{
    LoopPlan plan{.initial = c.operandsFrom(2)};
    if (c.hasOperand(0))
        plan.rounds = reshape(c[0], {});
    if (c.hasOperand(1))
        plan.starts = reshape(c[1], {});
    if (!plan.rounds && !plan.starts)
        throw Unsupported(u"it has neither a trip count nor a condition, so it never ends"_s);
    const Types declared = c.subgraphInputs("body");
    const std::size_t count = plan.initial.size();
    require(declared.size() == count + 2, "its body takes %1 inputs, and must take %2", declared.size(), count + 2);
    for (std::size_t position = 0; position < count; ++position) {
        Type& type = plan.types.emplace_back(plan.initial[position].type());
        const Shape& said = declared[position + 2].shape;
        for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
            if (axis >= said.size() || !said[axis].isStatic() || said[axis] != type.shape[axis])
                type.shape[axis] = Dim::unknown();
        }
    }
    plan.body = [&](Expr round, const Exprs& carried) {
        Exprs arguments{round, scalar(c.builder(), DType::Bool, 1)};
        for (std::size_t position = 0; position < 2; ++position)
            arguments[position] = reshape(arguments[position], Shape(declared[position].shape.size(), 1));
        arguments.insert(arguments.end(), carried.begin(), carried.end());
        const Exprs results = typedResults(c, "body", arguments);
        require(results.size() > count, "its body gives %1 outputs, and must give at least %2", results.size(),
                count + 1);
        // Without a condition, the specification ignores the body's and ONNX Runtime obeys it.
        const Array goesOn = plan.starts ? Array() : c.builder().constantOf(results[0]);
        if (!plan.starts && (goesOn.isNull() || goesOn.size() != 1 || goesOn.realAt(0) == 0))
            throw Unsupported(u"its body may end a loop that has no condition, which runtimes treat differently"_s);
        return Round{exprsBetween(results, 1, count + 1), exprsBetween(results, count + 1, results.size()),
                     reshape(results[0], {})};
    };
    return addLoop(c, plan);
}

Exprs scan(const OnnxCall& c)
{
    if (c.version() < 9)
        throw Unsupported(u"irscope does not run Scan before opset 9"_s);
    const Exprs operands = c.operandsFrom(0);
    const std::int64_t scannedCount = c.integer("num_scan_inputs");
    require(scannedCount > 0 && scannedCount <= std::ssize(operands), "it cannot scan %1 of its inputs", scannedCount);
    const std::size_t count = operands.size() - scannedCount;
    const auto setting = [&](const char* name, std::size_t position) {
        const Ints numbers = c.integers(name);
        return position < numbers.size() ? numbers[position] : 0;
    };
    Exprs sequences = exprsBetween(operands, count, operands.size());
    for (std::size_t input = 0; input < sequences.size(); ++input) {
        Expr& sequence = sequences[input];
        sequence = moveAxis(sequence, setting("scan_input_axes", input), 0);
        sequence = setting("scan_input_directions", input) ? reverse(sequence, 0) : sequence;
        require(mayEqual(sequence.extent(0), sequences[0].extent(0)), "the scanned inputs differ in length");
    }
    Exprs results =
        addCountedLoop(c, sequences[0].extent(0), exprsBetween(operands, 0, count), [&](Expr round, Exprs arguments) {
            for (const Expr& sequence : sequences)
                arguments.push_back(take(sequence, round, 0));
            const Exprs given = typedResults(c, "body", arguments);
            require(given.size() >= count, "its body gives %1 outputs, and must give at least %2", given.size(), count);
            return Round{exprsBetween(given, 0, count), exprsBetween(given, count, given.size())};
        });
    c.ignore("scan_output_directions"); // if there is no such output
    c.ignore("scan_output_axes");
    for (std::size_t output = 0; count + output < results.size(); ++output) {
        Expr& result = results[count + output];
        result = setting("scan_output_directions", output) ? reverse(result, 0) : result;
        result = moveAxis(result, 0, setting("scan_output_axes", output));
    }
    return results;
}

} // namespace

// The loop's values are the number of the round, whether to go on, the carried values, and for each scanned value its
// elements so far and its shape. They are flat, because only the body knows that shape.
Exprs addLoop(const OnnxCall& c, const LoopPlan& plan)
{
    Builder& builder = c.builder();
    const Index outer = builder.region();
    const Index body = builder.addRegion(kNone);
    Types types{{DType::Int64}, {DType::Bool}};
    types.insert(types.end(), plan.types.begin(), plan.types.end());
    Exprs arguments(types.size());
    std::ranges::transform(types, arguments.begin(), [&](const Type& type) { return builder.addArgument(type); });
    const Round round = plan.body(arguments[0], exprsBetween(arguments, 2, arguments.size()));
    Exprs next{arguments[0] + 1, plan.starts && round.goesOn ? *round.goesOn : arguments[1]};
    for (std::size_t position = 0; position < plan.types.size(); ++position)
        next.push_back(carriedOn(round.carried[position], plan.types[position]));
    for (const Expr& scanned : round.scanned) {
        const Expr elements = builder.addArgument(types.emplace_back(Type{scanned.dtype(), {Dim::unknown()}}));
        builder.addArgument(types.emplace_back(Type{DType::Int64, {scanned.rank()}}));
        next.insert(next.end(), {concat({elements, flatten(scanned)}, 0), sizes(builder, scanned.shape())});
    }
    builder.setResults(body, valuesOf(next));

    const Index condition = builder.addRegion(kNone);
    arguments.resize(types.size());
    std::ranges::transform(types, arguments.begin(), [&](const Type& type) { return builder.addArgument(type); });
    builder.setResults(condition,
                       valuesOf({plan.rounds ? less(arguments[0], *plan.rounds) & arguments[1] : arguments[1]}));

    builder.setRegion(outer);
    Exprs initial{sizeOf(builder, 0), plan.starts ? *plan.starts : scalar(builder, DType::Bool, 1)};
    initial.insert(initial.end(), plan.initial.begin(), plan.initial.end());
    for (const Expr& scanned : round.scanned)
        initial.insert(initial.end(),
                       {filled(builder, scanned.dtype(), {0}, 0), sizes(builder, Shape(scanned.rank()))});
    const Exprs last = builder.addWhile(initial, condition, body);

    std::size_t position = 2 + plan.types.size();
    Exprs results = exprsBetween(last, 2, position);
    for (const Expr& scanned : round.scanned) {
        Shape shape = readSizes(last[position + 1]);
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] = scanned.shape()[axis].isNamed() ? scanned.shape()[axis] : shape[axis];
        const Shape rounds =
            plan.rounds && !plan.starts ? Shape{maxOf(sizesIn(c, *plan.rounds, true).front(), 0)} : readSizes(last[0]);
        results.push_back(reshape(last[position], rounds + shape));
        position += 2;
    }
    return results;
}

Exprs addCountedLoop(const OnnxCall& c, const Dim& rounds, const Exprs& initial,
                     std::function<Round(Expr round, const Exprs& carried)> body)
{
    LoopPlan plan{.rounds = sizeOf(c.builder(), rounds), .initial = initial, .body = std::move(body)};
    for (const Expr& value : initial)
        plan.types.push_back(value.type());
    return addLoop(c, plan);
}

void addControl(Column& column)
{
    column.add("If", branch);
    column.add("Loop", loop);
    column.add("Scan", scan);
}

} // namespace irscope::onnx_liftings
