#include "model/formats/mlir/drawing.h"

#include "model/formats/mlir/attribute_values.h"
#include "model/formats/mlir/constants.h"
#include "model/formats/mlir/scanner.h"
#include "model/formats/mlir/tosa_spellings.h"
#include "model/graph/graph_builder.h"

#include <algorithm>

namespace irscope::mlir {
namespace {

constexpr qsizetype kLongestTypeText = 400;
constexpr qsizetype kMostDialectsNamed = 8;

QString typeTextOf(const Type& type)
{
    return elided(decodedText(type.text.substr(0, 4 * kLongestTypeText)).simplified(), kLongestTypeText);
}

ValueType neutralTypeOf(const Type& type)
{
    const std::vector<std::int64_t> sizes = type.shape.value_or(std::vector<std::int64_t>());
    if (type.kind == Type::Kind::Shape)
        return ValueType::other(u"shape[%1]"_s.arg(sizes.front()));
    if (type.kind != Type::Kind::Tensor && type.kind != Type::Kind::Buffer)
        return ValueType::other(typeTextOf(type));
    ValueType neutral =
        ValueType::tensor(type.dtype == DType::Unknown ? typeTextOf({.text = type.element}) : type.dtype.name(), sizes);
    if (!type.shape)
        neutral.shape.reset();
    if (type.kind == Type::Kind::Buffer)
        neutral.layout = decodedText(Scanner(type.text).word());
    return neutral;
}

/// The two that every module is made of are no operators. Another dialect's functions and returns are.
bool isCounted(const Operation& operation)
{
    return operation.role != Role::Module && operation.name != "func.func" && operation.name != "func.return";
}

class TextDrawer {
public:
    TextDrawer(const Module& module, Progress& progress)
        : m_module(module)
        , m_progress(progress)
        , m_functions(module.regions.size(), kNone)
        , m_nodes(module.operations.size(), kNone)
        , m_values(module.values.size(), kNone)
        , m_types(module.types.size(), kNone)
    {
    }

    Graph draw(std::vector<Diagnostic>& notes) &&
    {
        m_progress.beginStage(u"Building the graph"_s);
        const auto count = static_cast<Index>(m_module.operations.size());
        for (Index index = 0; index < count; ++index) {
            m_progress.report(index, count);
            addOperation(index);
        }
        const Index entry = m_module.entryFunction();
        const Index entryRegion = entry == kNone ? kNone : m_module.operations[entry].regions.front();
        // The entry first, so that its results are output_0 and so on.
        for (const bool isOfEntry : {true, false}) {
            for (Index index = 0; index < count; ++index) {
                m_progress.poll();
                if ((m_module.blocks[m_module.operations[index].block].region == entryRegion) == isOfEntry)
                    connect(index);
            }
        }
        for (const auto& [node, branches] : m_branchesTo)
            m_builder.setOperands(node, branches);
        if (count > 0 && m_module.operations.front().role == Role::Module)
            m_builder.graph().modelAttributes = attributesOf(m_module.operations.front());
        if (entry != kNone)
            m_builder.graph().entry = m_functions[entryRegion];
        addNotes(notes);
        return std::move(m_builder).finish(m_progress);
    }

private:
    /// What all operations of one name share.
    struct Kind {
        QString name;
        const tosa::Definition* definition = nullptr;
    };

    const QString& textOf(std::string_view name)
    {
        const auto [known, isNew] = m_texts.try_emplace(name);
        return isNew ? known->second = decodedText(unquoted(name)) : known->second;
    }

    const Kind& kindOf(const Operation& operation)
    {
        const auto [known, isNew] = m_kinds.try_emplace(operation.name);
        if (isNew)
            known->second = {decodedText(operation.name), tosaSpellingOf(operation.name).definition};
        return known->second;
    }

