#pragma once

#include <QString>

namespace irscope {

/// The absolute path, or only the file's name.
QString reportedPath(const QString& path, bool hidesPaths);
/// The value of a field or an attribute, unless paths are hidden and its name says that it holds one, as a span does.
/// The value cannot tell: `/model/conv1/Conv` is a usual name for a node.
QString reportedValue(const QString& name, const QString& value, bool hidesPaths);

} // namespace irscope
