// The libFuzzer entry points. packaging/fuzz.sh gives the seeds, and names the reader and the part in the environment.

#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutations.h"
#include "tests/fuzz/readers.h"

using namespace irscope::test;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t mostSize);
/// The linker's bounds of the coverage counters.
extern "C" [[gnu::weak]] char countersBegin asm("__start___sancov_cntrs");
extern "C" [[gnu::weak]] char countersEnd asm("__stop___sancov_cntrs");

namespace {

const QByteArray& part()
{
    static const QByteArray name = qgetenv("IRSCOPE_FUZZ_PART");
    return name;
}

/// Tells how many runs came how far, since one that is turned away at once proves little.
struct Tally {
    ~Tally() { std::fprintf(stderr, "stat::outcomes: %ld passed over, %ld refused, %ld whole\n", of[0], of[1], of[2]); }

    std::array<long, 3> of{};
};

Readers::Reader chosenWork()
{
    static Readers readers;
    static Exercise exercise;
    if (part() == "reader")
        return readers.all.at(qEnvironmentVariable("IRSCOPE_FUZZ_READER"));
    if (part() == "run")
        return std::bind_front(&Exercise::interpret, &exercise);
    return [](const QByteArray& bytes) {
        exercise.run(bytes);
        return true;
    };
}

std::size_t mutate(std::uint8_t* data, std::size_t size, std::size_t mostSize, Mutations mutations)
{
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    if (size == 0 || mutations.oneIn(part() != "reader" ? 10 : bytes.starts_with('{') ? 4 : 2))
        return LLVMFuzzerMutate(data, size, mostSize);
    // An ONNX model starts with the key of its IR version.
    std::optional<std::string> changed = bytes.starts_with('\x08') ? mutations.ofMessage(bytes) : std::nullopt;
    if (!changed)
        changed = bytes.find('\0') == std::string_view::npos ? mutations.ofText(bytes) : mutations.ofElements(bytes);
    return changed->copy(reinterpret_cast<char*>(data), mostSize);
}

} // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t mostSize,
                                               unsigned seed)
{
    size = mutate(data, size, mostSize, Mutations(seed));
    Mutations::mendTar({reinterpret_cast<char*>(data), size});
    return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    static const Readers::Reader work = chosenWork();
    static Tally tally;
    const QByteArray bytes(reinterpret_cast<const char*>(data), static_cast<qsizetype>(size));
    const Readers::Outcome outcome = Readers::outcomeOf(work, bytes);
    ++tally.of.at(static_cast<std::size_t>(outcome));
    // An input without coverage is not kept. Or the corpus would fill with models that never reach the interpreter.
    if (part() == "run" && outcome != Readers::Outcome::Read)
        std::memset(&countersBegin, 0, &countersEnd - &countersBegin);
    return 0;
}
