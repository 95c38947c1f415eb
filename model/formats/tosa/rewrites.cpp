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

const Element& inputElement(const ModuleBuilder& builder)
{
    return *builder.originalType(builder.original().operands.front()).element;
}

Type listOf(const Element& element, const Integers& items)
{
    return {&element, {std::ssize(items)}};
}

/// A field's numbers, which must fit the element type.
Integers fitted(const ModuleBuilder& builder, std::string_view field, const Element& element)
{
    Integers numbers = builder.original().numbers(field);
    for (const std::int64_t number : numbers) {
        if (element.isFloat() ? number != 0 : number < element.lowest() || number > element.highest())
            builder.refuse(u"%1 holds %2, which does not fit %3"_s.arg(qt(field)).arg(number).arg(qt(element.name)));
    }
    return numbers;
}

/// 0.x stores a float32 or an int32, whatever the tensor's type.
struct Narrowed {
    Scalar nearest;
    bool isRounded = false;
};

Narrowed narrowed(const ModuleBuilder& builder, std::string_view field)
{
    const Element& element = inputElement(builder);
    if (element.isFloat()) {
        const auto stored = builder.original().get<Scalar>(field);
        const Scalar nearest = Scalar::rounded(element, stored);
        return {nearest, std::islessgreater(nearest.toFloat(), stored.toFloat())};
    }
    const auto stored = builder.original().get<std::int64_t>(field);
    const std::int64_t nearest =
        element.kind == Element::Kind::Bool ? stored != 0 : std::clamp(stored, element.lowest(), element.highest());
    return {{&element, nearest}, nearest != stored};
}

void movePadValue(ModuleBuilder& builder, const Type& type, Reason reason)
{
    const bool isFloat = type.element->isFloat();
    const std::string_view field = isFloat ? "pad_const_fp" : "pad_const_int";
    if (type.element->isInteger())
        fitted(builder, field, inputElement(builder));
    const Narrowed value = narrowed(builder, field);
    builder.moveToOperand(field, type, {value.nearest.content}, reason);
    if (value.isRounded)
        builder.noteOperand(Reason::Rounded, field);
    builder.drop(isFloat ? "pad_const_int" : "pad_const_fp");
}

/// Both poolings share one table in 0.x.
void adaptPool(Operation& operation, ModuleBuilder& builder, Reason reason)
{
    if (operation.signature->gains != "acc_type") {
        for (const std::string_view field : {"input_zp", "output_zp", "accum_dtype"})
            builder.drop(field);
        return;
    }
    const Word stored = operation.get<Word>("accum_dtype");
    const bool isKnown = findElement(stored.name) != nullptr;
    operation.take("accum_dtype");
    operation.set("acc_type", isKnown ? stored : Word{inputElement(builder).isFloat() ? "FP32" : "INT32"});
    if (!isKnown || reason != Reason::FilledDefault)
        builder.note(isKnown ? reason : Reason::FilledDefault, "accum_dtype", "acc_type");
}

// MLIR 19

void foldShapes(Operation& operation, ModuleBuilder& builder)
{
    const Signature& signature = *operation.signature;
    const std::vector<Index>& operands = builder.original().operands;
    for (const MovedField& moved : signature.moved) {
        if (const std::size_t position = signature.positionOf(moved.field); position < operands.size()) {
            operation.set(moved.field, builder.file().constantOf(operands[position]).value_or(Integers()));
            builder.note(Reason::FoldedShape, moved.field);
        }
    }
    operation.operands.resize(signature.before1->operands.size());
}

