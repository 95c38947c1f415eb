#pragma once

#include "model/formats/tbe/kernel_export.h"
#include "tests/model/tbe/kernel_run.h"
#include "tests/support/programs.h"

#include <QSet>

namespace irscope::test::tbe_kernels {

/// A whole model's kernels in their order, each with the operator of its written JSON.
struct LaunchedModel {
    /// Throws Failure if no node has a kernel.
    LaunchedModel(const SourceDocument& document, const Graph& graph, const program::Program& made, bool isAscend)
        : source(made)
    {
        Progress progress;
        tbe::exportKernels({document, graph, made}, {.usesAscendPreset = isAscend}, builtInOperators(), progress,
                           &launches);
        QHash<const SourceDocument*, QJsonValue> parsed;
        for (const tbe::Launch& launch : launches) {
            if (!parsed.contains(launch.kernel.get()))
                parsed.insert(launch.kernel.get(), entriesOf(writtenBytes(launch.kernel)).last());
            entries << parsed[launch.kernel.get()];
        }
    }

    const program::Program& source;
    std::vector<tbe::Launch> launches;
    QList<QJsonValue> entries;
};

inline QString describedAs(const QJsonValue& tensor)
{
    return tensor["dtype"].toString() + compact(tensor["ori_shape"]) + tensor["format"].toString()
           + compact(tensor["shape"]);
}

/// In the default formats, a reshape leaves every byte where it is.
inline bool isFreeReshape(const QJsonValue& written, const QJsonValue& read)
{
    const auto isPlain = [](const QJsonValue& it) { return it["format"] == "ND" || it["format"] == "NCHW"; };
    const auto countOf = [](const QJsonValue& it) {
        return program::productOf(program::shapeOf(integersOf(it["shape"])));
    };
    return isPlain(written) && isPlain(read) && written["dtype"] == read["dtype"] && countOf(written) == countOf(read);
}

/// The graph's axes of more than one element, from the slowest in memory to the fastest.
inline tbe::Shape orderInMemory(const tbe::Launch::Port& port)
{
    tbe::Shape order = port.axes;
    std::erase_if(order, [&](std::int64_t axis) { return port.graphShape[axis] == 1; });
    return std::ranges::is_sorted(order) ? tbe::Shape() : order;
}

inline Index beforeReshapes(const program::Program& source, Index value)
{
    while (value < source.values.size() && source.values[value].producer != kNone) {
        const program::Operation& operation = source.operations[source.values[value].producer];
        if (!operation.op->as<program::Reshape>())
            break;
        value = operation.operands.front();
    }
    return value;
}

/// Counts the tensors that one kernel reads from another. Throws Failure for one that is not what was written.
inline int comparedLinks(const LaunchedModel& model)
{
    QHash<Index, std::pair<QJsonValue, tbe::Launch::Port>> buffers;
    QSet<Index> writtenValues;
    int count = 0;
    for (std::size_t at = 0; at < model.launches.size(); ++at) {
        const tbe::Launch& launch = model.launches[at];
        const QJsonValue entry = model.entries[static_cast<qsizetype>(at)];
        const QList<QJsonValue> inputs = presentTensors(entry["input_desc"]);
        for (qsizetype input = 0; input < inputs.size(); ++input) {
            const tbe::Launch::Port& port = launch.inputs.at(input);
            const QString reader = entry["type"].toString() + " reads " + describedAs(inputs[input]);
            if (port.buffer == kNone) {
                if (port.value != kNone && writtenValues.contains(beforeReshapes(model.source, port.value)))
                    throw Failure(reader + " from outside, and a kernel has written it");
                continue;
            }
            if (!buffers.contains(port.buffer))
                throw Failure(reader + ", which nothing has written");
            const auto& [written, writer] = buffers[port.buffer];
            if (orderInMemory(writer) != orderInMemory(port)
                || (describedAs(written) != describedAs(inputs[input]) && !isFreeReshape(written, inputs[input])))
                throw Failure(reader + ", which was written as " + describedAs(written));
            ++count;
        }
        const QList<QJsonValue> outputs = presentTensors(entry["output_desc"]);
        for (qsizetype output = 0; output < outputs.size(); ++output) {
            const tbe::Launch::Port& port = launch.outputs.at(output);
            buffers.insert(port.buffer, {outputs[output], port});
            writtenValues.insert(port.value);
        }
    }
    return count;
}

/// Runs the kernels one after the other, and counts their results that are values of the source. Throws Failure for
/// one that differs from the source's own run.
inline int comparedResults(const LaunchedModel& model, const QHash<Index, program::Array>& values)
{
    const auto arranged = [&](const tbe::Launch::Port& port, const QJsonValue& tensor) {
        const program::Array plain = values[port.value].reshaped(port.graphShape);
        return (port.axes.empty() ? plain : computed(program::Transpose{port.axes}, {plain}))
            .reshaped(integersOf(tensor["ori_shape"]));
    };
    const auto isNarrow = [](const program::Array& it) { return it.dtype().isFloat() && it.dtype().bits() < 32; };
    const double tolerance = std::ranges::any_of(values, isNarrow) ? 1e-2 : 1e-4;
    QHash<Index, program::Array> buffers;
    KernelRun device;
    int count = 0;
    for (std::size_t at = 0; at < model.launches.size(); ++at) {
        const tbe::Launch& launch = model.launches[at];
        const QJsonValue entry = model.entries[static_cast<qsizetype>(at)];
        program::Arrays operands;
        for (const QJsonValue& tensor : presentTensors(entry["input_desc"])) {
            const tbe::Launch::Port& port = launch.inputs.at(operands.size());
            operands.push_back(port.buffer != kNone  ? buffers[port.buffer].reshaped(integersOf(tensor["ori_shape"]))
                               : port.value != kNone ? arranged(port, tensor)
                                                     : program::Array());
        }
        const program::Arrays results = device.run(entry, operands);
        const QList<QJsonValue> outputs = presentTensors(entry["output_desc"]);
        for (qsizetype output = 0; output < std::ssize(results); ++output) {
            const tbe::Launch::Port& port = launch.outputs.at(output);
            const program::Array& result = results[output];
            if (!result.shape().empty() && result.shape() != integersOf(outputs[output]["ori_shape"]))
                throw Failure(entry["type"].toString() + " gives " + result.type().text());
            buffers.insert(port.buffer, result);
            if (!values.contains(port.value))
                continue;
            const program::Array expected = arranged(port, outputs[output]).cast(DType::Float64);
            const QString difference =
                differenceOf(result.reshaped(expected.shape()).cast(DType::Float64), expected, tolerance);
            if (!difference.isEmpty())
                throw Failure(entry["type"].toString() + ": " + difference);
            ++count;
        }
    }
    return count;
}

/// In both choices of formats. An input that `recorded` lacks gets numbers of both signs.
inline int resultsComparedIn(const DocumentPtr& document, const QMap<QString, program::Array>& recorded = {})
{
    const Graph graph = drawn(document);
    const program::Program source = lifted(document);
    const LaunchedModel plain(*document, graph, source, false);
    const LaunchedModel ascend(*document, graph, source, true);
    program::Arrays arguments;
    for (const Index argument : source.entry().arguments) {
        const program::SsaValue& input = source.values[argument];
        if (recorded.contains(input.name)) {
            arguments.push_back(recorded[input.name]);
            continue;
        }
        std::vector<double> numbers(program::productOf(input.type.shape).number().value_or(0));
        for (std::size_t at = 0; at < numbers.size(); ++at)
            numbers[at] = std::sin(static_cast<double>(at * at + argument)) - 0.5;
        arguments.push_back(program::Array::ofReals(
            input.type.dtype, program::sizesOf(input.type.shape).value_or(program::Ints()), numbers));
    }
    QHash<Index, program::Array> values;
    Progress progress;
    program::run(source, arguments, progress, [&](Index value, const program::Array& it) { values.insert(value, it); });
    comparedLinks(plain);
    comparedLinks(ascend);
    return comparedResults(plain, values) + comparedResults(ascend, values);
}

} // namespace irscope::test::tbe_kernels
