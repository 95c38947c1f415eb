#include "model/analysis/lazy_program.h"

#include "model/core/text.h"
#include "model/program/program.h"

namespace irscope {

LazyProgram::LazyProgram(Lift lift)
    : m_lift(std::move(lift))
{
}

const program::Program* LazyProgram::find(Progress& progress) const
{
    const std::scoped_lock lock(m_mutex);
    try {
        if (!m_program && !m_refusal)
            m_program = std::make_shared<const program::Program>(m_lift(progress));
    } catch (const Failure& failure) {
        m_refusal = failure.diagnostic();
    }
    return m_program.get();
}

const program::Program& LazyProgram::get(Progress& progress) const
{
    if (const program::Program* lifted = find(progress))
        return *lifted;
    throw Failure(m_refusal->place, m_refusal->message, m_refusal->record);
}

std::vector<Diagnostic> LazyProgram::problems(Progress& progress) const
{
    if (const program::Program* lifted = find(progress))
        return lifted->problems;
    return {{Severity::Note, m_refusal->place, u"types are neither inferred nor checked: "_s + m_refusal->message,
             m_refusal->record}};
}

} // namespace irscope
