#include "model/formats/mlir/tosa_translation.h"

#include "model/formats/mlir/attribute_values.h"
#include "model/formats/mlir/scanner.h"
#include "model/formats/mlir/tosa_spellings.h"
#include "model/formats/mlir/types.h"
#include "model/formats/tosa/attributes.h"
#include "model/formats/tosa/type_rules.h"

#include <algorithm>
#include <cmath>

namespace irscope::mlir {
namespace {

using program::Ints;
using program::require;
using program::Unsupported;
using tosa::TosaOperator;
using Values = std::vector<Index>;

constexpr std::size_t kInlinedPerOperation = 16;
constexpr std::size_t kFreeInlined = 500'000;

/// The version that a module of the TOSA import names. Only ARGMAX's rule for NaN depends on it.
tosa::Version versionOf(const Module& module)
{
    const auto stamp =
        module.operations.empty() ? std::nullopt : module.attribute(module.operations.front(), "tosa.fbs_version");
    const QStringList parts = tosa::qt(unquoted(stamp.value_or(""))).split(u'.');
    const bool isOld = parts.size() == 3 && parts[0] == u"0" && !isTosa1(module);
    return {0, isOld ? parts[1].toInt() : 80};
}

bool isInteger(const AttributeValue& value)
{
    return std::holds_alternative<std::int32_t>(value.value) || std::holds_alternative<std::int64_t>(value.value);
}

/// An attribute as TOSA's operators hold it, or nothing if it is of another kind.
std::optional<AttributeValue> fieldValue(const Field& field, AttributeValue value)
{
    const auto* list = std::get_if<AttributeValue::List>(&value.value);
    const auto* text = std::get_if<QString>(&value.value);
    const auto* flag = std::get_if<bool>(&value.value);
    const auto* real = std::get_if<double>(&value.value);
    const auto keptIf = [&](bool holds) { return holds ? std::optional(std::move(value)) : std::nullopt; };
    switch (field.kind) {
    case Field::Kind::Integers: {
        if (!list || !std::ranges::all_of(*list, isInteger))
            return keptIf(isInteger(value));
        // For a while MLIR wrote an open extent as the lowest integer.
        Ints numbers = tosa::integersOf(value);
        std::ranges::replace(numbers, std::numeric_limits<std::int64_t>::min(), -1);
        return tosa::listValue(numbers);
    }
    case Field::Kind::Integer:
        return keptIf(isInteger(value));
    case Field::Kind::Number:
        if (real && std::islessgreater(*real, static_cast<double>(static_cast<float>(*real))))
            throw Unsupported(u"its %1 needs more than 32 bits"_s.arg(tosa::qt(field.name)));
        if (real || flag)
            return real ? AttributeValue{static_cast<float>(*real)} : tosa::integerValue(*flag);
        return keptIf(isInteger(value) || std::holds_alternative<float>(value.value));
    case Field::Kind::Flag:
        return keptIf(flag != nullptr);
    case Field::Kind::Type:
        return text ? std::optional(AttributeValue{tosa::tosaName(dtypeSpelt(text->toStdString()))}) : std::nullopt;
    case Field::Kind::Text:
        return keptIf(text != nullptr);
    case Field::Kind::Word:
        break;
    }
    return text && field.words.contains(*text) ? std::optional(AttributeValue{field.words[*text]}) : std::nullopt;
}

/// From "#tosa.conv_quant<input_zp = 1>", or from the dictionary that came before it.
std::optional<std::string_view> zeroPointIn(std::string_view info, std::string_view name)
try {
    const std::size_t at = info.find(name);
    if (at == std::string_view::npos)
        return {};
    Scanner scanner(info.substr(at + name.size()));
    scanner.expect('=');
    return scanner.attribute();
} catch (const SyntaxError&) {
    throw program::TypeError(u"quantization_info is malformed"_s);
}

/// Brings the operations of every release into forms that TOSA's type rules and liftings take.
class Translator {
public:
    Translator(const Module& module, bool inlinesCalls, Progress& progress)
        : m_module(module)
        , m_inlinesCalls(inlinesCalls)
        , m_isTosa1(isTosa1(module))
        , m_progress(progress)
        , m_made(module.values.size(), kNone)
    {
        m_program.version = versionOf(module);
    }

