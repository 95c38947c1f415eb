#pragma once

#include "tests/model/passes/random_network.h"

namespace irscope::test {

/// Writes Relay text. Its weights are computed from nothing, so that they are constant and the text is complete.
class RandomRelay : RandomNetwork {
public:
    RandomRelay(unsigned seed, int steps)
        : RandomNetwork(seed)
        , m_isLast(pick(2))
    {
        m_values.push_back({"%x", inputShape()});
        for (int count = 0; count < steps; ++count)
            m_values.push_back(next(nextOperand()));
    }

    QString text()
    {
        return QString("#[version = \"0.0.5\"]\ndef @main(%x: Tensor[(") + listed(m_values.front().shape)
               + "), float32]) {\n" + m_lines.join("") + "  (" + m_values.back().name + ", " + any().name + ")\n}\n";
    }

private:
    /// Where an image has its channels.
    struct Layout {
        bool isLast = false;

        int channels() const { return isLast ? 3 : 1; }
        int rows() const { return isLast ? 1 : 2; }
        QString text() const { return isLast ? "layout=\"NHWC\"" : "layout=\"NCHW\""; }
    };

    static QString attribute(const QString& name, const Sizes& sizes) { return name + "=[" + listed(sizes) + ']'; }
    static QString attribute(const QString& name, int value) { return name + '=' + QString::number(value); }
    static QString flag(const QString& name, bool isSet) { return name + (isSet ? "=True" : "=False"); }

    static QString geometry(const Window& window)
    {
        return attribute("strides", window.strides) + ", " + attribute("padding", window.before + window.after) + ", "
               + attribute("dilation", window.dilation);
    }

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

    Value reshaped(const QString& name, const Sizes& shape)
    {
        return {call("reshape", {name, attribute("newshape", shape)}), shape};
    }

    QString weight(const Sizes& shape)
    {
        const QString steps = call("full", {QString::number(1 + pick(40)) + 'f',
                                            attribute("shape", Sizes{countOf(shape)}), "dtype=\"float32\""});
        return reshaped(call("sin", {call("cumsum", {steps, "axis=0"})}), shape).name;
    }

    Value normalized(const Value& x, int axis)
    {
        const Sizes length{x.shape[axis]};
        const QString all = call("nn.batch_norm",
                                 {x.name, weight(length), weight(length), weight(length), call("exp", {weight(length)}),
                                  attribute("axis", axis), oneOf({"epsilon=0.25f", "epsilon=1e-05f"}),
                                  flag("center", pick(8)), flag("scale", pick(8))});
        return {bind(all + ".0"), x.shape};
    }

    Value padded(const Value& x, const Sizes& axes)
    {
        Sizes shape = x.shape;
        QStringList widths(4, "[0, 0]");
        for (const int axis : axes) {
            const Sizes width{pick(3), pick(2)};
            widths[axis] = '[' + listed(width) + ']';
            shape[axis] += width[0] + width[1];
        }
        return {call("nn.pad", {x.name, pick(4) ? "0f" : "-2f", "pad_width=[" + widths.join(", ") + ']',
                                pick(8) ? "pad_mode=\"constant\"" : "pad_mode=\"edge\""}),
                shape};
    }

    /// With some of what a target may fuse into a layer, in any order.
    Value finished(Value x, int channels)
    {
        for (const int part : pick(4) ? Sizes{0, 1, 2} : shuffled(Sizes{0, 1, 2})) {
            const int axis = pick(6) ? channels : pick(x.shape.size());
            if (pick(3) == 0)
                continue;
            if (part == 0)
                x.name = call("nn.bias_add", {x.name, weight({x.shape[axis]}), attribute("axis", axis)});
            else
                x = part == 1 ? normalized(x, axis) : Value{call("nn.relu", {x.name}), x.shape};
        }
        return x;
    }

