#include "app/window/file_dialogs.h"

#include "app/settings.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPushButton>

namespace irscope {
namespace {

QString lastFolder()
{
    const QString recent = Settings().recentFiles().value(0);
    return recent.isEmpty() ? QDir::currentPath() : QFileInfo(recent).path();
}

/// Qt's own dialog takes only a folder that exists. A desktop's has none of these widgets, and makes folders itself.
class OutputFolderDialog : public QFileDialog {
public:
    OutputFolderDialog(QWidget* parent, const QString& title)
        : QFileDialog(parent, title, lastFolder())
    {
        setFileMode(Directory);
        setOption(ShowDirsOnly);
        auto* name = findChild<QLineEdit*>(u"fileNameEdit"_s);
        const auto* buttons = findChild<QDialogButtonBox*>();
        if (!name || !buttons)
            return;
        name->setPlaceholderText(u"This folder, or type a name for a new one"_s);
        connect(name, &QLineEdit::textChanged, this, [this, choose = buttons->button(QDialogButtonBox::Open)] {
            if (namesNewFolder())
                choose->setEnabled(true);
        });
    }

    void accept() override { namesNewFolder() ? done(Accepted) : QFileDialog::accept(); }

private:
    bool namesNewFolder() const
    {
        const QStringList paths = selectedFiles();
        return paths.size() == 1 && !QFileInfo::exists(paths.front());
    }
};

QFileDialog* reportingTo(QFileDialog* dialog, const std::function<void(const QStringList&)>& chosen)
{
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, dialog->parent(), [dialog, chosen] {
        if (const QStringList paths = dialog->selectedFiles(); !paths.isEmpty())
            chosen(paths);
    });
    return dialog;
}

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const PathChosen& chosen)
{
    QFileDialog* dialog = reportingTo(new QFileDialog(parent, title, lastFolder()),
                                      [chosen](const QStringList& paths) { chosen(paths.front()); });
    dialog->setFileMode(mode);
    return dialog;
}

QStringList modelFilters()
{
    // Content decides, so no extension is hidden at first.
    QStringList filters{u"All files (*)"_s};
    for (const Format& format : formats())
        filters << u"%1 (%2)"_s.arg(format.name.section(u" ("_s, 0, 0), format.filePatterns.join(u' '));
    return filters;
}

} // namespace

void chooseModel(QWidget* parent, const QString& title, const PathChosen& chosen)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::ExistingFile, chosen);
    dialog->setNameFilters(modelFilters());
    dialog->open();
}

void chooseModels(QWidget* parent, const QString& title, const std::function<void(const QStringList& paths)>& chosen)
{
    QFileDialog* dialog = reportingTo(new QFileDialog(parent, title, lastFolder()), chosen);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->setNameFilters(modelFilters());
    dialog->open();
}

void chooseFile(QWidget* parent, const QString& title, const QString& filter, const PathChosen& chosen)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::ExistingFile, chosen);
    dialog->setNameFilters({filter, u"All files (*)"_s});
    dialog->open();
}

void chooseFolder(QWidget* parent, const QString& title, const PathChosen& chosen)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::Directory, chosen);
    dialog->setOption(QFileDialog::ShowDirsOnly);
    dialog->open();
}

void chooseOutputFolder(QWidget* parent, const QString& title, const PathChosen& chosen)
{
    reportingTo(new OutputFolderDialog(parent, title), [chosen](const QStringList& paths) {
        chosen(paths.front());
    })->open();
}

void chooseOutput(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& filters,
                  const PathChosen& chosen)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::AnyFile, chosen);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    if (!filters.isEmpty()) {
        const auto useSuffixOf = [dialog](const QString& filter) {
            dialog->setDefaultSuffix(filter.section(u"*."_s, -1).chopped(1));
        };
        dialog->setNameFilters(filters);
        useSuffixOf(filters.front());
        QObject::connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
    }
    dialog->selectFile(suggestion);
    dialog->open();
}

} // namespace irscope
