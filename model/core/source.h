#pragma once

#include "model/core/progress.h"

#include <QByteArray>
#include <QJsonDocument>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

namespace irscope {

class JsonTree;

/// A file's content, held in memory so that later changes on disk cannot reach an open document.
class Source {
public:
    /// The JSON parser for record tables addresses bytes with 32 bits.
    static constexpr qint64 kMaxBytes = 4'000'000'000;
    /// Zero bytes that can be read behind text(), for parsers that read in blocks.
    static constexpr qsizetype kPadding = 64;

    /// Gives a file by its path below the folder of another. Throws Failure.
    using Neighbours = std::function<std::shared_ptr<const Source>(const QString& relativePath, Progress& progress)>;
    /// Where bytes that are no file of their own come from, such as a member of an archive or a dump in a log.
    struct Container {
        qint64 linesBefore = 0;
        Neighbours neighbours;
    };

    /// Throws Failure.
    static std::shared_ptr<const Source> fromFile(const QString& path, Progress& progress);
    static std::shared_ptr<const Source> fromBytes(QByteArray bytes, const QString& path = {});
    static std::shared_ptr<const Source> fromContainer(QByteArray bytes, const QString& path, Container container);

    /// A file that this one names. Throws Failure, also for a path or a link that leads out of the folder.
    std::shared_ptr<const Source> neighbour(const QString& relativePath, Progress& progress) const;
    /// "line 3, column 7" for an offset in text(), as the container counts lines.
    QString placeOf(std::size_t offset) const;

    const QString& path() const { return m_path; }
    /// Exactly what the file holds.
    std::string_view bytes() const { return m_bytes; }
    /// The same as UTF-8: without a byte-order mark, decoded if UTF-16, unwrapped if one JSON string.
    std::string_view text() const { return m_text; }
    bool wasOneJsonString() const { return m_wasOneJsonString; }
    bool looksLikeJson() const;
    /// Whether `"key":` stands anywhere in the text. Far quicker than parsing.
    bool mentionsKey(std::string_view key) const;
    /// Parsed on first use, so call it while reading only. Throws Failure with the line and column.
    const QJsonDocument& json() const;
    /// As json(), for files that can be large: read-only, and parsed in a sixth of the time.
    const JsonTree& jsonTree() const;

    Source(QByteArray bytes, QString path, std::optional<Container> container);
    Q_DISABLE_COPY_MOVE(Source)
    ~Source() = default;

private:
    void unwrapJsonString();

    QString m_path;
    std::optional<Container> m_container;
    QByteArray m_paddedBytes;
    QByteArray m_paddedText;
    std::string_view m_bytes;
    std::string_view m_text;
    bool m_wasOneJsonString = false;
    mutable std::optional<QJsonDocument> m_json;
    mutable std::shared_ptr<const JsonTree> m_jsonTree;
    mutable std::once_flag m_findsKeyEndings;
    mutable std::vector<bool> m_keyEndings; ///< by hash: whether some key ends so
};

/// Throws Failure with the line and column.
QJsonDocument parseJson(std::string_view text);
/// A value of any type, on one line.
QByteArray compactJson(const QJsonValue& value);
/// One of the JSON files built into the program, such as ":/operators/relay.json".
QJsonDocument jsonResource(const QString& path);

} // namespace irscope
