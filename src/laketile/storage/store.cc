#include "laketile/storage/store.h"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>

#include "laketile/base/buffer_internal.h"
#include "laketile/base/error.h"
#include "laketile/delta/actions.h"
#include "laketile/storage/requests_internal.h"
#include "laketile/storage/stores_internal.h"

namespace laketile {

int64_t Store::Size(const std::string& path) {
  if (const std::optional<FileInfo> file = Stat(path)) return file->size;
  throw Error(ErrorCode::kFileNotFound, fmt::format("there is no file {}", path));
}

int64_t Store::SizeToReadAll(const std::string& path) {
  const int64_t size = Size(path);
  if (size > kMaxWholeFileBytes) {
    throw Error(ErrorCode::kUnsupportedFeature,
                fmt::format("{} is over the limit of {}", path, FormatBytes(kMaxWholeFileBytes)),
                "Maintain this table with the engine that wrote it.");
  }
  return size;
}

int64_t Store::ReadSome(const std::string& path, int64_t offset, std::span<char> out) {
  const int64_t size = Size(path);
  Read(path, offset, out.first(std::clamp<int64_t>(size - offset, 0, std::ssize(out))));
  return size;
}

void Store::RemoveAll(std::span<const std::string> paths) {
  for (const std::string& path : paths) Remove(path);
}

std::string Store::ReadAll(const std::string& path) {
  if (is_remote()) {
    // Nearly every such file then takes one request.
    Buffer<char> start(kMiB);
    const int64_t size = ReadSome(path, 0, start);
    if (size <= std::ssize(start)) return {start.data(), static_cast<size_t>(size)};
  }
  std::string bytes(SizeToReadAll(path), '\0');
  Read(path, 0, bytes);
  return bytes;
}

std::shared_ptr<Store> OpenStore(const std::string& location, const RunOptions& run) {
  if (location.empty()) throw Error(ErrorCode::kInvalidOption, "the table's path is empty");
  const std::string path = location.starts_with("file:/") ? DecodeUri(location) : location;
  const std::optional<std::string_view> scheme = SchemeOf(path);
  if (!scheme) return OpenLocalStore(path);
  if (run.connect) return OpenObjectStore(ParseObjectUrl(path), run);
  throw Error(ErrorCode::kInvalidOption,
              fmt::format("this build of laketile cannot open {}:// URLs", *scheme),
              "Use the one that pip installs, or give the path of a table on a disk.");
}

FileInFolder::FileInFolder(const std::string& location, const RunOptions& run) {
  if (IsRemote(location)) {
    ObjectUrl url = ParseObjectUrl(location);
    name = url.key.substr(url.key.rfind('/') + 1);
    url.key.resize(url.key.size() - name.size());
    folder = OpenStore(url.ToString(), run);
  } else {
    const std::filesystem::path path(location);
    name = path.filename();
    folder = OpenStore(path.has_parent_path() ? path.parent_path().native() : ".");
  }
}

}  // namespace laketile
