#include "views/panels/empty_note.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QAbstractItemView>
#include <QHeaderView>
#include <QLabel>
#include <QVBoxLayout>

namespace irscope {

void sayWhenEmpty(QAbstractItemView& view, const QString& text)
{
    static const QString kName = u"Empty note"_s;
    if (auto* existing = view.findChild<QLabel*>(kName))
        return existing->setText(text);
    QLabel* note = plainLabel(text);
    note->setObjectName(kName);
    note->setAlignment(Qt::AlignCenter);
    note->setWordWrap(true);
    note->setForegroundRole(QPalette::PlaceholderText);
    (new QVBoxLayout(view.viewport()))->addWidget(note);

    const auto refresh = [note, &view] {
        const bool isEmpty = view.model()->rowCount() == 0;
        note->setVisible(isEmpty);
        for (QHeaderView* header : view.findChildren<QHeaderView*>(Qt::FindDirectChildrenOnly)) {
            if (header->orientation() == Qt::Horizontal)
                header->setVisible(!isEmpty);
        }
    };
    // Queued, since a tree that is being destroyed still resets its model.
    QObject::connect(view.model(), &QAbstractItemModel::modelReset, note, refresh, Qt::QueuedConnection);
    QObject::connect(view.model(), &QAbstractItemModel::rowsInserted, note, refresh, Qt::QueuedConnection);
    refresh();
}

} // namespace irscope
