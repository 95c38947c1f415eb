#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/executor/node_list.h"
#include "model/formats/tvm/executor/weights_document.h"

namespace irscope::marvell {

struct BackendRequest {
    /// Each node's record in the user's file, for changes and messages.
    std::span<const Index> sourceRecords;
    /// Without them there is no third step, which makes the nodes and consts files.
    std::optional<std::span<const NamedTensor>> constants;
    bool wantsBackendFile = false;
};

/// A text is empty unless it was asked for.
struct BackendFiles {
    QByteArray backend;
    QByteArray nodes;
    QByteArray consts;
    std::shared_ptr<const ChangeList> changes;
};

/// The export's second and third steps, for a serializer graph that has no malformed node. Throws Failure to refuse.
BackendFiles runBackendSteps(const NodeList& graph, const BackendRequest& request, std::vector<Diagnostic>& notes,
                             Progress& progress);

} // namespace irscope::marvell
