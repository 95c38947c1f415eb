#include "model/formats/tosa/type_rules.h"

#include <algorithm>
#include <map>

namespace irscope::tosa {
namespace {

using program::require;

bool hasShape(const Type& type, const Shape& shape)
{
    return !type.isRanked || program::mayEqual(type.shape, shape);
}

bool shapesAgree(const Type& one, const Type& other)
{
    return !other.isRanked || hasShape(one, other.shape);
}

bool typesAgree(const Type& one, const Type& other)
{
    return one.dtype == other.dtype && shapesAgree(one, other);
}

Dim extent(const Type& type, std::size_t axis)
{
    return axis < type.shape.size() ? type.shape[axis] : Dim::unknown();
}

Shape unknownShape(std::size_t rank)
{
    Shape shape(rank, Dim::unknown());
    return shape;
}

/// Whether two counts, each -1 if it is not known, may be the same.
bool countsAgree(std::int64_t one, std::int64_t other)
{
    return one == other || one < 0 || other < 0;
}

bool allAtLeast(const Ints& numbers, std::int64_t least)
{
    return std::ranges::all_of(numbers, [&](std::int64_t number) { return number >= least; });
}

bool isOneOf(DType dtype, std::initializer_list<DType> dtypes)
{
    return std::ranges::find(dtypes, dtype) != dtypes.end();
}

/// One method for each "rule" of signatures.json. They leave alone which element types an operator
/// takes, since that depends on the profile.
class Rules {
public:
    Rules(const TosaProgram& program, const Operation& operation, Mlir mlir)
        : m_program(program)
        , m_operation(operation)
        , m_op(operatorOf(operation))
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
        roles(m_op.signature->operands, m_operation.operands);
        roles(m_op.signature->results, m_operation.results);
        enums();
        zeroPoints();
        if (!m_op.definition->rule.empty())
            (this->*kRules.at(m_op.definition->rule))();
    }

private:
    /// For what has a meaning in 0.x, and is no longer allowed.
    void requireIn22(bool holds, const char* cause) const { require(holds || !m_isStrict, cause); }

    const Type& typeOf(Index value) const { return m_program.values[value].type; }
    const Type& in(std::size_t position = 0) const { return typeOf(m_operation.operands[position]); }
    const Type& out(std::size_t position = 0) const { return typeOf(m_operation.results[position]); }
    std::int64_t rank() const { return in().rank(); }
    std::int64_t axis() const { return m_op.integer("axis"); }

    /// Of an attribute, or of the operand that it has become. -1 if it is not known.
    std::int64_t lengthOf(std::string_view field) const
    {
        const Index operand = operandFor(m_operation, field);
        return operand == kNone ? std::ssize(m_op.integers(field)) : elementCount(typeOf(operand));
    }

    /// Absent unless it is constant. A length of -1 allows any.
    std::optional<Ints> geometry(const char* field, std::int64_t length) const
    {
        require(length < 0 || lengthOf(field) == length, "%1 has the wrong number of items", field);
        std::optional<Ints> numbers = m_program.integersOf(m_operation, field);
        const auto isSmall = [](std::int64_t number) { return std::in_range<std::int32_t>(number); };
        require(!numbers || std::ranges::all_of(*numbers, isSmall), "%1 must hold 32-bit numbers", field);
        return numbers;
    }

    std::int64_t perAxis(std::int64_t items = 1) const { return in().isRanked ? items * rank() : -1; }

    void constraint(const char* role, std::string_view word, const Type& type) const
    {
        if (const std::optional<std::int64_t> wanted = parseNumber<std::int64_t>(word))
            require(type.isRanked ? type.rank() == *wanted : m_isStrict, "%1 has the wrong rank", role);
        require(word != "one" || hasShape(type, {1}), "%1 must have the shape [1]", role);
        require(word != "bool" || type.dtype == DType::Bool, "%1 must be BOOL", role);
        require(word != "float" || type.dtype.isFloat(), "%1 must be of a floating-point type", role);
        require(word != "index" || type.dtype == DType::Int32 || (m_isStrict && type.dtype == DType::Int64),
                "%1 must be INT32", role);
    }

