#include "model/formats/tosa/type_rules.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace irscope::tosa {
namespace {

constexpr std::int64_t kDynamic = -1;
constexpr std::int64_t kLargestExtent = std::numeric_limits<std::int32_t>::max();

struct Violation {
    QString cause;
};

bool agree(std::int64_t one, std::int64_t other)
{
    return one == other || one == kDynamic || other == kDynamic;
}

bool hasShape(const Type& type, const Integers& shape)
{
    return !type.isRanked || std::ranges::equal(type.shape, shape, agree);
}

bool shapesAgree(const Type& one, const Type& other)
{
    return !other.isRanked || hasShape(one, other.shape);
}

bool typesAgree(const Type& one, const Type& other)
{
    return one.element == other.element && shapesAgree(one, other);
}

std::int64_t extent(const Type& type, std::size_t axis)
{
    return axis < type.shape.size() ? type.shape[axis] : kDynamic;
}

std::int64_t product(std::int64_t one, std::int64_t other)
{
    return one == kDynamic || other == kDynamic ? kDynamic : one * other;
}

bool allAtLeast(const Integers& numbers, std::int64_t least)
{
    return std::ranges::all_of(numbers, [&](std::int64_t number) { return number >= least; });
}

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names)
{
    return std::ranges::find(names, name) != names.end();
}

/// One method for each "rule" of signatures.json. They leave alone which element types an operator
/// takes, since that depends on the profile.
class Rules {
public:
    Rules(const Program& program, const Operation& operation, Mlir mlir)
        : m_program(program)
        , m_op(operation)
        , m_isStrict(mlir == Mlir::V22)
    {
    }

    void check() const
    {
        static const std::map<std::string_view, void (Rules::*)() const> kRules{
            {"argmax", &Rules::argmax},
            {"binary", &Rules::binary},
            {"block_cast", &Rules::blockCast},
            {"block_matmul", &Rules::blockMatmul},
            {"cast", &Rules::sameShape},
            {"clamp", &Rules::clamp},
            {"comparison", &Rules::comparison},
            {"concat", &Rules::concat},
            {"concat_shape", &Rules::concatShape},
            {"cond_if", &Rules::condIf},
            {"convolution", &Rules::convolution},
            {"dim", &Rules::dim},
            {"fft2d", &Rules::fft2d},
            {"gather", &Rules::gather},
            {"identity", &Rules::identity},
            {"matmul", &Rules::matmul},
            {"mul", &Rules::mul},
            {"pad", &Rules::pad},
            {"pool", &Rules::pool},
            {"reduction", &Rules::reduction},
            {"rescale", &Rules::rescale},
            {"reshape", &Rules::reshape},
            {"resize", &Rules::resize},
            {"reverse", &Rules::reverse},
            {"rfft2d", &Rules::rfft2d},
            {"scatter", &Rules::scatter},
            {"select", &Rules::select},
            {"shape_arithmetic", &Rules::shapeArithmetic},
            {"slice", &Rules::slice},
            {"slice_shape", &Rules::sliceShape},
            {"table", &Rules::table},
            {"tile", &Rules::tile},
            {"transpose", &Rules::transpose},
            {"unary", &Rules::unary},
            {"while_loop", &Rules::whileLoop}};
        roles(m_op.form->operands, m_op.operands);
        roles(m_op.form->results, m_op.results);
        enums();
        zeroPoints();
        if (!m_op.signature->rule.empty())
            (this->*kRules.at(m_op.signature->rule))();
    }

private:
    static void must(bool holds, const char* cause, std::string_view subject = {})
    {
        if (!holds)
            throw Violation{subject.empty() ? qt(cause) : qt(subject) + u' ' + qt(cause)};
    }
    /// For what has a meaning in 0.x, and is no longer allowed.
    void mustIn22(bool holds, const char* cause, std::string_view subject = {}) const
    {
        must(holds || !m_isStrict, cause, subject);
    }

    const Type& typeOf(Index value) const { return m_program.values[value].type; }
    const Type& in(std::size_t position = 0) const { return typeOf(m_op.operands[position]); }
    const Type& out(std::size_t position = 0) const { return typeOf(m_op.results[position]); }
    std::int64_t rank() const { return std::ssize(in().shape); }
    std::int64_t axis() const { return m_op.get<std::int64_t>("axis"); }

