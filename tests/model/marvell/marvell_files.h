#pragma once

#include "model/formats/marvell/partition_document.h"
#include "tests/support/programs.h"

#include <QRandomGenerator>

namespace irscope::test {

/// The files of an export, read back from their bytes.
class MarvellFiles {
public:
    explicit MarvellFiles(DocumentPtr model, const OperatorRegistry& operators = builtInOperators(),
                          const program::ShapeOverrides& overrides = {})
        : m_model(std::move(model))
        , m_overrides(overrides)
    {
        Progress progress;
        result = convert(*findConversion(u"marvell"_s), m_model, {}, operators, progress, overrides);
        for (const ConversionOutput& output : result.outputs)
            json[output.fileName] = QJsonDocument::fromJson(writtenBytes(output.document)).object();
    }

    QJsonArray regions() const { return json[u"partition.json"_s]["regions"_L1].toArray(); }

    /// With the host's operators around them.
    program::Program joined() const
    {
        const auto read = [&](const QString& name) { return documentOf(QJsonDocument(json[name]).toJson(), name); };
        const auto liftRegion = [&](const QString& nodes, const QString& consts) {
            return lifted(read(nodes)->withCompanion(read(consts)));
        };
        Progress progress;
        program::Program whole =
            dynamic_cast<const marvell::PartitionDocument&>(*read(u"partition.json"_s))
                .join({*m_model, drawn(m_model), lifted(m_model, m_overrides)}, liftRegion, progress);
        if (const QString fault = program::verify(whole); !fault.isEmpty())
            throw Failure(u"the joined program is not sound: "_s + fault);
        return whole;
    }

    /// Empty if they compute what the model does.
    QString differenceFromModel() const
    {
        const program::Program model = lifted(m_model, m_overrides);
        program::Arrays inputs;
        for (const Index argument : model.entry().arguments)
            inputs.push_back(randomArray(model.values[argument].type, -1));
        Progress progress;
        const program::Arrays expected = program::run(model, inputs, progress);
        const program::Arrays actual = program::run(joined(), inputs, progress);
        QString differences;
        for (std::size_t output = 0; output < expected.size(); ++output)
            differences += differenceOf(actual.at(output), expected[output], 1e-4);
        return differences;
    }

    /// "layout_transform Conv2D+relu | FC; sigmoid": each region's layers, and then the host's operators.
    QString outline() const
    {
        QStringList texts;
        for (const QJsonValue region : regions()) {
            QStringList layers;
            for (const QJsonValue node : json[region["nodes_file"_L1].toString()]["nodes"_L1].toArray()) {
                const QJsonValue attributes = node["attrs"_L1];
                if (node["op"_L1] != "input"_L1)
                    layers << attributes["layer_name"_L1][0].toString(u"bare"_s)
                                  + (attributes["bias_const_name"_L1].isArray() ? u"+bias"_s : QString())
                                  + (attributes["activation_type"_L1].isArray() ? u"+relu"_s : QString());
            }
            texts << layers.join(u' ');
        }
        QStringList host;
        for (const QJsonValue item : json[u"partition.json"_s]["host"_L1].toArray())
            host << item["operator"_L1].toString();
        return texts.join(u" | "_s) + (host.isEmpty() ? QString() : u"; "_s + host.join(u' '));
    }

    static program::Array randomArray(const program::Type& type, double least)
    {
        static QRandomGenerator random(1);
        const program::Ints shape = program::sizesOf(type.shape).value();
        std::vector<double> numbers(program::Array(type.dtype, shape).size());
        for (double& number : numbers)
            number = least + random.bounded(1 - least);
        return program::Array::ofReals(type.dtype, shape, numbers);
    }

    ConversionResult result;
    QMap<QString, QJsonObject> json;

private:
    DocumentPtr m_model;
    program::ShapeOverrides m_overrides;
};

} // namespace irscope::test
