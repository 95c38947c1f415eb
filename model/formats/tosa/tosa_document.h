#pragma once

#include "model/formats/tosa/tosa_program.h"

namespace irscope {

/// A TOSA flatbuffer, or its JSON form.
class TosaDocument final : public SourceDocument {
public:
    /// Throws Failure for a damaged buffer, or a version or schema that is not supported.
    TosaDocument(std::shared_ptr<const Source> source, Progress& progress);

    bool isJson() const { return m_isJson; }
    std::size_t byteCount() const { return m_binary->bytes().size(); }
    const tosa::WireTree& tree() const { return *m_tree; }
    /// Refers to this document's bytes.
    const tosa::TosaProgram& program() const { return m_program; }
    /// Whether a tensor of the program has scales of its own, as 1.1 allows.
    bool hasBlockScales(const tosa::SsaValue& value) const;

    Dialect dialect() const override { return Dialect::Tosa; }
    QString formatId() const override;
    QString formatName() const override;
    std::optional<QString> version() const override { return m_program.version.text(); }
    const Records& records() const override { return *m_tree; }
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    std::vector<Diagnostic> structuralProblems(Progress& /*progress*/) const override { return m_problems; }
    void write(QIODevice& device, Progress& progress) const override;

private:
    void decode(const tosa::Version& version, tosa::Schema schema, Progress& progress);

    std::shared_ptr<const Source> m_source;
    std::shared_ptr<const Source> m_binary; ///< the source itself, or what its JSON stands for
    bool m_isJson = false;
    std::unique_ptr<const tosa::WireTree> m_tree;
    tosa::TosaProgram m_program;
    std::vector<Diagnostic> m_problems;
};

Format tosaFormat();

} // namespace irscope
