#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace irscope {

namespace program {
struct Program;
}

/// A document's typed program, lifted when it is first needed. Any thread may ask.
class LazyProgram {
public:
    using Lift = std::function<program::Program(Progress&)>;

    explicit LazyProgram(Lift lift);

    /// Throws Failure if the lifting is refused.
    const program::Program& get(Progress& progress) const;
    /// Null if the lifting is refused.
    const program::Program* find(Progress& progress) const;
    /// The program's problems, or one note on why there is no program.
    std::vector<Diagnostic> problems(Progress& progress) const;

private:
    Lift m_lift;
    mutable std::mutex m_mutex;
    mutable std::shared_ptr<const program::Program> m_program;
    mutable std::optional<Diagnostic> m_refusal;
};

} // namespace irscope
