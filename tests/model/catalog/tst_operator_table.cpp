#include "model/catalog/routes.h"
#include "model/formats/onnx/liftings/onnx_liftings.h"
#include "model/formats/tosa/tosa_call.h"
#include "model/formats/tvm/lift/lift_module.h"
#include "tests/support/failures.h"
#include "tests/support/json_documents.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

using namespace irscope;
using namespace irscope::test;

/// Makes the tables of docs/operator-table.md, and holds the page to them.
class OperatorTableTest : public QObject {
    Q_OBJECT

    /// A target whose rules are in the registry has `columns`. The others are tried on the samples.
    struct Target {
        QString heading;
        QString conversion;
        ConversionSettings settings = {};
        QStringList columns = {};
    };
    struct Trials {
        QSet<QString> passed;
        QSet<QString> refused;
    };

    static QStringList operatorsWith(const QString& column)
    {
        const OperatorRegistry& registry = builtInOperators();
        QStringList names = registry.names();
        names.removeIf([&](const QString& name) { return registry.cell(registry.get(name), column).priority == 0; });
        names.sort();
        return names;
    }

    static void record(Trials& trials, const Graph& graph, const QString& refusal)
    {
        static const QRegularExpression separator("[^\\w.]+");
        const QStringList words = refusal.split(separator);
        for (const Node& node : graph.nodes) {
            if (refusal.isEmpty())
                trials.passed << node.op;
            else if (words.contains(node.op))
                trials.refused << node.op;
        }
    }

    static QString refusalOf(const Target& target, const DocumentPtr& document)
    {
        Progress progress;
        return failureOf([&] {
            convert(*findConversion(target.conversion), document, target.settings, builtInOperators(), progress);
        });
    }

    static QStringList cellsOf(const QStringList& names, const Target& target, const QList<DocumentPtr>& samples)
    {
        Trials trials;
        if (target.columns.isEmpty()) {
            for (const DocumentPtr& sample : samples)
                record(trials, drawn(sample), refusalOf(target, sample));
        } else {
            QStringList ruled;
            for (const QString& column : target.columns)
                ruled << operatorsWith(column);
            for (const QString& name : names)
                (ruled.contains(name) ? trials.passed : trials.refused) << name;
        }
        QStringList cells;
        for (const QString& name : names) {
            if (trials.passed.contains(name))
                cells << (trials.refused.contains(name) ? "partly" : "yes");
            else
                cells << (trials.refused.contains(name) ? "no" : "untried");
        }
        return cells;
    }

    /// Operators with the same cells share a row. The longest rows come first.
    static QString tableOf(const QStringList& names, const QList<Target>& targets, const QList<DocumentPtr>& samples)
    {
        QString table = "|";
        QStringList patterns(names.size(), "|");
        for (const Target& target : targets) {
            table += ' ' + target.heading + " |";
            const QStringList cells = cellsOf(names, target, samples);
            for (qsizetype row = 0; row < names.size(); ++row)
                patterns[row] += ' ' + cells[row] + " |";
        }
        table += " Operators |\n|" + QString("---|").repeated(targets.size() + 1) + '\n';
        QMap<QString, QStringList> byPattern;
        for (qsizetype row = 0; row < names.size(); ++row)
            byPattern[patterns[row]] << names[row];
        QStringList order = byPattern.keys();
        std::ranges::stable_sort(order, std::greater(), [&](const QString& key) { return byPattern[key].size(); });
        for (const QString& pattern : order)
            table += pattern + ' ' + listOf(byPattern[pattern]) + " |\n";
        return table;
    }

    static QString listOf(QStringList names)
    {
        return '`' + names.replaceInStrings(QRegularExpression("^relax\\."), "").join("`, `") + '`';
    }

    static QList<DocumentPtr> samplesIn(const QStringList& folders, const QString& pattern)
    {
        QList<DocumentPtr> samples;
        for (const QString& folder : folders) {
            for (const QString& path : filesBelow(sharedPath("corpus/" + folder), pattern)) {
                if (QFileInfo(path).fileName().count('.') == 1 && !path.endsWith("/index.json"))
                    samples << openWithCompanions(path);
            }
        }
        return samples;
    }

private Q_SLOTS:
    void theManualAgreesWithTheRegistry()
    {
        REQUIRE_CORPUS();
        const Target onnx{"ONNX", "onnx"};
        const Target tbe{"TBE", "tbe", {}, {"tbe_operator", "tbe_rule", "tbe_no_kernel"}};
        const QStringList tvm = operatorsWith(kTvmLiftingColumn);
        const QString tables =
            "## Relay\n"
            + tableOf(
                tvm.filter(QRegularExpression("^(?!relax\\.)")),
                {onnx, {"TVM 0.26", "upgrade", {{"to", "0.26"}}}, {"Marvell", "marvell", {}, {"marvell_support"}}, tbe},
                samplesIn({"relay/ops"}, "*.json"))
            + "\n## Relax\n"
            + tableOf(tvm.filter(QRegularExpression("^relax\\.")), {onnx}, samplesIn({"relax/0.19"}, "*.json"))
            + "\n## TOSA\n"
            + tableOf(operatorsWith(tosa::kLiftingColumn), {onnx, {"MLIR", "mlir"}, tbe},
                      samplesIn({"tosa/0.70", "tosa/0.80", "tosa/0.90", "tosa/1.0", "tosa/1.1"}, "*.tosa"))
            + "\n## ONNX\n" + listOf(operatorsWith(onnx_format::kLiftingColumn)) + '\n';

        const QString path = sourcePath("docs/operator-table.md");
        const QString page = QString::fromUtf8(fileBytes(path));
        const qsizetype start = page.indexOf("## Relay");
        if (qEnvironmentVariableIsSet("IRSCOPE_WRITE_DOCS"))
            writeFile(path, (page.first(start) + tables).toUtf8());
        else
            QCOMPARE(page.mid(start).split('\n'), tables.split('\n'));
    }
};

IRSCOPE_SUITE(OperatorTableTest)
#include "tst_operator_table.moc"
