#include "model/formats/tbe/attribute_types.h"
#include "tests/model/tbe/tbe_support.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace irscope;
using namespace irscope::tbe;
using namespace irscope::test;

namespace {

using List = AttributeValue::List;

TensorRequests tensorsOf(const QJsonValue& list)
{
    TensorRequests tensors;
    for (const QJsonValue json : list.toArray()) {
        TensorRequest one{.dtype = json["dtype"_L1].toString(),
                          .format = json["format"_L1].toString(),
                          .groups = json["groups"_L1].toInt(1),
                          .producer = json["name"_L1].toString(),
                          .outputIndex = static_cast<Index>(json["output_index"_L1].toInt())};
        for (const QJsonValue extent : json["ori_shape"_L1].toArray())
            one.shape.push_back(extent.toInteger());
        if (json["const_value"_L1].isArray())
            one.constant = std::get<List>(valueOf(json["const_value"_L1]).value);
        tensors.emplace_back(one);
    }
    return tensors;
}

/// From a vector or an .expect.json file.
KernelRequest requestOf(const QJsonValue& expected)
{
    const QJsonValue json = expected["request"_L1];
    KernelRequest request{.deviceId = static_cast<std::uint32_t>(json["device_id"_L1].toInt()),
                          .modulePath = json["py_module_path"_L1].toString(),
                          .rule = expected["hash_rule"_L1] == "A"_L1 ? HashRule::A : HashRule::B,
                          .isPrebuilt = json["prebuilt"_L1].toBool()};
    for (const QJsonValue item : json["nodes"_L1].toArray()) {
        NodeRequest one = node(item["op"_L1].toString(), item["name"_L1].toString(), tensorsOf(item["inputs"_L1]),
                               tensorsOf(item["outputs"_L1]));
        one.isDynamicImplementation = item["is_dynamic_impl"_L1].toBool();
        const QJsonObject attributes = item["attrs"_L1].toObject();
        for (const QString& name : attributes.keys())
            one.attributes.push_back({name, valueOf(attributes[name])});
        request.nodes.push_back(one);
    }
    return request;
}

/// Without what comes from the toolchain or from the model around the kernel.
QJsonArray comparable(const QJsonArray& entries)
{
    QJsonArray result;
    for (const QJsonValue item : entries) {
        QJsonObject entry = item.toObject();
        entry.remove("pattern"_L1);
        entry.remove("ori_name"_L1);
        result.append(entry);
    }
    return result;
}

CreatedKernel kernelWith(const AttributeSpec& spec, const AttributeValue& value)
{
    const OperatorSpec op{.name = u"Probe"_s, .type = u"Probe"_s, .functionName = u"probe"_s, .attributes = {spec}};
    return createKernel({{{.op = &op, .name = u"probe"_s, .attributes = {{spec.name, value}}}}});
}

QString attrDescOf(const CreatedKernel& kernel)
{
    return QString::fromStdString(kernel.hashInput).section(u"\"attr_desc\":["_s, 1).section(u"],\"attrs\""_s, 0, 0);
}

QString fieldOfEach(const QJsonValue& list, const char* key)
{
    QStringList values;
    for (const QJsonValue item : list.toArray())
        values << compact(item[QLatin1StringView(key)]);
    return values.join(u' ');
}

} // namespace

class TestTbeCreator : public QObject {
    Q_OBJECT

    const QJsonObject m_vectors = jsonFile(fixturePath(u"tbe/vectors.json"_s));

private slots:
    void hashesEqualThoseOfLibstdcxx()
    {
        QCOMPARE(m_vectors["string_hash"_L1].toArray().size(), 7);
        for (const QJsonValue vector : m_vectors["string_hash"_L1].toArray())
            QCOMPARE(QString::number(hashBytes(vector["text"_L1].toString().toStdString())),
                     vector["hash"_L1].toString());
    }

    void floatsHaveTheDigitsOfNlohmannJson()
    {
        QCOMPARE(m_vectors["floats"_L1].toArray().size(), 11);
        for (const QJsonValue vector : m_vectors["floats"_L1].toArray())
            QCOMPARE(attrDescOf(kernelWith({u"a"_s, u"float32"_s}, {vector["float32"_L1].toString().toDouble()})),
                     vector["dump"_L1].toString());
    }

