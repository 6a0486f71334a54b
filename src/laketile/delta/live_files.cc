#include <fmt/format.h>

#include <bit>
#include <iterator>

#include "laketile/delta/live_files_internal.h"

namespace laketile {
namespace {

uint32_t HashOf(const DataFile& file) {
  return static_cast<uint32_t>(file.deletion_vector
                                   ? std::hash<std::string>()(IdentityOf(file))
                                   : std::hash<std::string_view>()(CanonicalUri(file.path)));
}

}  // namespace

std::string IdentityOf(const DataFile& file) {
  std::string identity(CanonicalUri(file.path));
  if (const auto& vector = file.deletion_vector) {
    identity += fmt::format("\n{}{}", vector->storage_type, vector->path_or_inline);
    if (vector->offset) identity += fmt::format("@{}", *vector->offset);
  }
  return identity;
}

void LiveFiles::Add(std::vector<DataFile> files) {
  const size_t first = files_.size();
  if (first == 0) {
    files_ = std::move(files);
  } else {
    files_.insert(files_.end(), std::move_iterator(files.begin()), std::move_iterator(files.end()));
  }
  is_removed_.resize(files_.size());
  if (2 * files_.size() < slots_.size()) return Index(first);
  DropRemoved();
  slots_.assign(std::bit_ceil(3 * files_.size()), {});
  Index(0);
}

void LiveFiles::Remove(const DataFile& file) {
  if (const uint32_t place = slots_[Find(file, HashOf(file))].place; place != 0) {
    files_[place - 1] = {};
    is_removed_[place - 1] = true;
    ++removed_;
  }
}

bool LiveFiles::Contains(const DataFile& file) const {
  return slots_[Find(file, HashOf(file))].place != 0;
}

std::vector<DataFile> LiveFiles::Take() && {
  DropRemoved();
  return std::move(files_);
}

size_t LiveFiles::Find(const DataFile& file, uint32_t hash) const {
  for (size_t at = hash;; ++at) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.place == 0 || (slot.hash == hash && !is_removed_[slot.place - 1] &&
                            IdentityOf(files_[slot.place - 1]) == IdentityOf(file)))
      return at;
  }
}

void LiveFiles::Index(size_t first) {
  for (size_t i = first; i < files_.size(); ++i) {
    const uint32_t hash = HashOf(files_[i]);
    Slot& slot = slots_[Find(files_[i], hash)];
    if (slot.place == 0) {
      slot = {.hash = hash, .place = static_cast<uint32_t>(i + 1)};
    } else {
      files_[slot.place - 1] = std::move(files_[i]);
      is_removed_[i] = true;
      ++removed_;
    }
  }
}

void LiveFiles::DropRemoved() {
  if (removed_ == 0) return;
  std::erase_if(files_, [&](const DataFile& file) { return is_removed_[&file - files_.data()]; });
  is_removed_.assign(files_.size(), false);
  removed_ = 0;
}

}  // namespace laketile
