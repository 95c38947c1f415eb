#include "model/formats/tosa/module_builder.h"

#include "model/formats/tosa/rewrites.h"
#include "model/registry/operator_registry.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

/// MLIR repeats a block or a constant wherever the file shares it.
constexpr std::size_t kLargestGrowth = 32;
constexpr std::size_t kFreeOperations = 200'000;
constexpr std::size_t kFreeBytes = 256 << 20;
constexpr std::size_t kHighestRank = 32;

/// A name that no variable and no function has.
std::string unusedName(const TosaProgram& program, std::string_view name)
{
    std::size_t underscores = 1;
    for (const Variable& variable : program.variables) {
        const std::string_view other = variable.name;
        if (other.starts_with(name) && other.find_first_not_of('_', name.size()) == std::string_view::npos)
            underscores = std::max(underscores, other.size() - name.size() + 1);
    }
    return std::string(name) + std::string(underscores, '_');
}

/// Roughly how much the attributes hold.
std::size_t attributeBytes(const TosaOperator& op)
{
    std::size_t size = 0;
    for (const Attribute& attribute : op.attributes) {
        if (const auto* list = std::get_if<AttributeValue::List>(&attribute.value.value))
            size += list->size() * sizeof(std::int32_t);
        else if (const auto* text = std::get_if<QString>(&attribute.value.value))
            size += text->size();
        else if (const Tensor* bytes = storedBytesOf(attribute.value))
            size += bytes->byteCount;
    }
    return size;
}

} // namespace

ModuleBuilder::ModuleBuilder(Module& module, ImportLog& log, const OperatorRegistry& operators, Progress& progress)
    : m_module(module)
    , m_program(module.program)
    , m_file(module.source->program())
    , m_log(log)
    , m_operators(operators)
    , m_progress(progress)
    , m_copies(m_file.values.size(), kNone)
{
}

std::vector<Diagnostic> ModuleBuilder::build(Rewrite rewrite) &&
{
    m_rewrite = rewrite;
    m_program.version = m_file.version;
    addPart(Part::Kind::Module, kNone);
    declareVariables();
    m_program.functions = {copyRegion(0, 0)};
    return std::move(m_warnings);
}

void ModuleBuilder::refuse(const QString& cause) const
{
    if (m_source == kNone)
        throw Failure(cause);
    throw Failure(m_file.describe(original()), cause, original().record);
}

void ModuleBuilder::warn(const QString& cause)
{
    if (std::ranges::find(m_warnings, cause, &Diagnostic::message) == m_warnings.end())
        m_warnings.push_back({Severity::Warning, m_file.describe(original()), cause, original().record});
}

void ModuleBuilder::note(Reason reason, std::string_view field, std::string_view madeField)
{
    m_log.add(reason, {m_source, m_made, field, madeField.empty() ? field : madeField});
}

void ModuleBuilder::drop(std::string_view field, Reason reason)
{
    if (const std::optional<AttributeValue> value = m_op->remove(field); value && !isDefault(*value))
        note(reason, field);
}

Index ModuleBuilder::addPart(Part::Kind kind, Index index)
{
    m_module.parts.push_back({kind, index});
    return static_cast<Index>(m_module.parts.size() - 1);
}

Index ModuleBuilder::addValue(Type type)
{
    m_module.ssaNames.emplace_back();
    m_module.fileRecords.push_back(kNone);
    return m_program.addValue({.type = std::move(type)});
}

Index ModuleBuilder::addConstant(Place place, const Type& type, std::shared_ptr<const Tensor> data)
{
    const Index result = addValue(type);
    add(place, isShape(type) ? "CONST_SHAPE" : "CONST", {}, result, std::move(data));
    return result;
}

void ModuleBuilder::add(Place place, std::string_view name, std::vector<Index> operands, Index result,
                        std::shared_ptr<const Tensor> data)
{
    auto op = std::make_shared<TosaOperator>();
    op->become(name);
    op->value = std::move(data);
    const Index operation = m_program.addOperation({std::move(op), std::move(operands), {result}});
    if (place == Place::Before)
        append(operation, true);
    else
        m_deferred.push_back(operation);
}

void ModuleBuilder::moveToOperand(std::string_view field, const Type& type, std::shared_ptr<const Tensor> data,
                                  Reason reason)
{
    m_op->remove(field);
    made().operands.push_back(addConstant(Place::Before, type, std::move(data)));
    noteOperand(reason, field);
}

void ModuleBuilder::moveToOperand(std::string_view field, const Type& type, const Ints& numbers, Reason reason)
{
    moveToOperand(field, type, makeTensor(type, numbers), reason);
}

