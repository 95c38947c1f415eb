#pragma once

#include "model/formats/marvell/consts_document.h"
#include "model/formats/tvm/executor/node_list_document.h"

namespace irscope {

/// One region at any step of the export: a serializer graph, a backend file or a nodes file.
class RegionDocument : public NodeListDocument {
public:
    /// Throws Failure.
    RegionDocument(std::shared_ptr<const Source> source, bool isSerializerGraph, Progress& progress);

    Dialect dialect() const override { return m_isSerializerGraph ? Dialect::SerializerGraph : Dialect::Marvell; }
    QString formatId() const override;
    QString formatName() const override;
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    std::vector<Diagnostic> structuralProblems(Progress& progress) const override;
    QStringList companionPaths() const override;
    DocumentPtr withCompanion(const DocumentPtr& companion) const override;

    /// A constant that a kernel names.
    struct ConstantUse {
        Index kernel = kNone;
        QString role;
        QString name;
        QString nameInConsts; ///< differs before the last step, which renames constants
        std::optional<ValueType> type;
        Index node = kNone; ///< its const node, in a serializer graph
    };

    /// In the order of their kernels.
    const std::vector<ConstantUse>& constantUses() const { return m_uses; }
    /// Null unless the consts file has it, with the type that the kernel states.
    std::shared_ptr<const Tensor> tensorOf(const ConstantUse& use) const;
    bool hasConsts() const { return m_consts != nullptr; }
    /// Of the consts file that is attached, or else of the one that is looked for.
    QString constsFileName() const;

private:
    void findConstantUses(Progress& progress);
    std::shared_ptr<const Tensor> tensorNamed(const QString& name) const;
    void addNode(Index position, GraphBuilder& builder) const;
    void addConstantsAndOperands(GraphBuilder& builder) const;
    void checkConstants(std::vector<Diagnostic>& problems) const;
    void checkSerializerBatch(std::vector<Diagnostic>& problems) const;

    bool m_isSerializerGraph;
    bool m_isFinal = false; ///< whether its constants have their final names
    std::vector<ConstantUse> m_uses;
    std::shared_ptr<const marvell::ConstsDocument> m_consts;
};

Format tvmByocFormat();
Format marvellFormat();

} // namespace irscope
