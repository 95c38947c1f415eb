#pragma once

#include "model/formats/marvell/layer_table.h"
#include "model/formats/marvell/source_values.h"
#include "model/formats/marvell/support_conditions.h"
#include "model/passes/fused_layers.h"

namespace irscope::marvell {

/// Which layers Marvell takes, by the registry's columns and by what the format can hold.
class MarvellTarget final : public passes::LayerTarget {
public:
    MarvellTarget(const LiftedSource& source, const SourceValues& values, const OperatorRegistry& operators);

    /// Null for an operator that only an operator file makes a layer.
    const LayerRule* ruleOf(const passes::FusedLayer& layer) const;
    /// Relay's name for its main operator, under which the registry has its columns.
    QString operatorOf(const passes::FusedLayer& layer) const;
    /// Whether it is written as its operator alone, without a layer's name.
    bool isBare(const passes::FusedLayer& layer) const;
    bool hasTrait(const passes::FusedLayer& layer, QLatin1StringView trait) const;
    /// Why the node stays on the host, if no layer was refused for it. `only` is its one operation, or null.
    QString usualReason(const Node& node, const program::Operation* only) const;

    bool isBorder(Index value) const override { return !m_values.nameOf(value).isEmpty(); }
    QString refusal(const passes::FusedLayer& layer) const override;
    bool fuses(const passes::FusedLayer& layer, passes::FusedLayer::Part part, Index operation) const override;
    bool converts(const program::Ints& permutation) const override;
    OwnLayer ownLayer(Index value) const override { return m_ownLayers.value(value); }

private:
    void findOwnLayers();
    QString sourceOperatorOf(Index operation) const;
    const LayerRule& reshapeRuleOf(Index operation) const;
    Candidate candidateFor(const passes::FusedLayer& layer) const;

    const LiftedSource& m_source;
    const SourceValues& m_values;
    SupportRules m_rules;
    QHash<Index, OwnLayer> m_ownLayers; ///< by result
};

} // namespace irscope::marvell
