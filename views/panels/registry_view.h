#pragma once

#include "views/panels/filter_table.h"

#include <QSplitter>

#include <memory>

namespace irscope {

class OperatorRegistry;

struct RegistryTable {
    std::shared_ptr<const OperatorRegistry> operators;
    QStringList columns;
    std::vector<LazyTable::Row> rows; ///< by entry
};

/// Slow, so not for the GUI thread.
RegistryTable registryTable(const std::shared_ptr<const OperatorRegistry>& operators);

/// Operators by columns, and for the chosen one each value's priority and origin.
class RegistryView : public QSplitter {
public:
    explicit RegistryView(RegistryTable table, QWidget* parent = nullptr);
};

} // namespace irscope
