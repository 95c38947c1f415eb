#include "model/core/failure.h"
#include "model/formats/tbe/attribute_types.h"
#include "model/formats/tbe/kernel_json.h"
#include "model/formats/tbe/kernel_request.h"

#include <algorithm>
#include <set>

namespace irscope::tbe {
namespace {

Json jsonOf(const QString& text)
{
    return text.toStdString();
}

Json jsonOf(const AttributeValue& value)
{
    const auto fromAlternative = []<typename T>(const T& alternative) -> Json {
        if constexpr (std::is_arithmetic_v<T>) {
            return alternative;
        } else if constexpr (std::is_same_v<T, QString>) {
            return jsonOf(alternative);
        } else if constexpr (std::is_same_v<T, AttributeValue::List>) {
            Json items = Json::array();
            for (const AttributeValue& item : alternative)
                items.push_back(jsonOf(item));
            return items;
        } else {
            return nullptr;
        }
    };
    return std::visit(fromAlternative, value.value);
}

Json dtypeJson(const QString& dtype)
{
    return dtype == "bool"_L1 ? Json("int8") : jsonOf(dtype);
}

/// A slot with its tensors: none if it is absent, and several only if it is dynamic.
struct FilledSlot {
    const Slot& slot;
    std::vector<const TensorRequest*> tensors;

    bool isDynamic() const { return slot.paramType == ParamType::Dynamic; }
};

std::vector<FilledSlot> fillSlots(const std::vector<Slot>& places, const TensorRequests& tensors)
{
    const std::vector<const Slot*> slotOf = slotsOfTensors(places, tensors.size());
    if (slotOf.size() < tensors.size())
        throw Failure(u"%1 do not fit in %2"_s.arg(counted(std::ssize(tensors), u"tensor"_s),
                                                   counted(std::ssize(places), u"slot"_s)));
    std::vector<FilledSlot> filled;
    std::size_t next = 0;
    for (const Slot& slot : places) {
        filled.push_back({slot});
        for (; next < slotOf.size() && slotOf[next] == &slot; ++next) {
            if (const std::optional<TensorRequest>& tensor = tensors[next])
                filled.back().tensors.push_back(&*tensor);
        }
        if (filled.back().tensors.empty() && slot.paramType != ParamType::Optional)
            throw Failure(u"the tensor \"%1\" is missing"_s.arg(slot.name));
    }
    return filled;
}

/// The fields that a tensor has in every kind of kernel.
Json commonDescriptor(const TensorRequest& tensor, const Slot& slot, const QString& name)
{
    Json descriptor = descriptorConstants();
    descriptor["name"] = jsonOf(name);
    descriptor["dtype"] = descriptor["data_type"] = dtypeJson(tensor.dtype);
    descriptor["ori_format"] = "NCHW";
    descriptor["ori_shape"] = tensor.shape.empty() ? Shape{1} : tensor.shape;
    descriptor["format"] = jsonOf(tensor.format);
    descriptor["shape"] = deviceShape(tensor.shape, tensor.format, tensor.groups, slot.shortShapeAxes);
    if (slot.carriesValue && tensor.constant) {
        const auto elements = asElements(*tensor.constant, tensor.dtype);
        if (!elements)
            throw Failure(u"the constant \"%1\" cannot be written as %2"_s.arg(slot.name, printable(tensor.dtype)));
        descriptor["const_value"] = jsonOf(AttributeValue{*elements});
        descriptor["const_value_dtype"] = jsonOf(tensor.dtype);
    }
    return descriptor;
}

Json absentDescriptor(const QString& name)
{
    return {{"data_type", 0}, {"name", jsonOf(name)}, {"shape", "NULL"}};
}

Json dataEntry(const Json& name, Json descriptors)
{
    return {{"type", "Data"}, {"name", name}, {"output_desc", std::move(descriptors)}};
}

Json attributeJson(const AttributeSpec& spec, const AttributeValue* given)
{
    const AttributeValue& value = given && !given->isNull() ? *given : spec.defaultValue;
    Json attribute{{"name", jsonOf(spec.name)}, {"valid", !value.isNull()}};
    if (value.isNull())
        return attribute;
    const std::optional<AttributeValue> typed = asAttributeType(value, spec.dtype);
    if (!typed)
        throw Failure(u"the attribute \"%1\" cannot be %2 as %3"_s.arg(spec.name, printable(value.text()), spec.dtype));
    attribute["dtype"] = jsonOf(spec.dtype);
    attribute["value"] = typed->text() == "FracZ"_L1 ? Json("FRACTAL_Z") : jsonOf(*typed);
    return attribute;
}

void addAttributes(const NodeRequest& node, Json& entry)
{
    for (const Attribute& given : node.attributes) {
        if (std::ranges::find(node.op->attributes, given.name, &AttributeSpec::name) == node.op->attributes.end())
            throw Failure(u"%1 has no attribute \"%2\""_s.arg(node.op->name, printable(given.name)));
    }
    for (const AttributeSpec& spec : node.op->attributes) {
        Json attribute = attributeJson(spec, findAttribute(node.attributes, spec.name));
        if (attribute.contains("value") && spec.name != "isRef"_L1)
            entry["attr_desc"].push_back(attribute["value"]);
        entry["attrs"].push_back(std::move(attribute));
    }
}

/// Writes all that single-operator and fusion kernels have in common.
class KernelCreator {
public:
    explicit KernelCreator(const KernelRequest& request)
        : m_request(request)
    {
    }
    virtual ~KernelCreator() = default;

