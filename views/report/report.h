#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <QHash>
#include <QJsonValue>
#include <QRgb>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

class QIODevice;

namespace irscope {

struct IndexedScene;

/// All text in a report is plain and raw: the writers escape it.
struct ReportCell {
    enum class Tone : std::uint8_t { Plain, Dim, Good, Warning, Bad };

    QString text;
    Tone tone = Tone::Plain;
    /// What JSON has in place of the text, and CSV too if it is a number. Null for what is unknown.
    QJsonValue data = QJsonValue::Undefined;
    /// The known part of an unknown number.
    qint64 atLeast = 0;
    /// Of a number that depends on symbolic sizes.
    QString formula;

    static ReportCell number(qint64 value);
};

using ReportRow = std::vector<ReportCell>;

struct ReportColumn {
    enum class Kind : std::uint8_t {
        Text,
        Number,
        Node, ///< ids, which lead to their boxes in the first picture
    };

    QString title;
    Kind kind = Kind::Text;
    /// It tells nothing in this report, so only the formats for programs have it.
    bool isRedundant = false;
};

/// There can be millions of rows, so they are made on demand.
struct ReportTable {
    std::vector<ReportColumn> columns;
    qint64 rowCount = 0;
    /// Gives a cell for each column.
    std::function<ReportRow(qint64 row)> row;
    /// Further rows, which were left out to keep within the format's limit.
    qint64 omittedRows = 0;

    static ReportTable of(std::vector<ReportColumn> columns, std::vector<ReportRow> rows);
};

struct ReportFact {
    QString name;
    ReportCell value;
};

struct ReportPicture {
    struct Mark {
        QRgb color = 0;
        QChar sign;
        QString meaning;
    };

    /// Of no more boxes than the format takes.
    std::shared_ptr<const IndexedScene> scene;
    QHash<Index, Mark> marks; ///< by node
    bool hidesPaths = false;  ///< in the nodes' attributes
};

/// Small pictures that stand side by side in the text, where a section's picture can be panned or runs over pages.
struct ReportFigure {
    struct Part {
        QString label;
        ReportPicture picture;
    };

    QString title;
    std::vector<Part> parts;
};

/// Its parts are shown in this order, and any may be empty. JSON's keys are made from the titles of sections, facts
/// and columns, so those are never a user's text.
struct ReportSection {
    QString title;
    std::vector<ReportFact> facts;
    QStringList notes;                 ///< sentences
    std::vector<ReportFigure> figures; ///< not in the formats for programs
    ReportPicture picture;
    ReportTable table;
};

struct Report {
    QString title;
    QString subtitle;
    std::vector<ReportSection> sections;
    /// The answer in a few sentences, which stands before all else. Programs have its facts in the sections.
    std::vector<ReportCell> verdict;
};

struct ReportFormat {
    QString extension;
    QString name;
    qint64 mostRows = 0; ///< of one table
    Index mostBoxes = 0; ///< of one picture; 0 if it holds none
    std::size_t mostFigures = 0;
    /// 0 if text is kept exact, control characters included.
    qsizetype longestText = 0;
    void (*write)(const Report& fitted, QIODevice& device, Progress& progress) = nullptr;
    bool isForPrograms = false;
    /// It cannot be filtered or folded, so a comparison leaves out what is the same in both files.
    bool isBrief = false;
};

const std::vector<ReportFormat>& reportFormats();
/// By the path's extension. Throws Failure, which lists the known ones.
const ReportFormat& reportFormatOf(const QString& path);

/// Cuts the tables to the format's limit. Each cut is stated in the report, and given back as a note. Throws Failure.
std::vector<Diagnostic> writeReport(Report report, const ReportFormat& format, QIODevice& device, Progress& progress);

} // namespace irscope
