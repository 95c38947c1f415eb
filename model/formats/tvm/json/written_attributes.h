#pragma once

#include <string_view>

namespace irscope {

/// The type of a call's attributes where Relay text gives some that no release has, or refers to ones that it lacks.
/// No release has this type, so such a call is never run or upgraded.
constexpr std::string_view kWrittenAttributesType = "AttributesAsWritten";

} // namespace irscope