    CreatedKernel create()
    {
        Json kernel = {{"SocInfo", socInfo()}, {"graph_name", ""}, {"l1_size", -1}, {"op_list", entries()}};
        QStringList functions;
        for (const NodeRequest& node : m_request.nodes)
            functions << node.op->functionName;
        CreatedKernel created{.hashInput = hashInput(kernel, m_request.rule)};
        created.hash = hashBytes(created.hashInput);
        created.name = kernelName(isFusion(), functions, created.hash, QString::number(m_request.deviceId));

        kernel["fusion_op_name"] = jsonOf(created.name);
        kernel["full_name"] = jsonOf(fullName());
        kernel["scope_id"] = isFusion() ? std::int64_t{m_request.scopeId} : -1;
        for (Json& entry : kernel["op_list"]) {
            if (entry.contains("func_name")) {
                entry["op_name"] = jsonOf(created.name);
                entry["ori_name"] = Json::array({jsonOf(fullName())});
            }
        }
        const Json envelope = {{"job_content", std::move(kernel)},
                               {"job_id", 1},
                               {"job_type", isFusion() ? "FusionOpCompile" : "Compile"},
                               {"source_id", m_request.deviceId}};
        created.json = QByteArray::fromStdString(envelope.dump(4) + '\n');
        return created;
    }

protected:
    virtual QString fullName() const = 0;
    /// Also appends the Data entries that the inputs need.
    virtual Json inputDescriptors(const NodeRequest& node, Json& dataEntries) = 0;
    virtual Json outputDescriptors(const NodeRequest& node) const = 0;
    virtual void addOwnFields(Json& /*entry*/) const {}

    const KernelRequest& request() const { return m_request; }

    /// A tensor as a single operator and the pre-build describe it. Null stands for an absent one.
    Json slotDescriptor(const TensorRequest* tensor, const Slot& slot, const QString& name) const
    {
        static const std::array kParamTypes{"required", "optional", "dynamic"};
        Json descriptor = tensor ? commonDescriptor(*tensor, slot, name) : absentDescriptor(name);
        descriptor["param_type"] = kParamTypes.at(static_cast<std::size_t>(slot.paramType));
        descriptor["valid"] = tensor != nullptr;
        if (!tensor)
            return descriptor;
        Json& range = descriptor["range"] = Json::array();
        if (!tensor->shape.empty() || m_request.rule == HashRule::A) {
            for (const std::int64_t extent : deviceShape(tensor->shape, tensor->format))
                range.push_back(Json::array({extent, extent}));
        }
        return descriptor;
    }

    Json outputsBySlot(const NodeRequest& node) const
    {
        Json list = Json::array();
        for (const FilledSlot& filled : fillSlots(node.op->outputs, node.outputs)) {
            Json members = Json::array();
            for (const TensorRequest* tensor : filled.tensors)
                members.push_back(slotDescriptor(tensor, filled.slot, filled.slot.name));
            if (members.empty()) {
                members.push_back(slotDescriptor(nullptr, filled.slot, filled.slot.name));
                members[0].erase("data_type");
            }
            list.push_back(filled.isDynamic() ? members : members[0]);
        }
        return list;
    }

private:
    bool isFusion() const { return m_request.nodes.size() > 1; }

