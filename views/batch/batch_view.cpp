#include "views/batch/batch_view.h"

#include "model/catalog/catalog.h"
#include "model/core/natural_order.h"
#include "model/core/text.h"
#include "model/verify/verification.h"
#include "views/panels/conversion_dialog.h"
#include "views/panels/explanations.h"
#include "views/panels/rich_text.h"

#include <QActionGroup>
#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QProgressBar>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QTableView>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope {
namespace {

using State = BatchFile::State;

class NaturallySorted : public QSortFilterProxyModel {
public:
    explicit NaturallySorted(QObject* parent)
        : QSortFilterProxyModel(parent)
    {
        setDynamicSortFilter(false); // a row stays where it is while its status changes
    }

protected:
    bool lessThan(const QModelIndex& left, const QModelIndex& right) const override
    {
        return m_collator(left.data().toString(), right.data().toString());
    }

private:
    QCollator m_collator = naturalOrder();
};

QPushButton* button(const QString& text, const QString& tip)
{
    auto* made = new QPushButton(text);
    made->setObjectName(QString(text).remove(u'&').remove(u'…'));
    made->setToolTip(tip);
    made->setMinimumWidth(made->fontMetrics().horizontalAdvance(text + u"0000"_s));
    return made;
}

QString detailsOf(const BatchFile& file)
{
    static constexpr qsizetype kLongestDetails = 600;
    QString text = file.name + u": "_s + stateName(file.outcome.state) + u". "_s;
    if (file.outcome.state == State::Failed)
        text += causeFirst(file.outcome.cause);
    else if (!file.resultText().isEmpty())
        text += sentence(file.resultText());
    if (file.outcome.verdict == verdictName(Verification::Verdict::Agree))
        text += u' ' + sentence(file.outcome.verdictText);
    for (const Diagnostic& note : file.outcome.notes) {
        if (text.size() < kLongestDetails)
            text += u' ' + sentence(note.text());
    }
    return printable(elided(text, kLongestDetails));
}

} // namespace

BatchView::BatchView(QWidget* parent)
    : QWidget(parent)
    , m_sorted(new NaturallySorted(this))
    , m_rows(new QTableView)
    , m_conversionMenu(new QMenu(this))
    , m_conversionChoices(new QActionGroup(this))
    , m_addFiles(button(u"&Add files…"_s, u"Files can be dropped here too"_s))
    , m_addFolder(button(u"Add fol&der…"_s, u"Add all the files below a folder"_s))
    , m_conversion(button(u"Co&nversion"_s, u"Choose the conversion of the selected rows"_s))
    , m_options(button(u"O&ptions"_s, u"Set a conversion's options for all its rows"_s))
    , m_open(button(u"Show chan&ges"_s, u"Open the selected file with its conversion's changes (Enter)"_s))
    , m_summary(plainLabel())
    , m_details(plainLabel())
    , m_folder(new QLineEdit)
    , m_choose(button(u"Choose…"_s, u"Choose the output folder"_s))
    , m_verify(new QCheckBox(u"Verif&y all"_s))
    , m_progress(new QProgressBar)
    , m_run(button(u"&Run"_s, u"Convert the files that are not converted yet"_s))
    , m_cancel(button(u"Cancel"_s, u"Stop, and keep what has been written (Esc)"_s))
    , m_report(button(u"Save repor&t…"_s, u"Write what happened to each file"_s))
{
    m_summary->setObjectName(u"Summary"_s);
    m_details->setObjectName(u"Details"_s);
    m_details->setWordWrap(true);
    m_details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_folder->setObjectName(u"Output folder"_s);
    m_folder->setPlaceholderText(u"A path, or a name for a new folder beside the files"_s);
    m_verify->setObjectName(u"Verify"_s);
    m_verify->setToolTip(u"Run each result beside its source, and write none that computes something else. "
                         "A model that is written anew in another language is always verified"_s);
    m_progress->setAccessibleName(u"Files done"_s);
    m_progress->setFormat(u"%v of %m"_s);
    m_run->setDefault(true);
    m_cancel->setShortcut(Qt::Key_Escape);
    m_conversion->setMenu(m_conversionMenu);
    m_options->setMenu(new QMenu(this));
    for (const Conversion* conversion : conversions())
        m_options->menu()->addAction(conversion->title() + u'…', this,
                                     [this, conversion] { askForOptions(*conversion); });
    setUpRows();
    arrange();

    connect(m_conversionMenu, &QMenu::aboutToShow, this, &BatchView::fillConversionMenu);
    connect(m_addFiles, &QPushButton::clicked, this, &BatchView::filesRequested);
    connect(m_addFolder, &QPushButton::clicked, this, &BatchView::folderRequested);
    connect(m_open, &QPushButton::clicked, this, [this] { Q_EMIT rowOpened(currentRow()); });
    connect(m_choose, &QPushButton::clicked, this, &BatchView::outputFolderRequested);
    connect(m_folder, &QLineEdit::returnPressed, m_run, &QPushButton::click);
    connect(m_run, &QPushButton::clicked, this, &BatchView::runRequested);
    connect(m_cancel, &QPushButton::clicked, this, &BatchView::cancelRequested);
    connect(m_report, &QPushButton::clicked, this, &BatchView::reportRequested);
    refresh();
}

