#pragma once

#include "views/panels/message_bar.h"

namespace irscope {

struct ConversionVerdict;
struct Verification;

/// Says, above a list of changes, whether the two sides compute the same.
class VerdictBar : public MessageBar {
    Q_OBJECT

public:
    explicit VerdictBar(QWidget* parent = nullptr);

    void showWaiting();
    void showUnverified(const QString& reason);
    void showVerdict(const Verification& verification);
    /// Leads with whether the result loads, and on how many inputs it computes the same.
    void showVerdictOnResult(const ConversionVerdict& verdict);
};

} // namespace irscope
