#include "model/formats/onnx/export/model_writer.h"

#include "model/formats/onnx/data_types.h"
#include "model/program/ops/creation.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <memory_resource>
#include <unordered_map>

namespace irscope::onnx_export {
namespace {

/// The oldest that has opset 17.
constexpr int kIrVersion = 8;
/// A literal of no more elements is named after them.
constexpr std::int64_t kMostElementsInName = 8;

/// Which of a source node's ONNX nodes bears its name: the last of the highest rank.
int rankAsPrincipal(std::string_view type)
{
    if (isLayerOrControl(type))
        return type == "Loop" ? 4 : 3;
    const bool adapts = type == "Cast" || type == "Reshape" || type == "Squeeze" || type == "Unsqueeze";
    return type == "Transpose" ? 0 : adapts ? 1 : 2;
}

class NameTable {
public:
    explicit NameTable(std::size_t expectedCount) { m_nextNumbers.reserve(expectedCount); }

    bool contains(const std::string& name) const { return m_nextNumbers.contains(name); }

    /// The name itself if it is free, and else with a number.
    std::string claim(const std::string& name)
    {
        const auto [entry, isNew] = m_nextNumbers.try_emplace(name, 2);
        if (isNew)
            return name;
        for (int& number = entry->second;;) {
            std::string numbered = name + '_' + std::to_string(number++);
            if (m_nextNumbers.try_emplace(numbered, 2).second)
                return numbered;
        }
    }

private:
    std::pmr::monotonic_buffer_resource m_memory;
    std::pmr::unordered_map<std::string, int> m_nextNumbers{&m_memory};
};

void describe(onnx::ValueInfoProto& info, const std::string& name, const Type& type)
{
    info.set_name(name);
    onnx::TypeProto::Tensor& tensor = *info.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(onnx_format::dataTypeOf(carrierOf(type.dtype)));
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const Dim& extent : type.shape) {
        onnx::TensorShapeProto::Dimension& dimension = *shape.add_dim();
        if (const std::optional<std::int64_t> size = extent.number())
            dimension.set_dim_value(*size);
        else if (extent.isNamed())
            dimension.set_dim_param(extent.text().toStdString());
    }
}

void writeAttribute(onnx::AttributeProto& proto, const NodeAttribute& attribute)
{
    proto.set_name(attribute.name);
    if (const auto* integer = std::get_if<std::int64_t>(&attribute.value)) {
        proto.set_type(onnx::AttributeProto::INT);
        proto.set_i(*integer);
    } else if (const auto* real = std::get_if<float>(&attribute.value)) {
        proto.set_type(onnx::AttributeProto::FLOAT);
        proto.set_f(*real);
    } else if (const auto* integers = std::get_if<Ints>(&attribute.value)) {
        proto.set_type(onnx::AttributeProto::INTS);
        proto.mutable_ints()->Add(integers->begin(), integers->end());
    } else {
        proto.set_type(onnx::AttributeProto::STRING);
        proto.set_s(std::get<const char*>(attribute.value));
    }
}

/// The same for two constants only if they have the same elements. A stored tensor is known by its place.
std::string constantKeyOf(const Operator& op, const Type& type)
{
    std::string key(1, static_cast<char>(type.dtype.id()));
    const auto addNumbers = [&](const Ints& numbers) {
        for (const std::int64_t number : numbers)
            key += std::to_string(number) + ',';
        key += ';';
    };
    addNumbers(sizesOf(type.shape).value_or(Ints()));
    if (const auto* literal = op.as<Literal>())
        return key.append(1, '=').append(literal->array.data<char>(),
                                         literal->array.size() * Array::elementBytes(type.dtype));
    const auto* view = op.as<passes::PermutedConstant>();
    const Tensor& stored = view ? *view->stored : *op.as<Constant>()->tensor;
    addNumbers({std::bit_cast<std::intptr_t>(stored.stored.data()), static_cast<std::int64_t>(stored.offset)});
    if (view) {
        addNumbers(stored.shape);
        addNumbers(view->permutation);
    }
    return key;
}

/// "float32_0.5", "int64[1,-1]".
QString nameOfElements(const Array& array)
{
    QStringList elements;
    for (std::int64_t at = 0; at < array.size(); ++at)
        elements << array.textAt(at);
    return array.dtype().name() + (array.shape().empty() ? u'_' + elements.front() : u'[' + elements.join(u',') + u']');
}

onnx_format::HeldInitializer initializerOf(std::string name, const std::shared_ptr<const Operator>& op,
                                           const Type& type)
{
    const DType carrier = carrierOf(type.dtype);
    if (carrier == type.dtype && !op->as<passes::PermutedConstant>())
        return {std::move(name), passes::tensorOf(*op)};
    return {std::move(name), {.dtype = carrier.name(), .shape = sizesOf(type.shape).value_or(Ints())}, [op, carrier] {
                Progress unwatched;
                const Tensor tensor = passes::tensorOf(*op);
                return DType::parse(tensor.dtype) == carrier ? tensor
                                                             : Array::of(tensor, unwatched).cast(carrier).toTensor();
            }};
}

class ModelWriter {
public:
    ModelWriter(const LoweredProgram& lowered, const std::function<QString(Index)>& idOf, Progress& progress)
        : m_program(lowered.program)
        , m_resultTypes(lowered.resultTypes)
        , m_idOf(idOf)
        , m_progress(progress)
        , m_tensorNames(m_program.values.size())
        , m_nodeNames(m_program.operations.size())
        , m_names(m_program.values.size())
        , m_regionOfValue(m_program.values.size(), kNone)
    {
    }

