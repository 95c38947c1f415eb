#include "model/containers/members.h"

#include "model/analysis/archive_reader.h"
#include "model/core/text.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace irscope::containers {
namespace {

class PastLimit : public Failure {
public:
    using Failure::Failure;
};

} // namespace

class Members::Allowance {
public:
    Allowance(const Limits& limits, QString subject)
        : m_limits(limits)
        , m_subject(std::move(subject))
    {
    }

    qint64 bytesLeft() const { return m_limits.unpackedBytes - m_bytes; }
    void takeMember()
    {
        if (++m_members > m_limits.members)
            throw PastLimit(
                u"the %1 holds more than the limit of %2"_s.arg(m_subject, counted(m_limits.members, u"member"_s)));
    }
    void requireRoomFor(qint64 bytes) const
    {
        if (bytes > bytesLeft())
            throw PastLimit(u"unpacked, the %1 is larger than the limit of %2"_s.arg(
                m_subject, counted(m_limits.unpackedBytes, u"byte"_s)));
    }
    void takeBytes(qint64 bytes)
    {
        requireRoomFor(bytes);
        m_bytes += bytes;
    }

private:
    Limits m_limits;
    QString m_subject;
    qint64 m_bytes = 0;
    qint64 m_members = 0;
};

Members Members::ofArchive(const Source& source, const Limits& limits, Progress& progress)
{
    progress.beginStage(u"Unpacking"_s);
    Members members;
    members.m_path = source.path();
    Allowance allowance(limits, u"archive"_s);
    try {
        members.unpack(source.bytes(), {}, allowance, progress);
    } catch (const Failure& failure) {
        if (dynamic_cast<const PastLimit*>(&failure) || dynamic_cast<const EncryptedArchive*>(&failure))
            throw;
        throw Failure(u"the archive is damaged or cut short: "_s + failure.diagnostic().text());
    }
    return members;
}

Members Members::ofFolder(const QString& folder, const Limits& limits, Progress& progress)
{
    progress.beginStage(u"Listing the folder"_s);
    const QDir base(folder);
    if (!base.isReadable())
        throw Failure(u"the folder cannot be read"_s);
    Members members;
    members.m_path = base.path();
    members.m_isFolder = true;
    Allowance allowance(limits, u"folder"_s);
    for (QDirIterator files(base.absolutePath(), QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
        progress.poll();
        const QString name = base.relativeFilePath(files.next());
        allowance.takeMember();
        if (!members.keeps(name))
            continue;
        allowance.takeBytes(files.fileInfo().size());
        members.m_sources.insert(name, nullptr);
    }
    for (const QString& name : members.names()) {
        try {
            if (name.endsWith(".tar"_L1))
                members.unpack(members.read(name, progress)->bytes(), name + u'/', allowance, progress);
        } catch (const PastLimit&) {
            throw;
        } catch (const Failure& failure) {
            throw Failure(printable(name), u"the archive is damaged or cut short: "_s + failure.diagnostic().text());
        }
    }
    return members;
}

bool Members::keeps(const QString& name)
{
    static const QRegularExpression kCode(uR"(\.(c|cc|cpp|cu|h|hpp|s|o|a|so|dll|dylib|ll|py|sh|cmake|md|rst)$)"_s);
    static const QRegularExpression kHidden(uR"((^|/)(\.[^./]|__MACOSX/))"_s);
    const bool isCode = name.contains(kCode);
    m_holdsCode |= isCode;
    return !isCode && !name.contains(kHidden);
}

void Members::unpack(std::string_view bytes, const QString& prefix, Allowance& allowance, Progress& progress)
{
    static const QRegularExpression kRoot(uR"(^(\.\.?/|/)+)"_s);
    const auto cleaned = [&](QString name) {
        return prefix + QDir::cleanPath(name.replace(u'\\', u'/')).remove(kRoot);
    };
    ArchiveReader reader(bytes, ArchiveReader::Takes::AnyArchive);
    while (const std::optional<ArchiveReader::Member> member = reader.next()) {
        progress.poll();
        allowance.takeMember();
        allowance.requireRoomFor(member->statedSize);
        const QString name = cleaned(reader.isOneFile() ? QFileInfo(m_path).completeBaseName() : member->name);
        std::optional<QByteArray> content = reader.content(allowance.bytesLeft(), progress);
        allowance.takeBytes(content ? content->size() : allowance.bytesLeft() + 1);
        if (!member->hardLinkTo.isEmpty()) {
            if (const SourcePtr target = m_sources.value(cleaned(member->hardLinkTo)))
                m_sources.insert(name, target);
        } else if (!content || !member->isFile || !keeps(name)) {
            continue;
        } else if (prefix.isEmpty() && name.endsWith(".tar"_L1) && startsLikeArchive(viewOf(*content))) {
            // As tvmc keeps a package in a model. One level only, so that this cannot recurse further.
            unpack(viewOf(*content), name + u'/', allowance, progress);
        } else {
            m_sources.insert(name, Source::fromContainer(std::move(*content), m_path + u'/' + name, {}));
        }
    }
}

SourcePtr Members::read(const QString& name, Progress& progress) const
{
    if (!contains(name))
        throw Failure(u"it is missing"_s);
    const SourcePtr unpacked = m_sources.value(name);
    return unpacked ? unpacked : Source::fromFile(m_path + u'/' + name, progress);
}

SourcePtr withNeighbours(const std::shared_ptr<const Members>& members, const QString& name, Progress& progress)
{
    SourcePtr alone = members->read(name, progress);
    if (members->isFolder() && QFileInfo(alone->path()).isFile())
        return alone;
    const auto neighbours = [members, folder = name.left(name.lastIndexOf(u'/') + 1)](const QString& relativePath,
                                                                                      Progress& reading) {
        return members->read(folder + relativePath, reading);
    };
    return Source::fromContainer(QByteArray(alone->bytes().data(), std::ssize(alone->bytes())),
                                 members->path() + u'/' + name, {.neighbours = neighbours});
}

} // namespace irscope::containers
