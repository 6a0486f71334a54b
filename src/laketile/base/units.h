#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace laketile {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;
inline constexpr int64_t kTiB = 1024 * kGiB;

inline constexpr int64_t kMillisPerHour = 3'600'000;
inline constexpr int64_t kMillisPerDay = 24 * kMillisPerHour;

/// Reads "1048576", "64m", "1.5GB" or "2GiB". Units are powers of 1024, as in Spark.
[[nodiscard]] std::optional<int64_t> ParseBytes(std::string_view text);

/// Reads "168h", "7 days" or "interval 1 week 2 hours" as milliseconds, up to 10,000 years.
[[nodiscard]] std::optional<int64_t> ParseMillis(std::string_view text);

/// For example "7 days" or "1.5 hours".
[[nodiscard]] std::string FormatMillis(int64_t millis);

/// For example "64.0 MiB".
[[nodiscard]] std::string FormatBytes(int64_t bytes);

/// For example "6,001,215".
[[nodiscard]] std::string FormatCount(int64_t count);

/// For example "1 file" or "2,000 files".
[[nodiscard]] std::string CountOf(int64_t count, std::string_view noun);

/// For example "12.5%", from 0.125.
[[nodiscard]] std::string FormatPercent(double share);

[[nodiscard]] constexpr int64_t CeilDiv(int64_t dividend, int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

[[nodiscard]] constexpr int64_t FloorDiv(int64_t dividend, int64_t divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

/// Milliseconds since 1970.
[[nodiscard]] int64_t NowMillis();

}  // namespace laketile
