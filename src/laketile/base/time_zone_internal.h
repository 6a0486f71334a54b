#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace laketile {

/// A name from the system's database of zones, or an offset such as "+05:30".
[[nodiscard]] bool IsTimeZone(const std::string& zone);

/// Turns microseconds since 1970 into what the zone's clocks show then.
void ToLocalTime(const std::string& zone, std::span<int64_t> micros);

/// The reverse. As in Spark, a time that the clocks skip or repeat has the offset before that.
void FromLocalTime(const std::string& zone, std::span<int64_t> micros);

}  // namespace laketile
