#pragma once

#include "model/formats/tvm/json/ir_view.h"

#include <QHash>
#include <QStringList>

namespace irscope {

/// Writes TIR expressions and the values around them much as TVMScript does. What lies too deep or inside itself,
/// or comes after the budget is spent, is written as an ellipsis.
class TirWriter {
public:
    /// `budget` is about the number of characters to write. With `tellsApart`, variables of one name get numbers.
    TirWriter(const IrView& view, qsizetype budget, bool tellsApart)
        : m_view(view)
        , m_budget(budget)
        , m_tellsApart(tellsApart)
    {
    }

    bool isSpent() const { return m_budget <= 0; }
    void spend(qsizetype characters) { m_budget -= characters; }

    /// In brackets if it binds less tightly than `precedence`.
    QString text(Index record, int precedence = 0);
    QString childText(Index record, std::string_view field, int precedence = 0)
    {
        return text(m_view.child(record, field), precedence);
    }
    /// "a, b, c".
    QString joined(std::span<const Index> records);
    QString variable(Index record);
    /// "A[i, j]".
    QString access(Index record, std::string_view buffer, std::string_view indices);
    /// `(4, n), "float32"`, and the strides, offset and scope if they are not the usual ones.
    QString bufferArguments(Index buffer);
    /// `T.Name(field=value, ...)` for a record of any type, without its field `body`.
    QString generic(Index record);
    QString end(Index start, Index extent);

private:
    QString unguardedText(Index record, int precedence);
    QString operation(Index record, int precedence);
    QString number(Index record) const;
    QString map(Index record);
    QString call(Index record);
    QString range(Index record);

    const IrView& m_view;
    qsizetype m_budget;
    bool m_tellsApart;
    std::vector<Index> m_open; ///< the records that are being written, from the outermost
    QHash<Index, QString> m_names;
    QHash<QString, int> m_nameUses;
};

/// One line, such as "n * 4".
QString shortTirText(const IrView& view, Index record);
/// In double quotes, with escapes.
QString tirQuoted(QString text);

} // namespace irscope
