#include "model/formats/tvm/lift/lift_module.h"

#include "model/core/parallel.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/lift/expression_lifter.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"

namespace irscope {
namespace tvm {
namespace {

struct Global {
    int rank = 0; ///< the lowest is the entry, as in the drawing
    QString name;
    Index record = kNone;
};

void liftRoot(LiftContext& context, QSet<Index>& recursive)
{
    const IrView& view = context.view;
    const Index root = view.table().header().root;
    ExpressionLifter lifter(context, recursive);
    std::vector<Global> globals;
    if (isExpression(view.form(root)))
        globals.push_back({0, u"main"_s, root});
    for (const IrView::Entry& entry :
         view.entries(view.form(root) == Form::Module ? view.child(root, "functions") : root)) {
        lifter.addGlobal(entry.key, entry.value);
        const bool isFused = view.entry(view.child(entry.value, "attrs"), u"Primitive") != kNone;
        if (view.form(entry.value) == Form::Function)
            globals.push_back({entry.key == u"main" ? 0 : 1 + isFused, entry.key, entry.value});
    }
    for (const IrView::Entry& entry : view.entries(view.child(root, "type_definitions")))
        lifter.addDataType(entry.value);
    std::ranges::sort(globals, {}, [](const Global& global) { return std::tie(global.rank, global.name); });
    for (const Global& global : globals) {
        // With other shapes, a function that the entry does not call would be held to stale types of its own.
        const bool isEntry = &global == globals.data();
        if (isEntry || (!lifter.wasInlined(global.record) && !context.builder.program().isReshaped))
            lifter.liftFunction(global.name, global.record);
    }
    lifter.reportStops();
}

void requireOverridesApplied(const Program& program, const ShapeOverrides& overrides)
{
    const auto requireAmong = [](const QStringList& given, const QStringList& known, const QString& noun) {
        for (const QString& name : given) {
            if (!known.contains(name)) {
                throw Failure(u"the model has no %1 named %2; %3"_s.arg(
                    noun, printable(name),
                    known.isEmpty() ? u"it has none"_s : u"it has "_s + printable(elided(known.join(u", "_s), 300))));
            }
        }
    };
    if (overrides.isEmpty())
        return;
    QStringList inputs;
    for (const Index argument : program.entry().arguments)
        inputs << program.values[argument].name;
    requireAmong(overrides.shapes.keys(), inputs, u"input"_s);
    requireAmong(overrides.dims.keys(), program.symbols, u"symbolic size"_s);
}

/// Absent for a file that already has the meaning of the last release with Relay.
std::optional<upgrade::ReadableTable> upgradedRelay(const RecordTable& table, Progress& progress)
{
    const std::vector<upgrade::Step>& steps = upgrade::completeSteps();
    const std::optional<upgrade::Origin> origin = upgrade::Origin::ofStamp(table.stamp().value_or(""));
    if (!origin || origin->nominal < steps.front().from) {
        throw Failure(u"the file's tvm_version names no release from %1 on, and operators have changed their meaning; "
                      "upgrade it with --from"_s.arg(steps.front().from.text()));
    }
    if (origin->earliest >= steps.back().to || origin->nominal > steps.back().to)
        return std::nullopt;
    return upgrade::upgradeForReading(table, *origin, progress);
}

} // namespace
} // namespace tvm

program::Program liftTvmModule(const SourceDocument& document, const OperatorRegistry& operators,
                               const program::ShapeOverrides& overrides, Progress& progress)
{
    const auto& module = static_cast<const IrDocument&>(document);
    const bool isRelax = module.dialect() == Dialect::Relax;
    std::shared_ptr<const IrView> upgradedView;
    QHash<Index, QString> refusals;
    if (auto upgraded = isRelax ? std::nullopt : tvm::upgradedRelay(module.table(), progress)) {
        upgradedView = std::make_shared<const IrView>(std::make_shared<const RecordTable>(std::move(upgraded->table)));
        refusals = upgraded->refusals;
    }
    // A function that turns out to be recursive may have been given the sizes of its first call, so it starts again.
    QSet<Index> recursive;
    for (bool isFirstTry = true;; isFirstTry = false) {
        tvm::LiftContext context{upgradedView ? *upgradedView : module.view(),
                                 module.table(),
                                 refusals,
                                 module.weights().get(),
                                 operators,
                                 overrides,
                                 progress,
                                 isRelax};
        tvm::liftRoot(context, recursive);
        if (isFirstTry && !recursive.isEmpty())
            continue;
        program::Program program = std::move(context.builder).finish();
        program.symbols.removeDuplicates();
        tvm::requireOverridesApplied(program, overrides);
        letGoOf(std::move(upgradedView), module.table().size());
        return program;
    }
}

} // namespace irscope
