#include "model/formats/tosa/tosa_import.h"

#include "model/formats/tosa/module_document.h"
#include "model/formats/tosa/rewrites.h"

namespace irscope {
namespace {

using tosa::Mlir;

const QString kVersionFlag = u"mlir-version"_s;

class TosaImport final : public Conversion {
public:
    QString id() const override { return u"mlir"_s; }
    QString title() const override { return u"TOSA import"_s; }
    QString description() const override { return u"Turns a TOSA file into an MLIR module of the tosa dialect."_s; }
    bool replacesSource() const override { return true; }

    std::vector<ConversionOption> options(const SourceDocument* document,
                                          const ConversionSettings& /*chosen*/) const override
    {
        const auto* file = dynamic_cast<const TosaDocument*>(document);
        return {
            {.flag = kVersionFlag,
             .label = u"MLIR release"_s,
             .help = u"The MLIR release to write for. By default 19 for a 0.x file that it can express, else 22."_s,
             .choices = {{u"19"_s, u"MLIR 19 (TOSA 0.x)"_s}, {u"22"_s, u"MLIR 22 (TOSA 1.x; upgrades 0.x)"_s}},
             .defaultValue = file ? QString::number(static_cast<int>(tosa::fittingMlir(file->program()))) : QString()}};
    }

    ConversionResult run(const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress) const override
    {
        const auto file = std::static_pointer_cast<const TosaDocument>(document);
        const QString version = settings.value(kVersionFlag);
        if (!version.isEmpty() && version != u"19" && version != u"22")
            throw Failure(u"--%1 must be 19 or 22, not \"%2\""_s.arg(kVersionFlag, printable(version)));
        const Mlir mlir = version.isEmpty() ? tosa::fittingMlir(file->program()) : static_cast<Mlir>(version.toInt());
        return tosa::importModule(file, mlir, operators, progress);
    }
};

} // namespace

const Conversion& tosaImport()
{
    static const TosaImport conversion;
    return conversion;
}

} // namespace irscope
