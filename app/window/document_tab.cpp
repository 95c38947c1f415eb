#include "app/window/document_tab.h"

#include "app/actions/check.h"
#include "app/actions/run.h"
#include "app/window/analysis_panels.h"
#include "app/window/compare_tab.h"
#include "app/window/conversion_verifier.h"
#include "app/window/drag_out.h"
#include "app/window/file_dialogs.h"
#include "app/window/model_runner.h"
#include "app/window/module_browser.h"
#include "app/window/timings_overlay.h"
#include "model/analysis/inferred_types.h"
#include "model/analysis/search.h"
#include "model/catalog/routes.h"
#include "model/catalog/suggested_settings.h"
#include "model/core/text.h"
#include "views/compare/compare_view.h"
#include "views/panels/conversion_dialog.h"
#include "views/panels/explanations.h"
#include "views/panels/graph_header.h"
#include "views/panels/message_bar.h"
#include "views/panels/navigator.h"
#include "views/panels/problems_panel.h"
#include "views/panels/rich_text.h"
#include "views/panels/shapes_dialog.h"
#include "views/panels/support_panel.h"
#include "views/workspace.h"

#include <QFileInfo>
#include <QLabel>
#include <QStackedWidget>

#include <algorithm>

namespace irscope {
namespace {

const QString kSearching = u"search"_s;
const QString kDrawingGraph = u"draw the graph"_s;
/// The option of a conversion that takes node ids.
const QString kNodesFlag = u"nodes"_s;

struct Drawing {
    ScenePtr scene;
    std::optional<Listing> listing;
};

Drawing drawingOf(const SnapshotPtr& snapshot, Index function, SceneOptions options, Progress& progress)
{
    if (!options.blocks)
        options.blocks = Jobs::freedInBackground(std::make_shared<const BlockTree>(findBlocks(*snapshot, progress)));
    Drawing drawing{Jobs::freedInBackground(
                        std::make_shared<const IndexedScene>(buildScene(snapshot, function, options, progress))),
                    snapshot->document->listing()};
    if (function != kNone && snapshot->graph.functions[function].listing)
        drawing.listing = Listing{snapshot->graph.functions[function].listing(), {}};
    return drawing;
}

} // namespace

DocumentTab::DocumentTab(Preferences& preferences, QWidget* parent)
    : Tab(parent)
    , m_preferences(preferences)
    , m_document(jobs(), preferences)
    , m_pages(new QStackedWidget)
    , m_placeholder(new QLabel(u"Opening…"_s))
    , m_workspace(new Workspace)
    , m_analyses(new AnalysisPanels(*this, *m_workspace))
{
    m_placeholder->setObjectName(u"Placeholder"_s);
    m_placeholder->setTextFormat(Qt::RichText);
    m_placeholder->setAlignment(Qt::AlignCenter);
    m_placeholder->setWordWrap(true);
    m_placeholder->setMargin(80);
    m_placeholder->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_pages->addWidget(m_placeholder);
    m_pages->addWidget(m_workspace);
    connectDocument();
    connectWorkspace();
    offerDragOut(*this);
    // Last, so that they hear of a new snapshot after the workspace has it.
    m_runner = new ModelRunner(*this);
    m_verifier = new ConversionVerifier(*this);
    m_timings = new TimingsOverlay(*this);
    connect(m_timings, &TimingsOverlay::labelsChanged, this, [this] { draw(m_workspace->function()); });
    m_modules = new ModuleBrowser(*this, preferences, m_pages);
    setContent(m_modules);
}

void DocumentTab::connectDocument()
{
    connect(&m_document, &Document::snapshotChanged, this, [this] {
        jobs().drop(kSearching);
        messages()->hide();
        if (m_pages->currentWidget() != m_workspace) {
            m_pages->setCurrentWidget(m_workspace);
            setFocusProxy(m_workspace);
            if (isVisible())
                setFocus();
        }
        m_workspace->setSnapshot(m_document.snapshot());
        m_analyses->setSnapshot(m_document.snapshot());
        if (const std::optional<Diagnostic> clash = clashWithOverrides(*m_document.snapshot())) {
            messages()->showMessage(Severity::Warning, u"The model does not take these shapes."_s,
                                    sentence(clash->text()));
            messages()->offer(u"Reset"_s, [this] { m_document.setShapes({}); });
        }
    });
    connect(&m_document, &Document::reviewChanged, this, [this] {
        m_workspace->setReview(m_document.review(), m_document.reviewStatus());
        m_workspace->canvas()->setMarks(placementMarks(m_document.review()));
        Q_EMIT stateChanged();
    });
    connect(&m_document, &Document::storageChanged, this, &Tab::stateChanged);
    connect(&m_document, &Document::nothingToChange, this, [this] {
        messages()->showMessage(Severity::Note, u"Nothing to change."_s, u"The file is already what you asked for."_s);
    });
    connect(&m_document, &Document::fileChanged, this, [this] {
        const bool exists = QFileInfo::exists(path());
        messages()->showMessage(Severity::Warning,
                                exists ? u"The file has changed on disk."_s : u"The file is gone from the disk."_s,
                                u"This tab still shows it as it was."_s);
        if (exists)
            messages()->offer(u"Reload"_s, [this] { reload(); });
        else
            messages()->offer(u"Save As…"_s, [this] { saveAs(); });
    });
    connect(&m_preferences, &Preferences::sceneOptionsChanged, this, [this] {
        if (m_document.snapshot())
            draw(m_workspace->function());
    });
}

void DocumentTab::connectWorkspace()
{
    connect(m_workspace, &Workspace::sceneRequested, this, &DocumentTab::draw);
    connect(m_workspace->navigator(), &Navigator::searchRequested, this,
            [this](const QString& text, SearchSyntax syntax) {
                jobs().start(
                    kSearching,
                    [text, syntax, snapshot = m_document.snapshot()](Progress& progress) {
                        return findNodes(snapshot->graph, text, progress, syntax);
                    },
                    [this](std::vector<Index> nodes) { m_workspace->navigator()->setMatches(std::move(nodes)); });
            });
    connect(m_workspace->problemsPanel(), &ProblemsPanel::checkRequested, this, [this](const QString& release) {
        jobs().start(
            u"check the file"_s,
            [release, snapshot = m_document.snapshot()](Progress& progress) {
                return checkFile(*snapshot, release, progress);
            },
            [this](std::vector<Diagnostic> problems) { m_workspace->setProblems(std::move(problems)); });
    });
    connect(m_workspace->header(), &GraphHeader::shapesRequested, this, &DocumentTab::chooseShapes);
    connect(m_workspace->header(), &GraphHeader::storedShapesRequested, this, [this] { m_document.setShapes({}); });
    const ChangesPanel* changes = m_workspace->changesPanel();
    connect(changes, &ChangesPanel::applyRequested, &m_document, &Document::applyReview);
    connect(changes, &ChangesPanel::discardRequested, &m_document, &Document::discardReview);
    connect(changes, &ChangesPanel::saveRequested, this,
            [this] { m_document.review()->replacement ? saveAs() : exportOutputs(); });
    connect(changes, &ChangesPanel::viewRequested, this, [this](Index index) {
        const ReviewPtr review = m_document.review();
        if (index < review->result.outputs.size())
            openInNewTab(review->result.outputs[index].fileName, false, {review->result.outputs[index].document, {}});
    });
}

Canvas* DocumentTab::canvas() const
{
    if (const CompareView* diff = m_modules->diffOnShow())
        return diff->canvas(1);
    return m_document.snapshot() ? m_workspace->canvas() : nullptr;
}

void DocumentTab::fit()
{
    CompareView* diff = m_modules->diffOnShow();
    diff ? diff->fit() : m_workspace->canvas()->fit();
}

QString DocumentTab::whyNotRunnable() const
{
    return m_document.snapshot() ? unrunnableReason(*m_document.snapshot()->document) : Tab::whyNotRunnable();
}

void DocumentTab::runOn(const QStringList& inputPaths)
{
    m_modules->showGraph();
    m_runner->run(inputPaths);
}

void DocumentTab::showEvent(QShowEvent* /*event*/)
{
    if (m_drawsWhenShown)
        draw(m_workspace->function());
}

void DocumentTab::draw(Index function)
{
    // A tab that nobody looks at needs no layout, and its canvas has no size yet to fit one to.
    m_drawsWhenShown = !isVisible();
    if (m_drawsWhenShown)
        return jobs().drop(kDrawingGraph);
    SceneOptions options = m_workspace->sceneOptions(m_preferences.sceneOptions());
    options.times = m_timings->labelsOf(m_document.snapshot());
    jobs().start(
        kDrawingGraph,
        [function, snapshot = m_document.snapshot(), options](Progress& progress) {
            return drawingOf(snapshot, function, options, progress);
        },
        [this](const Drawing& drawing) { m_workspace->setScene(drawing.scene, drawing.listing); });
}

void DocumentTab::showFailure(const QString& job, const Diagnostic& cause)
{
    if (!m_document.snapshot()) {
        m_placeholder->setText(u"<h2>Could not open %1</h2><p>%2</p><p>%3</p>"_s.arg(
            htmlText(title()), htmlText(causeFirst(cause)), htmlText(path())));
        return;
    }
    Tab::showFailure(job, cause);
    if (job == Document::kConverting)
        m_workspace->showRecord(cause.record);
}

DocumentTab* DocumentTab::openInNewTab(const QString& path, bool isStored, ReadFile file)
{
    auto* tab = new DocumentTab(m_preferences);
    tab->document().adopt(path, isStored, std::move(file));
    Q_EMIT tabCreated(tab);
    return tab;
}

bool DocumentTab::takesImports() const
{
    const SourceDocument& document = *m_document.snapshot()->document;
    // Only an import has a suffix of its own. A text that was read is never rewritten.
    return document.dialect() == Dialect::Mlir && !document.fileSuffix().isEmpty();
}

bool DocumentTab::importsAgain(const Conversion& conversion) const
{
    return takesImports() && isInTargetDialect(conversion, *m_document.snapshot()->document);
}

QString DocumentTab::unsupportedReason(const Conversion& conversion) const
{
    if (!m_document.snapshot())
        return u"the file is not open"_s;
    return importsAgain(conversion) ? QString()
                                    : irscope::unsupportedReason(conversion, *m_document.snapshot()->document);
}

ConversionSettings DocumentTab::settingsFromSelection(const Conversion& conversion) const
{
    const Snapshot& snapshot = *m_document.snapshot();
    const std::vector<ConversionOption> options = conversion.options(snapshot.document.get(), {});
    QStringList ids;
    for (const Index index : m_workspace->selectionWithBlocks()) {
        const Node& node = snapshot.graph.nodes[index];
        if (node.kind == NodeKind::Operator || node.kind == NodeKind::Call)
            ids << node.id;
    }
    if (ids.isEmpty() || std::ranges::find(options, kNodesFlag, &ConversionOption::flag) == options.end())
        return {};
    return {{kNodesFlag, ids.join(u',')}};
}

void DocumentTab::startConversion(const Conversion& conversion)
{
    if (importsAgain(conversion))
        return chooseFileToAttach();
    if (conversion.options(m_document.snapshot()->document.get(), {}).empty())
        return convertOnceOpen(conversion);
    auto* dialog =
        new ConversionDialog(conversion, m_document.snapshot()->document, settingsFromSelection(conversion), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, &conversion] {
        messages()->hide();
        m_document.convert(conversion, dialog->settings());
    });
    dialog->open();
}