    /// The operand that a field of 0.x has become, or kNone while it is still a field.
    Index operandFor(std::string_view field) const
    {
        const std::size_t position = m_op.signature->positionOf(field);
        return position < m_op.operands.size() ? m_op.operands[position] : kNone;
    }

    /// Of a field, or of the operand that it has become if that is constant.
    std::optional<Integers> known(std::string_view field) const
    {
        const Index operand = operandFor(field);
        return operand == kNone ? m_op.numbers(field) : m_program.constantOf(operand);
    }

    std::int64_t lengthOf(std::string_view field) const
    {
        const Index operand = operandFor(field);
        return operand == kNone ? std::ssize(m_op.numbers(field)) : typeOf(operand).elementCount();
    }

    /// Bounded, so that arithmetic on extents cannot overflow.
    std::optional<Integers> geometry(std::string_view field, std::int64_t length) const
    {
        must(length == kDynamic || lengthOf(field) == length, "has the wrong number of items", field);
        std::optional<Integers> numbers = known(field);
        const auto isSmall = [](std::int64_t number) { return std::in_range<std::int32_t>(number); };
        must(!numbers || std::ranges::all_of(*numbers, isSmall), "must hold 32-bit numbers", field);
        return numbers;
    }

    Integers window(std::string_view field, std::int64_t length, std::int64_t least) const
    {
        Integers numbers = geometry(field, length).value_or(Integers());
        must(allAtLeast(numbers, least), least > 0 ? "must be positive" : "must not be negative", field);
        return numbers;
    }

    std::int64_t perAxis(std::int64_t items = 1) const { return in().isRanked ? items * rank() : kDynamic; }

    void constraint(const Role& role, std::string_view word, const Type& type) const
    {
        if (const std::optional<std::size_t> wanted = parseNumber<std::size_t>(word))
            must(type.isRanked ? type.shape.size() == *wanted : m_isStrict, "has the wrong rank", role.name);
        must(word != "one" || hasShape(type, {1}), "must have the shape [1]", role.name);
        must(word != "bool" || type.element->kind == Element::Kind::Bool, "must be BOOL", role.name);
        must(word != "float" || type.element->isFloat(), "must be of a floating-point type", role.name);
        must(word != "index" || type.element->name == "INT32" || (m_isStrict && type.element->name == "INT64"),
             "must be INT32", role.name);
    }

    void roles(const std::vector<Role>& roles, const std::vector<Index>& values) const
    {
        for (std::size_t position = 0; position < values.size(); ++position) {
            const Role& role = *Form::roleAt(roles, position);
            const Value& value = m_program.values[values[position]];
            if (role.has("any"))
                continue;
            const bool isShape = value.type.isShape();
            must(isShape == role.has("shape") || m_op.is("CONST"), isShape ? "must be a tensor" : "must be a shape",
                 role.name);
            must(!isShape || value.producer != kNone, "must be a shape that operators compute", role.name);
            const bool mayBeEmpty =
                isShape || (!m_isStrict && !isOneOf(m_op.signature->rule, {"convolution", "pool", "reshape"}));
            must(mayBeEmpty || std::ranges::count(value.type.shape, 0) == 0, "has an extent of 0", role.name);
            for (const std::string& word : role.constraints)
                constraint(role, word, value.type);
        }
    }

    void enums() const
    {
        for (const std::string_view field : {"mode", "nan_mode", "rounding_mode", "acc_type", "block_size"}) {
            const std::string_view word = m_op.get<Word>(field).name;
            must(!m_op.find(field) || (!word.empty() && (word != "UNKNOWN" || field == "nan_mode")),
                 "has no known value", field);
        }
    }

    bool isUnsigned(std::string_view side, const Type& type) const
    {
        return type.element->kind == Element::Kind::Unsigned || m_op.get<bool>(std::string(side) + "_unsigned");
    }

