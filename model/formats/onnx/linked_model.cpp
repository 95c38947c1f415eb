#include "model/formats/onnx/linked_model.h"

#include "model/core/text.h"
#include "model/formats/onnx/message_values.h"

#include <numeric>

namespace irscope::onnx_format {
namespace {

constexpr std::size_t kMostDamageListed = 200;
// Fields that are newer than libonnx.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

using Opsets = std::map<std::string_view, std::int64_t>;
using NodeMessages = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Names = google::protobuf::RepeatedPtrField<std::string>;

std::string_view canonicalDomain(const std::string& domain)
{
    return domain == "ai.onnx" ? std::string_view() : domain;
}

template <typename Importer>
Opsets withImports(Opsets opsets, const Importer& importer)
{
    for (const onnx::OperatorSetIdProto& each : importer.opset_import())
        opsets[canonicalDomain(each.domain())] = each.version();
    return opsets;
}

Opsets opsetsOf(const onnx::ModelProto& model)
{
    // Before IR version 3 there was only one opset.
    return withImports(model.ir_version() < 3 ? Opsets{{"", 1}} : Opsets(), model);
}

int countWithoutOmitted(const Names& names)
{
    int count = names.size();
    while (count > 0 && names[count - 1].empty())
        --count;
    return count;
}

class Linker {
public:
    explicit Linker(const MessageRecords& records)
        : m_records(records)
    {
    }

    LinkedModel link(const onnx::ModelProto& model) &&
    {
        m_model.bodies.resize(1 + model.functions_size());
        Index body = 0;
        for (const onnx::FunctionProto& function : model.functions()) {
            const FunctionKey key{canonicalDomain(function.domain()), function.name(),
                                  newerField(function, kFunctionOverloadField)};
            if (!m_functions.emplace(key, ++body).second)
                report(u"function "_s + quotedName(function.name()), u"the model defines it twice"_s,
                       m_records.find(&function));
        }
        m_opsets = opsetsOf(model);
        linkGraph(model.graph(), 0, "main");
        body = 0;
        for (const onnx::FunctionProto& function : model.functions()) {
            m_opsets = withImports(opsetsOf(model), function);
            linkFunction(function, ++body);
        }
        return std::move(m_model);
    }

private:
    using FunctionKey = std::tuple<std::string_view, std::string_view, std::vector<std::string>>;
    struct Scope {
        Index body = kNone;
        std::unordered_map<std::string_view, Index> values;
        Index firstNode = 0;
        Index currentNode = kNone;
        /// User and producer, counted from the first node. A node uses what its subgraphs do.
        std::vector<std::pair<Index, Index>> uses;
    };

    void report(const QString& place, const QString& cause, Index record)
    {
        if (m_model.damage.size() < kMostDamageListed)
            m_model.damage.push_back({Severity::Error, place, cause, record});
    }

    Index define(LinkedValue value)
    {
        const auto index = static_cast<Index>(m_model.values.size());
        value.body = m_scopes.back().body;
        if (!value.name->empty() && !m_scopes.back().values.emplace(*value.name, index).second)
            report(value.node == kNone ? QString() : m_model.nodes[value.node].place(),
                   u"the value %1 is defined twice"_s.arg(quotedName(*value.name)), value.record);
        m_model.values.push_back(value);
        return index;
    }

    Index ownValue(const std::string& name) const
    {
        const auto found = m_scopes.back().values.find(name);
        return found == m_scopes.back().values.end() ? kNone : found->second;
    }

    Index resolve(const std::string& name)
    {
        for (auto scope = m_scopes.rbegin(); scope != m_scopes.rend(); ++scope) {
            const auto found = scope->values.find(name);
            if (found == scope->values.end())
                continue;
            const Index producer = m_model.values[found->second].node;
            if (producer != kNone && scope->currentNode != kNone)
                scope->uses.emplace_back(scope->currentNode - scope->firstNode, producer - scope->firstNode);
            return found->second;
        }
        return kNone;
    }

    void addOutput(const std::string& name, Index record)
    {
        const Index value = resolve(name);
        if (value == kNone)
            report(u"output "_s + quotedName(name), u"nothing gives it"_s, record);
        m_model.bodies[m_scopes.back().body].outputs.push_back({&name, value, record});
    }

    void declare(const onnx::ValueInfoProto& info)
    {
        if (const Index value = ownValue(info.name()); value != kNone && !m_model.values[value].type && info.has_type())
            m_model.values[value].type = &info.type();
    }

