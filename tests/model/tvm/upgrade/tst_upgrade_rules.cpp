#include "model/formats/tvm/upgrade/rule_book.h"
#include "tests/model/tvm/upgrade/sketch.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/suite.h"

#include <QTest>
#include <QtEndian>

using namespace irscope;
using namespace irscope::test;
using namespace irscope::upgrade;

namespace {

/// Reads a written file with Qt's parser, so that no code of the upgrade judges its own result.
class Written {
public:
    Written(const QByteArray& bytes, const Schema& schema)
        : m_top(QJsonDocument::fromJson(bytes).object())
        , m_schema(schema)
    {
    }

    /// The value at a path of field names and item positions from the root, such as "args/1".
    QString at(const QString& path) const
    {
        int index = m_top["root"].toInt();
        for (const QString& part : path.split('/', Qt::SkipEmptyParts)) {
            const QJsonValue record = m_top["nodes"][index];
            if (record["data"].isArray()) {
                index = record["data"][part.toInt()].toInt(-1);
                continue;
            }
            const TypeSchema* type = m_schema.type(record["type_key"].toString().toStdString());
            const FieldSchema* field = type ? type->field(part.toStdString()) : nullptr;
            if (!field || field->kind != FieldKind::Ref)
                return record["attrs"][part].toString("absent");
            index = record["attrs"][part].toString().toInt();
        }
        return shown(index);
    }

private:
    QString shown(int index) const
    {
        const QJsonValue record = m_top["nodes"][index];
        const QString type = record["type_key"].toString("outside");
        if (type == "Array") {
            QStringList items;
            for (const QJsonValue item : record["data"].toArray())
                items << shown(item.toInt());
            return '[' + items.join(", ") + ']';
        }
        if (type == "runtime.String")
            return '\'' + record["repr_str"].toString() + '\'';
        if (type == "IntImm" || type == "FloatImm")
            return record["attrs"]["value"].toString();
        if (type == "relay.Constant")
            return tensor(record["attrs"]["data"].toString().toInt());
        return type.isEmpty() ? "null" : (type + ' ' + record["repr_str"].toString()).trimmed();
    }

    QString tensor(int position) const
    {
        const QByteArray bytes = QByteArray::fromBase64(m_top["b64ndarrays"][position].toString().toLatin1());
        const int rank = qFromLittleEndian<qint32>(bytes.data() + 24);
        const bool isFloat = bytes[28] == 2;
        const int bits = static_cast<unsigned char>(bytes[29]);
        QString text = (isFloat ? "float" : "int") + QString::number(bits) + (rank ? "[]" : "");
        for (qsizetype at = 40 + 8 * rank; at < bytes.size(); at += bits / 8) {
            const char* element = bytes.data() + at;
            text += ' '
                    + QString::number(!isFloat     ? qFromLittleEndian<qint32>(element)
                                      : bits == 32 ? qFromLittleEndian<float>(element)
                                                   : qFromLittleEndian<double>(element),
                                      'g', 9);
        }
        return text;
    }

    QJsonObject m_top;
    const Schema& m_schema;
};

const Step& stepTo(const QString& release)
{
    const auto step = std::ranges::find(completeSteps(), Release::parse(release.toStdString()), &Step::to);
    if (step == completeSteps().end())
        qFatal("no step leads to %s", qPrintable(release));
    return *step;
}

QJsonArray casesOf(const Step& step)
{
    return parseJson(viewOf(fileBytes(fixturePath("upgrade/" + step.to.text() + ".json")))).array();
}

QString reasonsOf(const Upgraded& result)
{
    if (!result.refusal.isEmpty())
        return result.refusal + '.';
    QString reasons = textOf(result.result.notes) + '.';
    for (const ChangeGroup& group : result.changes().groups())
        reasons += group.reason;
    return reasons;
}

/// One thing on which two neighbouring schemas disagree.
struct StepDifference {
    enum class Of { Type, Operator, Function };
    Of of;
    std::string name;
    std::string field; ///< empty for the whole

