#pragma once

#include "model/formats/tvm/upgrade/rule_book.h"

/// The parts of rules that need arithmetic on shapes or a walk over records, by their names in the data.
namespace irscope::upgrade {

/// Each throws Failure for a name that does not exist.
NamedTest namedTest(std::string_view name);
NamedAction namedAction(std::string_view name);
NamedEvidence namedEvidence(std::string_view name);

} // namespace irscope::upgrade
