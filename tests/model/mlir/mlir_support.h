#pragma once

#include "model/catalog/common_release.h"
#include "model/catalog/typed_graph.h"
#include "model/formats/mlir/mlir_document.h"
#include "tests/support/programs.h"

#include <QTest>

namespace irscope::test {

inline DocumentPtr mlirFixture(const QString& name)
{
    return documentAt(fixturePath("mlir/" + name));
}

/// The graph's structural differences, one a line.
inline QString mlirDifferences(const Comparison& comparison)
{
    const GraphDiff& diff = *comparison.diff;
    QStringList lines;
    for (const Index node : diff.removed)
        lines << "removed " + comparison.before->graph.nodes[node].op;
    for (const Index node : diff.added)
        lines << "added " + comparison.after->graph.nodes[node].op;
    for (const PairDiff& pair : diff.changed) {
        for (const Difference& it : pair.differences)
            lines << QString("%1 %2: %3 => %4")
                         .arg(comparison.after->graph.nodes[pair.after].op, it.subject, it.before, it.after);
    }
    return lines.isEmpty() && !diff.isEmpty() ? QString("functions or attributes differ") : lines.join('\n');
}

inline QString mlirDifferences(const DocumentPtr& before, const DocumentPtr& after)
{
    Progress progress;
    return mlirDifferences(compareInCommonRelease(snapshotOf(before), snapshotOf(after), progress));
}

} // namespace irscope::test
