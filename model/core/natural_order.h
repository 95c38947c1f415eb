#pragma once

#include <QCollator>

namespace irscope {

/// Puts 0.9 before 0.19, and conv2 before conv10.
inline QCollator naturalOrder()
{
    QCollator collator{QLocale(QLocale::English)}; // the C locale cannot sort by number
    collator.setNumericMode(true);
    return collator;
}

} // namespace irscope
