#pragma once

#include <QFont>
#include <QSet>
#include <QStringList>

#include <vector>

namespace irscope {

/// A link of this scheme opens or closes the section whose title is its path.
constexpr QLatin1StringView kFoldLink("fold");
/// How much of a page's width the names take.
constexpr int kNameColumnPercent = 38;

/// Sections of named rows, whose values start on one line down the whole page. All of it is plain text but `html`.
struct AlignedPage {
    struct Cell {
        enum class Fit { Wrap, ElideMiddle, ElideEnd };
        enum class Tone { Plain, Dim, Warning };

        QString text;
        QString link;
        Fit fit = Fit::Wrap;
        Tone tone = Tone::Plain;
        /// Small, after the text if there is room, and else in its tooltip.
        QString note;
    };
    struct Row {
        QString name;
        std::vector<Cell> lines;
    };
    struct Section {
        QString title;
        std::vector<Row> rows;
        /// Sentences below the rows.
        QStringList remarks;
        bool folds = false;
        /// A list of long names with short values, which stand at the right.
        bool hasWideNames = false;
        /// In place of all the above.
        QString html;
    };

    QString title;
    QString subtitle;
    QString description;
    std::vector<Section> sections;

    /// For that width in pixels. Of the sections that fold, only the `opened` show their rows.
    QString toHtml(const QFont& font, int width, const QSet<QString>& opened) const;
};

} // namespace irscope
