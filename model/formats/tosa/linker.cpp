#include "model/formats/tosa/linker.h"

#include "model/core/text.h"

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
    Index body = kNone;
    bool isOpen = false;
    /// What it, or a block inside it, uses from outside. Variables stand for themselves as declared.
    std::vector<Index> captures;
};

struct Scope {
    const Scope* outer = nullptr;
    Block& block;
    int depth = 0;
    Names declared;
    Names defined;
    std::unordered_map<Index, Index> written; ///< by variable, its value after the last write
};

void sortUnique(std::vector<Index>& items)
{
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

bool contradict(const Value& one, const Value& other)
{
    return one.type != other.type || (one.data && other.data && one.data->stored != other.data->stored);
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

    Program run(const Stamp& stamp) &&
    {
        m_program.stamp = stamp;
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
            if (const auto found = scope->defined.find(name); found != scope->defined.end())
                return found->second;
        }
        return kNone;
    }

    /// A block lists again each variable that it sees, under the same source name.
    Index declareVariable(Scope& scope, Value value, std::string_view sourceName)
    {
        const Index outer = lookUp(scope.outer, value.name);
        if (sourceName.empty() && outer != kNone && m_program.values[outer].variable != kNone)
            sourceName = m_program.values[outer].name;
        value.name = sourceName.empty() ? value.name : sourceName;
        const auto [known, isNew] = m_variablesByName.emplace(value.name, m_program.values.size());
        if (isNew) {
            value.variable = static_cast<Index>(m_program.variables.size());
            m_program.variables.push_back(m_program.addValue(std::move(value)));
            return known->second;
        }
        Value& first = m_program.values[known->second];
        if (contradict(first, value))
            report(scope.block, u"gives the variable %1 a second type or initial value"_s.arg(quoted(value.name)));
        else if (!first.data)
            first.data = value.data;
        return known->second;
    }

    void declare(Scope& scope, const WireTable& table, const Names& inputs)
    {
        m_progress.report(table.record(), m_tree.count());
        Value value = m_decoder.value(table);
        const std::string_view name = value.name;
        if (const auto known = scope.declared.find(name); known != scope.declared.end()) {
            if (contradict(m_program.values[known->second], value))
                report(scope.block, u"lists two different tensors named %1"_s.arg(quoted(name)));
        } else if (table.number("variable") && !inputs.contains(name)) {
            scope.defined[name] = scope.declared[name] =
                declareVariable(scope, std::move(value), table.bytes("variable_name"));
        } else {
            scope.declared[name] = m_program.addValue(std::move(value));
        }
    }

    /// The value that an input or a result names. Each call gives a value of its own.
    template <typename Culprit>
    Index define(Scope& scope, std::string_view name, const Culprit& culprit)
    {
        const auto declared = scope.declared.find(name);
        Index index = declared == scope.declared.end() ? kNone : declared->second;
        if (index == kNone) {
            report(culprit, u"gives %1, which is not among the block's tensors"_s.arg(quoted(name)));
            index = m_program.addValue({.name = name});
        }
        const Value& value = m_program.values[index];
        if (!scope.defined.emplace(name, index).second) {
            if (value.variable == kNone)
                report(culprit, u"defines %1 a second time"_s.arg(quoted(name)));
            index = m_program.addValue(value);
        }
        m_program.values[index].body = scope.block.body;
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
        const auto written = scope.written.find(m_program.values[value].variable);
        return written == scope.written.end() ? value : written->second;
    }

    void giveConstant(const Operation& operation, Value& value)
    {
        // An empty shape field means one element, unless a shape has no data: then it has none.
        if (value.type.isShape() && value.record != kNone && m_tree.table(value.record).numbers("shape").empty()
            && !m_tree.table(value.record).number("rank") && m_tree.table(value.record).bytes("data").empty()) {
            value.type.shape = {0};
            value.data = makeTensor(value.type, {});
        }
        const bool wasReported = value.record == kNone || !m_tree.table(value.record).bytes("data").empty();
        if (!value.data && !wasReported)
            report(operation, u"has no value: its tensor holds 0 bytes"_s);
        if (value.variable != kNone)
            report(operation, u"gives a variable, so it is unclear whether that is reset on each run"_s);
    }

    /// The Python serializer can list a constant as an input, and then keeps its CONST, without data.
    bool standsForInput(const Scope& scope, const WireTable& table) const
    {
        const std::vector<std::string_view> outputs = table.names("outputs");
        const auto found = outputs.size() == 1 ? scope.defined.find(outputs.front()) : scope.defined.end();
        if (found == scope.defined.end() || table.word("op") != "CONST" || !table.names("inputs").empty())
            return false;
        const Value& value = m_program.values[found->second];
        return value.producer == kNone && value.variable == kNone && value.record != kNone
               && m_tree.table(value.record).bytes("data").empty();
    }

    Index addOperation(Scope& scope, const WireTable& table)
    {
        m_progress.poll();
        const Index index = m_program.addOperation(m_decoder.operation(table));
        Operation& operation = m_program.operations[index];
        for (const std::string_view name : table.names("outputs")) {
            Index result = define(scope, name, operation);
            const Index variable = m_program.values[result].variable;
            const bool isDeclaration = operation.is("VARIABLE") && variable != kNone;
            if (isDeclaration && m_program.values[m_program.variables[variable]].producer == kNone)
                result = m_program.variables[variable];
            operation.results.push_back(result);
            Value& value = m_program.values[result];
            value.producer = index;
            if (operation.isConstant())
                giveConstant(operation, value);
            else if (!isDeclaration)
                value.data = nullptr;
        }
        return index;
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
            return m_program.values[value].variable != kNone || lookUp(&scope, m_program.values[value].name) == value;
        };
        return std::ranges::all_of(block->captures, meansTheSame)
                   ? QString()
                   : u"is also used elsewhere, where its outer names mean other values"_s;
    }

    void attachBodies(const Scope& scope, Operation& operation, std::vector<Index>& used)
    {
        const bool isBranch = operation.is("COND_IF");
        if (!isBranch && !operation.is("WHILE_LOOP"))
            return;
        for (const Setting& setting : operation.settings) {
            const std::string_view name = operation.get<Text>(setting.name).bytes;
            const auto complain = [&](const QString& cause) {
                report(operation, u"its %1 %2 %3"_s.arg(qt(setting.name), quoted(name), cause));
            };
            Block* block = findBlock(scope, name);
            if (const QString cause = nestingError(scope, block); !cause.isEmpty()) {
                complain(cause);
                continue;
            }
            if (block->body == kNone)
                linkBlock(*block, &scope);
            operation.bodies.push_back(block->body);
            used.insert(used.end(), block->captures.begin(), block->captures.end());

            const auto checkCount = [&](std::size_t found, std::size_t needed, const QString& noun) {
                if (found != needed)
                    complain(u"has %1, but needs %2"_s.arg(counted(found, noun)).arg(needed));
            };
            const Body& body = m_program.bodies[block->body];
            const std::size_t passed = operation.operands.size() - (isBranch && !operation.operands.empty());
            checkCount(body.arguments.size(), passed, u"input"_s);
            checkCount(body.results.size(), setting.name.starts_with("cond") ? 1 : operation.results.size(),
                       u"output"_s);
        }
        if (!isBranch && operation.operands.size() != operation.results.size())
            report(operation, u"must have as many results as operands"_s);
    }

    /// Gives every value and variable that the operation touches, also inside its bodies.
    std::vector<Index> connect(Scope& scope, Operation& operation)
    {
        m_progress.poll();
        for (const std::string_view name : m_tree.table(operation.record).names("inputs"))
            operation.operands.push_back(use(scope, name, operation));
        const Index input = operation.operands.empty() ? kNone : operation.operands.front();
        if (!operation.settings.empty())
            m_decoder.decodeScalars(operation, input == kNone ? nullptr : m_program.values[input].type.element,
                                    m_program.describe(operation));

        std::vector<Index> used;
        attachBodies(scope, operation, used);
        for (const Index value : used)
            scope.written.erase(m_program.values[value].variable);
        used.insert(used.end(), operation.operands.begin(), operation.operands.end());
        for (const Index result : operation.results) {
            if (const Index variable = m_program.values[result].variable;
                variable != kNone && !operation.is("VARIABLE"))
                used.push_back(scope.written[variable] = result);
        }
        checkVariableAccess(operation);
        return asDeclared(std::move(used));
    }

    void checkVariableAccess(const Operation& operation)
    {
        const bool isRead = operation.is("VARIABLE_READ");
        if (!isRead && !operation.is("VARIABLE_WRITE") && !operation.is("VARIABLE"))
            return;
        for (const Index value : isRead ? operation.operands : operation.results) {
            if (value != kNone && m_program.values[value].variable == kNone)
                report(operation, u"%1 is not a variable"_s.arg(quoted(m_program.values[value].name)));
        }
    }

    std::vector<Index> asDeclared(std::vector<Index> values) const
    {
        std::erase(values, kNone);
        for (Index& value : values) {
            if (const Index variable = m_program.values[value].variable; variable != kNone)
                value = m_program.variables[variable];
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

    void linkOperations(Scope& scope, Body& body)
    {
        const auto first = static_cast<Index>(m_program.operations.size());
        for (const WireTable& table : scope.block.table.tables("operators")) {
            if (!standsForInput(scope, table))
                addOperation(scope, table);
        }
        std::vector<std::vector<Index>> needs(m_program.operations.size() - first);
        std::unordered_map<Index, Index> lastAccess;
        for (Index position = 0; position < needs.size(); ++position) {
            for (const Index index : connect(scope, m_program.operations[first + position])) {
                const Value& value = m_program.values[index];
                if (value.variable != kNone) {
                    if (const auto [last, isFirst] = lastAccess.emplace(index, position); !isFirst)
                        needs[position].push_back(std::exchange(last->second, position));
                } else if (value.body == scope.block.body && value.producer != kNone) {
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
        if (m_program.values[value].variable != kNone || m_program.values[value].body != block.body)
            block.captures.push_back(value);
    }

    void linkBlock(Block& block, const Scope* outer)
    {
        block.isOpen = true;
        block.body = static_cast<Index>(m_program.bodies.size());
        Body& body = m_program.bodies.emplace_back(
            Body{.name = block.title, .isNested = outer != nullptr, .record = block.table.record()});
        Scope scope{.outer = outer, .block = block, .depth = outer ? outer->depth + 1 : 0};

        Names inputs;
        for (const std::string_view name : block.table.names("inputs"))
            inputs.emplace(name, 0);
        for (const std::string_view list : {"tensors", "shapes"}) {
            for (const WireTable& table : block.table.tables(list))
                declare(scope, table, inputs);
        }
        for (const std::string_view name : block.table.names("inputs")) {
            body.arguments.push_back(define(scope, name, block));
            m_program.values[body.arguments.back()].data = nullptr;
        }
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
    Program m_program;
    std::vector<Block> m_blocks;
    Names m_regionsByName;
    std::map<std::pair<Index, std::string_view>, Index> m_blocksByName;
    Names m_variablesByName;
};

} // namespace

Program link(const WireTree& tree, const Stamp& stamp, Decoder& decoder, Problems& problems, Progress& progress)
{
    return Linker(tree, decoder, problems, progress).run(stamp);
}

} // namespace irscope::tosa
