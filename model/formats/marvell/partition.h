#pragma once

#include "model/analysis/accelerator.h"
#include "model/formats/marvell/layer_target.h"
#include "model/passes/regions.h"

namespace irscope::marvell {

/// A model split between Marvell and the host. It computes no weight, so it serves as the forecast too.
class Partition {
public:
    enum class Weights {
        AsGiven, ///< one without a value is an input
        Assumed, ///< all count as constants
    };

    /// Throws Failure.
    Partition(const LiftedSource& source, const OperatorRegistry& operators, Weights weights, Progress& progress);
    Q_DISABLE_COPY_MOVE(Partition)
    ~Partition() = default;

    const LiftedSource& source() const { return m_source; }
    const SourceValues& values() const { return m_values; }
    const MarvellTarget& target() const { return m_target; }
    passes::ConstantValues& constants() { return m_constants; }
    /// Values that are used as weights, and have no elements.
    const std::vector<Index>& missingWeights() const { return m_missingWeights; }

    /// Each after those that it reads.
    const std::vector<passes::FusedLayer>& layers() const { return m_layers; }
    /// In an order in which they can run.
    Index regionCount() const { return m_regionCount; }
    Index regionOf(Index layer) const { return m_regions[layer]; }
    /// The layer that gives the value, or kNone.
    Index layerOf(Index value) const { return m_layerOfValue[value]; }
    const passes::HostWork& hostWork() const { return m_hostWork; }
    DevicePlacement placement() const;

private:
    void formRegions();
    /// Gives whether there was any such layer.
    bool giveBack(const std::vector<bool>& isGivenBack, const QString& reason);
    std::vector<bool> barredLayers() const;
    std::vector<bool> layersOfIdleRegions() const;
    std::vector<Index> layersByOperation() const;

    const LiftedSource& m_source;
    Progress& m_progress;
    program::Program m_program; ///< the source's, without dead code
    SourceValues m_values;
    MarvellTarget m_target;
    std::vector<Index> m_missingWeights;
    passes::ConstantValues m_constants;
    std::vector<passes::FusedLayer> m_layers;
    std::vector<Index> m_regions; ///< by layer
    Index m_regionCount = 0;
    std::vector<Index> m_layerOfValue;
    QHash<Index, QString> m_reasons; ///< by operation
    passes::HostWork m_hostWork;
};

QString regionSymbol(Index region);

} // namespace irscope::marvell
