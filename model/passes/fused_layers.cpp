#include "model/passes/fused_layers.h"

#include "model/passes/editing.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"

#include <algorithm>
#include <limits>

namespace irscope::passes {
namespace {

using namespace program;

/// How far a match looks back through operations that change nothing for it, so that the work stays linear.
constexpr int kMostStepsBack = 8;
constexpr std::int64_t kFeatureMapRank = 4;

class LayerMatcher {
public:
    LayerMatcher(const Program& program, ConstantValues& constants, const LayerTarget& target, Progress& progress)
        : m_program(program)
        , m_constants(constants)
        , m_target(target)
        , m_progress(progress)
        , m_useCounts(useCounts(program))
        , m_users(program.values.size(), kNone)
        , m_views(program.values.size())
        , m_orders(channelsLastOrders(program, progress))
        , m_isChannelsLast(program.values.size())
        , m_isFused(program.operations.size())
    {
        for (const Index argument : program.entry().arguments)
            addView(argument, nullptr);
        for (const Index index : program.entry().operations) {
            const Operation& operation = program.operations[index];
            for (const Index operand : operation.operands)
                m_users[operand] = index;
            for (const Index result : operation.results)
                addView(result, &operation);
        }
    }

    LayerMatches run() &&
    {
        std::vector<Index> positions(m_program.operations.size());
        Index position = 0;
        for (const Index index : m_program.entry().operations) {
            m_progress.poll();
            positions[index] = position++;
            const Operation& operation = m_program.operations[index];
            if (!m_isFused[index] && operation.results.size() == 1 && !m_constants.isConstant(operation.results[0])
                && !tryLayer(index, &LayerMatcher::matchCore))
                tryLayer(index, &LayerMatcher::matchOwnLayer);
        }
        std::ranges::sort(m_matches.layers, {}, [&](const FusedLayer& layer) {
            return positions[m_program.values[layer.result.value].producer];
        });
        return std::move(m_matches);
    }

private:
    /// A value as a transposition of the first border on its way.
    struct View {
        TransposedValue ofFirst;
        TransposedValue ofLast; ///< and of the last one
    };

    const Type& type(Index value) const { return m_program.values[value].type; }
    Ints plainOrder(Index value) const { return axesBetween(0, type(value).rank()); }
    Ints heldOrder(Index value) const { return m_orders[value].empty() ? plainOrder(value) : m_orders[value]; }
    const Operation& core() const { return m_program.operations[m_layer.core]; }

    void addView(Index value, const Operation* producer)
    {
        m_isChannelsLast[value] = !m_orders[value].empty();
        View& view = m_views[value];
        const std::optional<Ints> permutation = producer ? permutationOf(m_program, *producer) : std::nullopt;
        if (permutation && m_views[producer->operands[0]].ofFirst.value != kNone) {
            view = m_views[producer->operands[0]];
            view.ofFirst.order = permuted(view.ofFirst.order, *permutation);
            view.ofLast.order = permuted(view.ofLast.order, *permutation);
        }
        if (m_target.isBorder(value) && !m_constants.isConstant(value) && type(value).isKnown()) {
            view.ofLast = {value, plainOrder(value)};
            if (view.ofFirst.value == kNone)
                view.ofFirst = view.ofLast;
        }
    }

    bool tryLayer(Index index, bool (LayerMatcher::*match)())
    {
        m_layer = {.core = index, .operations = {index}};
        m_refusal.clear();
        const auto isInside = [](const FusedLayer::Input& input) { return input.read.value == kNone; };
        if (!(this->*match)() || std::ranges::any_of(m_layer.inputs, isInside))
            return false;
        if (m_refusal.isEmpty())
            m_refusal = m_target.refusal(m_layer);
        if (!m_refusal.isEmpty()) {
            m_matches.refusals.insert(index, m_refusal);
            return false;
        }
        for (const Index operation : m_layer.operations)
            m_isFused[operation] = true;
        m_orders[m_layer.result.value] = m_layer.result.order;
        m_isChannelsLast[m_layer.result.value] = m_layer.isChannelsLast;
        m_matches.layers.push_back(std::move(m_layer));
        return true;
    }

