#include "model/formats/tbe/tbe_export.h"

#include "model/formats/tbe/kernel_export.h"
#include "model/formats/tbe/mapping.h"

#include <QRegularExpression>

namespace irscope {
namespace {

using namespace tbe;

const QString kNodes = u"nodes"_s;
const QString kFormats = u"formats"_s;
const QString kSocVersion = u"soc-version"_s;
const QString kDeviceId = u"device-id"_s;
const QString kModulePath = u"module-path"_s;
const QString kOutputData = u"output-data-desc"_s;
const QString kPlain = u"plain"_s;
const QString kPrebuilt = u"prebuilt"_s;
const QString kAsInGraph = u"graph"_s;
const QString kAscend = u"ascend"_s;

ExportChoices readChoices(const ConversionSettings& settings)
{
    ExportChoices choices;
    for (const QString& scope : settings.value(kNodes).split(u';')) {
        static const QRegularExpression kSeparators(u"[,\\s]+"_s);
        if (const QStringList ids = scope.split(kSeparators, Qt::SkipEmptyParts); !ids.isEmpty())
            choices.scopes.push_back(ids);
    }
    const auto refuse = [&](const QString& flag, const QString& wanted) {
        throw Failure(u"--"_s + flag, u"must be %1, not \"%2\""_s.arg(wanted, printable(settings[flag])));
    };
    const auto isSecond = [&](const QString& flag, const QString& first, const QString& second) {
        const QString value = settings.value(flag, first);
        if (value != first && value != second)
            refuse(flag, u"%1 or %2"_s.arg(first, second));
        return value == second;
    };
    choices.usesAscendPreset = isSecond(kFormats, kAsInGraph, kAscend);
    choices.common.isPrebuilt = isSecond(kOutputData, kPlain, kPrebuilt);
    choices.common.modulePath = settings.value(kModulePath, choices.common.modulePath);

    static const QRegularExpression kChipName(QRegularExpression::anchoredPattern(u"[A-Za-z0-9_.-]+"_s));
    choices.common.socVersion = settings.value(kSocVersion, choices.common.socVersion).trimmed();
    if (!choices.common.socVersion.contains(kChipName))
        refuse(kSocVersion, u"a chip's name, such as Ascend910A"_s);
    const auto device = parseNumber<std::uint32_t>(settings.value(kDeviceId, u"0"_s).trimmed().toStdString());
    if (!device)
        refuse(kDeviceId, u"a whole number from 0"_s);
    choices.common.deviceId = device.value_or(0);
    return choices;
}

class TbeExport final : public Conversion {
public:
    QString id() const override { return u"tbe"_s; }
    QString title() const override { return u"TBE export"_s; }
    QString description() const override
    {
        return u"Writes MindSpore TBE kernel JSON for each node, or for some nodes as one fusion scope."_s;
    }
    bool replacesSource() const override { return false; }

    std::vector<ConversionOption> options(const SourceDocument* /*document*/,
                                          const ConversionSettings& /*chosen*/) const override
    {
        return {{.flag = kNodes,
                 .label = u"Nodes"_s,
                 .help = u"Node ids with commas: one gives its kernel, and several give one fusion scope. A semicolon "
                         "starts another kernel. Without any, the whole model is exported."_s},
                {.flag = kFormats,
                 .label = u"Formats"_s,
                 .help = u"The tensors' dtypes and device formats. The Ascend preset has float16 in NC1HWC0, FRACTAL_Z "
                         "and FRACTAL_NZ."_s,
                 .choices = {{kAsInGraph, u"As in the graph"_s}, {kAscend, u"Typical Ascend"_s}},
                 .defaultValue = kAsInGraph},
                {.flag = kSocVersion,
                 .label = u"SoC version"_s,
                 .help = u"The chip, such as Ascend910A, Ascend910B or Ascend910PremiumA."_s,
                 .defaultValue = KernelRequest().socVersion},
                {.flag = kDeviceId,
                 .label = u"Device id"_s,
                 .help = u"The device's number, which ends each kernel's name."_s,
                 .defaultValue = u"0"_s},
                {.flag = kModulePath,
                 .label = u"Module path"_s,
                 .help = u"The py_module_path, where the toolchain keeps its operators. It is part of the hash."_s,
                 .defaultValue = KernelRequest().modulePath},
                {.flag = kOutputData,
                 .label = u"output_data_desc"_s,
                 .help = u"As MindSpore writes it, or as the toolchain's pre-build sends it back. It is part of the "
                         "hash."_s,
                 .choices = {{kPlain, u"Plain"_s}, {kPrebuilt, u"Pre-built"_s}},
                 .defaultValue = kPlain}};
    }

    bool takesOpaqueOperations() const override { return true; }

    /// An operator file may give a `tbe_rule` to an operator that has no lifting.
    std::unique_ptr<OperatorRegistry> ownLiftings(const OperatorRegistry& operators) const override
    {
        return Mapping(operators).borrowedLiftings();
    }

    ConversionResult writeProgram(const LiftedSource& source, const ConversionSettings& settings,
                                  const OperatorRegistry& operators, Progress& progress) const override
    {
        return exportKernels(source, readChoices(settings), operators, progress);
    }
};

} // namespace

const Conversion& tbeExport()
{
    static const TbeExport conversion;
    return conversion;
}

} // namespace irscope
