#include "model/formats/mlir/types.h"

#include "model/core/text.h"
#include "model/formats/mlir/scanner.h"

namespace irscope::mlir {
namespace {

/// Also takes the storage type of a quantized one.
void setElement(const Module& module, Type& type, std::string_view text)
{
    type.element = module.resolved(text);
    type.dtype = dtypeSpelt(type.element);
    if (Scanner scanner(type.element); scanner.take("!quant.uniform<") || scanner.take("!quant.any<")) {
        type.dtype = dtypeSpelt(scanner.word());
        type.saysMore = true;
    }
}

std::optional<std::int64_t> takeExtent(Scanner& scanner)
{
    if (scanner.take('?'))
        return -1;
    const std::string_view rest = scanner.rest();
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::optional<std::int64_t> size = parseNumber<std::int64_t>(digits);
    if (!digits.empty() && !size)
        throw SyntaxError{digits.data(), u"this extent does not fit 64 bits"_s};
    scanner.take(digits);
    return size;
}

/// After the bracket of tensor<1x?xf32, #encoding>.
void takeShaped(const Module& module, Scanner& scanner, Type& type)
{
    if (scanner.take('*')) {
        scanner.expect('x');
    } else {
        std::vector<std::int64_t>& shape = type.shape.emplace();
        while (const std::optional<std::int64_t> size = takeExtent(scanner)) {
            shape.push_back(*size);
            scanner.expect('x');
        }
    }
    setElement(module, type, scanner.type());
    if (scanner.take(','))
        type.saysMore = true;
    else
        scanner.expect('>');
}

/// After the bracket of !torch.vtensor<[1,?],f32>.
void takeTorchTensor(const Module& module, Scanner& scanner, Type& type)
{
    if (!scanner.take('*')) {
        scanner.expect('[');
        std::vector<std::int64_t>& shape = type.shape.emplace();
        while (const std::optional<std::int64_t> size = takeExtent(scanner)) {
            shape.push_back(*size);
            scanner.take(',');
        }
        scanner.expect(']');
    }
    scanner.expect(',');
    setElement(module, type, scanner.term());
    type.saysMore = type.saysMore || scanner.take(',');
}

} // namespace

DType dtypeSpelt(std::string_view name)
{
    using enum DType::Id;
    static const std::unordered_map<std::string_view, DType> kSpellings{
        {"i1", Bool},
        {"i4", Int4},
        {"i8", Int8},
        {"i16", Int16},
        {"i32", Int32},
        {"i48", Int48},
        {"i64", Int64},
        {"index", Int64},
        {"u4", UInt4},
        {"u8", UInt8},
        {"u16", UInt16},
        {"u32", UInt32},
        {"ui4", UInt4},
        {"ui8", UInt8},
        {"ui16", UInt16},
        {"ui32", UInt32},
        {"ui64", UInt64},
        {"f16", Float16},
        {"bf16", BFloat16},
        {"f32", Float32},
        {"f64", Float64},
        {"f4E2M1FN", Float4E2M1Fn},
        {"f6E2M3FN", Float6E2M3Fn},
        {"f6E3M2FN", Float6E3M2Fn},
        {"f8E3M4", Float8E3M4},
        {"f8E4M3", Float8E4M3},
        {"f8E4M3B11FNUZ", Float8E4M3B11Fnuz},
        {"f8E4M3FN", Float8E4M3Fn},
        {"f8E4M3FNUZ", Float8E4M3Fnuz},
        {"f8E5M2", Float8E5M2},
        {"f8E5M2FNUZ", Float8E5M2Fnuz},
        {"f8E8M0FNU", Float8E8M0Fnu},
        {"!tosa.mxint8", MxInt8},
    };
    const auto found = kSpellings.find(name.starts_with("si") ? name.substr(1) : name);
    return found == kSpellings.end() ? DType() : found->second;
}

Type parseType(const Module& module, std::string_view text)
{
    Type type{.text = module.resolved(text)};
    Scanner scanner(type.text);
    const std::string_view head = scanner.peek() == '!' ? scanner.name() : scanner.word();
    if (!scanner.take('<')) {
        type.dtype = dtypeSpelt(head);
        type.kind = type.dtype.isKnown() ? Type::Kind::Scalar : Type::Kind::Other;
        return type;
    }
    try {
        if (head == "tensor" || head == "memref" || head == "vector") {
            type.kind = head == "tensor" ? Type::Kind::Tensor : Type::Kind::Buffer;
            takeShaped(module, scanner, type);
        } else if (head == "!torch.vtensor" || head == "!torch.tensor") {
            type.kind = Type::Kind::Tensor;
            takeTorchTensor(module, scanner, type);
        } else if (head == "!tosa.shape") {
            if (const std::int64_t length = takeExtent(scanner).value_or(-1); length >= 0)
                type = {.kind = Type::Kind::Shape,
                        .text = type.text,
                        .dtype = DType::ShapeIndex,
                        .shape = std::vector{length}};
        }
    } catch (const SyntaxError&) {
        if (head == "tensor")
            throw;
        return {.text = type.text}; // such as a scalable vector
    }
    return type;
}

bool contradict(const Type& one, const Type& other)
{
    const bool areKnown = one.kind != Type::Kind::Other && other.kind != Type::Kind::Other;
    return areKnown && (one.kind != other.kind || one.dtype != other.dtype || one.shape != other.shape);
}

} // namespace irscope::mlir