    Json socInfo() const
    {
        Json soc = Json::parse(R"({"autoTilingMode": "NO_TUNE", "coreNum": "", "coreType": "", "l1Fusion": "false",
            "l2Fusion": "false", "l2Mode": "2", "mdl_bank_path": "", "offlineTune": false, "op_bank_path": "",
            "op_bank_update": false, "op_debug_dir": "./rank_0/", "op_debug_level": "0", "op_impl_mode": "",
            "op_impl_mode_list": [], "vector_fp_ceiling": ""})");
        soc["socVersion"] = jsonOf(m_request.socVersion);
        soc["deviceId"] = std::to_string(m_request.deviceId);
        return soc;
    }

    Json entries()
    {
        Json list = Json::array();
        std::vector<Json> computeEntries;
        for (const NodeRequest& node : m_request.nodes) {
            try {
                computeEntries.push_back(computeEntry(node, list));
            } catch (const Failure& failure) {
                throw Failure(printable(node.name), failure.diagnostic().message);
            }
        }
        for (Json& entry : computeEntries)
            list.push_back(std::move(entry));
        return list;
    }

    Json computeEntry(const NodeRequest& node, Json& dataEntries)
    {
        const OperatorSpec& op = *node.op;
        Json entry = {{"type", jsonOf(op.type)},
                      {"name", jsonOf(node.name)},
                      {"func_name", jsonOf(op.functionName)},
                      {"module_name", jsonOf(u"impl."_s + op.functionName)},
                      {"dynamic_compile_static", op.compilesStatically},
                      {"pattern", jsonOf(op.pattern)},
                      {"py_module_path", jsonOf(m_request.modulePath)},
                      {"int64mode", false},
                      {"unknown_shape", false}};
        if (m_request.rule == HashRule::B)
            entry["is_dynamic_impl"] = node.isDynamicImplementation;
        entry["input_desc"] = inputDescriptors(node, dataEntries);
        entry["output_desc"] = outputDescriptors(node);
        entry["output_data_desc"] = outputDataDescriptors(node, entry["output_desc"]);
        addAttributes(node, entry);
        addOwnFields(entry);
        return entry;
    }

    Json outputDataDescriptors(const NodeRequest& node, const Json& outputs) const
    {
        if (m_request.isPrebuilt) {
            Json list = outputsBySlot(node);
            forEachDescriptor(list, [](Json& descriptor) { eraseKeys(descriptor, {"name", "valid"}); });
            return list;
        }
        // MindSpore passes over a dynamic output here, since a list has no ori_shape.
        Json list = Json::array();
        for (const Json& descriptor : outputs) {
            if (descriptor.contains("ori_shape")) {
                list.push_back(descriptor);
                list.back().erase("name");
            }
        }
        return list;
    }

    const KernelRequest& m_request;
};

class SingleOperatorCreator final : public KernelCreator {
public:
    using KernelCreator::KernelCreator;

private:
    QString fullName() const override { return request().nodes.front().name; }

    Json inputDescriptors(const NodeRequest& node, Json& dataEntries) override
    {
        Json list = Json::array();
        for (const FilledSlot& filled : fillSlots(node.op->inputs, node.inputs)) {
            static const QStringList kSuffixes{u"_0"_s, u"_optional_"_s, u"_dynamic"_s};
            const QString name = filled.slot.name + kSuffixes[static_cast<int>(filled.slot.paramType)];
            Json members = Json::array();
            for (const TensorRequest* tensor : filled.tensors) {
                const QString own = filled.isDynamic() ? name + u'_' + QString::number(members.size()) : name;
                members.push_back(slotDescriptor(tensor, filled.slot, own));
            }
            if (members.empty())
                members.push_back(slotDescriptor(nullptr, filled.slot, name));
            list.push_back(filled.isDynamic() ? members : members[0]);
            dataEntries.push_back(dataEntry(jsonOf(name), std::move(members)));
        }
        return list;
    }

    Json outputDescriptors(const NodeRequest& node) const override { return outputsBySlot(node); }

    void addOwnFields(Json& entry) const override
    {
        entry["build_type"] = "accurately_build";
        entry["max_kernel_id"] = 10;
        entry["miss_support_info"] = "";
    }
};

class FusionCreator final : public KernelCreator {
public:
    explicit FusionCreator(const KernelRequest& scope)
        : KernelCreator(scope)
    {
        for (const NodeRequest& node : scope.nodes) {
            if (!m_nodeNames.insert(node.name).second)
                throw Failure(printable(node.name), u"two nodes of the scope have this name"_s);
            m_fullName += u'_' + node.op->name;
        }
        const auto flattens = [](const NodeRequest& node) { return node.op->flattensScopeInputs; };
        if (std::ranges::any_of(scope.nodes, flattens))
            std::ranges::for_each(scope.nodes, [&](const NodeRequest& node) { markFlattenedInputs(node); });
    }

private:
    static QString tensorName(const QString& producer, std::size_t output)
    {
        return output ? producer + u'_' + QString::number(output) : producer;
    }

