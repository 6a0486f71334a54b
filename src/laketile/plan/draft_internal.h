#pragma once

#include <limits>
#include <string>
#include <unordered_set>
#include <vector>

#include "laketile/base/text_internal.h"
#include "laketile/plan/file_facts_internal.h"
#include "laketile/plan/rewrite_plan.h"

namespace laketile {

/// What a plan needs to know of the run that it is for, which may plan more than once.
struct RunState {
  /// Names the Z-Cube, the Z-order and the coarse cells that the run starts.
  std::string id = RandomUuid();
  /// The most input that one task can hold in memory and on the spill disk.
  int64_t room_bytes = std::numeric_limits<int64_t>::max();
  /// If executors run its tasks, how many at once. A task may then be of any size.
  std::optional<int> slots;
  /// The finished files that it has committed.
  std::unordered_set<std::string> written;
  /// The input of the tasks that it has started.
  int64_t spent_bytes = 0;
  /// It has routed files into coarse cells, and is now to lay those out.
  bool routed = false;
};

struct Candidate {
  const FileFacts* facts = nullptr;
  Reason reason = Reason::kSmall;

  /// Nothing is wrong with the file itself: it is taken for what the whole group gains.
  [[nodiscard]] bool IsOnlyForItsGroup() const {
    return reason == Reason::kOverlapping || reason == Reason::kPartialCube;
  }
};

/// A task in the making, which points to its files.
struct Group {
  /// Oldest first.
  std::vector<Candidate> inputs;
  /// With no inputs of its own.
  RewriteTask task;
  /// What a filter on one key reads of it now and afterwards, and how many fewer files it opens.
  double scanned_bytes = 0;
  double scanned_bytes_after = 0;
  double files_spared = 0;

  /// What a query is spared, with the opening of files counted as bytes.
  [[nodiscard]] double GainBytes() const;
  [[nodiscard]] int64_t LiveBytes() const;
  [[nodiscard]] int64_t TotalBytes() const;
  [[nodiscard]] bool Has(Reason reason) const;
  /// Small files alone are worth a rewrite only if fewer come out, or runs would never settle.
  [[nodiscard]] bool IsWorthRunning(int64_t target_bytes) const;
};

/// A plan that is cheap to make and to cut down. It points into the snapshot.
struct Draft {
  /// For each file of the snapshot, with the statistics of the plan's scored columns.
  std::vector<FileFacts> facts;
  std::vector<Group> groups;
  /// With no tasks.
  RewritePlan plan;

  /// Keeps the groups of most gain for each byte, and a part of one if need be, that come to at
  /// most `bytes`. Returns what they come to.
  [[nodiscard]] int64_t FitInto(int64_t bytes);
  [[nodiscard]] RewritePlan Finish() &&;
};

}  // namespace laketile
