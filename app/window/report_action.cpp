#include "app/window/report_action.h"

#include "app/actions/report.h"
#include "app/settings.h"
#include "app/window/compare_tab.h"
#include "app/window/conversion_verifier.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/main_window.h"
#include "app/window/timings_overlay.h"
#include "app/window/window_actions.h"
#include "model/core/text.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/report/model_report.h"

#include <QAction>
#include <QDesktopServices>
#include <QDir>
#include <QUrl>

namespace irscope {
namespace {

const QString kHidesPaths = u"reportsHidePaths"_s;

/// Without a snapshot if the tab has nothing to report on.
ReportSubject subjectOf(Tab* tab)
{
    if (auto* compared = qobject_cast<CompareTab*>(tab)) {
        const Comparison& comparison = compared->view()->comparison();
        return {.path = compared->paths()[1],
                .snapshot = comparison.after,
                .comparison = comparison,
                .beforePath = compared->paths()[0],
                .verification = compared->verification(),
                .verifies = compared->verification() || compared->isVerifying()};
    }
    auto* documentTab = qobject_cast<DocumentTab*>(tab);
    if (!documentTab)
        return {};
    const Document& document = documentTab->document();
    ReportSubject subject{document.path(), document.snapshot()};
    if (document.review() && document.reviewStatus() != ChangesPanel::Status::Undone) {
        subject.review = document.review();
        subject.reviewVerdict = documentTab->verifier().verdictFor(subject.review);
        subject.isReviewPending = document.reviewStatus() == ChangesPanel::Status::Pending;
        if (subject.isReviewPending && subject.review->replacement)
            subject.snapshot = subject.review->replacement;
    }
    subject.timings = documentTab->timings().timesOf(subject.snapshot);
    return subject;
}

void announce(MessageBar& messages, const QString& path, const std::vector<Diagnostic>& cuts)
{
    QStringList details;
    for (const Diagnostic& cut : cuts)
        details << sentence(cut.text());
    messages.showMessage(cuts.empty() ? Severity::Note : Severity::Warning,
                         u"Wrote %1."_s.arg(QDir::toNativeSeparators(path)), details.join(u' '));
    messages.offer(u"Open"_s, [path] { QDesktopServices::openUrl(QUrl::fromLocalFile(path)); });
}

void chooseReport(Tab* tab, bool hidesPaths)
{
    ReportSubject subject = subjectOf(tab);
    subject.hidesPaths = hidesPaths;
    if (hidesPaths)
        subject.verification = nullptr; // the tab's may name the files with their folders
    QStringList filters;
    for (const ReportFormat& format : reportFormats())
        filters << u"%1 (*.%2)"_s.arg(format.name, format.extension);
    const QFileInfo source(subject.path);
    const QString name = source.completeBaseName() + (subject.comparison ? u"-differences."_s : u"-report."_s)
                         + reportFormats().front().extension;
    const bool isOnDisk = !subject.path.startsWith(u':') && source.isAbsolute();
    chooseOutput(tab, u"Report"_s, isOnDisk ? pathIn(source.path(), name) : name, filters,
                 [tab, subject](const QString& path) {
                     tab->jobs().start(
                         u"write the report"_s,
                         [=, sources = tab->sourceFiles()](Progress& progress) {
                             return saveModelReport(subject, path, {Existing::Replace, sources}, progress);
                         },
                         [=](const std::vector<Diagnostic>& cuts) { announce(*tab->messages(), path, cuts); });
                 });
}

} // namespace

QAction* addReportActions(WindowActions& actions, QMenu* menu, MainWindow& window)
{
    QAction* report = actions.add(menu, {u"&Report…"_s, u"report"_s, {Qt::CTRL | Qt::Key_R}}, [&window] {
        chooseReport(window.currentTab(), Settings().value(kHidesPaths).toBool());
    });
    QAction* hide = actions.add(
        menu,
        {.text = u"&Leave Paths out of Reports"_s, .tip = u"Name files without their folders, and no source spans"_s},
        [] { Settings().setValue(kHidesPaths, !Settings().value(kHidesPaths).toBool()); });
    hide->setCheckable(true);
    hide->setChecked(Settings().value(kHidesPaths).toBool());
    return report;
}

void refreshReportAction(QAction* action, const MainWindow& window)
{
    const ReportSubject subject = subjectOf(window.currentTab());
    const QString topic = subject.comparison ? u"the differences"_s
                          : subject.review   ? u"the model and the conversion's changes"_s
                                             : u"the model"_s;
    action->setEnabled(subject.snapshot != nullptr);
    action->setToolTip(subject.snapshot ? u"Write a report on %1 (%2)"_s.arg(
                           topic, action->shortcut().toString(QKeySequence::NativeText))
                                        : u"Open a model first."_s);
}

} // namespace irscope
