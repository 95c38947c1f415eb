#pragma once

#include "model/catalog/common_release.h"
#include "model/verify/model_run.h"
#include "model/verify/verification.h"
#include "tests/support/programs.h"
#include "tests/support/record_editor.h"
#include "tests/support/suite.h"

#include <QTest>

namespace irscope::test::running {

using program::Array;
using Verdict = Verification::Verdict;

inline QString netPath(const QString& name)
{
    return fixturePath("relay/run/" + name);
}

inline std::vector<NamedArray> arraysAt(const QString& path)
{
    Progress progress;
    return readNumpyFile(*Source::fromFile(path, progress), progress);
}

inline RunResult ran(const SnapshotPtr& model, const RunOptions& options = {}, KeptValues kept = {})
{
    Progress progress;
    return runModel(model, liftDocument, options, kept, progress);
}

inline Verification verified(const SnapshotPtr& a, const SnapshotPtr& b, const VerifyOptions& options = {})
{
    Progress progress;
    return verifyModels(compareInCommonRelease(a, b, progress), liftDocument, options, progress);
}

inline Verification verified(const SnapshotPtr& a, const std::vector<NamedArray>& recorded,
                             const VerifyOptions& options = {})
{
    Progress progress;
    return verifyRecorded(a, recorded, liftDocument, options, progress);
}

inline Array arrayNamed(const std::vector<NamedArray>& arrays, const QString& name)
{
    const auto found = std::ranges::find(arrays, name, &NamedArray::name);
    if (found == arrays.end())
        throw Failure("there is no array " + name);
    return found->array;
}

inline Array filledWith(double number, const program::Ints& shape, DType dtype = DType::Float32)
{
    return Array::ofReals(dtype, shape, std::vector<double>(Array(dtype, shape).size(), number));
}

inline Array vectorOf(const std::vector<double>& numbers, DType dtype = DType::Float32)
{
    return Array::ofReals(dtype, {std::ssize(numbers)}, numbers);
}

inline QString idOfRecord(const SnapshotPtr& model, Index record)
{
    return model->graph.nodes.at(model->nodeOfRecord.at(record)).id;
}

} // namespace irscope::test::running

#define VERIFY_VERDICT(verification, expected)                                                                         \
    QVERIFY2((verification).verdict == (expected), qPrintable((verification).text))
