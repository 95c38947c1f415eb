// The part of DocumentTab that writes files, and asks before anything could be lost.
#include "app/actions/render.h"
#include "app/settings.h"
#include "app/window/conversion_verifier.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/timings_overlay.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/export/picture.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/workspace.h"

#include <QDir>
#include <QMessageBox>

#include <algorithm>

namespace irscope {
namespace {

QMessageBox::StandardButton ask(QWidget* parent, const QString& question, QMessageBox::StandardButtons buttons,
                                QMessageBox::StandardButton usual)
{
    QMessageBox box(QMessageBox::Question, u"irscope"_s, question, buttons | QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(usual);
    return static_cast<QMessageBox::StandardButton>(box.exec());
}

} // namespace

bool DocumentTab::confirmClose(const std::function<void()>& retry)
{
    if (!isModified())
        return true;
    const auto answer = ask(this, u"%1 has changes that are not saved."_s.arg(printable(title())),
                            QMessageBox::Save | QMessageBox::Discard, QMessageBox::Save);
    if (answer == QMessageBox::Save)
        save(retry);
    return answer == QMessageBox::Discard;
}

void DocumentTab::reload()
{
    if (!isModified()
        || ask(this, u"Reloading %1 drops the changes that are not saved."_s.arg(printable(title())),
               QMessageBox::Discard, QMessageBox::Cancel)
               == QMessageBox::Discard) {
        m_document.open(path());
    }
}

bool DocumentTab::hasSomethingToSave() const
{
    const bool isPending = m_document.reviewStatus() == ChangesPanel::Status::Pending;
    return m_document.snapshot() && (isModified() || isPending || !m_document.canSaveInPlace());
}

QString DocumentTab::suggestedPath(const QString& fileName) const
{
    const bool isOnDisk = !path().startsWith(u':') && QFileInfo(path()).isAbsolute();
    return isOnDisk ? pathIn(QFileInfo(path()).path(), fileName) : fileName;
}

void DocumentTab::save(const std::function<void()>& then)
{
    const bool isPending = m_document.reviewStatus() == ChangesPanel::Status::Pending;
    const bool isUnapplied = isPending && m_document.review()->replacement;
    if (isPending && !isUnapplied && !then)
        return exportOutputs();
    // Whoever saves while a result is on show means that result, but may not mean to lose its source.
    if (isUnapplied || !m_document.canSaveInPlace())
        return saveAs(then);
    if (!m_document.wasChangedOnDisk()
        || ask(this, u"Another program has changed %1. Saving replaces those changes."_s.arg(printable(title())),
               QMessageBox::Save, QMessageBox::Cancel)
               == QMessageBox::Save) {
        saveTo(path(), then);
    }
}

void DocumentTab::saveAs(const std::function<void()>& then)
{
    const bool isPending = m_document.reviewStatus() == ChangesPanel::Status::Pending;
    const ReviewPtr unapplied = isPending && m_document.review()->replacement ? m_document.review() : nullptr;
    const SnapshotPtr meant = unapplied ? unapplied->replacement : m_document.snapshot();
    chooseOutput(this, u"Save As"_s, suggestedPath(m_document.nameToSave(*meant->document)), {},
                 [this, then, unapplied](const QString& chosen) {
                     if (unapplied) {
                         m_document.propose(unapplied); // a job may have put it aside while the dialog was open
                         m_document.applyReview();
                     }
                     saveTo(chosen, then);
                 });
}

bool DocumentTab::savesDespite(const QString& disagreement)
{
    return disagreement.isEmpty()
           || ask(this, disagreement + u"\n\nSave it all the same?"_s, QMessageBox::Save, QMessageBox::Cancel)
                  == QMessageBox::Save;
}

void DocumentTab::saveTo(const QString& path, const std::function<void()>& then)
{
    if (m_verifier->postpones([this, path, then] { saveTo(path, then); }) || !savesDespite(m_verifier->disagreement()))
        return;
    m_document.save(path, [this, path, then] {
        Settings().addRecentFile(path);
        messages()->showMessage(
            Severity::Note, u"Saved."_s,
            u"%1 is now %2."_s.arg(QDir::toNativeSeparators(path), m_document.snapshot()->formatAndVersion()));
        if (then)
            then();
    });
}

void DocumentTab::exportOutputs()
{
    chooseOutputFolder(this, u"Save Files Into"_s, [this, review = m_document.review()](const QString& folder) {
        exportOutputsInto(folder, review);
    });
}

void DocumentTab::exportOutputsInto(const QString& folder, const ReviewPtr& review)
{
    if (m_verifier->postponesExport([this, folder, review] { exportOutputsInto(folder, review); })
        || !savesDespite(m_verifier->disagreementOf(review)))
        return;
    const qint64 clashes = std::ranges::count_if(review->result.outputs, [&](const ConversionOutput& output) {
        return QFileInfo::exists(pathIn(folder, output.fileName));
    });
    if (clashes
        && ask(this, u"The folder already has %1 of the same name. Replace?"_s.arg(counted(clashes, u"file"_s)),
               QMessageBox::Yes, QMessageBox::Cancel)
               != QMessageBox::Yes) {
        return;
    }
    const Overwrite overwrite{clashes ? Existing::Replace : Existing::Refuse, m_document.sourceFiles()};
    jobs().start(
        u"save the files"_s,
        [=](Progress& progress) { return saveOutputs(review->result.outputs, folder, overwrite, progress); },
        [this, folder](const QStringList& paths) {
            messages()->showMessage(
                Severity::Note, u"Saved."_s,
                u"%1 written to %2."_s.arg(counted(paths.size(), u"file"_s), QDir::toNativeSeparators(folder)));
        });
}

void DocumentTab::exportPicture()
{
    const ScenePtr scene = m_workspace->canvas()->scene();
    if (!scene)
        return;
    QStringList filters;
    for (const PictureFormat& format : pictureFormats())
        filters << u"%1 (*.%2)"_s.arg(format.name, format.extension);
    const QString name = QFileInfo(path()).completeBaseName() + u"-graph."_s + pictureFormats().front().extension;
    const Heat* shown = m_workspace->legend()->heat();
    const auto heat = shown ? std::make_shared<const Heat>(*shown) : nullptr;
    chooseOutput(this, u"Export Picture"_s, suggestedPath(name), filters, [this, scene, heat](const QString& chosen) {
        jobs().start(
            u"export the picture"_s,
            [scene, chosen, heat, sources = m_document.sourceFiles()](Progress& progress) {
                Scene picture = static_cast<const Scene&>(*scene);
                if (heat && heat->colors.size() == picture.boxOfNode.size())
                    picture.heat = heat;
                return savePicture(std::move(picture), chosen, {Existing::Replace, sources}, progress);
            },
            [this, chosen](const std::vector<Diagnostic>& notes) {
                messages()->showMessage(notes.empty() ? Severity::Note : Severity::Warning,
                                        u"Exported %1."_s.arg(QDir::toNativeSeparators(chosen)),
                                        notes.empty() ? QString() : sentence(notes.front().text()));
            });
    });
}

} // namespace irscope
