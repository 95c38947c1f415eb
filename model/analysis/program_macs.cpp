#include "model/analysis/program_macs.h"

#include "model/program/program.h"

namespace irscope {
namespace {

using program::Dim;

/// Sums ranges of operations. A call's range follows those inside it and reuses their sums, so that deep calls take
/// no longer than shallow ones.
class RangeSums {
public:
    explicit RangeSums(const program::Program& program)
        : m_program(program)
    {
    }

    Dim of(Range range)
    {
        Dim sum;
        for (Index end = range.first + range.count; end > range.first;) {
            const Range known = m_sums.empty() ? Range() : m_sums.back().first;
            if (known.count && known.first >= range.first && known.first + known.count == end) {
                sum = sum + m_sums.back().second;
                end = known.first;
                m_sums.pop_back();
            } else {
                const program::Operation& operation = m_program.operations[--end];
                sum = sum + (operation.regions.empty() ? m_program.macsOf(operation) : Dim::unknown());
            }
        }
        if (range.count)
            m_sums.emplace_back(range, sum);
        return sum;
    }

private:
    const program::Program& m_program;
    std::vector<std::pair<Range, Dim>> m_sums;
};

} // namespace

QHash<Index, Dim> macsByRecord(const program::Program& program, Progress& progress)
{
    QHash<Index, Dim> found;
    RangeSums sums(program);
    for (const program::Program::Origin& origin : program.origins) {
        progress.poll();
        const Dim macs = sums.of(origin.operations);
        if (origin.record != kNone)
            found.insert(origin.record, found.value(origin.record, macs) == macs ? macs : Dim::unknown());
    }
    return found;
}

} // namespace irscope
