#pragma once

#include "model/core/text.h"
#include "tests/support/json_documents.h"

#include <QTest>

namespace irscope::test {

inline QByteArray tosaFixture(const QString& name)
{
    return fileBytes(fixturePath("tosa/" + name));
}

inline QString tosaFolder(bool ofCorpus)
{
    return ofCorpus ? sharedPath("corpus/tosa") : fixturePath("tosa");
}

/// Every binary fixture, or every binary of the corpus that is not of a legacy schema.
inline QStringList tosaFiles(bool ofCorpus)
{
    QStringList paths = filesBelow(tosaFolder(ofCorpus), "*.tosa");
    paths.removeIf([](const QString& path) { return path.contains("/legacy/"); });
    return paths;
}

/// The rows of a test over the fixtures and over the corpus, with how many cases it must compare in each.
inline void addFileSets(const QList<int>& ofFixtures, const QList<int>& ofCorpus)
{
    QTest::addColumn<bool>("ofCorpus");
    QTest::addColumn<QList<int>>("counts");
    QTest::newRow("fixtures") << false << ofFixtures;
    QTest::newRow("corpus") << true << ofCorpus;
}

#define FETCH_FILE_SET()                                                                                               \
    QFETCH(const bool, ofCorpus);                                                                                      \
    QFETCH(const QList<int>, counts);                                                                                  \
    if (ofCorpus) {                                                                                                    \
        REQUIRE_CORPUS();                                                                                              \
    }

/// The model that a file such as "net.io.npz" stands beside: the binary if there is one.
inline QString modelBeside(const QString& path, const QString& suffix)
{
    const QString stem = path.chopped(suffix.size());
    return stem + (QFileInfo::exists(stem + "tosa") ? "tosa" : "json");
}

inline QString problemsOf(const DocumentPtr& document)
{
    Progress progress;
    QStringList rows;
    for (const Diagnostic& problem : document->check({}, progress))
        rows << problem.text();
    return rows.join('\n');
}

inline ConversionResult imported(const DocumentPtr& document, const QString& version = {})
{
    return convertedTo("mlir", document, {{"mlir-version", version}});
}

/// A block in flatc's lenient JSON. Tensors are written "name TYPE [shape] more fields", and
/// operators "OP inputs > outputs; more fields".
inline QString block(const QString& name, const QString& signature, const QStringList& tensors, const QStringList& ops)
{
    const auto names = [](const QString& text) {
        const QStringList items = text.split(' ', Qt::SkipEmptyParts);
        return items.isEmpty() ? QString("[]") : "[\"" + items.join("\", \"") + "\"]";
    };
    const auto ends = [&](const QString& text) {
        return QString("inputs: %1, outputs: %2").arg(names(text.section('>', 0, 0)), names(text.section('>', 1)));
    };
    QString text = QString("{name: \"%1\", %2, tensors: [").arg(name, ends(signature));
    for (const QString& it : tensors) {
        text += QString("{name: \"%1\", type: %2, shape: %3, %4},\n")
                    .arg(it.section(' ', 0, 0), it.section(' ', 1, 1), it.section(' ', 2, 2), it.section(' ', 3));
    }
    text += "], operators: [";
    for (const QString& it : ops) {
        text += QString("{op: %1, %2, %3},\n")
                    .arg(it.section(' ', 0, 0), ends(it.section(';', 0, 0).section(' ', 1)), it.section(';', 1));
    }
    return text + "]}";
}

/// An operator's attribute table, for block().
inline QString with(const QString& table, const QString& fields)
{
    return QString("; attribute_type: %1Attribute, attribute: {%2}").arg(table, fields);
}

/// A file of one region. `version` is such as "0.80" or "1.0d".
inline QByteArray model(const QString& version, const QStringList& blocks)
{
    return QString(
               "{version: {_major: %1, _minor: %2, _patch: 0, _draft: %3},\nregions: [{name: \"main\", blocks: [%4]}]}")
        .arg(version.section('.', 0, 0), version.section('.', 1).remove('d'), version.endsWith('d') ? "true" : "false",
             blocks.join(",\n"))
        .toUtf8();
}

/// Each of 60 blocks is both branches of the one before.
inline DocumentPtr exponentiallySharedBlocks()
{
    QStringList blocks;
    for (int level = 0; level < 60; ++level) {
        const QString branches = QString("then_branch: 'b%1', else_branch: 'b%1'").arg(level + 1);
        blocks << block(QString("b%1").arg(level), "c >", {"c BOOL []"}, {"COND_IF c c >" + with("CondIf", branches)});
    }
    return documentOf(model("0.80", blocks << block("b60", "c >", {"c BOOL []"}, {})));
}

} // namespace irscope::test
