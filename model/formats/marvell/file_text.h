#pragma once

#include "model/core/tensor.h"
#include "model/formats/tvm/executor/node_list.h"

#include <QSet>

namespace irscope::marvell {

/// Indented by two spaces, as TVM writes the final files.
QByteArray indentedJson(const QJsonObject& root);
QByteArray indentedJson(const NodeList& graph, Progress& progress);

/// Writes what indentedJson() would, node by node. As one JSON value, the nodes would take several times the memory.
class NodesWriter {
public:
    void add(const QJsonObject& node);
    QByteArray text(QJsonObject rootWithoutNodes) &&;

private:
    QByteArray m_text;
};

/// Writes item by item, so that the weights are never held as one JSON value.
class ConstsWriter {
public:
    /// Returns the item without its data.
    QJsonObject add(const QString& name, const Tensor& tensor, const std::vector<std::int64_t>& shape = {});
    bool has(const QString& name) const { return m_names.contains(name); }
    QByteArray text() && { return std::move(m_text += "\n}\n"); }

private:
    QByteArray m_text = "{";
    QSet<QString> m_names;
};

} // namespace irscope::marvell
