#pragma once

#include <QString>
#include <QStringList>

namespace irscope::test {

/// A narrow ResNet of four stages of four units, as typed Relay text. Each unit's lines end in its name, so that
/// editedResNet() can find them.
inline QString resNetText(int batch = 1)
{
    const QString type = QString("Tensor[(%1, 4, 8, 8), float32]").arg(batch);
    QStringList parameters{"%data: " + type};
    QString body;
    QString value = "%data";
    int count = 0;
    const auto call = [&](const QString& text, const QString& place) {
        value = '%' + QString::number(count++);
        body += "  " + value + " = " + text + " /* ty=" + type + " */; // " + place + '\n';
    };
    for (int stage = 1; stage <= 4; ++stage) {
        for (int unit = 1; unit <= 4; ++unit) {
            const QString name = QString("stage%1_unit%2_").arg(stage).arg(unit);
            // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): call() changes the value
            const QString shortcut = value;
            for (const QString& layer : {name + "conv1", name + "conv2"}) {
                parameters << '%' + layer + "_weight: Tensor[(4, 4, 3, 3), float32]";
                call("nn.conv2d(" + value + ", %" + layer
                         + "_weight, padding=[1, 1, 1, 1], channels=4, kernel_size=[3, 3])",
                     layer);
                call("nn.relu(" + value + ')', layer + "_relu");
            }
            call("add(" + value + ", " + shortcut + ')', name + "add");
        }
    }
    return "#[version = \"0.0.5\"]\ndef @main(" + parameters.join(", ") + ") {\n" + body + "  nn.global_avg_pool2d("
           + value + ")\n}\n";
}

/// With a replacement in the line of that layer.
inline QString editedResNet(const QString& text, const QString& layer, const QString& from, const QString& to)
{
    QStringList lines = text.split('\n');
    for (QString& line : lines) {
        if (line.endsWith("// " + layer))
            line.replace(from, to);
    }
    return lines.join('\n');
}

/// One changed attribute, which leaves all shapes as they are.
inline QString resNetWithOtherPadding()
{
    return editedResNet(resNetText(), "stage3_unit2_conv1", "[1, 1, 1, 1]", "[0, 0, 2, 2]");
}

} // namespace irscope::test