    bool matchCore()
    {
        const Operator& op = *core().op;
        const Index result = core().results[0];
        const auto* binary = op.as<Binary>();
        m_layer.result = {result, heldOrder(result)};
        m_layer.isChannelsLast = m_isChannelsLast[result];
        if (const auto* conv = op.as<Conv>()) {
            matchConvolution(*conv);
        } else if (const auto* product = op.as<MatMul>()) {
            matchDense(*product);
        } else if (const auto* pool = op.as<Pool>()) {
            m_layer.kind = pool->isMax ? FusedLayer::MaxPool : FusedLayer::AveragePool;
            m_layer.window = pool->window;
            m_layer.countsPadding = pool->countsPadding;
            addPaddedData();
        } else if (const std::optional<bool> isMax = globalPool()) {
            m_layer.kind = *isMax ? FusedLayer::GlobalMaxPool : FusedLayer::GlobalAveragePool;
            m_layer.isChannelsLast = true;
            addData({core().operands[0], m_layer.result.order});
        } else if (op.as<Concat>() || (binary && binary->kind == Binary::Add)) {
            matchJoin(binary ? FusedLayer::Sum : FusedLayer::Concat);
        } else if (op.as<Reshape>()) {
            m_layer.kind = FusedLayer::Reshape;
            addReshaped(beforeReshapes(core().operands[0]));
        } else {
            return false;
        }
        return endAtBorder();
    }

    bool matchOwnLayer()
    {
        const Index result = core().results[0];
        const LayerTarget::OwnLayer own = m_target.ownLayer(result);
        if (own.operands.empty() || m_views[result].ofFirst.value != result)
            return false;
        const bool follows = own.isElementWise && std::ranges::all_of(own.operands, [&](Index value) {
                                 return type(value).rank() == type(result).rank();
                             });
        m_layer.result = {result, follows ? heldOrder(result) : plainOrder(result)};
        m_layer.isChannelsLast = follows && m_isChannelsLast[result];
        for (const Index operand : own.operands)
            addData({operand, follows ? m_layer.result.order : plainOrder(operand)});
        return true;
    }

    /// Whether it takes the maximum, or else the mean. Absent if it is no such pool.
    std::optional<bool> globalPool() const
    {
        const auto* pool = core().op->as<AdaptivePool>();
        if (pool && productOf(pool->sizes) == 1)
            return pool->isMax;
        const auto* reduce = core().op->as<Reduce>();
        const Ints& order = m_layer.result.order;
        if (!reduce || !reduce->keepsAxes || std::ssize(order) != kFeatureMapRank
            || (!reduce->isMean && reduce->combiner != Combiner::Max)
            || !std::ranges::is_permutation(reduce->axes, Ints{order[1], order[2]}))
            return std::nullopt;
        return !reduce->isMean;
    }

    void matchConvolution(const Conv& conv)
    {
        m_layer.kind = FusedLayer::Convolution;
        m_layer.window = conv.window;
        const Index kernel = core().operands[1];
        if (m_constants.isConstant(kernel))
            addPaddedData();
        else
            addData({core().operands[0], m_layer.result.order});
        addKernel({kernel, channelsLast(type(kernel).rank())});
    }

    void matchDense(const MatMul& product)
    {
        m_layer.kind = FusedLayer::Dense;
        const Index data = core().operands[0];
        const Index kernel = core().operands[1];
        if (!m_constants.isConstant(kernel) && !product.isRightTransposed)
            m_refusal = u"its weight is not a constant"_s;
        if (!m_constants.isConstant(kernel) || !fuseFlattening(data))
            addData({data, plainOrder(data)});
        Ints order = plainOrder(kernel);
        if (!product.isRightTransposed)
            std::iter_swap(order.end() - 2, order.end() - 1);
        addKernel({kernel, std::move(order)});
    }

    void matchJoin(FusedLayer::Kind kind)
    {
        m_layer.kind = kind;
        for (const Index operand : core().operands) {
            if (kind == FusedLayer::Sum && m_constants.isConstant(operand)) {
                m_layer.inputs.push_back({.read = {operand, m_layer.result.order}, .isConstant = true});
            } else if (type(operand).rank() == std::ssize(m_layer.result.order)) {
                addData({operand, m_layer.result.order});
            } else {
                addData({operand, plainOrder(operand)});
                m_refusal = u"its operands have different ranks"_s;
            }
        }
        if (const auto* concat = core().op->as<Concat>())
            m_layer.axis = inverseOf(m_layer.result.order)[checkedAxis(concat->axis, std::ssize(m_layer.result.order))];
        else
            fuseRelu();
    }

