#include "tests/model/diff/diff_support.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>

using namespace irscope;
using namespace irscope::test;

namespace {

using Names = DiffSketch::Names;

/// Makes graphs of many equal blocks.
class Blocks {
public:
    static DiffSketch repeated(const QString& shape, std::size_t stepCount, QRandomGenerator& random)
    {
        static const QMap<QString, Index (Blocks::*)(Index)> kBlocks{
            {"chain", &Blocks::chain}, {"residual", &Blocks::residual}, {"transformer", &Blocks::transformer},
            {"wide", &Blocks::wide},   {"tangled", &Blocks::tangled},   {"convolutions", &Blocks::convolutions}};
        Blocks blocks(random);
        Index value = blocks.add("add", {blocks.add("input"), blocks.m_mask});
        while (blocks.m_sketch.steps.size() < stepCount)
            value = (blocks.*kBlocks[shape])(value);
        blocks.add("output", {value});
        return blocks.m_sketch;
    }

private:
    explicit Blocks(QRandomGenerator& random)
        : m_random(random)
        , m_mask(add("input"))
    {
    }

    Index add(const QString& op, std::vector<Index> operands = {}) { return m_sketch.add(op, std::move(operands)); }
    Index scaled(Index value) { return add("multiply", {value, add("input")}); }
    Index sum(std::vector<Index> values)
    {
        for (std::size_t next = 0; next + 1 < values.size(); next += 2)
            values.push_back(add("add", {values[next], values[next + 1]}));
        return values.back();
    }

    Index chain(Index x) { return add("tanh", {x}); }
    Index residual(Index x) { return add("relu", {add("add", {x, scaled(add("relu", {scaled(x)}))})}); }
    Index convolutions(Index x)
    {
        const Index inner = add("relu", {add("conv", {x, m_sketch.addConstant(m_zeros)})});
        return add("add", {x, add("norm", {add("conv", {inner, m_sketch.addConstant(m_zeros)}), add("parameter")})});
    }
    Index transformer(Index x)
    {
        std::vector<Index> heads(4);
        for (Index& head : heads) {
            const Index score = add("add", {add("multiply", {scaled(x), scaled(x)}), m_mask});
            head = add("multiply", {add("sigmoid", {score}), scaled(x)});
        }
        x = add("add", {x, sum(heads)});
        return add("add", {x, add("relu", {scaled(x)})});
    }
    Index wide(Index x)
    {
        std::vector<Index> branches(30);
        for (Index& branch : branches)
            branch = add("tanh", {add("exp", {x})});
        return sum(branches);
    }
    Index tangled(Index x)
    {
        std::vector<Index> values{x};
        std::set<Index> unused;
        const auto recent = [&] { return values.rbegin()[m_random.bounded(std::min(12, int(values.size())))]; };
        while (values.size() <= 40) {
            const std::vector<Index> operands{recent(), recent()};
            for (const Index operand : operands)
                unused.erase(operand);
            unused.insert(values.emplace_back(add("add", operands)));
        }
        return sum({unused.begin(), unused.end()});
    }

    QRandomGenerator& m_random;
    DiffSketch m_sketch;
    Index m_mask;
    std::shared_ptr<const Tensor> m_zeros = tensorOf("float32", std::vector<float>(4));
};

enum class Edit { Attribute, Operator, Type, Weight, Insert, Remove, Rewire };
const std::vector kAllEdits{Edit::Attribute, Edit::Operator, Edit::Type,  Edit::Weight,
                            Edit::Insert,    Edit::Remove,   Edit::Rewire};

/// Steps, as a diff should list them.
struct Outcome {
    std::set<Index> added, removed, changed;

    static Outcome of(const GraphDiff& diff, const Graph& before, const Graph& after)
    {
        Outcome outcome;
        for (const Index node : diff.added)
            outcome.added.insert(after.nodes[node].record);
        for (const Index node : diff.removed)
            outcome.removed.insert(before.nodes[node].record);
        for (const PairDiff& pair : diff.changed)
            outcome.changed.insert(after.nodes[pair.after].record);
        return outcome;
    }
    std::size_t size() const { return added.size() + removed.size() + changed.size(); }
    QString text() const
    {
        QString text;
        for (const auto& [sign, steps] : {std::pair(" +", added), std::pair(" -", removed), std::pair(" ~", changed)}) {
            for (const Index step : steps)
                text += sign + QString::number(step);
        }
        return text;
    }
};

class Editor {
public:
    Editor(DiffSketch& sketch, QRandomGenerator& random)
        : m_sketch(sketch)
        , m_random(random)
    {
    }

