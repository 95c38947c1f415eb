#pragma once

#include "model/analysis/settable_sizes.h"

#include <QDialog>

class QFormLayout;
class QLabel;
class QLineEdit;

namespace irscope {

/// Asks for a batch size, symbolic sizes and the inputs' shapes. An empty field keeps what the file has.
class ShapesDialog : public QDialog {
    Q_OBJECT

public:
    ShapesDialog(SettableSizes sizes, program::ShapeOverrides current, QWidget* parent = nullptr);

    const program::ShapeOverrides& overrides() const { return m_overrides; }

private:
    QLineEdit* addField(const QString& label, const QString& stored, const QString& text);
    void addHeading(const QString& text);
    void addBatchField();
    /// Reads the fields, and says what is wrong with them.
    void readFields();

    SettableSizes m_sizes;
    program::ShapeOverrides m_overrides;
    QFormLayout* m_form;
    QList<QLineEdit*> m_symbolFields;
    QList<QLineEdit*> m_shapeFields;
    QLabel* m_fault;
    QPushButton* m_apply = nullptr;
};

} // namespace irscope