    Range attributesOf(const Operation& operation)
    {
        std::vector<Attribute> attributes;
        attributes.reserve(operation.attributes.count);
        const bool hasTensor = operation.constant != kNone && m_module.constants[operation.constant].tensor;
        for (const NamedAttribute& it : m_module.attributesOf(operation)) {
            if (hasTensor && holdsElements(m_module, it))
                continue;
            attributes.push_back({textOf(it.name), it.name == kSyntaxAttribute ? AttributeValue{decodedText(it.text)}
                                                                               : valueOf(m_module, it.text)});
            if (operation.name.starts_with("tosa.") && isTosaDefault(attributes.back()))
                attributes.pop_back();
        }
        if (operation.constant != kNone && m_module.constants[operation.constant].isElided)
            attributes.push_back({u"data"_s, {u"missing"_s}});
        if (!operation.symbol.empty() && operation.role != Role::Function && operation.role != Role::Call)
            attributes.push_back({u"symbol"_s, {decodedText(operation.symbol)}});
        return m_builder.addAttributes(std::move(attributes));
    }

    void setType(Index graphValue, Index type)
    {
        if (type == kNone)
            return;
        const Type& it = m_module.types[type];
        if (m_types[type] == kNone)
            m_types[type] = m_builder.addType(neutralTypeOf(it));
        const Range more = it.saysMore ? m_builder.addAttributes({{u"type"_s, {typeTextOf(it)}}}) : Range();
        m_builder.graph().values[graphValue].type = m_types[type];
        m_builder.graph().values[graphValue].attributes = more;
    }

    void addValues(Range values, Index node)
    {
        for (Index position = 0; position < values.count; ++position) {
            const Index value = values.first + position;
            m_values[value] = m_builder.resultOf(node, position);
            m_builder.graph().values[m_values[value]].name = m_module.nameOf(value);
            setType(m_values[value], m_module.values[value].type);
        }
    }

    /// "%conv1" names its node. "%12" does not, since the next pass numbers the values anew.
    QString nodeNameOf(Range values) const
    {
        const std::string_view name = values.count ? m_module.values[values.first].name : std::string_view();
        return name.size() > 1 && !isDigit(name[1]) ? decodedText(name.substr(1)) : QString();
    }

    /// A module has a function of its own only if it holds more than functions.
    Index functionOf(Index region)
    {
        if (m_functions[region] == kNone)
            m_functions[region] =
                m_builder.addFunction({.name = u"module"_s, .record = m_module.regions[region].owner});
        return m_functions[region];
    }

    /// Each later block is a node that takes the branches to it, and gives its arguments.
    void addBlocks(Index region)
    {
        const Range arguments = m_module.entryOf(region).arguments;
        for (Index value = arguments.first; value < arguments.first + arguments.count; ++value) {
            addValues({value, 1}, m_builder.addNode({.kind = NodeKind::Input,
                                                     .function = functionOf(region),
                                                     .record = m_module.recordOf(value),
                                                     .name = m_module.nameOf(value).mid(1)}));
        }
        for (const Index index : std::span(m_module.regions[region].blocks).subspan(1)) {
            const Block& block = m_module.blocks[index];
            const Index node =
                m_builder.addNode({.kind = NodeKind::Structure,
                                   .function = functionOf(region),
                                   .record = block.arguments.count ? m_module.recordOf(block.arguments.first) : kNone,
                                   .op = u"block"_s,
                                   .label = decodedText(block.label)},
                                  block.arguments.count);
            addValues(block.arguments, node);
            m_blocks.emplace(std::pair(region, block.label), node);
        }
    }

    static QString regionNameOf(const Operation& operation, std::size_t position)
    {
        const bool isPair = operation.role == Role::Control && operation.regions.size() == 2;
        if (isPair && lastPartOf(operation.name).starts_with("while"))
            return position ? u"body"_s : u"condition"_s;
        if (isPair && (operation.name.ends_with("if") || operation.name.ends_with("If")))
            return position ? u"else"_s : u"then"_s;
        return decodedText(lastPartOf(operation.name)) + u"_body"_s;
    }

    /// Whether its operands are the results of its region. Of several returns, that is the last.
    bool givesResults(Index index) const
    {
        const Operation& it = m_module.operations[index];
        const Block& block = m_module.blocks[it.block];
        if (it.role != Role::Terminator || it.operands.count == 0 || block.operations.back() != index)
            return false;
        const std::vector<Index>& blocks = m_module.regions[block.region].blocks;
        const auto last = std::find_if(blocks.rbegin(), blocks.rend(), [&](Index other) {
            const std::vector<Index>& all = m_module.blocks[other].operations;
            return !all.empty() && m_module.operations[all.back()].role == Role::Terminator;
        });
        return *last == it.block;
    }

