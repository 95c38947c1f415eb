#include "model/verify/runnable.h"

#include "model/program/ops/movement.h"
#include "model/verify/memory.h"
#include "model/verify/refusal.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

Index nodeOfRecord(const Snapshot& snapshot, Index record)
{
    return record < snapshot.nodeOfRecord.size() ? snapshot.nodeOfRecord[record] : kNone;
}

void findSites(Runnable& model)
{
    const program::Program& program = model.program;
    model.nodeOfValue.assign(program.values.size(), kNone);
    std::vector<bool> isArgument(model.graph().nodes.size());
    const auto add = [&](Index node, std::vector<Index> values) {
        if (node == kNone || values.empty() || isArgument[node] || model.graph().nodes[node].kind == NodeKind::Output)
            return;
        for (const Index value : values)
            model.nodeOfValue[value] = model.nodeOfValue[value] == kNone ? node : model.nodeOfValue[value];
        model.sites.push_back({node, std::move(values)});
    };
    std::vector<Runnable::Site> arguments;
    for (const Index value : program.entry().arguments) {
        const Index node = nodeOfRecord(*model.snapshot, program.values[value].record);
        if (arguments.empty() || arguments.back().node != node)
            arguments.push_back({node});
        arguments.back().values.push_back(value);
    }
    for (Runnable::Site& site : arguments) {
        add(site.node, std::move(site.values));
        if (site.node != kNone)
            isArgument[site.node] = true;
    }
    for (const program::Program::Origin& origin : program.origins)
        add(nodeOfRecord(*model.snapshot, origin.record), program.valuesIn(origin.term));
}

Runnable runnableOf(const SnapshotPtr& snapshot, program::Program program)
{
    Runnable model{snapshot, std::move(program)};
    findSites(model);
    const std::vector<Role> roles = rolesIn(model.program);
    QSet<QString> taken;
    for (const Index value : model.program.entry().arguments) {
        const Index node = model.nodeOfValue[value];
        QString name = model.program.values[value].name;
        if (name.isEmpty() || taken.contains(name))
            name = model.idOf(node);
        while (name.isEmpty() || taken.contains(name))
            name += u'_' + QString::number(model.inputs.size());
        taken.insert(name);
        const bool isWeight = roles[value].isWeight() || (node != kNone && model.graph().nodes[node].isWeight);
        model.inputs.push_back({name, value, model.program.values[value].type, roles[value], isWeight});
    }
    return model;
}

bool isOpen(const Runnable::Input& input)
{
    return !input.type.isKnown() || !program::sizesOf(input.type.shape);
}

/// `faults` holds the damage that is known. The model is null if it could not be lifted.
void refuseFaults(std::vector<Diagnostic> faults, const Runnable* model, const QString& remedy = {})
{
    std::vector<Diagnostic> obstacles;
    if (model) {
        std::ranges::copy(errorsAmong(model->program.problems), std::back_inserter(faults));
        obstacles = describeObstacles(opaqueObstacles(model->program),
                                      {*model->snapshot->document, model->graph(), model->program}, faults);
    }
    refuseAll(u"it cannot run"_s, faults, obstacles, remedy);
}

/// A function may say in its body what its signature leaves open, as Relax's match_cast does.
void takeAssumedSizes(Runnable& model)
{
    for (const Index index : model.program.entry().operations) {
        const program::Operation& operation = model.program.operations[index];
        if (!operation.op->as<program::Assume>())
            continue;
        const auto input = std::ranges::find(model.inputs, operation.operands[0], &Runnable::Input::value);
        const program::Shape& assumed = model.program.values[operation.results[0]].type.shape;
        if (input == model.inputs.end() || input->type.shape.size() != assumed.size())
            continue;
        for (std::size_t axis = 0; axis < assumed.size(); ++axis)
            input->type.shape[axis] = moreSpecific(input->type.shape[axis], assumed[axis]);
    }
}

/// The values of the symbols that stand alone in the shapes that are known.
program::SymbolValues symbolsSetBy(const Runnable& model, const QHash<QString, program::Ints>& shapes)
{
    program::SymbolValues symbols;
    for (const Runnable::Input& input : model.inputs) {
        const program::Ints sizes = shapes.value(input.name);
        for (std::size_t axis = 0; axis < std::min(sizes.size(), input.type.shape.size()); ++axis) {
            const QString symbol = input.type.shape[axis].symbolName();
            if (!symbol.isEmpty() && !symbols.contains(symbol))
                symbols.insert(symbol, sizes[axis]);
        }
    }
    return symbols;
}

program::Ints staticShapeOf(const Runnable::Input& input, const QHash<QString, program::Ints>& shapes,
                            const program::SymbolValues& symbols, const program::SymbolValues& withDefaults)
{
    if (shapes.contains(input.name)) {
        const program::Type given{input.type.dtype, program::shapeOf(shapes[input.name])};
        program::Type wanted = input.type;
        wanted.shape = program::OperandTypes({}, &symbols).resolve(wanted.shape);
        if (!mayEqual(given, wanted)) {
            throw Failure(u"the input %1 is %2, and the model takes %3, which the other inputs make %4"_s.arg(
                printable(input.name), given.text(), input.type.text(), wanted.text()));
        }
        return shapes[input.name];
    }
    program::Ints sizes;
    sizes.reserve(input.type.shape.size());
    for (const program::Dim& extent : input.type.shape)
        sizes.push_back(extent.evaluated(withDefaults).number().value_or(kDefaultSize));
    return sizes;
}

} // namespace