    /// MindSpore marks the tensor, not its use, so each of its Data entries is flattened.
    void markFlattenedInputs(const NodeRequest& node)
    {
        const int wanted = node.op->flattenedInputs;
        int found = 0;
        for (const std::optional<TensorRequest>& input : node.inputs) {
            if (found != wanted && input && !m_nodeNames.contains(input->producer)) {
                m_flattened.insert(tensorName(input->producer, input->outputIndex));
                ++found;
            }
        }
        if (wanted != 0 && found == 0)
            throw Failure(printable(node.name),
                          u"in a scope with a convolution, MindSpore needs %1 to take an input from outside"_s.arg(
                              node.op->name));
    }

    static Json flattened(Json descriptor)
    {
        const auto shape = descriptor["shape"].get<Shape>();
        if (shape.size() == 5)
            descriptor["shape"] = Shape{shape[0], shape[1], checkedProduct({shape[2], shape[3]}), shape[4]};
        return descriptor;
    }

    QString fullName() const override { return m_fullName; }

    Json inputDescriptors(const NodeRequest& node, Json& dataEntries) override
    {
        Json list = Json::array();
        for (const FilledSlot& filled : fillSlots(node.op->inputs, node.inputs)) {
            if (filled.tensors.empty()) {
                list.push_back(absentDescriptor(u"optional_%1"_s.arg(m_absentCount++)));
                dataEntries.push_back(dataEntry(list.back()["name"], Json::array({list.back()})));
            }
            for (std::size_t position = 0; position < filled.tensors.size(); ++position) {
                const TensorRequest& tensor = *filled.tensors[position];
                const QString name = tensorName(tensor.producer, tensor.outputIndex);
                Json descriptor = commonDescriptor(tensor, filled.slot, name);
                descriptor["output_index"] = tensor.outputIndex;
                if (filled.isDynamic())
                    descriptor["dyn_index"] = position;
                if (!m_nodeNames.contains(name))
                    dataEntries.push_back(dataEntry(
                        jsonOf(name), Json::array({m_flattened.contains(name) ? flattened(descriptor) : descriptor})));
                list.push_back(std::move(descriptor));
            }
        }
        return list;
    }

    Json outputDescriptors(const NodeRequest& node) const override
    {
        const bool isLast = &node == &request().nodes.back();
        Json list = Json::array();
        std::vector<std::size_t> indices;
        for (const FilledSlot& filled : fillSlots(node.op->outputs, node.outputs)) {
            for (const TensorRequest* tensor : filled.tensors) {
                indices.insert(indices.end(), tensor->hasSeveralUsers && !isLast ? 2 : 1, list.size());
                list.push_back(commonDescriptor(*tensor, filled.slot, tensorName(node.name, list.size())));
            }
        }
        while (list.size() < indices.size()) {
            Json stub = descriptorConstants();
            stub["name"] = jsonOf(tensorName(node.name, list.size()));
            stub["shape"] = Json::array();
            stub["data_type"] = list.back()["data_type"];
            list.push_back(std::move(stub));
        }
        for (std::size_t position = 0; position < indices.size(); ++position)
            list[position]["output_index"] = indices[position];
        return list;
    }

    std::set<QString> m_nodeNames;
    QString m_fullName = u"FusionOp"_s;
    std::set<QString> m_flattened;
    int m_absentCount = 0;
};

} // namespace

CreatedKernel createKernel(const KernelRequest& request)
{
    if (request.nodes.empty() || std::ranges::count(request.nodes, nullptr, &NodeRequest::op) > 0)
        throw Failure(u"a kernel needs at least one node, each with an operator of the table"_s);
    if (request.rule != HashRule::A && request.rule != HashRule::B)
        throw Failure(u"kernels cannot be created by %1"_s.arg(ruleName(request.rule)));
    return request.nodes.size() == 1 ? SingleOperatorCreator(request).create() : FusionCreator(request).create();
}

} // namespace irscope::tbe