    /// Without a value if the data comes from inside an operator of the source.
    FusedLayer::Input inputFor(const TransposedValue& wanted, bool mayConvert) const
    {
        const View& view = m_views[wanted.value];
        const Index first = view.ofFirst.value;
        if (first == kNone)
            return {};
        const Ints held = heldOrder(first);
        Ints conversion = permuted(inverseOf(held), permuted(view.ofFirst.order, wanted.order));
        if (std::ranges::is_sorted(conversion))
            return {.read = {first, held}, .isChannelsLast = m_isChannelsLast[first]};
        if (mayConvert && m_target.converts(conversion))
            return {{first, held}, std::move(conversion)};
        return {.read = {view.ofLast.value, permuted(view.ofLast.order, wanted.order)}, .needsHost = true};
    }

    void addData(const TransposedValue& wanted)
    {
        if (m_constants.isConstant(wanted.value)) {
            m_layer.inputs.push_back({.read = wanted, .isConstant = true});
            m_refusal = u"its data is a constant"_s;
            return;
        }
        m_layer.inputs.push_back(inputFor(wanted, true));
        m_layer.inputs.back().isChannelsLast |= m_layer.isChannelsLast;
    }

    void addKernel(const TransposedValue& kernel)
    {
        if (!m_constants.isConstant(kernel.value)) {
            m_layer.inputs.push_back(inputFor(kernel, false));
            return;
        }
        m_layer.inputs.push_back({.read = kernel, .isConstant = true});
        fuseBias();
        fuseBatchNorm();
        fuseRelu();
    }

    Index beforeReshapes(Index value) const
    {
        // A reshape that has the rank of a feature map or a matrix can be a layer itself.
        for (int step = 0; step < kMostStepsBack && producerAs<Reshape>(m_program, value) && m_useCounts[value] == 1
                           && m_views[operandOf(m_program, value)].ofFirst.value != kNone && type(value).rank() != 2
                           && type(value).rank() != kFeatureMapRank;
             ++step)
            value = operandOf(m_program, value);
        return value;
    }

    /// Any layout will do that has the elements in their order.
    void addReshaped(Index data)
    {
        const TransposedValue& first = m_views[data].ofFirst;
        if (first.value != kNone) {
            Ints asHeld = permuted(inverseOf(first.order), heldOrder(first.value));
            if (movesOnlyUnitAxes(type(data).shape, asHeld))
                return addData({data, std::move(asHeld)});
        }
        addData({data, plainOrder(data)});
    }

    bool fuseFlattening(Index data)
    {
        if (!producerAs<Reshape>(m_program, data) || type(data).rank() != 2)
            return false;
        const Index reshape = m_program.values[data].producer;
        const Index planes = beforeReshapes(operandOf(m_program, data));
        if (type(planes).rank() != kFeatureMapRank || type(planes).shape[0] != type(data).shape[0]
            || !m_target.fuses(m_layer, FusedLayer::Flatten, reshape))
            return false;
        FusedLayer::Input input = inputFor({planes, channelsLast(kFeatureMapRank)}, false);
        if (!input.isChannelsLast)
            return false;
        m_layer.flattens = true;
        m_layer.operations.push_back(reshape);
        m_layer.inputs.push_back(std::move(input));
        return true;
    }

    TransposedValue beforeTranspositions(TransposedValue tensor) const
    {
        for (int step = 0; step < kMostStepsBack && m_program.values[tensor.value].producer != kNone; ++step) {
            const Operation& producer = m_program.operations[m_program.values[tensor.value].producer];
            const std::optional<Ints> permutation = permutationOf(m_program, producer);
            if (!permutation)
                break;
            tensor = {producer.operands[0], permuted(*permutation, tensor.order)};
        }
        return tensor;
    }

    bool isBoundBy(const Operation& operation, Binary::Kind kind, double least, double most) const
    {
        const auto* binary = operation.op->as<Binary>();
        if (!binary || binary->kind != kind || type(operation.operands[0]) != type(operation.results[0]))
            return false;
        const std::optional<double> bound = m_constants.scalarOf(operation.operands[1]);
        return bound && *bound >= least && *bound <= most;
    }

    bool isRelu(const Operation& operation) const
    {
        const auto* unary = operation.op->as<Unary>();
        return unary ? unary->kind == Unary::Relu : isBoundBy(operation, Binary::Max, 0, 0);
    }