void DocumentTab::convertOnceOpen(const Conversion& conversion)
{
    onceOpen([this, &conversion] {
        messages()->hide();
        m_document.convert(conversion, suggestedSettings(conversion));
    });
}

void DocumentTab::onceOpen(const std::function<void()>& then)
{
    if (m_document.snapshot())
        then();
    else
        connect(&m_document, &Document::snapshotChanged, this, then, Qt::SingleShotConnection);
}

bool DocumentTab::attach(const QString& path, const ReadFile& file)
{
    const DocumentPtr own = m_document.snapshot()->document;
    const TimingsPtr ownTimes = asTimings(own);
    const TimingsPtr otherTimes = asTimings(file.document);
    if (otherTimes && !ownTimes) {
        m_timings->attach(path, otherTimes);
    } else if (ownTimes && !otherTimes) {
        openInNewTab(path, true, file)->timings().attach(m_document.path(), ownTimes);
    } else if (DocumentPtr whole = own->withCompanion(file.document)) {
        m_document.addSourceFile(path);
        m_document.refresh(std::move(whole));
    } else if (DocumentPtr graph = file.document->withCompanion(own)) {
        openInNewTab(path, true, {.document = std::move(graph), .attached = m_document.path(), .origin = file.origin});
    } else {
        return false;
    }
    return true;
}

