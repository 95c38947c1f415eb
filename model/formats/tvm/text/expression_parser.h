#pragma once

#include "model/formats/tvm/text/call_attributes.h"
#include "model/formats/tvm/text/variables.h"

namespace irscope::relay_text {

/// Reads expressions into records. Statements follow each other in a loop, so only nesting recurses.
/// It throws no SyntaxError: it notes the first in the findings, and closes what is open with the values so far.
class ExpressionParser {
public:
    ExpressionParser(Scanner& scanner, RecordBuilder& builder, TypeParser& types, Progress& progress);

    /// From behind `fn` or a definition's name.
    Index readFunction();
    /// Statements outside any function, up to their result. Null if not even one could be read.
    Index readStatements();
    /// Makes a function of the variables that free_var has declared.
    Index functionOfFreeVariables(Index body);
    /// Behind its @.
    std::string_view readGlobalName();
    void giveUp(const SyntaxError& error);
    /// Reports what only the whole text shows.
    void finish();

private:
    struct Block {
        bool allowsSequence = false;
        std::vector<std::pair<Index, Index>> lets; ///< variable and value
        std::vector<Index> bindings;
    };

    /// `isEnclosed` by brackets, so that "a; b" can only be a sequence.
    Index block(bool isEnclosed);
    Index blockInBraces();
    /// Gives the block's result, or kNone if more must follow.
    Index statement(Block& open);
    void endStatement(Block& open);
    void letStatement(Block& open, std::size_t offset);
    Index unusedValues(const Block& open, Index result);

    Index expression(int precedence = 0);
    Index postfix();
    Index primary();
    Index named();
    Index literal(const WrittenValue& number);
    Index parenthesised();
    Index call(Index callee, CallAttributes::Operator* op, std::size_t offset);
    Index makeCall(Index callee, std::span<const Index> arguments, Index attributes, std::size_t offset);
    std::vector<Index> arguments(std::size_t count);
    Index conditional();
    Index match();
    Index pattern();
    Index patterns();
    Index tuple(std::span<const Index> fields);
    Index makeFunction(std::span<const Index> parameters, Index body, Index resultType, Index typeParameters,
                       std::vector<WrittenAttribute> attributes);
    void mark(Mark::Kind kind, std::size_t offset, Index record);

    Scanner& m_scanner;
    RecordBuilder& m_builder;
    TypeParser& m_types;
    Progress& m_progress;
    Variables m_variables;
    CallAttributes m_attributes;
    std::vector<Index> m_freeVariables;
    std::vector<Index> m_assignments; ///< the bindings of "%0 = ..."
    int m_openFunctions = 0;
    std::size_t m_lostFrom = std::string_view::npos; ///< where the statement that broke off starts
};

} // namespace irscope::relay_text
