#pragma once

#include "app/window/document.h"
#include "app/window/tab.h"

class QLabel;
class QStackedWidget;

namespace irscope {

class AnalysisPanels;
class ConversionVerifier;
class ModelRunner;
class TimingsOverlay;
class ModuleBrowser;
class Workspace;

/// A document in its workspace: runs what the panels ask for, and asks the user what actions need.
class DocumentTab : public Tab {
    Q_OBJECT

public:
    explicit DocumentTab(Preferences& preferences, QWidget* parent = nullptr);

    QString path() const override { return m_document.path(); }
    QStringList sourceFiles() const override { return m_document.sourceFiles(); }
    bool isModified() const override { return m_document.isModified(); }
    Canvas* canvas() const override;
    void fit() override;
    QString whyNotRunnable() const override;
    void runOn(const QStringList& inputPaths) override;
    bool confirmClose(const std::function<void()>& retry) override;

    Document& document() { return m_document; }
    Workspace* workspace() const { return m_workspace; }
    AnalysisPanels& analyses() const { return *m_analyses; }
    ModelRunner& runner() const { return *m_runner; }
    TimingsOverlay& timings() const { return *m_timings; }
    const ConversionVerifier& verifier() const { return *m_verifier; }

    /// Empty if the conversion can be started.
    QString unsupportedReason(const Conversion& conversion) const;
    void startConversion(const Conversion& conversion);
    /// With the settings that the window suggests, and without asking.
    void convertOnceOpen(const Conversion& conversion);
    /// Runs it now if the document is open.
    void onceOpen(const std::function<void()>& then);
    /// A file dropped on this one is attached if it belongs to it, and otherwise opens in a new tab.
    void receive(const QString& path);
    void compareWithFile(const QString& path);
    /// Whether it is a module that an import has made, so that another file can be imported into it.
    bool takesImports() const;
    void importFile(const QString& path);
    void chooseFileToAttach();
    void chooseFileToCompare();
    void chooseWeights();
    void chooseShapes();

    bool hasSomethingToSave() const;
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});
    void exportPicture();
    void reload();
    /// Beside the document, if that is on disk.
    QString suggestedPath(const QString& fileName) const;

protected:
    void showFailure(const QString& job, const Diagnostic& cause) override;
    void showEvent(QShowEvent* event) override;

private:
    void connectDocument();
    void connectWorkspace();
    void draw(Index function);
    void readOther(const QString& path, const std::function<void(const ReadFile&)>& then);
    DocumentTab* openInNewTab(const QString& path, bool isStored, ReadFile file);
    bool attach(const QString& path, const ReadFile& file);
    bool importsAgain(const Conversion& conversion) const;
    ConversionSettings settingsFromSelection(const Conversion& conversion) const;
    void saveTo(const QString& path, const std::function<void()>& then);
    void exportOutputs();
    void exportOutputsInto(const QString& folder, const ReviewPtr& review);
    /// Asks the user unless the disagreement is empty.
    bool savesDespite(const QString& disagreement);

    Preferences& m_preferences;
    Document m_document;
    QStackedWidget* m_pages;
    QLabel* m_placeholder;
    Workspace* m_workspace;
    AnalysisPanels* m_analyses;
    ModelRunner* m_runner = nullptr;
    ConversionVerifier* m_verifier = nullptr;
    TimingsOverlay* m_timings = nullptr;
    ModuleBrowser* m_modules = nullptr;
    bool m_drawsWhenShown = false;
};

} // namespace irscope
