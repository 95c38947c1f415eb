#include "model/formats/tosa/rewrites.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope::tosa {
namespace {

constexpr std::array<std::string_view, 2> kUnsignedFlags{"input_unsigned", "output_unsigned"};

/// The input for position 0, and the result for 1, as in kUnsignedFlags.
Index sideOf(const Operation& operation, std::size_t position)
{
    return (position ? operation.results : operation.operands).front();
}

DType inputDType(const ModuleBuilder& builder)
{
    return builder.originalType(builder.original().operands.front()).dtype;
}

Type listOf(DType dtype, const Ints& items)
{
    return {dtype, {std::ssize(items)}, true};
}

/// A field's numbers, which must fit the element type.
Ints fitted(const ModuleBuilder& builder, std::string_view field, DType dtype)
{
    Ints numbers = operatorOf(builder.original()).integers(field);
    const DType stored = storageOf(dtype);
    for (const std::int64_t number : numbers) {
        if (dtype.isFloat() ? number != 0 : number < stored.minimum() || number > stored.maximum())
            builder.refuse(u"%1 holds %2, which does not fit %3"_s.arg(qt(field)).arg(number).arg(tosaName(dtype)));
    }
    return numbers;
}

/// 0.x stores a float32 or an int32, whatever the tensor's type.
struct Narrowed {
    double nearest = 0;
    bool isRounded = false;
};

Narrowed narrowed(const ModuleBuilder& builder, std::string_view field)
{
    const double stored = operatorOf(builder.original()).real(field);
    const double nearest = nearestIn(inputDType(builder), stored);
    return {nearest, std::islessgreater(nearest, stored)};
}

void movePadValue(ModuleBuilder& builder, DType dtype, const Ints& shape, Reason reason)
{
    const std::string_view field = dtype.isFloat() ? "pad_const_fp" : "pad_const_int";
    if (dtype.isInteger())
        fitted(builder, field, inputDType(builder));
    const Narrowed value = narrowed(builder, field);
    const Tensor data = program::Array::ofReals(dtype, shape, {&value.nearest, 1}).toTensor();
    builder.moveToOperand(field, {dtype, program::shapeOf(shape)}, std::make_shared<const Tensor>(data), reason);
    if (value.isRounded)
        builder.noteOperand(Reason::Rounded, field);
    builder.drop(dtype.isFloat() ? "pad_const_int" : "pad_const_fp");
}

/// Both poolings share one table in 0.x.
void adaptPool(TosaOperator& op, ModuleBuilder& builder, Reason reason)
{
    if (op.definition->gains != "acc_type") {
        for (const std::string_view field : {"input_zp", "output_zp", "accum_dtype"})
            builder.drop(field);
        return;
    }
    const DType stored = dtypeNamed(op.word("accum_dtype"));
    const DType usual = inputDType(builder).isFloat() ? DType::Float32 : DType::Int32;
    op.remove("accum_dtype");
    op.set("acc_type", {tosaName(stored.isKnown() ? stored : usual)});
    if (!stored.isKnown() || reason != Reason::FilledDefault)
        builder.note(stored.isKnown() ? reason : Reason::FilledDefault, "accum_dtype", "acc_type");
}

// MLIR 19

void foldShapes(TosaOperator& op, ModuleBuilder& builder)
{
    for (const MovedField& moved : op.definition->moved) {
        if (const Index operand = operandFor(builder.original(), moved.field); operand != kNone) {
            op.set(moved.field, listValue(builder.file().constantOf(operand).value_or(Ints())));
            builder.note(Reason::FoldedShape, moved.field);
        }
    }
    builder.made().operands.resize(op.definition->before1.value().operands.size());
}

/// obstacleIn19() has seen to it that the types say the same as the flags.
void removeUnsignedFlags(TosaOperator& op, ModuleBuilder& builder)
{
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        const std::string_view field = side ? "output_zp" : "input_zp";
        if (op.flag(kUnsignedFlags[side]) && op.integer(field) < 0) {
            const DType dtype = builder.originalType(sideOf(builder.original(), side)).dtype;
            op.set(field, elementValue(dtype, fitted(builder, field, withSignedness(dtype, true)).front()));
            builder.note(Reason::ZeroExtended, field);
        }
        op.remove(kUnsignedFlags[side]);
    }
}

