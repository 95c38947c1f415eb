#include "model/containers/database.h"

#include "model/core/text.h"

#include <QFileInfo>
#include <QJsonArray>
#include <QRegularExpression>
#include <QtEndian>

namespace irscope::containers {
namespace {

const QString kWorkloadWord = u"workload"_s;
const QString kRecordWord = u"tuning_record"_s;
/// The module's length stands before it.
constexpr qsizetype kLengthBytes = sizeof(quint64);
/// TVM stores 1e10 seconds for a run that failed, and once stored 1e9.
constexpr double kFailedRunSeconds = 1e9;
constexpr qsizetype kMostBlocksNamed = 4;

bool startsAs(const Source& source, const QRegularExpression& pattern)
{
    const std::string_view head = source.text().substr(0, 256);
    return QString::fromLatin1(head.data(), std::ssize(head)).contains(pattern);
}

/// Each line that is not blank, with its number.
void forEachTableLine(std::string_view text, const std::function<void(std::string_view, qint64)>& visit,
                      Progress& progress)
{
    qint64 number = 1;
    for (std::size_t start = 0; start < text.size(); ++number) {
        progress.report(start, text.size());
        const std::string_view line = text.substr(start, text.find('\n', start) - start);
        if (line.find_first_not_of(" \t\r") != std::string_view::npos)
            visit(line, number);
        start += line.size() + 1;
    }
}

/// Empty if it is none.
QJsonArray arrayOnLine(std::string_view line)
{
    return QJsonDocument::fromJson(QByteArray::fromRawData(line.data(), std::ssize(line))).array();
}

/// The file beside it whose name has the other word. Null if there is none.
SourcePtr otherTable(const Source& source, const QString& ownWord, const QString& otherWord, Progress& progress)
{
    QString name = QFileInfo(source.path()).fileName();
    const qsizetype at = name.lastIndexOf(ownWord);
    try {
        return at < 0 ? nullptr : source.neighbour(name.replace(at, ownWord.size(), otherWord), progress);
    } catch (const Failure&) {
        return nullptr;
    }
}

/// Every workload's function is called main, so its blocks tell it from the others.
QString blockNames(const Records& records)
{
    QStringList names;
    for (Index record = 0; record < records.count() && names.size() <= kMostBlocksNamed; ++record) {
        if (!records.typeName(record).endsWith("Block"_L1))
            continue;
        if (const QString name = records.summary(record); !name.isEmpty() && name != u"root" && !names.contains(name))
            names << name;
    }
    if (names.size() > kMostBlocksNamed)
        names.back() = u"…"_s;
    return names.join(u", "_s);
}

} // namespace

bool holdsWorkloads(const Source& source)
{
    static const QRegularExpression kStart(uR"(^\s*\[\s*"\d+"\s*,\s*"[A-Za-z0-9+/\\]{16})"_s);
    return startsAs(source, kStart);
}

bool holdsTuningRecords(const Source& source)
{
    static const QRegularExpression kStart(uR"(^\s*\[\d+, ?\[\[\[(\["|\]))"_s);
    return startsAs(source, kStart);
}

Database::Database(SourcePtr workloads, const SourcePtr& records, const Readers& readers, Progress& progress)
    : m_source(std::move(workloads))
    , m_readers(readers)
{
    files << m_source->path();
    const QString stem = stemFor(m_source->path());
    forEachTableLine(
        m_source->text(),
        [&](std::string_view line, qint64 number) {
            const QString position = QString::number(m_lines.size());
            modules.push_back({u"workload "_s + position, stem + u'-' + position + u".json"_s, number});
            m_lines.push_back(line);
        },
        progress);
    for (Index module = 0; module < modules.size(); ++module) {
        describe(module, progress);
        progress.report(module, modules.size());
    }
    if (records)
        addRecords(*records, progress);
}

std::pair<QByteArray, QByteArray> Database::fieldsOf(Index module) const
{
    const QJsonArray fields = arrayOnLine(m_lines.at(module));
    if (fields.size() != 2 || !fields[0].isString() || !fields[1].isString())
        throw Failure(u"line %1"_s.arg(modules[module].line),
                      u"this is not a hash and a module in base64; the line may be cut short"_s);
    return {fields[0].toString().toUtf8(), fields[1].toString().toLatin1()};
}