    void zeroPoints() const
    {
        for (const MovedField& moved : m_op.signature->moved) {
            if (!moved.field.ends_with("_zp"))
                continue;
            const Type& owner = typeOf(m_op.ownerOf(moved));
            const Index operand = operandFor(moved.field);
            must(operand == kNone || typeOf(operand).element == owner.element,
                 "must have the element type of its tensor", moved.field);
            const Integers values = known(moved.field).value_or(Integers());
            if (values.empty() || values[0] == 0)
                continue;
            if (owner.element->isFloat()) {
                must(operand != kNone && Scalar{owner.element, values[0]}.toFloat() == 0,
                     "must be 0 for a floating-point tensor", moved.field);
                continue;
            }
            const bool isMiddle = owner.element->bits == 16 && std::abs(values[0]) == 32768;
            mustIn22((owner.element->isInteger() && owner.element->bits == 8)
                         || (isMiddle && isUnsigned(moved.type, owner)),
                     "must be 0 unless its tensor has 8 bits, or 32768 for unsigned 16 bits", moved.field);
        }
    }

    void sameElement() const { must(in().element == out().element, "the result must have the input's element type"); }

    void sameShape() const { must(shapesAgree(in(), out()), "the result must have the input's shape"); }

    void outputIs(const Integers& shape) const
    {
        if (!hasShape(out(), shape))
            throw Violation{u"the result should be %1"_s.arg(qt(Type{out().element, shape}.text()))};
    }

    void checkAxis() const
    {
        must(axis() >= 0 && (!in().isRanked || axis() < std::max<std::int64_t>(rank(), 1)), "axis is out of range");
    }

    void broadcast(std::size_t operandCount) const
    {
        Integers shape;
        bool isRanked = false;
        for (std::size_t position = 0; position < operandCount; ++position) {
            const Type& type = in(position);
            if (!type.isRanked)
                continue;
            must(!isRanked || type.shape.size() == shape.size() || !m_isStrict, "the operands must have one rank");
            isRanked = true;
            shape.insert(shape.begin(), std::max(shape.size(), type.shape.size()) - shape.size(), 1);
            auto joint = shape.rbegin();
            for (auto own = type.shape.rbegin(); own != type.shape.rend(); ++own, ++joint) {
                must(*own == 1 || *joint == 1 || agree(*own, *joint), "the operands' shapes do not broadcast");
                if (*joint == 1 || (*joint == kDynamic && *own != 1))
                    *joint = *own;
            }
        }
        if (isRanked)
            outputIs(shape);
    }

    void unary() const
    {
        sameElement();
        broadcast(1);
    }

    void comparison() const
    {
        must(in().element == in(1).element, "the operands must have one element type");
        broadcast(2);
    }

    void binary() const
    {
        comparison();
        sameElement();
    }

    void identity() const
    {
        const auto isVariable = [&](Index value) { return m_program.values[value].variable != kNone; };
        if (isVariable(m_op.operands[0]) || isVariable(m_op.results[0]))
            must(typesAgree(in(), out()), "the value must have the variable's type");
    }

    void select() const
    {
        must(in(1).element == out().element && in(2).element == out().element,
             "both choices must have the result's element type");
        broadcast(3);
    }

    void mul() const
    {
        comparison();
        if (out().element->isInteger() && in().element->isInteger())
            must(in().element->bits <= out().element->bits, "the result must be at least as wide as the operands");
        else
            sameElement();
        const Index shift = operandFor("shift");
        must(shift == kNone || typeOf(shift).element->name == "INT8", "shift must be INT8");
        must(!out().element->isFloat() || known("shift").value_or(Integers{0}) == Integers{0},
             "shift must be 0 for floating-point operands");
    }

    void clamp() const
    {
        unary();
        const bool isOld = m_op.find("min_fp") != nullptr;
        const Scalar least = m_op.get<Scalar>(isOld ? "min_fp" : "min_val");
        const Scalar most = m_op.get<Scalar>(isOld ? "max_fp" : "max_val");
        must(least.element && most.element, "the bounds are of a type that cannot be decoded");
        if (in().element->isFloat())
            must(least.toFloat() <= most.toFloat(), "the lower bound must not exceed the upper, and none be NaN");
        else
            must(isOld ? m_op.numbers("min_int") <= m_op.numbers("max_int") : least.content <= most.content,
                 "the lower bound must not exceed the upper");
    }

    void argmax() const
    {
        must(out().element->isInteger(), "the result must be of an integer type");
        must(axis() >= 0 && (!in().isRanked || axis() < rank()), "axis is out of range");
        Integers shape = in().shape;
        if (in().isRanked) {
            shape.erase(shape.begin() + axis());
            outputIs(shape);
        }
    }

