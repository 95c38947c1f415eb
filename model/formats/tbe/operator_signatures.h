#pragma once

#include "model/formats/tbe/kernel_request.h"

namespace irscope::tbe {

/// Empty if the operator table lists the node's dtypes and formats, and otherwise a clause that says so.
QString unlistedSignature(const NodeRequest& node);

} // namespace irscope::tbe
