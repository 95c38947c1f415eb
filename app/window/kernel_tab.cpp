#include "app/window/kernel_tab.h"

#include "app/actions/kernel_folder.h"
#include "model/core/text.h"
#include "views/panels/filter_table.h"

#include <QDir>

namespace irscope {
namespace {

const QString kReadingKernels = u"read the whole folder"_s;
/// Few enough for the first rows to show at once.
constexpr qsizetype kFilesAtOnce = 100;

LazyTable::Row rowOf(const QString& name, const KernelFile& file)
{
    const KernelSummary& it = file.summary;
    return {{name, it.operators, it.inputShapes, it.outputShapes, it.dtypes, it.formats, it.verdict},
            file.verdict == KernelFile::Verdict::Unreadable  ? &Theme::error
            : file.verdict == KernelFile::Verdict::Neighbour ? &Theme::dimText
            : file.isProblem()                               ? &Theme::warning
                                                             : nullptr};
}

} // namespace

KernelTab::KernelTab(QString folder, QWidget* parent)
    : Tab(parent)
    , m_folder(std::move(folder))
    , m_table(new FilterTable(u"Kernels"_s, {{u"File"_s},
                                             {u"Operators"_s},
                                             {u"Input shapes"_s},
                                             {u"Output shapes"_s, 20},
                                             {u"Dtypes"_s, 16},
                                             {u"Formats"_s, 22},
                                             {u"Hash"_s, 16}}))
{
    setContent(m_table);
    connect(m_table, &FilterTable::rowOpened, this, [this](Index row) { Q_EMIT openRequested(m_files[row]); });
    jobs().start(
        kReadingKernels, [folder = m_folder](Progress& progress) { return kernelFilesIn(folder, progress); },
        [this](QStringList files) {
            m_files = std::move(files);
            readMore();
        });
}

void KernelTab::readMore()
{
    const qsizetype done = m_table->rowCount();
    const QString kernels = counted(m_files.size(), u"file"_s);
    const QString verdict = m_mismatches ? u"%1 not verified"_s.arg(m_mismatches) : u"all hashes match"_s;
    m_table->setSummary(m_files.isEmpty()       ? u"This folder holds no .info files."_s
                        : done < m_files.size() ? u"%1 of %2 read"_s.arg(done).arg(kernels)
                                                : u"%1, %2. Double-click one to open it."_s.arg(kernels, verdict));
    if (done == m_files.size())
        return;
    jobs().start(
        kReadingKernels,
        [folder = m_folder, files = m_files, done](Progress& progress) {
            progress.beginStage(u"Reading kernels"_s);
            std::vector<LazyTable::Row> rows;
            for (const QString& path : files.mid(done, kFilesAtOnce)) {
                progress.report(done + rows.size(), files.size());
                rows.push_back(rowOf(QDir(folder).relativeFilePath(path), examineKernelFile(path)));
            }
            return rows;
        },
        [this](std::vector<LazyTable::Row> rows) {
            m_mismatches += std::ranges::count_if(
                rows, [](const LazyTable::Row& row) { return row.color && row.color != &Theme::dimText; });
            m_table->appendRows(std::move(rows));
            readMore();
        });
}

} // namespace irscope
