#include "app/window/drag_out.h"

#include "app/actions/save.h"
#include "app/window/document_tab.h"
#include "model/core/text.h"
#include "views/panels/drag_handle.h"
#include "views/workspace.h"

#include <QTemporaryDir>

#include <atomic>

namespace irscope {
namespace {

const QString kWriting = u"write the result to drag"_s;

/// It lasts until the program ends, since the receiver may copy the files long after the drop.
QString freshFolder()
{
    static const QTemporaryDir root;
    static std::atomic<int> count;
    if (!root.isValid())
        throw OutputFailure(QDir::tempPath(), u"cannot write into the folder: "_s + root.errorString());
    return root.filePath(QString::number(++count));
}

QStringList writeResult(const Review& review, const QString& sourcePath, Progress& progress)
{
    if (!review.replacement)
        return saveOutputs(review.result.outputs, freshFolder(), {Existing::Refuse, {}}, progress);
    const SourceDocument& document = *review.replacement->document;
    const QString path = pathIn(freshFolder(), fileNameFor(document, sourcePath));
    saveDocument(document, path, {Existing::Refuse, {}}, progress);
    return {path};
}

} // namespace

void offerDragOut(DocumentTab& tab)
{
    DragHandle* handle = tab.workspace()->changesPanel()->dragHandle();
    QObject::connect(&tab.document(), &Document::reviewChanged, handle, [&tab, handle] {
        tab.jobs().drop(kWriting);
        handle->setFiles({});
    });
    QObject::connect(handle, &DragHandle::filesRequested, &tab, [&tab, handle] {
        if (tab.jobs().isRunning(kWriting))
            return;
        tab.jobs().start(
            kWriting,
            [review = tab.document().review(), path = tab.document().namesake()](Progress& progress) {
                return writeResult(*review, path, progress);
            },
            [handle](const QStringList& paths) { handle->setFiles(paths); });
    });
}

} // namespace irscope
