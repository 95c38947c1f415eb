#include "model/core/text.h"
#include "model/formats/tvm/json/problem_list.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"

#include <algorithm>

namespace irscope::upgrade::ffi {
namespace {

/// The last `count` parameters of a kernel go to the place `to`. Both are 0 if none moves.
struct Move {
    std::size_t to = 0;
    std::size_t count = 0;
    friend bool operator==(Move, Move) = default;
};

class SignatureUpgrade {
public:
    explicit SignatureUpgrade(ObjectGraph& graph)
        : m_graph(graph)
    {
    }

    void run()
    {
        for (const Index module : m_graph.ofType("ir.IRModule")) {
            const std::vector<Index> pairs = m_graph.list(module, "functions");
            for (std::size_t place = 0; place + 1 < pairs.size(); place += 2) {
                if (m_graph.is(pairs[place + 1], "tirx.PrimFunc")) {
                    m_kernels[pairs[place]] = pairs[place + 1];
                    m_names[pairs[place + 1]].push_back(pairs[place]);
                }
            }
        }
        for (const Index call : m_graph.ofType("ir.Call")) {
            m_graph.workFor(call);
            upgradeCall(call);
        }
        for (const Index kernel : m_graph.ofType("tirx.PrimFunc")) {
            m_graph.workFor(kernel);
            if (moveParameters(kernel) || !m_graph.has(kernel, "ty"))
                giveType(kernel);
        }
    }

private:
    void upgradeCall(Index call)
    {
        const std::string_view op = m_graph.operatorOf(call);
        std::vector<Index> arguments = m_graph.list(call, "args");
        const bool passesSizes =
            arguments.size() == 3 && (op.starts_with("relax.call_tir") || op == "relax.dist.call_tir_local_view");
        if (!passesSizes) {
            arguments.push_back(m_graph.field(call, "op"));
            for (const Index argument : arguments)
                noteUse(call, argument, {});
            return;
        }
        const Index shapeType = m_graph.field(arguments[2], "ty");
        if (!m_graph.is(arguments[1], "relax.expr.Tuple") || m_graph.field(shapeType, "values") == kNull) {
            m_graph.refuse(call, u"The sizes that it passes must join its inputs, and the file does not list them "
                                 "one by one."_s);
        }
        std::vector<Index> inputs = m_graph.list(arguments[1], "fields");
        const std::vector<Index> sizes = m_graph.list(shapeType, "values");
        if (!sizes.empty() && !m_kernels.contains(arguments[0])) {
            m_graph.refuse(call, u"The kernel must now take its sizes before its outputs, and it is not in this "
                                 "module."_s);
        }
        noteUse(call, arguments[0], sizes.empty() ? Move() : Move{inputs.size(), sizes.size()});
        inputs.insert(inputs.end(), sizes.begin(), sizes.end());
        m_graph.set(call, "args", m_graph.array({arguments[0], m_graph.tuple(std::move(inputs))}));
        m_graph.log("signature", call, "args", m_graph.shown(m_graph.field(shapeType, "values")),
                    "in the tuple of inputs");
    }

    void noteUse(Index call, Index callee, Move move)
    {
        const auto kernel = m_kernels.find(callee);
        if (kernel == m_kernels.end())
            return;
        const std::size_t parameters = m_graph.list(kernel->second, "params").size();
        if (move.to + move.count > parameters)
            m_graph.refuse(call, u"It passes more inputs and sizes than the kernel has parameters."_s);
        if (move.to + move.count == parameters)
            move = {};
        if (m_moves.try_emplace(kernel->second, move).first->second != move) {
            m_graph.refuse(call, u"The kernel %1 must now take its sizes before its outputs, and its callers do not "
                                 "agree on which those are."_s.arg(excerpt(m_graph.textIn(callee, "name_hint"))));
        }
    }

