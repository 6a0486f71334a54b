#include <arrow/record_batch.h>

#include <numeric>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/ops/table_rows_internal.h"
#include "laketile/rewrite/scan_internal.h"

namespace laketile {
namespace {

class TableReader {
 public:
  TableReader(TableRows table, const std::vector<std::string>& names, FileFilter filter)
      : table_(std::move(table)),
        filter_(std::move(filter)),
        scanner_(*table_.store, *table_.snapshot, names, filter_, *table_.execution),
        chosen_(names.size()) {
    std::ranges::iota(chosen_, 0);
    std::ranges::copy_if(table_.snapshot->files, std::back_inserter(files_),
                         [&](const DataFile& file) { return filter_.MayMatch(file); });
    if (table_.trusts_log) scanner_.TrustLog();
    scan_ = Scan(scanner_, files_, *table_.execution);
  }

  BatchPtr Next() {
    BatchPtr batch;
    Attempt("read", table_.store->location(), [&] { batch = scan_(); });
    return batch && batch->num_columns() > std::ssize(chosen_)
               ? Unwrap(batch->SelectColumns(chosen_))
               : batch;
  }

 private:
  TableRows table_;
  FileFilter filter_;
  Scanner scanner_;
  /// Where the columns that were asked for are in the scanner's batches.
  std::vector<int> chosen_;
  std::vector<DataFile> files_;
  BatchStream scan_;
};

}  // namespace

BatchStream TableRows::Open(const std::vector<std::string>& names, FileFilter filter) const {
  return [reader = std::make_shared<TableReader>(*this, names, std::move(filter))] {
    return reader->Next();
  };
}

}  // namespace laketile
