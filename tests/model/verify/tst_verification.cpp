#include "model/verify/seeding.h"
#include "tests/model/verify/verify_support.h"

#include <QRandomGenerator>
#include <QtEndian>

using namespace irscope;
using namespace irscope::test;
using namespace irscope::test::running;

namespace {

RecordEditor residualNet()
{
    return RecordEditor(netPath("residual_cnn.json"));
}

QString divergenceOf(const Verification& verification)
{
    return verification.firstDivergence ? verification.firstDivergence->idA : "none: " + verification.text;
}

/// Scores so large that the softmax gives one class only.
NamedArray saturatingWeight()
{
    return {"fc_weight", seededArray(0, "w", {DType::Float32, {5, 8}}, {Role::Any, -1e4, 1e4})};
}

/// One change of a file, and the nodes that may be blamed for it.
struct Mutant {
    RecordEditor editor;
    QStringList culprits;
    QString what;
};

/// A number grows, a switch flips, or a list's item grows by one.
std::optional<Mutant> withOtherAttribute(RecordEditor editor, const Node& node, const Attribute& attribute)
{
    const QString stored = editor.field(editor.child(node.record, "attrs"), attribute.name);
    const auto& value = attribute.value.value;
    const bool isReal = std::holds_alternative<double>(value) || std::holds_alternative<float>(value);
    if (stored.isEmpty())
        return std::nullopt;
    if (std::holds_alternative<AttributeValue::List>(value)) {
        const Index list = editor.ownChild(editor.ownChild(node.record, "attrs"), attribute.name);
        const QJsonArray items = editor.items(list);
        // Padding moves from one side to the other, so that the shape stays.
        const bool isPadding = attribute.name == "padding" && items.size() == 4;
        for (const auto& [position, step] : {std::pair(0, 1), std::pair(isPadding ? 2 : -1, -1)}) {
            if (position < 0 || position >= items.size() || editor.at(items[position].toInt())["type_key"] != "IntImm")
                continue;
            const Index item = editor.add(editor.at(items[position].toInt()));
            editor.setField(
                item, "value",
                QString::number(std::max(editor.field(item, "value").toLongLong() + step, step < 0 ? 0 : -9LL)));
            editor.set(list, "data/" + QString::number(position), static_cast<int>(item));
        }
    } else if (isReal) {
        editor.setAttribute(node.record, attribute.name, QString::number(stored.toDouble() * 0.9 + 0.001));
    } else if (stored == attribute.value.text() || std::holds_alternative<bool>(value)) {
        editor.setAttribute(node.record, attribute.name, QString::number(stored == "1" ? 0 : stored.toLongLong() + 1));
    } else {
        return std::nullopt;
    }
    return Mutant{editor, {node.id}, node.id + '.' + attribute.name};
}

/// The operators that take the node's value, directly or as a function's parameter.
QStringList operatorsUsing(const Graph& graph, Index node)
{
    QStringList ids;
    const Index value = graph.nodes[node].results.first;
    for (const Index user : graph.usersOf[value]) {
        const Node& each = graph.nodes[user];
        ids << each.id;
        for (Index operand = 0; each.kind == NodeKind::Call && operand < each.operands.count; ++operand) {
            if (graph.operandsOf(each)[operand].value == value)
                ids << operatorsUsing(graph, graph.nodesOfKind(graph.bodiesOf(each)[0], NodeKind::Input).at(operand));
        }
    }
    return ids;
}

/// One element moves: a float by a tenth and 0.01, an integer by 16.
std::optional<Mutant> withOtherWeight(RecordEditor editor, const Graph& graph, Index node, QRandomGenerator& random)
{
    const Tensor* tensor = graph.values[graph.nodes[node].results.first].tensor.get();
    if (!tensor || tensor->elementCount() < 2 || (tensor->dtype != "float32" && !tensor->dtype.contains("int")))
        return std::nullopt;
    const Index record = graph.nodes[node].record;
    QByteArray bytes = editor.constantBytes(record);
    const qint64 element = random.bounded(qint64{tensor->elementCount()});
    char* place = bytes.data() + bytes.size() - (element + 1) * (DType::parse(tensor->dtype).bits() / 8);
    if (tensor->dtype == "float32")
        qToUnaligned(qFromUnaligned<float>(place) * 1.1F + 0.01F, place);
    else
        *place ^= 16;
    editor.setConstantBytes(record, bytes);
    return Mutant{editor, operatorsUsing(graph, node), graph.nodes[node].id};
}

struct Score {
    int tried = 0;
    int caught = 0;
    int located = 0;
    int undecided = 0;
    int inert = 0; ///< called equal, and rightly: no node's value changed by a bit
    int missed = 0;

