#pragma once

#include "views/batch/batch_file.h"

#include <QAbstractTableModel>

namespace irscope {

/// The files of a batch as rows. A converted row can be dragged, and carries its result.
class BatchTable : public QAbstractTableModel {
public:
    enum Column { kFile, kFormat, kVersion, kConversion, kStatus, kResult, kOutput, kColumnCount };

    explicit BatchTable(QObject* parent = nullptr);

    const std::vector<BatchFile>& files() const { return m_files; }
    void setFiles(std::vector<BatchFile> files);
    void setFile(int row, BatchFile file);
    /// Leaves the row alone if the conversion does not apply to it. Null leaves the file out.
    void choose(int row, const Conversion* conversion);
    /// Makes the rows of that conversion, or of any, ready to be converted again.
    void forgetResults(const Conversion* conversion = nullptr);

    const BatchSettings& settings() const { return m_settings; }
    /// Forgets the results of other settings.
    void setSettings(const Conversion& conversion, const ConversionSettings& settings);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QMimeData* mimeData(const QModelIndexList& indexes) const override;

private:
    QString textOf(const BatchFile& file, int column) const;

    std::vector<BatchFile> m_files;
    BatchSettings m_settings;
};

} // namespace irscope
