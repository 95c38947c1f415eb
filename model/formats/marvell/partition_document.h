#pragma once

#include "model/document/conversion.h"
#include "model/program/program.h"

#include <QJsonArray>

namespace irscope::marvell {

/// Its value is the version of the file's layout.
constexpr auto kPartitionKey = "marvell_partition";

/// `partition.json`: what each region takes and gives, and what is left to the host. Each region is a record.
class PartitionDocument : public SourceDocument, private Records {
public:
    /// Throws Failure if it is malformed.
    explicit PartitionDocument(std::shared_ptr<const Source> source);

    /// Gives the program of a nodes file and its consts file, by their names.
    using RegionLifter = std::function<program::Program(const QString& nodesFile, const QString& constsFile)>;
    /// The model as a deployer would put it together by this file. Throws Failure if that cannot be done, or would
    /// leave the host an operator that the file does not list.
    program::Program join(const LiftedSource& model, const RegionLifter& liftRegion, Progress& progress) const;

    Dialect dialect() const override { return Dialect::Marvell; }
    QString formatId() const override;
    QString formatName() const override;
    std::optional<QString> version() const override { return std::nullopt; }
    const Records& records() const override { return *this; }
    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override;
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override;
    void write(QIODevice& device, Progress& progress) const override;

private:
    Index count() const override { return static_cast<Index>(m_regions.size()); }
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index /*record*/, std::vector<Index>& /*targets*/) const override {}

    std::shared_ptr<const Source> m_source;
    QJsonArray m_regions;
    QJsonArray m_host;
};

bool holdsPartition(const Source& source);

} // namespace irscope::marvell