    void reproducesTheHashesOfMindSporesUnitTest()
    {
        QCOMPARE(m_vectors["kernels"_L1].toArray().size(), 4);
        for (const QJsonValue vector : m_vectors["kernels"_L1].toArray()) {
            const CreatedKernel kernel = createKernel(requestOf(vector));
            QCOMPARE(QString::fromStdString(kernel.hashInput), vector["hash_input"_L1].toString());
            QCOMPARE(QString::number(kernel.hash), vector["hash"_L1].toString());
            QCOMPARE(kernel.name, vector["name"_L1].toString());
            QVERIFY(isSound(*documentOf(kernel.json)));
        }
    }

    void reproducesRealKernels()
    {
        REQUIRE_CORPUS();
        int reproduced = 0;
        for (const QString& path : filesBelow(sharedPath(u"corpus/tbe"_s), u"*.info"_s)) {
            const QJsonObject expected = jsonFile(path + u".expect.json"_s);
            if (!expected.contains("request"_L1))
                continue;
            // Rule B does not hash output_data_desc, so its requests leave the form open.
            KernelRequest request = requestOf(expected);
            if (request.rule == HashRule::B)
                request.isPrebuilt = !compact(entriesOf(fileBytes(path)).last().toObject().value("output_data_desc"_L1))
                                          .contains(u"valid:"_s);
            const CreatedKernel kernel = createKernel(request);
            QCOMPARE(kernel.name, expected["name"_L1].toString());
            QCOMPARE(QString::number(kernel.hash), expected["hash"_L1].toString());
            QCOMPARE(compact(comparable(entriesOf(kernel.json))), compact(comparable(entriesOf(fileBytes(path)))));
            ++reproduced;
        }
        QCOMPARE(reproduced, 20);
    }

    void writesTheSameBytesAsMindSpore()
    {
        REQUIRE_CORPUS();
        const QString path = sharedPath(u"corpus/tbe/cast_13206304444668024506_0.info"_s);
        QCOMPARE(createKernel(requestOf(jsonFile(path + u".expect.json"_s))).json,
                 fileBytes(path).replace("\"job_id\": 2157", "\"job_id\": 1").replace("ElemWise", "Opaque"));
    }

    void everyAttributeTypeIsWrittenAndReadBack()
    {
        const std::vector<std::pair<AttributeValue, QString>> scalars{
            {{std::int8_t{-128}}, u"-128"_s},
            {{std::uint8_t{255}}, u"255"_s},
            {{std::int16_t{-32768}}, u"-32768"_s},
            {{std::uint16_t{65535}}, u"65535"_s},
            {{std::int32_t{-7}}, u"-7"_s},
            {{std::uint32_t{4294967295}}, u"4294967295"_s},
            {{std::numeric_limits<std::int64_t>::min()}, u"-9223372036854775808"_s},
            {{std::numeric_limits<std::uint64_t>::max()}, u"18446744073709551615"_s},
            {{0.1F}, u"0.10000000149011612"_s},
            {{0.1}, u"0.1"_s},
            {{true}, u"true"_s},
            {{u"é\""_s}, u"\"é\\\"\""_s}};
        auto cases = scalars;
        for (const auto& [value, text] : scalars)
            cases.emplace_back(AttributeValue{List{value, value}}, u"[%1,%1]"_s.arg(text));
        for (const std::size_t list : {18, 20})
            cases.emplace_back(AttributeValue{List(1, cases[list].first)}, u"[%1]"_s.arg(cases[list].second));

        QCOMPARE(attributeTypes().size(), 26);
        QCOMPARE(attributeTypes()[9], u"double"_s);
        QCOMPARE(attributeTypes()[19], u"list_uint64"_s);
        QCOMPARE(attributeTypes()[25], u"list_list_float"_s);
        for (qsizetype type = 0; type < 26; ++type) {
            const auto& [value, text] = cases[type];
            const CreatedKernel kernel = kernelWith({u"a"_s, attributeTypes()[type]}, value);
            QCOMPARE(attrDescOf(kernel), text);
            QCOMPARE(entriesOf(kernel.json)[0]["attrs"_L1][0]["dtype"_L1].toString(), attributeTypes()[type]);
            const DocumentPtr document = documentOf(kernel.json);
            QVERIFY(isSound(*document));
            const Graph graph = drawn(document);
            const AttributeValue& read = graph.attributesOf(graph.nodes[0])[0].value;
            QCOMPARE(read.typeName(), value.typeName());
            QCOMPARE(read.text(), value.text());
        }
    }

