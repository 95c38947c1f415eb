#include "model/formats/onnx/liftings/liftings.h"

namespace irscope::onnx_liftings {
namespace {

struct Activation {
    const char* name;
    /// The defaults of the parameters that it has.
    std::optional<double> alpha;
    std::optional<double> beta;

    Expr operator()(Expr x) const
    {
        return activation(QString::fromLatin1(name), x, alpha.value_or(0), beta.value_or(0));
    }
};

constexpr Activation kActivations[]{{"Relu"},
                                    {"Tanh"},
                                    {"Sigmoid"},
                                    {"Affine", 1, 0},
                                    {"LeakyRelu", 0.01},
                                    {"ThresholdedRelu", 1},
                                    {"ScaledTanh", 1, 1},
                                    {"HardSigmoid", 0.2, 0.5},
                                    {"Elu", 1},
                                    {"Softsign"},
                                    {"Softplus"}};

/// For all directions. Each takes the next alpha and beta, if it has such a parameter.
std::vector<Activation> activationsIn(const OnnxCall& c, const QStringList& defaults, std::int64_t directions)
{
    QStringList names;
    const AttributeValue given = c.attribute("activations");
    if (const auto* list = std::get_if<AttributeValue::List>(&given.value)) {
        for (const AttributeValue& item : *list)
            names << item.text();
    }
    if (names.isEmpty())
        names = defaults + defaults;
    require(names.size() >= directions * defaults.size(), "it names too few activations");
    const std::vector<double> alphas = c.reals("activation_alpha");
    const std::vector<double> betas = c.reals("activation_beta");
    auto alpha = alphas.begin();
    auto beta = betas.begin();
    std::vector<Activation> activations;
    for (const QString& name : names) {
        const auto* known = std::ranges::find_if(kActivations, [&](const Activation& each) {
            return name.compare(QLatin1StringView(each.name), Qt::CaseInsensitive) == 0;
        });
        require(known != std::end(kActivations), "%1 is no activation", printable(name));
        Activation& added = activations.emplace_back(*known);
        if (added.alpha && alpha != alphas.end())
            added.alpha = *alpha++;
        if (added.beta && beta != betas.end())
            added.beta = *beta++;
    }
    return activations;
}

/// One direction of a recurrent layer.
struct Cell {
    const OnnxCall& call;
    Dim hidden;
    Expr recurrence; ///< [gates * hidden, hidden]
    Expr bias;       ///< of the recurrence
    std::optional<Expr> peepholes;
    std::span<const Activation> activations;

