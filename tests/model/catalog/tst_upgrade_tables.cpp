#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

/// The manual's tables of upgrade rules say what resources/tvm/ does. IRSCOPE_WRITE_DOCS=1 writes them anew.
class UpgradeTablesTest : public QObject {
    Q_OBJECT

    static QStringList textsIn(const QJsonValue& list) { return list.toVariant().toStringList(); }

    static QString namesOf(QStringList names)
    {
        constexpr qsizetype kMostNames = 10;
        constexpr qsizetype kLeadingNames = 5;
        names.replaceInStrings("relay.attrs.", "").removeDuplicates();
        names.removeIf([](const QString& it) { return it.contains("type_relation") || it == "Op" || it == "EnvFunc"; });
        const qsizetype shown = names.size() > kMostNames ? kLeadingNames : names.size();
        return '`' + names.first(shown).join("`, `") + '`'
               + (shown < names.size() ? QString(" and %1 more").arg(names.size() - shown) : QString());
    }

    /// "refuse", "warn", "keep" for a rule that keeps the meaning, or empty.
    static QString kindOf(const QJsonValue& rule)
    {
        // The manual has one row for all of the compiler's working state.
        if (rule["verdict"] == "refused" && !rule["why"].toString().contains("working state"))
            return "refuse";
        return rule["do"].toString(rule["keeps_meaning"].toBool() ? "keep" : "");
    }

    /// A row for each reason of each step.
    static QString rowsOf(const QString& kind)
    {
        constexpr int kFirstStep = 7;
        QString rows;
        for (int minor = kFirstStep;; ++minor) {
            const QString path = sourcePath(QString("resources/tvm/upgrade/0.%1.json").arg(minor));
            if (!QFileInfo::exists(path))
                return rows;
            const QJsonObject step = jsonFile(path);
            QStringList order;
            QHash<QString, QStringList> subjects;
            const QVariantList verdicts = step["rules"].toVariant().toList() + step["reviewed"].toVariant().toList();
            for (const QJsonValue rule : QJsonArray::fromVariantList(verdicts)) {
                if (kindOf(rule) != kind)
                    continue;
                const QString row = QString("| %1%2 | {} | %3%4 |\n")
                                        .arg(rule["repeats"].toBool() ? "from " : "", step["to"].toString(),
                                             rule["why"].toString(), rule["since"].isString() ? " †" : "");
                if (!subjects.contains(row))
                    order << row;
                subjects[row] << textsIn(rule["calls"]) << textsIn(rule["types"]) << textsIn(rule["of"]);
            }
            for (const QString& row : order)
                rows += QString(row).replace("{}", namesOf(subjects[row]));
        }
    }

    /// The rows of the first table below the heading.
    static QRegularExpressionMatch tableBelow(const QString& page, const QString& heading)
    {
        return QRegularExpression("\n## " + heading + R"(\n(?s:.*?)\|---\|\n((?:\|.*\n)+))").match(page);
    }

private Q_SLOTS:
    void theChainsTablesAreItsRules()
    {
        const QString path = sourcePath("docs/upgrade.md");
        const QString page = QString::fromUtf8(fileBytes(path));
        const QMap<QString, QString> kKinds{{"Rules", "keep"}, {"Warnings", "warn"}, {"What is refused", "refuse"}};
        QString made = page;
        for (const auto& [heading, kind] : kKinds.asKeyValueRange()) {
            const QRegularExpressionMatch table = tableBelow(made, heading);
            QVERIFY2(table.hasMatch(), qPrintable(heading));
            made.replace(table.capturedStart(1), table.capturedLength(1), rowsOf(kind));
        }
        if (qEnvironmentVariableIsSet("IRSCOPE_WRITE_DOCS"))
            writeFile(path, made.toUtf8());
        else
            QCOMPARE(page.split('\n'), made.split('\n'));
    }

    /// Its tables also describe rules that are code, so they are written by hand.
    void theLastStepsTablesAgreeWithItsFacts()
    {
        const QString page = QString::fromUtf8(fileBytes(sourcePath("docs/upgrade-0.26.md")));
        const QJsonObject facts = jsonFile(sourcePath("resources/tvm/ffi_upgrade.json"));

        QStringList meanings = tableBelow(page, "Operators whose meaning changed").captured(1).trimmed().split('\n');
        for (const QJsonValue reason : facts["reasons"].toObject()) {
            if (!reason["leads"].toBool())
                continue;
            // Only the batch norm's change shows in the record, and so needs no date.
            const QString start = "| " + reason["since"].toString("0.20 | `nn.batch_norm`") + " |";
            const auto row = std::ranges::find_if(meanings, [&](const QString& it) { return it.startsWith(start); });
            QVERIFY2(row != meanings.end(), qPrintable(reason["why"].toString()));
            meanings.removeAt(row - meanings.begin());
        }
        QCOMPARE(meanings, QStringList());

        const QString refusals = tableBelow(page, "What is refused").captured(1);
        for (const QJsonValue refusal : facts["refused"].toArray()) {
            for (QString& name : textsIn(refusal["types"]) + textsIn(refusal["statements"]))
                VERIFY_CONTAINS(refusals, name.remove("tirx.") + '`');
        }

        QStringList keys{"about"};
        for (const QString& row : tableBelow(page, "The rules' facts").captured(1).trimmed().split('\n'))
            keys << row.section('|', 1, 1).remove(QRegularExpression("[` ]")).split(',');
        keys.sort();
        QCOMPARE(keys, facts.keys());
    }
};

IRSCOPE_SUITE(UpgradeTablesTest)
#include "tst_upgrade_tables.moc"
