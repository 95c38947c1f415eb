#pragma once

#include "model/core/failure.h"
#include "model/core/source.h"
#include "model/formats/tbe/device_shape.h"
#include "model/formats/tbe/kernel_hash.h"
#include "model/graph/attribute.h"

namespace irscope::tbe {

/// An input or output, as a kernel file describes it.
struct Descriptor {
    enum class State {
        Present,
        Absent, ///< an optional tensor that was not given
        Stub,   ///< no tensor: says that the output `outputIndex` has several consumers
    };

    State state = State::Present;
    QString name;
    QString dtype;
    QString format;
    std::optional<Shape> deviceShape;
    std::optional<Shape> originalShape;
    Index outputIndex = kNone;
    std::shared_ptr<const Tensor> constant;
    std::vector<Attribute> fields; ///< all but the name and those that are the same in every file
    QString stored;                ///< its JSON, shortened if long
};

struct KernelEntry {
    bool isData = false;
    Index record = kNone;
    QString type;
    QString name;
    QString functionName;
    std::optional<QString> kernelName;
    std::vector<Descriptor> inputs; ///< flat
    std::vector<Descriptor> outputs;
    std::vector<Attribute> attributes; ///< `attrs`, then the other fields
    /// Each key but those of the inputs and outputs, with its JSON.
    std::vector<std::pair<QString, QString>> stored;
};

struct Kernel {
    enum class Kind { Single, Fusion, Legacy };

    Kind kind = Kind::Single;
    QString name;
    QString deviceId;
    std::vector<KernelEntry> entries;
    std::vector<Attribute> attributes; ///< the kernel's fields, SocInfo's and the envelope's
    std::vector<Diagnostic> problems;  ///< parts that are malformed

    /// The rule that gives the hash in the name, if any does.
    std::optional<HashRule> rule;
    /// By that rule, or else by the one that the kernel's fields suggest.
    std::uint64_t hash = 0;
    HashRule likelyRule = HashRule::A;
    /// The name that the content calls for.
    QString expectedName;
};

/// Throws Failure for broken JSON that may be a kernel.
bool isKernel(const Source& source);
/// Throws Failure.
Kernel readKernel(std::string_view text, Progress& progress);

constexpr int kJsonIndent = 2;
/// A kernel's text with a line for each field, since MindSpore may write all on one.
QString indentedJson(std::string_view text);

} // namespace irscope::tbe
