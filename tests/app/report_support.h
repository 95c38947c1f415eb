#pragma once

#include "tests/app/program_support.h"

namespace irscope::test {

/// Names that some format would read as markup, as a formula or as a number.
inline QStringList awkwardNames()
{
    return {"</title></svg><script>document.title='run'</script>",
            "<b>bold</b> &amp; \"quoted\", 'too'",
            "=1+1",
            "@SUM(A1)",
            "a|b *c* _d_ `e` [f](g) \\* %1",
            "007",
            "two\nlines\x1b[0m"};
}

/// As people are shown it.
inline QString escapedName(QString name)
{
    return name.replace('\n', "\\n").replace('\x1b', "\\x1b");
}

/// An MXNet symbol: an input, and then a chain of nodes, each with its name as its operator and in an attribute too.
inline QByteArray chainOf(const QStringList& names)
{
    QJsonArray nodes{QJsonObject{{"op", "null"}, {"name", "data"}, {"inputs", QJsonArray()}}};
    for (const QString& name : names) {
        QJsonArray inputs;
        inputs.append(QJsonArray{nodes.size() - 1, 0, 0});
        nodes << QJsonObject{
            {"op", name}, {"name", name}, {"attrs", QJsonObject{{"note", "is " + name}}}, {"inputs", inputs}};
    }
    QJsonArray heads;
    heads.append(QJsonArray{nodes.size() - 1, 0, 0});
    return QJsonDocument(QJsonObject{{"nodes", nodes}, {"arg_nodes", QJsonArray{0}}, {"heads", heads}}).toJson();
}

/// Runs the command, and gives the report's path. Throws, which fails the test, if the command fails.
inline QString reportOn(const QString& model, const QString& output, const QStringList& options = {})
{
    const Run run = irscopeRun(QStringList{"report", model, "-o", output} + options);
    if (run.status != 0) {
        qWarning("%s", qPrintable(run.err));
        throw std::runtime_error("the report was not written");
    }
    return output;
}

/// The twin with another axis for its softmax.
inline QString editedTwin(const QTemporaryDir& folder)
{
    writeFile(folder.filePath("edited.json"), fileBytes(oldModelsTwin()).replace("\"axis\":\"-1\"", "\"axis\":\"1\""));
    return folder.filePath("edited.json");
}

} // namespace irscope::test