    void roles(const std::vector<Role>& roles, const std::vector<Index>& values) const
    {
        const std::string_view rule = m_op.definition->rule;
        const bool takesEmpty = !m_isStrict && rule != "convolution" && rule != "pool" && rule != "reshape";
        for (std::size_t position = 0; position < values.size(); ++position) {
            const Role& role = *Signature::roleAt(roles, position);
            const SsaValue& value = m_program.values[values[position]];
            if (role.has("any"))
                continue;
            const char* name = role.name.c_str();
            const bool isShapeValue = isShape(value.type);
            require(isShapeValue == role.has("shape") || m_op.is("CONST"), "%1 must be a %2", name,
                    isShapeValue ? "tensor" : "shape");
            require(!isShapeValue || value.producer != kNone, "%1 must be a shape that operators compute", name);
            require(isShapeValue || takesEmpty || std::ranges::count(value.type.shape, Dim(0)) == 0,
                    "%1 has an extent of 0", name);
            for (const std::string& word : role.constraints)
                constraint(name, word, value.type);
        }
    }

    void enums() const
    {
        for (const std::string_view field : {"mode", "nan_mode", "rounding_mode", "acc_type", "block_size"}) {
            const QString word = m_op.word(field);
            require(!m_op.find(field) || (!word.isEmpty() && (word != u"UNKNOWN" || field == "nan_mode")),
                    "%1 has no known value", field.data());
        }
    }

    void zeroPoints() const
    {
        for (const MovedField& moved : m_op.definition->moved) {
            if (!moved.field.ends_with("_zp"))
                continue;
            const char* field = moved.field.c_str();
            const DType owner = typeOf(ownerOf(m_operation, moved)).dtype;
            const Index operand = operandFor(m_operation, field);
            require(operand == kNone || typeOf(operand).dtype == owner, "%1 must have the element type of its tensor",
                    field);
            const Ints values = m_program.integersOf(m_operation, field).value_or(Ints());
            if (values.empty() || values[0] == 0)
                continue;
            if (owner.isFloat()) {
                require(operand != kNone && owner.realOf(values[0]) == 0, "%1 must be 0 for a floating-point tensor",
                        field);
                continue;
            }
            const bool isUnsigned = owner.isUnsigned() || m_op.flag(moved.type + "_unsigned");
            const bool isMiddle = owner.bits() == 16 && std::abs(values[0]) == 32768;
            require(!m_isStrict || (owner.isInteger() && owner.bits() == 8) || (isMiddle && isUnsigned),
                    "%1 must be 0 unless its tensor has 8 bits, or 32768 for unsigned 16 bits", field);
        }
    }

    void sameDType() const { require(in().dtype == out().dtype, "the result must have the input's element type"); }
    void sameShape() const { require(shapesAgree(in(), out()), "the result must have the input's shape"); }

    void outputIs(const Shape& shape) const
    {
        const bool holds = hasShape(out(), shape);
        require(holds, "the result should be %1", holds ? QString() : qt(mlirText({out().dtype, shape, true})));
    }

    /// Most operators count a scalar as having one axis.
    void checkAxis(std::int64_t leastRank = 1) const
    {
        require(axis() >= 0 && (!in().isRanked || axis() < std::max(rank(), leastRank)), "axis is out of range");
    }

    void broadcast(std::size_t operandCount) const
    {
        std::optional<Shape> shape;
        for (std::size_t position = 0; position < operandCount; ++position) {
            const Type& type = in(position);
            if (!type.isRanked)
                continue;
            requireIn22(!shape || type.shape.size() == shape->size(), "the operands must have one rank");
            shape = shape ? program::broadcastShape(*shape, type.shape) : type.shape;
        }
        if (shape)
            outputIs(*shape);
    }

