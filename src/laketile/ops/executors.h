#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "laketile/base/run_options.h"

namespace laketile {

/// Other machines, which rewrite files for a run that plans and commits. The Python package has
/// them on Spark. All strings here are bytes that only RunWork makes sense of.
class Executors {
 public:
  struct Job {
    std::string context;
    /// Each of these makes pieces for some of the tasks.
    std::vector<std::string> senders;
    std::vector<std::string> tasks;
  };

  virtual ~Executors() = default;

  /// How many pieces of work run at once.
  [[nodiscard]] virtual int slots() const = 0;

  /// Calls RunWork for each sender, and then for each task with the pieces that were made for it.
  /// Returns the tasks' results in order. Work may be tried any number of times, as long as just
  /// one try of each counts. Throws Error, and Error(kCancelled) once `should_cancel` says so.
  [[nodiscard]] virtual std::vector<std::string> Run(
      const Job& job, const std::function<bool()>& should_cancel) = 0;
};

/// Some rows on their way to a task.
struct Piece {
  size_t task = 0;
  std::string description;
  /// Of its file, within the folder of its sender and then within that of its task.
  std::string path;
};

struct WorkDone {
  std::string result;
  std::vector<Piece> pieces;
};

/// On an executor. `folder` is local and its own, and holds the pieces that are described. Of
/// `run`, the settings are replaced by the job's. Throws Error.
[[nodiscard]] WorkDone RunWork(std::string_view context, std::string_view work,
                               const std::string& folder, std::span<const std::string> pieces,
                               RunOptions run);

}  // namespace laketile
