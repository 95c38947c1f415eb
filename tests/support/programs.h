#pragma once

#include "model/analysis/npz.h"
#include "model/catalog/lifters.h"
#include "model/program/interpreter.h"
#include "model/program/ops/control.h"
#include "tests/support/json_documents.h"

#include <cmath>

namespace irscope::test {

/// Throws Failure for a program that is no valid SSA, so that every test checks that too.
inline program::Program lifted(const DocumentPtr& document, const program::ShapeOverrides& overrides = {})
{
    Progress progress;
    program::Program made = liftDocument(*document, builtInOperators(), overrides, progress);
    if (const QString fault = program::verify(made); !fault.isEmpty())
        throw Failure("the program is not sound: " + fault);
    return made;
}

/// Why it cannot run, each as "operator: reason".
inline QStringList obstacleLines(const program::Program& made)
{
    QStringList lines;
    for (const Index operation : program::obstaclesIn(made)) {
        const auto* opaque = made.operations[operation].op->as<program::Opaque>();
        lines << opaque->sourceName + ": " + opaque->reason;
    }
    return lines;
}

inline program::Dim totalMacs(const program::Program& made)
{
    program::Dim total;
    for (const Index operation : made.operationsIn(made.entry()))
        total = total + made.macsOf(made.operations[operation]);
    return total;
}

inline QMap<QString, program::Array> arraysIn(const QString& npzPath)
{
    Progress progress;
    QMap<QString, program::Array> arrays;
    for (const NamedArray& each : readNumpyFile(*Source::fromFile(npzPath, progress), progress))
        arrays.insert(each.name, each.array);
    return arrays;
}

/// Empty if the two agree within that absolute plus relative tolerance. NaNs agree with each other.
inline QString differenceOf(const program::Array& actual, const program::Array& expected, double tolerance)
{
    if (actual.type() != expected.type())
        return actual.type().text() + " instead of " + expected.type().text();
    for (std::int64_t at = 0; at < actual.size(); ++at) {
        const double wanted = expected.realAt(at);
        const bool isNear = actual.dtype().isFloat() && std::isfinite(wanted)
                            && std::abs(actual.realAt(at) - wanted) <= tolerance * (1 + std::abs(wanted));
        if (!isNear && actual.textAt(at).replace("-nan", "nan") != expected.textAt(at).replace("-nan", "nan"))
            return QString("element %1 is %2 instead of %3").arg(at).arg(actual.textAt(at), expected.textAt(at));
    }
    return {};
}

/// Runs the program on the named inputs of an .io.npz. Empty if it gives that file's output_0, output_1...
inline QString differenceFromRecorded(const program::Program& made, const QString& npzPath, double tolerance)
{
    const QMap<QString, program::Array> recorded = arraysIn(npzPath);
    program::Arrays inputs;
    for (const Index argument : made.entry().arguments) {
        if (!recorded.contains(made.values[argument].name))
            return "there is no array for the input " + made.values[argument].name;
        inputs.push_back(recorded[made.values[argument].name]);
    }
    Progress progress;
    const program::Arrays results = program::run(made, inputs, progress);
    const auto nameOf = [](std::size_t result) { return "output_" + QString::number(result); };
    for (std::size_t result = 0; result < results.size(); ++result) {
        const bool isCoarse = tolerance > 0 && results[result].dtype().bits() <= 16;
        const QString difference = differenceOf(results[result], recorded[nameOf(result)], isCoarse ? 4e-3 : tolerance);
        if (!difference.isEmpty())
            return nameOf(result) + ": " + difference;
    }
    return recorded.contains(nameOf(results.size())) ? "there are too few results" : QString();
}

} // namespace irscope::test
