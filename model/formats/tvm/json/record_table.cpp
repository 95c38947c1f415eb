#include "model/formats/tvm/json/record_table.h"

#include "model/core/failure.h"
#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"
#include "model/core/text.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

constexpr std::string_view kStampKey = "tvm_version";

/// Names a slot among the fields that belongs to no record, and that the record before it may grow into.
constexpr Symbol kVacant = (1U << RecordTable::kSymbolBits) - 1;

/// Grows in long strides, since capacity costs no memory until it is used, and each move doubles the peak.
template <typename T>
void makeRoom(std::vector<T>& all, std::size_t more)
{
    if (all.size() + more <= all.capacity())
        return;
    std::vector<T> larger;
    larger.reserve(4 * (all.size() + more));
    larger.insert(larger.end(), all.begin(), all.end());
    all.swap(larger);
}

/// Overwrites the run where the new items fit, and otherwise abandons it.
template <typename T>
void replaceRun(std::vector<T>& all, Range& run, std::span<const T> items)
{
    if (items.size() > run.count) {
        makeRoom(all, items.size());
        run.first = static_cast<Index>(all.size());
        all.insert(all.end(), items.begin(), items.end());
    } else {
        std::ranges::copy(items, all.begin() + run.first);
    }
    run.count = static_cast<Index>(items.size());
}

template <typename T>
void copyRunToEnd(std::vector<T>& all, Range& run)
{
    makeRoom(all, run.count);
    const Index oldFirst = std::exchange(run.first, static_cast<Index>(all.size()));
    for (Index offset = 0; offset < run.count; ++offset)
        all.push_back(all[oldFirst + offset]);
}

} // namespace

RecordTable::Field::Field(Symbol name, std::string_view text, bool isString)
    : m_data(text.data())
    , m_numberOrSize(static_cast<Index>(text.size()))
    , m_name(name)
    , m_isString(isString)
{
    if (text.empty() || text.size() > kMostKeptDigits)
        return;
    Index number = 0;
    for (const char digit : text) {
        if (digit < '0' || digit > '9')
            return;
        number = 10 * number + (digit - '0');
    }
    m_digits = std::exchange(m_numberOrSize, number);
}

Index RecordTable::Field::number() const
{
    if (m_digits)
        return m_numberOrSize;
    return m_numberOrSize > kMostKeptDigits ? parseNumber<Index>(text()).value_or(kNone) : kNone;
}

RecordTable::RecordTable(std::shared_ptr<const void> bytes)
{
    m_data.textOwners.push_back(std::move(bytes));
    startOwnTexts();
}

RecordTable::RecordTable(const RecordTable& other)
    : m_data{.header = other.m_data.header,
             .items = other.m_data.items,
             .extras = other.m_data.extras,
             .symbolNames = other.m_data.symbolNames,
             .symbols = other.m_data.symbols,
             .textOwners = other.m_data.textOwners}
{
    // A copy is made to be upgraded, which gives most records one more field.
    makeRoom(m_data.records, other.size());
    makeRoom(m_data.fields, other.m_data.fields.size());
    const auto copyRecords = [&] {
        for (Record record : other.m_data.records) {
            const std::span<const Field> own = record.fields.of(other.m_data.fields);
            record.fields.first = static_cast<Index>(m_data.fields.size());
            m_data.records.push_back(record);
            m_data.fields.insert(m_data.fields.end(), own.begin(), own.end());
            if (!own.empty())
                m_data.fields.emplace_back(kVacant, "");
        }
    };
    doBoth(other.size(), copyRecords, [&other, fields = m_data.fields.data(), records = m_data.records.data()] {
        mapNow(fields, other.m_data.fields.size() * sizeof(Field));
        mapNow(records, other.size() * sizeof(Record));
    });
    startOwnTexts();
}

void RecordTable::startOwnTexts()
{
    auto texts = std::make_shared<std::pmr::monotonic_buffer_resource>();
    m_ownTexts = texts.get();
    m_data.textOwners.push_back(std::move(texts));
}

std::optional<std::string_view> RecordTable::stamp() const
{
    const auto found = std::ranges::find(header().metadata, findSymbol(kStampKey), &Field::name);
    return found == header().metadata.end() ? std::nullopt : std::optional(found->text());
}

void RecordTable::setStamp(std::string_view version)
{
    const Field stamp(intern(kStampKey), keep(version));
    std::erase_if(header().metadata, [&](const Field& old) { return old.name() == stamp.name(); });
    header().metadata.push_back(stamp);
}

Symbol RecordTable::findSymbol(std::string_view name) const
{
    const auto found = m_data.symbols.find(name);
    return found == m_data.symbols.end() ? kNone : found->second;
}

Symbol RecordTable::intern(std::string_view name)
{
    if (const Symbol known = findSymbol(name); known != kNone)
        return known;
    if (symbolCount() == kVacant)
        throw Failure(u"the file has more than the limit of %1"_s.arg(counted(symbolCount(), u"different key"_s)));
    m_data.symbolNames.push_back(keep(name));
    return m_data.symbols[m_data.symbolNames.back()] = symbolCount() - 1;
}

