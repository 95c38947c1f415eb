#pragma once

#include <QString>

namespace irscope {

/// The language that a document is in, whichever file format carries it.
enum class Dialect {
    Relay,
    Relax,
    Tir,
    OtherTvmIr, ///< TVM's objects with nothing of those three, such as a map of arrays
    ExecutorGraph,
    SerializerGraph,
    Weights,
    Marvell,
    Tosa,
    Mlir,
    Tbe,
    Onnx,
    Timings, ///< a profiler's times for the nodes of a graph
};

/// "Relay", "TVM serializer graph".
QString dialectName(Dialect dialect);

} // namespace irscope
