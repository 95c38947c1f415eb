#pragma once

#include "model/document/document.h"
#include "model/graph/graph.h"

namespace irscope {

/// A document whose graph has its inferred types, for the exports that read the graph.
class TypedDocument : public SourceDocument {
public:
    TypedDocument(DocumentPtr source, Graph graph)
        : m_source(std::move(source))
        , m_graph(std::move(graph))
    {
    }

    Graph buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                     Progress& /*progress*/) const override
    {
        return m_graph;
    }

    QString formatId() const override { return m_source->formatId(); }
    QString formatName() const override { return m_source->formatName(); }
    Dialect dialect() const override { return m_source->dialect(); }
    std::optional<QString> version() const override { return m_source->version(); }
    const Records& records() const override { return m_source->records(); }
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override
    {
        return m_source->check(release, progress);
    }
    void write(QIODevice& device, Progress& progress) const override { m_source->write(device, progress); }

private:
    DocumentPtr m_source;
    Graph m_graph;
};

} // namespace irscope