    void reduction() const
    {
        checkAxis();
        sameElement();
        Integers shape = in().shape;
        if (!shape.empty())
            shape[axis()] = 1;
        if (in().isRanked)
            outputIs(shape);
        must(!out().isRanked || axis() < std::max<std::int64_t>(std::ssize(out().shape), 1), "axis is out of range");
        must(agree(extent(out(), axis()), 1), "the result must have the extent 1 on the axis");
    }

    void reverse() const
    {
        checkAxis();
        sameElement();
        sameShape();
    }

    void dim() const
    {
        must(axis() >= 0 && (!in().isRanked || axis() < rank()), "axis is out of range");
        must(out().elementCount() == 1, "the result must be a shape of length 1");
    }

    /// The extent that a window leaves of `size`, with the padding of spatial axis `axis`.
    std::int64_t slide(std::int64_t size, std::int64_t span, const Integers& pad, const Integers& stride,
                       std::size_t axis) const
    {
        if (size == kDynamic)
            return kDynamic;
        const std::int64_t travel = size + pad[2 * axis] + pad[2 * axis + 1] - span;
        mustIn22(travel % stride[axis] == 0, "the padded input less the window is not a multiple of the stride");
        must(travel >= 0, "the window is larger than the padded input");
        return travel / stride[axis] + 1;
    }

    void accumulator(std::initializer_list<std::string_view> allowed, std::string_view field) const
    {
        const std::string_view word = m_op.get<Word>(field).name;
        must(!m_op.find(field) || word == "UNKNOWN" || isOneOf(word, allowed), "does not suit the input's type", field);
    }

    void pool() const
    {
        const Integers kernel = window("kernel", 2, 1);
        const Integers stride = window("stride", 2, 1);
        const Integers pad = window("pad", 4, 0);
        Integers shape{extent(in(), 0), kDynamic, kDynamic, extent(in(), 3)};
        for (std::size_t axis = 0; axis < 2; ++axis) {
            must(std::max(pad[2 * axis], pad[2 * axis + 1]) < kernel[axis], "pad must be less than kernel");
            shape[axis + 1] = slide(extent(in(), axis + 1), kernel[axis], pad, stride, axis);
        }
        outputIs(shape);
        const bool isAverage = m_op.signature->gains == "acc_type";
        sameElement();
        if (!isAverage)
            return;
        const Element& element = *in().element;
        must(m_isStrict || isOneOf(element.name, {"INT8", "INT16", "FP16", "BF16", "FP32"}),
             "the input's element type cannot be averaged");
        for (const std::string_view field : {"acc_type", "accum_dtype"}) {
            if (!element.isFloat())
                accumulator({"INT32"}, field);
            else if (element.name == "FP16" || element.bits == 8)
                accumulator({"FP16", "FP32"}, field);
            else
                accumulator({"FP32"}, field);
        }
    }

    void convolutionTypes() const
    {
        const Element& input = *in().element;
        const Element& weight = *in(1).element;
        must(input.isFloat() == weight.isFloat(), "input and weight must both be floating-point, or neither");
        must(m_isStrict || weight.isFloat() || isOneOf(weight.name, {"INT4", "INT8"}),
             "integer weights must be INT4 or INT8");
        const bool isFloat8 = input.isFloat() && std::min(input.bits, weight.bits) == 8;
        mustIn22(!isFloat8 || &input == &weight, "8-bit floating-point input and weight must have one type");
        mustIn22(!in(2).element->isFloat() || !out().element->isFloat() || in(2).element == out().element,
                 "a floating-point bias must have the result's element type");
        if (!input.isFloat())
            accumulator({input.bits == 16 ? "INT48" : "INT32"}, "acc_type");
        else if (isFloat8 || input.name == "FP16")
            accumulator({"FP16", "FP32"}, "acc_type");
        else
            accumulator({"FP32"}, "acc_type");
    }

