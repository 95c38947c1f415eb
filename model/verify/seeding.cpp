#include "model/verify/seeding.h"

#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"
#include "model/program/ops/sampling.h"
#include "model/verify/run_options.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace seeding {
namespace {

using namespace program;

const Role kBias{Role::Bias, -0.1, 0.1};
const Role kScale{Role::Scale, 0.75, 1.25};
const Role kData{Role::Data};
const Role kPositive{Role::Domain, 0.75, 1.25};

template <typename... Cores>
bool isOneOf(const Operation& operation)
{
    return (... || operation.op->as<Cores>());
}

bool isBinary(const Operation& operation, std::initializer_list<Binary::Kind> kinds)
{
    const auto* binary = operation.op->as<Binary>();
    return binary && std::ranges::count(kinds, binary->kind) > 0;
}

/// Its result holds elements of its first operand.
bool onlyMoves(const Operation& operation)
{
    return isOneOf<Reshape, Assume, Transpose, Broadcast, Slice, Pad, Concat, Cast, Take, GatherElements, GatherNd>(
        operation);
}

double sizeOf(const Dim& extent)
{
    return static_cast<double>(extent.number().value_or(kDefaultSize));
}

/// A forward pass notes what each value is made by, and a backward pass hands each use's role to its operands.
class RoleFinder {
public:
    explicit RoleFinder(const Program& program)
        : m_program(program)
        , m_facts(program.values.size())
        , m_roles(program.values.size())
    {
    }

    std::vector<Role> find() &&
    {
        const std::vector<Index> order = m_program.operationsIn(m_program.entry());
        for (const Index operation : order)
            noteFacts(m_program.operations[operation]);
        for (auto operation = order.rbegin(); operation != order.rend(); ++operation)
            assignRoles(m_program.operations[*operation]);
        return std::move(m_roles);
    }

private:
    struct Facts {
        bool followsLayer = false; ///< a convolution or a product went into it
        bool isRectified = false;  ///< so half of its energy is gone
        Index layer = kNone;       ///< the result of the layer that it is, but for a bias or a normalization
        bool isBranch = false;     ///< of a layer's result: it is added to another computed value
    };

    const Shape& shapeAt(const Operation& operation, std::size_t operand) const
    {
        return m_program.values[operation.operands[operand]].type.shape;
    }

    void noteFacts(const Operation& operation)
    {
        if (operation.operands.empty() || operation.results.empty())
            return;
        const Facts first = m_facts[operation.operands.front()];
        const Facts last = m_facts[operation.operands.back()];
        Facts& facts = m_facts[operation.results[0]];
        const auto* unary = operation.op->as<Unary>();
        const auto* pool = operation.op->as<Pool>();
        if (isOneOf<Conv, ConvTranspose, MatMul, Normalize>(operation)) {
            facts = {.followsLayer = true, .layer = operation.results[0]};
        } else if (onlyMoves(operation) || isOneOf<BatchNorm, AdaptivePool, Reduce>(operation) || (pool && !pool->isMax)
                   || isBinary(operation, {Binary::Min})) {
            facts = first;
        } else if (isBinary(operation, {Binary::Add}) && first.followsLayer && last.followsLayer) {
            facts.followsLayer = true;
            ++m_joinCount;
            for (const Index layer : {first.layer, last.layer}) {
                if (layer != kNone)
                    m_facts[layer].isBranch = true;
            }
        } else if (isBinary(operation, {Binary::Add, Binary::Multiply}) && first.followsLayer != last.followsLayer) {
            facts = first.followsLayer ? first : last;
        } else {
            facts.followsLayer = first.followsLayer || last.followsLayer;
            facts.isRectified =
                (unary && unary->kind == Unary::Relu) || isBinary(operation, {Binary::Max, Binary::PRelu});
        }
    }

    void give(Index value, const Role& role)
    {
        Role& known = m_roles[value];
        if (role.kind > known.kind || (role.kind == known.kind && role.high < known.high))
            known = role;
    }

    /// He's rule keeps the variance from layer to layer. A residual branch is damped, since each sum adds to it.
    Role kernelRole(const Operation& operation, double fanIn) const
    {
        const double gain = m_facts[operation.operands[0]].isRectified ? 2 : 1;
        const double damping = m_facts[operation.results[0]].isBranch ? std::max(4, m_joinCount / 4) : 1;
        const double bound = std::sqrt(3 * gain / damping / std::max(fanIn, 1.0));
        return {Role::Kernel, -bound, bound};
    }

