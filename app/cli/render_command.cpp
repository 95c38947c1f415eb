#include "app/actions/render.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/timings_flag.h"
#include "model/core/text.h"
#include "views/export/picture.h"
#include "views/timing_heat.h"

namespace irscope {
namespace {

const QString kFunction = u"function"_s;
const QString kShowWeights = u"show-weights"_s;
const QString kHideAttributes = u"hide-attributes"_s;
const QString kLeftToRight = u"left-to-right"_s;
const QString kExpand = u"expand"_s;
const QString kCollapseRepeats = u"collapse-repeats"_s;

Index chosenFunction(const Graph& graph, const QString& name)
{
    if (graph.entry == kNone)
        throw Failure(u"the file holds no graph to draw"_s);
    const Index function = name.isEmpty() ? graph.entry : graph.findFunction(name);
    if (function != kNone)
        return function;
    QStringList names;
    for (const Function& known : graph.functions)
        names << known.name;
    throw Failure(u"there is no function \"%1\"; the file has %2"_s.arg(name, elided(names.join(u", "_s), 400)));
}

ExitStatus runRender(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    const QString output = invocation.output();
    pictureFormatOf(output);
    const QString timingsPath = invocation.flags.value(timingsFlag().name);
    requireRoomFor(output, invocation.overwrite({path, timingsPath}));

    const SnapshotPtr snapshot = inspectAndWarn(path, invocation);
    if (snapshot->document->dialect() == Dialect::Timings)
        throw Failure(
            u"the file holds times and no graph; render the graph that was run, with this file as --timings"_s);
    const TimedGraphPtr timed = timingsFor(snapshot, invocation);
    const SceneOptions options{.showsWeights = invocation.flags.contains(kShowWeights),
                               .showsAttributes = !invocation.flags.contains(kHideAttributes),
                               .isLeftToRight = invocation.flags.contains(kLeftToRight),
                               .exploration = {.expandsBodies = invocation.flags.contains(kExpand),
                                               .collapsesRepeats = invocation.flags.contains(kCollapseRepeats)},
                               .times = timed ? timeLabels(*timed) : QHash<Index, QString>()};
    const Index function = chosenFunction(snapshot->graph, invocation.flags.value(kFunction));
    Scene scene = buildScene(snapshot, function, options, invocation.progress);
    if (timed)
        colorByTime(scene, *timed);
    printNotes(path, savePicture(std::move(scene), output,
                                 invocation.overwrite(filesOfModel(path, *snapshot->document) << timingsPath),
                                 invocation.progress));
    return kDone;
}

} // namespace

Command renderCommand()
{
    QStringList extensions;
    for (const PictureFormat& format : pictureFormats())
        extensions << u".%1 (%2)"_s.arg(format.extension, format.name);
    return {
        .name = u"render"_s,
        .usage = u"FILE [--function F] -o OUT"_s,
        .summary = u"Draws a function to a picture, or writes its geometry."_s,
        .flags = {outputFlag(u"The file to write. Its extension picks the format: %1."_s.arg(extensions.join(u", "_s))),
                  {kFunction, u"F"_s, u"The function to draw, rather than the entry function."_s},
                  {kShowWeights, {}, u"Draw weights as boxes of their own."_s},
                  {kHideAttributes, {}, u"Leave attributes out of the boxes."_s},
                  {kLeftToRight, {}, u"Lay the graph out from left to right, rather than top-down."_s},
                  {kExpand, {}, u"Draw fused groups, called functions and regions in place, in frames."_s},
                  {kCollapseRepeats, {}, u"Draw each run of repeated blocks as one box with a count."_s},
                  timingsFlag(),
                  forceFlag()},
        .draws = true,
        .run = runRender};
}

} // namespace irscope