    void attributesFollowMindSporesHabits()
    {
        QCOMPARE(attrDescOf(kernelWith({u"a"_s, u"list_int32"_s}, {3})), u"[3]"_s);
        QCOMPARE(attrDescOf(kernelWith({u"a"_s, u"int32"_s}, {std::int64_t{1} << 40})), u"1099511627776"_s);
        QCOMPARE(attrDescOf(kernelWith({u"a"_s, u"str"_s}, {u"FracZ"_s})), u"\"FRACTAL_Z\""_s);
        QCOMPARE(attrDescOf(kernelWith({u"a"_s, u"int32"_s, {5}}, {})), u"5"_s);

        const QJsonValue unset = entriesOf(kernelWith({u"a"_s, u"int32"_s}, {}).json)[0];
        QCOMPARE(compact(unset["attrs"_L1]), u"[{name:a,valid:false}]"_s);
        QVERIFY(unset["attr_desc"_L1].isUndefined());
        const QJsonValue reference = entriesOf(kernelWith({u"isRef"_s, u"bool"_s}, {true}).json)[0];
        QCOMPARE(reference["attrs"_L1].toArray().size(), 1);
        QVERIFY(reference["attr_desc"_L1].isUndefined());
    }

    void valuesThatDoNotFitAreRefused()
    {
        const std::vector<std::pair<QString, AttributeValue>> cases{
            {u"int8"_s, {128}},       {u"uint64"_s, {-1}},
            {u"int32"_s, {1.5}},      {u"float32"_s, {1e39}},
            {u"double"_s, {qQNaN()}}, {u"bool"_s, {1}},
            {u"str"_s, {1}},          {u"ATTR_MAX"_s, {1}},
            {u"int32"_s, {List{}}},   {u"list_list_int64"_s, {List(1, {1})}}};
        for (const auto& misfit : cases)
            QVERIFY2(failureOf([&] {
                         kernelWith({u"a"_s, misfit.first}, misfit.second);
                     }).startsWith(u"probe: the attribute \"a\" cannot be"_s),
                     qPrintable(misfit.first));

        NodeRequest transpose = node(u"TransposeNOD"_s, u"t"_s, {tensor({2, 3})}, {tensor({3, 2})});
        const auto create = [&] { createKernel({{transpose}}); };
        QCOMPARE(failureOf(create), u"t: the tensor \"perm\" is missing"_s);
        transpose.inputs.emplace_back(TensorRequest{u"float16"_s, u"ND"_s, {2}, 1, List{{1}, {0}}});
        QCOMPARE(failureOf(create), u"t: the constant \"perm\" cannot be written as float16"_s);
        transpose.inputs.emplace_back(tensor({1}));
        QCOMPARE(failureOf(create), u"t: 3 tensors do not fit in 2 slots"_s);
    }

    void deviceShapes()
    {
        QCOMPARE(deviceShape({}, u"ND"_s), Shape({1}));
        QCOMPARE(deviceShape({2, 17, 5, 7}, u"NC1HWC0"_s), Shape({2, 2, 5, 7, 16}));
        QCOMPARE(deviceShape({20, 3}, u"NC1HWC0"_s), Shape({1, 2, 3, 1, 16}));
        QCOMPARE(deviceShape({20, 3}, u"NC1HWC0"_s, 1, u"NC"_s), Shape({20, 1, 1, 1, 16}));
        QCOMPARE(deviceShape({64, 3, 7, 7}, u"FRACTAL_Z"_s), Shape({49, 4, 16, 16}));
        QCOMPARE(deviceShape({384, 1, 4, 4}, u"FRACTAL_Z"_s, 384), Shape({384, 1, 16, 16}));
        QCOMPARE(deviceShape({24, 4, 3, 3}, u"FRACTAL_Z"_s, 4), Shape({9, 2, 16, 16}));
        QCOMPARE(deviceShape({8, 33, 17}, u"FRACTAL_NZ"_s), Shape({8, 2, 3, 16, 16}));
        QCOMPARE(deviceShape({32}, u"FRACTAL_NZ"_s), Shape({32}));
        QVERIFY(!failureOf([] { deviceShape({5}, u"FRACTAL_NZ"_s); }).isEmpty());
        QVERIFY(!failureOf([] { deviceShape({1, 2, 3, 4, 5}, u"NC1HWC0"_s); }).isEmpty());
        QVERIFY(!failureOf([] { deviceShape({1, 1, 1LL << 40, 1LL << 40}, u"FRACTAL_Z"_s); }).isEmpty());
    }