    void convolution() const
    {
        convolutionTypes();
        const std::size_t fullRank = parseNumber<std::size_t>(m_op.form->operands[0].constraints[0]).value_or(2);
        const std::int64_t channels = extent(out(), fullRank - 1);
        must(agree(extent(in(2), 0), channels) || extent(in(2), 0) == 1,
             "the bias must have one item, or one for each output channel");
        const bool isDepthwise = m_op.is("DEPTHWISE_CONV2D");
        must(agree(extent(in(), fullRank - 1), extent(in(1), isDepthwise ? 2 : fullRank - 1)),
             "input and weight must have the same number of input channels");
        must(agree(isDepthwise ? product(extent(in(1), 2), extent(in(1), 3)) : extent(in(1), 0), channels),
             "the result must have a channel for each filter of the weight");
        must(agree(extent(in(), 0), extent(out(), 0)), "the result must have the input's batch size");
        if (fullRank == 2)
            return;

        const auto axes = static_cast<std::int64_t>(fullRank - 2);
        const bool isTransposed = m_op.find("out_pad") != nullptr;
        const Integers stride = window("stride", axes, 1);
        const Integers pad = isTransposed ? window("out_pad", 4, -kLargestExtent) : window("pad", 2 * axes, 0);
        const Integers dilation = isTransposed ? Integers() : window("dilation", axes, 1);
        must(m_isStrict || lengthOf("output_shape") <= 4, "output_shape has the wrong number of items");
        Integers shape(fullRank, kDynamic);
        for (std::int64_t axis = 0; axis < axes; ++axis) {
            const std::int64_t size = extent(in(), axis + 1);
            const std::int64_t kernel = extent(in(1), isDepthwise ? axis : axis + 1);
            if (kernel == kDynamic)
                continue;
            if (!isTransposed) {
                shape[axis + 1] = slide(size, (kernel - 1) * dilation[axis] + 1, pad, stride, axis);
                continue;
            }
            mustIn22(std::min(pad[2 * axis], pad[2 * axis + 1]) > -kernel, "out_pad must take less than the kernel");
            if (size != kDynamic)
                shape[axis + 1] = derived((size - 1) * stride[axis] + pad[2 * axis] + pad[2 * axis + 1] + kernel);
        }
        outputIs(shape);
    }

    /// A computed extent, which must not be taken for a dynamic one.
    std::int64_t derived(std::int64_t size) const
    {
        must(size > 0 || (size == 0 && !m_isStrict), "the result would have no elements");
        return size;
    }

    void matmul() const
    {
        must(in().element == in(1).element || (in().element->isFloat() && in(1).element->isFloat()),
             "the operands must have one element type");
        must(agree(extent(in(), 2), extent(in(1), 1)), "A must have as many columns as B has rows");
        const std::int64_t left = extent(in(), 0);
        const std::int64_t right = extent(in(1), 0);
        must(agree(left, right) || std::min(left, right) == 1, "the operands must have one batch size");
        const bool isOpen = std::min(left, right) == kDynamic && std::max(left, right) <= 1;
        outputIs({isOpen ? kDynamic : std::max(left, right), extent(in(), 1), extent(in(1), 2)});
    }

    void fft2d() const
    {
        for (const Type* other : {&in(1), &out(), &out(1)})
            must(typesAgree(in(), *other), "all operands and results must have one type");
        fourierInput();
    }

    void rfft2d() const
    {
        must(typesAgree(out(), out(1)), "both results must have one type");
        sameElement();
        fourierInput();
        const std::int64_t width = extent(in(), 2);
        outputIs({extent(in(), 0), extent(in(), 1), width == kDynamic ? width : width / 2 + 1});
    }

    void fourierInput() const
    {
        must(in().element->isFloat(), "the input must be of a floating-point type");
        for (const std::int64_t size : {extent(in(), 1), extent(in(), 2)})
            mustIn22(size == kDynamic || (size & (size - 1)) == 0, "height and width must be powers of two");
    }

    void concat() const
    {
        must(!m_op.operands.empty(), "there is nothing to join");
        std::optional<Integers> shape;
        for (const Index operand : m_op.operands) {
            const Type& type = typeOf(operand);
            must(type.element == out().element, "the operands must have the result's element type");
            if (!type.isRanked)
                continue;
            must(axis() >= 0 && axis() < std::ssize(type.shape), "axis is out of range");
            if (!shape)
                (shape = type.shape).value()[axis()] = 0;
            must(shape->size() == type.shape.size(), "the operands must have one rank");
            for (std::int64_t position = 0; position < std::ssize(*shape); ++position) {
                std::int64_t& joint = (*shape)[position];
                const std::int64_t own = type.shape[position];
                must(position == axis() || agree(joint, own), "the operands may differ only on the axis");
                if (position != axis())
                    joint = std::max(joint, own);
                else
                    joint = std::min(joint, own) == kDynamic ? kDynamic : joint + own;
            }
        }
        if (!shape)
            return;
        if (!std::ranges::all_of(m_op.operands, [&](Index operand) { return typeOf(operand).isRanked; }))
            (*shape)[axis()] = kDynamic;
        outputIs(*shape);
    }

