#pragma once

#include "model/document/document.h"

namespace irscope {

/// What relay.build wrote for the graph executor, its debug dump, and the NNVM and MXNet symbols that it descends from.
Format tvmGraphFormat();

} // namespace irscope
