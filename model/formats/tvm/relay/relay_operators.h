#pragma once

namespace irscope {

class OperatorRegistry;

/// Fills the registry's column of Relay liftings.
void addRelayLiftings(OperatorRegistry& registry);

} // namespace irscope