    /// Throws Failure.
    void addFunction(Index index)
    {
        const Operation& function = m_module.operations[index];
        if (!isStraight(function.regions.front()))
            throw Failure(m_module.placeOf(function.text.data()),
                          u"the function is not one block that ends in a return"_s, index);
        m_callers = {index};
        m_program.functions.push_back(addRegion(function.regions.front(), index, 0));
        m_program.regions[m_program.functions.back()].name = decodedText(function.symbol);
    }

    tosa::TosaProgram program() && { return std::move(m_program); }
    std::vector<Diagnostic> problems() && { return std::move(m_problems); }

private:
    /// The operation at hand.
    struct Step {
        const Operation& source;
        TosaOperator& op;
        tosa::Operation& made;
    };

    bool isStraight(Index region) const
    {
        const std::vector<Index>& all = m_module.entryOf(region).operations;
        return m_module.regions[region].blocks.size() == 1 && !all.empty()
               && m_module.operations[all.back()].role == Role::Terminator;
    }

    static program::Type tensorType(const Type& type)
    {
        if (type.kind != Type::Kind::Tensor && type.kind != Type::Kind::Shape)
            return {};
        return {type.dtype, tosa::shapeFrom(type.shape.value_or(Ints())), type.shape.has_value()};
    }

    const program::Type& typeOf(Index made) const { return m_program.values[made].type; }

    Index addValue(Index value)
    {
        const SsaValue& it = m_module.values[value];
        const QString name = m_module.nameOf(value);
        return m_made[value] =
                   m_program.addValue({.type = it.type == kNone ? program::Type() : tensorType(m_module.types[it.type]),
                                       .name = it.producer == kNone ? name.mid(1) : name,
                                       .record = m_module.recordOf(value)});
    }

    Values operandsOf(const Operation& operation) const
    {
        Values values;
        values.reserve(operation.operands.count);
        for (const Use& use : m_module.operandsOf(operation)) {
            if (m_made[use.value] == kNone)
                throw Failure(m_module.placeOf(use.name.data()),
                              printable(use.name) + u" is used before it is defined"_s);
            values.push_back(m_made[use.value]);
        }
        return values;
    }

    Index addRegion(Index region, Index record, int depth)
    {
        const auto index = static_cast<Index>(m_program.regions.size());
        tosa::Region& made = m_program.regions.emplace_back(tosa::Region{.record = record});
        const Range arguments = m_module.entryOf(region).arguments;
        for (Index position = 0; position < arguments.count; ++position)
            made.arguments.push_back(addValue(arguments.first + position));
        const Index outer = std::exchange(m_region, index);
        made.results = addOperations(region, depth);
        m_region = outer;
        return index;
    }

    /// Gives what the region returns.
    Values addOperations(Index region, int depth)
    {
        const std::span<const Index> all = m_module.entryOf(region).operations;
        if (depth > tosa::kDeepestNesting)
            throw Failure(m_module.placeOf(m_module.operations[all.front()].text.data()),
                          u"calls and regions are nested more than %1 deep"_s.arg(tosa::kDeepestNesting));
        for (const Index index : all.first(all.size() - 1)) {
            m_progress.poll();
            if (++m_steps > m_module.operations.size() * kInlinedPerOperation + kFreeInlined)
                throw Failure(u"the functions call one another so often that the program is too large"_s);
            if (m_module.operations[index].name != "tosa.variable" && !inlineCall(m_module.operations[index], depth))
                addOperation(index, depth);
        }
        return operandsOf(m_module.operations[all.back()]);
    }

    bool inlineCall(const Operation& call, int depth)
    {
        const Index callee = m_inlinesCalls && call.role == Role::Call ? m_module.declarationOf(call) : kNone;
        if (callee == kNone || std::ranges::count(m_callers, callee) > 0)
            return false;
        const Operation& function = m_module.operations[callee];
        if (function.role != Role::Function || function.regions.empty() || !isStraight(function.regions.front()))
            return false;
        const Block& body = m_module.entryOf(function.regions.front());
        if (body.arguments.count != call.operands.count
            || m_module.operations[body.operations.back()].operands.count != call.results.count)
            return false;
        std::ranges::copy(operandsOf(call), m_made.begin() + body.arguments.first);
        m_callers.push_back(callee);
        std::ranges::copy(addOperations(function.regions.front(), depth + 1), m_made.begin() + call.results.first);
        m_callers.pop_back();
        return true;
    }