    void unary() const
    {
        sameDType();
        broadcast(1);
    }

    void comparison() const
    {
        require(in().dtype == in(1).dtype, "the operands must have one element type");
        broadcast(2);
    }

    void binary() const
    {
        comparison();
        sameDType();
    }

    void identity() const
    {
        const bool isAccess =
            m_program.isVariable(m_operation.operands[0]) || m_program.isVariable(m_operation.results[0]);
        require(typesAgree(in(), out()),
                isAccess ? "the value must have the variable's type" : "the result must have the input's type");
    }

    void select() const
    {
        require(in(1).dtype == out().dtype && in(2).dtype == out().dtype,
                "both choices must have the result's element type");
        broadcast(3);
    }

    void mul() const
    {
        comparison();
        if (out().dtype.isInteger() && in().dtype.isInteger())
            require(in().dtype.bits() <= out().dtype.bits(), "the result must be at least as wide as the operands");
        else
            sameDType();
        const Index shift = operandFor(m_operation, "shift");
        require(shift == kNone || typeOf(shift).dtype == DType::Int8, "shift must be INT8");
        require(in().dtype == DType::Int32 || m_program.integersOf(m_operation, "shift").value_or(Ints{0}) == Ints{0},
                "shift must be 0 unless the operands are INT32");
    }

    void clamp() const
    {
        unary();
        const std::string kind = m_op.find("min_val") ? "_val" : in().dtype.isFloat() ? "_fp" : "_int";
        require(!storedBytesOf(*m_op.find("min" + kind)), "the bounds are of a type that cannot be decoded");
        require(m_op.real("min" + kind) <= m_op.real("max" + kind),
                "the lower bound must not exceed the upper, and none be NaN");
    }

    void argmax() const
    {
        require(out().dtype.isInteger(), "the result must be of an integer type");
        checkAxis(0);
        Shape shape = in().shape;
        if (in().isRanked) {
            shape.erase(shape.begin() + axis());
            outputIs(shape);
        }
    }

    void reduction() const
    {
        checkAxis();
        sameDType();
        Shape shape = in().shape;
        if (!shape.empty())
            shape[axis()] = 1;
        if (in().isRanked)
            outputIs(shape);
        require(!out().isRanked || axis() < std::max<std::int64_t>(out().rank(), 1), "axis is out of range");
        require(mayEqual(extent(out(), axis()), 1), "the result must have the extent 1 on the axis");
    }

    void reverse() const
    {
        checkAxis();
        sameDType();
        sameShape();
    }

    void dim() const
    {
        checkAxis(0);
        require(elementCount(out()) == 1, "the result must be a shape of length 1");
    }

    /// The extent that a window leaves of one spatial axis.
    Dim slide(const program::WindowAxis& window, const Dim& size, const Dim& kernel) const
    {
        const std::int64_t travel = window.travel(size, kernel).number().value_or(0);
        requireIn22(travel % window.stride == 0, "the padded input less the window is not a multiple of the stride");
        require(travel >= 0, "the window is larger than the padded input");
        return window.outputExtent(size, kernel);
    }

    void accumulator(std::string_view field) const
    {
        const DType input = in().dtype;
        const DType given = dtypeNamed(m_op.word(field));
        const DType wide =
            m_op.definition->rule == "pool" && !input.isFloat() ? DType::Int32 : impliedAccumulator(input, {});
        const bool takesHalf = input == DType::Float16 || (input.isFloat() && input.bits() == 8);
        require(!m_op.find(field) || m_op.word(field) == u"UNKNOWN" || given == wide
                    || (takesHalf && given == DType::Float16),
                "%1 does not suit the input's type", field.data());
    }