    void needsRank() const { mustIn22(!in().isRanked || rank() > 0, "the input must have a rank of 1 or more"); }

    void pad() const
    {
        needsRank();
        must(m_isStrict || (in().isRanked && out().isRanked), "input and result must have a rank");
        sameElement();
        const Index value = operandFor("pad_const");
        must(value == kNone || typeOf(value).element == in().element, "pad_const must have the input's element type");
        const std::optional<Integers> padding = geometry("padding", perAxis(2));
        if (!in().isRanked)
            return;
        Integers shape(rank(), kDynamic);
        outputIs(shape);
        must(!padding || allAtLeast(*padding, kDynamic), "padding must not be negative");
        for (std::int64_t axis = 0; padding && axis < rank(); ++axis) {
            if (in().shape[axis] != kDynamic)
                shape[axis] = derived(in().shape[axis] + (*padding)[2 * axis] + (*padding)[2 * axis + 1]);
        }
        outputIs(shape);
    }

    void reshape() const
    {
        sameElement();
        must(m_isStrict || out().isRanked, "the result must have a rank");
        const std::optional<Integers> shape =
            geometry("new_shape", out().isRanked ? std::ssize(out().shape) : kDynamic);
        const std::int64_t count = in().elementCount();
        must(agree(count, out().elementCount()), "the result must have as many elements as the input");
        if (!shape)
            return;
        must(allAtLeast(*shape, kDynamic) && std::ranges::count(*shape, kDynamic) <= 1,
             "the new shape may have one extent of -1, and no other negative one");
        outputIs(*shape);
        Type fixed{in().element, *shape};
        const bool isPartial = std::erase(fixed.shape, kDynamic) > 0;
        must(count == kDynamic || (isPartial ? fixed.elementCount() <= count : fixed.elementCount() == count),
             "the new shape must have as many elements as the input");
    }

    void slice() const
    {
        needsRank();
        sameElement();
        const std::optional<Integers> start = geometry("start", perAxis());
        const std::optional<Integers> size = geometry("size", perAxis());
        for (std::int64_t axis = 0; start && size && axis < rank(); ++axis) {
            must(in().shape[axis] == kDynamic || (*start)[axis] + (*size)[axis] <= in().shape[axis],
                 "the slice must lie inside the input");
        }
        must(!start || allAtLeast(*start, kDynamic), "start must not be negative");
        if (in().isRanked)
            outputIs(size.value_or(Integers(rank(), kDynamic)));
    }

    void tile() const
    {
        needsRank();
        sameElement();
        const std::optional<Integers> multiples =
            geometry("multiples", in().isRanked || !out().isRanked ? perAxis() : std::ssize(out().shape));
        must(!multiples || (allAtLeast(*multiples, kDynamic) && std::ranges::count(*multiples, 0) == 0),
             "multiples must be positive, or -1");
        if (!in().isRanked)
            return;
        Integers shape = multiples.value_or(Integers(rank(), kDynamic));
        std::ranges::transform(in().shape, shape, shape.begin(), product);
        outputIs(shape);
    }

    void transpose() const
    {
        needsRank();
        sameElement();
        const Integers perms = m_op.numbers("perms");
        Integers axes(in().isRanked ? rank() : perms.size());
        std::iota(axes.begin(), axes.end(), 0);
        Integers sorted = perms;
        std::ranges::sort(sorted);
        must(sorted == axes, "perms must name each axis once");
        std::ranges::transform(perms, axes.begin(), [&](std::int64_t axis) { return extent(in(), axis); });
        outputIs(axes);
    }

    void gather() const
    {
        sameElement();
        must(agree(extent(in(), 0), extent(in(1), 0)), "values and indices must have one batch size");
        outputIs({std::max(extent(in(), 0), extent(in(1), 0)), extent(in(1), 1), extent(in(), 2)});
    }

