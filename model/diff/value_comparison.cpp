#include "model/diff/value_comparison.h"

#include "model/core/failure.h"
#include "model/core/tensor_elements.h"
#include "model/core/text.h"

#include <QHash>
#include <QRegularExpression>
#include <QStringList>

#include <algorithm>
#include <bit>
#include <cmath>

namespace irscope::diff {
namespace {

using TensorPtr = std::shared_ptr<const Tensor>;

constexpr std::size_t kSampleBytes = 96;
constexpr std::size_t kBytesAtOnce = 3 << 16;
constexpr std::int64_t kElementsAtOnce = 1 << 16;
constexpr std::size_t kShownElements = 4;

/// A number in a form that is the same for every type that can hold it.
struct Number {
    enum class Form { Whole, Negative, Real };
    Form form = Form::Whole;
    std::uint64_t bits = 0;

    bool operator==(const Number&) const = default;
};

Number numberOf(std::integral auto value)
{
    return {std::cmp_less(+value, 0) ? Number::Form::Negative : Number::Form::Whole,
            static_cast<std::uint64_t>(+value)};
}

Number numberOf(std::floating_point auto narrow)
{
    const double value = narrow;
    if (value == std::trunc(value) && value >= -0x1p63 && value < 0x1p64 && (value != 0 || !std::signbit(value)))
        return value < 0 ? numberOf(static_cast<std::int64_t>(value)) : numberOf(static_cast<std::uint64_t>(value));
    return {Number::Form::Real, std::isnan(value) ? 0 : std::bit_cast<std::uint64_t>(value)};
}

std::optional<Number> numberIn(const AttributeValue& attribute)
{
    return std::visit(
        []<typename T>(const T& value) -> std::optional<Number> {
            if constexpr (std::is_arithmetic_v<T>)
                return numberOf(value);
            return std::nullopt;
        },
        attribute.value);
}

Hash hashOf(const AttributeValue& value)
{
    if (const auto number = numberIn(value))
        return mix(static_cast<Hash>(number->form), number->bits);
    if (const auto* text = std::get_if<QString>(&value.value))
        return qHash(*text);
    if (const auto* tensor = std::get_if<TensorPtr>(&value.value))
        return sampleHash(**tensor);
    Hash hash = value.value.index();
    if (const auto* list = std::get_if<AttributeValue::List>(&value.value)) {
        for (const AttributeValue& item : *list)
            hash = mix(hash, hashOf(item));
    }
    return hash;
}

/// The shortest list that the padding repeats. Absent for any other attribute.
std::optional<AttributeValue> shortPadding(const QString& attribute, const AttributeValue& value)
{
    const auto* list = attribute == u"padding" ? std::get_if<AttributeValue::List>(&value.value) : nullptr;
    if (!list || list->empty() || !std::ranges::all_of(*list, [](const auto& it) { return numberIn(it).has_value(); }))
        return std::nullopt;
    const auto repeatsAfter = [&](std::size_t count) {
        return std::ranges::equal(std::span(*list).subspan(count), std::span(*list).first(list->size() - count), {},
                                  numberIn, numberIn);
    };
    const std::size_t half = list->size() / 2;
    const std::size_t count = repeatsAfter(1) ? 1 : list->size() % 2 == 0 && repeatsAfter(half) ? half : list->size();
    return AttributeValue{AttributeValue::List(list->begin(), list->begin() + static_cast<std::ptrdiff_t>(count))};
}

/// TVM's older releases call a boolean a one-bit integer.
QStringView elementType(const Tensor& tensor)
{
    return tensor.dtype == u"uint1" ? QStringView(u"bool") : QStringView(tensor.dtype);
}

/// A run of elements as numbers. Empty if they cannot be decoded.
std::vector<double> numbersAt(const Tensor& tensor, std::int64_t first, std::int64_t count, Progress& progress)
{
    const ElementFormat format = ElementFormat::of(tensor.dtype);
    const QByteArray bytes = tensor.bytes(format.bytesFor(first).value_or(0), format.bytesFor(count).value_or(0));
    const Tensor part{
        .dtype = tensor.dtype, .shape = {count}, .stored = viewOf(bytes), .byteCount = viewOf(bytes).size()};
    std::vector<double> numbers;
    try {
        readNumbers(part, progress, [&](auto run) { numbers.insert(numbers.end(), run.begin(), run.end()); });
    } catch (const Failure&) {
        numbers.clear();
    }
    return numbers;
}

/// No longer than its dtype needs.
QString elementText(const Tensor& tensor, double number)
{
    const ElementFormat format = ElementFormat::of(tensor.dtype);
    if (!format.isFloat())
        return QString::number(number, 'f', 0);
    return format.bits <= 32 ? numberText(static_cast<float>(number)) : numberText(number);
}

/// `position` counts the lanes of a vector dtype one by one.
std::vector<std::int64_t> indexOfElement(const Tensor& tensor, std::int64_t position)
{
    std::vector<std::int64_t> index = tensor.shape;
    if (const std::int64_t lanes = ElementFormat::of(tensor.dtype).lanes; lanes > 1)
        index.push_back(lanes);
    for (auto axis = index.rbegin(); axis != index.rend(); ++axis) {
        const std::int64_t extent = *axis;
        *axis = position % extent;
        position /= extent;
    }
    return index;
}

bool isSameNumber(double first, double second)
{
    return (first == second && std::signbit(first) == std::signbit(second))
           || (std::isnan(first) && std::isnan(second));
}

bool differOnlyInNan(const Tensor& first, const Tensor& second, Progress& progress)
{
    const std::int64_t total = first.elementCount();
    for (std::int64_t at = 0; at < total; at += kElementsAtOnce) {
        const std::int64_t count = std::min(kElementsAtOnce, total - at);
        const std::vector<double> before = numbersAt(first, at, count, progress);
        if (before.empty() || !std::ranges::equal(before, numbersAt(second, at, count, progress), isSameNumber))
            return false;
    }
    return true;
}

struct Line {
    qsizetype number = 0;
    QString text;
    QString withoutNames;
};

std::vector<Line> linesOf(const QString& listing)
{
    // A text stays, and so does a word that is a member, a keyword, a callee or an argument's name.
    static const QRegularExpression kWord(
        uR"re((?<=T\.block\()"(?:[^"\\]|\\.)*+"|(?<=^def ).+?(?=\()|"(?:[^"\\]|\\.)*+"(*SKIP)(*FAIL))re"
        uR"re(|(?<![\w.])(?!(?:T|def|for|in|if|elif|else|while|with|and|or|not|assert|return|pass|True|False|None|inf|nan)\b))re"
        uR"re([^\W\d]\w*+(?![(=]))re"_s,
        QRegularExpression::UseUnicodePropertiesOption);
    std::vector<Line> lines;
    QHash<QString, qsizetype> numbers;
    qsizetype number = 0;
    for (const QString& text : listing.split(u'\n')) {
        ++number;
        // These are the function's attributes, which are compared as such.
        if (text.trimmed().startsWith(u"T.func_attr("))
            continue;
        QString plain;
        qsizetype copied = 0;
        for (const QRegularExpressionMatch& word : kWord.globalMatch(text)) {
            plain += QStringView(text).sliced(copied, word.capturedStart() - copied);
            copied = word.capturedEnd();
            if (word.capturedView().startsWith(u'"') || QStringView(text).first(word.capturedStart()) == u"def ")
                continue;
            const qsizetype known = numbers.value(word.captured(), numbers.size());
            plain += u'%' + QString::number(*numbers.insert(word.captured(), known));
        }
        lines.push_back({number, text.trimmed(), plain + text.sliced(copied)});
    }
    return lines;
}

} // namespace

AttributeRole roleOf(const QString& attribute)
{
    static constexpr std::array<std::pair<QStringView, AttributeRole>, 11> kRoles{{
        {u"span", AttributeRole::Ignored},
        {u"global_symbol", AttributeRole::Naming},
        {u"storage_id", AttributeRole::Naming},
        {u"layer_name", AttributeRole::Naming},
        {u"tvm_custom", AttributeRole::Naming},
        {u"full_name", AttributeRole::Naming},
        {u"op_name", AttributeRole::Naming},
        {u"fusion_op_name", AttributeRole::Naming},
        {u"graph_name", AttributeRole::Naming},
        {u"graph_id", AttributeRole::Naming},
        {u"ori_name", AttributeRole::Naming},
    }};
    const auto* found = std::ranges::find(kRoles, QStringView(attribute), &decltype(kRoles)::value_type::first);
    return found == kRoles.end() ? AttributeRole::Structural : found->second;
}

bool areEqual(const AttributeValue& first, const AttributeValue& second, Progress& progress)
{
    if (const auto number = numberIn(first))
        return number == numberIn(second);
    if (first.value.index() != second.value.index())
        return false;
    if (const auto* text = std::get_if<QString>(&first.value))
        return *text == std::get<QString>(second.value);
    if (const auto* tensor = std::get_if<TensorPtr>(&first.value))
        return areEqual(**tensor, *std::get<TensorPtr>(second.value), progress);
    const auto* list = std::get_if<AttributeValue::List>(&first.value);
    return !list
           || std::ranges::equal(*list, std::get<AttributeValue::List>(second.value),
                                 [&](const auto& one, const auto& other) { return areEqual(one, other, progress); });
}

bool meanTheSame(const QString& attribute, const AttributeValue& first, const AttributeValue& second,
                 Progress& progress)
{
    const auto one = shortPadding(attribute, first);
    const auto other = shortPadding(attribute, second);
    return one && other ? areEqual(*one, *other, progress) : areEqual(first, second, progress);
}

Hash hashOf(const Attribute& attribute)
{
    if (attribute.value.isNull() || roleOf(attribute.name) != AttributeRole::Structural)
        return 0;
    const auto padding = shortPadding(attribute.name, attribute.value);
    return mix(qHash(attribute.name), hashOf(padding ? *padding : attribute.value));
}

Hash sampleHash(const Tensor& tensor)
{
    const Hash start = mix(tensor.byteCount, qHash(tensor.bytes(0, kSampleBytes)));
    if (tensor.byteCount <= kSampleBytes)
        return start;
    return mix(start, qHash(tensor.bytes(tensor.byteCount - kSampleBytes, kSampleBytes)));
}

bool areEqual(const Tensor& first, const Tensor& second, Progress& progress)
{
    if (elementType(first) != elementType(second) || first.shape != second.shape || first.byteCount != second.byteCount)
        return false;
    if (first.encoding == second.encoding && first.offset == second.offset && first.stored == second.stored)
        return true;
    for (std::size_t at = 0;; at += kBytesAtOnce) {
        progress.poll();
        const QByteArray bytes = first.bytes(at, kBytesAtOnce);
        if (bytes != second.bytes(at, kBytesAtOnce))
            break;
        if (bytes.isEmpty())
            return true;
    }
    // NaN has many spellings.
    const bool mayHoldNan = ElementFormat::of(first.dtype).isFloat() && sizeMismatch(first).isEmpty();
    return mayHoldNan && differOnlyInNan(first, second, progress);
}

std::optional<TensorDistance> distanceBetween(const Tensor& first, const Tensor& second, Progress& progress)
{
    const std::int64_t total = first.elementCount();
    if (first.shape != second.shape || total <= 0)
        return std::nullopt;
    TensorDistance distance;
    long double sum = 0;
    for (std::int64_t at = 0; at < total; at += kElementsAtOnce) {
        const std::int64_t count = std::min(kElementsAtOnce, total - at);
        const std::vector<double> before = numbersAt(first, at, count, progress);
        const std::vector<double> after = numbersAt(second, at, count, progress);
        if (before.empty() || before.size() != after.size())
            return std::nullopt;
        for (std::size_t element = 0; element < before.size(); ++element) {
            if (isSameNumber(before[element], after[element]))
                continue;
            if (!distance.differingCount++) {
                distance.firstIndex = indexOfElement(first, distance.elementCount + static_cast<std::int64_t>(element));
                distance.firstBefore = elementText(first, before[element]);
                distance.firstAfter = elementText(second, after[element]);
            }
            const double gap = std::abs(before[element] - after[element]);
            sum += gap;
            if (std::isnan(gap) || gap > distance.largest)
                distance.largest = gap;
        }
        distance.elementCount += std::ssize(before);
    }
    // Whole numbers beyond 2^53 can differ by less than a double shows.
    if (!distance.differingCount && first.dtype == second.dtype)
        return std::nullopt;
    distance.mean = static_cast<double>(sum / distance.elementCount);
    return distance;
}

QString tensorText(const Tensor& tensor)
{
    const std::vector<QString> values = tensor.leadingValues(kShownElements);
    QStringList shown(values.begin(), values.end());
    if (!shown.isEmpty() && tensor.elementCount() > shown.size())
        shown << u"…"_s;
    return (ValueType::of(tensor).text() + u' ' + shown.join(u", "_s)).trimmed();
}

std::optional<Difference> compareListings(const QString& before, const QString& after)
{
    if (before == after)
        return std::nullopt;
    const std::vector<Line> first = linesOf(before);
    const std::vector<Line> second = linesOf(after);
    const auto [one, other] = std::ranges::mismatch(first, second, {}, &Line::withoutNames, &Line::withoutNames);
    if (one == first.end() && other == second.end())
        return std::nullopt;
    return Difference{DifferenceKind::Code, u"from line %1"_s.arg((other == second.end() ? one : other)->number),
                      one == first.end() ? QString() : one->text, other == second.end() ? QString() : other->text};
}

} // namespace irscope::diff
