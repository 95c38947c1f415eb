#include "model/containers/stand_ins.h"

#include "model/core/text.h"
#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/verify/seeding.h"

#include <algorithm>

namespace irscope::containers {
namespace {

struct MissingConstant {
    Index node = kNone;
    program::Type type;
    Role role;
};
using MissingConstants = std::vector<MissingConstant>;
using ArraysByNode = QHash<Index, program::Array>;

/// kNone unless the operation is a constant of known type without data.
Index constantWithoutData(const program::Operation& operation, const program::Program& lifted, const Snapshot& snapshot)
{
    if (!operation.op->as<program::Opaque>() || !operation.operands.empty() || operation.results.size() != 1
        || operation.record >= snapshot.nodeOfRecord.size())
        return kNone;
    const Index node = snapshot.nodeOfRecord[operation.record];
    const program::Type& type = lifted.values[operation.results[0]].type;
    const bool isStatic = type.isKnown() && program::sizesOf(type.shape);
    return node != kNone && snapshot.graph.nodes[node].kind == NodeKind::Constant && isStatic ? node : kNone;
}

MissingConstants missingConstantsOf(const Snapshot& snapshot, Progress& progress)
{
    const program::Program* lifted = snapshot.program ? snapshot.program->find(progress) : nullptr;
    if (!lifted)
        return {};
    MissingConstants missing;
    std::vector<Role> roles;
    QSet<Index> seen;
    for (const program::Operation& operation : lifted->operations) {
        const Index node = constantWithoutData(operation, *lifted, snapshot);
        if (node == kNone || seen.contains(node))
            continue;
        if (seen.isEmpty())
            roles = rolesIn(*lifted);
        seen << node;
        missing.push_back({node, lifted->values[operation.results[0]].type, roles[operation.results[0]]});
    }
    return missing;
}

/// Each user's operator, and which of its operands the constant is.
QStringList usesOfConstant(const Graph& graph, Index node)
{
    QStringList uses;
    const Index value = graph.nodes[node].results.first;
    for (const Index user : graph.usersOf[value]) {
        const std::span<const Operand> operands = graph.operandsOf(graph.nodes[user]);
        const auto position = std::ranges::find(operands, value, &Operand::value) - operands.begin();
        uses << graph.nodes[user].op + u' ' + QString::number(position);
    }
    uses.sort();
    return uses;
}

/// Whether an operator that took only constants is gone, so that its result may now be one.
bool foldsConstants(const Comparison& comparison)
{
    const Graph& graph = comparison.before->graph;
    const auto isConstant = [&](const Operand& operand) {
        return operand.value != kNone && graph.nodes[graph.values[operand.value].producer].kind == NodeKind::Constant;
    };
    return std::ranges::any_of(comparison.diff->removed, [&](Index node) {
        return graph.nodes[node].kind == NodeKind::Operator
               && std::ranges::all_of(graph.operandsOf(graph.nodes[node]), isConstant);
    });
}

struct StandIns {
    ArraysByNode before;
    ArraysByNode after;
    bool areCertain = true;
};

/// Pairs the constants as the diff does if `followsDiff`, and those that are left by their types, in order.
StandIns standInsFor(const MissingConstants& before, const MissingConstants& after, const Comparison& comparison,
                     bool followsDiff, std::uint64_t seed)
{
    StandIns made{.areCertain = followsDiff && before.size() == after.size() && !foldsConstants(comparison)};
    const Graph& graph = comparison.before->graph;
    for (const MissingConstant& each : before)
        made.before.insert(each.node, seededArray(seed, graph.nodes[each.node].id, each.type, each.role));
    QSet<Index> paired;
    for (const MissingConstant& each : followsDiff ? std::span(after) : std::span<const MissingConstant>()) {
        const Index partner = comparison.diff->beforeOfNode[each.node];
        if (made.before.contains(partner) && made.before[partner].type() == each.type
            && usesOfConstant(graph, partner) == usesOfConstant(comparison.after->graph, each.node)) {
            made.after.insert(each.node, made.before[partner]);
            paired << partner;
        }
    }
    QHash<QString, QList<Index>> unpaired;
    for (const MissingConstant& each : before) {
        if (!paired.contains(each.node))
            unpaired[each.type.text()] << each.node;
    }
    for (const MissingConstant& each : after) {
        if (made.after.contains(each.node))
            continue;
        made.areCertain = false;
        QList<Index>& likes = unpaired[each.type.text()];
        made.after.insert(each.node, likes.isEmpty()
                                         ? seededArray(seed, u"new %1"_s.arg(each.node), each.type, each.role)
                                         : made.before[likes.takeFirst()]);
    }
    return made;
}

/// A dump as the verifier is to see it: the data that has stand-ins is no longer missing.
class FilledDump : public SourceDocument {
public:
    FilledDump(SnapshotPtr dump, ArraysByNode arrays)
        : m_dump(std::move(dump))
        , m_arrays(std::move(arrays))
    {
    }