void BatchView::setUpRows()
{
    m_sorted->setSourceModel(&m_table);
    m_rows->setModel(m_sorted);
    m_rows->setObjectName(u"Batch"_s);
    m_rows->setAccessibleName(u"Files of the batch"_s);
    m_rows->setSelectionBehavior(QTableView::SelectRows);
    m_rows->setDragDropMode(QTableView::DragOnly);
    m_rows->setContextMenuPolicy(Qt::CustomContextMenu);
    m_rows->setTabKeyNavigation(false);
    m_rows->setShowGrid(false);
    m_rows->setWordWrap(false);
    m_rows->setAlternatingRowColors(true);
    m_rows->setIconSize({12, 12});
    m_rows->verticalHeader()->hide();
    m_rows->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    QHeaderView* header = m_rows->horizontalHeader();
    header->setHighlightSections(false);
    header->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    header->setMinimumSectionSize(8 * fontMetrics().horizontalAdvance(u'0'));
    header->setSortIndicator(-1, Qt::AscendingOrder);
    for (int section = 0; const int characters : {30, 18, 11, 20, 13, 0, 26})
        header->resizeSection(section++, characters * fontMetrics().horizontalAdvance(u'0'));
    header->setSectionResizeMode(BatchTable::kResult, QHeaderView::Stretch);
    m_rows->setSortingEnabled(true);
    setFocusProxy(m_rows);

    const auto offerConversions = [this](QPoint point) {
        if (m_conversion->isEnabled())
            m_conversionMenu->popup(m_rows->viewport()->mapToGlobal(point));
    };
    connect(m_rows, &QWidget::customContextMenuRequested, this, offerConversions);
    connect(m_rows, &QTableView::clicked, this, [this, offerConversions](const QModelIndex& cell) {
        if (cell.column() == BatchTable::kConversion && currentRow() >= 0)
            offerConversions(m_rows->visualRect(cell).bottomLeft());
    });
    connect(m_rows, &QTableView::activated, this, [this](const QModelIndex& cell) {
        if (!m_conversionMenu->isVisible()) // some desktops activate with the click that opened it
            Q_EMIT rowOpened(m_sorted->mapToSource(cell).row());
    });
    connect(m_rows->selectionModel(), &QItemSelectionModel::selectionChanged, this, &BatchView::refresh);
}

void BatchView::arrange()
{
    auto* top = new QHBoxLayout;
    top->addWidget(m_addFiles);
    top->addWidget(m_addFolder);
    top->addSpacing(12);
    for (QPushButton* each : {m_conversion, m_options, m_open})
        top->addWidget(each);
    m_summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    top->addWidget(m_summary, 1);

    auto* label = new QLabel(u"&Output folder"_s);
    label->setBuddy(m_folder);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(label);
    bottom->addWidget(m_folder, 2);
    bottom->addWidget(m_choose);
    bottom->addSpacing(12);
    bottom->addWidget(m_verify);
    bottom->addWidget(m_progress, 1);
    for (QPushButton* each : {m_run, m_cancel, m_report})
        bottom->addWidget(each);

    m_details->setAlignment(Qt::AlignTop);
    m_details->setMinimumHeight(2 * fontMetrics().lineSpacing());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 8, 8, 8);
    layout->setSpacing(6);
    layout->addLayout(top);
    layout->addWidget(m_rows, 1);
    layout->addWidget(m_details);
    layout->addLayout(bottom);
}

