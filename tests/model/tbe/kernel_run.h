#pragma once

#include "model/program/ops/elementwise.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"
#include "tests/model/tbe/tbe_support.h"

namespace irscope::test::tbe_kernels {

inline program::Ints integersOf(const QJsonValue& list)
{
    program::Ints numbers;
    for (const QJsonValue item : list.toArray())
        numbers.push_back(item.toInteger());
    return numbers;
}

/// The tensors that are present, flat.
inline QList<QJsonValue> presentTensors(const QJsonValue& list)
{
    QList<QJsonValue> tensors;
    for (const QJsonValue item : list.toArray()) {
        if (item.isArray())
            tensors << presentTensors(item);
        else if (item["shape"].isArray())
            tensors << item;
    }
    return tensors;
}

template <typename Core>
program::Array computed(Core core, const program::Arrays& operands)
{
    program::SymbolValues none;
    Progress progress;
    return program::evaluate(program::CoreOperator<Core>(std::move(core)), operands, none, progress).front();
}

inline program::Array filledWith(double number, DType dtype, const program::Ints& shape)
{
    return computed(program::Broadcast{program::shapeOf(shape)}, {program::Array::ofReals(dtype, {}, {&number, 1})});
}

/// Computes a single-operator kernel from its JSON alone, by what MindSpore's operators mean. Tensors have their
/// original shapes, and float16 is computed as float32.
class KernelRun {
public:
    /// An input that is null is a constant that only the kernel has.
    program::Arrays run(const QJsonValue& entry, program::Arrays in)
    {
        m_attributes = {};
        for (const QJsonValue attribute : entry["attrs"].toArray())
            m_attributes[attribute["name"].toString()] = attribute["value"];
        const QString type = entry["type"].toString();
        const QList<QJsonValue> inputs = presentTensors(entry["input_desc"]);
        const QString written = presentTensors(entry["output_desc"]).at(0)["dtype"].toString();
        m_dtype = number("dst_type") == 12 ? DType::Bool : DType::parse(written == "float16" ? "float32" : written);
        if (type == "Transpose")
            return {computed(program::Transpose{integersOf(inputs.at(1)["const_value"])}, {in[0]})};
        for (qsizetype at = 0; at < inputs.size(); ++at) {
            if (in[at].isNull())
                in[at] = type == "Mul" ? m_shares : filledWith(at == 1, m_dtype, integersOf(inputs[at]["ori_shape"]));
            in[at] = in[at].cast(m_dtype);
        }
        if (type != "Split")
            return {oneResult(type, in)};
        program::Arrays parts;
        const std::int64_t axis = number("axis");
        const std::int64_t size = in[0].shape()[axis] / number("output_num");
        for (std::int64_t part = 0; part < number("output_num"); ++part) {
            program::Slice slice;
            for (const std::int64_t extent : in[0].shape())
                slice.axes.push_back({0, extent});
            slice.axes[axis] = {part * size, size};
            parts.push_back(computed(slice, in));
        }
        return parts;
    }

private:
    using Array = program::Array;
    using Binary = program::Binary;
    using Unary = program::Unary;

    std::int64_t number(const char* name) const { return m_attributes[name].toInteger(); }
    program::Ints list(const char* name) const { return integersOf(m_attributes[name]); }
    Array scalar(double value) const { return filledWith(value, m_dtype, {}); }

    static Array plusPerChannel(const Array& x, const Array& bias)
    {
        program::Ints shape(x.shape().size() - 1, 1);
        shape.front() = bias.size();
        return computed(Binary{Binary::Add}, {x, bias.reshaped(shape)});
    }