    program::Program lifted(const LiftFunction& lift, const program::ShapeOverrides& overrides,
                            Progress& progress) const
    {
        program::Program made = lift(source(), *m_dump->operators, overrides, progress);
        for (program::Operation& operation : made.operations) {
            if (const Index node = constantWithoutData(operation, made, *m_dump); m_arrays.contains(node))
                operation.op =
                    std::make_shared<const program::CoreOperator<program::Literal>>(program::Literal{m_arrays[node]});
        }
        return made;
    }

    /// A constant that has no stand-in still keeps the program from running.
    std::vector<Diagnostic> structuralProblems(Progress& progress) const override
    {
        std::vector<Diagnostic> problems = source().structuralProblems(progress);
        std::erase_if(problems, [&](const Diagnostic& problem) {
            return problem.record < m_dump->nodeOfRecord.size()
                   && m_arrays.contains(m_dump->nodeOfRecord[problem.record]);
        });
        return problems;
    }

    QString formatId() const override { return source().formatId(); }
    QString formatName() const override { return source().formatName(); }
    Dialect dialect() const override { return source().dialect(); }
    std::optional<QString> version() const override { return source().version(); }
    const Records& records() const override { return source().records(); }
    Graph buildGraph(const OperatorRegistry&, std::vector<Diagnostic>&, Progress&) const override
    {
        return m_dump->graph;
    }
    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override
    {
        return source().check(release, progress);
    }
    void write(QIODevice& device, Progress& progress) const override { source().write(device, progress); }

private:
    const SourceDocument& source() const { return *m_dump->document; }

    SnapshotPtr m_dump;
    ArraysByNode m_arrays;
};

SnapshotPtr filledWith(const ArraysByNode& arrays, const SnapshotPtr& dump)
{
    auto filled = std::make_shared<Snapshot>(*dump);
    filled->document = std::make_shared<const FilledDump>(dump, arrays);
    return filled;
}

Verification verifyUsing(const StandIns& standIns, const Comparison& comparison, const LiftFunction& lift,
                         const VerifyOptions& options, Progress& progress)
{
    const auto liftFilled = [&](const SourceDocument& document, const OperatorRegistry&,
                                const program::ShapeOverrides& overrides, Progress& lifting) {
        return static_cast<const FilledDump&>(document).lifted(lift, overrides, lifting);
    };
    Comparison filled = comparison;
    filled.before = filledWith(standIns.before, comparison.before);
    filled.after = filledWith(standIns.after, comparison.after);
    Verification result = verifyModels(filled, liftFilled, options, progress);
    result.comparison = comparison;
    return result;
}

} // namespace

Verification verifyWithStandIns(const Comparison& comparison, const LiftFunction& lift, const VerifyOptions& options,
                                Progress& progress)
{
    using Verdict = Verification::Verdict;
    const MissingConstants before = missingConstantsOf(*comparison.before, progress);
    const MissingConstants after = missingConstantsOf(*comparison.after, progress);
    if (before.empty() && after.empty())
        return verifyModels(comparison, lift, options, progress);

    const StandIns standIns = standInsFor(before, after, comparison, true, options.run.seed);
    Verification result = verifyUsing(standIns, comparison, lift, options, progress);
    // Agreement does not come about by chance, so any pairing that gives it will do.
    if (result.verdict == Verdict::Differ && !standIns.areCertain)
        result = verifyUsing(standInsFor(before, after, comparison, false, options.run.seed), comparison, lift, options,
                             progress);
    if (result.verdict == Verdict::Differ && !standIns.areCertain) {
        return {.text = u"cannot tell: the dumps leave out the data of their constants, and it is not known how those "
                        "of the second follow from those of the first"_s,
                .comparison = comparison};
    }
    if (result.verdict != Verdict::CannotTell) {
        result.notes.push_back({Severity::Warning,
                                {},
                                u"the dumps leave out the data of their constants, so seeded numbers stand in for it, "
                                "and no pass is taken to have changed it"_s});
    }
    return result;
}

} // namespace irscope::containers
