#include "model/core/text.h"
#include "views/canvas/scene_index.h"
#include "views/report/report_picture.h"
#include "views/report/writers.h"
#include "views/theme.h"

#include <QPainter>
#include <QPdfWriter>

#include <algorithm>
#include <array>
#include <numeric>

namespace irscope {
namespace {

// Lengths are in 96ths of an inch.
constexpr int kResolution = 96;
constexpr double kPageMargin = 48;
constexpr double kLineHeight = 18;
constexpr double kGap = 10;
constexpr double kFactGap = 28;
constexpr QMarginsF kCellPadding(5, 3, 5, 3);
/// A heading needs this much below it to stay on its page.
constexpr double kLeastSectionHeight = 110;
/// Keeps a box's smallest text at 6 points.
constexpr double kLeastPictureScale = 0.73;
constexpr double kFigureScale = 0.8;
constexpr double kLeastFigureScale = 0.62;
constexpr int kMostPicturePages = 40;

QFont fontOf(int pixelSize, QFont::Weight weight = QFont::Normal)
{
    QFont font;
    font.setPixelSize(pixelSize);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(QFont::PreferNoShaping); // no ligatures, so that a search finds names
    return font;
}

QColor colorOf(ReportCell::Tone tone)
{
    const Theme& theme = Theme::light();
    return std::array{theme.text, theme.dimText, theme.added, theme.warning, theme.error}.at(
        static_cast<std::size_t>(tone));
}

QTextOption wrapping(Qt::Alignment alignment = Qt::AlignLeft)
{
    QTextOption option(alignment);
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    return option;
}

/// Narrow columns get what they want, and the wide ones share the rest.
std::vector<double> shareWidth(std::vector<double> widths, double room)
{
    std::vector<double> sorted = widths;
    std::ranges::sort(sorted);
    double most = room;
    for (std::size_t column = 0; column < sorted.size(); ++column) {
        most = room / static_cast<double>(sorted.size() - column);
        if (sorted[column] > most)
            break;
        room -= sorted[column];
    }
    for (double& width : widths)
        width = std::min(width, most);
    return widths;
}

class PdfPages {
public:
    PdfPages(QPdfWriter& writer, const Report& report, Progress& progress)
        : m_writer(writer)
        , m_painter(&writer)
        , m_report(report)
        , m_progress(progress)
        , m_body(QRectF(0, 0, writer.width(), writer.height()) - kPageMargin * QMarginsF(1, 1, 1, 1))
        , m_top(m_body.top())
    {
    }

    void write()
    {
        paintFooter();
        addParagraph(m_report.title, fontOf(24, QFont::Bold), m_theme.text);
        addParagraph(m_report.subtitle, fontOf(14), m_theme.dimText);
        addVerdict();
        // Pictures take pages of their own, so they form an appendix.
        for (const bool isAppendix : {false, true}) {
            for (const ReportSection& section : std::span(m_report.sections).first(m_report.sections.size() - 1)) {
                if (isAppendix == (section.picture.scene != nullptr))
                    addSection(section);
            }
        }
    }

private:
    void paintFooter()
    {
        const QRectF line(m_body.left(), m_body.bottom() + kGap, m_body.width(), kLineHeight);
        m_painter.setFont(fontOf(10));
        m_painter.setPen(m_theme.dimText);
        m_painter.drawText(line, Qt::AlignLeft,
                           m_pageCount ? elided(m_report.title, 100) : m_report.sections.back().notes.join(u' '));
        m_painter.drawText(line, Qt::AlignRight, u"Page %1"_s.arg(++m_pageCount));
    }

    /// Whether that took a new page.
    bool makeRoom(double height)
    {
        if (m_top + height <= m_body.bottom() || m_top == m_body.top())
            return false;
        m_writer.newPage();
        m_top = m_body.top();
        paintFooter();
        return true;
    }

    double heightOf(const QString& text, const QFont& font, double width)
    {
        m_painter.setFont(font);
        return m_painter.boundingRect(QRectF(0, 0, width, m_body.height()), text, wrapping()).height();
    }

