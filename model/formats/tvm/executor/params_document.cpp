#include "model/formats/tvm/executor/params_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/tensor/tensor_header.h"

#include <QtEndian>

#include <algorithm>

namespace irscope {
namespace {

constexpr quint64 kMagic = 0xF7E58D4F05049CB7;
constexpr std::size_t kNumberBytes = sizeof(quint64);
constexpr std::size_t kSampledBytes = 256;

/// A file does not name its release. Its headers may prove the type codes; otherwise a tensor that would be a
/// boolean or an e3m4, which hardly any model has, is taken for TVM's early float8 unless it starts as booleans do.
class CodeEvidence {
public:
    void add(const TvmTensor& stored)
    {
        if (stored.provenCodes && m_proven != TypeCodes::Dlpack)
            m_proven = stored.provenCodes;
        if (stored.possibleDtypes.isEmpty() && stored.provenCodes != TypeCodes::EarlyTvm)
            return;
        m_matters |= stored.tensor.dtype != "bool"_L1 || !stored.possibleDtypes.isEmpty();
        const auto isTruthValue = [](char byte) { return byte == 0 || byte == 1; };
        m_looksEarly = m_looksEarly || !stored.tensor.dtype.startsWith("bool"_L1)
                       || !std::ranges::all_of(stored.tensor.bytes(0, kSampledBytes), isTruthValue);
    }

    bool needsEarlyCodes() const { return m_matters && (m_proven ? m_proven == TypeCodes::EarlyTvm : m_looksEarly); }

private:
    std::optional<TypeCodes> m_proven;
    bool m_matters = false;
    bool m_looksEarly = false;
};

class ParamsReader {
public:
    ParamsReader(std::shared_ptr<const Source> source, TypeCodes codes)
        : m_source(std::move(source))
        , m_rest(m_source->bytes())
        , m_codes(codes)
    {
    }

    const CodeEvidence& evidence() const { return m_evidence; }

    DocumentPtr read(Progress& progress)
    {
        progress.beginStage(u"Reading tensors"_s);
        take(2 * kNumberBytes, u"its header"_s);
        QStringList names;
        const QString nameList = u"its list of names"_s;
        for (quint64 left = number(nameList); left > 0; --left) {
            progress.poll();
            names << decodedText(take(number(nameList), nameList));
        }
        const QString countPlace = place();
        if (const quint64 count = number(u"its count of tensors"_s); count != static_cast<quint64>(names.size()))
            throw Failure(countPlace,
                          u"the file counts %1 tensors for %2"_s.arg(count).arg(counted(names.size(), u"name"_s)));
        for (const QString& name : names) {
            progress.report(m_tensors.size(), names.size());
            readTensor(name);
        }
        if (!m_rest.empty())
            m_problems.push_back(
                {Severity::Warning, place(),
                 u"the file goes on for %1 behind its last tensor"_s.arg(counted(std::ssize(m_rest), u"byte"_s))});
        return std::make_shared<const ParamsDocument>(m_source, std::move(m_tensors), std::move(m_problems));
    }

private:
    QString place() const { return u"byte %1"_s.arg(m_source->bytes().size() - m_rest.size()); }

    std::string_view take(quint64 count, const QString& part)
    {
        if (count > m_rest.size())
            throw Failure(place(), u"the file ends inside %1; it may be cut short"_s.arg(part));
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(count);
        return taken;
    }

    quint64 number(const QString& part) { return qFromLittleEndian<quint64>(take(kNumberBytes, part).data()); }

    TvmTensor readHeader(const QString& where) const
    {
        try {
            return readTvmTensor(m_rest, Tensor::Encoding::Raw, m_source, m_codes);
        } catch (const Failure& failure) {
            // There is no index, so a wrong byte count is what makes the next tensor unreadable.
            if (!m_problems.empty())
                throw Failure(m_problems.back().place,
                              m_problems.back().message + u", and the tensors behind it cannot be found"_s);
            throw Failure(where + u" at "_s + place(), failure.diagnostic().message);
        }
    }

    void readTensor(const QString& name)
    {
        const auto position = static_cast<Index>(m_tensors.size());
        const QString where = WeightsDocument::place(position, name);
        TvmTensor stored = readHeader(where);
        m_rest.remove_prefix(stored.tensor.offset - kNumberBytes);
        if (number(where) > m_rest.size())
            throw Failure(where, stored.problem + u"; the file may be cut short"_s);
        m_rest.remove_prefix(stored.tensor.byteCount);
        if (!stored.problem.isEmpty())
            m_problems.push_back({Severity::Error, where, stored.problem, position});
        m_evidence.add(stored);
        m_tensors.push_back({name, std::make_shared<const Tensor>(std::move(stored.tensor)), stored.possibleDtypes});
    }

    std::shared_ptr<const Source> m_source;
    std::string_view m_rest;
    TypeCodes m_codes;
    CodeEvidence m_evidence;
    std::vector<NamedTensor> m_tensors;
    std::vector<Diagnostic> m_problems;
};

DocumentPtr readParams(const std::shared_ptr<const Source>& source, Progress& progress)
{
    ParamsReader reader(source, TypeCodes::Dlpack);
    DocumentPtr document = reader.read(progress);
    return reader.evidence().needsEarlyCodes() ? ParamsReader(source, TypeCodes::EarlyTvm).read(progress) : document;
}

} // namespace

QString ParamsDocument::formatId() const
{
    return tvmParamsFormat().id;
}

QString ParamsDocument::formatName() const
{
    return tvmParamsFormat().name;
}

Format tvmParamsFormat()
{
    return {.id = u"tvm-params"_s,
            .name = u"TVM weights"_s,
            .filePatterns = {u"*.params"_s},
            .recognises =
                [](const Source& source) {
                    return source.bytes().size() >= kNumberBytes
                           && qFromLittleEndian<quint64>(source.bytes().data()) == kMagic;
                },
            .read = readParams};
}

} // namespace irscope
