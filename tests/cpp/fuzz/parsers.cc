// libFuzzer's entry point for the parsers of what a table holds, and of SQL. The first byte picks
// one. A parser may throw Error, and must do nothing worse.

#include <arrow/util/crc32.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "laketile/base/error.h"
#include "laketile/base/units.h"
#include "laketile/delta/action_reader_internal.h"
#include "laketile/delta/action_writer_internal.h"
#include "laketile/delta/clustering_internal.h"
#include "laketile/delta/deletion_vector_internal.h"
#include "laketile/delta/features_internal.h"
#include "laketile/delta/log_replay_internal.h"
#include "laketile/delta/row_tracking_internal.h"
#include "laketile/delta/statistics_internal.h"
#include "laketile/layout/outline_internal.h"
#include "laketile/sql/statement_internal.h"

namespace laketile {
namespace {

constexpr int64_t kRows = 200'000;

void Require(bool holds) {
  if (!holds) std::abort();
}

void FuzzActions(const std::string& text) {
  Actions actions = ParseActions(text);
  actions.info = {};
  const std::string written = SerializeActions(actions);
  if (!written.empty()) Require(SerializeActions(ParseActions(written)) == written);
  for (const DataFile& file : actions.adds) {
    static_cast<void>(IsPlainPath(DecodeUri(file.path)));
    if (file.deletion_vector && !LocateDeletionVector(*file.deletion_vector))
      static_cast<void>(DecodeDeletionVector(*file.deletion_vector, "", kRows));
  }
  LogReplay replay(/*keep_tombstones=*/true);
  replay.Apply(std::move(actions));
  const Snapshot snapshot = std::move(replay).Finish(0);
  CheckCanRewrite(snapshot);
  static_cast<void>(ReadHighWaterMark(Lookup(snapshot.domains, kRowTrackingDomain)));
  static_cast<void>(snapshot.DeletedFileRetentionMillis());
  static_cast<void>(ResolveKeys(snapshot, ReadClustering(snapshot).keys, true));
}

// One column of each type, named after it.
const StatsPolicy& EveryType() {
  static const StatsPolicy kPolicy = [] {
    StatsPolicy policy;
    for (const Type type : {Type{TypeKind::kBoolean}, Type{TypeKind::kLong}, Type{TypeKind::kFloat},
                            Type{TypeKind::kDouble}, Type{TypeKind::kDate},
                            Type{TypeKind::kTimestamp}, Type{TypeKind::kString},
                            Type{TypeKind::kDecimal, 9, 2}, Type{TypeKind::kDecimal, 38, 9}}) {
      policy.columns.push_back({.physical = {TypeName(type)}, .type = type});
    }
    return policy;
  }();
  return kPolicy;
}

void FuzzStatistics(const std::string& text) {
  const FileStats stats = ParseStats(text, EveryType().columns);
  const std::string written = FormatStats(EveryType(), 1, stats.columns);
  Require(ParseStats(written, EveryType().columns).rows == 1);
  static_cast<void>(WithWideBounds(text, 1));
}

// The frame and the checksum are made to fit, or the fuzzer would never get past them.
void FuzzDeletionVector(const std::string& text) {
  const auto big_endian = [](uint32_t word) {
    return std::string{static_cast<char>(word >> 24U), static_cast<char>(word >> 16U),
                       static_cast<char>(word >> 8U), static_cast<char>(word)};
  };
  const std::string stored = big_endian(text.size()) + text +
                             big_endian(arrow::internal::crc32(0, text.data(), text.size()));
  const DeletionVector vector{
      .storage_type = "u", .size_in_bytes = std::ssize(text), .cardinality = 3};
  Require(DecodeDeletionVector(vector, stored, kRows).CountLive(0, kRows) == kRows - 3);
}

}  // namespace
}  // namespace laketile

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string text(data + 1, data + size);
  try {
    switch (data[0]) {
      case 'a': laketile::FuzzActions(text); break;
      case 's': laketile::FuzzStatistics(text); break;
      case 'v': laketile::FuzzDeletionVector(text); break;
      case 'c': static_cast<void>(laketile::ParseSchema(text, laketile::ColumnMapping::kId)); break;
      case 'o': static_cast<void>(laketile::ParseOutline(text, 2)); break;
      case 'q': static_cast<void>(laketile::sql::ParseStatements(text)); break;
      default: return -1;
    }
  } catch (const laketile::Error&) {
    return 0;
  }
  return 0;
}
