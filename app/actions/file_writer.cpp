#include "app/actions/file_writer.h"

#include "app/actions/interrupts.h"
#include "app/actions/paths.h"
#include "model/core/text.h"

#include <QDir>
#include <QRandomGenerator>
#include <QSet>

#include <cerrno>
#include <deque>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// QSaveFile is not used: it replaces the old file although its last flush, its sync or its close has failed.
namespace irscope {
namespace {

constexpr std::size_t kWriteBufferBytes = 64 << 10;
/// So that a cancel is noticed within a large write.
constexpr std::size_t kMostBytesAWrite = 16 << 20;

std::function<int(WriteStage)> writeFaults;

/// Gives the errno of a system call, or 0.
template <typename Call>
int errorOf(WriteStage stage, const Call& call)
{
    if (const int fault = writeFaults ? writeFaults(stage) : 0)
        return fault;
    while (call() < 0) {
        if (errno != EINTR || stage == WriteStage::Close)
            return errno;
    }
    return 0;
}

QString causeOf(int error)
{
    return QString::fromStdString(std::generic_category().message(error));
}

void pollWriting(const Progress& progress)
{
    progress.poll();
    if (isInterrupted())
        throw Cancelled();
}

/// After one error it writes nothing more. It throws nothing, since it is called from inside Qt and libpng.
class FileDevice final : public QIODevice {
public:
    FileDevice(int descriptor, const Progress& progress)
        : m_descriptor(descriptor)
        , m_progress(progress)
    {
        QIODevice::open(WriteOnly | Unbuffered);
    }

    bool isSequential() const override { return true; }
    int error() const { return m_error; }

    void drain(WriteStage stage)
    {
        send(stage, m_buffer);
        m_buffer.clear();
    }

protected:
    qint64 readData(char* /*data*/, qint64 /*size*/) override { return -1; }

    qint64 writeData(const char* data, qint64 size) override
    {
        const std::string_view bytes(data, static_cast<std::size_t>(size));
        if (m_buffer.size() + bytes.size() > kWriteBufferBytes)
            drain(WriteStage::Write);
        if (bytes.size() > kWriteBufferBytes)
            send(WriteStage::Write, bytes);
        else
            m_buffer += bytes;
        return m_error ? -1 : size;
    }

private:
    void send(WriteStage stage, std::string_view bytes)
    {
        while (!m_error && !bytes.empty()) {
            ssize_t count = 0;
            const auto call = [&] {
                return count = ::write(m_descriptor, bytes.data(), std::min(bytes.size(), kMostBytesAWrite));
            };
            m_error = m_progress.isCancelled() || isInterrupted() ? ECANCELED : errorOf(stage, call);
            if (m_error)
                return;
            bytes.remove_prefix(static_cast<std::size_t>(count));
            keepDiskBusy(static_cast<std::size_t>(count));
        }
    }

    /// The disk starts on what is written while the rest is being made. Its errors show in the final sync.
    void keepDiskBusy(std::size_t written)
    {
        m_bytesInCache += written;
        if (m_bytesInCache < kMostBytesAWrite)
            return;
        m_bytesInCache = 0;
#ifdef SYNC_FILE_RANGE_WRITE
        ::sync_file_range(m_descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
    }

    int m_descriptor;
    const Progress& m_progress;
    std::string m_buffer;
    std::size_t m_bytesInCache = 0;
    int m_error = 0;
};

/// Removes the folders that it made, unless they have come to hold something.
class NewFolders {
public:
    NewFolders() = default;
    Q_DISABLE_COPY_MOVE(NewFolders)
    ~NewFolders()
    {
        for (; !m_made.isEmpty(); m_made.removeLast())
            ::rmdir(m_made.back().constData());
    }