    void pool() const
    {
        const Ints kernel = geometry("kernel", 2).value_or(Ints());
        require(allAtLeast(kernel, 1), "kernel must be positive");
        Shape shape{extent(in(), 0)};
        for (const program::WindowAxis& window : windowOf(m_op, 2)) {
            const std::int64_t size = kernel[shape.size() - 1];
            require(std::max(window.before, window.after) < size, "pad must be less than kernel");
            shape.push_back(slide(window, extent(in(), shape.size()), size));
        }
        shape.push_back(extent(in(), 3));
        outputIs(shape);
        sameDType();
        if (m_op.definition->gains != "acc_type")
            return;
        require(
            m_isStrict
                || isOneOf(in().dtype, {DType::Int8, DType::Int16, DType::Float16, DType::BFloat16, DType::Float32}),
            "the input's element type cannot be averaged");
        accumulator("acc_type");
        accumulator("accum_dtype");
    }

    void convolutionTypes() const
    {
        const DType input = in().dtype;
        const DType weight = in(1).dtype;
        require(input.isFloat() == weight.isFloat(), "input and weight must both be floating-point, or neither");
        require(m_isStrict || weight.isFloat() || isOneOf(weight, {DType::Int4, DType::Int8}),
                "integer weights must be INT4 or INT8");
        const bool isFloat8 = input.isFloat() && std::min(input.bits(), weight.bits()) == 8;
        requireIn22(!isFloat8 || input == weight, "8-bit floating-point input and weight must have one type");
        requireIn22(!in(2).dtype.isFloat() || !out().dtype.isFloat() || in(2).dtype == out().dtype,
                    "a floating-point bias must have the result's element type");
        accumulator("acc_type");
    }

    void convolution() const
    {
        convolutionTypes();
        const std::size_t last = parseNumber<std::size_t>(m_op.signature->operands[0].constraints[0]).value_or(2) - 1;
        const Dim channels = extent(out(), last);
        const bool isDepthwise = m_op.is("DEPTHWISE_CONV2D");
        require(mayEqual(extent(in(2), 0), channels) || extent(in(2), 0) == 1,
                "the bias must have one item, or one for each output channel");
        require(mayEqual(extent(in(), last), extent(in(1), isDepthwise ? 2 : last)),
                "input and weight must have the same number of input channels");
        require(mayEqual(isDepthwise ? extent(in(1), 2) * extent(in(1), 3) : extent(in(1), 0), channels),
                "the result must have a channel for each filter of the weight");
        require(mayEqual(extent(in(), 0), extent(out(), 0)), "the result must have the input's batch size");
        if (last == 1)
            return;

        require(m_isStrict || lengthOf("output_shape") <= 4, "output_shape has the wrong number of items");
        Shape shape = unknownShape(last + 1);
        std::size_t axis = 1;
        for (const program::WindowAxis& window : windowOf(m_op, last - 1)) {
            const Dim size = extent(in(), axis);
            const Dim kernel = extent(in(1), isDepthwise ? axis - 1 : axis);
            const bool isTransposed = m_op.find("out_pad") != nullptr;
            requireIn22(!isTransposed || mayReach(kernel, std::max(window.before, window.after) + 1),
                        "out_pad must take less than the kernel");
            shape[axis++] =
                isTransposed ? nonEmpty(window.transposedExtent(size, kernel)) : slide(window, size, kernel);
        }
        outputIs(shape);
    }

    Dim nonEmpty(const Dim& size) const
    {
        require(mayReach(size, m_isStrict ? 1 : 0), "the result would have no elements");
        return size;
    }

    void matmul() const
    {
        require(in().dtype == in(1).dtype || (in().dtype.isFloat() && in(1).dtype.isFloat()),
                "the operands must have one element type");
        require(mayEqual(extent(in(), 2), extent(in(1), 1)), "A must have as many columns as B has rows");
        outputIs({program::broadcastShape({extent(in(), 0)}, {extent(in(1), 0)}).front(), extent(in(), 1),
                  extent(in(1), 2)});
    }

