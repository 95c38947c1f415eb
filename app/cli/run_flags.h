#pragma once

#include "app/cli/command.h"
#include "model/verify/verification.h"

// What run, verify and the conversions' --verify share.
namespace irscope {

/// --inputs and --seed.
std::vector<Flag> inputFlags();
/// Those, --atol and --rtol.
std::vector<Flag> verifyFlags();

/// The files that --inputs names, which no output may replace.
QStringList inputPaths(const Invocation& invocation);
/// These read those files. They throw Failure, or UsageError for a flag's value.
RunOptions runOptionsOf(const Invocation& invocation);
VerifyOptions verifyOptionsOf(const Invocation& invocation);

QJsonObject jsonOf(const QString& name, const program::Type& type);
QJsonArray jsonOf(const std::vector<UsedInput>& inputs);
QJsonArray jsonOf(const std::vector<Diagnostic>& notes);
QJsonObject jsonOf(const Verification& verification);

} // namespace irscope
