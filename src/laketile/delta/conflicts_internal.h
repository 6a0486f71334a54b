#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include <functional>
#include "laketile/delta/actions.h"

namespace laketile {

/// What other writers have committed since a snapshot was read, as far as it bears on ours.
class Rivals {
 public:
  void Add(int64_t version, const Actions& commit);

  /// Why nothing that was planned from the snapshot may be committed, as in "version 7 changed the
  /// table's protocol".
  [[nodiscard]] const std::optional<std::string>& table_change() const { return table_change_; }

  /// Why a rewrite of `inputs` may not be committed, for that reason or for one of its own.
  [[nodiscard]] std::optional<std::string> ConflictWith(std::span<const DataFile> inputs) const;

  /// Why a change to all rows that a predicate takes may not be committed: a file was added of
  /// which `may_match` holds.
  [[nodiscard]] std::optional<std::string> ConflictWithNew(
      const std::function<bool(const DataFile&)>& may_match) const;

 private:
  std::optional<std::string> table_change_;
  /// From each decoded path, so that no other spelling gets past, to the first version that named
  /// it.
  std::unordered_map<std::string, int64_t> touched_;
  std::vector<std::pair<int64_t, DataFile>> added_;
};

}  // namespace laketile
