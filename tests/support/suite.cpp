#include "tests/support/suite.h"

#include <QFileInfo>
#include <QMap>

#include <cstdio>

namespace irscope::test {
namespace {

QMap<QString, SuiteFactory>& suites()
{
    static QMap<QString, SuiteFactory> all;
    return all;
}

} // namespace

bool registerSuite(const char* sourceFile, SuiteFactory factory) noexcept
{
    suites().insert(QFileInfo(sourceFile).baseName(), factory);
    return true;
}

int runSuite(QStringList arguments)
{
    const SuiteFactory factory = suites().value(arguments.value(1));
    if (!factory) {
        std::fprintf(stderr, "The first argument names a suite: %s\n", qPrintable(suites().keys().join(' ')));
        return 2;
    }
    arguments.removeAt(1);
    return QTest::qExec(factory().get(), arguments);
}

} // namespace irscope::test
