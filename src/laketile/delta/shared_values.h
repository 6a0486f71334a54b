#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// A log can name millions of files. These are the parts of one that are cheap to copy, and that
// need not be copied out of a checkpoint at all.

namespace laketile {

using StringMap = std::map<std::string, std::optional<std::string>, std::less<>>;

/// A StringMap that never changes, and that many files may have in common.
class SharedMap {
 public:
  SharedMap() = default;
  // NOLINTNEXTLINE(*-explicit-constructor): it stands in for one.
  SharedMap(StringMap entries)
      : entries_(entries.empty() ? nullptr : std::make_shared<StringMap>(std::move(entries))) {}

  /// Copies give the same address.
  [[nodiscard]] const StringMap& operator*() const {
    static const StringMap kEmpty;
    return entries_ ? *entries_ : kEmpty;
  }
  [[nodiscard]] const StringMap* operator->() const { return &**this; }

  /// With one more entry, unless it has that key.
  [[nodiscard]] SharedMap With(std::string_view key, std::string value) const {
    StringMap entries = **this;
    entries.emplace(key, std::move(value));
    return entries;
  }

 private:
  std::shared_ptr<const StringMap> entries_;
};

/// Text that never changes, and that may lie within a larger block.
class SharedText {
 public:
  SharedText() = default;
  explicit SharedText(std::string text) {
    auto owner = std::make_shared<const std::string>(std::move(text));
    text_ = *owner;
    owner_ = std::move(owner);
  }
  SharedText(std::string_view text, std::shared_ptr<const void> owner)
      : text_(text), owner_(std::move(owner)) {}

  [[nodiscard]] std::string_view operator*() const { return text_; }
  [[nodiscard]] const std::string_view* operator->() const { return &text_; }

 private:
  std::string_view text_;
  std::shared_ptr<const void> owner_;
};

}  // namespace laketile