    QString text() const { return QString::fromStdString(field.empty() ? name : name + '.' + field); }
};

void addFieldDifferences(const std::string& name, const TypeSchema& old, const TypeSchema& now,
                         std::vector<StepDifference>& all)
{
    for (const FieldSchema& field : old.fields) {
        const FieldSchema* next = now.field(field.name);
        if (!next || next->kind != field.kind || next->hasDefault != field.hasDefault
            || next->defaultText != field.defaultText)
            all.push_back({StepDifference::Of::Type, name, field.name});
    }
    for (const FieldSchema& field : now.fields) {
        if (!old.field(field.name))
            all.push_back({StepDifference::Of::Type, name, field.name});
    }
}

std::vector<StepDifference> differencesOf(const Step& step)
{
    const Schema& before = *schemaOf(step.from);
    const Schema& after = *schemaOf(step.to);
    std::vector<StepDifference> all;
    for (const auto& [name, old] : before.types) {
        if (!after.type(name))
            all.push_back({StepDifference::Of::Type, name});
        if (const TypeSchema* now = after.type(step.newTypeName(name)))
            addFieldDifferences(name, *old, *now, all);
    }
    for (const std::string& name : before.leafTypes) {
        if (!after.leafTypes.contains(name))
            all.push_back({StepDifference::Of::Type, name});
    }
    const auto facts = [](const OperatorSchema& op) {
        return std::tie(op.inputCount, op.arguments, op.attrsType, op.typeRelation);
    };
    for (const auto& [name, old] : before.operators) {
        if (!after.op(name) || facts(*old) != facts(*after.op(name)))
            all.push_back({StepDifference::Of::Operator, name});
    }
    for (const std::string& name : before.typeRelations) {
        if (!after.typeRelations.contains(name))
            all.push_back({StepDifference::Of::Function, name});
    }
    return all;
}

bool mentions(const Rule& rule, const std::string& field)
{
    const auto takes = [&](const upgrade::Value& value) { return value.path.field.text == field; };
    return std::ranges::any_of(rule.actions,
                               [&](const Action& action) {
                                   return action.path.field.text == field || action.target.text == field
                                          || std::ranges::any_of(action.value.parts, takes);
                               })
           || (rule.outcome == Rule::Outcome::Refuse
               && std::ranges::any_of(rule.conditions,
                                      [&](const Condition& condition) { return condition.path.field.text == field; }));
}

bool decides(const Step& step, const Rule& rule, const StepDifference& difference)
{
    const Schema& before = *schemaOf(step.from);
    if (difference.of != StepDifference::Of::Type) {
        return std::ranges::count(rule.calls, difference.name)
               || (rule.startsWith(Action::Kind::Rename) && rule.actions.front().texts.contains(difference.name));
    }
    const bool isOnType = rule.coversType(difference.name) || rule.coversType(step.newTypeName(difference.name));
    const bool isOnItsCalls = std::ranges::any_of(rule.calls, [&](const std::string& name) {
        // Some operators do not declare the attributes that their calls carry.
        const OperatorSchema* op = before.op(name);
        return op && (op->attrsType == difference.name || (op->attrsType.empty() && !difference.field.empty()));
    });
    const bool refusesAll = rule.outcome == Rule::Outcome::Refuse && rule.since.empty() && !rule.isForEarlierStamps
                            && std::ranges::all_of(rule.conditions, [](const Condition& condition) {
                                   return condition.kind == Condition::Kind::Has;
                               });
    if (isOnType && refusesAll)
        return true;
    if (!difference.field.empty())
        return (isOnType || isOnItsCalls) && mentions(rule, difference.field);
    const bool becomesLeaf = schemaOf(step.to)->leafTypes.contains(difference.name);
    return (isOnType && (rule.renamesType() || becomesLeaf))
           || (isOnItsCalls && std::ranges::count(rule.actions, Action::Kind::Retype, &Action::kind));
}

/// The smallest file in which the difference shows. `isAlone` leaves out fields that only a call's rule removes.
QByteArray fileShowing(const StepDifference& difference, const Step& step, bool isAlone)
{
    const QString name = QString::fromStdString(difference.name);
    const TypeSchema* old = schemaOf(step.from)->type(difference.name);
    const TypeSchema* kept = schemaOf(step.to)->type(difference.name);
    QJsonArray without;
    for (const FieldSchema& field : isAlone&& old&& kept ? old->fields : std::vector<FieldSchema>()) {
        const auto takesIt = [&](const Rule& rule) { return !rule.calls.empty() && mentions(rule, field.name); };
        if (!kept->field(field.name) && std::ranges::any_of(step.rules, takesIt))
            without.append(QString::fromStdString(field.name));
    }
    QJsonObject root{{"_", name}, {"without", without}};
    if (difference.of == StepDifference::Of::Function)
        root = {{"_", "EnvFunc"}, {"leaf", name}};
    if (difference.of == StepDifference::Of::Operator) {
        const OperatorSchema* now = schemaOf(step.to)->op(difference.name);
        root = {{"call", name}, {"args", now ? now->inputCount : 1}};
    }
    // Only a build between the two releases wrote a record without those fields.
    return RecordSketch::file(root, step.from.text(),
                              without.isEmpty() ? step.from.text() + ".0" : step.to.text() + ".dev0");
}

void addSteps()
{
    QTest::addColumn<QString>("to");
    for (const Step& step : completeSteps())
        QTest::newRow(qPrintable(step.to.text())) << step.to.text();
}

} // namespace

class TestUpgradeRules : public QObject {
    Q_OBJECT

    ReferenceCheck m_reference;

private slots:
    void theChainHasNoGap()
    {
        QCOMPARE(completeSteps().size(), 13U);
        for (int minor = 7; minor <= 19; ++minor) {
            QCOMPARE(completeSteps()[minor - 7].from.text(), release(minor - 1));
            QCOMPARE(completeSteps()[minor - 7].to.text(), release(minor));
        }
    }

