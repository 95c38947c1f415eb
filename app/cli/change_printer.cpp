#include "app/cli/change_printer.h"

#include "app/cli/console.h"
#include "model/core/text.h"

namespace irscope {

void printChanges(const ChangeList* changes, bool listsEach)
{
    const auto orAbsent = [](const QString& text) { return text.isEmpty() ? u"(absent)"_s : text; };
    for (Index index = 0; changes && index < changes->groups().size(); ++index) {
        const ChangeGroup& group = changes->groups()[index];
        if (index == 0 || group.step != changes->groups()[index - 1].step)
            printLine(u"  "_s + group.step);
        printLine(u"%1 %2 %3"_s.arg(QString::number(group.count).rightJustified(9),
                                    changeKindName(group.kind).leftJustified(10), group.reason));
        for (Index position = 0; listsEach && position < group.count; ++position) {
            const Change change = changes->change(index, position);
            const QString place = change.sourceRecord == kNone ? QString() : u"record %1: "_s.arg(change.sourceRecord);
            printLine(u"%1%2%3: %4 → %5"_s.arg(QString(12, u' '), place, change.subject, orAbsent(change.before),
                                               orAbsent(change.after)));
        }
    }
}

QJsonArray changesAsJson(const ChangeList* changes, bool listsEach)
{
    const auto recordOrNull = [](Index record) { return record == kNone ? QJsonValue() : QJsonValue(qint64{record}); };
    QJsonArray groups;
    for (Index index = 0; changes && index < changes->groups().size(); ++index) {
        const ChangeGroup& group = changes->groups()[index];
        QJsonObject object{{u"step"_s, group.step},
                           {u"reason"_s, group.reason},
                           {u"kind"_s, changeKindName(group.kind)},
                           {u"count"_s, qint64{group.count}}};
        QJsonArray items;
        for (Index position = 0; listsEach && position < group.count; ++position) {
            const Change change = changes->change(index, position);
            items << QJsonObject{{u"subject"_s, change.subject},
                                 {u"before"_s, change.before},
                                 {u"after"_s, change.after},
                                 {u"source_record"_s, recordOrNull(change.sourceRecord)},
                                 {u"result_record"_s, recordOrNull(change.resultRecord)}};
        }
        if (listsEach)
            object.insert(u"items"_s, items);
        groups << object;
    }
    return groups;
}

} // namespace irscope
