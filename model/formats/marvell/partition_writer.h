#pragma once

#include "model/formats/marvell/graph_writer.h"
#include "model/formats/marvell/partition.h"

namespace irscope::marvell {

/// Writes the regions of irscope's own partition, and the file that says how to join them.
class PartitionWriter {
public:
    PartitionWriter(Partition& partition, Progress& progress);

    /// Throws Failure.
    SerializedRegion serialize(Index region);
    /// The content of a PartitionDocument.
    QJsonObject description(const DevicePlacement& placement) const;

private:
    /// A tensor that enters or leaves a region.
    struct Crossing {
        passes::TransposedValue tensor;
        QString layout; ///< empty where no layer gives the axes a meaning
    };

    void findInputs(Index region);
    void addLayer(const passes::FusedLayer& fused, GraphWriter& writer,
                  std::map<passes::TransposedValue, OutputRef>& known);
    void setOwnAttributes(const passes::FusedLayer& fused, Layer& layer) const;
    /// What follows its data among the kernel's inputs.
    std::vector<std::pair<QString, program::Array>> partConstants(const passes::FusedLayer& fused);
    GraphWriter::Output outputFor(const program::Type& type) const;
    QJsonObject crossingJson(const Crossing& crossing) const;
    QJsonObject regionJson(Index region, const QHash<Index, QStringList>& modelOutputs) const;

    Partition& m_partition;
    const program::Program& m_program;
    Progress& m_progress;
    IndexLists m_layersOf;                        ///< by region
    std::vector<std::vector<Crossing>> m_inputs;  ///< by region
    std::vector<std::vector<Crossing>> m_outputs; ///< by region
    QHash<Index, QStringList> m_laterReaders;     ///< by value: the other regions that take it
};

} // namespace irscope::marvell
