#include "model/formats/tvm/upgrade/tvm_upgrade.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"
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
const QString kUpstream = u"upstream"_s;

Release oldestSource()
{
    return completeSteps().front().from;
}

Release oldestTarget()
{
    return completeSteps().front().to;
}

Release newestTarget()
{
    return completeSteps().back().to;
}

Release upstreamTarget()
{
    return upgrade::upstreamSteps().back().to;
}

std::vector<ConversionOption::Choice> releasesBetween(Release first, Release last)
{
    std::vector<ConversionOption::Choice> choices;
    for (const Release release : knownReleases()) {
        if (release >= first && release <= last)
            choices.push_back({release.text(), u"TVM "_s + release.text()});
    }
    return choices;
}

std::optional<Release> releaseIn(const ConversionSettings& settings, const QString& flag)
{
    return Release::parse(settings.value(flag).toStdString());
}

/// Absent if the flag is not set.
std::optional<Release> checkedRelease(const ConversionSettings& settings, const QString& flag, Release oldest)
{
    const auto release = releaseIn(settings, flag);
    if (!settings.value(flag).isEmpty() && (!release || *release < oldest || *release > newestTarget())) {
        throw Failure(u"--%1 takes a release from %2 to %3, not %4"_s.arg(flag, oldest.text(), newestTarget().text(),
                                                                          printable(settings.value(flag))));
    }
    return release;
}

QString stampText(const RecordTable& table)
{
    return elided(printable(table.stamp().value_or("")), 40);
}

Origin originOf(const RecordTable& table, std::optional<Release> given)
{
    if (given)
        return Origin::given(*given);
    const auto origin = Origin::ofStamp(table.stamp().value_or(""));
    if (!origin) {
        throw Failure((table.stamp() ? u"the file's tvm_version, \"%1\", names no release"_s.arg(stampText(table))
                                     : u"the file has no tvm_version"_s)
                      + u"; say with --from (Written by) which release wrote it"_s);
    }
    if (origin->nominal < oldestSource() || origin->nominal > newestTarget()) {
        throw Failure(u"the file is from TVM %1, and only files from %2 to %3 can be upgraded"_s.arg(
            stampText(table), oldestSource().text(), newestTarget().text()));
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

    QString unsupportedReason(const SourceDocument& document) const override
    {
        const auto* ir = static_cast<const IrDocument*>(&document);
        if (ir->table().header().layout != RecordTable::Layout::Classic) {
            return u"the file is from TVM %1, and upgrades end at %2"_s.arg(
                ir->table().stamp() ? stampText(ir->table()) : kFirstFfiRelease.text() + u" or later"_s,
                newestTarget().text());
        }
        return {};
    }

    std::vector<ConversionOption> options(const SourceDocument* document,
                                          const ConversionSettings& chosen) const override
    {
        const bool isUpstream = chosen.value(kRules) == kUpstream;
        const Release last = isUpstream ? upstreamTarget() : newestTarget();
        std::optional<Release> own = releaseIn(chosen, kFrom);
        if (!own && document)
            own = Release::parse(document->version().value_or(QString()).toStdString());
        const Release first = isUpstream ? last : std::clamp(own.value_or(oldestTarget()), oldestTarget(), last);

        auto origins = releasesBetween(oldestSource(), isUpstream ? upgrade::upstreamSteps().back().from : last);
        origins.insert(origins.begin(), {QString(), u"As the stamp and the records say"_s});
        return {{.flag = kTo,
                 .label = u"Target"_s,
                 .help = u"The TVM release that is to load the result."_s,
                 .choices = releasesBetween(first, last),
                 .defaultValue = last.text()},
                {.flag = kRules,
                 .label = u"Rules"_s,
                 .help = u"TVM's own rules always end at %1, and their result often does not load."_s.arg(
                     upstreamTarget().text()),
                 .choices = {{kComplete, u"Complete"_s}, {kUpstream, u"TVM's own"_s}},
                 .defaultValue = kComplete},
                {.flag = kFrom,
                 .label = u"Written by"_s,
                 .help = u"The release that wrote the file, where its stamp misleads or cannot tell."_s,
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

        const Origin origin = originOf(source->table(), from);
        const Release target = to.value_or(newestTarget());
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

void requireUpgradable(const SourceDocument& document, const ConversionSettings& settings, Progress& progress)
{
    const RecordTable& table = static_cast<const IrDocument&>(document).table();
    auto from = checkedRelease(settings, kFrom, oldestSource());
    // TVM's own rules read only the stamp's first characters.
    if (!from && settings.value(kRules) == kUpstream)
        from = Release::parse(table.stamp().value_or("").substr(0, 3));
    if (settings.value(kRules) == kUpstream && (!from || *from < oldestSource()))
        from = oldestSource();
    const Origin origin = originOf(table, from);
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
