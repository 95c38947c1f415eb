#include "model/formats/tvm/upgrade/named_rules.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/expression_facts.h"
#include "model/formats/tvm/upgrade/record_editor.h"

#include <algorithm>

namespace irscope::upgrade {
namespace {

/// A call, read for its attributes and the shapes of its arguments.
class CallFacts {
public:
    CallFacts(const RecordEditor& editor, Index call)
        : m_editor(editor)
        , m_table(editor.table())
        , m_call(call)
        , m_attrs(m_table.reference(call, "attrs"))
    {
    }

    std::optional<Integers> shape(std::size_t argument) const
    {
        const auto facts = tensorFactsOf(m_table, argumentOf(m_table, m_call, argument));
        return facts ? std::optional(facts->shape) : std::nullopt;
    }
    /// The argument's extent along one letter of a layout attribute.
    std::int64_t extent(std::size_t argument, std::string_view layoutField, char axis) const
    {
        const Integers extents = shape(argument).value_or(Integers());
        const std::string layout = text(layoutField);
        const std::size_t position = layout.find(axis);
        const bool isSplit = layout.find(static_cast<char>(axis - 'A' + 'a')) != std::string::npos;
        const bool isLocated = position < extents.size() && position < layout.find_first_of("0123456789");
        return isLocated && !isSplit ? extents[position] : kUnknownExtent;
    }
    std::string text(std::string_view field) const { return m_editor.valueText(m_attrs, field).value_or(""); }
    std::optional<std::int64_t> integer(std::string_view field) const { return parseNumber<std::int64_t>(text(field)); }
    /// Empty unless all are there and small enough for sums and products of two.
    Integers integers(std::string_view field) const
    {
        const Integers values = integersOf(m_table, m_table.reference(m_attrs, field)).value_or(Integers());
        const auto isSmall = [](std::int64_t value) { return value >= 0 && value <= INT32_MAX; };
        return std::ranges::all_of(values, isSmall) ? values : Integers();
    }

private:
    const RecordEditor& m_editor;
    const RecordTable& m_table;
    Index m_call;
    Index m_attrs;
};

/// A window's padding has a number for each end of each axis. The name of its type says how many axes there are.
std::size_t sideCount(const RecordTable& table, Index attributes)
{
    const std::string_view type = table.typeName(attributes);
    return 2 * static_cast<std::size_t>(type[type.find_first_of("123")] - '0');
}

std::vector<Index> paddingOf(const RecordTable& table, Index attributes)
{
    const auto items = table.items(table.reference(attributes, "padding"));
    return {items.begin(), items.end()};
}

/// Empty unless the file's types show both.
Integers kernelExtents(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const Integers extents{facts.extent(1, "kernel_layout", 'H'), facts.extent(1, "kernel_layout", 'W')};
    return std::ranges::min(extents) > 0 && std::ranges::max(extents) <= INT32_MAX ? extents : Integers();
}

// Tests. Each says whether the two releases may compute something else, so also when the records do not tell.

/// With no padding to take back, the added rows lie beyond the kernel's reach and are zero either way.
bool outputPaddingMayDiffer(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const Integers added = facts.integers("output_padding");
    const Integers padding = facts.integers("padding");
    const Integers strides = facts.integers("strides");
    for (std::size_t axis = 0; axis < added.size(); ++axis) {
        const bool isUnpadded = std::ranges::count(padding, 0) == std::ssize(padding) && !padding.empty();
        if (added[axis] != 0 && !(isUnpadded && axis < strides.size() && added[axis] < strides[axis]))
            return true;
    }
    return added.empty();
}

bool conditionMaySelectRows(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const auto condition = facts.shape(0);
    const auto values = facts.shape(1) ? facts.shape(1) : facts.shape(2);
    return (!condition || condition->size() == 1) && (!values || values->size() > 1);
}

bool windowMayOverhang(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const Integers window = facts.integers("pool_size");
    const Integers strides = facts.integers("strides");
    const Integers dilation = facts.integers("dilation");
    const Integers padding = facts.integers("padding");
    const std::string_view axes = "DHW";
    const std::size_t rank = window.size();
    if (rank == 0 || rank > axes.size() || strides.size() != rank || dilation.size() != rank || padding.empty())
        return true;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (strides[axis] == 1)
            continue;
        const std::int64_t extent = facts.extent(0, "layout", axes[axes.size() - rank + axis]);
        // One number stands for every side, and `rank` numbers for both ends.
        const std::int64_t padded = padding[axis % padding.size()] + padding[(axis + rank) % padding.size()];
        const std::int64_t reach = (window[axis] - 1) * dilation[axis] + 1;
        if (extent < 0 || strides[axis] == 0 || (extent % strides[axis] + padded - reach) % strides[axis] != 0)
            return true;
    }
    return false;
}

bool mayUpscaleByWholeNumber(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const Integers size = facts.integers("size");
    const auto mayBeWhole = [&](char axis, std::int64_t target) {
        const std::int64_t extent = facts.extent(0, "layout", axis);
        return extent <= 0 || (extent > 1 && target > extent && target % extent == 0);
    };
    return size.size() != 2 || mayBeWhole('H', size[0]) || mayBeWhole('W', size[1]);
}

/// scatter_elements flattens the dimensions before and after the axis and steps through `data` and `updates` by
/// the extents of `indices`. Only the outermost of each flattened run may therefore differ.
bool scatterMayDiffer(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const auto data = facts.shape(0);
    const auto indices = facts.shape(1);
    const auto updates = facts.shape(2);
    const auto axis = facts.integer("axis");
    if (!data || !indices || !updates || !axis || indices->size() != data->size() || updates->size() != data->size())
        return true;
    const std::int64_t rank = std::ssize(*data);
    const std::int64_t along = *axis < 0 ? *axis + rank : *axis;
    for (std::int64_t dimension = 1; dimension < rank; ++dimension) {
        const std::int64_t extent = (*indices)[dimension];
        const bool isFree = dimension == along || dimension - 1 == along;
        if (extent < 0 || (*updates)[dimension] != extent || (!isFree && (*data)[dimension] != extent))
            return true;
    }
    return false;
}

bool gathersOneElement(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const auto data = facts.shape(0);
    return data && facts.shape(1) == Integers{std::ssize(*data)};
}

/// Only where the types leave it open.
bool mayGatherOneElement(const RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const auto indices = facts.shape(1);
    return !indices || (indices->size() == 1 && !facts.shape(0));
}

/// A scalar stays as it is in every release, and so does the meaning of excluding no axis.
bool reducesEmptyAxisList(const RecordEditor& editor, Index call)
{
    const RecordTable& table = editor.table();
    const CallFacts facts(editor, call);
    return integersOf(table, table.reference(table.reference(call, "attrs"), "axis")) == Integers()
           && facts.text("exclude") == "0" && facts.shape(0) != Integers();
}

bool mayHaveZeroPoint(const RecordEditor& editor, Index call)
{
    const auto point = constantOf(editor.table(), argumentOf(editor.table(), call, 2));
    return !point || point->elementCount() != 1 || point->leadingValues(1) != std::vector{u"0"_s};
}

/// Only where the types show it, since extents are int32 as a rule.
bool hasWideFirstExtent(const RecordEditor& editor, Index call)
{
    const RecordTable& table = editor.table();
    const auto extents = table.items(table.reference(tensorTypeOf(table, argumentOf(table, call, 0)), "shape"));
    const auto* dtype = extents.empty() ? nullptr : table.field(extents.front(), "dtype");
    return dtype && dtype->text() != "int32";
}

bool paddingIsShort(const RecordEditor& editor, Index attributes)
{
    const std::size_t count = paddingOf(editor.table(), attributes).size();
    return count == 1 || 2 * count == sideCount(editor.table(), attributes);
}

bool paddingHasOtherEnds(const RecordEditor& editor, Index attributes)
{
    const RecordTable& table = editor.table();
    const Integers sides = integersOf(table, table.reference(attributes, "padding")).value_or(Integers());
    return sides.size() > 2 && sides != Integers{sides[0], sides[1], sides[0], sides[1]};
}

bool kernelIsKnown(const RecordEditor& editor, Index call)
{
    return !kernelExtents(editor, call).empty();
}

bool methodHasCapitals(const RecordEditor& editor, Index attributes)
{
    const QByteArray method = QByteArray::fromStdString(editor.valueText(attributes, "method").value_or(""));
    return method != method.toLower();
}

bool exceedsInt64(const RecordEditor& editor, Index number)
{
    const auto* value = editor.table().field(number, "value");
    return value && !parseNumber<std::int64_t>(value->text()) && parseNumber<std::uint64_t>(value->text());
}

// Evidence.

Age agreed(bool someAreOlder, bool someAreNewer)
{
    return someAreOlder == someAreNewer ? Age::Unknown : someAreOlder ? Age::Older : Age::Newer;
}

/// Only one reading of kernel_layout fits a kernel whose two channel counts differ.
Age kernelShape(const RecordEditor& editor, std::span<const Index> attributes)
{
    const RecordTable& table = editor.table();
    const Symbol callType = table.findSymbol("relay.Call");
    bool someAreOlder = false;
    bool someAreNewer = false;
    for (Index call = 0; call < table.size(); ++call) {
        if (table.type(call) != callType || !std::ranges::binary_search(attributes, table.reference(call, "attrs")))
            continue;
        const CallFacts facts(editor, call);
        const std::int64_t groups = std::max<std::int64_t>(facts.integer("groups").value_or(1), 1);
        const auto fits = [&](char axis, std::int64_t channels) {
            const std::int64_t extent = facts.extent(1, "kernel_layout", axis);
            return extent < 0 || channels < 0 || extent == channels || extent == channels / groups;
        };
        const std::int64_t inputs = facts.extent(0, "data_layout", 'C');
        const std::int64_t outputs = facts.integer("channels").value_or(kUnknownExtent);
        const Age age = agreed(fits('O', inputs) && fits('I', outputs), fits('I', inputs) && fits('O', outputs));
        someAreOlder |= age == Age::Older;
        someAreNewer |= age == Age::Newer;
    }
    return agreed(someAreOlder, someAreNewer);
}

/// The inferred type of get_valid_counts shows whether it has its third result.
Age resultCount(const RecordEditor& editor, std::span<const Index> calls)
{
    const RecordTable& table = editor.table();
    const auto someHave = [&](std::size_t count) {
        return std::ranges::any_of(calls, [&](Index call) {
            return table.items(table.reference(table.reference(call, "_checked_type_"), "fields")).size() == count;
        });
    };
    return agreed(someHave(2), someHave(3));
}

/// By the inferred types of those calls whose type changed.
template <typename Changed, typename IsOld>
Age byResults(const RecordEditor& editor, std::span<const Index> calls, const Changed& changed, const IsOld& isOld)
{
    bool someAreOlder = false;
    bool someAreNewer = false;
    for (const Index call : calls) {
        if (const auto result = tensorFactsOf(editor.table(), call); result && changed(editor, call))
            (isOld(*result) ? someAreOlder : someAreNewer) = true;
    }
    return agreed(someAreOlder, someAreNewer);
}

bool isVector(const TensorFacts& result)
{
    return result.shape.size() == 1;
}

Age resultRank(const RecordEditor& editor, std::span<const Index> calls)
{
    return byResults(
        editor, calls, [](const RecordEditor&, Index) { return true; }, isVector);
}

Age gatherRank(const RecordEditor& editor, std::span<const Index> calls)
{
    return byResults(editor, calls, gathersOneElement, isVector);
}

Age indexDtype(const RecordEditor& editor, std::span<const Index> calls)
{
    return byResults(editor, calls, hasWideFirstExtent,
                     [](const TensorFacts& result) { return result.dtype == "int32"; });
}

/// As a reference, k points to an integer or is null.
Age topkCount(const RecordEditor& editor, std::span<const Index> attributes)
{
    const RecordTable& table = editor.table();
    const auto isPlainNumber = [&](Index record) {
        const Index target = table.reference(record, "k");
        return target != 0 && table.typeName(target) != "IntImm";
    };
    return std::ranges::any_of(attributes, isPlainNumber) ? Age::Older : Age::Unknown;
}

/// The dtype repeats the number of lanes.
Age laneCount(const RecordEditor& editor, std::span<const Index> vectors)
{
    const RecordTable& table = editor.table();
    const auto isPlainNumber = [&](Index record) {
        const auto* lanes = table.field(record, "lanes");
        const auto* dtype = table.field(record, "dtype");
        return lanes && dtype && dtype->text().substr(dtype->text().rfind('x') + 1) == lanes->text()
               && integerOf(table, table.reference(lanes)) != parseNumber<std::int64_t>(lanes->text());
    };
    return std::ranges::any_of(vectors, isPlainNumber) ? Age::Older : Age::Newer;
}

// Actions.

void renameGlobalKey(RecordEditor& editor, Index record)
{
    RecordTable& table = editor.table();
    const RecordTable::Leaf* leaf = table.leaf(record);
    if (!leaf || leaf->key != RecordTable::Leaf::Key::GlobalKey)
        return;
    editor.log().add(ChangeKind::Renamed, record,
                     {table.typeName(record), "global_key", Cell::literal("global_key"), Cell::literal("repr_str")});
    table.setLeaf(record, RecordTable::Leaf{.text = leaf->text});
}

/// As TVM's own upgrade does it: the variable loses its type key and keeps its fields.
void takeVariableName(RecordEditor& editor, Index typeVariable)
{
    RecordTable& table = editor.table();
    const Index variable = table.reference(typeVariable, "var");
    const auto* name = table.field(variable, "name");
    if (!name)
        throw Refusal(typeVariable, u"TVM's own upgrade needs a field var that refers to a record with a name."_s);
    editor.set(typeVariable, "name_hint", Cell::literal(name->text()));
    editor.log().add(ChangeKind::Dropped, variable, {table.typeName(variable), "", Cell::literal(name->text()), {}});
    table.setType(variable, table.intern(""));
    table.removeField(typeVariable, table.intern("var"));
}

void swapKernelChannels(RecordEditor& editor, Index attributes)
{
    auto layout = editor.valueText(attributes, "kernel_layout");
    if (!layout)
        throw Refusal(attributes, u"Its kernel_layout is missing or is no text."_s);
    const std::string_view from = "IOio";
    const std::string_view to = "OIoi";
    for (char& axis : *layout)
        axis = from.find(axis) == std::string_view::npos ? axis : to[from.find(axis)];
    editor.set(attributes, "kernel_layout", editor.textFor(editor.schemaOfField(attributes, "kernel_layout"), *layout));
}

/// The order is every leading side, then every trailing side, so the long form repeats the short one.
void padEverySide(RecordEditor& editor, Index attributes)
{
    const std::vector<Index> given = paddingOf(editor.table(), attributes);
    std::vector<Index> sides(sideCount(editor.table(), attributes));
    for (std::size_t side = 0; side < sides.size(); ++side)
        sides[side] = given[side % std::min(given.size(), sides.size() / 2)];
    editor.set(attributes, "padding", editor.referenceTo(editor.appendArray(sides)));
}

void stateKernelSize(RecordEditor& editor, Index call)
{
    const Integers extents = kernelExtents(editor, call);
    std::vector<Index> items(extents.size());
    std::ranges::transform(extents, items.begin(), [&](std::int64_t extent) {
        return editor.appendInteger(editor.table().keepNumber(extent));
    });
    // Calls with other kernels may share the attributes.
    const Index attributes = editor.appendCopy(editor.table().reference(call, "attrs"));
    editor.set(attributes, "kernel_size", editor.referenceTo(editor.appendArray(items)));
    editor.set(call, "attrs", editor.referenceTo(attributes));
}

void lowerMethod(RecordEditor& editor, Index attributes)
{
    const QByteArray method = QByteArray::fromStdString(editor.valueText(attributes, "method").value_or("")).toLower();
    editor.set(attributes, "method", editor.textFor(editor.schemaOfField(attributes, "method"), viewOf(method)));
}

void alignConditionWithRows(RecordEditor& editor, Index call)
{
    const CallFacts facts(editor, call);
    const auto values = facts.shape(1) ? facts.shape(1) : facts.shape(2);
    if (!facts.shape(0) || !values) {
        throw Refusal(call, u"Before TVM 0.8 a one-dimensional condition of where chose whole rows, and now it is "
                            "broadcast along the last axis. The file holds no types that tell the ranks."_s);
    }
    RecordTable& table = editor.table();
    const auto old = table.items(table.reference(call, "args"));
    std::vector<Index> arguments(old.begin(), old.end());
    const Index attributes = editor.appendRecord(
        "relay.attrs.ExpandDimsAttrs",
        {{"axis", Cell::literal("1")}, {"num_newaxis", Cell::literal(table.keepNumber(std::ssize(*values) - 1))}});
    arguments[0] = editor.appendRecord("relay.Call",
                                       {{"op", editor.referenceTo(editor.appendLeaf("Op", "expand_dims"))},
                                        {"args", editor.referenceTo(editor.appendArray(std::span(arguments).first(1)))},
                                        {"attrs", editor.referenceTo(attributes)},
                                        {"type_args", editor.referenceTo(editor.appendArray({}))}});
    editor.set(call, "args", editor.referenceTo(editor.appendArray(arguments)));
    editor.set(call, "type_args", editor.referenceTo(editor.appendArray({})));
}

void restoreBufferShapes(RecordEditor& editor, Index function)
{
    RecordTable& table = editor.table();
    const auto original = table.items(table.reference(function, "preflattened_buffer_map"));
    if (original.empty())
        return;
    std::map<Index, Index> bufferOfParameter;
    for (std::size_t key = 0; key + 1 < original.size(); key += 2)
        bufferOfParameter[original[key]] = original[key + 1];
    const auto flattened = table.items(table.reference(function, "buffer_map"));
    std::vector<Index> entries(flattened.begin(), flattened.end());
    for (std::size_t key = 0; key + 1 < entries.size(); key += 2) {
        if (const auto found = bufferOfParameter.find(entries[key]); found != bufferOfParameter.end())
            entries[key + 1] = found->second;
    }
    const Index map = editor.appendRecord("Map");
    table.setItems(map, entries);
    editor.set(function, "buffer_map", editor.referenceTo(map));
}

void boxSplitPoints(RecordEditor& editor, Index attributes)
{
    const RecordTable& table = editor.table();
    const auto boxed = [&](Index item) {
        const auto number = integerOf(table, item);
        return number ? editor.appendLeaf("runtime.BoxInt", std::to_string(*number)) : item;
    };
    const Index old = table.reference(attributes, "indices_or_sections");
    const std::vector<Index> oldItems(table.items(old).begin(), table.items(old).end());
    std::vector<Index> items(oldItems.size());
    std::ranges::transform(oldItems, items.begin(), boxed);
    const Index replacement = items == oldItems ? boxed(old) : editor.appendArray(items);
    if (replacement != old)
        editor.set(attributes, "indices_or_sections", editor.referenceTo(replacement));
}

void reduceToName(RecordEditor& editor, Index record)
{
    const auto name = editor.valueText(record, "name");
    if (!name)
        throw Refusal(record, u"Its name is no text."_s);
    editor.setLeafText(record, *name);
    RecordTable& table = editor.table();
    table.removeField(record, table.intern("name"));
    while (!table.fields(record).empty())
        editor.remove(record, table.fields(record).front().name());
}

template <typename Function>
Function byName(std::string_view name, std::initializer_list<std::pair<std::string_view, Function>> functions)
{
    for (const auto& [known, function] : functions) {
        if (known == name)
            return function;
    }
    throw Failure(u"an upgrade rule names the unknown function %1"_s.arg(printable(name)));
}

} // namespace

