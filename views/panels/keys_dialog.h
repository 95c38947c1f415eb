#pragma once

class QWidget;

namespace irscope {

/// Lists what the mouse and the keys do.
void showKeys(QWidget& window);

} // namespace irscope
