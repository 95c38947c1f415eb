#pragma once

#include <QStringList>

#include <cstdint>
#include <string_view>

namespace irscope::tbe {

/// What MindSpore hashes has changed from release to release.
enum class HashRule { A, B, C, Legacy };

/// "rule A" or "the legacy rule".
QString ruleName(HashRule rule);
/// The MindSpore releases that use the rule, such as "1.5".
QString releasesOf(HashRule rule);

/// std::hash<std::string> of 64-bit libstdc++, on every platform.
std::uint64_t hashBytes(std::string_view bytes);

/// "te_fusion_add_relu_1450290594364352169_0".
QString kernelName(bool isFusion, const QStringList& functions, std::uint64_t hash, const QString& deviceId);

} // namespace irscope::tbe
