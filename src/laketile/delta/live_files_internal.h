#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "laketile/delta/actions.h"

namespace laketile {

/// What tells a file from all others. The same path with another deletion vector is another file.
[[nodiscard]] std::string IdentityOf(const DataFile& file);

/// Files in the order in which they were added, found by their identities. Those of a checkpoint
/// stay where they were read.
class LiveFiles {
 public:
  /// A file that is added again, say with new statistics, keeps its place in the order.
  void Add(std::vector<DataFile> files);
  void Remove(const DataFile& file);
  [[nodiscard]] bool Contains(const DataFile& file) const;
  [[nodiscard]] std::vector<DataFile> Take() &&;

 private:
  struct Slot {
    uint32_t hash = 0;
    /// One more than the file's index, and 0 if the slot is free.
    uint32_t place = 0;
  };

  /// The slot of the live file with that identity, or the free one where it would go.
  [[nodiscard]] size_t Find(const DataFile& file, uint32_t hash) const;
  void Index(size_t first);
  void DropRemoved();

  std::vector<DataFile> files_;
  std::vector<bool> is_removed_;
  size_t removed_ = 0;
  /// A power of two of them, and at most half are taken.
  std::vector<Slot> slots_ = std::vector<Slot>(1);
};

}  // namespace laketile
