#include "model/formats/tvm/to_relax/relay_to_relax.h"

#include "model/formats/tvm/to_relax/change_list.h"
#include "model/formats/tvm/to_relax/module_records.h"
#include "model/formats/tvm/to_relax/translation.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "model/verify/refusal.h"

namespace irscope::to_relax {
namespace {

DocumentPtr withWeightsOf(const IrDocument& source, const IrDocument& result)
{
    return std::make_shared<const IrDocument>(result, source.weights());
}

void refuseWhatIsUsed(const RelaxFunction& function, const std::vector<Use>& uses, const LiftedSource& source,
                      const RecordTable& table)
{
    std::vector<Obstacle> obstacles;
    for (std::size_t index = 0; index < uses.size(); ++index) {
        const Expression& expression = function.expressions[index];
        if (expression.kind != Expression::Refused || uses[index] == Use::None)
            continue;
        const Operation& operation = source.program.operations[expression.operation];
        const std::string_view name = operatorName(table, operation.record);
        obstacles.push_back(
            {name.empty() ? operation.op->name() : decodedText(name), expression.text, operation.record});
    }
    refuseAll(u"it cannot be converted"_s, {}, describeObstacles(obstacles, source));
}

} // namespace

bool becomesRelax(const SourceDocument& document, const ConversionSettings& settings)
{
    return upgradesToLatest(settings) && settings.value(u"rules"_s, u"complete"_s) == u"complete"
           && document.dialect() == Dialect::Relay;
}

DocumentPtr asWrittenBy(const DocumentPtr& document, const ConversionSettings& settings, Progress& progress)
{
    const auto module = std::static_pointer_cast<const IrDocument>(document);
    const QString given = settings.value(u"from"_s);
    if (given.isEmpty())
        return document;
    const Release first = upgrade::completeSteps().front().from;
    const Release last = upgrade::completeSteps().back().to;
    const std::optional<Release> release = Release::parse(given.toStdString());
    if (!release || *release < first || *release > last) {
        throw Failure(u"for Relay, --from takes a release from %1 to %2, not %3"_s.arg(first.text(), last.text(),
                                                                                       printable(given)));
    }
    requireUpgradable(*module, settings, progress);
    const ConversionResult upgraded =
        upgrade::upgradeOnTheWayTo(kLatestRelease, module, upgrade::Origin::given(*release), progress);
    return withWeightsOf(*module, static_cast<const IrDocument&>(*upgraded.outputs.front().document));
}

ConversionResult writeRelax(const LiftedSource& source, Progress& progress)
{
    const auto& module = static_cast<const IrDocument&>(source.document);
    const RelaxFunction function = translate(source.program, module.table(), progress);
    const std::vector<Use> uses = usesIn(function);
    refuseWhatIsUsed(function, uses, source, module.table());
    ModuleRecords written = writeModule(function, uses, progress);
    ConversionResult result;
    auto changes = listChanges(source.program, module.table(), function, written.records, result.notes);
    result.outputs.push_back(
        {.document = withWeightsOf(module, IrDocument(std::move(written.table))), .changes = std::move(changes)});
    return result;
}

} // namespace irscope::to_relax
