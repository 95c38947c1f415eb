#pragma once

#include "app/actions/save.h"
#include "model/analysis/review.h"

#include <QSet>

namespace irscope {

/// Throws Failure if the conversion does not apply or refuses.
ConversionResult convert(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress);

/// Adds the graph of the output that takes the source's place, if one does.
ReviewPtr reviewOf(const QString& title, const SnapshotPtr& source, ConversionResult result, Progress& progress);

/// The one folder that the results of many files go to, where equal names do not collide.
class OutputFolder {
public:
    OutputFolder(QString path, Existing existing);

    /// A result of one file is saved under the source's name, and an export in a folder of that name.
    /// Gives the paths written. Throws Failure.
    QStringList save(const QString& sourcePath, const ConversionResult& result, Progress& progress);

private:
    QString claim(const QString& name);

    QString m_path;
    Existing m_existing;
    QSet<QString> m_taken;
};

} // namespace irscope
