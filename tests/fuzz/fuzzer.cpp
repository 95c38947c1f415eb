// The libFuzzer entry points. Which reader it works on depends on the seeds: see packaging/fuzz.sh.

#include "tests/fuzz/exercise.h"

#include <random>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t mostSize);

namespace {

bool isInWord(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '.' || letter == '-';
}

/// The first word or number from a place on. It is empty at the end of the text.
std::string_view wordFrom(std::string_view text, std::size_t place, bool wantsNumber)
{
    while (place < text.size()
           && !(isInWord(text[place]) && (place == 0 || !isInWord(text[place - 1]))
                && bool(std::isdigit(static_cast<unsigned char>(text[place]))) == wantsNumber))
        ++place;
    const std::string_view rest = text.substr(place);
    return {rest.begin(), std::ranges::find_if_not(rest, isInWord)};
}

} // namespace

/// Random bytes mostly break a text. Exchanging words and numbers keeps it whole, and reaches what lies behind.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t mostSize,
                                               unsigned seed)
{
    static constexpr std::array kNumbers{"0",
                                         "1",
                                         "2",
                                         "3",
                                         "-1",
                                         "255",
                                         "65536",
                                         "2147483647",
                                         "-2147483648",
                                         "4294967295",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "1e308",
                                         "0.5",
                                         "",
                                         "[]",
                                         "null"};
    std::mt19937 random(seed);
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    const bool isText = size > 0 && text.find('\0') == std::string_view::npos;
    if (!isText || random() % (text.starts_with('{') ? 5 : 2) == 0)
        return LLVMFuzzerMutate(data, size, mostSize);
    const bool isNumber = random() % 4 != 0;
    const std::string_view old = wordFrom(text, random() % size, isNumber);
    const std::string_view other =
        isNumber && random() % 2 ? kNumbers.at(random() % kNumbers.size()) : wordFrom(text, random() % size, isNumber);
    const std::string changed = std::string(text).replace(old.data() - text.data(), old.size(), other);
    return changed.copy(reinterpret_cast<char*>(data), mostSize);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using irscope::test::Exercise;
    static Exercise exercise;
    static const QByteArray part = qgetenv("IRSCOPE_FUZZ_PART");
    const auto work = part == "reader" ? &Exercise::readAlone : part == "run" ? &Exercise::interpret : &Exercise::run;
    (exercise.*work)(QByteArray(reinterpret_cast<const char*>(data), static_cast<qsizetype>(size)));
    return 0;
}
