#pragma once

#include "model/formats/tosa/tosa_program.h"

namespace irscope::tosa {

/// What is wrong with a file. Past a limit, problems are only counted.
class Problems {
public:
    void add(Diagnostic problem);
    /// For what a file of an older draft schema also shows.
    void addSchemaMismatch(Diagnostic problem);
    /// While set, errors count as warnings.
    void setLenient(bool isLenient) { m_isLenient = isLenient; }

    const std::optional<Diagnostic>& firstSchemaMismatch() const { return m_schemaMismatch; }
    std::vector<Diagnostic> rows() const;

private:
    std::vector<Diagnostic> m_rows;
    std::array<Index, 3> m_counts{}; ///< by severity
    std::optional<Diagnostic> m_schemaMismatch;
    bool m_isLenient = false;
};

/// A TosaTensor or a TosaShape.
struct Declaration {
    std::string_view name;
    Type type;
    std::shared_ptr<const Tensor> data; ///< packed as in TOSA 1.0
    Index record = kNone;
};

/// Reads single tensors and operators, and reports what is wrong with each on its own.
class Decoder {
public:
    /// `owner` keeps the buffer alive, which also holds data that lies behind the flatbuffer.
    Decoder(const Version& version, std::string_view buffer, std::shared_ptr<const void> owner, Problems& problems);

    Declaration declaration(const WireTable& table);
    TosaOperator operatorIn(const WireTable& table);
    /// Turns the attributes that are stored as bytes into numbers.
    void decodeScalars(TosaOperator& op, DType input, const WireTable& table);
    /// Whether anything read so far could only have been written in the final schema.
    bool hasConfirmedSchema() const { return m_hasConfirmedSchema; }
    /// A warning, if a draft that numbers the types as 0.x does could have written the same tensors.
    std::optional<Diagnostic> doubtAboutTypes() const { return m_hasConfirmedTypes ? std::nullopt : m_doubt; }

private:
    std::string_view storedBytes(const WireTable& table);
    std::shared_ptr<const Tensor> unpack(const WireTable& table, const Declaration& value, std::string_view bytes);
    void compareTypeNumbers(const WireTable& table, const Declaration& value, std::string_view bytes);
    void readLookupTable(const WireTable& attributes, TosaOperator& op, const WireTable& table);
    void readAttributes(const WireTable& table, TosaOperator& op);

    Version m_version;
    std::string_view m_buffer;
    std::shared_ptr<const void> m_owner;
    Problems& m_problems;
    bool m_hasConfirmedSchema = false;
    bool m_hasConfirmedTypes = false;
    std::optional<Diagnostic> m_doubt;
};

} // namespace irscope::tosa