    static NodeKind nodeKindOf(const Operation& operation)
    {
        switch (operation.role) {
        case Role::Call:
            return NodeKind::Call;
        case Role::Constant:
            return NodeKind::Constant;
        case Role::Control:
            return NodeKind::Control;
        case Role::Plain:
            return operation.declaredType == kNone && operation.constant == kNone ? NodeKind::Operator
                                                                                  : NodeKind::Structure;
        default:
            return NodeKind::Structure;
        }
    }

    void addNode(Index index)
    {
        const Operation& it = m_module.operations[index];
        const bool isGlobal = it.results.count == 0 && (it.declaredType != kNone || it.constant != kNone);
        Node node{.kind = nodeKindOf(it),
                  .isFileOperator = isCounted(it),
                  .function = functionOf(m_module.blocks[it.block].region),
                  .record = index,
                  .name = nodeNameOf(it.results),
                  .op = kindOf(it).name,
                  .attributes = it.role == Role::Function ? Range() : attributesOf(it)};
        if (it.role == Role::Call || it.role == Role::Function || isGlobal)
            node.label = decodedText(it.symbol);
        const auto branches = static_cast<Index>(it.successors.size());
        const Index added = m_nodes[index] = m_builder.addNode(std::move(node), it.results.count + branches + isGlobal);
        addValues(it.results, added);
        for (Index branch = 0; branch < branches; ++branch) {
            const Index type = m_builder.addType(ValueType::other(u"branch"_s));
            m_builder.graph().values[m_builder.resultOf(added, it.results.count + branch)].type = type;
        }
        if (isGlobal)
            setType(m_builder.resultOf(added), it.declaredType);
        if (it.constant == kNone)
            return;
        const Constant& constant = m_module.constants[it.constant];
        Value& value = m_builder.graph().values[m_builder.resultOf(added)];
        value.tensor = constant.tensor;
        if (value.type == kNone && !constant.type.text.empty())
            value.type = m_builder.addType(neutralTypeOf(constant.type));
    }

    void addOperation(Index index)
    {
        const Operation& it = m_module.operations[index];
        if (!givesResults(index)
            && (isCounted(it) || (it.role == Role::Terminator && it.operands.count > 0) || it.role == Role::Plain))
            addNode(index);
        const Index outer = m_module.blocks[it.block].region;
        for (std::size_t position = 0; position < it.regions.size(); ++position) {
            const Index region = it.regions[position];
            if (it.role == Role::Function)
                m_functions[region] = m_builder.addFunction(
                    {.name = decodedText(it.symbol), .record = index, .attributes = attributesOf(it)});
            else if (it.role != Role::Module)
                m_functions[region] = m_builder.addFunction(
                    {.name = regionNameOf(it, position), .kind = FunctionKind::Region, .record = index});
            else if (const Index owner = m_module.regions[outer].owner;
                     owner != kNone && m_module.operations[owner].role != Role::Module)
                m_functions[region] = m_functions[outer];
            addBlocks(region);
        }
    }

    Index graphValueOf(const Use& use) const { return use.value == kNone ? kNone : m_values[use.value]; }

    void addOutputs(Index index)
    {
        const Operation& it = m_module.operations[index];
        for (const Use& use : m_module.operandsOf(it)) {
            const Index node =
                m_builder.addOutput(functionOf(m_module.blocks[it.block].region), graphValueOf(use), {}, index);
            // The first stands for the terminator among the operators.
            if (isCounted(it) && &use == m_module.operandsOf(it).data()) {
                m_builder.graph().nodes[node].op = kindOf(it).name;
                m_builder.graph().nodes[node].isFileOperator = true;
            }
        }
    }

