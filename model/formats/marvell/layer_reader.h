#pragma once

#include "model/document/conversion.h"
#include "model/formats/marvell/layer.h"
#include "model/formats/marvell/support_conditions.h"
#include "model/graph/graph.h"
#include "model/program/program.h"

namespace irscope::marvell {

/// A module that TVM has partitioned. The drawing has its regions and composites, and the program what they compute.
class PartitionedModule {
public:
    PartitionedModule(const LiftedSource& source, const OperatorRegistry& operators);

    const Graph& graph() const { return m_source.graph; }
    const SupportRules& rules() const { return m_rules; }
    /// The attributes of the core operator that the node was lifted to, or null.
    template <typename Core>
    const Core* meaningOf(const Node& node) const
    {
        const Index operation = node.record < m_operations.size() ? m_operations[node.record] : kNone;
        return operation == kNone ? nullptr : m_source.program.operations[operation].op->as<Core>();
    }

private:
    const LiftedSource& m_source;
    SupportRules m_rules;
    std::vector<Index> m_operations; ///< by record
};

/// One call of a region, whose inputs are values of the drawing. A condition that it fails is among its warnings.
/// Throws Failure, without a place, for a call that the format cannot express.
Layer readLayer(const PartitionedModule& module, const Node& call);

/// The functions that TVM's partitioner made for Marvell.
std::vector<Index> marvellRegionsIn(const Graph& graph);
/// Empty if the function has no such attribute.
QString tagOf(const Graph& graph, Index function, QStringView name);
/// Which field a tuple's item picks; -1 for any other node.
std::int64_t fieldPickedBy(const Graph& graph, const Node& node);

/// These three throw Failure, without a place, for what the file lacks.
const Node& producerOf(const Graph& graph, Index value);
/// One tensor type, or a tuple's fields.
std::vector<const ValueType*> tensorTypesOf(const Graph& graph, Index value);
Shape staticShape(const ValueType& type);

} // namespace irscope::marvell
