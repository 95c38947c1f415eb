#include "model/graph/value_type.h"

#include "model/core/text.h"

namespace irscope {

ValueType ValueType::tensor(const QString& dtype, std::span<const std::int64_t> sizes)
{
    std::vector<Extent> extents;
    for (const std::int64_t size : sizes)
        extents.push_back({size < 0 ? -1 : size});
    return {.dtype = dtype, .shape = std::move(extents)};
}

ValueType ValueType::other(const QString& description)
{
    return {.kind = Kind::Other, .description = description};
}

QString ValueType::text() const
{
    if (kind != Kind::Tensor)
        return description;
    if (!shape)
        return dtype.isEmpty() ? u"tensor"_s : dtype + u"[…]"_s;
    QString result = dtype + u'[';
    for (const Extent& extent : *shape) {
        if (&extent != &shape->front())
            result += u',';
        result += extent.size >= 0 ? QString::number(extent.size) : extent.symbol.isEmpty() ? u"?"_s : extent.symbol;
    }
    result += u']';
    return layout.isEmpty() ? result : result + u' ' + layout;
}

} // namespace irscope
