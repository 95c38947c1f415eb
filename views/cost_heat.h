#pragma once

#include "model/analysis/totals.h"
#include "views/canvas/heat.h"

#include <array>

namespace irscope {

struct CostMeasure {
    QLatin1StringView title;
    QLatin1StringView flagValue; ///< for `render --color-by`
    Total Costs::*total;
};

inline constexpr std::array<CostMeasure, 4> kCostMeasures{
    {{QLatin1StringView("Parameters"), QLatin1StringView("parameters"), &Costs::parameters},
     {QLatin1StringView("Parameter bytes"), QLatin1StringView("parameter-bytes"), &Costs::parameterBytes},
     {QLatin1StringView("Result bytes"), QLatin1StringView("result-bytes"), &Costs::resultBytes},
     {QLatin1StringView("MACs"), QLatin1StringView("macs"), &Costs::macs}}};

/// Colours each operator and call by the square root of its share of the largest figure.
Heat costHeat(const Graph& graph, const Totals& totals, const CostMeasure& measure);

} // namespace irscope
