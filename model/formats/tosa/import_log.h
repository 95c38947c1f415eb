#pragma once

#include "model/document/conversion.h"
#include "model/formats/tosa/module.h"

namespace irscope::tosa {

/// In the order of the groups: the upgrade's, then those of writing MLIR.
enum class Reason {
    Signless,
    UnsignedFlag,
    ZeroPointOperand,
    ShapeOperand,
    OtherOperand,
    FullyConnected,
    RoundingMode,
    TypedBounds,
    NanMode,
    SkippedNan,
    Accumulator,
    OutputShape,
    OperandIn19,
    FoldedShape,
    FilledDefault,
    ZeroExtended,
    Rounded,
    VariableAccess,
    VariableName,
    Meaningless,
};

/// What an import changed. It holds only indices, and words them when asked.
class ImportLog final : public ChangeList {
public:
    struct Entry {
        Index source = kNone;       ///< an operation of the file, or a value for a change to one
        Index made = kNone;         ///< the same in the module
        std::string_view field;     ///< in the file; empty for a change to the whole
        std::string_view madeField; ///< empty where `made` is the constant that the field became
        bool isValue = false;
    };

    explicit ImportLog(std::shared_ptr<const Module> module);

    void add(Reason reason, const Entry& entry);
    /// Makes the groups, once all entries are there.
    void finish();

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override;

private:
    std::shared_ptr<const Module> m_module;
    std::vector<std::vector<Entry>> m_entries; ///< by reason, and after finish() by group
    std::vector<ChangeGroup> m_groups;
};

} // namespace irscope::tosa
