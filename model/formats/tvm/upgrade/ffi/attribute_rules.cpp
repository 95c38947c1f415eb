#include "model/core/text.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"

#include <algorithm>
#include <unordered_set>

namespace irscope::upgrade::ffi {
namespace {

constexpr Release kFirstMarkingDialect{0, 25};
constexpr std::string_view kDialectKey = "s_tir";

Index renamedKey(ObjectGraph& graph, Index holder, Index key)
{
    const std::string name = Facts::get().withNewPrefix(graph.text(key));
    if (!graph.is(key, "ffi.String") || name == graph.text(key))
        return key;
    graph.log("attribute-key", holder, "", graph.text(key), graph.keep(name));
    return graph.string(name);
}

void renameKeys(ObjectGraph& graph, Index holder, Index map)
{
    std::vector<Index> items = graph.items(map);
    for (std::size_t place = 0; place + 1 < items.size(); place += 2) {
        items[place] = renamedKey(graph, holder, items[place]);
        if (graph.text(items[place]) != "tirx.kernel_launch_params")
            continue;
        std::vector<Index> tags = graph.items(items[place + 1]);
        for (Index& tag : tags)
            tag = renamedKey(graph, holder, tag);
        items[place + 1] = graph.array(std::move(tags));
    }
    graph.setItems(map, std::move(items));
}

std::vector<Index> attributesOf(const ObjectGraph& graph, Index function)
{
    return graph.list(graph.field(function, "attrs"), "__dict__");
}

void markDialect(ObjectGraph& graph)
{
    const std::vector<Index> kernels = graph.ofType("tirx.PrimFunc");
    const auto isMarked = [&](Index kernel) {
        return std::ranges::any_of(attributesOf(graph, kernel),
                                   [&](Index key) { return graph.text(key) == kDialectKey; });
    };
    // Once the mark exists, a kernel without it is of the other dialect.
    const ObjectGraph::Writer& writer = graph.writer();
    if (writer.release > kFirstMarkingDialect || (writer.release == kFirstMarkingDialect && !writer.isDevelopment)
        || std::ranges::any_of(kernels, isMarked))
        return;
    for (const Index kernel : kernels) {
        graph.workFor(kernel);
        std::vector<Index> items = attributesOf(graph, kernel);
        items.insert(items.end(), {graph.string(kDialectKey), graph.boolean(true)});
        graph.set(kernel, "attrs", graph.object("ir.DictAttrs", {{"__dict__", graph.map(std::move(items))}}));
        graph.log("scheduled-dialect", kernel, "attrs", "", "s_tir = true");
    }
}

} // namespace

void upgradeAttributes(ObjectGraph& graph)
{
    std::unordered_set<Index> done;
    for (const std::string_view type : {"ir.DictAttrs", "tirx.For", "tirx.SBlock", "tirx.AllocBuffer"}) {
        for (const Index holder : graph.ofType(type)) {
            graph.workFor(holder);
            if (const Index map = graph.field(holder, type == "ir.DictAttrs" ? "__dict__" : "annotations");
                done.insert(map).second)
                renameKeys(graph, holder, map);
        }
    }
    for (const Index statement : graph.ofType("tirx.AttrStmt")) {
        graph.workFor(statement);
        const Index key = graph.field(statement, "attr_key");
        if (const QString why = Facts::refusalOf(Facts::get().refusedStatements, graph.text(key)); !why.isEmpty())
            graph.veto(statement, u"%1 Its key is %2."_s.arg(why, printable(graph.text(key))));
        graph.set(statement, "attr_key", renamedKey(graph, statement, key));
    }
    markDialect(graph);
    // The rules before this one have read these.
    for (const Index type : graph.ofType("ir.PrimType")) {
        if (const Index value = graph.take(type, "value"); value != kNull)
            graph.log("scalar-value", type, "value", graph.shown(value), "");
    }
}

} // namespace irscope::upgrade::ffi
