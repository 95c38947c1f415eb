#pragma once

#include "model/formats/tvm/executor/weights_document.h"

namespace irscope {

/// TVM's .params, as save_param_dict writes it.
class ParamsDocument : public WeightsDocument {
public:
    using WeightsDocument::WeightsDocument;
    Dialect dialect() const override { return Dialect::Weights; }
    QString formatId() const override;
    QString formatName() const override;
};

Format tvmParamsFormat();

} // namespace irscope
