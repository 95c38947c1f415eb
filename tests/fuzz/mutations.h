#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace irscope::test {

/// Random bytes mostly break a file. These changes keep it whole, and so reach what lies behind its syntax.
class Mutations {
public:
    explicit Mutations(unsigned seed)
        : m_random(seed)
    {
    }

    bool oneIn(unsigned count) { return below(count) == 0; }

    /// Exchanges a word or a number. Doing so throughout the text keeps the shapes that share an extent in step.
    std::string ofText(std::string_view text)
    {
        static constexpr std::array kOddities{"1e308", "0.5", "", "[]", "null"};
        const bool isNumber = !oneIn(4);
        const std::string_view old = wordFrom(text, below(text.size()), isNumber);
        const std::string other = !isNumber || oneIn(2) ? std::string(wordFrom(text, below(text.size()), isNumber))
                                  : oneIn(5)            ? kOddities.at(below(kOddities.size()))
                                                        : std::to_string(number());
        if (old.empty() || !oneIn(4))
            return std::string(text).replace(old.data() - text.data(), old.size(), other);
        std::string changed;
        for (std::string_view word; !(word = wordFrom(text, 0, isNumber)).empty();) {
            changed.append(text.data(), word.data()).append(word == old ? std::string_view(other) : word);
            text.remove_prefix(word.data() + word.size() - text.data());
        }
        return changed.append(text);
    }

    /// Changes, repeats or drops one field of a protobuf message, and mends the lengths around it.
    /// Absent if the bytes are no message.
    std::optional<std::string> ofMessage(std::string_view message, int depthLeft = 8)
    {
        const std::vector<Field> fields = fieldsOf(message);
        if (fields.empty() || depthLeft == 0)
            return std::nullopt;
        // Halfway between choosing by field, which would neglect the graph, and by byte, which would favour weights.
        const char* byte = message.data() + below(message.size());
        const Field field = oneIn(3)
                                ? fields[below(fields.size())]
                                : *std::ranges::find_if(fields, [&](const Field& it) { return it.whole.end() > byte; });
        std::string changed;
        if (oneIn(12)) {
            changed = oneIn(2) ? "" : std::string(field.whole).append(field.whole);
        } else if (field.key % 8 == 2) {
            const std::optional<std::string> inner = ofMessage(field.content, depthLeft - 1);
            const std::string content = inner ? *inner : ofElements(field.content);
            changed = varint(field.key) + varint(content.size()) + content;
        } else {
            changed = varint(field.key) + (field.key % 8 == 0 ? varint(number()) : ofElements(field.content));
        }
        return std::string(message).replace(field.whole.data() - message.data(), field.whole.size(), changed);
    }

    /// Overwrites an aligned integer of four or eight bytes.
    std::string ofElements(std::string_view bytes)
    {
        std::string changed(bytes);
        const std::size_t width = bytes.size() % 8 == 0 && oneIn(2) ? 8 : 4;
        const auto bits = static_cast<std::uint64_t>(number());
        const std::size_t first = below(bytes.size() / width + 1) * width;
        for (std::size_t byte = 0; byte < width && first + byte < changed.size(); ++byte)
            changed[first + byte] = static_cast<char>(bits >> 8 * byte);
        return changed;
    }

    /// Mends the checksums of a tar's headers, or libarchive would turn every changed name away.
    static void mendTar(std::span<char> bytes)
    {
        constexpr std::size_t kBlock = 512;
        constexpr std::size_t kSumAt = 148;
        constexpr std::size_t kMagicAt = 257;
        for (; bytes.size() >= kBlock; bytes = bytes.subspan(kBlock)) {
            if (std::string_view(&bytes[kMagicAt], 5) != "ustar")
                continue;
            std::fill_n(&bytes[kSumAt], 8, ' ');
            unsigned sum = 0;
            for (const char byte : bytes.first(kBlock))
                sum += static_cast<unsigned char>(byte);
            std::snprintf(&bytes[kSumAt], 7, "%06o", sum % 01000000);
        }
    }

private:
    struct Field {
        std::uint64_t key = 0;
        std::string_view content;
        std::string_view whole;
    };

    std::size_t below(std::size_t count) { return m_random() % count; }

    std::int64_t number()
    {
        using Long = std::numeric_limits<std::int64_t>;
        static constexpr std::array<std::int64_t, 10> kEdges{
            255, 65536, 100'000'000, INT32_MAX, INT32_MIN, UINT32_MAX, 1LL << 40, 1LL << 62, Long::max(), Long::min()};
        return oneIn(2) ? kEdges.at(below(kEdges.size())) : oneIn(4) ? 0 : static_cast<std::int64_t>(below(12)) - 3;
    }

    static bool isInWord(char letter)
    {
        return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '.' || letter == '-';
    }

    /// The first word or number from a place on. It is empty at the end of the text. The extents of 2x3xf32 are
    /// numbers.
    static std::string_view wordFrom(std::string_view text, std::size_t place, bool wantsNumber)
    {
        const auto isDigit = [&](std::size_t at) { return text[at] >= '0' && text[at] <= '9'; };
        const auto isPart = [&](std::size_t at) {
            return isInWord(text[at]) && !(text[at] == 'x' && at > 0 && isDigit(at - 1));
        };
        while (place < text.size()
               && !(isPart(place) && (place == 0 || !isPart(place - 1)) && isDigit(place) == wantsNumber))
            ++place;
        std::size_t end = place;
        while (end < text.size() && isPart(end))
            ++end;
        return text.substr(place, end - place);
    }

    static std::string varint(std::uint64_t value)
    {
        std::string bytes;
        for (; value >= 128; value >>= 7)
            bytes += static_cast<char>(value | 128);
        return bytes += static_cast<char>(value);
    }

    /// Empty if the bytes are no message.
    static std::vector<Field> fieldsOf(std::string_view bytes)
    {
        std::size_t at = 0;
        const auto takeVarint = [&] {
            std::uint64_t value = 0;
            for (int shift = 0; ++at <= bytes.size(); shift = (shift + 7) % 64) {
                value |= static_cast<std::uint64_t>(bytes[at - 1] & 127) << shift;
                if (!(bytes[at - 1] & 128))
                    break;
            }
            return value;
        };
        std::vector<Field> fields;
        while (at < bytes.size()) {
            const std::size_t start = at;
            const std::uint64_t key = takeVarint();
            const std::uint64_t value = key % 8 == 5 ? 4 : takeVarint();
            const std::uint64_t length = key % 8 == 0 ? 0 : value;
            if (key < 8 || (key % 8 != 0 && key % 8 != 2 && key % 8 != 5) || at > bytes.size()
                || length > bytes.size() - at)
                return {};
            fields.push_back({key, bytes.substr(at, length), bytes.substr(start, at + length - start)});
            at += length;
        }
        return fields;
    }

    std::minstd_rand m_random;
};

} // namespace irscope::test
