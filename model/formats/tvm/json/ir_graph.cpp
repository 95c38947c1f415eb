#include "model/formats/tvm/json/ir_graph.h"

#include "model/formats/tvm/json/dataflow_reader.h"
#include "model/formats/tvm/json/kernel_reader.h"

#include <algorithm>
#include <unordered_set>

namespace irscope {
namespace {

constexpr qsizetype kLongestPath = 200;
constexpr qsizetype kMostTypesInNote = 8;
constexpr std::size_t kMostConstructors = 200;

class RootReader {
public:
    RootReader(std::shared_ptr<const IrView> view, std::vector<Diagnostic>& notes, Progress& progress)
        : m_context(std::move(view), progress)
        , m_view(m_context.view)
        , m_notes(notes)
    {
    }

    Graph read() &&
    {
        const Index root = m_view.table().header().root;
        collect(root);
        std::ranges::stable_sort(m_globals, std::less(), [&](const Global& global) {
            return std::pair(global.rank, QStringView(global.name));
        });
        readFunctions(root);
        m_context.builder.graph().modelAttributes = m_context.builder.addAttributes(std::move(m_modelAttributes));
        addNotes(root);
        return std::move(m_context.builder).finish(m_context.progress);
    }

private:
    /// A module's map has no order, so the likeliest entry goes first and the rest by name.
    enum class Rank { Main, Dataflow, Fused, MainKernel, Kernel };
    struct Global {
        QString name;
        Index record = kNone;
        Rank rank = Rank::Dataflow;
    };

    void collect(Index root)
    {
        std::unordered_set<Index> opened;
        std::vector<std::pair<QString, Index>> pending{{{}, root}};
        while (!pending.empty()) {
            const auto [path, record] = std::move(pending.back());
            pending.pop_back();
            m_context.spend(1);
            const Form form = m_view.form(record);
            if (form != Form::Map && form != Form::DictAttrs && form != Form::Module && !isListOfObjects(record)) {
                take(path, record);
            } else if (!opened.insert(record).second) {
                continue;
            } else if (form == Form::Module) {
                takeModule(record);
            } else {
                const auto members = membersOf(path, record);
                pending.insert(pending.end(), members.rbegin(), members.rend());
            }
        }
    }

    bool isListOfObjects(Index record)
    {
        const auto items = m_view.items(record);
        m_context.spend(items.size());
        return std::ranges::any_of(
            items, [&](Index item) { return m_view.form(item) != Form::Number && m_view.form(item) != Form::String; });
    }

    std::vector<std::pair<QString, Index>> membersOf(const QString& path, Index container) const
    {
        std::vector<std::pair<QString, Index>> members;
        const QString stem = elided(path, kLongestPath);
        for (const IrView::Entry& entry : m_view.entries(container))
            members.emplace_back(stem.isEmpty() ? entry.key : stem + u'.' + entry.key, entry.value);
        std::ranges::sort(members);
        for (const Index item : m_view.items(container))
            members.emplace_back(stem + u'[' + QString::number(members.size()) + u']', item);
        return members;
    }

    void take(const QString& path, Index record)
    {
        const Form form = m_view.form(record);
        const bool isRoot = record == m_view.table().header().root;
        if (form == Form::Function || form == Form::PrimFunc || (isRoot && (form == Form::Tir || form == Form::TirVar)))
            addGlobal(path.isEmpty() ? ownName(record) : path, record);
        else if (isExpression(form) || form == Form::NDArray)
            m_results.push_back({record, path});
        else if (form != Form::Null)
            m_modelAttributes.push_back({path.isEmpty() ? u"root"_s : path, m_context.attributes.value(record)});
    }

    QString ownName(Index function) const
    {
        const bool isLowered = m_view.typeName(function) == "LoweredFunc";
        const QString name =
            m_view.name(isLowered ? function : m_view.entry(m_view.child(function, "attrs"), u"global_symbol"));
        return name.isEmpty() ? u"main"_s : name;
    }

    void addGlobal(const QString& name, Index record)
    {
        const bool isMain = name == u"main";
        Rank rank = isMain ? Rank::MainKernel : Rank::Kernel;
        if (m_view.form(record) == Form::Function) {
            const std::vector<IrView::Entry> settings = m_view.entries(m_view.child(record, "attrs"));
            m_context.spend(settings.size());
            const bool isFused = std::ranges::count(settings, u"Primitive"_s, &IrView::Entry::key) > 0;
            rank = isMain ? Rank::Main : isFused ? Rank::Fused : Rank::Dataflow;
        }
        m_globals.push_back({name, record < m_view.table().size() ? record : kNone, rank});
    }

