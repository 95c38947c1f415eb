#pragma once

#include "model/formats/tvm/json/schema.h"
#include "model/formats/tvm/text/written_value.h"

namespace irscope::relay_text {

/// The releases that have both Relay and a schema.
constexpr Release kOldestRelease{0, 6};
constexpr Release kNewestRelease{0, 19};

/// The release in whose terms a text is read.
struct Assumption {
    Release release = kNewestRelease;
    /// A build between the release before and this one.
    bool isDevelopment = false;
    /// The operators and attribute types that such a build still had as the release before.
    Schema::Names older;

    bool operator==(const Assumption&) const = default;
    /// "0.19.0" or "0.8.dev0".
    std::string stamp() const;
    /// The assumed release's if that has it, else the nearest that does. Null if none does.
    const Schema* schemaWithOperator(std::string_view name) const;
    const Schema* schemaWithType(std::string_view name) const;
};

/// The type of the attributes that the operator's calls have in that release. Empty if they have none.
std::string_view attributeTypeOf(std::string_view op, const Schema& schema);
/// The attributes that hold the call's own arguments, in order.
std::span<const std::string> attributesRepeatingArguments(std::string_view op);

/// What a text shows of the release that printed it. Each clue is a set of releases.
class Evidence {
public:
    void addCall(std::string_view op, std::size_t argumentCount, std::span<const WrittenAttribute> attributes);
    /// A call whose attributes are in the metadata.
    void addCall(std::string_view op, std::size_t argumentCount, std::string_view attributeType);
    void addSpelling(std::string_view name, Release first, Release last);

    /// A batch_matmul without attributes transposed its second operand until it gained some. Only shapes can tell.
    static bool dependsOnShapes(std::string_view op);
    void addBareProduct(std::span<const std::string_view> left, std::span<const std::string_view> right);
    /// Whether such a product is read one way, and a release that fits as well reads it the other way.
    bool leavesProductOpen(const Assumption& assumed) const;

    /// The newest release that contradicts the fewest clues. It is no later than `latest` if that costs nothing.
    Assumption choose(Release latest) const;
    Assumption developmentBuildOf(Release release) const;
    /// The clues that rule out the newest release.
    QStringList signsOfAge() const;

private:
    using Releases = std::uint32_t;

    void add(std::string_view clue, Releases fitting);
    std::size_t contradictions(Releases releases) const;

    std::map<std::string, Releases, std::less<>> m_clues;
    Schema::Names m_seenCalls;
    bool m_hasBareProduct = false;
};

} // namespace irscope::relay_text