void ModuleBuilder::noteOperand(Reason reason, std::string_view field)
{
    m_log.add(reason, {m_source, m_program.values[made().operands.back()].producer, field});
}

void ModuleBuilder::append(Index index, bool isAdded)
{
    Operation& operation = m_program.operations[index];
    if (const TosaOperator& op = operatorOf(operation); !m_module.names.contains(op.definition)) {
        const QString column = u"mlir_%1"_s.arg(static_cast<int>(m_module.mlir));
        const QString name = m_operators.map<QString>(column).get(op.spelling, {});
        if (name.isEmpty())
            refuse(u"%1 has no such operator"_s.arg(m_module.target()));
        m_module.names.emplace(op.definition, name.toStdString());
    }
    operation.record = addPart(Part::Kind::Operation, index);
    m_module.parts.back().isAdded = isAdded;
    m_program.regions[m_region].operations.push_back(index);
    for (const Index result : operation.results) {
        m_program.values[result].producer = index;
        m_program.values[result].record = operation.record;
        if (!m_program.isVariable(result))
            m_module.ssaNames[result] = '%' + std::to_string(m_resultCount++);
    }
}

void ModuleBuilder::spend(std::size_t operations, std::size_t bytes)
{
    m_spentOperations += operations;
    m_spentBytes += bytes;
    if (m_spentOperations > (m_file.operations.size() + m_file.values.size()) * kLargestGrowth + kFreeOperations
        || m_spentBytes > m_module.source->byteCount() * kLargestGrowth + kFreeBytes)
        refuse(u"the file shares its blocks or constants so often that the MLIR would be over %1 times its size"_s.arg(
            kLargestGrowth));
}

void ModuleBuilder::requireWritable(Index source) const
{
    const SsaValue& it = m_file.values[source];
    const auto require = [&](bool holds, const char* cause) {
        if (!holds)
            throw Failure(u"tensor "_s + quoted(it.name), qt(cause), it.record);
    };
    require(it.type.dtype != DType::Unknown, "has no known element type");
    require(it.type.shape.size() <= kHighestRank, "has more than the 32 dimensions that TOSA allows");
    require(!m_file.isVariable(source) || (it.type.isRanked && !isShape(it.type)),
            "is a variable, which in MLIR must be a tensor of known rank");
    require(!isBlockScaled(it.type.dtype) || !m_file.dataOf(source),
            "is a constant of a block-scaled type, and irscope does not know how those are packed");
    require(!m_module.source->hasBlockScales(it), "carries block scales, which no type of MLIR 22 can hold");
}

Index ModuleBuilder::copyValue(Index source)
{
    requireWritable(source);
    spend(1, 0);
    const Index copy = addValue(originalType(source));
    SsaValue& it = m_program.values[copy];
    const SsaValue& original = m_file.values[source];
    it.name = original.name;
    m_module.fileRecords[copy] =
        original.producer == kNone ? original.record : m_file.operations[original.producer].record;
    if (m_file.isVariable(source))
        m_program.variablesByValue.insert(copy, m_file.variableOf(source));
    if (m_module.mlir == Mlir::V22 && it.type.dtype.isUnsigned()) {
        it.type.dtype = withSignedness(it.type.dtype, true);
        m_log.add(Reason::Signless, {.source = source, .made = copy, .isValue = true});
    }
    return m_copies[source] = copy;
}

/// The same bytes, in the copy's type.
std::shared_ptr<const Tensor> ModuleBuilder::copyData(Index source, Index copy)
{
    std::shared_ptr<const Tensor> data = m_file.dataOf(source);
    spend(0, data ? data->byteCount : 0);
    if (!data || madeType(copy).dtype == originalType(source).dtype)
        return data;
    return makeTensor(madeType(copy), data->stored, data);
}

void ModuleBuilder::declareVariables()
{
    for (const Variable& source : m_file.variables) {
        const Index copy = copyValue(source.value);
        Variable& variable =
            m_program.variables.emplace_back(Variable{source.name, copy, copyData(source.value, copy)});
        m_program.values[copy].record = addPart(Part::Kind::Variable, copy);
        if (variable.name.empty() || variable.name == "main") {
            variable.name = unusedName(m_file, source.name);
            m_program.values[copy].name = qt(variable.name);
            m_log.add(Reason::VariableName, {.source = source.value, .made = copy, .isValue = true});
        }
    }
}

