#include "model/formats/tvm/upgrade/ffi/ffi_upgrade.h"

#include "model/core/text.h"

namespace irscope::upgrade::ffi {

ConversionResult upgradeToLatest(const std::shared_ptr<const IrDocument>& source, const Origin& /*origin*/,
                                 Progress& /*progress*/)
{
    throw Failure(u"%1 cannot go to TVM %2"_s.arg(source->formatName(), kLatestRelease.text()));
}

} // namespace irscope::upgrade::ffi