NamedTest namedTest(std::string_view name)
{
    return byName<NamedTest>(name, {{"output_padding_may_differ", outputPaddingMayDiffer},
                                    {"condition_may_select_rows", conditionMaySelectRows},
                                    {"window_may_overhang", windowMayOverhang},
                                    {"may_upscale_by_whole_number", mayUpscaleByWholeNumber},
                                    {"scatter_may_differ", scatterMayDiffer},
                                    {"gathers_one_element", gathersOneElement},
                                    {"may_gather_one_element", mayGatherOneElement},
                                    {"reduces_empty_axis_list", reducesEmptyAxisList},
                                    {"may_have_zero_point", mayHaveZeroPoint},
                                    {"has_wide_first_extent", hasWideFirstExtent},
                                    {"padding_is_short", paddingIsShort},
                                    {"padding_has_other_ends", paddingHasOtherEnds},
                                    {"kernel_is_known", kernelIsKnown},
                                    {"method_has_capitals", methodHasCapitals},
                                    {"exceeds_int64", exceedsInt64}});
}

NamedAction namedAction(std::string_view name)
{
    return byName<NamedAction>(name, {{"rename_global_key", renameGlobalKey},
                                      {"take_variable_name", takeVariableName},
                                      {"swap_kernel_channels", swapKernelChannels},
                                      {"pad_every_side", padEverySide},
                                      {"state_kernel_size", stateKernelSize},
                                      {"lower_method", lowerMethod},
                                      {"align_condition_with_rows", alignConditionWithRows},
                                      {"restore_buffer_shapes", restoreBufferShapes},
                                      {"box_split_points", boxSplitPoints},
                                      {"reduce_to_name", reduceToName}});
}

NamedEvidence namedEvidence(std::string_view name)
{
    return byName<NamedEvidence>(name, {{"kernel_shape", kernelShape},
                                        {"result_count", resultCount},
                                        {"result_rank", resultRank},
                                        {"gather_rank", gatherRank},
                                        {"index_dtype", indexDtype},
                                        {"topk_count", topkCount},
                                        {"lane_count", laneCount}});
}

} // namespace irscope::upgrade
