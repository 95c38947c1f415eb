#include "app/window/file_dialogs.h"

#include "app/settings.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <QFileDialog>

namespace irscope {
namespace {

QString lastFolder()
{
    const QString recent = Settings().recentFiles().value(0);
    return recent.isEmpty() ? QDir::currentPath() : QFileInfo(recent).path();
}

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const PathChosen& chosen)
{
    auto* dialog = new QFileDialog(parent, title, lastFolder());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] {
        for (const QString& path : dialog->selectedFiles())
            chosen(path);
    });
    return dialog;
}

} // namespace

void chooseModel(QWidget* parent, const QString& title, bool takesMany, const PathChosen& chosen)
{
    // Content decides, so no extension is hidden at first.
    QStringList filters{u"All files (*)"_s};
    for (const Format& format : formats())
        filters << u"%1 (%2)"_s.arg(format.name.section(u" ("_s, 0, 0), format.filePatterns.join(u' '));
    QFileDialog* dialog =
        makeDialog(parent, title, takesMany ? QFileDialog::ExistingFiles : QFileDialog::ExistingFile, chosen);
    dialog->setNameFilters(filters);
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
