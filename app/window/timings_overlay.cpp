#include "app/window/timings_overlay.h"

#include "app/actions/timings.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/panels/timings_panel.h"
#include "views/timing_heat.h"
#include "views/workspace.h"

#include <QFileInfo>

namespace irscope {
namespace {

const QString kMatchingTimes = u"match the timings"_s;

struct ShownTimes {
    TimingRows rows;
    Heat heat;
    QHash<Index, QString> labels;
};

} // namespace

TimingsOverlay::TimingsOverlay(DocumentTab& tab)
    : QObject(&tab)
    , m_tab(tab)
{
    connect(&tab.document(), &Document::snapshotChanged, this, [this] {
        const bool isNew = !m_timed || !m_timed->snapshot;
        clear();
        update(isNew);
    });
}

void TimingsOverlay::attach(const QString& path, TimingsPtr timings)
{
    m_path = path;
    m_timings = std::move(timings);
    m_tab.document().addSourceFile(path);
    update(true);
}

void TimingsOverlay::chooseFile()
{
    irscope::chooseFile(&m_tab, u"Attach Timings"_s, u"Traces, tables and profiles (*.json *.csv *.txt *.log)"_s,
                        [this](const QString& path) {
                            m_tab.jobs().start(
                                u"take timings from "_s + QFileInfo(path).fileName(),
                                [path](Progress& progress) { return readTimingsFile(path, progress); },
                                [this, path](TimingsPtr timings) { attach(path, std::move(timings)); });
                        });
}

TimedGraphPtr TimingsOverlay::timesOf(const SnapshotPtr& snapshot) const
{
    return m_timed && m_timed->snapshot == snapshot ? m_timed : nullptr;
}

QHash<Index, QString> TimingsOverlay::labelsOf(const SnapshotPtr& snapshot) const
{
    return timesOf(snapshot) ? m_labels : QHash<Index, QString>();
}

void TimingsOverlay::clear()
{
    m_tab.jobs().drop(kMatchingTimes);
    m_timed = nullptr;
    m_labels.clear();
    m_tab.workspace()->legend()->setHeat(this, {});
    if (m_panel) {
        m_tab.workspace()->removePanel(m_panel);
        std::exchange(m_panel, nullptr)->deleteLater();
    }
}

void TimingsOverlay::update(bool announces)
{
    const SnapshotPtr snapshot = m_tab.document().snapshot();
    const TimingsPtr own = snapshot ? asTimings(snapshot->document) : nullptr;
    if (!snapshot || (!own && !m_timings))
        return;
    m_tab.jobs().start(
        kMatchingTimes,
        [snapshot, own, timings = m_timings, path = own ? m_tab.path() : m_path](Progress& progress) {
            const TimedGraphPtr timed =
                Jobs::freedInBackground(own ? listTimings(own, path) : matchTimings(timings, path, snapshot, progress));
            return ShownTimes{timingRows(timed), timingHeat(*timed), timeLabels(*timed)};
        },
        [this, announces](ShownTimes shown) {
            Workspace* workspace = m_tab.workspace();
            const bool hadLabels = !m_labels.isEmpty();
            clear();
            m_timed = shown.rows.timed;
            m_labels = std::move(shown.labels);
            workspace->legend()->setHeat(this, std::move(shown.heat));
            m_panel = new TimingsPanel(std::move(shown.rows));
            connect(m_panel, &TimingsPanel::nodeChosen, workspace, &Workspace::showNode);
            connect(m_panel, &TimingsPanel::removalRequested, this, [this] {
                m_timings = nullptr;
                clear();
                m_tab.messages()->hide();
                Q_EMIT labelsChanged();
            });
            workspace->addPanel(m_panel, u"Timings"_s);
            if (announces) {
                workspace->showPanel(m_panel);
                announce();
            }
            if (hadLabels || !m_labels.isEmpty())
                Q_EMIT labelsChanged();
        });
}

void TimingsOverlay::announce()
{
    MessageBar* messages = m_tab.messages();
    QStringList details;
    Severity severity = Severity::Note;
    for (const Diagnostic& note : m_timed->notes) {
        details << sentence(note.text());
        severity = std::max(severity, note.severity);
    }
    if (!m_timed->snapshot) {
        details.prepend(u"To see them on the graph that was run, drop that graph here, or this file on that graph."_s);
        messages->showMessage(severity == Severity::Note ? std::nullopt : std::optional(severity),
                              u"This file holds times, and no graph."_s, details.join(u' '));
        messages->offer(u"Choose the Graph…"_s, [this] { m_tab.chooseFileToAttach(); });
    } else if (details.isEmpty()) {
        messages->hide();
    } else {
        messages->showMessage(severity == Severity::Note ? std::nullopt : std::optional(severity),
                              u"Timings of %1."_s.arg(QFileInfo(m_path).fileName()), details.join(u' '));
    }
}

} // namespace irscope
