#pragma once

#include "model/formats/tvm/executor/node_list.h"
#include "model/graph/value_type.h"

namespace irscope::marvell {

constexpr std::int64_t kLargestBatch = 8;

/// What a kernel's constants can be, in the order of its inputs and of their final numbers.
const QStringList& constantRoles();
/// The roles for which the kernel's attributes name a constant.
QStringList rolesOf(const QJsonObject& attributes);
/// Kernels are named so whatever the region's symbol is.
QString kernelName(Index kernel);
QString finalConstantName(Index kernel, qsizetype position);

/// An attribute's list, whether wrapped once more, as in a serializer graph, or not. Not for `shape`.
QJsonArray itemsOf(const QJsonValue& attribute);
/// Its first string, or empty.
QString textOf(const QJsonValue& attribute);
/// Its strings as numbers; empty if one is none.
std::vector<std::int64_t> numbersOf(const QJsonValue& attribute);
/// From a node's `shape` and `dtype`; nothing if either is missing or malformed.
std::optional<ValueType> outputTypeOf(const QJsonObject& attributes, Index output, bool isSerializerGraph);

QString symbolOf(const NodeList& region, const QString& ifMissing = {});
/// The symbol as a file name's stem, in which nothing can lead to another folder.
QString fileStem(const QString& symbol);

} // namespace irscope::marvell