    void fft2d() const
    {
        for (const Type* other : {&in(1), &out(), &out(1)})
            require(typesAgree(in(), *other), "all operands and results must have one type");
        fourierInput();
    }

    void rfft2d() const
    {
        require(typesAgree(out(), out(1)), "both results must have one type");
        sameDType();
        fourierInput();
        outputIs({extent(in(), 0), extent(in(), 1), floorDiv(extent(in(), 2), 2) + 1});
    }

    void fourierInput() const
    {
        require(in().dtype.isFloat(), "the input must be of a floating-point type");
        for (const std::int64_t size : extentsOf({extent(in(), 1), extent(in(), 2)}))
            requireIn22(size < 0 || (size & (size - 1)) == 0, "height and width must be powers of two");
    }

    void concat() const
    {
        require(!m_operation.operands.empty(), "there is nothing to join");
        std::optional<Shape> shape;
        Dim length = 0;
        for (const Index operand : m_operation.operands) {
            const Type& type = typeOf(operand);
            require(type.dtype == out().dtype, "the operands must have the result's element type");
            length = length + extent(type, axis());
            if (!type.isRanked)
                continue;
            require(axis() >= 0 && axis() < type.rank(), "axis is out of range");
            Shape& joint = shape ? *shape : shape.emplace(type.shape);
            require(joint.size() == type.shape.size(), "the operands must have one rank");
            joint[axis()] = Dim::unknown();
            require(program::mayEqual(joint, type.shape), "the operands may differ only on the axis");
            std::ranges::transform(joint, type.shape, joint.begin(), program::moreSpecific);
        }
        if (shape) {
            (*shape)[axis()] = length;
            outputIs(*shape);
        }
    }

    /// For the operators that move elements.
    void movement() const
    {
        requireIn22(!in().isRanked || rank() > 0, "the input must have a rank of 1 or more");
        sameDType();
    }

    void pad() const
    {
        movement();
        require(m_isStrict || (in().isRanked && out().isRanked), "input and result must have a rank");
        const Index value = operandFor(m_operation, "pad_const");
        require(value == kNone || typeOf(value).dtype == in().dtype, "pad_const must have the input's element type");
        const std::optional<Ints> padding = geometry("padding", perAxis(2));
        if (!in().isRanked)
            return;
        require(!padding || allAtLeast(*padding, -1), "padding must not be negative");
        Shape shape = unknownShape(rank());
        for (std::int64_t axis = 0; padding && axis < rank(); ++axis)
            shape[axis] = nonEmpty(in().shape[axis] + (*padding)[2 * axis] + (*padding)[2 * axis + 1]);
        outputIs(shape);
    }

    void reshape() const
    {
        sameDType();
        require(m_isStrict || out().isRanked, "the result must have a rank");
        std::optional<Ints> shape = geometry("new_shape", out().isRanked ? out().rank() : -1);
        const std::int64_t count = elementCount(in());
        require(countsAgree(count, elementCount(out())), "the result must have as many elements as the input");
        if (!shape)
            return;
        require(allAtLeast(*shape, -1) && std::ranges::count(*shape, -1) <= 1,
                "the new shape may have one extent of -1, and no other negative one");
        outputIs(shapeFrom(*shape));
        const bool isPartial = std::erase(*shape, -1) > 0;
        const std::int64_t fixed = Tensor{.shape = *shape}.elementCount();
        require(count < 0 || (isPartial ? fixed <= count : fixed == count),
                "the new shape must have as many elements as the input");
    }

    void slice() const
    {
        movement();
        const std::optional<Ints> start = geometry("start", perAxis());
        const std::optional<Ints> size = geometry("size", perAxis());
        for (std::int64_t axis = 0; start && size && axis < rank(); ++axis)
            require(mayReach(in().shape[axis], (*start)[axis] + (*size)[axis]), "the slice must lie inside the input");
        require(!start || allAtLeast(*start, -1), "start must not be negative");
        if (in().isRanked)
            outputIs(size ? shapeFrom(*size) : unknownShape(rank()));
    }