    void rule_data()
    {
        QTest::addColumn<QString>("to");
        QTest::addColumn<QJsonObject>("example");
        for (const Step& step : completeSteps()) {
            for (const QJsonValue example : casesOf(step))
                QTest::newRow(qPrintable(step.to.text() + ' ' + example["name"].toString()))
                    << step.to.text() << example.toObject();
        }
    }
    void rule()
    {
        QFETCH(QString, to);
        QFETCH(const QJsonObject, example);
        const Step& step = stepTo(to);
        const QString records = example["records"].toString(step.from.text());
        const QByteArray file = RecordSketch::file(example["root"], records, example["stamp"].toString(records + ".0"));
        const Upgraded result = upgraded(file, {{"to", to}, {"from", example["from"].toString()}});

        for (const QString& id : example["rules"].toString().split(' ', Qt::SkipEmptyParts)) {
            const auto rule = std::ranges::find(step.rules, id, &Rule::id);
            QVERIFY2(rule != step.rules.end() && reasonsOf(result).contains(rule->why),
                     qPrintable(id + ": " + reasonsOf(result)));
        }
        if (example.contains("refused")) {
            QVERIFY2(result.refusal.startsWith("record ") && result.refusal.contains(example["refused"].toString()),
                     qPrintable(result.refusal));
            return;
        }
        VERIFY_EMPTY(result.refusal);
        const Written written(result.bytes(), *schemaOf(step.to));
        const QJsonObject expected = example["expect"].toObject();
        QVERIFY(!expected.isEmpty());
        for (const QString& path : expected.keys())
            QCOMPARE(path + " = " + written.at(path), path + " = " + expected[path].toString());
        QCOMPARE(!textOf(result.result.notes, Severity::Warning).isEmpty(), example["warns"].toBool());

        // A second run finds nothing to do, and later steps do not undo or repeat this one.
        const DocumentPtr reread = documentOf(result.bytes());
        const Upgraded again = upgraded(reread, {{"to", to}});
        VERIFY_EMPTY(again.refusal);
        QVERIFY(again.document() == reread);
        const Upgraded straight = upgraded(file, {{"from", example["from"].toString()}});
        const Upgraded onward = upgraded(reread, {});
        QCOMPARE(onward.refusal.isEmpty(), straight.refusal.isEmpty());
        if (straight.refusal.isEmpty())
            QCOMPARE(QJsonDocument::fromJson(onward.bytes())["nodes"],
                     QJsonDocument::fromJson(straight.bytes())["nodes"]);
        m_reference.add(QTest::currentDataTag(), result.bytes(), to);
    }

    void everyRuleHasACase_data() { addSteps(); }
    void everyRuleHasACase()
    {
        QFETCH(QString, to);
        QStringList tested;
        for (const QJsonValue example : casesOf(stepTo(to)))
            tested << example["rules"].toString().split(' ');
        for (const Rule& rule : stepTo(to).rules) {
            const Step& step = stepTo(to);
            const bool isRepeated = &step != &completeSteps().front() && rule.repeats
                                    && std::ranges::count((&step - 1)->rules, rule.id, &Rule::id) > 0;
            QVERIFY2(isRepeated || tested.contains(rule.id), qPrintable(rule.id));
            QVERIFY2(std::ranges::count(stepTo(to).rules, rule.id, &Rule::id) == 1 && rule.why.endsWith('.'),
                     qPrintable(rule.id));
        }
    }

    void everySchemaDifferenceHasAVerdict_data() { addSteps(); }
    void everySchemaDifferenceHasAVerdict()
    {
        QFETCH(QString, to);
        const Step& step = stepTo(to);
        QMap<QString, QString> verdicts;
        for (const QJsonValue entry : jsonResource(":/tvm/upgrade/" + to + ".json")["reviewed"].toArray()) {
            for (const QJsonValue subject : entry["of"].toArray())
                verdicts[subject.toString()] = entry["verdict"].toString();
        }
        QStringList unused = verdicts.keys();
        QStringList faults;
        for (const StepDifference& difference : differencesOf(step)) {
            QString verdict;
            for (const QString& subject : verdicts.keys()) {
                if (subject == difference.text()
                    || Rule{.types = {subject.toStdString()}}.coversType(difference.name)) {
                    verdict = verdicts[subject];
                    unused.removeAll(subject);
                }
            }
            const bool hasRule =
                std::ranges::any_of(step.rules, [&](const Rule& rule) { return decides(step, rule, difference); });
            if (verdict.isEmpty() && !hasRule)
                faults << difference.text() + " has no verdict";
            if (verdict.isEmpty())
                continue;
            const Upgraded result = upgraded(fileShowing(difference, step, verdict != "refused"), {{"to", to}});
            if (result.refusal.isEmpty() == (verdict == "refused"))
                faults << difference.text() + " is not " + verdict + ": " + result.refusal;
            else if (result.refusal.isEmpty())
                m_reference.add(difference.text(), result.bytes(), to);
        }
        for (const QString& subject : unused)
            faults << subject + " is no difference";
        VERIFY_EMPTY(faults.join('\n'));
    }

    void cleanupTestCase() { VERIFY_EMPTY(m_reference.isEmpty() ? QString() : m_reference.faults()); }
};

IRSCOPE_SUITE(TestUpgradeRules)
#include "tst_upgrade_rules.moc"
