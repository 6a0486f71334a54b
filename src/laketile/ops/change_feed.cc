#include <arrow/record_batch.h>

#include "laketile/base/arrow_status_internal.h"
#include "laketile/expr/arrow_types_internal.h"
#include "laketile/ops/change_feed_internal.h"

namespace laketile {
namespace {

constexpr const char* kChangeType = "_change_type";
constexpr Type kText = {.kind = TypeKind::kString};

RowWriterOptions ForChanges(RowWriterOptions options) {
  options.columns.children.push_back({.name = kChangeType, .type = kText});
  options.directory = "_change_data/";
  options.word = "cdc";
  options.vorder = false;
  return options;
}

}  // namespace

ChangeFeed::ChangeFeed(const Snapshot& table, RowWriterOptions data, OutputFiles& outputs,
                       Execution& execution)
    : writer_(table, ForChanges(std::move(data)), outputs, execution) {}

void ChangeFeed::Add(std::string_view change, std::span<const BatchPtr> batches) {
  std::vector<BatchPtr> marked;
  for (const BatchPtr& batch : batches) {
    marked.push_back(
        Unwrap(batch->AddColumn(batch->num_columns(), kChangeType,
                                Repeated(kText, std::string(change), batch->num_rows()))));
  }
  writer_.Add(marked);
}

}  // namespace laketile