    void tile() const
    {
        movement();
        const std::optional<Ints> multiples =
            geometry("multiples", in().isRanked || !out().isRanked ? perAxis() : out().rank());
        require(!multiples || (allAtLeast(*multiples, -1) && std::ranges::count(*multiples, 0) == 0),
                "multiples must be positive, or -1");
        if (!in().isRanked)
            return;
        Shape shape = multiples ? shapeFrom(*multiples) : unknownShape(rank());
        std::ranges::transform(in().shape, shape, shape.begin(), std::multiplies<>());
        outputIs(shape);
    }

    void transpose() const
    {
        movement();
        const Ints perms = m_op.integers("perms");
        Ints sorted = perms;
        std::ranges::sort(sorted);
        require(sorted == program::axesBetween(0, in().isRanked ? rank() : std::ssize(perms)),
                "perms must name each axis once");
        Shape shape(perms.size());
        std::ranges::transform(perms, shape.begin(), [&](std::int64_t axis) { return extent(in(), axis); });
        outputIs(shape);
    }

    /// The extent that several operands must share.
    static Dim shared(std::initializer_list<Dim> extents, const char* cause)
    {
        Dim known = Dim::unknown();
        for (const Dim& it : extents) {
            require(mayEqual(known, it), cause);
            known = moreSpecific(known, it);
        }
        return known;
    }

    void gather() const
    {
        sameDType();
        outputIs({shared({extent(in(), 0), extent(in(1), 0)}, "values and indices must have one batch size"),
                  extent(in(1), 1), extent(in(), 2)});
    }

    void scatter() const
    {
        const char* misfit = "values, indices and input do not fit one another";
        sameDType();
        require(in(2).dtype == in().dtype, misfit);
        const Dim updates = shared({extent(in(1), 1), extent(in(2), 1)}, misfit);
        outputIs({shared({extent(in(), 0), extent(in(1), 0), extent(in(2), 0)}, misfit), extent(in(), 1),
                  shared({extent(in(), 2), extent(in(2), 2)}, misfit)});
        requireIn22(mayReach(moreSpecific(extent(in(), 1), extent(out(), 1)) - updates, 0),
                    "TOSA 1.0 allows no more indices than there are rows");
    }

    void resize() const
    {
        const std::optional<Ints> scale = geometry("scale", 4);
        const std::optional<Ints> offset = geometry("offset", 2);
        const std::optional<Ints> border = geometry("border", 2);
        if (!scale)
            return;
        require(allAtLeast(*scale, 1), "scale must be positive");
        Shape shape{extent(in(), 0), Dim::unknown(), Dim::unknown(), extent(in(), 3)};
        for (std::size_t axis = 0; offset && border && axis < 2; ++axis) {
            const ResizeAxis steps{(*scale)[2 * axis], (*scale)[2 * axis + 1], (*offset)[axis], (*border)[axis]};
            // MLIR lets an extent of 1 broadcast.
            if (const Dim size = extent(in(), axis + 1); size != 1) {
                requireIn22(steps.travel(size).number().value_or(0) % (*scale)[2 * axis + 1] == 0,
                            "scale, offset and border give no whole output size");
                shape[axis + 1] = nonEmpty(steps.outputExtent(size));
            }
        }
        outputIs(shape);
    }

    void table() const
    {
        sameShape();
        const auto follows = [](const Dim& input, const Dim& result) { return input.isStatic() || !result.isStatic(); };
        requireIn22(!in().isRanked || !out().isRanked || std::ranges::equal(in().shape, out().shape, follows),
                    "the result must have the input's shape");
        require(countsAgree(lengthOf("table"), in().dtype.bits() == 8 ? 256 : 513),
                "the table must have 256 entries for 8 bits, and 513 for 16");
    }