void DocumentTab::readOther(const QString& path, const std::function<void(const ReadFile&)>& then)
{
    jobs().start(
        u"open "_s + QFileInfo(path).fileName(),
        [path](Progress& progress) { return readFile(path, progress, {.modules = kModuleForWindow}); }, then);
}

void DocumentTab::compareWithFile(const QString& path)
{
    readOther(path, [this, path](const ReadFile& file) {
        auto* compared = new CompareTab(m_preferences, m_document.path(), m_document.snapshot(), path, file);
        compared->addSourceFiles(sourceFiles() + QStringList{path} + file.origin.files());
        Q_EMIT tabCreated(compared);
    });
}

void DocumentTab::importFile(const QString& path)
{
    readOther(path, [this, path](const ReadFile& file) { m_document.importFrom(path, file.document); });
}

void DocumentTab::receive(const QString& path)
{
    readOther(path, [this, path](const ReadFile& file) {
        if (!attach(path, file))
            openInNewTab(path, true, file);
    });
}

void DocumentTab::chooseFileToAttach()
{
    chooseModel(this, u"Attach or Import"_s, [this](const QString& path) {
        readOther(path, [this, path](const ReadFile& file) {
            if (!attach(path, file))
                m_document.importFrom(path, file.document);
        });
    });
}

