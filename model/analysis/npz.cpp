#include "model/analysis/npz.h"

#include "model/analysis/archive_reader.h"
#include "model/analysis/array_name.h"
#include "model/analysis/npy.h"
#include "model/program/errors.h"
#include "model/program/ops/strided.h"

#include <QBuffer>
#include <QRegularExpression>
#include <QtEndian>

#include <archive.h>
#include <archive_entry.h>

namespace irscope {
namespace {

using program::Array;

constexpr std::string_view kNpyMagic = "\x93NUMPY";

class NoNumbers : public Failure {
public:
    using Failure::Failure;
};

Array decodeNpy(std::string_view bytes, Progress& progress)
{
    if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic))
        throw Failure(u"this is no array of NumPy"_s);
    const bool isFirstVersion = bytes[6] == 1;
    const std::size_t headerSize =
        isFirstVersion ? qFromLittleEndian<quint16>(&bytes[8]) : qFromLittleEndian<quint32>(&bytes[8]);
    bytes.remove_prefix(isFirstVersion ? 10 : 12);
    if (headerSize > bytes.size())
        throw Failure(u"the array's header is cut short"_s);
    const QString header = decodedText(bytes.substr(0, std::min<std::size_t>(headerSize, 10'000)));
    bytes.remove_prefix(headerSize);

    static const QRegularExpression kDescriptor(uR"('descr':\s*'([<>|=])([biuf])(\d)')"_s);
    static const QRegularExpression kShape(uR"('shape':\s*\(([\d\s,]*)\))"_s);
    static const QRegularExpression kFortran(uR"('fortran_order':\s*True)"_s);
    static const QHash<QString, QString> kKinds{{u"i"_s, u"int"_s}, {u"u"_s, u"uint"_s}, {u"f"_s, u"float"_s}};
    const QRegularExpressionMatch descriptor = kDescriptor.match(header);
    const QRegularExpressionMatch shape = kShape.match(header);
    if (!descriptor.hasMatch() || !shape.hasMatch())
        throw NoNumbers(u"the array holds no booleans, integers or floats: its header is "_s
                        + printable(elided(header.trimmed(), 100)));
    const int width = descriptor.captured(3).toInt();
    Tensor tensor{.dtype = descriptor.captured(2) == u"b" ? u"bool"_s
                                                          : kKinds[descriptor.captured(2)] + QString::number(8 * width),
                  .stored = bytes,
                  .byteCount = bytes.size()};
    for (const QString& extent : shape.captured(1).remove(u' ').split(u',', Qt::SkipEmptyParts))
        tensor.shape.push_back(parseNumber<std::int64_t>(extent.toStdString()).value_or(-1));
    std::string swapped(descriptor.captured(1) == u">" && width > 1 ? bytes : "");
    for (std::size_t first = 0; !swapped.empty() && first + width <= swapped.size(); first += width)
        std::reverse(&swapped[first], &swapped[first] + width);
    if (!swapped.empty())
        tensor.stored = swapped;
    Array array = Array::of(tensor, progress);
    if (!header.contains(kFortran))
        return array;
    const program::Ints strides = program::stridesOf({tensor.shape.rbegin(), tensor.shape.rend()});
    return program::stridedCopy(array, tensor.shape, {strides.rbegin(), strides.rend()});
}

std::unique_ptr<ArchiveReader> readerOfNpz(std::string_view bytes)
try {
    return std::make_unique<ArchiveReader>(bytes, ArchiveReader::Takes::WholeZip);
} catch (const Failure&) {
    throw Failure(u"this is neither an .npy file nor a whole .npz file"_s);
}

QByteArray memberBytes(ArchiveReader& zip, Progress& progress)
{
    std::optional<QByteArray> bytes = zip.content(Source::kMaxBytes, progress);
    if (!bytes)
        throw Failure(u"the array is larger than the limit of 4 GB"_s);
    return std::move(*bytes);
}

} // namespace

bool startsLikeNumpyFile(std::string_view head)
{
    constexpr std::size_t kNameLengthAt = 26;
    constexpr std::size_t kNameAt = 30;
    return head.starts_with(kNpyMagic)
           || (head.starts_with("PK\3\4") && head.size() > kNameAt
               && head.substr(kNameAt, qFromLittleEndian<quint16>(&head[kNameLengthAt])).ends_with(".npy"));
}

std::vector<NamedArray> readNumpyFile(const Source& source, Progress& progress)
{
    const std::string_view bytes = source.bytes();
    if (bytes.starts_with(kNpyMagic))
        return {{{}, decodeNpy(bytes, progress)}};
    const std::unique_ptr<ArchiveReader> zip = readerOfNpz(bytes);
    std::vector<NamedArray> arrays;
    while (const std::optional<ArchiveReader::Member> member = zip->next()) {
        const QString& name = member->name;
        try {
            if (name.endsWith(u".npy"))
                arrays.push_back({name.chopped(4), decodeNpy(viewOf(memberBytes(*zip, progress)), progress)});
        } catch (const NoNumbers& failure) {
            arrays.push_back({name.chopped(4), {}, failure.diagnostic().message});
        } catch (const Failure& failure) {
            throw Failure(printable(name), failure.diagnostic().message);
        }
    }
    return arrays;
}

Tensor widenedForNumpy(const Tensor& tensor, Progress& progress)
{
    if (npyRefusal(tensor).isEmpty())
        return tensor;
    const Array array = Array::of(tensor, progress);
    Tensor wide = array.cast(array.dtype().isFloat() ? DType::Float32 : DType::Int64).toTensor();
    if (const QString refusal = npyRefusal(wide); !refusal.isEmpty())
        throw Failure(refusal);
    return wide;
}

void writeNpz(std::span<const NamedArray> arrays, QIODevice& device, Progress& progress)
{
    const auto tensorAt = [&](std::size_t position) {
        return NpzMember{arrays[position].name, widenedForNumpy(arrays[position].array.toTensor(), progress)};
    };
    writeNpz(arrays.size(), tensorAt, device, progress);
}

void writeNpz(std::size_t count, const std::function<NpzMember(std::size_t)>& tensorAt, QIODevice& device,
              Progress& progress)
{
    const Utf8Locale locale;
    const std::unique_ptr<archive, int (*)(archive*)> zip(archive_write_new(), archive_write_free);
    const auto require = [&](bool holds) {
        if (!holds)
            throw Failure(u"cannot be written: "_s + device.errorString());
    };
    const auto toDevice = [](archive*, void* target, const void* block, std::size_t size) -> la_ssize_t {
        return static_cast<QIODevice*>(target)->write(static_cast<const char*>(block), static_cast<qint64>(size));
    };
    archive_write_set_format_zip(zip.get());
    archive_write_zip_set_compression_store(zip.get());
    archive_write_set_bytes_in_last_block(zip.get(), 1);
    require(archive_write_open(zip.get(), &device, nullptr, toDevice, nullptr) == ARCHIVE_OK);
    for (std::size_t position = 0; position < count; ++position) {
        progress.poll();
        const NpzMember each = tensorAt(position);
        if (!servesAsArrayName(each.name))
            throw Failure(u"an .npz file cannot hold an array named "_s + printable(elided(each.name, 100)));
        QBuffer npy;
        npy.open(QIODevice::WriteOnly);
        writeNpy(each.tensor, npy, progress);
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> member(archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(member.get(), QByteArray(each.name.toUtf8() + ".npy").constData());
        archive_entry_set_mode(member.get(), AE_IFREG | 0644);
        archive_entry_set_size(member.get(), npy.size());
        require(archive_write_header(zip.get(), member.get()) == ARCHIVE_OK);
        for (std::string_view rest = viewOf(npy.data()); !rest.empty();) {
            const la_ssize_t written = archive_write_data(zip.get(), rest.data(), rest.size());
            require(written > 0);
            rest.remove_prefix(written);
        }
    }
    require(archive_write_close(zip.get()) == ARCHIVE_OK);
}

} // namespace irscope