    void linkGraph(const onnx::GraphProto& graph, Index index, std::string_view fallbackName)
    {
        LinkedBody& body = m_model.bodies[index];
        body.name = decodedText(graph.name().empty() ? fallbackName : graph.name());
        body.record = m_records.find(&graph);
        body.isSubgraph = index > 0;
        m_scopes.push_back({index});
        for (const onnx::TensorProto& tensor : graph.initializer())
            body.initializers.push_back(
                define({.name = &tensor.name(), .record = m_records.find(&tensor), .tensor = &tensor}));
        for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer())
            body.initializers.push_back(
                define({.name = &tensor.values().name(), .record = m_records.find(&tensor), .sparse = &tensor}));
        const std::size_t firstInput = m_model.values.size();
        for (const onnx::ValueInfoProto& input : graph.input()) {
            if (ownValue(input.name()) >= firstInput)
                body.inputs.push_back(
                    define({.name = &input.name(), .record = m_records.find(&input), .type = &input.type()}));
        }
        linkNodes(graph.node());
        for (const onnx::ValueInfoProto& output : graph.output()) {
            addOutput(output.name(), m_records.find(&output));
            declare(output);
        }
        for (const onnx::ValueInfoProto& info : graph.value_info())
            declare(info);
        m_scopes.pop_back();
    }

    void linkFunction(const onnx::FunctionProto& function, Index index)
    {
        LinkedBody& body = m_model.bodies[index];
        body.name = decodedText(function.name());
        body.record = m_records.find(&function);
        for (const std::string& bytes : newerField(function, kFunctionDefaultsField)) {
            if (!body.defaults.emplace_back().ParseFromString(bytes))
                report(u"function "_s + quotedName(function.name()), u"an attribute's default is damaged"_s,
                       body.record);
        }
        m_scopes.push_back({index});
        for (const std::string& input : function.input())
            body.inputs.push_back(define({.name = &input, .record = m_records.find(&input)}));
        linkNodes(function.node());
        for (const std::string& output : function.output())
            addOutput(output, body.record);
        m_scopes.pop_back();
    }

    void addNode(const onnx::NodeProto& message)
    {
        const auto index = static_cast<Index>(m_model.nodes.size());
        LinkedNode& node = m_model.nodes.emplace_back();
        const std::string_view domain = canonicalDomain(message.domain());
        node.message = &message;
        node.record = m_records.find(&message);
        node.isStandard = domain.empty();
        node.op = decodedText(node.isStandard ? message.op_type() : message.domain() + '.' + message.op_type());
        if (const auto imported = m_opsets.find(domain); imported != m_opsets.end())
            node.opset = imported->second;
        node.version = node.isStandard ? findOperator(message.op_type(), node.opset) : nullptr;
        if (!node.version) {
            const auto found = m_functions.find({domain, message.op_type(), newerField(message, kNodeOverloadField)});
            node.callee = found == m_functions.end() ? kNone : found->second;
        }
        node.results = {static_cast<Index>(m_model.values.size()),
                        static_cast<Index>(countWithoutOmitted(message.output()))};
        for (int result = 0; result < static_cast<int>(node.results.count); ++result)
            define({.name = &message.output(result), .record = node.record, .node = index});
    }

    void connect(LinkedNode& node)
    {
        node.operands.resize(countWithoutOmitted(node.message->input()), kNone);
        for (int position = 0; position < std::ssize(node.operands); ++position) {
            const std::string& name = node.message->input(position);
            if (name.empty())
                continue;
            node.operands[position] = resolve(name);
            if (node.operands[position] == kNone)
                report(node.place(), u"nothing gives its input "_s + quotedName(name), node.record);
        }
        const auto addSubgraph = [&](const onnx::GraphProto& graph, const std::string& attribute) {
            const auto body = static_cast<Index>(m_model.bodies.size());
            m_model.bodies.emplace_back();
            // Files list attributes by name, and so "else" before "then".
            node.subgraphs.insert(attribute == "then_branch" ? node.subgraphs.begin() : node.subgraphs.end(),
                                  {attribute, body});
            linkGraph(graph, body, attribute);
        };
        for (const onnx::AttributeProto& attribute : node.message->attribute()) {
            if (attribute.has_g())
                addSubgraph(attribute.g(), attribute.name());
            for (const onnx::GraphProto& graph : attribute.graphs())
                addSubgraph(graph, attribute.name());
        }
    }

