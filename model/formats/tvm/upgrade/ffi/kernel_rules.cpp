#include "model/core/text.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"

#include <algorithm>
#include <unordered_set>

namespace irscope::upgrade::ffi {
namespace {

constexpr std::array<std::string_view, 4> kStatementFields{"init", "body", "then_case", "else_case"};
constexpr std::int64_t kUsualAlignment = 64;

/// A buffer used to name its storage through a data variable, which any number of buffers could share. Now the buffer
/// that a parameter or an allocation defines owns the storage, and every other is declared as a view of it.
class KernelUpgrade {
public:
    explicit KernelUpgrade(ObjectGraph& graph)
        : m_graph(graph)
    {
    }

    void run()
    {
        for (const Index allocation : m_graph.ofType("tirx.Allocate"))
            allocateBuffer(allocation);
        findDefinitions();
        const std::vector<Index> buffers = m_graph.ofType("tirx.Buffer");
        for (const Index buffer : buffers)
            retypeBuffer(buffer);
        for (const Index kernel : m_graph.ofType("tirx.PrimFunc"))
            takeBuffersAsParameters(kernel);
        declareViews(buffers);
        replaceDataVariables(buffers);
        upgradeStatements();
        flattenBodies();
    }

private:
    bool losesBody(Index statement) const
    {
        const std::string_view type = m_graph.type(statement);
        return type == "tirx.Bind" || type == "tirx.AllocBuffer" || type == "tirx.DeclBuffer"
               || type == "tirx.AssertStmt";
    }

    void allocateBuffer(Index allocation)
    {
        m_graph.workFor(allocation);
        if (m_graph.integer(m_graph.take(allocation, "condition")).value_or(0) == 0)
            m_graph.refuse(allocation, u"An allocation can no longer depend on a condition."_s);
        const Index data = m_graph.take(allocation, "buffer_var");
        const Index extents = m_graph.take(allocation, "extents");
        const std::vector<Index> sizes = m_graph.items(extents);
        const std::string_view indexType = sizes.empty() ? "int32" : m_graph.dtypeOf(sizes.front());
        const Index buffer = m_graph.object("tirx.Buffer", {{"data", data},
                                                            {"name", m_graph.field(data, "name")},
                                                            {"dtype", m_graph.take(allocation, "dtype")},
                                                            {"shape", extents},
                                                            {"strides", m_graph.array({})},
                                                            {"elem_offset", m_graph.immediate(0, indexType)},
                                                            {"data_alignment", m_graph.number(kUsualAlignment)},
                                                            {"offset_factor", m_graph.number(1)}});
        m_graph.log("type", allocation, "", "tir.Allocate", "tirx.AllocBuffer");
        m_graph.define(allocation, "tirx.AllocBuffer");
        m_graph.set(allocation, "buffer", buffer);
    }

    /// Visits the statements in the order of the text, so a definition comes after those that it can see.
    void findDefinitions()
    {
        std::vector<Index> pending = m_graph.ofType("tirx.PrimFunc");
        pending.insert(pending.begin(), m_graph.root());
        while (!pending.empty()) {
            const Index statement = pending.back();
            pending.pop_back();
            m_graph.workFor(statement);
            if (!m_order.try_emplace(statement, static_cast<Index>(m_order.size())).second)
                continue;
            noteDefinitions(statement);
            std::vector<Index> inner = m_graph.list(statement, "seq");
            inner.push_back(m_graph.field(statement, "block"));
            for (const std::string_view name : kStatementFields)
                inner.push_back(m_graph.field(statement, name));
            std::copy_if(inner.rbegin(), inner.rend(), std::back_inserter(pending),
                         [](Index node) { return node != kNull; });
        }
    }

