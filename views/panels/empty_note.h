#pragma once

#include <QString>

class QAbstractItemView;

namespace irscope {

/// While the table or tree has no rows, shows the sentence in place of it and its header. A later call replaces the
/// sentence.
void sayWhenEmpty(QAbstractItemView& view, const QString& text);

} // namespace irscope