    /// Absent for an operation without a kernel.
    std::optional<double> fanInOf(const Operation& operation) const
    {
        if (operation.op->as<MatMul>())
            return sizeOf(shapeAt(operation, 0).back());
        if (operation.op->as<Conv>())
            return sizeOf(productOf(partOf(shapeAt(operation, 1), 1)));
        const auto* transposed = operation.op->as<ConvTranspose>();
        if (!transposed)
            return std::nullopt;
        double fanIn = sizeOf(shapeAt(operation, 1)[0]) * sizeOf(productOf(partOf(shapeAt(operation, 1), 2)));
        for (const WindowAxis& axis : transposed->window)
            fanIn /= static_cast<double>(axis.stride);
        return fanIn / static_cast<double>(transposed->groups);
    }

    /// The axes of the first operand that the second indexes.
    Ints indexedAxes(const Operation& operation) const
    {
        if (const auto* take = operation.op->as<Take>())
            return {take->axis};
        if (const auto* gather = operation.op->as<GatherElements>())
            return {gather->axis};
        if (const auto* scatter = operation.op->as<ScatterElements>())
            return {scatter->axis};
        if (!isOneOf<GatherNd, ScatterNd>(operation))
            return {};
        const std::int64_t first = operation.op->as<GatherNd>() ? operation.op->as<GatherNd>()->batchRank : 0;
        return axesBetween(first, first + shapeAt(operation, 1).back().number().value_or(0));
    }

    void assignRoles(const Operation& operation)
    {
        const std::vector<Index>& in = operation.operands;
        if (const auto* read = operation.op->as<ReadSizes>()) {
            Role role{Role::Sizes};
            for (const Dim& symbol : read->symbols)
                role.sizes.push_back(symbol.number().value_or(kDefaultSize));
            return give(in[0], role);
        }
        if (in.empty() || operation.results.empty() || isOneOf<Opaque>(operation))
            return;
        const Role wanted = m_roles[operation.results[0]];
        for (const std::int64_t axis : indexedAxes(operation))
            give(in[1], {Role::Position, 0, sizeOf(shapeAt(operation, 0).at(axis))});
        if (onlyMoves(operation)) {
            for (const Index value : std::span(in).first(isOneOf<Concat>(operation) ? in.size() : 1))
                give(value, wanted);
        } else if (const std::optional<double> fanIn = fanInOf(operation)) {
            give(in[0], kData);
            give(in[1], kernelRole(operation, *fanIn));
        } else if (isOneOf<BatchNorm>(operation)) {
            const std::array roles{kData, kScale, kBias, kBias, kPositive};
            for (std::size_t operand = 0; operand < roles.size(); ++operand)
                give(in[operand], roles[operand]);
        } else if (isOneOf<Normalize, Pool, AdaptivePool, Softmax>(operation)) {
            give(in[0], kData);
        } else if (isOneOf<RoiAlign>(operation)) {
            give(in[1], {Role::Domain, 0, 0.99}); // a box begins with the number of its image
        } else if (const auto* unary = operation.op->as<Unary>()) {
            give(in[0], domainOf(unary->kind));
        } else if (isOneOf<Binary>(operation)) {
            assignBinaryRoles(operation, wanted);
        } else if (isOneOf<Select, Reduce>(operation) && wanted.kind >= Role::Domain) {
            for (const Index value : std::span(in).subspan(isOneOf<Select>(operation) ? 1 : 0))
                give(value, wanted);
        }
    }

    static Role domainOf(Unary::Kind kind)
    {
        switch (kind) {
        case Unary::Log:
        case Unary::Log2:
        case Unary::Log10:
        case Unary::Sqrt:
        case Unary::Rsqrt:
            return kPositive;
        case Unary::Asin:
        case Unary::Acos:
        case Unary::Atanh:
            return {Role::Domain, -0.9, 0.9};
        case Unary::Acosh:
            return {Role::Domain, 1.1, 3};
        default:
            return {};
        }
    }

