#include "app/cli/placement_printer.h"

#include "app/cli/console.h"
#include "model/core/text.h"

namespace irscope {

void printPlacement(const QString& lead, const DevicePlacement& placement)
{
    printLine(lead + u' ' + placement.share()
              + (placement.assumption.isEmpty() ? QString() : u"; "_s + placement.assumption));
    std::vector<QStringList> rows;
    for (const std::vector<const SupportMark*>& cause : placement.hostCauses())
        rows.push_back({QString::number(cause.size()), cause[0]->op, cause[0]->condition});
    if (rows.empty())
        return;
    printLine(u"On the host:"_s);
    printTable(std::move(rows));
}

} // namespace irscope
