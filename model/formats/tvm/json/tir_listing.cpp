#include "model/formats/tvm/json/tir_listing.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/tir_expression.h"

#include <array>
#include <map>
#include <unordered_set>

namespace irscope {
namespace {

constexpr qsizetype kLongestListing = 2'000'000;
constexpr int kDeepestStatement = 100;
constexpr qsizetype kLongestSignatureLine = 100;
constexpr qsizetype kMostGridLoops = 16;

template <std::size_t Count>
QString wordAt(const std::array<QLatin1StringView, Count>& words, std::optional<std::int64_t> position)
{
    const auto at = static_cast<std::size_t>(position.value_or(0));
    return at < Count ? words[at] : u"kind_%1"_s.arg(position.value_or(0));
}

class ListingWriter {
public:
    explicit ListingWriter(const IrView& view)
        : m_view(view)
        , m_writer(view, kLongestListing, true)
    {
    }

    QString write(Index record, const QString& name) &&
    {
        if (m_view.form(record) == Form::PrimFunc)
            function(record, name);
        else if (m_view.form(record) == Form::ExternFunc)
            line(u"%1 = R.ExternFunc(%2)"_s.arg(printable(name), tirQuoted(m_view.name(record))));
        else
            statements(record);
        if (m_writer.isSpent())
            m_text += u"# The listing is cut here. The records hold the rest.\n"_s;
        return std::move(m_text);
    }

private:
    /// Each writes one statement, and returns the one that follows at the same depth, or kNone. So a
    /// long chain of lets takes no stack.
    using Handler = Index (ListingWriter::*)(Index);

    void line(const QString& text)
    {
        m_text += QString(4 * m_indent, u' ') + text + u'\n';
        m_writer.spend(4 * m_indent + 16);
    }

    QString of(Index record, std::string_view field) { return m_writer.childText(record, field); }

    template <typename Items, typename Write>
    void each(const Items& items, const Write& write)
    {
        for (auto item = items.begin(); item != items.end() && !m_writer.isSpent(); ++item) {
            m_writer.spend(1);
            write(*item);
        }
    }

    void statements(Index record)
    {
        static const std::map<std::string_view, Handler> kHandlers{{"tir.SeqStmt", &ListingWriter::sequence},
                                                                   {"tir.SeqPair", &ListingWriter::pair},
                                                                   {"tir.For", &ListingWriter::loop},
                                                                   {"tir.While", &ListingWriter::whileLoop},
                                                                   {"tir.IfThenElse", &ListingWriter::branch},
                                                                   {"tir.LetStmt", &ListingWriter::let},
                                                                   {"tir.Bind", &ListingWriter::let},
                                                                   {"tir.AttrStmt", &ListingWriter::attribute},
                                                                   {"tir.AssertStmt", &ListingWriter::assertion},
                                                                   {"tir.Evaluate", &ListingWriter::evaluation},
                                                                   {"tir.Return", &ListingWriter::returning},
                                                                   {"tir.BufferStore", &ListingWriter::store},
                                                                   {"tir.Store", &ListingWriter::store},
                                                                   {"tir.ProducerStore", &ListingWriter::store},
                                                                   {"tir.Provide", &ListingWriter::store},
                                                                   {"tir.Allocate", &ListingWriter::allocation},
                                                                   {"tir.AllocateConst", &ListingWriter::allocation},
                                                                   {"tir.DeclBuffer", &ListingWriter::buffer},
                                                                   {"tir.AllocBuffer", &ListingWriter::buffer},
                                                                   {"tir.Block", &ListingWriter::block},
                                                                   {"tir.BlockRealize", &ListingWriter::block}};
        if (++m_depth > kDeepestStatement)
            line(u"…"_s);
        std::vector<Index> opened;
        while (record != kNone && m_depth <= kDeepestStatement && !m_writer.isSpent()) {
            m_writer.spend(1);
            if (!m_open.insert(record).second) {
                line(u"…"_s);
                break;
            }
            opened.push_back(record);
            const auto handler = kHandlers.find(m_view.typeName(record));
            record = handler == kHandlers.end() ? other(record) : (this->*handler->second)(record);
        }
        for (const Index each : opened)
            m_open.erase(each);
        --m_depth;
    }

    Index nested(const QString& head, Index body)
    {
        line(head + u':');
        ++m_indent;
        body == kNone ? line(u"pass"_s) : statements(body);
        --m_indent;
        return kNone;
    }

    void mapLine(const QString& call, Index map)
    {
        if (const QString entries = map == kNone ? QString() : m_writer.text(map); entries.size() > 2)
            line(u"%1(%2)"_s.arg(call, entries));
    }

