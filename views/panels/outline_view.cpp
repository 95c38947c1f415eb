#include "views/panels/outline_view.h"

#include "model/analysis/block_text.h"
#include "model/core/text.h"
#include "views/canvas/heat.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include <algorithm>

namespace irscope {
namespace {

constexpr qsizetype kLongestOutlineName = 200;
constexpr int kOutlinePadding = 4;
constexpr int kOutlineBarHeight = 3;

} // namespace

class OutlineView::Model : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    void setOutline(const SnapshotPtr& snapshot, const BlockTreePtr& blocks)
    {
        beginResetModel();
        m_snapshot = snapshot;
        m_tree = blocks;
        endResetModel();
    }

    const Graph& graph() const { return m_snapshot->graph; }
    static Index numberOf(const QModelIndex& item) { return static_cast<Index>(item.internalId()); }
    const ModelBlock* blockOf(const QModelIndex& item) const
    {
        return m_tree ? &m_tree->blocks[numberOf(item)] : nullptr;
    }

    bool isHeaviest(const QModelIndex& item) const { return m_tree && m_tree->isHeaviest(numberOf(item)); }

    QModelIndex indexOf(Index block) const
    {
        if (m_snapshot && block < graph().functions.size())
            return createIndex(static_cast<int>(block), 0, block);
        if (!m_tree || block >= m_tree->blocks.size())
            return {};
        const std::span<const Index> siblings = m_tree->childrenOf[m_tree->blocks[block].parent];
        return createIndex(static_cast<int>(std::ranges::lower_bound(siblings, block) - siblings.begin()), 0, block);
    }

    QModelIndex index(int row, int column, const QModelIndex& outer) const override
    {
        if (!hasIndex(row, column, outer))
            return {};
        return createIndex(row, 0,
                           outer.isValid() ? m_tree->childrenOf[numberOf(outer)][row] : static_cast<Index>(row));
    }

    QModelIndex parent(const QModelIndex& item) const override
    {
        return item.isValid() && m_tree ? indexOf(blockOf(item)->parent) : QModelIndex();
    }

    int rowCount(const QModelIndex& outer) const override
    {
        if (!outer.isValid())
            return m_snapshot ? static_cast<int>(graph().functions.size()) : 0;
        return m_tree ? static_cast<int>(m_tree->childrenOf[numberOf(outer)].size()) : 0;
    }

    int columnCount(const QModelIndex& /*outer*/) const override { return 1; }

    QVariant data(const QModelIndex& item, int role) const override
    {
        if (!item.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != Qt::AccessibleTextRole))
            return {};
        const ModelBlock* block = blockOf(item);
        const QString name = elided(block ? block->name : graph().functions[numberOf(item)].name, kLongestOutlineName);
        if (role == Qt::DisplayRole)
            return printable(name);
        QStringList lines{name};
        if (block) {
            const QString share = blockShareText(*block);
            lines << blockShapeText(graph(), *block) << counted(block->operators, u"operator"_s)
                  << u"Parameters: "_s + block->costs.parameters.text() << u"MACs: "_s + block->costs.macs.text();
            if (block->costs.macs.unknownNodes || block->costs.parameters.unknownNodes)
                lines << u"Totals, by node, says what is unknown and why."_s;
            if (!share.isEmpty() && block->parent != kNone) {
                lines << share + u" of the function's MACs"_s
                             + (block->costs.macs.symbolic != 0 ? u", with each symbolic size taken as 1"_s
                                                                : QString());
            }
        }
        return role == Qt::ToolTipRole ? plainToolTip(lines) : printable(lines.join(u", "_s));
    }

private:
    SnapshotPtr m_snapshot;
    BlockTreePtr m_tree;
};

/// Two lines and a bar: the name and the MACs, then the shape and the parameters.
class OutlineView::Delegate : public QStyledItemDelegate {
public:
    Delegate(const Model& model, QObject* owner)
        : QStyledItemDelegate(owner)
        , m_model(model)
    {
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*item*/) const override
    {
        return {0, option.fontMetrics.height() + QFontMetrics(smallFont(option.font)).height() + kOutlineBarHeight
                       + 2 * kOutlinePadding};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& item) const override
    {
        const Theme& theme = Theme::of(option.palette);
        const bool isSelected = option.state.testFlag(QStyle::State_Selected);
        option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, painter, option.widget);
        const QColor ink = option.palette.color(isSelected ? QPalette::HighlightedText : QPalette::Text);
        const QColor dimInk = isSelected ? ink : theme.dimText;
        const ModelBlock* block = m_model.blockOf(item);
        const bool isHeaviest = m_model.isHeaviest(item);
        QFont font = option.font;
        font.setBold(isHeaviest);
        const QFont small = smallFont(option.font);