/// The copy of a value, through a VARIABLE_READ if it is a variable.
Index ModuleBuilder::read(Index source)
{
    const Index copy = m_copies[source];
    if (!m_file.isVariable(source))
        return copy;
    const Index result = addValue(madeType(copy));
    add(Place::Before, "VARIABLE_READ", {copy}, result);
    return result;
}

/// Gives the operation its operands and results. `writes` takes each result that a variable is to get.
void ModuleBuilder::accessVariables(std::vector<std::pair<Index, Index>>& writes)
{
    const bool isCopy = m_op->definition->rule == "identity";
    const bool isWrite = isCopy && m_file.isVariable(original().results[0]);
    const bool isRead = isCopy && !isWrite && m_file.isVariable(original().operands[0]);
    if (const std::string_view access = isWrite ? "VARIABLE_WRITE" : "VARIABLE_READ";
        (isRead || isWrite) && !m_op->is(access)) {
        m_op->become(access);
        note(Reason::VariableAccess);
    }
    for (Index& operand : made().operands)
        operand = isRead ? m_copies[operand] : read(operand);
    for (Index& result : made().results) {
        result = copyValue(result);
        if (const Index variable = m_program.variableOf(result); variable != kNone) {
            m_program.values[result].name = m_program.values[m_program.variables[variable].value].name;
            if (!isWrite) {
                const Index written = std::exchange(result, addValue(madeType(result)));
                writes.emplace_back(result, written);
            }
        }
    }
}

void ModuleBuilder::copyOperation(Index source, int depth)
{
    m_progress.report(std::min(m_spentOperations, m_copies.size()), m_copies.size());
    m_source = source;
    const Operation& original = m_file.operations[source];
    if (const QString cause = typeError(m_file, original, m_module.mlir); !cause.isEmpty()) {
        const bool suits19 = fittingMlir(m_file) == Mlir::V19 && typeError(m_file, original, Mlir::V19).isEmpty();
        refuse(u"is not valid for %1: %2%3"_s.arg(m_module.target(), cause,
                                                  suits19 ? u"; MLIR 19 takes this operator"_s : QString()));
    }
    const auto op = std::make_shared<TosaOperator>(operatorOf(original));
    const bool isShapeConstant = op->isConstant() && isShape(originalType(original.results[0]));
    // Variables are declared by the module, and MLIR 19 has constant shapes as attributes.
    if (op->is("VARIABLE") || (isShapeConstant && m_module.mlir == Mlir::V19))
        return;

    spend(original.operands.size() / 8 + original.results.empty(), attributeBytes(*op));
    m_made = m_program.addOperation({op, original.operands, original.results, original.regions});
    m_op = op.get();
    Operation& operation = made();
    if (isShapeConstant)
        op->become("CONST_SHAPE");
    if (!operation.regions.empty())
        op->attributes.clear();
    if (m_module.source->tree().table(original.record).has("location"))
        warn(u"the operators' source locations are not carried into the MLIR"_s);
    std::vector<std::pair<Index, Index>> writes;
    accessVariables(writes);
    if (op->value)
        op->value = copyData(original.results[0], operation.results[0]);
    m_rewrite(*op, *this);
    for (const auto& [result, variable] : writes)
        add(Place::After, "VARIABLE_WRITE", {result}, variable);

    append(m_made, false);
    const std::vector<Index> deferred = std::exchange(m_deferred, {});
    for (Index& region : operation.regions)
        region = copyRegion(region, depth + 1);
    m_source = source;
    for (const Index later : deferred)
        append(later, true);
}

Index ModuleBuilder::copyRegion(Index source, int depth)
{
    if (depth > kDeepestNesting)
        refuse(u"is nested more than %1 deep"_s.arg(kDeepestNesting));
    const Region& original = m_file.regions[source];
    spend(1 + original.results.size(), 0);
    const auto index = static_cast<Index>(m_program.regions.size());
    const Index outer = std::exchange(m_region, index);
    Region& region = m_program.regions.emplace_back(
        Region{.name = depth ? original.name : u"main"_s, .record = addPart(Part::Kind::Region, index)});
    m_module.endRecords.push_back(kNone);
    for (const Index argument : original.arguments) {
        const Index copy = region.arguments.emplace_back(copyValue(argument));
        m_program.values[copy].record = addPart(Part::Kind::Argument, copy);
        m_module.ssaNames[copy] = "%arg" + std::to_string(m_argumentCount++);
    }
    for (const Index operation : original.operations)
        copyOperation(operation, depth);
    for (const Index result : original.results)
        region.results.push_back(read(result));
    m_module.endRecords[index] = addPart(Part::Kind::End, index);
    m_region = outer;
    return index;
}

} // namespace irscope::tosa
