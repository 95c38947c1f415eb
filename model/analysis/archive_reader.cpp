#include "model/analysis/archive_reader.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QRegularExpression>

#include <archive.h>
#include <archive_entry.h>

namespace irscope {

Utf8Locale::~Utf8Locale()
{
    uselocale(m_previous);
    if (m_utf8)
        freelocale(m_utf8);
}

ArchiveReader::ArchiveReader(std::string_view bytes, Takes takes)
    : m_size(bytes.size())
    , m_archive(archive_read_new(), archive_read_free)
{
    archive_read_support_format_zip_seekable(m_archive.get());
    if (takes == Takes::AnyArchive) {
        // Not all filters, since libarchive runs other programs for some.
        for (const auto support :
             {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
              archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_7zip,
              archive_read_support_format_zip_streamable, archive_read_support_format_raw})
            support(m_archive.get());
    }
    if (archive_read_open_memory(m_archive.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
        fail();
}

std::optional<ArchiveReader::Member> ArchiveReader::next()
{
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(m_archive.get(), &entry);
    if (status == ARCHIVE_EOF)
        return std::nullopt;
    // A warning is about an owner, a time or a name's encoding.
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY || !archive_entry_pathname(entry))
        fail();
    if (isOneFile() && archive_filter_code(m_archive.get(), 0) == ARCHIVE_FILTER_NONE)
        throw Failure(u"its first header is not valid"_s);
    return Member{QString::fromUtf8(archive_entry_pathname(entry)), archive_entry_filetype(entry) == AE_IFREG,
                  archive_entry_size(entry), QString::fromUtf8(archive_entry_hardlink(entry))};
}

std::optional<QByteArray> ArchiveReader::content(qint64 mostBytes, Progress& progress)
{
    QByteArray bytes;
    QByteArray block(1 << 16, Qt::Uninitialized);
    for (la_ssize_t count = 0; (count = archive_read_data(m_archive.get(), block.data(), block.size())) != 0;) {
        if (count < 0)
            fail();
        if (bytes.size() + count > mostBytes)
            return std::nullopt;
        bytes.append(block.constData(), count);
        progress.report(std::min<std::size_t>(archive_filter_bytes(m_archive.get(), -1), m_size), m_size);
    }
    return bytes;
}

bool ArchiveReader::isOneFile() const
{
    return archive_format(m_archive.get()) == ARCHIVE_FORMAT_RAW;
}

void ArchiveReader::fail() const
{
    // libarchive crashes if it is asked before it has found a format.
    if (archive_format(m_archive.get()) != 0 && archive_read_has_encrypted_entries(m_archive.get()) > 0)
        throw EncryptedArchive(u"the archive is protected by a password; unpack it, and open the folder"_s);
    const char* cause = archive_error_string(m_archive.get());
    throw Failure(printable(std::string_view(cause ? cause : "the archive is cut short")));
}

bool startsLikeArchive(std::string_view bytes)
{
    static const QRegularExpression kMagic(
        uR"((?s)^(.{257}ustar[\x00 ]|PK\x03\x04|PK\x05\x06|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf))"_s);
    const std::string_view head = bytes.substr(0, 512);
    return QString::fromLatin1(head.data(), std::ssize(head)).contains(kMagic);
}

} // namespace irscope
