#pragma once

namespace irscope {

class OperatorRegistry;

/// Fills the registry's column of TOSA liftings.
void addTosaLiftings(OperatorRegistry& registry);

} // namespace irscope
