#include "model/catalog/catalog.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/schema.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "model/registry/operator_registry.h"

#include <algorithm>

namespace irscope {
namespace {

/// Tries the upgrade, so the advice is never a guess. It can mend only the rows that are about loading.
std::optional<Diagnostic> adviseUpgrade(const DocumentPtr& document, const QString& release,
                                        std::span<Diagnostic> ofLoading, std::span<const Diagnostic> others,
                                        Progress& progress)
{
    std::optional<Diagnostic> obstacle;
    const OperatorRegistry none;
    auto offered = tvmUpgrade().options(document.get(), {}).front().choices;
    std::ranges::reverse(offered);
    // A file that need not leave its layout is told so only on request.
    if (release.isEmpty() && offered.size() > 1)
        offered.pop_back();
    for (const ConversionOption::Choice& choice : offered) {
        const QString& target = choice.value;
        const bool isAtAnEnd = &choice == &offered.front() || &choice == &offered.back();
        if (release.isEmpty() ? !isAtAnEnd
                              : Release::parse(target.toStdString()) != Release::parse(release.toStdString()))
            continue;
        try {
            const ConversionSettings settings{{u"to"_s, target}};
            const bool needsOperators = writesProgram(tvmUpgrade(), *document, settings);
            convert(tvmUpgrade(), document, settings, needsOperators ? *makeOperatorRegistry() : none, progress);
        } catch (const Failure& refusal) {
            const Diagnostic& cause = refusal.diagnostic();
            obstacle = {Severity::Note, cause.place, u"an upgrade does not help: "_s + cause.message, cause.record};
            continue;
        }
        for (Diagnostic& row : ofLoading) {
            if (row.severity == Severity::Error)
                row.remedy = u"an upgrade to %1 mends this"_s.arg(target);
        }
        if (firstError(others))
            return std::nullopt;
        return Diagnostic{.severity = Severity::Note,
                          .message = u"an upgrade to %1 would mend this"_s.arg(target),
                          .remedy = u"irscope upgrade --to "_s + target};
    }
    return obstacle;
}

} // namespace

std::vector<Diagnostic> checkDocument(const DocumentPtr& document, const QString& release, Progress& progress)
{
    std::vector<Diagnostic> rows = document->check(release, progress);
    if (!firstError(rows) || relay_text::comesFromText(*document)
        || !unsupportedReason(tvmUpgrade(), *document).isEmpty())
        return rows;
    const auto loadRows = std::ssize(static_cast<const IrDocument&>(*document).problemsFor(release, progress));
    const std::span<Diagnostic> ofLoading = std::span(rows).first(loadRows);
    if (!firstError(ofLoading))
        return rows;
    if (auto advice = adviseUpgrade(document, release, ofLoading, std::span(rows).subspan(loadRows), progress))
        rows.insert(rows.begin() + loadRows, std::move(*advice));
    return rows;
}

} // namespace irscope
