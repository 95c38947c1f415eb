#pragma once

#include <QStringList>

#include <algorithm>
#include <numeric>
#include <random>

namespace irscope::test {

/// Writes the Relay text of a random, well-typed network on tensors of rank 4. Its weights are computed from nothing,
/// so that they are constant and the text is complete.
class RandomRelay {
public:
    RandomRelay(unsigned seed, int operators)
        : m_random(seed)
    {
        m_values.push_back({"%x", {1 + pick(2), 2 + pick(3), 3 + pick(4), 2 + pick(4)}});
        for (int count = 0; count < operators; ++count)
            m_values.push_back(next(pick(4) ? m_values.back() : any()));
    }

    QString text()
    {
        return QString("#[version = \"0.0.5\"]\ndef @main(%x: Tensor[(") + listed(m_values.front().shape)
               + "), float32]) {\n" + m_lines.join("") + "  (" + m_values.back().name + ", " + any().name + ")\n}\n";
    }

private:
    using Sizes = QList<int>;
    struct Value {
        QString name;
        Sizes shape;
    };

    int pick(qsizetype count) { return static_cast<int>(m_random() % count); }
    Value any() { return m_values[pick(m_values.size())]; }
    QString oneOf(const QStringList& words) { return words[pick(words.size())]; }

    static QString listed(const Sizes& sizes)
    {
        QStringList words;
        for (const int size : sizes)
            words << QString::number(size);
        return words.join(", ");
    }

    static QString attribute(const QString& name, const Sizes& sizes) { return name + "=[" + listed(sizes) + ']'; }
    static QString attribute(const QString& name, int value) { return name + '=' + QString::number(value); }

    QString bind(const QString& expression)
    {
        QString name = '%' + QString::number(m_lines.size());
        m_lines << "  " + name + " = " + expression + ";\n";
        return name;
    }

    QString call(const QString& op, const QStringList& arguments)
    {
        return bind(op + '(' + arguments.join(", ") + ')');
    }

    QString weight(const Sizes& shape)
    {
        const int count = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies());
        const QString steps =
            call("full", {QString::number(1 + pick(40)) + 'f', attribute("shape", Sizes{count}), "dtype=\"float32\""});
        return call("reshape", {call("sin", {call("cumsum", {steps, "axis=0"})}), attribute("newshape", shape)});
    }

    /// A convolution or a pool, with the channels first or last.
    Value windowed(const Value& x, bool convolves)
    {
        const bool isLast = pick(2);
        const int channels = isLast ? 3 : 1;
        Sizes shape = x.shape;
        Sizes kernel(2);
        Sizes strides(2);
        Sizes padding(4);
        for (int axis = 0; axis < 2; ++axis) {
            int& size = shape[axis + (isLast ? 1 : 2)];
            kernel[axis] = 1 + pick(std::min(size, 3));
            strides[axis] = 1 + pick(3) / 2;
            padding[axis] = pick(kernel[axis]);
            padding[axis + 2] = pick(kernel[axis]);
            size = (size + padding[axis] + padding[axis + 2] - kernel[axis]) / strides[axis] + 1;
        }
        const QString layout = isLast ? "layout=\"NHWC\"" : "layout=\"NCHW\"";
        const QString window = attribute("strides", strides) + ", " + attribute("padding", padding);
        if (!convolves)
            return {call(oneOf({"nn.max_pool2d", "nn.avg_pool2d"}),
                         {x.name, attribute("pool_size", kernel), window, layout}),
                    shape};
        shape[channels] = 1 + pick(4);
        const Sizes weights = isLast ? kernel + Sizes{x.shape[3], shape[3]} : Sizes{shape[1], x.shape[1]} + kernel;
        const QString sum =
            call("nn.conv2d", {x.name, weight(weights), window, attribute("kernel_size", kernel), "data_" + layout,
                               isLast ? "kernel_layout=\"HWIO\"" : "kernel_layout=\"OIHW\""});
        return {call("nn.bias_add", {sum, weight({shape[channels]}), attribute("axis", channels)}), shape};
    }

    Value combined(const Value& x)
    {
        const Value other = any();
        Sizes broadcast = x.shape.mid(pick(4));
        for (int& size : broadcast)
            size = pick(2) ? size : 1;
        QStringList operands{x.name, other.shape == x.shape ? other.name : weight(broadcast)};
        std::ranges::shuffle(operands, m_random);
        return {call(oneOf({"add", "subtract", "multiply", "maximum", "minimum"}), operands), x.shape};
    }

    Value next(const Value& x)
    {
        const int axis = pick(4);
        const int length = x.shape[axis];
        Sizes shape = x.shape;
        switch (pick(16)) {
        case 0:
        case 1:
        case 2:
            return windowed(x, pick(3));
        case 3:
        case 4:
            return combined(x);
        case 5:
            return {call(oneOf({"nn.relu", "tanh", "sigmoid", "negative", "abs"}), {x.name}), shape};
        case 6: {
            Sizes axes{0, 1, 2, 3};
            std::ranges::shuffle(axes, m_random);
            std::ranges::transform(axes, shape.begin(), [&](int from) { return x.shape[from]; });
            return {call("transpose", {x.name, attribute("axes", axes)}), shape};
        }
        case 7:
            std::ranges::shuffle(shape, m_random);
            return {call("reshape", {x.name, attribute("newshape", shape)}), shape};
        case 8:
            shape[axis] *= 2;
            return {call("concatenate",
                         {bind('(' + x.name + ", " + combined(x).name + ')'), attribute("axis", axis - 4 * pick(2))}),
                    shape};
        case 9: {
            const int begin = pick(length);
            const int step = 1 + pick(2);
            shape[axis] = (length - begin + step - 1) / step;
            return {call("strided_slice", {x.name, attribute("begin", Sizes{begin}), attribute("end", Sizes{length}),
                                           attribute("strides", Sizes{step}), attribute("axes", Sizes{axis})}),
                    shape};
        }
        case 10: {
            QStringList widths(4, "[0, 0]");
            const Sizes width{pick(3), pick(2)};
            widths[axis] = '[' + listed(width) + ']';
            shape[axis] += width[0] + width[1];
            return {call("nn.pad", {x.name, oneOf({"0f", "-2f"}), "pad_width=[" + widths.join(", ") + ']'}), shape};
        }
        case 11:
            shape[axis] = 1;
            return {call(oneOf({"mean", "sum", "max"}), {x.name, attribute("axis", Sizes{axis}), "keepdims=True"}),
                    shape};
        case 12:
            return {call(oneOf({"nn.softmax", "reverse", "cumsum"}), {x.name, attribute("axis", axis)}), shape};
        case 13: {
            const QString all = call("nn.batch_norm", {x.name, weight({length}), weight({length}), weight({length}),
                                                       call("exp", {weight({length})}), attribute("axis", axis)});
            return {bind(all + ".0"), shape};
        }
        case 14: {
            shape = {x.shape[0], 1 + pick(3), 2, 1 + pick(2)};
            const Sizes weights{shape[1] * shape[2] * shape[3], x.shape[1] * x.shape[2] * x.shape[3]};
            const QString rows = call("nn.dense", {call("nn.batch_flatten", {x.name}), weight(weights), "units=None"});
            return {call("reshape", {call("tanh", {rows}), attribute("newshape", shape)}), shape};
        }
        default:
            return {call("clip", {x.name, "a_min=-1f", "a_max=6f"}), shape};
        }
    }

    std::mt19937 m_random;
    QList<Value> m_values;
    QStringList m_lines;
};

} // namespace irscope::test
