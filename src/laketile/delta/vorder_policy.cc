#include "laketile/delta/vorder_policy_internal.h"

namespace laketile {
namespace {

std::optional<bool> SessionVOrder(const Settings& settings) {
  const bool is_on = settings.Read(setting::kVOrder, ParseFlag);
  return is_on || settings.Get(setting::kVOrder) ? std::optional(is_on) : std::nullopt;
}

}  // namespace

bool AreMostlyVOrdered(std::span<const DataFile> files) {
  int64_t balance = 0;
  for (const DataFile& file : files) balance += IsVOrdered(file) ? file.size : -file.size;
  return balance > 0;
}

bool WritesVOrder(bool option, const Snapshot& snapshot, const Settings& settings) {
  return option || snapshot.FlagProperty(kVOrderProperty) || SessionVOrder(settings) == true;
}

std::optional<bool> RewritesVOrder(const Snapshot& snapshot, const Settings& settings) {
  if (snapshot.Property(kVOrderProperty)) return snapshot.FlagProperty(kVOrderProperty);
  return SessionVOrder(settings);
}

}  // namespace laketile
