#pragma once

#include "model/core/text.h"

#include <QStringList>

namespace irscope {

/// Whether a member of an .npz can have the name. Someone may unzip the file, and a zip's names end at a NUL.
inline bool servesAsArrayName(const QString& name)
{
    static constexpr qsizetype kLongest = 1000;
    return name.size() <= kLongest && !name.isEmpty() && printable(name) == name && !name.contains(u'\\')
           && !name.split(u'/').contains(u"..");
}

/// For a name that is made from a node's id, of which only a path that leads upwards does not serve.
inline QString arrayNameOfId(QString name)
{
    return servesAsArrayName(name) ? name : name.replace(u'/', u"%2F"_s);
}

} // namespace irscope