    Array oneResult(const QString& type, const program::Arrays& in)
    {
        static const QHash<QString, Unary::Kind> kUnary{
            {"Relu", Unary::Relu}, {"Sigmoid", Unary::Sigmoid}, {"Tanh", Unary::Tanh},
            {"Exp", Unary::Exp},   {"Log", Unary::Log},         {"Sqrt", Unary::Sqrt},
            {"Abs", Unary::Abs},   {"Rsqrt", Unary::Rsqrt},     {"Neg", Unary::Negate}};
        static const QHash<QString, Binary::Kind> kBinary{{"Add", Binary::Add},      {"Sub", Binary::Subtract},
                                                          {"Mul", Binary::Multiply}, {"RealDiv", Binary::Divide},
                                                          {"Maximum", Binary::Max},  {"Minimum", Binary::Min}};
        if (kUnary.contains(type))
            return computed(Unary{kUnary[type]}, in);
        if (kBinary.contains(type))
            return computed(Binary{kBinary[type]}, in);
        if (type == "Cast" || type == "TransData")
            return in[0];
        if (type == "Relu6")
            return computed(Binary{Binary::Min}, {computed(Unary{Unary::Relu}, in), scalar(6)});
        if (type == "BiasAdd")
            return plusPerChannel(in[0], in[1]);
        if (type.endsWith("Conv2D"))
            return convolved(in, type != "Conv2D");
        if (type.endsWith("Pool"))
            return pooled(in, type == "MaxPool");
        if (type.endsWith("MatMul"))
            return multiplied(in);
        if (type == "BNInfer")
            return computed(program::BatchNorm{1, m_attributes["epsilon"].toDouble()}, in);
        if (type == "LayerNorm") {
            const program::Normalize norm{{number("begin_norm_axis")}, m_attributes["epsilon"].toDouble()};
            const Array scaled = computed(Binary{Binary::Multiply}, {computed(norm, {in[0]}), in[1]});
            return computed(Binary{Binary::Add}, {scaled, in[2]});
        }
        if (type.endsWith("Softmax"))
            return computed(program::Softmax{program::checkedAxis(list("axis").at(0), std::ssize(in[0].shape())),
                                             type != "Softmax"},
                            in);
        if (type.startsWith("Reduce"))
            return computed(program::Reduce{type == "ReduceMax" ? program::Combiner::Max : program::Combiner::Sum,
                                            list("axis"), m_attributes["keep_dims"].toBool(), type == "ReduceMean"},
                            in);
        if (type == "ConcatD")
            return computed(program::Concat{number("axis")}, in);
        if (type == "PadD")
            return padded(in[0]);
        if (type == "Slice") {
            program::Slice slice;
            for (std::size_t axis = 0; axis < in[0].shape().size(); ++axis)
                slice.axes.push_back({list("begin")[axis], list("size")[axis]});
            return computed(slice, in);
        }
        if (type == "StridedSlice")
            return sliced(in[0]);
        throw Failure("the test cannot run " + type);
    }

    Array convolved(const program::Arrays& in, bool isDepthwise) const
    {
        program::Conv conv{{}, isDepthwise ? in[0].shape()[1] : number("groups")};
        for (const std::size_t axis : {0, 1})
            conv.window.push_back({list("stride")[2 + axis], list("dilation")[2 + axis], list("pad_list")[2 * axis],
                                   list("pad_list")[2 * axis + 1]});
        const Array filter = isDepthwise ? computed(program::Transpose{{1, 0, 2, 3}}, {in[1]}) : in[1];
        const Array sums = computed(conv, {in[0], filter});
        return in.size() > 2 ? plusPerChannel(sums, in[2]) : sums;
    }

    /// With a filter and SAME it only sums, and leaves the shares for the Mul that follows.
    Array pooled(const program::Arrays& in, bool isMax)
    {
        const bool isSame = m_attributes["pad_mode"] == "SAME";
        program::Pool pool{isMax};
        for (const std::size_t axis : {2, 3}) {
            const std::int64_t size = pool.kernel.emplace_back(list("kernel_size")[axis]);
            const std::int64_t stride = list("strides")[axis];
            const std::int64_t extent = in[0].shape()[axis];
            const std::int64_t padding =
                isSame ? std::max<std::int64_t>((extent - 1) / stride * stride + size - extent, 0) : 0;
            pool.window.push_back({stride, 1, padding / 2, padding - padding / 2});
        }
        if (!isSame || in.size() == 1)
            return computed(pool, {in[0]});
        pool.countsPadding = true;
        const auto summed = [&](const Array& x) {
            const auto area = static_cast<double>(pool.kernel[0] * pool.kernel[1]);
            return computed(Binary{Binary::Multiply}, {computed(pool, {x}), scalar(area)});
        };
        m_shares = computed(Binary{Binary::Divide}, {scalar(1), summed(filledWith(1, m_dtype, in[0].shape()))});
        return summed(in[0]);
    }

    Array multiplied(const program::Arrays& in) const
    {
        const program::Transpose swap{in[0].shape().size() == 2 ? program::Ints{1, 0} : program::Ints{0, 2, 1}};
        const Array first = m_attributes["transpose_x1"].toBool() ? computed(swap, {in[0]}) : in[0];
        const Array product = computed(program::MatMul{m_attributes["transpose_x2"].toBool()}, {first, in[1]});
        return in.size() > 2 ? computed(Binary{Binary::Add}, {product, in[2]}) : product;
    }

    Array padded(const Array& x) const
    {
        program::Pad pad;
        for (const QJsonValue pair : m_attributes["paddings"].toArray()) {
            pad.before.emplace_back(integersOf(pair).at(0));
            pad.after.emplace_back(integersOf(pair).at(1));
        }
        return computed(pad, {x, scalar(0)});
    }

    Array sliced(const Array& x) const
    {
        program::Slice slice;
        for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
            const std::int64_t step = list("strides")[axis];
            const std::int64_t end = list("end")[axis] + (list("end")[axis] < 0 ? x.shape()[axis] : 0);
            const std::int64_t distance = std::abs(end - list("begin")[axis]);
            slice.axes.push_back({list("begin")[axis], (distance - 1) / std::abs(step) + 1, step});
        }
        return computed(slice, {x});
    }

    QJsonObject m_attributes;
    DType m_dtype;
    Array m_shares;
};

} // namespace irscope::test::tbe_kernels
