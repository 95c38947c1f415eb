#pragma once

namespace irscope {

class DocumentTab;

/// Lets the result in the tab's Changes panel be dragged out of the window as files.
void offerDragOut(DocumentTab& tab);

} // namespace irscope