    void append(tosa::Operation operation)
    {
        const Index index = m_program.addOperation(std::move(operation));
        m_program.regions[m_region].operations.push_back(index);
        for (const Index result : m_program.operations[index].results)
            m_program.values[result].producer = index;
    }

    void addOperation(Index index, int depth)
    {
        const Operation& source = m_module.operations[index];
        const auto op = std::make_shared<TosaOperator>();
        tosa::Operation made{.op = op, .operands = operandsOf(source), .record = index};
        for (Index result = 0; result < source.results.count; ++result)
            made.results.push_back(addValue(source.results.first + result));
        const auto giveUp = [&](const Failure& failure, bool isError) {
            *op = TosaOperator();
            op->spelling = decodedText(source.name);
            op->obstacle = {isError ? Severity::Error : Severity::Note, {}, failure.diagnostic().message};
            made.regions.clear();
            if (isError)
                report(index, failure.diagnostic().message, Severity::Error);
        };
        try {
            translate({source, *op, made}, depth);
        } catch (const program::TypeError& error) {
            giveUp(error, true);
        } catch (const Unsupported& unsupported) {
            giveUp(unsupported, false);
        }
        append(std::move(made));
    }

    void report(Index index, const QString& cause, Severity severity)
    {
        const Operation& source = m_module.operations[index];
        if (!m_inlinesCalls)
            m_module.report(m_problems, source.text.data(), printable(source.name) + u": "_s + cause, index, severity);
    }

    /// Throws TypeError or Unsupported.
    void translate(const Step& step, int depth)
    {
        const auto [known, isNew] = m_spellings.try_emplace(step.source.name);
        const TosaSpelling& spelling = isNew ? known->second = tosaSpellingOf(step.source.name) : known->second;
        if (step.source.role == Role::Call && !step.source.symbol.empty()
            && m_module.declarationOf(step.source) == kNone)
            throw Unsupported(u"the text does not hold the function @"_s + printable(step.source.symbol));
        if (!spelling.definition)
            throw Unsupported(step.source.role == Role::Call
                                  ? u"it calls itself, or a function that is not one block of this module"_s
                                  : u"irscope does not know what it computes"_s);
        if (!spelling.obsolete.empty() && m_module.attribute(step.source, spelling.obsolete))
            throw Unsupported(u"it has a form from before TOSA 0.60"_s);
        TosaOperator& op = step.op;
        op.become(spelling.definition->name);
        requireTensors(step);
        if (op.is("VARIABLE_READ") || op.is("VARIABLE_WRITE"))
            accessVariable(step);
        readFields(step, spelling.fields);
        if (op.is("TRANSPOSE"))
            foldPermutation(step);
        chooseSignature(step);
        if (op.is("COND_IF") || op.is("WHILE_LOOP"))
            addBodies(step, depth);
        else
            require(step.source.regions.empty(), "it takes no region");
        if (op.isConstant())
            return addData(step);
        adaptOlderForm(step);
        checkTypes(step);
    }

    void requireTensors(const Step& step) const
    {
        if (const auto syntax = m_module.attribute(step.source, kSyntaxAttribute); syntax && !step.op.isConstant())
            throw Unsupported(u"irscope does not know its form, %1"_s.arg(tosa::quoted(*syntax)));
        for (const Values* values : {&step.made.operands, &step.made.results}) {
            for (const Index value : *values) {
                if (!tosa::storageOf(typeOf(value).dtype).isKnown())
                    throw Unsupported(u"%1 is no tensor of a type that irscope computes with"_s.arg(
                        tosa::quoted(m_program.values[value].name)));
            }
        }
    }

