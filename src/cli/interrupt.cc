#include "cli/interrupt.h"

#include <atomic>

namespace laketile::cli {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<bool> told_to_end = false;

void OnSignal(int number) { (number == SIGINT ? interrupted : told_to_end) = true; }

}  // namespace

void InterruptGuard::Handle(void (*handler)(int)) {
  for (const int number : kSignals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As nohup asks.
    // Ignored, a limit on file size becomes a failed write, like any full disk.
    action.sa_handler = number == SIGXFSZ ? SIG_IGN : handler;
    action.sa_flags = static_cast<int>(number == SIGINT ? SA_RESTART | SA_RESETHAND : SA_RESTART);
    sigaction(number, &action, nullptr);
  }
}

InterruptGuard::InterruptGuard() {
  interrupted = false;
  told_to_end = false;
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], nullptr, &previous_[i]);
  Handle(OnSignal);
}

InterruptGuard::~InterruptGuard() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
}

bool InterruptGuard::WasInterrupted() { return interrupted || told_to_end; }

bool InterruptGuard::WasToldToEnd() { return told_to_end; }

InterruptGuard::Pause::Pause() { Handle(SIG_DFL); }

InterruptGuard::Pause::~Pause() {
  interrupted = false;
  Handle(OnSignal);
}

}  // namespace laketile::cli
