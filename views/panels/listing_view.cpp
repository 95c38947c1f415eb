#include "views/panels/listing_view.h"

#include "model/core/text.h"
#include "views/theme.h"

#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QTextBlock>

#include <array>

namespace irscope {
namespace {

constexpr int kMostMarkedLines = 200;
constexpr qsizetype kMostHighlightedCharacters = 2000;

/// The tokens that MLIR and TVMScript have in common are enough to read both.
QList<QTextLayout::FormatRange> tokenFormats(const QString& line, const Theme& theme)
{
    static const QRegularExpression kTokens(
        uR"re(("(?:[^"\\]|\\.)*")|(//.*|# .*)|([%^@][\w.#]+)|(\b[A-Za-z_]\w*\.[\w.]+|)re"
        uR"re(\b(?:def|for|in|if|else|while|with|return|module|attributes)\b)|((?<![\w.])-?\d[\w.?+-]*))re"_s);
    const std::array colors{theme.added, theme.dimText, theme.outputBorder, theme.accent, theme.warning};
    QList<QTextLayout::FormatRange> formats;
    for (const QRegularExpressionMatch& token : kTokens.globalMatch(line.left(kMostHighlightedCharacters))) {
        QTextCharFormat format;
        format.setForeground(colors[token.lastCapturedIndex() - 1]);
        formats.push_back({static_cast<int>(token.capturedStart()), static_cast<int>(token.capturedLength()), format});
    }
    return formats;
}

} // namespace

ListingView::ListingView(QWidget* parent)
    : QPlainTextEdit(parent)
{
    setAccessibleName(u"Source listing"_s);
    setFrameShape(NoFrame);
    setLineWrapMode(NoWrap);
    setReadOnly(true);
    setCenterOnScroll(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    // QSyntaxHighlighter would go through every line at once, on the GUI thread.
    connect(this, &QPlainTextEdit::updateRequest, this, &ListingView::highlightVisibleLines, Qt::QueuedConnection);
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, [this] {
        if (!m_isMovingCursor && recordAtCursor() != kNone)
            Q_EMIT recordChosen(recordAtCursor());
    });
}

void ListingView::setListing(Listing listing)
{
    const QScopedValueRollback moving(m_isMovingCursor, true);
    m_recordOfLine = std::move(listing.recordOfLine);
    setExtraSelections({});
    setPlainText(listing.text);
}

Index ListingView::recordAtCursor() const
{
    const auto line = static_cast<std::size_t>(textCursor().blockNumber());
    return line < m_recordOfLine.size() ? m_recordOfLine[line] : kNone;
}

void ListingView::showRecord(Index record)
{
    QTextCharFormat wash;
    QColor color = Theme::of(palette()).accent;
    color.setAlpha(45);
    wash.setBackground(color);
    wash.setProperty(QTextFormat::FullWidthSelection, true);
    QList<QTextEdit::ExtraSelection> marks;
    for (int line = 0; record != kNone && line < std::ssize(m_recordOfLine) && marks.size() < kMostMarkedLines;
         ++line) {
        if (m_recordOfLine[line] == record)
            marks.push_back({QTextCursor(document()->findBlockByNumber(line)), wash});
    }
    setExtraSelections(marks);
    if (!marks.isEmpty() && recordAtCursor() != record) {
        const QScopedValueRollback moving(m_isMovingCursor, true);
        setTextCursor(marks.front().cursor);
    }
}

void ListingView::highlightVisibleLines()
{
    const Theme& theme = Theme::of(palette());
    const int themeNumber = &theme == &Theme::dark();
    int lines = viewport()->height() / fontMetrics().height() + 2;
    for (QTextBlock block = firstVisibleBlock(); block.isValid() && lines-- > 0; block = block.next()) {
        if (block.userState() == themeNumber)
            continue;
        block.setUserState(themeNumber);
        block.layout()->setFormats(tokenFormats(block.text(), theme));
        document()->markContentsDirty(block.position(), block.length());
    }
}

void ListingView::changeEvent(QEvent* event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        highlightVisibleLines();
}

} // namespace irscope
