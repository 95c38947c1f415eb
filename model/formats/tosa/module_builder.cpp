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
std::string unusedName(const Program& program, std::string_view name)
{
    std::size_t underscores = 1;
    for (const Index variable : program.variables) {
        const std::string_view other = program.values[variable].name;
        if (other.starts_with(name) && other.find_first_not_of('_', name.size()) == std::string_view::npos)
            underscores = std::max(underscores, other.size() - name.size() + 1);
    }
    return std::string(name) + std::string(underscores, '_');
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
    m_program.stamp = m_file.stamp;
    addPart(Part::Kind::Module, kNone);
    declareVariables();
    copyBody(0, 0);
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
    const std::optional<Setting> setting = m_program.operations[m_made].take(field);
    if (setting && !setting->isDefault())
        note(reason, setting->name);
}

Index ModuleBuilder::addPart(Part::Kind kind, Index index)
{
    m_module.parts.push_back({kind, index});
    return static_cast<Index>(m_module.parts.size() - 1);
}

Index ModuleBuilder::addValue(Type type)
{
    return m_program.addValue({.type = std::move(type), .body = m_body});
}

Index ModuleBuilder::makeOperation(std::string_view op, std::vector<Index> operands, Index result)
{
    Operation operation{.operands = std::move(operands), .results = {result}};
    operation.become(op);
    return m_program.addOperation(std::move(operation));
}

Index ModuleBuilder::addConstant(Type type, const Integers& contents)
{
    const Index result = addValue(std::move(type));
    Value& constant = value(result);
    constant.data = makeTensor(constant.type, contents);
    addBefore(constant.type.isShape() ? "CONST_SHAPE" : "CONST", {}, result);
    return result;
}

void ModuleBuilder::addBefore(std::string_view op, std::vector<Index> operands, Index result)
{
    place(makeOperation(op, std::move(operands), result));
}

void ModuleBuilder::addAfter(std::string_view op, std::vector<Index> operands, Index result)
{
    m_deferred.push_back(makeOperation(op, std::move(operands), result));
}

void ModuleBuilder::moveToOperand(std::string_view field, Type type, const Integers& contents, Reason reason)
{
    Operation& operation = m_program.operations[m_made];
    operation.take(field);
    operation.operands.push_back(addConstant(std::move(type), contents));
    noteOperand(reason, field);
}

void ModuleBuilder::noteOperand(Reason reason, std::string_view field)
{
    m_log.add(reason, {m_source, value(m_program.operations[m_made].operands.back()).producer, field});
}