void lowerTo19(Operation& operation, ModuleBuilder& builder)
{
    const Signature& signature = *operation.signature;
    if (signature.hybrid && operation.form == &*signature.hybrid)
        foldShapes(operation, builder);
    // The operands that MLIR 19 adds have the roles that they have in 1.0.
    if (signature.from1)
        operation.form = &*signature.from1;
    if (operation.find("accum_dtype"))
        adaptPool(operation, builder, Reason::FilledDefault);
    if (!signature.quantization.empty() && inputElement(builder).isFloat()) {
        for (const MovedField& moved : signature.moved)
            builder.drop(moved.field);
    }
    // obstacleIn19() has seen to it that the types say the same.
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        const std::string_view field = side ? "output_zp" : "input_zp";
        if (const auto zeroPoint = operation.get<std::int64_t>(field);
            zeroPoint < 0 && operation.get<bool>(kUnsignedFlags[side])) {
            const Element& element = *builder.originalType(sideOf(builder.original(), side)).element;
            fitted(builder, field, elementNamed(element.name.substr(1)));
            operation.set(field, zeroPoint & element.highest());
            builder.note(Reason::ZeroExtended, field);
        }
        operation.take(kUnsignedFlags[side]);
    }
    if (operation.find("shift"))
        fitted(builder, "shift", elementNamed("INT8"));

    const Element& int32 = elementNamed("INT32");
    if (operation.find("padding")) {
        const Integers padding = operation.numbers("padding");
        builder.moveToOperand("padding", {&int32, {std::ssize(padding) / 2, 2}}, padding, Reason::OperandIn19);
        movePadValue(builder, {&inputElement(builder)}, Reason::OperandIn19);
    }
    if (operation.find("perms")) {
        const Integers perms = operation.numbers("perms");
        builder.moveToOperand("perms", listOf(int32, perms), perms, Reason::OperandIn19);
    }
    if (operation.find("table")) {
        const Integers table = fitted(builder, "table", inputElement(builder));
        builder.moveToOperand("table", listOf(inputElement(builder), table), table, Reason::OperandIn19);
    }
}

QString obstacle(const Program& program, const Operation& operation)
{
    const auto typeOf = [&](Index value) { return value == kNone ? nullptr : &program.values[value].type; };
    const auto isShape = [&](Index value) { return typeOf(value) && typeOf(value)->isShape(); };
    if (!operation.isConstant() && std::ranges::any_of(operation.results, isShape))
        return u"computes a shape, and MLIR 19 has no shape type"_s;
    if (operation.operands.empty() || operation.results.empty())
        return {};
    for (const Index operand : operation.operands) {
        if (isShape(operand) && program.values[operand].producer == kNone)
            return u"takes a shape that is not constant, and MLIR 19 has no shape type"_s;
    }
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        const Type* type = typeOf(sideOf(operation, side));
        if (operation.get<bool>(kUnsignedFlags[side]) && type && type->element
            && type->element->kind != Element::Kind::Unsigned)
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
            const Element& element = *builder.originalType(value).element;
            if (element.kind == Element::Kind::Unsigned && !original.signature->isSignless)
                builder.refuse(u"computes on %1, and in TOSA 1.0 only RESCALE can; MLIR 19 keeps unsigned types"_s.arg(
                    qt(element.name)));
        }
    }
}

void upgradeRescale(Operation& operation, ModuleBuilder& builder)
{
    for (std::size_t side = 0; side < kUnsignedFlags.size(); ++side) {
        const Type& type = builder.originalType(sideOf(builder.original(), side));
        if (type.element->kind == Element::Kind::Unsigned && !operation.get<bool>(kUnsignedFlags[side])) {
            operation.set(kUnsignedFlags[side], true);
            builder.note(Reason::UnsignedFlag, kUnsignedFlags[side]);
        }
    }
    operation.set("rounding_mode", Word{operation.get<bool>("double_round") ? "DOUBLE_ROUND" : "SINGLE_ROUND"});
    operation.take("double_round");
    builder.note(Reason::RoundingMode, "double_round", "rounding_mode");
}

void upgradeClamp(Operation& operation, ModuleBuilder& builder)
{
    struct Bound {
        std::string_view integer, floating, typed;
    };
    const Element& element = inputElement(builder);
    if (!element.isFloat()
        && (operation.get<std::int64_t>("min_int") > element.highest()
            || operation.get<std::int64_t>("max_int") < element.lowest()))
        builder.refuse(u"its bounds lie outside the range of %1"_s.arg(qt(element.name)));
    for (const Bound& bound : {Bound{"min_int", "min_fp", "min_val"}, Bound{"max_int", "max_fp", "max_val"}}) {
        const std::string_view used = element.isFloat() ? bound.floating : bound.integer;
        const Narrowed value = narrowed(builder, used);
        operation.set(bound.typed, value.nearest);
        if (value.isRounded)
            builder.note(Reason::Rounded, used, bound.typed);
        operation.take(used);
        builder.drop(element.isFloat() ? bound.integer : bound.floating);
        builder.note(Reason::TypedBounds, used, bound.typed);
    }
}