    Value convolved(const Value& x, Layout layout)
    {
        const Window window = windowOver(x.shape.mid(layout.rows(), 2), true);
        Sizes shape = x.shape;
        for (int axis = 0; axis < 2; ++axis)
            shape[layout.rows() + axis] = window.travel(axis, x.shape[layout.rows() + axis]) / window.strides[axis] + 1;
        const int inputs = x.shape[layout.channels()];
        const int groups = pick(3) ? 1 : std::gcd(inputs, pick(3));
        const int outputs = shape[layout.channels()] = groups * (1 + pick(groups > 1 ? 2 : 4));
        const QString order = oneOf({"OIHW", "HWIO", "OHWI"});
        const Sizes weights{outputs, inputs / groups, window.kernel[0], window.kernel[1]};
        Sizes axes;
        for (const QChar letter : order)
            axes << static_cast<int>(QString("OIHW").indexOf(letter));
        return finished({call("nn.conv2d", {x.name, weight(permuted(weights, axes)), geometry(window),
                                            attribute("kernel_size", window.kernel), attribute("groups", groups),
                                            attribute("channels", outputs), "data_" + layout.text(),
                                            "kernel_layout=\"" + order + '"'}),
                         shape},
                        layout.channels());
    }

    Value pooled(const Value& x, Layout layout)
    {
        const Window window = windowOver(x.shape.mid(layout.rows(), 2), pick(4) == 0);
        const bool isCeil = pick(4) == 0;
        Sizes shape = x.shape;
        for (int axis = 0; axis < 2; ++axis) {
            const int stride = window.strides[axis];
            int& size = shape[layout.rows() + axis];
            const int last = (window.travel(axis, size) + (isCeil ? stride - 1 : 0)) / stride;
            if (last * stride >= size + window.before[axis]) // it would hold no data
                return x;
            size = last + 1;
        }
        QStringList arguments{x.name, attribute("pool_size", window.kernel), geometry(window), layout.text(),
                              flag("ceil_mode", isCeil)};
        if (pick(2))
            return {call("nn.max_pool2d", arguments), shape};
        return {call("nn.avg_pool2d", arguments << flag("count_include_pad", pick(2))), shape};
    }

    /// To rows and columns of another size.
    Value resampled(const Value& x, Layout layout)
    {
        const int kind = pick(3);
        const Sizes plane = kind == 0 ? Sizes{1, 1} : Sizes{1 + pick(6), 1 + pick(6)};
        Sizes shape = x.shape;
        std::ranges::copy(plane, shape.begin() + layout.rows());
        const QString pool = oneOf({"max_pool2d", "avg_pool2d"});
        if (kind == 0)
            return {call("nn.global_" + pool, {x.name, layout.text()}), shape};
        if (kind == 1)
            return {call("nn.adaptive_" + pool, {x.name, attribute("output_size", plane), layout.text()}), shape};
        return {call("image.resize2d",
                     {x.name, attribute("size", plane), "roi=[0f, 0f, 0f, 0f]", layout.text(),
                      "method=\"" + oneOf({"linear", "nearest_neighbor", "cubic"}) + '"', "rounding_method=\"\"",
                      "coordinate_transformation_mode=\"" + oneOf({"half_pixel", "asymmetric"}) + '"'}),
                shape};
    }

    Value layer(Value x)
    {
        const Layout layout{m_isLast != (pick(6) == 0)};
        if (pick(4) == 0)
            x = padded(x, {layout.rows(), layout.rows() + 1});
        const int kind = pick(7);
        return kind < 4 ? convolved(x, layout) : kind < 6 ? pooled(x, layout) : resampled(x, layout);
    }

    Value dense(const Value& x)
    {
        const Sizes shape{x.shape[0], 1 + pick(3), 2, 1 + pick(2)};
        const int units = countOf(shape.mid(1));
        const int length = countOf(x.shape.mid(1));
        const QString rows = pick(2) ? call("nn.batch_flatten", {x.name}) : reshaped(x.name, {shape[0], length}).name;
        const QString product = pick(3) ? call("nn.dense", {rows, weight({units, length}), "units=None"})
                                        : call("nn.matmul", {rows, weight({length, units}), "units=None"});
        return reshaped(call("tanh", {finished({product, {shape[0], units}}, 1).name}), shape);
    }

