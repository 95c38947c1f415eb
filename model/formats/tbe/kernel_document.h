#pragma once

#include "model/document/document.h"
#include "model/formats/tbe/kernel_links.h"

namespace irscope {
namespace tbe {

/// A kernel's .info file. Each entry of `op_list` is a record, and so is a legacy `op_info`.
class KernelDocument final : public SourceDocument, private Records {
public:
    /// Throws Failure.
    KernelDocument(std::shared_ptr<const Source> source, Progress& progress);
    Q_DISABLE_COPY_MOVE(KernelDocument)
    ~KernelDocument() override = default;

    const Kernel& kernel() const { return m_kernel; }

    Dialect dialect() const override { return Dialect::Tbe; }
    QString formatId() const override;
    QString formatName() const override;
    std::optional<QString> version() const override { return std::nullopt; }
    const Records& records() const override { return *this; }
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    void write(QIODevice& device, Progress& progress) const override;
    QString fileSuffix() const override;
    std::optional<Listing> listing() const override;

private:
    Index count() const override;
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index record, std::vector<Index>& targets) const override;

    std::shared_ptr<const Source> m_source;
    Kernel m_kernel;
    KernelLinks m_links;
};

} // namespace tbe

Format tbeFormat();

} // namespace irscope
