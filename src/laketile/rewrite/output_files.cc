#include <algorithm>
#include <vector>

#include "laketile/base/error.h"
#include "laketile/base/units.h"
#include "laketile/delta/actions.h"
#include "laketile/rewrite/output_files_internal.h"

namespace laketile {

OutputFiles::~OutputFiles() {
  const std::vector<std::string> paths(paths_.begin(), paths_.end());
  const size_t at_once = store_->is_remote() ? paths.size() : 1;
  for (size_t done = 0; done < paths.size(); done += at_once) {
    try {
      store_->RemoveAll(std::span(paths).subspan(done, at_once));
    } catch (const std::exception&) {
      continue;  // No version names the files, so they do no harm, and a vacuum will take them.
    }
  }
}

std::unique_ptr<FileSink> OutputFiles::Create(const std::string& uri) {
  Abandon(uri);  // Until it is committed.
  return store_->Create(DecodeUri(uri));
}

void OutputFiles::Abandon(const std::string& uri) {
  const std::scoped_lock lock(mutex_);
  paths_.insert(DecodeUri(uri));
}

void OutputFiles::Remove(const std::string& uri) {
  store_->Remove(DecodeUri(uri));
  Keep(uri);
}

void OutputFiles::Keep(const std::string& uri) {
  const std::scoped_lock lock(mutex_);
  paths_.erase(DecodeUri(uri));
}

void OutputFiles::CommitWith(std::span<const DataFile> files, Execution& execution,
                             const std::function<void()>& commit) {
  constexpr int64_t kBatch = 64;
  std::vector<std::string> paths;
  for (const DataFile& file : files) paths.push_back(DecodeUri(file.path));
  // A disk takes many syncs at once in the time of one.
  execution.ForEachWaiting(CeilDiv(std::ssize(paths), kBatch), [&](size_t batch) {
    const auto rest = std::span(paths).subspan(batch * kBatch);
    store_->Sync(rest.first(std::min<size_t>(kBatch, rest.size())));
  });
  // From here on, doubt keeps the files: a stray one is harmless, and a missing one is not.
  for (const std::string& path : paths) paths_.erase(path);
  try {
    commit();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) paths_.insert(paths.begin(), paths.end());
    throw;
  }
}

}  // namespace laketile
