#pragma once

#include "model/formats/tvm/json/type_reader.h"

namespace irscope {

/// Turns records into typed attributes. Shared records could make these far larger than the file, so
/// once they are many times its size, further lists are given by their length only.
class AttributeReader {
public:
    AttributeReader(const IrView& view, TypeReader& types);

    /// A dictionary's entries by name, or any other record's fields in the order of their declaration.
    std::vector<Attribute> read(Index record);
    AttributeValue value(Index record);
    /// "model.py:3:5", or empty.
    QString spanText(Index span) const;
    bool wasCutShort() const { return m_budget < 0; }

private:
    void appendEntry(const IrView::Entry& entry, std::vector<Attribute>& attributes);
    AttributeValue unguardedValue(Index record);
    AttributeValue fieldValue(Index record, const IrView::Field& field, const FileSchema::FieldFacts& facts);
    AttributeValue number(Index record) const;
    AttributeValue list(Index record);
    AttributeValue string(std::string_view bytes);
    QString objectText(Index record);
    const QString& nameOf(Symbol symbol);

    const IrView& m_view;
    TypeReader& m_types;
    std::vector<QString> m_names;
    qint64 m_budget;
    int m_depth = 0;
};

} // namespace irscope