    QString text() const
    {
        return QString("%1 tried, %2 inert, %3 caught, %4 located, %5 undecided, %6 missed")
            .arg(tried)
            .arg(inert)
            .arg(caught)
            .arg(located)
            .arg(undecided)
            .arg(missed);
    }
};

/// Mutants that are ill typed, or give another type, are left out: they need no run to be found.
void scoreMutants(const QString& path, bool ofWeights, int count, Score& score)
{
    const RecordEditor editor(path);
    const SnapshotPtr model = snapshotAt(path);
    const Graph& graph = model->graph;
    QRandomGenerator random(1);
    std::vector<std::pair<Index, const Attribute*>> places;
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        if (ofWeights && graph.nodes[node].kind == NodeKind::Constant)
            places.emplace_back(node, nullptr);
        for (const Attribute& attribute : graph.attributesOf(graph.nodes[node])) {
            if (!ofWeights && graph.nodes[node].kind == NodeKind::Operator)
                places.emplace_back(node, &attribute);
        }
    }
    while (count > 0 && !places.empty()) {
        std::swap(places[random.bounded(static_cast<int>(places.size()))], places.back());
        const auto [node, attribute] = places.back();
        places.pop_back();
        const std::optional<Mutant> mutant = attribute ? withOtherAttribute(editor, graph.nodes[node], *attribute)
                                                       : withOtherWeight(editor, graph, node, random);
        if (!mutant)
            continue;
        const Verification verification = verified(model, snapshotOf(mutant->editor));
        if (verification.outputs.empty() || !verification.outputs[0].distance.mismatch.isEmpty()
            || verification.comparison.diff->isEmpty())
            continue;
        --count;
        ++score.tried;
        const bool isCaught = verification.verdict == Verdict::Differ;
        const bool isLocated = isCaught && mutant->culprits.contains(divergenceOf(verification));
        score.caught += isCaught;
        score.located += isLocated;
        score.undecided += verification.verdict == Verdict::CannotTell;
        const auto differs = [](const Verification::NodeError& each) { return each.distance.largestAbsolute > 0; };
        const bool isInert =
            verification.verdict == Verdict::Agree && std::ranges::none_of(verification.nodes, differs);
        score.inert += isInert;
        score.missed += verification.verdict == Verdict::Agree && !isInert;
        if (!isLocated && !isInert)
            qInfo().noquote() << QFileInfo(path).baseName() << mutant->what << "-" << verification.text;
    }
}

} // namespace

