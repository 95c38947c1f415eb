#pragma once

#include "model/core/failure.h"
#include "model/formats/tvm/json/record_table.h"

#include <map>
#include <tuple>

namespace irscope {

/// Collects problems with a table's records, and only counts those that repeat.
class ProblemList {
public:
    explicit ProblemList(const RecordTable& table)
        : m_table(table)
    {
    }

    /// Problems of one `kind`, record type and `subject` (such as a field's name) are alike.
    /// `message()` is called only for those that get a row. `record` may be kNone.
    template <typename Kind, typename Message>
    void add(Severity severity, Kind kind, Index record, std::string_view subject, const Message& message)
    {
        if (admit(severity, static_cast<int>(kind), record, subject))
            m_rows.back().message = message();
    }

    std::vector<Diagnostic> take() &&;

private:
    struct Group {
        std::size_t firstRow = 0;
        Index count = 0;
    };
    struct KindTally {
        Severity severity = Severity::Error;
        Index groups = 0;
        Index unlisted = 0;
    };

    bool admit(Severity severity, int kind, Index record, std::string_view subject);

    const RecordTable& m_table;
    std::vector<Diagnostic> m_rows;
    std::map<std::tuple<int, Symbol, std::string_view>, Group> m_groups;
    std::map<int, KindTally> m_kinds;
};

/// A file's text, made safe and short enough for a message.
QString excerpt(std::string_view text);

} // namespace irscope
