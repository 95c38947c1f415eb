#pragma once

#include <QTest>

#include <memory>

namespace irscope::test {

using SuiteFactory = std::unique_ptr<QObject> (*)();

/// A suite is named after its source file, without the extension.
bool registerSuite(const char* sourceFile, SuiteFactory factory) noexcept;
/// Runs the suite that the first argument names. The other arguments are QtTest's.
int runSuite(QStringList arguments);

} // namespace irscope::test

#define IRSCOPE_SUITE(Class)                                                                                           \
    [[maybe_unused]] const bool kIsRegistered##Class = irscope::test::registerSuite(                                   \
        __FILE__, []() -> std::unique_ptr<QObject> { return std::make_unique<Class>(); });