void lowerTo19(TosaOperator& op, ModuleBuilder& builder)
{
    const Definition& definition = *op.definition;
    if (definition.hybrid && op.signature == &*definition.hybrid)
        foldShapes(op, builder);
    // The operands that MLIR 19 adds have the roles that they have in 1.0.
    if (definition.from1)
        op.signature = &*definition.from1;
    if (op.find("accum_dtype"))
        adaptPool(op, builder, Reason::FilledDefault);
    if (!definition.quantization.empty() && inputDType(builder).isFloat()) {
        for (const MovedField& moved : definition.moved)
            builder.drop(moved.field);
    }
    removeUnsignedFlags(op, builder);
    fitted(builder, "shift", DType::Int8);

    if (op.find("padding")) {
        const Ints padding = op.integers("padding");
        builder.moveToOperand("padding", {DType::Int32, {std::ssize(padding) / 2, 2}}, padding, Reason::OperandIn19);
        movePadValue(builder, inputDType(builder), {}, Reason::OperandIn19);
    }
    if (op.find("perms")) {
        const Ints perms = op.integers("perms");
        builder.moveToOperand("perms", listOf(DType::Int32, perms), perms, Reason::OperandIn19);
    }
    if (op.find("table")) {
        const Ints table = fitted(builder, "table", inputDType(builder));
        builder.moveToOperand("table", listOf(inputDType(builder), table), table, Reason::OperandIn19);
    }
}

QString obstacle(const TosaProgram& program, const Operation& operation)
{
    const auto dtypeOf = [&](Index value) { return value == kNone ? DType() : program.values[value].type.dtype; };
    const auto isShapeValue = [&](Index value) { return dtypeOf(value) == DType::ShapeIndex; };
    if (!operatorOf(operation).isConstant() && std::ranges::any_of(operation.results, isShapeValue))
        return u"computes a shape, and MLIR 19 has no shape type"_s;
    if (operation.operands.empty() || operation.results.empty())
        return {};
    for (const Index operand : operation.operands) {
        if (isShapeValue(operand) && program.values[operand].producer == kNone)
            return u"takes a shape that is not constant, and MLIR 19 has no shape type"_s;
    }
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        const DType dtype = dtypeOf(sideOf(operation, side));
        if (operatorOf(operation).flag(kUnsignedFlags[side]) && dtype.isKnown() && !dtype.isUnsigned())
            return u"sets %1 for a signed tensor, and MLIR 19 has no such attribute"_s.arg(qt(kUnsignedFlags[side]));
    }
    return {};
}

// MLIR 22

void refuseUnsignedArithmetic(const ModuleBuilder& builder)
{
    const Operation& original = builder.original();
    for (const auto* values : {&original.operands, &original.results}) {
        for (const Index value : *values) {
            const DType dtype = builder.originalType(value).dtype;
            if (dtype.isUnsigned() && !operatorOf(original).definition->isSignless)
                builder.refuse(u"computes on %1, and in TOSA 1.0 only RESCALE can; MLIR 19 keeps unsigned types"_s.arg(
                    tosaName(dtype)));
        }
    }
}

void upgradeRescale(TosaOperator& op, ModuleBuilder& builder)
{
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        if (builder.originalType(sideOf(builder.original(), side)).dtype.isUnsigned()
            && !op.flag(kUnsignedFlags[side])) {
            op.set(kUnsignedFlags[side], {true});
            builder.note(Reason::UnsignedFlag, kUnsignedFlags[side]);
        }
    }
    op.set("rounding_mode", {op.flag("double_round") ? u"DOUBLE_ROUND"_s : u"SINGLE_ROUND"_s});
    op.remove("double_round");
    builder.note(Reason::RoundingMode, "double_round", "rounding_mode");
}

