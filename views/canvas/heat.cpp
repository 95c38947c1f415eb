#include "views/canvas/heat.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr QRgb kColdHeat = 0x3f6190;
constexpr QRgb kHotHeat = 0xd3321c;
constexpr QRgb kZeroHeat = 0x2f7f6b;
constexpr QRgb kInfiniteHeat = 0xb814c4;

} // namespace

QColor heatColor(double share)
{
    const auto mix = [&](int (*channel)(QRgb)) {
        return qRound(std::lerp(channel(kColdHeat), channel(kHotHeat), share));
    };
    return {mix(qRed), mix(qGreen), mix(qBlue)};
}

Heat heatFrom(HeatSource source)
{
    Heat heat = source.scale(source.figures);
    heat.source = std::make_shared<const HeatSource>(std::move(source));
    return heat;
}

Heat logarithmicHeat(const QString& title, std::size_t nodeCount, const std::vector<NodeFigure>& figures,
                     const OffScaleMeanings& meanings)
{
    const auto isOnScale = [](const std::optional<double>& figure) {
        return figure && *figure > 0 && std::isfinite(*figure);
    };
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const NodeFigure& each : figures) {
        if (isOnScale(each.figure)) {
            low = std::min(low, std::floor(std::log10(*each.figure)));
            high = std::max({high, low + 1, std::ceil(std::log10(*each.figure))});
        }
    }
    Heat heat{.title = title, .colors = std::vector<QColor>(nodeCount)};
    if (low < high) {
        heat.low = QString::number(std::pow(10, low));
        heat.high = QString::number(std::pow(10, high));
    }
    for (const NodeFigure& each : figures) {
        if (isOnScale(each.figure)) {
            heat.colors[each.node] = heatColor((std::log10(*each.figure) - low) / (high - low));
            continue;
        }
        const Heat::Key key = !each.figure        ? Heat::Key{kUnknownHeat, meanings.absent}
                              : *each.figure == 0 ? Heat::Key{kZeroHeat, meanings.zero}
                                                  : Heat::Key{kInfiniteHeat, meanings.infinite};
        heat.colors[each.node] = key.color;
        if (std::ranges::find(heat.keys, key.color, &Heat::Key::color) == heat.keys.end())
            heat.keys.push_back(key);
    }
    return heat;
}

} // namespace irscope
