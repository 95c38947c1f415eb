#include "model/formats/tvm/json/kernel_reader.h"

#include "model/formats/tvm/json/tir_listing.h"

#include <unordered_set>

namespace irscope {
namespace {

/// What a statement does with variables. A buffer counts as the variable of its data.
class VariableUses {
public:
    VariableUses(GraphContext& context, Index body)
        : m_view(context.view)
    {
        std::unordered_set<Index> seen;
        std::vector<Index> pending{body};
        while (!pending.empty()) {
            const Index record = pending.back();
            pending.pop_back();
            const Form form = m_view.form(record);
            const bool isVariable = form == Form::TirVar || form == Form::Var;
            const bool isPart = form == Form::Tir || form == Form::Array || form == Form::Call;
            if ((!isVariable && !isPart) || !seen.insert(record).second)
                continue;
            if (isVariable) {
                m_variables.push_back(record);
                continue;
            }
            note(record);
            const auto known = static_cast<std::ptrdiff_t>(pending.size());
            m_view.appendTargets(record, pending);
            std::reverse(pending.begin() + known, pending.end());
            context.spend(pending.size() - known);
        }
    }

    std::vector<KernelParameter> freeVariables() const
    {
        std::vector<KernelParameter> found;
        for (const Index variable : m_variables) {
            const auto buffer = m_bufferOf.find(variable);
            if (!m_bound.contains(variable))
                found.push_back({variable, buffer == m_bufferOf.end() ? kNone : buffer->second});
        }
        return found;
    }

    const std::vector<Index>& constants() const { return m_constants; }

    bool writes(const KernelParameter& parameter) const
    {
        return m_written.contains(parameter.buffer == kNone ? parameter.variable : dataOf(parameter.buffer));
    }

private:
    Index dataOf(Index buffer) const
    {
        if (const auto owner = m_ownerOf.find(buffer); owner != m_ownerOf.end())
            return owner->second;
        return m_view.field(buffer, "data") ? m_view.child(buffer, "data") : buffer;
    }
    Index dataIn(Index record) const { return dataOf(m_view.child(record, "buffer")); }

    void note(Index record)
    {
        const std::string_view type = m_view.typeName(record);
        if (type == "tir.Buffer") {
            m_bufferOf.emplace(dataOf(record), record);
        } else if (type == "tir.DeclBuffer") {
            // From 0.26 a view of another buffer says so by a call of buffer_data.
            const Index call = m_view.child(record, "data");
            if (const auto owner = m_view.list(call, "args");
                owner.size() == 1 && m_view.name(m_view.child(call, "op")) == "tirx.buffer_data"_L1) {
                m_ownerOf.emplace(m_view.child(record, "buffer"), dataOf(owner.front()));
                m_bound.insert(m_view.child(record, "buffer"));
            }
        } else if (type == "tir.BufferStore") {
            m_written.insert(dataIn(record));
        } else if (type == "tir.Store") {
            m_written.insert(m_view.child(record, "buffer_var"));
        } else if (type == "tir.Block") {
            for (const Index region : m_view.list(record, "writes"))
                m_written.insert(dataIn(region));
            for (const Index buffer : m_view.list(record, "alloc_buffers"))
                m_bound.insert(dataOf(buffer));
        } else if (type == "tir.AllocBuffer" || type == "tir.MatchBufferRegion" || type == "tir.BufferRealize") {
            m_bound.insert(dataIn(record));
        } else if (type.starts_with("tir.Allocate")) {
            m_bound.insert(m_view.child(record, "buffer_var"));
            if (type == "tir.AllocateConst")
                m_constants.push_back(record);
        } else {
            m_bound.insert(m_view.child(record, type == "tir.For" ? "loop_var" : "var"));
        }
    }

    const IrView& m_view;
    std::vector<Index> m_variables;
    std::vector<Index> m_constants;
    std::unordered_map<Index, Index> m_bufferOf;
    std::unordered_map<Index, Index> m_ownerOf;
    std::unordered_set<Index> m_bound;
    std::unordered_set<Index> m_written;
};

Index scalarType(GraphContext& context, Index expression)
{
    const Index declared = context.types.ofExpression(expression);
    const QString dtype = context.view.dtype(expression);
    return declared != kNone || dtype.isEmpty() ? declared : context.builder.addType(ValueType::other(dtype));
}

} // namespace

void readKernel(GraphContext& context, Index function, Index record)
{
    const IrView& view = context.view;
    GraphBuilder& builder = context.builder;
    Graph& graph = builder.graph();
    const bool isFunction = view.form(record) == Form::PrimFunc;
    if (isFunction)
        graph.functions[function].attributes =
            builder.addAttributes(context.attributes.read(view.child(record, "attrs")));
    graph.functions[function].listing = [source = context.sharedView, record, name = graph.functions[function].name] {
        return tirListing(*source, record, name);
    };

    if (view.form(record) == Form::ExternFunc) {
        builder.addNode({.kind = NodeKind::Structure,
                         .function = function,
                         .record = record,
                         .op = u"extern"_s,
                         .label = view.name(record)},
                        0);
        return;
    }

    struct Port {
        Index record;
        QString name;
        Index type;
    };
    std::vector<Operand> inputs;
    std::vector<Port> outputs;
    const VariableUses uses(context, isFunction ? view.child(record, "body") : record);
    context.spend(view.table().items(view.child(record, "buffer_map")).size());
    for (const KernelParameter& parameter : isFunction ? kernelParameters(view, record) : uses.freeVariables()) {
        context.spend(1);
        const Index shown = parameter.buffer == kNone ? parameter.variable : parameter.buffer;
        const Index buffer = view.typeName(shown) == "tir.Buffer" ? context.types.read(shown) : kNone;
        const Port port{shown < view.table().size() ? shown : kNone, view.name(shown),
                        buffer == kNone ? scalarType(context, shown) : buffer};
        if (uses.writes(parameter)) {
            outputs.push_back(port);
            continue;
        }
        const Index node =
            builder.addNode({.kind = NodeKind::Input, .function = function, .record = port.record, .name = port.name});
        graph.values.back().type = port.type;
        inputs.push_back({builder.resultOf(node), u"argument"_s});
    }
    for (const Index constant : uses.constants()) {
        // Once a pass has moved the data to the module, it is among the model's attributes.
        const auto tensor = view.tensor(view.child(constant, "data"));
        if (!tensor)
            continue;
        const Index node = builder.addNode({.kind = NodeKind::Constant,
                                            .function = function,
                                            .record = constant,
                                            .name = view.name(view.child(constant, "buffer_var"))});
        graph.values.back().type = builder.addType(ValueType::of(*tensor));
        graph.values.back().tensor = tensor;
        inputs.push_back({builder.resultOf(node), u"weight"_s});
    }
    const bool isExpression = !isFunction && !view.field(record, "extents") && !view.dtype(record).isEmpty()
                              && (!view.field(record, "body") || view.typeName(record) == "tir.Let");
    if (isExpression)
        outputs.push_back({record, {}, scalarType(context, record)});

    const Index loops = builder.addNode({.kind = NodeKind::Structure,
                                         .function = function,
                                         .record = record,
                                         .op = isExpression ? u"expression"_s : u"loops"_s},
                                        static_cast<Index>(outputs.size()));
    builder.setOperands(loops, inputs);
    for (Index at = 0; at < outputs.size(); ++at) {
        graph.values[builder.resultOf(loops, at)].type = outputs[at].type;
        builder.addOutput(function, builder.resultOf(loops, at), outputs[at].name, outputs[at].record);
    }
}

} // namespace irscope