    void noteDefinitions(Index statement)
    {
        std::vector<Index> variables = m_graph.list(statement, "params");
        std::vector<Index> owners = m_graph.list(statement, "alloc_buffers");
        variables.insert(variables.end(), {m_graph.field(statement, "var"), m_graph.field(statement, "loop_var"),
                                           m_graph.field(m_graph.field(statement, "node"), "var")});
        for (const Index iterator : m_graph.list(statement, "iter_vars"))
            variables.push_back(m_graph.field(iterator, "var"));
        for (const Index match : m_graph.list(statement, "match_buffers")) {
            owners.push_back(m_graph.field(match, "buffer"));
            variables.push_back(m_graph.field(owners.back(), "elem_offset"));
        }
        const std::vector<Index> parameters = m_graph.list(statement, "buffer_map");
        for (std::size_t place = 1; place < parameters.size(); place += 2)
            owners.push_back(parameters[place]);
        if (m_graph.is(statement, "tirx.AllocBuffer"))
            owners.push_back(m_graph.field(statement, "buffer"));
        for (const Index owner : owners) {
            const Index data = m_graph.field(owner, "data");
            m_isOwner.insert(owner);
            variables.push_back(data);
            if (data != kNull && m_ownerOf.try_emplace(data, owner).first->second != owner)
                m_isContested.insert(data);
        }
        for (const Index variable : variables) {
            if (m_graph.is(variable, "ir.Var"))
                m_definers.try_emplace(variable, statement);
        }
    }

    Index scopeOf(Index data)
    {
        const Index scope = m_graph.field(m_graph.field(data, "ty"), "storage_scope");
        return scope == kNull ? m_graph.string("global") : scope;
    }

    void retypeBuffer(Index buffer)
    {
        m_graph.workFor(buffer);
        if (m_graph.integer(m_graph.take(buffer, "buffer_type")).value_or(1) != 1)
            m_graph.refuse(buffer, u"A buffer can no longer broadcast by itself."_s);
        const Index data = m_dataOf[buffer] = m_graph.take(buffer, "data");
        const Index type =
            m_graph.object("tirx.BufferType", {{"dtype", m_graph.primType(m_graph.text(m_graph.take(buffer, "dtype")))},
                                               {"storage_scope", scopeOf(data)},
                                               {"layout", m_graph.take(buffer, "layout")},
                                               {"allocated_addr", m_graph.has(buffer, "allocated_addr")
                                                                      ? m_graph.take(buffer, "allocated_addr")
                                                                      : m_graph.array({})}});
        for (const std::string_view name : {"shape", "strides", "elem_offset", "data_alignment", "offset_factor"})
            m_graph.set(type, name, m_graph.take(buffer, name));
        m_graph.log("buffer", buffer, "", m_graph.shown(buffer), "ir.Var of a tirx.BufferType");
        m_graph.define(buffer, "ir.Var");
        m_graph.set(buffer, "ty", type);
    }

    void takeBuffersAsParameters(Index kernel)
    {
        m_graph.workFor(kernel);
        if (!m_graph.has(kernel, "buffer_map"))
            return;
        const std::vector<Index> pairs = m_graph.items(m_graph.take(kernel, "buffer_map"));
        std::unordered_map<Index, Index> buffers;
        for (std::size_t place = 0; place + 1 < pairs.size(); place += 2)
            buffers[pairs[place]] = pairs[place + 1];
        const Index before = m_graph.field(kernel, "params");
        std::vector<Index> parameters = m_graph.items(before);
        for (Index& parameter : parameters) {
            const auto found = buffers.find(parameter);
            if (found == buffers.end())
                continue;
            if (m_dataOf[found->second] != parameter) {
                m_graph.veto(parameter, u"The kernel uses the handle of a buffer itself, and a buffer parameter no "
                                        "longer has one."_s);
            }
            parameter = found->second;
            buffers.erase(found);
        }
        if (!buffers.empty())
            m_graph.refuse(kernel, u"Its buffer_map has an entry that is for no parameter."_s);
        m_graph.set(kernel, "params", m_graph.array(std::move(parameters)));
        m_graph.take(kernel, "ty");
        m_graph.log("parameters", kernel, "params", m_graph.shown(before),
                    m_graph.shown(m_graph.field(kernel, "params")));
    }

