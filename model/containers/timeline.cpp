#include "model/containers/timeline.h"

#include "model/core/text.h"

#include <QRegularExpression>

#include <map>

namespace irscope::containers {
namespace {

using StepChange = PassStep::Change;
using StepTime = PassStep::When;

/// A pass may never be closed, so only so many are looked at.
constexpr std::size_t kDeepestNesting = 64;

/// For each dump after a pass, the one before it, if the log has that.
std::vector<Index> dumpsBeforePasses(const std::vector<Dump>& dumps)
{
    std::vector<Index> before(dumps.size(), kNone);
    std::vector<Index> open;
    for (Index dump = 0; dump < dumps.size(); ++dump) {
        const PassStep& step = dumps[dump].step;
        if (step.when == StepTime::Before)
            open.push_back(dump);
        for (std::size_t back = 1; step.when == StepTime::After && back <= std::min(open.size(), kDeepestNesting);
             ++back) {
            const Index candidate = open[open.size() - back];
            if (dumps[candidate].step.pass == step.pass && dumps[candidate].step.scope == step.scope) {
                before[dump] = candidate;
                open.erase(open.end() - static_cast<std::ptrdiff_t>(back));
                break;
            }
        }
    }
    return before;
}

/// The program as the dumps so far show it. MLIR dumps a function alone after a pass that works on functions.
class LatestText {
public:
    /// Sets the dump's baseline and change from the earlier ones.
    void follow(Dump& dump, Index position)
    {
        PassStep& step = dump.step;
        const bool isModule = step.scope.isEmpty();
        bool isKnown = false;
        bool differs = isModule && m_module != kNone && dump.hashes.size() != m_parts.size();
        for (const auto& [name, hash] : dump.hashes) {
            const auto known = m_parts.find(name);
            if (known != m_parts.end() && (isModule || !name.empty())) {
                isKnown = true;
                step.baseline = differs && step.baseline != kNone ? step.baseline : known->second.dump;
                differs |= known->second.hash != hash;
            } else if (m_module != kNone && !name.empty()) {
                isKnown = differs = true;
                step.baseline = m_module;
            }
        }
        if (isModule) {
            // A function that was dumped alone may be gone from the first whole module.
            differs |= m_module == kNone && isKnown && m_parts.size() >= dump.hashes.size();
            // Where several functions were dumped since, none of them shows the whole.
            if (dump.hashes.size() > 2 && m_module != kNone)
                step.baseline = m_module;
            m_parts.clear();
            m_module = position;
        }
        step.change = !isKnown ? StepChange::Unknown : differs ? StepChange::Changed : StepChange::None;
        for (const auto& [name, hash] : dump.hashes) {
            if (isModule || !name.empty())
                m_parts[name] = {hash, position};
        }
    }

private:
    struct Part {
        std::size_t hash = 0;
        Index dump = kNone;
    };
    std::map<std::string, Part> m_parts;
    Index m_module = kNone;
};

/// TVM ends each pass over functions by inferring types, whose dump is thus the first to show that pass's work.
void creditPassesAroundInference(std::vector<Dump>& dumps, const std::vector<Index>& before)
{
    const auto lengthOf = [](const Dump& dump) { return dump.lastLine - dump.firstLine; };
    for (Index dump = 1; dump < dumps.size(); ++dump) {
        PassStep& inner = dumps[dump - 1].step;
        PassStep& outer = dumps[dump].step;
        if (inner.pass != "InferType"_L1 || inner.when != StepTime::After || inner.change != StepChange::Changed
            || outer.pass == inner.pass || outer.when != StepTime::After || outer.change != StepChange::None
            || before[dump] != kNone || before[dump - 1] != kNone)
            continue;
        outer.baseline = inner.baseline;
        outer.change = StepChange::Changed;
        // Types add no line. If none was added, either may have made the change.
        if (lengthOf(dumps[dump - 1]) != lengthOf(dumps[inner.baseline]))
            inner.change = StepChange::ByOuterPass;
    }
}

/// The symbols that a dump names, such as callees: in that function, or without one in all of it.
QStringList symbolsNamedIn(std::string_view log, const Dump& dump, const QString& function)
{
    static const QRegularExpression kSymbol(uR"(@([\w.$-]+|"[^"\n]*"))"_s);
    const QByteArray whole = cleanTextOf(log, dump);
    const QString text = QString::fromUtf8(function.isEmpty() ? whole : functionAlone(viewOf(whole), function));
    QStringList symbols;
    for (const QRegularExpressionMatch& found : kSymbol.globalMatch(text))
        symbols << found.captured();
    return symbols;
}

/// MLIR's inliner simplifies each function that it has changed with another pass, whose dumps come before its own.
void creditInliners(std::vector<Dump>& dumps, const std::vector<Index>& before, std::string_view log)
{
    for (Index dump = 1; dump < dumps.size(); ++dump) {
        PassStep& outer = dumps[dump].step;
        const QString& simplifier = dumps[dump - 1].step.pass;
        if (outer.pass != "Inliner"_L1 || outer.when != StepTime::After || before[dump] != kNone
            || simplifier == outer.pass)
            continue;
        Index baseline = kNone;
        for (Index back = dump; back-- > 0 && dumps[back].step.pass == simplifier;) {
            PassStep& inner = dumps[back].step;
            if (inner.change == StepChange::Changed
                && symbolsNamedIn(log, dumps[back], inner.scope)
                       != symbolsNamedIn(log, dumps[inner.baseline], inner.scope)) {
                inner.change = StepChange::ByOuterPass;
                baseline = inner.baseline;
            }
        }
        if (baseline == kNone)
            continue;
        // Only a whole module has the callees too.
        Index whole = baseline;
        while (whole > 0 && !dumps[whole].step.scope.isEmpty())
            --whole;
        const bool isModule = dumps[whole].step.scope.isEmpty() && dumps[whole].language == Language::Mlir;
        outer.baseline = isModule ? whole : baseline;
        outer.change = StepChange::Changed;
    }
}

} // namespace

void linkDumps(std::vector<Dump>& dumps, std::string_view log)
{
    const std::vector<Index> before = dumpsBeforePasses(dumps);
    std::vector<bool> isClosedLater(dumps.size());
    for (const Index opening : before) {
        if (opening != kNone)
            isClosedLater[opening] = true;
    }
    std::map<Language, LatestText> latest;
    int depth = 0;
    for (Index dump = 0; dump < dumps.size(); ++dump) {
        PassStep& step = dumps[dump].step;
        latest[dumps[dump].language].follow(dumps[dump], dump);
        if (before[dump] != kNone) {
            --depth;
            step.baseline = before[dump];
            step.change = dumps[dump].hashes == dumps[before[dump]].hashes ? StepChange::None : StepChange::Changed;
        } else if (isClosedLater[dump] && depth > 0 && step.change == StepChange::Changed) {
            step.change = StepChange::ByOuterPass;
        }
        step.depth = depth;
        depth += isClosedLater[dump];
    }
    creditPassesAroundInference(dumps, before);
    creditInliners(dumps, before, log);
}

} // namespace irscope::containers