    Expr gate(Expr all, std::int64_t number) const { return slice(all, -1, {hidden * number, hidden}); }
    Expr recurred(Expr state) const { return matmul(state, recurrence, true) + bias; }
    Expr activated(std::size_t which, Expr x) const
    {
        return activations[which](call.has("clip") ? clamp(x, -call.real("clip"), call.real("clip")) : x);
    }
};

/// Takes the projected input, and gives the next states. The first state is the output.
using Step = Exprs (*)(const Cell& cell, Expr input, const Exprs& states);

Exprs plainStep(const Cell& cell, Expr input, const Exprs& states)
{
    return {cell.activated(0, input + cell.recurred(states[0]))};
}

Exprs gruStep(const Cell& cell, Expr input, const Exprs& states)
{
    const Expr recurred = cell.recurred(states[0]);
    const Expr update = cell.activated(0, cell.gate(input, 0) + cell.gate(recurred, 0));
    const Expr reset = cell.activated(0, cell.gate(input, 1) + cell.gate(recurred, 1));
    const Expr memory = cell.call.flag("linear_before_reset") ? reset * cell.gate(recurred, 2)
                                                              : cell.gate(cell.recurred(reset * states[0]), 2);
    return {(like(update, 1) - update) * cell.activated(1, cell.gate(input, 2) + memory) + update * states[0]};
}

Exprs lstmStep(const Cell& cell, Expr input, const Exprs& states)
{
    enum { Input, Output, Forget, Candidate };
    const Expr all = input + cell.recurred(states[0]);
    const auto opening = [&](std::int64_t number, Expr memory) {
        const Expr own = cell.gate(all, number);
        return cell.activated(0, cell.peepholes ? own + cell.gate(*cell.peepholes, number) * memory : own);
    };
    const Expr admitted = opening(Input, states[1]);
    const Expr kept = cell.call.flag("input_forget") ? like(admitted, 1) - admitted : opening(Forget, states[1]);
    const Expr memory = kept * states[1] + admitted * cell.activated(1, cell.gate(all, Candidate));
    return {opening(Output, memory) * cell.activations[2](memory), memory};
}

Exprs recurrentLayer(const OnnxCall& c, Step step, std::int64_t gates, std::size_t stateCount,
                     const QStringList& defaults)
{
    enum { Data, Weights, Recurrence, Bias, Lengths, FirstState, Peepholes = 7 };
    enum Direction { Forward, Reverse, Both };
    c.ignore("output_sequence");
    Builder& builder = c.builder();
    // The first version of GRU misspells its default.
    const auto direction = c.choice<Direction>(
        "direction", {{"forward", Forward}, {"foward", Forward}, {"reverse", Reverse}, {"bidirectional", Both}});
    const std::int64_t directions = direction == Both ? 2 : 1;
    const bool isBatchFirst = c.flag("layout");
    const auto timeFirst = [&](Expr x) { return isBatchFirst ? moveAxis(x, 1, 0) : x; };
    require(c[Data].rank() == 3 && c[Recurrence].rank() == 3, "the data and the weights must have rank 3");
    const Expr x = widened(timeFirst(c[Data]));
    const Dim hidden = c.has("hidden_size") ? Dim(c.integer("hidden_size")) : c[Recurrence].extent(2);
    const Dim width = hidden * gates;
    const Dim rounds = x.extent(0);
    const Dim batch = x.extent(1);
    const std::vector<Activation> activations = activationsIn(c, defaults, directions);

    std::vector<Exprs> results(1 + stateCount); // by result, then by direction
    for (std::int64_t way = 0; way < directions; ++way) {
        const auto operand = [&](std::size_t position, const Shape& shape) {
            if (!c.hasOperand(position))
                return filled(builder, x.dtype(), shape, 0);
            const bool isState = position >= FirstState && position < Peepholes;
            const Expr all = isState ? timeFirst(c[position]) : c[position];
            require(mayEqual(all.shape(), Shape{directions} + shape), "input %1 is %2, and must have the shape %3",
                    position + 1, all.type(), Shape{directions} + shape);
            return reshape(widened(pick(all, 0, way)), shape);
        };
        const Expr biases = operand(Bias, {width * 2});
        const Expr inputs = matmul(x, operand(Weights, {width, x.extent(2)}), true) + slice(biases, 0, {0, width});
        const Cell cell{c,
                        hidden,
                        operand(Recurrence, {width, hidden}),
                        slice(biases, 0, {width, width}),
                        c.hasOperand(Peepholes) ? std::optional(operand(Peepholes, {hidden * 3})) : std::nullopt,
                        std::span(activations).subspan(way * defaults.size())};
        Exprs initial(stateCount);
        for (std::size_t state = 0; state < stateCount; ++state)
            initial[state] = operand(FirstState + state, {batch, hidden});
        const bool isBackwards = direction == Reverse || way == 1;
        const Exprs last = addCountedLoop(c, rounds, initial, [&](Expr round, const Exprs& states) {
            const Expr time = isBackwards ? sizeOf(builder, rounds - 1) - round : round;
            Exprs next = step(cell, take(inputs, time, 0), states);
            if (!c.hasOperand(Lengths))
                return Round{next, {next[0]}};
            const Expr isInside = less(time, reshape(sequenceLengths(c[Lengths], rounds), {batch, 1}));
            const Expr output = select(isInside, next[0], like(x, 0));
            for (std::size_t state = 0; state < stateCount; ++state)
                next[state] = select(isInside, next[state], states[state]);
            return Round{next, {output}};
        });
        const Expr outputs = reshape(last.back(), {rounds, batch, hidden});
        results[0].push_back(isBackwards ? reverse(outputs, 0) : outputs);
        for (std::size_t state = 0; state < stateCount; ++state)
            results[1 + state].push_back(last[state]);
    }
    const Expr outputs = stack(results[0], 1);
    Exprs all{cast(isBatchFirst ? moveAxis(outputs, 2, 0) : outputs, c[Data].dtype())};
    for (std::size_t state = 1; state <= stateCount; ++state)
        all.push_back(cast(stack(results[state], isBatchFirst), c[Data].dtype()));
    return all;
}

} // namespace

void addRecurrent(Column& column)
{
    column.add("RNN", [](const OnnxCall& c) { return recurrentLayer(c, plainStep, 1, 1, {u"Tanh"_s}); });
    column.add("GRU", [](const OnnxCall& c) { return recurrentLayer(c, gruStep, 3, 1, {u"Sigmoid"_s, u"Tanh"_s}); });
    column.add("LSTM", [](const OnnxCall& c) {
        return recurrentLayer(c, lstmStep, 4, 2, {u"Sigmoid"_s, u"Tanh"_s, u"Tanh"_s});
    });
}

} // namespace irscope::onnx_liftings