    void linkNodes(const NodeMessages& messages)
    {
        Scope& scope = m_scopes.back();
        scope.firstNode = static_cast<Index>(m_model.nodes.size());
        for (const onnx::NodeProto& message : messages)
            addNode(message);
        const auto count = static_cast<Index>(messages.size());
        for (scope.currentNode = scope.firstNode; scope.currentNode < scope.firstNode + count; ++scope.currentNode)
            connect(m_model.nodes[scope.currentNode]);
        scope.currentNode = kNone;
        sortNodes(scope, count);
    }

    /// Keeps the file's order where that is one of dependence.
    void sortNodes(const Scope& scope, Index count)
    {
        const IndexLists producersOf(count, [&](auto add) {
            for (const auto& [user, producer] : scope.uses)
                add(user, producer);
        });
        enum Mark : std::uint8_t { New, Entered, Placed };
        std::vector<Mark> marks(count, New);
        std::vector<std::pair<Index, std::size_t>> stack;
        const auto enter = [&](Index node) {
            if (marks[node] == Entered) {
                const LinkedNode& linked = m_model.nodes[scope.firstNode + node];
                report(linked.place(), u"it depends on its own result"_s, linked.record);
            } else if (marks[node] == New) {
                if (!stack.empty() && m_model.firstUnsorted == kNone)
                    m_model.firstUnsorted = scope.firstNode + stack.back().first;
                marks[node] = Entered;
                stack.emplace_back(node, 0);
            }
        };
        for (Index root = 0; root < count; ++root) {
            for (enter(root); !stack.empty();) {
                const Index node = stack.back().first;
                if (const std::size_t next = stack.back().second++; next < producersOf[node].size()) {
                    enter(producersOf[node][next]);
                    continue;
                }
                marks[node] = Placed;
                m_model.bodies[scope.body].nodes.push_back(scope.firstNode + node);
                stack.pop_back();
            }
        }
    }

    const MessageRecords& m_records;
    LinkedModel m_model;
    std::map<FunctionKey, Index> m_functions;
    Opsets m_opsets;
    std::deque<Scope> m_scopes;
};

} // namespace

QString LinkedNode::place() const
{
    const std::string& name = message->name().empty() && message->output_size() ? message->output(0) : message->name();
    return elided(printable(op), 200) + u' ' + quotedName(name);
}

QString LinkedNode::signatureFault() const
{
    if (callee != kNone)
        return {};
    if (opset == 0)
        return u"the model imports no opset of its domain"_s;
    if (!isStandard || opset > newestOpset())
        return {};
    if (!version)
        return u"opset %1 has no such operator"_s.arg(opset);
    if (!version->isVariadic && std::ssize(operands) > version->inputs.size())
        return u"it has %1, and takes at most %2 in opset %3"_s.arg(counted(std::ssize(operands), u"input"_s))
            .arg(version->inputs.size())
            .arg(opset);
    for (const std::size_t position : version->requiredInputs) {
        if (position >= operands.size() || message->input(static_cast<int>(position)).empty()) {
            // Resize 11 requires inputs that it also tells the writer to leave out.
            if (position == 0 || op != u"Resize" || version->since != 11)
                return u"its input %1 is missing"_s.arg(version->inputAt(position));
        }
    }
    if (version->mostOutputs >= 0 && results.count > static_cast<Index>(version->mostOutputs))
        return u"it has %1 outputs, and gives at most %2"_s.arg(results.count).arg(version->mostOutputs);
    for (const onnx::AttributeProto& attribute : message->attribute()) {
        if (!version->attributes.contains(attribute.name()) && !attribute.name().starts_with("__"))
            return u"it has no attribute %1 in opset %2"_s.arg(quotedName(attribute.name()), QString::number(opset));
    }
    for (const std::string& name : version->requiredAttributes) {
        if (std::ranges::none_of(message->attribute(), [&](const auto& each) { return each.name() == name; }))
            return u"its attribute %1 is missing"_s.arg(printable(name));
    }
    return {};
}

LinkedModel linkModel(const onnx::ModelProto& model, const MessageRecords& records)
{
    return Linker(records).link(model);
}

std::int64_t standardOpsetOf(const onnx::ModelProto& model)
{
    return opsetsOf(model)[""];
}

} // namespace irscope::onnx_format