class TestVerification : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void measuresDistances()
    {
        const Distance plain = distanceBetween(vectorOf({3, 4, 0}), vectorOf({4, 3, 0}), {});
        QVERIFY(plain.differing == 2 && plain.largestAbsolute == 1);
        QCOMPARE(plain.largestRelative, 1.0 / 3);
        QCOMPARE(plain.cosine, 24.0 / 25);
        const auto agree = [](const std::vector<double>& a, const std::vector<double>& b, DType dtype = DType::Float32,
                              const Tolerance& tolerance = {}) {
            return distanceBetween(vectorOf(a, dtype), vectorOf(b, dtype), tolerance).agrees();
        };
        QVERIFY(agree({NAN, INFINITY, 1.000001}, {NAN, INFINITY, 1}));
        QVERIFY(!agree({NAN}, {1}) && !agree({1}, {INFINITY}) && !agree({-INFINITY}, {INFINITY}));
        QVERIFY(!agree({1e-9, 2e-9}, {2e-9, 1e-9}));
        QVERIFY(!agree({-1e9, 0.5, 0.7}, {-1e9, 0.5, 0.6}));
        QVERIFY(agree({1.002}, {1}, DType::Float16) && !agree({1.002}, {1}));
        QVERIFY(!agree({5}, {6}, DType::Int8) && agree({5}, {6}, DType::Int8, {.absolute = 1}));
        const auto huge = [](std::int64_t more) {
            return Array::ofIntegers(DType::Int64, {}, program::Ints{(1LL << 60) + more});
        };
        QCOMPARE(distanceBetween(huge(0), huge(1), {}).largestAbsolute, 1);
        QCOMPARE(distanceBetween(vectorOf({1}), vectorOf({1, 2}), {}).mismatch, "float32[1] against float32[2]");

        const Array planar = Array::ofIntegers(DType::Int8, {1, 2, 1, 3}, program::Ints{1, 2, 3, 4, 5, 6});
        const Array packed = Array::ofIntegers(DType::Int8, {1, 1, 3, 2}, program::Ints{1, 4, 2, 5, 3, 6});
        QVERIFY(distanceInAnyLayout(planar, packed, {}).agrees() && distanceInAnyLayout(packed, planar, {}).agrees());
        QVERIFY(!distanceInAnyLayout(planar, planar.reshaped(packed.shape()), {}).agrees());
    }

    void tellsWhatAValueShows()
    {
        const auto shown = [](const std::vector<double>& value, const std::vector<double>& probe) {
            return sensitivityOf(vectorOf(value), vectorOf(probe));
        };
        QCOMPARE(shown({0.3, 0.7}, {0.4, 0.6}), Sensitivity::Full);
        QCOMPARE(shown({3e12, -7e11}, {4e12, 6e11}), Sensitivity::Full);
        QCOMPARE(shown({0, 0, 0, 0, 2.5}, {0, 0, 0, 0, 1.5}), Sensitivity::Broad);
        QCOMPARE(shown({0, 0.99999, 1e-5}, {1, 0, 0}), Sensitivity::Narrow);
        QCOMPARE(shown({0.3, 0.7}, {0.3, 0.7}), Sensitivity::None);
        QCOMPARE(shown({NAN, NAN}, {0.3, 0.7}), Sensitivity::None);
    }

    void agreesAcrossReleases()
    {
        const Verification verification = verified(snapshotAt(fixturePath("upgrade/small_cnn_0.6.json")),
                                                   snapshotAt(fixturePath("ir/small_cnn_0.9.json")));
        QCOMPARE(verification.text, "the results agree exactly");
        QVERIFY(!verification.firstDivergence && verification.nodes.size() > 8);
    }

    void landsOnAWrongEpsilon()
    {
        const SnapshotPtr model = snapshotOf(residualNet());
        const std::vector<Index> calls = residualNet().callsOf("nn.batch_norm");
        QCOMPARE(calls.size(), 5U);
        for (const Index call : calls) {
            RecordEditor editor = residualNet();
            editor.setAttribute(call, "epsilon", "0.001");
            const Verification verification = verified(model, snapshotOf(editor));
            VERIFY_VERDICT(verification, Verdict::Differ);
            QCOMPARE(divergenceOf(verification), idOfRecord(model, call));
            VERIFY_VERDICT(verified(model, snapshotOf(editor), {.tolerance = {.absolute = 0.01}}), Verdict::Agree);
        }
    }

    void namesANodeThatOnlyOneHas()
    {
        RecordEditor editor = residualNet();
        const SnapshotPtr model = snapshotOf(editor);
        const Index pool = editor.callsOf("nn.global_avg_pool2d").at(0);
        const Index added = editor.add(editor.at(editor.items(editor.child(pool, "args"))[0].toInt()));
        editor.setField(added, "args", editor.field(pool, "args"));
        editor.setOperator(added, "tanh");
        editor.set(editor.ownChild(pool, "args"), "data", QJsonArray{static_cast<int>(added)});
        QCOMPARE(verified(model, snapshotOf(editor)).text, "the results differ, first at " + idOfRecord(model, pool)
                                                               + ", which only in the second model follows tanh_0");
    }

    void looksBehindASaturatedSoftmax()
    {
        const SnapshotPtr model = snapshotOf(residualNet());
        const VerifyOptions options{{{saturatingWeight()}}};
        const Verification same = verified(model, model, options);
        VERIFY_VERDICT(same, Verdict::Agree);
        VERIFY_CONTAINS(same.text, "the values before it were compared");
        RecordEditor editor = residualNet();
        const Index call = editor.callsOf("nn.batch_norm").at(2);
        editor.setAttribute(call, "epsilon", "0.01");
        const Verification hidden = verified(model, snapshotOf(editor), options);
        VERIFY_VERDICT(hidden, Verdict::Differ);
        QVERIFY(hidden.outputs.at(0).distance.agrees());
        QCOMPARE(divergenceOf(hidden), idOfRecord(model, call));

        const RunResult run = ran(model, options.run, {.arrays = true});
        VERIFY_VERDICT(verified(model, run.outputs, options), Verdict::CannotTell);
        std::vector<NamedArray> all = run.arrays;
        all.push_back(run.outputs.at(0));
        VERIFY_VERDICT(verified(model, all), Verdict::Agree);
        QCOMPARE(divergenceOf(verified(snapshotOf(editor), all)), idOfRecord(model, call));
    }

    void takesNoComfortFromResultsThatShowNothing_data()
    {
        QTest::addColumn<QString>("input");
        QTest::addColumn<double>("element");
        QTest::newRow("is NaN or infinite") << "stem_weight" << double{NAN};
        QTest::newRow("does not depend on the inputs") << "stem_weight" << 0.0;
        QTest::newRow("is constant") << "fc_bias" << 1e30;
    }
    void takesNoComfortFromResultsThatShowNothing()
    {
        QFETCH(QString, input);
        QFETCH(double, element);
        const SnapshotPtr model = snapshotOf(residualNet());
        const VerifyOptions options{
            {{{input, filledWith(element, input == "fc_bias" ? program::Ints{5} : program::Ints{4, 3, 3, 3})}}}};
        const Verification recorded = verified(model, ran(model, options.run).outputs, options);
        VERIFY_VERDICT(recorded, Verdict::CannotTell);
        VERIFY_CONTAINS(recorded.text, QTest::currentDataTag());
        RecordEditor editor = residualNet();
        editor.setAttribute(editor.callsOf("nn.batch_norm").at(0), "epsilon", "0.01");
        const Verification mutated = verified(model, snapshotOf(editor), options);
        QVERIFY2(mutated.verdict != Verdict::Agree, qPrintable(mutated.text));
    }

    void triesOtherSeedsToReachAChangedBranch()
    {
        RecordEditor editor(netPath("if_branches.json"));
        const SnapshotPtr model = snapshotOf(editor);
        const Index call = editor.callsOf("subtract").at(0);
        editor.setOperator(call, "add");
        for (std::uint64_t seed = 0; seed < 4; ++seed)
            QCOMPARE(divergenceOf(verified(model, snapshotOf(editor), {{.seed = seed}})), idOfRecord(model, call));
        const Verification unreached =
            verified(model, snapshotOf(editor), {{{{"flag", filledWith(1, {}, DType::Bool)}}}});
        VERIFY_VERDICT(unreached, Verdict::CannotTell);
        VERIFY_CONTAINS(unreached.text, "a branch that was not taken, at " + idOfRecord(model, call));
    }

    void sharesAttachedWeights()
    {
        const QString path = netPath("onnx_mlp_mixer.json");
        const SnapshotPtr attached = snapshotAt(path);
        const SnapshotPtr bare = snapshotOf(documentAt(path));
        VERIFY_CONTAINS(verified(attached, bare).text, "the results agree exactly");
        const Verification verification = verified(bare, attached);
        VERIFY_CONTAINS(verification.text, "the results agree exactly");
        QCOMPARE(verification.inputs.back().origin, UsedInput::Origin::OtherModel);
    }

    void sharesBoundWeightsAndMatchesRenamedInputs()
    {
        RecordEditor editor(netPath("dynamic_batch.json"));
        const SnapshotPtr bound = snapshotOf(editor);
        const Index parameters = editor.child(editor.ofType("relay.Function").at(0), "params");
        const Index data = editor.items(parameters)[0].toInt();
        const auto rename = [&](Index variable, const QString& name) {
            editor.set(editor.ownChild(editor.ownChild(variable, "vid"), "name_hint"), "repr_str", name);
        };
        rename(data, "image");
        const Index bias = editor.ofType("relay.Constant").back();
        editor.set(bias, {}, editor.at(data));
        rename(bias, "bias");
        const Index shape = editor.ownChild(editor.ownChild(bias, "type_annotation"), "shape");
        const Index extent = editor.add(editor.at(editor.items(shape)[1].toInt()));
        editor.setField(extent, "value", "4");
        editor.set(shape, "data", QJsonArray{static_cast<int>(extent)});
        editor.set(parameters, "data", QJsonArray{static_cast<int>(bias), static_cast<int>(data)});
        const Verification verification = verified(bound, snapshotOf(editor));
        QCOMPARE(verification.text, "the results agree exactly");
        VERIFY_CONTAINS(linesOf(verification.notes), "data with image");
        VERIFY_CONTAINS(linesOf(verification.notes), "gets 1 weight");
    }

    void cannotTellWhatCannotRunOrBeMatched()
    {
        const SnapshotPtr model = snapshotOf(residualNet());
        const auto textAgainst = [&](const QString& path) {
            const Verification verification = verified(model, snapshotAt(path));
            return verification.verdict == Verdict::CannotTell ? verification.text : QString();
        };
        VERIFY_CONTAINS(textAgainst(fixturePath("ir/recursion_0.9.json")), "the second model: it cannot run");
        VERIFY_CONTAINS(textAgainst(netPath("if_branches.json")),
                        "data is float32[1,3,14,18] in the first model and float32[2,6]");
        VERIFY_CONTAINS(textAgainst(netPath("take_wrap.json")), "the inputs cannot be matched");
        VERIFY_CONTAINS(verified(model, model, {{.memoryLimit = 1000}}).text, "of memory");
        VERIFY_CONTAINS(
            verified(model, std::vector<NamedArray>{{"logits", filledWith(0, {3})}, {"boxes", filledWith(0, {3})}})
                .text,
            "no array output_0; it holds logits, boxes");
    }

    void comparesWithRecordedResults()
    {
        const SnapshotPtr model = snapshotOf(residualNet());
        std::vector<NamedArray> recorded = arraysAt(netPath("residual_cnn.io.npz"));
        const Verification verification = verified(model, recorded);
        VERIFY_VERDICT(verification, Verdict::Agree);
        QCOMPARE(linesOf(verification.notes), "");
        QVERIFY(verification.outputs.at(0).distance.cosine > 0.999999);
        std::erase_if(recorded, [](const NamedArray& each) { return each.name == "data"; });
        const Verification seeded = verified(model, recorded);
        VERIFY_VERDICT(seeded, Verdict::Differ);
        VERIFY_CONTAINS(linesOf(seeded.notes), "may come from other inputs");
    }

    void catchesMutationsOfTheCorpussNetworks()
    {
        REQUIRE_CORPUS();
        Score attributes;
        Score weights;
        int networks = 0;
        const int count = std::max(3, qEnvironmentVariableIntValue("IRSCOPE_MUTATIONS"));
        for (const QString& recorded : filesBelow(sharedPath("corpus/relay/nets"), "*.io.npz")) {
            const QString path = recorded.chopped(7) + ".json";
            const Verification same = verified(snapshotAt(path), snapshotAt(path));
            VERIFY_VERDICT(same, Verdict::Agree);
            ++networks;
            scoreMutants(path, false, count, attributes);
            scoreMutants(path, true, count, weights);
        }
        QCOMPARE(networks, 17);
        qInfo().noquote() << "attributes:" << attributes.text() << "\nweights:" << weights.text();
        if (count > 3)
            return;
        QCOMPARE(attributes.text(), "46 tried, 20 inert, 24 caught, 24 located, 2 undecided, 0 missed");
        QCOMPARE(weights.text(), "35 tried, 1 inert, 29 caught, 29 located, 1 undecided, 4 missed");
    }
};

IRSCOPE_SUITE(TestVerification)
#include "tst_verification.moc"
