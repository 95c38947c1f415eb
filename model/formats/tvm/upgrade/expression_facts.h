#pragma once

#include "model/core/tensor.h"
#include "model/formats/tvm/json/record_table.h"

/// What the records say about a Relay expression. Nothing is inferred, and any index may be passed.
namespace irscope::upgrade {

using Integers = std::vector<std::int64_t>;

/// An extent that is symbolic or dynamic.
constexpr std::int64_t kUnknownExtent = -1;

struct TensorFacts {
    Integers shape;
    std::string dtype;
};

std::optional<std::int64_t> integerOf(const RecordTable& table, Index intImm);
/// Absent unless it is an array of nothing but integers.
std::optional<Integers> integersOf(const RecordTable& table, Index array);
std::optional<Tensor> constantOf(const RecordTable& table, Index constant);
/// The inferred or else the annotated relay.TensorType; kNone if there is neither.
Index tensorTypeOf(const RecordTable& table, Index expression);
/// From the inferred type, the annotation or the constant's data.
std::optional<TensorFacts> tensorFactsOf(const RecordTable& table, Index expression);
/// kNone if the call has fewer.
Index argumentOf(const RecordTable& table, Index call, std::size_t position);

} // namespace irscope::upgrade
