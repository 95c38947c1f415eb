#pragma once

#include "model/formats/tvm/json/schema.h"
#include "model/formats/tvm/json/vocabulary.h"

namespace irscope {

/// Which releases a file's stamp points to.
struct Provenance {
    std::optional<Release> release;
    bool isDevelopment = false;
    /// The release's schema and, for a development build, the one before. Empty if irscope has neither.
    std::vector<const Schema*> schemas;
    /// Every release with a schema, those of the file's layout first, then by distance from the stamp.
    std::vector<Release> byDistance;

    static Provenance of(const RecordTable& table);
};

/// What each field of one file holds: by its release's schema where that says, else by what the
/// records show and by the nearest release that has the type.
class FileSchema {
public:
    struct FieldFacts {
        Symbol name = kNone;
        FieldKind kind = FieldKind::Text;
        bool isCertain = true;                 ///< false for a number that could as well be an index
        const FieldSchema* declared = nullptr; ///< null if no release has it
    };
    struct TypeFacts {
        Index firstRecord = kNone; ///< kNone for a symbol that is no record's type
        Index recordCount = 0;
        const Schema* source = nullptr;       ///< the nearest that has the type; null if none does
        const TypeSchema* declared = nullptr; ///< null for a leaf or container too
        std::vector<FieldFacts> fields;       ///< those that some record has, in the order of their declaration
    };

    FileSchema(const RecordTable& table, const Vocabulary& vocabulary);

    const Provenance& provenance() const { return m_provenance; }
    const TypeFacts& type(Symbol type) const { return m_types[type]; }
    /// Both must be of one record of the table.
    const FieldFacts& field(Symbol type, Symbol name) const
    {
        return m_types[type].fields[m_slots.at(key(type, name))];
    }
    /// Whether neither a release nor a layout has the type.
    bool isForeign(Symbol type) const { return m_isForeign[type]; }

private:
    class Inference;

    static std::uint64_t key(Symbol type, Symbol name) { return static_cast<std::uint64_t>(type) << 32 | name; }

    Provenance m_provenance;
    std::vector<TypeFacts> m_types;
    std::vector<bool> m_isForeign;
    std::unordered_map<std::uint64_t, Index> m_slots;
};

} // namespace irscope
