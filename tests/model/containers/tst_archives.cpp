#include "model/catalog/related_files.h"
#include "model/containers/archive.h"
#include "model/containers/members.h"
#include "tests/model/containers/container_support.h"
#include "tests/support/archives.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

using namespace irscope;
using namespace irscope::test;

class ArchivesTest : public QObject {
    Q_OBJECT

    const QByteArray m_graph = fileBytes(fixturePath("executor/multi_output.json"));
    const QByteArray m_weights = fileBytes(fixturePath("executor/multi_output.params"));
    const QByteArray m_relay = fileBytes(fixturePath("ir/small_cnn_0.9.json"));

    static qint64 filledInputs(const DocumentPtr& document)
    {
        const Graph graph = drawn(document);
        return std::ranges::count_if(graph.nodes, [&](const Node& node) {
            return node.kind == NodeKind::Input && graph.mainValue(node)->tensor;
        });
    }

    static QString weightsOf(const containers::CollectionPtr& archive, Index module)
    {
        return moduleOf(archive, module).weightsPath.section("/file/", 1);
    }

private Q_SLOTS:
    void everyLayoutOpensWithItsWeights_data()
    {
        QTest::addColumn<QByteArray>("graph");
        QTest::addColumn<QByteArray>("weights");
        const QList<std::pair<QByteArray, QByteArray>> layouts{
            {"mod.json", "mod.params"},
            {"./runtime-config/graph/graph.json", "./parameters/default.params"},
            {"./executor-config/graph/graph.json", "./parameters/default.params"},
            {"top/executor-config/graph/net.graph", "top/parameters/net.params"},
            {"deploy_graph.json", "deploy_param.params"},
            {"../../up/net.txt", "/up/weights.bin"}};
        for (const auto& [graph, weights] : layouts)
            QTest::newRow(graph.constData()) << graph << weights;
    }

    void everyLayoutOpensWithItsWeights()
    {
        QFETCH(const QByteArray, graph);
        QFETCH(const QByteArray, weights);
        const auto archive = collectionOf(tarOf({{"metadata.json", R"({"model_name": "net", "memory": {}})"},
                                                 {"lib0.c", "int main() {}"},
                                                 {"__MACOSX/._mod.json", m_relay},
                                                 {weights, m_weights},
                                                 {graph, m_graph}}));
        QCOMPARE(archive->modules.size(), 1U);
        QVERIFY(!archive->modules[0].name.startsWith('.') && !archive->modules[0].fileName.contains('/'));
        QCOMPARE(moduleOf(archive, 0).document->formatId(), "tvm-graph");
        QCOMPARE(filledInputs(moduleOf(archive, 0).document), 4);
    }

    void eachGraphGetsItsOwnWeights()
    {
        const auto archive = collectionOf(tarOf({{"executor-config/graph/a.graph", m_graph},
                                                 {"executor-config/graph/b.graph", m_graph},
                                                 {"executor-config/graph/c.graph", m_graph},
                                                 {"parameters/b.params", m_weights},
                                                 {"parameters/a.params", m_weights}}));
        QCOMPARE(weightsOf(archive, 0), "parameters/a.params");
        QCOMPARE(weightsOf(archive, 1), "parameters/b.params");
        QCOMPARE(weightsOf(archive, 2), "");
        const auto flat = collectionOf(tarOf({{"a.json", m_graph}, {"b.json", m_graph}, {"b.params", m_weights}}));
        QCOMPARE(weightsOf(flat, 0), "");
        QCOMPARE(weightsOf(flat, 1), "b.params");
    }

    void weightsThatDoNotFitAreLeftOutAndNamed()
    {
        const auto others = moduleOf(collectionOf(tarOf({{"net.json", m_relay}, {"w.params", m_weights}})), 0);
        QVERIFY(!others.weights);
        VERIFY_CONTAINS(linesOf(others.notes), "note: w.params is not attached, since none of its weights");
        const auto broken = moduleOf(collectionOf(tarOf({{"mod.json", m_graph}, {"mod.params", "oops"}})), 0);
        VERIFY_CONTAINS(linesOf(broken.notes), "warning: mod.params is not attached");
    }

    void aPackageInsideAModelIsListedToo()
    {
        const QByteArray package = fileBytes(fixturePath("containers/package.tar"));
        const auto archive = collectionOf(tarOf({{"model_package.tar", package}, {"model.json", m_relay}}));
        QCOMPARE(moduleNames(archive), QStringList({"model.json", "model_package.tar/mod.json"}));
        QCOMPARE(filledInputs(moduleOf(archive, 1).document), 4);
    }

