#pragma once

#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/upgrade/rule_book.h"

namespace irscope::upgrade {

/// The releases whose meaning a file's records may have. Steps up to `earliest` are behind the file,
/// steps beyond `latest` are ahead of it, and for those between only the records can tell.
struct Origin {
    Release earliest;
    Release latest;
    /// What the file calls itself. It cannot be taken below this.
    Release nominal;
    bool isGiven = false; ///< by the user, and then not doubted

    static Origin given(Release release) { return {release, release, release, true}; }
    /// Absent if the stamp is no version. The releases may lie outside the chain.
    static std::optional<Origin> ofStamp(std::string_view stamp);

    Age ageAt(const Step& step) const;
};

/// The days between which the landmarks in its records place a file.
class Period {
public:
    explicit Period(const RecordTable& table);

    Age ageAt(std::string_view day) const;

private:
    std::string m_notBefore;
    std::string m_before; ///< empty if there is no such day
};

} // namespace irscope::upgrade
