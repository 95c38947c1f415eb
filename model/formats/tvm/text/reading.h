#pragma once

#include "model/core/source.h"
#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/text/release_choice.h"

namespace irscope::relay_text {

/// Something that the text refers to and does not hold, or that it holds and the reader cannot use.
struct Gap {
    enum class Kind {
        Constant,   ///< a constant's data
        Attributes, ///< what an operator needs to compute
        Detail,     ///< what only TVM needs, such as a target, or a function that a run finds missing by itself
    };
    Kind kind = Kind::Detail;
    std::size_t offset = 0;
    Index record = kNone;
    std::string subject; ///< "meta[relay.Constant][0]"; for attributes, the whole cause
};

/// Where a record stands in the text.
struct Mark {
    enum class Kind : std::uint8_t { Statement, Parameter, Part };
    Index offset = 0;
    Index record = kNone;
    Kind kind = Kind::Part;
};

/// How often something occurs, and where first.
struct Occurrences {
    qint64 count = 0;
    std::size_t offset = 0;

    void add(std::size_t at) { offset = count++ ? offset : at; }
};

/// What a text holds beside its records.
struct Findings {
    std::vector<Mark> marks;
    std::vector<Gap> gaps;
    /// The first. The records are then what came before it.
    std::optional<SyntaxError> error;
    Occurrences unusedValues;
    Occurrences roundedNumbers;
    Occurrences otherOutput;
    Evidence evidence;
};

/// The part of a text after #[metadata].
struct MetadataSection {
    std::size_t start = 0; ///< of its heading; the text's size if it has none
    std::size_t end = 0;
    std::optional<RecordTable> table;
    std::optional<SyntaxError> error;
};

/// A broken section is reported in the result, since the graph can be drawn without it.
MetadataSection readMetadata(std::string_view text, Progress& progress);

} // namespace irscope::relay_text
