#pragma once

#include "model/formats/onnx/liftings/onnx_call.h"
#include "model/program/expressions.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/window.h"

#include <numeric>

// What the files of this folder share.
namespace irscope::onnx_liftings {

using namespace program;

class Column {
public:
    explicit Column(LiftingColumn column)
        : m_column(std::move(column))
    {
    }

    /// `names` are separated by spaces.
    void add(const char* names, Expr (*lift)(const OnnxCall&));
    void add(const char* names, Exprs (*lift)(const OnnxCall&));

private:
    LiftingColumn m_column;
};

void addArithmetic(Column& column);
void addAttention(Column& column);
void addControl(Column& column);
void addImages(Column& column);
void addIndexing(Column& column);
void addLayers(Column& column);
void addNormalization(Column& column);
void addQuantized(Column& column);
void addRecurrent(Column& column);
void addReductions(Column& column);
void addResize(Column& column);
void addShapes(Column& column);

// Sizes and axes, which may be attributes, constants, symbols or known only to a run. In operands.cpp.

/// An attribute of older versions that is an input of newer ones, as an int64 vector. Absent if it is neither.
std::optional<Expr> listOperand(const OnnxCall& c, std::string_view attribute, std::size_t position);
Expr asList(Expr integers);
/// How many elements a list has. Throws Unsupported if only a run will tell.
std::int64_t lengthOf(Expr list);
/// Absent unless all are known.
std::optional<Ints> constantIntegers(const OnnxCall& c, Expr list);
/// What is not known becomes a new symbol.
Shape sizesIn(const OnnxCall& c, Expr list, bool mayBeNegative = false);
Dim sizeIn(const OnnxCall& c, Expr number);
/// The defaults, with the values at the places of the axes.
Expr placedAt(Expr axes, Expr values, Expr defaults);
/// 1 for each axis that is among them, and otherwise 0.
Expr axisMask(Expr axes, std::int64_t rank);
/// Removes axes of extent 1.
Expr squeezed(const OnnxCall& c, Expr x, Expr axes);

/// The tensor itself, but a run fails if the condition holds anywhere: for data that ONNX gives no certain result for.
Expr refusedWhere(Expr condition, Expr x, const char* reason);
/// The lengths of the sequences of a batch, as int64. A run fails if one is negative or too long.
Expr sequenceLengths(Expr lengths, const Dim& longest);
Expr filled(Builder& builder, DType dtype, Shape shape, double number);
/// A narrower float as float32, for a formula of several steps.
Expr widened(Expr x);
DType dtypeIn(const OnnxCall& c, std::string_view attribute);
/// A cast that gives a float of 8 bits its largest number for what is too large, unless the node says otherwise.
Expr saturatingCast(const OnnxCall& c, Expr x, DType dtype);

/// By the name of its operator. In arithmetic.cpp.
Expr activation(const QString& name, Expr x, double alpha, double beta);

/// By the node's attributes, with a bias if one is given. In layers.cpp.
Expr convolution(const OnnxCall& c, Expr data, Expr kernel, std::optional<Expr> bias);

/// What one round of a loop gives.
struct Round {
    Exprs carried;
    Exprs scanned; ///< these are stacked along a new first axis
    std::optional<Expr> goesOn;
};
struct LoopPlan {
    std::optional<Expr> rounds; ///< at most
    std::optional<Expr> starts; ///< if absent, what a round says about going on does not count
    Exprs initial;
    Types types; ///< of the carried values, with an unknown extent where it may change
    std::function<Round(Expr round, const Exprs& carried)> body;
};
/// Gives the carried values, and then the scanned ones. In control.cpp.
Exprs addLoop(const OnnxCall& c, const LoopPlan& plan);
/// For a number of rounds that is known before, and carried values that keep their types.
Exprs addCountedLoop(const OnnxCall& c, const Dim& rounds, const Exprs& initial,
                     std::function<Round(Expr round, const Exprs& carried)> body);

} // namespace irscope::onnx_liftings
