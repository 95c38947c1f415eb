#include "app/window/arrival_tab.h"

#include "app/actions/arrival.h"
#include "app/window/batch_tab.h"
#include "app/window/document_tab.h"
#include "app/window/kernel_tab.h"
#include "model/core/text.h"

namespace irscope {
namespace {

Tab* tabFor(Preferences& preferences, const Arrival& arrival)
{
    if (const auto* kernels = std::get_if<KernelFolder>(&arrival))
        return new KernelTab(kernels->path);
    if (const auto* pair = std::get_if<JoinedFiles>(&arrival)) {
        auto* tab = new DocumentTab(preferences);
        tab->document().adopt(pair->path, true, pair->file);
        return tab;
    }
    return new BatchTab(preferences, std::get<FilesToConvert>(arrival).paths);
}

} // namespace

ArrivalTab::ArrivalTab(Preferences& preferences, const QStringList& paths)
{
    setContent(new QWidget);
    connect(&jobs(), &Jobs::cancelled, this, &ArrivalTab::superseded);
    jobs().start(
        u"open the files"_s, [paths](Progress& progress) { return sortOut(paths, progress); },
        [this, &preferences](const Arrival& arrival) {
            Q_EMIT tabCreated(tabFor(preferences, arrival));
            Q_EMIT superseded();
        });
}

QString ArrivalTab::title() const
{
    return u"Opening…"_s;
}

} // namespace irscope
