#pragma once

#include "model/document/document.h"
#include "model/formats/tvm/json/record_table.h"

#include <mutex>

namespace irscope {

class IrRecords;
class IrView;
class WeightsDocument;

/// What TVM's save_json wrote: Relay, Relax or TIR, of any release.
class IrDocument : public SourceDocument {
public:
    /// `source` is the file that the table is the unedited reading of, or null for a table that was edited.
    explicit IrDocument(RecordTable table, std::shared_ptr<const Source> source = nullptr);
    IrDocument(const IrDocument& graph, std::shared_ptr<const WeightsDocument> weights);

    const RecordTable& table() const { return *m_table; }
    const std::shared_ptr<const Source>& source() const { return m_source; }
    /// Made on first use.
    const IrView& view() const;
    /// The first rows of check(), which are about loading.
    std::vector<Diagnostic> problemsFor(const QString& release, Progress& progress) const;
    /// The attached .params, or null.
    const std::shared_ptr<const WeightsDocument>& weights() const { return m_weights; }

    Dialect dialect() const override;
    QString formatId() const override;
    QString formatName() const override;
    std::optional<QString> version() const override;
    const Records& records() const override;
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    std::vector<Diagnostic> structuralProblems(Progress& progress) const override;
    QStringList checkableReleases() const override;
    void write(QIODevice& device, Progress& progress) const override;
    QStringList companionPaths() const override;
    DocumentPtr withCompanion(const DocumentPtr& companion) const override;

private:
    /// Made on first use, so that a conversion does not pay for it.
    const IrRecords& irRecords() const;

    std::shared_ptr<const RecordTable> m_table;
    std::shared_ptr<const Source> m_source;
    std::shared_ptr<const WeightsDocument> m_weights;
    mutable std::once_flag m_recordsOnce;
    mutable std::shared_ptr<const IrRecords> m_records;
};

Format tvmIrFormat();

} // namespace irscope
