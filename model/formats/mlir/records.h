#pragma once

#include "model/document/document.h"
#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// A text's operations, and then the arguments of its blocks.
class TextRecords final : public Records {
public:
    explicit TextRecords(const Module& module);

    Index count() const override;
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index record, std::vector<Index>& targets) const override;

private:
    const Operation* operationAt(Index record) const;
    QString valueText(Index value) const;

    const Module& m_module;
    IndexLists m_contents; ///< by operation, the records in its regions
};

} // namespace irscope::mlir