void ModuleBuilder::place(Index index)
{
    Operation& operation = m_program.operations[index];
    if (!m_module.names.contains(operation.signature)) {
        const QString column = u"mlir_%1"_s.arg(static_cast<int>(m_module.mlir));
        const QString name = m_operators.map<QString>(column).get(operation.name, {});
        if (name.isEmpty())
            refuse(u"%1 has no such operator"_s.arg(m_module.target()));
        m_module.names.emplace(operation.signature, name.toStdString());
    }
    operation.record = addPart(Part::Kind::Operation, index);
    m_program.bodies[m_body].operations.push_back(index);
    for (const Index result : operation.results) {
        Value& it = value(result);
        it.producer = index;
        it.record = operation.record;
        if (it.variable == kNone)
            it.ssaName = '%' + std::to_string(m_resultCount++);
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

void ModuleBuilder::requireWritable(const Value& it) const
{
    const auto require = [&](bool holds, const QString& cause) {
        if (!holds)
            throw Failure(u"tensor "_s + quoted(it.name), cause, it.record);
    };
    require(it.type.element != nullptr, u"has no known element type"_s);
    require(it.type.shape.size() <= kHighestRank, u"has more than the 32 dimensions that TOSA allows"_s);
    require(it.variable == kNone || (it.type.isRanked && !it.type.isShape()),
            u"is a variable, which in MLIR must be a tensor of known rank"_s);
    require(!it.data || it.type.element->kind != Element::Kind::Opaque,
            u"is a constant of a block-scaled type, and irscope does not know how those are packed"_s);
    const WireTable& table = m_module.source->tree().table(it.record);
    require(!table.number("scale_type") && !table.number("block_shape") && table.bytes("scale_data").empty(),
            u"carries block scales, which no type of MLIR 22 can hold"_s);
}

Index ModuleBuilder::copyValue(Index source)
{
    Value copy = m_file.values[source];
    requireWritable(copy);
    spend(1, copy.data ? copy.data->byteCount : 0);
    copy.body = m_body;
    copy.producer = kNone;
    const Index made = m_program.addValue(std::move(copy));
    Value& it = value(made);
    if (m_module.mlir == Mlir::V22 && it.type.element->kind == Element::Kind::Unsigned) {
        it.type.element = &elementNamed(it.type.element->name.substr(1));
        if (it.data)
            it.data = makeTensor(it.type, it.data->stored, it.data);
        m_log.add(Reason::Signless, {.source = source, .made = made, .isValue = true});
    }
    return m_copies[source] = made;
}

void ModuleBuilder::declareVariables()
{
    for (const Index source : m_file.variables) {
        const Index made = copyValue(source);
        Value& variable = value(made);
        variable.record = addPart(Part::Kind::Variable, made);
        m_program.variables.push_back(made);
        if (variable.name.empty() || variable.name == "main") {
            variable.name = m_module.newNames.emplace_back(unusedName(m_file, variable.name));
            m_log.add(Reason::VariableName, {.source = source, .made = made, .isValue = true});
        }
    }
}

/// The copy of a value, through a VARIABLE_READ if it is a variable.
Index ModuleBuilder::read(Index source)
{
    const Index copy = m_copies[source];
    if (m_file.values[source].variable == kNone)
        return copy;
    const Index result = addValue(value(copy).type);
    addBefore("VARIABLE_READ", {copy}, result);
    return result;
}

/// Gives the operation its operands and results. `writes` takes each result that a variable is to get.
void ModuleBuilder::accessVariables(Operation& operation, std::vector<std::pair<Index, Index>>& writes)
{
    const auto isVariable = [&](Index source) { return m_file.values[source].variable != kNone; };
    const bool isCopy = operation.signature->rule == "identity";
    const bool isWrite = isCopy && isVariable(operation.results[0]);
    const bool isRead = isCopy && !isWrite && isVariable(operation.operands[0]);
    if (const std::string_view access = isWrite ? "VARIABLE_WRITE" : "VARIABLE_READ";
        (isRead || isWrite) && !operation.is(access)) {
        operation.become(access);
        note(Reason::VariableAccess);
    }
    for (Index& operand : operation.operands)
        operand = isRead ? m_copies[operand] : read(operand);
    for (Index& result : operation.results) {
        result = copyValue(result);
        if (Value& it = value(result); it.variable != kNone) {
            it.name = value(m_program.variables[it.variable]).name;
            if (!isWrite) {
                const Index variable = std::exchange(result, addValue(it.type));
                writes.emplace_back(result, variable);
            }
        }
    }
}

void ModuleBuilder::copyOperation(Index source, int depth)
{
    m_progress.report(std::min(m_spentOperations, m_copies.size()), m_copies.size());
    m_source = source;
    const Operation& original = m_file.operations[source];
    if (const QString cause = whyIllTyped(m_file, original, m_module.mlir); !cause.isEmpty()) {
        const bool suits19 = fittingMlir(m_file) == Mlir::V19 && whyIllTyped(m_file, original, Mlir::V19).isEmpty();
        refuse(u"is not valid for %1: %2%3"_s.arg(m_module.target(), cause,
                                                  suits19 ? u"; MLIR 19 takes this operator"_s : QString()));
    }
    const bool isShapeConstant = original.isConstant() && originalType(original.results[0]).isShape();
    // Variables are declared by the module, and MLIR 19 has constant shapes as attributes.
    if (original.is("VARIABLE") || (isShapeConstant && m_module.mlir == Mlir::V19))
        return;

    spend(original.operands.size() / 8 + original.results.empty(), original.settingBytes());
    const Index made = m_made = m_program.addOperation(original);
    Operation& operation = m_program.operations[made];
    if (isShapeConstant)
        operation.become("CONST_SHAPE");
    if (!operation.bodies.empty())
        operation.settings.clear();
    if (!m_module.source->tree().table(original.record).tables("location").empty())
        warn(u"the operators' source locations are not carried into the MLIR"_s);
    std::vector<std::pair<Index, Index>> writes;
    accessVariables(operation, writes);
    m_rewrite(operation, *this);
    for (const auto& [result, variable] : writes)
        addAfter("VARIABLE_WRITE", {result}, variable);

    place(made);
    const std::vector<Index> deferred = std::exchange(m_deferred, {});
    for (Index& body : operation.bodies)
        body = copyBody(body, depth + 1);
    m_source = source;
    for (const Index later : deferred)
        place(later);
}

Index ModuleBuilder::copyBody(Index source, int depth)
{
    if (depth > kDeepestNesting)
        refuse(u"is nested more than %1 deep"_s.arg(kDeepestNesting));
    const Body& original = m_file.bodies[source];
    spend(1 + original.results.size(), 0);
    const auto made = static_cast<Index>(m_program.bodies.size());
    const Index outer = std::exchange(m_body, made);
    Body& body = m_program.bodies.emplace_back(
        Body{.name = depth ? original.name : "main", .isNested = depth > 0, .record = addPart(Part::Kind::Body, made)});
    for (const Index argument : original.arguments) {
        const Index copy = body.arguments.emplace_back(copyValue(argument));
        value(copy).record = addPart(Part::Kind::Argument, copy);
        value(copy).ssaName = "%arg" + std::to_string(m_argumentCount++);
    }
    for (const Index operation : original.operations)
        copyOperation(operation, depth);
    for (const Index result : original.results)
        body.results.push_back(read(result));
    body.endRecord = addPart(Part::Kind::End, made);
    m_body = outer;
    return made;
}

} // namespace irscope::tosa