    void takeModule(Index module)
    {
        for (const IrView::Entry& entry : m_view.entries(m_view.child(module, "functions"))) {
            m_context.spend(1);
            addGlobal(entry.key, entry.value);
        }
        std::ranges::move(m_context.attributes.read(m_view.child(module, "attrs")),
                          std::back_inserter(m_modelAttributes));
        std::ranges::move(m_context.attributes.read(m_view.child(module, "global_infos")),
                          std::back_inserter(m_modelAttributes));
        std::vector<IrView::Entry> definitions = m_view.entries(m_view.child(module, "type_definitions"));
        std::ranges::stable_sort(definitions, std::less(), &IrView::Entry::key);
        for (const IrView::Entry& definition : definitions) {
            const QString variables = m_context.types.joined(m_view.list(definition.value, "type_vars"));
            const QString name = definition.key + (variables.isEmpty() ? variables : u'[' + variables + u']');
            m_modelAttributes.push_back({u"type "_s + name, {constructorsText(definition.value)}});
        }
    }

    /// "Some(a) | None".
    QString constructorsText(Index definition)
    {
        QStringList texts;
        for (const Index constructor : m_view.list(definition, "constructors")) {
            m_context.spend(1);
            if (texts.size() == kMostConstructors)
                return texts.join(u" | "_s) + u" | …"_s;
            const QString inputs = m_context.types.joined(m_view.list(constructor, "inputs"));
            texts << m_view.name(constructor) + (inputs.isEmpty() ? inputs : u'(' + inputs + u')');
        }
        return texts.join(u" | "_s);
    }

    void readFunctions(Index root)
    {
        GraphBuilder& builder = m_context.builder;
        for (const Global& global : m_globals) {
            const FunctionKind kind = global.rank < Rank::MainKernel ? FunctionKind::Global : FunctionKind::Kernel;
            m_context.globals.insert(global.name,
                                     builder.addFunction({.name = global.name, .kind = kind, .record = global.record}));
        }
        DataflowReader dataflow(m_context);
        if (!m_results.empty()) {
            const auto isConstant = [&](const DataflowReader::Result& result) {
                const Form form = m_view.form(result.expression);
                return form == Form::Constant || form == Form::NDArray;
            };
            const QString name = std::ranges::all_of(m_results, isConstant) ? u"constants"_s : u"main"_s;
            dataflow.readExpressions(builder.addFunction({.name = name, .record = root}), m_results);
        }
        for (Index function = 0; function < m_globals.size(); ++function) {
            const Global& global = m_globals[function];
            if (global.rank < Rank::MainKernel)
                dataflow.readFunction(function, global.record);
            else
                readKernel(m_context, function, global.record);
        }
        if (!builder.graph().functions.empty())
            builder.graph().entry = 0;
    }

    void addNotes(Index root)
    {
        const RecordTable& table = m_view.table();
        std::ranges::move(std::move(m_context.problems).take(), std::back_inserter(m_notes));
        if (root >= table.size())
            m_notes.push_back({Severity::Note, {}, u"the root is no record, so there is nothing to draw"_s});
        else if (m_context.builder.graph().functions.empty())
            m_notes.push_back({Severity::Note, table.place(root),
                               u"the root holds no function, expression or constant, so there is nothing to draw"_s,
                               root});
        if (m_context.attributes.wasCutShort())
            m_notes.push_back({Severity::Warning,
                               {},
                               u"the attributes are far larger than the file, so some are shortened or left out"_s});
        QStringList foreign;
        Index first = kNone;
        for (Symbol type = 0; type < table.symbolCount() && foreign.size() <= kMostTypesInNote; ++type) {
            if (!m_view.schema().isForeign(type))
                continue;
            foreign << (foreign.size() == kMostTypesInNote ? u"…"_s : excerpt(table.nameOf(type)));
            first = std::min(first, m_view.schema().type(type).firstRecord);
        }
        if (!foreign.isEmpty())
            m_notes.push_back({Severity::Note,
                               {},
                               u"the fields of unknown types are read by what they hold: "_s + foreign.join(u", "_s),
                               first});
    }

    GraphContext m_context;
    const IrView& m_view;
    std::vector<Diagnostic>& m_notes;
    std::vector<Global> m_globals;
    std::vector<DataflowReader::Result> m_results;
    std::vector<Attribute> m_modelAttributes;
};

} // namespace

Graph buildIrGraph(std::shared_ptr<const IrView> view, std::vector<Diagnostic>& notes, Progress& progress)
{
    progress.beginStage(u"Building the graph"_s);
    return RootReader(std::move(view), notes, progress).read();
}

} // namespace irscope
