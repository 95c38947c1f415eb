#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <QByteArray>

#include <clocale>
#include <memory>
#include <optional>
#include <string_view>

struct archive;

namespace irscope {

/// libarchive converts names through the thread's C locale, which need not be one of UTF-8.
class Utf8Locale {
public:
    Utf8Locale() = default;
    Q_DISABLE_COPY_MOVE(Utf8Locale)
    ~Utf8Locale();

private:
    locale_t m_utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t m_previous = uselocale(m_utf8);
};

class EncryptedArchive : public Failure {
public:
    using Failure::Failure;
};

/// Goes once through an archive that is in memory. Everything throws Failure for a damaged one.
class ArchiveReader {
public:
    enum class Takes { WholeZip, AnyArchive };
    struct Member {
        QString name;
        bool isFile = false;
        qint64 statedSize = 0; ///< 0 if the header does not say
        QString hardLinkTo;
    };

    ArchiveReader(std::string_view bytes, Takes takes);

    /// Absent at the end.
    std::optional<Member> next();
    /// Of the member that next() gave. Absent as soon as there are more than `mostBytes`.
    std::optional<QByteArray> content(qint64 mostBytes, Progress& progress);
    /// After next(): whether it is one compressed file, which has no name.
    bool isOneFile() const;

private:
    [[noreturn]] void fail() const;

    Utf8Locale m_locale;
    std::size_t m_size;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
};

/// Whether the bytes start as those of a tar, zip or 7z archive, or of a compressed file.
bool startsLikeArchive(std::string_view bytes);

} // namespace irscope
