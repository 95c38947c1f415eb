#include "model/formats/tvm/json/record_writer.h"

#include "model/core/text.h"
#include "model/document/document.h"

#include <algorithm>
#include <array>
#include <future>

namespace irscope {
namespace {

constexpr std::size_t kBufferBytes = 512 << 10;
constexpr std::string_view kEscaped = "\r\n\t\"\\";
constexpr std::string_view kEscapes = "rnt\"\\";

/// Also true for a few bytes that stand as they are, which makes it two comparisons.
bool mayNeedEscape(unsigned char byte)
{
    return byte <= '"' || byte == '\\';
}

bool mayNeedEscapes(std::string_view text)
{
    // Blocks of a fixed size with no early exit, which the compiler turns into vector instructions.
    constexpr std::size_t kBlock = 256;
    unsigned char found = 0;
    for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
        for (std::size_t at = 0; at < kBlock; ++at)
            found |= static_cast<unsigned char>(mayNeedEscape(text[at]));
    }
    for (const char byte : text)
        found |= static_cast<unsigned char>(mayNeedEscape(byte));
    return found != 0;
}

class TableWriter {
public:
    TableWriter(const RecordTable& table, QIODevice& device)
        : m_table(table)
        , m_device(device)
    {
    }

    void writeFfi(Progress& progress)
    {
        const RecordTable::Header& header = m_table.header();
        put("{\"root_index\":");
        putIndex(header.root);
        put(",\"nodes\":[");
        for (Index record = 0; record < m_table.size(); ++record) {
            progress.report(record, m_table.size());
            put(record ? ",{\"type\":" : "{\"type\":");
            putFfiRecord(record);
            put("}");
        }
        put("]");
        if (!header.metadata.empty()) {
            put(",\"metadata\":");
            putFields(header.metadata, "", "");
        }
        putForeign(header.foreignMembers, ",");
        put("}");
        flush();
    }

    void writeClassic(Progress& progress)
    {
        const RecordTable::Header& header = m_table.header();
        const std::size_t total = m_table.size() + header.tensors.size();
        put("{\n  \"root\": ");
        putIndex(header.root);
        put(", \n  \"nodes\": [");
        for (Index record = 0; record < m_table.size(); ++record) {
            progress.report(record, total);
            put(record ? ", \n    {\n      \"type_key\": " : "\n    {\n      \"type_key\": ");
            putRecord(record);
            put("\n    }");
        }
        put("\n  ]");
        if (header.hasTensorList || !header.tensors.empty()) {
            put(", \n  \"b64ndarrays\": [");
            for (std::size_t tensor = 0; tensor < header.tensors.size(); ++tensor) {
                progress.report(m_table.size() + tensor, total);
                put(tensor ? ", \n    " : "\n    ");
                putString(header.tensors[tensor]);
            }
            put(header.tensors.empty() ? "]" : "\n  ]");
        }
        if (!header.metadata.empty()) {
            put(", \n  \"attrs\": ");
            putFields(header.metadata, "", "");
        }
        putForeign(header.foreignMembers, ", \n  ");
        put("\n}");
        flush();
    }

private:
    void putRecord(Index record)
    {
        putString(m_table.typeName(record));
        if (const RecordTable::Leaf* leaf = m_table.leaf(record)) {
            using Key = RecordTable::Leaf::Key;
            putKey(leaf->key == Key::ReprB64 ? "repr_b64" : leaf->key == Key::GlobalKey ? "global_key" : "repr_str");
            putString(leaf->text);
        }
        if (const auto fields = m_table.fields(record); !fields.empty() || m_table.statesFields(record)) {
            putKey("attrs");
            const bool spansLines = fields.size() > 1;
            putFields(fields, spansLines ? "\n        " : "", spansLines ? "\n      " : "");
        }
        if (const auto* keys = m_table.keys(record)) {
            putKey("keys");
            put("[");
            for (const std::string_view& key : *keys) {
                put(&key == keys->data() ? "\n        " : ", \n        ");
                putString(key);
            }
            put("\n      ]");
        }
        if (const auto items = m_table.items(record); !items.empty() || m_table.statesItems(record)) {
            putKey("data");
            putItems(items);
        }
        putForeign(m_table.foreignMembers(record), ", \n      ");
    }