    /// One edit in each of `count` equal stretches. They may be neighbours, but never meet in one node.
    Outcome apply(int count, const std::vector<Edit>& kinds) &&
    {
        const auto stretch = static_cast<Index>(m_sketch.steps.size() / count);
        for (Index first = 0; static_cast<int>(m_outcome.size()) < count; first += stretch) {
            Index step = 0;
            do
                step = first + m_random.bounded(stretch);
            while (m_sketch.steps[step].operands.empty() || m_sketch.steps[step].op == u"output"
                   || !tryEdit(kinds[m_random.bounded(int(kinds.size()))], step));
        }
        return m_outcome;
    }

private:
    bool tryEdit(Edit kind, Index index)
    {
        DiffSketch::Step& step = m_sketch.steps[index];
        const Index slot = step.operands.size() == 2 && !isWeight(step.operands[1]) ? m_random.bounded(2) : 0;
        switch (kind) {
        case Edit::Attribute:
            step.attributes.push_back({"alpha", {m_random.generateDouble()}});
            break;
        case Edit::Operator:
            step.op = "other";
            break;
        case Edit::Type:
            step.width = 9;
            break;
        case Edit::Weight:
            if (step.op != u"conv")
                return false;
            m_sketch.steps[step.operands[1]].tensor = tensorOf<float>("float32", {0, 0, 0, float(index)});
            break;
        case Edit::Insert: {
            const Index inserted = m_sketch.add("inserted", {step.operands[slot]});
            m_sketch.steps[index].operands[slot] = inserted;
            return m_outcome.added.insert(inserted).second;
        }
        case Edit::Remove:
            if (step.operands.size() != 1)
                return false;
            for (DiffSketch::Step& user : m_sketch.steps)
                std::ranges::replace(user.operands, index, Index{step.operands[0]});
            step.op.clear();
            return m_outcome.removed.insert(index).second;
        case Edit::Rewire: {
            const Index source = index - std::min(index, 1 + m_random.bounded(30U));
            const DiffSketch::Step& old = m_sketch.steps[step.operands[slot]];
            if (step.operands.size() != 2 || source == step.operands[slot] || m_sketch.steps[source].op.isEmpty()
                || isWeight(source) || old.op == u"inserted")
                return false;
            step.operands[slot] = source;
        }
        }
        return m_outcome.changed.insert(index).second;
    }

    bool isWeight(Index step) const { return m_sketch.steps[step].tensor || m_sketch.steps[step].op == u"parameter"; }

    DiffSketch& m_sketch;
    QRandomGenerator& m_random;
    Outcome m_outcome;
};

struct Trial {
    Outcome made;
    Outcome found;

    Trial(const QString& shape, std::size_t size, int editCount, const std::vector<Edit>& kinds, Names names, int seed)
    {
        QRandomGenerator random(seed);
        DiffSketch sketch = Blocks::repeated(shape, size, random);
        const Graph before = sketch.graph(names, &random);
        made = Editor(sketch, random).apply(editCount, kinds);
        const Graph after = sketch.graph(names, &random);
        found = Outcome::of(diffOf(before, after), before, after);
    }
    QByteArray report(int seed) const
    {
        return u"seed %1 made%2, found%3"_s.arg(seed).arg(made.text(), found.text()).toUtf8();
    }
};

int seedCount()
{
    return std::max(qEnvironmentVariableIntValue("IRSCOPE_DIFF_SEEDS"), 25);
}

} // namespace