    bool isNeverNegative(Index value) const
    {
        const Index producer = m_program.values[beforeTranspositions({value, plainOrder(value)}).value].producer;
        return producer != kNone && isRelu(m_program.operations[producer]);
    }

    /// A pad's elements are data, which a pool's own padding is not.
    bool poolKeepsMeaning(const Window& widened, double fill, Index unpadded) const
    {
        const Pool& pool = *core().op->as<Pool>();
        const auto isPadded = [](const WindowAxis& axis) { return axis.before != 0 || axis.after != 0; };
        if (!pool.isMax)
            return fill == 0 && (pool.countsPadding || std::ranges::none_of(pool.window, isPadded));
        for (std::size_t axis = 0; axis < widened.size(); ++axis) {
            // Some window might hold nothing but the pad.
            if (pool.isCeil || widened[axis].dilation != 1
                || std::max(widened[axis].before, widened[axis].after) >= pool.kernel[axis])
                return false;
        }
        return fill <= std::numeric_limits<float>::lowest() || (fill <= 0 && isNeverNegative(unpadded));
    }

    /// Gives why the pad cannot become the layer's padding, or nothing once it has.
    QString fusePad(const Operation& operation, const Ints& order)
    {
        const Pad& pad = *operation.op->as<Pad>();
        const std::optional<Ints> before = sizesOf(permuted(pad.before, order));
        const std::optional<Ints> after = sizesOf(permuted(pad.after, order));
        const std::optional<double> fill = m_constants.scalarOf(operation.operands[1]);
        if (pad.mode != Pad::Fill || !fill || (m_layer.kind == FusedLayer::Convolution && *fill != 0))
            return u"a layer can only pad with zeros"_s;
        if (!before || !after || std::min(std::ranges::min(*before), std::ranges::min(*after)) < 0 || before->front()
            || before->back() || after->front() || after->back())
            return u"a layer can only add rows and columns"_s;
        Window widened = m_layer.window;
        for (std::size_t axis = 0; axis < widened.size(); ++axis) {
            const std::optional<std::int64_t> first = (Dim(widened[axis].before) + (*before)[axis + 1]).number();
            const std::optional<std::int64_t> last = (Dim(widened[axis].after) + (*after)[axis + 1]).number();
            if (!first || !last || std::min(widened[axis].before, widened[axis].after) < 0)
                return u"it cannot be added to the layer's own padding"_s;
            widened[axis].before = *first;
            widened[axis].after = *last;
        }
        if (m_layer.kind != FusedLayer::Convolution && !poolKeepsMeaning(widened, *fill, operation.operands[0]))
            return u"as the pool's padding it would change the results at the border"_s;
        m_layer.window = std::move(widened);
        m_layer.countsPadding = m_layer.kind == FusedLayer::AveragePool;
        return {};
    }

    void addPaddedData()
    {
        const TransposedValue data{core().operands[0], m_layer.result.order};
        const TransposedValue padded = beforeTranspositions(data);
        const Index pad = m_program.values[padded.value].producer;
        if (!m_layer.isChannelsLast || !producerAs<Pad>(m_program, padded.value)
            || m_views[operandOf(m_program, padded.value)].ofFirst.value == kNone
            || !m_target.fuses(m_layer, FusedLayer::Pad, pad))
            return addData(data);
        if (const QString cause = fusePad(m_program.operations[pad], padded.order); !cause.isEmpty()) {
            m_matches.refusals.insert(pad, cause);
            return addData(data);
        }
        m_layer.operations.push_back(pad);
        addData({operandOf(m_program, padded.value), padded.order});
    }

    /// Null unless one operation alone reads the value, and has one result.
    const Operation* onlyUserOf(Index value) const
    {
        const Index user = m_useCounts[value] == 1 ? m_users[value] : kNone;
        return user != kNone && m_program.operations[user].results.size() == 1 ? &m_program.operations[user] : nullptr;
    }

    /// Moves on through transpositions, as far as a border or, with `passesBorders`, as far as they go.
    TransposedValue afterTranspositions(TransposedValue tensor, bool passesBorders) const
    {
        while (passesBorders || !m_target.isBorder(tensor.value)) {
            const Operation* user = onlyUserOf(tensor.value);
            const std::optional<Ints> permutation = user ? permutationOf(m_program, *user) : std::nullopt;
            if (!permutation)
                break;
            tensor = {user->results[0], permuted(inverseOf(*permutation), tensor.order)};
        }
        return tensor;
    }

