#include "model/program/tensor_layout.h"

#include "model/program/expressions.h"

#include <algorithm>

namespace irscope::program {
namespace {

struct LayoutAxis {
    QChar name;             ///< the capital
    std::int64_t block = 0; ///< 0 for the axis itself
};

class TensorLayout {
public:
    explicit TensorLayout(const QString& text)
    {
        std::int64_t number = 0;
        for (const QChar character : text) {
            if (character >= u'0' && character <= u'9' && number < 100'000'000) {
                number = 10 * number + character.digitValue();
                continue;
            }
            require(character.isLetter() && character.isLower() == (number > 0)
                        && !(number == 0 && names.contains(character)) && std::ssize(axes) < Builder::kHighestRank,
                    "\"%1\" is no layout", printable(text));
            if (number == 0)
                names += character;
            axes.push_back({character.toUpper(), std::exchange(number, 0)});
        }
        const auto hasItsAxis = [&](const LayoutAxis& axis) { return names.contains(axis.name); };
        require(number == 0 && std::ranges::all_of(axes, hasItsAxis), "\"%1\" is no layout", printable(text));
    }

    /// The positions of an axis and then of its blocks.
    Ints partsOf(QChar name) const
    {
        Ints parts;
        for (std::int64_t axis = 0; axis < std::ssize(axes); ++axis) {
            if (axes[axis].name == name)
                parts.insert(axes[axis].block ? parts.end() : parts.begin(), axis);
        }
        return parts;
    }

    std::vector<LayoutAxis> axes;
    QString names;
};

} // namespace

Expr changeLayout(Expr x, const QString& from, const QString& to)
{
    if (from == to && from.size() == x.rank())
        return x;
    const TensorLayout source(from);
    const TensorLayout target(to);
    require(std::is_permutation(source.names.begin(), source.names.end(), target.names.begin(), target.names.end()),
            "the layout %1 does not have the axes of %2", printable(from), printable(to));
    require(std::ssize(source.axes) == x.rank(), "%1 does not have the %2 axes of the layout %3", x.type(),
            source.axes.size(), printable(from));

    Ints gathering;
    Shape plain;
    for (const QChar name : target.names) {
        plain.emplace_back(1);
        for (const std::int64_t part : source.partsOf(name)) {
            gathering.push_back(part);
            plain.back() = plain.back() * x.extent(part);
        }
    }
    x = reshape(transpose(x, gathering), plain);

    Ints scattering(target.axes.size());
    Shape split;
    for (std::int64_t axis = 0; axis < std::ssize(plain); ++axis) {
        const std::size_t outer = split.size();
        Dim block = 1;
        for (const std::int64_t part : target.partsOf(target.names[axis])) {
            scattering[part] = std::ssize(split);
            block = block * split.emplace_back(std::max<std::int64_t>(target.axes[part].block, 1));
        }
        split[outer] = ceilDiv(plain[axis], block);
        x = padAxis(x, axis, 0, split[outer] * block - plain[axis]);
    }
    return transpose(reshape(x, split), scattering);
}

QString withSpatialAxes(const char* leading, std::size_t spatialRank)
{
    return wordsOf(leading) + u"DHW"_s.right(static_cast<qsizetype>(spatialRank));
}

} // namespace irscope::program