class TestDiffProperties : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("shape");
        for (const char* shape : {"chain", "residual", "transformer", "wide", "tangled", "convolutions"})
            QTest::newRow(shape) << shape;
    }

    void shufflingAndRenamingChangeNothing()
    {
        QFETCH_GLOBAL(QString, shape);
        for (int seed = 0; seed < seedCount(); ++seed) {
            QRandomGenerator random(seed);
            DiffSketch sketch = Blocks::repeated(shape, 400, random);
            Editor(sketch, random).apply(8, kAllEdits); // leaves nodes that no output needs
            const Graph original = sketch.graph();
            for (const Names names : {Names::Kept, Names::None, Names::ByPosition}) {
                const Graph before = names == Names::ByPosition ? sketch.graph(names, &random) : original;
                const QString text = textOfDiff(before, sketch.graph(names, &random));
                QVERIFY2(text.isEmpty(), qPrintable(u"seed %1: %2"_s.arg(seed).arg(text)));
            }
        }
    }

    void editsComeBack()
    {
        QFETCH_GLOBAL(QString, shape);
        int bad = 0;
        for (int seed = 0; seed < seedCount(); ++seed) {
            const Trial trial(shape, 800, 1 + seed % 10, kAllEdits, Names::Kept, seed);
            if (trial.found.text() != trial.made.text() && ++bad < 4)
                qWarning() << trial.report(seed);
        }
        QCOMPARE(bad, 0);
    }

    /// Without names, equal blocks cannot be told apart, so only these edits have one right answer.
    void editsInPlaceComeBackWithoutNames()
    {
        QFETCH_GLOBAL(QString, shape);
        int bad = 0;
        for (int seed = 0; seed < seedCount(); ++seed) {
            const Trial trial(shape, 800, 1 + seed % 10,
                              {Edit::Attribute, Edit::Operator, Edit::Type, Edit::Weight, Edit::Insert},
                              seed % 2 ? Names::None : Names::ByPosition, seed);
            // In a chain, an inserted node may as well be a changed one, if another is the reverse.
            const bool ok = shape == "chain" ? trial.found.size() == trial.made.size()
                                                   && trial.found.added.size() == trial.made.added.size()
                                             : trial.found.text() == trial.made.text();
            if (!ok && ++bad < 4)
                qWarning() << trial.report(seed);
        }
        QCOMPARE(bad, 0);
    }

    void noMoreIsReportedThanWasDoneWithoutNames()
    {
        QFETCH_GLOBAL(QString, shape);
        int bad = 0;
        for (int seed = 0; seed < seedCount(); ++seed) {
            const Trial trial(shape, 800, 1 + seed % 10, kAllEdits, seed % 2 ? Names::None : Names::ByPosition, seed);
            if (trial.found.size() > trial.made.size() && ++bad < 4)
                qWarning() << trial.report(seed);
        }
        QCOMPARE(bad, 0);
    }

    void furtherBlocksAreOnlyAdded()
    {
        QFETCH_GLOBAL(QString, shape);
        for (const std::size_t size : {600, 4000}) {
            QRandomGenerator first(1);
            QRandomGenerator second(1);
            const Graph small = Blocks::repeated(shape, 400, first).graph(Names::None, &first);
            const Graph large = Blocks::repeated(shape, size, second).graph(Names::None, &second);
            const GraphDiff grown = diffOf(small, large);
            QCOMPARE(grown.removed.size() + grown.changed.size(), 0);
            const GraphDiff shrunk = diffOf(large, small);
            QCOMPARE(shrunk.added.size() + shrunk.changed.size(), 0);
            QCOMPARE(shrunk.removed.size(), grown.added.size());
            QVERIFY(!grown.added.empty());
        }
    }

    void findsTenEditsInAHundredThousandNodes()
    {
        QFETCH_GLOBAL(QString, shape);
        const Trial trial(shape, 100'000, 10, {Edit::Attribute, Edit::Weight, Edit::Insert}, Names::None, 3);
        QVERIFY2(trial.found.size() == 10 && trial.found.added.size() == trial.made.added.size(), trial.report(3));
    }

    void findsMoreEditsThanTheExactSearchAllows()
    {
        QFETCH_GLOBAL(QString, shape);
        const Trial trial(shape, 20'000, 1000, {Edit::Attribute, Edit::Operator, Edit::Weight}, Names::None, 4);
        QCOMPARE(trial.found.size(), trial.made.size());
        QVERIFY(trial.found.changed == trial.made.changed);
    }
};

IRSCOPE_SUITE(TestDiffProperties)
#include "tst_diff_properties.moc"
