#include "views/panels/conversion_dialog.h"

#include "model/catalog/suggested_settings.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QVBoxLayout>

namespace irscope {
namespace {

QLabel* paragraph(const QString& text, QPalette::ColorRole role)
{
    QLabel* label = plainLabel(sentence(text));
    label->setWordWrap(true);
    label->setForegroundRole(role);
    return label;
}

} // namespace

ConversionDialog::ConversionDialog(const Conversion& conversion, DocumentPtr document, ConversionSettings initial,
                                   QWidget* parent)
    : QDialog(parent)
    , m_conversion(conversion)
    , m_document(std::move(document))
    , m_settings(std::move(initial))
{
    setWindowTitle(conversion.title());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(4);
    layout->addWidget(paragraph(conversion.description(), QPalette::WindowText));
    for (const ConversionOption& option : conversion.options(m_document.get(), m_settings)) {
        QWidget* editor = editorFor(option);
        editor->setObjectName(option.flag);
        editor->setAccessibleName(option.label);
        layout->addSpacing(10);
        if (!option.isSwitch)
            layout->addWidget(new QLabel(u"<b>%1</b>"_s.arg(htmlText(option.label))));
        layout->addWidget(editor);
        layout->addWidget(paragraph(option.help, QPalette::PlaceholderText));
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(m_document ? u"Show changes"_s : u"OK"_s);
    for (QAbstractButton* button : buttons->buttons())
        button->setIcon({});
    layout->addSpacing(14);
    layout->addStretch();
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    refreshChoices();
    const int width = 64 * fontMetrics().horizontalAdvance(u'0');
    resize(width, heightForWidth(width));
}

QWidget* ConversionDialog::editorFor(const ConversionOption& option)
{
    const QString flag = option.flag;
    const QString value = m_settings.value(flag, option.defaultValue);
    if (option.isSwitch) {
        auto* box = new QCheckBox(option.label);
        box->setChecked(value == "true"_L1);
        connect(box, &QCheckBox::toggled, this,
                [this, flag](bool isOn) { isOn ? void(m_settings[flag] = u"true"_s) : void(m_settings.remove(flag)); });
        return box;
    }
    if (option.choices.empty()) {
        auto* edit = new QLineEdit;
        edit->setMaxLength(std::numeric_limits<int>::max());
        edit->setText(value);
        connect(edit, &QLineEdit::textChanged, this, [this, flag](const QString& text) { m_settings[flag] = text; });
        return edit;
    }
    auto* combo = new QComboBox;
    combo->setMaxVisibleItems(16);
    connect(combo, &QComboBox::activated, this, [this, flag, combo] {
        m_settings[flag] = combo->currentData().toString();
        refreshChoices();
    });
    return combo;
}

void ConversionDialog::refreshChoices()
{
    for (const ConversionOption& option : m_conversion.options(m_document.get(), m_settings)) {
        auto* combo = findChild<QComboBox*>(option.flag);
        if (!combo)
            continue;
        combo->clear();
        for (const ConversionOption::Choice& choice : option.choices)
            combo->addItem(choice.label, choice.value);
        if (!m_document && combo->findData(option.defaultValue) < 0)
            combo->insertItem(0, u"As suits each file"_s, option.defaultValue);
        if (combo->findData(m_settings.value(option.flag, option.defaultValue)) < 0)
            m_settings.remove(option.flag); // another choice has ruled it out
        if (const QString suggested = suggestedSettings(m_conversion).value(option.flag);
            !suggested.isEmpty() && !m_settings.contains(option.flag) && combo->findData(suggested) >= 0)
            m_settings[option.flag] = suggested;
        combo->setCurrentIndex(std::max(0, combo->findData(m_settings.value(option.flag, option.defaultValue))));
        combo->setEnabled(option.choices.size() > 1);
    }
}

} // namespace irscope
