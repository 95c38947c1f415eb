#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// Follows a type that the file does not store, wherever people read it.
inline constexpr QChar kInferredMark = u'†';

/// "float32[2,3]†". Empty if the type is unknown.
QString markedTypeText(const Graph& graph, const Value* value);
/// "float32[2,3], inferred", where there is room.
QString explainedTypeText(const Graph& graph, const Value* value);

/// What the mark means, which sizes are set, and why types are missing. Empty if the file's types are all there is.
QStringList remarksOnTypes(const Snapshot& snapshot);
/// The first type error, if the user has set sizes.
std::optional<Diagnostic> clashWithOverrides(const Snapshot& snapshot);

} // namespace irscope