    void rescale() const
    {
        require(in().dtype.isInteger() && out().dtype.isInteger(), "input and result must be integers");
        sameShape();
        if (const Index multiplier = operandFor(m_operation, "multiplier"); multiplier != kNone) {
            require(typeOf(multiplier).dtype == (m_op.flag("scale32") ? DType::Int32 : DType::Int16),
                    "the multiplier must be INT32 with scale32, and INT16 without");
            require(typeOf(operandFor(m_operation, "shift")).dtype == DType::Int8, "shift must be INT8");
        }
        const bool isPerChannel = m_op.flag("per_channel");
        require(!isPerChannel || !in().isRanked || rank() > 0, "per_channel needs a rank of 1 or more");
        const std::int64_t channels = isPerChannel ? extent(in(), rank() - 1).number().value_or(-1) : 1;
        const bool isOpen = channels < 0 && !(m_isStrict && in().isRanked);
        for (const char* field : {"multiplier", "shift"}) {
            const std::int64_t length = lengthOf(field);
            require(length != 0 && (length == channels || isOpen),
                    "%1 must have one item, or with per_channel one a channel", field);
        }
        require(countsAgree(lengthOf("multiplier"), lengthOf("shift")), "there must be a shift for each multiplier");
        require(!roundsTwice(m_op) || m_op.flag("scale32"), "double rounding needs scale32");
    }

    void listsAgree(std::span<const Index> one, std::span<const Index> other, const char* cause) const
    {
        const auto same = [&](Index left, Index right) { return typesAgree(typeOf(left), typeOf(right)); };
        require(std::ranges::equal(one, other, same), cause);
    }

    static void condition(const Type& type)
    {
        require(type.dtype == DType::Bool && countsAgree(elementCount(type), 1), "the condition must be one BOOL");
    }

    void condIf() const
    {
        condition(in());
        for (const Index index : m_operation.regions) {
            const Region& branch = m_program.regions[index];
            listsAgree(std::span(m_operation.operands).subspan(1), branch.arguments,
                       "a branch takes other types than it is given");
            listsAgree(m_operation.results, branch.results, "a branch gives other types than the results have");
        }
    }

    void whileLoop() const
    {
        const Region& test = m_program.regions[m_operation.regions[0]];
        const Region& body = m_program.regions[m_operation.regions[1]];
        condition(typeOf(test.results[0]));
        for (const auto* values : {&m_operation.results, &test.arguments, &body.arguments, &body.results})
            listsAgree(m_operation.operands, *values, "operands, results and both graphs must have the same types");
    }

    void shapeArithmetic() const
    {
        for (const Index operand : m_operation.operands)
            require(typeOf(operand) == out(), "operands and result must have one length");
    }

    void concatShape() const
    {
        Dim length;
        for (const Index operand : m_operation.operands)
            length = length + elementCount(typeOf(operand));
        require(!m_operation.operands.empty() && length == elementCount(out()),
                "the result must be as long as all operands");
    }

    void sliceShape() const
    {
        const std::optional<Ints> start = m_program.constantOf(m_operation.operands[1]);
        const std::optional<Ints> size = m_program.constantOf(m_operation.operands[2]);
        require(!size || size->front() == elementCount(out()), "the result must be as long as size says");
        require(elementCount(out()) > 0, "size must be positive");
        require(!start || (start->front() >= 0 && start->front() <= elementCount(in()) - elementCount(out())),
                "the slice must lie inside the input");
    }

