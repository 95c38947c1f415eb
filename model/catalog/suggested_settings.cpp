#include "model/catalog/suggested_settings.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/schema.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"

namespace irscope {

ConversionSettings suggestedSettings(const Conversion& conversion)
{
    return &conversion == &tvmUpgrade() ? ConversionSettings{{u"to"_s, kLatestRelease.text()}} : ConversionSettings();
}

} // namespace irscope
