#include <arrow/array.h>
#include <arrow/compute/api_scalar.h>

#include <chrono>

#include "laketile/base/compute_internal.h"
#include "laketile/base/error.h"
#include "laketile/base/time_zone_internal.h"

namespace laketile {
namespace {

namespace chrono = std::chrono;

// Arrow knows of no summer time after 2037, so a later time stands in for the same one in the last
// year that has the same calendar.
int64_t WithKnownRules(int64_t micros) {
  constexpr chrono::year kLastKnown(2037);
  constexpr int64_t kFarMicros = 300'000'000'000'000'000;  // Over 9,000 years.
  const chrono::sys_time<chrono::microseconds> time(
      chrono::microseconds(std::clamp(micros, -kFarMicros, kFarMicros)));
  const chrono::year year = chrono::year_month_day(chrono::floor<chrono::days>(time)).year();
  const auto start = [](chrono::year of) { return chrono::sys_days(of / 1 / 1); };
  chrono::year alike = std::min(year, kLastKnown);
  while (alike.is_leap() != year.is_leap() ||
         chrono::weekday(start(alike)) != chrono::weekday(start(year)))
    --alike;
  return (time - (start(year) - start(alike))).time_since_epoch().count();
}

// Adds the zone's offset at each time, or for a local time takes it away.
void Shift(const std::string& zone, bool is_local, std::span<int64_t> micros) {
  using arrow::compute::AssumeTimezoneOptions;
  if (zone == "UTC" || micros.empty()) return;
  std::vector<int64_t> known(micros.size());
  std::ranges::transform(micros, known.begin(), WithKnownRules);
  arrow::Datum instants = std::make_shared<arrow::TimestampArray>(
      arrow::timestamp(arrow::TimeUnit::MICRO, is_local ? "" : zone), std::ssize(known),
      arrow::Buffer::Wrap(known));
  const AssumeTimezoneOptions earliest(zone, AssumeTimezoneOptions::AMBIGUOUS_EARLIEST,
                                       AssumeTimezoneOptions::NONEXISTENT_EARLIEST);
  if (is_local) instants = Compute("assume_timezone", {instants}, &earliest);
  const arrow::Datum clocks = Compute("local_timestamp", {instants});
  for (size_t i = 0; i < micros.size(); ++i) {
    const int64_t offset =
        clocks.array()->GetValues<int64_t>(1)[i] - instants.array()->GetValues<int64_t>(1)[i];
    micros[i] =
        static_cast<int64_t>(static_cast<uint64_t>(micros[i]) + (is_local ? -offset : offset));
  }
}

}  // namespace

bool IsTimeZone(const std::string& zone) {
  try {
    std::array<int64_t, 1> micros{};
    FromLocalTime(zone, micros);
    return !zone.empty();
  } catch (const std::runtime_error&) {
    return false;
  }
}

void ToLocalTime(const std::string& zone, std::span<int64_t> micros) { Shift(zone, false, micros); }

void FromLocalTime(const std::string& zone, std::span<int64_t> micros) {
  Shift(zone, true, micros);
}

}  // namespace laketile
