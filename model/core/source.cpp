#include "model/core/source.h"

#include "model/core/failure.h"
#include "model/core/fresh_memory.h"
#include "model/core/json_tree.h"
#include "model/core/parallel.h"
#include "model/core/text.h"

#include <QDateTime>
#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QJsonArray>
#include <QStringDecoder>
#include <QtEndian>

#include <cstring>

namespace irscope {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";
constexpr qint64 kBytesPerRead = 16 << 20;

std::string_view pad(QByteArray& bytes)
{
    const auto size = static_cast<std::size_t>(bytes.size());
    bytes.append(Source::kPadding, '\0');
    return viewOf(bytes).substr(0, size);
}

char firstSymbol(std::string_view text)
{
    const std::size_t position = text.find_first_not_of(kJsonSpace);
    return position == std::string_view::npos ? '\0' : text[position];
}

void refuseIfTooLarge(qint64 size)
{
    if (size > Source::kMaxBytes)
        throw Failure(u"the file is larger than the limit of %1"_s.arg(counted(Source::kMaxBytes, u"byte"_s)));
}

void readRange(QFile& file, char* bytes, qint64 from, qint64 to, const std::function<void(qint64)>& report)
{
    for (qint64 at = from; at < to; at += kBytesPerRead) {
        report(at);
        const qint64 count = std::min(kBytesPerRead, to - at);
        mapNow(bytes + at, count);
        if (!file.seek(at) || file.read(bytes + at, count) != count)
            throw Failure(
                u"cannot be read: %1"_s.arg(file.error() ? file.errorString() : u"it was cut short meanwhile"_s));
    }
}

/// Most of the time goes into mapping fresh memory, which two threads can share: 500 MB take 140 ms, against 245 ms on
/// one thread.
void readInHalves(QFile& file, QByteArray& bytes, Progress& progress)
{
    QFile again(file.fileName());
    const qint64 size = file.size();
    if (!again.open(QIODevice::ReadOnly | QIODevice::Unbuffered))
        throw Failure(u"cannot be opened: %1"_s.arg(again.errorString()));
    // Or the halves could be of two files.
    if (again.size() != size
        || again.fileTime(QFile::FileModificationTime) != file.fileTime(QFile::FileModificationTime))
        throw Failure(u"cannot be read: another program is changing it"_s);
    bytes.resize(size);
    char* const data = bytes.data();
    doBoth(
        size, [&] { readRange(again, data, 0, size / 2, [&](qint64 at) { progress.report(at, size / 2); }); },
        [&] { readRange(file, data, size / 2, size, [&](qint64) { progress.poll(); }); });
}

/// Whether the key, in its quotes, stands before a colon.
bool holdsKey(std::string_view text, std::string_view quoted)
{
    // std::string_view::find() would stop at every quote, and take four times as long.
    while (const void* found = ::memmem(text.data(), text.size(), quoted.data(), quoted.size())) {
        text.remove_prefix(static_cast<const char*>(found) - text.data() + 1);
        if (firstSymbol(text.substr(quoted.size() - 1)) == ':')
            return true;
    }
    return false;
}

using KeyEnding = std::uint64_t;
constexpr int kEndingBits = 16;

/// A hash of the last bytes before `end`.
std::size_t endingAt(const char* end)
{
    return qFromUnaligned<KeyEnding>(end - sizeof(KeyEnding)) * 0x9E37'79B9'7F4A'7C15 >> (64 - kEndingBits);
}

std::vector<bool> endingsBeforeColons(std::string_view text)
{
    std::vector<bool> isSeen(1 << kEndingBits);
    for (std::size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
        std::size_t end = colon;
        while (end > 0 && static_cast<unsigned char>(text[end - 1]) <= ' ')
            --end;
        if (end >= sizeof(KeyEnding))
            isSeen[endingAt(text.data() + end)] = true;
    }
    return isSeen;
}

} // namespace

std::shared_ptr<const Source> Source::fromFile(const QString& path, Progress& progress)
{
    progress.beginStage(u"Reading the file"_s);
    if (QFileInfo(path).isDir())
        throw Failure(u"this is a folder, not a file"_s);
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly | QIODevice::Unbuffered))
        throw Failure(u"cannot be opened: %1"_s.arg(file.errorString()));
    const qint64 expected = file.size();
    refuseIfTooLarge(expected);

    // A pipe has no size, so read to the end. The reserve keeps a plain file to one allocation.
    QByteArray bytes;
    bytes.reserve(expected + kBytesPerRead + kPadding);
    if (expected > 2 * kBytesPerRead)
        readInHalves(file, bytes, progress);
    for (qint64 got = 1; got > 0;) {
        const qsizetype size = bytes.size();
        refuseIfTooLarge(size);
        progress.report(std::min<qint64>(size, expected), expected);
        bytes.resize(size + kBytesPerRead);
        got = file.read(bytes.data() + size, kBytesPerRead);
        if (got < 0)
            throw Failure(u"cannot be read: %1"_s.arg(file.errorString()));
        bytes.resize(size + got);
    }
    return fromBytes(std::move(bytes), path);
}

std::shared_ptr<const Source> Source::fromBytes(QByteArray bytes, const QString& path)
{
    return std::make_shared<const Source>(std::move(bytes), path, std::nullopt);
}

