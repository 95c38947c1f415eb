#include "views/panels/empty_note.h"

#include "model/core/text.h"

#include <QAbstractItemView>
#include <QEvent>
#include <QLabel>

namespace irscope {
namespace {

constexpr QLatin1StringView kEmptyNoteName("Empty note");

/// Covers the view with its header, whose columns so keep their widths.
class EmptyViewCover : public QLabel {
public:
    explicit EmptyViewCover(QAbstractItemView& view)
        : QLabel(&view)
    {
        setObjectName(kEmptyNoteName);
        setTextFormat(Qt::PlainText);
        setAlignment(Qt::AlignCenter);
        setWordWrap(true);
        setMargin(12);
        setBackgroundRole(QPalette::Base);
        setForegroundRole(QPalette::PlaceholderText);
        setAutoFillBackground(true);
        setGeometry(view.rect());
        view.installEventFilter(this);
        const auto refresh = [this, model = view.model()] { setVisible(model->rowCount() == 0); };
        // Queued, since a tree that is being destroyed still resets its model.
        connect(view.model(), &QAbstractItemModel::modelReset, this, refresh, Qt::QueuedConnection);
        connect(view.model(), &QAbstractItemModel::rowsInserted, this, refresh, Qt::QueuedConnection);
        refresh();
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* change) override
    {
        if (change->type() == QEvent::Resize)
            setGeometry(parentWidget()->rect());
        return false;
    }
};

} // namespace

void sayWhenEmpty(QAbstractItemView& view, const QString& text)
{
    auto* note = view.findChild<QLabel*>(kEmptyNoteName);
    (note ? note : new EmptyViewCover(view))->setText(text);
}

} // namespace irscope