    void scatter() const
    {
        const std::int64_t batch = std::max(extent(in(), 0), extent(in(1), 0));
        const std::int64_t updates = std::max(extent(in(1), 1), extent(in(2), 1));
        const std::int64_t rows = std::max(extent(in(), 1), extent(out(), 1));
        sameElement();
        must(agree(extent(in(), 0), extent(in(1), 0))
                 && typesAgree(in(2), {in().element, {batch, extent(in(1), 1), extent(in(), 2)}}),
             "values, indices and input do not fit one another");
        outputIs({std::max(batch, extent(in(2), 0)), extent(in(), 1), std::max(extent(in(), 2), extent(in(2), 2))});
        mustIn22(rows == kDynamic || updates <= rows, "TOSA 1.0 allows no more indices than there are rows");
    }

    void resize() const
    {
        const std::optional<Integers> scale = geometry("scale", 4);
        const std::optional<Integers> offset = geometry("offset", 2);
        const std::optional<Integers> border = geometry("border", 2);
        if (!scale)
            return;
        must(allAtLeast(*scale, 1), "scale must be positive");
        Integers shape{extent(in(), 0), kDynamic, kDynamic, extent(in(), 3)};
        for (std::size_t axis = 0; offset && border && axis < 2; ++axis) {
            // MLIR lets an extent of 1 broadcast.
            if (const std::int64_t size = extent(in(), axis + 1); size > 1) {
                const std::int64_t travel = (size - 1) * (*scale)[2 * axis] - (*offset)[axis] + (*border)[axis];
                mustIn22(travel % (*scale)[2 * axis + 1] == 0, "scale, offset and border give no whole output size");
                shape[axis + 1] = derived(travel / (*scale)[2 * axis + 1] + 1);
            }
        }
        outputIs(shape);
    }

    void table() const
    {
        const auto follows = [&](std::int64_t input, std::int64_t result) {
            return m_isStrict ? result == kDynamic || result == input : agree(input, result);
        };
        must(!in().isRanked || !out().isRanked || std::ranges::equal(in().shape, out().shape, follows),
             "the result must have the input's shape");
        const std::int64_t length = in().element->bits == 8 ? 256 : 513;
        must(agree(lengthOf("table"), length), "the table must have 256 entries for 8 bits, and 513 for 16");
    }

    void rescale() const
    {
        must(in().element->isInteger() && out().element->isInteger(), "input and result must be integers");
        sameShape();
        const Index multiplier = operandFor("multiplier");
        if (multiplier != kNone) {
            must(typeOf(multiplier).element->name == (m_op.get<bool>("scale32") ? "INT32" : "INT16"),
                 "the multiplier must be INT32 with scale32, and INT16 without");
            must(typeOf(operandFor("shift")).element->name == "INT8", "shift must be INT8");
        }
        const bool isPerChannel = m_op.get<bool>("per_channel");
        must(!isPerChannel || !in().isRanked || rank() > 0, "per_channel needs a rank of 1 or more");
        const std::int64_t channels = isPerChannel ? extent(in(), rank() - 1) : 1;
        const bool isOpen = channels == kDynamic && !(m_isStrict && in().isRanked);
        for (const std::string_view field : {"multiplier", "shift"})
            must(lengthOf(field) != 0 && (lengthOf(field) == channels || isOpen),
                 "must have one item, or with per_channel one a channel", field);
        must(agree(lengthOf("multiplier"), lengthOf("shift")), "there must be a shift for each multiplier");
        const bool roundsTwice =
            m_op.get<bool>("double_round") || m_op.get<Word>("rounding_mode").name == "DOUBLE_ROUND";
        must(!roundsTwice || m_op.get<bool>("scale32"), "double rounding needs scale32");
    }

    void listsAgree(std::span<const Index> one, std::span<const Index> other, const char* cause) const
    {
        const auto same = [&](Index left, Index right) { return typesAgree(typeOf(left), typeOf(right)); };
        must(std::ranges::equal(one, other, same), cause);
    }

    void condition(const Type& type) const
    {
        must(type.element->kind == Element::Kind::Bool && agree(type.elementCount(), 1),
             "the condition must be one BOOL");
    }

