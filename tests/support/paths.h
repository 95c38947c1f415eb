#pragma once

#include <QByteArray>
#include <QString>
#include <QStringList>

namespace irscope::test {

QString sourcePath(const QString& relative);
/// A file below tests/fixtures.
QString fixturePath(const QString& relative);
/// A file below the folder that holds the corpus, such as "corpus/tvm/facts.json".
QString sharedPath(const QString& relative);
bool hasCorpus();
QString pythonProgram();
QString irscopeProgram();

/// Every file below the folder whose name matches, sorted.
QStringList filesBelow(const QString& folder, const QString& pattern);
QByteArray fileBytes(const QString& path);
void writeFile(const QString& path, const QByteArray& bytes);

} // namespace irscope::test

#define REQUIRE_CORPUS()                                                                                               \
    if (!irscope::test::hasCorpus())                                                                                   \
    QSKIP("the corpus is absent (see IRSCOPE_SHARED_DIR)")
