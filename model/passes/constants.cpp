#include "model/passes/constants.h"

#include "model/core/tensor_elements.h"
#include "model/passes/editing.h"
#include "model/passes/passes.h"
#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/strided.h"

#include <bit>
#include <cstring>

namespace irscope::passes {
namespace {

using namespace program;

/// In elements. What is no larger than kTiny is folded even if it grows, and after the budget is spent.
constexpr std::int64_t kTiny = 1024;
constexpr std::int64_t kLargestFolded = 1 << 16;
constexpr std::int64_t kFoldingBudget = 1 << 22;

std::int64_t elementCountOf(const Type& type)
{
    return productOf(type.shape).number().value_or(std::numeric_limits<std::int64_t>::max());
}

template <std::size_t Width>
void copyStrided(const char* from, char* to, const Ints& shape, const Ints& strides)
{
    forEachStretch(shape, {strides}, [&](const Stretch& stretch) {
        const Stretch own = stretch; // which the bytes cannot alias
        for (std::int64_t element = 0; element < own.count; ++element)
            std::memcpy(to + (own.first + element) * Width, from + own.at(0, element) * Width, Width);
    });
}

Array arrayOf(const Operator& op, Progress& progress)
{
    SymbolValues none;
    return evaluate(op, {}, none, progress).front();
}

/// Takes the operations out of a branch, and adds those that make its results the If's.
std::vector<Index> inlined(Program& program, const Operation& conditional, std::size_t branch)
{
    Region& region = program.regions[conditional.regions[branch]];
    std::vector<Index> operations = std::exchange(region.operations, {});
    const std::vector<Index> results = std::exchange(region.results, {});
    for (std::size_t position = 0; position < results.size(); ++position) {
        SsaValue& result = program.values[conditional.results[position]];
        result.producer = static_cast<Index>(program.operations.size());
        operations.push_back(result.producer);
        program.operations.push_back({operatorOf(Assume{result.type.shape}),
                                      {results[position]},
                                      {conditional.results[position]},
                                      {},
                                      conditional.record});
    }
    program.regions[conditional.regions[1 - branch]] = {};
    return operations;
}

} // namespace

Tensor PermutedConstant::toTensor() const
{
    if (const QString mismatch = sizeMismatch(*stored); !mismatch.isEmpty())
        throw Failure(mismatch);
    Progress unwatched;
    std::string decoded;
    if (stored->encoding != Tensor::Encoding::Raw) {
        decoded.reserve(stored->byteCount);
        readBytes(*stored, unwatched, [&](std::string_view chunk) { decoded += chunk; });
    }
    const char* from =
        stored->encoding == Tensor::Encoding::Raw ? stored->stored.data() + stored->offset : decoded.data();
    const auto bytes = std::make_shared<std::string>(stored->byteCount, '\0');
    const std::size_t width = elementBytes(stored->dtype);
    const auto copy = width == 1   ? copyStrided<1>
                      : width == 2 ? copyStrided<2>
                      : width == 4 ? copyStrided<4>
                                   : copyStrided<8>;
    copy(from, bytes->data(), permuted(stored->shape, permutation), permuted(stridesOf(stored->shape), permutation));
    return {.dtype = stored->dtype, .shape = shape, .stored = *bytes, .owner = bytes, .byteCount = bytes->size()};
}

Type PermutedConstant::resultTypes(const OperandTypes& /*in*/) const
{
    return {DType::parse(stored->dtype), shapeOf(shape)};
}

Array PermutedConstant::evaluate(Evaluation& /*run*/) const
{
    Progress unwatched;
    return Array::of(toTensor(), unwatched);
}

bool isConstant(const Operator& op)
{
    return op.as<Constant>() || op.as<Literal>() || op.as<PermutedConstant>();
}

Tensor tensorOf(const Operator& op)
{
    if (const auto* constant = op.as<Constant>())
        return *constant->tensor;
    const auto* literal = op.as<Literal>();
    return literal ? literal->array.toTensor() : op.as<PermutedConstant>()->toTensor();
}

Array ConstantFolder::elementsOf(Index value) const
{
    const SsaValue& facts = m_program.values[value];
    if (facts.producer == kNone || elementCountOf(facts.type) > kLargestFolded)
        return {};
    const Operator& op = *m_program.operations[facts.producer].op;
    if (const auto* literal = op.as<Literal>())
        return literal->array;
    return isConstant(op) ? arrayOf(op, m_progress) : Array();
}

/// Null unless the operation only reshapes or transposes a stored tensor.
std::shared_ptr<const Operator> ConstantFolder::viewFor(const Operation& operation) const
{
    const auto* transpose = operation.op->as<Transpose>();
    if (!transpose && !operation.op->as<Reshape>())
        return nullptr;
    const Type& from = m_program.values[operation.operands[0]].type;
    const std::optional<Ints> shape = sizesOf(m_program.values[operation.results[0]].type.shape);
    const auto* constant = producerAs<Constant>(m_program, operation.operands[0]);
    const auto* view = producerAs<PermutedConstant>(m_program, operation.operands[0]);
    if (!shape || (!constant && !view))
        return nullptr;
    if (!transpose || movesOnlyUnitAxes(from.shape, transpose->permutation)) {
        if (view)
            return operatorOf(PermutedConstant{view->stored, view->permutation, *shape});
        auto tensor = std::make_shared<Tensor>(*constant->tensor);
        tensor->shape = *shape;
        return operatorOf(Constant{std::move(tensor)});
    }
    const Ints permutation = normalizedPermutation(transpose->permutation);
    if (!std::has_single_bit(elementBytes(from.dtype.name())))
        return nullptr;
    if (constant)
        return operatorOf(PermutedConstant{constant->tensor, permutation, *shape});
    if (permuted(view->stored->shape, view->permutation) != view->shape)
        return nullptr;
    return operatorOf(PermutedConstant{view->stored, permuted(view->permutation, permutation), *shape});
}

std::shared_ptr<const Operator> ConstantFolder::literalFor(const Operation& operation)
{
    const Type& result = m_program.values[operation.results[0]].type;
    const std::int64_t count = elementCountOf(result);
    std::int64_t given = 0;
    for (const Index operand : operation.operands) {
        if (elementCountOf(m_program.values[operand].type) > kLargestFolded)
            return nullptr;
        given += elementCountOf(m_program.values[operand].type);
    }
    if (count > kTiny && (count > std::min(given, kLargestFolded) || m_elementsComputed > kFoldingBudget))
        return nullptr;
    if (const auto* sizes = operation.op->as<Sizes>(); sizes && !sizesOf(sizes->extents))
        return nullptr;
    if (operation.op->as<Cast>() && !producerAs<Literal>(m_program, operation.operands[0])) {
        const bool isMatrix = result.rank() - std::ranges::count(result.shape, Dim(1)) >= 2;
        if (isMatrix && result.dtype.bits() > m_program.values[operation.operands[0]].type.dtype.bits())
            return nullptr;
    }
    try {
        Arrays operands;
        operands.reserve(operation.operands.size());
        for (const Index operand : operation.operands)
            operands.push_back(elementsOf(operand));
        SymbolValues none;
        Array array = evaluate(*operation.op, operands, none, m_progress).front();
        m_elementsComputed += count;
        return operatorOf(Literal{std::move(array)});
    } catch (const Failure&) {
        return nullptr; // a run will say why
    }
}

void ConstantFolder::nameAfterWeight(const Operation& operation, const Array& result)
{
    const QString suffix = u"/folded"_s;
    QString& name = m_program.values[operation.results[0]].name;
    for (const Index operand : operation.operands) {
        const SsaValue& weight = m_program.values[operand];
        if (!name.isEmpty() || weight.name.isEmpty() || elementCountOf(weight.type) != result.size())
            continue;
        const std::size_t bytes = result.size() * Array::elementBytes(result.dtype());
        const bool isUnchanged = weight.type.dtype == result.dtype()
                                 && std::memcmp(elementsOf(operand).data<char>(), result.data<char>(), bytes) == 0;
        name = isUnchanged || weight.name.endsWith(suffix) ? weight.name : weight.name + suffix;
    }
}

bool ConstantFolder::fold(Index index)
{
    Operation& operation = m_program.operations[index];
    const auto isKnown = [&](Index value) {
        const Index producer = m_program.values[value].producer;
        return producer != kNone && isConstant(*m_program.operations[producer].op);
    };
    if (operation.results.size() != 1 || !operation.regions.empty() || !std::ranges::all_of(operation.operands, isKnown)
        || operation.op->as<Opaque>())
        return false;
    if (isConstant(*operation.op))
        return true;
    std::shared_ptr<const Operator> folded = viewFor(operation);
    if (folded) {
        const SsaValue& weight = m_program.values[operation.operands[0]];
        operation.record = m_program.operations[weight.producer].record;
        if (!weight.name.isEmpty())
            m_program.values[operation.results[0]].name = weight.name;
    } else {
        folded = literalFor(operation);
        if (folded)
            nameAfterWeight(operation, folded->as<Literal>()->array);
    }
    if (!folded)
        return false;
    operation.op = std::move(folded);
    operation.operands.clear();
    return true;
}

void foldConstants(Program& program, Progress& progress)
{
    ConstantFolder folder(program, progress);
    program.entry(); // which refuses a program without a function
    for (std::vector<Index> regions{program.functions.front()}; !regions.empty();) {
        std::vector<Index>& placed = program.regions[regions.back()].operations;
        regions.pop_back();
        std::vector<Index> pending(placed.rbegin(), placed.rend());
        for (placed.clear(); !pending.empty();) {
            progress.poll();
            const Index index = pending.back();
            pending.pop_back();
            const Operation& operation = program.operations[index];
            const Array condition = operation.op->as<If>() ? folder.elementsOf(operation.operands[0]) : Array();
            if (condition.size() == 1) {
                const std::vector<Index> taken = inlined(program, operation, condition.realAt(0) != 0 ? 0 : 1);
                pending.insert(pending.end(), taken.rbegin(), taken.rend());
                continue;
            }
            folder.fold(index);
            placed.push_back(index);
            regions.insert(regions.end(), operation.regions.begin(), operation.regions.end());
        }
    }
}

} // namespace irscope::passes