    /// The statement after which the buffer's storage and sizes are all defined.
    Index earliestPlaceFor(Index buffer)
    {
        const auto storage = m_definers.find(m_dataOf[buffer]);
        if (storage == m_definers.end())
            m_graph.refuse(buffer,
                           u"A buffer must now be declared with its storage, and nothing defines this one's."_s);
        Index place = storage->second;
        std::vector<Index> pending{m_graph.field(buffer, "ty")};
        std::unordered_set<Index> seen;
        while (!pending.empty()) {
            const Index node = pending.back();
            pending.pop_back();
            m_graph.progress().poll();
            if (!seen.insert(node).second)
                continue;
            if (const auto definer = m_definers.find(node);
                definer != m_definers.end() && m_order[definer->second] > m_order[place])
                place = definer->second;
            std::ranges::copy(m_graph.items(node), std::back_inserter(pending));
            for (const ObjectGraph::Member& member : m_graph.members(node))
                pending.push_back(m_graph.resolved(member.value));
        }
        return place;
    }

    void declareViews(const std::vector<Index>& buffers)
    {
        std::unordered_set<Index> isDeclared;
        for (const Index declaration : m_graph.ofType("tirx.DeclBuffer")) {
            const Index buffer = m_graph.field(declaration, "buffer");
            if (!m_dataOf.contains(buffer))
                continue;
            isDeclared.insert(buffer);
            m_graph.set(declaration, "data", m_dataOf[buffer]);
            m_graph.log("declaration", declaration, "data", "", m_graph.shown(m_dataOf[buffer]));
        }
        for (const Index buffer : buffers) {
            if (m_isOwner.contains(buffer) || isDeclared.contains(buffer))
                continue;
            m_graph.workFor(buffer);
            m_declarationsAfter[earliestPlaceFor(buffer)].push_back(
                m_graph.object("tirx.DeclBuffer", {{"buffer", buffer}, {"data", m_dataOf[buffer]}}));
            m_graph.log("declaration", buffer, "", "",
                        m_graph.keep("DeclBuffer of " + std::string(m_graph.shown(buffer))));
        }
    }

    void replaceDataVariables(const std::vector<Index>& buffers)
    {
        for (const Index statement : m_graph.ofType("tirx.AttrStmt")) {
            const Index data = m_graph.field(statement, "node");
            if (m_ownerOf.contains(data) && !m_isContested.contains(data))
                m_graph.set(statement, "node", m_ownerOf[data]);
        }
        for (const Index buffer : buffers) {
            const Index data = m_dataOf[buffer];
            if (data == kNull || !m_isOwner.contains(buffer))
                continue;
            if (m_isContested.contains(data)) {
                m_graph.veto(data, u"Storage now belongs to one buffer, and several define this variable."_s);
                continue;
            }
            m_graph.workFor(data);
            const Index type = m_graph.field(buffer, "ty");
            const Index pointer =
                m_graph.object("ir.PointerType", {{"element_type", m_graph.field(type, "dtype")},
                                                  {"storage_scope", m_graph.field(type, "storage_scope")}});
            m_graph.replace(data, m_graph.call("tirx.buffer_data", {buffer}, pointer));
        }
    }

    void upgradeStatements()
    {
        for (const Index assertion : m_graph.ofType("tirx.AssertStmt")) {
            if (!m_graph.has(assertion, "message"))
                continue;
            m_graph.workFor(assertion);
            m_graph.set(assertion, "message_parts", m_graph.array({m_graph.take(assertion, "message")}));
            m_graph.set(assertion, "error_kind",
                        m_graph.object("tirx.StringImm",
                                       {{"ty", m_graph.primType("")}, {"value", m_graph.string("RuntimeError")}}));
            m_graph.log("field", assertion, "message", "message", "message_parts");
            m_graph.log("filled", assertion, "error_kind", "", "RuntimeError");
        }
        for (const Index statement : m_graph.ofType("tirx.Evaluate")) {
            const Index call = m_graph.field(statement, "value");
            if (m_graph.operatorOf(call) != "tirx.ret" || m_graph.list(call, "args").size() != 1)
                continue;
            m_graph.log("return", statement, "", "ret", "tirx.Return");
            m_graph.define(statement, "tirx.Return");
            m_graph.set(statement, "value", m_graph.list(call, "args").front());
        }
        // Any handle could be bound to any other, and now their types must agree.
        const auto spelling = [&](Index pointer) {
            return std::pair(m_graph.textIn(m_graph.field(pointer, "element_type"), "dtype"),
                             m_graph.textIn(pointer, "storage_scope"));
        };
        for (const Index binding : m_graph.ofType("tirx.Bind")) {
            const Index wanted = m_graph.field(m_graph.field(binding, "var"), "ty");
            const Index value = m_graph.field(binding, "value");
            if (!m_graph.is(wanted, "ir.PointerType") || spelling(wanted) == spelling(m_graph.field(value, "ty")))
                continue;
            m_graph.workFor(binding);
            m_graph.set(binding, "value", m_graph.call("tirx.reinterpret", {value}, wanted));
            m_graph.log("scalar-type", binding, "value", "handle", "tirx.reinterpret");
        }
    }

