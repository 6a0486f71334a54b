#include "laketile/ops/demo_table.h"

#include <fmt/format.h>

#include <array>
#include <random>

#include "laketile/base/error.h"
#include "laketile/base/text_internal.h"
#include "laketile/base/units.h"
#include "laketile/delta/table_definition_internal.h"
#include "laketile/log/commit_internal.h"
#include "laketile/log/log_listing_internal.h"
#include "laketile/ops/operation_internal.h"
#include "laketile/rewrite/emit_internal.h"

namespace laketile {
namespace {

constexpr uint32_t kFiles = 400;
constexpr size_t kRowsPerFile = 10'000;

struct DemoColumn {
  std::string_view name;
  Type type;
  /// Values are drawn evenly from `distinct` of them, from `first` on. With none, they count rows.
  Number first = 0;
  Number distinct = 0;
};

constexpr std::array<std::string_view, 6> kChannels = {"app",   "kiosk", "partner",
                                                       "phone", "store", "web"};
constexpr std::array<DemoColumn, 6> kColumns = {
    {{"order_id", {TypeKind::kLong}},
     {"order_date", {TypeKind::kDate}, 19'723, 1'096},  // 2024 to 2026
     {"customer_id", {TypeKind::kLong}, 1, 200'000},
     {"channel", {TypeKind::kString}, 0, kChannels.size()},
     {"quantity", {TypeKind::kInteger}, 1, 12},
     {"amount", {TypeKind::kDecimal, 9, 2}, 199, 50'000}}};

Field Schema() {
  Field schema{.type = {.kind = TypeKind::kStruct}};
  for (const DemoColumn& column : kColumns)
    schema.children.push_back({.name = std::string(column.name), .type = column.type});
  return schema;
}

class RandomOrders final : public RowGroupSource {
 public:
  explicit RandomOrders(size_t file) : file_(file) {
    for (const std::string_view channel : kChannels) channels_.emplace_back().Append(channel);
  }

  [[nodiscard]] std::span<const size_t> cell_rows() const override { return {&kRowsPerFile, 1}; }

  AnyColumn Read(size_t leaf) override {
    const DemoColumn& spec = kColumns[leaf];
    std::mt19937_64 random((file_ * kColumns.size()) + leaf);
    Column<Number> numbers{.levels = {.rows = kRowsPerFile},
                           .values = Buffer<Number>(kRowsPerFile)};
    for (size_t row = 0; row < kRowsPerFile; ++row) {
      numbers.values[row] =
          spec.first + static_cast<Number>(spec.distinct == 0 ? (file_ * kRowsPerFile) + row
                                                              : random() % spec.distinct);
    }
    if (!IsText(spec.type)) return numbers;
    Column<Text> texts{.levels = {.rows = kRowsPerFile}};
    for (const Number index : numbers.values)
      *texts.values.Extend(1) = {channels_[index].data(), channels_[index].size()};
    return texts;
  }

 private:
  size_t file_;
  std::vector<Buffer<char>> channels_;
};

}  // namespace

DemoTable CreateDemoTable(const std::string& directory, const RunOptions& run) {
  const std::shared_ptr<Store> store = OpenStore(directory, run);
  if (!store->List("").empty()) {
    throw Error(ErrorCode::kInvalidOperation, fmt::format("'{}' is not empty", directory),
                "Name a new directory for the demo.");
  }
  store->MakeDirectory(kLogDirectory);
  Execution execution(run);
  const Snapshot empty = DefineTable({}, {.schema = Schema()});
  Actions actions{.info = {.operation = "WRITE", .parameters = {{"mode", "ErrorIfExists"}}},
                  .protocol = empty.protocol,
                  .metadata = empty.metadata,
                  .data_change = true};
  const OutputSchema schema(empty.schema);
  const StatsPolicy stats = ReadStatsPolicy(empty);
  PendingFiles pending{.open = [](size_t file) { return std::make_unique<RandomOrders>(file); }};
  for (uint32_t file = 1; file <= kFiles; ++file) pending.file_starts.push_back(file);

  OutputFiles outputs(*store);
  actions.adds =
      EmitFiles(pending, {.files = &outputs, .format = {.schema = &schema}, .stats = &stats},
                execution, [](int64_t) {});
  const LoadedTable table{.snapshot = empty};
  outputs.CommitWith(actions.adds, execution, [&] {
    const auto unless_taken = [&](const Rivals& rivals) {
      if (const auto& conflict = rivals.table_change()) ThrowGaveUp(*conflict);
      return actions;
    };
    static_cast<void>(Committer(*store, table, execution).Commit(unless_taken));
  });
  return {.rows = kFiles * kRowsPerFile, .files = kFiles, .keys = "order_date,customer_id"};
}

}  // namespace laketile