    Value combined(const Value& x)
    {
        const Value other = any();
        const auto fits = [](int size, int own) { return size == 1 || size == own; };
        const QString operand =
            std::ranges::equal(other.shape, x.shape, fits) ? other.name : weight(narrowed(x.shape.mid(pick(4))));
        const QString op = oneOf({"add", "add", "add", "subtract", "multiply", "maximum", "minimum"});
        return {call(op, shuffled(QStringList{x.name, operand})), x.shape};
    }

    Value reduced(const Value& x)
    {
        const Sizes axes = shuffled(Sizes{0, 1, 2, 3}).mid(0, 1 + pick(2));
        Sizes shape = x.shape;
        for (const int axis : axes)
            shape[axis] = 1;
        const bool keepsAxes = pick(3);
        const QString op = oneOf({"mean", "sum", "max", "min"});
        const QString result = call(op, {x.name, attribute("axis", axes), flag("keepdims", keepsAxes)});
        return keepsAxes ? Value{result, shape} : reshaped(result, shape);
    }

    Value sliced(const Value& x, int axis)
    {
        Sizes shape = x.shape;
        const int length = shape[axis];
        if (length % 2 == 0 && pick(2)) {
            shape[axis] /= 2;
            const QString parts = call("split", {x.name, "indices_or_sections=2", attribute("axis", axis)});
            return {bind(parts + oneOf({".0", ".1"})), shape};
        }
        const int begin = pick(length);
        const int step = Sizes{1, 2, -1, -2}[pick(4)];
        shape[axis] = (step > 0 ? length - 1 - begin : begin) / std::abs(step) + 1;
        return {call("strided_slice", {x.name, attribute("begin", Sizes{begin}),
                                       attribute("end", Sizes{step > 0 ? length : -length - 1}),
                                       attribute("strides", Sizes{step}), attribute("axes", Sizes{axis})}),
                shape};
    }

    Value next(const Value& x)
    {
        if (pick(3) == 0)
            return layer(x);
        const int axis = pick(4);
        const QString along = attribute("axis", axis - 4 * pick(2));
        Sizes shape = x.shape;
        switch (pick(16)) {
        case 0:
        case 1:
        case 2:
            return combined(x);
        case 3:
            return {call(oneOf({"nn.relu", "nn.relu", "tanh", "sigmoid", "negative", "abs", "copy"}), {x.name}), shape};
        case 4:
        case 5: {
            const Sizes axes = pick(2) ? shuffled(Sizes{0, 1, 2, 3}) : m_isLast ? Sizes{0, 3, 1, 2} : Sizes{0, 2, 3, 1};
            m_isLast = !m_isLast;
            return {call("transpose", {x.name, attribute("axes", axes)}), permuted(shape, axes)};
        }
        case 6:
            return reshaped(x.name, shuffled(shape));
        case 7:
            shape[axis] *= 2;
            return {call("concatenate", {bind('(' + x.name + ", " + combined(x).name + ')'), along}), shape};
        case 8:
            return sliced(x, axis);
        case 9:
            return padded(x, {axis});
        case 10:
            return reduced(x);
        case 11:
            return {call(oneOf({"nn.softmax", "nn.log_softmax", "reverse", "cumsum"}), {x.name, along}), shape};
        case 12:
            return normalized(x, axis);
        case 13:
            return dense(x);
        case 14:
            return {
                call("nn.layer_norm", {x.name, weight({shape[axis]}), weight({shape[axis]}), along, "epsilon=0.5f"}),
                shape};
        default:
            return {call("clip", {x.name, oneOf({"a_min=-1f", "a_min=0f"}), "a_max=6f"}), shape};
        }
    }

    bool m_isLast; ///< where most layers take the channels to be
    QStringList m_lines;
};

} // namespace irscope::test