    /// `holder` may have declarations to go first.
    Index flattened(Index body, Index holder)
    {
        std::vector<Index> sequence;
        const auto declare = [&](Index place) {
            if (const auto found = m_declarationsAfter.find(place); found != m_declarationsAfter.end())
                sequence.insert(sequence.end(), found->second.begin(), found->second.end());
        };
        declare(holder);
        std::vector<Index> pending{body};
        while (!pending.empty()) {
            const Index statement = pending.back();
            pending.pop_back();
            m_graph.progress().poll();
            if (m_budget-- == 0)
                m_graph.refuse(body,
                               u"Its statements are shared so often that one sequence of them would be too long."_s);
            if (m_graph.is(statement, "tirx.SeqStmt")) {
                const std::vector<Index> inner = m_graph.list(statement, "seq");
                pending.insert(pending.end(), inner.rbegin(), inner.rend());
                continue;
            }
            // The definition of a buffer that owns its storage declares it already.
            if (!m_graph.is(statement, "tirx.DeclBuffer") || !m_isOwner.contains(m_graph.field(statement, "buffer")))
                sequence.push_back(statement);
            if (!losesBody(statement))
                continue;
            declare(statement);
            if (m_graph.has(statement, "body"))
                pending.push_back(m_graph.field(statement, "body"));
        }
        if (sequence.empty())
            return m_graph.object("tirx.Evaluate", {{"value", m_graph.immediate(0, "int32")}});
        if (sequence == m_graph.list(body, "seq"))
            return body;
        return sequence.size() == 1 ? sequence.front()
                                    : m_graph.object("tirx.SeqStmt", {{"seq", m_graph.array(std::move(sequence))}});
    }

    void flattenBodies()
    {
        m_budget = 16 * static_cast<std::size_t>(m_graph.size());
        for (const std::string_view type :
             {"tirx.PrimFunc", "tirx.For", "tirx.While", "tirx.IfThenElse", "tirx.SBlock", "tirx.AttrStmt"}) {
            for (const Index holder : m_graph.ofType(type)) {
                m_graph.workFor(holder);
                for (const std::string_view name : kStatementFields) {
                    if (const Index body = m_graph.field(holder, name); body != kNull)
                        m_graph.set(holder, name, flattened(body, name == "body" ? holder : kNull));
                }
            }
        }
        if (losesBody(m_graph.root()) || m_graph.is(m_graph.root(), "tirx.SeqStmt"))
            m_graph.setRoot(flattened(m_graph.root(), kNull));
        for (Index node = 0; node < m_graph.size(); ++node) {
            // One that is in no kernel keeps its body, and is refused for it.
            if (losesBody(node) && m_graph.has(node, "body") && m_order.contains(node))
                m_graph.log("statement", node, "body", m_graph.type(m_graph.take(node, "body")), "");
        }
    }

    ObjectGraph& m_graph;
    std::unordered_map<Index, Index> m_order;    ///< by statement
    std::unordered_map<Index, Index> m_definers; ///< a statement, by variable
    std::unordered_map<Index, Index> m_dataOf;   ///< by buffer
    std::unordered_map<Index, Index> m_ownerOf;  ///< a buffer, by data variable
    std::unordered_set<Index> m_isOwner;
    std::unordered_set<Index> m_isContested;
    std::unordered_map<Index, std::vector<Index>> m_declarationsAfter;
    std::size_t m_budget = 0;
};

} // namespace

void upgradeKernels(ObjectGraph& graph)
{
    KernelUpgrade(graph).run();
}

} // namespace irscope::upgrade::ffi