    void assignBinaryRoles(const Operation& operation, const Role& wanted)
    {
        const std::vector<Index>& in = operation.operands;
        const Type& result = m_program.values[operation.results[0]].type;
        if (isBinary(operation, {Binary::Divide, Binary::FloorDivide, Binary::Remainder, Binary::FloorMod}))
            give(in[1], kPositive);
        if (isBinary(operation, {Binary::Power}) && !m_facts[in[0]].followsLayer)
            give(in[0], kPositive);
        if (isBinary(operation, {Binary::ShiftLeft, Binary::ShiftRight}))
            give(in[1], {Role::Position, 0, 8});
        // An index is clipped or wrapped, and a variance gets its epsilon.
        const bool passesOn = wanted.kind == Role::Position
                                  ? isBinary(operation, {Binary::Min, Binary::Max, Binary::FloorMod})
                                  : wanted.kind == Role::Domain && wanted.low > 0 && in[0] != in[1]
                                        && isBinary(operation, {Binary::Add, Binary::Multiply, Binary::Divide});
        for (std::size_t side = 0; side < 2; ++side) {
            const bool isShared = sizeOf(productOf(shapeAt(operation, side))) < sizeOf(productOf(result.shape));
            const bool isWeight = isShared || m_facts[in[1 - side]].layer != kNone;
            if (passesOn)
                give(in[side], wanted);
            if (isWeight && isBinary(operation, {Binary::Add, Binary::Subtract, Binary::PRelu}))
                give(in[side], kBias);
            if (isWeight && isBinary(operation, {Binary::Multiply}))
                give(in[side], kScale);
        }
    }

    const Program& m_program;
    std::vector<Facts> m_facts;
    std::vector<Role> m_roles;
    int m_joinCount = 0;
};

/// SplitMix64, started from the FNV-1a hash of the name. The standard library's distributions differ between vendors.
class Generator {
public:
    Generator(std::uint64_t seed, const QString& name)
        : m_state(seed)
    {
        std::uint64_t hash = 0xcbf29ce484222325;
        for (const char byte : name.toUtf8())
            hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
        m_state = next() ^ hash;
    }

    std::uint64_t next()
    {
        std::uint64_t bits = m_state += 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        return bits ^ bits >> 31;
    }

private:
    std::uint64_t m_state;
};

/// The lowest and the highest. A narrow integer is quantized data; a wide one may count a loop's turns, so it is small.
std::pair<std::int64_t, std::int64_t> integerRange(DType dtype, const Role& role)
{
    const double largest = std::min(dtype.largest(), 0x1p62);
    if (dtype == DType::Bool)
        return {0, 1};
    if (role.kind == Role::Position)
        return {0, static_cast<std::int64_t>(std::clamp(role.high - 1, 0.0, largest))};
    if (role.low > 0 || dtype.bits() > 16)
        return {role.low > 0 ? 1 : 0, static_cast<std::int64_t>(std::min(9.0, largest))};
    return {dtype.minimum(), dtype.maximum()};
}

} // namespace
} // namespace seeding

std::vector<Role> rolesIn(const program::Program& program)
{
    return seeding::RoleFinder(program).find();
}

program::Array seededArray(std::uint64_t seed, const QString& name, const program::Type& type, const Role& role)
{
    const bool isWhole = !type.dtype.isFloat() || role.kind >= Role::Position;
    program::Array array(isWhole ? DType::Int64 : DType::Float32,
                         program::sizesOf(type.shape).value_or(program::Ints()));
    if (role.kind == Role::Sizes && std::ssize(role.sizes) == array.size())
        return program::Array::ofIntegers(type.dtype, array.shape(), role.sizes);
    seeding::Generator generator(seed, name);
    if (isWhole) {
        const auto [lowest, highest] = seeding::integerRange(type.dtype, role);
        const auto span = static_cast<std::uint64_t>(highest - lowest) + 1;
        for (std::int64_t& element : std::span(array.mutableData<std::int64_t>(), array.size()))
            element = lowest + static_cast<std::int64_t>(generator.next() % span);
    } else {
        // The sum comes before the product, so that no compiler can fuse the two and round otherwise.
        const double step = (role.high - role.low) / 0x1p24;
        const double offset = role.low / step;
        float* element = array.mutableData<float>();
        for (const float* end = element + array.size(); element != end; ++element)
            *element = static_cast<float>((offset + static_cast<double>(generator.next() >> 40)) * step);
    }
    return array.cast(type.dtype);
}

} // namespace irscope
