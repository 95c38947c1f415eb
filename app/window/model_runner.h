#pragma once

#include <QObject>

#include <memory>

namespace irscope {

class DocumentTab;
struct RunResult;

/// Runs a tab's model, and shows the values until the document changes.
class ModelRunner : public QObject {
public:
    explicit ModelRunner(DocumentTab& tab);

    /// Inputs that the files leave open are seeded.
    void run(const QStringList& inputPaths);
    bool hasResults() const { return m_results != nullptr; }
    void saveResults();
    void forgetResults();

private:
    void announce();

    DocumentTab& m_tab;
    std::shared_ptr<const RunResult> m_results;
    QStringList m_inputPaths;
    QString m_announcement;
};

} // namespace irscope
