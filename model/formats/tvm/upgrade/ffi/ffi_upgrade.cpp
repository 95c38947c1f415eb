#include "model/formats/tvm/upgrade/ffi/ffi_upgrade.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"
#include "model/formats/tvm/upgrade/result_checks.h"

namespace irscope::upgrade::ffi {
namespace {

constexpr std::size_t kMostWarnings = 50;

bool isThereAlready(const RecordTable& table, const Origin& origin, Progress& progress)
{
    return origin.nominal == kLatestRelease && Release::parse(table.stamp().value_or("")) == kLatestRelease
           && !firstLoadError(table, kLatestRelease, progress);
}

Failure refusalAt(const RecordTable& source, Index record, const QString& reason)
{
    return {record == kNone ? QString() : source.place(record),
            u"cannot go to TVM %1. %2"_s.arg(kLatestRelease.text(), reason.chopped(1)), record};
}

} // namespace

ConversionResult upgradeToLatest(const std::shared_ptr<const IrDocument>& source, const Origin& origin,
                                 Progress& progress)
{
    const RecordTable& table = source->table();
    if (isThereAlready(table, origin, progress)) {
        const QString note = u"TVM %1 loads this file as it is, so nothing changed"_s.arg(kLatestRelease.text());
        return {{{.document = source, .changes = std::make_shared<ChangeLog>(0)}}, {{Severity::Note, {}, note}}};
    }
    const bool isFfi = table.header().layout == RecordTable::Layout::Ffi;
    if (isFfi ? origin.nominal < Release{0, 21} : origin.nominal > kFirstFfiRelease) {
        throw Failure(u"the file does not have the JSON layout of TVM %1; say with --from (Written by) which release "
                      "wrote it"_s.arg(origin.nominal.text()));
    }

    ConversionResult result{{{.document = source}}, {}};
    ObjectGraph::Writer writer{origin.nominal,
                               !origin.isGiven && table.stamp().value_or("").find("dev") != std::string_view::npos};
    if (const Release last = completeSteps().back().to; origin.nominal <= last) {
        result = upgradeOnTheWayTo(kLatestRelease, source, origin, progress);
        writer = {last, false};
    }
    ConversionOutput& output = result.outputs.front();
    const auto read = std::static_pointer_cast<const IrDocument>(output.document);
    progress.beginStage(u"Upgrading to TVM "_s + kLatestRelease.text());
    ObjectGraph graph(read, writer, u"%1 → %2"_s.arg(writer.release.text(), kLatestRelease.text()),
                      std::static_pointer_cast<const ChangeLog>(output.changes), progress);
    StepChanges& changes = *graph.changes();
    try {
        readObjects(read->table(), graph);
        upgradeExpressions(graph);
        upgradeOperators(graph);
        upgradeKernels(graph);
        upgradeSignatures(graph);
        upgradeAttributes(graph);
        changes.add(Facts::get().reason("layout"), kNone, kNone,
                    {"", "tvm_version", graph.keep(table.stamp().value_or("")),
                     graph.keep(kLatestRelease.text().toStdString() + ".0")});
        output = {.document = std::make_shared<const IrDocument>(writeObjects(graph)), .changes = graph.changes()};
    } catch (const Refusal& refusal) {
        throw refusalAt(table, changes.sourceRecord(refusal.record), refusal.reason);
    }
    const RecordTable& written = static_cast<const IrDocument&>(*output.document).table();
    if (const auto problem = firstLoadError(written, kLatestRelease, progress)) {
        throw refusalAt(table, changes.sourceOfResult(problem->record),
                        u"The result would be faulty: in %1, %2."_s.arg(problem->place, problem->message));
    }

    // The notes are shown with the result, whose records are others than those that they name.
    const std::vector<Diagnostic>& warnings = graph.warnings();
    for (const Diagnostic& warning : std::span(warnings).first(std::min(warnings.size(), kMostWarnings))) {
        const Index record = changes.sourceRecord(warning.record);
        result.notes.push_back({warning.severity, record == kNone ? QString() : table.place(record), warning.message});
    }
    for (Diagnostic& note : result.notes)
        note.record = kNone;
    if (warnings.size() > kMostWarnings) {
        result.notes.push_back({Severity::Warning,
                                {},
                                u"the same holds for %1, which the changes list"_s.arg(
                                    counted(std::ssize(warnings) - kMostWarnings, u"more kernel"_s))});
    }
    return result;
}

} // namespace irscope::upgrade::ffi
