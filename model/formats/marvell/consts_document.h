#pragma once

#include "model/formats/tvm/executor/weights_document.h"

namespace irscope::marvell {

/// A region's `<symbol>-consts.json`.
class ConstsDocument : public WeightsDocument {
public:
    using WeightsDocument::WeightsDocument;
    Dialect dialect() const override { return Dialect::Weights; }
    QString formatId() const override;
    QString formatName() const override;
};

bool holdsConsts(const Source& source);
/// Throws Failure.
std::shared_ptr<const ConstsDocument> readConsts(const std::shared_ptr<const Source>& source, Progress& progress);

} // namespace irscope::marvell
