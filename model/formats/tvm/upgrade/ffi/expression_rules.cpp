#include "model/core/text.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"

#include <unordered_set>

namespace irscope::upgrade::ffi {
namespace {

void giveScalarTypes(ObjectGraph& graph)
{
    const Schema& latest = *schemaOf(kLatestRelease);
    for (Index node = 0, end = graph.size(); node < end; ++node) {
        if (!graph.has(node, "dtype"))
            continue;
        const TypeSchema* type = latest.type(graph.type(node));
        if (!type || !type->field("ty"))
            continue;
        graph.workFor(node);
        const std::string_view dtype = graph.text(graph.take(node, "dtype"));
        const Index annotation = graph.take(node, "type_annotation");
        Index ty = annotation;
        if (graph.is(node, "tirx.StringImm"))
            ty = graph.primType("");
        else if (dtype != "handle" || graph.is(node, "ir.IntImm"))
            ty = graph.primType(dtype);
        else if (!graph.is(annotation, "ir.PointerType"))
            ty = graph.object("ir.PointerType",
                              {{"element_type", graph.primType("")}, {"storage_scope", graph.string("global")}});
        graph.set(node, "ty", ty);
        graph.log("scalar-type", node, "dtype", dtype, graph.type(ty));
    }
    for (const Index pointer : graph.ofType("ir.PointerType")) {
        if (graph.textIn(pointer, "storage_scope").empty()) {
            graph.set(pointer, "storage_scope", graph.string("global"));
            graph.log("filled", pointer, "storage_scope", "\"\"", "global");
        }
    }
    for (const Index tensor : graph.ofType("relax.TensorType")) {
        const Index dtype = graph.field(tensor, "dtype");
        if (!graph.is(dtype, "DataType"))
            continue;
        graph.workFor(tensor);
        const bool isUnset = graph.text(dtype).empty();
        graph.set(tensor, "dtype", isUnset ? kNull : graph.primType(graph.text(dtype)));
        graph.log(isUnset ? "unset-dtype" : "scalar-type", tensor, "dtype", graph.shown(dtype),
                  isUnset ? "null" : "ir.PrimType");
    }
}

/// Whether a scalar's type, alone or in a tuple, names a size variable, which matching against it would define.
bool namesSize(const ObjectGraph& graph, Index type, std::unordered_set<Index>& cleared)
{
    std::vector<Index> pending{type};
    while (!pending.empty()) {
        const Index next = pending.back();
        pending.pop_back();
        if (graph.is(next, "ir.PrimType") && graph.is(graph.field(next, "value"), "ir.Var"))
            return true;
        if (graph.is(next, "ir.TupleType") && cleared.insert(next).second)
            std::ranges::copy(graph.list(next, "fields"), std::back_inserter(pending));
    }
    return false;
}

void uniteSizeParameters(ObjectGraph& graph)
{
    const QString refusal = u"A scalar's type can no longer name a size variable, which only a parameter of its own "
                            "can now define."_s;
    std::unordered_set<Index> cleared;
    for (const Index function : graph.ofType("relax.expr.Function")) {
        std::unordered_set<Index> sizes;
        for (const Index parameter : graph.list(function, "params")) {
            const Index ty = graph.field(parameter, "ty");
            if (!namesSize(graph, ty, cleared))
                continue;
            const Index size = graph.field(ty, "value");
            if (size == kNull || !sizes.insert(size).second)
                graph.refuse(parameter, refusal);
            graph.log("size-parameter", parameter, "", graph.shown(parameter), graph.shown(size));
            graph.replace(parameter, size);
        }
    }
    for (const Index binding : graph.ofType("relax.expr.MatchCast")) {
        if (namesSize(graph, graph.field(binding, "ty"), cleared))
            graph.refuse(binding, refusal);
    }
}

} // namespace

void upgradeExpressions(ObjectGraph& graph)
{
    giveScalarTypes(graph);
    for (const std::string_view type : {"ir.Var", "relax.expr.DataflowVar"}) {
        for (const Index variable : graph.ofType(type)) {
            graph.workFor(variable);
            const Index holder = graph.has(variable, "vid") ? graph.take(variable, "vid") : variable;
            if (graph.has(holder, "name_hint")) {
                graph.set(variable, "name", graph.field(holder, "name_hint"));
                graph.take(variable, "name_hint");
                graph.log("variable-name", variable, "name", graph.type(holder), graph.shown(variable));
            }
        }
    }
    for (const Index scalar : graph.ofType("relax.expr.PrimValue")) {
        const Index value = graph.field(scalar, "value");
        graph.log("scalar", scalar, "", "relax.expr.PrimValue", graph.shown(value));
        graph.replace(scalar, value);
    }
    uniteSizeParameters(graph);
    for (const Index function : graph.ofType("relax.expr.ExternFunc")) {
        if (!graph.has(function, "attrs"))
            graph.set(function, "attrs", kNull);
    }
}

} // namespace irscope::upgrade::ffi