void upgradeFullyConnected(Operation& operation, ModuleBuilder& builder)
{
    const auto asImage = [&](const Type& matrix) {
        if (!matrix.isRanked || std::ranges::count(matrix.shape, -1) > 1)
            builder.refuse(u"becomes a CONV2D between RESHAPEs in TOSA 1.0, and a RESHAPE can leave only one extent "
                           "open; MLIR 19 keeps FULLY_CONNECTED"_s);
        if (matrix.element->name == "INT4" || matrix.element->name == "INT48")
            builder.warn(
                u"TOSA 1.0 has no RESHAPE of INT4 or INT48, so the module verifies but fails --tosa-validate"_s);
        return Type{matrix.element, {matrix.shape[0], 1, 1, matrix.shape[1]}};
    };
    const auto shapeOf = [&](const Type& type) {
        return builder.addConstant(listOf(elementNamed("SHAPE"), type.shape), type.shape);
    };
    for (Index& matrix : std::span(operation.operands).first(2)) {
        const Index image = builder.addValue(asImage(builder.value(matrix).type));
        builder.addBefore("RESHAPE", {matrix, shapeOf(builder.value(image).type)}, image);
        matrix = image;
    }
    const Index result = operation.results[0];
    const Type& type = builder.value(result).type;
    operation.results[0] = builder.addValue(asImage(type));
    const Index shape = builder.addValue(listOf(elementNamed("SHAPE"), type.shape));
    builder.value(shape).data = makeTensor(builder.value(shape).type, type.shape);
    builder.addAfter("CONST_SHAPE", {}, shape);
    builder.addAfter("RESHAPE", {operation.results[0], shape}, result);

    operation.become("CONV2D");
    operation.set("pad", Integers{0, 0, 0, 0});
    operation.set("stride", Integers{1, 1});
    operation.set("dilation", Integers{1, 1});
    builder.note(Reason::FullyConnected);
}

void addAccumulator(Operation& operation, ModuleBuilder& builder)
{
    const Element& input = inputElement(builder);
    const Element& result = *builder.value(operation.results[0]).type.element;
    // 0.x accumulates in the result's type.
    const std::string_view floating = input.name == "FP16" && &result == &input ? "FP16" : "FP32";
    operation.set("acc_type", Word{input.isFloat() ? floating : input.bits == 16 ? "INT48" : "INT32"});
    builder.note(Reason::Accumulator, "acc_type");
    if (input.isFloat() && &result != &input)
        builder.warn(u"TOSA 1.0 gives a floating-point convolution the type of its input, so the module verifies but "
                     "fails --tosa-validate"_s);
}

void moveField(Operation& operation, ModuleBuilder& builder, const MovedField& moved)
{
    const Operation& original = builder.original();
    if (const Element* element = findElement(moved.type)) {
        if (moved.field == "multiplier" && !original.get<bool>("scale32"))
            element = &elementNamed("INT16");
        const Integers numbers = fitted(builder, moved.field, *element);
        builder.moveToOperand(moved.field, listOf(*element, numbers), numbers,
                              element->kind == Element::Kind::Shape ? Reason::ShapeOperand : Reason::OtherOperand);
        return;
    }
    const Element& made = *builder.value(operation.ownerOf(moved)).type.element;
    if (moved.field == "pad_const") {
        movePadValue(builder, {&made, {1}}, Reason::OtherOperand);
        return;
    }
    // An unsigned number keeps its bits, so 128 reads as -128. The file may have either.
    const Element* unsignedTwin = findElement('U' + std::string(made.name));
    const bool isUnsigned =
        unsignedTwin && operation.get<bool>(moved.type + "_unsigned")
        && !(original.get<bool>(moved.type + "_unsigned") && original.get<std::int64_t>(moved.field) < 0);
    const Integers numbers = fitted(builder, moved.field, isUnsigned ? *unsignedTwin : made);
    builder.moveToOperand(moved.field, listOf(made, numbers), numbers,
                          moved.field.ends_with("_zp") ? Reason::ZeroPointOperand : Reason::OtherOperand);
}

