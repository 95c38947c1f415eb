#include "model/program/einsum.h"

#include "model/program/expressions.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// A tensor with a label for each axis.
struct Labelled {
    Expr tensor;
    QString labels;

    Shape extentsOf(const QString& some) const
    {
        Shape extents;
        for (const QChar label : some)
            extents.push_back(tensor.extent(labels.indexOf(label)));
        return extents;
    }

    Expr inOrder(const QString& order) const
    {
        Ints permutation;
        for (const QChar label : order)
            permutation.push_back(labels.indexOf(label));
        return transpose(tensor, permutation);
    }
};

/// Labels for the last axes that an ellipsis stands for. No equation has them.
QString ellipsisLabels(qsizetype count)
{
    QString labels;
    for (qsizetype axis = count; axis > 0; --axis)
        labels += QChar(0xE000 + static_cast<int>(axis));
    return labels;
}

QString labelsIf(const QString& labels, const QString& others, bool areAmongThem)
{
    QString chosen;
    for (const QChar label : labels) {
        if (others.contains(label) == areAmongThem && !chosen.contains(label))
            chosen += label;
    }
    return chosen;
}

/// Takes the diagonal where a label repeats, and sums over the labels that nothing needs any more.
Labelled simplified(Labelled x, const QString& needed)
{
    for (qsizetype axis = x.labels.size(); axis-- > 0;) {
        const QChar label = x.labels[axis];
        const qsizetype twin = x.labels.indexOf(label);
        if (twin < axis) {
            const Dim extent = x.tensor.extent(twin);
            require(mayEqual(extent, x.tensor.extent(axis)), "a label repeats on axes of different extents");
            const Expr paired = moveAxis(x.tensor, axis, twin + 1);
            const Shape merged =
                partOf(paired.shape(), 0, twin) + Shape{extent * extent} + partOf(paired.shape(), twin + 2);
            x.tensor = slice(reshape(paired, merged), twin, {0, extent, extent + 1});
        } else if (!needed.contains(label)) {
            x.tensor = sum(x.tensor, {axis});
        } else {
            continue;
        }
        x.labels.remove(axis, 1);
    }
    return x;
}

Labelled contracted(const Labelled& left, const Labelled& right, const QString& needed)
{
    const QString shared = labelsIf(left.labels, right.labels, true);
    const QString batch = labelsIf(shared, needed, true);
    const QString summed = labelsIf(shared, needed, false);
    const Shape depth = broadcastShape(left.extentsOf(summed), right.extentsOf(summed));
    const auto asMatrices = [&](const Labelled& x, const QString& own) {
        const Expr whole = broadcast(x.inOrder(batch + own + summed), x.extentsOf(batch + own) + depth);
        return reshape(whole, x.extentsOf(batch) + Shape{productOf(x.extentsOf(own)), productOf(depth)});
    };
    const QString rows = labelsIf(left.labels, shared, false);
    const QString columns = labelsIf(right.labels, shared, false);
    const Expr first = asMatrices(left, rows);
    const Expr product = matmul(first, asMatrices(right, columns), true);
    return {
        reshape(product, partOf(product.shape(), 0, batch.size()) + left.extentsOf(rows) + right.extentsOf(columns)),
        batch + rows + columns};
}

} // namespace

Expr einsum(const QString& equation, const Exprs& operands)
{
    const QStringList sides = QString(equation).remove(u' ').split(u"->"_s);
    QStringList inputs = sides.front().split(u',');
    require(sides.size() <= 2 && inputs.size() == std::ssize(operands), "the equation \"%1\" does not fit %2 operands",
            printable(equation), operands.size());
    qsizetype widestEllipsis = 0;
    for (qsizetype input = 0; input < inputs.size(); ++input) {
        const qsizetype hidden = inputs[input].contains(u"...") ? operands[input].rank() + 3 - inputs[input].size() : 0;
        widestEllipsis = std::max(widestEllipsis, hidden);
        require(inputs[input].replace(u"..."_s, ellipsisLabels(hidden)).size() == operands[input].rank(),
                "the equation \"%1\" does not fit the rank of %2", printable(equation), operands[input].type());
    }
    QString all = inputs.join(QString());
    QString output = sides.value(1, u"..."_s).replace(u"..."_s, ellipsisLabels(widestEllipsis));
    std::sort(all.begin(), all.end());
    for (const QChar label : sides.size() == 1 ? labelsIf(all, output, false) : QString())
        output += all.count(label) == 1 ? QString(label) : QString();
    require(labelsIf(output, all, true) == output, "the result of \"%1\" has a label twice, or one of no operand",
            printable(equation));

    const auto neededFrom = [&](qsizetype input) { return output + inputs.mid(input).join(QString()); };
    Labelled result = simplified({operands.front(), inputs.front()}, neededFrom(1));
    for (qsizetype input = 1; input < inputs.size(); ++input) {
        const QString needed = neededFrom(input + 1);
        result = contracted(result, simplified({operands[input], inputs[input]}, needed + result.labels), needed);
    }
    return result.inOrder(output);
}

} // namespace irscope::program