void upgradeClamp(TosaOperator& op, ModuleBuilder& builder)
{
    struct Bound {
        std::string_view integer, floating, typed;
    };
    const DType dtype = inputDType(builder);
    if (!dtype.isFloat() && (op.integer("min_int") > dtype.maximum() || op.integer("max_int") < dtype.minimum()))
        builder.refuse(u"its bounds lie outside the range of %1"_s.arg(tosaName(dtype)));
    for (const Bound& bound : {Bound{"min_int", "min_fp", "min_val"}, Bound{"max_int", "max_fp", "max_val"}}) {
        const std::string_view used = dtype.isFloat() ? bound.floating : bound.integer;
        const Narrowed value = narrowed(builder, used);
        op.set(bound.typed, dtype.isFloat() ? AttributeValue{static_cast<float>(value.nearest)}
                                            : integerValue(static_cast<std::int64_t>(value.nearest)));
        if (value.isRounded)
            builder.note(Reason::Rounded, used, bound.typed);
        op.remove(used);
        builder.drop(dtype.isFloat() ? bound.integer : bound.floating);
        builder.note(Reason::TypedBounds, used, bound.typed);
    }
}

void upgradeFullyConnected(TosaOperator& op, ModuleBuilder& builder)
{
    using enum ModuleBuilder::Place;
    const auto addImage = [&](Index value) {
        const Type& matrix = builder.madeType(value);
        if (!matrix.isRanked || std::ranges::none_of(matrix.shape, &Dim::isStatic))
            builder.refuse(u"becomes a CONV2D between RESHAPEs in TOSA 1.0, and a RESHAPE can leave only one extent "
                           "open; MLIR 19 keeps FULLY_CONNECTED"_s);
        if (matrix.dtype == DType::Int4 || matrix.dtype == DType::Int48)
            builder.warn(
                u"TOSA 1.0 has no RESHAPE of INT4 or INT48, so the module verifies but fails --tosa-validate"_s);
        return builder.addValue({matrix.dtype, {matrix.shape[0], 1, 1, matrix.shape[1]}});
    };
    const auto addReshape = [&](ModuleBuilder::Place place, Index from, Index to) {
        const Ints extents = extentsOf(builder.madeType(to).shape);
        const Type type = listOf(DType::ShapeIndex, extents);
        builder.add(place, "RESHAPE", {from, builder.addConstant(place, type, makeTensor(type, extents))}, to);
    };
    for (Index& operand : std::span(builder.made().operands).first(2)) {
        const Index matrix = std::exchange(operand, addImage(operand));
        addReshape(Before, matrix, operand);
    }
    Index& result = builder.made().results[0];
    const Index matrix = std::exchange(result, addImage(result));
    addReshape(After, result, matrix);

    op.become("CONV2D");
    op.set("pad", listValue({0, 0, 0, 0}));
    op.set("stride", listValue({1, 1}));
    op.set("dilation", listValue({1, 1}));
    builder.note(Reason::FullyConnected);
}

void addAccumulator(TosaOperator& op, ModuleBuilder& builder)
{
    const DType input = inputDType(builder);
    const DType result = builder.madeType(builder.made().results[0]).dtype;
    op.set("acc_type", {tosaName(impliedAccumulator(input, result))});
    builder.note(Reason::Accumulator, "acc_type");
    if (input.isFloat() && result != input)
        builder.warn(u"TOSA 1.0 gives a floating-point convolution the type of its input, so the module verifies but "
                     "fails --tosa-validate"_s);
}

void moveField(const TosaOperator& op, ModuleBuilder& builder, const MovedField& moved)
{
    const TosaOperator& original = operatorOf(builder.original());
    if (DType dtype = dtypeNamed(moved.type); dtype != DType::Unknown) {
        if (moved.field == "multiplier" && !original.flag("scale32"))
            dtype = DType::Int16;
        const Ints numbers = fitted(builder, moved.field, dtype);
        builder.moveToOperand(moved.field, listOf(dtype, numbers), numbers,
                              dtype == DType::ShapeIndex ? Reason::ShapeOperand : Reason::OtherOperand);
        return;
    }
    const DType made = builder.madeType(ownerOf(builder.made(), moved)).dtype;
    if (moved.field == "pad_const") {
        movePadValue(builder, made, {1}, Reason::OtherOperand);
        return;
    }
    // An unsigned number keeps its bits, so 128 reads as -128. The file may have either.
    const std::string flag = moved.type + "_unsigned";
    const bool isSigned = !op.flag(flag) || (original.flag(flag) && original.integer(moved.field) < 0);
    const Ints numbers = fitted(builder, moved.field, withSignedness(made, isSigned));
    builder.moveToOperand(moved.field, listOf(made, numbers), numbers,
                          moved.field.ends_with("_zp") ? Reason::ZeroPointOperand : Reason::OtherOperand);
}

