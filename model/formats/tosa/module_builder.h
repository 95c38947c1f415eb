#pragma once

#include "model/formats/tosa/import_log.h"

namespace irscope::tosa {

/// Copies a file's program into a module, operator by operator, and lets a rewrite adapt each one.
class ModuleBuilder {
public:
    using Rewrite = void (*)(TosaOperator& op, ModuleBuilder& builder);

    ModuleBuilder(Module& module, ImportLog& log, const OperatorRegistry& operators, Progress& progress);

    /// Throws Failure. Gives warnings.
    std::vector<Diagnostic> build(Rewrite rewrite) &&;

    // The rest is for a rewrite, and is about the operator at hand.

    const TosaProgram& file() const { return m_file; }
    /// The operator as the file has it.
    const Operation& original() const { return m_file.operations[m_source]; }
    const Type& originalType(Index value) const { return m_file.values[value].type; }
    /// The operation in the module.
    Operation& made() { return m_program.operations[m_made]; }
    const Type& madeType(Index value) const { return m_program.values[value].type; }

    /// A value that no operation gives yet.
    Index addValue(Type type);
    enum class Place { Before, After };
    Index addConstant(Place place, const Type& type, std::shared_ptr<const Tensor> data);
    void add(Place place, std::string_view name, std::vector<Index> operands, Index result,
             std::shared_ptr<const Tensor> data = {});
    /// Turns a field into a new last operand.
    void moveToOperand(std::string_view field, const Type& type, std::shared_ptr<const Tensor> data, Reason reason);
    void moveToOperand(std::string_view field, const Type& type, const Ints& numbers, Reason reason);
    /// Removes a field, and says so if it held anything.
    void drop(std::string_view field, Reason reason = Reason::Meaningless);

    void note(Reason reason, std::string_view field = {}, std::string_view madeField = {});
    /// About a field that has become the last operand.
    void noteOperand(Reason reason, std::string_view field);
    /// The same cause is given once, for the first operator that has it.
    void warn(const QString& cause);
    [[noreturn]] void refuse(const QString& cause) const;

private:
    Index addPart(Part::Kind kind, Index index);
    void append(Index operation, bool isAdded);
    void spend(std::size_t operations, std::size_t bytes);
    void requireWritable(Index source) const;
    Index copyValue(Index source);
    std::shared_ptr<const Tensor> copyData(Index source, Index copy);
    Index read(Index source);
    void declareVariables();
    void accessVariables(std::vector<std::pair<Index, Index>>& writes);
    void copyOperation(Index source, int depth);
    Index copyRegion(Index source, int depth);

    Module& m_module;
    TosaProgram& m_program;
    const TosaProgram& m_file;
    ImportLog& m_log;
    const OperatorRegistry& m_operators;
    Progress& m_progress;
    Rewrite m_rewrite = nullptr;

    std::vector<Index> m_copies; ///< by the file's value, its latest copy
    std::vector<Index> m_deferred;
    Index m_source = kNone; ///< the operation at hand, in the file
    Index m_made = kNone;   ///< and in the module
    TosaOperator* m_op = nullptr;
    Index m_region = kNone;
    Index m_resultCount = 0;
    Index m_argumentCount = 0;
    std::size_t m_spentOperations = 0;
    std::size_t m_spentBytes = 0;
    std::vector<Diagnostic> m_warnings;
};

} // namespace irscope::tosa
