#pragma once

#include "model/core/tensor.h"

#include <string>

namespace irscope::tosa {

/// One of TOSA's DType values. There is one instance of each, so pointers compare.
struct Element {
    enum class Kind {
        Bool,
        Signed,
        Unsigned,
        Float,
        Shape,
        Opaque, ///< a block-scaled format, whose packing no file at hand confirms
    };

    std::string_view name;  ///< "FP32"
    std::string_view dtype; ///< "float32", as the neutral graph has it
    std::string_view mlir;  ///< "f32"
    Kind kind = Kind::Opaque;
    int bits = 0; ///< as stored by TOSA 1.0
    FloatFormat format;

    bool isFloat() const { return kind == Kind::Float; }
    bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
    std::int64_t lowest() const;
    std::int64_t highest() const;
};

/// Null for a name that is no type, such as UNKNOWN.
const Element* findElement(std::string_view name);
const Element& elementNamed(std::string_view name);

/// A single element: an integer's value, or a float's bits.
struct Scalar {
    const Element* element = nullptr;
    std::int64_t content = 0;

    /// The element at `position` of packed bytes, which must hold it.
    static Scalar read(const Element& element, std::string_view bytes, std::size_t position = 0);
    /// The nearest value of an IEEE type to a float32, ties to even.
    static Scalar rounded(const Element& element, Scalar float32);

    float toFloat() const;
    /// Text that MLIR reads back as the same bits.
    std::string literal() const;
};

struct Type {
    const Element* element = nullptr; ///< null if the file gives none
    std::vector<std::int64_t> shape;  ///< -1 for a dynamic extent; for a shape value, its length
    bool isRanked = true;

    bool operator==(const Type&) const = default;
    bool isShape() const { return element && element->kind == Element::Kind::Shape; }
    /// -1 if unknown or too large.
    std::int64_t elementCount() const;
    /// "tensor<?x3xf32>", "!tosa.shape<4>".
    std::string text() const;
};

/// `owner` keeps `bytes` alive.
std::shared_ptr<const Tensor> makeTensor(const Type& type, std::string_view bytes, std::shared_ptr<const void> owner);
/// From the contents of Scalars.
std::shared_ptr<const Tensor> makeTensor(const Type& type, const std::vector<std::int64_t>& contents);

inline QString qt(std::string_view ascii)
{
    return QString::fromLatin1(ascii.data(), static_cast<qsizetype>(ascii.size()));
}

} // namespace irscope::tosa
