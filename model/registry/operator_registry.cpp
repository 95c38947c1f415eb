#include "model/registry/operator_registry.h"

namespace irscope {

std::shared_ptr<const OperatorRegistry> OperatorRegistry::create(const QStringList& /*operatorFiles*/)
{
    auto registry = std::make_shared<OperatorRegistry>();
    for (const QString& name : {column::kDescription, column::kCategory, column::kColor})
        registry->declareMap(name, QMetaType::fromType<QString>());
    for (const QString& name : {column::kArguments, column::kKeyAttributes})
        registry->declareMap(name, QMetaType::fromType<QStringList>());
    registry->declareMap(column::kWeightOperands, QMetaType::fromType<QList<int>>());
    return registry;
}

QString OperatorRegistry::colorOf(const QString& op) const
{
    return map<QString>(column::kColor).get(op, u"#5b6472"_s);
}

} // namespace irscope