Index Runnable::nodeOf(const program::Operation& operation) const
{
    return nodeOfRecord(*snapshot, operation.record);
}

QString Runnable::idOf(Index node) const
{
    return node == kNone ? QString() : graph().nodes[node].id;
}

bool Runnable::isActivation(Index value) const
{
    const Index node = nodeOfValue[value];
    return node != kNone && !graph().nodes[node].isWeight && graph().nodes[node].kind != NodeKind::Constant;
}

double Runnable::inputBytes() const
{
    double bytes = 0;
    for (const Input& input : inputs)
        bytes += bytesOf(input.type);
    return bytes;
}

program::Arrays Runnable::run(program::Arrays arguments, Progress& progress, const program::Observer& observer) const
{
    try {
        return program::run(program, std::move(arguments), progress, observer);
    } catch (const Failure& failure) {
        const Diagnostic& cause = failure.diagnostic();
        const Index node = nodeOfRecord(*snapshot, cause.record);
        throw Failure(node == kNone ? cause.place : u"node "_s + printable(idOf(node)), cause.message, cause.record);
    }
}

Runnable liftToRun(const SnapshotPtr& snapshot, const LiftFunction& lift, Progress& progress)
{
    progress.beginStage(u"Checking"_s);
    const std::vector<Diagnostic> damage = errorsAmong(snapshot->document->structuralProblems(progress));
    Runnable model;
    try {
        model = runnableOf(snapshot, lift(*snapshot->document, *snapshot->operators, snapshot->overrides, progress));
    } catch (const Failure&) {
        refuseFaults(damage, nullptr);
        throw;
    }
    if (!damage.empty() || std::ranges::none_of(model.inputs, isOpen))
        refuseFaults(damage, &model);
    return model;
}

void setInputShapes(Runnable& model, const QHash<QString, program::Ints>& shapes, const LiftFunction& lift,
                    std::vector<Diagnostic>& notes, Progress& progress)
{
    if (std::ranges::none_of(model.inputs, isOpen))
        return;
    std::vector<Diagnostic> untyped;
    for (const Runnable::Input& input : model.inputs) {
        if (!input.type.isKnown() && !shapes.contains(input.name))
            untyped.push_back({.message = u"the input %1 has no tensor type"_s.arg(printable(input.name)),
                               .record = model.program.values[input.value].record,
                               .remedy = u"--inputs or --shape gives it one"_s});
    }
    if (!untyped.empty())
        refuseFaults(untyped, &model);
    takeAssumedSizes(model);
    const program::SymbolValues symbols = symbolsSetBy(model, shapes);
    program::SymbolValues withDefaults = symbols;
    for (const QString& symbol : model.program.symbols)
        withDefaults.insert(symbol, symbols.value(symbol, kDefaultSize));

    program::ShapeOverrides overrides = model.snapshot->overrides;
    QHash<QString, program::Ints> settled;
    QStringList chosen;
    for (const Runnable::Input& input : model.inputs) {
        if (input.type.isKnown() && program::sizesOf(model.program.values[input.value].type.shape))
            continue;
        settled.insert(input.name, staticShapeOf(input, shapes, symbols, withDefaults));
        const auto isUnset = [&](const program::Dim& extent) { return !extent.evaluated(symbols).isStatic(); };
        if (!shapes.contains(input.name) && std::ranges::any_of(input.type.shape, isUnset))
            chosen << input.name + u" is "_s + program::textOf(program::shapeOf(settled[input.name]));
        // A tuple's field, or one of two namesakes, cannot be named to a lifter. The interpreter binds its sizes.
        const Index node = model.nodeOfValue[input.value];
        const auto isNamesake = [&](const Runnable::Input& other) {
            return model.program.values[other.value].name == input.name;
        };
        if ((node == kNone || model.graph().nodes[node].name == input.name)
            && std::ranges::count_if(model.inputs, isNamesake) == 1)
            overrides.shapes.insert(input.name, settled[input.name]);
    }
    const QString choice = u"sizes that nothing sets are taken as %1, so %2"_s.arg(kDefaultSize).arg(someOf(chosen));
    const QString remedy = u"--shape or --dim sets them"_s;
    model =
        runnableOf(model.snapshot, lift(*model.snapshot->document, *model.snapshot->operators, overrides, progress));
    const bool blamesChoice = !chosen.isEmpty() && firstError(model.program.problems);
    refuseFaults({}, &model, blamesChoice ? u" (%1; %2)"_s.arg(choice, remedy) : QString());
    for (Runnable::Input& input : model.inputs) {
        if (isOpen(input))
            input.type.shape = program::shapeOf(settled.value(input.name));
    }
    if (!chosen.isEmpty())
        notes.push_back({Severity::Note, {}, choice, kNone, remedy});
}

QString outputName(std::size_t position)
{
    return u"output_"_s + QString::number(position);
}

QString tensorName(const Node& node, std::size_t field, std::size_t fieldCount)
{
    return fieldCount == 1 ? node.id : node.id + u'.' + QString::number(field);
}

QString someOf(const QStringList& names, qsizetype most)
{
    const QString listed = printable(names.mid(0, most).join(u", "_s));
    return names.size() > most ? u"%1 and %2 more"_s.arg(listed, QString::number(names.size() - most)) : listed;
}

} // namespace irscope
