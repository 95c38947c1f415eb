#include "model/formats/tvm/json/program_check.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/problem_list.h"

#include <QHash>

#include <array>

namespace irscope {
namespace {

constexpr Release kFirstWithBareScalars{0, 26};

enum class ProgramProblem { NotList, NotExpression, Arity, Item };
enum class Holds { Expression, Expressions, List };

struct Demand {
    Form form;
    std::string_view field;
    Holds holds;
};

constexpr std::array<Demand, 17> kDemands{{
    {Form::Call, "op", Holds::Expression},
    {Form::Call, "args", Holds::Expressions},
    {Form::Tuple, "fields", Holds::Expressions},
    {Form::TupleItem, "tuple_value", Holds::Expression},
    {Form::Function, "params", Holds::Expressions},
    {Form::Function, "body", Holds::Expression},
    {Form::Let, "value", Holds::Expression},
    {Form::Let, "body", Holds::Expression},
    {Form::If, "cond", Holds::Expression},
    {Form::If, "true_branch", Holds::Expression},
    {Form::If, "false_branch", Holds::Expression},
    {Form::Match, "data", Holds::Expression},
    {Form::Match, "clauses", Holds::List},
    {Form::Clause, "rhs", Holds::Expression},
    {Form::Sequence, "blocks", Holds::List},
    {Form::Sequence, "body", Holds::Expression},
    {Form::Binding, "value", Holds::Expression},
}};

class ProgramChecker {
public:
    explicit ProgramChecker(const IrView& view)
        : m_view(view)
        , m_table(view.table())
        , m_schemas(view.schema().provenance().schemas)
        , m_problems(m_table)
        , m_isListChecked(m_table.size())
    {
        for (const IrView::Entry& entry : view.entries(view.child(m_table.header().root, "functions")))
            m_globals.insert(entry.key, entry.value);
    }

    std::vector<Diagnostic> run(Progress& progress) &&
    {
        for (Index record = 0; record < m_table.size(); ++record) {
            progress.report(record, m_table.size());
            const Form form = m_view.form(record);
            if (!isExpression(form))
                continue;
            for (const Demand& demand : kDemands) {
                if (demand.form == form)
                    checkField(record, demand);
            }
            if (form == Form::Call)
                checkArity(record);
            else if (form == Form::TupleItem)
                checkItem(record);
        }
        return std::move(m_problems).take();
    }

private:
    /// An unknown type may be a fork's expression, and from 0.26 a scalar stands for itself.
    bool mayBeExpression(Index record) const
    {
        const Form form = m_view.form(record);
        const bool isScalar = form == Form::Number || form == Form::Tir || form == Form::TirVar;
        return isExpression(form) || (isScalar && m_hasBareScalars) || form == Form::PrimFunc
               || m_view.schema().isForeign(m_table.type(record));
    }

    void checkField(Index record, const Demand& demand)
    {
        const Index target = m_table.reference(m_view.field(record, demand.field));
        const auto warn = [&](ProgramProblem problem, Index found, const QString& wanted) {
            m_problems.add(Severity::Warning, problem, record, demand.field, [&] {
                const QString what = m_view.form(found) == Form::Null ? u"null"_s : m_table.place(found);
                return u"field %1 holds %2 where %3 belongs"_s.arg(excerpt(demand.field), what, wanted);
            });
        };
        if (target == kNone)
            return; // missing or dangling, which is an error already
        if (demand.holds == Holds::Expression) {
            if (!mayBeExpression(target))
                warn(ProgramProblem::NotExpression, target, u"an expression"_s);
        } else if (m_view.form(target) != Form::Array && m_view.form(target) != Form::Null) {
            warn(ProgramProblem::NotList, target, u"a list"_s);
        } else if (demand.holds == Holds::Expressions && !m_isListChecked[target]) {
            m_isListChecked[target] = true;
            for (const Index item : m_view.items(target)) {
                if (item < m_table.size() && !mayBeExpression(item))
                    warn(ProgramProblem::NotExpression, item, u"an expression"_s);
            }
        }
    }

    /// Absent where any count may be right, and for Relay's operators, whose count decides whether a file loads.
    std::optional<qint64> parameterCount(Index callee) const
    {
        if (m_view.form(callee) == Form::GlobalVar)
            callee = m_globals.value(m_view.name(callee), kNone);
        if (m_view.form(callee) == Form::Function)
            return std::ssize(m_view.list(callee, "params"));
        if (m_view.form(callee) == Form::Constructor)
            return std::ssize(m_view.list(callee, "inputs"));
        const RecordTable::Leaf* name = m_view.form(callee) == Form::Op ? m_table.leaf(callee) : nullptr;
        if (!name || !name->text.starts_with("relax.") || m_schemas.size() != 1 || hasOptionalArguments(name->text))
            return std::nullopt;
        const OperatorSchema* op = m_schemas.front()->op(name->text);
        return op && op->inputCount >= 0 ? std::optional<qint64>(op->inputCount) : std::nullopt;
    }

    void checkArity(Index call)
    {
        const Index callee = m_view.child(call, "op");
        const Index arguments = m_view.child(call, "args");
        const qint64 given = std::ssize(m_view.items(arguments));
        const std::optional<qint64> wanted = parameterCount(callee);
        if (!wanted || *wanted == given || m_view.form(arguments) != Form::Array)
            return;
        m_problems.add(Severity::Warning, ProgramProblem::Arity, call, {}, [&] {
            const QString name = printable(m_view.name(callee));
            return u"%1 takes %2, but has %3"_s.arg(name.isEmpty() ? u"the function"_s : name,
                                                    counted(*wanted, u"argument"_s), QString::number(given));
        });
    }

    void checkItem(Index item)
    {
        Index tuple = m_view.child(item, "tuple_value");
        if (m_view.form(tuple) != Form::Tuple)
            tuple =
                m_view.child(tuple, m_view.child(tuple, "struct_info_") == kNone ? "_checked_type_" : "struct_info_");
        const std::optional<std::int64_t> position = m_view.integer(item, "index");
        const qint64 size = std::ssize(m_view.list(tuple, "fields"));
        if (!position || !m_view.field(tuple, "fields") || (*position >= 0 && *position < size))
            return;
        m_problems.add(Severity::Warning, ProgramProblem::Item, item, {}, [&] {
            return u"it takes item %1 of a tuple of %2"_s.arg(*position).arg(counted(size, u"field"_s));
        });
    }

    const IrView& m_view;
    const RecordTable& m_table;
    const std::vector<const Schema*>& m_schemas;
    bool m_hasBareScalars = m_schemas.empty() || m_schemas.front()->release >= kFirstWithBareScalars;
    ProblemList m_problems;
    std::vector<bool> m_isListChecked;
    QHash<QString, Index> m_globals;
};

} // namespace

std::vector<Diagnostic> programProblems(const IrView& view, Progress& progress)
{
    return ProgramChecker(view).run(progress);
}

} // namespace irscope
