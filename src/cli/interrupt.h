#pragma once

#include <array>
#include <csignal>

namespace laketile::cli {

/// While it lives, Ctrl-C, SIGTERM and SIGHUP ask the work to stop, so that it can clean up.
/// A second Ctrl-C kills at once, which leaves unused files behind but cannot harm a table.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  static bool WasInterrupted();
  /// By another signal than Ctrl-C's.
  static bool WasToldToEnd();

  /// For while there is no work, only a wait for input: those signals kill at once. After it, a
  /// Ctrl-C that came before is forgotten.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();
  };

 private:
  static void Handle(void (*handler)(int));

  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace laketile::cli
