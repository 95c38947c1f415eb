#pragma once

#include "model/document/document.h"
#include "model/formats/tvm/json/ir_view.h"

namespace irscope {

/// A record's entries are its leaf value, its fields, its items, and then keys that TVM does not know.
/// A reference to null has no target.
class IrRecords : public Records {
public:
    explicit IrRecords(std::shared_ptr<const IrView> view)
        : m_view(std::move(view))
    {
    }

    const std::shared_ptr<const IrView>& view() const { return m_view; }

    Index count() const override { return m_view->table().size(); }
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index record, std::vector<Index>& targets) const override;

private:
    QString fullSummary(Index record) const;
    RecordEntry fieldEntry(Index record, const RecordTable::Field& field) const;
    RecordEntry referenceEntry(const QString& name, const QString& text, Index target) const;

    std::shared_ptr<const IrView> m_view;
};

} // namespace irscope
