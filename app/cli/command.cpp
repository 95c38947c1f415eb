#include "app/cli/command.h"

#include "model/core/text.h"

namespace irscope {

Flag jsonFlag()
{
    return {u"json"_s, {}, u"Print one JSON object."_s};
}

Flag forceFlag()
{
    return {u"force"_s, {}, u"Replace an output that exists."_s};
}

Flag outputFlag(const QString& help)
{
    return {u"output"_s, u"OUT"_s, help, true};
}

bool Invocation::wantsJson() const
{
    return flags.contains(jsonFlag().name);
}

Overwrite Invocation::overwrite(const QStringList& sources) const
{
    return {flags.contains(forceFlag().name) ? Existing::Replace : Existing::Refuse,
            sources + operatorFiles + containerFiles + QStringList{readOptions.paramsPath}};
}

QString Invocation::output() const
{
    QString path = flags.value(outputFlag({}).name);
    if (path.isEmpty())
        throw UsageError(u"say with -o where the output goes"_s);
    if (path == u"-")
        throw UsageError(u"-o needs a file or a folder, and cannot write to standard output"_s);
    return path;
}

} // namespace irscope
