#pragma once

namespace irscope {

/// From now on Ctrl+C, SIGTERM and SIGHUP end the program at once, unless an InterruptDelay lives.
void handleInterrupts();

/// While one lives, an interrupt only sets isInterrupted(). The program ends when the last one goes.
class InterruptDelay {
public:
    InterruptDelay();
    InterruptDelay(const InterruptDelay&) = delete;
    InterruptDelay& operator=(const InterruptDelay&) = delete;
    ~InterruptDelay();
};

bool isInterrupted();

} // namespace irscope
