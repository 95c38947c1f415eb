#include "model/formats/tosa/linker.h"

#include "model/core/text.h"

#include <QHash>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace irscope::tosa {
namespace {

using Names = std::unordered_map<std::string_view, Index>;

struct Block {
    WireTable table;
    Index region = kNone;
    std::string_view title;
    Index body = kNone; ///< its region in the program
    bool isOpen = false;
    /// What it, or a block inside it, uses from outside. Variables stand for themselves as declared.
    std::vector<Index> captures;
};

struct Scope {
    const Scope* outer = nullptr;
    Block& block;
    int depth = 0;
    /// A block can have a million names, for which QHash is quicker than std::unordered_map.
    QHash<std::string_view, Index> declared;
    QHash<std::string_view, Index> defined;
    std::unordered_map<Index, Index> written; ///< by variable, its value after the last write
};

void sortUnique(std::vector<Index>& items)
{
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

bool contradict(const Declaration& one, const Declaration& other)
{
    return mlirText(one.type) != mlirText(other.type)
           || (one.data && other.data && one.data->stored != other.data->stored);
}

class Linker {
public:
    Linker(const WireTree& tree, Decoder& decoder, Problems& problems, Progress& progress)
        : m_tree(tree)
        , m_decoder(decoder)
        , m_problems(problems)
        , m_progress(progress)
    {
    }

    TosaProgram run(const Version& version) &&
    {
        m_program.version = version;
        listBlocks();
        if (m_blocks.empty() || m_blocks.front().region != 0)
            m_problems.add({Severity::Error, {}, u"the file has no entry block"_s});
        for (Block& block : m_blocks) {
            if (block.body != kNone)
                continue;
            m_problems.setLenient(&block != &m_blocks.front());
            if (&block != &m_blocks.front())
                report(block, u"is used by no operator"_s);
            linkBlock(block, nullptr);
        }
        for (Variable& variable : m_program.variables)
            variable.initial = m_declarations[variable.value].data;
        return std::move(m_program);
    }

private:
    void listBlocks()
    {
        Index region = 0;
        for (const WireTable& table : m_tree.root().tables("regions")) {
            const std::vector<WireTable> blocks = table.tables("blocks");
            for (const WireTable& block : blocks) {
                const bool isFirst = &block == &blocks.front();
                const auto index = static_cast<Index>(m_blocks.size());
                if (isFirst)
                    m_regionsByName.emplace(table.bytes("name"), index);
                m_blocksByName.emplace(std::pair(region, block.bytes("name")), index);
                m_blocks.push_back({block, region, (isFirst && region > 0 ? table : block).bytes("name")});
            }
            ++region;
        }
    }

    void report(const Block& block, const QString& cause)
    {
        m_problems.add({Severity::Error, u"block "_s + quoted(block.title), cause, block.table.record()});
    }

    void report(const Operation& operation, const QString& cause)
    {
        m_problems.add({Severity::Error, m_program.describe(operation), cause, operation.record});
    }

    static Index lookUp(const Scope* scope, std::string_view name)
    {
        for (; scope; scope = scope->outer) {
            if (const Index found = scope->defined.value(name, kNone); found != kNone)
                return found;
        }
        return kNone;
    }

    Index addValue(Declaration declaration, Index variable = kNone)
    {
        const Index value =
            m_program.addValue({declaration.type, kNone, decodedText(declaration.name), declaration.record});
        if (variable != kNone)
            m_program.variablesByValue.insert(value, variable);
        m_declarations.push_back(std::move(declaration));
        m_bodies.push_back(kNone);
        return value;
    }

    /// A block lists again each variable that it sees, under the same source name.
    Index declareVariable(Scope& scope, Declaration value, std::string_view sourceName)
    {
        const Index outer = lookUp(scope.outer, value.name);
        if (sourceName.empty() && m_program.isVariable(outer))
            sourceName = m_declarations[outer].name;
        value.name = sourceName.empty() ? value.name : sourceName;
        const auto [known, isNew] = m_variablesByName.emplace(value.name, m_program.values.size());
        if (isNew) {
            m_program.variables.push_back({std::string(value.name), known->second});
            return addValue(std::move(value), static_cast<Index>(m_program.variables.size() - 1));
        }
        Declaration& first = m_declarations[known->second];
        if (contradict(first, value))
            report(scope.block, u"gives the variable %1 a second type or initial value"_s.arg(quoted(value.name)));
        else if (!first.data)
            first.data = value.data;
        return known->second;
    }

    void declare(Scope& scope, const WireTable& table, const Names& inputs)
    {
        m_progress.report(table.record(), m_tree.count());
        Declaration value = m_decoder.declaration(table);
        const std::string_view name = value.name;
        if (const Index known = scope.declared.value(name, kNone); known != kNone) {
            if (contradict(m_declarations[known], value))
                report(scope.block, u"lists two different tensors named %1"_s.arg(quoted(name)));
        } else if (table.number("variable") && !inputs.contains(name)) {
            scope.defined[name] = scope.declared[name] =
                declareVariable(scope, std::move(value), table.bytes("variable_name"));
        } else {
            scope.declared[name] = addValue(std::move(value));
        }
    }

    /// The value that an input or a result names. Each call gives a value of its own.
    template <typename Culprit>
    Index define(Scope& scope, std::string_view name, const Culprit& culprit)
    {
        Index index = scope.declared.value(name, kNone);
        if (index == kNone) {
            report(culprit, u"gives %1, which is not among the block's tensors"_s.arg(quoted(name)));
            index = addValue({.name = name, .type = {.isRanked = true}});
        }
        if (!scope.defined.contains(name)) {
            scope.defined.insert(name, index);
        } else {
            if (!m_program.isVariable(index))
                report(culprit, u"defines %1 a second time"_s.arg(quoted(name)));
            index = addValue(m_declarations[index], m_program.variableOf(index));
        }
        m_bodies[index] = scope.block.body;
        return index;
    }

    template <typename Culprit>
    Index use(const Scope& scope, std::string_view name, const Culprit& culprit)
    {
        const Index value = lookUp(&scope, name);
        if (value == kNone) {
            report(culprit, u"uses the undefined name %1, which no input or operator gives"_s.arg(quoted(name)));
            return kNone;
        }
        const auto written = scope.written.find(m_program.variableOf(value));
        return written == scope.written.end() ? value : written->second;
    }

    std::shared_ptr<const Tensor> constantOf(const Operation& operation, Index result)
    {
        if (m_program.isVariable(result))
            report(operation, u"gives a variable, so it is unclear whether that is reset on each run"_s);
        const Declaration& value = m_declarations[result];
        if (value.data || value.record == kNone || !m_tree.table(value.record).bytes("data").empty())
            return value.data;
        // An empty shape field means one element, unless a shape has no data: then it has none.
        Type& type = m_program.values[result].type;
        if (isShape(type) && m_tree.table(value.record).numbers("shape").empty()
            && !m_tree.table(value.record).number("rank")) {
            type.shape = {0};
            return makeTensor(type, {});
        }
        report(operation, u"has no value: its tensor holds 0 bytes"_s);
        return nullptr;
    }

    /// The Python serializer can list a constant as an input, and then keeps its CONST, without data.
    bool standsForInput(const Scope& scope, const WireTable& table) const
    {
        if (table.word("op") != "CONST" || !table.names("inputs").empty())
            return false;
        const std::vector<std::string_view> outputs = table.names("outputs");
        const Index found = outputs.size() == 1 ? scope.defined.value(outputs.front(), kNone) : kNone;
        if (found == kNone || m_program.isVariable(found))
            return false;
        const SsaValue& value = m_program.values[found];
        return value.producer == kNone && value.record != kNone && m_tree.table(value.record).bytes("data").empty();
    }

    void addOperation(Scope& scope, const WireTable& table)
    {
        m_progress.poll();
        TosaOperator& op = *m_operators.emplace_back(std::make_shared<TosaOperator>(m_decoder.operatorIn(table)));
        const Index index = m_program.addOperation({.op = m_operators.back(), .record = table.record()});
        Operation& operation = m_program.operations[index];
        for (const std::string_view name : table.names("outputs")) {
            Index result = define(scope, name, operation);
            if (op.is("VARIABLE") && m_program.isVariable(result)) {
                const Index declared = m_program.variables[m_program.variableOf(result)].value;
                result = m_program.values[declared].producer == kNone ? declared : result;
            }
            operation.results.push_back(result);
            m_program.values[result].producer = index;
            if (op.isConstant())
                op.value = constantOf(operation, result);
        }
    }

    Block* findBlock(const Scope& scope, std::string_view name)
    {
        if (const auto region = m_regionsByName.find(name); region != m_regionsByName.end())
            return &m_blocks[region->second];
        const auto block = m_blocksByName.find({scope.block.region, name});
        return block == m_blocksByName.end() ? nullptr : &m_blocks[block->second];
    }

    /// Empty if the block can be a body here.
    QString nestingError(const Scope& scope, const Block* block) const
    {
        if (!block)
            return u"is neither a region nor a block of this region"_s;
        if (block->isOpen || block->body == 0)
            return u"contains this operator"_s;
        if (scope.depth >= kDeepestNesting)
            return u"is nested more than %1 deep"_s.arg(kDeepestNesting);
        const auto meansTheSame = [&](Index value) {
            return m_program.isVariable(value) || lookUp(&scope, m_declarations[value].name) == value;
        };
        return std::ranges::all_of(block->captures, meansTheSame)
                   ? QString()
                   : u"is also used elsewhere, where its outer names mean other values"_s;
    }

    void attachRegions(const Scope& scope, Operation& operation, std::vector<Index>& used)
    {
        const TosaOperator& op = operatorOf(operation);
        const bool isBranch = op.is("COND_IF");
        if (!isBranch && !op.is("WHILE_LOOP"))
            return;
        for (const Attribute& attribute : op.attributes) {
            const QByteArray bytes = bytesOf(attribute.value);
            const std::string_view name = viewOf(bytes);
            const auto complain = [&](const QString& cause) {
                report(operation, u"its %1 %2 %3"_s.arg(attribute.name, quoted(name), cause));
            };
            Block* block = findBlock(scope, name);
            if (const QString cause = nestingError(scope, block); !cause.isEmpty()) {
                complain(cause);
                continue;
            }
            if (block->body == kNone)
                linkBlock(*block, &scope);
            operation.regions.push_back(block->body);
            used.insert(used.end(), block->captures.begin(), block->captures.end());

            const auto checkCount = [&](std::size_t found, std::size_t needed, const QString& noun) {
                if (found != needed)
                    complain(u"has %1, but needs %2"_s.arg(counted(found, noun)).arg(needed));
            };
            const Region& body = m_program.regions[block->body];
            const std::size_t passed = operation.operands.size() - (isBranch && !operation.operands.empty());
            checkCount(body.arguments.size(), passed, u"input"_s);
            checkCount(body.results.size(), attribute.name.startsWith(u"cond") ? 1 : operation.results.size(),
                       u"output"_s);
        }
        if (!isBranch && operation.operands.size() != operation.results.size())
            report(operation, u"must have as many results as operands"_s);
    }

    /// Gives every value and variable that the operation touches, also inside its bodies.
    std::vector<Index> connect(Scope& scope, Index index)
    {
        Operation& operation = m_program.operations[index];
        const WireTable& table = m_tree.table(operation.record);
        m_progress.poll();
        for (const std::string_view name : table.names("inputs"))
            operation.operands.push_back(use(scope, name, operation));
        const Index input = operation.operands.empty() ? kNone : operation.operands.front();
        m_decoder.decodeScalars(*m_operators[index], input == kNone ? DType() : m_program.values[input].type.dtype,
                                table);

        std::vector<Index> used;
        attachRegions(scope, operation, used);
        for (const Index value : used)
            scope.written.erase(m_program.variableOf(value));
        used.insert(used.end(), operation.operands.begin(), operation.operands.end());
        for (const Index result : operation.results) {
            if (const Index variable = m_program.variableOf(result);
                variable != kNone && !operatorOf(operation).is("VARIABLE"))
                used.push_back(scope.written[variable] = result);
        }
        checkVariableAccess(operation);
        return asDeclared(std::move(used));
    }

    void checkVariableAccess(const Operation& operation)
    {
        const bool isRead = operatorOf(operation).is("VARIABLE_READ");
        if (!isRead && !operatorOf(operation).is("VARIABLE_WRITE") && !operatorOf(operation).is("VARIABLE"))
            return;
        for (const Index value : isRead ? operation.operands : operation.results) {
            if (value != kNone && !m_program.isVariable(value))
                report(operation, u"%1 is not a variable"_s.arg(quoted(m_program.values[value].name)));
        }
    }

    std::vector<Index> asDeclared(std::vector<Index> values) const
    {
        std::erase(values, kNone);
        for (Index& value : values) {
            if (const Index variable = m_program.variableOf(value); variable != kNone)
                value = m_program.variables[variable].value;
        }
        sortUnique(values);
        return values;
    }

    /// Depth first from each operator in file order, so that a sorted block stays as it is.
    /// `needs` has positions in the block, whose operations are neighbours from `first` on.
    std::vector<Index> sorted(Index first, const std::vector<std::vector<Index>>& needs)
    {
        enum class State : std::uint8_t { New, Open, Done };
        std::vector<State> states(needs.size(), State::New);
        std::vector<Index> order;
        std::vector<std::pair<Index, std::size_t>> path;
        const auto enter = [&](Index position) {
            if (states[position] == State::Open)
                report(m_program.operations[first + position], u"depends on its own result"_s);
            if (states[position] == State::New) {
                states[position] = State::Open;
                path.emplace_back(position, 0);
            }
        };
        for (Index start = 0; start < needs.size(); ++start) {
            for (enter(start); !path.empty();) {
                auto& [position, next] = path.back();
                if (next < needs[position].size()) {
                    enter(needs[position][next++]);
                } else {
                    states[position] = State::Done;
                    order.push_back(first + position);
                    path.pop_back();
                }
            }
        }
        return order;
    }

    void linkOperations(Scope& scope, Region& body)
    {
        const auto first = static_cast<Index>(m_program.operations.size());
        for (const WireTable& table : scope.block.table.tables("operators")) {
            if (!standsForInput(scope, table))
                addOperation(scope, table);
        }
        std::vector<std::vector<Index>> needs(m_program.operations.size() - first);
        std::unordered_map<Index, Index> lastAccess;
        for (Index position = 0; position < needs.size(); ++position) {
            for (const Index index : connect(scope, first + position)) {
                const SsaValue& value = m_program.values[index];
                if (m_program.isVariable(index)) {
                    if (const auto [last, isFirst] = lastAccess.emplace(index, position); !isFirst)
                        needs[position].push_back(std::exchange(last->second, position));
                } else if (m_bodies[index] == scope.block.body && value.producer != kNone) {
                    needs[position].push_back(value.producer - first);
                }
                noteCapture(scope.block, index);
            }
            sortUnique(needs[position]);
        }
        body.operations = sorted(first, needs);
    }

    void noteCapture(Block& block, Index value) const
    {
        if (m_program.isVariable(value) || m_bodies[value] != block.body)
            block.captures.push_back(value);
    }

    void linkBlock(Block& block, const Scope* outer)
    {
        block.isOpen = true;
        block.body = static_cast<Index>(m_program.regions.size());
        Region& body =
            m_program.regions.emplace_back(Region{.name = decodedText(block.title), .record = block.table.record()});
        if (!outer)
            m_program.functions.push_back(block.body);
        Scope scope{.outer = outer, .block = block, .depth = outer ? outer->depth + 1 : 0};

        Names inputs;
        for (const std::string_view name : block.table.names("inputs"))
            inputs.emplace(name, 0);
        for (const std::string_view list : {"tensors", "shapes"}) {
            for (const WireTable& table : block.table.tables(list))
                declare(scope, table, inputs);
        }
        for (const std::string_view name : block.table.names("inputs"))
            body.arguments.push_back(define(scope, name, block));
        linkOperations(scope, body);
        for (const std::string_view name : block.table.names("outputs"))
            body.results.push_back(use(scope, name, block));
        for (const Index value : asDeclared(body.results))
            noteCapture(block, value);
        sortUnique(block.captures);
        block.isOpen = false;
    }

    const WireTree& m_tree;
    Decoder& m_decoder;
    Problems& m_problems;
    Progress& m_progress;
    TosaProgram m_program;
    std::deque<Declaration> m_declarations;                 ///< by value
    std::vector<Index> m_bodies;                            ///< by value, where it is defined
    std::vector<std::shared_ptr<TosaOperator>> m_operators; ///< by operation
    std::vector<Block> m_blocks;
    Names m_regionsByName;
    std::map<std::pair<Index, std::string_view>, Index> m_blocksByName;
    Names m_variablesByName;
};

} // namespace

TosaProgram link(const WireTree& tree, const Version& version, Decoder& decoder, Problems& problems, Progress& progress)
{
    return Linker(tree, decoder, problems, progress).run(version);
}

} // namespace irscope::tosa
