#pragma once

#include "model/catalog/catalog.h"
#include "model/formats/tbe/tbe_export.h"
#include "tests/model/tbe/tbe_support.h"
#include "tests/model/tbe/text_program.h"
#include "tests/support/failures.h"

namespace irscope::test::tbe_kernels {

/// Throws Failure if the file has a problem, so that no case rests on one that no compiler could have written.
inline DocumentPtr soundProgram(const QString& text)
{
    DocumentPtr document = documentOf(programFile(text));
    if (const QString problems = checked(*document);
        problems.contains("error: "_L1) || problems.contains("warning: "_L1))
        throw Failure(u"the test's program is not sound: "_s + problems);
    return document;
}

inline ConversionResult exported(const DocumentPtr& document, const QString& nodes = {},
                                 const QString& formats = u"graph"_s)
{
    return convertedTo("tbe", document, {{u"nodes"_s, nodes}, {u"formats"_s, formats}});
}

inline ConversionResult exported(const QString& graph, const QString& nodes = {}, const QString& formats = u"graph"_s)
{
    return exported(soundProgram(graph), nodes, formats);
}

/// The dtype and the format stand only where they are not float32 and the default.
inline QString tensorsText(const QJsonValue& list)
{
    QStringList parts;
    for (const QJsonValue tensor : list.toArray()) {
        const QString format = tensor["format"_L1].toString();
        if (tensor.isArray())
            parts << tensorsText(tensor);
        else if (!format.isEmpty())
            parts << tensor["dtype"_L1].toString().remove(u"float32"_s) + compact(tensor["ori_shape"_L1])
                         + (format == "ND"_L1 || format == "NCHW"_L1 ? QString() : format)
                         + (tensor["const_value"_L1].isArray() ? u'=' + compact(tensor["const_value"_L1]) : QString());
    }
    return parts.join(u' ');
}

/// "Type inputs -> outputs attr_desc" for each operator of each kernel, or why there is none.
template <typename Input>
QString kernelText(const Input& graph, const QString& nodes, const QString& formats = u"graph"_s)
{
    QStringList operators;
    const QString refusal = failureOf([&] {
        const ConversionResult result = exported(graph, nodes, formats);
        for (const ConversionOutput& output : result.outputs) {
            const DocumentPtr kernel = documentOf(writtenBytes(output.document));
            if (!isSound(*kernel))
                throw Failure(checked(*kernel));
            for (const QJsonValue entry : entriesOf(writtenBytes(kernel))) {
                if (entry["type"_L1] != "Data"_L1)
                    operators << u"%1 %2 -> %3 %4"_s.arg(
                        entry["type"_L1].toString(), tensorsText(entry["input_desc"_L1]),
                        tensorsText(entry["output_desc"_L1]), compact(entry["attr_desc"_L1].toArray()));
            }
        }
    });
    return refusal.isEmpty() ? operators.join(u"; "_s) : refusal;
}

inline QStringList fileNames(const ConversionResult& result)
{
    QStringList names;
    for (const ConversionOutput& output : result.outputs)
        names << output.fileName;
    return names;
}

} // namespace irscope::test::tbe_kernels
