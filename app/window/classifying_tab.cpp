#include "app/window/classifying_tab.h"

#include "app/actions/classify_paths.h"
#include "app/window/batch_tab.h"
#include "app/window/document_tab.h"
#include "app/window/kernel_tab.h"
#include "app/window/timings_overlay.h"
#include "model/core/text.h"

namespace irscope {
namespace {

Tab* tabFor(Preferences& preferences, const ClassifiedPaths& classified, const Conversion* conversion)
{
    if (const auto* kernels = std::get_if<KernelFolder>(&classified))
        return new KernelTab(kernels->path);
    if (const auto* pair = std::get_if<JoinedFiles>(&classified)) {
        auto* tab = new DocumentTab(preferences);
        tab->document().adopt(pair->path, true, pair->file);
        if (pair->timings)
            tab->timings().attach(pair->timingsPath, pair->timings);
        if (conversion)
            tab->convertOnceOpen(*conversion);
        return tab;
    }
    return new BatchTab(preferences, std::get<FilesToConvert>(classified).paths, conversion);
}

} // namespace

ClassifyingTab::ClassifyingTab(Preferences& preferences, const QStringList& paths, const Conversion* conversion)
{
    setContent(new QWidget);
    connect(&jobs(), &Jobs::cancelled, this, &ClassifyingTab::superseded);
    jobs().start(
        u"open the files"_s, [paths](Progress& progress) { return classifyPaths(paths, progress); },
        [this, &preferences, conversion](const ClassifiedPaths& classified) {
            Q_EMIT tabCreated(tabFor(preferences, classified, conversion));
            Q_EMIT superseded();
        });
}

QString ClassifyingTab::title() const
{
    return u"Opening…"_s;
}

} // namespace irscope
