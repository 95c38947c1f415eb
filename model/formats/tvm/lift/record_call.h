#pragma once

#include "model/formats/tvm/json/ir_view.h"
#include "model/program/lifting.h"

namespace irscope::tvm {

/// A call of a Relay or Relax operator, whose attributes are the fields of a record.
class RecordCall : public program::Call {
public:
    RecordCall(program::Builder& builder, const QString& name, std::span<const Index> operandTerms, const IrView& view,
               Index record)
        : Call(builder, name, operandTerms)
        , m_view(view)
        , m_record(record)
        , m_attributes(view.child(record, "attrs"))
    {
    }

    AttributeValue attribute(std::string_view name) const override;
    /// An operand that is a number, a string or a dtype of Relax. Null for any other.
    AttributeValue literal(std::size_t position) const;
    const IrView& view() const { return m_view; }
    /// These give records, or kNone.
    Index attributes() const { return m_attributes; }
    Index argument(std::size_t position) const;

private:
    AttributeValue valueOf(Index record, int depth) const;

    const IrView& m_view;
    Index m_record;
    Index m_attributes;
};

} // namespace irscope::tvm
