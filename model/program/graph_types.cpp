#include "model/program/graph_types.h"

#include "model/graph/graph_builder.h"
#include "model/program/program.h"

#include <unordered_map>

namespace irscope::program {
namespace {

constexpr Index kNotConverted = kNone - 1;

class TypeConverter {
public:
    TypeConverter(GraphBuilder& builder, const Program& program)
        : m_builder(builder)
        , m_program(program)
        , m_ofTerm(program.terms.size(), kNotConverted)
    {
    }

    /// kNone if it is not known.
    Index typeOf(Index term)
    {
        if (m_ofTerm[term] == kNotConverted)
            m_ofTerm[term] = converted(term);
        return m_ofTerm[term];
    }

private:
    Index converted(Index term)
    {
        if (const auto* tensor = m_program.terms[term].as<Term::Tensor>())
            return converted(m_program.values[tensor->value].type);
        if (const auto* tuple = m_program.terms[term].as<Term::Tuple>()) {
            ValueType type{.kind = ValueType::Kind::Tuple, .fields = tuple->fields};
            for (Index& field : type.fields)
                field = typeOf(field);
            return m_builder.addType(std::move(type));
        }
        const QString text = m_program.typeText(term);
        return text == u"?" ? kNone : m_builder.addType(ValueType::other(text));
    }

    Index converted(const Type& type)
    {
        if (!type.isKnown())
            return kNone;
        // A few static shapes repeat thousands of times, and are told apart without their text.
        m_key.assign(1, static_cast<char>(type.dtype.id()));
        bool isStatic = true;
        for (const Dim& extent : type.shape) {
            const std::int64_t size = extent.number().value_or(-1);
            isStatic = isStatic && extent.isStatic();
            m_key.append(reinterpret_cast<const char*>(&size), sizeof(size));
        }
        if (const auto known = m_static.find(m_key); known != m_static.end())
            return known->second;
        std::vector<Extent> extents;
        extents.reserve(type.shape.size());
        for (const Dim& extent : type.shape)
            extents.push_back(
                {extent.number().value_or(-1), extent.isNamed() && !extent.isStatic() ? extent.text() : QString()});
        const Index added = m_builder.addType({.dtype = type.dtype.name(), .shape = std::move(extents)});
        if (isStatic)
            m_static.emplace(m_key, added);
        return added;
    }

    GraphBuilder& m_builder;
    const Program& m_program;
    std::vector<Index> m_ofTerm;
    std::unordered_map<std::string, Index> m_static;
    std::string m_key;
};

/// Setting a size changes no dtype, though the program may hold a value in another, as it does TOSA's unsigned ones.
Index withStoredDtype(Graph& graph, Index inferred, Index stored)
{
    const ValueType& own = graph.types[stored];
    if (graph.types[inferred].kind != ValueType::Kind::Tensor || own.dtype.isEmpty()
        || own.dtype == graph.types[inferred].dtype)
        return inferred;
    ValueType reshaped = own;
    reshaped.shape = graph.types[inferred].shape;
    graph.types.push_back(std::move(reshaped));
    return static_cast<Index>(graph.types.size() - 1);
}

bool takesInferredType(const Graph& graph, const Node& node)
{
    return node.results.count > 0 && node.kind != NodeKind::Constant
           && graph.functions[node.function].kind != FunctionKind::Kernel;
}

} // namespace

bool lacksTypes(const Graph& graph)
{
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
        return node.kind != NodeKind::Structure && takesInferredType(graph, node)
               && graph.values[node.results.first].type == kNone;
    });
}

void addInferredTypes(Graph& graph, const Program& program, bool replaces, Progress& progress)
{
    GraphBuilder builder(std::move(graph));
    TypeConverter converter(builder, program);
    std::vector<Index> typeOfRecord;
    for (const Program::Origin& origin : program.origins) {
        progress.poll();
        if (origin.record == kNone)
            continue;
        if (origin.record >= typeOfRecord.size())
            typeOfRecord.resize(origin.record + 1, kNotConverted);
        Index& known = typeOfRecord[origin.record];
        const Index type = converter.typeOf(origin.term);
        known = known == kNotConverted || known == type ? type : kNone;
    }
    graph = std::move(builder.graph());
    const auto setType = [&](Value& value, Index type) {
        if (replaces && value.type != kNone && type != kNone)
            type = withStoredDtype(graph, type, value.type);
        const bool givesWay = value.type == kNone || (type == kNone ? program.isReshaped : replaces);
        if (givesWay
            && (value.type == kNone || type == kNone || graph.types[value.type].text() != graph.types[type].text())) {
            value.type = type;
            value.isTypeInferred = type != kNone;
        }
    };
    for (const Node& node : graph.nodes) {
        if (!takesInferredType(graph, node))
            continue;
        const bool isFunction = node.kind == NodeKind::Structure && node.bodies.count > 0;
        const Index found = node.record < typeOfRecord.size() && !isFunction ? typeOfRecord[node.record] : kNone;
        const Index type = found == kNotConverted ? kNone : found;
        const bool hasFieldForEach = type != kNone && graph.types[type].fields.size() == node.results.count;
        for (Index result = 0; result < node.results.count; ++result) {
            const Index field = hasFieldForEach ? graph.types[type].fields[result] : kNone;
            setType(graph.values[node.results.first + result], node.results.count == 1 ? type : field);
        }
    }
}

} // namespace irscope::program
