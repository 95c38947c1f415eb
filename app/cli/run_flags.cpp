#include "app/cli/run_flags.h"

#include "app/actions/run.h"
#include "app/cli/console.h"
#include "model/core/text.h"
#include "model/diff/diff_output.h"

#include <QFileInfo>

#include <cmath>

namespace irscope {
namespace {

const Flag kInputs{u"inputs"_s, u"FILE"_s,
                   u"Take inputs by name from an .npz, or one from an .npy, as FILE or NAME=FILE. May be repeated."_s};
const Flag kSeed{u"seed"_s, u"N"_s, u"Fill the other inputs from this seed. Default: 0."_s};
const Flag kAtol{u"atol"_s, u"X"_s, u"The absolute tolerance. Default: by dtype and magnitude."_s};
const Flag kRtol{u"rtol"_s, u"X"_s, u"The relative tolerance. Default: by dtype."_s};

/// The input's name, which may be empty, and the path.
std::pair<QString, QString> splitInput(const QString& given)
{
    const qsizetype sign = QFileInfo::exists(pathOnDisk(given)) ? -1 : given.indexOf(u'=');
    return {given.left(std::max<qsizetype>(sign, 0)), pathOnDisk(given.mid(sign + 1))};
}

std::optional<double> toleranceIn(const Invocation& invocation, const Flag& flag)
{
    if (!invocation.flags.contains(flag.name))
        return std::nullopt;
    const std::optional<double> value = parseNumber<double>(invocation.flags[flag.name].toStdString());
    if (!value || !std::isfinite(*value) || *value < 0)
        throw UsageError(u"--%1 takes a number that is not negative, such as 1e-4"_s.arg(flag.name));
    return value;
}

QJsonObject withDistance(QJsonObject object, const Distance& distance)
{
    const auto figure = [&](double real) { return distance.mismatch.isEmpty() ? numberJson(real) : QJsonValue(); };
    object.insert(u"equal"_s, distance.agrees());
    object.insert(u"mismatch"_s, distance.mismatch.isEmpty() ? QJsonValue() : distance.mismatch);
    object.insert(u"max_abs_error"_s, figure(distance.largestAbsolute));
    object.insert(u"max_rel_error"_s, figure(distance.largestRelative));
    object.insert(u"cosine"_s, figure(distance.cosine));
    object.insert(u"differing_elements"_s, figure(static_cast<double>(distance.differing)));
    object.insert(u"atol"_s, figure(distance.absoluteTolerance));
    object.insert(u"rtol"_s, figure(distance.relativeTolerance));
    return object;
}

} // namespace

std::vector<Flag> inputFlags()
{
    return {kInputs, kSeed};
}

std::vector<Flag> verifyFlags()
{
    return {kInputs, kSeed, kAtol, kRtol};
}

QStringList inputPaths(const Invocation& invocation)
{
    QStringList paths;
    for (const QString& given : invocation.allValues.value(kInputs.name))
        paths << splitInput(given).second;
    return paths;
}

RunOptions runOptionsOf(const Invocation& invocation)
{
    const auto seed = parseNumber<std::int64_t>(invocation.flags.value(kSeed.name, u"0"_s).toStdString());
    if (!seed || *seed < 0)
        throw UsageError(u"--seed takes a whole number that is not negative"_s);
    RunOptions options{.seed = static_cast<std::uint64_t>(*seed)};
    for (const QString& given : invocation.allValues.value(kInputs.name)) {
        const auto [name, path] = splitInput(given);
        std::vector<NamedArray> arrays;
        try {
            arrays = readArrays(path, invocation.progress);
        } catch (const Failure& failure) {
            throw Failure(u"--inputs "_s + printable(path), failure.diagnostic().text());
        }
        if (!name.isEmpty() && arrays.size() != 1)
            throw UsageError(u"--inputs NAME=FILE takes a file of one array, and %1 holds %2"_s.arg(
                printable(path), QString::number(arrays.size())));
        if (!name.isEmpty())
            arrays.front().name = name;
        options.inputs.insert(options.inputs.end(), arrays.begin(), arrays.end());
    }
    return options;
}

VerifyOptions verifyOptionsOf(const Invocation& invocation)
{
    const Tolerance tolerance{toleranceIn(invocation, kAtol), toleranceIn(invocation, kRtol)};
    return {runOptionsOf(invocation), tolerance};
}

QJsonObject jsonOf(const QString& name, const program::Type& type)
{
    QJsonArray shape;
    for (const program::Dim& extent : type.shape)
        shape << qint64{extent.number().value_or(-1)};
    return {{u"name"_s, name}, {u"dtype"_s, type.dtype.name()}, {u"shape"_s, shape}};
}

QJsonArray jsonOf(const std::vector<UsedInput>& inputs)
{
    static const QStringList kOrigins{u"given"_s, u"seed"_s, u"other model"_s};
    QJsonArray entries;
    for (const UsedInput& input : inputs) {
        QJsonObject entry = jsonOf(input.name, input.type);
        entry.insert(u"from"_s, kOrigins[static_cast<int>(input.origin)]);
        entries << entry;
    }
    return entries;
}

QJsonArray jsonOf(const std::vector<Diagnostic>& notes)
{
    QJsonArray entries;
    for (const Diagnostic& note : notes)
        entries << jsonOf(note);
    return entries;
}

QJsonObject jsonOf(const Verification& verification)
{
    const auto nodeJson = [](const Verification::NodeError& node) {
        return withDistance({{u"a"_s, node.idA}, {u"b"_s, node.idB}}, node.distance);
    };
    QJsonArray outputs;
    for (const Verification::Output& output : verification.outputs)
        outputs << withDistance(jsonOf(output.name, output.type), output.distance);
    const bool isKnown = verification.verdict != Verification::Verdict::CannotTell;
    return {
        {u"equal"_s, isKnown ? QJsonValue(verification.verdict == Verification::Verdict::Agree) : QJsonValue()},
        {u"verdict"_s, verdictName(verification.verdict)},
        {u"message"_s, verification.text},
        {u"seed"_s, static_cast<qint64>(verification.seed)},
        {u"inputs"_s, jsonOf(verification.inputs)},
        {u"outputs"_s, outputs},
        {u"nodes_compared"_s, static_cast<qint64>(verification.nodes.size())},
        {u"first_divergence"_s, verification.firstDivergence ? nodeJson(*verification.firstDivergence) : QJsonValue()},
        {u"notes"_s, jsonOf(verification.notes)}};
}

} // namespace irscope
