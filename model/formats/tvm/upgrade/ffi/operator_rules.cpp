#include "model/core/tensor_elements.h"
#include "model/core/text.h"
#include "model/formats/tvm/tensor/tensor_header.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"
#include "model/formats/tvm/upgrade/ffi/table_builder.h"

#include <QDataStream>

#include <algorithm>

namespace irscope::upgrade::ffi {
namespace {

bool isWholeDtype(std::string_view dtype)
{
    return dtype.starts_with("int") || dtype.starts_with("uint") || dtype.starts_with("bool");
}

/// One call of a Relax operator, as a rule sees and changes it.
class Site {
public:
    Site(ObjectGraph& objects, Index node)
        : graph(objects)
        , call(node)
        , arguments(objects.list(node, "args"))
        , attrs(objects.field(node, "attrs"))
        , ty(objects.field(node, "ty"))
    {
    }

    Index argument(std::size_t place) const { return place < arguments.size() ? arguments[place] : kNull; }
    std::string_view text(std::string_view name) const { return graph.textIn(attrs, name); }
    void storeArguments() { graph.set(call, "args", graph.array(arguments)); }

    /// Other calls may share the attributes.
    void setAttribute(std::string_view reason, std::string_view name, Index value)
    {
        if (attrs == kNull)
            graph.refuse(call, u"The call lacks its attributes."_s);
        graph.log(reason, call, name, graph.has(attrs, name) ? graph.shown(graph.field(attrs, name)) : "",
                  graph.shown(value));
        attrs = graph.copy(attrs);
        graph.set(attrs, name, value);
        graph.set(call, "attrs", attrs);
    }

    /// Of a tensor or a shape. Empty if its type does not give them.
    std::vector<Index> extentsOf(Index expression) const
    {
        const Index type = graph.field(expression, "ty");
        const Index shape = graph.is(type, "relax.TensorType") ? graph.field(type, "shape") : expression;
        return graph.list(graph.has(shape, "values") ? shape : graph.field(shape, "ty"), "values");
    }

    std::int64_t rankOf(Index tensor) const
    {
        return graph.integer(graph.field(graph.field(tensor, "ty"), "ndim")).value_or(-1);
    }

    Index withDtype(Index type, std::string_view dtype)
    {
        if (!graph.is(type, "relax.TensorType"))
            graph.refuse(call, u"The call must be rewritten, and the file does not give its tensors' types."_s);
        const Index changed = graph.copy(type);
        graph.set(changed, "dtype", graph.primType(dtype));
        return changed;
    }

    /// A new call before this one, and the variable that it is bound to.
    Index emitCall(std::string_view op, std::vector<Index> operands, Index type, Index attributes = kNull)
    {
        steps.push_back(graph.call(op, std::move(operands), type, attributes));
        variables.push_back(graph.object("ir.Var", {{"ty", type}}));
        return variables.back();
    }

    Index castAttributes(std::string_view dtype)
    {
        return graph.object("relax.attrs.AstypeAttrs", {{"dtype", graph.leaf("DataType", dtype)}});
    }

    Index cast(Index tensor, std::string_view dtype)
    {
        return graph.dtypeOf(tensor) == dtype
                   ? tensor
                   : emitCall("relax.astype", {tensor}, withDtype(graph.field(tensor, "ty"), dtype),
                              castAttributes(dtype));
    }

    void become(std::string_view op, std::vector<Index> operands, Index attributes = kNull)
    {
        graph.set(call, "op", graph.leaf("ir.Op", op));
        graph.set(call, "attrs", attributes);
        arguments = std::move(operands);
        storeArguments();
    }