    void paintText(const QRectF& rect, const QString& text, const QFont& font, const QColor& color,
                   Qt::Alignment alignment = Qt::AlignLeft)
    {
        m_painter.setFont(font);
        m_painter.setPen(color);
        m_painter.drawText(rect.adjusted(0, 0, 0, 1), text, wrapping(alignment));
    }

    void addParagraph(const QString& text, const QFont& font, const QColor& color)
    {
        const double height = heightOf(text, font, m_body.width());
        makeRoom(height);
        paintText({m_body.left(), m_top, m_body.width(), height}, text, font, color);
        m_top += height + kGap / 2;
    }

    void addVerdict()
    {
        if (m_report.verdict.empty())
            return;
        m_top += kGap / 2;
        for (const ReportCell& line : m_report.verdict) {
            const QFont font = &line == m_report.verdict.data() ? fontOf(17, QFont::Bold) : fontOf(13);
            const QRectF room = m_body.adjusted(1.5 * kGap, 0, -kGap, 0);
            const double height = heightOf(line.text, font, room.width());
            m_painter.fillRect(QRectF(m_body.left(), m_top, 4, height + kGap / 2), m_theme.accent);
            paintText({room.left(), m_top + kGap / 4, room.width(), height}, line.text, font, colorOf(line.tone));
            m_top += height + kGap / 2;
        }
    }

    /// Side by side, each with its name above it.
    void addFacts(const std::vector<ReportFact>& facts)
    {
        double left = m_body.left();
        double rowHeight = 0;
        for (const ReportFact& fact : facts) {
            const double wanted = std::max(QFontMetricsF(m_cellFont).horizontalAdvance(fact.name),
                                           QFontMetricsF(m_textFont).horizontalAdvance(fact.value.text));
            const double width = std::min(wanted + 2, m_body.width());
            const double nameHeight = heightOf(fact.name, m_cellFont, width) + 2;
            const double height = nameHeight + heightOf(fact.value.text, m_textFont, width) + kGap / 2;
            if (left + width > m_body.right() + 1 || m_top + height > m_body.bottom()) {
                m_top += std::exchange(rowHeight, 0);
                left = m_body.left();
                makeRoom(height);
            }
            paintText({left, m_top, width, nameHeight}, fact.name, m_cellFont, m_theme.dimText);
            paintText({left, m_top + nameHeight, width, height - nameHeight}, fact.value.text, m_textFont,
                      colorOf(fact.value.tone));
            rowHeight = std::max(rowHeight, height);
            left += width + kFactGap;
        }
        m_top += rowHeight;
    }

    struct FigureSize {
        double scale = 1;
        double width = 0;
        double titleHeight = 0;
        double picturesHeight = 0;

        double height() const { return titleHeight + picturesHeight; }
    };

    FigureSize measure(const ReportFigure& figure)
    {
        QSizeF whole(0, 0);
        for (const ReportFigure::Part& part : figure.parts) {
            const QRectF bounds = part.picture.scene->bounds();
            whole = {whole.width() + bounds.width(), std::max(whole.height(), bounds.height())};
        }
        // Two to a row, where that leaves them legible.
        const double halfScale = (m_body.width() - kGap) / 2 / whole.width();
        const double scale =
            std::min({kFigureScale, halfScale >= kLeastFigureScale ? halfScale : 1, m_body.width() / whole.width(),
                      (m_body.height() - kLeastSectionHeight) / whole.height()});
        const double width = whole.width() * scale;
        return {scale, width, figure.title.isEmpty() ? 0 : heightOf(figure.title, m_headerFont, width) + kGap / 2,
                whole.height() * scale};
    }

    /// Side by side, as far as they fit.
    void addFigures(const std::vector<ReportFigure>& figures)
    {
        double left = m_body.left();
        double rowHeight = 0;
        for (const ReportFigure& figure : figures) {
            const FigureSize size = measure(figure);
            if (left + size.width > m_body.right() + 1 || m_top + size.height() > m_body.bottom()) {
                m_top += std::exchange(rowHeight, 0);
                left = m_body.left();
                makeRoom(size.height());
            }
            paintText({left, m_top, size.width, size.titleHeight}, figure.title, m_headerFont, m_theme.text);
            const double top = m_top + size.titleHeight;
            for (const auto& [label, picture] : figure.parts) {
                QRectF area = picture.scene->bounds();
                area.setHeight(size.picturesHeight / size.scale);
                const double width = paintTile(picture, area, {left, top}, size.scale).width();
                paintText({left + 4, top + 2, width, kLineHeight}, label, m_cellFont, m_theme.dimText);
                left += width;
            }
            left += kGap;
            rowHeight = std::max(rowHeight, size.height() + kGap);
        }
        m_top += rowHeight;
    }

