#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "laketile/base/units.h"
#include "laketile/delta/actions.h"

namespace laketile {

class Execution;

/// The most bytes or deleted rows that the log may give for one file.
inline constexpr int64_t kMaxLoggedSize = 4 * kTiB;

/// A line of a commit or a row of a checkpoint, or a struct within one. A field that is absent
/// reads as one that is null, and a field of the wrong type throws.
class Record {
 public:
  virtual ~Record() = default;

  [[nodiscard]] virtual std::optional<std::string> String(std::string_view name) const = 0;
  [[nodiscard]] virtual std::optional<int64_t> Integer(std::string_view name) const = 0;
  [[nodiscard]] virtual std::optional<bool> Boolean(std::string_view name) const = 0;
  [[nodiscard]] virtual std::vector<std::string> List(std::string_view name) const = 0;
  [[nodiscard]] virtual StringMap Map(std::string_view name) const = 0;
  /// The same two, for the fields of which a log has very many.
  [[nodiscard]] virtual SharedText ShareString(std::string_view name) const {
    return SharedText(String(name).value_or(""));
  }
  [[nodiscard]] virtual SharedMap ShareMap(std::string_view name) const { return Map(name); }
  /// The struct `stats_parsed`, which only Parquet checkpoints have, as JSON text; or empty.
  [[nodiscard]] virtual std::string ParsedStats() const = 0;
  /// Calls `visit` unless the struct is null.
  virtual void Child(std::string_view name,
                     const std::function<void(const Record&)>& visit) const = 0;
};

/// Adds the action that `record` holds to `actions`. Unknown kinds are ignored, as the protocol
/// asks. Throws Error(kCorruptLog) if a required field is missing.
void ReadAction(const Record& record, Actions& actions);

/// The same for what is known to be an `add`.
[[nodiscard]] DataFile ReadAdd(const Record& add);

/// Nearly all of a log is these two, and those that are not wanted may be left out.
struct WantedFiles {
  bool adds = true;
  bool removes = true;
};
inline constexpr WantedFiles kNoFiles{.adds = false, .removes = false};

/// Parses one action a line, on the threads of `execution` if it is given. Throws
/// Error(kCorruptLog) with the number of the line.
[[nodiscard]] Actions ParseActions(std::string json_lines, WantedFiles wanted = {},
                                   Execution* execution = nullptr);

}  // namespace laketile
