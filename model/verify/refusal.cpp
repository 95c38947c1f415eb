#include "model/verify/refusal.h"

#include "model/analysis/nodes_by_record.h"
#include "model/program/ops/control.h"
#include "model/verify/runnable.h"

#include <QSet>

namespace irscope {
namespace {

constexpr qsizetype kMostErrorsNamed = 20;

} // namespace

std::vector<Obstacle> opaqueObstacles(const program::Program& program)
{
    std::vector<Obstacle> obstacles;
    for (const Index index : program::obstaclesIn(program)) {
        const program::Operation& operation = program.operations[index];
        const auto* opaque = operation.op->as<program::Opaque>();
        obstacles.push_back({opaque->sourceName, opaque->reason, operation.record});
    }
    return obstacles;
}

std::vector<Diagnostic> describeObstacles(const std::vector<Obstacle>& obstacles, const LiftedSource& source,
                                          const std::vector<Diagnostic>& errors)
{
    if (obstacles.empty())
        return {};
    QSet<Index> blamed;
    for (const Diagnostic& error : errors)
        blamed.insert(error.record);
    QMap<std::pair<QString, QString>, std::vector<Index>> groups;
    for (const Obstacle& obstacle : obstacles) {
        if (obstacle.record == kNone || !blamed.contains(obstacle.record))
            groups[{obstacle.name, obstacle.reason}].push_back(obstacle.record);
    }
    const std::vector<Index> nodes = nodesByRecord(source.graph, source.document.records().count());
    std::vector<Diagnostic> described;
    for (auto group = groups.cbegin(); group != groups.cend(); ++group) {
        QStringList ids;
        for (const Index record : *group) {
            if (record < nodes.size() && nodes[record] != kNone)
                ids << source.graph.nodes[nodes[record]].id;
        }
        ids.removeDuplicates();
        const QString where = ids.isEmpty() ? QString() : u" (at %1)"_s.arg(someOf(ids, 3));
        described.push_back(
            {Severity::Error, printable(group.key().first) + where, group.key().second, group->front()});
    }
    return described;
}

void refuseAll(const QString& lead, const std::vector<Diagnostic>& errors, const std::vector<Diagnostic>& obstacles,
               const QString& remedy)
{
    if (errors.empty() && obstacles.empty())
        return;
    QStringList texts;
    for (const Diagnostic& error :
         std::span(errors).first(std::min(std::ssize(errors), std::ptrdiff_t{kMostErrorsNamed})))
        texts << error.text();
    if (const qsizetype more = std::ssize(errors) - texts.size(); more > 0)
        texts << counted(more, u"more error"_s) + u", which irscope check lists"_s;
    for (const Diagnostic& obstacle : obstacles)
        texts << obstacle.text();
    throw Failure({}, lead + u": "_s + texts.join(u"; "_s) + remedy,
                  (errors.empty() ? obstacles : errors).front().record);
}

void requireWritable(const LiftedSource& source)
{
    const program::Program& program = source.program;
    std::vector<Diagnostic> errors = errorsAmong(program.problems);
    placeAtNodes(errors, source.graph);
    for (const Index argument : program.entry().arguments) {
        const program::SsaValue& input = program.values[argument];
        if (!input.type.isKnown()) {
            errors.push_back({.message = u"the input %1 has no tensor type"_s.arg(printable(input.name)),
                              .record = input.record,
                              .remedy = u"--shape gives it one"_s});
        }
    }
    std::vector<Obstacle> obstacles = opaqueObstacles(program);
    if (errors.empty() && obstacles.empty()) {
        for (const Index index : program.operationsIn(program.entry())) {
            const program::Operation& operation = program.operations[index];
            if (const auto* opaque = operation.op->as<program::Opaque>())
                obstacles.push_back({opaque->sourceName, u"an operand's type is not known"_s, operation.record});
        }
    }
    refuseAll(u"it cannot be converted"_s, errors, describeObstacles(obstacles, source, errors));
}

} // namespace irscope