    /// What must fit below a heading for it to stay on its page.
    double leadOf(const ReportSection& section)
    {
        if (section.picture.scene)
            return kLeastSectionHeight + section.picture.scene->bounds().height();
        const double text = kLineHeight * static_cast<double>(section.notes.size() + (section.facts.empty() ? 2 : 4));
        if (!section.figures.empty())
            return text + measure(section.figures.front()).height();
        return std::max(section.table.rowCount ? kLeastSectionHeight : 0, text);
    }

    bool fitsBesideItsFigure(const ReportSection& section)
    {
        if (section.figures.size() != 1 || !section.table.rowCount)
            return false;
        const FigureSize size = measure(section.figures.front());
        const std::vector<double> widths = wantedWidths(section.table);
        return std::accumulate(widths.begin(), widths.end(), size.width + kGap) <= m_body.width()
               && m_top + size.height() <= m_body.bottom();
    }

    void addSection(const ReportSection& section)
    {
        m_top += kGap;
        makeRoom(leadOf(section));
        addParagraph(section.title, fontOf(16, QFont::Bold), m_theme.text);
        addFacts(section.facts);
        for (const QString& note : section.notes)
            addParagraph(note, m_textFont, m_theme.dimText);
        if (fitsBesideItsFigure(section)) {
            const double top = m_top;
            addFigures(section.figures);
            const double bottom = std::exchange(m_top, top);
            const int page = m_pageCount;
            addTable(section.table, m_body.left() + measure(section.figures.front()).width + kGap);
            m_top = page == m_pageCount ? std::max(m_top, bottom) : m_top;
            return;
        }
        addFigures(section.figures);
        if (section.picture.scene)
            addPicture(section.picture);
        if (section.table.rowCount)
            addTable(section.table, m_body.left());
    }

    /// A tall picture runs on in columns, as a newspaper's text does.
    void addPicture(const ReportPicture& picture)
    {
        const QRectF bounds = picture.scene->bounds();
        const QSizeF room(m_body.width(), m_body.bottom() - m_top);
        const double wholeScale = std::min({1.0, room.width() / bounds.width(), room.height() / bounds.height()});
        if (wholeScale >= kLeastPictureScale) {
            m_top += paintTile(picture, bounds, {m_body.left(), m_top}, wholeScale).height();
            return;
        }
        const std::vector<QRectF> tiles = tilesOf(*picture.scene, (room - QSizeF(0, kLineHeight)) / kLeastPictureScale);
        const int lastPage = m_pageCount + kMostPicturePages - 1;
        double left = m_body.left();
        std::size_t done = 0;
        for (; done < tiles.size(); ++done) {
            m_progress.report(done, tiles.size());
            const double width = tiles[done].width() * kLeastPictureScale;
            if (done && left + width > m_body.right()) {
                if (m_pageCount == lastPage)
                    break;
                m_top = m_body.bottom();
                makeRoom(room.height());
                left = m_body.left();
            }
            const bool isBeside = done && tiles[done].top() == tiles[done - 1].top();
            const QString label = u"%1 of %2"_s.arg(done + 1).arg(tiles.size())
                                  + (done ? (isBeside ? u", right of %1"_s : u", below %1"_s).arg(done) : QString());
            paintText({left, m_top, width, kLineHeight}, label, fontOf(10), m_theme.dimText);
            paintTile(picture, tiles[done], {left, m_top + kLineHeight}, kLeastPictureScale);
            left += width + kGap;
        }
        m_top = m_body.bottom();
        if (done < tiles.size()) {
            addParagraph(u"Only %1 of the picture's %2 parts are drawn; an HTML report has it whole."_s.arg(done).arg(
                             tiles.size()),
                         m_textFont, m_theme.dimText);
        }
    }

