#include "views/panels/shapes_dialog.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpressionValidator>
#include <QScrollArea>

namespace irscope {
namespace {

constexpr qsizetype kMostFieldsOfAKind = 200;
constexpr int kTallestForm = 420;

QString extentsText(std::span<const Extent> extents)
{
    QStringList texts;
    for (const Extent& extent : extents)
        texts << (extent.size >= 0 ? QString::number(extent.size) : extent.symbol.isEmpty() ? u"?"_s : extent.symbol);
    return texts.join(u", "_s);
}

/// Whether a batch size alone gives its whole shape. A symbolic one has a field of its own.
bool takesBatchSize(const ValueType& type)
{
    return type.shape && type.shape->size() > 1 && type.shape->front().symbol.isEmpty()
           && std::ranges::all_of(std::span(*type.shape).subspan(1), [](const Extent& it) { return it.size >= 0; });
}

} // namespace

ShapesDialog::ShapesDialog(SettableSizes sizes, program::ShapeOverrides current, QWidget* parent)
    : QDialog(parent)
    , m_sizes(std::move(sizes))
    , m_overrides(std::move(current))
    , m_form(new QFormLayout(new QWidget))
    , m_fault(plainLabel())
{
    setWindowTitle(u"Set Shapes"_s);
    m_form->setContentsMargins({});
    addBatchField();
    if (!m_sizes.symbols.isEmpty())
        addHeading(u"Symbolic sizes"_s);
    for (const QString& symbol : m_sizes.symbols.mid(0, kMostFieldsOfAKind)) {
        const bool isSet = m_overrides.dims.contains(symbol);
        m_symbolFields << addField(symbol, u"any"_s,
                                   isSet ? QString::number(m_overrides.dims.value(symbol)) : QString());
    }
    if (!m_sizes.inputs.empty())
        addHeading(u"Inputs"_s);
    for (const SettableSizes::Input& input : m_sizes.inputs) {
        const QString stored = !input.type.shape           ? u"unknown"_s
                               : input.type.shape->empty() ? u"a scalar"_s
                                                           : extentsText(*input.type.shape);
        if (m_shapeFields.size() < kMostFieldsOfAKind)
            m_shapeFields << addField(input.name, stored,
                                      extentsText(*ValueType::tensor({}, m_overrides.shapes.value(input.name)).shape));
    }

    QLabel* purpose = plainLabel(u"All other shapes and the MACs follow what you set here. An empty field keeps what "
                                 "the file has, and the file is not changed."_s);
    purpose->setWordWrap(true);
    m_fault->setObjectName(u"Fault"_s);
    m_fault->setWordWrap(true);
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidgetResizable(true);
    scroller->setWidget(m_form->parentWidget());
    scroller->setMinimumHeight(std::min(m_form->sizeHint().height(), kTallestForm));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel | QDialogButtonBox::Reset);
    m_apply = buttons->button(QDialogButtonBox::Ok);
    m_apply->setText(u"Apply"_s);
    buttons->button(QDialogButtonBox::Reset)->setEnabled(!m_overrides.isEmpty());
    for (QAbstractButton* button : buttons->buttons())
        button->setIcon({});

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addWidget(purpose);
    layout->addWidget(scroller, 1);
    layout->addWidget(m_fault);
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons->button(QDialogButtonBox::Reset), &QPushButton::clicked, this, [this] {
        m_overrides = {};
        accept();
    });
    for (const QLineEdit* field : m_symbolFields + m_shapeFields)
        connect(field, &QLineEdit::textChanged, this, &ShapesDialog::readFields);
    if (auto* first = findChild<QLineEdit*>()) {
        first->setFocus();
        first->selectAll();
    }
    const int width = 56 * fontMetrics().horizontalAdvance(u'0');
    resize(width, heightForWidth(width));
}

void ShapesDialog::addHeading(const QString& text)
{
    m_form->addRow(new QLabel(u"<b>%1</b>"_s.arg(text)));
}

QLineEdit* ShapesDialog::addField(const QString& label, const QString& stored, const QString& text)
{
    auto* field = new QLineEdit(text);
    field->setObjectName(label);
    field->setAccessibleName(label);
    field->setPlaceholderText(stored);
    m_form->addRow(plainLabel(elided(printable(label), 28)), field);
    return field;
}

/// It fills in the shapes of the inputs that start as the first one does.
void ShapesDialog::addBatchField()
{
    if (m_sizes.inputs.empty() || !takesBatchSize(m_sizes.inputs.front().type))
        return;
    const SettableSizes::Input& first = m_sizes.inputs.front();
    const std::span<const Extent> batch = std::span(*first.type.shape).first(1);
    const std::vector<std::int64_t> set = m_overrides.shapes.value(first.name);
    QLineEdit* field =
        addField(u"Batch size"_s, extentsText(batch), set.empty() ? QString() : QString::number(set.front()));
    field->setValidator(new QRegularExpressionValidator(QRegularExpression(u"[0-9]*"_s), this));
    connect(field, &QLineEdit::textEdited, this, [this, stored = batch.front().size](const QString& text) {
        for (qsizetype input = 0; input < m_shapeFields.size(); ++input) {
            const ValueType& type = m_sizes.inputs[input].type;
            if (!takesBatchSize(type) || type.shape->front().size != stored)
                continue;
            const QString rest = extentsText(std::span(*type.shape).subspan(1));
            m_shapeFields[input]->setText(text.trimmed().isEmpty() ? QString() : text.trimmed() + u", "_s + rest);
        }
    });
}

void ShapesDialog::readFields()
{
    m_overrides = {};
    m_fault->clear();
    for (const QLineEdit* field : m_symbolFields + m_shapeFields) {
        if (field->text().trimmed().isEmpty())
            continue;
        try {
            if (m_symbolFields.contains(field))
                m_overrides.dims.insert(field->objectName(), program::parseSize(field->text()));
            else
                m_overrides.shapes.insert(field->objectName(), program::parseSizes(field->text()));
        } catch (const Failure& failure) {
            m_fault->setText(
                u"%1: %2."_s.arg(elided(printable(field->objectName()), 28), failure.diagnostic().message));
        }
    }
    m_apply->setEnabled(m_fault->text().isEmpty());
}

} // namespace irscope
