#include <algorithm>
#include <limits>

#include "laketile/base/units.h"
#include "laketile/ops/budget_internal.h"

namespace laketile {

int64_t Budget::ElapsedMillis() const {
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

int64_t Budget::BytesLeft(int64_t spent_bytes) const {
  int64_t left = most_bytes_ ? *most_bytes_ - spent_bytes : std::numeric_limits<int64_t>::max();
  if (most_millis_) {
    // A task that the deadline cuts off is lost, so the speed is taken to be low until it has been
    // seen, and after that a third of the time is kept in hand.
    constexpr double kFirstBytes = 32 * kMiB;
    constexpr double kFirstMillis = 1000;
    const int64_t now = ElapsedMillis();
    const double bytes_per_milli =
        (kFirstBytes + static_cast<double>(spent_bytes)) /
        (kFirstMillis + static_cast<double>(spent_bytes > 0 ? now - rewriting_from_millis_ : 0));
    const double in_time = bytes_per_milli * static_cast<double>(*most_millis_ - now) * 2 / 3;
    if (in_time < static_cast<double>(left)) left = static_cast<int64_t>(in_time);
  }
  return std::max<int64_t>(0, left);
}

}  // namespace laketile
