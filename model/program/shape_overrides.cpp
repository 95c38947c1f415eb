#include "model/program/shape_overrides.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QRegularExpression>
#include <QStringList>

namespace irscope::program {

QString ShapeOverrides::text() const
{
    QStringList parts;
    for (const auto [name, size] : dims.asKeyValueRange())
        parts << printable(name) + u" = "_s + QString::number(size);
    for (const auto [name, shape] : shapes.asKeyValueRange()) {
        QStringList extents;
        for (const std::int64_t size : shape)
            extents << QString::number(size);
        parts << printable(name) + u" = "_s + (extents.isEmpty() ? u"a scalar"_s : extents.join(u'×'));
    }
    return parts.join(u", "_s);
}

std::int64_t parseSize(const QString& text)
{
    bool isNumber = false;
    const std::int64_t size = text.toLongLong(&isNumber);
    if (!isNumber || size < 0)
        throw Failure(u"\"%1\" is no size; give a whole number, 0 or more"_s.arg(printable(elided(text, 60))));
    return size;
}

std::vector<std::int64_t> parseSizes(const QString& text)
{
    static const QRegularExpression kSeparator(u"[,x×]"_s);
    QString list = text.trimmed();
    if ((list.startsWith(u'[') && list.endsWith(u']')) || (list.startsWith(u'(') && list.endsWith(u')')))
        list = list.mid(1).chopped(1).trimmed();
    if (list.size() > 1 && list.endsWith(u',')) // as Python writes (5,)
        list.chop(1);
    std::vector<std::int64_t> sizes;
    std::ranges::transform(list.isEmpty() ? QStringList() : list.split(kSeparator), std::back_inserter(sizes),
                           parseSize);
    return sizes;
}

} // namespace irscope::program