    void putFfiRecord(Index record)
    {
        putString(m_table.typeName(record));
        if (const RecordTable::Leaf* leaf = m_table.leaf(record)) {
            put(",\"data\":");
            leaf->key == RecordTable::Leaf::Key::DataJson ? put(leaf->text) : putString(leaf->text);
        } else if (const auto fields = m_table.fields(record); !fields.empty() || m_table.statesFields(record)) {
            put(",\"data\":");
            putFields(fields, "", "");
        } else if (const auto items = m_table.items(record); !items.empty() || m_table.statesItems(record)) {
            put(",\"data\":");
            putItems(items);
        }
        putForeign(m_table.foreignMembers(record), ",");
    }

    void putItems(std::span<const Index> items)
    {
        put("[");
        for (const Index& item : items) {
            put(&item == items.data() ? "" : m_comma);
            putIndex(item);
        }
        put("]");
    }

    void putKey(std::string_view key)
    {
        put(", \n      \"");
        put(key);
        put("\": ");
    }

    void putFields(std::span<const RecordTable::Field> fields, std::string_view beforeEach, std::string_view afterAll)
    {
        put("{");
        for (const RecordTable::Field& field : fields) {
            put(&field == fields.data() ? "" : m_comma);
            put(beforeEach);
            putString(m_table.nameOf(field.name()));
            put(m_colon);
            field.isString() ? putString(field.text()) : put(field.text());
        }
        put(afterAll);
        put("}");
    }

    void putForeign(std::span<const RecordTable::ForeignMember> members, std::string_view beforeEach)
    {
        for (const RecordTable::ForeignMember& member : members) {
            put(beforeEach);
            putString(member.key);
            put(m_colon);
            put(member.json);
        }
    }

    void putIndex(Index index)
    {
        std::array<char, 12> digits{};
        const std::int64_t number = index == kNone ? -1 : static_cast<std::int64_t>(index);
        put({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
    }

    void putString(std::string_view text)
    {
        put("\"");
        // A tensor goes in pieces, so that each is still in the cache when it is written.
        for (; text.size() > kBufferBytes; text.remove_prefix(kBufferBytes))
            putEscaped(text.substr(0, kBufferBytes));
        putEscaped(text);
        put("\"");
    }

    void putEscaped(std::string_view text)
    {
        if (mayNeedEscapes(text)) {
            for (const char& byte : text) {
                const std::size_t escape = kEscaped.find(byte);
                if (m_isFfi && escape == std::string_view::npos && static_cast<unsigned char>(byte) < ' ') {
                    put("\\u00");
                    put(viewOf(QByteArray(1, byte).toHex()));
                    continue;
                }
                put(escape == std::string_view::npos ? "" : "\\");
                put(escape == std::string_view::npos ? std::string_view(&byte, 1) : kEscapes.substr(escape, 1));
            }
        } else {
            put(text);
        }
    }

    /// Inlined, a literal is copied without a call.
    Q_ALWAYS_INLINE void put(std::string_view text)
    {
        if (m_used + text.size() > kBufferBytes) {
            if (text.size() > kBufferBytes / 2) {
                flush();
                return writeAll(m_device, text);
            }
            writeInBackground();
        }
        text.copy(m_buffer.data() + m_used, text.size());
        m_used += text.size();
    }

    void awaitWriting()
    {
        if (m_writing.valid())
            m_writing.get();
    }

    /// The system takes as long to store a buffer as it takes to fill the next.
    void writeInBackground()
    {
        awaitWriting();
        m_buffer.swap(m_fullBuffer);
        m_writing =
            std::async(writeAll, std::ref(m_device), std::string_view(m_fullBuffer.data(), std::exchange(m_used, 0)));
    }

    void flush()
    {
        awaitWriting();
        writeAll(m_device, {m_buffer.data(), std::exchange(m_used, 0)});
    }

    const RecordTable& m_table;
    QIODevice& m_device;
    bool m_isFfi = m_table.header().layout == RecordTable::Layout::Ffi;
    std::string_view m_comma = m_isFfi ? "," : ", ";
    std::string_view m_colon = m_isFfi ? ":" : ": ";
    std::vector<char> m_buffer = std::vector<char>(kBufferBytes);
    std::vector<char> m_fullBuffer = std::vector<char>(kBufferBytes);
    std::size_t m_used = 0;
    std::future<void> m_writing; ///< last, so that it ends before the buffers go
};

} // namespace

void writeRecordTable(const RecordTable& table, QIODevice& device, Progress& progress)
{
    progress.beginStage(u"Writing"_s);
    TableWriter writer(table, device);
    table.header().layout == RecordTable::Layout::Ffi ? writer.writeFfi(progress) : writer.writeClassic(progress);
}

} // namespace irscope
