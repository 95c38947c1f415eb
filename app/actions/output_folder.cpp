#include "app/actions/output_folder.h"

#include "app/actions/open.h"
#include "model/catalog/related_files.h"
#include "model/catalog/routes.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {
namespace {

/// Some file systems do not tell cases apart.
QString keyOf(const QString& path)
{
    return resolvedPath(path).toCaseFolded();
}

QString withoutSuffix(const QString& path)
{
    const QFileInfo file(path);
    return path.chopped(file.fileName().size() - file.completeBaseName().size());
}

/// What an earlier run left in a folder is listed with the models, and is replaced like any other output.
bool mayBeEarlierResult(const QString& path, const Conversion& conversion)
{
    try {
        Progress progress;
        return isInTargetDialect(conversion, *readFile(path, progress).document);
    } catch (const UnknownFormat&) {
        return true;
    } catch (const Failure&) {
        return false;
    }
}

} // namespace

QString weightsPlaceFor(const QString& place, const QString& weights)
{
    return withoutSuffix(place) + u'.' + QFileInfo(weights).suffix();
}

OutputFolder::OutputFolder(QString path)
    : m_path(std::move(path))
{
}

void OutputFolder::protect(std::span<const BatchFile> sources)
{
    m_listed.clear();
    for (const BatchFile& source : sources) {
        m_listed.insert(keyOf(source.path), {source.path, source.isFromFolder});
        m_sourcesOfStem.insert(keyOf(withoutSuffix(source.path)), source.path);
    }
}

bool OutputFolder::isTaken(const QString& place, const BatchFile& source) const
{
    const QString key = keyOf(place);
    if (const auto known = m_sourceOfResult.constFind(key); known != m_sourceOfResult.cend())
        return *known != source.path;
    return std::ranges::any_of(m_listed.values(key), [&](const Listed& listed) {
        return !listed.isFromFolder || !mayBeEarlierResult(listed.path, *source.conversion);
    });
}

bool OutputFolder::hasRoomForWeights(const QString& place, const BatchFile& source, const QString& weights) const
{
    const QString beside = weightsPlaceFor(place, weights);
    if (weights.isEmpty() || isSameFile(beside, weights))
        return true;
    const QStringList namesakes = m_sourcesOfStem.values(keyOf(withoutSuffix(place)));
    return !isTaken(beside, source) && namesakes.count(source.path) == namesakes.size();
}

QString OutputFolder::usualPlaceFor(const BatchFile& source) const
{
    return pathIn(pathIn(m_path, source.subfolder), QFileInfo(source.path).fileName());
}

QString OutputFolder::placeFor(const BatchFile& source, const ConversionResult& result, const QString& weights)
{
    const QString folder = pathIn(m_path, source.subfolder);
    QString place;
    if (source.conversion->replacesSource()) {
        place = pathIn(folder, fileNameFor(*result.outputs.front().document, source.path));
        if (resolvedPath(place) == resolvedPath(source.path))
            return place;
    } else {
        const QString name = QFileInfo(source.path).completeBaseName().replace(u'.', u'_');
        place = pathIn(folder, name.isEmpty() ? u"model"_s : name);
    }
    const QString stem = withoutSuffix(place);
    const QString suffix = place.mid(stem.size());
    for (int number = 2; isTaken(place, source) || !hasRoomForWeights(place, source, weights); ++number)
        place = stem + u'-' + QString::number(number) + suffix;
    m_sourceOfResult.insert(keyOf(place), source.path);
    m_sourcesOfStem.insert(keyOf(withoutSuffix(place)), source.path);
    if (!weights.isEmpty())
        m_sourceOfResult.insert(keyOf(weightsPlaceFor(place, weights)), source.path);
    return place;
}

void OutputFolder::claim(const BatchFile& source, const QStringList& paths)
{
    for (const QString& path : paths) {
        if (isTaken(path, source))
            throw OutputFailure(path, u"the output would replace another file of the batch"_s);
    }
    for (const QString& path : paths)
        m_sourceOfResult.insert(keyOf(path), source.path);
}

void OutputFolder::noteCopied(const QString& weights, const QString& modelName)
{
    m_modelOfWeights.insert(resolvedPath(weights), modelName);
}

QString OutputFolder::copiedWith(const QString& path) const
{
    return m_modelOfWeights.value(resolvedPath(path));
}

} // namespace irscope