    QSizeF paintTile(const ReportPicture& picture, const QRectF& area, QPointF corner, double scale)
    {
        const QRectF frame({}, area.size() * scale);
        m_painter.save();
        m_painter.translate(corner);
        m_painter.setPen(QPen(m_theme.border, 0.5));
        m_painter.drawRect(frame);
        m_painter.setClipRect(frame);
        m_painter.scale(scale, scale);
        paintReportPicture(m_painter, picture, area, 1);
        m_painter.restore();
        return frame.size();
    }

    /// With which no cell would wrap.
    std::vector<double> wantedWidths(const ReportTable& table)
    {
        std::vector<double> widths;
        widths.reserve(table.columns.size());
        for (const ReportColumn& column : table.columns)
            widths.push_back(QFontMetricsF(m_headerFont).horizontalAdvance(column.title));
        const QFontMetricsF metrics(m_cellFont);
        forEachRow(table, m_progress, [&](const ReportRow& row) {
            for (std::size_t column = 0; column < row.size(); ++column)
                widths[column] = std::max(widths[column], metrics.horizontalAdvance(row[column].text));
        });
        for (double& width : widths)
            width += kCellPadding.left() + kCellPadding.right() + 2;
        return widths;
    }

    void addTable(const ReportTable& table, double left)
    {
        ReportRow header;
        for (const ReportColumn& column : table.columns)
            header.push_back({column.title});
        const std::vector<double> widths = shareWidth(wantedWidths(table), m_body.right() - left);
        const double width = std::accumulate(widths.begin(), widths.end(), 0.0);
        const double headerHeight = heightOf(header, widths, m_headerFont);
        bool needsHeader = true;
        forEachRow(table, m_progress, [&](const ReportRow& row) {
            const double height = heightOf(row, widths, m_cellFont);
            if (makeRoom(height + (needsHeader ? headerHeight : 0)) || needsHeader) {
                m_painter.fillRect(QRectF(left, m_top, width, headerHeight), m_theme.canvas.darker(104));
                addRow(table, left, header, widths, m_headerFont, headerHeight);
            }
            needsHeader = false;
            addRow(table, left, row, widths, m_cellFont, height);
            m_painter.setPen(QPen(m_theme.border, 0.4));
            m_painter.drawLine(QPointF(left, m_top), QPointF(left + width, m_top));
        });
        m_top += kGap / 2;
    }

    double heightOf(const ReportRow& row, const std::vector<double>& widths, const QFont& font)
    {
        double height = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const double width = widths[column] - kCellPadding.left() - kCellPadding.right();
            height = std::max(height, heightOf(row[column].text, font, width));
        }
        return height + kCellPadding.top() + kCellPadding.bottom();
    }

    void addRow(const ReportTable& table, double left, const ReportRow& row, const std::vector<double>& widths,
                const QFont& font, double height)
    {
        for (std::size_t column = 0; column < row.size(); ++column) {
            paintText(QRectF(left, m_top, widths[column], height) - kCellPadding, row[column].text, font,
                      colorOf(row[column].tone),
                      table.columns[column].kind == ReportColumn::Kind::Number ? Qt::AlignRight : Qt::AlignLeft);
            left += widths[column];
        }
        m_top += height;
    }

    QPdfWriter& m_writer;
    QPainter m_painter;
    const Report& m_report;
    Progress& m_progress;
    const Theme& m_theme = Theme::light();
    const QFont m_textFont = fontOf(12);
    const QFont m_cellFont = fontOf(10);
    const QFont m_headerFont = fontOf(10, QFont::Bold);
    const QRectF m_body;
    double m_top; ///< of the room that is left on the page
    int m_pageCount = 0;
};

} // namespace

void writePdfReport(const Report& report, QIODevice& device, Progress& progress)
{
    QPdfWriter writer(&device);
    writer.setTitle(report.title);
    writer.setCreator(u"irscope"_s);
    writer.setResolution(kResolution);
    writer.setPageLayout({QPageSize(QPageSize::A4), QPageLayout::Landscape, {}});
    PdfPages(writer, report, progress).write();
}

} // namespace irscope
