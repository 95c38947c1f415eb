#include "model/verify/memory.h"

#include "model/program/interpreter.h"
#include "model/program/ops/linear.h"

#include <QFile>
#include <QRegularExpression>

#include <sys/resource.h>

#include <algorithm>

namespace irscope {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

QString systemText(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// Of a line such as "MemAvailable:  123 kB".
std::optional<double> bytesInLine(const QString& text, const QString& key)
{
    const QRegularExpressionMatch line = QRegularExpression(key + uR"(:\s*(\d+) kB)"_s).match(text);
    return line.hasMatch() ? std::optional(line.captured(1).toDouble() * 1024) : std::nullopt;
}

/// The lowest along the way from the process's group to the top, in either version of the hierarchy.
double controlGroupLimit(const QString& root)
{
    double lowest = kUnlimited;
    for (const QString& line : systemText(root + u"/proc/self/cgroup"_s).split(u'\n', Qt::SkipEmptyParts)) {
        const QString controllers = line.section(u':', 1, 1);
        if (!controllers.isEmpty() && !controllers.split(u',').contains(u"memory"))
            continue;
        const QString pattern = controllers.isEmpty() ? u"/sys/fs/cgroup%1/memory.max"_s
                                                      : u"/sys/fs/cgroup/memory%1/memory.limit_in_bytes"_s;
        for (QString group = line.section(u':', 2);; group = group.section(u'/', 0, -2)) {
            bool isNumber = false;
            const double limit = systemText(root + pattern.arg(group)).toDouble(&isNumber);
            lowest = isNumber ? std::min(lowest, limit) : lowest;
            if (group.isEmpty())
                break;
        }
    }
    return lowest;
}

double elementsIn(std::span<const program::Dim> extents)
{
    double count = 1;
    for (const program::Dim& extent : extents)
        count *= static_cast<double>(extent.number().value_or(0));
    return count;
}

/// A convolution unfolds one image. Other kernels, and whoever compares or writes a value, take two copies at most.
double scratchBytes(const program::Program& program, const program::Operation& operation)
{
    if (operation.results.empty())
        return 0;
    const program::Type& result = program.values[operation.results[0]].type;
    const bool isTransposed = operation.op->as<program::ConvTranspose>() != nullptr;
    if (!isTransposed && !operation.op->as<program::Conv>())
        return 2 * bytesOf(result);
    const program::Shape& positions = isTransposed ? program.values[operation.operands[0]].type.shape : result.shape;
    const program::Shape& kernel = program.values[operation.operands[1]].type.shape;
    const double patches = elementsIn(std::span(kernel).subspan(1)) * elementsIn(std::span(positions).subspan(2));
    return 2 * bytesOf(result) + patches * static_cast<double>(program::Array::elementBytes(result.dtype));
}

QString memoryText(double bytes)
{
    static const QStringList kUnits{u"bytes"_s, u"kB"_s, u"MB"_s, u"GB"_s, u"TB"_s, u"PB"_s};
    qsizetype unit = 0;
    for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit)
        bytes /= 1000;
    return QString::number(bytes, 'f', unit > 0 ? 1 : 0) + u' ' + kUnits[unit];
}

} // namespace

double availableMemory(const QString& root)
{
    const QString status = systemText(root + u"/proc/self/status"_s);
    const auto taken = [&](const QString& key) { return bytesInLine(status, key).value_or(0); };
    const auto leftBy = [&](auto resource, const QString& key) {
        rlimit limit{};
        const bool isSet = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
        return isSet ? static_cast<double>(limit.rlim_cur) - taken(key) : kUnlimited;
    };
    const double free = bytesInLine(systemText(root + u"/proc/meminfo"_s), u"MemAvailable"_s).value_or(kUnlimited);
    return std::max(0.0, std::min({free, controlGroupLimit(root) - taken(u"VmRSS"_s), leftBy(RLIMIT_AS, u"VmSize"_s),
                                   leftBy(RLIMIT_DATA, u"VmData"_s)}));
}

double bytesOf(const program::Type& type)
{
    return elementsIn(type.shape) * static_cast<double>(program::Array::elementBytes(type.dtype));
}

double workingBytes(const program::Program& program)
{
    double scratch = 0;
    for (const Index operation : program.operationsIn(program.entry()))
        scratch = std::max(scratch, scratchBytes(program, program.operations[operation]));
    return program::peakBytes(program) + scratch;
}

void requireMemory(double bytes, std::optional<double> limit)
{
    if (const double free = limit ? *limit : availableMemory(); bytes > free)
        throw Failure(u"the run would need %1 of memory, and there are %2"_s.arg(memoryText(bytes), memoryText(free)));
}

} // namespace irscope
