#include "model/formats/tvm/upgrade/tvm_upgrade.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"
#include "model/formats/tvm/upgrade/ffi/ffi_upgrade.h"
#include "model/formats/tvm/upgrade/result_checks.h"
#include "model/formats/tvm/upgrade/upstream_upgrade.h"

#include <future>

namespace irscope {
namespace {

using upgrade::completeSteps;
using upgrade::Origin;

const QString kTo = u"to"_s;
const QString kFrom = u"from"_s;
const QString kRules = u"rules"_s;
const QString kComplete = u"complete"_s;
const QString kLatest = u"latest"_s;
const QString kUpstream = u"upstream"_s;

Release oldestSource()
{
    return completeSteps().front().from;
}

Release oldestTarget()
{
    return completeSteps().front().to;
}

/// The target where none is named.
Release lastWithRelay()
{
    return completeSteps().back().to;
}

Release upstreamTarget()
{
    return upgrade::upstreamSteps().back().to;
}

ConversionOption::Choice choiceOf(Release release)
{
    return {release.text(), u"TVM "_s + release.text()};
}

std::vector<ConversionOption::Choice> releasesBetween(Release first, Release last)
{
    std::vector<ConversionOption::Choice> choices;
    for (Release release = first; release <= last; ++release.minorNumber)
        choices.push_back(choiceOf(release));
    return choices;
}

std::optional<Release> releaseIn(const ConversionSettings& settings, const QString& flag)
{
    return settings.value(flag) == kLatest ? kLatestRelease : Release::parse(settings.value(flag).toStdString());
}

Release newestSource(const ConversionSettings& settings)
{
    return upgradesToLatest(settings) ? kLatestRelease : lastWithRelay();
}

/// Absent if the flag is not set.
std::optional<Release> checkedRelease(const ConversionSettings& settings, const QString& flag, Release oldest)
{
    const auto release = releaseIn(settings, flag);
    const Release newest = flag == kTo ? lastWithRelay() : newestSource(settings);
    const bool isValid =
        release && *release >= oldest && (*release <= newest || (flag == kTo && *release == kLatestRelease));
    if (!settings.value(flag).isEmpty() && !isValid) {
        const QString beyond = flag == kTo ? u" or %1 (%2),"_s.arg(kLatestRelease.text(), kLatest) : QString();
        throw Failure(u"--%1 takes a release from %2 to %3,%4 not %5"_s.arg(flag, oldest.text(), newest.text(), beyond,
                                                                            printable(settings.value(flag))));
    }
    return release;
}

bool hasFfiLayout(const SourceDocument& document)
{
    return static_cast<const IrDocument&>(document).table().header().layout == RecordTable::Layout::Ffi;
}

QString stampText(const RecordTable& table)
{
    return elided(printable(table.stamp().value_or("")), 40);
}

Origin originOf(const RecordTable& table, std::optional<Release> given, const ConversionSettings& settings)
{
    if (given)
        return Origin::given(*given);
    const auto origin = Origin::ofStamp(table.stamp().value_or(""));
    if (!origin) {
        throw Failure((table.stamp() ? u"the file's tvm_version, \"%1\", names no release"_s.arg(stampText(table))
                                     : u"the file has no tvm_version"_s)
                      + u"; say with --from (Written by) which release wrote it"_s);
    }
    if (origin->nominal < oldestSource() || origin->nominal > newestSource(settings)) {
        const bool goesFurther = origin->nominal > lastWithRelay() && origin->nominal <= kLatestRelease;
        throw Failure(u"the file is from TVM %1, and only files from %2 to %3 can be upgraded%4"_s.arg(
            stampText(table), oldestSource().text(), newestSource(settings).text(),
            goesFurther ? u" without --to "_s + kLatestRelease.text() : QString()));
    }
    return *origin;
}

class TvmUpgrade : public Conversion {
public:
    QString id() const override { return u"upgrade"_s; }
    QString title() const override { return u"Upgrade"_s; }
    QString description() const override
    {
        return u"Rewrites a TVM IR file so that a later release loads it and computes the same."_s;
    }
    bool replacesSource() const override { return true; }

