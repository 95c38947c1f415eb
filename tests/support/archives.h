#pragma once

#include <QByteArray>
#include <QList>

#include <numeric>

namespace irscope::test {

/// The size is in octal, so it may claim up to 8 GB.
inline QByteArray tarHeader(const QByteArray& name, qint64 size)
{
    QByteArray header(512, '\0');
    const auto put = [&](qsizetype at, const QByteArray& field) { header.replace(at, field.size(), field); };
    put(0, name);
    put(100, "0000644");
    put(124, QByteArray::number(size, 8).rightJustified(11, '0'));
    put(148, "        0");
    put(257, QByteArray("ustar\00000", 8));
    const int sum = std::accumulate(header.begin(), header.end(), 0, [](int all, uchar byte) { return all + byte; });
    put(148, QByteArray::number(sum, 8).rightJustified(6, '0') + '\0');
    return header;
}

/// Of names and contents.
inline QByteArray tarOf(const QList<std::pair<QByteArray, QByteArray>>& members)
{
    QByteArray tar;
    for (const auto& [name, content] : members)
        tar += tarHeader(name, content.size()) + content + QByteArray(-content.size() & 511, '\0');
    return tar + QByteArray(1024, '\0');
}

} // namespace irscope::test
