#pragma once

#include "model/formats/tosa/program.h"

namespace irscope::tosa {

/// What is wrong with a file. Past a limit, problems are only counted.
class Problems {
public:
    void add(Diagnostic problem);
    /// For what a file of an older draft layout also shows.
    void addLayoutSign(Diagnostic problem);
    /// While set, errors count as warnings.
    void setLenient(bool isLenient) { m_isLenient = isLenient; }

    const std::optional<Diagnostic>& firstLayoutSign() const { return m_layoutSign; }
    std::vector<Diagnostic> rows() const;

private:
    std::vector<Diagnostic> m_rows;
    std::array<Index, 3> m_counts{}; ///< by severity
    std::optional<Diagnostic> m_layoutSign;
    bool m_isLenient = false;
};

/// Reads single tensors and operators, and reports what is wrong with each on its own.
class Decoder {
public:
    /// `owner` keeps the buffer alive, which also holds data that lies behind the flatbuffer.
    Decoder(const Stamp& stamp, std::string_view buffer, std::shared_ptr<const void> owner, Problems& problems);

    /// Of a TosaTensor or a TosaShape.
    Value value(const WireTable& table);
    /// Without its operands, results and bodies.
    Operation operation(const WireTable& table);
    /// Turns the attributes that are stored as bytes into numbers. `input` may be null.
    void decodeScalars(Operation& operation, const Element* input, const QString& place);
    /// Whether anything read so far could only have been written in the final layout.
    bool hasConfirmedLayout() const { return m_hasConfirmedLayout; }
    /// A warning, if a draft that numbers the types as 0.x does could have written the same tensors.
    std::optional<Diagnostic> doubtAboutTypes() const { return m_hasConfirmedTypes ? std::nullopt : m_doubt; }

private:
    std::string_view storedBytes(const WireTable& table, const QString& place);
    std::shared_ptr<const Tensor> unpack(const Value& value, std::string_view bytes, const QString& place);
    void compareTypeNumbers(const WireTable& table, const Value& value, std::string_view bytes, const QString& place);
    void readLookupTable(const WireTable& attributes, Operation& operation, const Diagnostic& where);
    void readSettings(const WireTable& table, Operation& operation, const QString& place);

    Stamp m_stamp;
    std::string_view m_buffer;
    std::shared_ptr<const void> m_owner;
    Problems& m_problems;
    bool m_hasConfirmedLayout = false;
    bool m_hasConfirmedTypes = false;
    std::optional<Diagnostic> m_doubt;
};

} // namespace irscope::tosa