void upgradeTo1(Operation& operation, ModuleBuilder& builder)
{
    refuseUnsignedArithmetic(builder);
    if (operation.is("FULLY_CONNECTED"))
        upgradeFullyConnected(operation, builder);
    if (operation.find("double_round"))
        upgradeRescale(operation, builder);
    if (operation.find("min_fp"))
        upgradeClamp(operation, builder);
    builder.drop("output_shape", Reason::OutputShape);

    const Signature& signature = *operation.signature;
    if (operation.find("accum_dtype"))
        adaptPool(operation, builder, Reason::Accumulator);
    else if (signature.gains == "acc_type")
        addAccumulator(operation, builder);
    if ((signature.rule == "convolution" || signature.rule.ends_with("fft2d")) && !operation.find("local_bound"))
        operation.set("local_bound", false);
    if (signature.gains == "nan_mode") {
        const std::string_view mode = signature.nanModeIn(builder.file().stamp);
        operation.set("nan_mode", Word{mode});
        builder.note(mode == "IGNORE" ? Reason::SkippedNan : Reason::NanMode, "nan_mode");
    }
    for (const MovedField& moved : signature.moved) {
        // 0.90 has its shapes as operands already.
        if (signature.positionOf(moved.field) >= operation.operands.size())
            moveField(operation, builder, moved);
    }
    if (signature.from1)
        operation.form = &*signature.from1;
}

void keepAs1(Operation& operation, ModuleBuilder& builder)
{
    if (operation.get<Word>("nan_mode").name == "UNKNOWN") {
        operation.set("nan_mode", Word{"PROPAGATE"});
        builder.note(Reason::FilledDefault, "nan_mode");
        if (inputElement(builder).isFloat())
            builder.warn(u"the file gives no nan_mode, so it is taken to be PROPAGATE"_s);
    }
    if (operation.get<Word>("acc_type").name == "FP32" && inputElement(builder).bits == 8)
        builder.warn(u"TOSA 1.0 accumulates 8-bit floats in FP16, so the module verifies but fails --tosa-validate"_s);
    if (operation.is("CAST")) {
        if (operation.get<bool>("input_unsigned"))
            builder.refuse(u"sets input_unsigned, which the CAST of MLIR 22 does not have"_s);
        builder.drop("input_unsigned");
    }
}

/// An operator to name when a whole 1.x file cannot be written: the first that 0.x has differently.
const Operation* firstNewForm(const Program& program)
{
    const auto found = std::ranges::find_if(program.operations, [](const Operation& operation) {
        const Signature* it = operation.signature;
        return it && !operation.isConstant() && (!it->before1 || !it->moved.empty() || !it->gains.empty());
    });
    return found == program.operations.end() ? nullptr : &*found;
}

} // namespace

std::optional<Diagnostic> obstacleIn19(const Program& program)
{
    if (program.stamp.layout() == Layout::From1) {
        const Operation* example = firstNewForm(program);
        return Diagnostic{
            Severity::Error, example ? program.describe(*example) : u"version"_s,
            u"MLIR 19 has only the operators of TOSA 0.x, and the file is TOSA %1"_s.arg(program.stamp.text()),
            example ? example->record : kNone};
    }
    for (std::size_t position = 0, count = program.usedBodyCount(); position < count; ++position) {
        const Body& body = program.bodies[position];
        for (const Index index : body.operations) {
            const Operation& operation = program.operations[index];
            if (const QString cause = obstacle(program, operation); !cause.isEmpty())
                return Diagnostic{Severity::Error, program.describe(operation), cause, operation.record};
        }
        for (const auto* values : {&body.arguments, &body.results}) {
            for (const Index value : *values) {
                if (value != kNone && program.values[value].type.isShape())
                    return Diagnostic{Severity::Error, u"block "_s + quoted(body.name),
                                      u"takes or gives a shape, and MLIR 19 has no shape type"_s, body.record};
            }
        }
    }
    return {};
}

Mlir fittingMlir(const Program& program)
{
    return obstacleIn19(program) ? Mlir::V22 : Mlir::V19;
}

ModuleBuilder::Rewrite rewriteFor(const Stamp& stamp, Mlir mlir)
{
    if (mlir == Mlir::V19)
        return lowerTo19;
    return stamp.layout() == Layout::Before1 ? upgradeTo1 : keepAs1;
}

} // namespace irscope::tosa
