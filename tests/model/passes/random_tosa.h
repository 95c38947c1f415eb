#pragma once

#include "tests/model/passes/random_network.h"
#include "tests/model/tosa/tosa_support.h"

#include <bit>

namespace irscope::test {

/// Writes TOSA 0.80 as JSON, in FP32 or else in INT8 with zero points.
class RandomTosa : RandomNetwork {
public:
    RandomTosa(unsigned seed, int steps, bool isQuantized)
        : RandomNetwork(seed)
        , m_isQuantized(isQuantized)
        , m_dtype(m_isQuantized ? "INT8" : "FP32")
        , m_sumDType(m_isQuantized ? "INT32" : "FP32")
    {
        m_values.push_back(tensor(m_dtype, inputShape()));
        for (int count = 0; count < steps; ++count)
            m_values.push_back(next(nextOperand()));
    }

    QString text()
    {
        const Value last = m_values.back();
        const Value other = add("IDENTITY", {any()});
        const QString signature = m_values.front().name + " > " + last.name + ' ' + other.name;
        return model("0.80", {block("main", signature, m_tensors, m_operators)});
    }

private:
    static QString field(const QString& name, const Sizes& sizes) { return name + ": [" + listed(sizes) + "], "; }
    static QString field(const QString& name, int number) { return name + ": " + QString::number(number) + ", "; }

    static Sizes bytesOf(std::int32_t bits)
    {
        return {bits & 255, bits >> 8 & 255, bits >> 16 & 255, bits >> 24 & 255};
    }

    static Sizes bytesOf(float number) { return bytesOf(std::bit_cast<std::int32_t>(number)); }

    int int8() { return pick(256) - 128; }
    float real() { return static_cast<float>(pick(2000)) / 999 - 1; }
    QString zeroPoint(const QString& name) { return field(name, m_isQuantized ? int8() / 4 : 0); }

    Value tensor(const QString& dtype, const Sizes& shape, const QString& more = {})
    {
        const QString name = 't' + QString::number(m_tensors.size());
        m_tensors << name + ' ' + dtype + " [" + listed(shape) + "] " + more;
        return {name, shape};
    }

    /// By default the result has the network's dtype, and the first operand's shape.
    Value add(const QString& op, const QList<Value>& operands, const QString& attributes = {}, const Sizes& shape = {},
              const QString& dtype = {})
    {
        Value result = tensor(dtype.isEmpty() ? m_dtype : dtype, shape.isEmpty() ? operands[0].shape : shape);
        QString line = op;
        for (const Value& operand : operands)
            line += ' ' + operand.name;
        m_operators << line + " > " + result.name + attributes;
        return result;
    }

    Value constant(const QString& dtype, const Sizes& shape)
    {
        Sizes bytes;
        for (int at = 0; at < countOf(shape); ++at)
            bytes << (dtype == "INT8"    ? Sizes{pick(256)}
                      : dtype == "INT32" ? bytesOf(pick(999) - 499)
                                         : bytesOf(real()));
        Value result = tensor(dtype, shape, field("data", bytes));
        m_operators << "CONST > " + result.name;
        return result;
    }

    Value reshaped(const Value& x, const Sizes& shape)
    {
        return add("RESHAPE", {x}, with("Reshape", field("new_shape", shape)), shape);
    }

    /// Divides by about 2 to that power.
    Value rescaled(const Value& x, int power, const QString& dtype, const QString& zeroPoints)
    {
        const bool isWide = pick(4);
        const bool isPerChannel = pick(2);
        const int bits = isWide ? 30 : 14;
        Sizes multipliers;
        Sizes shifts;
        for (int channel = 0; channel < (isPerChannel ? x.shape.back() : 1); ++channel) {
            multipliers << (1 << bits) + pick(1 << bits);
            shifts << bits + power + pick(2);
        }
        return add("RESCALE", {x},
                   with("Rescale", zeroPoints + field("multiplier", multipliers) + field("shift", shifts)
                                       + field("scale32", isWide) + field("double_round", isWide && pick(2))
                                       + field("per_channel", isPerChannel)),
                   {}, dtype);
    }

