#pragma once

#include "model/document/conversion.h"

#include <QJsonArray>

namespace irscope {

/// By step and reason with counts, and with each single change if `listsEach`. The list may be null.
void printChanges(const ChangeList* changes, bool listsEach);
QJsonArray changesAsJson(const ChangeList* changes, bool listsEach);

} // namespace irscope