    void function(Index record, const QString& name)
    {
        QStringList parameters;
        each(kernelParameters(m_view, record), [&](const KernelParameter& parameter) {
            const bool isBuffer = parameter.buffer != kNone;
            const QString variable = m_writer.variable(isBuffer ? parameter.buffer : parameter.variable);
            const QString dtype = printable(m_view.dtype(parameter.variable));
            parameters << variable + u": T."_s
                              + (isBuffer          ? u"Buffer(%1)"_s.arg(m_writer.bufferArguments(parameter.buffer))
                                 : dtype.isEmpty() ? u"handle"_s
                                                   : dtype);
            m_writer.spend(variable.size());
        });
        QString signature = parameters.join(u", "_s);
        if (signature.size() + name.size() > kLongestSignatureLine)
            signature = u"\n    "_s + parameters.join(u",\n    "_s) + u",\n"_s;
        const QString result = printable(m_view.dtype(m_view.child(record, "ret_type")));
        line(u"@T.prim_func"_s);
        line(u"def %1(%2)%3:"_s.arg(printable(name), signature, result.isEmpty() ? result : u" -> T."_s + result));
        ++m_indent;
        mapLine(u"T.func_attr"_s, m_view.child(record, "attrs"));
        statements(m_view.child(record, "body"));
    }

    Index sequence(Index record)
    {
        each(m_view.list(record, "seq"), [&](Index statement) { statements(statement); });
        return kNone;
    }

    Index pair(Index record)
    {
        statements(m_view.child(record, "first"));
        return m_view.child(record, "rest");
    }

    bool isPlainLoop(Index record) const
    {
        return m_view.typeName(record) == "tir.For" && m_view.integer(record, "kind") == 0
               && m_view.integer(record, "min") == 0 && m_view.child(record, "step") == kNone
               && m_view.table().items(m_view.child(record, "annotations")).empty();
    }

    Index loop(Index record)
    {
        QStringList variables;
        QStringList extents;
        for (; isPlainLoop(record) && variables.size() < kMostGridLoops; record = m_view.child(record, "body")) {
            variables << of(record, "loop_var");
            extents << of(record, "extent");
        }
        if (variables.isEmpty())
            return nested(specialLoopHead(record), m_view.child(record, "body"));
        const QString call = variables.size() == 1 ? u"range"_s : u"T.grid"_s;
        return nested(u"for %1 in %2(%3)"_s.arg(variables.join(u", "_s), call, extents.join(u", "_s)), record);
    }

    QString specialLoopHead(Index record)
    {
        static constexpr std::array kKinds{"serial"_L1, "parallel"_L1, "vectorized"_L1, "unroll"_L1,
                                           "thread_binding"_L1};
        const QString variable = of(record, "loop_var");
        QString arguments = m_view.integer(record, "min") == 0 ? QString() : of(record, "min") + u", "_s;
        arguments += m_writer.end(m_view.child(record, "min"), m_view.child(record, "extent"));
        if (m_view.child(record, "step") != kNone)
            arguments += u", step="_s + of(record, "step");
        if (const Index thread = m_view.child(record, "thread_binding"); thread != kNone)
            arguments += u", thread="_s + tirQuoted(m_view.text(thread, "thread_tag"));
        if (!m_view.table().items(m_view.child(record, "annotations")).empty())
            arguments += u", annotations="_s + of(record, "annotations");
        return u"for %1 in T.%2(%3)"_s.arg(variable, wordAt(kKinds, m_view.integer(record, "kind")), arguments);
    }

    Index whileLoop(Index record)
    {
        return nested(u"while "_s + of(record, "condition"), m_view.child(record, "body"));
    }

    Index branch(Index record)
    {
        QString keyword = u"if "_s;
        for (; m_view.typeName(record) == "tir.IfThenElse" && !m_writer.isSpent();
             record = m_view.child(record, "else_case"))
            nested(std::exchange(keyword, u"elif "_s) + of(record, "condition"), m_view.child(record, "then_case"));
        return record == kNone ? kNone : nested(u"else"_s, record);
    }

    Index lineThenBody(const QString& text, Index record)
    {
        line(text);
        return m_view.child(record, "body");
    }

    Index let(Index record)
    {
        const QString variable = of(record, "var");
        return lineThenBody(variable + u" = "_s + of(record, "value"), record);
    }

    Index attribute(Index record)
    {
        const QString subject = of(record, "node");
        const QString key = tirQuoted(m_view.text(record, "attr_key"));
        return nested(u"with T.attr(%1, %2, %3)"_s.arg(subject, key, of(record, "value")),
                      m_view.child(record, "body"));
    }

    Index assertion(Index record)
    {
        const QString condition = of(record, "condition");
        const QString message = m_view.field(record, "message") ? of(record, "message")
                                                                : m_writer.joined(m_view.list(record, "message_parts"));
        return lineThenBody(u"assert %1, %2"_s.arg(condition, message), record);
    }

    Index evaluation(Index record) { return lineThenBody(u"T.evaluate(%1)"_s.arg(of(record, "value")), kNone); }

    Index returning(Index record) { return lineThenBody(u"return "_s + of(record, "value"), kNone); }

    Index store(Index record)
    {
        const auto firstOf = [&](std::initializer_list<std::string_view> names) {
            return *std::find_if(names.begin(), names.end() - 1, [&](auto name) { return m_view.field(record, name); });
        };
        const QString target = m_writer.access(record, firstOf({"buffer", "buffer_var", "producer", "func"}),
                                               firstOf({"indices", "index", "args"}));
        return lineThenBody(target + u" = "_s + of(record, "value"), kNone);
    }

