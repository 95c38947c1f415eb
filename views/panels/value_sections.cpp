#include "views/panels/value_sections.h"

#include "model/core/text.h"
#include "model/verify/runnable.h"
#include "views/panels/aligned_page.h"
#include "views/panels/rich_text.h"

#include <QLocale>
#include <QUrl>

namespace irscope {
namespace {

constexpr QLatin1StringView kHistogramScheme("histogram");
constexpr std::size_t kMostTensorsShown = 8;
constexpr qsizetype kFirstElementsShown = 8;

QString roundedText(double number, bool isFloat)
{
    return QString::number(number, 'g', isFloat ? 4 : 16);
}

QString valueRow(const QString& name, const QString& html)
{
    return u"<tr><td width=\"%1%\" class=dim>%2</td><td>%3</td></tr>"_s.arg(QString::number(kNameColumnPercent), name,
                                                                            html);
}

/// A tensor of a node's value, with a name if it needs one.
struct ShownTensor {
    Index node;
    std::size_t field;
    QString name;
};

QString tensorHtml(const RunResult& run, const ShownTensor& shown)
{
    const ValueSummary& value = run.summaries[shown.node][shown.field];
    const TensorStatistics& statistics = value.statistics;
    const bool isFloat = value.type.dtype.isFloat();
    const auto share = [&](std::int64_t count) {
        return u"%1 of %2"_s.arg(QLocale().toString(qint64{count}), QLocale().toString(qint64{statistics.count}));
    };
    QString html = u"<table width=100% cellspacing=0>"_s
                   + valueRow(shown.name.isEmpty() ? u"type"_s : u"<b>%1</b>"_s.arg(htmlText(shown.name)),
                              htmlText(value.type.text()));
    if (statistics.nans)
        html += valueRow(u"<b class=bad>NaN</b>"_s, u"<b class=bad>%1</b>"_s.arg(share(statistics.nans)));
    if (statistics.infinities)
        html += valueRow(u"<b class=bad>infinite</b>"_s, u"<b class=bad>%1</b>"_s.arg(share(statistics.infinities)));
    if (const auto& finite = statistics.finite) {
        html += valueRow(u"range"_s, u"%1 to %2"_s.arg(roundedText(finite->minimum, isFloat),
                                                       roundedText(finite->maximum, isFloat)));
        html += valueRow(u"mean"_s,
                         u"%1 ± %2"_s.arg(roundedText(finite->mean, true), roundedText(finite->deviation, true)));
    }
    if (statistics.zeros)
        html += valueRow(u"zeros"_s, share(statistics.zeros));
    html += u"</table>"_s;
    if (statistics.finite && statistics.finite->minimum < statistics.finite->maximum) {
        html += u"<p><img src=\"%1:%2/%3\" width=%4 height=%5></p>"_s.arg(kHistogramScheme)
                    .arg(shown.node)
                    .arg(shown.field)
                    .arg(kInspectorHistogramSize.width())
                    .arg(kInspectorHistogramSize.height());
    }
    QStringList first = value.firstElements.mid(0, kFirstElementsShown);
    if (first.size() < statistics.count)
        first << u"…"_s;
    return html + u"<p class=elements>%1</p>"_s.arg(htmlText(first.join(u", "_s)));
}

QString tensorsHtml(const QString& title, const RunResult& run, const std::vector<ShownTensor>& tensors)
{
    QString html = u"<h3>%1</h3>"_s.arg(title);
    for (std::size_t position = 0; position < std::min(tensors.size(), kMostTensorsShown); ++position)
        html += tensorHtml(run, tensors[position]);
    if (tensors.size() > kMostTensorsShown)
        html += u"<p class=dim>and %1 more</p>"_s.arg(tensors.size() - kMostTensorsShown);
    return html;
}

} // namespace

QString nodeValuesSection(const RunResult& run, Index node)
{
    std::vector<ShownTensor> tensors;
    const std::size_t count = run.summaries[node].size();
    tensors.reserve(count);
    for (std::size_t field = 0; field < count; ++field)
        tensors.push_back({node, field, count > 1 ? u"result %1"_s.arg(field) : QString()});
    return count ? tensorsHtml(u"IN THIS RUN"_s, run, tensors) : QString();
}

QString runSection(const RunResult& run, const Graph& graph)
{
    std::vector<ShownTensor> tensors;
    for (const Index node : graph.nodesOf[graph.entry]) {
        for (std::size_t field = 0; graph.nodes[node].kind == NodeKind::Output && field < run.summaries[node].size();
             ++field)
            tensors.push_back(
                {node, field,
                 tensors.size() < run.outputs.size() ? run.outputs[tensors.size()].name : outputName(tensors.size())});
    }
    QString html = tensorsHtml(u"RESULTS OF THIS RUN"_s, run, tensors);
    for (const Diagnostic& note : run.notes)
        html += u"<p class=dim>%1</p>"_s.arg(htmlText(sentence(note.message)));
    return html;
}

const TensorStatistics::Histogram* histogramAt(const RunResult& run, const QUrl& image)
{
    const std::size_t node = image.path().section(u'/', 0, 0).toUInt();
    const std::size_t field = image.path().section(u'/', 1).toUInt();
    if (image.scheme() != kHistogramScheme || node >= run.summaries.size() || field >= run.summaries[node].size())
        return nullptr;
    return &run.summaries[node][field].statistics.histogram;
}

} // namespace irscope
