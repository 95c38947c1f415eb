#include "views/compare/compare_inspector.h"

#include "model/core/text.h"
#include "views/panels/inspector.h"

#include <QTabBar>
#include <QVBoxLayout>

namespace irscope {

CompareInspector::CompareInspector(QWidget* parent)
    : QWidget(parent)
    , m_sides(new QTabBar)
    , m_inspector(new Inspector)
{
    m_sides->setObjectName(u"Inspected side"_s);
    m_sides->setAccessibleName(m_sides->objectName());
    m_sides->setDocumentMode(true);
    m_sides->addTab(u"Before"_s);
    m_sides->addTab(u"After"_s);
    m_sides->setCurrentIndex(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_sides);
    layout->addWidget(m_inspector, 1);

    connect(m_sides, &QTabBar::currentChanged, this, &CompareInspector::refresh);
    connect(m_inspector, &Inspector::nodeChosen, this,
            [this](Index node) { Q_EMIT nodeChosen(m_sides->currentIndex(), node); });
    connect(m_inspector, &Inspector::functionChosen, this,
            [this](Index function) { Q_EMIT functionChosen(m_sides->currentIndex(), function); });
    connect(m_inspector, &Inspector::recordChosen, this,
            [this](Index record) { m_inspector->showRecord(m_snapshots.at(m_sides->currentIndex()), record); });
}

void CompareInspector::describe(const Comparison& comparison, BothSides<Index> functions, BothSides<Index> nodes)
{
    m_snapshots = {comparison.before, comparison.after};
    m_functions = functions;
    m_nodes = nodes;
    {
        const QSignalBlocker quiet(m_sides);
        const auto lacks = [&](int side) { return nodes.at(side) == kNone && nodes.at(1 - side) != kNone; };
        const int wanted = m_sides->currentIndex();
        for (const int side : {0, 1})
            m_sides->setTabEnabled(side, !lacks(side));
        m_sides->setCurrentIndex(lacks(wanted) ? 1 - wanted : wanted);
    }
    refresh();
}

void CompareInspector::setSide(int side)
{
    if (m_sides->isTabEnabled(side))
        m_sides->setCurrentIndex(side);
}

void CompareInspector::refresh()
{
    const int side = m_sides->currentIndex();
    if (!m_snapshots.at(side))
        return;
    if (m_nodes.at(side) != kNone)
        m_inspector->showNode(m_snapshots.at(side), m_nodes.at(side));
    else
        m_inspector->showModel(m_snapshots.at(side), m_functions.at(side));
}

} // namespace irscope
