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

    /// Empty if the conversion can be started.
    QString unsupportedReason(const Conversion& conversion) const;
    void startConversion(const Conversion& conversion);
    /// A file dropped on this one is attached if it belongs to it. Otherwise the user chooses at `point`.
    void receive(const QString& path, QPoint point);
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

private:
    void connectDocument();
    void connectWorkspace();
    void draw(Index function);
    void readOther(const QString& path, const std::function<void(const ReadFile&)>& then);
    void compareWith(const QString& otherPath, const ReadFile& other);
    DocumentTab* openInNewTab(const QString& path, bool isStored, ReadFile file);
    bool attach(const QString& path, const ReadFile& file);
    bool importsAgain(const Conversion& conversion) const;
    ConversionSettings settingsFromSelection(const Conversion& conversion) const;
    void saveTo(const QString& path, const std::function<void()>& then);
    void exportOutputs();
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
};

} // namespace irscope