QString BatchView::outputFolder() const
{
    return m_folder->text();
}

void BatchView::setOutputFolder(const QString& path)
{
    m_folder->setText(path);
}

bool BatchView::verifies() const
{
    return m_verify->isChecked();
}

void BatchView::showRun(qint64 done, qint64 total)
{
    if (!std::exchange(m_isRunning, true))
        m_rows->setFocus(); // the other controls are about to be disabled
    m_progress->setMaximum(static_cast<int>(total));
    m_progress->setValue(static_cast<int>(done));
    refresh();
}

void BatchView::endRun()
{
    m_isRunning = false;
    refresh();
}

std::vector<int> BatchView::selectedRows() const
{
    std::vector<int> rows;
    for (const QItemSelectionRange& range : m_rows->selectionModel()->selection()) {
        for (int row = range.top(); range.left() == 0 && row <= range.bottom(); ++row)
            rows.push_back(m_sorted->mapToSource(m_sorted->index(row, 0)).row());
    }
    return rows;
}

int BatchView::currentRow() const
{
    const std::vector<int> rows = selectedRows();
    return rows.size() == 1 ? rows.front() : -1;
}

void BatchView::refresh()
{
    const std::vector<BatchFile>& files = m_table.files();
    const int row = currentRow();
    m_summary->setText(sentence(batchSummary(files)));
    m_details->setForegroundRole(row < 0 ? QPalette::PlaceholderText : QPalette::WindowText);
    m_details->setText(row >= 0        ? detailsOf(files[row])
                       : files.empty() ? u"Drop files or folders here, or add them above."_s
                                       : u"Click a conversion to change it. Double-click a row to see its changes. "
                                         "Drag a converted row out of the window to copy its result."_s);
    for (QWidget* each :
         std::initializer_list<QWidget*>{m_addFiles, m_addFolder, m_options, m_folder, m_choose, m_verify})
        each->setEnabled(!m_isRunning);
    m_conversion->setEnabled(
        !m_isRunning && std::ranges::any_of(selectedRows(), [&](int each) { return !files[each].applicable.empty(); }));
    m_open->setEnabled(row >= 0);
    m_run->setEnabled(!m_isRunning && std::ranges::any_of(files, [](const BatchFile& file) {
        return file.conversion || file.outcome.state == State::Unread;
    }));
    m_run->setVisible(!m_isRunning);
    m_cancel->setVisible(m_isRunning);
    m_progress->setVisible(m_isRunning);
    m_report->setEnabled(!m_isRunning && !files.empty());
}

void BatchView::fillConversionMenu()
{
    m_conversionMenu->clear();
    const std::vector<int> rows = selectedRows();
    std::vector<const Conversion*> choices = conversions();
    choices.push_back(nullptr);
    for (const Conversion* conversion : choices) {
        const qint64 takers = std::ranges::count_if(rows, [&](int row) {
            return !conversion || std::ranges::count(m_table.files()[row].applicable, conversion) > 0;
        });
        if (!takers)
            continue;
        QString text = conversion ? conversion->title() : u"None"_s;
        if (takers < std::ssize(rows))
            text += u" (for %1 of %2)"_s.arg(takers).arg(rows.size());
        QAction* action = m_conversionMenu->addAction(text, this, [this, rows, conversion] {
            for (const int row : rows)
                m_table.choose(row, conversion);
            refresh();
        });
        action->setActionGroup(m_conversionChoices);
        action->setCheckable(true);
        action->setChecked(
            std::ranges::all_of(rows, [&](int row) { return m_table.files()[row].conversion == conversion; }));
    }
}

void BatchView::askForOptions(const Conversion& conversion)
{
    auto* dialog = new ConversionDialog(conversion, nullptr, m_table.settings().value(conversion.id()), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, &conversion] {
        m_table.setSettings(conversion, dialog->settings());
        refresh();
    });
    dialog->open();
}

} // namespace irscope
