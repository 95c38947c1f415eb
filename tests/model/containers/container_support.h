#pragma once

#include "model/catalog/collections.h"
#include "tests/support/json_documents.h"

namespace irscope::test {

inline containers::CollectionPtr collectionOf(const QByteArray& bytes, const containers::Limits& limits = {})
{
    Progress progress;
    return readCollection(Source::fromBytes(bytes, "/nowhere/file"), progress, limits);
}

/// Throws if it is no container.
inline containers::CollectionPtr collectionAt(const QString& path)
{
    Progress progress;
    auto collection = QFileInfo(path).isDir() ? readFolder(path, progress)
                                              : readCollection(Source::fromFile(path, progress), progress);
    if (!collection)
        throw Failure(path + " is no container");
    return collection;
}

inline containers::OpenedModule moduleOf(const containers::CollectionPtr& collection, Index module)
{
    Progress progress;
    return collection->open(module, true, progress);
}

inline QStringList moduleNames(const containers::CollectionPtr& collection)
{
    QStringList names;
    for (const containers::Module& module : collection ? collection->modules : std::vector<containers::Module>())
        names << module.name;
    return names;
}

inline QJsonObject operatorsOfModule(const containers::CollectionPtr& collection, Index module)
{
    return countsJson(drawn(moduleOf(collection, module).document).operatorCounts());
}

/// The files of a corpus folder that have expectations.
inline QStringList filesWithExpectations(const QString& folder)
{
    QStringList paths = filesBelow(sharedPath(folder), "*.expect.json");
    return paths.replaceInStrings(".expect.json", "");
}

} // namespace irscope::test