bool RecordTable::isNull(Index record) const
{
    const std::string_view name = typeName(record);
    return name.empty() || name == "None";
}

std::span<const RecordTable::Field> RecordTable::fields(Index record) const
{
    return (record < size() ? m_data.records[record].fields : Range()).of(m_data.fields);
}

std::span<const Index> RecordTable::items(Index record) const
{
    return (record < size() ? m_data.records[record].items : Range()).of(m_data.items);
}

std::string RecordTable::leafText(Index record) const
{
    const Leaf* value = leaf(record);
    if (!value)
        return {};
    if (value->key != Leaf::Key::ReprB64)
        return std::string(value->text);
    const QByteArray encoded = QByteArray::fromRawData(value->text.data(), value->text.size());
    return QByteArray::fromBase64(encoded).mid(sizeof(std::uint64_t)).toStdString();
}

const std::vector<std::string_view>* RecordTable::keys(Index record) const
{
    return extras(record).keys ? &*extras(record).keys : nullptr;
}

const RecordTable::Field* RecordTable::field(Index record, Symbol name) const
{
    for (const Field& candidate : fields(record)) {
        if (candidate.name() == name)
            return &candidate;
    }
    return nullptr;
}

const RecordTable::Field* RecordTable::field(Index record, std::string_view name) const
{
    for (const Field& candidate : fields(record)) {
        if (nameOf(candidate.name()) == name)
            return &candidate;
    }
    return nullptr;
}

Index RecordTable::reference(const Field* field) const
{
    const Index target = field ? field->number() : kNone;
    return target < size() ? target : kNone;
}

QString RecordTable::place(Index record) const
{
    const QString number = u"record %1"_s.arg(record);
    return typeName(record).empty() ? number : u"%1 (%2)"_s.arg(number, elided(printable(typeName(record)), 80));
}

std::string_view RecordTable::keep(std::string_view text)
{
    if (text.empty())
        return "";
    auto* copy = static_cast<char*>(m_ownTexts->allocate(text.size(), 1));
    std::ranges::copy(text, copy);
    return {copy, text.size()};
}

std::string_view RecordTable::keepNumber(std::int64_t number)
{
    std::array<char, 24> digits{};
    return keep({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
}

Index RecordTable::append(Symbol type)
{
    makeRoom(m_data.records, 1);
    m_data.records.push_back({type});
    return size() - 1;
}

Index RecordTable::appendCopy(Index record)
{
    Record copy = m_data.records[record];
    copyRunToEnd(m_data.fields, copy.fields);
    copyRunToEnd(m_data.items, copy.items);
    if (copy.extras) {
        m_data.extras.push_back(m_data.extras[copy.extras]);
        copy.extras = m_data.extras.size() - 1;
    }
    m_data.records.push_back(copy);
    return size() - 1;
}

void RecordTable::setFields(Index record, std::span<const Field> fields, bool stateIfEmpty)
{
    replaceRun(m_data.fields, m_data.records[record].fields, fields);
    m_data.records[record].statesFields = stateIfEmpty;
}

void RecordTable::setItems(Index record, std::span<const Index> items, bool stateIfEmpty)
{
    replaceRun(m_data.items, m_data.records[record].items, items);
    m_data.records[record].statesItems = stateIfEmpty;
}

void RecordTable::setField(Index record, Symbol name, std::string_view text)
{
    std::vector<Field>& all = m_data.fields;
    if (const Field* known = field(record, name)) {
        all[known - all.data()] = Field(name, text);
        return;
    }
    Range& run = m_data.records[record].fields;
    if (const Index next = run.first + run.count; next == all.size() || all[next].name() != kVacant) {
        if (next != all.size())
            copyRunToEnd(all, run);
        all.emplace_back(kVacant, "");
    }
    auto slot = all.begin() + run.first + run.count;
    for (; slot != all.begin() + run.first && nameOf(slot[-1].name()) > nameOf(name); --slot)
        *slot = slot[-1];
    *slot = Field(name, text);
    ++run.count;
}

void RecordTable::removeField(Index record, Symbol name)
{
    Range& run = m_data.records[record].fields;
    const auto first = m_data.fields.begin() + run.first;
    run.count = std::remove_if(first, first + run.count, [&](const Field& old) { return old.name() == name; }) - first;
}

void RecordTable::setKeys(Index record, std::optional<std::vector<std::string_view>> keys)
{
    editExtras(record).keys = std::move(keys);
}

void RecordTable::setForeignMembers(Index record, std::vector<ForeignMember> members)
{
    editExtras(record).foreignMembers = std::move(members);
}

RecordTable::Extras& RecordTable::editExtras(Index record)
{
    Record& edited = m_data.records[record];
    if (!edited.extras) {
        edited.extras = m_data.extras.size();
        m_data.extras.emplace_back();
    }
    return m_data.extras[edited.extras];
}

} // namespace irscope