void DocumentTab::chooseWeights()
{
    chooseFile(this, u"Attach Weights"_s, u"TVM weights (*.params)"_s, [this](const QString& path) {
        readOther(path, [this, path](const ReadFile& file) {
            if (file.document->dialect() != Dialect::Weights || !attach(path, file)) {
                messages()->showMessage(
                    Severity::Error, u"Could not attach %1."_s.arg(QFileInfo(path).fileName()),
                    u"This model takes no weights from a file of %1."_s.arg(file.document->formatName()));
            }
        });
    });
}

void DocumentTab::chooseShapes()
{
    jobs().start(
        u"find the sizes that can be set"_s,
        [snapshot = m_document.snapshot()](Progress& progress) {
            return settableSizesOf(*withoutOverrides(snapshot, progress), progress);
        },
        [this](SettableSizes sizes) {
            auto* dialog = new ShapesDialog(std::move(sizes), m_document.snapshot()->overrides, this);
            dialog->setAttribute(Qt::WA_DeleteOnClose);
            connect(dialog, &QDialog::accepted, this, [this, dialog] { m_document.setShapes(dialog->overrides()); });
            dialog->open();
        });
}

void DocumentTab::chooseFileToCompare()
{
    chooseModel(this, u"Compare With"_s, [this](const QString& path) { compareWithFile(path); });
}

} // namespace irscope
