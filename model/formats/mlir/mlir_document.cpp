#include "model/formats/mlir/mlir_document.h"

#include "model/formats/mlir/custom_form.h"
#include "model/formats/mlir/drawing.h"
#include "model/formats/mlir/listing.h"
#include "model/formats/mlir/parser.h"
#include "model/formats/mlir/records.h"
#include "model/formats/mlir/scanner.h"
#include "model/formats/mlir/tosa_spellings.h"
#include "model/formats/mlir/tosa_translation.h"
#include "model/formats/tosa/lifter.h"
#include "model/formats/tosa/module_document.h"

namespace irscope::mlir {
namespace {

class TextDocument final : public SourceDocument {
public:
    TextDocument(const std::shared_ptr<const Source>& source, Progress& progress)
        : m_module(parseModule(source, progress))
        , m_records(*m_module)
    {
        const auto isFrame = [](const Operation& it) { return it.role == Role::Module; };
        if (!m_module->problems.empty() && std::ranges::all_of(m_module->operations, isFrame))
            throw Failure(m_module->problems.front().place, m_module->problems.front().message);
    }

    const Module& module() const { return *m_module; }

    Dialect dialect() const override { return Dialect::Mlir; }
    QString formatId() const override { return u"mlir"_s; }
    QString formatName() const override { return u"MLIR text"_s; }
    const Records& records() const override { return m_records; }
    std::optional<Listing> listing() const override { return listText(*m_module); }
    std::vector<Diagnostic> structuralProblems(Progress& /*progress*/) const override { return m_module->problems; }
    void write(QIODevice& device, Progress& /*progress*/) const override
    {
        writeAll(device, m_module->source->bytes());
    }

    /// MLIR names no version, but a module of the TOSA import has its file's.
    std::optional<QString> version() const override
    {
        const auto stamp = m_module->operations.empty()
                               ? std::nullopt
                               : m_module->attribute(m_module->operations.front(), "tosa.fbs_version");
        return stamp ? std::optional(decodedText(unquoted(*stamp))) : std::nullopt;
    }

    Graph buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& notes,
                     Progress& progress) const override
    {
        return drawText(*m_module, notes, progress);
    }

    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override
    {
        if (!release.isEmpty())
            throw Failure(u"MLIR text cannot be checked against release %1"_s.arg(printable(release)));
        return m_module->problems.empty() ? checkTosa(*m_module, progress) : m_module->problems;
    }

private:
    std::shared_ptr<const Module> m_module;
    TextRecords m_records;
};

} // namespace

std::optional<int> tosaReleaseOf(const SourceDocument& document)
{
    const auto* text = dynamic_cast<const TextDocument*>(&document);
    return text ? std::optional(isTosa1(text->module()) ? 22 : 19) : std::nullopt;
}

program::Program liftMlir(const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& progress)
{
    const auto* text = dynamic_cast<const TextDocument*>(&document);
    return text ? tosa::liftProgram(translateEntry(text->module(), progress), operators, overrides, progress)
                : tosa::liftImport(document, operators, overrides, progress);
}

} // namespace irscope::mlir

irscope::Format irscope::mlirFormat()
{
    return {.id = u"mlir"_s,
            .name = u"MLIR text"_s,
            .filePatterns = {u"*.mlir"_s},
            .recognises = [](const Source& source) { return mlir::looksLikeMlir(source.text()); },
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const mlir::TextDocument>(source, progress);
            }};
}