    void connect(Index index)
    {
        const Operation& it = m_module.operations[index];
        const Index node = m_nodes[index];
        if (node == kNone)
            return givesResults(index) ? addOutputs(index) : void();
        const tosa::Definition* definition = it.name.starts_with("tosa.") ? kindOf(it).definition : nullptr;
        const auto* signature = !definition ? nullptr : definition->from1 ? &definition->from1 : &definition->before1;
        m_operands.clear();
        for (const Use& use : m_module.operandsOf(it)) {
            const tosa::Role* role =
                signature && *signature ? tosa::Signature::roleAt((*signature)->operands, m_operands.size()) : nullptr;
            m_operands.push_back({graphValueOf(use), role ? textOf(role->name) : QString()});
        }
        m_builder.setOperands(node, m_operands);

        const Index callee = it.role == Role::Call ? m_module.declarationOf(it) : kNone;
        const bool calls = callee != kNone && m_module.operations[callee].role == Role::Function;
        std::vector<Index> bodies = (calls ? m_module.operations[callee] : it).regions;
        for (Index& body : bodies)
            body = m_functions[body];
        m_builder.setBodies(node, bodies);
        for (Index branch = 0; branch < it.successors.size(); ++branch) {
            const auto target = m_blocks.find({m_module.blocks[it.block].region, it.successors[branch]});
            if (target != m_blocks.end())
                m_branchesTo[target->second].push_back({m_builder.resultOf(node, it.results.count + branch)});
        }
    }

    void addNotes(std::vector<Diagnostic>& notes)
    {
        QStringList dialects;
        qint64 foreign = 0;
        qint64 custom = 0;
        qint64 missing = 0;
        qint64 undecoded = 0;
        Index firstMissing = kNone;
        for (Index index = 0; index < m_module.operations.size(); ++index) {
            const Operation& it = m_module.operations[index];
            if (it.constant != kNone && !m_module.constants[it.constant].gap.isEmpty()) {
                ++(m_module.constants[it.constant].isElided ? missing : undecoded);
                firstMissing = std::min(firstMissing, index);
            }
            const bool computes = it.role == Role::Plain || it.role == Role::Control || it.role == Role::Constant;
            if (!computes || kindOf(it).definition)
                continue;
            ++foreign;
            custom += !it.isGeneric;
            const QString& name = kindOf(it).name;
            const QString dialect = name.startsWith(u"tosa."_s) ? name : name.left(name.indexOf(u'.'));
            if (dialects.size() <= kMostDialectsNamed && !dialects.contains(dialect))
                dialects << dialect;
        }
        if (dialects.size() > kMostDialectsNamed)
            dialects.last() = u"others"_s;
        const auto note = [&](qint64 count, const QString& text, const QString& noun, Index record = kNone) {
            if (count > 0)
                notes.push_back({Severity::Note, {}, text.arg(counted(count, noun)), record});
        };
        if (foreign > 0)
            notes.push_back({Severity::Note,
                             {},
                             u"the meaning of %1 (%2) is skipped, since irscope understands only TOSA"_s.arg(
                                 counted(foreign, u"operation"_s), printable(dialects.join(u", "_s)))});
        note(custom,
             u"the custom form of %1 is read without its dialect's grammar, so a type or an attribute may be "
             "missing or misplaced"_s,
             u"operation"_s);
        note(missing, u"the text lacks the data of %1"_s, u"constant"_s, firstMissing);
        note(undecoded, u"the data of %1 is not decoded"_s, u"constant"_s, firstMissing);
    }

    const Module& m_module;
    Progress& m_progress;
    GraphBuilder m_builder;
    std::vector<Index> m_functions; ///< by region
    std::vector<Index> m_nodes;     ///< by operation
    std::vector<Index> m_values;
    std::vector<Index> m_types;
    std::vector<Operand> m_operands;
    std::map<std::pair<Index, std::string_view>, Index> m_blocks; ///< nodes by region and label
    std::map<Index, std::vector<Operand>> m_branchesTo;
    std::unordered_map<std::string_view, Kind> m_kinds;
    std::unordered_map<std::string_view, QString> m_texts;
};

} // namespace

Graph drawText(const Module& module, std::vector<Diagnostic>& notes, Progress& progress)
{
    return TextDrawer(module, progress).draw(notes);
}

} // namespace irscope::mlir
