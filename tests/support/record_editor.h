#pragma once

#include "tests/support/json_documents.h"

namespace irscope::test {

/// Edits a file of TVM's JSON. Records may be shared, so one is copied before it is changed.
class RecordEditor {
public:
    explicit RecordEditor(const QString& path)
        : m_root(jsonFile(path))
        , m_records(m_root["nodes"].toArray())
    {
    }

    QJsonObject at(Index record) const { return m_records[record].toObject(); }
    QString field(Index record, const QString& name) const { return at(record)["attrs"].toObject()[name].toString(); }
    Index child(Index record, const QString& name) const { return field(record, name).toUInt(); }
    QJsonArray items(Index record) const { return at(record)["data"].toArray(); }
    std::vector<Index> ofType(const QString& key) const
    {
        std::vector<Index> found;
        for (Index record = 0; record < m_records.size(); ++record) {
            if (at(record)["type_key"] == key)
                found.push_back(record);
        }
        return found;
    }
    std::vector<Index> callsOf(const QString& op) const
    {
        std::vector<Index> calls = ofType("relay.Call");
        std::erase_if(calls, [&](Index call) { return at(child(call, "op"))["repr_str"] != op; });
        return calls;
    }

    Index add(const QJsonValue& record)
    {
        m_records << record;
        return static_cast<Index>(m_records.size() - 1);
    }
    void set(Index record, const QString& path, const QJsonValue& value)
    {
        m_records[record] = withValueAt(at(record), path, value);
    }
    void setField(Index record, const QString& name, const QString& text) { set(record, "attrs/" + name, text); }
    /// Gives the record its own copy of what the field refers to.
    Index ownChild(Index record, const QString& name)
    {
        const Index copy = add(at(child(record, name)));
        setField(record, name, QString::number(copy));
        return copy;
    }
    void setAttribute(Index call, const QString& name, const QString& text)
    {
        setField(ownChild(call, "attrs"), name, text);
    }
    void setOperator(Index call, const QString& op) { set(ownChild(call, "op"), "repr_str", op); }

    /// With its header. The elements are last.
    QByteArray constantBytes(Index constant) const
    {
        return QByteArray::fromBase64(m_root["b64ndarrays"][child(constant, "data")].toString().toLatin1());
    }
    void setConstantBytes(Index constant, const QByteArray& bytes)
    {
        m_root = withValueAt(m_root, "b64ndarrays/" + field(constant, "data"), QString(bytes.toBase64())).toObject();
    }

    QByteArray bytes() const
    {
        return QJsonDocument(withValueAt(m_root, "nodes", m_records).toObject()).toJson(QJsonDocument::Compact);
    }

private:
    QJsonObject m_root;
    QJsonArray m_records;
};

inline SnapshotPtr snapshotOf(const RecordEditor& editor)
{
    return snapshotOf(editor.bytes());
}

} // namespace irscope::test
