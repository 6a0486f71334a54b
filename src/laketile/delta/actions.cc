#include "laketile/delta/actions.h"

#include <charconv>
#include "laketile/base/text_internal.h"

namespace laketile {

std::optional<std::string_view> Lookup(const StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  if (found == map.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string> PartitionValue(const DataFile& file, std::string_view column) {
  for (const auto& [name, text] : *file.partition_values) {
    if (EqualsIgnoreCase(name, column) && text && !text->empty()) return text;
  }
  return std::nullopt;
}

std::string_view CanonicalUri(std::string_view uri) {
  if (uri.starts_with("file:///")) return uri.substr(std::string_view("file://").size());
  if (uri.starts_with("file:/") && !uri.starts_with("file://")) {
    return uri.substr(std::string_view("file:").size());
  }
  return uri;
}

bool IsPlainPath(std::string_view path) {
  const std::string enclosed = '/' + std::string(path) + '/';
  const auto has = [&](std::string_view part) { return enclosed.contains(part); };
  return !has("//") && !has("/./") && !has("/../") && !has(":/");
}

std::string DecodeUri(std::string_view uri) {
  uri = CanonicalUri(uri);
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    const char* digits = &uri[i] + 1;
    uint8_t byte = 0;
    if (uri[i] == '%' && i + 2 < uri.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      path += static_cast<char>(byte);
      i += 2;
    } else {
      path += uri[i];
    }
  }
  return path;
}

}  // namespace laketile
