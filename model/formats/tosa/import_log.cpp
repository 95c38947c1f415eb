#include "model/formats/tosa/import_log.h"

#include <array>

namespace irscope::tosa {
namespace {

struct Wording {
    ChangeKind kind;
    const char* reason;
    bool keepsMeaning = false;
};

using enum ChangeKind;

/// By Reason.
constexpr std::array<Wording, static_cast<std::size_t>(Reason::Meaningless) + 1> kWordings{{
    {Rewritten, "TOSA 1.0 has no unsigned types. The tensor keeps its bits and is called signed.", true},
    {Filled, "RESCALE reads or writes unsigned data only if its flag says so.", true},
    {Rewritten, "Zero points are operands of shape [1], in the type of their tensor.", true},
    {Rewritten, "Shapes, paddings and scales are operands of the shape type."},
    {Rewritten, "Shifts, multipliers, tables and the padding value are tensor operands."},
    {Rewritten, "FULLY_CONNECTED is gone. A 1x1 CONV2D between RESHAPEs computes the same.", true},
    {Rewritten, "rounding_mode replaces the double_round flag.", true},
    {Rewritten, "CLAMP has one pair of bounds, in the type of its input."},
    {Filled, "nan_mode is new. PROPAGATE is what earlier releases do."},
    {Filled, "Before TOSA 0.80, ARGMAX skips NaN, which nan_mode calls IGNORE.", true},
    {Filled, "acc_type names the accumulator's type."},
    {Dropped, "TRANSPOSE_CONV2D takes its output shape from its result alone."},
    {Rewritten, "MLIR 19 takes this attribute as a constant operand."},
    {Rewritten, "MLIR 19 has no shape type, so a constant shape becomes an attribute."},
    {Filled, "The file leaves this unknown, so it has the usual value."},
    {Rewritten, "The zero point of unsigned data is read without a sign.", true},
    {Rewritten, "The tensor's type cannot hold the file's number, so it gets the nearest that it can."},
    {Rewritten, "MLIR reads and writes a variable only with the operators made for that."},
    {Renamed, "A variable needs a name of its own beside the function main."},
    {Dropped, "The operator does not use this attribute."},
}};

QString operationText(const TosaProgram& program, const Operation& operation)
{
    if (operation.results.empty())
        return operation.op->name();
    return operation.op->name() + u" : "_s + qt(mlirText(program.values[operation.results.front()].type));
}

QString constantText(const TosaProgram& program, const Operation& constant)
{
    const Type& type = program.values[constant.results.front()].type;
    const Ints numbers = program.constantOf(constant.results.front()).value_or(Ints());
    const bool isOneFloat = type.dtype.isFloat() && numbers.size() == 1;
    return u"operand %1 : %2"_s.arg(shortText(isOneFloat ? elementValue(type.dtype, numbers[0]) : listValue(numbers)),
                                    qt(mlirText(type)));
}

QString fieldText(const Operation& operation, std::string_view field, std::string_view otherField)
{
    const AttributeValue* value = operatorOf(operation).find(field);
    if (!value)
        return {};
    return (field == otherField || otherField.empty() ? QString() : qt(field) + u" = "_s) + shortText(*value);
}

} // namespace

ImportLog::ImportLog(std::shared_ptr<const Module> module)
    : m_module(std::move(module))
    , m_entries(kWordings.size())
{
}

void ImportLog::add(Reason reason, const Entry& entry)
{
    m_entries[static_cast<std::size_t>(reason)].push_back(entry);
}

void ImportLog::finish()
{
    const QString upgrade = u"TOSA %1 → 1.0"_s.arg(m_module->source->program().version.release());
    for (std::size_t reason = 0; reason < kWordings.size(); ++reason) {
        if (m_entries[reason].empty())
            continue;
        const Wording& wording = kWordings[reason];
        m_groups.push_back({static_cast<Reason>(reason) < Reason::OperandIn19 ? upgrade : m_module->target(),
                            qt(wording.reason), wording.kind, static_cast<Index>(m_entries[reason].size()),
                            wording.keepsMeaning});
    }
    std::erase_if(m_entries, [](const std::vector<Entry>& entries) { return entries.empty(); });
}

Change ImportLog::change(Index group, Index position) const
{
    const Entry& entry = m_entries[group][position];
    const TosaProgram& file = m_module->source->program();
    const TosaProgram& module = m_module->program;
    if (entry.isValue) {
        const SsaValue& before = file.values[entry.source];
        const SsaValue& after = module.values[entry.made];
        const auto text = [&](const SsaValue& it) {
            return before.name == after.name ? qt(mlirText(it.type)) : quoted(it.name);
        };
        return {u"tensor "_s + quoted(before.name), text(before), text(after), before.record, after.record};
    }

    const Operation& before = file.operations[entry.source];
    const Operation& after = module.operations[entry.made];
    Change change{.subject = file.describe(before), .sourceRecord = before.record, .resultRecord = after.record};
    if (entry.field.empty()) {
        change.before = operationText(file, before);
        change.after = operationText(module, after);
        return change;
    }
    change.subject += u'.' + qt(entry.field);
    change.before = fieldText(before, entry.field, {});
    change.after =
        entry.madeField.empty() ? constantText(module, after) : fieldText(after, entry.madeField, entry.field);
    return change;
}

} // namespace irscope::tosa
