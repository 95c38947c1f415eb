#include "model/program/memory_limit.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QFile>
#include <QRegularExpression>

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace irscope {

struct MemoryAccount {
    double limit = 0;
    std::atomic<std::size_t> held = 0;
};

namespace {

thread_local std::shared_ptr<MemoryAccount> currentAccount;

/// Asking the system means reading several files, so small blocks share one question.
constexpr std::size_t kBytesPerQuestion = 32 << 20;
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

QString memoryText(double bytes)
{
    static const QStringList kUnits{u"bytes"_s, u"kB"_s, u"MB"_s, u"GB"_s, u"TB"_s, u"PB"_s};
    qsizetype unit = 0;
    for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit)
        bytes /= 1000;
    return QString::number(bytes, bytes < 1e6 ? 'f' : 'e', unit > 0 ? 1 : 0) + u' ' + kUnits[unit];
}

void requireFromSystem(std::size_t bytes)
{
    thread_local std::size_t unasked = 0;
    if (unasked += bytes; unasked < kBytesPerQuestion)
        return;
    unasked = 0;
    if (const double free = availableMemory(); static_cast<double>(bytes) > free)
        throw Failure(u"a tensor would need %1 of memory, and there are %2"_s.arg(
            memoryText(static_cast<double>(bytes)), memoryText(free)));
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

void requireMemory(double bytes, std::optional<double> limit)
{
    if (const double free = limit ? *limit : availableMemory(); bytes > free)
        throw Failure(u"the run would need %1 of memory, and there are %2"_s.arg(memoryText(bytes), memoryText(free)));
}

MemoryLimit::MemoryLimit(std::optional<double> bytes)
    : m_outer(std::exchange(currentAccount, std::make_shared<MemoryAccount>()))
{
    currentAccount->limit = bytes ? *bytes : availableMemory();
}

MemoryLimit::~MemoryLimit()
{
    currentAccount = std::move(m_outer);
}

LimitedMemory::LimitedMemory()
    : m_account(currentAccount)
{
}

void* LimitedMemory::allocate(std::size_t bytes) const
{
    if (m_account)
        requireMemory(static_cast<double>(m_account->held + bytes), m_account->limit);
    else
        requireFromSystem(bytes);
    void* block = ::operator new(bytes);
    if (m_account)
        m_account->held += bytes;
    return block;
}

void LimitedMemory::deallocate(void* block, std::size_t bytes) const noexcept
{
    if (m_account)
        m_account->held -= bytes;
    ::operator delete(block);
}

} // namespace irscope
