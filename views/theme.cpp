#include "views/theme.h"

#include "model/core/text.h"

#include <QFile>
#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>

namespace irscope {
namespace {

class ThemedIconEngine : public QIconEngine {
public:
    explicit ThemedIconEngine(QByteArray svg)
        : m_svg(std::move(svg))
    {
    }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const auto group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
        const QColor color = QGuiApplication::palette().color(group, QPalette::ButtonText);
        QRect square(0, 0, std::min(rect.width(), rect.height()), std::min(rect.width(), rect.height()));
        square.moveCenter(rect.center());
        QSvgRenderer(QByteArray(m_svg).replace("currentColor", color.name().toLatin1())).render(painter, square);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }

    QIconEngine* clone() const override { return new ThemedIconEngine(m_svg); }

private:
    QByteArray m_svg;
};

} // namespace

const Theme& Theme::light()
{
    static const Theme theme{.canvas = 0xf4f5f7,
                             .box = 0xffffff,
                             .border = 0xb4bac4,
                             .text = 0x1c2128,
                             .dimText = 0x5f6875,
                             .edge = 0x69727f,
                             .accent = 0x1a6fe0,
                             .inputFill = 0xe1f3e6,
                             .inputBorder = 0x3c8f58,
                             .outputFill = 0xfdeedb,
                             .outputBorder = 0xc0771c,
                             .error = 0xc22f2f,
                             .warning = 0x9a6200,
                             .added = 0x1d7a3d};
    return theme;
}

const Theme& Theme::dark()
{
    static const Theme theme{.canvas = 0x1e2127,
                             .box = 0x2c313a,
                             .border = 0x4d5563,
                             .text = 0xe4e7ec,
                             .dimText = 0x9da6b4,
                             .edge = 0x8993a3,
                             .accent = 0x66abff,
                             .inputFill = 0x213a2b,
                             .inputBorder = 0x5cb87c,
                             .outputFill = 0x43331d,
                             .outputBorder = 0xdd9c48,
                             .error = 0xff8080,
                             .warning = 0xe8b451,
                             .added = 0x6fd392};
    return theme;
}

const Theme& Theme::of(const QPalette& palette)
{
    return palette.color(QPalette::Window).lightness() < 128 ? dark() : light();
}

QPalette applicationPalette(bool isDark)
{
    const Theme& theme = isDark ? Theme::dark() : Theme::light();
    const QColor window = isDark ? 0x2a2e36 : 0xeceef1;
    QPalette palette(isDark ? QColor(0x363b45) : window, window);
    palette.setColor(QPalette::Base, isDark ? 0x22262d : 0xffffff);
    palette.setColor(QPalette::AlternateBase, isDark ? 0x282c34 : 0xf6f7f9);
    palette.setColor(QPalette::Highlight, isDark ? 0x2f66b0 : 0x1a6fe0);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, theme.accent);
    palette.setColor(QPalette::PlaceholderText, theme.dimText);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, isDark ? 0x6b7380 : 0x9aa1ac);
    }
    return palette;
}

QIcon themedIcon(const QString& name)
{
    QFile file(u":/icons/%1.svg"_s.arg(name));
    return file.open(QIODevice::ReadOnly) ? QIcon(new ThemedIconEngine(file.readAll())) : QIcon();
}

} // namespace irscope
