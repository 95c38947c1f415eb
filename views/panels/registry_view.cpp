#include "views/panels/registry_view.h"

#include "model/registry/operator_registry.h"
#include "views/panels/empty_note.h"

namespace irscope {

RegistryTable registryTable(const std::shared_ptr<const OperatorRegistry>& operators)
{
    RegistryTable table{operators, QStringList{column::kCategory, column::kDescription, column::kArguments}
                                       + operators->mapNames()};
    table.columns.removeDuplicates();
    for (Index entry = 0; const QString& name : operators->names()) {
        LazyTable::Row row{{name}};
        for (const QString& column : std::as_const(table.columns)) {
            const AttributeRegistry::Cell cell = operators->cell(entry, column);
            row.cells << cellText(cell.value);
            if (cell.priority > OperatorRegistry::kBuiltInPriority)
                row.color = &Theme::accent;
        }
        table.rows.push_back(std::move(row));
        ++entry;
    }
    return table;
}

RegistryView::RegistryView(RegistryTable table, QWidget* parent)
    : QSplitter(Qt::Vertical, parent)
{
    QList<LazyTable::Column> columns{{u"Operator"_s, 32}};
    for (const QString& name : std::as_const(table.columns))
        columns.push_back({name, name == column::kDescription ? 52 : 22});
    auto* all = new FilterTable(u"Operators"_s, columns);
    auto* one = new LazyTable(u"Cells"_s, {{u"Column"_s, 32}, {u"Value"_s}, {u"Priority"_s, 10}, {u"Origin"_s, 44}});
    all->setSummary(counted(std::ssize(table.rows), u"operator"_s)
                    + u". Those that your operator files touch are blue."_s);
    sayWhenEmpty(*one, u"Choose an operator to see its values, and where each comes from."_s);
    all->appendRows(std::move(table.rows));
    all->sortBy(0);
    addWidget(all);
    addWidget(one);
    setStretchFactor(0, 1);
    setSizes({500, 260});
    setFocusProxy(all);

    connect(all, &FilterTable::rowChosen, one, [one, operators = table.operators, names = table.columns](Index entry) {
        std::vector<LazyTable::Row> rows;
        for (const QString& name : names) {
            if (const AttributeRegistry::Cell cell = operators->cell(entry, name); cell.priority) {
                rows.push_back({{name, cellText(cell.value), QString::number(cell.priority), cell.origin},
                                cell.priority > OperatorRegistry::kBuiltInPriority ? &Theme::accent : nullptr});
            }
        }
        one->setRows(static_cast<Index>(rows.size()), [rows](Index row) { return rows[row]; });
    });
}

} // namespace irscope
