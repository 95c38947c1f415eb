#pragma once

#include "model/containers/log_scanner.h"

namespace irscope::containers {

/// Gives each dump its baseline and its depth, and says from their texts which have changed.
void linkDumps(std::vector<Dump>& dumps, std::string_view log);

} // namespace irscope::containers
