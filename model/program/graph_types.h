#pragma once

namespace irscope {

struct Graph;
class Progress;

namespace program {

struct Program;

/// Whether a value of the drawing has no type, and addInferredTypes() could give it one.
bool lacksTypes(const Graph& graph);

/// Gives the drawing's untyped values the types of what their records were lifted to, and marks them as inferred.
/// With `replaces`, for sizes that the user has set, stored types give way too. A record whose function is called
/// with several types gets none.
void addInferredTypes(Graph& graph, const Program& program, bool replaces, Progress& progress);

} // namespace program
} // namespace irscope