    ObjectGraph& graph;
    Index call;
    std::vector<Index> arguments;
    Index attrs;
    Index ty;
    std::vector<Index> steps;
    std::vector<Index> variables;
};

/// The operands of a `where` that rounds ties away from zero: with t = trunc(x), it is t + trunc(2 (x - t)). That is
/// exact for every finite x, and the `where` lets an infinity pass.
std::vector<Index> awayFromZero(Site& site, Index x, Index ty)
{
    const Index whole = site.emitCall("relax.trunc", {x}, ty);
    const Index fraction = site.emitCall("relax.subtract", {x, whole}, ty);
    const Index carry = site.emitCall("relax.trunc", {site.emitCall("relax.add", {fraction, fraction}, ty)}, ty);
    const Index rounded = site.emitCall("relax.add", {whole, carry}, ty);
    return {site.emitCall("relax.equal", {x, whole}, site.withDtype(ty, "bool")), x, rounded};
}

void keepRounding(Site& site)
{
    if (isWholeDtype(site.graph.dtypeOf(site.call)) || !site.graph.predates("round", site.call))
        return;
    site.graph.log("round", site.call, "", "round(x)", "t + trunc(2 (x - t)), where t = trunc(x)");
    site.become("relax.where", awayFromZero(site, site.argument(0), site.ty));
}

Index constantOne(ObjectGraph& graph, bool isHalf)
{
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    stream.setByteOrder(QDataStream::LittleEndian);
    // The magic number, a reserved word, the device, the rank, the dtype, the size, the element.
    stream << quint64{0xDD5E40F096B4A13F} << quint64{0} << qint32{1} << qint32{0} << qint32{0} << quint8{2}
           << quint8(isHalf ? 16 : 32) << quint16{1} << qint64(isHalf ? 2 : 4);
    isHalf ? stream << quint16{0x3C00} : stream << quint32{0x3F800000};
    return graph.object("relax.expr.Constant",
                        {{"ty", graph.tensorType(graph.shape({}), isHalf ? "float16" : "float32", 0)},
                         {"data", graph.leaf("ffi.Tensor", viewOf(bytes.toBase64()))}});
}

void keepQuantizing(Site& site)
{
    ObjectGraph& graph = site.graph;
    if (!isWholeDtype(site.text("out_dtype")) || !graph.predates("quantize", site.call))
        return;
    const std::int64_t rank = site.rankOf(site.argument(0));
    const std::int64_t scaleRank = site.rankOf(site.argument(1));
    const std::int64_t axis = graph.integer(graph.field(site.attrs, "axis")).value_or(-1);
    std::vector<Index> extents = site.extentsOf(site.argument(1));
    const std::array dtypes{graph.dtypeOf(site.argument(0)), graph.dtypeOf(site.argument(1))};
    const auto halves = std::ranges::count(dtypes, "float16");
    constexpr std::int64_t kHighestRank = 64;
    if (halves + std::ranges::count(dtypes, "float32") != 2 || site.arguments.size() != 3
        || (scaleRank != 0 && (extents.size() != 1 || rank > kHighestRank || axis < -rank || axis >= rank))) {
        graph.refuse(site.call, u"quantize now rounds ties to even, and the old rounding cannot be written out for "
                                "the types that its data and scale have here."_s);
    }
    const std::string_view dtype = halves == 2 ? "float16" : "float32";
    const Index data = site.cast(site.argument(0), dtype);
    Index scale = site.cast(site.argument(1), dtype);
    if (const std::int64_t behind = scaleRank == 0 ? 0 : rank - 1 - (axis + rank) % rank; behind > 0) {
        extents.resize(1 + behind, graph.immediate(1, "int64"));
        const Index shape = graph.shape(extents);
        const Index device = graph.field(graph.field(scale, "ty"), "vdevice");
        scale = site.emitCall("relax.reshape", {scale, shape}, graph.tensorType(shape, dtype, 1 + behind, device));
    }
    const Index ty = graph.field(data, "ty");
    const Index scaled = site.emitCall("relax.divide", {data, scale}, ty);
    site.arguments[0] = site.emitCall("relax.where", awayFromZero(site, scaled, ty), ty);
    site.arguments[1] = constantOne(graph, halves == 2);
    site.storeArguments();
    graph.log("quantize", site.call, "", "quantize(x, scale)", "quantize(x / scale rounded away from zero, 1)");
}

void keepStatistics(Site& site)
{
    if (!site.graph.has(site.attrs, "training"))
        site.setAttribute("batch-norm", "training", site.graph.boolean(true));
}

std::optional<double> scalarConstant(const ObjectGraph& graph, Index constant)
{
    std::optional<double> value;
    try {
        const Tensor tensor = readTvmTensor(graph.textIn(constant, "data"), Tensor::Encoding::Base64, nullptr).tensor;
        if (tensor.elementCount() == 1)
            readNumbers(tensor, graph.progress(), [&](std::span<const double> numbers) { value = numbers.front(); });
    } catch (const Failure&) {
        return std::nullopt;
    }
    return value;
}

void keepPadding(Site& site)
{
    ObjectGraph& graph = site.graph;
    if (site.text("pad_mode") != "constant" && graph.predates("pad-mode", site.call))
        site.setAttribute("pad-mode", "pad_mode", graph.string("constant"));
    if (site.arguments.size() != 2)
        return;
    const auto value = scalarConstant(graph, site.arguments[1]);
    if (!value)
        graph.refuse(site.call, u"The value to pad with is now an attribute, and here it is no constant number."_s);
    site.setAttribute("pad-value", "pad_value", graph.leaf("float", TableBuilder::realText(*value)));
    site.arguments.pop_back();
    site.storeArguments();
}

/// Where the layout has the axis; beyond every rank if it does not.
std::size_t axisIn(std::string_view layout, char letter)
{
    std::string letters(layout);
    std::erase_if(letters, isDigit);
    return letters.find(letter);
}

/// The releases before 0.24 divided whole numbers for such an axis, unless the factor was too large for its extent.
bool floorsAxis(std::int64_t from, std::int64_t to)
{
    constexpr double kEpsilon = 1e-5;
    if (from <= 0 || to % from != 0)
        return false;
    const std::int64_t factor = to / from;
    return static_cast<double>(factor) <= 1 / (kEpsilon * static_cast<double>(from) + kEpsilon);
}

/// Gives whether no axis is left that rounds as the attribute says.
bool floorWholeFactors(Site& site)
{
    ObjectGraph& graph = site.graph;
    std::vector<Index> extents = site.extentsOf(site.argument(0));
    const std::vector<Index> wanted = site.extentsOf(site.argument(1));
    std::vector<Index> halfway;
    bool someFloor = false;
    bool someRound = false;
    for (std::size_t place = 0; place < std::min<std::size_t>(wanted.size(), 2); ++place) {
        const std::size_t axis = axisIn(site.text("layout"), "HW"[place]);
        const auto to = graph.integer(wanted[place]);
        const auto from = axis < extents.size() ? graph.integer(extents[axis]) : std::nullopt;
        if (to && !from && graph.predates("resize-floor", site.call)) {
            graph.refuse(site.call, u"Nearest, asymmetric resizing by a whole factor rounded down, and the file's "
                                    "types do not show whether this is one."_s);
        }
        const bool floors = from && to && floorsAxis(*from, *to);
        someFloor = someFloor || (floors && from != to);
        someRound = someRound || !floors;
        if (floors)
            extents[axis] = wanted[place];
        halfway.push_back(axis < extents.size() ? extents[axis] : kNull);
    }
    if (!someFloor || !graph.predates("resize-floor", site.call))
        return false;
    if (!someRound) {
        site.setAttribute("resize-floor", "rounding_method", graph.string("floor"));
        return true;
    }
    const Index attrs = graph.copy(site.attrs);
    graph.set(attrs, "rounding_method", graph.string("floor"));
    graph.set(attrs, "out_dtype", kNull);
    const Index ty = graph.copy(graph.field(site.argument(0), "ty"));
    graph.set(ty, "shape", graph.shape(extents));
    site.arguments[0] = site.emitCall("relax.image.resize2d", {site.argument(0), graph.shape(halfway)}, ty, attrs);
    site.storeArguments();
    graph.log("resize-floor", site.call, "", "one resize", "one for each axis");
    return false;
}

void keepPixels(Site& site)
{
    const std::string_view mode = site.text("coordinate_transformation_mode");
    std::string_view rounding = site.text("rounding_method");
    if (rounding.empty())
        rounding = mode == "align_corners" ? "round" : "floor";
    if (site.text("method") != "nearest_neighbor" || rounding == "floor")
        return;
    if (mode == "asymmetric" && site.graph.operatorOf(site.call).ends_with("2d") && floorWholeFactors(site))
        return;
    if (rounding == "round" && site.graph.predates("resize-ties", site.call))
        site.setAttribute("resize-ties", "rounding_method", site.graph.string("round_prefer_ceil"));
}

void keepLastWindow(Site& site)
{
    ObjectGraph& graph = site.graph;
    if (graph.integer(graph.field(site.attrs, "ceil_mode")).value_or(0) == 0)
        return;
    const std::string_view op = graph.operatorOf(site.call);
    const std::size_t rank = op[op.size() - 2] - '0';
    const auto numbers = [&](std::string_view name, std::size_t count, std::int64_t least) {
        std::vector<std::int64_t> values;
        for (const Index item : graph.list(site.attrs, name))
            values.push_back(graph.integer(item).value_or(-1));
        const auto isOdd = [&](std::int64_t value) { return value < least || value > INT32_MAX; };
        if (values.size() != count || std::ranges::any_of(values, isOdd))
            graph.refuse(site.call, u"Its attribute %1 does not suit the pool's rank."_s.arg(printable(name)));
        return values;
    };
    const auto size = numbers("pool_size", rank, 1);
    const auto strides = numbers("strides", rank, 1);
    const auto dilation = numbers("dilation", rank, 1);
    const auto padding = numbers("padding", 2 * rank, 0);
    const std::vector<Index> extents = site.extentsOf(site.argument(0));
    std::vector<Index> longer = graph.list(site.attrs, "padding");
    bool mayDrop = false;
    bool isSymbolic = false;
    for (std::size_t place = 0; place < rank; ++place) {
        const std::size_t axis = axisIn(site.text("layout"), "DHW"[3 - rank + place]);
        const std::int64_t extent = axis < extents.size() ? graph.integer(extents[axis]).value_or(-1) : -1;
        const bool isKnown = extent >= 0 && extent <= INT32_MAX;
        const std::int64_t end = padding[rank + place] + strides[place] - 1;
        // How far behind the data a window can start, and by how much the last one falls short of that.
        const std::int64_t reach = end - dilation[place] * (size[place] - 1) - 1;
        mayDrop = mayDrop || (reach >= 0 && (!isKnown || (extent + padding[place] + reach) % strides[place] <= reach));
        isSymbolic = isSymbolic || !isKnown;
        longer[rank + place] = graph.number(end);
    }
    const bool countsPadding =
        op.find("avg") != std::string_view::npos && graph.integer(graph.field(site.attrs, "count_include_pad")) == 1;
    // With a symbolic extent the new type is another expression, which TVM may not prove equal to the stored one.
    if (!(mayDrop || (isSymbolic && !countsPadding)) || !graph.predates("ceil-mode", site.call))
        return;
    if (countsPadding) {
        graph.refuse(site.call, u"With ceil_mode, a pool now drops a last window that starts in the padding. More "
                                "padding would keep it, but count_include_pad would count that too."_s);
    }
    site.setAttribute("ceil-mode", "ceil_mode", graph.boolean(false));
    site.setAttribute("ceil-mode", "padding", graph.array(std::move(longer)));
}

void spellOutBounds(Site& site)
{
    ObjectGraph& graph = site.graph;
    for (std::size_t place = 1; place < site.arguments.size(); ++place) {
        const Index given = site.arguments[place];
        const bool isInline = graph.is(given, "relax.expr.Tuple");
        const std::vector<Index> fields = isInline ? graph.list(given, "fields") : std::vector<Index>();
        std::vector<Index> values = isInline ? fields : graph.list(graph.field(given, "ty"), "fields");
        for (Index& value : values) {
            const Index stated = graph.field(isInline ? graph.field(value, "ty") : value, "value");
            value = stated != kNull || !isInline ? stated : value;
        }
        if (std::ranges::count(values, kNull) > 0
            || (!isInline && !graph.is(graph.field(given, "ty"), "ir.TupleType"))) {
            graph.refuse(site.call, u"strided_slice now needs its axes and bounds in the call itself, and the file's "
                                    "types do not give them."_s);
        }
        if (isInline && values == fields)
            continue;
        site.arguments[place] = graph.tuple(std::move(values));
        site.storeArguments();
        graph.log("slice-bounds", site.call, "args", graph.shown(given),
                  graph.shown(graph.field(site.arguments[place], "fields")));
    }
}

void reduceThroughBytes(Site& site)
{
    if (site.graph.dtypeOf(site.call) != "bool")
        return;
    site.graph.log("boolean-extremum", site.call, "", "bool", "int8");
    const Index reduced = site.emitCall(site.graph.operatorOf(site.call), {site.cast(site.argument(0), "int8")},
                                        site.withDtype(site.ty, "int8"), site.attrs);
    site.become("relax.astype", {reduced}, site.castAttributes("bool"));
}

void compareLogically(Site& site)
{
    if (site.graph.dtypeOf(site.call) != "bool")
        return;
    const std::string_view op = site.graph.operatorOf(site.call);
    const std::string_view logical = op == "relax.maximum" ? "relax.logical_or" : "relax.logical_and";
    site.graph.log("boolean-extremum", site.call, "", op, logical);
    site.become(logical, site.arguments);
}

void appendDeviceIndex(Site& site)
{
    if (site.arguments.size() != 4)
        return;
    site.arguments.push_back(site.graph.immediate(0, "int64"));
    site.storeArguments();
    site.graph.log("tensor-offset", site.call, "args", "", "0");
}

void alignCorners(Site& site)
{
    if (site.attrs != kNull)
        return;
    site.attrs = site.graph.object("relax.attrs.AffineGridAttrs");
    site.setAttribute("grid-corners", "align_corners", site.graph.boolean(true));
}

void boxSections(Site& site)
{
    ObjectGraph& graph = site.graph;
    const Index given = graph.field(site.attrs, "indices_or_sections");
    const bool isList = graph.is(given, "ffi.Array");
    std::vector<Index> numbers = isList ? graph.items(given) : std::vector{given};
    bool hasChanged = false;
    for (Index& number : numbers) {
        if (const auto value = graph.integer(number); value && graph.dtypeOf(number) != "int64") {
            number = graph.immediate(*value, "int64");
            hasChanged = true;
        }
    }
    if (hasChanged)
        site.setAttribute("scalar-type", "indices_or_sections", isList ? graph.array(numbers) : numbers.front());
}

void keepKernelRounding(Site& site)
{
    ObjectGraph& graph = site.graph;
    const std::string_view dtype = graph.dtypeOf(site.call);
    if (isWholeDtype(dtype) || !graph.predates("round", site.call))
        return;
    const auto binary = [&](std::string_view type, Index a, Index b, Index ty) {
        return graph.object(type, {{"ty", ty}, {"a", a}, {"b", b}});
    };
    const Index x = site.argument(0);
    const Index whole = graph.call("tirx.trunc", {x}, site.ty);
    const Index fraction = binary("tirx.Sub", x, whole, site.ty);
    const Index carry = graph.call("tirx.trunc", {binary("tirx.Add", fraction, fraction, site.ty)}, site.ty);
    const Index truth = graph.primType("bool" + std::string(dtype.substr(std::min(dtype.find('x'), dtype.size()))));
    graph.log("round", site.call, "", "round(x)", "t + trunc(2 (x - t)), where t = trunc(x)");
    graph.replace(site.call, graph.object("tirx.Select", {{"ty", site.ty},
                                                          {"condition", binary("tirx.EQ", x, whole, truth)},
                                                          {"true_value", x},
                                                          {"false_value", binary("tirx.Add", whole, carry, site.ty)}}));
}

using OperatorRule = void (*)(Site&);

OperatorRule ruleFor(std::string_view op)
{
    static const std::map<std::string_view, OperatorRule> kRules{
        {"relax.round", keepRounding},
        {"relax.quantize", keepQuantizing},
        {"relax.nn.batch_norm", keepStatistics},
        {"relax.nn.pad", keepPadding},
        {"relax.image.resize2d", keepPixels},
        {"relax.image.resize3d", keepPixels},
        {"relax.nn.max_pool1d", keepLastWindow},
        {"relax.nn.max_pool2d", keepLastWindow},
        {"relax.nn.max_pool3d", keepLastWindow},
        {"relax.nn.avg_pool1d", keepLastWindow},
        {"relax.nn.avg_pool2d", keepLastWindow},
        {"relax.nn.avg_pool3d", keepLastWindow},
        {"relax.strided_slice", spellOutBounds},
        {"relax.max", reduceThroughBytes},
        {"relax.min", reduceThroughBytes},
        {"relax.maximum", compareLogically},
        {"relax.minimum", compareLogically},
        {"relax.memory.alloc_tensor", appendDeviceIndex},
        {"relax.vm.alloc_tensor", appendDeviceIndex},
        {"relax.image.affine_grid", alignCorners},
        {"relax.split", boxSections},
        {"tirx.round", keepKernelRounding},
    };
    const auto found = kRules.find(op);
    return found == kRules.end() ? nullptr : found->second;
}

/// The calls that a rule put before one of the file's, and their variables.
struct Prelude {
    std::vector<Index> steps;
    std::vector<Index> variables;
    bool isPlaced = false;
};

/// A prelude goes before the one binding of its call. Where there is none, or several, the calls are nested instead.
void placePreludes(ObjectGraph& graph, std::map<Index, Prelude>& preludes)
{
    std::unordered_map<Index, Index> uses;
    for (Index node = 0; node < graph.size(); ++node) {
        std::vector<Index> targets = graph.items(node);
        for (const ObjectGraph::Member& member : graph.members(node))
            targets.push_back(graph.resolved(member.value));
        for (const Index target : targets) {
            if (preludes.contains(target))
                ++uses[target];
        }
    }
    for (const std::string_view type : {"relax.expr.DataflowBlock", "relax.expr.BindingBlock"}) {
        const std::string_view variableType = type == "relax.expr.DataflowBlock" ? "relax.expr.DataflowVar" : "ir.Var";
        for (const Index block : graph.ofType(type)) {
            std::vector<Index> bindings;
            for (const Index binding : graph.list(block, "bindings")) {
                const auto found = preludes.find(graph.field(binding, "value"));
                if (found != preludes.end() && uses[found->first] == 1) {
                    graph.workFor(found->first);
                    Prelude& prelude = found->second;
                    const std::string name(graph.textIn(graph.field(binding, "var"), "name"));
                    for (std::size_t step = 0; step < prelude.steps.size(); ++step) {
                        const Index variable = prelude.variables[step];
                        graph.define(variable, variableType);
                        graph.set(variable, "name", graph.string(name + '_' + std::to_string(step + 1)));
                        bindings.push_back(
                            graph.object("relax.expr.VarBinding", {{"var", variable}, {"value", prelude.steps[step]}}));
                    }
                    prelude.isPlaced = true;
                }
                bindings.push_back(binding);
            }
            graph.set(block, "bindings", graph.array(std::move(bindings)));
        }
    }
    for (const auto& [call, prelude] : preludes) {
        for (std::size_t step = 0; !prelude.isPlaced && step < prelude.steps.size(); ++step)
            graph.replace(prelude.variables[step], prelude.steps[step]);
    }
}

} // namespace

void upgradeOperators(ObjectGraph& graph)
{
    std::map<Index, Prelude> preludes;
    for (const Index call : graph.ofType("ir.Call")) {
        graph.workFor(call);
        if (const OperatorRule rule = ruleFor(graph.operatorOf(call))) {
            Site site(graph, call);
            rule(site);
            if (!site.steps.empty())
                preludes[call] = {std::move(site.steps), std::move(site.variables)};
        }
    }
    if (!preludes.empty())
        placePreludes(graph, preludes);
    for (const auto& [type, logical] : {std::pair{"tirx.Max", "tirx.Or"}, std::pair{"tirx.Min", "tirx.And"}}) {
        for (const Index node : graph.ofType(type)) {
            if (graph.dtypeOf(node).starts_with("bool")) {
                graph.log("boolean-extremum", node, "", type, logical);
                graph.define(node, logical);
            }
        }
    }
}

} // namespace irscope::upgrade::ffi
