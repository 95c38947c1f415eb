#pragma once

#include <QByteArrayList>

namespace irscope::test {

/// Writes a table of the classic layout. Only the fields that drawing needs are given.
class Program {
public:
    int add(const QByteArray& type, const QList<std::pair<QByteArray, int>>& fields = {})
    {
        QByteArrayList members;
        for (const auto& [name, value] : fields)
            members << '"' + name + "\":\"" + QByteArray::number(value) + '"';
        return raw(type, R"("attrs":{)" + members.join(',') + '}');
    }
    int leaf(const QByteArray& type, const QByteArray& text) { return raw(type, R"("repr_str":")" + text + '"'); }
    int list(const QList<int>& items, const QByteArray& type = "Array")
    {
        QByteArrayList texts;
        for (const int item : items)
            texts << QByteArray::number(item);
        return raw(type, R"("data":[)" + texts.join(',') + ']');
    }
    int string(const QByteArray& text) { return leaf("runtime.String", text); }
    int variable(const QByteArray& name)
    {
        return add("relay.Var", {{"vid", add("relay.Id", {{"name_hint", string(name)}})}});
    }
    int call(int callee, const QList<int>& arguments)
    {
        return add("relay.Call", {{"op", callee}, {"args", list(arguments)}});
    }
    int call(const QByteArray& op, const QList<int>& arguments) { return call(leaf("Op", op), arguments); }
    int function(const QList<int>& parameters, int body)
    {
        return add("relay.Function", {{"params", list(parameters)}, {"body", body}});
    }
    int raw(const QByteArray& type, const QByteArray& members)
    {
        m_records += R"(,{"type_key":")" + type + "\"," + members + '}';
        return m_count++;
    }
    QByteArray bytes(int root) const
    {
        return R"({"root":)" + QByteArray::number(root) + R"(,"nodes":[{"type_key":""})" + m_records
               + R"(],"attrs":{"tvm_version":"0.19.0"}})";
    }

private:
    QByteArray m_records;
    int m_count = 1;
};

/// `y = exp(x)` in the types of TVM 0.26, as a release without a schema might save it. No TVM wrote it.
constexpr const char* kUnifiedTypes = R"({"root_index":21,"metadata":{"tvm_version":"0.27.0"},"nodes":[{"type":"None"},
    {"type":"ir.PrimType","data":{"span":0,"dtype":"int64"}},
    {"type":"ffi.String","data":"n"},
    {"type":"ir.Var","data":{"span":0,"ty":1,"name":2}},
    {"type":"ir.IntImm","data":{"span":0,"ty":1,"value":4}},
    {"type":"ffi.Array","data":[3,4]},
    {"type":"relax.expr.ShapeExpr","data":{"span":0,"ty":0,"values":5}},
    {"type":"ir.PrimType","data":{"span":0,"dtype":"float32"}},
    {"type":"relax.TensorType","data":{"span":0,"shape":6,"dtype":7,"vdevice":0,"ndim":2}},
    {"type":"ffi.String","data":"x"},
    {"type":"ir.Var","data":{"span":0,"ty":8,"name":9}},
    {"type":"ffi.Array","data":[10]},
    {"type":"ffi.String","data":"y"},
    {"type":"relax.expr.DataflowVar","data":{"span":0,"ty":8,"name":12}},
    {"type":"ir.Op","data":"relax.exp"},
    {"type":"ir.Call","data":{"span":0,"ty":8,"op":14,"args":11,"attrs":0}},
    {"type":"relax.expr.VarBinding","data":{"span":0,"var":13,"value":15}},
    {"type":"ffi.Array","data":[16]},
    {"type":"relax.expr.DataflowBlock","data":{"bindings":17,"span":0}},
    {"type":"ffi.Array","data":[18]},
    {"type":"relax.expr.SeqExpr","data":{"span":0,"ty":8,"blocks":19,"body":13}},
    {"type":"relax.expr.Function","data":{"span":0,"ty":0,"attrs":0,"params":11,"body":20,"ret_ty":8}}]})";

} // namespace irscope::test