    void readFields(const Step& step, std::span<const Field> fields) const
    {
        const std::string_view info =
            fields.empty() ? "" : m_module.attribute(step.source, "quantization_info").value_or("");
        for (const Field& field : fields) {
            if (tosa::operandFor(step.made, field.name) != kNone)
                continue;
            std::optional<std::string_view> text;
            for (const std::string_view name : {std::string_view(field.name), std::string_view(field.otherName)}) {
                if (!text && !name.empty())
                    text = m_module.attribute(step.source, name);
                if (!text && name.ends_with("_zp"))
                    text = zeroPointIn(info, name);
            }
            require(text || field.isOptional, "the attribute %1 is missing", field.name.c_str());
            if (!text)
                continue;
            std::optional<AttributeValue> value = fieldValue(field, valueOf(m_module, *text));
            if (!value)
                throw program::TypeError(u"%1 cannot be %2"_s.arg(tosa::qt(field.name), tosa::quoted(*text)));
            step.op.set(field.name, std::move(*value));
        }
    }

    static void chooseSignature(const Step& step)
    {
        const tosa::Definition& definition = *step.op.definition;
        step.op.signature = nullptr;
        for (const std::optional<tosa::Signature>* it : {&definition.before1, &definition.hybrid, &definition.from1}) {
            if (*it && tosa::Signature::fits((*it)->operands, step.made.operands.size())
                && tosa::Signature::fits((*it)->results, step.made.results.size()))
                step.op.signature = &**it;
        }
        require(step.op.signature != nullptr, "no release of TOSA gives it %1 and %2",
                counted(step.source.operands.count, u"operand"_s), counted(step.source.results.count, u"result"_s));
    }

    /// MLIR has tightened its rules over the releases, and a text does not say which wrote it.
    void checkTypes(const Step& step)
    {
        using tosa::Mlir;
        // The rules ask whether an operation gives a shape, and this one is appended next.
        for (const Index result : step.made.results)
            m_program.values[result].producer = static_cast<Index>(m_program.operations.size());
        const QString cause = tosa::typeError(m_program, step.made, m_isTosa1 ? Mlir::V22 : Mlir::V19);
        if (cause.isEmpty())
            return;
        if (!tosa::typeError(m_program, step.made, m_isTosa1 ? Mlir::V19 : Mlir::V22).isEmpty())
            throw program::TypeError(cause);
        if (m_isTosa1)
            report(step.made.record, u"MLIR 22 would not take it: "_s + cause, Severity::Warning);
    }

    // Operations that the text does not have, and so no record

    Index addHelper(std::string_view name, Values operands, program::Type type, std::string_view field = {},
                    const Ints& numbers = {})
    {
        const auto op = std::make_shared<TosaOperator>();
        op->become(name);
        if (op->isConstant())
            op->value = tosa::makeTensor(type, numbers);
        else
            op->set(field, tosa::listValue(numbers));
        const Index result = m_program.addValue({.type = std::move(type)});
        append({op, std::move(operands), {result}});
        return result;
    }

    // Constants and variables

    /// Throws unless the constant has data that fits the type.
    static std::shared_ptr<const Tensor> dataOf(const Constant& constant, const program::Type& type)
    {
        if (!constant.gap.isEmpty())
            throw Unsupported(u"its data "_s + constant.gap);
        const std::shared_ptr<const Tensor>& data = constant.tensor ? constant.tensor : constant.splat;
        const DType dtype = tosa::storageOf(type.dtype);
        const program::Type own = tensorType(constant.type);
        const bool isSame =
            own.dtype == dtype || (own.dtype.isInteger() && dtype.isInteger() && own.dtype.bits() == dtype.bits());
        require(isSame && (!type.isRanked || program::mayEqual(own.shape, type.shape)),
                "its data is %1, but it gives %2", own, type);
        return own.dtype == dtype ? data : tosa::makeTensor({dtype, program::shapeOf(data->shape)}, data->stored, data);
    }

    void addData(const Step& step)
    {
        if (step.source.constant == kNone)
            throw Unsupported(u"its data is in no form that irscope decodes"_s);
        const Constant& constant = m_module.constants[step.source.constant];
        const program::Type& type = typeOf(step.made.results.front());
        // MLIR once gave an empty shape one element.
        if (tosa::isShape(type) && tosa::elementCount(type) == 0) {
            step.op.value = tosa::makeTensor(type, {});
            return;
        }
        step.op.value = dataOf(constant, type);
        if (!constant.splat)
            return;
        const auto single = std::make_shared<TosaOperator>(std::exchange(step.op, TosaOperator()));
        const DType dtype = tosa::storageOf(type.dtype);
        step.made.operands = {m_program.addValue({.type = {dtype, program::shapeOf(constant.splat->shape)}})};
        append({single, {}, step.made.operands});
        step.op.become("TILE");
        step.op.set("multiples", tosa::listValue(constant.type.shape.value_or(Ints())));
    }

