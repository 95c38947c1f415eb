#pragma once

#include "model/formats/document.h"

namespace irscope {

/// What relay.build wrote for the graph executor, its debug dump, and the NNVM and MXNet symbols that it descends from.
Format tvmGraphFormat();

} // namespace irscope
