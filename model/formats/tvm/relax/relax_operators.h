#pragma once

namespace irscope {

class OperatorRegistry;

/// Adds Relax's liftings to a registry that has Relay's, on which many of them rest.
void addRelaxLiftings(OperatorRegistry& registry);

} // namespace irscope
