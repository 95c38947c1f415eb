#include "model/formats/tbe/kernel_hash.h"

#include "model/core/text.h"

#include <QtEndian>

#include <array>

namespace irscope::tbe {

QString ruleName(HashRule rule)
{
    static const QStringList kNames{u"rule A"_s, u"rule B"_s, u"rule C"_s, u"the legacy rule"_s};
    return kNames[static_cast<int>(rule)];
}

QString releasesOf(HashRule rule)
{
    static const QStringList kReleases{u"1.5"_s, u"about 1.7 to 2.0"_s, u"about 2.1 to 2.2"_s, u"up to 1.3"_s};
    return kReleases[static_cast<int>(rule)];
}

// MurmurHash64A.
std::uint64_t hashBytes(std::string_view bytes)
{
    constexpr std::uint64_t kSeed = 0xc70f6907;
    constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
    const auto mixed = [](std::uint64_t value) { return value ^ (value >> 47); };

    std::uint64_t hash = kSeed ^ (std::uint64_t{bytes.size()} * kMultiplier);
    for (; bytes.size() >= 8; bytes.remove_prefix(8))
        hash = (hash ^ (mixed(qFromLittleEndian<quint64>(bytes.data()) * kMultiplier) * kMultiplier)) * kMultiplier;
    if (!bytes.empty()) {
        std::array<char, 8> tail{};
        bytes.copy(tail.data(), bytes.size());
        hash = (hash ^ qFromLittleEndian<quint64>(tail.data())) * kMultiplier;
    }
    return mixed(mixed(hash) * kMultiplier);
}

QString kernelName(bool isFusion, const QStringList& functions, std::uint64_t hash, const QString& deviceId)
{
    return (isFusion ? u"te_fusion_"_s : QString()) + functions.join(u'_') + u'_' + QString::number(hash) + u'_'
           + deviceId;
}

} // namespace irscope::tbe