    bool moveParameters(Index kernel)
    {
        const Move move = m_moves[kernel];
        if (move.count == 0)
            return false;
        const std::string_view before = m_graph.shown(m_graph.field(kernel, "params"));
        std::vector<Index> parameters = m_graph.list(kernel, "params");
        const auto firstSize = parameters.end() - static_cast<std::ptrdiff_t>(move.count);
        if (std::any_of(firstSize, parameters.end(),
                        [&](Index size) { return !m_graph.is(m_graph.field(size, "ty"), "ir.PrimType"); }))
            m_graph.refuse(kernel, u"A call passes it sizes, and its last parameters are no scalars."_s);
        std::rotate(parameters.begin() + static_cast<std::ptrdiff_t>(move.to), firstSize, parameters.end());
        m_graph.set(kernel, "params", m_graph.array(std::move(parameters)));
        const std::string_view after = m_graph.shown(m_graph.field(kernel, "params"));
        m_graph.log("signature", kernel, "params", before, after);
        m_graph.warn(kernel, u"the kernel %1 now takes %2 instead of %3; calls in this module are changed to match, "
                             "but any from outside must be too"_s.arg(
                                 excerpt(m_graph.textIn(m_names[kernel].front(), "name_hint")), printable(after),
                                 printable(before)));
        return true;
    }

    Index asInt64(Index extent)
    {
        if (m_graph.dtypeOf(extent) == "int64")
            return extent;
        const auto value = m_graph.integer(extent);
        return value ? m_graph.immediate(*value, "int64")
                     : m_graph.object("tirx.Cast", {{"ty", m_graph.primType("int64")}, {"value", extent}});
    }

    /// As Relax sees a parameter or the result.
    Index outerType(Index type)
    {
        if (m_graph.is(type, "tirx.BufferType")) {
            std::vector<Index> extents = m_graph.list(type, "shape");
            for (Index& extent : extents)
                extent = asInt64(extent);
            return m_graph.tensorType(m_graph.shape(extents), m_graph.textIn(m_graph.field(type, "dtype"), "dtype"),
                                      std::ssize(extents));
        }
        const bool isVoid = m_graph.is(type, "ir.TupleType") && m_graph.isEmpty(m_graph.field(type, "fields"));
        return isVoid || m_graph.is(type, "ir.PrimType") ? type : m_graph.object("relax.AnyType");
    }

    void giveType(Index kernel)
    {
        if (m_graph.field(kernel, "ret_type") == kNull) {
            m_graph.set(kernel, "ret_type", m_graph.object("ir.TupleType", {{"fields", m_graph.array({})}}));
            m_graph.log("filled", kernel, "ret_type", "null", "ir.TupleType");
        }
        std::vector<Index> types = m_graph.list(kernel, "params");
        for (Index& type : types)
            type = outerType(m_graph.field(type, "ty"));
        const std::vector<Index>& names = m_names[kernel];
        const bool isPure =
            !names.empty() && m_graph.integer(m_graph.field(m_graph.field(names.front(), "ty"), "purity")) == 1;
        const Index ty = m_graph.object("relax.FuncType", {{"params", m_graph.array(std::move(types))},
                                                           {"ret", outerType(m_graph.field(kernel, "ret_type"))},
                                                           {"derive_func", kNull},
                                                           {"purity", m_graph.boolean(isPure)}});
        m_graph.set(kernel, "ty", ty);
        m_graph.log("parameters", kernel, "ty", "", "relax.FuncType");
        for (const Index name : names)
            m_graph.set(name, "ty", ty);
    }

    ObjectGraph& m_graph;
    std::unordered_map<Index, Index> m_kernels;            ///< by global variable
    std::unordered_map<Index, std::vector<Index>> m_names; ///< global variables, by kernel
    std::unordered_map<Index, Move> m_moves;               ///< by kernel
};

} // namespace

void upgradeSignatures(ObjectGraph& graph)
{
    SignatureUpgrade(graph).run();
}

} // namespace irscope::upgrade::ffi
