#pragma once

namespace irscope {

class OperatorRegistry;

/// Registers every operator of every TVM release, with what the newest schema that has it says.
void addSchemaColumns(OperatorRegistry& registry);

} // namespace irscope