    void make(const QString& folder, const QString& shownFolder)
    {
        QStringList missing;
        for (QString path = folder; !path.isEmpty() && !QFileInfo(path).isDir(); path = path.section(u'/', 0, -2))
            missing.prepend(path);
        for (const QString& path : missing) {
            const QByteArray name = QFile::encodeName(path);
            const int error = errorOf(WriteStage::Folder, [&] { return ::mkdir(name.constData(), 0777); });
            if (!error)
                m_made << name;
            else if (!QFileInfo(path).isDir()) // another program may have been quicker
                throw OutputFailure(shownFolder,
                                    u"cannot create the folder: "_s + causeOf(error == EEXIST ? ENOTDIR : error));
        }
    }

private:
    QByteArrayList m_made;
};

/// One file on its way into place. It is written beside its target, so that a rename can put it there.
class StagedFile {
public:
    StagedFile(QString shownPath, const QString& target)
        : m_shownPath(std::move(shownPath))
        , m_target(QFile::encodeName(target))
        , m_folder(m_target.left(m_target.lastIndexOf('/') + 1))
    {
    }
    Q_DISABLE_COPY_MOVE(StagedFile)
    ~StagedFile()
    {
        if (m_descriptor >= 0)
            ::close(m_descriptor);
        for (const QByteArray* hidden : {&m_fresh, &m_backup}) {
            if (!hidden->isEmpty())
                ::unlink(hidden->constData());
        }
    }

    void fill(const std::function<void(QIODevice&)>& write, const Progress& progress)
    {
        create();
        FileDevice device(m_descriptor, progress);
        try {
            write(device);
        } catch (const Failure&) {
            if (!device.error())
                throw;
        }
        device.drain(WriteStage::Flush);
        pollWriting(progress);
        require(device.error());
        require(errorOf(WriteStage::Sync, [&] { return ::fsync(m_descriptor); }));
        if (m_fresh.isEmpty()) {
            const QByteArray self = "/proc/self/fd/" + QByteArray::number(m_descriptor);
            const QByteArray name = hiddenName("new");
            require(errorOf(WriteStage::Link, [&] {
                return ::linkat(AT_FDCWD, self.constData(), AT_FDCWD, name.constData(), AT_SYMLINK_FOLLOW);
            }));
            m_fresh = name;
        }
        require(errorOf(WriteStage::Close, [&] { return ::close(std::exchange(m_descriptor, -1)); }));
    }

    /// `mayBeUndone` keeps the old file under a hidden name.
    void replaceTarget(bool mayBeUndone)
    {
        if (mayBeUndone && ::access(m_target.constData(), F_OK) == 0) {
            const QByteArray name = hiddenName("old");
            // Where there are no hard links, the target is absent for a moment.
            if (errorOf(WriteStage::Backup, [&] { return ::link(m_target.constData(), name.constData()); })) {
                require(errorOf(WriteStage::Backup, [&] { return ::rename(m_target.constData(), name.constData()); }));
                m_hasChangedTarget = true;
            }
            m_backup = name;
        }
        require(errorOf(WriteStage::Rename, [&] { return ::rename(m_fresh.constData(), m_target.constData()); }));
        m_fresh.clear();
        m_hasChangedTarget = true;
    }

    /// Gives what the user must know if that fails.
    QString undo()
    {
        if (!m_hasChangedTarget)
            return {};
        const QByteArray old = std::exchange(m_backup, {});
        const int error = errorOf(WriteStage::Restore, [&] {
            return old.isEmpty() ? ::unlink(m_target.constData()) : ::rename(old.constData(), m_target.constData());
        });
        if (!error)
            return {};
        return old.isEmpty() ? u"; the new %1 could not be removed"_s.arg(printable(m_shownPath))
                             : u"; the old %1 could not be put back, and is now %2"_s.arg(printable(m_shownPath),
                                                                                          printable(viewOf(old)));
    }

private:
    void require(int error) const
    {
        if (error)
            throw OutputFailure(m_shownPath, u"cannot write the file: "_s + causeOf(error));
    }

    QByteArray hiddenName(const char* age) const
    {
        return m_folder + ".irscope-" + age + '-' + QByteArray::number(QRandomGenerator::system()->generate64(), 36);
    }

    void create()
    {
        struct stat old = {};
        const bool replaces = ::stat(m_target.constData(), &old) == 0;
        require(replaces || errno == ENOENT ? 0 : errno);
        require(replaces && ::access(m_target.constData(), W_OK) != 0 ? errno : 0);
        const mode_t mode = replaces ? 0600 : 0666;
        const auto openAt = [&](const QByteArray& path, int flags) {
            return errorOf(WriteStage::Create,
                           [&] { return m_descriptor = ::open(path.constData(), flags | O_WRONLY | O_CLOEXEC, mode); });
        };
#ifdef O_TMPFILE
        // A file without a name leaves nothing behind, even after a kill. Not every file system has them.
        if (::access("/proc/self/fd", X_OK) == 0)
            openAt(m_folder, O_TMPFILE);
#endif
        if (m_descriptor < 0) {
            const QByteArray name = hiddenName("new");
            require(openAt(name, O_CREAT | O_EXCL));
            m_fresh = name;
        }
        if (replaces)
            takeOwnerAndModeOf(old);
    }