std::shared_ptr<const Source> Source::fromContainer(QByteArray bytes, const QString& path, Container container)
{
    return std::make_shared<const Source>(std::move(bytes), path, std::move(container));
}

std::shared_ptr<const Source> Source::neighbour(const QString& relativePath, Progress& progress) const
{
    const QString outside = u"it lies outside the model's folder"_s;
    const QString missing = u"it is missing"_s;
    const QString clean = QDir::cleanPath(relativePath);
    if (QDir::isAbsolutePath(clean) || clean.section(u'/', 0, 0) == u".." || clean.contains(u'\0'))
        throw Failure(outside);
    if (m_container && m_container->neighbours)
        return m_container->neighbours(clean, progress);
    if (m_container || m_path.isEmpty())
        throw Failure(missing);
    const QDir folder = QFileInfo(m_path).dir();
    const QFileInfo file(folder.filePath(clean));
    if (!file.isFile())
        throw Failure(missing);
    if (QDir(folder.canonicalPath()).relativeFilePath(file.canonicalFilePath()).startsWith(u"../"))
        throw Failure(outside);
    return fromFile(file.canonicalFilePath(), progress);
}

QString Source::placeOf(std::size_t offset) const
{
    return placeInText(m_text, offset, m_container ? m_container->linesBefore : 0);
}

Source::Source(QByteArray bytes, QString path, std::optional<Container> container)
    : m_path(std::move(path))
    , m_container(std::move(container))
    , m_paddedBytes(std::move(bytes))
    , m_bytes(pad(m_paddedBytes))
    , m_text(m_bytes)
{
    const QByteArrayView all(m_bytes.data(), static_cast<qsizetype>(m_bytes.size()));
    const auto encoding = QStringConverter::encodingForData(all);
    if (encoding == QStringConverter::Utf8) {
        m_text.remove_prefix(3);
    } else if (encoding) {
        m_paddedText = QString(QStringDecoder(*encoding)(all)).toUtf8();
        m_text = pad(m_paddedText);
    }
    if (firstSymbol(m_text) == '"')
        unwrapJsonString();
}

void Source::unwrapJsonString()
{
    const QByteArray wrapped = '[' + QByteArray::fromRawData(m_text.data(), m_text.size()) + ']';
    const QJsonArray values = QJsonDocument::fromJson(wrapped).array();
    QByteArray inner = values.at(0).toString().toUtf8();
    if (values.size() != 1 || firstSymbol(viewOf(inner)) == '\0')
        return;
    m_paddedText = std::move(inner);
    m_text = pad(m_paddedText);
    m_wasOneJsonString = true;
}

bool Source::looksLikeJson() const
{
    const char first = firstSymbol(m_text);
    return first == '{' || first == '[';
}

bool Source::mentionsKey(std::string_view key) const
{
    const std::string quoted = '"' + std::string(key) + '"';
    constexpr std::size_t kHead = 1 << 20;
    if (const bool isInHead = holdsKey(m_text.substr(0, kHead), quoted); isInHead || m_text.size() <= kHead)
        return isInHead;
    // Most formats ask in vain, and eight searches of 50 MB take five times as long as one look at each colon.
    std::call_once(m_findsKeyEndings, [&] { m_keyEndings = endingsBeforeColons(m_text); });
    const bool mayHold = quoted.size() < sizeof(KeyEnding) || m_keyEndings[endingAt(quoted.data() + quoted.size())];
    return mayHold && holdsKey(m_text, quoted);
}

const QJsonDocument& Source::json() const
{
    if (!m_json)
        m_json = parseJson(m_text);
    return *m_json;
}

const JsonTree& Source::jsonTree() const
{
    if (!m_jsonTree)
        m_jsonTree = std::make_shared<const JsonTree>(m_text);
    return *m_jsonTree;
}

QJsonDocument parseJson(std::string_view text)
{
    QJsonParseError error;
    QJsonDocument document = QJsonDocument::fromJson(QByteArray::fromRawData(text.data(), text.size()), &error);
    if (error.error == QJsonParseError::NoError)
        return document;
    const auto offset = static_cast<std::size_t>(error.offset);
    const std::size_t last = text.substr(0, offset).find_last_not_of(kJsonSpace);
    if (last != std::string_view::npos && last > 0 && (text[last] == '}' || text[last] == ']')
        && text.substr(0, text.find_last_not_of(kJsonSpace, last - 1) + 1).ends_with(','))
        throw Failure(placeInText(text, last), u"not valid JSON: a comma stands before the closing bracket"_s);
    const bool endsEarly = text.find_first_not_of(kJsonSpace, offset) == std::string_view::npos
                           && error.error != QJsonParseError::GarbageAtEnd;
    throw Failure(placeInText(text, offset), endsEarly ? u"the JSON ends too early; the file may be cut short"_s
                                                       : u"not valid JSON: %1"_s.arg(error.errorString()));
}

QByteArray compactJson(const QJsonValue& value)
{
    return QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact).mid(1).chopped(1);
}

QJsonDocument jsonResource(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw Failure(path, u"this build lacks the resource"_s);
    return parseJson(viewOf(file.readAll()));
}

} // namespace irscope
