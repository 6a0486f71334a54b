#include "laketile/storage/url_internal.h"

#include <fmt/format.h>

#include <algorithm>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/delta/actions.h"

namespace laketile {
namespace {

constexpr std::string_view kAfterScheme = "://";

// Such a URL names its bucket in its path, and spells that path with escapes.
bool IsWebUrl(std::string_view url) { return FoldCase(SchemeOf(url).value_or("")) == "https"; }

}  // namespace

std::optional<std::string_view> SchemeOf(std::string_view location) {
  const size_t end = location.find(kAfterScheme);
  if (end == std::string_view::npos || location.find('/') < end) return std::nullopt;
  return location.substr(0, end);
}

bool IsRemote(std::string_view location) { return SchemeOf(location).value_or("file") != "file"; }

bool ObjectUrl::SharesBucket(const ObjectUrl& other) const {
  const auto after_scheme = [](std::string_view url) { return url.substr(url.find(':')); };
  return bucket.starts_with(other.bucket.substr(0, 2)) &&
         after_scheme(bucket) == after_scheme(other.bucket);
}

std::string ObjectUrl::ToString() const {
  if (key.empty()) return bucket;
  std::string url = bucket + '/';
  for (const char letter : key)
    url += letter == '%' && IsWebUrl(bucket) ? std::string("%25") : std::string(1, letter);
  return url;
}

ObjectUrl ParseObjectUrl(std::string_view url) {
  const std::string scheme = FoldCase(SchemeOf(url).value_or(""));
  const std::string_view rest = url.substr(scheme.size() + kAfterScheme.size());
  // A secret key may hold slashes, so the colon before it is what tells.
  const std::string_view authority = rest.substr(0, rest.find('/'));
  if (authority.empty() || authority.contains(':') || rest.contains('?') || !IsValidUtf8(rest)) {
    throw Error(
        ErrorCode::kInvalidOption,
        fmt::format("a URL in {}:// takes a bucket and a path, and no password, port or query",
                    scheme),
        "Pass credentials and endpoints as storage options.");
  }
  size_t end = authority.size();
  if (IsWebUrl(url)) end = std::min(rest.find('/', end + 1), rest.size());
  std::string key(rest.substr(std::min(end + 1, rest.size())));
  key.erase(key.find_last_not_of('/') + 1);
  return {.bucket = fmt::format("{}://{}", scheme, rest.substr(0, end)),
          .key = IsWebUrl(url) ? DecodeUri(key) : key};
}

}  // namespace laketile