OpenedModule Database::open(Index module, bool /*attachesWeights*/, Progress& progress) const
{
    const QString line = u"line %1"_s.arg(modules.at(module).line);
    const QByteArray bytes =
        *QByteArray::fromBase64Encoding(fieldsOf(module).second, QByteArray::AbortOnBase64DecodingErrors);
    if (bytes.size() < kLengthBytes)
        throw Failure(line, u"the module is not valid base64"_s);
    const auto length = qFromLittleEndian<quint64>(bytes.constData());
    if (length > static_cast<quint64>(bytes.size() - kLengthBytes))
        throw Failure(line, u"the module is shorter than the length that stands before it"_s);
    try {
        return {m_readers.read(Source::fromContainer(bytes.mid(kLengthBytes, static_cast<qsizetype>(length)),
                                                     m_source->path() + u'/' + modules[module].fileName, {}),
                               progress)};
    } catch (const Failure& failure) {
        throw Failure(line, u"in its module: "_s + failure.diagnostic().text());
    }
}

QByteArray Database::lineWith(Index module, const QByteArray& savedJson) const
{
    QByteArray length(kLengthBytes, '\0');
    qToLittleEndian<quint64>(savedJson.size(), length.data());
    const QJsonArray fields{QString::fromUtf8(fieldsOf(module).first),
                            QString::fromLatin1(QByteArray(length + savedJson).toBase64())};
    return QJsonDocument(fields).toJson(QJsonDocument::Compact) + '\n';
}

void Database::describe(Index module, Progress& progress)
{
    Module& own = modules[module];
    try {
        const DocumentPtr document = Database::open(module, false, progress).document;
        own.detail = document->version().value_or(QString());
        if (const QString blocks = blockNames(document->records()); !blocks.isEmpty())
            own.name = blocks;
    } catch (const Failure&) {
        own.name += u" (damaged)"_s;
    }
}

void Database::addRecords(const Source& records, Progress& progress)
{
    progress.beginStage(u"Reading the tuning records"_s);
    files << records.path();
    for (Module& module : modules)
        module.tuning.emplace();
    qint64 strays = 0;
    qint64 firstStray = 0;
    const auto add = [&](std::string_view line, qint64 number) {
        const QJsonArray record = arrayOnLine(line);
        const qint64 workload = record.at(0).toInteger(-1);
        if (workload < 0 || workload >= std::ssize(modules) || !record.at(1).isArray()) {
            firstStray = strays++ ? firstStray : number;
            return;
        }
        std::optional<Tuning>& known = modules[workload].tuning;
        Tuning& tuning = known ? *known : known.emplace();
        ++tuning.records;
        const QJsonArray runs = record.at(1)[1].toArray();
        double mean = 0;
        for (const QJsonValue run : runs)
            mean += run.toDouble(kFailedRunSeconds) < kFailedRunSeconds ? run.toDouble() / runs.size() : qInf();
        if (!runs.isEmpty() && mean < tuning.bestSeconds.value_or(kFailedRunSeconds))
            tuning.bestSeconds = mean;
    };
    forEachTableLine(records.text(), add, progress);
    if (strays) {
        notes.push_back(
            {Severity::Note,
             u"%1, line %2"_s.arg(printable(QFileInfo(records.path()).fileName()), QString::number(firstStray)),
             u"%1 left out, being damaged or for a workload that is not there"_s.arg(
                 counted(strays, u"record"_s) + (strays == 1 ? u" is"_s : u" are"_s))});
    }
}

CollectionPtr listDatabase(const SourcePtr& source, const Readers& readers, Progress& progress)
{
    if (holdsWorkloads(*source))
        return std::make_shared<const Database>(source, otherTable(*source, kWorkloadWord, kRecordWord, progress),
                                                readers, progress);
    const SourcePtr workloads = otherTable(*source, kRecordWord, kWorkloadWord, progress);
    if (!workloads || !holdsWorkloads(*workloads))
        throw NoModule(u"these are the tuning records of a MetaSchedule database, and its workloads, such as "
                       "database_workload.json, do not lie beside them"_s);
    return std::make_shared<const Database>(workloads, source, readers, progress);
}

} // namespace irscope::containers
