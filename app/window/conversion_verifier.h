#pragma once

#include "views/review.h"

#include <QObject>

#include <functional>
#include <map>

namespace irscope {

class DocumentTab;
class VerdictBar;
struct ConversionVerdict;
struct Verification;

/// Checks each conversion's result and runs it beside its source in the background, and shows the verdict with the
/// changes.
class ConversionVerifier : public QObject {
public:
    explicit ConversionVerifier(DocumentTab& tab);

    /// The verdict on the review, or on one that led to its source, if it says that they differ. Otherwise empty.
    QString disagreementOf(ReviewPtr review) const;
    /// The same for the conversions that made the document as it is.
    QString disagreement() const;
    /// True if the document is a translation whose verdict is still to come. `save` then runs once it is there.
    bool postpones(std::function<void()> save);
    /// The same for the files of the export on show.
    bool postponesExport(std::function<void()> save);
    /// Null until the review's result has been checked.
    std::shared_ptr<const ConversionVerdict> verdictFor(const ReviewPtr& review) const;

private:
    void refresh();
    void verify();
    void tellNotSaved();
    void present(const ConversionVerdict& verdict);
    void showDivergence(const Verification& verification);
    void showInterruption(const QString& job, const QString& reason);
    ReviewPtr reviewThatMade(const SnapshotPtr& snapshot) const;

    DocumentTab& m_tab;
    VerdictBar& m_bar;
    std::weak_ptr<const Review> m_review;
    /// Undo and Redo come back to earlier reviews.
    std::map<std::weak_ptr<const Review>, std::shared_ptr<const ConversionVerdict>, std::owner_less<>> m_verdicts;
    QString m_alarm;
    std::function<void()> m_postponedSave;
};

} // namespace irscope