    WrittenModel write() &&
    {
        const auto arena = std::make_shared<google::protobuf::Arena>();
        const std::shared_ptr<onnx::ModelProto> model(
            arena, google::protobuf::Arena::CreateMessage<onnx::ModelProto>(arena.get()));
        model->set_ir_version(kIrVersion);
        model->set_producer_name("irscope");
        model->add_opset_import()->set_version(kOpset);
        model->mutable_opset_import(0)->set_domain("");

        // In the order of their claim to a name.
        const std::vector<Index> order = m_program.operationsIn(m_program.entry());
        nameInputs();
        for (const bool takesNamed : {true, false}) {
            for (const Index index : order) {
                const Operation& operation = m_program.operations[index];
                if (!operation.op->as<OnnxNode>()
                    && m_program.values[operation.results[0]].name.isEmpty() != takesNamed)
                    addInitializer(operation);
            }
        }
        chooseNameBearers(order);
        const QString& name = m_program.entry().name;
        writeGraph(*model->mutable_graph(), name.isEmpty() ? "main" : name.toStdString(), m_program.functions.front());
        m_written.document = std::make_shared<const onnx_format::OnnxDocument>(model, std::move(m_initializers));
        return std::move(m_written);
    }

private:
    /// Of a source node's operations, one has its name, and the last gives its name to a tensor.
    struct NameBearers {
        int rank = 0;
        Index principal = kNone;
        Index last = kNone;
    };

    NameBearers& bearersOf(Index record)
    {
        const Index place = record == kNone ? 0 : record + 1;
        if (place >= m_bearers.size())
            m_bearers.resize(place + 1);
        return m_bearers[place];
    }

    std::string idOr(Index record, const char* otherwise) const
    {
        const QString id = m_idOf(record);
        return id.isEmpty() ? otherwise : id.toStdString();
    }

    void nameInputs()
    {
        int position = 0;
        for (const Index argument : m_program.entry().arguments) {
            const SsaValue& input = m_program.values[argument];
            const std::string name = input.name.toStdString();
            m_names[argument] =
                m_tensorNames.claim(name.empty() || m_tensorNames.contains(name) ? idOr(input.record, "input") : name);
            m_written.inputs.insert(input.record, position++);
        }
    }

    void addInitializer(const Operation& operation)
    {
        m_progress.poll();
        const SsaValue& value = m_program.values[operation.results[0]];
        const auto [known, isNew] = m_initializerOf.try_emplace(constantKeyOf(*operation.op, value.type),
                                                                static_cast<int>(m_initializers.size()));
        const auto* literal = operation.op->as<Literal>();
        if (isNew) {
            std::string name = value.name.toStdString();
            if (name.empty() && literal && literal->array.size() <= kMostElementsInName)
                name = nameOfElements(literal->array).toStdString();
            else if (name.empty())
                name = idOr(operation.record, "constant") + (literal ? "/values" : "");
            m_initializers.push_back(initializerOf(m_tensorNames.claim(name), operation.op, value.type));
        }
        m_names[operation.results[0]] = m_initializers[known->second].name;
        m_written.initializers.insert(operation.record, known->second);
    }

    void chooseNameBearers(const std::vector<Index>& order)
    {
        for (const Index index : order) {
            const Operation& operation = m_program.operations[index];
            if (const auto* node = operation.op->as<OnnxNode>()) {
                NameBearers& bearers = bearersOf(operation.record);
                const int rank = rankAsPrincipal(node->type);
                bearers = rank >= bearers.rank ? NameBearers{rank, index, index}
                                               : NameBearers{bearers.rank, bearers.principal, index};
            }
        }
    }

