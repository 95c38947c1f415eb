#include "model/catalog/collections.h"

#include "model/catalog/catalog.h"
#include "model/catalog/related_files.h"
#include "model/containers/archive.h"
#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

const Format* formatRecognising(const Source& source)
{
    const auto found = std::ranges::find_if(formats(), [&](const Format& format) { return format.recognises(source); });
    return found == formats().end() ? nullptr : &*found;
}

constexpr containers::Readers kCatalogReaders{formatRecognising, readDocument};

} // namespace

containers::CollectionPtr readCollection(const containers::SourcePtr& source, Progress& progress,
                                         const containers::Limits& limits)
try {
    return containers::listModules(source, kCatalogReaders, progress, limits);
} catch (const containers::NoModule& failure) {
    throw UnknownFormat(failure.diagnostic().message);
}

containers::CollectionPtr readFolder(const QString& folder, Progress& progress, const containers::Limits& limits)
try {
    return containers::listFolder(folder, kCatalogReaders, progress, limits);
} catch (const containers::NoModule& failure) {
    throw UnknownFormat(failure.diagnostic().message);
}

const std::vector<std::pair<QString, QString>>& containerNames()
{
    using containers::Kind;
    static const std::vector<std::pair<QString, QString>> all{
        {kindName(Kind::Log), u"Logs with dumps of Relay or MLIR"_s},
        {kindName(Kind::Archive), u"Archives (tvmc, Model Library Format, any tar or zip)"_s},
        {kindName(Kind::Database), u"MetaSchedule databases"_s}};
    return all;
}

} // namespace irscope