void upgradeTo1(TosaOperator& op, ModuleBuilder& builder)
{
    refuseUnsignedArithmetic(builder);
    if (op.is("FULLY_CONNECTED"))
        upgradeFullyConnected(op, builder);
    if (op.find("double_round"))
        upgradeRescale(op, builder);
    if (op.find("min_fp"))
        upgradeClamp(op, builder);
    builder.drop("output_shape", Reason::OutputShape);

    const Definition& definition = *op.definition;
    if (op.find("accum_dtype"))
        adaptPool(op, builder, Reason::Accumulator);
    else if (definition.gains == "acc_type")
        addAccumulator(op, builder);
    if ((definition.rule == "convolution" || definition.rule.ends_with("fft2d")) && !op.find("local_bound"))
        op.set("local_bound", {false});
    if (definition.gains == "nan_mode") {
        const QString mode = definition.nanModeIn(builder.file().version);
        op.set("nan_mode", {mode});
        builder.note(mode == u"IGNORE" ? Reason::SkippedNan : Reason::NanMode, "nan_mode");
    }
    for (const MovedField& moved : definition.moved) {
        // 0.90 has its shapes as operands already.
        if (operandFor(builder.made(), moved.field) == kNone)
            moveField(op, builder, moved);
    }
    if (definition.from1)
        op.signature = &*definition.from1;
}

void keepAs1(TosaOperator& op, ModuleBuilder& builder)
{
    if (op.word("nan_mode") == u"UNKNOWN") {
        op.set("nan_mode", {u"PROPAGATE"_s});
        builder.note(Reason::FilledDefault, "nan_mode");
        if (inputDType(builder).isFloat())
            builder.warn(u"the file gives no nan_mode, so it is taken to be PROPAGATE"_s);
    }
    if (op.word("acc_type") == u"FP32" && inputDType(builder).bits() == 8)
        builder.warn(u"TOSA 1.0 accumulates 8-bit floats in FP16, so the module verifies but fails --tosa-validate"_s);
    if (op.is("CAST")) {
        if (op.flag("input_unsigned"))
            builder.refuse(u"sets input_unsigned, which the CAST of MLIR 22 does not have"_s);
        builder.drop("input_unsigned");
    }
}

/// An operator to name when a whole 1.x file cannot be written: the first that 0.x has differently.
const Operation* firstNewSignature(const TosaProgram& program)
{
    const auto found = std::ranges::find_if(program.operations, [](const Operation& operation) {
        const Definition* it = operatorOf(operation).definition;
        return it && !operatorOf(operation).isConstant() && (!it->before1 || !it->moved.empty() || !it->gains.empty());
    });
    return found == program.operations.end() ? nullptr : &*found;
}

} // namespace

std::optional<Diagnostic> obstacleIn19(const TosaProgram& program)
{
    if (program.version.schema() == Schema::From1) {
        const Operation* example = firstNewSignature(program);
        return Diagnostic{
            Severity::Error, example ? program.describe(*example) : u"version"_s,
            u"MLIR 19 has only the operators of TOSA 0.x, and the file is TOSA %1"_s.arg(program.version.text()),
            example ? example->record : kNone};
    }
    for (Index position = 0; position < program.usedRegionCount(); ++position) {
        const Region& region = program.regions[position];
        for (const Index index : region.operations) {
            const Operation& operation = program.operations[index];
            if (const QString cause = obstacle(program, operation); !cause.isEmpty())
                return Diagnostic{Severity::Error, program.describe(operation), cause, operation.record};
        }
        for (const auto* values : {&region.arguments, &region.results}) {
            for (const Index value : *values) {
                if (value != kNone && isShape(program.values[value].type))
                    return Diagnostic{Severity::Error, u"block "_s + quoted(region.name),
                                      u"takes or gives a shape, and MLIR 19 has no shape type"_s, region.record};
            }
        }
    }
    return {};
}

Mlir fittingMlir(const TosaProgram& program)
{
    return obstacleIn19(program) ? Mlir::V22 : Mlir::V19;
}

ModuleBuilder::Rewrite rewriteFor(const Version& version, Mlir mlir)
{
    if (mlir == Mlir::V19)
        return lowerTo19;
    return version.schema() == Schema::Before1 ? upgradeTo1 : keepAs1;
}

} // namespace irscope::tosa
