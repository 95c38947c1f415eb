#pragma once

#include "app/window/preferences.h"
#include "app/window/tab.h"
#include "views/compare/compare_view.h"

namespace irscope {

/// Runs the view's searches, and the counting for its inspector, as jobs.
void answerRequests(CompareView& view, Jobs& jobs);
/// Gives the view the scenes that it asks for, once it has a comparison.
void drawInBackground(CompareView& view, const SceneOptions& options, Jobs& jobs, const QString& job);
/// Null unless the tab shows a comparison, as one of a log's passes may.
CompareView* comparisonOnShow(const Tab* tab);

/// An open document against another file.
class CompareTab : public Tab {
    Q_OBJECT

public:
    CompareTab(const Preferences& preferences, const QString& beforePath, const SnapshotPtr& before,
               const QString& afterPath, ReadFile after);

    /// The second file's.
    QString path() const override { return m_paths[1]; }
    QString title() const override;
    QStringList sourceFiles() const override { return m_sourceFiles; }
    /// What the two were read from besides, such as attached weights.
    void addSourceFiles(const QStringList& files) { m_sourceFiles << files; }
    Canvas* canvas() const override { return m_view->isEnabled() ? m_view->canvas(1) : nullptr; }
    void fit() override { m_view->fit(); }
    QString whyNotRunnable() const override;
    void runOn(const QStringList& inputPaths) override;
    const BothSides<QString>& paths() const { return m_paths; }
    CompareView* view() const { return m_view; }
    /// Null until both models have run.
    const std::shared_ptr<const Verification>& verification() const { return m_verification; }
    bool isVerifying();

protected:
    void showFailure(const QString& job, const Diagnostic& cause) override;

private:
    /// File names, with as many folders as it takes to tell the two apart.
    BothSides<QString> names() const;
    void present(Comparison comparison);
    void draw();
    void swapSides();

    const Preferences& m_preferences;
    BothSides<QString> m_paths;
    QStringList m_inputPaths;
    QStringList m_sourceFiles;
    std::shared_ptr<const Verification> m_verification;
    CompareView* m_view;
};

} // namespace irscope