    Index variableOf(Index declaration, program::Type type)
    {
        if (m_variables.contains(declaration))
            return m_variables[declaration];
        const Operation& source = m_module.operations[declaration];
        std::shared_ptr<const Tensor> initial;
        if (source.constant != kNone) {
            const Constant& constant = m_module.constants[source.constant];
            if (!constant.tensor)
                throw Unsupported(u"the variable's initial value "_s
                                  + (constant.splat ? u"is too large"_s : constant.gap));
            type = tensorType(constant.type);
            initial = constant.tensor;
        } else if (source.declaredType != kNone) {
            type = tensorType(m_module.types[source.declaredType]);
        }
        const auto variable = static_cast<Index>(m_program.variables.size());
        const Index value = m_program.addValue({std::move(type), kNone, decodedText(source.symbol), declaration});
        m_program.variables.push_back({source.symbol, value, std::move(initial)});
        m_program.variablesByValue.insert(value, variable);
        return m_variables[declaration] = variable;
    }

    void accessVariable(const Step& step)
    {
        const bool isRead = step.op.is("VARIABLE_READ");
        Values& values = isRead ? step.made.results : step.made.operands;
        Values& others = isRead ? step.made.operands : step.made.results;
        require(values.size() == 1 && others.empty(), "it must take or give one value");
        const Index declaration = m_module.declarationOf(step.source);
        // A function that was dumped alone has lost its module's variables.
        if (declaration == kNone || m_module.operations[declaration].name != "tosa.variable")
            throw Unsupported(
                u"the text does not declare the variable %1"_s.arg(tosa::quoted(std::string_view(step.source.symbol))));
        const Index variable = variableOf(declaration, typeOf(values.front()));
        const Index declared = m_program.variables[variable].value;
        others = {isRead ? declared : m_program.addValue({.type = typeOf(declared)})};
        m_program.variablesByValue.insert(others.front(), variable);
    }

    void addBodies(const Step& step, int depth)
    {
        require(step.source.regions.size() == 2, "it must have two regions");
        if (!std::ranges::all_of(step.source.regions, [&](Index region) { return isStraight(region); }))
            throw Unsupported(u"a region of it is not one block that ends in a yield"_s);
        for (const Index region : step.source.regions)
            step.made.regions.push_back(addRegion(region, kNone, depth + 1));
        const auto takesNothing = [&](Index region) { return m_program.regions[region].arguments.empty(); };
        if (step.op.is("WHILE_LOOP"))
            require(m_program.regions[step.made.regions[0]].results.size() == 1, "its condition must give one value");
        else if (std::ranges::all_of(step.made.regions, takesNothing))
            step.made.operands.resize(1);
    }

    // Forms from before TOSA 1.0

    Ints constantOperand(const Step& step, std::size_t position, const char* role) const
    {
        const Index operand = step.made.operands[position];
        require(typeOf(operand).dtype.isInteger(), "%1 must be integers", role);
        std::optional<Ints> numbers = m_program.constantOf(operand);
        if (!numbers)
            throw Unsupported(u"its %1 is no constant that the text holds"_s.arg(tosa::qt(role)));
        return std::move(*numbers);
    }

    void foldPermutation(const Step& step) const
    {
        if (step.made.operands.size() == 2) {
            step.op.set("perms", tosa::listValue(constantOperand(step, 1, "perms")));
            step.made.operands.pop_back();
        }
        require(step.op.find("perms") != nullptr, "the attribute perms is missing");
    }

    void adaptPad(const Step& step)
    {
        Values& operands = step.made.operands;
        require(operands.size() > 1, "its padding is missing");
        if (!tosa::isShape(typeOf(operands[1]))) {
            const Ints padding = constantOperand(step, 1, "padding");
            operands[1] = addHelper("CONST_SHAPE", {}, {DType::ShapeIndex, {std::ssize(padding)}, true}, {}, padding);
        }
        // Without a value, a quantized tensor is padded with its zero point.
        if (operands.size() == 2)
            step.op.set(typeOf(operands[0]).dtype.isFloat() ? "pad_const_fp" : "pad_const_int",
                        tosa::integerValue(step.op.integer("input_zp")));
        else if (const program::Type& value = typeOf(operands[2]); value.isRanked && value.shape.empty())
            operands[2] = addHelper("RESHAPE", {operands[2]}, {value.dtype, {1}}, "new_shape", {1});
    }

