#include "app/actions/interrupts.h"

#include <atomic>
#include <csignal>
#include <string_view>

#include <unistd.h>

namespace irscope {
namespace {

std::atomic<int> pendingSignal = 0;
std::atomic<int> interruptDelays = 0;

/// By the signal itself, so that a shell's loop ends too.
void endBySignal(int number)
{
    constexpr std::string_view kMessage = "irscope: cancelled\n";
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
    std::signal(number, SIG_DFL);
    std::raise(number);
}

void noticeSignal(int number)
{
    pendingSignal = number;
    if (interruptDelays == 0)
        endBySignal(number);
}

} // namespace

void handleInterrupts()
{
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        // One that is ignored, as under nohup, stays so.
        if (std::signal(number, noticeSignal) == SIG_IGN)
            std::signal(number, SIG_IGN);
    }
}

InterruptDelay::InterruptDelay()
{
    ++interruptDelays;
}

InterruptDelay::~InterruptDelay()
{
    if (--interruptDelays == 0 && isInterrupted())
        endBySignal(pendingSignal);
}

bool isInterrupted()
{
    return pendingSignal != 0;
}

} // namespace irscope
