#pragma once

#include <QStringList>

#include <algorithm>
#include <numeric>
#include <random>

namespace irscope::test {

/// The choices that every writer of a random, well-typed network makes. Its steps take and give tensors of rank 4.
class RandomNetwork {
protected:
    using Sizes = QList<int>;
    struct Value {
        QString name;
        Sizes shape;
    };
    struct Window {
        Sizes kernel{1, 1};
        Sizes strides{1, 1};
        Sizes dilation{1, 1};
        Sizes before{0, 0};
        Sizes after{0, 0};

        /// How far it can move along an axis of that size.
        int travel(int axis, int size) const
        {
            return size + before[axis] + after[axis] - (kernel[axis] - 1) * dilation[axis] - 1;
        }
    };

    explicit RandomNetwork(unsigned seed)
        : m_random(seed)
    {
    }

    int pick(qsizetype count) { return static_cast<int>(m_random() % count); }
    QString oneOf(const QStringList& words) { return words[pick(words.size())]; }
    Value any() { return m_values[pick(m_values.size())]; }
    Value nextOperand() { return pick(4) ? m_values.back() : any(); }
    Sizes inputShape() { return {1 + pick(3) / 2, 2 + pick(4), 3 + pick(4), 2 + pick(4)}; }

    template <typename List>
    List shuffled(List list)
    {
        std::ranges::shuffle(list, m_random);
        return list;
    }

    /// A shape that broadcasts to this one.
    Sizes narrowed(Sizes shape)
    {
        for (int& size : shape)
            size = pick(2) ? size : 1;
        return shape;
    }

    /// One that fits rows and columns of these sizes.
    Window windowOver(const Sizes& plane, bool dilates)
    {
        Window window;
        for (int axis = 0; axis < 2; ++axis) {
            window.kernel[axis] = 1 + pick(std::min(plane[axis], 3));
            window.strides[axis] = 1 + pick(3) / 2;
            window.dilation[axis] = dilates && plane[axis] >= 2 * window.kernel[axis] ? 1 + pick(2) : 1;
            window.before[axis] = pick(window.kernel[axis]);
            window.after[axis] = pick(window.kernel[axis]);
        }
        return window;
    }

    static int countOf(const Sizes& shape) { return std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()); }

    static Sizes permuted(const Sizes& shape, Sizes axes)
    {
        for (int& axis : axes)
            axis = shape[axis];
        return axes;
    }

    static QString listed(const Sizes& sizes)
    {
        QStringList words;
        for (const int size : sizes)
            words << QString::number(size);
        return words.join(',');
    }

    QList<Value> m_values; ///< the input, and each step's result

private:
    std::mt19937 m_random;
};

} // namespace irscope::test