    void adaptClamp(const Step& step) const
    {
        TosaOperator& op = step.op;
        const bool isFloat = typeOf(step.made.operands.front()).dtype.isFloat();
        const std::string kind = op.find("min_val") ? "_val" : isFloat ? "_fp" : "_int";
        if (step.source.name == "tosa.reluN")
            op.set("min" + kind, isFloat ? AttributeValue{0.0F} : tosa::integerValue(0));
        for (const std::string& field : {"min" + kind, "max" + kind}) {
            const AttributeValue* bound = op.find(field);
            require(bound != nullptr, "the attribute %1 is missing", field.c_str());
            require(isInteger(*bound) != isFloat, "%1 must be of the input's element type", field.c_str());
        }
    }

    /// The first MATMUL took two matrices.
    void adaptMatrixProduct(const Step& step)
    {
        Values& operands = step.made.operands;
        const program::Type& right = typeOf(operands[1]);
        operands[1] =
            addHelper("TRANSPOSE", {operands[1]}, {right.dtype, {right.shape[1], right.shape[0]}}, "perms", {1, 0});
        operands.push_back(addHelper("CONST", {}, {typeOf(step.made.results.front()).dtype, {1}}, {}, {0}));
        step.op.set("input_zp", tosa::integerValue(step.op.integer("a_zp")));
        step.op.set("weight_zp", tosa::integerValue(step.op.integer("b_zp")));
        step.op.become("FULLY_CONNECTED");
        chooseSignature(step);
    }

    void adaptOlderForm(const Step& step)
    {
        TosaOperator& op = step.op;
        const Values& operands = step.made.operands;
        if (op.is("PAD"))
            adaptPad(step);
        else if (op.is("CLAMP"))
            adaptClamp(step);
        else if (op.is("MUL") && operands.size() == 2 && op.integers("shift").empty())
            op.set("shift", tosa::integerValue(0));
        else if (op.is("MATMUL") && operands.size() == 2 && typeOf(operands[1]).rank() == 2)
            adaptMatrixProduct(step);
        else if (op.is("TRANSPOSE_CONV2D") && op.integers("out_pad").size() == 2)
            throw Unsupported(u"it has a form from before TOSA 0.60"_s);
        else if (op.is("RESCALE"))
            require(op.find("double_round") || op.find("rounding_mode"), "the attribute rounding_mode is missing");
    }

    const Module& m_module;
    bool m_inlinesCalls;
    bool m_isTosa1;
    Progress& m_progress;
    tosa::TosaProgram m_program;
    std::vector<Diagnostic> m_problems;
    Values m_made;                   ///< by the text's value, what it last became
    Values m_callers;                ///< the functions that are being inlined
    QHash<Index, Index> m_variables; ///< by declaration
    std::unordered_map<std::string_view, TosaSpelling> m_spellings;
    Index m_region = kNone;
    std::size_t m_steps = 0;
};

} // namespace

tosa::TosaProgram translateEntry(const Module& module, Progress& progress)
{
    if (!module.problems.empty())
        throw Failure(module.problems.front().place, module.problems.front().message, module.problems.front().record);
    const Index entry = module.entryFunction();
    if (entry == kNone)
        throw Failure(u"the text has no function with a body"_s);
    Translator translator(module, true, progress);
    translator.addFunction(entry);
    return std::move(translator).program();
}

std::vector<Diagnostic> checkTosa(const Module& module, Progress& progress)
{
    Translator translator(module, false, progress);
    for (Index index = 0; index < module.operations.size(); ++index) {
        if (module.operations[index].role != Role::Function || module.operations[index].regions.empty())
            continue;
        try {
            translator.addFunction(index);
        } catch (const Failure&) {
            // A function that branches between blocks is valid, and cannot be checked.
        }
    }
    return std::move(translator).problems();
}

} // namespace irscope::mlir
