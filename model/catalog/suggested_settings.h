#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// What the window starts with. It differs from an option's default where scripts depend on that.
ConversionSettings suggestedSettings(const Conversion& conversion);

} // namespace irscope
