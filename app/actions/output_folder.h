#pragma once

#include "app/actions/save.h"
#include "views/batch/batch_file.h"

#include <QHash>

namespace irscope {

/// The one folder that the results of many files go to. No result takes the place of another, or of a model of the
/// batch other than its own source.
class OutputFolder {
public:
    explicit OutputFolder(QString path);

    const QString& path() const { return m_path; }
    void protect(std::span<const BatchFile> sources);
    /// Where a result of the source's own name goes, unless it has to be numbered.
    QString usualPlaceFor(const BatchFile& source) const;
    /// A result of one file goes under the source's name, and an export into a folder of that name. There is room
    /// beside it for the `weights`, if any. A source keeps its place however often it asks.
    QString placeFor(const BatchFile& source, const ConversionResult& result, const QString& weights);
    /// For the files of an export, whose names cannot be numbered. Throws OutputFailure if one is taken.
    void claim(const BatchFile& source, const QStringList& paths);

    void noteCopied(const QString& weights, const QString& modelName);
    /// The model with which the file was copied, or empty.
    QString copiedWith(const QString& path) const;

private:
    struct Listed {
        QString path;
        bool isFromFolder = false;
    };

    bool isTaken(const QString& place, const BatchFile& source) const;
    bool hasRoomForWeights(const QString& place, const BatchFile& source, const QString& weights) const;

    QString m_path;
    QMultiHash<QString, Listed> m_listed;
    QHash<QString, QString> m_sourceOfResult;
    /// Of sources and results. Weights go with every model of their stem.
    QMultiHash<QString, QString> m_sourcesOfStem;
    QHash<QString, QString> m_modelOfWeights;
};

/// Where the weights go for a model at `place` to find them.
QString weightsPlaceFor(const QString& place, const QString& weights);

} // namespace irscope