    void aMarvellRegionFindsItsConstants()
    {
        const QString stem = fixturePath("marvell/two_regions/tvmgen_mrvl_main_0");
        const auto archive =
            collectionOf(tarOf({{"out/tvmgen_mrvl_main_0-consts.json", fileBytes(stem + "-consts.json")},
                                {"out/tvmgen_mrvl_main_0-nodes.json", fileBytes(stem + "-nodes.json")}}));
        QCOMPARE(archive->modules[0].name, "out/tvmgen_mrvl_main_0-nodes.json");
        QCOMPARE(weightsOf(archive, 0), "out/tvmgen_mrvl_main_0-consts.json");
    }

    void anOnnxModelFindsItsExternalData()
    {
        const QByteArray model = fileBytes(fixturePath("onnx/external.onnx"));
        const QByteArray data = fileBytes(fixturePath("onnx/external.data"));
        const auto whole = collectionOf(tarOf({{"m/net.onnx", model}, {"m/external.data", data}}));
        QCOMPARE(moduleNames(whole), QStringList{"m/net.onnx"});
        QCOMPARE(problemLines(moduleOf(whole, 0).document), "");
        VERIFY_CONTAINS(problemLines(moduleOf(collectionOf(tarOf({{"net.onnx", model}})), 0).document),
                        "external.data");
    }

    void aMembersNeighboursAreTheOtherMembers()
    {
        Progress progress;
        const auto source = Source::fromBytes(tarOf({{"a/net", "x"}, {"a/data/w", "right"}, {"data/w", "wrong"}}));
        const auto members =
            std::make_shared<const containers::Members>(containers::Members::ofArchive(*source, {}, progress));
        const auto member = containers::withNeighbours(members, "a/net", progress);
        QVERIFY(member->neighbour("./data/w", progress)->bytes() == "right");
        VERIFY_CONTAINS(failureOf([&] { member->neighbour("../data/w", progress); }), "outside");
        VERIFY_CONTAINS(failureOf([&] { member->neighbour("w", progress); }), "missing");
    }

    void zipsCompressedFilesAndFoldersOpenAlike()
    {
        const QTemporaryDir folder;
        const char* const script = "import gzip, os, shutil, sys\n"
                                   "os.chdir(sys.argv[1])\n"
                                   "shutil.unpack_archive(sys.argv[2], 'p')\n"
                                   "for name in os.listdir('p'): os.utime('p/' + name)\n"
                                   "for kind in 'zip', 'gztar', 'bztar', 'xztar': shutil.make_archive('p', kind, 'p')\n"
                                   "open('one.json.gz', 'wb').write(gzip.compress(open('p/mod.json', 'rb').read()))";
        QCOMPARE(
            QProcess::execute(pythonProgram(), {"-c", script, folder.path(), fixturePath("containers/package.tar")}),
            0);
        for (const char* name : {"p", "p/", "p.zip", "p.tar.gz", "p.tar.bz2", "p.tar.xz"}) {
            const auto archive = collectionAt(folder.filePath(name));
            QCOMPARE(moduleNames(archive), QStringList{"mod.json"});
            QCOMPARE(archive->modules[0].fileName, "p-mod.json");
            QCOMPARE(filledInputs(moduleOf(archive, 0).document), 4);
        }
        QCOMPARE(moduleNames(collectionAt(folder.filePath("one.json.gz"))), QStringList{"one.json"});
        for (const char* name : {"p.zip", "p.tar.gz", "p.tar.xz"}) {
            const QByteArray whole = fileBytes(folder.filePath(name));
            VERIFY_CONTAINS(failureOf([&] { collectionOf(whole.left(whole.size() / 2)); }), "damaged or cut short");
        }
        QVERIFY(containers::isUnpackedArchive(folder.filePath("p")));
        writeFile(folder.filePath("p/other.json"), m_relay);
        QVERIFY(!containers::isUnpackedArchive(folder.filePath("p")));
    }

