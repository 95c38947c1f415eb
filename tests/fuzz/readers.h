#pragma once

#include "model/analysis/mac_formula.h"
#include "model/analysis/npz.h"
#include "model/analysis/search.h"
#include "model/catalog/catalog.h"
#include "model/catalog/collections.h"
#include "model/formats/tvm/json/schema.h"
#include "model/program/einsum.h"
#include "model/program/shape_overrides.h"
#include "model/program/tensor_layout.h"
#include "model/registry/operator_file.h"
#include "model/registry/operator_registry.h"
#include "tests/support/paths.h"

#include <map>

namespace irscope::test {

/// Each parser with nothing before or behind it, by the name that packaging/fuzz.sh gives it.
class Readers {
public:
    enum class Outcome { NotRecognised, Refused, Read };
    /// False if the bytes are not for it. Throws Failure.
    using Reader = std::function<bool(const QByteArray&)>;

    Readers()
    {
        for (const Format& format : formats())
            m_formats.emplace(readerOfFormat(format.id), &format);
        for (const auto& [name, format] : m_formats)
            all[name] = std::bind_front(&Readers::readFormat, this, name);
        all[u"containers"_s] = std::bind_front(&Readers::readContainer, this);
        all[u"operators"_s] = std::bind_front(&Readers::readOperatorFile, this);
        all[u"numpy"_s] = std::bind_front(&Readers::readNumpy, this);
        all[u"phrases"_s] = std::bind_front(&Readers::readPhrase, this);
    }
    Q_DISABLE_COPY_MOVE(Readers)
    ~Readers() = default;

    static Outcome outcomeOf(const Reader& reader, const QByteArray& bytes)
    try {
        return reader(bytes) ? Outcome::Read : Outcome::NotRecognised;
    } catch (const Failure&) {
        return Outcome::Refused;
    }

    std::map<QString, Reader> all;

private:
    /// A graph, or a container's module, can take thirty times as long as the reading. One input in 128 gets that far.
    static bool goesOn(const QByteArray& bytes) { return qChecksum(bytes) % 128 == 0; }

    static QString readerOfFormat(QString id)
    {
        if (id == u"marvell" || id == u"tvm-byoc" || id == u"tvm-graph")
            return u"nodes"_s;
        return id.remove(u"tvm-"_s).remove(u"-text"_s);
    }

    /// Each file that it names, such as external data or a database's records, has the same bytes.
    static std::shared_ptr<const Source> sourceOf(const QByteArray& bytes)
    {
        const auto neighbour = [bytes](const QString& path, Progress&) { return Source::fromBytes(bytes, path); };
        return Source::fromContainer(bytes, u"/workload"_s, {.neighbours = neighbour});
    }

    Graph graphOf(const DocumentPtr& document)
    {
        std::vector<Diagnostic> notes;
        return document->buildGraph(*m_operators, notes, m_progress);
    }

    bool readFormat(const QString& reader, const QByteArray& bytes)
    {
        const auto source = sourceOf(bytes);
        for (auto [each, end] = m_formats.equal_range(reader); each != end; ++each) {
            if (each->second->recognises(*source)) {
                const DocumentPtr document = each->second->read(source, m_progress);
                if (goesOn(bytes))
                    graphOf(document);
                return true;
            }
        }
        return false;
    }

    bool readContainer(const QByteArray& bytes)
    {
        const auto collection = readCollection(sourceOf(bytes), m_progress, {.unpackedBytes = 1 << 22});
        if (collection && goesOn(bytes))
            collection->open(bytes.size() % collection->modules.size(), true, m_progress);
        return collection != nullptr;
    }

    void evaluateFormula(const QStringList& alternatives, const QStringList& axes) const
    {
        const MacFormula formula(alternatives, axes);
        for (const Node& node : m_graph.nodes)
            formula.evaluate(m_graph, node);
    }

    bool readOperatorFile(const QByteArray& bytes) const
    {
        for (const OperatorFile::Entry& entry : OperatorFile::parse(sourceOf(bytes)->json(), *m_operators).entries) {
            const QVariantHash cells(entry.cells.begin(), entry.cells.end());
            if (cells.contains(u"macs"_s))
                evaluateFormula(cells[u"macs"_s].toStringList(), cells[u"mac_axes"_s].toStringList());
        }
        return true;
    }

    bool readNumpy(const QByteArray& bytes)
    {
        const bool isRecognised = startsLikeNumpyFile(viewOf(bytes));
        if (isRecognised)
            readNumpyFile(*sourceOf(bytes), m_progress);
        return isRecognised;
    }

    /// The small languages of flags, fields and attributes. The first letter names one.
    bool readPhrase(const QByteArray& bytes)
    {
        const QString text = QString::fromUtf8(bytes.mid(1));
        const QString first = text.section(u';', 0, 0);
        const QString rest = text.section(u';', 1);
        program::Builder builder;
        builder.addFunction(u"main"_s, kNone);
        const auto tensor = [&](const program::Shape& shape) { return builder.addArgument({DType::Float32, shape}); };
        switch (bytes.isEmpty() ? ' ' : bytes.front()) {
        case 'd':
            return DType::parse(text).isKnown();
        case 'e':
            program::einsum(text, {tensor({2, 3, 3}), tensor({3, 2})});
            return true;
        case 'f':
            findNodes(m_graph, text, m_progress);
            return true;
        case 'l':
            program::changeLayout(tensor({1, 8, 3, 4}), first, rest);
            return true;
        case 'm':
            evaluateFormula({first}, rest.split(u';', Qt::SkipEmptyParts));
            return true;
        case 'r':
            return Release::parse(viewOf(bytes).substr(1)).has_value();
        case 's':
            program::parseSizes(text);
            return true;
        default:
            return false;
        }
    }

    std::multimap<QString, const Format*> m_formats;
    std::shared_ptr<const OperatorRegistry> m_operators = makeOperatorRegistry();
    Progress m_progress;
    Graph m_graph =
        graphOf(readDocument(sourceOf(fileBytes(fixturePath(u"relay/run/conv2d_transpose_oihw.json"_s))), m_progress));
};

} // namespace irscope::test
