#include "model/formats/mlir/records.h"

#include "model/core/text.h"

namespace irscope::mlir {
namespace {

QString entryText(std::string_view text)
{
    constexpr std::size_t kLongestEntry = 400;
    return printable(text.substr(0, kLongestEntry)) + (text.size() > kLongestEntry ? u"…"_s : QString());
}

} // namespace

TextRecords::TextRecords(const Module& module)
    : m_module(module)
    , m_contents(module.operations.size(), [&](auto add) {
        for (const Block& block : module.blocks) {
            const Index owner = module.regions[block.region].owner;
            if (owner == kNone)
                continue;
            for (Index argument = 0; argument < block.arguments.count; ++argument)
                add(owner, module.recordOf(block.arguments.first + argument));
            for (const Index operation : block.operations)
                add(owner, operation);
        }
    })
{
}

Index TextRecords::count() const
{
    return static_cast<Index>(m_module.operations.size() + m_module.arguments.size());
}

const Operation* TextRecords::operationAt(Index record) const
{
    return record < m_module.operations.size() ? &m_module.operations[record] : nullptr;
}

QString TextRecords::valueText(Index value) const
{
    const Index type = m_module.values[value].type;
    return m_module.nameOf(value) + (type == kNone ? QString() : u" : "_s + entryText(m_module.types[type].text));
}

QString TextRecords::typeName(Index record) const
{
    const Operation* it = operationAt(record);
    return it ? entryText(it->name) : u"argument"_s;
}

QString TextRecords::summary(Index record) const
{
    const Operation* it = operationAt(record);
    if (!it)
        return valueText(m_module.arguments[record - m_module.operations.size()]);
    if (it->results.count > 0)
        return valueText(it->results.first);
    return it->symbol.empty() ? QString() : u'@' + entryText(it->symbol);
}

Index TextRecords::entryCount(Index record) const
{
    const Operation* it = operationAt(record);
    if (!it)
        return 1;
    return static_cast<Index>(it->operands.count + it->results.count + it->attributes.count + it->successors.size()
                              + !it->location.empty() + m_contents[record].size());
}

RecordEntry TextRecords::entry(Index record, Index position) const
{
    const Operation* it = operationAt(record);
    if (!it)
        return {u"value"_s, summary(record)};
    // Counts the position down through the lists.
    const auto isIn = [&](std::size_t count) {
        const bool holds = position < count;
        position -= holds ? 0 : static_cast<Index>(count);
        return holds;
    };
    const auto item = [&](const QString& list) { return u"%1[%2]"_s.arg(list).arg(position); };
    if (isIn(it->operands.count)) {
        const Use& use = m_module.operandsOf(*it)[position];
        if (use.value == kNone)
            return {item(u"operands"_s), entryText(use.name)};
        return {item(u"operands"_s), valueText(use.value), m_module.recordOf(use.value)};
    }
    if (isIn(it->results.count))
        return {item(u"results"_s), valueText(it->results.first + position)};
    if (isIn(it->attributes.count)) {
        const NamedAttribute& attribute = m_module.attributesOf(*it)[position];
        return {entryText(attribute.name), entryText(m_module.resolved(attribute.text))};
    }
    if (isIn(it->successors.size()))
        return {item(u"successors"_s), entryText(it->successors[position])};
    if (isIn(!it->location.empty())) {
        const std::string_view inner = it->location.substr(4, it->location.size() - 5);
        return {u"location"_s, entryText(m_module.resolved(inner))};
    }
    const Index content = m_contents[record][position];
    return {item(u"body"_s), (typeName(content) + u' ' + summary(content)).trimmed(), content};
}

void TextRecords::appendTargets(Index record, std::vector<Index>& targets) const
{
    const Operation* it = operationAt(record);
    if (!it)
        return;
    for (const Use& use : m_module.operandsOf(*it)) {
        if (use.value != kNone)
            targets.push_back(m_module.recordOf(use.value));
    }
    targets.insert(targets.end(), m_contents[record].begin(), m_contents[record].end());
}

} // namespace irscope::mlir