    void limitsAreKept()
    {
        const QByteArray tar = tarOf({{"mod.json", m_graph}, {"a.c", QByteArray(1000, 'x')}, {"b", ""}});
        const qint64 size = m_graph.size() + 1000;
        QCOMPARE(collectionOf(tar, {.unpackedBytes = size, .members = 3})->modules.size(), 1U);
        VERIFY_CONTAINS(failureOf([&] { collectionOf(tar, {.unpackedBytes = size - 1}); }), "larger than the limit");
        VERIFY_CONTAINS(failureOf([&] { collectionOf(tar, {.members = 2}); }), "the limit of 2 members");
        VERIFY_CONTAINS(failureOf([&] { collectionOf(tarOf({{"in.tar", tar}}), {.members = 3}); }), "3 members");
        // The real ones, from the headers alone.
        QCOMPARE(failureOf([] { collectionOf(tarHeader("huge", 4'000'000'001) + QByteArray(2048, '\0')); }),
                 "unpacked, the archive is larger than the limit of 4,000,000,000 bytes");
        QCOMPARE(failureOf([] { collectionOf(tarHeader("a.c", 0).repeated(20'001)); }),
                 "the archive holds more than the limit of 20,000 members");
        Progress progress;
        VERIFY_CONTAINS(failureOf([&] { readFolder(fixturePath("containers"), progress, {.members = 2}); }),
                        "the folder holds more than the limit of 2 members");
    }

    void damageAndEmptinessAreNamed()
    {
        const QByteArray package = fileBytes(fixturePath("containers/package.tar"));
        for (const QByteArray& bytes : {package.left(2000), QByteArray(package).replace(3, 1, "?"),
                                        QByteArray("PK\x03\x04"), QByteArray("\x1f\x8b\x08")})
            VERIFY_CONTAINS(failureOf([&] { collectionOf(bytes); }), "the archive is damaged or cut short");
        QCOMPARE(failureOf([] {
                     collectionOf(tarOf({{"mod.so", "x"}, {"notes.txt", "x"}}));
                 }),
                 "this archive holds no model that irscope reads, only code, notes.txt");
        QVERIFY_THROWS_EXCEPTION(UnknownFormat, collectionAt(fixturePath("numpy/stored.npz")));
        const auto lost = collectionOf(tarOf({{"model.json", ""}, {"model.params", m_weights}}));
        VERIFY_CONTAINS(failureOf([&] { moduleOf(lost, lost->defaultModule); }), "empty");
        const auto cut = collectionOf(tarOf({{"mod.json", m_graph.left(300)}}));
        VERIFY_CONTAINS(failureOf([&] { moduleOf(cut, 0); }), "line ");
    }

    void corpusArchivesMeetTheirExpectations()
    {
        REQUIRE_CORPUS();
        int graphs = 0;
        const QStringList paths = filesWithExpectations("corpus/text/archives");
        for (const QString& path : paths) {
            const QJsonObject expected = jsonFile(path + ".expect.json");
            const QJsonValue members = expected["members"];
            const auto archive = collectionAt(path);
            const QStringList names = moduleNames(archive);
            QCOMPARE(names[archive->defaultModule], members["relay"].toString());
            QCOMPARE(operatorsOfModule(archive, 0), expected["operators"].toObject());
            const Graph relay = drawn(moduleOf(archive, 0).document);
            QJsonArray inputs;
            for (const Index input : relay.nodesOfKind(relay.entry, NodeKind::Input))
                inputs << relay.nodes[input].name;
            QCOMPARE(inputs, expected["inputs"].toArray());
            const bool hasGraph = members["graph"].isString();
            const auto holder =
                static_cast<Index>(names.indexOf(members[hasGraph ? "graph" : "parameters"].toString()));
            const containers::OpenedModule opened = moduleOf(archive, holder);
            QVERIFY(!hasGraph || opened.weights);
            QCOMPARE(qint64{(hasGraph ? opened.weights : opened.document)->records().count()},
                     expected["parameters"].toInteger());
            if (hasGraph) {
                QCOMPARE(operatorsOfModule(archive, holder), expected["graph_operators"].toObject());
                QCOMPARE(qint64{opened.document->records().count()}, expected["graph_nodes"].toInteger());
                ++graphs;
            }
        }
        QCOMPARE(paths.size(), 4);
        QCOMPARE(graphs, 2);
        const auto early = moduleOf(collectionAt(sharedPath("corpus/faults/files/early_mlf.tar")), 0);
        QCOMPARE(filledInputs(early.document), 1);
    }

    void corpusArchivesOfTvmcEqualTheirTwins()
    {
        REQUIRE_CORPUS();
        const QString corpus = sharedPath("corpus/relay") + '/';
        QCOMPARE(filesBelow(corpus + "archives", "*").size(), 3);
        for (const QString name : {"onnx_resnet", "onnx_mlp_mixer"}) {
            const auto archive = collectionAt(corpus + "archives/" + name + ".model.tar");
            const DocumentPtr twin = openWithCompanions(corpus + "nets/" + name + ".json");
            QCOMPARE(moduleNames(archive), QStringList{"model.json"});
            QCOMPARE(drawn(moduleOf(archive, 0).document).operatorCounts(), drawn(twin).operatorCounts());
            QVERIFY(filledInputs(twin) > 0);
            QCOMPARE(filledInputs(moduleOf(archive, 0).document), filledInputs(twin));
        }
        const auto package = moduleOf(collectionAt(corpus + "archives/onnx_resnet.package.tar"), 0);
        QCOMPARE(package.document->formatId(), "tvm-graph");
        QCOMPARE(filledInputs(package.document), qint64{package.weights->records().count()});
    }
};

IRSCOPE_SUITE(ArchivesTest)
#include "tst_archives.moc"