    void dynamicSlotsAreNestedInASingleOperator()
    {
        TensorRequest flags = tensor({2});
        flags.dtype = u"bool"_s;
        const QJsonArray concat =
            entriesOf(createKernel({{node(u"Concat"_s, u"c"_s, {flags, flags}, {tensor({4})})}}).json);
        QCOMPARE(fieldOfEach(concat, "name"), u"input_values_dynamic c"_s);
        QCOMPARE(concat[1]["input_desc"_L1][0], concat[0]["output_desc"_L1]);
        QCOMPARE(fieldOfEach(concat[0]["output_desc"_L1], "name"), u"input_values_dynamic_0 input_values_dynamic_1"_s);
        QCOMPARE(fieldOfEach(concat[0]["output_desc"_L1], "dtype"), u"int8 int8"_s);

        KernelRequest split{{node(u"Split"_s, u"s"_s, {tensor({4})}, {tensor({2}), tensor({2})})}};
        const QJsonValue plain = entriesOf(createKernel(split).json)[1];
        QCOMPARE(fieldOfEach(plain["output_desc"_L1][0], "name"), u"output output"_s);
        QCOMPARE(compact(plain["output_data_desc"_L1]), u"[]"_s);
        split.isPrebuilt = true;
        QCOMPARE(fieldOfEach(entriesOf(createKernel(split).json)[1]["output_data_desc"_L1][0], "shape"), u"[2] [2]"_s);
    }

    void outputsWithSeveralUsersGainStubs()
    {
        TensorRequest shared = tensor({2});
        shared.hasSeveralUsers = true;
        const QJsonArray entries =
            entriesOf(createKernel({{node(u"Split"_s, u"s"_s, {tensor({4}, u"x"_s)}, {shared, tensor({2})}),
                                     node(u"Add"_s, u"a"_s, {tensor({2}, u"s"_s), tensor({2}, u"s"_s, 1)}, {shared})}})
                          .json);
        QCOMPARE(fieldOfEach(entries, "name"), u"x s_1 s a"_s);
        const QJsonValue outputs = entries[2]["output_desc"_L1];
        QCOMPARE(fieldOfEach(outputs, "name"), u"s s_1 s_2"_s);
        QCOMPARE(fieldOfEach(outputs, "output_index"), u"0 0 1"_s);
        QCOMPARE(fieldOfEach(outputs, "shape"), u"[2] [2] []"_s);
        QCOMPARE(outputs[2].toObject().size(), 12);
        QCOMPARE(entries[2]["output_data_desc"_L1].toArray().size(), 2);
        QCOMPARE(entries[3]["output_desc"_L1].toArray().size(), 1);
    }

    void aConvolutionFlattensTheDataOfAnAddition()
    {
        const auto image = [](const QString& producer) {
            TensorRequest result = tensor({1, 16, 4, 5}, producer);
            result.format = u"NC1HWC0"_s;
            return result;
        };
        const QJsonArray entries = entriesOf(
            createKernel(
                {{node(u"Conv2D"_s, u"c"_s, {image(u"x"_s), tensor({16, 16, 1, 1}, u"w"_s)}, {image({})}),
                  node(u"Add"_s, u"a"_s, {image(u"y"_s), image(u"z"_s)}, {image({})}),
                  node(u"AddN"_s, u"n"_s, {image(u"c"_s), image(u"a"_s), image(u"u"_s), image(u"v"_s)}, {image({})})}})
                .json);
        QCOMPARE(fieldOfEach(entries, "name"), u"x w optional_0 optional_1 y z u v c a n"_s);
        QJsonArray copies;
        for (const int entry : {4, 5, 6, 7})
            copies.append(entries[entry]["output_desc"_L1][0]);
        QCOMPARE(fieldOfEach(copies, "shape"), u"[1,1,20,16] [1,1,4,5,16] [1,1,20,16] [1,1,20,16]"_s);
        QCOMPARE(compact(entries[9]["input_desc"_L1][0]["shape"_L1]), u"[1,1,4,5,16]"_s);
        QCOMPARE(fieldOfEach(entries[10]["input_desc"_L1], "dyn_index"), u"0 1 2 3"_s);
    }
};

IRSCOPE_SUITE(TestTbeCreator)
#include "tst_tbe_creator.moc"