    void writeNode(onnx::NodeProto& proto, Index index)
    {
        const Operation& operation = m_program.operations[index];
        const OnnxNode& node = *operation.op->as<OnnxNode>();
        const NameBearers bearers = bearersOf(operation.record);
        const bool isPrincipal = bearers.principal == index;
        const std::string id = idOr(operation.record, "node");
        proto.set_name(m_nodeNames.claim(isPrincipal ? id : id + '/' + node.type));
        proto.set_op_type(node.type);
        unsigned omitted = node.omittedInputs;
        for (const Index operand : operation.operands) {
            for (; omitted % 2; omitted /= 2)
                proto.add_input();
            omitted /= 2;
            proto.add_input(m_names[operand]);
        }
        for (const Index result : operation.results) {
            if (const QString& own = m_program.values[result].name; m_names[result].empty())
                m_names[result] = m_tensorNames.claim(!own.isEmpty()          ? own.toStdString()
                                                      : bearers.last == index ? id
                                                                              : id + '/' + node.type);
            proto.add_output(m_names[result]);
        }
        for (const NodeAttribute& attribute : node.attributes)
            writeAttribute(*proto.add_attribute(), attribute);
        m_written.parts.push_back({operation.record, &proto, isPrincipal});
        for (std::size_t position = 0; position < operation.regions.size(); ++position) {
            onnx::AttributeProto& attribute = *proto.add_attribute();
            attribute.set_name(operation.regions.size() == 1 ? "body" : position == 0 ? "then_branch" : "else_branch");
            attribute.set_type(onnx::AttributeProto::GRAPH);
            writeGraph(*attribute.mutable_g(), proto.name() + '/' + attribute.name(), operation.regions[position]);
        }
    }

    /// The lowering has bounded the depth.
    void writeGraph(onnx::GraphProto& graph, const std::string& name, Index index)
    {
        const Region& region = m_program.regions[index];
        const bool isMain = index == m_program.functions.front();
        graph.set_name(name);
        for (const Index argument : region.arguments) {
            if (!isMain)
                m_names[argument] = m_tensorNames.claim(name + "/input_" + std::to_string(graph.input_size()));
            describe(*graph.add_input(), m_names[argument], m_program.values[argument].type);
        }
        for (const Index operation : region.operations) {
            for (const Index value : m_program.operations[operation].results)
                m_regionOfValue[value] = index;
        }
        // An output must be that of one of the graph's own nodes, and no other output's.
        std::vector<std::pair<Index, std::string>> copies;
        for (const Index result : region.results) {
            const SsaValue& value = m_program.values[result];
            const bool isOwn = m_regionOfValue[result] == index && m_names[result].empty();
            const std::string usual = (isMain ? "output_" : name + "/output_") + std::to_string(graph.output_size());
            const std::string output =
                m_tensorNames.claim(isOwn && !value.name.isEmpty() ? value.name.toStdString() : usual);
            const Type& type = isMain ? m_resultTypes[graph.output_size()] : value.type;
            describe(*graph.add_output(), output, type);
            if (isOwn)
                m_names[result] = output;
            else
                copies.emplace_back(result, output);
        }
        for (const Index operation : region.operations) {
            m_progress.poll();
            if (m_program.operations[operation].op->as<OnnxNode>())
                writeNode(*graph.add_node(), operation);
        }
        for (const auto& [value, output] : copies) {
            onnx::NodeProto& copy = *graph.add_node();
            copy.set_name(m_nodeNames.claim(output));
            copy.set_op_type("Identity");
            copy.add_input(m_names[value]);
            copy.add_output(output);
        }
    }

    const Program& m_program;
    const Types& m_resultTypes;
    const std::function<QString(Index)>& m_idOf;
    Progress& m_progress;
    WrittenModel m_written;
    std::vector<onnx_format::HeldInitializer> m_initializers;
    std::unordered_map<std::string, int> m_initializerOf;
    std::vector<NameBearers> m_bearers; ///< see bearersOf()
    NameTable m_tensorNames;
    NameTable m_nodeNames;
    std::vector<std::string> m_names; ///< by value
    std::vector<Index> m_regionOfValue;
};

} // namespace

bool isLayerOrControl(std::string_view type)
{
    return type.starts_with("Conv") || type.starts_with("MatMul") || type.ends_with("Pool") || type == "Gemm"
           || type == "If" || type == "Loop";
}

WrittenModel writeModel(const LoweredProgram& lowered, const std::function<QString(Index record)>& idOf,
                        Progress& progress)
{
    return ModelWriter(lowered, idOf, progress).write();
}

} // namespace irscope::onnx_export
