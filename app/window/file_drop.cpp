#include "app/window/file_drop.h"

#include "app/actions/classify_paths.h"
#include "app/window/batch_tab.h"
#include "app/window/document_tab.h"
#include "app/window/input_files.h"
#include "app/window/main_window.h"
#include "app/window/window_actions.h"
#include "model/analysis/timings.h"
#include "model/catalog/routes.h"
#include "model/catalog/target_names.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QDir>
#include <QDropEvent>
#include <QMimeData>
#include <QUrl>

namespace irscope {
namespace {

const QString kLookingAtFile = u"look at the dragged file"_s;

QStringList localPaths(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << QDir::cleanPath(url.toLocalFile());
    }
    return paths;
}

/// Never as a move: the file manager would delete the file.
void acceptAsCopy(QDropEvent& event)
{
    event.setDropAction(Qt::CopyAction);
    event.accept();
}

QString shortFileName(const QString& path)
{
    return elided(printable(QFileInfo(path).fileName()), 60);
}

} // namespace

FileDrop::FileDrop(MainWindow& window)
    : QObject(&window)
    , m_window(window)
    , m_targets(new DropTargets(&window))
{
    window.setAcceptDrops(true);
    window.installEventFilter(this);
}

bool FileDrop::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::DragEnter) {
        enter(static_cast<QDropEvent&>(*event));
    } else if (event->type() == QEvent::DragMove && !m_paths.isEmpty()) {
        auto& move = static_cast<QDropEvent&>(*event);
        m_targets->pointAt(move.position().toPoint());
        acceptAsCopy(move);
    } else if (event->type() == QEvent::Drop && !m_paths.isEmpty()) {
        drop(static_cast<QDropEvent&>(*event));
    } else if (event->type() == QEvent::DragLeave) {
        leave();
    } else {
        return false;
    }
    return true;
}

void FileDrop::enter(QDropEvent& event)
{
    leave();
    // A result that is being dragged out has a source, and is not meant for this window.
    if (!event.source())
        m_paths = localPaths(*event.mimeData());
    if (m_paths.isEmpty())
        return event.ignore();
    offer();
    m_targets->pointAt(event.position().toPoint());
    if (isOneFile() && !areInputs())
        lookAtFile();
    acceptAsCopy(event);
}

void FileDrop::drop(QDropEvent& event)
{
    offer(); // the targets refer to the current tab, which a job may have replaced since
    const std::function<void()> take = m_targets->targetAt(event.position().toPoint()).take;
    leave();
    take();
    acceptAsCopy(event);
}

void FileDrop::leave()
{
    m_jobs.drop(kLookingAtFile);
    m_targets->hide();
    m_paths.clear();
    m_sighting = {};
}

void FileDrop::lookAtFile()
{
    DocumentTab* tab = m_window.currentDocumentTab();
    m_jobs.start(
        kLookingAtFile,
        [path = m_paths.front(), own = tab ? tab->document().snapshot()->document : nullptr](Progress& progress) {
            const DocumentPtr document = readFile(path, progress, {.modules = kModuleForWindow}).document;
            Sighting sighting{.format = document->formatName()};
            for (const Conversion* conversion : conversions())
                sighting.obstacles.insert(conversion, unsupportedReason(*conversion, *document));
            if (own) {
                sighting.attaches = (asTimings(document) && !asTimings(own)) || own->withCompanion(document);
                sighting.canBeImported = own->canImport(*document);
            }
            return sighting;
        },
        [this](Sighting sighting) {
            m_sighting = std::move(sighting);
            if (m_targets->isVisible())
                offer();
        });
}

void FileDrop::offer()
{
    QString heading = m_paths.size() == 1 ? shortFileName(m_paths.front()) : counted(m_paths.size(), u"file"_s);
    if (!m_sighting.format.isEmpty())
        heading += u" · "_s + m_sighting.format;
    m_targets->offer(heading, uses(), areInputs() ? Targets() : conversionTargets());
}

bool FileDrop::isOneFile() const
{
    return m_paths.size() == 1 && QFileInfo(m_paths.front()).isFile();
}

bool FileDrop::areInputs() const
{
    const Tab* tab = m_window.currentTab();
    return tab && tab->whyNotRunnable().isEmpty() && areArrayFiles(m_paths);
}

DropTargets::Target FileDrop::usualUse() const
{
    const QStringList paths = m_paths;
    Tab* current = m_window.currentTab();
    if (auto* batch = qobject_cast<BatchTab*>(current); batch && !batch->isConverting() && !isKernelMeta(paths))
        return {u"Add"_s, u"to this batch"_s, u"open"_s, [=] { batch->add(paths); }};
    if (areInputs())
        return {u"Run"_s, u"on these inputs"_s, u"run"_s, [=] { current->runOn(paths); }};
    if (paths.size() > 1) {
        return {u"Open"_s, u"as a batch, or as a graph with its weights"_s, u"open"_s,
                [this, paths] { m_window.openTogether(paths); }};
    }
    DocumentTab* tab = m_window.currentDocumentTab();
    if (!tab || !isOneFile())
        return {u"Open"_s, u"in a tab"_s, u"open"_s, [this, paths] { m_window.openPaths(paths); }};
    const auto receive = [=] { tab->receive(paths.front()); };
    if (m_sighting.attaches)
        return {u"Attach"_s, u"to "_s + shortFileName(tab->path()), u"import"_s, receive};
    return {u"Open"_s, u"in a new tab"_s, u"open"_s, receive};
}

FileDrop::Targets FileDrop::uses() const
{
    Targets targets{usualUse()};
    if (areInputs())
        return targets;
    const QStringList paths = m_paths;
    if (paths.size() > 1)
        targets.push_back(
            {u"Open each"_s, u"in a tab of its own"_s, u"file"_s, [this, paths] { m_window.openEach(paths); }});
    if (paths.size() == 2 && QFileInfo(paths.front()).isFile() && QFileInfo(paths.back()).isFile()) {
        targets.push_back({u"Compare"_s, u"%1 with %2"_s.arg(shortFileName(paths.front()), shortFileName(paths.back())),
                           u"compare"_s, [this, paths] {
                               DocumentTab& first = m_window.tabWithFile(paths.front());
                               first.onceOpen([&first, paths] { first.compareWithFile(paths.back()); });
                           }});
    }
    DocumentTab* tab = m_window.currentDocumentTab();
    if (!tab || !isOneFile())
        return targets;
    targets.push_back({u"Compare"_s, u"with "_s + shortFileName(tab->path()), u"compare"_s,
                       [=] { tab->compareWithFile(paths.front()); }, !m_sighting.attaches});
    if (tab->takesImports()) {
        targets.push_back({u"Import"_s, u"into this module"_s, u"import"_s, [=] { tab->importFile(paths.front()); },
                           m_sighting.canBeImported});
    }
    return targets;
}

FileDrop::Targets FileDrop::conversionTargets() const
{
    Targets targets;
    for (const Conversion* conversion : conversionsToOffer()) {
        const QString obstacle = m_sighting.obstacles.value(conversion);
        const auto take = [this, conversion, paths = m_paths, isAlone = isOneFile()] {
            if (isAlone)
                m_window.tabWithFile(paths.front()).convertOnceOpen(*conversion);
            else
                m_window.openTogether(paths, conversion);
        };
        targets.push_back({targetName(*conversion), obstacle.isEmpty() ? productText(*conversion) : sentence(obstacle),
                           iconNameOf(*conversion), take, obstacle.isEmpty()});
    }
    return targets;
}

} // namespace irscope