    Value fromSums(const Value& x, int power)
    {
        return m_isQuantized ? rescaled(x, power, m_dtype, zeroPoint("output_zp")) : x;
    }

    Value forSums(const Value& x) { return m_isQuantized ? rescaled(x, 0, m_sumDType, zeroPoint("input_zp")) : x; }

    Value layer(const QString& op, const Value& x, const Sizes& weights, const Sizes& shape, const QString& table,
                QString fields)
    {
        fields += zeroPoint("input_zp");
        fields += zeroPoint("weight_zp");
        const QList<Value> operands{x, constant(m_dtype, weights), constant(m_sumDType, {shape.back()})};
        return fromSums(add(op, operands, with(table, fields), shape, m_sumDType), 9);
    }

    Value windowed(const Value& x)
    {
        const int kind = pick(5);
        Window window = windowOver(x.shape.mid(1, 2), kind > 1);
        Sizes shape = x.shape;
        for (int axis = 0; axis < 2; ++axis) {
            // TOSA 1.0 leaves nothing over.
            const int travel = window.travel(axis, shape[axis + 1]);
            window.strides[axis] = std::gcd(window.strides[axis], travel);
            shape[axis + 1] = travel / window.strides[axis] + 1;
        }
        QString fields = field("pad", {window.before[0], window.after[0], window.before[1], window.after[1]})
                         + field("stride", window.strides);
        if (kind <= 1) {
            fields += field("kernel", window.kernel) + "accum_dtype: " + m_sumDType + ", ";
            if (kind == 0)
                return add("MAX_POOL2D", {x}, with("Pool", fields), shape);
            fields += zeroPoint("input_zp");
            return add("AVG_POOL2D", {x}, with("Pool", fields + zeroPoint("output_zp")), shape);
        }
        fields += field("dilation", window.dilation);
        if (kind == 2) {
            const int multiplier = 1 + pick(2);
            shape[3] *= multiplier;
            return layer("DEPTHWISE_CONV2D", x, window.kernel + Sizes{x.shape[3], multiplier}, shape, "Conv", fields);
        }
        shape[3] = 1 + pick(4);
        return layer("CONV2D", x, Sizes{shape[3]} + window.kernel + Sizes{x.shape[3]}, shape, "Conv", fields);
    }

    Value transposedConvolution(const Value& x)
    {
        Sizes shape{x.shape[0], 0, 0, 1 + pick(3)};
        const Sizes kernel{1 + pick(3), 1 + pick(3)};
        const Sizes strides{1 + pick(2), 1 + pick(2)};
        Sizes padding;
        for (int axis = 0; axis < 2; ++axis) {
            padding << Sizes{1 - pick(kernel[axis] + 1), pick(2)};
            shape[axis + 1] =
                (x.shape[axis + 1] - 1) * strides[axis] + kernel[axis] + padding[2 * axis] + padding.back();
        }
        return layer("TRANSPOSE_CONV2D", x, Sizes{shape[3]} + kernel + Sizes{x.shape[3]}, shape, "TransposeConv",
                     field("out_pad", padding) + field("stride", strides) + field("output_shape", shape));
    }

    Value multiplied(const Value& x)
    {
        const int units = 1 + pick(4);
        const int length = countOf(x.shape.mid(1));
        if (pick(2)) {
            const Value rows = reshaped(x, {x.shape[0], length});
            return reshaped(layer("FULLY_CONNECTED", rows, {units, length}, {x.shape[0], units}, "FullyConnected", {}),
                            {x.shape[0], 1, 1, units});
        }
        const int batch = x.shape[0] * x.shape[1];
        const QList<Value> operands{reshaped(x, {batch, x.shape[2], x.shape[3]}),
                                    constant(m_dtype, {batch, x.shape[3], units})};
        QString fields = zeroPoint("a_zp");
        fields += zeroPoint("b_zp");
        const Value sums = add("MATMUL", operands, with("MatMul", fields), {batch, x.shape[2], units}, m_sumDType);
        return reshaped(fromSums(sums, 8), x.shape.mid(0, 3) << units);
    }

