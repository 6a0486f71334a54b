#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "laketile/base/text_internal.h"
#include "laketile/storage/spill_file_internal.h"

namespace laketile {

std::string SpillDirectory(const Settings& settings) {
  if (const auto chosen = settings.Get(setting::kSpillDirectory)) return *chosen;
  const char* temporary = secure_getenv("TMPDIR");
  if (temporary != nullptr && *temporary != '\0') return temporary;
  // /tmp is often held in memory, where spilling would gain nothing.
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

std::unique_ptr<PosixFile> NewSpillFile(const std::string& directory) {
  const std::string path = fmt::format("{}/laketile-spill-{}", directory, RandomUuid());
  auto file = std::make_unique<PosixFile>(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  unlink(path.c_str());
  return file;
}

TemporaryDirectory::TemporaryDirectory(const std::filesystem::path& parent) {
  std::string name = parent / "laketile-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) ThrowSystemError("create a folder in", parent.native());
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void RethrowOfSpill() {
  const Error error = CurrentError();
  // A missing directory must not pass for a missing file of the table.
  throw Error(error.code() == ErrorCode::kFileNotFound ? ErrorCode::kIo : error.code(),
              "cannot spill to disk: " + error.cause(),
              fmt::format("Raise --memory-limit, or name a roomier directory with --conf {}=DIR.",
                          setting::kSpillDirectory));
}

}  // namespace laketile
