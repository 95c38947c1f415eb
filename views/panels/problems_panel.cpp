#include "views/panels/problems_panel.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "views/panels/empty_note.h"
#include "views/panels/explanations.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QVBoxLayout>

namespace irscope {

ProblemsPanel::ProblemsPanel(QWidget* parent)
    : QWidget(parent)
    , m_verdict(plainLabel())
    , m_releaseLabel(new QLabel(u"Chec&k against"_s))
    , m_release(new QComboBox)
    , m_table(new LazyTable(u"Problems"_s, {{u"Severity"_s, 10}, {u"Place"_s, 28}, {u"Problem"_s}}))
    , m_detail(plainLabel())
{
    m_release->setObjectName(u"Release"_s);
    m_release->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_releaseLabel->setBuddy(m_release);
    m_table->horizontalHeader()->moveSection(1, 2); // the cause before the place
    m_verdict->setWordWrap(true);
    m_detail->setWordWrap(true);
    m_detail->setMargin(6);
    m_detail->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 6, 4);
    top->setSpacing(6);
    top->addWidget(m_verdict, 1);
    top->addWidget(m_releaseLabel);
    top->addWidget(m_release);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_detail);

    connect(m_release, &QComboBox::activated, this, &ProblemsPanel::requestCheck);
    connect(m_table, &LazyTable::rowChosen, this, [this](Index row) {
        m_detail->setText(printable(causeFirst(m_problems[row])));
        m_detail->show();
        Q_EMIT recordChosen(m_problems[row].record);
    });
}

void ProblemsPanel::setSnapshot(const SnapshotPtr& snapshot)
{
    const QVariant chosen = m_release->currentData();
    const QStringList releases = snapshot->document->checkableReleases();
    m_release->clear();
    m_release->addItem(u"its own release"_s, QString());
    for (const QString& release : releases)
        m_release->addItem(release, release);
    m_release->setCurrentIndex(std::max(0, m_release->findData(chosen)));
    m_release->setVisible(!releases.isEmpty());
    m_releaseLabel->setVisible(!releases.isEmpty());
    requestCheck();
}

void ProblemsPanel::requestCheck()
{
    setProblems({});
    m_verdict->setText(u"Checking…"_s);
    sayWhenEmpty(*m_table, u"Damage, type errors and what a release would not load will be listed here."_s);
    Q_EMIT checkRequested(m_release->currentData().toString());
}

void ProblemsPanel::setProblems(std::vector<Diagnostic> problems)
{
    m_problems = std::move(problems);
    m_detail->hide();
    m_verdict->setText(sentence(verdictOn(m_problems, m_release->currentData().toString())));
    sayWhenEmpty(*m_table, m_release->count() > 1
                               ? u"Damage and type errors would be listed here. To learn whether another release "
                                 "would load the file, choose it under Check against."_s
                               : u"Damage and type errors would be listed here. Every file is checked as it opens."_s);
    m_table->setRows(static_cast<Index>(m_problems.size()), [this](Index row) {
        const Diagnostic& problem = m_problems[row];
        const auto color = problem.severity == Severity::Error     ? &Theme::error
                           : problem.severity == Severity::Warning ? &Theme::warning
                                                                   : &Theme::dimText;
        Diagnostic unplaced = problem;
        unplaced.place.clear();
        return LazyTable::Row{{severityName(problem.severity), problem.place, unplaced.text()}, color};
    });
}

} // namespace irscope
