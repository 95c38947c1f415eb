#pragma once

#include "model/document/document.h"
#include "model/graph/graph.h"

#include <QHash>

namespace irscope {

struct NamedTensor {
    QString name;
    std::shared_ptr<const Tensor> tensor;
    /// What a graph may call its dtype, where the file leaves that open.
    QStringList possibleDtypes;
};

/// A file of named tensors and nothing else. Each tensor is a record, and is drawn as a constant.
class WeightsDocument : public SourceDocument, private Records {
public:
    WeightsDocument(std::shared_ptr<const Source> source, std::vector<NamedTensor> tensors,
                    std::vector<Diagnostic> problems);

    const std::vector<NamedTensor>& tensors() const { return m_tensors; }
    /// The position of the last tensor of that name, as in TVM, or kNone.
    Index find(const QString& name) const { return m_byName.value(name, kNone); }
    /// The file's own problems, as a graph that it is attached to lists them.
    std::vector<Diagnostic> problemsAsCompanion() const;
    /// The file's name, for messages.
    QString fileName() const;

    /// Makes a weight of each input of the entry function that a tensor is named after.
    void attachTo(Graph& graph) const;
    /// problemsAsCompanion(), and warnings for names that match no input and for types that disagree.
    std::vector<Diagnostic> checkAgainst(const Graph& graph) const;

    std::optional<QString> version() const override { return std::nullopt; }
    std::vector<Diagnostic> structuralProblems(Progress& /*progress*/) const override { return m_problems; }
    const Records& records() const override { return *this; }
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    void write(QIODevice& device, Progress& progress) const override;

    /// "tensor 3 (p3)".
    static QString place(Index position, const QString& name);

private:
    Index count() const override { return static_cast<Index>(m_tensors.size()); }
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override { return static_cast<Index>(entriesOf(record).size()); }
    RecordEntry entry(Index record, Index position) const override { return entriesOf(record).at(position); }
    void appendTargets(Index /*record*/, std::vector<Index>& /*targets*/) const override {}
    std::vector<RecordEntry> entriesOf(Index record) const;

    std::shared_ptr<const Source> m_source;
    std::vector<NamedTensor> m_tensors;
    std::vector<Diagnostic> m_problems;
    QHash<QString, Index> m_byName;
};

} // namespace irscope