        painter->save();
        QRect line = option.rect.adjusted(2, kOutlinePadding - 1, -kOutlinePadding - 2, 0);
        line.setHeight(option.fontMetrics.height());
        // The name matters more than the MACs, which move down where both do not fit.
        const QString name = item.data().toString();
        const QString cost = block ? blockCostText(*block) : QString();
        const int needed = QFontMetrics(font).horizontalAdvance(name) + QFontMetrics(small).horizontalAdvance(cost);
        const bool fits = needed + 2 * kOutlinePadding <= line.width();
        const QString share = block && block->parent != kNone ? blockShareText(*block) : QString();
        paintPair(*painter, line, {name, font, ink}, {fits ? cost : share, small, ink});
        if (block) {
            line.translate(0, line.height());
            line.setHeight(QFontMetrics(small).height());
            const QString parameters = blockParametersText(*block);
            paintPair(*painter, line, {printable(blockShapeText(m_model.graph(), *block)), small, dimInk},
                      {parameters.isEmpty() && !fits ? cost : parameters, small, dimInk});
        }
        if (!share.isEmpty()) {
            QRectF bar(line.left(), line.bottom() + 3, line.width(), kOutlineBarHeight);
            QColor track = dimInk;
            track.setAlpha(45);
            painter->fillRect(bar, track);
            bar.setWidth(std::max(1.0, bar.width() * block->share));
            painter->fillRect(bar, isSelected ? ink : isHeaviest ? heatColor(1) : theme.accent);
        }
        painter->restore();
    }

private:
    struct Text {
        QString words;
        QFont font;
        QColor color;
    };

    static QFont smallFont(QFont font)
    {
        if (font.pointSizeF() > 0)
            font.setPointSizeF(font.pointSizeF() * 0.85);
        return font;
    }

    /// The left text gives way to the right one.
    static void paintPair(QPainter& painter, const QRect& line, const Text& left, const Text& right)
    {
        painter.setFont(right.font);
        painter.setPen(right.color);
        painter.drawText(line, Qt::AlignRight | Qt::AlignVCenter, right.words);
        const int taken = right.words.isEmpty() ? 0 : painter.fontMetrics().horizontalAdvance(right.words) + 6;
        painter.setFont(left.font);
        painter.setPen(left.color);
        painter.drawText(line, Qt::AlignLeft | Qt::AlignVCenter | Qt::TextDontClip,
                         painter.fontMetrics().elidedText(left.words, Qt::ElideMiddle, line.width() - taken));
    }

    const Model& m_model;
};

OutlineView::OutlineView(QWidget* parent)
    : QTreeView(parent)
    , m_model(new Model(this))
{
    setModel(m_model);
    setItemDelegate(new Delegate(*m_model, this));
    setObjectName(u"Outline"_s);
    setAccessibleName(objectName());
    setFrameShape(NoFrame);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setExpandsOnDoubleClick(false);
    setIndentation(13);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void OutlineView::setOutline(const SnapshotPtr& snapshot, const BlockTreePtr& blocks)
{
    const QScopedValueRollback quiet(m_isQuiet, true);
    m_model->setOutline(snapshot, blocks);
}

void OutlineView::showBlock(Index block)
{
    const QScopedValueRollback quiet(m_isQuiet, true);
    const QModelIndex item = m_model->indexOf(block);
    setCurrentIndex(item);
    if (item.isValid() && !item.parent().isValid())
        expand(item);
    scrollTo(item);
}

void OutlineView::currentChanged(const QModelIndex& current, const QModelIndex& previous)
{
    QTreeView::currentChanged(current, previous);
    if (!m_isQuiet && current.isValid())
        Q_EMIT blockChosen(Model::numberOf(current));
}

void OutlineView::mousePressEvent(QMouseEvent* event)
{
    // A click counts even on the current row, since the user may have looked elsewhere meanwhile.
    const QModelIndex clicked = indexAt(event->pos());
    const bool isOnRow = clicked.isValid() && visualRect(clicked).contains(event->pos());
    {
        const QScopedValueRollback quiet(m_isQuiet, true);
        QTreeView::mousePressEvent(event);
    }
    if (isOnRow) {
        expand(clicked);
        Q_EMIT blockChosen(Model::numberOf(clicked));
    }
}

void OutlineView::focusInEvent(QFocusEvent* event)
{
    // Qt makes the first row current on focus, which is no choice of the user's.
    const QScopedValueRollback quiet(m_isQuiet, true);
    QTreeView::focusInEvent(event);
}

} // namespace irscope
