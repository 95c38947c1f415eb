#pragma once

#include "model/document/conversion.h"

#include <QDialog>

namespace irscope {

/// Asks for a conversion's options, whichever they are. The document is null for a batch.
class ConversionDialog : public QDialog {
    Q_OBJECT

public:
    ConversionDialog(const Conversion& conversion, DocumentPtr document, ConversionSettings initial, QWidget* parent);

    /// Only what the user or the caller set, or the catalog suggests; the rest has its default.
    const ConversionSettings& settings() const { return m_settings; }

private:
    QWidget* editorFor(const ConversionOption& option);
    void refreshChoices();

    const Conversion& m_conversion;
    DocumentPtr m_document;
    ConversionSettings m_settings;
};

} // namespace irscope
