#include "views/panels/keys_dialog.h"

#include "model/core/source.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QJsonArray>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace irscope {

void showKeys(QWidget& window)
{
    QString html = u"<table cellpadding=3>"_s;
    for (const QJsonValue row : jsonResource(u":/help/keys.json"_s).array())
        html +=
            u"<tr><td><b>%1</b></td><td>%2</td></tr>"_s.arg(htmlText(row[0].toString()), htmlText(row[1].toString()));
    auto* dialog = new QDialog(&window);
    dialog->setWindowTitle(u"Mouse and Keys"_s);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* page = new QTextBrowser;
    page->setAccessibleName(dialog->windowTitle());
    page->setHtml(html + u"</table>"_s);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* layout = new QVBoxLayout(dialog);
    layout->addWidget(page);
    layout->addWidget(buttons);
    dialog->resize(QSize(780, 760).boundedTo(window.size() * 0.9));
    dialog->open();
}

} // namespace irscope