    void scaledBlocks(const Type& data, const Type& scale) const
    {
        constexpr std::int64_t kBlock = 32;
        require(m_op.word("block_size") == u"BLOCK_SIZE_32", "block_size must be 32");
        require((isBlockScaled(data.dtype) || isOneOf(data.dtype, {DType::Float8E4M3Fn, DType::Float8E5M2}))
                    && data.dtype != scale.dtype && scale.dtype == DType::Float8E8M0Fnu,
                "the data must be of a block-scaled type, and the scales FP8UE8M0");
        require(!(data.isRanked && data.shape.empty()) && !(scale.isRanked && scale.shape.empty()),
                "data and scales must have a rank of 1 or more");
        if (!data.isRanked)
            return;
        Shape shape = data.shape;
        require(shape.back().number().value_or(0) % kBlock == 0, "the last extent must be a multiple of 32");
        shape.back() = floorDiv(shape.back(), kBlock);
        require(hasShape(scale, shape), "there must be one scale for each block");
    }

    void blockCast() const
    {
        const bool isToBlocks = m_operation.results.size() == 2;
        scaledBlocks(isToBlocks ? out() : in(), isToBlocks ? out(1) : in(1));
        require(isOneOf((isToBlocks ? in() : out()).dtype, {DType::Float32, DType::BFloat16}),
                "the plain side must be FP32 or BF16");
        sameShape();
    }

    void blockMatmul() const
    {
        scaledBlocks(in(), in(1));
        scaledBlocks(in(2), in(3));
        require(in().dtype == in(2).dtype && mayEqual(extent(in(), 2), extent(in(2), 2))
                    && (extent(in(2), 0) == 1 || mayEqual(extent(in(), 0), extent(in(2), 0))),
                "the operands do not fit one another");
        require(out().dtype == DType::Float32, "the result must be FP32");
        outputIs({extent(in(), 0), extent(in(), 1), extent(in(2), 1)});
    }

    const TosaProgram& m_program;
    const Operation& m_operation;
    const TosaOperator& m_op;
    bool m_isStrict;
};

QString typeList(const TosaProgram& program, const std::vector<Index>& values)
{
    constexpr std::size_t kShown = 6;
    QStringList types;
    for (const Index value : std::span(values).first(std::min(values.size(), kShown)))
        types << elided(qt(mlirText(program.values[value].type)), 80);
    return u'(' + types.join(u", "_s) + (values.size() > kShown ? u", …)"_s : u")"_s);
}

} // namespace

program::Window windowOf(const TosaOperator& op, std::size_t spatialRank)
{
    const auto read = [&](const char* field, std::size_t length, std::optional<std::int64_t> least) {
        Ints numbers = op.find(field) ? op.integers(field) : Ints(length, 1);
        require(numbers.size() == length, "%1 has the wrong number of items", field);
        require(!least || allAtLeast(numbers, *least), least == 1 ? "%1 must be positive" : "%1 must not be negative",
                field);
        return numbers;
    };
    // out_pad extends the result, which is a negative padding.
    const bool isTransposed = op.find("out_pad") != nullptr;
    const Ints stride = read("stride", spatialRank, 1);
    const Ints pad = isTransposed ? read("out_pad", 2 * spatialRank, {}) : read("pad", 2 * spatialRank, 0);
    const Ints dilation = read("dilation", spatialRank, 1);
    const std::int64_t sign = isTransposed ? -1 : 1;
    program::Window window(spatialRank);
    for (std::size_t axis = 0; axis < spatialRank; ++axis)
        window[axis] = {stride[axis], dilation[axis], sign * pad[2 * axis], sign * pad[2 * axis + 1]};
    return window;
}

bool roundsTwice(const TosaOperator& op)
{
    return op.flag("double_round") || op.word("rounding_mode") == u"DOUBLE_ROUND";
}

QString typeError(const TosaProgram& program, const Operation& operation, Mlir mlir)
{
    try {
        Rules(program, operation, mlir).check();
    } catch (const program::TypeError& error) {
        return u"%1; its types are %2 -> %3"_s.arg(error.diagnostic().message, typeList(program, operation.operands),
                                                   typeList(program, operation.results));
    }
    return {};
}

} // namespace irscope::tosa
