#pragma once

#include "model/core/index.h"
#include "model/core/progress.h"
#include "model/program/dim.h"

namespace irscope {

namespace program {
struct Program;
}

/// The multiply-accumulates of each lifted record; a call's are those of its callee. They are unknown for what is
/// opaque or holds a branch, and in a function whose calls do not all cost the same.
QHash<Index, program::Dim> macsByRecord(const program::Program& program, Progress& progress);

} // namespace irscope
