#include "app/actions/convert.h"

#include "model/core/text.h"

#include <QDir>

namespace irscope {
namespace {

bool replacesSource(const ConversionResult& result)
{
    return result.outputs.size() == 1 && result.outputs.front().fileName.isEmpty();
}

} // namespace

ConversionResult convert(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress)
{
    if (const QString reason = conversion.whyNot(*document); !reason.isEmpty())
        throw Failure(reason);
    return conversion.run(document, settings, operators, progress);
}

ReviewPtr reviewOf(const QString& title, const SnapshotPtr& source, ConversionResult result, Progress& progress)
{
    SnapshotPtr replacement;
    if (replacesSource(result))
        replacement = takeSnapshot(result.outputs.front().document, source->operators, {}, progress);
    return std::make_shared<const Review>(Review{title, std::move(result), source, std::move(replacement)});
}

OutputFolder::OutputFolder(QString path, Existing existing)
    : m_path(std::move(path))
    , m_existing(existing)
{
}

QString OutputFolder::claim(const QString& name)
{
    const QFileInfo parts(name);
    const QString suffix = parts.suffix().isEmpty() ? QString() : u'.' + parts.suffix();
    QString unique = name;
    // Some file systems do not tell cases apart.
    for (int number = 2; m_taken.contains(unique.toCaseFolded()); ++number)
        unique = parts.completeBaseName() + u'-' + QString::number(number) + suffix;
    m_taken.insert(unique.toCaseFolded());
    return QDir(m_path).filePath(unique);
}

QStringList OutputFolder::save(const QString& sourcePath, const ConversionResult& result, Progress& progress)
{
    if (!replacesSource(result)) {
        const QString stem = QFileInfo(sourcePath).completeBaseName().replace(u'.', u'_');
        return saveOutputs(result.outputs, claim(stem.isEmpty() ? u"model"_s : stem), m_existing, progress);
    }
    const SourceDocument& document = *result.outputs.front().document;
    const QString path = claim(fileNameFor(document, sourcePath));
    saveDocument(document, path, m_existing, progress);
    return {path};
}

} // namespace irscope