    Value combined(const Value& x)
    {
        const Value other = any();
        const QList<Value> operands = shuffled(QList<Value>{
            forSums(x), other.shape == x.shape ? forSums(other) : constant(m_sumDType, narrowed(x.shape))});
        const QString op = oneOf({"ADD", "ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM"});
        const QString attributes = op == "MUL" ? with("Mul", field("shift", m_isQuantized ? 6 + pick(3) : 0)) : "";
        return fromSums(add(op, operands, attributes, x.shape, m_sumDType), 1);
    }

    Value mapped(const Value& x)
    {
        if (!m_isQuantized)
            return add(oneOf({"TANH", "SIGMOID", "ABS"}), {x});
        if (pick(2)) {
            Sizes table(256);
            std::ranges::generate(table, [&] { return int8(); });
            return add("TABLE", {x}, with("Table", field("table", table)));
        }
        const Value shifted = rescaled(x, 0, "UINT8", field("output_zp", 100 + pick(60)));
        return rescaled(shifted, 0, m_dtype, field("input_zp", 100 + pick(60)));
    }

    Value next(const Value& x)
    {
        if (pick(4) == 0)
            return windowed(x);
        const int axis = pick(4);
        const QString along = with("Axis", field("axis", axis));
        Sizes shape = x.shape;
        switch (pick(15)) {
        case 0:
        case 1:
            return combined(x);
        case 2:
            return mapped(x);
        case 3:
            return multiplied(x);
        case 4:
            return countOf(shape) > 200 ? windowed(x) : transposedConvolution(x);
        case 5: {
            const Sizes axes = shuffled(Sizes{0, 1, 2, 3});
            return add("TRANSPOSE", {x}, with("Transpose", field("perms", axes)), permuted(shape, axes));
        }
        case 6:
            return reshaped(x, shuffled(shape));
        case 7:
            shape[axis] *= 2;
            if (pick(2))
                return add("CONCAT", {x, combined(x)}, along, shape);
            return add("TILE", {x}, with("Tile", field("multiples", Sizes(axis, 1) << 2 << Sizes(3 - axis, 1))), shape);
        case 8: {
            Sizes start(4, 0);
            start[axis] = pick(shape[axis]);
            shape[axis] = 1 + pick(shape[axis] - start[axis]);
            return add("SLICE", {x}, with("Slice", field("start", start) + field("size", shape)), shape);
        }
        case 9: {
            const Sizes width{pick(3), pick(2)};
            shape[axis] += width[0] + width[1];
            const QString fill =
                m_isQuantized ? field("pad_const_int", int8()) : field("pad_const_fp", bytesOf(pick(2) ? real() : 0));
            return add("PAD", {x},
                       with("Pad", fill + field("padding", Sizes(2LL * axis, 0) << width << Sizes(6 - 2 * axis, 0))),
                       shape);
        }
        case 10: {
            const QString op = oneOf({"REDUCE_SUM", "REDUCE_MAX", "REDUCE_MIN"});
            shape[axis] = 1;
            return fromSums(add(op, {forSums(x)}, along, shape, m_sumDType), 1);
        }
        case 11:
            return add("REVERSE", {x}, along);
        case 12: {
            const QString fields = zeroPoint("input1_zp");
            return add("NEGATE", {x}, with("Negate", fields + zeroPoint("output_zp")));
        }
        default: {
            const float least = pick(3) ? 0 : real();
            const float most = pick(2) ? 6 : std::numeric_limits<float>::max();
            return add("CLAMP", {x},
                       with("Clamp", field("min_int", -pick(129)) + field("max_int", 100)
                                         + field("min_fp", bytesOf(least)) + field("max_fp", bytesOf(most))));
        }
        }
    }

    bool m_isQuantized;
    QString m_dtype;
    QString m_sumDType;
    QStringList m_tensors;
    QStringList m_operators;
};

} // namespace irscope::test
