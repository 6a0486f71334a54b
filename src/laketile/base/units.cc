#include "laketile/base/units.h"

#include <fmt/format.h>

#include <array>
#include <chrono>

#include <algorithm>
#include "laketile/base/text_internal.h"

namespace laketile {

namespace {

struct TimeUnit {
  std::string_view name;
  std::string_view symbol;
  int64_t millis;
};

// Longest first. Months and years have no fixed length, and Delta refuses them too.
constexpr std::array<TimeUnit, 6> kTimeUnits = {{{"week", "w", 7 * kMillisPerDay},
                                                 {"day", "d", kMillisPerDay},
                                                 {"hour", "h", kMillisPerHour},
                                                 {"minute", "m", 60'000},
                                                 {"second", "s", 1000},
                                                 {"millisecond", "ms", 1}}};

// Takes the front of `rest` that consists of `letters`, and the spaces and quotes after it.
std::string_view TakeRun(std::string_view& rest, std::string_view letters) {
  const std::string_view run = rest.substr(0, rest.find_first_not_of(letters));
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t'", run.size()), rest.size()));
  return run;
}

}  // namespace

std::optional<int64_t> ParseMillis(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  constexpr double kMostMillis = 3.7e6 * kMillisPerDay;
  const std::string lower = FoldCase(Trim(text));
  std::string_view rest = lower;
  if (rest == "0") return 0;
  const std::string_view keyword = TakeRun(rest, kLetters);
  if (rest.empty() || !(keyword.empty() || keyword == "interval")) return std::nullopt;
  double millis = 0;
  while (!rest.empty()) {
    const std::optional<double> count = ParseNumber<double>(TakeRun(rest, "0123456789."));
    const std::string_view word = TakeRun(rest, kLetters);
    const auto* unit = std::ranges::find_if(kTimeUnits, [&](const TimeUnit& known) {
      return word == known.symbol || word == known.name || word == std::string(known.name) + 's';
    });
    if (!count || unit == kTimeUnits.end()) return std::nullopt;
    millis += *count * static_cast<double>(unit->millis);
  }
  return millis <= kMostMillis ? std::optional(static_cast<int64_t>(millis)) : std::nullopt;
}

std::string FormatMillis(int64_t millis) {
  const auto* unit = std::find_if(kTimeUnits.begin() + 1, kTimeUnits.end() - 2,
                                  [&](const TimeUnit& known) { return millis >= known.millis; });
  const double count = static_cast<double>(millis) / static_cast<double>(unit->millis);
  return fmt::format("{:g} {}{}", count, unit->name, count == 1 ? "" : "s");
}

std::optional<int64_t> ParseBytes(std::string_view text) {
  const std::string lower = FoldCase(Trim(text));
  const std::string_view number =
      std::string_view(lower).substr(0, lower.find_first_not_of("0123456789."));
  std::string_view unit = Trim(std::string_view(lower).substr(number.size()));
  std::optional<double> bytes = ParseNumber<double>(number);
  if (!bytes) return std::nullopt;
  if (!unit.empty() && unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit.front());
    unit.remove_prefix(1);
    if (power == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "ib")) {
      return std::nullopt;
    }
    *bytes *= static_cast<double>(kKiB << (10 * power));
  }
  if (*bytes > static_cast<double>(1024 * kTiB)) return std::nullopt;
  return static_cast<int64_t>(*bytes);
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / kKiB;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string FormatCount(int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string CountOf(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatPercent(double share) { return fmt::format("{:.1f}%", 100 * share); }

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace laketile