    void takeOwnerAndModeOf(const struct stat& old) const
    {
        // Only root can give a file away, and others can keep only a group that they are in.
        [[maybe_unused]] const bool keepsGroup = ::fchown(m_descriptor, old.st_uid, old.st_gid) == 0
                                                 || ::fchown(m_descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
        const int error = errorOf(WriteStage::Mode, [&] { return ::fchmod(m_descriptor, old.st_mode & 0777); });
        require(error == EPERM || error == ENOTSUP ? 0 : error); // a file system without modes
    }

    QString m_shownPath;
    QByteArray m_target;
    QByteArray m_folder;
    QByteArray m_fresh;  ///< the new file's hidden name, while it has one
    QByteArray m_backup; ///< the old file's
    int m_descriptor = -1;
    bool m_hasChangedTarget = false;
};

/// Where the files really go, behind any links.
QStringList targetsOf(const std::vector<OutputFile>& files)
{
    QStringList targets;
    QSet<QString> taken;
    for (const OutputFile& file : files) {
        targets << resolvedPath(file.path);
        if (taken.contains(targets.back()))
            throw OutputFailure(file.path, u"two outputs would go to this one file"_s);
        if (hasLostBytes(targets.back()) && !file.path.contains(QChar::ReplacementCharacter))
            throw OutputFailure(file.path, u"it leads to a name that is not UTF-8"_s);
        taken.insert(targets.back());
    }
    return targets;
}

void replaceAllOrNone(std::deque<StagedFile>& staged)
{
    try {
        for (StagedFile& file : staged)
            file.replaceTarget(&file != &staged.back());
    } catch (const OutputFailure& failure) {
        QString cause = failure.diagnostic().message;
        for (StagedFile& file : staged)
            cause += file.undo();
        throw OutputFailure(failure.diagnostic().place, cause);
    }
}

} // namespace

OutputFailure::OutputFailure(const QString& path, const QString& cause)
    : Failure(printable(QDir::toNativeSeparators(path)), cause)
{
}

void requireRoomFor(const QString& path, const Overwrite& overwrite)
{
    const QFileInfo info(path);
    if (info.exists() && !info.isFile())
        throw OutputFailure(path, info.isDir() ? u"this is a folder, not a file"_s : u"this is not an ordinary file"_s);
    if (path.endsWith(u'/'))
        throw OutputFailure(path, u"this names a folder, not a file"_s);
    const auto covers = [&](const QString& kept) {
        return isSameFile(path, kept)
               || (QFileInfo(kept).isDir() && resolvedPath(path).startsWith(resolvedPath(kept) + u'/'));
    };
    if (info.exists() && std::ranges::any_of(overwrite.except, covers))
        throw OutputFailure(path, u"the output would replace a file that it is about"_s);
    if (overwrite.existing == Existing::Refuse && (info.exists() || info.isSymLink()))
        throw OutputExists(path, u"the file exists; --force replaces it"_s);
}

void writeFiles(const std::vector<OutputFile>& files, const Overwrite& overwrite, Progress& progress)
{
    for (const OutputFile& file : files)
        requireRoomFor(file.path, overwrite);
    const QStringList targets = targetsOf(files);

    // In this order, since they clean up in the reverse.
    const InterruptDelay delay;
    NewFolders folders;
    std::deque<StagedFile> staged;
    for (const OutputFile& file : files) {
        pollWriting(progress);
        if (files.size() > 1)
            progress.report(staged.size(), files.size());
        const QString& target = targets[std::ssize(staged)];
        folders.make(target.section(u'/', 0, -2), QFileInfo(file.path).path());
        staged.emplace_back(file.path, target).fill(file.write, progress);
    }
    // Again, since another program may have made one meanwhile.
    for (const OutputFile& file : files)
        requireRoomFor(file.path, {overwrite.existing, {}});
    pollWriting(progress);
    replaceAllOrNone(staged);
}

void setWriteFaults(std::function<int(WriteStage)> faults)
{
    writeFaults = std::move(faults);
}

} // namespace irscope
