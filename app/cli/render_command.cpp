#include "app/actions/render.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/timings_flag.h"
#include "model/core/text.h"
#include "views/canvas/block_heat.h"
#include "views/cost_heat.h"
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
const QString kCompactFlag = u"compact"_s;
const QString kDrawBlocksFlag = u"blocks"_s;
const QString kOpenBlockFlag = u"open"_s;
const QString kColorByFlag = u"color-by"_s;

QString measureNames()
{
    QStringList names;
    for (const CostMeasure& measure : kCostMeasures)
        names << measure.flagValue;
    return names.join(u", "_s);
}

/// Null without the flag.
const CostMeasure* chosenMeasure(const Invocation& invocation)
{
    if (!invocation.flags.contains(kColorByFlag))
        return nullptr;
    if (invocation.flags.contains(timingsFlag().name))
        throw UsageError(u"--color-by and --timings both colour the picture; give one"_s);
    for (const CostMeasure& measure : kCostMeasures) {
        if (measure.flagValue == invocation.flags.value(kColorByFlag))
            return &measure;
    }
    throw UsageError(u"--color-by takes one of %1"_s.arg(measureNames()));
}

Index chosenBlock(const BlockTree& tree, Index function, const QString& path)
{
    const Index block = tree.find(function, path);
    if (block != kNone)
        return block;
    throw Failure(
        u"there is no block \"%1\"; info --blocks lists them, and a slash joins a block to the one around it"_s.arg(
            path));
}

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
    const CostMeasure* measure = chosenMeasure(invocation);
    const bool drawsBlocks = invocation.flags.contains(kDrawBlocksFlag) || invocation.flags.contains(kOpenBlockFlag);
    if (drawsBlocks && invocation.flags.contains(kCollapseRepeats))
        throw UsageError(u"--blocks and --collapse-repeats both fold the graph; give one"_s);
    const QString timingsPath = invocation.flags.value(timingsFlag().name);
    requireRoomFor(output, invocation.overwrite({path, timingsPath}));

    const SnapshotPtr snapshot = inspectAndWarn(path, invocation);
    if (snapshot->document->dialect() == Dialect::Timings)
        throw Failure(
            u"the file holds times and no graph; render the graph that was run, with this file as --timings"_s);
    const TimedGraphPtr timed = timingsFor(snapshot, invocation);
    SceneOptions options{.showsWeights = invocation.flags.contains(kShowWeights),
                         .showsAttributes = !invocation.flags.contains(kHideAttributes),
                         .isCompact = drawsBlocks || invocation.flags.contains(kCompactFlag),
                         .isLeftToRight = invocation.flags.contains(kLeftToRight),
                         .exploration = {.expandsBodies = invocation.flags.contains(kExpand),
                                         .collapsesRepeats = invocation.flags.contains(kCollapseRepeats)},
                         .times = timed ? timeLabels(*timed) : QHash<Index, QString>()};
    const Index function = chosenFunction(snapshot->graph, invocation.flags.value(kFunction));
    const Totals totals = measure || drawsBlocks ? totalsOf(*snapshot, invocation.progress) : Totals();
    if (drawsBlocks) {
        options.blocks = std::make_shared<const BlockTree>(findBlocks(*snapshot, totals, invocation.progress));
        options.exploration.blocks = Exploration::Blocks::Always;
    }
    if (invocation.flags.contains(kOpenBlockFlag))
        options.exploration.openBlock = chosenBlock(*options.blocks, function, invocation.flags.value(kOpenBlockFlag));
    Scene scene = buildScene(snapshot, function, options, invocation.progress);
    if (measure)
        scene.heat = std::make_shared<const Heat>(heatOverBlocks(costHeat(snapshot->graph, totals, *measure), scene));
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
                  {kCompactFlag, {}, u"Draw boxes as the window does: with names, without defaults and picks."_s},
                  {kDrawBlocksFlag, {}, u"Draw each of the model's top-level blocks as one box. Implies --compact."_s},
                  {kOpenBlockFlag, u"BLOCK"_s, u"Draw as --blocks does, with this block open, as in stage2/unit1."_s},
                  {kColorByFlag, u"WHAT"_s, u"Colour nodes and blocks by one of %1."_s.arg(measureNames())},
                  timingsFlag(),
                  forceFlag()},
        .draws = true,
        .run = runRender};
}

} // namespace irscope
