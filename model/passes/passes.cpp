#include "model/passes/passes.h"

namespace irscope::passes {

program::Program simplified(program::Program program, Progress& progress)
{
    sinkTransposes(program, progress);
    foldConstants(program, progress);
    removeDeadCode(program);
    return program;
}

} // namespace irscope::passes