    void condIf() const
    {
        condition(in());
        for (const Index index : m_op.bodies) {
            const Body& body = m_program.bodies[index];
            listsAgree(std::span(m_op.operands).subspan(1), body.arguments,
                       "a branch takes other types than it is given");
            listsAgree(m_op.results, body.results, "a branch gives other types than the results have");
        }
    }

    void whileLoop() const
    {
        const Body& test = m_program.bodies[m_op.bodies[0]];
        const Body& body = m_program.bodies[m_op.bodies[1]];
        condition(typeOf(test.results[0]));
        for (const auto* values : {&m_op.results, &test.arguments, &body.arguments, &body.results})
            listsAgree(m_op.operands, *values, "operands, results and both graphs must have the same types");
    }

    void shapeArithmetic() const
    {
        for (const Index operand : m_op.operands)
            must(typeOf(operand) == out(), "operands and result must have one length");
    }

    void concatShape() const
    {
        std::int64_t length = 0;
        for (const Index operand : m_op.operands)
            length += typeOf(operand).elementCount();
        must(!m_op.operands.empty() && length == out().elementCount(), "the result must be as long as all operands");
    }

    void sliceShape() const
    {
        const std::optional<Integers> start = m_program.constantOf(m_op.operands[1]);
        const std::optional<Integers> size = m_program.constantOf(m_op.operands[2]);
        must(!size || size->front() == out().elementCount(), "the result must be as long as size says");
        must(out().elementCount() > 0, "size must be positive");
        must(!start || (start->front() >= 0 && start->front() <= in().elementCount() - out().elementCount()),
             "the slice must lie inside the input");
    }

    void scaledBlocks(const Type& data, const Type& scale) const
    {
        constexpr std::int64_t kBlock = 32;
        must(m_op.get<Word>("block_size").name == "BLOCK_SIZE_32", "block_size must be 32");
        must(isOneOf(data.element->name, {"FP8E4M3", "FP8E5M2", "FP6E2M3", "FP6E3M2", "FP4E2M1", "MXINT8"})
                 && scale.element->name == "FP8UE8M0",
             "the data must be of a block-scaled type, and the scales FP8UE8M0");
        must(!(data.isRanked && data.shape.empty()) && !(scale.isRanked && scale.shape.empty()),
             "data and scales must have a rank of 1 or more");
        if (!data.isRanked)
            return;
        Integers shape = data.shape;
        must(shape.back() == kDynamic || shape.back() % kBlock == 0, "the last extent must be a multiple of 32");
        shape.back() = shape.back() == kDynamic ? kDynamic : shape.back() / kBlock;
        must(hasShape(scale, shape), "there must be one scale for each block");
    }

    void blockCast() const
    {
        const bool isToBlocks = m_op.results.size() == 2;
        scaledBlocks(isToBlocks ? out() : in(), isToBlocks ? out(1) : in(1));
        must(isOneOf((isToBlocks ? in() : out()).element->name, {"FP32", "BF16"}),
             "the plain side must be FP32 or BF16");
        sameShape();
    }

    void blockMatmul() const
    {
        scaledBlocks(in(), in(1));
        scaledBlocks(in(2), in(3));
        must(in().element == in(2).element && agree(extent(in(), 2), extent(in(2), 2))
                 && (extent(in(2), 0) == 1 || agree(extent(in(), 0), extent(in(2), 0))),
             "the operands do not fit one another");
        must(out().element->name == "FP32", "the result must be FP32");
        outputIs({extent(in(), 0), extent(in(), 1), extent(in(2), 1)});
    }

    const Program& m_program;
    const Operation& m_op;
    bool m_isStrict;
};

QString typeList(const Program& program, const std::vector<Index>& values)
{
    constexpr std::size_t kShown = 6;
    QStringList types;
    for (const Index value : std::span(values).first(std::min(values.size(), kShown)))
        types << elided(qt(program.values[value].type.text()), 80);
    return u'(' + types.join(u", "_s) + (values.size() > kShown ? u", …)"_s : u")"_s);
}

} // namespace

QString whyIllTyped(const Program& program, const Operation& operation, Mlir mlir)
{
    try {
        Rules(program, operation, mlir).check();
    } catch (const Violation& violation) {
        return u"%1; its types are %2 -> %3"_s.arg(violation.cause, typeList(program, operation.operands),
                                                   typeList(program, operation.results));
    }
    return {};
}

} // namespace irscope::tosa
