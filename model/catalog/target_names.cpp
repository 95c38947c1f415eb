#include "model/catalog/target_names.h"

#include "model/catalog/routes.h"
#include "model/catalog/suggested_settings.h"
#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace irscope {
namespace {

Dialect firstResultOf(const Conversion& conversion)
{
    return std::ranges::find(routes(), &conversion, &Route::conversion)->result;
}

} // namespace

std::vector<const Conversion*> conversionsToOffer()
{
    std::vector<const Conversion*> offered = conversions();
    std::stable_partition(offered.begin(), offered.end(), [](const Conversion* it) { return it->replacesSource(); });
    return offered;
}

QString targetName(const Conversion& conversion)
{
    const ConversionSettings suggested = suggestedSettings(conversion);
    for (const ConversionOption& option : conversion.options(nullptr, suggested)) {
        const auto choice =
            std::ranges::find(option.choices, suggested.value(option.flag), &ConversionOption::Choice::value);
        if (suggested.contains(option.flag) && choice != option.choices.end())
            return choice->label;
    }
    return dialectName(firstResultOf(conversion));
}

QString productText(const Conversion& conversion)
{
    static const std::map<Dialect, QString> products{{Dialect::Relay, u"IR that a later TVM loads"_s},
                                                     {Dialect::Mlir, u"an .mlir module"_s},
                                                     {Dialect::Onnx, u"an .onnx file"_s},
                                                     {Dialect::Marvell, u"nodes and constants files"_s},
                                                     {Dialect::Tbe, u"MindSpore kernel JSON"_s}};
    const auto known = products.find(firstResultOf(conversion));
    return known != products.end() ? known->second : dialectName(firstResultOf(conversion));
}

} // namespace irscope