    bool endAtBorder()
    {
        m_layer.result = afterTranspositions(m_layer.result, false);
        return m_target.isBorder(m_layer.result.value);
    }

    /// The operation that follows the layer so far, and its operand. Null if it changes the type, or if there is none.
    std::pair<const Operation*, TransposedValue> follower() const
    {
        TransposedValue tensor = afterTranspositions(m_layer.result, m_layer.isChannelsLast);
        const Operation* user = onlyUserOf(tensor.value);
        const bool keepsType = user && type(user->results[0]) == type(tensor.value);
        return {keepsType ? user : nullptr, std::move(tensor)};
    }

    /// A part that ends inside an operator of the source would keep the whole layer on the host.
    bool fuse(FusedLayer::Part part, const Operation& last, const TransposedValue& operand)
    {
        const Index index = m_users[operand.value];
        TransposedValue result{last.results[0], operand.order};
        if (!m_target.fuses(m_layer, part, index) || !m_target.isBorder(afterTranspositions(result, false).value))
            return false;
        m_layer.operations.push_back(index);
        m_layer.operations.push_back(m_program.values[result.value].producer);
        m_layer.result = std::move(result);
        return true;
    }

    void fuseBias()
    {
        const auto [user, tensor] = follower();
        const auto* binary = user ? user->op->as<Binary>() : nullptr;
        if (!binary || binary->kind != Binary::Add)
            return;
        Index bias = user->operands[user->operands[0] == tensor.value ? 1 : 0];
        if (producerAs<Broadcast>(m_program, bias))
            bias = operandOf(m_program, bias);
        if (!m_constants.isConstant(bias))
            return;
        const Shape shape = typeOf(m_program, TransposedValue{bias, tensor.order}).shape;
        if (productOf(shape) == shape.back() && fuse(FusedLayer::Bias, *user, tensor))
            m_layer.bias = bias;
    }

    void fuseBatchNorm()
    {
        const auto [user, tensor] = follower();
        const auto* norm = user ? user->op->as<BatchNorm>() : nullptr;
        if (norm && checkedAxis(norm->axis, std::ssize(tensor.order)) == tensor.order.back()
            && std::ranges::all_of(std::span(user->operands).subspan(1),
                                   [&](Index value) { return m_constants.isConstant(value); })
            && fuse(FusedLayer::BatchNorm, *user, tensor))
            m_layer.batchNorm = m_users[tensor.value];
    }

    void fuseRelu()
    {
        auto [user, tensor] = follower();
        // TOSA's is a clamp from 0 to the largest number.
        if (user
            && isBoundBy(*user, Binary::Min, std::numeric_limits<float>::max(),
                         std::numeric_limits<double>::infinity()))
            user = onlyUserOf(user->results[0]);
        m_layer.hasRelu = user && isRelu(*user) && fuse(FusedLayer::Activation, *user, tensor);
    }

    const Program& m_program;
    ConstantValues& m_constants;
    const LayerTarget& m_target;
    Progress& m_progress;
    // By value.
    std::vector<Index> m_useCounts;
    std::vector<Index> m_users; ///< the last operation that reads it
    std::vector<View> m_views;
    std::vector<Ints> m_orders; ///< as it is held; empty for as it is
    std::vector<bool> m_isChannelsLast;

    std::vector<bool> m_isFused; ///< by operation
    LayerMatches m_matches;
    FusedLayer m_layer; ///< that is being matched
    QString m_refusal;
};

} // namespace

program::Type typeOf(const program::Program& program, const TransposedValue& tensor)
{
    const Type& own = program.values[tensor.value].type;
    return {own.dtype, permuted(Shape(tensor.order.size() - own.shape.size(), 1) + own.shape, tensor.order)};
}

program::Type typeOf(const program::Program& program, const FusedLayer::Input& input)
{
    Type type = typeOf(program, input.read);
    if (!input.conversion.empty())
        type.shape = permuted(type.shape, input.conversion);
    return type;
}

LayerMatches matchLayers(const program::Program& program, ConstantValues& constants, const LayerTarget& target,
                         Progress& progress)
{
    return LayerMatcher(program, constants, target, progress).run();
}

} // namespace irscope::passes
