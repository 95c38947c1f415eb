#include "views/panels/welcome_page.h"

#include "model/catalog/catalog.h"
#include "model/catalog/collections.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QFileInfo>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>
#include <QVBoxLayout>

namespace irscope {
namespace {

constexpr int kColumnWidth = 760;
constexpr int kMostRecentShown = 7;

QLabel* centredLabel(const QString& text, double size, QPalette::ColorRole role)
{
    QLabel* label = plainLabel(text);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * size);
    label->setFont(font);
    label->setAlignment(Qt::AlignCenter);
    label->setWordWrap(true);
    label->setForegroundRole(role);
    return label;
}

} // namespace

WelcomePage::WelcomePage(const QList<Sample>& samples, QWidget* parent)
    : QWidget(parent)
    , m_dropZone(new QWidget)
    , m_recent(new QWidget)
{
    QStringList names;
    for (const Format& format : formats())
        names << QString(format.name).replace(u' ', QChar::Nbsp);
    for (const auto& container : containerNames())
        names << container.second.section(u" ("_s, 0, 0).replace(u' ', QChar::Nbsp);
    auto* logo = new QLabel;
    logo->setPixmap(themedIcon(u"irscope"_s).pixmap(QSize(64, 64), devicePixelRatio()));
    auto* browse = new QPushButton(themedIcon(u"open"_s), u" Open a file…"_s);
    browse->setMinimumSize(browse->sizeHint() + QSize(24, 8));
    connect(browse, &QPushButton::clicked, this, &WelcomePage::browseRequested);
    auto* zone = new QVBoxLayout(m_dropZone);
    zone->setContentsMargins(40, 26, 40, 26);
    zone->setSpacing(10);
    zone->addWidget(logo, 0, Qt::AlignCenter);
    zone->addWidget(centredLabel(u"Drop a model here"_s, 1.9, QPalette::WindowText));
    zone->addWidget(centredLabel(u"to read it, or to convert it and learn whether it still computes the same"_s, 1.1,
                                 QPalette::WindowText));
    zone->addWidget(centredLabel(names.join(u" · "_s), 1, QPalette::PlaceholderText));
    zone->addWidget(browse, 0, Qt::AlignCenter);

    auto* sampleList = new QWidget;
    fillList(sampleList, u"Or try a sample"_s, samples);
    auto* lists = new QHBoxLayout;
    lists->addWidget(sampleList, 1, Qt::AlignTop);
    lists->addWidget(m_recent, 1, Qt::AlignTop);
    auto* column = new QWidget;
    column->setMaximumWidth(kColumnWidth);
    auto* rows = new QVBoxLayout(column);
    rows->addStretch(2);
    rows->addWidget(m_dropZone);
    rows->addSpacing(10);
    rows->addLayout(lists);
    rows->addStretch(3);
    (new QHBoxLayout(this))->addWidget(column);
}

void WelcomePage::setRecentFiles(const QStringList& paths)
{
    QList<Sample> files;
    for (const QString& path : paths.mid(0, kMostRecentShown))
        files.push_back({path, path.section(u'/', -3)});
    fillList(m_recent, u"Recent files"_s, files);
    m_recent->setVisible(!files.isEmpty());
}

void WelcomePage::fillList(QWidget* list, const QString& title, const QList<Sample>& files)
{
    for (QWidget* old : list->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        old->hide();
        old->deleteLater(); // one of them may be handling its click
    }
    QLayout* layout = list->layout() ? list->layout() : new QVBoxLayout(list);
    layout->setSpacing(1);
    auto* heading = new QLabel(u"<b>%1</b>"_s.arg(title));
    heading->setMargin(5);
    layout->addWidget(heading);
    for (const Sample& file : files) {
        auto* button = new QToolButton;
        const QString text = fontMetrics().elidedText(printable(file.title), Qt::ElideLeft, kColumnWidth / 2 - 70);
        button->setText(u' ' + menuText(text));
        button->setObjectName(QFileInfo(file.path).fileName());
        button->setIcon(themedIcon(u"file"_s));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setAutoRaise(true);
        button->setCursor(Qt::PointingHandCursor);
        if (!file.path.startsWith(u':'))
            button->setToolTip(plainToolTip({file.path}));
        connect(button, &QToolButton::clicked, this, [this, path = file.path] { Q_EMIT fileChosen(path); });
        layout->addWidget(button);
    }
}

void WelcomePage::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.canvas);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.border, 1.5, Qt::DashLine));
    painter.setBrush(theme.box);
    painter.drawRoundedRect(QRect(m_dropZone->mapTo(this, QPoint()), m_dropZone->size()), 12, 12);
}

} // namespace irscope
