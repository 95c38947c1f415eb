#pragma once

#include <QStringList>

namespace irscope::test {

/// The Relay text of a residual net with three stages of three units, and types on its parameters alone. A unit is
/// conv2d, batch_norm, relu, conv2d, add, relu on 1×8×16×16. Stage 2 has 3×3 kernels, and the others 1×1.
/// In `weights`, the start of a unit's weight names, and in `scope`, that of its spans, %1 is the stage and %2 the
/// unit.
inline QByteArray stagedNet(const QString& weights, const QString& scope = {})
{
    QStringList parameters{"%data: Tensor[(1, 3, 16, 16), float32]"};
    QString body;
    QString span;
    int count = 0;
    const auto weight = [&](const QString& name, const QString& shape) {
        parameters << '%' + name + ": Tensor[(" + shape + "), float32]";
        return '%' + name;
    };
    const auto add = [&](const QString& call) {
        const QString serial = QString::number(count++);
        body += "  %" + serial + " = " + call;
        body += span.isEmpty() ? QString(";\n") : " /* span=" + span + "Op_" + serial + ":0:0 */;\n";
        return '%' + serial;
    };
    const auto convolve = [&](const QString& data, const QString& name, int channels, bool isWide) {
        const QString kernel = isWide ? "3, 3" : "1, 1";
        return add("nn.conv2d(" + data + ", " + weight(name, "8, " + QString::number(channels) + ", " + kernel)
                   + (isWide ? ", padding=[1, 1, 1, 1]" : "") + ", channels=8, kernel_size=[" + kernel + "])");
    };
    QString last = convolve("%data", "first", 3, false);
    last = add("tanh(" + add("negative(" + last + ")") + ")");
    for (int stage = 1; stage <= 3; ++stage) {
        for (int unit = 1; unit <= 3; ++unit) {
            const QString prefix = weights.arg(stage).arg(unit);
            const QString joint = prefix.endsWith('_') ? "_" : "";
            span = scope.isEmpty() ? scope : scope.arg(stage).arg(unit);
            QString call = "nn.batch_norm(" + convolve(last, prefix + "conv1" + joint + "weight", 8, stage == 2);
            for (const char* role : {"gamma", "beta", "mean", "var"})
                call += ", " + weight(prefix + "bn" + joint + role, "8");
            const QString inner = add("nn.relu(" + add(add(call + ")") + ".0") + ")");
            const QString outer = convolve(inner, prefix + "conv2" + joint + "weight", 8, stage == 2);
            last = add("nn.relu(" + add("add(" + outer + ", " + last + ")") + ")");
        }
    }
    span.clear();
    last = add("nn.batch_flatten(" + add("nn.global_avg_pool2d(" + last + ")") + ")");
    const QString turned = add("transpose(" + weight("last", "8, 10") + ", axes=[1, 0])");
    last = add("nn.dense(" + last + ", " + turned + ", units=10)");
    return ("#[version = \"0.0.5\"]\ndef @main(" + parameters.join(", ") + ") {\n" + body + "  nn.softmax(" + last
            + ")\n}\n")
        .toUtf8();
}

} // namespace irscope::test
