#pragma once

#include "model/formats/tbe/node_plan.h"

#include <QHash>

namespace irscope::tbe {

/// A TransData, Transpose or Cast between two kernels.
struct Adapter {
    Step step;
    Index from = kNone; ///< buffers
    Index to = kNone;
};

/// Knows the form in which kernels have written each value, and makes the adapters that give a reader another. A
/// buffer is a tensor in the device's memory. One that a step writes has its value's number.
class KernelChain {
public:
    explicit KernelChain(Index valueCount)
        : m_bufferCount(valueCount)
    {
    }

    void write(const PlannedTensor& output);
    /// The buffer that holds the input in the form that it asks for, or kNone if no kernel writes its value.
    Index read(const PlannedTensor& input);
    /// Whether the data had to move first. `shape` is the result's, if it is known.
    bool passOn(const NodePlan::View& view, const std::optional<Shape>& shape);
    /// Those that were needed since the last call, in order. Each is made once.
    std::vector<Adapter> takeAdapters() { return std::exchange(m_adapters, {}); }

private:
    struct Held {
        Index buffer = kNone;
        PlannedTensor form;
    };

    void adapt(Held& held, Step step, const PlannedTensor& form);
    void changeFormat(Held& held, const QString& format, std::int64_t groups);
    void transpose(Held& held, const Shape& order, const PlannedTensor& form);
    void restoreGraphOrder(Held& held);

    QHash<Index, Held> m_written; ///< by value
    QHash<std::pair<Index, QString>, Index> m_adapted;
    std::vector<Adapter> m_adapters;
    Index m_bufferCount;
};

} // namespace irscope::tbe
