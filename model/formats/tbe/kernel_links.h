#pragma once

#include "model/formats/tbe/kernel.h"

#include <QHash>

namespace irscope::tbe {

struct TensorPlace {
    Index entry = kNone;
    Index output = kNone; ///< among the entry's output descriptors

    bool exists() const { return entry != kNone; }
    auto operator<=>(const TensorPlace&) const = default;
};

/// A kernel's wiring, which its file gives by names alone.
class KernelLinks {
public:
    explicit KernelLinks(const Kernel& kernel);

    /// Nowhere for an absent input, and in a legacy or a damaged kernel.
    TensorPlace sourceOf(const Descriptor& input) const;
    /// What the kernel takes: the tensors of its Data entries, without repeats and without the echoes
    /// of inner outputs. A legacy kernel has no such entries, and takes its operator's inputs.
    const std::vector<std::pair<Index, const Descriptor*>>& inputs() const { return m_inputs; }
    /// What it gives, as far as the file tells: outputs that nothing uses, and those with a stub that
    /// the scope's own consumers do not explain.
    const std::vector<TensorPlace>& outputs() const { return m_outputs; }

private:
    void findSources(const Kernel& kernel);
    void findOutputs(const Kernel& kernel);

    QHash<QString, TensorPlace> m_sources;
    std::vector<std::pair<Index, const Descriptor*>> m_inputs;
    std::vector<TensorPlace> m_outputs;
};

inline bool isPresent(const Descriptor& descriptor)
{
    return descriptor.state == Descriptor::State::Present;
}

} // namespace irscope::tbe