    std::vector<ConversionOption> options(const SourceDocument* document,
                                          const ConversionSettings& chosen) const override
    {
        const bool isUpstream = chosen.value(kRules) == kUpstream;
        const Release last = isUpstream ? upstreamTarget() : lastWithRelay();
        std::optional<Release> own = releaseIn(chosen, kFrom);
        if (!own && document)
            own = Release::parse(document->version().value_or(QString()).toStdString());
        if (document && hasFfiLayout(*document))
            own = kFirstFfiRelease;
        const Release first = isUpstream ? last : std::max(own.value_or(oldestTarget()), oldestTarget());
        auto targets = releasesBetween(first, last);
        if (!isUpstream)
            targets.push_back(choiceOf(kLatestRelease));
        std::ranges::reverse(targets);

        auto origins =
            releasesBetween(oldestSource(), isUpstream ? upgrade::upstreamSteps().back().from : kLatestRelease);
        origins.insert(origins.begin(), {QString(), u"Detect from the file"_s});
        return {{.flag = kTo,
                 .label = u"Target"_s,
                 .help = u"The TVM release that is to load the result: %1 to %2, or %3, the latest. Relay ends with "
                         "%2, so in %3 it becomes Relax."_s.arg(oldestTarget().text(), lastWithRelay().text(),
                                                                kLatestRelease.text()),
                 .choices = std::move(targets),
                 .defaultValue = last.text()},
                {.flag = kRules,
                 .label = u"Rules"_s,
                 .help = u"TVM's own rules always end at %1, and their result often does not load."_s.arg(
                     upstreamTarget().text()),
                 .choices = {{kComplete, u"Complete"_s}, {kUpstream, u"TVM's own"_s}},
                 .defaultValue = kComplete},
                {.flag = kFrom,
                 .label = u"Written by"_s,
                 .help = u"The release that wrote the file, if its tvm_version is missing or wrong."_s,
                 .choices = std::move(origins)}};
    }

    ConversionResult run(const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& /*operators*/, Progress& progress) const override
    {
        const auto source = std::static_pointer_cast<const IrDocument>(document);
        const auto to = checkedRelease(settings, kTo, oldestTarget());
        const auto from = checkedRelease(settings, kFrom, oldestSource());
        const QString rules = settings.value(kRules, kComplete);
        if (rules == kUpstream)
            return runUpstream(source->table(), from, to, progress);
        if (rules != kComplete)
            throw Failure(u"--rules takes %1 or %2, not %3"_s.arg(kComplete, kUpstream, printable(rules)));

        const Origin origin = originOf(source->table(), from, settings);
        if (upgradesToLatest(settings))
            return upgrade::ffi::upgradeToLatest(source, origin, progress);
        const Release target = to.value_or(lastWithRelay());
        if (target < origin.nominal) {
            throw Failure(
                u"the file is from TVM %1 and cannot be taken down to %2"_s.arg(origin.nominal.text(), target.text()));
        }
        return upgrade::upgradeCompletely(source, origin, target, progress);
    }

private:
    static ConversionResult runUpstream(const RecordTable& table, std::optional<Release> from,
                                        std::optional<Release> to, Progress& progress)
    {
        if (to && *to != upstreamTarget())
            throw Failure(u"TVM's own rules always end at %1, not %2"_s.arg(upstreamTarget().text(), to->text()));
        if (!from && !table.stamp())
            throw Failure(u"the file has no tvm_version; say with --from (Written by) which release wrote it"_s);
        const std::string version = from ? from->text().toStdString() : std::string(table.stamp().value_or(""));
        return upgrade::upgradeAsUpstream(table, version, progress);
    }
};

} // namespace

bool upgradesToLatest(const ConversionSettings& settings)
{
    return releaseIn(settings, kTo) == kLatestRelease && settings.value(kRules) != kUpstream;
}

void requireUpgradable(const SourceDocument& document, const ConversionSettings& settings, Progress& progress)
{
    const RecordTable& table = static_cast<const IrDocument&>(document).table();
    if (hasFfiLayout(document) && !upgradesToLatest(settings)) {
        throw BeyondUsualTarget(u"the file is from TVM %1, and upgrades end at %2 without --to %3"_s.arg(
            table.stamp() ? stampText(table) : kFirstFfiRelease.text() + u" or later"_s, lastWithRelay().text(),
            kLatestRelease.text()));
    }
    auto from = checkedRelease(settings, kFrom, oldestSource());
    // TVM's own rules read only the stamp's first characters.
    if (!from && settings.value(kRules) == kUpstream)
        from = Release::parse(table.stamp().value_or("").substr(0, 3));
    if (settings.value(kRules) == kUpstream && (!from || *from < oldestSource()))
        from = oldestSource();
    const Origin origin = originOf(table, from, settings);
    // The step to 0.26 follows every reference itself, and fills in nothing that a release had.
    if (hasFfiLayout(document) || origin.nominal > lastWithRelay())
        return;
    auto attributes = std::async([&] { upgrade::requireWholeAttributes(table, origin, progress); });
    upgrade::requireSoundIndices(table, origin, progress);
    attributes.get();
}

const Conversion& tvmUpgrade()
{
    static const TvmUpgrade conversion;
    return conversion;
}

} // namespace irscope
