#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "laketile/ops/maintain.h"

namespace laketile {

/// The bytes and the time that a run of maintenance has left. Its clock starts when it is made.
class Budget {
 public:
  explicit Budget(const MaintainOptions& options)
      : most_bytes_(options.max_rewrite_bytes), most_millis_(options.max_millis) {}

  /// Safe to call from any thread.
  [[nodiscard]] bool IsTimeUp() const { return most_millis_ && ElapsedMillis() >= *most_millis_; }
  [[nodiscard]] int64_t ElapsedMillis() const;

  /// Rewrites start now, and their speed is measured from here.
  void StartRewriting() { rewriting_from_millis_ = ElapsedMillis(); }
  /// The input that may still be started, once `spent_bytes` are done.
  [[nodiscard]] int64_t BytesLeft(int64_t spent_bytes) const;

 private:
  std::optional<int64_t> most_bytes_;
  std::optional<int64_t> most_millis_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int64_t rewriting_from_millis_ = 0;
};

}  // namespace laketile
