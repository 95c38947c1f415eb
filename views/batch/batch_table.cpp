#include "views/batch/batch_table.h"

#include "model/analysis/verdict.h"
#include "model/catalog/routes.h"
#include "model/catalog/suggested_settings.h"
#include "model/core/text.h"
#include "views/panels/explanations.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QGuiApplication>
#include <QMimeData>
#include <QUrl>

#include <algorithm>

namespace irscope {
namespace {

using State = BatchFile::State;

QVariant colorOf(const BatchFile& file, int column)
{
    const Theme& theme = Theme::of(QGuiApplication::palette());
    const State state = file.outcome.state;
    if (state == State::Skipped || state == State::Unread)
        return theme.dimText;
    if (column == BatchTable::kResult && problemCount(file.outcome.notes))
        return theme.warning;
    if (column != BatchTable::kStatus || state == State::Ready)
        return {};
    return state == State::Converted ? theme.added : state == State::Blocked ? theme.warning : theme.error;
}

} // namespace

BatchTable::BatchTable(QObject* parent)
    : QAbstractTableModel(parent)
{
    for (const Conversion* conversion : conversions())
        m_settings[conversion->id()] = suggestedSettings(*conversion);
}

void BatchTable::setFiles(std::vector<BatchFile> files)
{
    beginResetModel();
    m_files = std::move(files);
    endResetModel();
}

void BatchTable::setFile(int row, BatchFile file)
{
    m_files[row] = std::move(file);
    Q_EMIT dataChanged(index(row, 0), index(row, kColumnCount - 1));
}

void BatchTable::choose(int row, const Conversion* conversion)
{
    BatchFile file = m_files[row];
    if (conversion == file.conversion || (conversion && !std::ranges::count(file.applicable, conversion)))
        return;
    file.choose(conversion);
    setFile(row, std::move(file));
}

void BatchTable::forgetResults(const Conversion* conversion)
{
    for (BatchFile& file : m_files) {
        if (file.conversion && (!conversion || file.conversion == conversion))
            file.choose(file.conversion);
    }
    if (!m_files.empty())
        Q_EMIT dataChanged(index(0, 0), index(rowCount({}) - 1, kColumnCount - 1));
}

void BatchTable::setSettings(const Conversion& conversion, const ConversionSettings& settings)
{
    if (std::exchange(m_settings[conversion.id()], settings) != settings)
        forgetResults(&conversion);
}

int BatchTable::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_files.size());
}

int BatchTable::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : kColumnCount;
}

QVariant BatchTable::headerData(int section, Qt::Orientation orientation, int role) const
{
    static const QStringList kTitles{u"File"_s,   u"Format"_s, u"Version"_s, u"Conversion"_s,
                                     u"Status"_s, u"Result"_s, u"Output"_s};
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? kTitles.value(section) : QVariant();
}

QString BatchTable::textOf(const BatchFile& file, int column) const
{
    switch (column) {
    case kFile:
        return file.name;
    case kFormat:
        return file.format;
    case kVersion:
        return file.version;
    case kConversion:
        return file.conversion || file.applicable.empty() ? conversionText(file.conversion, m_settings) : u"None"_s;
    case kStatus:
        return stateName(file.outcome.state);
    case kResult:
        return file.outcome.state == State::Failed ? causeFirst(file.outcome.cause) : file.resultText();
    default:
        return file.outcome.state == State::Converted ? file.outcome.outputName : QString();
    }
}

QVariant BatchTable::data(const QModelIndex& index, int role) const
{
    static constexpr qsizetype kLongestCell = 400;
    const BatchFile& file = m_files[index.row()];
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return printable(elided(textOf(file, column), kLongestCell));
    case Qt::ToolTipRole:
        return plainToolTip({column == kFile     ? file.path
                             : column == kOutput ? file.outcome.output
                                                 : textOf(file, column)});
    case Qt::ForegroundRole:
        return colorOf(file, column);
    case Qt::DecorationRole:
        return column == kConversion && !file.applicable.empty() ? themedIcon(u"choice"_s) : QVariant();
    default:
        return {};
    }
}

Qt::ItemFlags BatchTable::flags(const QModelIndex& index) const
{
    const bool hasResult = index.isValid() && m_files[index.row()].outcome.state == State::Converted;
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsDragEnabled, hasResult);
}

QMimeData* BatchTable::mimeData(const QModelIndexList& indexes) const
{
    QList<QUrl> results;
    for (const QModelIndex& index : indexes) {
        if (index.column() != kFile)
            continue;
        const BatchFile::Outcome& outcome = m_files[index.row()].outcome;
        // An export goes as its folder, and a model with its weights.
        for (const QString& path :
             outcome.written.contains(outcome.output) ? outcome.written : QStringList{outcome.output})
            results << QUrl::fromLocalFile(path);
    }
    auto* files = new QMimeData;
    files->setUrls(results);
    return files;
}

} // namespace irscope