    Index allocation(Index record)
    {
        const QString variable = of(record, "buffer_var");
        const QString call = m_view.typeName(record) == "tir.Allocate" ? u"allocate"_s : u"allocate_const"_s;
        const Index pointer = m_view.child(m_view.child(record, "buffer_var"), "type_annotation");
        const QString scope = m_view.text(pointer, "storage_scope");
        return lineThenBody(u"%1 = T.%2(%3, %4%5)"_s.arg(variable, call, of(record, "extents"),
                                                         tirQuoted(m_view.dtype(record)),
                                                         scope.isEmpty() ? scope : u", "_s + tirQuoted(scope)),
                            record);
    }

    void declare(Index buffer, const QString& call, const QString& source = {}, const QString& storage = {})
    {
        const QString name = m_writer.variable(buffer);
        line(u"%1 = T.%2(%3%4%5)"_s.arg(name, call, source, m_writer.bufferArguments(buffer), storage));
        m_writer.spend(name.size());
    }

    Index buffer(Index record)
    {
        const bool isAllocated = m_view.typeName(record) == "tir.AllocBuffer";
        declare(m_view.child(record, "buffer"), isAllocated ? u"alloc_buffer"_s : u"decl_buffer"_s, {},
                m_view.field(record, "data") ? u", data="_s + of(record, "data") : QString());
        return m_view.child(record, "body");
    }

    Index block(Index record)
    {
        const Index inner = m_view.field(record, "block") ? m_view.child(record, "block") : record;
        line(u"with T.block(%1):"_s.arg(tirQuoted(m_view.text(inner, "name"))));
        m_writer.spend(m_view.text(inner, "name").size());
        ++m_indent;
        axes(m_view.list(inner, "iter_vars"), m_view.list(record, "iter_values"));
        if (m_view.child(record, "predicate") != kNone && m_view.integer(record, "predicate") != 1)
            line(u"T.where(%1)"_s.arg(of(record, "predicate")));
        for (const std::string_view use : {"reads", "writes"}) {
            if (!m_view.list(inner, use).empty())
                line(u"T.%1(%2)"_s.arg(printable(use), m_writer.joined(m_view.list(inner, use))));
        }
        mapLine(u"T.block_attr"_s, m_view.child(inner, "annotations"));
        each(m_view.list(inner, "alloc_buffers"), [&](Index buffer) { declare(buffer, u"alloc_buffer"_s); });
        each(m_view.list(inner, "match_buffers"), [&](Index match) {
            declare(m_view.child(match, "buffer"), u"match_buffer"_s, of(match, "source") + u", "_s);
        });
        if (const Index init = m_view.child(inner, "init"); init != kNone)
            nested(u"with T.init()"_s, init);
        statements(m_view.child(inner, "body"));
        --m_indent;
        return kNone;
    }

    void axes(std::span<const Index> variables, std::span<const Index> values)
    {
        static constexpr std::array kKinds{"spatial"_L1, "thread"_L1, "reduce"_L1, "scan"_L1, "opaque"_L1};
        std::size_t position = 0;
        each(variables, [&](Index axis) {
            const QString name = m_writer.text(axis);
            const Index domain = m_view.child(axis, "dom");
            const QString range = m_view.integer(domain, "min") == 0 ? of(domain, "extent") : m_writer.text(domain);
            const QString value = m_writer.text(position < values.size() ? values[position] : kNone);
            line(
                u"%1 = T.axis.%2(%3, %4)"_s.arg(name, wordAt(kKinds, m_view.integer(axis, "iter_type")), range, value));
            ++position;
        });
    }

    Index other(Index record)
    {
        if (m_view.field(record, "body") && !m_view.field(record, "var"))
            return nested(u"with "_s + m_writer.generic(record), m_view.child(record, "body"));
        return lineThenBody(m_writer.text(record), kNone);
    }

    const IrView& m_view;
    TirWriter m_writer;
    QString m_text;
    int m_indent = 0;
    int m_depth = 0;
    std::unordered_set<Index> m_open; ///< the statements around the one being written, which it may claim to hold
};

} // namespace

std::vector<KernelParameter> kernelParameters(const IrView& view, Index function)
{
    std::unordered_map<Index, Index> buffers;
    for (const IrView::Entry& entry : view.entries(view.child(function, "buffer_map")))
        buffers.emplace(entry.keyRecord, entry.value);
    std::vector<KernelParameter> parameters;
    for (const Index variable : view.list(function, view.field(function, "params") ? "params" : "args")) {
        const auto mapped = buffers.find(variable);
        const bool isBuffer = view.typeName(view.child(variable, "struct_info_")) == "tir.BufferType";
        parameters.push_back({variable, mapped != buffers.end() ? mapped->second : isBuffer ? variable : kNone});
    }
    return parameters;
}

QString tirListing(const IrView& view, Index record, const QString& name)
{
    return ListingWriter(view).write(record, name);
}

} // namespace irscope
