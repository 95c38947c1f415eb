#include "model/catalog/routes.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// Which parameters are weights, where the file has no values for them.
class WeightRolesTest : public QObject {
    Q_OBJECT

    static DocumentPtr layer()
    {
        return documentOf(QByteArray(R"(def @main(%x: Tensor[(1, 4), float32], %w: Tensor[(3, 4), float32],
                %bias: Tensor[(3), float32], %skip: Tensor[(1, 3), float32], %mask: Tensor[(3), float32]) {
            %0 = nn.dense(%x, %w, units=3);
            %1 = add(%0, %bias);
            %2 = add(%0, %skip);
            %3 = nn.relu(%1);
            (%2, add(%3, %mask))
        })"));
    }

    static DocumentPtr asRelax(const DocumentPtr& relay)
    {
        return convertedTo("upgrade", relay, {{"to", "0.26"}}).outputs.at(0).document;
    }

    static QStringList weightNamesOf(const DocumentPtr& document)
    {
        const SnapshotPtr snapshot = snapshotOf(document);
        QStringList names;
        for (const Node& node : snapshot->graph.nodes) {
            if (node.isWeight)
                names << node.name;
        }
        names.sort();
        return names;
    }

private Q_SLOTS:
    void aLayerOfGeneralOperatorsHasWeights()
    {
        QCOMPARE(weightNamesOf(layer()), (QStringList{"bias", "w"}));
        QCOMPARE(weightNamesOf(asRelax(layer())), (QStringList{"bias", "w"}));
    }

    void marvellAsksForTheirValues()
    {
        const DocumentPtr relax = asRelax(layer());
        VERIFY_CONTAINS(failureOf([&] { convertedTo("marvell", relax); }), "the model lacks the values of 2 weights");
    }
};

IRSCOPE_SUITE(WeightRolesTest)
#include "tst_weight_roles.moc"
